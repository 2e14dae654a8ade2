//! An iteration as two half-steps: L from S, and then S from the new L.
//!
//! A row of L needs only its own row of V, and S only sums over those rows. So one pass over V
//! serves both: a panel's rows of L are updated, and at once add their share to the sums.

use crate::kernel::FLOOR;
use crate::method::nmf::factors::Factors;
use crate::method::nmf::panel::Panel;
use crate::method::nmf::problem::Side;
use crate::method::nmf::sums::{Sum, Totals};

/// One algorithm's updates of L and of S. It is made anew for each iteration, from S as it then is.
pub trait HalfSteps: Sync {
    fn update_long(&self, panel: &mut Panel);

    /// Names the sums that `add_sums` adds to.
    fn sums(&self) -> &'static [Sum];

    fn add_sums(&self, panel: &mut Panel);

    fn update_short(&self, factors: &mut Factors, totals: &Totals);

    /// Updates each side that is not held fixed. Gives the sums that S was updated from, if it was.
    fn iterate(&self, factors: &mut Factors) -> Totals {
        match factors.objective.fixed {
            None => {
                let totals = self.fused_pass(factors);
                self.update_short(factors, &totals);
                totals
            }
            Some(Side::Short) => self.long_step(factors),
            Some(Side::Long) => self.short_step(factors),
        }
    }

    /// Updates L, and gives the sums for S.
    fn fused_pass(&self, factors: &mut Factors) -> Totals {
        factors.sweep(self.sums(), |panel| {
            self.update_long(panel);
            self.add_sums(panel);
        })
    }

    fn long_step(&self, factors: &mut Factors) -> Totals {
        factors.sweep(&[], |panel| self.update_long(panel))
    }

    fn short_step(&self, factors: &mut Factors) -> Totals {
        let totals = factors.sweep(self.sums(), |panel| self.add_sums(panel));
        self.update_short(factors, &totals);
        totals
    }
}

/// `short *= numerator / denominator`. The denominator may be one row, which serves all.
pub fn multiply_short(short: &mut [f32], numerator: &[f64], denominator: &[f64]) {
    let ratios = numerator.iter().zip(denominator.iter().cycle());
    for (entry, (above, below)) in short.iter_mut().zip(ratios) {
        *entry = ((f64::from(*entry) * above / below.max(FLOOR.into())) as f32).max(FLOOR);
    }
}
