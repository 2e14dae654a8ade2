//! Parts dense components that have rotated into each other.
//!
//! A mixture of components fits as well as the components do, but is active in all their views.
//! Gibbs steps change X or W alone, so on clean data they barely move along such mixtures. This
//! looks for a combination of components whose loadings in one view are only noise, makes that
//! combination a component, and switches it off there.

use nalgebra::{DMatrix, DVector};

use super::shear;
use crate::method::gfa::grid::product;
use crate::method::gfa::mode::{Mode, factorised, gram, weighted_gram};
use crate::method::gfa::random::Random;
use crate::method::gfa::regression::Regression;

/// For each component, the views in which it is active.
type Activity = Vec<Vec<bool>>;

pub fn untangle(mode: &mut Mode, random: &mut Random) {
    let isa = mode.layout.isa;
    for view in 0..mode.layout.views.len() {
        while let Some(idle) =
            Regression::of(mode, view, active_in(mode, view)).idle_combination(mode)
        {
            switch_off(mode, view, &idle);
        }
    }
    mode.prune();
    for factor in &mut mode.factors {
        let size = (isa.dot(&factor.x, &factor.x) / factor.x.len() as f64).sqrt() as f32;
        factor.x.iter_mut().for_each(|score| *score /= size);
        factor.w.iter_mut().for_each(|loading| *loading *= size);
    }
    mode.draw_precisions(random);
    follow_priors(mode);
}

/// The component that takes the combination's place, and each other one's weight in it.
struct Combination {
    pivot: usize,
    others: Vec<(usize, f64)>,
}

impl Regression {
    fn idle_combination(&self, mode: &Mode) -> Option<Combination> {
        let isa = mode.layout.isa;
        let (activity, scores) = (activity(mode), mode.scores());
        let products = gram(isa, &scores, &scores);
        let features = mode.layout.views[self.view].len() as f64;
        let before = entanglement(&products, &activity);
        self.active.iter().find_map(|&pivot| {
            let (combination, statistic) = self.weakest_near(pivot, &activity, features)?;
            let mut change = DMatrix::identity(scores.len(), scores.len());
            for &(j, weight) in &combination.others {
                change[(pivot, j)] = -weight;
            }
            let mut fewer = activity.clone();
            fewer[pivot][self.view] = false;
            let after = entanglement(&(change.tr_mul(&products) * change), &fewer);
            let cost = statistic + mode.layout.samples as f64 * (after - before).max(0.0);
            (cost < self.allowance).then_some(combination)
        })
    }

    /// Goes by inverse iteration from the pivot towards the combination with the least Wald
    /// statistic. Only components within the pivot's views take part, so that it gains none.
    fn weakest_near(
        &self,
        pivot: usize,
        activity: &Activity,
        ridge: f64,
    ) -> Option<(Combination, f64)> {
        let is_free = |&at: &usize| is_within(&activity[self.active[at]], &activity[pivot]);
        let free: Vec<usize> = (0..self.active.len()).filter(is_free).collect();
        let (signal, spread) = (square_part(&self.signal, &free), square_part(&self.spread, &free));
        let solver = factorised(&signal + &spread * ridge);
        let pivot_at = free.iter().position(|&at| self.active[at] == pivot)?;
        let mut weights = DVector::from_fn(free.len(), |at, _| f64::from(at == pivot_at));
        for _ in 0..3 {
            weights = solver.solve(&(&spread * &weights));
            weights /= weights[pivot_at];
        }
        let statistic = weights.dot(&(signal * &weights)) / weights.dot(&(spread * &weights));
        let all = free.iter().zip(&weights).map(|(&at, &weight)| (self.active[at], weight));
        let others = all.filter(|&(j, _)| j != pivot).collect();
        // A much larger weight belongs to a better pivot.
        (statistic < self.allowance && weights.amax() < 2.0)
            .then_some((Combination { pivot, others }, statistic))
    }
}

fn switch_off(mode: &mut Mode, view: usize, &Combination { pivot, ref others }: &Combination) {
    let isa = mode.layout.isa;
    for &(j, weight) in others {
        shear(isa, &mut mode.factors, pivot, j, weight);
    }
    let features = mode.layout.views[view].clone();
    let mut lost = vec![0.0; mode.layout.features()];
    lost[features.clone()].swap_with_slice(&mut mode.factors[pivot].w[features.clone()]);

    // The components that stay take up what they can of it.
    let (staying, presence) = (active_in(mode, view), mode.layout.presence(&features));
    let xs: Vec<&[f32]> = staying.iter().map(|&j| &mode.factors[j].x[..]).collect();
    let pivot_scores = product(&mode.factors[pivot].x, &presence);
    let sums = DVector::from_iterator(xs.len(), xs.iter().map(|x| isa.dot(x, &pivot_scores)));
    let shares = factorised(weighted_gram(isa, &xs, &presence)).solve(&sums);
    let mut change: Vec<f32> = mode.factors[pivot].x.iter().map(|score| -score).collect();
    for (&j, &share) in staying.iter().zip(&shares) {
        isa.add_scaled(&mut change, share as f32, &mode.factors[j].x);
        isa.add_scaled(&mut mode.factors[j].w, share as f32, &lost);
    }
    mode.residual.subtract(isa, &[change], &[lost], mode.layout.mask.as_ref());
}

/// Takes each shear that changes neither the fit nor the activity to the priors' best.
fn follow_priors(mode: &mut Mode) {
    let isa = mode.layout.isa;
    let activity = activity(mode);
    for (k, views) in activity.iter().enumerate() {
        for j in (0..activity.len()).filter(|&j| j != k && is_within(&activity[j], views)) {
            let (factor, other) = (&mode.factors[k], &mode.factors[j]);
            let weighted = product(&factor.alpha, &other.w);
            let step = (isa.dot(&other.x, &factor.x) - isa.dot(&weighted, &factor.w))
                / (isa.dot(&factor.x, &factor.x) + isa.dot(&weighted, &other.w));
            shear(isa, &mut mode.factors, k, j, step);
        }
    }
}

/// Gives, up to a constant, twice what the prior of X charges a sample for the correlations that no
/// shear can remove. That is the sum of the log variances that each component's wider ones leave of
/// it.
fn entanglement(products: &DMatrix<f64>, activity: &Activity) -> f64 {
    let left = |j: usize| {
        let is_wider = |&k: &usize| {
            is_within(&activity[j], &activity[k]) && (k < j || activity[j] != activity[k])
        };
        let order: Vec<usize> = (0..activity.len()).filter(is_wider).chain([j]).collect();
        let last = order.len() - 1;
        2.0 * factorised(square_part(products, &order)).l_dirty()[(last, last)].ln()
    };
    (0..activity.len()).map(left).sum()
}

fn activity(mode: &Mode) -> Activity {
    let views = &mode.layout.views;
    mode.factors
        .iter()
        .map(|factor| views.iter().map(|view| factor.is_active(view)).collect())
        .collect()
}

fn active_in(mode: &Mode, view: usize) -> Vec<usize> {
    (0..mode.factors.len())
        .filter(|&k| mode.factors[k].is_active(&mode.layout.views[view]))
        .collect()
}

fn is_within(inner: &[bool], outer: &[bool]) -> bool {
    inner.iter().zip(outer).all(|(inner, outer)| inner <= outer)
}

fn square_part(matrix: &DMatrix<f64>, kept: &[usize]) -> DMatrix<f64> {
    DMatrix::from_fn(kept.len(), kept.len(), |i, j| matrix[(kept[i], kept[j])])
}
