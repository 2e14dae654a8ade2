//! Weighted step-down tests of all genes: by permutation (Westfall and Young 1993), and Holm's.

use std::borrow::Cow;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::anova::{Anova, Test, row_squares};
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, Unit, Units, batches};
use crate::stats::{random_stream, rising};

/// The table of bounds on p has this many steps. It saves time, and changes no result. The steps are
/// even in the root of the explained share, since with many samples chance explains very little.
const BOUNDS: usize = 512;
/// Each batch keeps a count for every gene, so their number is limited.
const MOST_BATCHES: usize = 64;
/// So many shuffled directions share one pass over the matrix. With fewer, reading a large matrix
/// takes longer than the arithmetic on it.
pub const DIRECTIONS_AT_ONCE: usize = 256;
/// A batch has at least this many permutations, so that it is worth a pass over the matrix.
const LEAST_BATCH: usize = 64;

/// A unit is a batch of permutations. Each has its own random stream, and only counts are added.
#[derive(Serialize, Deserialize)]
pub struct Permutations<'a> {
    pub anova: Cow<'a, Anova>,
    pub eta: f64,
    pub seed: u64,
}

/// One test's genes, from the strongest.
struct RankedGenes<'a> {
    test: &'a Test,
    weights: Vec<f64>,
    weighted_p: Vec<f64>,
    order: Vec<usize>,
}

impl Permutations<'_> {
    /// Gives for each of these tests, every gene's adjusted p.
    pub fn adjusted_p(
        &self,
        tests: &[usize],
        permutations: usize,
        executor: Executor,
        control: &Control,
    ) -> Result<Vec<Vec<f64>>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let most = (MOST_BATCHES / tests.len()).min(permutations.div_ceil(LEAST_BATCH));
        let tasks_of = |&test: &usize| batches(permutations, most.max(1)).map(move |at| (test, at));
        let counts = executor.run(self, tests.iter().flat_map(tasks_of), control)?.digests;
        let adjusted = |test: &usize| {
            let batch_counts = Vec::from_iter(tasks_of(test).map(|task| &counts[&task]));
            let p = |gene: usize| {
                let count: u32 = batch_counts.iter().map(|batch| batch[gene]).sum();
                f64::from(count + 1) / (permutations + 1) as f64
            };
            RankedGenes::of(&self.anova.tests[*test], self.eta).never_falling(p)
        };
        Ok(tests.iter().map(adjusted).collect())
    }

    /// Gives for each of these permutations, every gene's sum of squares in its directions.
    fn squares_between(&self, test: usize, numbers: &[usize]) -> Vec<Vec<f64>> {
        let Anova { z, gaps, design, tests, .. } = &*self.anova;
        let hypothesis = &tests[test].hypothesis;
        let width = hypothesis.directions.ncols();
        let mut directions = DMatrix::zeros(z.ncols(), width * numbers.len());
        for (at, &number) in numbers.iter().enumerate() {
            let shuffled = design.shuffled(hypothesis, &mut random_stream(self.seed, test, number));
            directions.columns_mut(at * width, width).copy_from(&shuffled);
        }
        let projections = z * &directions;
        let of_permutation = |at: usize| row_squares(projections.columns(at * width, width));
        let mut between = Vec::from_iter((0..numbers.len()).map(of_permutation));
        let directions = directions.transpose();
        for gap in gaps {
            let of_gene = projections.row(gap.gene).iter().copied().collect();
            let exact = gap.squares_between(&design.nuisance, &directions, of_gene, width);
            between.iter_mut().zip(exact).for_each(|(all, exact)| all[gap.gene] = exact);
        }
        between
    }
}

/// Gives each gene's adjusted p by the weighted form of Holm's step-down: its p / weight, times the
/// sum of the weights of it and all weaker genes.
pub fn holm(test: &Test, eta: f64) -> Vec<f64> {
    let ranked = RankedGenes::of(test, eta);
    let mut bound = vec![0.0; ranked.order.len()];
    let mut remaining = 0.0;
    for &gene in ranked.order.iter().rev() {
        remaining += ranked.weights[gene];
        bound[gene] = (ranked.weighted_p[gene] * remaining).min(1.0);
    }
    ranked.never_falling(|gene| bound[gene])
}

impl Units for Permutations<'_> {
    const NOUNS: [&'static str; 2] = ["batch of permutations", "batches of permutations"];
    /// A test, its first permutation, and the one after its last.
    type Task = (usize, (usize, usize));
    /// For each gene, how often it or a weaker one did as well as it really does.
    type Digest = Vec<u32>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let ranking_and_bounds = |test: &'a Test| {
            // The most degrees of freedom give the least p.
            let freedom = test.freedom.iter().copied().fold(0.0, f64::max);
            let bound =
                |step: usize| test.p_of(((step + 1) as f64 / BOUNDS as f64).powi(2), freedom);
            (RankedGenes::of(test, self.eta), Vec::from_iter((0..=BOUNDS).map(bound)))
        };
        let rankings: Vec<_> = self.anova.tests.iter().map(ranking_and_bounds).collect();
        Ok(move |unit: Unit<Self::Task>| {
            let (test, (first, end)) = unit.task;
            let (ranked, bounds) = &rankings[test];
            let width = ranked.test.hypothesis.directions.ncols();
            let mut counts = vec![0; ranked.order.len()];
            for numbers in Vec::from_iter(first..end).chunks(DIRECTIONS_AT_ONCE.div_ceil(width)) {
                unit.control.advance((numbers[0] - first) as f64 / (end - first) as f64)?;
                for between in self.squares_between(test, numbers) {
                    ranked.count(&ranked.test.shares(between), bounds, &mut counts);
                }
            }
            Ok((counts, ()))
        })
    }
}

impl<'a> RankedGenes<'a> {
    fn of(test: &'a Test, eta: f64) -> Self {
        let weights = test.weights(eta);
        let weighted_p = test.weighted_p(&weights);
        Self { test, order: rising(&weighted_p), weights, weighted_p }
    }

    /// Counts one permutation, in which the groups explain these shares.
    fn count(&self, explained: &[f64], bounds: &[f64], counts: &mut [u32]) {
        let mut least = f64::INFINITY;
        for &gene in self.order.iter().rev() {
            let (share, weight) = (explained[gene], self.weights[gene]);
            // An exact p is slow, and matters only where it could be the least so far.
            if bounds[(share.sqrt() * BOUNDS as f64) as usize] < least * weight {
                least = least.min(self.test.p_of(share, self.test.freedom[gene]) / weight);
            }
            counts[gene] += u32::from(least <= self.weighted_p[gene] * (1.0 + 1e-9));
        }
    }

    /// Gives the running maximum along the order, for each gene.
    fn never_falling(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut raised = vec![0.0; self.order.len()];
        let mut most = 0f64;
        for &gene in &self.order {
            most = most.max(value(gene));
            raised[gene] = most;
        }
        raised
    }
}
