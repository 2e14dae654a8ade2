//! Which new samples the basis does not fit.

use crate::analysis::common::nmf_model::Model;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::nmf::{Basis, Misfit, errors_within_cohort};

/// Where this share of the new samples fit poorly, they may have a cause in common.
const COMMON_CAUSE_SHARE: f64 = 0.05;

pub struct FitCheck {
    /// Each sample's limit is the most relative error that is usual for one like it.
    pub limits: Vec<Option<f64>>,
    /// The samples whose error is above their limit.
    pub poorly_fitted: Vec<usize>,
    /// How many more samples would be unlike, but for a difference from the basis that the cohort
    /// shares.
    pub shifted: usize,
}

impl FitCheck {
    pub fn of(model: &Model, basis: &Basis, matrix: &StoredMatrix, h: &Dense) -> Result<Self> {
        let misfits = Misfit::of_every(1, matrix, basis, h)?;
        let references = model.training.as_ref().map_or(&[][..], |training| &training.references);
        let limit = |misfit: Misfit| match references {
            [] => (2.0 * model.relative_error + 0.05).min(1.0),
            _ => misfit.limit(references, model.rank()),
        };
        let limits: Vec<Option<f64>> = misfits.iter().map(|misfit| misfit.map(limit)).collect();
        let is_over = |sample: usize, error: f64| limits[sample].is_some_and(|most| error > most);
        let fits_poorly =
            |&j: &usize| misfits[j].is_some_and(|misfit| is_over(j, misfit.error.into()));
        let mut poorly_fitted = Vec::from_iter((0..misfits.len()).filter(fits_poorly));
        let poor = poorly_fitted.len();
        if poor as f64 >= COMMON_CAUSE_SHARE * misfits.len() as f64
            && let Some(errors) = errors_within_cohort(matrix, basis, h, &misfits)?
        {
            poorly_fitted.retain(|&sample| is_over(sample, errors[sample]));
        }
        Ok(Self { shifted: poor - poorly_fitted.len(), limits, poorly_fitted })
    }
}
