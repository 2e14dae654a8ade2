//! Weighted step-down tests of all genes: by permutation (Westfall and Young 1993), and Holm's.

use std::borrow::Cow;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::anova::Anova;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, Unit, Units, batches};
use crate::stats::{random_stream, rising};

/// Steps in the table of bounds on p.
const BOUNDS: usize = 512;
/// Each batch keeps a count for every gene.
const MOST_BATCHES: usize = 64;

/// A unit is a batch of permutations. Each has its own random stream, and only counts are added.
#[derive(Serialize, Deserialize)]
pub struct Permutations<'a> {
    anova: Cow<'a, Anova>,
    weights: Vec<f64>,
    seed: u64,
}

/// Each gene's adjusted p.
pub fn by_permutation(
    anova: &Anova,
    weights: &[f64],
    permutations: usize,
    seed: u64,
    executor: Executor,
    control: &Control,
) -> Result<Vec<f64>> {
    let units = Permutations { anova: Cow::Borrowed(anova), weights: weights.to_vec(), seed };
    let counts = executor.run(&units, batches(permutations, MOST_BATCHES), control)?.digests;
    let p = |gene: usize| {
        let count: u32 = counts.values().map(|batch| batch[gene]).sum();
        f64::from(count + 1) / (permutations + 1) as f64
    };
    Ok(never_falling(&rising(&anova.weighted_p(weights)), p))
}

/// Each gene's adjusted p.
pub fn holm(anova: &Anova, weights: &[f64]) -> Vec<f64> {
    let q = anova.weighted_p(weights);
    let order = rising(&q);
    let mut bound = vec![0.0; q.len()];
    let mut remaining = 0.0;
    for &gene in order.iter().rev() {
        remaining += weights[gene];
        bound[gene] = (q[gene] * remaining).min(1.0);
    }
    never_falling(&order, |gene| bound[gene])
}

impl Units for Permutations<'_> {
    const NOUNS: [&'static str; 2] = ["batch of permutations", "batches of permutations"];
    type Task = (usize, usize);
    /// For each gene, how often it or a weaker one did as well as it really does.
    type Digest = Vec<u32>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let Self { anova, weights, seed } = self;
        let q = anova.weighted_p(weights);
        let order = rising(&q);
        let bound = |step: usize| anova.design.p((step + 1) as f64 / BOUNDS as f64);
        let bounds: Vec<f64> = (0..=BOUNDS).map(bound).collect();
        Ok(move |unit: Unit<Self::Task>| {
            let (first, end) = unit.task;
            let mut counts = vec![0; q.len()];
            for number in first..end {
                unit.control.advance((number - first) as f64 / (end - first) as f64)?;
                let mut design = anova.design.clone();
                design.groups.shuffle(&mut random_stream(*seed, 0, number));
                let explained = design.explained(&anova.z, &anova.squares);
                let mut least = f64::INFINITY;
                for &gene in order.iter().rev() {
                    // An exact p is slow, and matters only where it could be the least so far.
                    if bounds[(explained[gene] * BOUNDS as f64) as usize] < least * weights[gene] {
                        least = least.min(design.p(explained[gene]) / weights[gene]);
                    }
                    counts[gene] += u32::from(least <= q[gene] * (1.0 + 1e-9));
                }
            }
            Ok((counts, ()))
        })
    }
}

/// The running maximum along `order`, for each gene.
fn never_falling(order: &[usize], value: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut raised = vec![0.0; order.len()];
    let mut most = 0f64;
    for &gene in order {
        most = most.max(value(gene));
        raised[gene] = most;
    }
    raised
}
