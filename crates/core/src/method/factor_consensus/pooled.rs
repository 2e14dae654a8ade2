//! The factors that the runs of one rank agree on (Kotliar et al. 2019).

use super::groups::FactorGroups;
use crate::matrix::Dense;
use crate::method::nmf::{Convergence, RankSurvey};
use crate::stats::mean;

/// A figure that compares the factors of more runs could not be read.
const MOST_SHOWN: usize = 20;

/// What the runs at one rank agree on.
pub struct PooledRank {
    /// Each column sums to 1.
    pub w: Dense,
    /// A factor's stability is 1 if every run found the same.
    pub stabilities: Vec<f64>,
    /// How many runs found each factor.
    pub found: Vec<usize>,
    /// It compares the factors of some of the runs, group by group.
    pub cosines: Dense,
    pub best: Convergence,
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
        Self {
            w: groups.medians(&fits, &members),
            stabilities: groups.stabilities(),
            found: members.iter().map(Vec::len).collect(),
            cosines: groups.cosines(fits.len().div_ceil(MOST_SHOWN)),
            best: runs[0].convergence,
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

    /// Puts the factors that hold most of `h` first, so that other seeds give the same numbers.
    /// Gives `h`, which is transposed, in that order too.
    pub fn sort_by_size(&mut self, h: &Dense) -> Dense {
        let order = h.columns_by_falling_sum();
        let sorted =
            |rows: &Dense| Dense::from_fn(rows.rows(), order.len(), |i, a| rows[(i, order[a])]);
        let (count, shown) = (self.cosines.rows(), self.cosines.rows() / order.len());
        let before = |at: usize| order[at / shown] * shown + at % shown;
        self.cosines = Dense::from_fn(count, count, |i, j| self.cosines[(before(i), before(j))]);
        self.stabilities = order.iter().map(|&a| self.stabilities[a]).collect();
        self.found = order.iter().map(|&a| self.found[a]).collect();
        self.w = sorted(&self.w);
        sorted(h)
    }
}
