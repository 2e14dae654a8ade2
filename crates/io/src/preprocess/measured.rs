//! A matrix whose scale is settled, by the user or from its values, and whose samples have size factors.

use super::positive::refuse_negative;
use crate::error::{Error, Result, quoted};
use crate::matrix::{Description, StoredMatrix};
use crate::method::preparation::{Depth, Intensities, Quantiles, Reading, ScaleDoubt, ValueScale};
use crate::options::{choice, options};
use crate::stats::median;

/// 2 to this power leaves room to add values up.
const LARGEST_LOG: f32 = 100.0;
/// New samples are refused if their scale looks different and their size factors are off by this much.
const FAR_LEVEL: f64 = 8.0;

pub const VALUE_SCALES: [(&str, ValueScale); 3] =
    [("linear", ValueScale::Linear), ("log2", ValueScale::Log2), ("counts", ValueScale::Counts)];

options! {
    pub struct PrepareOptions() {
        /// With auto, logarithms, intensities and counts are told apart and prepared for you. With
        /// none, the values are fitted as they are. A step of preprocessing that changes the
        /// values implies none; a choice of genes, or `transpose`, does not.
        is_automatic: bool = choice("prepare", &[("auto", true), ("none", false)]).or(true),
        /// What the values are, if the guess is wrong: intensities or ratios, their logarithms, or
        /// counts.
        input: Option<ValueScale> = choice("input", &VALUE_SCALES),
    }
}

pub struct Measured {
    pub data: Intensities,
    pub depth: Depth,
    pub size_factors: Vec<f64>,
    pub(super) is_guessed: bool,
}

impl Measured {
    /// For an analysis that takes any values, and so refuses none for their scale.
    pub fn leniently(matrix: &StoredMatrix, input: Option<ValueScale>) -> Result<Self> {
        PrepareOptions { is_automatic: false, input }.measure(matrix)
    }
}

impl PrepareOptions {
    /// Refuses what the description alone can show.
    pub fn check(&self, matrix: &Description) -> Result<()> {
        if self.input != Some(ValueScale::Counts) {
            return Ok(());
        }
        let remedy = "these are no counts, so set `input` to log2 or linear";
        refuse_negative(matrix, remedy).map_err(|error| error.for_option("input"))
    }

    /// Where the values are fitted as they are, a scale that cannot be told is taken as linear.
    pub fn measure(&self, matrix: &StoredMatrix) -> Result<Measured> {
        let values = Quantiles::of(matrix)?;
        let scale = match self.input {
            Some(given) => given,
            None if self.is_automatic => guess_scale(matrix, &values)?,
            None => ValueScale::guess(matrix, &values)?.unwrap_or(ValueScale::Linear),
        };
        let high = values.at(0.99);
        if scale == ValueScale::Log2 && high > LARGEST_LOG {
            let message = format!(
                "`input` is log2, but one value in a hundred is {high} or more, which is too large \
                 for a logarithm; set `input` to linear or counts"
            );
            return Err(Error::unsuitable(message).for_option("input"));
        }
        let data = Intensities::of(matrix, scale, &values)?;
        let (depth, size_factors) = Depth::fit(matrix, data.reading, data.reading.depth_rule())?;
        Ok(Measured { data, depth, size_factors, is_guessed: self.input.is_none() })
    }
}

/// Refuses values whose scale cannot be told.
pub fn guess_scale(matrix: &StoredMatrix, values: &Quantiles) -> Result<ValueScale> {
    match ValueScale::guess(matrix, values)? {
        Ok(scale) => Ok(scale),
        Err(doubt) => Err(refusal(doubt, matrix, values)?),
    }
}

/// Refuses new samples, with these `size_factors`, that are logarithms where a fit's were not, or the
/// other way round.
pub(super) fn refuse_other_scale(
    reading: Reading,
    matrix: &StoredMatrix,
    size_factors: &[f64],
    option: &str,
) -> Result<()> {
    let was_logs = reading.scale == ValueScale::Log2;
    let guess = ValueScale::guess(matrix, &Quantiles::of(matrix)?)?;
    let differs = guess.is_ok_and(|scale| (scale == ValueScale::Log2) != was_logs);
    let level = median(&mut size_factors.to_vec());
    if !differs || (FAR_LEVEL.recip()..FAR_LEVEL).contains(&level) {
        return Ok(());
    }
    let message = if was_logs {
        "the model was fitted to logarithms, but the new values look like intensities or counts; \
         take their logarithms in the same way"
    } else {
        "the model was fitted to intensities or counts, but the new values look like logarithms; \
         give them as they were before those were taken"
    };
    Err(Error::unsuitable(message).for_option(option))
}

fn refusal(doubt: ScaleDoubt, matrix: &StoredMatrix, values: &Quantiles) -> Result<Error> {
    let message = match doubt {
        ScaleDoubt::LargeOfBothSigns => format!(
            "the scale of the values cannot be told: they run from about {} to {}, which is too \
             far below 0 for intensities and too large for logarithms; give the values as they \
             were before any centring, or set `input` to linear to read the negative ones as 0",
            values.at(0.01),
            values.at(0.99)
        ),
        ScaleDoubt::Mixed { logs, intensities } => {
            let samples = matrix.names()?.samples;
            format!(
                "the scale of the values cannot be told: sample {} looks like logarithms, but {} \
                 like intensities; put all samples on one scale, or set `input` to the one that \
                 they are on",
                quoted(&samples[logs]),
                quoted(&samples[intensities])
            )
        }
    };
    Ok(Error::unsuitable(message).for_option("input"))
}
