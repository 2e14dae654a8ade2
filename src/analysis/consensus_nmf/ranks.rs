//! The ranks side by side, and the one to recommend. The rule is that of Sample Classification, on
//! all the sources together.

use super::runs::Runs;
use crate::analysis::listing::GroupWord;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, score, shown};
use crate::analysis::summary::{RankSummary, Ranks};
use crate::control::Control;
use crate::error::Result;
use crate::executor::Finished;
use crate::method::classification::{
    Candidate, ClassChoice, LEAST_CLASS, RotationTest, SampleSpace, Separation, Verdict,
};
use crate::stats::{Agreement, mean};

const REASON: &str =
    "Its clusters lie furthest apart in the sources together, and come back from run to run.";
const NO_REASON: &str =
    "No rank is recommended, since the samples do not fall into clusters beyond chance.";

pub struct RankChoice {
    ranks: Vec<RankSummary>,
    choice: ClassChoice,
}

impl RankChoice {
    pub fn of(runs: &Finished<Runs>, space: &SampleSpace, control: &Control) -> Result<Self> {
        let candidates =
            Vec::from_iter(runs.winners.keys().map(|&rank| candidate(runs, rank, space)));
        let test = RotationTest::of(space, candidates[candidates.len() - 1].rank, control)?;
        let summarise = |candidate: &Candidate| {
            let best = &runs.winners[&candidate.rank].whole;
            let error = mean(&best.relative_errors);
            RankSummary {
                rank: candidate.rank,
                objective: best.objective(),
                relative_error: error,
                variance_explained: 1.0 - error * error,
                mean_iterations: best.rounds as f64,
                separation: Some(rounded(candidate.separation.score)),
                class_stability: Some(rounded(candidate.stability)),
                score: Some(rounded(candidate.score())),
                ..RankSummary::default()
            }
        };
        let choice = ClassChoice::of(test.as_ref(), &candidates, space.typical);
        Ok(Self { ranks: candidates.iter().map(summarise).collect(), choice })
    }

    /// Gives the recommended rank, or else the lowest.
    pub fn featured(&self) -> usize {
        self.choice.recommended.unwrap_or(self.ranks[0].rank)
    }

    /// Gives the sentences that open the answer.
    pub fn describe(&self) -> String {
        let doubt = if self.choice.verdict == Verdict::Borderline {
            ", but the verdict is borderline"
        } else {
            ""
        };
        let Some(rank) = self.choice.recommended else { return NO_REASON.to_owned() };
        let mut sentences = vec![format!("Rank {rank} is recommended{doubt}.")];
        sentences.extend(GroupWord::CLUSTER.also_supported(&self.choice.other_ranks()));
        sentences.join(" ")
    }

    pub fn write(&self, output: &mut Output) -> Result<Ranks> {
        let reason = if self.choice.recommended.is_some() { REASON } else { NO_REASON };
        output.report.heading("The ranks");
        output.report.paragraph(&format!(
            "{reason} The results are those of rank {}; for another, set `rank`.",
            self.featured()
        ));
        let mut table = output.table(
            "ranks.tsv",
            ["rank", "score", "separation", "classStability", "relativeError"],
        )?;
        let mut rows = Vec::new();
        for rank in &self.ranks {
            let error = rounded(rank.relative_error);
            table.row(&[
                &rank.rank,
                &rank.score,
                &rank.separation,
                &rank.class_stability,
                &error,
            ])?;
            let [total, separation, stability] =
                [rank.score, rank.separation, rank.class_stability].map(score);
            rows.push(shown(&[&rank.rank, &total, &separation, &stability, &score(error)]));
        }
        table.finish()?;
        output.preview(
            "ranks.tsv",
            &["rank", "score", "separation", "class stability", "relative error"],
            rows,
        );
        Ok(Ranks {
            verdict: Some(self.choice.verdict),
            supported_ranks: Some(self.choice.supported.clone()),
            ..Ranks::plain(self.ranks.clone(), self.choice.recommended, reason, self.featured())
        })
    }
}

fn candidate(runs: &Finished<Runs>, rank: usize, space: &SampleSpace) -> Candidate {
    let clusters = runs.winners[&rank].whole.samples.leading_columns();
    let agreement = |(_, (_, of_run)): (_, &(f64, Vec<Option<usize>>))| {
        let pairs = clusters.iter().zip(of_run).filter_map(|(best, other)| best.zip(*other));
        Agreement::of(pairs).adjusted_rand.unwrap_or(0.0)
    };
    let stability =
        mean(&Vec::from_iter(runs.digests.range((rank, 0)..(rank + 1, 0)).map(agreement)));
    let typical = &space.samples[..space.typical];
    let size = |cluster: usize| {
        typical.iter().filter(|&&sample| clusters[sample] == Some(cluster)).count()
    };
    let classes = (0..rank).filter(|&cluster| size(cluster) >= LEAST_CLASS).count();
    Candidate { rank, classes, separation: Separation::of(space, &clusters, rank), stability }
}
