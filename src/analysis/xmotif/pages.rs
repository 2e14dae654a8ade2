//! An HTML page for each motif, with its samples, genes and enriched terms, and their index.

use std::collections::HashMap;
use std::fs;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::classifier::Pattern;
use super::motif::Motif;
use super::options::gene_url;
use crate::analysis::enrichment::{Background, Enricher, Hit, List, Tested};
use crate::analysis::inputs::{Files, read_file};
use crate::analysis::output::Output;
use crate::analysis::prose::significant_digits;
use crate::error::{Result, counted};
use crate::format::each_row;
use crate::matrix::Names;
use crate::options::Options;
use crate::report::Report;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Pages<'a> {
    names: &'a Names,
    enricher: Enricher,
    /// A gene's name to show and its description, by its id in lower case.
    information: HashMap<String, [String; 2]>,
    url: Option<String>,
}

impl<'a> Pages<'a> {
    /// None without `geneSets`.
    pub fn read(
        files: &Files,
        options: &Options,
        names: &'a Names,
        background: Background,
        output: &mut Output,
    ) -> Result<Option<Self>> {
        let Some(enricher) = Enricher::read(files, options, &names.genes, background, output)?
        else {
            return Ok(None);
        };
        let mut information = HashMap::new();
        let given = read_file(files, "geneInfo", |source| {
            each_row(source, |_, cells| {
                let cell = |at: usize| cells.get(at).copied().unwrap_or_default().to_owned();
                information.entry(cells[0].to_lowercase()).or_insert([cell(1), cell(2)]);
                Ok(())
            })
        })?;
        if given.is_some()
            && !names.genes.iter().any(|gene| information.contains_key(&gene.to_lowercase()))
        {
            output.warnings.push("`geneInfo` has no line that starts with one of the genes, so the pages show their ids alone.".to_owned());
        }
        Ok(Some(Self { names, enricher, information, url: gene_url(options)?.map(str::to_owned) }))
    }

    /// Writes `enrichment.tsv` and the folder `pages`. Without a matrix there are no `patterns`.
    pub fn write(
        &self,
        motifs: &[Motif],
        patterns: &[Pattern],
        classes: &[String],
        output: &mut Output,
    ) -> Result<()> {
        let lists: Vec<List> =
            motifs.iter().map(|motif| (motif.id.clone(), motif.genes.clone())).collect();
        let enriched = self.enricher.write("enrichment.tsv", &lists, output)?;
        output.report.paragraph("`pages/index.html` leads to a page for each motif.");
        let (mut rows, mut links) = (Vec::new(), Vec::new());
        for (at, (motif, tested)) in motifs.iter().zip(&enriched).enumerate() {
            let (file, pattern) = (format!("motif{}.html", at + 1), patterns.get(at));
            let class =
                pattern.and_then(|pattern| pattern.class).map_or("", |class| &classes[class]);
            fs::write(
                output.path(&format!("pages/{file}"))?,
                self.page(motif, pattern, class, tested).html(&motif.id),
            )?;
            let best = tested.hits.first().map(|hit| {
                [format!("{} {}", hit.term.id, hit.term.name), significant_digits(hit.q)]
            });
            let counts = [motif.samples.len(), motif.genes.len(), tested.hits.len()]
                .map(|count| count.to_string());
            rows.push(
                [&[motif.id.clone(), class.to_owned()][..], &counts, &best.unwrap_or_default()]
                    .concat(),
            );
            links.push(file);
        }
        let mut index = Report::default();
        index.list(&self.enricher.notes());
        index.linked_table(
            &["motif", "class", "samples", "genes", "enriched terms", "best term", "q"],
            &rows,
            &links,
        );
        Ok(fs::write(output.path("pages/index.html")?, index.html("Motifs"))?)
    }

    fn page(
        &self,
        motif: &Motif,
        pattern: Option<&Pattern>,
        class: &str,
        tested: &Tested,
    ) -> Report {
        let mut page = Report::default();
        let class =
            if class.is_empty() { String::new() } else { format!(" Its class is {class}.") };
        page.answer(&format!(
            "{} in {}, with {}.{class}",
            counted(motif.genes.len(), "gene"),
            counted(motif.samples.len(), "sample"),
            counted(tested.hits.len(), "enriched term")
        ));
        if !tested.hits.is_empty() {
            page.heading("Enriched terms");
            let row = |hit: &Hit| {
                [&hit.cells(tested.size)[..], &[self.enricher.shared_names(hit)]].concat()
            };
            page.table(
                &[&Hit::HEADER[..], &["genes"]].concat(),
                &tested.hits.iter().map(row).collect::<Vec<_>>(),
            );
        }
        page.heading("Genes");
        let (mut rows, mut links) = (Vec::new(), Vec::new());
        for (at, &gene) in motif.genes.iter().enumerate() {
            let id = &self.names.genes[gene];
            let [name, description] =
                self.information.get(&id.to_lowercase()).cloned().unwrap_or_default();
            let name = if name.is_empty() { id.clone() } else { name };
            links.extend(
                self.url
                    .as_ref()
                    .map(|url| format!("{url}{}", utf8_percent_encode(&name, ESCAPED))),
            );
            let interval = pattern
                .into_iter()
                .flat_map(|pattern| pattern.genes[at].interval)
                .map(|end| end.to_string());
            rows.push([name, id.clone(), description].into_iter().chain(interval).collect());
        }
        let header = ["gene", "id", "description", "from", "to"];
        page.linked_table(&header[..if pattern.is_some() { 5 } else { 3 }], &rows, &links);
        page.heading("Samples");
        page.list(
            &motif
                .samples
                .iter()
                .map(|&sample| self.names.samples[sample].clone())
                .collect::<Vec<_>>(),
        );
        page
    }
}
