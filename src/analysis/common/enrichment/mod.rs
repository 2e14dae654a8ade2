//! Enrichment of lists of genes, for its own analysis and for all that find such lists.

mod enricher;
mod matching;
mod options;
mod universe;

pub use enricher::{Enricher, GeneList, numbered, refuse_unmatched_gene_sets};
pub use options::EnrichmentOptions;
pub use universe::Background;
