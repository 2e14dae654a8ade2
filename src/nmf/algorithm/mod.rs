//! The registry of algorithms. Each is an objective and an iteration that lowers it.

mod divergence;

use super::factors::Factors;
use crate::kernel::Loss;

pub struct Algorithm {
    pub name: &'static str,
    pub loss: Loss,
    /// Updates L, then S from the new L.
    pub(super) iterate: fn(&mut Factors),
}

pub const ALGORITHMS: &[Algorithm] =
    &[Algorithm { name: "kl", loss: Loss::KullbackLeibler, iterate: divergence::iterate }];

impl Algorithm {
    pub fn named(name: &str) -> Option<&'static Algorithm> {
        ALGORITHMS.iter().find(|algorithm| algorithm.name == name)
    }
}
