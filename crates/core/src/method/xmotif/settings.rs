//! The choices that define a search for motifs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct SearchSettings {
    pub seeding: Seeding,
    pub seed_size: Option<usize>,
    /// Whether genes are judged by their ranks, and not by a t-test.
    pub by_ranks: bool,
    pub threshold: f64,
    /// Whether a motif keeps only the genes that give the greatest Stouffer's Z.
    pub stouffer: bool,
    pub expansion: Expansion,
    /// Whether only the seed's class may join it.
    pub within_class: bool,
    pub tries: usize,
    pub min_genes: usize,
    pub min_samples: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Seeding {
    All,
    Class,
    ClassWeighted,
    Neighbours,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Expansion {
    None,
    GeneRange,
    Search,
    OnlyAdd,
}

impl SearchSettings {
    /// A gene counts if its corrected p is below this.
    pub fn limit(&self) -> f64 {
        if self.stouffer { 0.5 } else { self.threshold }
    }
}

impl Seeding {
    pub fn is_by_class(self) -> bool {
        matches!(self, Self::Class | Self::ClassWeighted)
    }
}
