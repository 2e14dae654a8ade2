//! The tables, the figure and the answer of a Consensus NMF.

use super::sources::JoinedSource;
use crate::analysis::common::consensus_fit::{ending, write_factors};
use crate::analysis::common::enrichment::{Enricher, numbered};
use crate::analysis::common::factor_tables::{factor_names, write_clusters};
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sample_axis::SampleAxis;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, rounded, score, shown};
use crate::analysis::summary::{Group, SampleClass};
use crate::error::{Result, counted};
use crate::matrix::Names;
use crate::method::consensus_nmf::ConsensusFit;
use crate::stats::Markers;

pub struct Consensus {
    pub fit: ConsensusFit,
    /// Of each source.
    pub markers: Vec<Markers>,
    pub enricher: Option<Enricher>,
}

impl Consensus {
    /// `names` are those of the sources stacked.
    pub fn present(
        &self,
        sources: &[JoinedSource],
        names: &Names,
        known: Option<&KnownClasses>,
        output: &mut Output,
    ) -> Result<Findings> {
        if let Some(known) = known {
            known.report_unmatched(&names.samples, output)?;
        }
        for source in &sources[1..] {
            let warnings = source.matrix.description().warnings.iter();
            output.warnings.extend(warnings.map(|warning| format!("{}: {warning}", source.title)));
        }
        if let Some(enricher) = &self.enricher {
            enricher.report_unmatched(output)?;
        }
        self.write_sources(sources, output)?;
        let markers = self.write_markers(sources, output)?;
        let file = |at: usize| (format!("w/{}.tsv", at + 1), &sources[at].genes[..]);
        write_factors(&self.fit, (0..sources.len()).map(file), &names.samples, output)?;

        let h = &self.fit.samples;
        let rank = h.columns();
        let clusters = h.leading_columns();
        write_clusters("clusters.tsv", &names.samples, h, &[], known, output)?;
        output.report.heading("The shared factors");
        output.report.paragraph(&format!(
            "{} Each source's W is in the folder `w`, and its markers are in `markers.tsv`.",
            ending(&self.fit)
        ));
        let axis = SampleAxis::by_cluster(&names.samples, h, &clusters, known);
        axis.write_map_of_h("The consensus H", h, output)?;
        if let Some(known) = known {
            known.write_agreement("agreement.tsv", &clusters, rank, output)?;
        }
        if let Some(enricher) = &self.enricher {
            enricher.write("enrichment.tsv", &numbered(markers.clone()), output)?;
        }

        let mut groups = Vec::new();
        for (factor, (name, genes)) in factor_names(rank).into_iter().zip(markers).enumerate() {
            let samples = (0..clusters.len()).filter(|&j| clusters[j] == Some(factor));
            groups.push(Group::new(name, names, &genes, &Vec::from_iter(samples)));
        }
        let answer = format!(
            "At rank {rank}, the consensus of {} gives clusters of {} samples. The sources' \
             relative errors are {}.",
            counted(sources.len(), "source"),
            listed(groups.iter().map(|group| group.sample_count)),
            listed(self.fit.relative_errors.iter().map(|&error| score(error))),
        );
        let samples = SampleClass::all(&names.samples, &clusters);
        Ok(Findings { answer, groups, samples, ..Findings::default() })
    }

    fn write_sources(&self, sources: &[JoinedSource], output: &mut Output) -> Result<()> {
        let mut table = output.table("sources.tsv", ["source", "name", "rows", "relativeError"])?;
        let mut rows = Vec::new();
        for ((number, source), &error) in (1usize..).zip(sources).zip(&self.fit.relative_errors) {
            let genes = source.genes.len();
            table.row(&[&number, &source.title, &genes, &rounded(error)])?;
            rows.push(shown(&[&number, &source.title, &genes, &score(error)]));
        }
        output.report.heading("The sources");
        output.preview("sources.tsv", &["source", "name", "rows", "relative error"], rows);
        table.finish()
    }

    /// Gives each factor's markers, as rows of the sources stacked.
    fn write_markers(&self, sources: &[JoinedSource], output: &Output) -> Result<Vec<Vec<usize>>> {
        let header = ["factor", "gene", "source", "specificity", "weight"];
        let mut table = output.table("markers.tsv", header)?;
        let mut stacked = vec![Vec::new(); self.fit.samples.columns()];
        let mut first_row = 0;
        for (at, (source, markers)) in sources.iter().zip(&self.markers).enumerate() {
            for (factor, genes) in markers.genes.iter().enumerate() {
                for &gene in genes {
                    let specificity = rounded(markers.scores[gene]);
                    let weight = self.fit.genes[at][(gene, factor)];
                    let name = &source.genes[gene];
                    table.row(&[&(factor + 1), name, &(at + 1), &specificity, &weight])?;
                    stacked[factor].push(first_row + gene);
                }
            }
            first_row += source.genes.len();
        }
        table.finish()?;
        Ok(stacked)
    }
}
