//! The mathematics of bioNMF: matrices, vector kernels, the executor and every method.
//!
//! Programs should depend on the `bionmf` crate, which exports [`library`] under names that are
//! kept from release to release. Everything else here changes without notice.

// docs/architecture.md says which module may use which.
pub mod comm;
pub mod control;
pub mod error;
pub mod executor;
pub mod kernel;
pub mod library;
pub mod machine;
pub mod matrix;
pub mod method;
pub mod stats;
