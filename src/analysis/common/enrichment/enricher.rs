//! Tests lists of a matrix's genes for the terms of the user's annotations, and writes the tests.

use super::options::{EnrichmentOptions, Listed};
use super::universe::{Background, Universe};
use crate::analysis::output::Output;
use crate::analysis::prose::{names_where, pick, rounded, shown, significant_digits};
use crate::error::{Result, counted};
use crate::format::Term;
use crate::matrix::{Names, StoredMatrix, Symbols};
use crate::method::enrichment::{Correction, ListTests, TermTest};
use crate::options::Arguments;
use crate::preprocess::transpose_option;

/// Annotations that take more memory than this are not read at launch, which has to answer at once.
const QUICKLY_READ_BYTES: u64 = 100 << 20;
/// The report shows this many terms of each list; the result file has them all.
const SHOWN_TERMS: usize = 5;
const COLUMNS: [&str; 12] = [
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

pub struct Enricher {
    pub options: EnrichmentOptions,
    universe: Universe,
    names: Vec<String>,
}

/// A list of genes is a name, and rows of the matrix.
pub type GeneList = (String, Vec<usize>);

impl Enricher {
    /// These are the headings of the cells that [`Self::cells`] gives.
    pub const HEADER: [&str; 7] = ["term", "name", "of the list", "term size", "fold", "p", "q"];

    /// It gives None without `geneSets`. `names` are those of the rows that lists are drawn from,
    /// and the `matrices` know their symbols.
    pub fn read(
        options: &EnrichmentOptions,
        names: &[String],
        matrices: &[&StoredMatrix],
    ) -> Result<Option<Self>> {
        Self::against(Background::Rows, options, names, matrices)
    }

    pub fn against(
        background: Background,
        options: &EnrichmentOptions,
        names: &[String],
        matrices: &[&StoredMatrix],
    ) -> Result<Option<Self>> {
        let Some(gene_sets) = &options.gene_sets else { return Ok(None) };
        let symbols = Symbols::read(matrices.iter().copied())?;
        let universe = Universe::read(gene_sets, options, names, &symbols, background)?;
        Ok(Some(Self { universe, options: options.clone(), names: names.to_vec() }))
    }

    /// Warns of what the annotations and the matrix do not have in common.
    pub fn report_unmatched(&self, output: &mut Output) -> Result<()> {
        output.warnings.extend(self.universe.warnings.iter().cloned());
        let unmatched = names_where(&self.names, |row| self.universe.genes[row].is_none());
        let all = self.names.len();
        let reason = "not in the enrichment tests: no annotation";
        output.set_aside("gene", &unmatched, reason, |count, some| {
            format!("Enrichment leaves out {count} of {all} for having no annotation: {some}")
        })
    }

    pub fn tested_terms(&self) -> usize {
        self.universe.index.tested.len()
    }

    pub fn term(&self, test: &TermTest) -> &Term {
        &self.universe.terms[test.term]
    }

    /// Says what was read and what is tested, in a sentence an item.
    pub fn notes(&self) -> Vec<String> {
        let tested = format!(
            "The universe is {}, and each list is tested for {}.",
            counted(self.universe.index.universe, "annotated gene"),
            counted(self.tested_terms(), "term")
        );
        self.universe.notes.iter().cloned().chain([tested]).collect()
    }

    /// Tests a list of genes. The terms are sorted by rising p, and then by id.
    pub fn test(&self, rows: &[usize]) -> ListTests {
        let list = rows.iter().filter_map(|&row| Some((row, self.universe.genes[row]?)));
        let mut tests = self.universe.index.test(list, self.options.correction);
        let id = |test: &TermTest| &self.universe.terms[test.term].id;
        tests.terms.sort_by(|a, b| a.p.total_cmp(&b.p).then_with(|| id(a).cmp(id(b))));
        tests
    }

    /// Writes `file` and its part of the report. Gives each list's enriched terms. The lists are
    /// tested one at a time, since all their tests together can outgrow the memory.
    pub fn write(
        &self,
        file: &str,
        lists: &[GeneList],
        output: &mut Output,
    ) -> Result<Vec<ListTests>> {
        let is_enriched = |test: &TermTest| test.q <= self.options.alpha;
        let is_listed = |test: &&TermTest| match self.options.listed {
            Listed::Overlapping => !test.shared.is_empty(),
            Listed::Enriched => is_enriched(test),
            Listed::All => true,
        };
        let mut table = output.table(file, COLUMNS)?;
        let mut enriched = Vec::new();
        for (name, rows) in lists {
            output.control.check()?;
            let mut tests = self.test(rows);
            for test in tests.terms.iter().filter(is_listed) {
                let term = self.term(test);
                table.row(&[
                    name,
                    &term.id,
                    &test.shared.len(),
                    &test.p,
                    &test.q,
                    &term.name,
                    &term.namespace,
                    &tests.size,
                    &test.term_size,
                    &self.universe.index.universe,
                    &rounded(test.fold),
                    &self.shared_names(test),
                ])?;
            }
            tests.terms.retain(is_enriched);
            tests.terms.shrink_to_fit();
            enriched.push(tests);
        }
        table.finish()?;
        output.add_to_methods(self.methods());
        self.report(file, lists, &enriched, output);
        Ok(enriched)
    }

    fn methods(&self) -> String {
        let correction = match self.options.correction {
            Correction::Bh => "the false discovery rate (Benjamini and Hochberg 1995)",
            Correction::Bonferroni => "the family-wise error rate by Bonferroni's bound",
        };
        format!(
            "Lists of genes were tested for {} by the hypergeometric test, against {}, with {correction} held at {}.",
            counted(self.tested_terms(), "gene set"),
            counted(self.universe.index.universe, "annotated gene"),
            self.options.alpha
        )
    }

    pub fn shared_names(&self, test: &TermTest) -> String {
        pick(&self.names, &test.shared).join(", ")
    }

    /// Formats a test as a row of a report's table.
    pub fn cells(&self, test: &TermTest, list_size: usize) -> Vec<String> {
        let Term { id, name, .. } = self.term(test);
        let overlap = format!("{} of {list_size}", test.shared.len());
        let [p, q] = [test.p, test.q].map(significant_digits);
        shown(&[id, name, &overlap, &test.term_size, &format!("{:.1}", test.fold), &p, &q])
    }

    fn report(&self, file: &str, lists: &[GeneList], enriched: &[ListTests], output: &mut Output) {
        output.report.subheading("Enriched terms");
        output.report.list(&self.notes());
        let with_terms = enriched.iter().filter(|tests| !tests.terms.is_empty()).count();
        output.report.paragraph(&format!(
            "A term is enriched, with q at most {}, in {with_terms} of {}. `{file}` has the tests.",
            self.options.alpha,
            counted(lists.len(), "list")
        ));
        let mut rows = Vec::new();
        for ((name, _), tests) in lists.iter().zip(enriched) {
            for test in tests.terms.iter().take(SHOWN_TERMS) {
                rows.push([vec![name.clone()], self.cells(test, tests.size)].concat());
            }
        }
        if !rows.is_empty() {
            output.report.table(&[&["list"], &Self::HEADER[..]].concat(), &rows);
        }
    }
}

/// Refuses gene sets that match no gene. Vast annotations are left for the job to check.
pub fn refuse_unmatched_gene_sets(
    matrix: &StoredMatrix,
    further_genes: &[StoredMatrix],
    arguments: &Arguments,
) -> Result<()> {
    let options = EnrichmentOptions::attached().read(arguments);
    if options.gene_sets.is_none() || options.check()? > QUICKLY_READ_BYTES {
        return Ok(());
    }
    let Names { genes, samples } = matrix.names()?;
    let mut rows = if transpose_option().read(arguments) { samples } else { genes };
    for source in further_genes {
        rows.extend(source.names()?.genes);
    }
    let matrices = Vec::from_iter([matrix].into_iter().chain(further_genes));
    Enricher::read(&options, &rows, &matrices).map(drop)
}

/// Names the lists 1, 2, and so on.
pub fn numbered(lists: impl IntoIterator<Item = Vec<usize>>) -> Vec<GeneList> {
    (1..).zip(lists).map(|(number, rows): (usize, _)| (number.to_string(), rows)).collect()
}
