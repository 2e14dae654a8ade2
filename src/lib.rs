//! bioNMF finds structure in gene-expression matrices.
//!
//! Data goes one way: bytes, a stored [`matrix`], a [`job`]'s folder, a worker, a result folder,
//! a reply. A module uses only those of the groups above its own.

pub mod error;

pub mod control;
pub mod machine;
pub mod options;

pub mod matrix;

pub mod comm;
pub mod kernel;

pub mod executor;

pub mod method;

pub mod format;
pub mod plot;
pub mod preprocess;
pub mod report;
pub mod stats;

pub mod analysis;

pub mod job;

pub mod service;

pub mod soap;

pub mod web;

pub mod server;

pub mod cli;
