//! A chain's random numbers, and the spike-and-slab conditional that loadings and scores share.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::settings::Gamma;

#[derive(Serialize, Deserialize)]
pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, stream: usize) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream as u64);
        Self(generator)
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

/// The conditional of a coefficient with a centred normal prior, if it is not 0.
#[derive(Clone, Copy)]
pub struct Slab {
    prior: f64,
    precision: f64,
    mean: f64,
}

impl Slab {
    /// Gives the conditional N(mean, 1 / precision) of a coefficient with this `prior` precision:
    ///
    /// ```text
    /// precision = prior + information
    /// mean      = (pull + information * current) / precision
    /// ```
    ///
    /// Over the cells that the coefficient multiplies by x, `information` is the sum of tau x^2,
    /// and `pull` that of tau x e. The residuals e are those left by its `current` value.
    pub fn new(prior: f64, information: f32, pull: f32, current: f32) -> Self {
        let precision = prior + f64::from(information);
        let mean = (f64::from(pull) + f64::from(information) * f64::from(current)) / precision;
        Self { prior, precision, mean }
    }

    pub fn draw(&self, random: &mut Random) -> f32 {
        (self.mean + random.normal() / self.precision.sqrt()) as f32
    }

    /// Draws coefficients that are on together, with the prior probability `rate`, or are all 0.
    /// With their values integrated out, the log odds of being on are
    ///
    /// ```text
    /// ln(rate / (1 - rate)) + sum of (ln(prior / precision) + precision * mean^2) / 2
    /// ```
    pub fn draw_together(slabs: &[Slab], rate: f64, out: &mut [f32], random: &mut Random) {
        // Ratios are multiplied for as long as is safe, since a logarithm each is most of the cost.
        let log_ratio = |slabs: &[Slab]| {
            slabs.iter().map(|slab| slab.prior / slab.precision).product::<f64>().ln()
        };
        let fit: f64 = slabs.iter().map(|slab| slab.precision * slab.mean * slab.mean).sum();
        let evidence = (slabs.chunks(8).map(log_ratio).sum::<f64>() + fit) / 2.0;
        if rate >= 1.0 || random.is_on((rate / (1.0 - rate)).ln() + evidence) {
            out.iter_mut().zip(slabs).for_each(|(out, slab)| *out = slab.draw(random));
        } else {
            out.fill(0.0);
        }
    }
}
