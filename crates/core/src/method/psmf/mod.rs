//! Probabilistic sparse matrix factorisation (Dueck, Morris and Frey 2005): each gene's profile as
//! a weighted sum of a few of many factors, so that it can be in more than one cluster.

mod hard;
mod profiles;
mod restarts;
mod start;
#[cfg(test)]
mod tests;
mod variational;

pub use profiles::{BATCH, CHUNK, Gene, Profiles, PsmfFit, PsmfSettings};
pub use restarts::{Inference, Init, Restarts};
