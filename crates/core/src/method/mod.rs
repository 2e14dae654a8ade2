//! The mathematics, one folder a method. Typed settings go in and typed results come out.

pub mod biclustering;
pub mod classification;
pub mod consensus_nmf;
pub mod dominance;
pub mod enrichment;
pub mod factor_consensus;
pub mod factor_ranks;
pub mod factor_summary;
pub mod gfa;
pub mod nmf;
pub mod preparation;
pub mod programs;
pub mod psmf;
pub mod signatures;
pub mod two_sided;
pub mod xmotif;
