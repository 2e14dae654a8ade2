//! Gene Programs: the sets of genes that single cells use together, and how much each cell does.

mod cells;
mod columns;
mod compute;
mod conditions;
mod describe;
mod figures;
mod present;
mod size;
mod wording;

use std::ops::RangeInclusive;

use super::common::enrichment::EnrichmentOptions;
use super::common::gene_list::ListedGenes;
use super::common::pooled::{PROGRAM, PoolOptions};
use super::common::sheet::{Sheet, SheetOptions};
use super::common::values::refuse_all_but_counts;
use super::listing::{Example, FileNotes, ModelKind, Question};
use super::methods::NMF;
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted, some_of};
use crate::executor::{UnitKind, unit_kind};
use crate::format::{JoinedCells, is_barcode, why_no_counts};
use crate::matrix::{MAX_COLUMNS, MAX_ROWS, Names, StoredMatrix, Symbols};
use crate::method::factor_ranks::CrossValidation;
use crate::method::nmf::Runs;
use crate::method::programs::{Usages, is_mitochondrial};
use crate::options::{Declared, InputFile, file, flag, integer, matrices, number, options, text};
use columns::Columns;
use compute::Programs;
use size::Size;

/// Fewer cells than this for each program cannot tell them apart.
const CELLS_EACH: usize = 10;

const HELP_OF_RANK_MAX: &str = "The highest number of a range. By default it is 12, or less if the cells are that few, and goes on to 40 while more programs are found.";

options! {
    pub struct ProgramsOptions() {
        pool: PoolOptions = PoolOptions::declare("One number of programs, in place of a range.", HELP_OF_RANK_MAX, 1e-5),
        classes: SheetOptions = SheetOptions::declare(
            "The cells' known types, to compare with the programs: two columns, a sheet, or an h5ad file.",
        ),
        /// The column of the sample sheet that holds the batches, such as donors or technologies. Their
        /// effect is taken out of the counts.
        batch_column: Option<String> = text("batchColumn"),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
        /// How many genes the programs are fitted to: those that vary most beyond what their level
        /// explains. Every gene still gets a score.
        fitted_genes: usize = integer("overdispersedGenes", 2, MAX_ROWS).or(2000).rare(),
        /// A list of genes, one id or symbol a line, to fit besides those.
        keep_genes: Option<InputFile> = file("keepGenes").rare(),
        /// A list of genes, one id or symbol a line, to leave out of the fit.
        drop_genes: Option<InputFile> = file("dropGenes").rare(),
        /// Cells with fewer counts are left out; by default a tenth of a typical cell's.
        min_counts: Option<usize> = integer("minCountsPerCell", 1, 2_000_000_000).rare(),
        /// Cells in which fewer genes are seen are left out.
        min_genes: usize = integer("minGenesPerCell", 1, MAX_ROWS).or(1).rare(),
        /// Cells with a larger share of their counts in mitochondrial genes, whose symbols start with MT-, are left out.
        max_mitochondrial: f64 = number("maxMitochondrial", 0.0, 1.0).or(1.0).rare(),
        /// Genes that are seen in fewer cells are not fitted; by default one in 200, but from 3 to 50.
        min_cells: Option<usize> = integer("minCellsPerGene", 1, MAX_COLUMNS).rare(),
        /// How many top genes each program lists, and tests for enrichment.
        program_genes: usize = integer("programGenes", 1, 10_000).or(50).rare(),
        /// Take the values as counts even if they look like logarithms or are normalised.
        fractional_counts: bool = flag("fractionalCounts").or(false).rare(),
        /// Also write each rank's usages and gene scores as an h5ad file, for anndata and scanpy.
        write_h5ad: bool = flag("writeH5ad").or(false).rare(),
        /// The column of the sample sheet that holds the conditions, such as treated and not. Each
        /// program's usage is compared between them.
        condition_column: Option<String> = text("conditionColumn"),
        /// The column of the samples or donors, which are the replicates of that comparison. By default
        /// it is one that is plainly so headed, or else that of the batches.
        replicate_column: Option<String> = text("replicateColumn").rare(),
        /// The condition that the others are compared with; by default one that is named like a control,
        /// or else the first.
        control: Option<String> = text("control").rare(),
        /// The cells of further samples, which are joined to the first by their genes' names.
        further_samples: Vec<StoredMatrix> = matrices("furtherSamples").rare(),
    }
}

pub struct ProgramsPlan {
    /// It has the names and the sheet. It has the counts too, unless several samples are `joined`.
    outline: StoredMatrix,
    joined: Option<JoinedCells>,
    names: Names,
    ranks: RangeInclusive<usize>,
    symbols: Symbols,
    is_mitochondrial: Vec<bool>,
    kept_genes: ListedGenes,
    dropped_genes: ListedGenes,
    sheet: Sheet,
    columns: Columns,
    options: ProgramsOptions,
}

impl Plan for ProgramsPlan {
    type Options = ProgramsOptions;
    type Computed = Programs;
    const NAME: &str = "gene-programs";
    const TITLE: &str = "Gene Programs";
    const ABOUT: &str =
        "Which programs of genes do single cells run, and how much does each cell use each?";
    const NOUNS: [&str; 2] = ["gene", "cell"];
    const CAUTION: &str = "\
        Rely on the programs whose stability is near 1, and read their top genes: one can \
        also stand for damaged cells or a batch. Real cells have types within types, so look \
        at the neighbouring numbers too.";
    const KEY_FIGURES: &[&str] = &["usages"];
    const MAIN_TABLES: &[&str] = &["h.tsv"];
    const QUESTION: Question = Question::Cells;
    const EXAMPLE: Example = Example {
        matrix: "cells.tsv",
        options: "classes=cell-types.tsv geneSets=cell-gene-sets.gmt rankMax=6",
    };
    const FILES: FileNotes = &[
        ("conditions.tsv", "Each program's usage in each condition, against the control."),
        ("genes-to-drop.txt", "The matrix's ribosomal genes, and any that were dropped already."),
        ("gene-scores.tsv", "How far every gene rises with each program."),
        ("h.tsv", "The usages: each program's share of each cell."),
        ("programs.h5ad", "The usages and gene scores, for anndata and scanpy."),
        ("programs.tsv", "Each program's name, stability, size and flags."),
        ("usage-by-type.tsv", "Each program's mean usage in each known type of cell."),
        ("w.tsv", "Each program's shares of counts, over the fitted genes."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<ProgramsOptions> = ProgramsOptions::declare;
    const UNITS: &[UnitKind] =
        &[unit_kind::<Runs>(), unit_kind::<CrossValidation>(), unit_kind::<Usages>()];

    fn new(matrix: &StoredMatrix, options: ProgramsOptions) -> Result<(Self, Needs)> {
        let matrices = Vec::from_iter([matrix].into_iter().chain(&options.further_samples));
        let name_of = |matrix: &StoredMatrix| matrix.description().name.clone().unwrap_or_default();
        for &one in &matrices {
            let checked = refuse_other_values(one, options.fractional_counts);
            checked.map_err(
                |error| if matrices.len() > 1 { error.within(name_of(one)) } else { error },
            )?;
        }
        let parts = matrices.iter().map(|&one| (name_of(one), one.clone()));
        let joined = (matrices.len() > 1).then(|| JoinedCells::of(parts.collect())).transpose()?;
        let outline = joined.as_ref().map_or(Ok(matrix.clone()), JoinedCells::outline)?;
        let names = outline.names()?;
        let are_cells = |names: &[String]| names.iter().all(|name| is_barcode(name));
        if are_cells(&names.genes) && !are_cells(&names.samples) {
            let message = "the rows are named like cells' barcodes, but genes must be the rows; read the file with `genesIn` set to columns";
            return Err(Error::unsuitable(message));
        }
        let found = matrices.iter().map(|matrix| matrix.description());
        let seen = found.clone().map(|found| found.rows - found.empty_rows).max().unwrap_or(0);
        let genes = options.fitted_genes.min(seen).min(names.genes.len());
        let cells: usize = found.clone().map(|found| found.columns - found.empty_columns).sum();
        let entries: u64 = found.map(|found| found.nonzero).sum();
        let ranks = options.ranks(genes, cells)?;
        let symbols = Symbols::read([&outline])?;
        let is_mitochondrial = mitochondrial_genes(&names.genes, &symbols, &options)?;
        let kept_genes = ListedGenes::read(options.keep_genes.as_ref(), &names.genes, &symbols)?;
        let dropped_genes = ListedGenes::read(options.drop_genes.as_ref(), &names.genes, &symbols)?;
        let mut sheet = Sheet::read(&options.classes, &outline, &names.samples)?;
        let columns = Columns::read(&mut sheet, &options, &names.samples)?;
        let size = Size {
            all_genes: names.genes.len(),
            genes,
            cells,
            entries: entries as usize,
            fitted_entries: entries as usize * genes / seen,
        };
        let mut needs = size.needs(&ranks, &options);
        needs.bytes += options.enrichment.check()?;
        let plan = Self {
            outline,
            joined,
            names,
            ranks,
            symbols,
            is_mitochondrial,
            kept_genes,
            dropped_genes,
            sheet,
            columns,
            options,
        };
        Ok((plan, needs))
    }

    fn outline(&self) -> String {
        self.options.pool.outline(&self.ranks, PROGRAM)
    }

    fn compute(&self, context: &Context) -> Result<Programs> {
        Programs::compute(self, context)
    }

    fn options_used(&self, programs: &Programs) -> ProgramsOptions {
        ProgramsOptions {
            pool: self.options.pool.as_used(&programs.range()),
            min_counts: Some(programs.filtered.least.counts),
            min_cells: Some(programs.filtered.min_cells),
            ..self.options.clone()
        }
    }

    fn methods(&self, programs: &Programs, steps: &str) -> String {
        let (lowest, highest) = programs.range().into_inner();
        let ranks = if lowest < highest {
            format!("ranks from {lowest} to {highest}, which were compared by cross-validation")
        } else {
            format!("rank {lowest}")
        };
        let batches = match self.columns.batches {
            Some(_) => {
                "The batches' effect was estimated among like cells, which were found as in Harmony (Korsunsky et al. 2019)."
            }
            None => "",
        };
        let conditions = match self.columns.conditions {
            Some(_) => {
                "Conditions were compared by t-tests of each replicate's mean usage (Squair et al. 2021), at a false discovery rate (Benjamini and Hochberg 1995)."
            }
            None => "",
        };
        format!(
            "{steps}{batches} Gene programs were found by consensus {NMF}, after Kotliar et al. 2019. We pooled {} runs of least squares \
             at {ranks}. Each cell's usages were then fitted to its counts by the Poisson likelihood. {conditions}",
            self.options.pool.runs
        )
    }

    fn present(&self, programs: &Programs, output: &mut Output) -> Result<Findings> {
        present::write(self, programs, output)
    }
}

impl ProgramsOptions {
    fn ranks(&self, genes: usize, cells: usize) -> Result<RangeInclusive<usize>> {
        let shape = format!("{} to fit and {}", counted(genes, "gene"), counted(cells, "cell"));
        self.pool.ranks(cells / CELLS_EACH, 2..=genes.min(cells).saturating_sub(1), &shape)
    }
}

fn highest_usual_rank(genes: usize, cells: usize) -> usize {
    (cells / CELLS_EACH).min(genes - 1)
}

fn refuse_other_values(matrix: &StoredMatrix, are_counts: bool) -> Result<()> {
    let remedy = remedy_for_counts(matrix);
    refuse_all_but_counts(matrix, true, &remedy)?;
    match why_no_counts(matrix)?.filter(|_| !are_counts) {
        Some(why) => Err(Error::unsuitable(format!("the values {why}; {remedy}"))),
        None => Ok(()),
    }
}

/// Gives a flag for each gene. A filter that could match none is refused.
fn mitochondrial_genes(
    genes: &[String],
    symbols: &Symbols,
    options: &ProgramsOptions,
) -> Result<Vec<bool>> {
    let flags =
        Vec::from_iter(genes.iter().map(|gene| symbols.names_of(gene).any(is_mitochondrial)));
    if options.max_mitochondrial < 1.0 && !flags.contains(&true) {
        let message = format!(
            "`maxMitochondrial` would leave out no cell, since no gene's name or symbol starts with \
             MT-. The genes are {}; give a matrix with their symbols, or leave the option out",
            some_of(genes.iter().map(|gene| symbols.of(gene)))
        );
        return Err(Error::unsuitable(message).for_option("maxMitochondrial"));
    }
    Ok(flags)
}

fn remedy_for_counts(matrix: &StoredMatrix) -> String {
    match &matrix.description().other_layers[..] {
        [] => "give the counts before any normalising, which in an h5ad file `layer` picks; or, \
               if they are counts after all, set `fractionalCounts`"
            .to_owned(),
        layers => format!(
            "read the file with `layer` set to the one that has them, among {}",
            some_of(layers)
        ),
    }
}
