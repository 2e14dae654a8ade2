//! How the classes were found, as a paper says it.

use super::compute::Classified;
use crate::method::classification::Verdict;
use crate::preprocess::describe_for_paper;

impl Classified {
    /// `steps` are those of the preparation that the user asked for.
    pub fn methods(&self, steps: &str) -> String {
        let runs = self.study.describe_runs();
        let classes = if self.study.is_voted() {
            format!(
                "The values {} {steps}Each gene was cut to its second lowest and second highest value. {}\
                 {runs}Each run saw its own random share of the most variable genes, fitted three more \
                 factors than there were classes, and grouped the samples by k-means of its fit. The \
                 classes came from Ward's clustering of the runs' consensus matrix (Monti et al. 2003; \
                 Brunet et al. 2004), and each sample was assigned by non-negative least squares on the \
                 classes' mean profiles.",
                describe_for_paper(self.kind),
                if self.is_thinned {
                    "Counts were thinned to about one depth before the classes were sought. "
                } else {
                    ""
                },
            )
        } else {
            format!(
                "{steps}{runs}Each sample was assigned to its largest factor in the best run, and the \
                 runs' agreement was measured by their consensus matrix (Brunet et al. 2004)."
            )
        };
        format!("{classes} {}", self.describe_choice())
    }

    fn describe_choice(&self) -> String {
        let Some(test) = &self.test else { return String::new() };
        let test = format!(
            "The samples were tested against one population by random rotations of their principal \
             components (p = {}).",
            test.p
        );
        let Some(rank) = self.choice.recommended else {
            return format!("{test} No classes were supported.");
        };
        let evidence = if self.choice.verdict == Verdict::Clear { "clear" } else { "borderline" };
        let choice = match self.study.ranks.len() {
            1 => format!("The evidence for rank {rank} was {evidence}."),
            _ => format!(
                "Rank {rank} was chosen by the separation and stability of its classes, and the evidence for it was {evidence}."
            ),
        };
        format!("{test} {choice}")
    }
}
