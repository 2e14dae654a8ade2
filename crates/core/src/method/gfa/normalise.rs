//! Centres and scales the views, and keeps what it takes to undo that.

use serde::{Deserialize, Serialize};

use super::data::Side;
use crate::kernel::Isa;

/// What shares a standard deviation. Each feature is centred first.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Normalisation {
    #[serde(rename = "scaleOverall")]
    Overall,
    #[serde(rename = "scaleSources")]
    Views,
    #[serde(rename = "scaleFeatures")]
    Features,
    #[serde(rename = "center")]
    CentreOnly,
}

/// What undoes the normalisation of one side: value = normalised x deviation + mean.
#[derive(Clone, Serialize, Deserialize)]
pub struct Constants {
    /// Each feature's mean, and then its deviation.
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    /// In two modes, the first view also has a mean and a deviation for each sample.
    #[serde(skip)]
    crossing: Option<Crossing>,
}

#[derive(Clone)]
struct Crossing {
    /// How many features it covers.
    features: usize,
    means: Vec<f64>,
    deviations: Vec<f64>,
}

impl Normalisation {
    /// The priors suit only views of like size, so those that differ over threefold are evened out.
    pub fn suited_to(isa: Isa, side: &Side) -> Self {
        let varying = || side.view_variances(isa).into_iter().filter(|&variance| variance > 0.0);
        let least = varying().fold(f64::MAX, f64::min);
        let most = varying().fold(0.0, f64::max);
        if most > 9.0 * least { Self::Views } else { Self::Overall }
    }
}

impl Constants {
    /// Gives the mean and the deviation of a cell.
    pub fn of(&self, sample: usize, feature: usize) -> (f64, f64) {
        let (mean, deviation) = (self.means[feature], self.deviations[feature]);
        match &self.crossing {
            Some(by) if feature < by.features => {
                (mean + by.means[sample], deviation * by.deviations[sample])
            }
            _ => (mean, deviation),
        }
    }

    pub fn undo(&self, sample: usize, feature: usize, value: f64) -> f32 {
        let (mean, deviation) = self.of(sample, feature);
        (value * deviation + mean) as f32
    }

    pub fn apply(&self, side: &Side) -> Side {
        let mut side = side.clone();
        for sample in 0..side.values.rows() {
            for (feature, cell) in side.values.row_mut(sample).iter_mut().enumerate() {
                let (mean, deviation) = self.of(sample, feature);
                *cell = ((f64::from(*cell) - mean) / deviation) as f32;
            }
        }
        side
    }

    /// Gives the count, sum and sum of squares of each feature's normalised cells.
    fn moments(&self, side: &Side) -> Vec<Moments> {
        let mut moments = vec![Moments::default(); side.values.columns];
        for sample in 0..side.values.rows() {
            for (feature, &cell) in side.values.row(sample).iter().enumerate() {
                let (mean, deviation) = self.of(sample, feature);
                moments[feature].add((f64::from(cell) - mean) / deviation);
            }
        }
        moments
    }
}

/// Gives the normalised sides, and their constants. The second side's first view is the first
/// side's transposed, and is normalised as that is.
pub fn normalise(sides: &[Side], how: Normalisation) -> (Vec<Side>, Vec<Constants>) {
    let centred = |side: &Side| {
        let count = side.values.columns;
        let none =
            Constants { means: vec![0.0; count], deviations: vec![1.0; count], crossing: None };
        Constants { means: none.moments(side).iter().map(Moments::mean).collect(), ..none }
    };
    let mut all: Vec<Constants> = sides.iter().map(centred).collect();
    let (samples, shared) = (sides[0].values.rows(), sides[0].views[0].len());
    let by_sample = |constants: &Constants| {
        let normalised = constants.apply(&sides[0]).values;
        let moments = |sample| {
            let mut moments = Moments::default();
            for &cell in &normalised.row(sample)[..shared] {
                moments.add(cell.into());
            }
            moments
        };
        (0..samples).map(moments).collect::<Vec<_>>()
    };
    if sides.len() == 2 {
        let means = by_sample(&all[0]).iter().map(Moments::mean).collect();
        all[0].crossing =
            Some(Crossing { features: shared, means, deviations: vec![1.0; samples] });
    }

    let moments: Vec<_> =
        all.iter().zip(sides).map(|(constants, side)| constants.moments(side)).collect();
    let once =
        moments[0].iter().chain(moments.iter().skip(1).flat_map(|second| &second[samples..]));
    let overall = deviation(once);
    for ((constants, side), moments) in all.iter_mut().zip(sides).zip(&moments) {
        for view in &side.views {
            let of_view = deviation(&moments[view.clone()]);
            for feature in view.clone() {
                constants.deviations[feature] = match how {
                    Normalisation::Overall => overall,
                    Normalisation::Views => of_view,
                    Normalisation::Features => deviation([&moments[feature]]),
                    Normalisation::CentreOnly => 1.0,
                };
            }
        }
    }
    if sides.len() == 2 && how == Normalisation::Features {
        let deviations = by_sample(&all[0]).iter().map(|moments| deviation([moments])).collect();
        all[0].crossing.as_mut().expect("set above").deviations = deviations;
    }

    let mut normalised: Vec<Side> =
        all.iter().zip(sides).map(|(constants, side)| constants.apply(side)).collect();
    if let ([first, second], [constants, mirrored]) = (&mut normalised[..], &mut all[..]) {
        second.values.mirror(&first.values);
        let by = constants.crossing.as_ref().expect("set above");
        mirrored.means[..samples].copy_from_slice(&by.means);
        mirrored.deviations[..samples].copy_from_slice(&by.deviations);
        let (means, deviations) =
            (constants.means[..shared].to_vec(), constants.deviations[..shared].to_vec());
        mirrored.crossing = Some(Crossing { features: samples, means, deviations });
    }
    (normalised, all)
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.count += 1.0;
            self.sum += value;
            self.squares += value * value;
        }
    }

    fn mean(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }
}

/// Gives the standard deviation of all the parts' cells together, which are nearly centred. It is 1
/// where they do not vary.
fn deviation<'a>(parts: impl IntoIterator<Item = &'a Moments>) -> f64 {
    let add = |(count, sum, squares), part: &Moments| {
        (count + part.count, sum + part.sum, squares + part.squares)
    };
    let (count, sum, squares): (f64, f64, f64) = parts.into_iter().fold((0.0, 0.0, 0.0), add);
    let variance = (squares - sum * sum / count) / (count - 1.0);
    if variance > 0.0 && count > 1.0 { variance.sqrt() } else { 1.0 }
}
