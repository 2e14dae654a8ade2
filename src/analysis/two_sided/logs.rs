//! From a user's values to each gene's logarithms, centred on their mean.

use nalgebra::DMatrix;

use crate::analysis::values::{refuse_extreme, refuse_missing};
use crate::error::{Code, Error, Result};
use crate::matrix::{Dense, StoredMatrix};
use crate::options::Options;
use crate::stats::{mean, median};

pub const LEAST_MEAN_COUNT: f64 = 10.0;
/// Values that are all below this look like logarithms.
const USUAL_LOG: f32 = 30.0;
/// No number of the stored form has a larger logarithm.
const LARGEST_LOG: f32 = 128.0;

pub const INPUTS: [(&str, Input); 3] =
    [("linear", Input::Linear), ("log2", Input::Log2), ("counts", Input::Counts)];

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Linear,
    Log2,
    Counts,
}

pub struct Logs {
    /// Every gene by the samples.
    pub centred: DMatrix<f64>,
    /// The rows to test. The others are in one of the next two lists.
    pub tested: Vec<usize>,
    pub constant: Vec<usize>,
    pub scarce: Vec<usize>,
    /// With counts: what each sample was divided by, and how many genes told that.
    pub depths: Option<(Vec<f64>, usize)>,
}

impl Input {
    /// Refuses values that do not suit it, and to guess where a wrong guess would go unnoticed.
    pub fn checked(matrix: &StoredMatrix, options: &Options) -> Result<Self> {
        refuse_missing(matrix, "the test")?;
        let description = matrix.description();
        let input = match options.get::<&str>("input") {
            Some(_) => options.choice("input", &INPUTS),
            None => {
                let is_small = matrix.column_stats()?.iter().all(|sample| sample.max < USUAL_LOG);
                let (look, likely) = match description.negative {
                    1.. => ("some values are negative, like logarithms", "log2"),
                    0 if description.whole => {
                        ("all values are whole numbers, like counts", "counts")
                    }
                    0 if is_small => ("all values are under 30, like logarithms", "log2"),
                    0 => ("", ""),
                };
                if !look.is_empty() {
                    let message = format!(
                        "{look}; set `input` to {likely} if they are, or to linear if they are intensities"
                    );
                    return Err(Error::new(Code::UnsuitableData, message).for_option("input"));
                }
                Self::Linear
            }
        };
        let checked = match input {
            Self::Linear => refuse_extreme(
                matrix,
                |x| x <= 0.0,
                "has no logarithm; set `input` to counts or log2, or raise intensities to a positive floor",
            ),
            Self::Log2 => refuse_extreme(
                matrix,
                |x| x.abs() > LARGEST_LOG,
                "is too large for a log2; set `input` to linear or counts",
            ),
            Self::Counts => refuse_extreme(
                matrix,
                |x| x < 0.0,
                "is no count; if the values are logarithms, set `input` to log2",
            ),
        };
        checked.map(|()| input).map_err(|error| error.for_option("input"))
    }
}

impl Logs {
    pub fn of(values: &Dense, input: Input) -> Result<Self> {
        let depths = (input == Input::Counts).then(|| size_factors(values)).transpose()?;
        let centred = DMatrix::zeros(values.rows(), values.columns());
        let mut logs =
            Self { centred, tested: Vec::new(), constant: Vec::new(), scarce: Vec::new(), depths };
        for (gene, row) in values.each_row().enumerate() {
            let depth =
                |sample: usize| logs.depths.as_ref().map_or(1.0, |(depths, _)| depths[sample]);
            let x: Vec<f64> =
                row.iter().enumerate().map(|(sample, &x)| f64::from(x) / depth(sample)).collect();
            let log = |&x: &f64| match input {
                Input::Linear => x.log2(),
                Input::Log2 => x,
                Input::Counts => (x + 1.0).log2(),
            };
            let y: Vec<f64> = x.iter().map(log).collect();
            // Dividing by the depths can leave rounding errors in a constant.
            let is_constant = y.iter().all(|other| (other - y[0]).abs() <= 1e-12 * y[0].abs());
            if !is_constant {
                let centre = mean(&y);
                logs.centred.row_mut(gene).iter_mut().zip(&y).for_each(|(z, y)| *z = y - centre);
            }
            match is_constant {
                _ if input == Input::Counts && mean(&x) < LEAST_MEAN_COUNT => {
                    logs.scarce.push(gene)
                }
                true => logs.constant.push(gene),
                false => logs.tested.push(gene),
            }
        }
        if logs.tested.is_empty() {
            let message = format!(
                "no gene can be tested: {} are constant, and {} have a mean count under {LEAST_MEAN_COUNT}; check `input`",
                logs.constant.len(),
                logs.scarce.len()
            );
            return Err(Error::new(Code::UnsuitableData, message));
        }
        Ok(logs)
    }

    /// The factor by which most genes are higher in one group than in another, if that is plain.
    pub fn common_shift(&self, groups: &[usize]) -> Option<f64> {
        let level = |sample: usize| {
            median(
                &mut self
                    .tested
                    .iter()
                    .map(|&gene| self.centred[(gene, sample)])
                    .collect::<Vec<_>>(),
            )
        };
        let mut levels = vec![Vec::new(); groups.iter().max()? + 1];
        groups.iter().enumerate().for_each(|(sample, &group)| levels[group].push(level(sample)));
        let means: Vec<f64> = levels.iter().map(|own| mean(own)).collect();
        let squares = levels
            .iter()
            .zip(&means)
            .flat_map(|(own, mean)| own.iter().map(move |level| (level - mean).powi(2)));
        let within = (squares.sum::<f64>() / (groups.len() - means.len()) as f64).sqrt();
        let gap = means.iter().copied().fold(f64::MIN, f64::max)
            - means.iter().copied().fold(f64::MAX, f64::min);
        (self.tested.len() >= 100 && gap > 0.4 && gap > 2.0 * within).then(|| gap.exp2())
    }
}

/// Anders and Huber (2010): the median, over genes with no zero, of a sample's count against the
/// gene's geometric mean.
fn size_factors(counts: &Dense) -> Result<(Vec<f64>, usize)> {
    let ln = |&count: &f32| f64::from(count).ln();
    let usable = counts.each_row().filter(|row| row.iter().all(|&count| count > 0.0));
    let usable: Vec<(&[f32], f64)> =
        usable.map(|row| (row, row.iter().map(ln).sum::<f64>() / row.len() as f64)).collect();
    if usable.is_empty() {
        let message = "every gene has a count of 0 in some sample, so the samples' depths cannot be compared; remove nearly empty samples, \
            or normalise the counts yourself and set `input` to log2";
        return Err(Error::new(Code::UnsuitableData, message).for_option("input"));
    }
    let factor = |sample: usize| {
        median(&mut usable.iter().map(|(row, mean)| ln(&row[sample]) - mean).collect::<Vec<_>>())
            .exp()
    };
    Ok(((0..counts.columns()).map(factor).collect(), usable.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_taken_out_and_scarce_genes_are_set_aside() {
        let counts = Dense::new(2, vec![10.0, 40.0, 50.0, 200.0, 0.0, 3.0, 63.5, 62.0]);
        let logs = Logs::of(&counts, Input::Counts).unwrap();
        let (depths, genes) = logs.depths.unwrap();
        assert!((depths[0] - 0.5).abs() < 1e-12 && (depths[1] - 2.0).abs() < 1e-12 && genes == 3);
        assert_eq!((logs.constant, logs.scarce, logs.tested), (vec![0, 1], vec![2], vec![3]));
        assert!((logs.centred[(3, 0)] - 1.0).abs() < 1e-12);
    }
}
