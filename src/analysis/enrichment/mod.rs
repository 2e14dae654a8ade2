//! Enrichment: the terms that a user's lists of genes hold more of than chance would give them.

mod clusters;
mod present;

use super::common::enrichment::{Enricher, EnrichmentOptions};
use super::listing::{Example, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted};
use crate::matrix::{Names, StoredMatrix, Symbols};
use crate::options::{Declared, InputFile, file, options, text};
use clusters::Clusters;

/// So many clusters suggest that the wrong column was read as the clusters.
const MAX_CLUSTERS: usize = 10_000;

options! {
    pub struct ListOptions() {
        /// The lists to test: two columns of gene and cluster, or one list of genes. It is
        /// required, like `geneSets`.
        clusters: Option<InputFile> = file("clusters"),
        /// The heading of the column of clusters, if that file has several.
        cluster_column: Option<String> = text("clusterColumn").rare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::declare("alpha"),
    }
}

pub struct ListsPlan {
    options: ListOptions,
    matrix: StoredMatrix,
    names: Names,
    clusters: Clusters,
}

impl Plan for ListsPlan {
    type Options = ListOptions;
    type Computed = Enricher;
    const NAME: &str = "enrichment";
    const TITLE: &str = "Enrichment";
    const ABOUT: &str =
        "Which functions are more common in each list of genes than among the matrix's genes?";
    const CAUTION: &str = "\
        Terms overlap, so several may tell of the same few genes. The tests suppose that any \
        annotated gene of the matrix could have been in a list.";
    const KEY_FIGURES: &[&str] = &["enrichment"];
    const MAIN_TABLES: &[&str] = &["enrichment.tsv"];
    const QUESTION: Question = Question::Genes;
    const EXAMPLE: Example = Example {
        matrix: "cells.tsv",
        options: "clusters=cell-gene-lists.tsv geneSets=cell-gene-sets.gmt",
    };
    const DECLARE: fn() -> Declared<ListOptions> = ListOptions::declare;

    fn new(matrix: &StoredMatrix, options: ListOptions) -> Result<(Self, Needs)> {
        if options.enrichment.gene_sets.is_none() {
            let message = "enrichment needs `geneSets`: a GMT or GAF file";
            return Err(Error::bad_option("geneSets", message));
        }
        let Some(file) = &options.clusters else {
            let message = "enrichment needs `clusters`: two columns of gene and cluster";
            return Err(Error::bad_option("clusters", message));
        };
        let names = matrix.names()?;
        let column = options.cluster_column.as_deref();
        let symbols = Symbols::read([matrix])?;
        let clusters =
            file.read(|source| Clusters::read(source, &names.genes, &symbols, column))?;
        if clusters.lists.len() > MAX_CLUSTERS {
            let message = format!(
                "`clusters` has {} clusters, past the limit of {MAX_CLUSTERS}; check that \
                 `clusterColumn` is the right one",
                clusters.lists.len()
            );
            return Err(Error::past_limit(message).for_option("clusters"));
        }
        let bytes = options.enrichment.check()? + 250 * matrix.rows() as u64;
        Ok((
            Self { matrix: matrix.clone(), options, names, clusters },
            Needs { bytes, ..Needs::default() },
        ))
    }

    fn outline(&self) -> String {
        format!(
            "It tests {} of genes against the gene sets.",
            counted(self.clusters.lists.len(), "list")
        )
    }

    fn compute(&self, context: &Context) -> Result<Enricher> {
        context.control.report(0.1, "reading the annotations")?;
        let enricher =
            Enricher::read(&self.options.enrichment, &self.names.genes, &[&self.matrix])?;
        Ok(enricher.expect("the plan has gene sets"))
    }

    fn options_used(&self, _: &Enricher) -> ListOptions {
        self.options.clone()
    }

    fn methods(&self, _: &Enricher, _: &str) -> String {
        format!("Its genes were the background for {}.", counted(self.clusters.lists.len(), "list"))
    }

    fn present(&self, enricher: &Enricher, output: &mut Output) -> Result<Findings> {
        output.control.report(0.5, "testing the lists")?;
        present::write(&self.clusters, &self.names, enricher, output)
    }
}
