//! How many programs to recommend, and whether to try more.
//!
//! Real cells have states within types, so more programs nearly always predict a little better. A
//! rank therefore has to gain enough to matter. Up to the last that does, the one with the most
//! stable programs wins.

use crate::method::factor_consensus::{PooledRank, most_stable};
use crate::method::factor_ranks::FactorRanks;

/// A further program must add this share of what all so far have gained. That is what each of
/// forty equal programs would add, and the default range ends at forty.
pub const LEAST_SHARE_OF_GAIN: f64 = 1.0 / 40.0;
/// The default range goes on by these pairs. An unstable program is only set aside, so a rank that
/// is a little too high does no harm, and the time grows with the square of the rank.
const FURTHER_RANKS: [[usize; 2]; 4] = [[14, 16], [20, 24], [28, 32], [36, 40]];

pub struct ProgramChoice {
    pub trials: FactorRanks,
    /// The highest rank that predicts held-out cells better than the lower ones, by enough.
    pub last_to_gain: Option<usize>,
    pub recommended: Option<usize>,
    /// A higher rank that has more stable programs, though it gains too little.
    pub finer: Option<usize>,
}

impl ProgramChoice {
    /// It also sets aside those programs of the `ranks` that other cells do not bring back.
    pub fn of(trials: FactorRanks, ranks: &mut [PooledRank]) -> Self {
        for pooled in ranks.iter_mut() {
            pooled.require_in_trials(&trials.ranks[&pooled.rank()].stabilities);
        }
        let mut total = 0.0;
        let (mut last_to_gain, mut last_to_predict) = (None, None);
        for (&rank, scores) in trials.ranks.iter().filter(|(_, scores)| scores.predicts_better()) {
            total += scores.gain;
            last_to_predict = Some(rank);
            if scores.gain / (rank - scores.rival) as f64 >= LEAST_SHARE_OF_GAIN * total {
                last_to_gain = Some(rank);
            }
        }
        let best_up_to = |highest: Option<usize>| {
            let best = most_stable(
                &ranks[..ranks.partition_point(|pooled| Some(pooled.rank()) <= highest)],
            );
            best.filter(|pooled| pooled.stable_factors() > 1).map(PooledRank::rank)
        };
        let recommended = best_up_to(last_to_gain);
        let finer = best_up_to(last_to_predict).filter(|&rank| Some(rank) != recommended);
        Self { trials, last_to_gain, recommended, finer }
    }

    /// Gives the next ranks of the default range, up to `most`, if one of the two highest gained.
    pub fn further_ranks(&self, most: usize) -> Vec<usize> {
        let highest = Vec::from_iter(self.trials.ranks.keys().rev().take(2).copied());
        let is_gaining = self.last_to_gain.is_some_and(|last| highest.contains(&last));
        let next = FURTHER_RANKS.into_iter().find(|pair| is_gaining && pair[0] > highest[0]);
        next.into_iter().flatten().filter(|&rank| rank <= most).collect()
    }
}
