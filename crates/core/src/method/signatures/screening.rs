//! Which of a catalogue's signatures a cohort needs.
//!
//! Each sample chooses a few, at a price. A signature's gain in a sample is how far that choice
//! worsens when the others must stand in for it. Those whose gains do not prove them in the cohort
//! are dropped, the weakest first and a few at a time, since one of two look-alikes may be needed
//! once the other has gone.

use nalgebra::DVector;
use rayon::prelude::*;

use super::cohort::CohortSettings;
use super::likelihood::{Likelihood, Mixture, Noise};
use super::misfit::SharedMisfit;
use super::prevalence::Prevalence;
use super::search::ENOUGH_TO_PROVE;
use super::selection::Subset;
use super::tumours::{FullFits, Tumours};
use crate::control::Control;
use crate::error::Result;

/// This much log-likelihood pays for a free exposure, so that chance has a Bayes factor of about 1.
const PRICE_OF_EXPOSURE: f64 = 1.5;
/// A process is stronger in some tumours than in others, while a flaw of the catalogue is the same in
/// all. So a signature with the same share in all must beat the misfit's margin this many times more.
/// The misfit that the full fit leaves is only a small part of what such a signature can mend.
const DOUBT_OF_EVEN: f64 = 12.0;
/// A round drops one in so many of the unproven signatures.
const DROPPED_ONE_IN: usize = 4;

/// One sample's choice among the signatures that are left.
struct Choice<'a> {
    sample: usize,
    fit: &'a Mixture,
    noise: Noise,
    /// The log-likelihood that each signature must add.
    price: f64,
    chosen: Subset,
    /// Each chosen signature that is not yet proven, with its gain.
    gains: Vec<(usize, f64)>,
    /// The choice holds while these signatures are left: its own, and their stand-ins.
    involved: Vec<usize>,
}

/// Gives the needed signatures, in the catalogue's order.
pub fn needed_signatures(
    tumours: &Tumours,
    fits: &FullFits,
    misfit: SharedMisfit,
    settings: &CohortSettings,
    control: &Control,
) -> Result<Vec<usize>> {
    let always = &settings.always_allowed;
    let mutations: f64 = fits.0.iter().map(|(_, fit)| fit.means.sum()).sum();
    let needed = (settings.penalty - PRICE_OF_EXPOSURE) * (mutations / ENOUGH_TO_PROVE).min(1.0);
    let start = |fit| Choice::new(tumours, fit, misfit);
    let mut choices: Vec<Choice> = fits.0.par_iter().map(start).collect();
    let mut left = Vec::from_iter(0..tumours.signatures().ncols());
    let mut unproven = Vec::new();
    let mut dropped = left.clone();
    for round in 0.. {
        let outdated = |choice: &&mut Choice| {
            round < 2 || choice.involved.iter().any(|signature| dropped.contains(signature))
        };
        choices.par_iter_mut().filter(outdated).try_for_each(|choice| {
            choice.renew(tumours, [&left, always, &unproven]);
            control.check()
        })?;
        let is_chosen = |a: &usize| choices.iter().any(|choice| choice.chosen.columns.contains(a));
        if round == 0 {
            left.retain(|a| always.contains(a) || is_chosen(a));
            unproven = left.iter().copied().filter(|a| !always.contains(a)).collect();
            continue;
        }
        let gains = |a: usize| {
            let evenness = evenness(&choices, a);
            Vec::from_iter(choices.iter().map(|choice| choice.gain_of(a, evenness)))
        };
        unproven.retain(|&a| Prevalence::of(&gains(a)).evidence < needed);
        let strength = |a: usize| gains(a).iter().map(|gain| gain.max(0.0)).sum::<f64>();
        let mut weakest = Vec::from_iter(unproven.iter().map(|&a| (strength(a), a)));
        weakest.sort_by(|a, b| a.0.total_cmp(&b.0));
        weakest.truncate(weakest.len().div_ceil(DROPPED_ONE_IN).min(left.len() - 1));
        if weakest.is_empty() {
            break;
        }
        dropped = weakest.into_iter().map(|(_, a)| a).collect();
        left.retain(|a| !dropped.contains(a));
        unproven.retain(|a| !dropped.contains(a));
    }
    Ok(left)
}

/// Gives how alike two samples' shares of a signature are: 0 if one has it, and near 1 if many have
/// the same share.
fn evenness(choices: &[Choice], signature: usize) -> f64 {
    let share =
        |choice: &Choice| choice.chosen.amounts_of(&[signature])[0] / choice.fit.means.sum();
    let shares = DVector::from_iterator(choices.len(), choices.iter().map(share));
    let pairs = choices.len() as f64 * shares.norm_squared();
    (shares.sum().powi(2) - shares.norm_squared()) / pairs.max(f64::MIN_POSITIVE)
}

impl<'a> Choice<'a> {
    fn new(tumours: &Tumours, (sample, fit): &'a (usize, Mixture), misfit: SharedMisfit) -> Self {
        let noise = misfit.noise_of(&tumours.counts_of(*sample), fit);
        let price = PRICE_OF_EXPOSURE + misfit.margin(noise, &fit.means);
        let (chosen, gains, involved) = (fit.subset.clone(), Vec::new(), Vec::new());
        Self { sample: *sample, fit, noise, price, chosen, gains, involved }
    }

    /// Chooses again among the signatures that are `left`, by least squares near the full fit.
    fn renew(&mut self, tumours: &Tumours, [left, always, unproven]: [&[usize]; 3]) {
        let signatures = &*tumours.signatures_of(self.sample);
        let counts = &tumours.counts_of(self.sample);
        let likelihood = Likelihood { signatures, counts, noise: self.noise };
        let mut quadratic = likelihood.near(&self.fit.means, left);
        quadratic.unpriced = (0..left.len()).filter(|&at| always.contains(&left[at])).collect();
        // A weighted squared error is twice a log-likelihood.
        let price = 2.0 * self.price;
        let start = Subset::of(&self.chosen.amounts_of(left));
        let best = quadratic.select(quadratic.fit(start.columns, start.amounts), None, price);
        let signatures_in =
            |subset: &Subset| Vec::from_iter(subset.columns.iter().map(|&at| left[at]));
        self.chosen = Subset { columns: signatures_in(&best), ..best.clone() };
        self.involved.clone_from(&self.chosen.columns);
        self.gains.clear();
        for (at, &place) in best.columns.iter().enumerate() {
            if unproven.contains(&left[place]) {
                let rival = quadratic.select(quadratic.without(&best, at), Some(place), price);
                let gain = (quadratic.worth(&best, price) - quadratic.worth(&rival, price)) / 2.0;
                self.gains.push((left[place], gain));
                self.involved.extend(signatures_in(&rival));
            }
        }
    }

    /// A signature that was not chosen is taken to have added nothing for its price.
    fn gain_of(&self, signature: usize, evenness: f64) -> f64 {
        let doubt = DOUBT_OF_EVEN * evenness.powi(4) * (self.price - PRICE_OF_EXPOSURE);
        self.gains
            .iter()
            .find(|&&(a, _)| a == signature)
            .map_or(-self.price, |&(_, gain)| gain - doubt)
    }
}
