//! The genes' profiles in chunks, and what both methods do with a gene's chosen factors.
//!
//! Chunks have a fixed size and their sums are added in order, so threads change no digit.

use nalgebra::{DMatrix, DVector, DVectorView};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::control::Control;
use crate::error::Result;
use crate::matrix::StoredMatrix;

pub type Matrix = DMatrix<f64>;

/// A chunk has this many genes. The size is fixed, so that threads do not change the order of a
/// sum.
pub const CHUNK: usize = 128;
/// The sums of this many chunks are held at once, which bounds the memory.
pub const BATCH: usize = 32;

/// The genes' profiles, in chunks of samples by genes. No gene is all 0.
#[derive(Serialize, Deserialize)]
pub struct Profiles {
    pub chunks: Vec<Matrix>,
    pub genes: usize,
    pub samples: usize,
}

/// One factor of one gene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub factor: usize,
    pub weight: f64,
    /// PSMF's probability that the slot picks this factor.
    pub probability: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gene {
    pub parts: Vec<Part>,
    /// The probability of each number of factors, from PSMF.
    pub counts: Vec<f64>,
    /// The standard deviation of the gene's noise.
    pub noise: f64,
}

#[derive(Serialize, Deserialize)]
pub struct PsmfFit {
    /// The factors' profiles, factors by samples.
    pub factors: Matrix,
    /// PSMF's posterior variance of each factor's entries.
    pub variances: Option<Vec<f64>>,
    pub genes: Vec<Gene>,
    /// The free energy, or SMF's squared error, after each iteration that has one.
    pub objectives: Vec<f64>,
    pub converged: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PsmfSettings {
    /// The prior probability of each number of factors that a gene may have.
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

    /// Takes log2(x + 1) and then subtracts each gene's mean, if asked. Genes that would be all 0
    /// are left out, so it gives the rows that are kept too.
    pub fn read(matrix: &StoredMatrix, log2: bool, centre: bool) -> Result<(Self, Vec<usize>)> {
        let mut values = Vec::with_capacity(matrix.rows() * matrix.columns());
        let mut kept = Vec::new();
        matrix.scan_all(|row, x| {
            let flat = if centre { x[0] } else { 0.0 };
            if x.iter().all(|&value| value == flat) {
                return Ok(());
            }
            let x = x.iter().map(|&x| f64::from(x));
            let x = x.map(|x| if log2 { x.ln_1p() / std::f64::consts::LN_2 } else { x });
            let mean = if centre { x.clone().sum::<f64>() / matrix.columns() as f64 } else { 0.0 };
            values.extend(x.map(|x| x - mean));
            kept.push(row);
            Ok(())
        })?;
        Ok((Self::new(matrix.columns(), &values), kept))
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

impl PsmfFit {
    /// Puts each gene's factors in falling order of size, and turns factors so that their weights
    /// sum above 0.
    pub fn arranged(mut self) -> Self {
        let lengths: Vec<f64> = self.factors.row_iter().map(|row| row.norm()).collect();
        let mut sums = vec![0.0; lengths.len()];
        for part in self.genes.iter().flat_map(|gene| &gene.parts) {
            sums[part.factor] += part.weight;
        }
        let sign = |factor: usize| if sums[factor] < 0.0 { -1.0 } else { 1.0 };
        self.factors.row_iter_mut().enumerate().for_each(|(factor, mut row)| row *= sign(factor));
        let size = |part: &Part| part.weight.abs() * lengths[part.factor];
        for gene in &mut self.genes {
            gene.parts.iter_mut().for_each(|part| part.weight *= sign(part.factor));
            gene.parts.sort_by(|a, b| size(b).total_cmp(&size(a)));
        }
        self
    }

    /// Gives, for each place from the primary on and for each factor, the genes that have it there.
    /// The largest weight comes first.
    pub fn clusters(&self, places: usize) -> Vec<Vec<Vec<usize>>> {
        let mut clusters = vec![vec![Vec::new(); self.factors.nrows()]; places];
        for (gene, fitted) in self.genes.iter().enumerate() {
            for (part, place) in fitted.parts.iter().zip(&mut clusters) {
                place[part.factor].push(gene);
            }
        }
        for (place, factors) in clusters.iter_mut().enumerate() {
            let size = |&gene: &usize| self.genes[gene].parts[place].weight.abs();
            for genes in factors {
                genes.sort_by(|a, b| size(b).total_cmp(&size(a)));
            }
        }
        clusters
    }

    pub fn objective(&self) -> f64 {
        *self.objectives.last().expect("at least two iterations are allowed")
    }
}

/// Sets the weights by least squares. `gram` is Z Z', and `products` is Z x.
pub fn refit(parts: &mut [Part], gram: &Matrix, products: &[f64]) {
    let count = parts.len();
    let mut chosen_gram =
        Matrix::from_fn(count, count, |a, b| gram[(parts[a].factor, parts[b].factor)]);
    // Two factors may be the same, and an unused one is all 0.
    let ridge = 1e-12 * chosen_gram.trace().max(1.0);
    for at in 0..count {
        chosen_gram[(at, at)] += ridge;
    }
    let wanted = DVector::from_fn(count, |at, _| products[parts[at].factor]);
    let weights = chosen_gram.cholesky().expect("positive definite by its ridge").solve(&wanted);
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
