//! The recipe of logarithms at one depth, for the methods that need normal noise.
//!
//! Those methods hold their matrices in memory and take their predictions back to the user's units.
//! So they apply this recipe, and undo it, cell by cell.

use super::measured::{Measured, refuse_other_scale};
use super::recipe::{Recipe, Step};
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::preparation::{
    Depth, DepthRule, LEAST_GENES_FOR_DEPTH, Quantiles, Transform, ValueScale,
};

impl Recipe {
    /// None for values that are best left as they are: logarithms, and whatever lacks their tail.
    pub fn logs_suited_to(
        matrix: &StoredMatrix,
        input: Option<ValueScale>,
    ) -> Result<Option<Self>> {
        let values = Quantiles::of(matrix)?;
        let guess = ValueScale::guess(matrix, &values)?.ok();
        // Centred values have no logarithms, whatever the user says of their other matrices.
        let is_centred = values.has_negatives() && guess != Some(ValueScale::Linear);
        let are_shares = values.at(1.0) <= 1.0;
        let scale =
            input.or(guess.filter(|_| values.are_skewed() && !are_shares)).filter(|_| !is_centred);
        let Some(scale @ (ValueScale::Linear | ValueScale::Counts)) = scale else {
            return Ok(None);
        };
        let Measured { data, mut depth, .. } = Measured::leniently(matrix, Some(scale))?;
        let mut offset = data.faint as f32;
        if !data.has_zeros && scale == ValueScale::Linear {
            // Nothing need be added, if a stray zero is read as the least value above it.
            offset = 0.0;
            let reading = data.reading.with_floor(values.of_positive(0.0).max(f32::MIN_POSITIVE));
            depth = Depth::fit(matrix, reading, DepthRule::MeanLog)?.0;
        }
        depth.rescales = matrix.rows() >= LEAST_GENES_FOR_DEPTH;
        Ok(Some(Self::of_logs(matrix.names()?.genes, depth, offset)))
    }

    pub(super) fn of_logs(genes: Vec<String>, depth: Depth, offset: f32) -> Self {
        let steps = vec![Step::Depth(depth), Step::Transform(Transform::Log { offset })];
        Self { transpose: false, genes, steps }
    }

    /// Whether a recipe from a file is one of logarithms, on which the methods below can be called.
    pub fn is_of_logs(&self) -> bool {
        self.depth_and_offset().is_some_and(|(depth, offset)| {
            let has_logarithms =
                offset > 0.0 || offset == 0.0 && depth.reading.intensity(0.0) > 0.0;
            has_logarithms && depth.gene_means.len() == self.genes.len()
        })
    }

    /// What each sample of `matrix` is divided by. A refusal of its scale blames `option`.
    pub fn size_factors(&self, matrix: &StoredMatrix, option: &str) -> Result<Vec<f64>> {
        let (depth, _) = self.logs_steps();
        let size_factors = self.size_factors_by(depth, matrix, &matrix.names()?.genes)?;
        refuse_other_scale(depth.reading, matrix, &size_factors, option)?;
        let usable = |factor: f64| if depth.rescales && factor > 0.0 { factor } else { 1.0 };
        Ok(size_factors.into_iter().map(usable).collect())
    }

    /// A missing value stays NaN.
    pub fn log(&self, value: f32, size_factor: f64) -> f32 {
        let (depth, offset) = self.logs_steps();
        let intensity = f64::from(depth.reading.intensity(value)) / size_factor;
        Transform::Log { offset }.apply(intensity) as f32
    }

    pub fn undo_log(&self, log: f32, size_factor: f64) -> f32 {
        let (_, offset) = self.logs_steps();
        (Transform::Log { offset }.undo(log.into()) * size_factor) as f32
    }

    /// The logarithms of a whole matrix. A refusal of its scale blames `option`.
    pub fn logs(&self, matrix: &StoredMatrix, option: &str) -> Result<Dense> {
        let size_factors = self.size_factors(matrix, option)?;
        let log = |sample: usize, value: f64| self.log(value as f32, size_factors[sample]).into();
        Ok(matrix.to_dense()?.map(log))
    }

    /// The end of a sentence about some values: "were taken as counts, so ...".
    pub fn describe_logs(&self) -> String {
        let (depth, offset) = self.logs_steps();
        let (kind, level) = match depth.reading.scale {
            ValueScale::Counts => ("counts", "depth"),
            _ => ("intensities", "level"),
        };
        let evened = format!("the samples were brought to one {level} and ");
        let evened = if depth.rescales { &evened } else { "" };
        let offset = if offset > 0.0 { format!(" + {offset}") } else { String::new() };
        format!("were taken as {kind}, so {evened}log2(x{offset}) was used")
    }

    /// Whether something is added before the logarithm, as for counts and other values with zeros.
    pub fn has_offset(&self) -> bool {
        self.logs_steps().1 > 0.0
    }

    fn logs_steps(&self) -> (&Depth, f32) {
        self.depth_and_offset().expect("a recipe of logarithms")
    }

    fn depth_and_offset(&self) -> Option<(&Depth, f32)> {
        match &self.steps[..] {
            [Step::Depth(depth), Step::Transform(Transform::Log { offset })] => {
                Some((depth, *offset))
            }
            _ => None,
        }
    }
}
