//! One gene as Sample Classification fits it: square roots at even levels, above the gene's floor.
//!
//! The divergence follows a few huge cells of raw intensities, and only each gene's level of
//! logarithms. Roots lie between. A value that one sample alone has cannot mark a class, so each
//! gene is cut to its second lowest and second highest value, and the former is its floor.

use serde::{Deserialize, Serialize};

use super::intensities::{Intensities, Reading};
use crate::matrix::Entry;

/// A gene that varies by less than this share of itself varies by rounding.
const FLAT: f32 = 1e-5;

/// Stands for a wild cell, until the mean of the others is known.
const WILD: f32 = f32::INFINITY;

/// Of a gene's roots. It is stored in `model.json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits(f32, f32);

pub struct Roots<'a> {
    reading: Reading,
    faint: f64,
    levels: &'a [f64],
    /// How many have a level.
    used_samples: usize,
    /// Each sample's, numbered from 0.
    batches: Option<&'a [usize]>,
    batch_sizes: Vec<usize>,
    /// The gene in hand. Missing cells are NaN.
    row: Vec<Entry>,
}

impl Limits {
    pub fn is_flat(self) -> bool {
        self.0 >= self.1
    }

    pub fn is_valid(self) -> bool {
        0.0 <= self.0 && self.0 <= self.1
    }
}

impl<'a> Roots<'a> {
    /// For new samples, whose genes' limits are known.
    pub fn new(reading: Reading, levels: &'a [f64]) -> Self {
        let used_samples = levels.iter().filter(|&&level| level > 0.0).count();
        Self {
            reading,
            faint: 0.0,
            levels,
            used_samples,
            batches: None,
            batch_sizes: Vec::new(),
            row: Vec::new(),
        }
    }

    pub fn of(data: &Intensities, levels: &'a [f64], batches: Option<&'a [usize]>) -> Self {
        let mut batch_sizes = Vec::new();
        for &batch in batches.into_iter().flatten() {
            batch_sizes.resize(batch_sizes.len().max(batch + 1), 0);
            batch_sizes[batch] += 1;
        }
        Self { faint: data.faint, batches, batch_sizes, ..Self::new(data.reading, levels) }
    }

    /// Takes a gene in hand, as `Reading::scan_values` gives it. Without `known` limits it finds
    /// the gene's own.
    pub fn take(&mut self, values: &[Entry], known: Option<Limits>) -> Limits {
        self.row.clear();
        let is_wild = |value: f32| known.is_none() && self.reading.is_wild(value);
        for &Entry { column, value } in values {
            let level = self.levels[column as usize];
            let root = match f64::from(self.reading.intensity(value)) {
                _ if level == 0.0 && !value.is_nan() => 0.0,
                _ if is_wild(value) => WILD,
                intensity => (intensity / level).sqrt() as f32,
            };
            self.row.push(Entry { column, value: root });
        }
        if let Some(batches) = self.batches {
            self.even_batches(batches);
        }
        if known.is_none() {
            self.replace_wild_cells();
        }
        let limits = known.unwrap_or_else(|| self.limits());
        for entry in &mut self.row {
            entry.value = entry.value.clamp(limits.0, limits.1);
        }
        limits
    }

    /// Of the gene in hand, by which genes are chosen. Faint noise is damped, or it would lead.
    pub fn spread_of_logs(&self, Limits(floor, _): Limits) -> f64 {
        let faint = self.faint;
        let intensities = self.row.iter().map(|entry| f64::from(entry.value).powi(2) + faint);
        let zeros = self.levels.len() - self.row.len();
        spread_of_logs(intensities, zeros, f64::from(floor).powi(2) + faint)
    }

    /// The gene in hand less its floor, which is then no longer in hand.
    pub fn above_floor(&mut self, Limits(floor, _): Limits) -> &[Entry] {
        for entry in &mut self.row {
            entry.value -= floor;
        }
        self.row.retain(|entry| entry.value != 0.0);
        &self.row
    }

    fn replace_wild_cells(&mut self) {
        if self.row.iter().all(|entry| entry.value != WILD) {
            return;
        }
        let trusted = self.row.iter().map(|entry| entry.value).filter(|value| value.is_finite());
        let count = self.levels.len() - (self.row.len() - trusted.clone().count());
        let mean = trusted.sum::<f32>() / count.max(1) as f32;
        for entry in self.row.iter_mut().filter(|entry| entry.value == WILD) {
            entry.value = mean;
        }
    }

    /// Scales each batch to the harmonic mean of the batches' means. Zeros cannot rise, so that is
    /// low for a gene that a batch lacks. A lack may be chance, so a batch has at least one faint
    /// value.
    fn even_batches(&mut self, batches: &[usize]) {
        let mut counts = self.batch_sizes.clone();
        let mut sums = vec![0.0; counts.len()];
        for entry in &self.row {
            let batch = batches[entry.column as usize];
            if entry.value.is_finite() {
                sums[batch] += f64::from(entry.value);
            } else {
                counts[batch] -= 1;
            }
        }
        let mean = |batch: usize| sums[batch] / counts[batch] as f64;
        let seen = (0..counts.len()).filter(|&batch| counts[batch] > 0);
        let inverse =
            |batch: usize| (counts[batch] as f64).powi(2) / sums[batch].max(self.faint.sqrt());
        let common = counts.iter().sum::<usize>() as f64 / seen.map(inverse).sum::<f64>();
        for entry in self.row.iter_mut().filter(|entry| entry.value.is_normal()) {
            entry.value *= (common / mean(batches[entry.column as usize])) as f32;
        }
    }

    fn limits(&self) -> Limits {
        let is_used = |entry: &&Entry| self.levels[entry.column as usize] > 0.0;
        let used = self.row.iter().filter(is_used).map(|entry| entry.value);
        let zeros = self.used_samples - used.clone().count();
        let values =
            used.filter(|value| value.is_finite()).chain(std::iter::repeat_n(0.0, zeros.min(4)));
        let mut lowest = [f32::INFINITY; 2];
        let mut highest = [0f32; 2];
        let mut count = 0;
        for value in values {
            lowest = [lowest[0].min(value), lowest[1].min(value.max(lowest[0]))];
            highest = [highest[0].max(value), highest[1].max(value.min(highest[0]))];
            count += 1;
        }
        // Cutting both ends of three values would leave one.
        let place = usize::from(count > 3);
        let (low, high) = (lowest[place], highest[place]);
        if high - low > FLAT * high { Limits(low, high) } else { Limits(high, high) }
    }
}

/// The sum of squares about their mean, of the logarithms of `values` that are not NaN and of
/// `repeats` times `repeated`. Unlike the variance, it does not flatter a gene with few values.
pub fn spread_of_logs(values: impl Iterator<Item = f64>, repeats: usize, repeated: f64) -> f64 {
    let mut count = 0.0;
    let mut sum = 0.0;
    let mut squares = 0.0;
    let weighted = values.filter(|value| !value.is_nan()).map(|value| (1.0, value));
    for (weight, value) in weighted.chain((repeats > 0).then_some((repeats as f64, repeated))) {
        let log = value.max(f64::MIN_POSITIVE).ln();
        count += weight;
        sum += weight * log;
        squares += weight * log * log;
    }
    if count > 1.0 { squares - sum * sum / count } else { 0.0 }
}
