//! Tables of mutation counts and catalogues of signatures, and the exposures that are fitted to them.

mod catalogue;
mod channels;
mod exposures;
mod spellings;

pub use catalogue::Catalogue;
pub use channels::{Counts, draw_spectra};
pub use exposures::{Assignments, Exposures, USUAL_PENALTY};
