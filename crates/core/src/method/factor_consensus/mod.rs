//! The factors that many fits agree on, and how well they agree.

mod groups;
mod pooled;
#[cfg(test)]
mod tests;

pub use groups::FactorGroups;
pub use pooled::{PooledRank, RELIABLE_STABILITY, STRONG_STABILITY, most_stable};
