//! The parts that several analyses share.

pub mod batches;
pub mod consensus_fit;
pub mod control;
pub mod copies;
pub mod covariates;
pub mod enrichment;
pub mod factor_tables;
pub mod gene_list;
pub mod gene_map;
pub mod known_classes;
pub mod mutations;
pub mod nmf_model;
pub mod pooled;
pub mod preprocessing;
pub mod sample_axis;
pub mod sheet;
pub mod study;
pub mod survival;
pub mod values;
