//! A chain's saved draws, and what they say about each component.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::data::Side;
use super::grid::{packed, total};
use crate::kernel::Isa;

/// A single loading counts towards activity only if it is on in more than this share of the draws.
const SURELY_ON: f32 = 0.9;

/// One mode's state after a sweep.
#[derive(Clone, Serialize, Deserialize)]
pub struct Draw {
    pub parts: Vec<Part>,
    #[serde(with = "packed")]
    pub offsets: Vec<f32>,
    #[serde(with = "packed")]
    pub tau: Vec<f32>,
}

/// One component of a draw. An entry that is off is exactly 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    #[serde(with = "packed")]
    pub x: Vec<f32>,
    #[serde(with = "packed")]
    pub w: Vec<f32>,
    /// The scores' prior precision, as a mean over the samples.
    pub beta: f32,
    pub rho: f64,
}

/// One component, summarised by means over the draws.
pub struct Component {
    /// Its place in each draw.
    pub index: usize,
    pub scores: Vec<f32>,
    pub loadings: Vec<f32>,
    /// The loadings with the faint ones in the views where it is off, which may be on in another
    /// chain.
    pub(super) all_loadings: Vec<f32>,
    /// The share of draws in which each score, and each loading, is on.
    pub scores_on: Vec<f32>,
    pub loadings_on: Vec<f32>,
    /// For each view, the share of draws in which the component is active there. Single loadings
    /// come on by chance, so under element sparsity only those that surely are on count.
    pub activity: Vec<f64>,
    /// For each view, the share of its variance.
    pub explained: Vec<f64>,
    /// The mean size of its scores, times that of its loadings.
    pub strength: f64,
}

impl Draw {
    /// Gives the fit of one feature, for each sample.
    pub(super) fn fit(&self, isa: Isa, feature: usize, samples: usize) -> Vec<f32> {
        let mut fit = vec![self.offsets[feature]; samples];
        let scores = Vec::from_iter(self.parts.iter().map(|part| &part.x[..]));
        isa.add_combinations(&mut [&mut fit], &scores, |_, k| self.parts[k].w[feature]);
        fit
    }

    /// Says whether a model that was read from a file can be used.
    pub fn is_sound(&self, components: usize, features: usize) -> bool {
        let is_whole = |values: &[f32]| {
            values.len() == features && values.iter().all(|value| value.is_finite())
        };
        let is_sound = |part: &Part| is_whole(&part.w) && part.beta > 0.0 && part.rho > 0.0;
        self.parts.len() == components
            && self.parts.iter().all(is_sound)
            && is_whole(&self.offsets)
            && is_whole(&self.tau)
            && self.tau.iter().all(|&tau| tau > 0.0)
    }

    /// Gives the mean of a component's scores.
    pub fn mean_scores(draws: &[Draw], index: usize) -> Vec<f32> {
        mean(draws, |draw| &draw.parts[index].x, |score| score)
    }

    /// Gives each feature's mean standard deviation of noise.
    pub fn noise_deviations(draws: &[Draw]) -> Vec<f32> {
        mean(draws, |draw| &draw.tau, |tau| tau.sqrt().recip())
    }
}

impl Component {
    /// Gives the samples that are on in most draws, the largest first.
    pub fn samples(&self) -> Vec<usize> {
        mostly_on(&self.scores, &self.scores_on)
    }

    /// Gives the features that are on in most draws, the largest first.
    pub fn features(&self) -> Vec<usize> {
        mostly_on(&self.loadings, &self.loadings_on)
    }

    /// Gives the share of these features' loadings that are on.
    pub fn inclusion(&self, features: Range<usize>) -> f64 {
        let on = &self.loadings_on[features];
        on.iter().copied().map(f64::from).sum::<f64>() / on.len() as f64
    }

    /// Lists the views in which the component is active in most draws.
    pub fn views(&self) -> impl Iterator<Item = usize> {
        (0..self.activity.len()).filter(|&view| self.activity[view] > 0.5)
    }

    /// Gives the sum of squares of the component's effect.
    pub(super) fn size(&self, isa: Isa) -> f64 {
        isa.dot(&self.scores, &self.scores) * isa.dot(&self.all_loadings, &self.all_loadings)
    }

    /// Gives one feature of its effect, the mean of x w' over the draws, for each sample.
    pub fn effect(&self, isa: Isa, draws: &[Draw], feature: usize) -> Vec<f32> {
        let mut effect = vec![0.0; self.scores.len()];
        if self.loadings_on[feature] > 0.0 {
            let scores = Vec::from_iter(draws.iter().map(|draw| &draw.parts[self.index].x[..]));
            let weight = |_, at: usize| draws[at].parts[self.index].w[feature] / draws.len() as f32;
            isa.add_combinations(&mut [&mut effect], &scores, weight);
        }
        effect
    }

    /// Summarises the component at `index`. `variances` is as [`Side::variances`] gives it. With
    /// `within`, the component is off in the other views.
    pub(super) fn of(
        isa: Isa,
        draws: &[Draw],
        index: usize,
        side: &Side,
        variances: &[f64],
        within: Option<&[bool]>,
    ) -> Self {
        let is_on = |value: f32| f32::from(value != 0.0);
        let all_loadings = mean(draws, |draw| &draw.parts[index].w, |loading| loading);
        let mut loadings = all_loadings.clone();
        let mut loadings_on = mean(draws, |draw| &draw.parts[index].w, is_on);
        let mut activity = Vec::new();
        let mut explained = Vec::new();
        for (at, (view, variance)) in side.views.iter().zip(variances).enumerate() {
            if within.is_some_and(|within| !within[at]) {
                loadings[view.clone()].fill(0.0);
                loadings_on[view.clone()].fill(0.0);
                activity.push(0.0);
                explained.push(0.0);
                continue;
            }
            let is_grouped = loadings_on[view.clone()].windows(2).all(|pair| pair[0] == pair[1]);
            let mut active = 0.0;
            let mut signal = 0.0;
            for Part { x, w, .. } in draws.iter().map(|draw| &draw.parts[index]) {
                let counts = |d: usize| w[d] != 0.0 && (is_grouped || loadings_on[d] > SURELY_ON);
                active += f64::from(view.clone().any(counts));
                let spread = isa.dot(x, x) / x.len() as f64 - (total(x) / x.len() as f64).powi(2);
                signal += spread * isa.dot(&w[view.clone()], &w[view.clone()]);
            }
            activity.push(active / draws.len() as f64);
            explained.push(if *variance > 0.0 {
                signal / draws.len() as f64 / variance
            } else {
                0.0
            });
        }
        let scores = Draw::mean_scores(draws, index);
        Self {
            index,
            strength: mean_size(&scores) * mean_size(&all_loadings),
            scores,
            loadings,
            all_loadings,
            scores_on: mean(draws, |draw| &draw.parts[index].x, is_on),
            loadings_on,
            activity,
            explained,
        }
    }
}

fn mean_size(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value.abs())).sum::<f64>() / values.len() as f64
}

pub(super) fn mean(
    draws: &[Draw],
    pick: impl Fn(&Draw) -> &Vec<f32>,
    map: impl Fn(f32) -> f32,
) -> Vec<f32> {
    let mut sums = vec![0.0; pick(&draws[0]).len()];
    for draw in draws {
        sums.iter_mut().zip(pick(draw)).for_each(|(sum, &value)| *sum += map(value));
    }
    sums.iter().map(|sum| sum / draws.len() as f32).collect()
}

fn mostly_on(values: &[f32], on: &[f32]) -> Vec<usize> {
    let mut members: Vec<usize> = (0..on.len()).filter(|&at| on[at] > 0.5).collect();
    members.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    members
}
