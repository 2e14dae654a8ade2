//! Classes of samples from many runs of NMF (Brunet et al. 2004): whether there are any, and how
//! many.

mod classes;
mod gene_logs;
mod numbering;
mod rank_choice;
mod rotation;
mod sample_space;
mod separation;
#[cfg(test)]
mod tests;
mod unusual;

pub use classes::{Classes, MAX_CONSENSUS_SAMPLES, Member, margin};
pub use gene_logs::gene_logs;
pub use numbering::numbered_after;
pub use rank_choice::{Candidate, ClassChoice, Doubt, FEW_SAMPLES, LEAST_CLASS, Verdict};
pub use rotation::{RotationTest, TESTED_RANKS};
pub use sample_space::{SampleSpace, drawn_samples};
pub use separation::Separation;
