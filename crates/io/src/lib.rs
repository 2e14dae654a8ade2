//! What bioNMF reads and writes: options, file formats, preprocessing, plots and reports.
//!
//! It builds on `bionmf-core`, serves the `bionmf` crate, and changes without notice.

use bionmf_core::{control, error, machine, matrix, method, stats};

// docs/architecture.md says which module may use which.
pub mod format;
pub mod options;
pub mod plot;
pub mod preprocess;
pub mod report;
