//! An HTML page for each motif, with its samples, genes and enriched terms, and their index.

use std::collections::HashMap;
use std::fs;
use std::io::Read;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::options::XmotifOptions;
use crate::analysis::common::enrichment::{Background, Enricher, GeneList};
use crate::analysis::output::Output;
use crate::analysis::prose::{shown, significant_digits};
use crate::error::{Result, counted};
use crate::format::each_row;
use crate::matrix::{Names, StoredMatrix, Symbols};
use crate::method::enrichment::ListTests;
use crate::method::xmotif::{Motif, Pattern};
use crate::report::Report;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Pages {
    names: Names,
    symbols: Symbols,
    enricher: Enricher,
    information: Option<Information>,
    url: Option<String>,
}

/// A gene's name to show and its description, by its id in lower case.
type Information = HashMap<String, [String; 2]>;

impl Pages {
    /// Reads what the pages need. Gives None without `geneSets`.
    pub fn read(
        options: &XmotifOptions,
        names: &Names,
        matrices: &[&StoredMatrix],
        background: Background,
    ) -> Result<Option<Self>> {
        let enricher = Enricher::against(background, &options.enrichment, &names.genes, matrices)?;
        let Some(enricher) = enricher else { return Ok(None) };
        let information =
            options.gene_info.as_ref().map(|file| file.read(read_information)).transpose()?;
        let url = options.gene_url.clone();
        Ok(Some(Self {
            names: names.clone(),
            symbols: Symbols::read(matrices.iter().copied())?,
            enricher,
            information,
            url,
        }))
    }

    pub fn report_unmatched(&self, output: &mut Output) -> Result<()> {
        self.enricher.report_unmatched(output)?;
        if self.information.is_some() && self.names.genes.iter().all(|id| self.about(id).is_none())
        {
            output.warn(
                "`geneInfo` has no line that starts with one of the genes, so the pages show their \
                 ids alone.",
            );
        }
        Ok(())
    }

    fn about(&self, id: &str) -> Option<&[String; 2]> {
        self.information.as_ref()?.get(&id.to_lowercase())
    }

    /// Writes `enrichment.tsv` and the folder `pages`. Without a matrix there are no `patterns`.
    pub fn write(
        &self,
        motifs: &[Motif],
        patterns: &[Pattern],
        classes: &[String],
        output: &mut Output,
    ) -> Result<()> {
        let lists: Vec<GeneList> =
            motifs.iter().map(|motif| (motif.id.clone(), motif.genes.clone())).collect();
        let enriched = self.enricher.write("enrichment.tsv", &lists, output)?;
        output.report.paragraph("`pages/index.html` leads to a page for each motif.");
        let mut rows = Vec::new();
        let mut links = Vec::new();
        for (at, (motif, tested)) in motifs.iter().zip(&enriched).enumerate() {
            let (file, pattern) = (format!("motif{}.html", at + 1), patterns.get(at));
            let class =
                pattern.and_then(|pattern| pattern.class).map_or("", |class| &classes[class]);
            let page = self.page(motif, pattern, class, tested);
            fs::write(output.path(&format!("pages/{file}"))?, page.html(&motif.id))?;
            let best = tested.terms.first().map(|hit| {
                let term = self.enricher.term(hit);
                [format!("{} {}", term.id, term.name), significant_digits(hit.q)]
            });
            let [term, q] = best.unwrap_or_default();
            let [samples, genes, terms] =
                [motif.samples.len(), motif.genes.len(), tested.terms.len()];
            rows.push(shown(&[&motif.id, &class, &samples, &genes, &terms, &term, &q]));
            links.push(file);
        }
        let mut index = Report::default();
        index.list(&self.enricher.notes());
        let header = ["motif", "class", "samples", "genes", "enriched terms", "best term", "q"];
        index.linked_table(&header, &rows, &links);
        Ok(fs::write(output.path("pages/index.html")?, index.html("Motifs"))?)
    }

    fn page(
        &self,
        motif: &Motif,
        pattern: Option<&Pattern>,
        class: &str,
        tested: &ListTests,
    ) -> Report {
        let mut page = Report::default();
        let class =
            if class.is_empty() { String::new() } else { format!(" Its class is {class}.") };
        page.answer(&format!(
            "{} in {}, with {}.{class}",
            counted(motif.genes.len(), "gene"),
            counted(motif.samples.len(), "sample"),
            counted(tested.terms.len(), "enriched term")
        ));
        if !tested.terms.is_empty() {
            page.heading("Enriched terms");
            let mut rows = Vec::new();
            for hit in &tested.terms {
                let genes = self.enricher.shared_names(hit);
                rows.push([self.enricher.cells(hit, tested.size), vec![genes]].concat());
            }
            page.table(&[&Enricher::HEADER[..], &["genes"]].concat(), &rows);
        }
        page.heading("Genes");
        let mut rows = Vec::new();
        let mut links = Vec::new();
        for (at, &gene) in motif.genes.iter().enumerate() {
            let id = &self.names.genes[gene];
            let [name, description] = self.about(id).cloned().unwrap_or_default();
            let name = if name.is_empty() { self.symbols.of(id).to_owned() } else { name };
            if let Some(url) = &self.url {
                links.push(format!("{url}{}", utf8_percent_encode(&name, ESCAPED)));
            }
            let mut row = vec![name, id.clone(), description];
            if let Some(pattern) = pattern {
                row.extend(pattern.genes[at].interval.map(|end| end.to_string()));
            }
            rows.push(row);
        }
        let header = ["gene", "id", "description", "from", "to"];
        page.linked_table(&header[..if pattern.is_some() { 5 } else { 3 }], &rows, &links);
        page.heading("Samples");
        let samples = motif.samples.iter().map(|&sample| self.names.samples[sample].clone());
        page.list(&Vec::from_iter(samples));
        page
    }
}

fn read_information(source: &mut dyn Read) -> Result<Information> {
    let mut information = Information::new();
    each_row(source, |_, cells| {
        let cell = |at: usize| cells.get(at).copied().unwrap_or_default().to_owned();
        information.entry(cells[0].to_lowercase()).or_insert([cell(1), cell(2)]);
        Ok(())
    })?;
    Ok(information)
}
