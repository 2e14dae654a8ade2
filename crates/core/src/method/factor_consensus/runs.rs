//! Many runs at each of several ranks, of which only W is kept, as units for the executor.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand_distr::Poisson;
use serde::{Deserialize, Serialize};

use super::groups::FactorGroups;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, SharedMatrix, Unit, Units};
use crate::kernel::Isa;
use crate::matrix::Dense;
use crate::method::nmf::{Convergence, FitSettings, Problem, Run, fit_resuming};
use crate::stats::{mean, random_stream};

/// Of the runs whose factors are compared in a figure.
const MOST_SHOWN: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct PooledRuns {
    pub matrix: SharedMatrix,
    pub settings: FitSettings,
    pub isa: Isa,
    /// With these, each run fits counts that are drawn anew, times their samples' weights.
    pub resampling: Option<Vec<f64>>,
}

/// What the runs at one rank agree on.
pub struct PooledRank {
    /// Each column sums to 1.
    pub w: Dense,
    /// Of each factor.
    pub stabilities: Vec<f64>,
    /// How many runs found each factor.
    pub found: Vec<usize>,
    /// Among the factors of some of the runs, group by group.
    pub cosines: Dense,
    pub best: Convergence,
    pub mean_iterations: f64,
}

impl PooledRuns {
    pub fn run(
        &self,
        ranks: &RangeInclusive<usize>,
        runs: usize,
        executor: Executor,
        control: &Control,
    ) -> Result<Vec<PooledRank>> {
        let tasks = (0..runs).flat_map(|number| ranks.clone().map(move |rank| (rank, number)));
        let done = executor.run(self, tasks, control)?.digests;
        let of_rank = |rank: usize| done.range((rank, 0)..(rank + 1, 0)).map(|(_, run)| run);
        Ok(ranks.clone().map(|rank| PooledRank::of(of_rank(rank).collect())).collect())
    }

    fn resampled(&self, counts: &Dense, weights: &[f64], run: Run) -> Problem<'static> {
        // Apart from the stream of the run's own start.
        let mut random = random_stream(self.settings.seed, run.rank, run.number | 1 << 30);
        let drawn = Dense::from_fn(counts.rows(), counts.columns(), |i, j| {
            let count =
                Poisson::new(f64::from(counts[(i, j)])).map_or(0.0, |law| random.sample(law));
            (count * weights[j]) as f32
        });
        // A handful of mutations may all be drawn as none.
        let drawn = if drawn.values().iter().any(|&count| count > 0.0) { &drawn } else { counts };
        Problem::from_fn(drawn.rows(), drawn.columns(), self.isa, |i, j| drawn[(i, j)].into())
    }
}

impl Units for PooledRuns {
    const NOUNS: [&str; 2] = ["run", "runs"];
    /// A rank, and the run's number.
    type Task = (usize, usize);
    type Digest = (Convergence, Dense);
    type Whole = ();

    fn prepare<'a>(&'a self, comm: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let matrix = self.matrix.open()?;
        let counts = self.resampling.as_ref().map(|_| matrix.to_dense()).transpose()?;
        let plain = Problem::load(&matrix, self.isa, comm)?;
        Ok(move |unit: Unit<Self::Task>| {
            let (rank, number) = unit.task;
            let run = Run { rank, number, threaded: unit.has_spare_threads };
            let source = counts.as_ref().zip(self.resampling.as_ref());
            let resampled = source.map(|(counts, weights)| self.resampled(counts, weights, run));
            let problem = resampled.as_ref().unwrap_or(&plain);
            let progress = |done| unit.control.advance(self.settings.stop.share_done(done));
            let fit = fit_resuming(problem, &self.settings, run, unit.checkpoint, progress)?;
            Ok(((fit.convergence, fit.genes), ()))
        })
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
    }
}

impl PooledRank {
    fn of(mut runs: Vec<&(Convergence, Dense)>) -> Self {
        // The groups start from the factors of the best.
        runs.sort_by(|a, b| a.0.objective.total_cmp(&b.0.objective));
        let fits = Vec::from_iter(runs.iter().map(|(_, w)| w));
        let groups = FactorGroups::of(&fits);
        let members = groups.typical();
        Self {
            w: groups.medians(&fits, &members),
            stabilities: groups.stabilities(),
            found: members.iter().map(Vec::len).collect(),
            cosines: groups.cosines(fits.len().div_ceil(MOST_SHOWN)),
            best: runs[0].0,
            mean_iterations: mean(&Vec::from_iter(
                runs.iter().map(|(run, _)| run.iterations as f64),
            )),
        }
    }

    pub fn rank(&self) -> usize {
        self.w.columns()
    }

    pub fn least_stability(&self) -> f64 {
        self.stabilities.iter().copied().fold(1.0, f64::min)
    }

    /// With the factors that hold most of `h` first, so that other seeds give the same numbers.
    /// Gives `h`, which is transposed, in that order too.
    pub fn sort_by_size(&mut self, h: &Dense) -> Dense {
        let sizes = h.column_sums();
        let mut order = Vec::from_iter(0..self.rank());
        order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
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
