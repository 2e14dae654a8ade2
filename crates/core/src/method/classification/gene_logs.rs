//! The logarithms on which samples are compared, to tell whether they have classes.
//!
//! One normal population must stay normal here. So nothing is added before taking logarithms unless
//! there are zeros. A floor bends the cloud, so genes that touch it are left out, unless they are
//! plainly on in some samples and off in the others.

use nalgebra::DMatrix;

use crate::error::Result;
use crate::matrix::{Description, Entry};
use crate::method::preparation::{Intensities, ValueScale, genes_needed, spread_of_logs};
use crate::stats::mean;

/// Analysts usually compare samples on about this many genes. More would add mostly noise.
const USUAL_GENES: usize = 1000;
/// Sparse data needs more genes, up to this many.
const MOST_GENES: usize = 10_000;
/// If fewer genes are seen in every sample, so many of the most often seen stand in.
const LEAST_CANDIDATES: usize = 250;
/// A gene is switched if it jumps this many times from off to on. A normal one seldom does.
const LEAST_SWITCH: f64 = 2.5;

/// The most variable genes by `samples`, centred. Each sample's mean is taken out too, unless it is a
/// finding. A missing or wild cell is its gene's mean. `size_factors` has all the samples of the matrix.
pub fn gene_logs(
    data: &Intensities,
    size_factors: &[f64],
    samples: &[usize],
) -> Result<DMatrix<f64>> {
    let mut places = vec![None; size_factors.len()];
    for (place, &sample) in samples.iter().enumerate() {
        places[sample] = Some(place);
    }
    let is_counts = data.reading.scale == ValueScale::Counts;
    let offset = match (is_counts, data.has_zeros) {
        (true, _) => 1.0,
        (false, true) => data.faint,
        (false, false) => 0.0,
    };
    // Without an offset, a stray zero is as good as missing.
    let zero = if offset > 0.0 { offset } else { f64::NAN };
    let least_seen = if is_counts { data.faint as f32 } else { 0.0 };
    let is_among = |entry: &&Entry| places[entry.column as usize].is_some();
    let intensity = |entry: &Entry| f64::from(entry.value) / size_factors[entry.column as usize];
    let evened = |entry: &Entry| intensity(entry) + offset;

    let mut genes = Vec::new();
    data.scan(|gene, entries| {
        let values = entries.iter().filter(is_among);
        let entries = values.clone().count();
        let zeros = if offset > 0.0 { samples.len() - entries } else { 0 };
        let faint = values.clone().filter(|entry| entry.value < least_seen).count();
        let spread = spread_of_logs(values.clone().map(evened), zeros, zero);
        let unseen = zeros + faint;
        let is_switched = unseen > 0 && has_step(values.map(intensity), zeros, data.faint);
        genes.push(Gene { gene, entries, unseen, is_switched, spread });
        Ok(())
    })?;
    let chosen = choose(genes, samples.len());

    let mut logs = DMatrix::from_element(chosen.len(), samples.len(), zero.ln());
    data.scan_rows(&chosen, |row, entries| {
        for entry in entries {
            if let Some(place) = places[entry.column as usize] {
                logs[(row, place)] = evened(entry).ln();
            }
        }
    })?;
    centre_genes(&mut logs);
    if !data.has_real_levels {
        logs.column_iter_mut().for_each(|mut sample| sample.add_scalar_mut(-sample.mean()));
    }
    Ok(logs)
}

/// How many genes [`gene_logs`] gives at most.
pub fn most_genes(matrix: &Description) -> usize {
    matrix.rows.min(if matrix.is_sparse() { MOST_GENES } else { USUAL_GENES })
}

struct Gene {
    gene: usize,
    /// In how many samples it is not 0, and in how many too faint to count as seen.
    entries: usize,
    unseen: usize,
    is_switched: bool,
    spread: f64,
}

/// Whether the values jump by `LEAST_SWITCH`, with two samples or more on each side.
fn has_step(values: impl Iterator<Item = f64>, zeros: usize, faint: f64) -> bool {
    let mut sorted = vec![0.0; zeros.min(2)];
    sorted.extend(values.filter(|value| !value.is_nan()));
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.windows(4).any(|four| four[2] + faint > LEAST_SWITCH * (four[1] + faint))
}

fn choose(mut genes: Vec<Gene>, samples: usize) -> Vec<usize> {
    let needed =
        |genes: &[Gene], least| genes_needed(genes.iter().map(|gene| gene.entries), least, samples);
    genes.retain(|gene| gene.entries > 0 && gene.spread > 0.0);
    genes.sort_by_key(|gene| gene.unseen);
    let most_unseen =
        genes[..needed(&genes, LEAST_CANDIDATES)].last().map_or(0, |gene| gene.unseen);
    genes.retain(|gene| gene.unseen <= most_unseen || gene.is_switched);
    genes.sort_by(|a, b| b.spread.total_cmp(&a.spread));
    genes.truncate(needed(&genes, USUAL_GENES).min(MOST_GENES));
    let mut chosen: Vec<usize> = genes.iter().map(|gene| gene.gene).collect();
    chosen.sort_unstable();
    chosen
}

/// A missing cell becomes 0, which is its gene's mean.
fn centre_genes(logs: &mut DMatrix<f64>) {
    for mut gene in logs.row_iter_mut() {
        let known: Vec<f64> = gene.iter().copied().filter(|log| log.is_finite()).collect();
        let mean = mean(&known);
        gene.apply(|log| *log = if log.is_finite() { *log - mean } else { 0.0 });
    }
}
