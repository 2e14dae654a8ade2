//! Enrichment: the terms that a user's lists of genes hold more of than chance would give them.

mod clusters;
mod present;

use super::common::enrichment::{Background, Enricher, EnrichmentOptions};
use super::entry::Analysis;
use super::needs::Needs;
use super::output::Output;
use super::plan::{Context, Findings, Plan};
use crate::control::Control;
use crate::error::{Code, Error, Result};
use crate::matrix::{Names, StoredMatrix};
use crate::options::{Declared, InputFile, file, options, text};
use clusters::Clusters;

const MAX_CLUSTERS: usize = 10_000;

pub const ANALYSIS: Analysis = Analysis::new::<ListsPlan>(
    "enrichment",
    "Enrichment",
    "Which functions are more common in each list of genes than among the matrix's genes?",
);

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

struct ListsPlan {
    options: ListOptions,
    names: Names,
    clusters: Clusters,
    needs: Needs,
}

impl Plan for ListsPlan {
    type Options = ListOptions;
    type Computed = Enricher;

    fn declare() -> Declared<ListOptions> {
        ListOptions::declare()
    }

    fn new(matrix: &StoredMatrix, options: ListOptions) -> Result<Self> {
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
        let clusters = file.read(|source| Clusters::read(source, &names.genes, column))?;
        if clusters.lists.len() > MAX_CLUSTERS {
            let message = format!(
                "`clusters` has {} clusters, past the limit of {MAX_CLUSTERS}; check that \
                 `clusterColumn` is the right one",
                clusters.lists.len()
            );
            return Err(Error::new(Code::LimitExceeded, message).for_option("clusters"));
        }
        let bytes = options.enrichment.check()? + 400 * matrix.rows() as u64;
        Ok(Self { options, names, clusters, needs: Needs { bytes, ..Needs::default() } })
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn compute(&self, context: &Context) -> Result<Enricher> {
        context.control.report(0.1, "reading the annotations")?;
        let options = &self.options.enrichment;
        let enricher =
            Enricher::read(options, &self.names.genes, Background::Rows, context.control)?;
        Ok(enricher.expect("the plan has gene sets"))
    }

    fn options_used(&self, _: &Enricher) -> ListOptions {
        self.options.clone()
    }

    fn present(
        &self,
        enricher: &Enricher,
        output: &mut Output,
        control: &Control,
    ) -> Result<Findings> {
        control.report(0.5, "testing the lists")?;
        present::write(&self.clusters, &self.names, enricher, output)
    }
}
