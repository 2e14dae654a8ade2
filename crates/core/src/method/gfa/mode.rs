//! The state of one mode's model, and its start.
//!
//! Every step keeps `residual` equal to the data less the whole fit, with 0 in missing cells.

use std::ops::Range;

use nalgebra::{Cholesky, DMatrix, Dyn};
use serde::{Deserialize, Serialize};

use super::data::Layout;
use super::grid::{Grid, product, slices, total};
use super::posterior::{Draw, Part};
use super::random::Random;
use super::settings::GfaSettings;
use crate::kernel::Isa;

/// The noise precision starts this high, so that every component finds something to fit at first.
const FIRST_TAU: f32 = 1000.0;
/// This many draws from one normal law are solved for side by side, which fills the vector units.
const DRAWS_AT_ONCE: usize = 8;

pub struct Mode<'a> {
    pub layout: &'a Layout,
    pub settings: &'a GfaSettings,
    pub residual: Grid,
    pub factors: Vec<Factor>,
    /// Each feature's offset, and then its noise precision.
    pub offsets: Vec<f32>,
    pub tau: Vec<f32>,
}

/// One component's parameters. A shared one is repeated for all who share it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Factor {
    /// Each sample's score, and then its prior precision.
    pub x: Vec<f32>,
    pub beta: Vec<f32>,
    /// Each feature's loading, and then its prior precision.
    pub w: Vec<f32>,
    pub alpha: Vec<f32>,
    /// The prior probability that a loading is on, for each view; and that a score is.
    pub r: Vec<f64>,
    pub rho: f64,
}

impl Factor {
    pub fn new(x: Vec<f32>, w: Vec<f32>, views: usize) -> Self {
        let (beta, alpha) = (vec![1.0; x.len()], vec![1.0; w.len()]);
        Self { x, beta, w, alpha, r: vec![0.5; views], rho: 0.5 }
    }

    pub fn is_active(&self, view: &Range<usize>) -> bool {
        any_on(&self.w[view.clone()])
    }
}

impl<'a> Mode<'a> {
    /// Makes a mode that has no component yet.
    pub fn new(layout: &'a Layout, settings: &'a GfaSettings, residual: Grid) -> Self {
        let (offsets, tau) = (vec![0.0; layout.features()], vec![FIRST_TAU; layout.features()]);
        Self { layout, settings, residual, factors: Vec::new(), offsets, tau }
    }

    /// Adds `count` components with random scores X, and loadings drawn from their regression on
    /// the residual: w_d ~ N(P^-1 tau X' e_d, P^-1), with P = I + tau X' X.
    pub fn start(&mut self, count: usize, random: &mut Random) {
        let isa = self.layout.isa;
        let (samples, features) = (self.layout.samples, self.layout.features());
        let xs: Vec<Vec<f32>> =
            (0..count).map(|_| standardised(isa, random.normals(samples))).collect();
        let tau = f64::from(FIRST_TAU);
        let precision = gram(isa, &xs, &xs) * tau + DMatrix::identity(count, count);
        let sums = self.residual.down(isa, &xs);
        let pulls = DMatrix::from_fn(count, features, |k, d| tau * f64::from(sums[k][d]));
        let loadings = draw_normal(isa, &factorised(precision), pulls, || random.normal());
        for (x, w) in xs.into_iter().zip(loadings.row_iter()) {
            self.add(x, w.iter().map(|&w| w as f32).collect());
        }
    }

    pub fn add(&mut self, x: Vec<f32>, w: Vec<f32>) {
        let isa = self.layout.isa;
        self.residual.subtract(isa, &[&x], &[&w], self.layout.mask.as_ref());
        self.factors.push(Factor::new(x, w, self.layout.views.len()));
    }

    pub fn prune(&mut self) {
        self.factors.retain(|factor| any_on(&factor.w) && any_on(&factor.x));
    }

    /// Takes this mode's term from `values`, which become its residual.
    pub fn explain(&mut self, values: Grid) {
        self.residual = self.less_fit(values);
    }

    /// Gives the residual with this mode's term put back.
    pub fn unexplained(&self) -> Grid {
        self.less_fit(self.residual.map(|cell| -cell)).map(|cell| -cell)
    }

    fn less_fit(&self, mut values: Grid) -> Grid {
        let isa = self.layout.isa;
        let ones = vec![1.0; self.layout.samples];
        let terms = self.factors.iter().map(|factor| (&factor.x, &factor.w));
        let (xs, ws): (Vec<_>, Vec<_>) = terms.chain([(&ones, &self.offsets)]).unzip();
        values.subtract(isa, &xs, &ws, self.layout.mask.as_ref());
        values
    }

    pub fn scores(&self) -> Vec<&[f32]> {
        self.factors.iter().map(|factor| &factor.x[..]).collect()
    }

    pub fn to_draw(&self) -> Draw {
        let part = |factor: &Factor| Part {
            x: factor.x.clone(),
            w: factor.w.clone(),
            beta: (total(&factor.beta) / factor.beta.len() as f64) as f32,
            rho: factor.rho,
        };
        let parts = self.factors.iter().map(part).collect();
        Draw { parts, offsets: self.offsets.clone(), tau: self.tau.clone() }
    }
}

fn any_on(values: &[f32]) -> bool {
    values.iter().any(|&value| value != 0.0)
}

pub fn count_on(values: &[f32]) -> usize {
    values.iter().filter(|&&value| value != 0.0).count()
}

/// Gives the products of each of `a` with each of `b`, which are known to be symmetric.
pub fn gram(isa: Isa, a: &[impl AsRef<[f32]>], b: &[impl AsRef<[f32]>]) -> DMatrix<f64> {
    let products = isa.inner_products(&slices(a), &slices(b));
    DMatrix::from_fn(a.len(), a.len(), |j, k| products[j.min(k)][j.max(k)].into())
}

pub fn weighted_gram(isa: Isa, vectors: &[impl AsRef<[f32]>], weights: &[f32]) -> DMatrix<f64> {
    gram(
        isa,
        vectors,
        &vectors.iter().map(|vector| product(vector.as_ref(), weights)).collect::<Vec<_>>(),
    )
}

/// Gives the Cholesky factor of a matrix that is positive definite but for rounding, raising its
/// diagonal as far as it takes. One that has overflowed gives NaN.
pub fn factorised(matrix: DMatrix<f64>) -> Cholesky<f64, Dyn> {
    let eased = |ease: f64| {
        let mut eased = matrix.clone();
        for k in 0..matrix.nrows() {
            eased[(k, k)] += ease * (matrix[(k, k)] + 1e-20);
        }
        eased.cholesky()
    };
    let found = [0.0, 1e-6, 1e-4, 1e-2].into_iter().find_map(eased);
    found.unwrap_or_else(|| Cholesky::pack_dirty(matrix * f64::NAN))
}

/// Draws from N(P^-1 b, P^-1) for each column b of `pulls`. With P = L L', a draw is L'^-1 (L^-1 b
/// + noise).
pub fn draw_normal(
    isa: Isa,
    precision: &Cholesky<f64, Dyn>,
    mut pulls: DMatrix<f64>,
    mut noise: impl FnMut() -> f64,
) -> DMatrix<f64> {
    let (size, lower) = (pulls.nrows().max(1), precision.l_dirty().as_slice());
    for draws in pulls.as_mut_slice().chunks_mut(DRAWS_AT_ONCE * size) {
        if draws.len() == DRAWS_AT_ONCE * size {
            draw_side_by_side::<DRAWS_AT_ONCE>(isa, lower, draws, &mut noise);
        } else {
            draws
                .chunks_mut(size)
                .for_each(|draw| draw_side_by_side::<1>(isa, lower, draw, &mut noise));
        }
    }
    pulls
}

/// Replaces `COUNT` pulls, which lie one after another, by their draws.
fn draw_side_by_side<const COUNT: usize>(
    isa: Isa,
    lower: &[f64],
    pulls: &mut [f64],
    noise: &mut impl FnMut() -> f64,
) {
    let size = pulls.len() / COUNT;
    let mut rows: Vec<[f64; COUNT]> =
        (0..size).map(|k| std::array::from_fn(|at| pulls[at * size + k])).collect();
    isa.solve_lower(lower, &mut rows);
    rows.as_flattened_mut().iter_mut().for_each(|entry| *entry += noise());
    isa.solve_lower_transposed(lower, &mut rows);
    for (at, draw) in pulls.chunks_exact_mut(size).enumerate() {
        draw.iter_mut().zip(&rows).for_each(|(entry, row)| *entry = row[at]);
    }
}

fn standardised(isa: Isa, mut values: Vec<f32>) -> Vec<f32> {
    let mean = (total(&values) / values.len() as f64) as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    let deviation = (isa.dot(&values, &values) / (values.len() - 1) as f64).sqrt() as f32;
    values.iter().map(|value| value / deviation).collect()
}
