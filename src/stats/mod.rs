//! Statistics that the analyses share.

mod agreement;
mod averages;
mod consensus;
mod linkage;
mod markers;
mod matching;
mod noise;
mod random;
mod significance;

pub use agreement::Agreement;
pub use averages::{mean, mean_and_deviation, median};
pub use consensus::{Consensus, Label};
pub use linkage::Tree;
pub use markers::{Markers, leading_genes, sparseness, top_genes, two_groups};
pub use matching::match_groups;
pub use noise::{Direction, NOISE_COPIES, NOISE_MARGIN, NOISE_SAMPLES, directions_above_noise};
pub use random::{normal, random_stream};
pub use significance::{Binomials, anova_p, benjamini_hochberg, rising, upper_quantile};
