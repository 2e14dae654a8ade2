//! Which genes to fit, and how many it takes to tell samples apart where most cells are 0.

use serde::{Deserialize, Serialize};

/// The mean sample needs this many values above 0. Shallow cells take thousands of genes for that.
const LEAST_ENTRIES: usize = 75;

/// A gene of a prepared matrix, in a list that falls by how much the genes vary.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RankedGene {
    pub row: usize,
    /// What clipping subtracted from its values.
    pub floor: f32,
    pub mean: f32,
    /// How many of its cells are not 0.
    pub entries: usize,
}

/// The `count` `candidates` with the highest `scores`, in the order of the matrix.
pub fn top_genes(
    scores: &[f64],
    candidates: impl Iterator<Item = usize>,
    count: usize,
) -> Vec<usize> {
    let mut genes = Vec::from_iter(candidates);
    genes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    genes.truncate(count);
    genes.sort_unstable();
    genes
}

/// At least `least` of the leading genes, and as many more as fill the `samples`. Each of `entries`
/// counts a gene's cells that are not 0.
pub fn genes_needed(entries: impl Iterator<Item = usize>, least: usize, samples: usize) -> usize {
    let mut genes = 0;
    let mut filled = 0;
    for count in entries {
        if genes >= least && filled >= LEAST_ENTRIES * samples {
            break;
        }
        genes += 1;
        filled += count;
    }
    genes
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

#[cfg(test)]
mod tests {
    #[test]
    fn sparser_genes_are_needed_in_greater_number() {
        let needed = |each: usize| super::genes_needed(std::iter::repeat_n(each, 5000), 250, 100);
        assert_eq!([needed(100), needed(5), needed(1)], [250, 1500, 5000]);
    }
}
