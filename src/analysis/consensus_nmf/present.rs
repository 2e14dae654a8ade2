//! The tables, the figure and the answer of a Consensus NMF.

use super::ranks::RankChoice;
use super::sources::JoinedSource;
use super::support::Support;
use crate::analysis::common::consensus_fit::{ending, write_factors};
use crate::analysis::common::copies::first_copy;
use crate::analysis::common::enrichment::{Enricher, numbered};
use crate::analysis::common::factor_tables::{factor_names, write_clusters};
use crate::analysis::common::sample_axis::SampleAxis;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, rounded, shown};
use crate::analysis::summary::{Group, SampleClass};
use crate::error::Result;
use crate::matrix::Names;
use crate::method::consensus_nmf::ConsensusFit;
use crate::stats::{Markers, top_genes};

/// The report names this many markers of a factor, so that a row stays short.
const SHOWN_MARKERS: usize = 8;

pub struct Consensus {
    pub fit: ConsensusFit,
    /// Each source has its own markers.
    pub markers: Vec<Markers>,
    pub support: Support,
    /// There is no choice with a single rank.
    pub choice: Option<RankChoice>,
    pub preprocessing: Vec<String>,
    pub enricher: Option<Enricher>,
}

impl Consensus {
    /// `names` are those of the sources stacked.
    pub fn present(
        &self,
        sources: &[JoinedSource],
        names: &Names,
        sheet: &Sheet,
        output: &mut Output,
    ) -> Result<Findings> {
        sheet.report_unmatched(&names.samples, output)?;
        for source in &sources[1..] {
            let warnings = source.matrix.description().warnings.iter();
            output.warnings.extend(warnings.map(|warning| format!("{}: {warning}", source.title)));
        }
        let matrices = Vec::from_iter(sources.iter().map(|source| &source.matrix));
        if let Some((original, copy)) = first_copy(&matrices)? {
            output.warn(format!(
                "Sources {} and {} hold the same values, so their agreement means nothing, and they \
                 have two votes.",
                original + 1,
                copy + 1
            ));
        }
        if let Some(enricher) = &self.enricher {
            enricher.report_unmatched(output)?;
        }
        self.support.write(sources, &self.fit.relative_errors, output)?;
        let missing: u64 = matrices.iter().map(|matrix| matrix.description().missing).sum();
        if missing > 0 {
            output.warn(format!("In finding the factors, each missing cell counted as its gene's mean; there are {missing}."));
            output.add_to_methods(
                "In finding the factors, each missing value counted as its gene's mean.".to_owned(),
            );
        }
        let ranks = self.choice.as_ref().map(|choice| choice.write(output)).transpose()?;
        let markers = self.write_markers(sources, output)?;
        let file = |at: usize| (format!("w/{}.tsv", at + 1), &sources[at].genes[..]);
        write_factors(&self.fit, (0..sources.len()).map(file), &names.samples, output)?;

        let h = &self.fit.samples;
        let rank = h.columns();
        let clusters = h.leading_columns();
        write_clusters("clusters.tsv", &names.samples, h, &[], sheet.classes.as_ref(), output)?;
        output.report.heading("The shared factors");
        output
            .report
            .paragraph(&format!("{} Each source's W is in the folder `w/`.", ending(&self.fit)));
        let axis = SampleAxis::by_cluster(&names.samples, h, &clusters, sheet, output.group_word);
        axis.write_map_of_h("The consensus H", h, output)?;
        if let Some(known) = &sheet.classes {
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
        let sizes = listed(groups.iter().map(|group| group.sample_count));
        let verdict = self.support.verdict();
        let answer = if self.support.is_usable() {
            let choice =
                self.choice.as_ref().map_or(String::new(), |choice| choice.describe() + " ");
            format!(
                "{choice}At rank {rank}, the consensus gives clusters of {sizes} samples. {verdict}"
            )
        } else {
            format!("{verdict} So the clusters are no consensus, and should not be used.")
        };
        let samples = SampleClass::all(&names.samples, &clusters);
        Ok(Findings {
            answer,
            groups,
            samples,
            ranks,
            preprocessing: self.preprocessing.clone(),
            ..Findings::default()
        })
    }

    /// Gives each factor's markers, as rows of the sources stacked.
    fn write_markers(
        &self,
        sources: &[JoinedSource],
        output: &mut Output,
    ) -> Result<Vec<Vec<usize>>> {
        let header = ["factor", "gene", "source", "specificity", "weight"];
        let mut table = output.table("markers.tsv", header)?;
        let mut stacked = vec![Vec::new(); self.fit.samples.columns()];
        let mut rows = vec![Vec::new(); stacked.len()];
        let mut first_row = 0;
        for (at, (source, markers)) in sources.iter().zip(&self.markers).enumerate() {
            for (factor, genes) in markers.genes.iter().enumerate() {
                let is_supported = self.support.allows_markers(at, factor);
                let genes = if is_supported { &genes[..] } else { &[] };
                let mut leading =
                    output.symbols.pick(&source.genes, genes.iter().take(SHOWN_MARKERS)).join(", ");
                if is_supported && genes.is_empty() {
                    let nearest = top_genes(&self.fit.genes[at], factor, SHOWN_MARKERS);
                    leading = format!(
                        "none; nearest are {}",
                        output.symbols.pick(&source.genes, &nearest).join(", ")
                    );
                }
                let support = self.support.describe(at, factor);
                rows[factor].push(shown(&[
                    &(factor + 1),
                    &source.title,
                    &support,
                    &genes.len(),
                    &leading,
                ]));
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
        output.report.heading("Which source supports which factor");
        output.report.paragraph(
            "A source supports a factor if it predicts a good part of that factor's share in \
             samples that are left out, and far more than with shuffled samples. Only then are its \
             markers given. Files: `support.tsv`, `markers.tsv`.",
        );
        let header = ["factor", "source", "supports it, and predicts", "markers", "top markers"];
        output.report.table(&header, &rows.concat());
        Ok(stacked)
    }
}
