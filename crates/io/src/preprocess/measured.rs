//! A matrix whose scale is settled, by the user or from its values, and whose samples have size factors.

use super::positive::refuse_negative;
use crate::error::{Error, Result, quoted};
use crate::matrix::{Description, Scratch, StoredMatrix};
use crate::method::preparation::{
    Depth, DepthRule, Intensities, Quantiles, Reading, ScaleDoubt, ValueKind, ValueScale,
    counts_behind, thinned,
};
use crate::options::{choice, options};
use crate::stats::median;

/// 2 to this power leaves room to add values up.
const LARGEST_LOG: f32 = 100.0;
/// New samples are refused if their scale looks different and their size factors are off by this much.
const FAR_LEVEL: f64 = 8.0;

pub const VALUE_SCALES: [(&str, ValueScale); 3] =
    [("linear", ValueScale::Linear), ("log2", ValueScale::Log2), ("counts", ValueScale::Counts)];

const VALUE_KINDS: [(&str, ValueKind); 6] = [
    ("linear", ValueKind::Intensities),
    ("log2", ValueKind::Logarithms),
    ("counts", ValueKind::Counts),
    ("shares", ValueKind::Shares),
    ("z-scores", ValueKind::ZScores),
    ("ct", ValueKind::Cycles),
];
const MAY_BE_CYCLES: &str = "the values could be Ct values from qPCR, in which more means less \
    expression, or they could be logarithms, in which more means more; set `input` to ct or to log2";

options! {
    pub struct PrepareOptions() {
        /// With auto, the values are prepared for you, and the classes come from runs that see
        /// different genes. With none, all genes are fitted as they are, as in Brunet et al. (2004).
        /// A step of preprocessing that changes the
        /// values implies none; a choice of genes, or `transpose`, does not.
        is_automatic: bool = choice("prepare", &[("auto", true), ("none", false)]).or(true),
        /// What the values are, if the guess is wrong: intensities or ratios, their logarithms,
        /// counts, shares such as methylation betas, z-scores of each gene, or Ct values from qPCR.
        input: Option<ValueKind> = choice("input", &VALUE_KINDS),
    }
}

pub struct Measured {
    pub data: Intensities,
    pub kind: ValueKind,
    pub depth: Depth,
    /// They are all 1, or 0 for an empty sample, if the kind has no depth.
    pub size_factors: Vec<f64>,
    pub(super) is_guessed: bool,
}

impl Measured {
    /// For an analysis that takes any values, and so refuses none for their scale.
    pub fn leniently(matrix: &StoredMatrix, input: Option<ValueScale>) -> Result<Self> {
        let values = Quantiles::of(matrix)?;
        let guess =
            || Result::<_>::Ok(ValueScale::guess(matrix, &values)?.unwrap_or(ValueScale::Linear));
        let kind = input.map_or_else(guess, Ok)?.into();
        let data = intensities(matrix, kind, &values)?;
        let (depth, size_factors) = Depth::fit(matrix, data.reading, data.reading.depth_rule())?;
        Ok(Self { data, kind, depth, size_factors, is_guessed: input.is_none() })
    }

    /// Thins counts to about one depth, and so too values that are plainly counts over their totals.
    /// It gives none for other values, or if the depths are even.
    pub fn thinned(&self, scratch: Scratch) -> Result<Option<Self>> {
        let as_counts = |counts: StoredMatrix| {
            PrepareOptions { is_automatic: true, input: Some(ValueKind::Counts) }.measure(&counts)
        };
        match self.kind {
            ValueKind::Counts => {
                thinned(&self.data.matrix, &self.size_factors, scratch)?.map(as_counts).transpose()
            }
            ValueKind::Shares | ValueKind::Intensities if self.data.has_zeros => {
                let counts =
                    counts_behind(&self.data.matrix, scratch)?.map(as_counts).transpose()?;
                counts.map_or(Ok(None), |counts| counts.thinned(scratch))
            }
            _ => Ok(None),
        }
    }

    fn of(matrix: &StoredMatrix, kind: ValueKind, values: &Quantiles) -> Result<Self> {
        let data = intensities(matrix, kind, values)?;
        let (mut depth, mut size_factors) = match kind {
            ValueKind::Counts => Depth::fit_to_usual_genes(matrix, data.reading)?,
            ValueKind::Shares => Depth::fit(matrix, data.reading, DepthRule::Sum)?,
            _ => Depth::fit(matrix, data.reading, DepthRule::SumOfRoots)?,
        };
        if !kind.has_depth() {
            depth.rescales = false;
            size_factors.iter_mut().for_each(|factor| *factor = f64::from(*factor > 0.0));
        }
        Ok(Self { data, kind, depth, size_factors, is_guessed: false })
    }
}

impl PrepareOptions {
    /// Refuses what the description alone can show.
    pub fn check(&self, matrix: &Description) -> Result<()> {
        if self.input == Some(ValueKind::Cycles) && !self.is_automatic {
            let message = "only the automatic preparation turns Ct values into expression; leave out \
                           `prepare` and the other steps, or give 40 - Ct in their place";
            return Err(Error::bad_option("input", message));
        }
        if !matches!(self.input, Some(ValueKind::Counts | ValueKind::Shares)) {
            return Ok(());
        }
        let remedy = "these are no counts or shares, so set `input` to log2 or linear";
        refuse_negative(matrix, remedy).map_err(|error| error.for_option("input"))
    }

    /// Where the values are fitted as they are, a scale that cannot be told is taken as linear.
    pub fn measure(&self, matrix: &StoredMatrix) -> Result<Measured> {
        let values = Quantiles::of(matrix)?;
        if let Some(kind) = self.input {
            return Measured::of(matrix, kind, &values);
        }
        let scale = if self.is_automatic {
            guess_scale(matrix, &values)?
        } else {
            ValueScale::guess(matrix, &values)?.unwrap_or(ValueScale::Linear)
        };
        let kind = match ValueKind::guess(matrix, &values, scale)? {
            ValueKind::Cycles if self.is_automatic => {
                return Err(Error::unsuitable(MAY_BE_CYCLES).for_option("input"));
            }
            ValueKind::Cycles => ValueKind::Logarithms,
            kind => kind,
        };
        Ok(Measured { is_guessed: true, ..Measured::of(matrix, kind, &values)? })
    }
}

fn intensities(matrix: &StoredMatrix, kind: ValueKind, values: &Quantiles) -> Result<Intensities> {
    let high = values.at(0.99);
    if kind.scale() == ValueScale::Log2 && high > LARGEST_LOG {
        let message = format!(
            "`input` says that the values are on a logarithmic scale, but one in a hundred is \
                 {high} or more, which is too large for a logarithm; set `input` to linear or counts"
        );
        return Err(Error::unsuitable(message).for_option("input"));
    }
    Intensities::of(matrix, kind, values)
}

/// What the automatic preparation calls a kind of value, and what it does to it.
pub(super) fn describe(kind: ValueKind) -> (&'static str, &'static str) {
    match kind {
        ValueKind::Intensities => {
            ("intensities", "the samples are brought to one level, and logarithms are taken")
        }
        ValueKind::Logarithms => ("logarithms", "the samples are brought to one level"),
        ValueKind::Counts => {
            ("counts", "the samples are brought to one depth, and logarithms are taken")
        }
        ValueKind::Shares => (
            "shares, such as abundances or methylation betas",
            "each sample keeps its own level, and logarithms are taken",
        ),
        ValueKind::ZScores => ("z-scores of each gene", "each sample keeps its own level"),
        ValueKind::Cycles => {
            ("Ct values", "they are turned into 40 - Ct, and the samples are brought to one level")
        }
    }
}

/// Ends a sentence about some values with what the automatic preparation did to them.
pub fn describe_for_paper(kind: ValueKind) -> String {
    let (kind, done) = describe(kind);
    format!(
        "were taken as {kind}, so {}.",
        done.replace(" are ", " were ").replace(" keeps ", " kept ")
    )
}

/// Whether new samples with these `size_factors` are in quite other units than a fit's were.
pub(super) fn are_far_off(size_factors: &[f64]) -> bool {
    !(FAR_LEVEL.recip()..FAR_LEVEL).contains(&median(&mut size_factors.to_vec()))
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
    if !differs || !are_far_off(size_factors) {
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
