//! Momentum: each iteration starts ahead of where the last one ended, along the way that it went.
//!
//! The weight grows as in Nesterov's method, and starts again from 0 when a step turns against the
//! motion (O'Donoghue and Candes 2015). That is judged on S alone, which every process has, so it
//! needs no message. Nothing here keeps the objective from rising; `accelerated` does.

use serde::{Deserialize, Serialize};

use crate::kernel::{Loss, Strip};
use crate::method::nmf::factors::{Factors, tiled, untiled};
use crate::method::nmf::sums::Totals;

#[derive(Serialize, Deserialize)]
pub struct Momentum {
    /// The number of steps since the last restart.
    steps: usize,
    /// The factors of one iteration ago. Least squares solves for L afresh, and leaves this empty.
    past_long: Vec<Strip>,
    past_short: Vec<f32>,
    /// S as this iteration got it, after the extrapolation.
    lead: Vec<f32>,
}

/// How momentum moves the factors, which follows the updates of the loss.
trait Extrapolation {
    /// Gives the part of L whose past it needs.
    fn remembered<'a>(&self, long: &'a [Strip]) -> &'a [Strip];

    fn lift(&self, momentum: &Momentum, factors: &mut Factors, share: f32);

    fn extrapolate(&self, momentum: &mut Momentum, factors: &mut Factors, weight: f32);

    /// Gives the inner product of the way downhill, as the update of S showed it, and the way that S
    /// has moved.
    fn agreement(&self, momentum: &Momentum, factors: &Factors, totals: &Totals) -> f64;
}

/// Multiplicative updates move both factors on by their last ratios.
struct ByRatios;

/// HALS moves S on by its last difference (Ang and Gillis 2019).
struct ByDifferences;

fn extrapolation(factors: &Factors) -> &'static dyn Extrapolation {
    match factors.objective.loss {
        Loss::KullbackLeibler => &ByRatios,
        Loss::Frobenius => &ByDifferences,
    }
}

impl Momentum {
    pub fn new(factors: &Factors) -> Self {
        let past_long = extrapolation(factors).remembered(&factors.long).to_vec();
        Self { steps: 0, past_long, past_short: factors.short.clone(), lead: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.steps = 0;
    }

    /// Raises the small entries that are growing, where the updates are slow to do so.
    pub fn lift(&self, factors: &mut Factors, share: f32) {
        extrapolation(factors).lift(self, factors, share);
    }

    /// Moves the factors ahead before an iteration, with the weight (t - 1) / (t + 2) after t steps.
    pub fn extrapolate(&mut self, factors: &mut Factors) {
        let weight = self.steps.saturating_sub(1) as f32 / (self.steps + 2) as f32;
        extrapolation(factors).extrapolate(self, factors, weight);
        self.lead.clone_from(&factors.short);
    }

    /// Restarts if the iteration, which updated S from `totals`, turned against the motion.
    pub fn review(&mut self, factors: &Factors, totals: &Totals) {
        let agreement = extrapolation(factors).agreement(self, factors, totals);
        self.steps = if agreement < 0.0 { 0 } else { self.steps + 1 };
    }
}

impl Extrapolation for ByRatios {
    fn remembered<'a>(&self, long: &'a [Strip]) -> &'a [Strip] {
        long
    }

    /// An entry that has sunk to the floor would take hundreds of iterations to come back.
    fn lift(&self, momentum: &Momentum, factors: &mut Factors, share: f32) {
        let (isa, rank) = (factors.problem.isa, factors.rank);
        let long_sums = factors.long_sums();
        let short_sums = factors.short_sums();
        isa.lift(&mut factors.long, &momentum.past_long, &short_sums, share);
        let mut short = tiled(&factors.short, rank, |entry| entry);
        let past_short = tiled(&momentum.past_short, rank, |entry| entry);
        isa.lift(&mut short, &past_short, &long_sums, share);
        factors.set_short(untiled(&short, rank));
    }

    fn extrapolate(&self, momentum: &mut Momentum, factors: &mut Factors, weight: f32) {
        let isa = factors.problem.isa;
        let long = bytemuck::cast_slice_mut(&mut factors.long);
        isa.extrapolate_ratios(long, bytemuck::cast_slice_mut(&mut momentum.past_long), weight);
        isa.extrapolate_ratios(&mut factors.short, &mut momentum.past_short, weight);
    }

    fn agreement(&self, momentum: &Momentum, factors: &Factors, totals: &Totals) -> f64 {
        let entries = factors.short.iter().zip(&momentum.lead).zip(&momentum.past_short);
        let terms = entries.map(|((now, lead), past)| (now - lead) / lead * (now - past));
        let weights = totals.divergence_denominator().iter().cycle();
        terms.zip(weights).map(|(term, weight)| f64::from(term) * weight).sum()
    }
}

impl Extrapolation for ByDifferences {
    fn remembered<'a>(&self, _: &'a [Strip]) -> &'a [Strip] {
        &[]
    }

    /// HALS leaves the floor in one step, so nothing needs raising.
    fn lift(&self, _: &Momentum, _: &mut Factors, _: f32) {}

    fn extrapolate(&self, momentum: &mut Momentum, factors: &mut Factors, weight: f32) {
        let isa = factors.problem.isa;
        isa.extrapolate_differences(&mut factors.short, &mut momentum.past_short, weight);
    }

    fn agreement(&self, momentum: &Momentum, factors: &Factors, totals: &Totals) -> f64 {
        let Factors { rank, ref short, .. } = *factors;
        let mut products = vec![0.0; rank * rank];
        let mut motion = vec![0.0; rank];
        let earlier = momentum.lead.chunks_exact(rank).zip(momentum.past_short.chunks_exact(rank));
        for (now, (lead, past)) in short.chunks_exact(rank).zip(earlier) {
            for (a, motion) in motion.iter_mut().enumerate() {
                *motion = f64::from(now[a] - past[a]);
            }
            for (a, products) in products.chunks_exact_mut(rank).enumerate() {
                let step = f64::from(now[a] - lead[a]);
                for (product, motion) in products.iter_mut().zip(&motion) {
                    *product += step * motion;
                }
            }
        }
        products.iter().zip(&totals.gram).map(|(product, weight)| product * weight).sum()
    }
}
