//! H for a whole matrix, with W held fixed.

use super::algorithm::Algorithm;
use super::fit::{Fit, finish};
use super::problem::Problem;
use super::settings::{FitSettings, Stop, StopRule};
use super::start;
use super::stop::fit_free_side;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;

const STOP: Stop = Stop { rule: StopRule::Objective { tolerance: 1e-5 }, max_iterations: 500 };

/// Fits the H of all samples by the divergence, for a W whose columns sum to 1.
pub fn fit_samples(problem: &Problem, w: &Dense, control: &Control) -> Result<Fit> {
    let (_, samples) = problem.oriented(&problem.long, &problem.short);
    let even = Dense::from_fn(samples.total, w.columns(), |_, _| 1.0);
    let settings = FitSettings::new(Algorithm::Kl, STOP, 0);
    let mut factors = start::holding(problem, &settings, w, &even, problem.gene_side);
    let (iterations, ending) = fit_free_side(&mut factors, settings.stop, |_| control.check())?;
    Ok(finish(factors, &settings, iterations, ending))
}
