//! Statistics that the analyses share.

mod consensus;
mod linkage;
mod matching;
mod noise;

pub use consensus::{Consensus, Label};
pub use linkage::Tree;
pub use matching::match_groups;
pub use noise::{Direction, NOISE_COPIES, NOISE_MARGIN, NOISE_SAMPLES, directions_above_noise};
