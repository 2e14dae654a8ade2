//! A chain's random numbers, and the spike-and-slab conditional that loadings and scores share.

use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::settings::Gamma;
use crate::stats::random_stream;

/// Ratios are multiplied until they fall under this, since a logarithm each would be most of the
/// cost. One more ratio, which is within the range of f32, cannot then take the product out of f64's.
const LEAST_PRODUCT: f64 = 1e-200;

/// A sweep draws a number for every loading, so the generator is a quicker one than the job's.
#[derive(Serialize, Deserialize)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64, stream: usize) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(&mut random_stream(seed, 0, stream)))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn normals(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.normal() as f32).collect()
    }

    pub fn is_on(&mut self, log_odds: f64) -> bool {
        self.0.random::<f64>() * (1.0 + (-log_odds).exp()) < 1.0
    }

    /// Draws the precision of `count` centred normal values from its conditional, Gamma(shape +
    /// count / 2, rate + squares / 2).
    pub fn precision(&mut self, prior: Gamma, count: f64, squares: f64) -> f32 {
        let unit = rand_distr::Gamma::new(prior.shape + count / 2.0, 1.0).expect("a shape above 0");
        (self.0.sample(unit) / (prior.rate + squares / 2.0)) as f32
    }
}

/// The conditionals of coefficients with centred normal priors, if they are not 0.
pub struct Slabs<'a> {
    priors: &'a [f32],
    deviations: Vec<f32>,
    /// Each mean, in its standard deviations.
    z_scores: Vec<f32>,
}

impl<'a> Slabs<'a> {
    /// Gives the conditional N(mean, 1 / precision) of each coefficient, from its prior precision:
    ///
    /// ```text
    /// precision = prior + information
    /// mean      = (pull + information * current) / precision
    /// ```
    ///
    /// Over the cells that the coefficient multiplies by x, `information` is the sum of tau x^2,
    /// and the pull that of tau x e. The residuals e are those left by its `current` value.
    pub fn new(priors: &'a [f32], information: &[f32], pulls: &[f32], current: &[f32]) -> Self {
        let precisions = priors.iter().zip(information).map(|(prior, more)| prior + more);
        let deviations = Vec::from_iter(precisions.map(|precision| precision.sqrt().recip()));
        let all = pulls.iter().zip(information).zip(current).zip(&deviations);
        let z_scores = all
            .map(|(((pull, information), now), deviation)| (pull + information * now) * deviation);
        Self { priors, z_scores: z_scores.collect(), deviations }
    }

    /// Draws the coefficients in `group`, as all on, into their places in `drawn`.
    pub fn draw(&self, group: Range<usize>, drawn: &mut [f32], random: &mut Random) {
        let laws = self.z_scores[group.clone()].iter().zip(&self.deviations[group.clone()]);
        for (drawn, (z_score, deviation)) in drawn[group].iter_mut().zip(laws) {
            *drawn = (z_score + random.normal() as f32) * deviation;
        }
    }

    /// Draws coefficients that are on together, with the prior probability `rate`, or are all 0.
    /// With their values integrated out, the log odds of being on are
    ///
    /// ```text
    /// ln(rate / (1 - rate)) + sum of (ln(prior / precision) + precision * mean^2) / 2
    /// ```
    pub fn draw_together(
        &self,
        group: Range<usize>,
        rate: f64,
        drawn: &mut [f32],
        random: &mut Random,
    ) {
        if rate >= 1.0 || random.is_on((rate / (1.0 - rate)).ln() + self.evidence(group.clone())) {
            self.draw(group, drawn, random);
        } else {
            drawn[group].fill(0.0);
        }
    }

    fn evidence(&self, group: Range<usize>) -> f64 {
        let laws = self.deviations[group.clone()].iter().zip(&self.z_scores[group.clone()]);
        let (mut sum, mut product) = (0.0, 1.0);
        for (prior, (deviation, &z_score)) in self.priors[group].iter().zip(laws) {
            sum += f64::from(z_score).powi(2);
            product *= f64::from(prior * deviation * deviation);
            if product < LEAST_PRODUCT {
                sum += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        (sum + product.ln()) / 2.0
    }
}
