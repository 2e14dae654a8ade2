//! Two-sided testing (after Fogel and Young 2008): the genes that go up or down between known
//! groups. NMF of X alone favours raised genes, so they are clustered by X and 1/X together.

mod anova;
mod design;
mod gaps;
mod logs;
mod moderation;
mod nuisance;
mod ordering;
mod procedure;
mod step_down;
#[cfg(test)]
mod tests;

pub use anova::Anova;
pub use design::{Design, Flaw};
pub use logs::{Depths, LEAST_MEAN_COUNT, Logs};
pub use nuisance::Nuisance;
pub use ordering::{Lists, Ordering};
pub use procedure::{Calls, Guarantee, Procedure, TestSettings};
pub use step_down::{DIRECTIONS_AT_ONCE, Permutations};
