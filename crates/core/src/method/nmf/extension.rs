//! One factor for a whole matrix, with the other held fixed.

use super::algorithm::Algorithm;
use super::factors::Factors;
use super::fit::{Fit, finish};
use super::problem::{Problem, Side};
use super::settings::{FitSettings, Stop, StopRule};
use super::start;
use super::stop::{Ending, fit_free_side};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;

/// Each gene is a small convex problem of its own, whose loss is mostly noise, so it stops early.
const STOP_FOR_GENES: Stop =
    Stop { rule: StopRule::Objective { tolerance: 1e-4 }, max_iterations: 200 };
const STOP_FOR_SAMPLES: Stop =
    Stop { rule: StopRule::Objective { tolerance: 1e-5 }, max_iterations: 500 };

/// Fits the H of all samples by the divergence, for a W whose columns sum to 1.
pub fn fit_samples(problem: &Problem, w: &Dense, control: &Control) -> Result<Fit> {
    let (_, samples) = problem.oriented(&problem.long, &problem.short);
    let even = Dense::from_fn(samples.total, w.columns(), |_, _| 1.0);
    let settings = FitSettings::new(Algorithm::Kl, STOP_FOR_SAMPLES, 0);
    let (factors, (iterations, ending)) =
        fit_holding(problem, &settings, [w, &even], problem.gene_side, control)?;
    Ok(finish(factors, &settings, iterations, ending))
}

impl Fit {
    /// Extends the fit to all the genes of `problem`, among which its own are at `rows`.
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
        let settings = FitSettings { stop: STOP_FOR_GENES, ..settings.clone() };
        let sample_side = problem.gene_side.other();
        let (factors, _) =
            fit_holding(problem, &settings, [&even, &self.samples], sample_side, control)?;

        // The start brought W to mean 1.
        let found = factors.collect().0;
        let entry = |i: usize, a: usize| match rows.binary_search(&i) {
            Ok(fitted_row) => self.genes[(fitted_row, a)],
            Err(_) => found[(i, a)] * weight,
        };
        let genes = Dense::from_fn(found.rows(), self.rank(), entry);
        Ok(Fit { genes, samples: self.samples.clone(), ..*self })
    }
}

/// Starts from W and H transposed, and fits the side that is not `held`.
fn fit_holding<'a>(
    problem: &'a Problem,
    settings: &FitSettings,
    [genes, samples]: [&Dense; 2],
    held: Side,
    control: &Control,
) -> Result<(Factors<'a>, (usize, Ending))> {
    let mut factors = start::holding(problem, settings, genes, samples, held);
    let ended = fit_free_side(&mut factors, settings.stop, |_| control.check())?;
    Ok((factors, ended))
}
