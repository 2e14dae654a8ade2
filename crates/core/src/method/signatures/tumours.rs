//! The samples' counts, and the signatures as each sample's sequenced regions would show them.

use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assignment::Assignment;
use super::likelihood::{Likelihood, Mixture, Noise, dispersion_of};
use super::misfit::SharedMisfit;
use super::prevalence::Prevalence;
use super::search::Search;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;

/// A mixture of all the signatures hides some of the dispersion, so it is found again after one choice.
const SELECTIONS: usize = 2;
/// Other opportunities are believed from this log-likelihood ratio on, which is odds of 150 to 1.
const LEAST_EVIDENCE: f64 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Tumours {
    /// Channels x samples.
    counts: Dense,
    /// Channels x signatures. Each sums to 1.
    signatures: DMatrix<f64>,
    /// For each sample, how much more often each channel can mutate than where the signatures were
    /// measured. It is None where they are the same.
    pub opportunities: Vec<Option<Vec<f64>>>,
}

/// Each sample that has mutations, and its best mixture of all the signatures.
pub struct FullFits(pub(super) Vec<(usize, Mixture)>);

impl Tumours {
    pub fn new(counts: &Dense, signatures: &Dense) -> Self {
        let opportunities = vec![None; counts.columns()];
        Self { counts: counts.clone(), signatures: signatures.to_f64(), opportunities }
    }

    pub fn signatures(&self) -> &DMatrix<f64> {
        &self.signatures
    }

    /// Assigns one sample by its own counts alone. Each signature must add the `penalty`.
    pub fn assign_alone(&self, sample: usize, penalty: f64) -> Option<Assignment> {
        let (signatures, counts) = (&*self.signatures_of(sample), &self.counts_of(sample));
        let mut mixture = Mixture::of_all(signatures, counts);
        for _ in 0..SELECTIONS {
            let noise = Noise::dispersed(dispersion_of(counts, &mixture));
            let likelihood = Likelihood { signatures, counts, noise };
            mixture = Search { likelihood, penalty }.best_from(&mixture);
        }
        Assignment::of(signatures, counts, mixture.subset)
    }

    pub fn fit_all(&self, control: &Control) -> Result<FullFits> {
        let fit = |sample| {
            control.check()?;
            Ok((sample, Mixture::of_all(&self.signatures_of(sample), &self.counts_of(sample))))
        };
        let samples = (0..self.counts.columns()).into_par_iter();
        let mut fits: Vec<_> = samples.map(fit).collect::<Result<_>>()?;
        fits.retain(|(_, fit)| !fit.subset.columns.is_empty());
        Ok(FullFits(fits))
    }

    /// Gives the `opportunities` to the samples that more likely have them than not, and mends their
    /// `fits`. The share of such samples is learnt, since one exome has too few mutations to tell.
    pub fn adopt_where_likely(&mut self, opportunities: &[f64], fits: &mut FullFits) {
        let (signatures, misfit) = (&self.seen_with(opportunities), SharedMisfit::of(self, fits));
        let compare = |(sample, fit): &(usize, Mixture)| {
            let counts = &self.counts_of(*sample);
            let poisson = Likelihood { signatures, counts, noise: Noise::POISSON };
            let rival = poisson.fit(&poisson.all_columns(), fit);
            let better = if rival.log_likelihood > fit.log_likelihood { &rival } else { fit };
            let noisy = Likelihood { noise: misfit.noise_of(counts, better), ..poisson };
            (noisy.of(&rival.means) - noisy.of(&fit.means), rival)
        };
        let (gains, rivals): (Vec<f64>, Vec<_>) = fits.0.par_iter().map(compare).unzip();
        let prevalence = Prevalence::of(&gains);
        for (((sample, fit), rival), gain) in fits.0.iter_mut().zip(rivals).zip(gains) {
            if prevalence.evidence >= LEAST_EVIDENCE && prevalence.probability(gain) > 0.5 {
                self.opportunities[*sample] = Some(opportunities.to_vec());
                *fit = rival;
            }
        }
    }

    /// Gives signatures that were `found` in these samples as the catalogue's regions would show them.
    pub fn as_in_catalogue(&self, found: &Dense) -> Dense {
        let mut mean = DVector::<f64>::zeros(found.rows());
        for opportunities in &self.opportunities {
            let ratios = opportunities.as_deref().map(DVector::from_column_slice);
            let ratios = ratios.unwrap_or_else(|| DVector::repeat(found.rows(), 1.0));
            mean += &ratios / ratios.mean();
        }
        let undone =
            Dense::from_fn(found.rows(), found.columns(), |i, a| found[(i, a)] / mean[i] as f32);
        let sums = undone.column_sums();
        undone.map(|a, share| share / sums[a])
    }

    pub(super) fn counts_of(&self, sample: usize) -> DVector<f64> {
        DVector::from_iterator(self.counts.rows(), self.counts.column(sample).map(f64::from))
    }

    pub(super) fn signatures_of(&self, sample: usize) -> Cow<'_, DMatrix<f64>> {
        match &self.opportunities[sample] {
            Some(opportunities) => Cow::Owned(self.seen_with(opportunities)),
            None => Cow::Borrowed(&self.signatures),
        }
    }

    fn seen_with(&self, opportunities: &[f64]) -> DMatrix<f64> {
        let (mut seen, opportunities) =
            (self.signatures.clone(), DVector::from_column_slice(opportunities));
        for mut signature in seen.column_iter_mut() {
            signature.component_mul_assign(&opportunities);
            signature /= signature.sum();
        }
        seen
    }
}
