//! Non-negative matrix factorisation (NMF), made for gene expression.
//!
//! [`Nmf`] holds the settings. It fits a matrix V of genes x samples, which is a [`DMatrix`] or a
//! [`Matrix`] of slices, and gives a [`Factorisation`] V ~ W H. With W held fixed, it gives a
//! [`Projection`] of new samples.
//!
//! ```
//! use bionmf::{DMatrix, Nmf};
//!
//! // Two groups of samples, each with its own high genes.
//! let v = DMatrix::from_fn(100, 8, |i, j| if (i < 50) == (j < 4) { 9.0 } else { 1.0 });
//! let nmf = Nmf::new(2).seed(1);
//! let fit = nmf.fit(&v)?;
//! assert_eq!(fit.w().shape(), (100, 2));
//! assert_eq!(fit.h().shape(), (2, 8));
//! assert!(fit.relative_error() < 0.01);
//!
//! // A new sample like those of the second group.
//! let new = DMatrix::from_fn(100, 1, |i, _| if i < 50 { 2.0 } else { 17.0 });
//! let placed = nmf.project(fit.w(), &new)?;
//! assert!(placed.h()[(1, 0)] > placed.h()[(0, 0)]);
//! # Ok::<(), bionmf::Error>(())
//! ```
//!
//! The seed decides the result, whatever the number of threads. A call writes no file and shares
//! nothing with other calls.
//!
//! # Features
//!
//! - `app`, the default, builds the `bionmf` command and its server. The library does not need it.
//! - `mpi` lets that command share a job among processes.

#[cfg(feature = "app")]
use {
    bionmf_core::{comm, control, error, executor, kernel, machine, matrix, method, stats},
    bionmf_io::{format, options, plot, preprocess, report},
};

// docs/architecture.md says which module may use which.
#[cfg(feature = "app")]
mod analysis;
#[cfg(feature = "app")]
mod cli;
#[cfg(feature = "app")]
mod cluster;
#[cfg(feature = "app")]
mod job;
#[cfg(feature = "app")]
mod json;
#[cfg(feature = "app")]
mod server;
#[cfg(feature = "app")]
mod service;
#[cfg(feature = "app")]
mod soap;
#[cfg(feature = "app")]
mod web;

#[cfg(feature = "app")]
#[doc(hidden)]
pub mod internals;

pub use bionmf_core::kernel::Loss;
#[doc(no_inline)]
pub use bionmf_core::library::DMatrix;
pub use bionmf_core::library::{Error, Factorisation, Matrix, Nmf, Projection};
pub use bionmf_core::method::nmf::Algorithm;

/// This makes the example of the library's page a doctest.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
