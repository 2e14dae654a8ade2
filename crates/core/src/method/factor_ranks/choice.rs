//! The rank to recommend: the highest that predicts better than the lower ones, with factors that
//! all come back.

use std::collections::BTreeMap;

use super::cross_validation::{CrossValidation, TRIALS, Trial};
use crate::control::Control;
use crate::error::Result;
use crate::executor::Executor;
use crate::matrix::Dense;
use crate::method::factor_consensus::{FactorGroups, RELIABLE_STABILITY};
use crate::stats::{anova_p, mean};

/// By the usual reading, a silhouette under this is no structure.
const LEAST_STABILITY: f64 = 0.25;
/// The conventional level will do, since a rank must be stable as well.
const MOST_P: f64 = 0.05;
/// What is left under this share of a sample's loss at the lowest rank is how the fits were
/// stopped.
const NEGLIGIBLE: f64 = 1e-3;

pub struct FactorRanks {
    /// Rank 1 has no scores, since it has no rival.
    pub ranks: BTreeMap<usize, RankScores>,
    pub recommended: Option<usize>,
}

pub struct RankScores {
    /// The lower rank that it had to beat: the last that predicted better than its own rival.
    pub rival: usize,
    /// The share of that rank's loss that it saves, in a typical held-out sample.
    pub gain: f64,
    /// It comes from a one-sided paired t-test over the samples.
    pub p: f64,
    /// Each factor of the job's own fit has one.
    pub stabilities: Vec<f64>,
}

/// The key is the held-out sample.
type Losses = BTreeMap<usize, f64>;

impl FactorRanks {
    /// `bases` has W at each rank, rising.
    pub fn of(
        trials: &mut CrossValidation,
        bases: &[Dense],
        executor: Executor,
        control: &Control,
    ) -> Result<Self> {
        let lowest = bases[0].columns().max(2) - 1;
        let higher = bases.iter().map(Dense::columns).filter(|&rank| rank > lowest);
        trials.run(&Vec::from_iter([lowest].into_iter().chain(higher)), executor, control)?;
        let of_rank = |rank: usize| trials.trials_of(rank);

        let first = losses(of_rank(lowest));
        let mut rival = (lowest, first.clone());
        let mut ranks = BTreeMap::new();
        for w in bases.iter().filter(|w| w.columns() > 1) {
            let rank = w.columns();
            let challenger = losses(of_rank(rank));
            let (gain, mut p) = compare(&rival.1, &challenger, &first);
            let gains = |(lower, higher): &(&Trial, &Trial)| {
                let [lower, higher] = [*lower, *higher].map(|trial| losses([trial].into_iter()));
                compare(&lower, &higher, &lower).0 > 0.0
            };
            if trials.is_of_cells
                && 2 * of_rank(rival.0).zip(of_rank(rank)).filter(gains).count() <= TRIALS
            {
                p = 1.0;
            }
            let w = trials.as_tried(w);
            let fits: Vec<&Dense> =
                [&w].into_iter().chain(of_rank(rank).map(|trial| &trial.w)).collect();
            let scores = RankScores {
                rival: rival.0,
                gain,
                p,
                stabilities: FactorGroups::of(&fits).stabilities(),
            };
            if scores.predicts_better() {
                rival = (rank, challenger);
            }
            ranks.insert(rank, scores);
        }
        // Where the gains end inside the range, that is evidence of its own for the last to gain.
        let last_to_gain = Some(rival.0)
            .filter(|rank| ranks.get(&(rank + 1)).is_some_and(|next| next.gain <= 0.0));
        let holds = |&(&rank, scores): &(&usize, &RankScores)| {
            let least =
                if Some(rank) == last_to_gain { LEAST_STABILITY } else { RELIABLE_STABILITY };
            scores.predicts_better() && scores.least_stability() >= least
        };
        let recommended = ranks.iter().rfind(holds).map(|(&rank, _)| rank);
        Ok(Self { ranks, recommended })
    }
}

impl RankScores {
    pub fn predicts_better(&self) -> bool {
        self.p <= MOST_P
    }

    pub fn least_stability(&self) -> f64 {
        self.stabilities.iter().copied().fold(1.0, f64::min)
    }
}

fn losses<'a>(trials: impl Iterator<Item = &'a Trial>) -> Losses {
    let mut losses = Losses::new();
    for &(sample, loss) in trials.flat_map(|trial| &trial.losses) {
        *losses.entry(sample).or_default() += loss;
    }
    losses
}

/// The gain and its p. Each sample counts by its ratio, so that the deepest cannot decide alone.
fn compare(rival: &Losses, challenger: &Losses, first: &Losses) -> (f64, f64) {
    let log_ratio = |(sample, first): (&usize, &f64)| {
        let floor = NEGLIGIBLE * first;
        ((rival[sample] + floor) / (challenger[sample] + floor)).ln()
    };
    let gains: Vec<f64> = first.iter().map(log_ratio).filter(|gain| gain.is_finite()).collect();
    let squares: f64 = gains.iter().map(|gain| gain * gain).sum();
    if gains.len() < 2 || squares == 0.0 {
        return (0.0, 1.0);
    }
    let mean = mean(&gains);
    // A one-sample t-test has the law of two groups with one sample more.
    let both_sides = anova_p(gains.len() as f64 * mean * mean / squares, gains.len() + 1, 2);
    (1.0 - (-mean).exp(), if mean > 0.0 { both_sides / 2.0 } else { 1.0 - both_sides / 2.0 })
}
