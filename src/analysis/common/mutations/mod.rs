//! Tables of mutation counts and catalogues of signatures, and the exposures that are fitted to them.

mod assigner;
mod assignments;
mod catalogue;
mod channels;
mod exposures;
mod opportunities;
mod spectra;
mod spellings;

pub use assigner::{Assigned, Assigner, AssignerOptions, GROUPS_HELP};
pub use assignments::Assignments;
pub use catalogue::Catalogue;
pub use channels::Counts;
pub use exposures::Exposures;
pub use spectra::draw_spectra;
