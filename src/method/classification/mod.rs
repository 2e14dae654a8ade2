//! Classes of samples from many runs of NMF (Brunet et al. 2004), and the choice of their number.

mod classes;
mod rank_choice;

pub use classes::{Classes, MAX_CONSENSUS_SAMPLES, Member, margin};
pub use rank_choice::{DISPERSION_TIE, LEAST_DISPERSION, RankVerdict, choose_rank};
