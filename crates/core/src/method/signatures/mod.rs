//! Mutational signatures: how many a set of tumours holds, and which of a catalogue each has.

mod assignment;
mod chain;
mod cohort;
mod likelihood;
mod matching;
mod misfit;
mod prevalence;
mod prior;
mod rank_choice;
mod screening;
mod search;
mod selection;
#[cfg(test)]
mod tests;
mod tightening;
mod tumours;

pub use assignment::{Assignment, Part};
pub use cohort::{Cohort, CohortSettings};
pub use matching::{Match, Matcher};
pub use rank_choice::SignatureChoice;
pub use tightening::tightened;
pub use tumours::{FullFits, Tumours};
