//! Draws of one sample's exposures from their posterior, by Metropolis and Hastings.
//!
//! A step gives one signature s a new exposure, which may be 0, and shifts the others that are
//! present, A, so that the fit stays as good as it can. With the Gram matrix G and the products b of
//! the least squares near the fit, they shift by u = G[A, A]⁻¹ G[A, s] for each mutation of s. Along
//! that line the likelihood is about normal, with the precision G[s, s] - u'G[A, s] and the mean
//! (b[s] - u'b[A]) over that. The exact likelihood then decides.

use nalgebra::DVector;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::likelihood::Likelihood;
use super::prior::Prior;
use super::selection::{Quadratic, Subset};
use crate::method::nmf::Nnls;

/// This share of the proposals comes from the prior, which is the better guide to a small sample.
const FROM_PRIOR: f64 = 0.3;
/// The others come from a normal distribution this much wider than the likelihood, to cover it.
const WIDENING: f64 = 1.2;
/// An absent signature is proposed this many times as often as its prior odds, to save time.
const EAGERNESS: f64 = 5.0;
/// Even the least likely one is proposed in this share of the sweeps, or a rare one would never enter.
const LEAST_TRIED: f64 = 0.03;
/// A fall that least squares says would lose more log-likelihood is refused unseen, to save time.
/// The likelihood itself is still harsher on a mean that falls short of its count.
const HOPELESS: f64 = 30.0;

pub struct Chain<'a> {
    likelihood: &'a Likelihood<'a>,
    quadratic: &'a Quadratic,
    priors: &'a [Prior],
    solver: Nnls<'a>,
    /// Every signature's exposure.
    pub exposures: Vec<f64>,
    present: Vec<usize>,
    log_likelihood: f64,
    /// These are a step's buffers: the other signatures, their new exposures, and the new means.
    others: Vec<usize>,
    shifted: Vec<f64>,
    means: DVector<f64>,
}

/// The proposal of an exposure above 0. Its normal part is folded at 0.
struct Proposal<'a> {
    prior: &'a Prior,
    centre: f64,
    deviation: f64,
}

impl<'a> Chain<'a> {
    /// The `quadratic` and the `priors` cover every signature.
    pub fn new(
        likelihood: &'a Likelihood<'a>,
        quadratic: &'a Quadratic,
        priors: &'a [Prior],
        start: &Subset,
    ) -> Self {
        let means = start.rebuilt(likelihood.signatures);
        Self {
            likelihood,
            quadratic,
            priors,
            solver: Nnls::new(&quadratic.gram),
            exposures: start.amounts_of(&likelihood.all_columns()),
            present: start.columns.clone(),
            log_likelihood: likelihood.of(&means),
            others: Vec::new(),
            shifted: Vec::new(),
            means,
        }
    }

    /// Lets each of the `signatures` enter, leave or change.
    pub fn sweep(&mut self, signatures: &[usize], random: &mut impl Rng) {
        for &signature in signatures {
            if self.exposures[signature] > 0.0 {
                self.step(signature, random.random(), random);
            } else if random.random_bool(self.share_tried(signature)) {
                self.step(signature, false, random);
            }
        }
    }

    /// Changes the exposures of the signatures that are present, and keeps them all.
    pub fn sweep_present(&mut self, random: &mut impl Rng) {
        for at in 0..self.present.len() {
            self.step(self.present[at], false, random);
        }
    }

    fn share_tried(&self, signature: usize) -> f64 {
        (EAGERNESS * self.priors[signature].odds).clamp(LEAST_TRIED, 1.0)
    }

    fn step(&mut self, signature: usize, is_leaving: bool, random: &mut impl Rng) {
        self.others.clear();
        self.others.extend(self.present.iter().filter(|&&other| other != signature));
        if is_leaving && self.others.is_empty() {
            return;
        }
        let (prior, share_tried) = (&self.priors[signature], self.share_tried(signature));
        let (gram, products) = (self.quadratic.gram.column(signature), &self.quadratic.products);
        let shifts = self.solver.unconstrained(&self.others, gram.as_slice());
        let (mut precision, mut pull) = (gram[signature], products[signature]);
        for (&other, shift) in self.others.iter().zip(shifts) {
            precision -= shift * gram[other];
            pull -= shift * products[other];
        }
        // A signature that is a mixture of the others has no precision but rounding.
        let precision = precision.max(1e-9 * gram[signature]);
        let (centre, deviation) = ((pull / precision).max(0.0), WIDENING / precision.sqrt());
        let proposal = Proposal { prior, centre, deviation };
        let old = self.exposures[signature];
        let new = if is_leaving { 0.0 } else { proposal.draw(random) };
        let gain = (new - old) * (pull - precision * (new + old) / 2.0);
        if new < old && gain < -HOPELESS {
            return;
        }

        self.shifted.clear();
        let shifted = |(&other, shift): (&usize, &f64)| self.exposures[other] - (new - old) * shift;
        self.shifted.extend(self.others.iter().zip(shifts).map(shifted));
        if self.shifted.iter().any(|&exposure| exposure <= 0.0) {
            return;
        }
        // This is the prior over the proposal. Half of a present signature's steps propose 0.
        let weight = |exposure: f64| match exposure > 0.0 {
            true => proposal.prior_over_density(exposure),
            false => 2.0 * share_tried / prior.odds,
        };
        let mut ratio = weight(new) / weight(old);
        self.means.axpy(new, &self.likelihood.signatures.column(signature), 0.0);
        for (&other, &exposure) in self.others.iter().zip(&self.shifted) {
            let prior = &self.priors[other];
            ratio *= prior.density(exposure) / prior.density(self.exposures[other]);
            self.means.axpy(exposure, &self.likelihood.signatures.column(other), 1.0);
        }
        let log_likelihood = self.likelihood.of(&self.means);
        if random.random::<f64>() < ratio * (log_likelihood - self.log_likelihood).exp() {
            self.accept(signature, new, log_likelihood);
        }
    }

    fn accept(&mut self, signature: usize, exposure: f64, log_likelihood: f64) {
        if self.exposures[signature] == 0.0 {
            self.present.push(signature);
        }
        self.exposures[signature] = exposure;
        for (&other, &shifted) in self.others.iter().zip(&self.shifted) {
            self.exposures[other] = shifted;
        }
        self.present.retain(|&present| self.exposures[present] > 0.0);
        self.log_likelihood = log_likelihood;
    }
}

impl Proposal<'_> {
    fn draw(&self, random: &mut impl Rng) -> f64 {
        if random.random_bool(FROM_PRIOR) {
            return self.prior.draw(random);
        }
        (self.centre + self.deviation * random.sample::<f64, _>(StandardNormal)).abs()
    }

    fn prior_over_density(&self, exposure: f64) -> f64 {
        let bell = |distance: f64| (-0.5 * (distance / self.deviation).powi(2)).exp();
        let bells = bell(exposure - self.centre) + bell(exposure + self.centre);
        let normal = bells / (self.deviation * std::f64::consts::TAU.sqrt());
        let prior = self.prior.density(exposure);
        prior / (FROM_PRIOR * prior + (1.0 - FROM_PRIOR) * normal)
    }
}
