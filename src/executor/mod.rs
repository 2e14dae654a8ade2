//! Seeded units of work.

mod journal;

pub use journal::Journal;
