//! One factor for a whole matrix, with the other held fixed.

use super::algorithm::Algorithm;
use super::fit::{Fit, finish};
use super::problem::Problem;
use super::settings::{FitSettings, Run, Scaling, Start, Stop, StopRule};
use super::solver::Solver;
use super::start;
use super::stop::iterate_until;
use crate::control::Control;
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::kernel::Loss;
use crate::matrix::Dense;

/// Each gene is a small convex problem of its own, whose loss is mostly noise.
const STOP: Stop = Stop { rule: StopRule::Objective { tolerance: 1e-4 }, max_iterations: 200 };

/// The H of all samples by the divergence, for a W whose columns sum to 1.
pub fn fit_samples(problem: &Problem, w: &Dense, control: &Control) -> Result<Fit> {
    let (_, samples) = problem.oriented(&problem.long, &problem.short);
    let even = Dense::from_fn(samples.total, w.columns(), |_, _| 1.0);
    let settings = FitSettings {
        algorithm: Algorithm::Kl,
        accelerated: false,
        smoothing: 0.0,
        start: Start::Supplied { genes: w.clone(), samples: even },
        stop: Stop { rule: StopRule::Objective { tolerance: 1e-5 }, max_iterations: 500 },
        scaling: Scaling::UnitSum,
        seed: 0,
    };
    let run = Run { rank: w.columns(), number: 0, threaded: true };
    let mut factors = start::begin(problem, &settings, run);
    factors.fixed = Some(problem.gene_side);
    let (solver, checkpoint) = (Solver::plain(Algorithm::Kl), &Checkpoint::none());
    let (iterations, ending) =
        iterate_until(&mut factors, solver, settings.stop, Scaling::Raw, checkpoint, |_| {
            control.check()
        })?;
    Ok(finish(factors, &settings, iterations, ending))
}

impl Fit {
    /// The same fit for all the genes of `problem`, among which its own are at `rows`.
    pub fn extended(
        &self,
        problem: &Problem,
        rows: &[usize],
        settings: &FitSettings,
        control: &Control,
    ) -> Result<Fit> {
        let (genes, _) = problem.oriented(&problem.long, &problem.short);
        let weight = 1.0 / self.genes.rows() as f32;
        let even = Dense::from_fn(genes.total, self.rank(), |_, _| weight);
        let start = Start::Supplied { genes: even, samples: self.samples.clone() };
        let settings = FitSettings { start, ..settings.clone() };
        let run = Run { rank: self.rank(), number: 0, threaded: true };
        let mut factors = start::begin(problem, &settings, run);
        factors.fixed = Some(problem.gene_side.other());
        let algorithm = match settings.algorithm.loss() {
            Loss::KullbackLeibler => Algorithm::Kl,
            Loss::Frobenius if problem.has_missing => Algorithm::Frobenius,
            Loss::Frobenius => Algorithm::Als,
        };
        let solver = Solver::plain(algorithm);
        iterate_until(&mut factors, solver, STOP, Scaling::Raw, &Checkpoint::none(), |_| {
            control.check()
        })?;

        // The start brought W to mean 1.
        let found = factors.collect().0;
        let entry = |i: usize, a: usize| match rows.binary_search(&i) {
            Ok(own) => self.genes[(own, a)],
            Err(_) => found[(i, a)] * weight,
        };
        let genes = Dense::from_fn(found.rows(), self.rank(), entry);
        Ok(Fit { genes, samples: self.samples.clone(), ..*self })
    }
}
