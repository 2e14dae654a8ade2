//! Seeded units of work: spread over threads and processes, saved, resumed and counted.
//!
//! A unit's result depends on its task alone. So it changes no digit which thread or process did a
//! unit, in what order, or whether an earlier attempt did. Methods describe their work as
//! [`Units`]; nothing here knows one of them.

mod checkpoint;
mod finished;
mod journal;
mod saved;
mod shared_matrix;
mod spread;
mod tally;
mod team;
#[cfg(test)]
mod tests;
mod units;

pub use checkpoint::Checkpoint;
pub use finished::Finished;
pub use saved::Saved;
pub use shared_matrix::SharedMatrix;
pub use spread::{Executor, unit_kind};
pub use team::{Allowance, Team, UnitKind};
pub use units::{DoUnit, Standing, Unit, Units, batches};
