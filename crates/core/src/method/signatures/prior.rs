//! What the other samples of a cohort lead one to expect of a signature in a sample.
//!
//! The exposure is 0, or else its logarithm has Student's distribution with five degrees of freedom,
//! whose tails leave room for a hypermutated tumour.

use std::ops::{Add, Sub};

use rand::{Rng, RngExt};
use rand_distr::StudentT;
use serde::{Deserialize, Serialize};

/// With no other sample to go by, a signature is expected to have this share of the mutations.
const USUAL_SHARE: f64 = 0.2;
/// Its logarithm is then expected to vary by 1, which weighs as much as this many samples.
const WEIGHT_OF_USUAL_SPREAD: f64 = 3.0;
/// The density at 0 of Student's distribution with five degrees of freedom.
const PEAK: f64 = 0.379_607;

/// Sums over the samples that have a signature. An uncertain sample counts in part.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub samples: f64,
    logarithms: f64,
    squares: f64,
}

#[derive(Clone, Copy)]
pub struct Prior {
    /// The odds that the sample has the signature.
    pub odds: f64,
    centre: f64,
    spread: f64,
}

impl Tally {
    /// Tallies one sample by draws of its exposure.
    pub fn of(draws: impl ExactSizeIterator<Item = f64>) -> Self {
        let weight = (draws.len() as f64).recip();
        let tally = |logarithm: f64| Self {
            samples: weight,
            logarithms: weight * logarithm,
            squares: weight * logarithm * logarithm,
        };
        draws.filter(|&draw| draw > 0.0).map(f64::ln).map(tally).fold(Self::default(), Add::add)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            samples: self.samples + other.samples,
            logarithms: self.logarithms + other.logarithms,
            squares: self.squares + other.squares,
        }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            samples: (self.samples - other.samples).max(0.0),
            logarithms: self.logarithms - other.logarithms,
            squares: self.squares - other.squares,
        }
    }
}

impl Prior {
    /// `others` tallies all but this sample of the `cohort`. In its place stands an imagined one
    /// with the same `total`, which has the signature with the `usual_chance`.
    pub fn of(others: Tally, cohort: usize, usual_chance: f64, total: f64) -> Self {
        let chance = (others.samples + usual_chance) / cohort as f64;
        let with_usual = others + Tally::of([USUAL_SHARE * total].into_iter());
        let centre = with_usual.logarithms / with_usual.samples;
        let deviations = (with_usual.squares - with_usual.logarithms * centre).max(0.0);
        let weight = WEIGHT_OF_USUAL_SPREAD;
        let spread = ((deviations + weight) / (others.samples + weight)).sqrt();
        Self { odds: chance / (1.0 - chance), centre, spread }
    }

    /// Gives the density of an exposure above 0, in a sample that has the signature.
    pub fn density(&self, exposure: f64) -> f64 {
        let z = (exposure.ln() - self.centre) / self.spread;
        PEAK / (self.spread * exposure * (1.0 + z * z / 5.0).powi(3))
    }

    pub fn draw(&self, random: &mut impl Rng) -> f64 {
        let student = StudentT::new(5.0).expect("positive degrees of freedom");
        (self.centre + self.spread * random.sample(student)).exp()
    }
}
