//! Tells logarithms, intensities and counts apart.
//!
//! Taking intensities for logarithms ruins them, while the other mistake only dulls the contrast.
//! So values are logarithms only where every sign says so.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};

/// No usual logarithm is larger: the highest, of proteomics and qPCR, end near 40.
const LARGEST_LOG: f32 = 50.0;
/// Between a matrix's low and high logarithms, that is a factor of thirty million.
const WIDEST_LOGS: f32 = 25.0;
/// A tail is the distance from the 90th percentile to the 99th, over that from the median to the 90th.
/// Normal values have 0.8, exponential ones 1.4, and log-normal ones that vary e-fold 2.5.
const LONG_TAIL: f32 = 2.0;
/// This lies between the tails of normal and of exponential values.
const SKEWED_TAIL: f32 = 1.2;
/// No filter of counts leaves only genes above this. Rounded intensities of mass spectra lie far above.
const HIGHEST_COUNT_FILTER: f32 = 1000.0;
/// So many values leave a thousand beyond the 99th percentile, which is the furthest that counts.
const MOST_SAMPLED: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueScale {
    Linear,
    Log2,
    Counts,
}

/// Why a scale cannot be told.
#[derive(Debug, PartialEq)]
pub enum ScaleDoubt {
    /// Far below zero too often for intensities, and too large for logarithms.
    LargeOfBothSigns,
    /// One sample looks like logarithms, and another like intensities.
    Mixed { logs: usize, intensities: usize },
}

/// The quantiles come from an even sample of the values that are neither 0 nor missing.
pub struct Quantiles {
    sorted: Vec<f32>,
    zero_share: f64,
}

impl Quantiles {
    pub fn of(matrix: &StoredMatrix) -> Result<Self> {
        let description = matrix.description();
        // A step that shares a factor with the number of columns would see only some of them.
        let least_step = description.nonzero.div_ceil(MOST_SAMPLED).max(1) as usize;
        let is_coprime = |&step: &usize| {
            (2..=step).all(|d| !step.is_multiple_of(d) || !description.columns.is_multiple_of(d))
        };
        let step = (least_step..).find(is_coprime).expect("there are enough primes");
        let mut sorted = Vec::new();
        let mut skipped = 0;
        matrix.scan_entries(0..matrix.rows(), |_, entries| {
            let drawn = entries.iter().skip(skipped).step_by(step).map(|entry| entry.value);
            sorted.extend(drawn.filter(|value| !value.is_nan()));
            skipped = (skipped + step - entries.len() % step) % step;
            Ok(())
        })?;
        sorted.sort_unstable_by(f32::total_cmp);
        drop_codes(&mut sorted);
        let cells = description.rows as f64 * description.columns as f64;
        Ok(Self { sorted, zero_share: 1.0 - description.nonzero as f64 / cells })
    }

    /// 0 where there is no such value.
    pub fn at(&self, share: f64) -> f32 {
        quantile(&self.sorted, share)
    }

    pub fn of_positive(&self, share: f64) -> f32 {
        quantile(&self.sorted[self.sorted.partition_point(|&value| value < 0.0)..], share)
    }

    /// It takes one cell in a hundred, so that a stray zero does not decide.
    pub fn has_zeros(&self) -> bool {
        self.zero_share >= 0.01
    }

    pub fn has_negatives(&self) -> bool {
        self.at(0.01) < 0.0
    }

    /// RSEM and its like share a read among genes only where it fits several, so most counts stay whole.
    pub(super) fn are_estimated_counts(&self) -> bool {
        let whole = self.sorted.iter().filter(|value| value.fract() == 0.0).count();
        let are_low = self.at(0.0) > 0.0 && self.at(0.01) <= 1.0;
        2 * whole > self.sorted.len() && self.has_zeros() && are_low
    }

    /// Whether whole numbers pile up at a least value above 1, as arrays do that were cut off there.
    /// A filter of counts leaves about as many of the next number.
    fn has_floor(&self) -> bool {
        let floor = self.at(0.01);
        let up_to = |value: f32| self.sorted.partition_point(|&other| other <= value);
        let count = |value: f32| up_to(value) - up_to(value - 1.0);
        floor > 1.0 && count(floor) > 10 + 3 * count(floor + 1.0)
    }

    /// Whether they have the high tail of intensities, which normal values and shares lack.
    pub fn are_skewed(&self) -> bool {
        let [median, upper, high] = [0.5, 0.9, 0.99].map(|share| self.at(share));
        high > 3.0 * median && high - upper > SKEWED_TAIL * (upper - median)
    }
}

impl ValueScale {
    pub fn guess(matrix: &StoredMatrix, values: &Quantiles) -> Result<Result<Self, ScaleDoubt>> {
        let [low, median, upper, high] = [0.01, 0.5, 0.9, 0.99].map(|share| values.at(share));
        let is_small = high.max(-low) < LARGEST_LOG;
        if values.has_negatives() {
            // Subtracting a background leaves negative intensities, but few and small ones.
            let is_background = median > 0.0 && -low < high / 2.0;
            return Ok(match (is_small, is_background) {
                (true, _) => Ok(Self::Log2),
                (false, true) => Ok(Self::Linear),
                (false, false) => Err(ScaleDoubt::LargeOfBothSigns),
            });
        }
        if matrix.description().whole {
            let are_counts = low < HIGHEST_COUNT_FILTER && !values.has_floor();
            return Ok(Ok(if are_counts { Self::Counts } else { Self::Linear }));
        }
        // A few raised genes among even logarithms make a tail too, but not a high one.
        let has_long_tail = high - upper > LONG_TAIL * (upper - median) && high > 3.0 * median;
        // Shares end at 1, and ratios lie around it.
        let is_relative = high <= 1.0 || median < 1.5 && !values.has_zeros();
        if is_small && high - low < WIDEST_LOGS && !has_long_tail && !is_relative {
            return Ok(Ok(Self::Log2));
        }
        Ok(mixed_scales(&matrix.column_stats()?).map_or(Ok(Self::Linear), Err))
    }
}

/// Codes for a missing value are often all nines, such as 999 or -99.
pub(super) fn is_all_nines(value: f32) -> bool {
    (2..10).any(|digits| value.abs() == (10f64.powi(digits) - 1.0) as f32)
}

/// A code for missing values may be too common for percentiles to pass over. It is all nines, and
/// further from the other values than those reach.
fn drop_codes(sorted: &mut Vec<f32>) {
    let (Some(&first), Some(&last)) = (sorted.first(), sorted.last()) else { return };
    let is_suspect = |value: f32| (value == first || value == last) && is_all_nines(value);
    let mut others = sorted.iter().copied().filter(|&value| !is_suspect(value));
    let (Some(low), Some(high)) = (others.next(), others.next_back()) else { return };
    let reach = low.abs().max(high.abs());
    sorted.retain(|value| (low - reach..=high + reach).contains(value));
}

/// A sample of logarithms is small and even. A faint one of intensities is small, but skewed.
fn mixed_scales(samples: &[Stats]) -> Option<ScaleDoubt> {
    let is_even = |sample: &Stats| sample.variance().sqrt() < sample.mean() / 2.0;
    let is_logs = |sample: &Stats| sample.max < WIDEST_LOGS && is_even(sample);
    let logs = samples.iter().position(|sample| is_logs(sample) && sample.mean() > 2.0)?;
    let mut means: Vec<f64> = samples.iter().map(Stats::mean).collect();
    // One wild cell can lift the mean of one sample.
    let highest = crate::matrix::largest(means.iter());
    means[highest] = 0.0;
    let intensities = means.iter().position(|&mean| mean > 4.0 * f64::from(WIDEST_LOGS))?;
    Some(ScaleDoubt::Mixed { logs, intensities })
}

/// It rounds towards the middle, so that even among few values the most extreme is not taken.
fn quantile(sorted: &[f32], share: f64) -> f32 {
    let place = share * sorted.len().saturating_sub(1) as f64;
    let place = if share < 0.5 { place.ceil() } else { place.floor() };
    sorted.get(place as usize).copied().unwrap_or(0.0)
}
