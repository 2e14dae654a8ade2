//! The real binary, used as its users use it. One test crate, so that it is linked once.

mod access;
mod biclustering;
mod cell_experiments;
mod chains;
mod classification;
mod clients;
mod consensus;
mod deploy;
mod disk;
mod durability;
mod enrichment;
mod estimates;
mod factor_ranks;
mod formats;
mod gene_programs;
mod generated;
mod gfa;
mod jobs;
mod json;
mod library;
mod limits;
mod mail;
mod manual;
mod memory;
mod methods;
mod models;
#[cfg(feature = "mpi")]
mod mpi;
mod pipes;
mod pitfalls;
mod projection;
mod psmf;
mod remote;
#[cfg(feature = "mpi")]
mod resuming;
mod scripting;
mod settings;
mod sheets;
mod signatures;
#[cfg(feature = "mpi")]
mod slurm;
mod slurm_mocked;
mod soap;
mod sparse;
mod standard;
mod support;
mod survival;
mod symbols;
mod turns;
mod two_sided;
mod typed_results;
mod uploads;
mod verdicts;
mod web;
#[cfg(not(feature = "mpi"))]
mod without_mpi;
mod xmotif;
