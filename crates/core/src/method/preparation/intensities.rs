//! A matrix of any scale, read as intensities, with its wild cells marked.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::depth::DepthRule;
use super::kind::ValueKind;
use super::scale::{Quantiles, ValueScale, is_all_nines};
use crate::error::Result;
use crate::matrix::{Entry, StoredMatrix};

/// Real values follow each other closely. Those past a gap of this many doublings are slips or codes.
const WILD_GAP: f32 = 4.0;
/// A machine for qPCR usually stops here, so a Ct of 40 is the least that it can see.
const LAST_CYCLE: f32 = 40.0;
/// Counts under this are mostly chance.
const FEW_COUNTS: f64 = 5.0;

/// How a value becomes an intensity. It is stored in `model.json`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub scale: ValueScale,
    /// Logarithms with zeros and nothing below are of x + 1, and their zeros stay zeros.
    plus_one: bool,
    /// Values outside these are wild.
    lowest: f32,
    highest: f32,
    /// What a value of 0 or less reads as.
    #[serde(default)]
    floor: f32,
    /// Ct values are logarithms that fall as a gene rises.
    #[serde(default)]
    pub are_cycles: bool,
}

#[derive(Clone)]
pub struct Intensities {
    pub matrix: StoredMatrix,
    pub reading: Reading,
    /// Changes under this intensity are mostly noise. It is the median, since about half of a
    /// genome is silent in any tissue.
    pub faint: f64,
    /// Whether more than a stray cell reads as 0.
    pub has_zeros: bool,
    /// Whether a sample that is higher all over is a finding, as with methylation.
    pub has_real_levels: bool,
}

impl Reading {
    /// Takes every value as it is.
    pub const COUNTS: Self = Self {
        scale: ValueScale::Counts,
        plus_one: false,
        lowest: f32::MIN,
        highest: f32::MAX,
        floor: 0.0,
        are_cycles: false,
    };

    pub fn with_floor(self, floor: f32) -> Self {
        Self { floor, ..self }
    }

    pub fn depth_rule(&self) -> DepthRule {
        if self.scale == ValueScale::Counts { DepthRule::Sum } else { DepthRule::SumOfRoots }
    }

    pub fn is_wild(&self, value: f32) -> bool {
        value < self.lowest || value > self.highest
    }

    /// Never negative. Missing stays NaN.
    pub fn intensity(&self, value: f32) -> f32 {
        match self.scale {
            _ if self.are_cycles => (LAST_CYCLE - value).exp2(),
            ValueScale::Log2 if !self.plus_one => value.exp2(),
            _ if value <= 0.0 => self.floor,
            ValueScale::Log2 => value.exp2() - 1.0,
            ValueScale::Linear | ValueScale::Counts => value,
        }
    }

    /// Shows `visit` each gene's intensities that are not 0. Missing and wild cells are NaN.
    pub fn scan(
        &self,
        matrix: &StoredMatrix,
        genes: Range<usize>,
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        let mut row = Vec::new();
        self.scan_values(matrix, genes, |gene, values| {
            let read = |entry: &Entry| Entry { value: self.trusted(entry.value), ..*entry };
            row.clear();
            row.extend(values.iter().map(read).filter(|entry| entry.value != 0.0));
            visit(gene, &row)
        })
    }

    /// Shows `visit` each gene's values as they are, except for zeros that read as 0.
    fn scan_values(
        &self,
        matrix: &StoredMatrix,
        genes: Range<usize>,
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        if self.trusted(0.0) == 0.0 {
            return matrix.scan_entries(genes, visit);
        }
        let mut row = Vec::new();
        matrix.scan(genes, 0..matrix.columns(), |gene, values| {
            row.clear();
            row.extend((0..).zip(values).map(|(column, &value)| Entry { column, value }));
            visit(gene, &row)
        })
    }

    fn trusted(&self, value: f32) -> f32 {
        if self.is_wild(value) { f32::NAN } else { self.intensity(value) }
    }
}

impl Intensities {
    pub fn of(matrix: &StoredMatrix, kind: ValueKind, values: &Quantiles) -> Result<Self> {
        let (scale, are_cycles) = (kind.scale(), kind == ValueKind::Cycles);
        let is_log = scale == ValueScale::Log2;
        let plus_one =
            kind == ValueKind::Logarithms && values.has_zeros() && !values.has_negatives();
        let (lowest, highest) = bounds(matrix, values, is_log, plus_one)?;
        let reading = Reading { scale, plus_one, lowest, highest, floor: 0.0, are_cycles };
        let has_zeros = plus_one || !is_log && (values.has_zeros() || values.has_negatives());
        let faint = match scale {
            ValueScale::Counts => FEW_COUNTS,
            ValueScale::Linear => values.of_positive(0.5).into(),
            ValueScale::Log2 => reading.intensity(values.at(0.5)).into(),
        };
        Ok(Self {
            matrix: matrix.clone(),
            reading,
            faint,
            has_zeros,
            has_real_levels: kind == ValueKind::Shares,
        })
    }

    pub fn scan(&self, visit: impl FnMut(usize, &[Entry]) -> Result<()>) -> Result<()> {
        self.reading.scan(&self.matrix, 0..self.matrix.rows(), visit)
    }

    /// Scans only some `genes`. `visit` gets their places in that list.
    pub fn scan_rows(&self, genes: &[usize], mut visit: impl FnMut(usize, &[Entry])) -> Result<()> {
        for (place, &gene) in genes.iter().enumerate() {
            self.reading.scan(&self.matrix, gene..gene + 1, |_, entries| {
                visit(place, entries);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Gives each wild cell's gene, sample and value.
    pub fn wild_cells(&self) -> Result<Vec<(usize, usize, f32)>> {
        let is_wild = |value: f32| self.reading.is_wild(value);
        let mut cells = Vec::new();
        for (gene, stats) in self.matrix.row_stats()?.iter().enumerate() {
            if stats.observed > 0 && (is_wild(stats.min) || is_wild(stats.max)) {
                let row = self.matrix.select(&[gene])?;
                let wild = row.values().iter().enumerate().filter(|&(_, &value)| is_wild(value));
                cells.extend(wild.map(|(sample, &value)| (gene, sample, value)));
            }
        }
        Ok(cells)
    }
}

/// The lowest and the highest value that are not wild.
fn bounds(
    matrix: &StoredMatrix,
    values: &Quantiles,
    is_log: bool,
    plus_one: bool,
) -> Result<(f32, f32)> {
    let stats = matrix.row_stats()?;
    let genes = || stats.iter().filter(|gene| gene.observed > 0);
    let is_value = |value: &f32| !is_all_nines(*value);
    // A gene that is high in every sample, such as a ribosomal one, is not wild.
    let usual_high = genes().map(|gene| gene.min).filter(is_value).fold(values.at(0.99), f32::max);
    let usual_low = genes().map(|gene| gene.max).filter(is_value).fold(values.at(0.01), f32::min);
    let bounds_among = |cells: &[f32]| {
        let cells = || cells.iter().copied();
        if is_log {
            let usual_low = if plus_one { 0.0 } else { usual_low };
            (
                -bound_past_gap(-usual_low, cells().map(|cell| -cell)),
                bound_past_gap(usual_high, cells()),
            )
        } else {
            (
                f32::MIN,
                bound_past_gap(usual_high.log2(), cells().map(f32::log2)).exp2().min(f32::MAX),
            )
        }
    };
    let mut cells = Vec::from_iter(genes().flat_map(|gene| [gene.min, gene.max]));
    let (lowest, highest) = bounds_among(&cells);
    // A gene's other values may bridge the gap to its extreme, as those of haemoglobin do in blood.
    for (row, gene) in stats.iter().enumerate() {
        if gene.observed > 0 && (gene.min < lowest || gene.max > highest) {
            let is_unusual = |value: &&f32| **value > usual_high || is_log && **value < usual_low;
            cells.extend(matrix.select(&[row])?.values().iter().filter(is_unusual));
        }
    }
    Ok(bounds_among(&cells))
}

/// Walks up the logarithms from `start` until the next is over `WILD_GAP` away, and gives that
/// bound.
fn bound_past_gap(start: f32, logs: impl Iterator<Item = f32>) -> f32 {
    let mut above: Vec<f32> = logs.filter(|&log| log > start).collect();
    above.sort_unstable_by(f32::total_cmp);
    above
        .into_iter()
        .fold(start + WILD_GAP, |end, log| if log <= end { log + WILD_GAP } else { end })
}
