//! The builder: settings, their checks, and the two things that it does.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::error::{Error, refused};
use super::matrix::Matrix;
use super::results::{Factorisation, Projection};
use crate::comm::Alone;
use crate::kernel::{Isa, MAX_RANK};
use crate::matrix::{Dense, StoredMatrix, Writer};
use crate::method::nmf::{
    Algorithm, Basis, FitSettings, Penalties, Penalty, Problem, Scaling, Start, Stop, StopRule,
    Zeros, best_of_runs, default_max_iterations,
};

/// The settings of a non-negative matrix factorisation. One serves any number of matrices.
///
/// The defaults are those of `bionmf run standard-nmf`, but for the seed and the threads.
#[derive(Clone, Debug)]
#[must_use]
pub struct Nmf {
    rank: usize,
    algorithm: Algorithm,
    penalties: Penalties,
    acceleration: bool,
    smoothing: f64,
    start: Start,
    seed: u64,
    runs: usize,
    max_iterations: Option<usize>,
    tolerance: f64,
    threads: usize,
}

impl Nmf {
    /// For `rank` factors: at most 500, and fewer than both the genes and the samples.
    pub fn new(rank: usize) -> Self {
        Self {
            rank,
            algorithm: Algorithm::Kl,
            penalties: Penalties::default(),
            acceleration: true,
            smoothing: 0.5,
            start: Start::Random,
            seed: 0,
            runs: 1,
            max_iterations: None,
            tolerance: 1e-6,
            threads: 1,
        }
    }

    /// How the factors are fitted; by default [`Algorithm::Kl`].
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Adds `samples * (l1 * sum(W) + l2 * |W|^2 / 2)` to the squared error; by default nothing.
    /// L1 makes W sparser, and L2 makes it more even.
    ///
    /// The algorithm must [take penalties](Algorithm::takes_penalties), and a fit needs one on
    /// [H](Self::penalty_on_h) too. Together they decide the factors' scale, so the columns of W
    /// then do not sum to 1.
    pub fn penalty_on_w(self, l1: f64, l2: f64) -> Self {
        Self { penalties: Penalties { w: Penalty { l1, l2 }, ..self.penalties }, ..self }
    }

    /// Adds `genes * (l1 * sum(H) + l2 * |H|^2 / 2)` to the squared error; by default nothing.
    /// A fit needs a penalty on [W](Self::penalty_on_w) too. [`project`](Self::project) repeats this
    /// one, and needs no other.
    pub fn penalty_on_h(self, l1: f64, l2: f64) -> Self {
        Self { penalties: Penalties { h: Penalty { l1, l2 }, ..self.penalties }, ..self }
    }

    /// Whether to add momentum, where the algorithm [has a rule for it](Algorithm::accelerates); by
    /// default it is added. Without, the updates are the published ones.
    pub fn acceleration(self, acceleration: bool) -> Self {
        Self { acceleration, ..self }
    }

    /// The theta of [`Algorithm::Nsnmf`], from 0 to 1; by default 0.5. Its model is W S H, where
    /// S = (1 - theta) I + (theta / rank) 11'.
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, ..self }
    }

    /// Starts from the leading singular vectors (NNDSVD), in place of random numbers.
    pub fn nndsvd(self) -> Self {
        Self { start: Start::Nndsvd(Zeros::Kept), ..self }
    }

    /// Decides the random starts, and so the result; by default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many random starts to fit; by default 1. The fit of lowest objective is kept.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// The most iterations of one run; by default 10,000 if it is accelerated, and otherwise 2000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// A run ends once 10 iterations change its objective by at most this share; by default 1e-6.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// By default 1: the calling thread does the work. With more, each call has a pool of its own,
    /// and 0 means one for each core. The result is the same.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Factorises a matrix of genes x samples: a `&DMatrix`, or a [`Matrix`] of slices.
    ///
    /// # Errors
    ///
    /// For a negative or infinite value, a missing one that the algorithm cannot leave out, a
    /// matrix that is empty or all zeros, or a setting out of range.
    pub fn fit<'a, T: Copy + Into<f64> + 'a>(
        &self,
        matrix: impl Into<Matrix<'a, T>>,
    ) -> Result<Factorisation, Error> {
        self.check_for_fit()?;
        let (stored, first_missing) = matrix.into().store()?;
        if let Some((row, column)) = first_missing
            && !self.algorithm.is_multiplicative()
        {
            return Err(Error::MissingValue { row, column, algorithm: self.algorithm });
        }
        let problem = Problem::load(&stored, Isa::fastest(), &Alone).map_err(refused)?;
        drop(stored);
        self.check_rank(&problem)?;
        self.fit_problem(&problem)
    }

    /// Fits a matrix that the program has read. As in scikit-learn it takes any rank, and starts at
    /// random where there are too few singular vectors.
    #[doc(hidden)]
    pub fn fit_stored(&self, matrix: &StoredMatrix) -> Result<Factorisation, Error> {
        self.check_for_fit()?;
        let problem = Problem::load(matrix, Isa::fastest(), &Alone).map_err(refused)?;
        if self.check_rank(&problem).is_err() {
            return Self { start: Start::Random, ..self.clone() }.fit_problem(&problem);
        }
        self.fit_problem(&problem)
    }

    /// Fits H for new samples with `w` held fixed. Their rows are the genes of `w`, in its order.
    ///
    /// Each sample is fitted alone, on the cells that it has; fill an absent gene's row with NaN.
    /// Under the squared error the answer is the exact non-negative least squares.
    ///
    /// # Errors
    ///
    /// For a negative or infinite value, an empty matrix, a setting out of range, or a `w` whose
    /// shape is not genes x rank.
    pub fn project<'a, T: Copy + Into<f64> + 'a>(
        &self,
        w: &DMatrix<f32>,
        samples: impl Into<Matrix<'a, T>>,
    ) -> Result<Projection, Error> {
        self.project_stored(w, &samples.into().store()?.0)
    }

    /// Projects a matrix that the program has read.
    #[doc(hidden)]
    pub fn project_stored(
        &self,
        w: &DMatrix<f32>,
        matrix: &StoredMatrix,
    ) -> Result<Projection, Error> {
        self.check()?;
        self.project_on(&self.basis(w, matrix.rows())?, matrix)
    }

    fn check_for_fit(&self) -> Result<(), Error> {
        self.check()?;
        if self.penalties.is_one_sided() {
            let complaint = "only one of W and H has a penalty, so it would just shrink while the \
                             other grew; give both one";
            return Err(Error::BadSetting(complaint.to_owned()));
        }
        Ok(())
    }

    fn check_rank(&self, problem: &Problem) -> Result<(), Error> {
        if self.rank >= problem.width() {
            return Err(Error::BadSetting(format!(
                "the rank is {}; it must be below {}, the number of genes or samples that are not \
                 all zero",
                self.rank,
                problem.width()
            )));
        }
        Ok(())
    }

    fn fit_problem(&self, problem: &Problem) -> Result<Factorisation, Error> {
        let settings = FitSettings {
            algorithm: self.algorithm,
            penalties: self.penalties,
            accelerated: self.acceleration,
            smoothing: self.smoothing,
            start: self.start.clone(),
            stop: self.stop(self.acceleration),
            scaling: Scaling::UnitSum,
            seed: self.seed,
        };
        let best = self.on_threads(|threaded| {
            best_of_runs(problem, &settings, self.rank, self.runs, threaded)
        })?;
        Ok(Factorisation::of(&best))
    }

    fn basis(&self, w: &DMatrix<f32>, genes: usize) -> Result<Basis, Error> {
        let (rank, (rows, columns)) = (self.rank, w.shape());
        if (rows, columns) != (genes, rank) {
            return Err(Error::BadSetting(format!(
                "W is {rows} x {columns}; it must be {genes} x {rank}, with a row for each row of \
                 the samples and a column for each factor"
            )));
        }
        if let Some(at) = w.iter().position(|&entry| entry < 0.0 || !entry.is_finite()) {
            let (row, column, entry) = (at % rows, at / rows, w[at]);
            return Err(Error::BadSetting(format!(
                "W, row {row}, column {column}: {entry} is not a weight; each must be finite, and 0 \
                 or more"
            )));
        }
        let w = Dense::from_fn(rows, columns, |i, a| w[(i, a)]);
        let smoothing = if self.algorithm.smooths() { self.smoothing } else { 0.0 };
        let max_iterations = self.stop(false).max_iterations;
        let basis =
            Basis::new(&w, smoothing, self.algorithm.loss(), self.tolerance, max_iterations);
        Ok(basis.with_penalty(self.penalties.h))
    }

    fn project_on(&self, basis: &Basis, matrix: &StoredMatrix) -> Result<Projection, Error> {
        let fits = self.on_threads(|threaded| {
            let samples = transposed(matrix)?;
            let project = |j| Ok(basis.project(samples.select(&[j])?.values()));
            if threaded {
                (0..samples.rows()).into_par_iter().map(project).collect()
            } else {
                (0..samples.rows()).map(project).collect::<crate::error::Result<Vec<_>>>()
            }
        })?;
        Ok(Projection::of(&fits, self.rank))
    }

    fn stop(&self, acceleration: bool) -> Stop {
        let rule = StopRule::Objective { tolerance: self.tolerance };
        let usual = default_max_iterations(self.algorithm, acceleration, rule);
        Stop { rule, max_iterations: self.max_iterations.unwrap_or(usual) }
    }

    /// `work` hears whether it is in a pool. If not it must not call rayon, which would start the
    /// global one.
    fn on_threads<R: Send>(
        &self,
        work: impl FnOnce(bool) -> crate::error::Result<R> + Send,
    ) -> Result<R, Error> {
        if self.threads == 1 {
            return work(false).map_err(refused);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|error| {
            let threads = self.threads;
            Error::BadSetting(format!("{threads} threads could not start ({error}); ask for fewer"))
        })?;
        pool.install(|| work(true)).map_err(refused)
    }

    fn check(&self) -> Result<(), Error> {
        let Self { rank, smoothing, runs, max_iterations, tolerance, .. } = *self;
        let Penalties { w, h } = self.penalties;
        let is_bad = |weight: &f64| !(weight.is_finite() && *weight >= 0.0);
        let complaint = if !(1..=MAX_RANK).contains(&rank) {
            format!("the rank is {rank}; it must be from 1 to {MAX_RANK}")
        } else if !(0.0..=1.0).contains(&smoothing) {
            format!("smoothing is {smoothing}; it must be from 0 to 1")
        } else if !(0.0..=1.0).contains(&tolerance) {
            format!("tolerance is {tolerance}; it must be from 0 to 1")
        } else if let Some(weight) = [w.l1, w.l2, h.l1, h.l2].into_iter().find(is_bad) {
            format!("a penalty is {weight}; each must be finite, and 0 or more")
        } else if !self.penalties.is_none() && !self.algorithm.takes_penalties() {
            let name = self.algorithm.name();
            format!(
                "{name} takes no penalty; choose an algorithm for the squared error, such as hals"
            )
        } else if runs == 0 {
            "runs is 0; it must be at least 1".to_owned()
        } else if runs > 1 && self.start != Start::Random {
            format!("runs is {runs}, but every run from nndsvd is the same; leave one of them out")
        } else if max_iterations == Some(0) {
            "max_iterations is 0; it must be at least 1".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::BadSetting(complaint))
    }
}

fn transposed(matrix: &StoredMatrix) -> crate::error::Result<StoredMatrix> {
    let entries = matrix.description().nonzero as usize;
    let mut writer = Writer::in_memory(matrix.storage(), matrix.columns(), matrix.rows(), entries)?;
    writer.push_transposed(matrix, None, || Ok(()))?;
    writer.finish(None, "memory", Vec::new())
}
