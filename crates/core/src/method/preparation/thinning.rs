//! Counts as they would be if the deep samples had been read less deeply.
//!
//! Dividing by the depth evens the means, but a shallow sample stays noisier and has more zeros, so
//! shallow samples look like a class. Keeping each read with a fixed chance evens those out too.

use rand::RngExt;
use rand_distr::Binomial;

use crate::error::Result;
use crate::matrix::{Entry, Scratch, StoredMatrix, Writer};
use crate::stats::random_stream;

/// Samples may stay this many times as deep as the shallow ones, which makes no class.
const TOLERATED: f64 = 2.0;
/// This share of the samples, and at least one, may be failures that the rest are not brought down to.
const FAILED_SHARE: f64 = 0.02;

/// A value counts as a whole number of reads if it is this near to one, which allows for rounding.
const NEARLY_WHOLE: f32 = 0.1;

/// Gives the counts behind relative abundances or counts per million, where they can be told: each
/// sample's least value above 0 is then one read, and its other low values are multiples of that.
pub fn counts_behind(values: &StoredMatrix, scratch: Scratch) -> Result<Option<StoredMatrix>> {
    let mut one_read = vec![f32::MAX; values.columns()];
    values.scan_entries(0..values.rows(), |_, entries| {
        for entry in entries {
            let least = &mut one_read[entry.column as usize];
            *least = least.min(entry.value);
        }
        Ok(())
    })?;
    let (mut low, mut whole) = (0, 0);
    values.scan_entries(0..values.rows(), |_, entries| {
        let reads = entries.iter().map(|entry| entry.value / one_read[entry.column as usize]);
        for reads in reads.filter(|reads| (1.5..10.5).contains(reads)) {
            low += 1;
            whole += usize::from((reads - reads.round()).abs() < NEARLY_WHOLE);
        }
        Ok(())
    })?;
    // A fifth would be near a whole number by chance.
    if values.description().negative > 0 || 2 * whole <= low.max(values.columns()) {
        return Ok(None);
    }
    values.changed(|_, sample, value| value / one_read[sample], scratch).map(Some)
}

/// None where the depths are even enough. The draws are fixed, so no seed changes them.
pub fn thinned(
    counts: &StoredMatrix,
    size_factors: &[f64],
    scratch: Scratch,
) -> Result<Option<StoredMatrix>> {
    let mut depths = Vec::from_iter(size_factors.iter().copied().filter(|&depth| depth > 0.0));
    depths.sort_by(f64::total_cmp);
    let Some(shallow) = depths.get((FAILED_SHARE * depths.len() as f64).ceil() as usize) else {
        return Ok(None);
    };
    let chances =
        Vec::from_iter(size_factors.iter().map(|depth| (TOLERATED * shallow / depth).min(1.0)));
    if chances.iter().all(|&chance| chance == 1.0) {
        return Ok(None);
    }
    let file = tempfile::tempfile_in(scratch.folder)?;
    let mut writer = Writer::new(file, counts.storage(), counts.columns(), None)?;
    let mut random = random_stream(0, 0, 0);
    let mut row = Vec::new();
    counts.scan_entries(0..counts.rows(), |_, entries| {
        let mut thin = |entry: &Entry| match chances[entry.column as usize] {
            chance if chance == 1.0 || entry.value.is_nan() => *entry,
            chance => {
                let law = Binomial::new(entry.value.round() as u64, chance).expect("a chance");
                Entry { value: random.sample(law) as f32, ..*entry }
            }
        };
        row.clear();
        row.extend(entries.iter().map(&mut thin).filter(|entry| entry.value != 0.0));
        writer.push_entries(None, &row).and(scratch.control.check())
    })?;
    writer.finish(None, "thinned", Vec::new()).map(Some)
}
