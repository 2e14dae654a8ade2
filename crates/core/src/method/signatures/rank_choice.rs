//! How many signatures to fit, which of them to keep, and whether to try more.
//!
//! A further signature always fits some noise. In a table of n x p values with the variance v, the
//! strongest pattern of noise holds v (√n + √p)², and all of it v n p. A rank gains if it lowers the
//! runs' divergence by clearly more than that share. Up to the last that does, the one with the most
//! stable signatures wins, as with gene programs.

use crate::method::factor_consensus::{PooledRank, most_stable};

/// A signature with this stability comes back when the mutations are drawn anew.
const LEAST_STABILITY: f64 = 0.4;
/// A signature must gain this many times what noise would. Those past the true number gain 0.8 to
/// 1.1 times as much in simulated tumours.
const LEAST_GAIN: f64 = 1.25;
/// The default range goes on in steps of this size, since the time grows with the square of the rank.
const STEP: usize = 2;
/// It ends here, which is past the number that any one study of substitutions has found by NMF.
const HIGHEST: usize = 50;

pub struct SignatureChoice {
    /// What each further signature gains over the rank before, as a multiple of what noise would.
    /// The lowest rank has nothing to be compared with.
    pub gains: Vec<Option<f64>>,
    pub recommended: Option<usize>,
    /// The highest rank, if it still gains.
    pub still_gaining: Option<usize>,
    /// The rank to try next. One rank that gains nothing may be a stumble, so two must fail.
    next: Option<usize>,
}

impl SignatureChoice {
    /// It also marks the stable signatures of the `ranks`, which are of `shape`: channels x samples.
    pub fn of(ranks: &mut [PooledRank], shape: [usize; 2]) -> Self {
        for pooled in ranks.iter_mut() {
            pooled.is_stable =
                pooled.stabilities.iter().map(|&width| width >= LEAST_STABILITY).collect();
        }
        let pairs = ranks.windows(2).map(|pair| Some(gain(&pair[0], &pair[1], shape)));
        let gains = Vec::from_iter([None].into_iter().chain(pairs));
        let last_to_gain =
            gains.iter().rposition(|gain| gain.is_none_or(|gain| gain >= LEAST_GAIN));
        let last_to_gain = last_to_gain.expect("the lowest rank");
        let best = most_stable(&ranks[..=last_to_gain]).filter(|_| ranks.len() > 1);
        let highest = ranks[ranks.len() - 1].rank();
        let gains_within =
            |reach: usize| last_to_gain > 0 && ranks[last_to_gain].rank() + reach >= highest;
        Self {
            gains,
            recommended: best.filter(|pooled| pooled.stable_factors() > 0).map(PooledRank::rank),
            still_gaining: gains_within(0).then_some(highest),
            next: gains_within(1).then_some(highest + STEP),
        }
    }

    /// Gives the next rank of the default range, unless it is past `most`.
    pub fn further_rank(&self, most: usize) -> Option<usize> {
        self.next.filter(|&next| next <= most.min(HIGHEST))
    }
}

fn gain(lower: &PooledRank, higher: &PooledRank, shape: [usize; 2]) -> f64 {
    let [n, p] = shape.map(|size| size.saturating_sub(higher.rank()).max(1) as f64);
    let by_noise = higher.median_objective * (n.sqrt() + p.sqrt()).powi(2) / (n * p);
    let each =
        (lower.median_objective - higher.median_objective) / (higher.rank() - lower.rank()) as f64;
    each / by_noise.max(f64::MIN_POSITIVE)
}
