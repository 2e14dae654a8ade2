//! The verdict in words: the answer, its reason, and the warnings.

use super::compute::Classified;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, pick};
use crate::error::{Result, counted, some_of};
use crate::method::classification::{Doubt, FEW_SAMPLES, Verdict};

/// Under this dispersion, a good share of the runs ended in other clusters than the best.
const AGREEING_RUNS: f64 = 0.85;

impl Classified {
    /// `removed` is the heading of the batches that were taken out.
    pub fn answer(&self, removed: Option<&str>) -> String {
        let mut sentences = vec![self.verdict()];
        if let Some(rank) = self.choice.recommended {
            let others: Vec<&usize> =
                self.choice.supported.iter().filter(|&&k| k != rank).collect();
            if !others.is_empty() {
                sentences.push(format!("The data also supports {} classes.", listed(others)));
            }
            sentences.extend(self.links[&rank].sentences(self.scale, removed));
        }
        let matching = self.links.iter().find(|(_, links)| links.match_the_classes());
        if let (Verdict::None, Some((rank, _))) = (self.choice.verdict, matching) {
            sentences.push(format!(
                "Even so, the clusters of rank {rank} match the classes that you gave."
            ));
        }
        let outliers = self.outliers();
        match outliers.len() {
            0 => {}
            1 => sentences.push(format!("Sample {} is unlike all the others.", some_of(outliers))),
            _ => sentences
                .push(format!("The samples {} are unlike all the others.", some_of(outliers))),
        }
        sentences.join(" ") + &self.study.dominance()
    }

    pub fn reason(&self) -> String {
        let Some(test) = &self.test else {
            return "The samples cannot be tested for classes: that takes at least four, which \
                    differ in more than their level."
                .to_owned();
        };
        let mut sentences = vec![format!(
            "The samples fall into groups that are up to {:.0}% tighter than those of one \
             population with the same correlations between its genes. The chance of such a \
             difference is {}{:.4}.",
            100.0 * test.tightening(),
            if test.is_at_limit() { "at most " } else { "" },
            test.p
        )];
        let chosen = self.candidates.iter().find(|own| Some(own.rank) == self.choice.recommended);
        if let Some(chosen) = chosen {
            let rank = chosen.rank;
            if self.candidates.len() > 1 {
                sentences.push(format!(
                    "Rank {rank} is recommended because its clusters lie best apart, with a \
                     separation of {:.2}. A near tie goes to fewer classes, unless more are \
                     plainly apart.",
                    chosen.separation.silhouette
                ));
            }
            let pair = |&(a, b): &(usize, usize)| format!("{} and {}", a + 1, b + 1);
            let pairs: Vec<String> = chosen.separation.touching.iter().take(5).map(pair).collect();
            if !pairs.is_empty() {
                sentences.push(format!(
                    "There is no gap between clusters {}.",
                    pairs.join(", nor between ")
                ));
            }
        }
        let (tested, all) = (self.space.samples.len(), self.space.population);
        if tested < all {
            sentences
                .push(format!("The test used {tested} of the {all} samples, drawn at random."));
        }
        sentences.join(" ")
    }

    pub fn warn(&self, output: &mut Output) -> Result<()> {
        let reason = "unlike all the others, so left out of the verdict";
        output.set_aside("sample", &self.outliers(), reason, |count, names| {
            format!(
                "The verdict leaves out {count} unlike all the others: {names}. Each still has a \
                 cluster, which means little; check for a failed assay or a mix-up"
            )
        })?;
        let copies = pick(&self.study.names.samples, self.space.copies());
        let reason = "a copy of another, so left out of the verdict";
        output.set_aside("sample", &copies, reason, |count, names| {
            format!(
                "The verdict leaves out {count} with the same values as an earlier one: {names}. \
                 Check whether a sample was entered twice"
            )
        })?;
        let scores = self.study.recommended().and_then(|rank| rank.classes.as_ref()?.scores);
        if scores.is_some_and(|scores| scores.dispersion < AGREEING_RUNS) {
            output.warn(
                "At the recommended rank, many runs ended in other clusters than the best run did. \
                 The consensus map shows which samples they disagree on; raise `runs` to be surer \
                 of having found the best.",
            );
        }
        self.warn_of_range(output);
        Ok(())
    }

    fn outliers(&self) -> Vec<&str> {
        pick(&self.study.names.samples, self.space.outliers())
    }

    fn verdict(&self) -> String {
        let doubts: Vec<String> =
            self.choice.doubts.iter().map(|&doubt| self.doubt(doubt)).collect();
        let doubts = doubts.join(", and ");
        let Some(classes) = self.study.recommended().and_then(|rank| rank.classes.as_ref()) else {
            return format!("No clear structure: {doubts}.");
        };
        let found = format!("{} classes, of {} samples", classes.rank, listed(classes.sizes()));
        match self.choice.verdict {
            Verdict::Clear => format!("The samples fall into {found}."),
            _ => format!(
                "The samples may fall into {found}, but the verdict is borderline: {doubts}."
            ),
        }
    }

    fn doubt(&self, doubt: Doubt) -> String {
        let samples = counted(self.space.typical, "sample");
        match doubt {
            Doubt::Untestable => {
                "the samples are too few, or too much alike, to be tested for classes".to_owned()
            }
            Doubt::OnePopulation if self.space.typical < FEW_SAMPLES => format!(
                "the samples could be one population, though with {samples} only a very plain \
                 split can be told from chance"
            ),
            Doubt::OnePopulation => {
                "the samples are spread as one population could be, so any clusters may be chance"
                    .to_owned()
            }
            Doubt::SmallClasses => {
                "no rank that was tried gives two classes or more, each of at least two samples"
                    .to_owned()
            }
            Doubt::FewSamples => format!("{samples} are too few to be sure"),
            Doubt::CloseCall => "groups this tight could still be chance".to_owned(),
            Doubt::WeakSplit => "fewer classes would do about as well".to_owned(),
            Doubt::MoreClasses => {
                "there seem to be more classes than the highest rank tried".to_owned()
            }
            Doubt::NoGap => "some of the classes shade into one another with no gap".to_owned(),
        }
    }

    fn warn_of_range(&self, output: &mut Output) {
        let (lowest, highest) = self.study.range();
        let is_one_population = self.choice.doubts.contains(&Doubt::OnePopulation);
        let Some(test) = self.test.as_ref().filter(|_| lowest < highest && !is_one_population)
        else {
            return;
        };
        let recommended = self.choice.recommended;
        let is_open =
            recommended == Some(highest) && test.cut(highest + 1).is_some_and(|cut| cut.gains());
        if is_open || test.cuts.iter().any(|cut| cut.rank > highest && cut.is_plain()) {
            output.warn(
                "The samples may hold more classes than the highest rank tried; raise \
                         `rankMax` to look further.",
            );
        }
        if lowest > 2 && recommended.is_none_or(|rank| rank == lowest) {
            output.warn(
                "The samples may hold fewer classes than the lowest rank tried; lower \
                         `rankMin` to look further.",
            );
        }
    }
}
