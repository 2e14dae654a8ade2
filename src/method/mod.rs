//! The mathematics, one folder a method. Typed settings go in and typed results come out.

pub mod consensus_nmf;
pub mod gfa;
pub mod nmf;
