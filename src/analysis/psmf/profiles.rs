//! The genes' profiles in chunks, and what both methods do with a gene's chosen factors.
//!
//! Chunks have a fixed size and their sums are added in order, so threads change no digit.

use nalgebra::{DMatrix, DVector, DVectorView};
use rayon::prelude::*;

use crate::control::Control;
use crate::error::Result;

pub type Matrix = DMatrix<f64>;

pub const CHUNK: usize = 128;
/// So many chunks' sums are held at once.
pub const BATCH: usize = 32;

/// Each chunk is samples by genes. No gene is all 0.
pub struct Profiles {
    pub chunks: Vec<Matrix>,
    pub genes: usize,
    pub samples: usize,
}

/// One factor of one gene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub factor: usize,
    pub weight: f64,
    /// That its slot picks this factor, from PSMF.
    pub probability: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Gene {
    pub parts: Vec<Part>,
    /// The probability of each number of factors, from PSMF.
    pub counts: Vec<f64>,
    /// A standard deviation.
    pub noise: f64,
}

pub struct Fit {
    /// Factors by samples.
    pub factors: Matrix,
    /// Of each factor's entries, from PSMF.
    pub variances: Option<Vec<f64>>,
    pub genes: Vec<Gene>,
    /// After each iteration that has one: the free energy, or SMF's squared error.
    pub objectives: Vec<f64>,
    pub converged: bool,
}

pub struct Settings {
    /// One entry for each number of factors that a gene may have. They sum to 1.
    pub prior: Vec<f64>,
    pub max_iterations: usize,
    pub tolerance: f64,
}

impl Profiles {
    /// `values` has one gene after another.
    pub fn new(samples: usize, values: &[f64]) -> Self {
        let chunk =
            |values: &[f64]| Matrix::from_column_slice(samples, values.len() / samples, values);
        Self {
            chunks: values.chunks(CHUNK * samples).map(chunk).collect(),
            genes: values.len() / samples,
            samples,
        }
    }

    pub fn gene(&self, gene: usize) -> DVectorView<'_, f64> {
        self.chunks[gene / CHUNK].column(gene % CHUNK)
    }

    /// Runs `step` on each chunk with its state, and shows `add` the results in order.
    pub fn sweep<S: Send, T: Send>(
        &self,
        states: &mut [S],
        control: &Control,
        step: impl Fn(&Matrix, &mut S) -> T + Sync,
        mut add: impl FnMut(T),
    ) -> Result<()> {
        for (chunks, states) in self.chunks.chunks(BATCH).zip(states.chunks_mut(BATCH)) {
            control.check()?;
            let results: Vec<T> =
                chunks.par_iter().zip(states).map(|(x, state)| step(x, state)).collect();
            results.into_iter().for_each(&mut add);
        }
        Ok(())
    }
}

impl Fit {
    /// Puts each gene's factors in falling order of size, and turns factors so that their weights sum above 0.
    pub fn arranged(mut self) -> Self {
        let lengths: Vec<f64> = self.factors.row_iter().map(|row| row.norm()).collect();
        let mut sums = vec![0.0; lengths.len()];
        self.genes
            .iter()
            .flat_map(|gene| &gene.parts)
            .for_each(|part| sums[part.factor] += part.weight);
        let sign = |factor: usize| if sums[factor] < 0.0 { -1.0 } else { 1.0 };
        self.factors.row_iter_mut().enumerate().for_each(|(factor, mut row)| row *= sign(factor));
        let size = |part: &Part| part.weight.abs() * lengths[part.factor];
        for gene in &mut self.genes {
            gene.parts.iter_mut().for_each(|part| part.weight *= sign(part.factor));
            gene.parts.sort_by(|a, b| size(b).total_cmp(&size(a)));
        }
        self
    }

    pub fn objective(&self) -> f64 {
        *self.objectives.last().expect("at least two iterations are allowed")
    }
}

/// Sets the weights by least squares. `gram` is Z Z', and `products` is Z x.
pub fn refit(parts: &mut [Part], gram: &Matrix, products: &[f64]) {
    let count = parts.len();
    let mut own = Matrix::from_fn(count, count, |a, b| gram[(parts[a].factor, parts[b].factor)]);
    // Two factors may be the same, and an unused one is all 0.
    let ridge = 1e-12 * own.trace().max(1.0);
    (0..count).for_each(|at| own[(at, at)] += ridge);
    let wanted = DVector::from_fn(count, |at, _| products[parts[at].factor]);
    let weights = own.cholesky().expect("positive definite by its ridge").solve(&wanted);
    parts.iter_mut().zip(&weights).for_each(|(part, &weight)| part.weight = weight);
}

pub fn columns(matrix: &Matrix) -> std::slice::ChunksExact<'_, f64> {
    matrix.as_slice().chunks_exact(matrix.nrows())
}

/// Scales each row to a mean square of 1.
pub fn standardise_rows(factors: &mut Matrix) {
    let length = (factors.ncols() as f64).sqrt();
    factors.row_iter_mut().for_each(|mut row| row *= length / row.norm().max(1e-150));
}
