//! A study of one matrix at one or more ranks: what Sample Classification, Standard NMF and
//! Biclustering have in common. It is planned, computed and presented as they are.

mod classes;
mod compute;
mod diagnostics;
mod export;
mod factor_choice;
mod markers;
mod methods;
mod options;
mod penalties;
mod plan;
mod present;
mod rank_table;
mod scope;
mod split;
mod supplied;
mod voting;

pub use compute::{Rank, Study};
pub use options::{Purpose, StudyOptions};
pub use plan::StudyPlan;
pub use present::Place;
pub use scope::{MAX_TOTAL_RUNS, matrix_bytes};
pub use voting::Voters;
