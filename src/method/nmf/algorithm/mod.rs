//! The registry of algorithms. Each is an objective, and an iteration that lowers it.

mod divergence;
mod gradient;
mod least_squares;
mod nnls;

use serde::{Deserialize, Serialize};

pub use nnls::Nnls;

use super::factors::Factors;
use crate::kernel::{FLOOR, Loss};

/// One iteration: it updates L, then S from the new L. It may remember the one before.
type Solver = Box<dyn FnMut(&mut Factors)>;

/// An objective, and the update that lowers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Multiplicative updates for the Kullback-Leibler divergence (Lee and Seung 2001).
    Kl,
    /// The same, with the columns of W scaled to sum to 1 after each update (Lee and Seung 1999).
    #[serde(rename = "kl-1999")]
    Kl1999,
    /// Non-smooth NMF, for sparser factors (Pascual-Montano et al. 2006).
    Nsnmf,
    /// Multiplicative updates for the squared error (Lee and Seung 2001).
    Frobenius,
    /// Hierarchical alternating least squares (Cichocki et al. 2007).
    Hals,
    /// Alternating non-negative least squares, each solved exactly (Kim and Park 2008).
    Als,
    /// Alternating projected gradient for the squared error (Lin 2007).
    ProjectedGradient,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 7] = [
        Self::Kl,
        Self::Kl1999,
        Self::Nsnmf,
        Self::Frobenius,
        Self::Hals,
        Self::Als,
        Self::ProjectedGradient,
    ];

    /// As the command line spells it, such as `kl-1999`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kl => "kl",
            Self::Kl1999 => "kl-1999",
            Self::Nsnmf => "nsnmf",
            Self::Frobenius => "frobenius",
            Self::Hals => "hals",
            Self::Als => "als",
            Self::ProjectedGradient => "projected-gradient",
        }
    }

    /// The algorithm of that [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.name() == name)
    }

    /// The objective that it lowers.
    pub fn loss(self) -> Loss {
        match self {
            Self::Kl | Self::Kl1999 | Self::Nsnmf => Loss::KullbackLeibler,
            Self::Frobenius | Self::Hals | Self::Als | Self::ProjectedGradient => Loss::Frobenius,
        }
    }

    /// The multiplicative ones can leave missing cells out, and cannot leave a start of zero.
    pub fn is_multiplicative(self) -> bool {
        match self {
            Self::Kl | Self::Kl1999 | Self::Nsnmf | Self::Frobenius => true,
            Self::Hals | Self::Als | Self::ProjectedGradient => false,
        }
    }

    /// Whether the model is W S H, with a smoothing matrix S.
    pub fn smooths(self) -> bool {
        self == Self::Nsnmf
    }

    pub(super) fn solver(self) -> Solver {
        match self {
            Self::Kl => Box::new(divergence::iterate),
            Self::Kl1999 | Self::Nsnmf => Box::new(divergence::iterate_normalised),
            Self::Frobenius => Box::new(least_squares::multiplicative),
            Self::Hals => Box::new(least_squares::hals),
            Self::Als => Box::new(least_squares::exact),
            Self::ProjectedGradient => Box::new(gradient::solver()),
        }
    }
}

/// `short *= numerator / denominator`, from the sums of a sweep. The denominator may be one row.
fn multiply_short(short: &mut [f32], sums: &[f64]) {
    let (numerator, denominator) = sums.split_at(short.len());
    for (entry, (above, below)) in
        short.iter_mut().zip(numerator.iter().zip(denominator.iter().cycle()))
    {
        *entry = ((f64::from(*entry) * above / below.max(FLOOR.into())) as f32).max(FLOOR);
    }
}
