//! Gene Programs: the sets of genes that single cells use together, and how much each cell does.

mod cells;
mod compute;
mod figures;
mod flags;
mod present;

use std::ops::RangeInclusive;

use super::common::enrichment::EnrichmentOptions;
use super::common::gene_list::ListedGenes;
use super::common::pooled::{PROGRAM, PoolOptions};
use super::common::sheet::{Sheet, SheetOptions};
use super::common::values::refuse_all_but_counts;
use super::listing::{Example, FileNotes, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted, some_of};
use crate::executor::{UnitKind, unit_kind};
use crate::format::is_barcode;
use crate::matrix::{Groups, MAX_COLUMNS, MAX_ROWS, Names, StoredMatrix, Symbols};
use crate::method::factor_ranks::{CrossValidation, TRIALS};
use crate::method::nmf::{Runs, Sketch};
use crate::method::programs::{Usages, is_mitochondrial};
use crate::options::{Declared, InputFile, file, flag, integer, number, options, text};
use compute::Programs;

/// Fewer cells than this for each program cannot tell them apart.
const CELLS_EACH: usize = 10;

options! {
    pub struct ProgramsOptions() {
        pool: PoolOptions = PoolOptions::declare("One number of programs, in place of a range.", 1e-5),
        classes: SheetOptions = SheetOptions::declare(
            "The cells' known types, to compare with the programs: two columns, a sheet, or an h5ad file.",
        ),
        /// The column of the sample sheet that holds the batch or donor. A program that follows it is flagged.
        batch_column: Option<String> = text("batchColumn"),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
        /// How many genes the programs are fitted to: those that vary most beyond what their level
        /// explains. Every gene still gets a score.
        fitted_genes: usize = integer("overdispersedGenes", 2, MAX_ROWS).or(2000).rare(),
        /// A list of genes, one id or symbol a line, to fit besides those.
        keep_genes: Option<InputFile> = file("keepGenes").rare(),
        /// A list of genes, one id or symbol a line, to leave out of the fit.
        drop_genes: Option<InputFile> = file("dropGenes").rare(),
        /// Cells with fewer counts are left out; by default a tenth of the median cell's.
        min_counts: Option<usize> = integer("minCountsPerCell", 1, 2_000_000_000).rare(),
        /// Cells in which fewer genes are seen are left out.
        min_genes: usize = integer("minGenesPerCell", 1, MAX_ROWS).or(1).rare(),
        /// Cells with a larger share of their counts in mitochondrial genes, whose symbols start with MT-, are left out.
        max_mitochondrial: f64 = number("maxMitochondrial", 0.0, 1.0).or(1.0).rare(),
        /// Genes that are seen in fewer cells are not fitted; by default one in 200, but from 3 to 50.
        min_cells: Option<usize> = integer("minCellsPerGene", 1, MAX_COLUMNS).rare(),
        /// How many top genes each program lists, and tests for enrichment.
        program_genes: usize = integer("programGenes", 1, 10_000).or(50).rare(),
        /// Take values that are not whole numbers as counts, as from alevin or after SoupX.
        fractional_counts: bool = flag("fractionalCounts").or(false).rare(),
        /// Also write each rank's usages and gene scores as an h5ad file, for anndata and scanpy.
        write_h5ad: bool = flag("writeH5ad").or(false).rare(),
    }
}

pub struct ProgramsPlan {
    matrix: StoredMatrix,
    names: Names,
    ranks: RangeInclusive<usize>,
    symbols: Symbols,
    is_mitochondrial: Vec<bool>,
    kept_genes: ListedGenes,
    dropped_genes: ListedGenes,
    sheet: Sheet,
    batches: Option<Groups>,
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
    const QUESTION: Question = Question::Cells;
    const EXAMPLE: Example = Example {
        matrix: "cells.tsv",
        options: "classes=cell-types.tsv geneSets=cell-gene-sets.gmt rankMax=6",
    };
    const FILES: FileNotes = &[
        ("gene-scores.tsv", "How far every gene rises with each program."),
        ("h.tsv", "The usages: each program's share of each cell."),
        ("programs.h5ad", "The usages and gene scores, for anndata and scanpy."),
        ("programs.tsv", "Each program's stability, size and flags."),
        ("usage-by-type.tsv", "Each program's mean usage in each known type of cell."),
        ("w.tsv", "Each program's shares of counts, over the fitted genes."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<ProgramsOptions> = ProgramsOptions::declare;
    const UNITS: &[UnitKind] =
        &[unit_kind::<Runs>(), unit_kind::<CrossValidation>(), unit_kind::<Usages>()];

    fn new(matrix: &StoredMatrix, options: ProgramsOptions) -> Result<(Self, Needs)> {
        refuse_all_but_counts(matrix, options.fractional_counts, &remedy_for_counts(matrix))?;
        let (names, found) = (matrix.names()?, matrix.description());
        let are_cells = |names: &[String]| names.iter().all(|name| is_barcode(name));
        if are_cells(&names.genes) && !are_cells(&names.samples) {
            let message = "the rows are named like cells' barcodes, but genes must be the rows; read the file with `genesIn` set to columns";
            return Err(Error::unsuitable(message));
        }
        let genes = options.fitted_genes.min(found.rows - found.empty_rows);
        let cells = found.columns - found.empty_columns;
        let ranks = options.ranks(genes, cells)?;
        let symbols = Symbols::read([matrix])?;
        let is_mitochondrial = mitochondrial_genes(&names.genes, &symbols, &options)?;
        let kept_genes = ListedGenes::read(options.keep_genes.as_ref(), &names.genes, &symbols)?;
        let dropped_genes = ListedGenes::read(options.drop_genes.as_ref(), &names.genes, &symbols)?;
        let sheet = Sheet::read(&options.classes, matrix, &names.samples)?;
        let batches = match &options.batch_column {
            Some(heading) => Some(sheet.column(heading, "batchColumn")?.groups()),
            None => None,
        };

        // Overdispersed genes are seen about as often as the rest.
        let entries = found.nonzero as usize * genes / (found.rows - found.empty_rows);
        let held = if 10 * entries < genes * cells { 8 * entries } else { 4 * genes * cells };
        let (factors, runs) = (ranks.clone().sum::<usize>(), options.pool.runs);
        let trials = if ranks.start() < ranks.end() { TRIALS } else { 0 };
        let kept = 4 * factors * ((runs + trials) * genes + 3 * cells + 2 * found.rows);
        let needs = Needs {
            bytes: options.enrichment.check()?
                + (held + kept + 8 * runs * genes * ranks.end()) as u64,
            bytes_per_run: (30 * ranks.end() * (genes + cells) + 2 * held * cells.min(2000) / cells)
                as u64,
            runs: runs * ranks.clone().count(),
            // The runs fit a sketch, and the usages and scores take passes over the counts.
            seconds: factors as f64
                * (1.1e-7 * ((runs + trials) * (genes + cells.min(Sketch::MOST_SAMPLES))) as f64
                    + 5e-9 * found.nonzero as f64),
            ..Needs::default()
        };
        let plan = Self {
            matrix: matrix.clone(),
            names,
            ranks,
            symbols,
            is_mitochondrial,
            kept_genes,
            dropped_genes,
            sheet,
            batches,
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
            pool: self.options.pool.as_used(&programs.range),
            min_counts: Some(programs.filtered.min_counts),
            min_cells: Some(programs.filtered.min_cells),
            ..self.options.clone()
        }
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
               for estimated counts, set `fractionalCounts`"
            .to_owned(),
        layers => format!(
            "read the file with `layer` set to the one that has them, among {}",
            some_of(layers)
        ),
    }
}
