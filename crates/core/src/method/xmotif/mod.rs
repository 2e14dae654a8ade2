//! xMotif (Murali and Kasif 2003): sets of samples in which each of a set of genes stays within its
//! own narrow interval, and the classifier that motifs of known classes make.

mod classifier;
mod motif;
mod pattern;
mod ranks;
mod scores;
mod search;
mod seeds;
mod settings;
#[cfg(test)]
mod tests;
mod ttest;
mod units;

pub use classifier::{CLASS_GENES, Classifier, Prediction, Voter};
pub use motif::Motif;
pub use pattern::{Conserved, Pattern};
pub use ranks::MAX_SAMPLES;
pub use seeds::Pool;
pub use settings::{Expansion, SearchSettings, Seeding};
pub use units::{Folds, MotifSource, Training, Tries};
