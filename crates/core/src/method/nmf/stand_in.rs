//! Small stand-ins for V, on which each of many runs does most of its iterations.
//!
//! Least squares has a low-rank [`Sketch`]. The divergence has no such shortcut, but it is a sum over
//! V's rows, so a weighted draw of them has nearly the same minimum. Either way a run ends on V
//! itself, with a rough fit, and only the best run is then refined.

use super::algorithm::Algorithm;
use super::factors::Factors;
use super::fit::{Fit, fit_from, iterate};
use super::problem::{Problem, Side};
use super::settings::{FitSettings, Run};
use super::sketch::{Sketch, polished};
use super::solver::Solver;
use super::start;
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::kernel::Loss;
use crate::stats::{pearson_distance, weighted_draw};

/// With half as many rows, a run needs about as many more iterations on V as it saves.
const DRAWN_ROWS: usize = 1024;
/// A stand-in pays where V is at least this many times as large.
pub const LEAST_SAVING: usize = 4;
/// Runs that end sooner on the draw may stop on a plateau, and seem to disagree.
const TOLERANCE_ON_DRAW: f64 = 1e-5;
/// At ten times this, samples on the border of two clusters still change sides.
const TOLERANCE_ON_WHOLE: f64 = 1e-4;
/// The rows that were not drawn settle on the other factor in about this many updates.
const SETTLING_ITERATIONS: usize = 10;

pub(super) enum StandIn {
    /// Each serves the ranks that ask for its number of columns.
    Sketches(Vec<Sketch>),
    Rows(Box<Problem<'static>>),
}

/// Says whether a V of this length and width is large enough for a stand-in to pay, and the settings
/// do not ask for the updates as they are.
pub fn stand_in_pays(settings: &FitSettings, [length, width]: [usize; 2], is_sparse: bool) -> bool {
    let is_large = match settings.algorithm {
        Algorithm::Hals => width >= LEAST_SAVING * Sketch::columns_for(1),
        other => {
            other.loss() == Loss::KullbackLeibler
                && length >= LEAST_SAVING * DRAWN_ROWS
                && !is_sparse
        }
    };
    is_large && settings.allows_stand_in()
}

impl StandIn {
    pub fn of(
        problem: &Problem,
        settings: &FitSettings,
        ranks: &[usize],
        threaded: bool,
    ) -> Option<Self> {
        let shape = [problem.length(), problem.width()];
        if problem.has_missing || !stand_in_pays(settings, shape, problem.is_sparse()) {
            return None;
        }
        if settings.algorithm == Algorithm::Hals {
            let mut columns = Vec::from_iter(ranks.iter().copied().map(Sketch::columns_for));
            columns.dedup();
            let sketches =
                columns.into_iter().filter_map(|count| Sketch::of(problem, count, threaded));
            return Some(Self::Sketches(sketches.collect()));
        }
        Some(Self::Rows(Box::new(drawn_rows(problem))))
    }

    pub fn sketch(&self, rank: usize) -> Option<&Sketch> {
        let Self::Sketches(sketches) = self else { return None };
        sketches.iter().find(|sketch| sketch.columns() == Sketch::columns_for(rank))
    }

    /// Each factor needs some rows of its own in a draw, and as many samples in V as in a sketch.
    pub fn serves(&self, rank: usize) -> bool {
        match self {
            Self::Sketches(_) => self.sketch(rank).is_some(),
            Self::Rows(_) => rank <= DRAWN_ROWS / 32,
        }
    }

    /// Gives a fit of V that is near its optimum, for a rank that it [serves](Self::serves). If it
    /// `is_hasty`, the factors' genes are right, but a borderline sample's cluster may not be.
    pub fn rough_fit(
        &self,
        problem: &Problem,
        settings: &FitSettings,
        run: Run,
        is_hasty: bool,
        mut progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Fit> {
        let Self::Rows(rows) = self else {
            let sketched =
                self.sketch(run.rank).expect("it is served").fit(settings, run, progress)?;
            let mut fit = polished(problem, &sketched.genes, settings, run.threaded);
            fit.convergence.iterations = sketched.convergence.iterations;
            fit.convergence.ending = sketched.convergence.ending;
            return Ok(fit);
        };
        let mut drawn = start::begin(rows, settings, Run { threaded: false, ..run });
        let on_draw = settings.loosened(TOLERANCE_ON_DRAW);
        let (done, ending) = iterate(&mut drawn, &on_draw, &Checkpoint::none(), &mut progress)?;

        let mut factors =
            Factors::new(problem, drawn.objective.holding(Side::Short), run.rank, run.threaded);
        factors.smoothing = drawn.smoothing;
        factors.set_long_block(std::iter::repeat_n(1.0, problem.block.len() * run.rank));
        factors.set_short(drawn.short);
        let mut solver = Solver::plain(settings.algorithm);
        for _ in 0..SETTLING_ITERATIONS {
            solver.iterate(&mut factors);
        }
        factors.objective.fixed = None;
        let mut on_whole = settings.loosened(TOLERANCE_ON_WHOLE).after(done);
        if is_hasty {
            on_whole.stop.max_iterations = on_whole.stop.max_iterations.min(SETTLING_ITERATIONS);
        }
        let mut fit =
            fit_from(factors, &on_whole, &Checkpoint::none(), |more| progress(done + more))?;
        fit.convergence.iterations += done;
        if is_hasty {
            fit.convergence.ending = ending;
        }
        Ok(fit)
    }
}

/// A row's chance follows how far it is from the mean row's pattern. It is divided by that chance,
/// so the divergence keeps its expected value.
fn drawn_rows(problem: &Problem) -> Problem<'static> {
    let mut shares = vec![0.0; problem.width()];
    for i in 0..problem.block.len() {
        for (share, value) in shares.iter_mut().zip(problem.dense_row(i)) {
            *share += f64::from(value) / problem.cells();
        }
    }
    problem.comm.sum(&mut shares);
    let distance = |i: usize| pearson_distance(problem.dense_row(i).zip(shares.iter().copied()));
    let distances = Vec::from_iter((0..problem.block.len()).map(distance));
    let mut values = Vec::new();
    for (row, weight) in weighted_draw(&problem.comm.exchange(&distances).concat(), DRAWN_ROWS) {
        if problem.block.contains(&row) {
            let row = problem.dense_row(row - problem.block.start);
            values.extend(row.map(|value| value * weight as f32));
        }
    }
    problem.with_rows(&problem.comm.exchange(&values).concat())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::comm::Alone;
    use crate::kernel::Isa;
    use crate::matrix::{Dense, StoredMatrix};
    use crate::method::nmf::{Stop, StopRule, best_of_runs, fit};
    use crate::stats::random_stream;

    #[test]
    fn best_of_rough_runs_ends_where_an_exact_fit_does_whichever_side_is_longer() {
        let mut random = random_stream(1, 0, 0);
        let mut value = |i: usize, j: usize| {
            let level = if i % 20 == j % 3 { 9.0 } else { 1.0 } * (1 + i % 7) as f32;
            level * random.random_range(0.5..1.5)
        };
        let tall = Dense::from_fn(4200, 130, &mut value);
        let wide = Dense::from_fn(130, 4200, |i, j| tall[(j, i)]);
        let stop = Stop { rule: StopRule::Objective { tolerance: 1e-6 }, max_iterations: 2000 };
        for values in [tall, wide] {
            let matrix = StoredMatrix::from_dense(&values).unwrap();
            let problem = Problem::load(&matrix, Isa::fastest(), &Alone).unwrap();
            for algorithm in [Algorithm::Kl, Algorithm::Nsnmf, Algorithm::Hals] {
                let settings =
                    FitSettings { smoothing: 0.2, ..FitSettings::new(algorithm, stop, 1) };
                assert!(StandIn::of(&problem, &settings, &[3], false).unwrap().serves(3));
                let run = Run { rank: 3, number: 0, threaded: false };
                let exact = fit(&problem, &settings, run, |_| Ok(())).unwrap().in_sample_order();
                let best = best_of_runs(&problem, &settings, 3, 2, false).unwrap();
                let ratio = best.convergence.objective / exact.convergence.objective;
                // Each fit stops within about ten times its tolerance of the optimum.
                assert!((ratio - 1.0).abs() < 1e-4, "{algorithm:?}: {ratio}");
            }
        }
    }
}
