//! What the library gives back.

use nalgebra::DMatrix;

use crate::method::nmf::{self, Convergence, Ending, Fit};

/// The factors of V ~ W H, from [`Nmf::fit`](crate::library::Nmf::fit).
///
/// Without penalties each column of W sums to 1, so H is how much of each sample a factor explains.
/// A gene or a sample with nothing but zeros and missing cells gets zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Factorisation {
    w: DMatrix<f32>,
    h: DMatrix<f32>,
    convergence: Convergence,
}

/// New samples on a fixed W, from [`Nmf::project`](crate::library::Nmf::project).
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    h: DMatrix<f32>,
    relative_errors: Vec<Option<f64>>,
    converged: bool,
}

impl Factorisation {
    pub(super) fn of(fit: &Fit) -> Self {
        Self {
            w: DMatrix::from_row_slice(fit.genes.rows(), fit.rank(), fit.genes.values()),
            h: DMatrix::from_column_slice(fit.rank(), fit.samples.rows(), fit.samples.values()),
            convergence: fit.convergence,
        }
    }

    /// W: genes x rank.
    pub fn w(&self) -> &DMatrix<f32> {
        &self.w
    }

    /// H: rank x samples.
    pub fn h(&self) -> &DMatrix<f32> {
        &self.h
    }

    /// The algorithm's [`Loss`](crate::kernel::Loss) over the observed cells, plus any penalties, in the
    /// units of V.
    pub fn objective(&self) -> f64 {
        self.convergence.objective
    }

    /// |V - W H| / |V| over the observed cells, in the Frobenius norm.
    pub fn relative_error(&self) -> f64 {
        self.convergence.relative_error
    }

    /// How many iterations it took.
    pub fn iterations(&self) -> usize {
        self.convergence.iterations
    }

    /// Whether the objective settled within [`max_iterations`](crate::library::Nmf::max_iterations).
    pub fn converged(&self) -> bool {
        self.convergence.ending != Ending::IterationLimit
    }
}

impl Projection {
    pub(super) fn of(samples: &[Option<nmf::Projection>], rank: usize) -> Self {
        let weight =
            |a: usize, j: usize| samples[j].as_ref().map_or(0.0, |fit| fit.weights[a] as f32);
        let error = |sample: &Option<nmf::Projection>| Some(sample.as_ref()?.relative_error);
        Self {
            h: DMatrix::from_fn(rank, samples.len(), weight),
            relative_errors: samples.iter().map(error).collect(),
            converged: samples.iter().flatten().all(|fit| fit.settled),
        }
    }

    /// H: rank x new samples.
    pub fn h(&self) -> &DMatrix<f32> {
        &self.h
    }

    /// |v - W h| / |v| for each sample. It is `None`, and the column of H is zeros, for a sample
    /// with only zeros on the genes of W, or with fewer values than the rank.
    pub fn relative_errors(&self) -> &[Option<f64>] {
        &self.relative_errors
    }

    /// Whether every sample settled within [`max_iterations`](crate::library::Nmf::max_iterations).
    pub fn converged(&self) -> bool {
        self.converged
    }
}
