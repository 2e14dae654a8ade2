//! Mutational signatures: how many a set of tumours holds, and which of a catalogue each has.

mod assignment;
mod extraction;
mod likelihood;
mod search;
mod selection;
mod tightening;

pub use assignment::{Assigner, Assignment};
pub use extraction::{Evidence, Match, recommended};
pub use tightening::tightened;
