//! One cell or sample that outweighs the rest, so that a fit of the values is mostly a fit of it.

use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix, largest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dominant {
    Cell {
        gene: usize,
        sample: usize,
        value: f32,
    },
    /// One sample, with its share of the matrix's sum.
    Sample {
        sample: usize,
        share: f64,
    },
}

impl Dominant {
    /// Looks for one in a matrix with no negative value. The divergence weighs by sums, and least
    /// squares by sums of squares, so either can tell.
    ///
    /// Each test asks for a large share of the whole, and for many times the mean of the others,
    /// since among a few parts an ordinary one has a large share. The multiple for squares is the
    /// square of that for sums.
    pub fn of(matrix: &StoredMatrix) -> Result<Option<Self>> {
        let samples = matrix.column_stats()?;
        let sums: Vec<f64> = samples.iter().map(|sample| sample.sum).collect();
        let squares: Vec<f64> = samples.iter().map(Stats::sum_of_squares).collect();
        let [sum, all_squares] = [&sums, &squares].map(|parts| parts.iter().sum::<f64>());

        let sample = largest(samples.iter().map(|sample| sample.max));
        let value = samples[sample].max;
        let share = f64::from(value).powi(2) / all_squares;
        // Otherwise it is one of several in a sample that dominates.
        let is_alone = f64::from(value).powi(2) > 0.75 * squares[sample];
        if is_alone && share > 0.25 && times_the_others(share, matrix.description().nonzero) > 100.0
        {
            let gene = largest(matrix.row_stats()?.iter().map(|gene| gene.max));
            let sample = largest(matrix.select(&[gene])?.values().iter().map(|x| x.max(0.0)));
            return Ok(Some(Self::Cell { gene, sample, value }));
        }
        let count = samples.iter().filter(|sample| !sample.is_empty()).count() as u64;
        let outweighs = |&sample: &usize| {
            let (of_sum, of_squares) = (sums[sample] / sum, squares[sample] / all_squares);
            of_sum > 0.25 && times_the_others(of_sum, count) > 5.0
                || of_squares > 0.5 && times_the_others(of_squares, count) > 25.0
        };
        let sample = (0..samples.len()).find(outweighs);
        Ok(sample.map(|sample| Self::Sample { sample, share: sums[sample] / sum }))
    }
}

/// Gives how many times the mean of the others one of `count` parts is, if it has this share.
fn times_the_others(share: f64, count: u64) -> f64 {
    share / (1.0 - share) * (count as f64 - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Dense;

    #[test]
    fn only_a_cell_or_sample_far_above_the_rest_dominates() {
        let dominant = |value: fn(usize, usize) -> f32| {
            Dominant::of(&StoredMatrix::from_dense(&Dense::from_fn(50, 11, value)).unwrap())
                .unwrap()
        };
        assert_eq!(dominant(|i, j| (1 + i * (j + 3)) as f32), None);
        let deep = dominant(|_, j| if j == 4 { 10.0 } else { 1.0 });
        assert_eq!(deep, Some(Dominant::Sample { sample: 4, share: 0.5 }));
        let wild = dominant(|i, j| if (i, j) == (7, 2) { 99.0 } else { 1.0 });
        assert_eq!(wild, Some(Dominant::Cell { gene: 7, sample: 2, value: 99.0 }));
    }
}
