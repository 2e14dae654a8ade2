//! Classes of samples from many runs of NMF (Brunet et al. 2004): whether there are any, and how
//! many.

mod class_sums;
mod classes;
mod gene_logs;
mod markers;
mod nuisance_genes;
mod numbering;
mod profiles;
mod rank_choice;
mod rotation;
mod sample_space;
mod separation;
#[cfg(test)]
mod tests;
mod unusual;
mod vote;

pub use classes::{Classes, MAX_CONSENSUS_SAMPLES, Member, margin};
pub use gene_logs::{gene_logs, most_genes};
pub use markers::{ClassMarkers, Contrast, FALSE_DISCOVERY_RATE, Given, LEAST_CONTRAST};
pub use nuisance_genes::{Nuisance, TOP_MARKERS};
pub use numbering::numbered_after;
pub use profiles::fit_to_classes;
pub use rank_choice::{
    Candidate, ClassChoice, Doubt, FEW_SAMPLES, LEAST_CLASS, MOST_CLASSES, Verdict, calls_for_more,
    wider_range,
};
pub use rotation::{RotationTest, TESTED_RANKS};
pub use sample_space::{SampleSpace, drawn_samples};
pub use separation::Separation;
pub use vote::voted_classes;
