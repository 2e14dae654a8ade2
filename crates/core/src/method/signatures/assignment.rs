//! A sample's mutations as a few of some signatures, and how well those fit.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::likelihood::{Mixture, dispersion_of};
use super::selection::Subset;

/// A fit is poor if its cosine is under this share of what sampling alone would leave.
const FAIR_COSINE: f64 = 0.97;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// Each signature that it has, by falling mutations.
    pub parts: Vec<Part>,
    pub cosine: f64,
    pub dispersion: f64,
    pub is_poor: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub signature: usize,
    pub mutations: f64,
    pub doubt: Option<Doubt>,
}

/// What the draws from the posterior say of one exposure.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Doubt {
    /// The middle 95% of the draws, including those that lack the signature.
    pub interval: [f64; 2],
    /// The share of the draws that have the signature.
    pub probability: f64,
}

impl Assignment {
    /// Scales the `subset` of the `signatures` to the sample's total. An empty one gives none.
    pub(super) fn of(
        signatures: &DMatrix<f64>,
        counts: &DVector<f64>,
        mut subset: Subset,
    ) -> Option<Self> {
        let scale = counts.sum() / subset.amounts.iter().sum::<f64>();
        if !scale.is_normal() {
            return None;
        }
        subset.amounts.iter_mut().for_each(|amount| *amount *= scale);
        let part = |(&signature, &mutations)| Part { signature, mutations, doubt: None };
        let mut parts = Vec::from_iter(subset.columns.iter().zip(&subset.amounts).map(part));
        parts.sort_by(|a, b| b.mutations.total_cmp(&a.mutations));
        let means = subset.rebuilt(signatures);
        let cosine = counts.dot(&means) / (counts.norm() * means.norm());
        let is_poor = is_poor(counts, &means, cosine);
        let dispersion = dispersion_of(counts, &Mixture { subset, means, log_likelihood: 0.0 });
        Some(Self { parts, cosine, dispersion, is_poor })
    }
}

impl Doubt {
    /// The interval is widened to hold the `estimate`, which supposes one choice of signatures.
    pub(super) fn of(mut draws: Vec<f64>, estimate: f64) -> Self {
        draws.sort_by(f64::total_cmp);
        let (count, tail) = (draws.len(), draws.len() / 40);
        Self {
            interval: [draws[tail].min(estimate), draws[count - 1 - tail].max(estimate)],
            probability: draws.iter().filter(|&&draw| draw > 0.0).count() as f64 / count as f64,
        }
    }
}

/// Says whether the counts are far from the mixture, and further than chance would put so few
/// mutations.
fn is_poor(counts: &DVector<f64>, means: &DVector<f64>, cosine: f64) -> bool {
    let by_sampling = (1.0 + means.sum() / means.norm_squared()).sqrt().recip();
    let spread = (means.sum() + 2.0 * means.norm_squared()).sqrt();
    cosine < FAIR_COSINE * by_sampling
        && (counts - means).norm_squared() > means.sum() + 4.0 * spread
}
