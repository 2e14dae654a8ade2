//! In words: which number of factors Standard NMF and Biclustering recommend, and why.

use super::compute::{Rank, Study};
use super::plan::StudyPlan;
use super::present::Place;
use super::scope::highest_rank;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::listed;
use crate::error::Result;
use crate::method::factor_consensus::RELIABLE_STABILITY;
use crate::method::factor_ranks::{FactorRanks, RankScores};

const NO_TRIALS: &str =
    "No rank is recommended, as that takes several random starts and a rank of 2 or more.";
const METHOD: &str = "Each rank was fitted again ten times, to four fifths of the samples, and \
                      then had to predict genes of the other fifth.";

impl Study {
    /// All that Standard NMF and Biclustering have in common, but for the answer.
    pub fn present_factors(
        &self,
        plan: &StudyPlan,
        output: &mut Output,
        place: Place,
        write_part: impl Fn(&Rank, &mut Output) -> Result<()>,
    ) -> Result<Findings> {
        let summary = self.summary(self.trials.as_ref().map_or(NO_TRIALS.to_owned(), reason));
        self.present_overview(plan, &summary, output)?;
        self.warn_of_choice(output);
        self.present_ranks(summary, output, place, write_part)
    }

    /// The answer where no rank is recommended.
    pub fn without_rank(&self) -> String {
        let Some(trials) = &self.trials else { return NO_TRIALS.to_owned() };
        let (lowest, _) = self.range();
        if trials.ranks.values().any(RankScores::predicts_better) {
            "No rank is recommended: the data has structure, but at each rank tried some factor \
             changes with the samples that are fitted."
                .to_owned()
        } else if lowest > 2 {
            format!(
                "No rank is recommended: none that was tried predicts new samples better than rank \
                 {}, so try lower ones.",
                lowest - 1
            )
        } else {
            "No clear structure: no rank tried predicts new samples better than one common \
             pattern does."
                .to_owned()
        }
    }

    pub(super) fn trial_scores(&self, rank: usize) -> Option<&RankScores> {
        self.trials.as_ref()?.ranks.get(&rank)
    }

    fn warn_of_choice(&self, output: &mut Output) {
        let (lowest, highest) = self.range();
        let could_rise = highest < highest_rank(self.prepared.matrix.description());
        let is_gaining = self.trial_scores(highest).is_some_and(RankScores::predicts_better);
        if lowest < highest && could_rise && is_gaining {
            output.warn(
                "The highest rank tried still predicts new samples better than the lower ones, so \
                 the data may hold more factors; raise `rankMax` to look further.",
            );
        }
        let Some(rank) = self.recommended_rank else { return };
        let stabilities =
            self.trial_scores(rank).into_iter().flat_map(|scores| &scores.stabilities);
        let shaky =
            (1..).zip(stabilities).filter(|&(_, &stability)| stability < RELIABLE_STABILITY);
        let shaky: Vec<String> = shaky.map(|(number, _)| format!("factor {number}")).collect();
        if !shaky.is_empty() {
            output.warn(format!(
                "At rank {rank}, the genes of {} change a good deal when some samples are left \
                 out, so read them with care; k{rank}/factors.tsv has each factor's stability.",
                listed(shaky)
            ));
        }
    }
}

fn reason(trials: &FactorRanks) -> String {
    let Some(rank) = trials.recommended else {
        return format!(
            "{METHOD} No rank both predicted better than the lower ones and kept all its factors, \
             with a stability of {RELIABLE_STABILITY} or more."
        );
    };
    let scores = &trials.ranks[&rank];
    let ground = if trials.ranks.len() == 1 {
        ", the only one that you asked to try, predicted better than the rank below, and its"
    } else {
        " is the highest that predicted better than the lower ones, and whose"
    };
    format!(
        "{METHOD} Rank {rank}{ground} factors all came back. Its error was {:.1}% below that of rank {}. Its least stable \
         factor has {:.2}, where 1 is the same genes every time and {RELIABLE_STABILITY} or more \
         is reliable.",
        100.0 * scores.gain,
        scores.rival,
        scores.least_stability(),
    )
}
