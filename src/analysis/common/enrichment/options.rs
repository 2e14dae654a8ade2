//! The options of enrichment, which every analysis that yields lists of genes shares.

use crate::error::{Error, Result};
use crate::format::{Annotations, Ontology};
use crate::method::enrichment::Correction;
use crate::options::{Declared, InputFile, choice, file, integer, number, options, text};

options! {
    pub struct EnrichmentOptions(alpha_name: &'static str) {
        /// Annotations, to find the terms that each list of genes is enriched for: GMT, GAF, or two
        /// columns of gene and term.
        gene_sets: Option<InputFile> = file("geneSets"),
        /// An OBO file. It names the terms, and a gene then counts for each ancestor of its terms
        /// too.
        ontology: Option<InputFile> = file("ontology").rare(),
        /// Two columns: a row of the matrix, and another name by which the annotations may know it.
        gene_aliases: Option<InputFile> = file("geneAliases").rare(),
        /// Terms with fewer of the matrix's genes are not tested.
        min_term_size: usize = integer("minTermSize", 1, 10_000_000).or(3).rare(),
        /// Terms with more of the matrix's genes are not tested.
        max_term_size: usize = integer("maxTermSize", 1, 10_000_000).or(500).rare(),
        /// How a list's p-values are corrected for the number of terms: by the false discovery rate
        /// of Benjamini and Hochberg, or by Bonferroni.
        correction: Correction = choice("correction", &CORRECTIONS).or(Correction::Bh).rare(),
        /// A term is enriched if its corrected p is at most this.
        alpha: f64 = number(alpha_name, 0.0, 1.0).or(0.05).rare(),
        /// GAF evidence codes to skip besides ND, parted by commas, such as IEA.
        exclude_evidence: Option<String> = text("excludeEvidence").rare(),
        /// Which tested terms the table has for a list: those that share a gene with it, the
        /// enriched ones, or all.
        listed: Listed = choice("listTerms", &LISTINGS).or(Listed::Overlapping).rare(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    Overlapping,
    Enriched,
    All,
}

const CORRECTIONS: [(&str, Correction); 2] =
    [("bh", Correction::Bh), ("bonferroni", Correction::Bonferroni)];
const LISTINGS: [(&str, Listed); 3] =
    [("overlapping", Listed::Overlapping), ("enriched", Listed::Enriched), ("all", Listed::All)];

impl EnrichmentOptions {
    /// Declares the options as another analysis offers them, which may have an `alpha` of its own.
    pub fn attached() -> Declared<Self> {
        Self::declare("enrichmentAlpha").used_with("geneSets", None)
    }

    /// Gives the memory that the annotations will take. They are only skimmed here.
    pub fn check(&self) -> Result<u64> {
        let (least, most) = (self.min_term_size, self.max_term_size);
        if least > most {
            let message =
                format!("`minTermSize` is {least}, above `maxTermSize`, which is {most}; lower it");
            return Err(Error::bad_option("minTermSize", message));
        }
        let mut files = [&self.gene_sets, &self.ontology, &self.gene_aliases].into_iter().flatten();
        if self.gene_sets.is_none()
            && let Some(lone) = files.next()
        {
            let message =
                format!("`{}` serves enrichment, which needs `geneSets` too", lone.option());
            return Err(Error::bad_option("geneSets", message));
        }
        let tables = [&self.gene_sets, &self.gene_aliases].into_iter().flatten();
        let tables = tables.map(|file| file.read(|source| Annotations::bytes_for(source)));
        let ontology =
            self.ontology.iter().map(|file| file.read(|source| Ontology::bytes_for(source)));
        tables.chain(ontology).sum()
    }
}
