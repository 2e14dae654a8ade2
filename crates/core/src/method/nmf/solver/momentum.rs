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
    loss: Loss,
    /// Since the last restart.
    steps: usize,
    /// The factors of one iteration ago. Least squares solves for L afresh, and needs none of it.
    past_long: Vec<Strip>,
    past_short: Vec<f32>,
    /// S as this iteration got it.
    lead: Vec<f32>,
}

impl Momentum {
    pub fn new(factors: &Factors, loss: Loss) -> Self {
        let past_long = match loss {
            Loss::KullbackLeibler => factors.long.clone(),
            Loss::Frobenius => Vec::new(),
        };
        Self { loss, steps: 0, past_long, past_short: factors.short.clone(), lead: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.steps = 0;
    }

    /// Raises the small entries that are growing. Under multiplicative updates, one that has sunk
    /// to the floor would take hundreds of iterations to come back.
    pub fn lift(&self, factors: &mut Factors, share: f32) {
        if self.loss == Loss::Frobenius {
            return;
        }
        let (isa, rank) = (factors.problem.isa, factors.rank);
        let long_sums = factors.long_sums();
        let short_sums = factors.short_sums();
        isa.lift(&mut factors.long, &self.past_long, &short_sums, share);
        let mut short = tiled(&factors.short, rank, |entry| entry);
        let past_short = tiled(&self.past_short, rank, |entry| entry);
        isa.lift(&mut short, &past_short, &long_sums, share);
        factors.set_short(untiled(&short, rank));
    }

    /// Before an iteration.
    pub fn extrapolate(&mut self, factors: &mut Factors) {
        let isa = factors.problem.isa;
        let weight = self.steps.saturating_sub(1) as f32 / (self.steps + 2) as f32;
        match self.loss {
            Loss::KullbackLeibler => {
                let long = bytemuck::cast_slice_mut(&mut factors.long);
                isa.extrapolate_ratios(long, bytemuck::cast_slice_mut(&mut self.past_long), weight);
                isa.extrapolate_ratios(&mut factors.short, &mut self.past_short, weight);
            }
            Loss::Frobenius => {
                isa.extrapolate_differences(&mut factors.short, &mut self.past_short, weight);
            }
        }
        self.lead.clone_from(&factors.short);
    }

    /// After it, with the sums from which it updated S.
    pub fn review(&mut self, factors: &Factors, totals: &Totals) {
        let agreement = match self.loss {
            Loss::KullbackLeibler => self.agreement_of_ratios(&factors.short, totals),
            Loss::Frobenius => self.agreement_of_differences(&factors.short, totals, factors.rank),
        };
        self.steps = if agreement < 0.0 { 0 } else { self.steps + 1 };
    }

    /// The product of the way downhill, as the update of S showed it, and the way that S has moved.
    fn agreement_of_ratios(&self, short: &[f32], totals: &Totals) -> f64 {
        let entries = short.iter().zip(&self.lead).zip(&self.past_short);
        let terms = entries.map(|((now, lead), past)| (now - lead) / lead * (now - past));
        let weights = totals.divergence_denominator().iter().cycle();
        terms.zip(weights).map(|(term, weight)| f64::from(term) * weight).sum()
    }

    fn agreement_of_differences(&self, short: &[f32], totals: &Totals, rank: usize) -> f64 {
        let mut products = vec![0.0; rank * rank];
        let mut motion = vec![0.0; rank];
        let earlier = self.lead.chunks_exact(rank).zip(self.past_short.chunks_exact(rank));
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
