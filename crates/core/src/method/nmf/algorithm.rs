//! The algorithms that a user can name, and what each can do. `solver` has their updates.

use serde::{Deserialize, Serialize};

use crate::kernel::Loss;

/// An objective, and the update that lowers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Multiplicative updates for the Kullback-Leibler divergence (Lee and Seung 2001).
    Kl,
    /// The updates of [`Kl`](Self::Kl), with the columns of W scaled to sum to 1 after each (Lee
    /// and Seung 1999).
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

    /// Gives the name as the command line spells it, such as `kl-1999`.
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

    /// Gives the algorithm of that [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.name() == name)
    }

    /// Gives the loss that the algorithm lowers.
    pub fn loss(self) -> Loss {
        match self {
            Self::Kl | Self::Kl1999 | Self::Nsnmf => Loss::KullbackLeibler,
            Self::Frobenius | Self::Hals | Self::Als | Self::ProjectedGradient => Loss::Frobenius,
        }
    }

    /// Says whether it takes [penalties](crate::library::Nmf::penalty_on_w), as those for the squared error
    /// do.
    pub fn takes_penalties(self) -> bool {
        self.loss() == Loss::Frobenius
    }

    /// Says whether its updates are multiplicative. Those can leave missing cells out, and cannot
    /// leave a start of zero.
    pub fn is_multiplicative(self) -> bool {
        match self {
            Self::Kl | Self::Kl1999 | Self::Nsnmf | Self::Frobenius => true,
            Self::Hals | Self::Als | Self::ProjectedGradient => false,
        }
    }

    /// Says whether it has a rule for momentum, which
    /// [`Nmf::acceleration`](crate::library::Nmf::acceleration) turns on and off.
    pub fn accelerates(self) -> bool {
        match self {
            Self::Kl | Self::Kl1999 | Self::Nsnmf | Self::Hals => true,
            Self::Frobenius | Self::Als | Self::ProjectedGradient => false,
        }
    }

    /// Says whether the model is W S H, with a smoothing matrix S.
    #[doc(hidden)]
    pub fn smooths(self) -> bool {
        self == Self::Nsnmf
    }
}
