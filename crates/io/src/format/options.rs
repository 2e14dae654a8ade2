//! The options of the reader. Each overrides one of its guesses.

use super::punctuation::{Mark, SEPARATORS, Separator};
use crate::error::{Error, Result, quoted, some_of};
use crate::options::{
    Arguments, Declaration, Declared, Given, choice, flag, integer, options, text,
};

options! {
    pub struct ReadOptions() {
        /// With columns, a file that has one line a sample is turned as it is read. Prefer this to
        /// `transpose`, which only some analyses have.
        genes_are_columns: bool = Self::genes_in_option(),
        /// Keep only the samples with these names. Commas part several, and * stands for anything:
        /// `LFQ intensity *`.
        samples: Option<String> = Self::samples_option(),
        /// Leave out the samples with these names, given in the same way.
        drop_samples: Option<String> = Self::drop_samples_option(),
        /// The heading of the values, such as TPM, in a long table or in files of one sample each.
        /// By default their counts.
        measure: Option<String> = text("measure"),
        /// The column, from 1, that names the samples in a long table of gene, sample and value.
        sample_column: Option<usize> = integer("sampleColumn", 1, 1000),
        /// In an h5ad file, a layer or raw, in place of X. In a 10x file with several genomes, the
        /// one to read.
        layer: Option<String> = text("layer"),
        /// Which features of 10x data are the genes, such as Antibody Capture, or all. By default
        /// Gene Expression.
        feature_type: Option<String> = text("featureType"),
        /// With table, a file is read as plain delimited text, whatever format it resembles.
        is_plain_table: bool = choice("format", &[("auto", false), ("table", true)]).or(false),
        /// What stands between the cells of a line.
        separator: Option<Separator> = choice("separator", &separators()).or(None),
        /// The decimal mark. The other mark then groups thousands.
        decimal: Option<Mark> = choice("decimal", &MARKS).or(None),
        /// Whether the table's first line names the samples. Told from the file by default.
        header: Option<bool> = flag("header"),
        /// Whether the first column names the genes. Told from the file by default.
        row_labels: Option<bool> = flag("rowLabels"),
        /// The column that names the genes, where there are several: its heading, or its number
        /// from 1. With 2, the names are the symbols of a GCT or of 10x's features.
        label_column: Option<String> = text("labelColumn"),
        /// The column, from 1, where the samples begin. Those before it name or describe the genes.
        /// Told from the file by default.
        first_sample_column: Option<usize> = integer("firstSampleColumn", 1, 1000),
        /// How many lines stand above the table. Titles and comments are found by default.
        skip_lines: Option<usize> = integer("skipLines", 0, 1_000_000),
        /// The text's encoding, such as windows-1252. By default UTF-8, or UTF-16 with a byte order
        /// mark.
        encoding: Option<String> = Self::encoding_option(),
        /// A workbook's sheet, by name or by number. By default the first that holds a table.
        sheet: Option<String> = text("sheet"),
        /// The matrix's file, in an archive or folder that holds several; or, with *, the files of
        /// one sample each.
        member: Option<String> = text("member"),
        /// The FASTA file of the genome that a VCF's or MAF's mutations were called against. Where
        /// a folder or an archive is given, it may lie in there instead; for a server it must.
        genome: Option<String> = text("genome"),
    }
}

const MARKS: [(&str, Option<Mark>); 3] =
    [("auto", None), ("point", Some(Mark::Point)), ("comma", Some(Mark::Comma))];

pub fn read_options() -> Vec<Declaration> {
    ReadOptions::declare().declarations
}

impl ReadOptions {
    fn genes_in_option() -> Declared<bool> {
        choice("genesIn", &[("rows", false), ("columns", true)]).or(false)
    }

    fn samples_option() -> Declared<Option<String>> {
        text("samples")
    }

    pub fn drop_samples_option() -> Declared<Option<String>> {
        text("dropSamples")
    }

    pub fn encoding_option() -> Declared<Option<String>> {
        text("encoding")
    }

    /// Takes every choice of samples out of a user's options.
    pub fn forget_samples(given: &mut Given) {
        Self::samples_option().remove_from(given);
        Self::drop_samples_option().remove_from(given);
    }

    /// Makes a user's options swap genes and samples, which ends any choice of samples.
    pub fn turn(given: &mut Given) {
        let genes_in = Self::genes_in_option();
        let was_turned = genes_in.value_in(given) == Some(true);
        genes_in.remove_from(given);
        Self::forget_samples(given);
        given.extend(genes_in.given(&!was_turned));
    }

    /// Finds the column that the user chose for the genes' names, from 0.
    pub fn label_field(&self, headings: &[impl AsRef<str>]) -> Result<Option<usize>> {
        let Some(wanted) = &self.label_column else { return Ok(None) };
        let headings = Vec::from_iter(headings.iter().map(AsRef::as_ref));
        let field = match wanted.parse::<usize>() {
            Ok(number) => number.checked_sub(1).filter(|&field| field < headings.len()),
            Err(_) => headings.iter().position(|heading| heading.eq_ignore_ascii_case(wanted)),
        };
        field.map(Some).ok_or_else(|| {
            let named = Vec::from_iter(headings.iter().filter(|heading| !heading.is_empty()));
            let or_heading = match named.is_empty() {
                true => String::new(),
                false => format!(", or one of the headings {}", some_of(named)),
            };
            let (wanted, count) = (quoted(wanted), headings.len());
            let message =
                format!("`labelColumn` is {wanted}; give a number from 1 to {count}{or_heading}");
            Error::bad_option("labelColumn", message)
        })
    }

    pub fn chooses_samples(&self) -> bool {
        self.samples.is_some() || self.drop_samples.is_some()
    }

    pub fn first_sample_field(&self) -> Option<usize> {
        self.first_sample_column.map(|column| column - 1)
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self::declare().read(&Arguments::default())
    }
}

fn separators() -> Vec<(&'static str, Option<Separator>)> {
    let named = SEPARATORS.map(|separator| (separator.name, Some(separator)));
    [("auto", None)].into_iter().chain(named).collect()
}
