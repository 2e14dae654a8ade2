//! A gene's count, sum and sum of squares in each class of samples.

use crate::error::Result;
use crate::matrix::{Entry, StoredMatrix};

/// Missing cells do not count.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Sums {
    /// Shows `visit` each gene's sums in each of `rank` classes, of what `read` makes of its entries.
    pub fn scan(
        matrix: &StoredMatrix,
        classes: &[Option<usize>],
        rank: usize,
        read: impl Fn(&Entry) -> f32,
        mut visit: impl FnMut(usize, &[Self]),
    ) -> Result<()> {
        // One more class takes the samples that have none.
        let places = Vec::from_iter(classes.iter().map(|class| class.unwrap_or(rank)));
        let mut empty = vec![Self::default(); rank + 1];
        places.iter().for_each(|&class| empty[class].count += 1.0);
        let mut sums = empty.clone();
        matrix.scan_entries(0..matrix.rows(), |gene, entries| {
            sums.copy_from_slice(&empty);
            for entry in entries {
                let (class, value) =
                    (&mut sums[places[entry.column as usize]], f64::from(read(entry)));
                if value.is_nan() {
                    class.count -= 1.0;
                } else {
                    class.sum += value;
                    class.squares += value * value;
                }
            }
            visit(gene, &sums[..rank]);
            Ok(())
        })
    }

    pub fn total<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        parts.into_iter().fold(Self::default(), |total, part| Self {
            count: total.count + part.count,
            sum: total.sum + part.sum,
            squares: total.squares + part.squares,
        })
    }

    /// NaN without a value.
    pub fn mean(&self) -> f64 {
        self.sum / self.count
    }

    /// The sum of squares about the mean.
    pub fn deviance(&self) -> f64 {
        (self.squares - self.sum * self.sum / self.count.max(1.0)).max(0.0)
    }
}
