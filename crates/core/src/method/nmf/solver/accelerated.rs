//! Iterations with momentum, and the guard that keeps them from ending above a point they passed.
//!
//! The objective is known only at the checks. If it rose since the last, those iterations are
//! undone, and taken again by plain updates.

use serde::{Deserialize, Serialize};

use super::Check;
use super::least_squares::Effort;
use super::momentum::Momentum;
use super::updates::Updates;
use crate::kernel::Strip;
use crate::method::nmf::factors::Factors;

/// The strength of the lift that follows each check. It is halved whenever iterations are undone.
const FIRST_LIFT: f32 = 0.2;

#[derive(Serialize, Deserialize)]
pub struct Accelerated {
    updates: Updates,
    momentum: Momentum,
    lift: f32,
    follows_check: bool,
    /// Whether the iterations up to the next check go without momentum.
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
        let objective = factors.objective_value();
        Self {
            updates,
            momentum: Momentum::new(factors),
            lift: FIRST_LIFT,
            follows_check: true,
            // While the factors are still parting, momentum would more often send two after the
            // same pattern.
            is_plain: true,
            lowest: Lowest { objective, long: factors.long.clone(), short: factors.short.clone() },
        }
    }

    pub fn iterate(&mut self, factors: &mut Factors) {
        if self.is_plain {
            self.momentum.restart();
        } else if self.follows_check {
            self.momentum.lift(factors, self.lift);
        }
        self.follows_check = false;
        self.momentum.extrapolate(factors);
        let effort = if self.is_plain { Effort::Usual } else { Effort::Thorough };
        let totals = self.updates.iterate(factors, effort);
        self.momentum.review(factors, &totals);
    }

    /// Keeps or undoes the iterations since the last check, which leaves the factors of the lowest
    /// objective so far.
    pub fn check(&mut self, factors: &mut Factors) -> Check {
        let before = self.lowest.objective;
        let after = factors.objective_value();
        let was_plain = std::mem::take(&mut self.is_plain);
        self.follows_check = true;
        if after <= before {
            self.lowest.objective = after;
            self.lowest.long.clone_from(&factors.long);
            self.lowest.short.clone_from(&factors.short);
            return Check::Kept { before, after };
        }
        factors.long.clone_from(&self.lowest.long);
        factors.short.clone_from(&self.lowest.short);
        self.lift /= 2.0;
        self.is_plain = true;
        if was_plain { Check::Stuck } else { Check::Undone }
    }
}
