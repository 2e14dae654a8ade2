//! One view's least-squares loadings B on some components' scores, whether they are on or off.

use nalgebra::DMatrix;

use super::grid::{slices, total};
use super::mode::{Mode, factorised, weighted_gram};

pub struct Regression {
    pub view: usize,
    pub active: Vec<usize>,
    /// The loadings B of each active component.
    pub loadings: Vec<Vec<f32>>,
    /// B' tau B
    pub signal: DMatrix<f64>,
    /// (X' X)^-1, to which the covariance of a feature's loadings is proportional.
    pub spread: DMatrix<f64>,
    /// The largest Wald statistic at which a combination of the loadings counts as noise.
    pub allowance: f64,
}

impl Regression {
    pub fn of(mode: &Mode, view: usize, active: Vec<usize>) -> Self {
        let isa = mode.layout.isa;
        let features = &mode.layout.views[view];
        let xs: Vec<&[f32]> = active.iter().map(|&k| &mode.factors[k].x[..]).collect();
        let presence = mode.layout.presence(features);
        let spread = factorised(weighted_gram(isa, &xs, &presence)).inverse();
        let sums = mode.residual.down_part(isa, &xs, features.clone());
        let mut loadings =
            Vec::from_iter(active.iter().map(|&k| mode.factors[k].w[features.clone()].to_vec()));
        let mut fitted = Vec::from_iter(loadings.iter_mut().map(|loadings| &mut loadings[..]));
        isa.add_combinations(&mut fitted, &slices(&sums), |at, j| spread[(at, j)] as f32);
        let tau = &mode.tau[features.clone()];
        let (samples, count) = (total(&presence), features.len() as f64);
        // What the Gibbs step asks of a view that is off, unless noise could never give so much.
        let prior = mode.settings.priors.loading_precision;
        let asked = count * (total(tau) / count * samples * prior.rate / prior.shape).ln_1p();
        let allowance = asked.min(noise_edge(samples, count));
        Self {
            view,
            active,
            signal: weighted_gram(isa, &loadings, tau),
            loadings,
            spread,
            allowance,
        }
    }
}

/// Gives the squared singular value that unit noise of this shape passes about once in 500 times:
/// the centre of its Tracy-Widom law, and three times the scale (Johnstone 2001).
pub fn noise_edge(rows: f64, columns: f64) -> f64 {
    let sum = rows.sqrt() + columns.sqrt();
    sum * sum + 3.0 * sum * (rows.sqrt().recip() + columns.sqrt().recip()).cbrt()
}
