//! Iterations with momentum, and the guard that keeps them from ending above a point they passed.
//!
//! The objective is known only at the end of each stretch of iterations. A stretch that raised it
//! is undone, and taken again by plain updates.

use serde::{Deserialize, Serialize};

use super::Stretch;
use super::least_squares::Effort;
use super::momentum::Momentum;
use super::updates::Updates;
use crate::kernel::Strip;
use crate::method::nmf::factors::Factors;

/// The share by which each stretch begins with a lift. It is halved whenever a stretch is undone.
const FIRST_LIFT: f32 = 0.2;

#[derive(Serialize, Deserialize)]
pub struct Accelerated {
    updates: Updates,
    momentum: Momentum,
    lift: f32,
    begins_stretch: bool,
    /// Whether this stretch goes without momentum.
    is_plain: bool,
    lowest: Lowest,
}

#[derive(Serialize, Deserialize)]
struct Lowest {
    objective: f64,
    long: Vec<Strip>,
    short: Vec<f32>,
}

impl Accelerated {
    pub fn new(updates: Updates, factors: &mut Factors) -> Self {
        let loss = updates.algorithm.loss();
        let objective = factors.loss(loss);
        Self {
            updates,
            momentum: Momentum::new(factors, loss),
            lift: FIRST_LIFT,
            begins_stretch: true,
            // While the factors are still parting, momentum would more often send two after the
            // same pattern.
            is_plain: true,
            lowest: Lowest { objective, long: factors.long.clone(), short: factors.short.clone() },
        }
    }

    pub fn iterate(&mut self, factors: &mut Factors) {
        if self.is_plain {
            self.momentum.restart();
        } else if self.begins_stretch {
            self.momentum.lift(factors, self.lift);
        }
        self.begins_stretch = false;
        self.momentum.extrapolate(factors);
        let effort = if self.is_plain { Effort::Usual } else { Effort::Thorough };
        let totals = self.updates.iterate(factors, effort);
        self.momentum.review(factors, &totals);
    }

    /// Afterwards the factors are those of the lowest objective so far.
    pub fn end_stretch(&mut self, factors: &mut Factors) -> Stretch {
        let before = self.lowest.objective;
        let after = factors.loss(self.updates.algorithm.loss());
        let was_plain = std::mem::take(&mut self.is_plain);
        self.begins_stretch = true;
        if after <= before {
            self.lowest.objective = after;
            self.lowest.long.clone_from(&factors.long);
            self.lowest.short.clone_from(&factors.short);
            return Stretch::Kept { before, after };
        }
        factors.long.clone_from(&self.lowest.long);
        factors.short.clone_from(&self.lowest.short);
        self.lift /= 2.0;
        self.is_plain = true;
        if was_plain { Stretch::Stuck } else { Stretch::Undone }
    }
}
