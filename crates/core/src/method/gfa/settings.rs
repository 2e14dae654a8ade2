//! The choices that define a model, and how long it is sampled.

use serde::{Deserialize, Serialize};

use crate::kernel::Isa;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GfaSettings {
    /// The number of components to start with, for each mode.
    pub components: Vec<usize>,
    pub sparsity: Sparsity,
    pub sparse_scores: bool,
    /// Which features share a precision of the loadings (alpha), and of the noise (tau).
    pub loading_precision: Per,
    pub noise_precision: Per,
    /// Whether each sample has its own precision of the scores (beta).
    pub precision_per_sample: bool,
    pub priors: Priors,
    pub schedule: Schedule,
    pub checks_convergence: bool,
    /// Whether burn-in holds the noise up and makes the moves of `guide`.
    pub guided: bool,
    /// The most memory that one chain's draws may take.
    pub draw_bytes: u64,
    pub seed: u64,
    /// Every instruction set gives the same digits, so this decides only the speed.
    pub isa: Isa,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sparsity {
    /// A view's loadings are on or off together.
    Group,
    /// Each loading is on or off by itself, at a rate for each view.
    Element,
    /// Each loading is on or off by itself, at one rate for all views.
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Per {
    All,
    View,
    Feature,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gamma {
    pub shape: f64,
    pub rate: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum NoisePrior {
    Gamma(Gamma),
    /// The expected share of noise in the variance. A confidence of 1 is as strong as the data.
    Informative {
        share: f64,
        confidence: f64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Priors {
    pub noise: NoisePrior,
    pub loading_precision: Gamma,
    pub score_precision: Gamma,
    /// Beta priors of the rates r and rho: counts for on, and for off.
    pub loading_rate: [f64; 2],
    pub score_rate: [f64; 2],
    pub offset_precision: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Schedule {
    pub sweeps: usize,
    pub burn_in: usize,
    /// The most draws to save.
    pub draws: usize,
    /// A chain that has not converged goes on, up to so many sweeps.
    pub most_sweeps: usize,
}

impl GfaSettings {
    /// Says whether the components are dense, and so defined only up to a rotation.
    pub fn has_dense_groups(&self) -> bool {
        self.sparsity == Sparsity::Group && !self.sparse_scores
    }
}

impl Schedule {
    /// Gives a schedule with all sweeps so far as burn-in, and twice as long to draw from. There is
    /// none past the most sweeps.
    pub fn prolonged(&self) -> Option<Self> {
        let sweeps = self.sweeps + 2 * (self.sweeps - self.burn_in);
        (sweeps <= self.most_sweeps).then_some(Self { sweeps, burn_in: self.sweeps, ..*self })
    }

    /// Says whether the state after so many sweeps is a draw.
    pub fn saves(&self, done: usize) -> bool {
        done > self.burn_in && (done - self.burn_in).is_multiple_of(self.stride())
    }

    pub fn saved(&self) -> usize {
        (self.sweeps - self.burn_in) / self.stride()
    }

    fn stride(&self) -> usize {
        (self.sweeps - self.burn_in).div_ceil(self.draws)
    }
}
