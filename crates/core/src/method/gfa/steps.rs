//! The conditionals of the loadings, the offsets, the rates and the precisions.

use std::f64::consts::TAU;

use super::grid::{product, total};
use super::mode::{Factor, Mode, count_on};
use super::overlaps::Overlaps;
use super::random::{Random, Slabs};
use super::settings::{Gamma, NoisePrior, Sparsity};

/// This is added to a precision, which a vague prior could otherwise draw as 0.
const LEAST_PRECISION: f32 = 1e-7;

impl Mode<'_> {
    /// Draws everything but the noise. The first sweep switches nothing off.
    pub fn sweep(&mut self, is_first: bool, prune: bool, random: &mut Random) {
        self.draw_loadings(!is_first, random);
        if prune {
            self.prune();
        }
        if self.settings.sparse_scores && !is_first {
            self.draw_sparse_scores(random);
        } else {
            self.draw_dense_scores(|| random.normal());
        }
        if !is_first {
            self.set_rates();
        }
        self.draw_precisions(random);
        self.draw_offsets(random);
    }

    /// Draws one component's loadings at a time. Over the samples that have feature d, a loading
    /// that is on has the conditional
    ///
    /// ```text
    /// precision = alpha + tau sum(x^2)
    /// mean      = tau sum(x (e + x w)) / precision
    /// ```
    ///
    /// [`Slabs::draw_together`] decides whether it is on, or under group sparsity its whole view.
    pub fn draw_loadings(&mut self, may_switch_off: bool, random: &mut Random) {
        let isa = self.layout.isa;
        let (layout, size) = (self.layout, Overlaps::batch_size(self.layout, self.factors.len()));
        for batch in self.factors.chunks_mut(size) {
            let xs: Vec<Vec<f32>> = batch.iter().map(|factor| factor.x.clone()).collect();
            let overlaps = Overlaps::down(layout, &xs);
            let mut changes = Vec::new();
            for (factor, mut sums) in batch.iter_mut().zip(self.residual.down(isa, &xs)) {
                overlaps.allow_for(isa, &changes, &mut sums);
                let squares = overlaps.diagonal(changes.len());
                let (information, pulls) =
                    (product(&self.tau, &squares), product(&self.tau, &sums));
                let slabs = Slabs::new(&factor.alpha, &information, &pulls, &factor.w);
                let mut drawn = vec![0.0; pulls.len()];
                for (view, &r) in layout.views.iter().zip(&factor.r) {
                    let size =
                        if self.settings.sparsity == Sparsity::Group { view.len() } else { 1 };
                    let rate = if may_switch_off { r } else { 1.0 };
                    for first in view.clone().step_by(size) {
                        slabs.draw_together(first..first + size, rate, &mut drawn, random);
                    }
                }
                changes.push(replace(&mut factor.w, drawn));
            }
            self.residual.subtract(isa, &xs, &changes, layout.mask.as_ref());
        }
    }

    /// Draws each feature's offset, as the loading of a component whose scores are all 1 and which
    /// is always on.
    pub fn draw_offsets(&mut self, random: &mut Random) {
        let isa = self.layout.isa;
        let ones = [vec![1.0; self.layout.samples]];
        let pulls = product(&self.tau, &self.residual.down(isa, &ones)[0]);
        let priors = vec![self.settings.priors.offset_precision as f32; pulls.len()];
        let slabs =
            Slabs::new(&priors, &product(&self.tau, &self.layout.counts), &pulls, &self.offsets);
        let mut drawn = vec![0.0; pulls.len()];
        slabs.draw(0..pulls.len(), &mut drawn, random);
        let change = replace(&mut self.offsets, drawn);
        self.residual.subtract(isa, &ones, &[change], self.layout.mask.as_ref());
    }

    /// Sets r and rho to their conditional means; they are not drawn. With a Beta(a, b) prior, and
    /// `ones` of `count` indicators on, the mean is (a + ones) / (a + b + count).
    pub fn set_rates(&mut self) {
        let (views, priors) = (&self.layout.views, &self.settings.priors);
        let mean = |[on, off]: [f64; 2], ones: usize, count: usize| {
            (on + ones as f64) / (on + off + count as f64)
        };
        for factor in &mut self.factors {
            let rate = |w: &[f32]| mean(priors.loading_rate, count_on(w), w.len());
            match self.settings.sparsity {
                Sparsity::Group => {
                    let active = views.iter().filter(|view| factor.is_active(view)).count();
                    factor.r.fill(mean(priors.loading_rate, active, views.len()));
                }
                Sparsity::Element => {
                    factor.r = views.iter().map(|view| rate(&factor.w[view.clone()])).collect();
                }
                Sparsity::Shared => factor.r.fill(rate(&factor.w)),
            }
            factor.rho = mean(priors.score_rate, count_on(&factor.x), factor.x.len());
        }
    }

    /// Draws alpha, and for sparse scores beta. For the m values v that are on and share it, a
    /// precision is Gamma(shape + m / 2, rate + sum(v^2) / 2).
    pub fn draw_precisions(&mut self, random: &mut Random) {
        let isa = self.layout.isa;
        let settings = self.settings;
        let groups = self.layout.groups(settings.loading_precision);
        let size = if settings.precision_per_sample { 1 } else { self.layout.samples };
        let mut draw = |prior: Gamma, values: &[f32], out: &mut [f32]| {
            let drawn = random.precision(prior, count_on(values) as f64, isa.dot(values, values));
            out.fill(drawn + LEAST_PRECISION);
        };
        for Factor { x, beta, w, alpha, .. } in &mut self.factors {
            for group in &groups {
                let prior = settings.priors.loading_precision;
                draw(prior, &w[group.clone()], &mut alpha[group.clone()]);
            }
            if settings.sparse_scores {
                for (x, beta) in x.chunks(size).zip(beta.chunks_mut(size)) {
                    draw(settings.priors.score_precision, x, beta);
                }
            }
        }
    }

    /// Draws tau, at most each feature's cap, for the features from `first` on. For the m observed
    /// cells that share it, tau is Gamma(shape + m / 2, rate + sum(e^2) / 2).
    ///
    /// Gives the log-likelihood of those cells: the sum of (ln(tau / 2 pi) - tau e^2) / 2.
    pub fn draw_noise(&mut self, first: usize, caps: Option<&[f32]>, random: &mut Random) -> f64 {
        let isa = self.layout.isa;
        let (layout, squares) = (self.layout, self.residual.squares(isa));
        let mut likelihood = 0.0;
        for group in layout.groups(self.settings.noise_precision) {
            if group.start < first {
                continue;
            }
            let [cells, misfit, signal] =
                [&layout.counts, &squares, &layout.squares].map(|sums| total(&sums[group.clone()]));
            let prior = match self.settings.priors.noise {
                NoisePrior::Gamma(prior) => prior,
                NoisePrior::Informative { share, confidence } => Gamma {
                    shape: confidence * cells / 2.0,
                    // A constant feature would otherwise have no noise at all.
                    rate: (confidence * share * signal / 2.0).max(1e-6),
                },
            };
            let cap = caps.map_or(f32::INFINITY, |caps| caps[group.start]);
            let drawn = random.precision(prior, cells, misfit);
            let tau = if drawn > cap { cap } else { drawn };
            self.tau[group].fill(tau);
            likelihood += (cells * (f64::from(tau) / TAU).ln() - f64::from(tau) * misfit) / 2.0;
        }
        likelihood
    }
}

/// Replaces the values, and gives the change.
pub fn replace(values: &mut Vec<f32>, new: Vec<f32>) -> Vec<f32> {
    let change = new.iter().zip(&*values).map(|(new, old)| new - old).collect();
    *values = new;
    change
}
