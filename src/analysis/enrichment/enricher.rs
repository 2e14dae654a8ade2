//! Tests lists of genes for terms by the hypergeometric tail, and writes what it finds.

use std::collections::{BTreeMap, HashSet};

use super::universe::{Background, Universe};
use crate::analysis::Work;
use crate::analysis::inputs::Files;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, significant_digits};
use crate::control::Control;
use crate::error::{Result, counted};
use crate::format::Term;
use crate::options::Options;
use crate::stats::{Binomials, benjamini_hochberg};

/// Of each list, in a report.
const SHOWN_TERMS: usize = 5;

pub struct Enricher {
    universe: Universe,
    names: Vec<String>,
    binomials: Binomials,
    options: Options,
    control: Control,
    pub alpha: f64,
}

/// A name, and rows of the matrix.
pub type List = (String, Vec<usize>);

/// The tests of one list.
pub struct Tested<'a> {
    /// Its genes that are in the universe.
    pub size: usize,
    /// By rising p, and then by id.
    pub hits: Vec<Hit<'a>>,
}

pub struct Hit<'a> {
    pub term: &'a Term,
    pub term_size: usize,
    /// One row for each gene that list and term share.
    pub shared: Vec<usize>,
    pub fold: f64,
    pub p: f64,
    pub q: f64,
}

impl Enricher {
    /// None without `geneSets`. `names` are those of the rows that lists are drawn from.
    pub fn of(work: &mut Work, names: &[String]) -> Result<Option<Self>> {
        let enricher = Self::read(
            &work.inputs.files,
            &work.options,
            names,
            Background::Rows,
            &mut work.output,
        )?;
        Ok(enricher.map(|enricher| Self { control: work.control.clone(), ..enricher }))
    }

    pub fn read(
        files: &Files,
        options: &Options,
        names: &[String],
        background: Background,
        output: &mut Output,
    ) -> Result<Option<Self>> {
        let Some(mut universe) = Universe::read(files, options, names, background)? else {
            return Ok(None);
        };
        output.warnings.append(&mut universe.warnings);
        let unmatched = names.iter().zip(&universe.genes).filter(|(_, gene)| gene.is_none());
        let unmatched: Vec<&str> = unmatched.map(|(name, _)| name.as_str()).collect();
        output.set_aside(
            "gene",
            &unmatched,
            "not in the enrichment tests: no annotation",
            |count, some| {
                format!(
                    "Enrichment leaves out {count} of {} for having no annotation: {some}",
                    names.len()
                )
            },
        )?;
        Ok(Some(Self {
            binomials: Binomials::up_to(universe.size),
            universe,
            names: names.to_vec(),
            alpha: options.get("enrichmentAlpha").unwrap_or_else(|| options.value("alpha")),
            options: options.clone(),
            control: Control::default(),
        }))
    }

    pub fn tested_terms(&self) -> usize {
        self.universe.tested.len()
    }

    /// What was read and what is tested, a sentence an item.
    pub fn notes(&self) -> Vec<String> {
        let tested = format!(
            "The universe is {}, and each list is tested for {}.",
            counted(self.universe.size, "annotated gene"),
            counted(self.tested_terms(), "term")
        );
        self.universe.notes.iter().cloned().chain([tested]).collect()
    }

    pub fn test(&self, rows: &[usize]) -> Tested<'_> {
        let Universe { genes, terms, term_sizes, tested, terms_of, size: all, .. } = &self.universe;
        let (mut seen, mut shared) = (HashSet::new(), BTreeMap::<usize, Vec<usize>>::new());
        for &row in rows {
            if let Some(gene) = genes[row].filter(|&gene| seen.insert(gene)) {
                terms_of[gene].iter().for_each(|&term| shared.entry(term).or_default().push(row));
            }
        }
        let size = seen.len();
        let hit = |&term: &usize| {
            let (shared, term_size) = (shared.remove(&term).unwrap_or_default(), term_sizes[term]);
            let p = self.binomials.hypergeometric_tail(*all, term_size, size, shared.len());
            let fold = (shared.len() * all) as f64 / (size * term_size) as f64;
            Hit {
                term: &terms[term],
                term_size,
                shared,
                fold,
                p,
                q: (p * tested.len() as f64).min(1.0),
            }
        };
        let mut hits: Vec<Hit> = tested.iter().map(hit).collect();
        if self.options.value::<&str>("correction") == "bh" {
            let q = benjamini_hochberg(&hits.iter().map(|hit| hit.p).collect::<Vec<_>>());
            hits.iter_mut().zip(q).for_each(|(hit, q)| hit.q = q);
        }
        hits.sort_by(|a, b| a.p.total_cmp(&b.p).then_with(|| a.term.id.cmp(&b.term.id)));
        Tested { size, hits }
    }

    /// Writes `file` and its part of the report. Gives each list's enriched terms.
    pub fn write(
        &self,
        file: &str,
        lists: &[List],
        output: &mut Output,
    ) -> Result<Vec<Tested<'_>>> {
        let header = [
            "cluster",
            "term",
            "overlap",
            "p",
            "q",
            "name",
            "namespace",
            "listSize",
            "termSize",
            "universe",
            "fold",
            "genes",
        ];
        let (mut table, mut enriched) = (output.table(file, header)?, Vec::new());
        let is_listed = |hit: &&Hit| match self.options.value("listTerms") {
            "all" => true,
            "enriched" => hit.q <= self.alpha,
            _ => !hit.shared.is_empty(),
        };
        for (name, rows) in lists {
            self.control.check()?;
            let Tested { size, mut hits } = self.test(rows);
            for hit in hits.iter().filter(is_listed) {
                table.row(&[
                    name,
                    &hit.term.id,
                    &hit.shared.len(),
                    &hit.p,
                    &hit.q,
                    &hit.term.name,
                    &hit.term.namespace,
                    &size,
                    &hit.term_size,
                    &self.universe.size,
                    &rounded(hit.fold),
                    &self.shared_names(hit),
                ])?;
            }
            hits.retain(|hit| hit.q <= self.alpha);
            hits.shrink_to_fit();
            enriched.push(Tested { size, hits });
        }
        table.finish()?;
        self.report(file, lists, &enriched, output);
        Ok(enriched)
    }

    pub fn shared_names(&self, hit: &Hit) -> String {
        hit.shared.iter().map(|&row| self.names[row].as_str()).collect::<Vec<_>>().join(", ")
    }

    fn report(&self, file: &str, lists: &[List], enriched: &[Tested], output: &mut Output) {
        output.report.subheading("Enriched terms");
        output.report.list(&self.notes());
        let with_terms = enriched.iter().filter(|tested| !tested.hits.is_empty()).count();
        output.report.paragraph(&format!(
            "A term is enriched, with q at most {}, in {with_terms} of {}. `{file}` has the tests.",
            self.alpha,
            counted(lists.len(), "list")
        ));
        let mut rows = Vec::new();
        for ((name, _), tested) in lists.iter().zip(enriched) {
            let row = |hit: &Hit| {
                [name.clone()].into_iter().chain(hit.cells(tested.size)).collect::<Vec<_>>()
            };
            rows.extend(tested.hits.iter().take(SHOWN_TERMS).map(row));
        }
        if !rows.is_empty() {
            rows.truncate(1000);
            output.report.table(&[&["list"], &Hit::HEADER[..]].concat(), &rows);
        }
    }
}

impl Hit<'_> {
    pub const HEADER: [&'static str; 7] =
        ["term", "name", "of the list", "term size", "fold", "p", "q"];

    /// As a report shows it, under [`Self::HEADER`].
    pub fn cells(&self, list_size: usize) -> [String; 7] {
        [
            self.term.id.clone(),
            self.term.name.clone(),
            format!("{} of {list_size}", self.shared.len()),
            self.term_size.to_string(),
            format!("{:.1}", self.fold),
            significant_digits(self.p),
            significant_digits(self.q),
        ]
    }
}

/// Lists named 1, 2, and so on.
pub fn numbered(lists: impl IntoIterator<Item = Vec<usize>>) -> Vec<List> {
    (1..).zip(lists).map(|(number, rows): (usize, _)| (number.to_string(), rows)).collect()
}
