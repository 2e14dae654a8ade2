//! What a matrix's values and labels suggest: counts, logarithms, or genes as columns.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::matrix::{Description, Labels, Stats, StoredMatrix};
use crate::stats::mean_and_deviation;

/// This is log2 of a billion, so a larger value is hardly a logarithm.
const LARGEST_LOGARITHM: f32 = 30.0;
/// Real cells' depths differ by a third or more, and normalised ones by what later filters took.
const LEAST_SPREAD: f64 = 0.05;

/// Ends a sentence about the values of cells that are no counts. Estimated counts need not be whole.
pub fn why_no_counts(matrix: &StoredMatrix) -> Result<Option<&'static str>> {
    if matrix.description().whole {
        return Ok(None);
    }
    let cells = Vec::from_iter(matrix.column_stats()?.into_iter().filter(|cell| !cell.is_empty()));
    if cells.iter().all(|cell| cell.max < LARGEST_LOGARITHM) {
        return Ok(Some("are small and not whole, as logarithms are"));
    }
    let (depth, deviation) = mean_and_deviation(cells.iter().map(|cell| cell.sum));
    let why = "add up to about the same in every cell, so they are normalised";
    Ok((deviation < LEAST_SPREAD * depth).then_some(why))
}

const COUNTS: &str = "The values look like raw counts. Sample Classification evens out their \
    depths by itself; in other analyses deeper samples will weigh more, unless `cpm` does that.";
const LOG_RATIOS: &str = "The values look like log ratios, or already standardised. Do not take \
    logarithms again. Standard NMF and Biclustering will need `makePositive`.";
const LOGARITHMS: &str = "The values look like logarithms already, so leave `log2` off.";
const TRANSPOSED: &str = "The matrix looks transposed. Genes must be rows; if they are columns \
    here, read it with `genesIn` set to columns, or on the web page swap genes and samples.";

pub fn hints(
    matrix: &Description,
    labels: &Labels,
    columns: &[Stats],
    corner_says_samples: bool,
) -> Vec<String> {
    let min = columns.iter().map(|stats| stats.min).fold(f32::INFINITY, f32::min);
    let max = columns.iter().map(|stats| stats.max).fold(f32::NEG_INFINITY, f32::max);
    let is_small = !matrix.whole && min > -LARGEST_LOGARITHM && max < LARGEST_LOGARITHM;
    let values = if matrix.rows * matrix.columns < 50 {
        None
    } else if matrix.whole && min == 0.0 && max >= 10.0 {
        (Subject::of(matrix, labels) == Subject::Samples).then_some(COUNTS)
    } else if is_small && min < 0.0 {
        Some(LOG_RATIOS)
    } else if is_small && max > 4.0 {
        Some(LOGARITHMS)
    } else {
        None
    };
    let has_symbols_across = are_symbols(&labels.columns) && !are_symbols(&labels.rows);
    let is_across = mostly(&labels.columns, is_gene)
        || mostly(&labels.rows, is_sample)
        || corner_says_samples && has_symbols_across;
    // Formats of single cells say which way they lie, and have more cells than genes as a rule.
    let is_wide =
        !is_format_of_cells(matrix) && matrix.columns >= 200 && matrix.columns >= 5 * matrix.rows;
    let transposed = (!is_upright(labels) && (is_across || is_wide)).then_some(TRANSPOSED);
    values.into_iter().chain(transposed).map(str::to_owned).collect()
}

/// Says whether the names show that the rows are the genes.
pub fn is_upright(labels: &Labels) -> bool {
    mostly(&labels.rows, is_gene) || mostly(&labels.columns, is_sample)
}

/// What a matrix is about, as far as its names and its format tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Samples,
    Cells,
    Mutations,
}

impl Subject {
    pub fn of(matrix: &Description, labels: &Labels) -> Self {
        let is_channel =
            |label: &str| label.contains('>') || label.contains(":DEL:") || label.contains(":INS:");
        // An h5ad file of fewer columns than this is as likely to hold bulk samples.
        if mostly(&labels.columns, is_barcode)
            || is_format_of_cells(matrix) && matrix.columns >= 200
        {
            Self::Cells
        } else if mostly(&labels.rows, is_channel) || mostly(&labels.columns, is_channel) {
            Self::Mutations
        } else {
            Self::Samples
        }
    }
}

fn is_format_of_cells(matrix: &Description) -> bool {
    ["h5ad", "loom", "10x-hdf5", "samples-of-cells"].contains(&matrix.format.as_str())
}

/// Genes' symbols are short, and begin in many ways. A study's samples mostly begin alike.
pub fn are_symbols(labels: &Option<Vec<String>>) -> bool {
    let is_symbol = |label: &str| {
        (2..=12).contains(&label.len())
            && label.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && label.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    let all = labels.as_deref().unwrap_or_default();
    let spread = Vec::from_iter(all.iter().step_by(all.len().div_ceil(100).max(1)));
    let stem =
        |label: &&String| String::from_iter(label.chars().take_while(char::is_ascii_alphabetic));
    mostly(labels, is_symbol)
        && 2 * BTreeSet::from_iter(spread.iter().map(stem)).len() > spread.len()
}

fn mostly(labels: &Option<Vec<String>>, test: fn(&str) -> bool) -> bool {
    let some = labels.iter().flatten().take(100);
    some.clone().filter(|label| test(&label.to_ascii_uppercase())).count() * 2 > some.count()
}

fn is_gene(label: &str) -> bool {
    let starts = ["ENSG", "ENST", "ENSMUS", "ILMN_", "FBGN", "GENE"];
    label.ends_with("_AT") || starts.iter().any(|start| label.starts_with(start))
}

/// Tells whether a label looks like a single cell's barcode.
pub fn is_barcode(label: &str) -> bool {
    label.split(|letter| !"ACGT".contains(letter)).any(|bases| bases.len() >= 12)
}

fn is_sample(label: &str) -> bool {
    let starts = ["GSM", "SRR", "ERR", "TCGA", "GTEX", "SAMPLE", "PATIENT"];
    is_barcode(label) || starts.iter().any(|start| label.starts_with(start))
}
