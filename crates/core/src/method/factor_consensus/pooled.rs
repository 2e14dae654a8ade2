//! The factors that the runs of one rank agree on (Kotliar et al. 2019).

use super::groups::{FactorGroups, most_alike};
use crate::matrix::Dense;
use crate::method::nmf::{Convergence, RankSurvey};
use crate::stats::mean;

/// By the usual reading, a silhouette from the first on is a fair structure, and from the second a
/// strong one (Kaufman and Rousseeuw 1990).
pub const RELIABLE_STABILITY: f64 = 0.5;
pub const STRONG_STABILITY: f64 = 0.7;
/// A figure that compares the factors of more runs could not be read.
const MOST_SHOWN: usize = 20;

/// What the runs at one rank agree on.
pub struct PooledRank {
    /// Each column sums to 1.
    pub w: Dense,
    /// A factor's stability is 1 if every run found the same.
    pub stabilities: Vec<f64>,
    /// A factor that is not stable is set aside.
    pub is_stable: Vec<bool>,
    /// How many runs found each factor.
    pub found: Vec<usize>,
    /// It compares the factors of some of the runs, group by group.
    pub cosines: Dense,
    pub best: Convergence,
    /// The runs' median objective is steadier than the best, where each fits other draws.
    pub median_objective: f64,
    pub mean_iterations: f64,
}

impl PooledRank {
    /// The `survey` must have kept each run's W.
    pub fn of(survey: RankSurvey) -> Self {
        let mut runs = survey.runs;
        // The groups start from the factors of the best run.
        runs.sort_by(|a, b| a.convergence.objective.total_cmp(&b.convergence.objective));
        let fits = Vec::from_iter(runs.iter().flat_map(|run| &run.w));
        let groups = FactorGroups::of(&fits);
        let members = groups.typical();
        let stabilities = groups.stabilities();
        Self {
            w: groups.medians(&fits, &members),
            is_stable: stabilities.iter().map(|&stability| stability >= STRONG_STABILITY).collect(),
            stabilities,
            found: members.iter().map(Vec::len).collect(),
            cosines: groups.cosines(fits.len().div_ceil(MOST_SHOWN)),
            best: runs[0].convergence,
            median_objective: runs[runs.len() / 2].convergence.objective,
            mean_iterations: mean(&Vec::from_iter(
                runs.iter().map(|run| run.convergence.iterations as f64),
            )),
        }
    }

    pub fn rank(&self) -> usize {
        self.w.columns()
    }

    pub fn least_stability(&self) -> f64 {
        self.stabilities.iter().copied().fold(1.0, f64::min)
    }

    pub fn stable_factors(&self) -> usize {
        self.is_stable.iter().filter(|&&is_stable| is_stable).count()
    }

    /// Runs on the same samples can agree on their noise. So a factor must also have a fair stability
    /// among fits to other samples.
    pub fn require_in_trials(&mut self, stabilities: &[f64]) {
        for (is_stable, &stability) in self.is_stable.iter_mut().zip(stabilities) {
            *is_stable &= stability >= RELIABLE_STABILITY;
        }
    }

    /// Gives each factor the number of the one that it is most like in `lower`, the H of a lower rank.
    /// The others follow by how much of `h` they hold, so that other seeds give the same numbers.
    /// Each H is transposed, and `h` comes back in the new order.
    pub fn renumber(&mut self, h: &Dense, lower: Option<&Dense>) -> Dense {
        let mut order = lower.map_or(Vec::new(), |lower| most_alike(lower, h));
        let others =
            Vec::from_iter(h.columns_by_falling_sum().into_iter().filter(|a| !order.contains(a)));
        order.extend(others);
        let sorted =
            |rows: &Dense| Dense::from_fn(rows.rows(), order.len(), |i, a| rows[(i, order[a])]);
        let (count, shown) = (self.cosines.rows(), self.cosines.rows() / order.len());
        let before = |at: usize| order[at / shown] * shown + at % shown;
        self.cosines = Dense::from_fn(count, count, |i, j| self.cosines[(before(i), before(j))]);
        self.stabilities = order.iter().map(|&a| self.stabilities[a]).collect();
        self.is_stable = order.iter().map(|&a| self.is_stable[a]).collect();
        self.found = order.iter().map(|&a| self.found[a]).collect();
        self.w = sorted(&self.w);
        sorted(h)
    }
}

/// Gives the lowest of the `ranks` that have the most stable factors.
pub fn most_stable(ranks: &[PooledRank]) -> Option<&PooledRank> {
    ranks.iter().rev().max_by_key(|pooled| pooled.stable_factors())
}
