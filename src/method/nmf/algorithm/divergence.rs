//! Multiplicative updates for the Kullback-Leibler divergence (Lee and Seung 1999, 2001).
//!
//! With Q = V / (L S'), and M 1 where V is observed and 0 elsewhere:
//!
//! ```text
//! L <- L * (Q S) / (M S)        S <- S * (Q' L) / (M' L)
//! ```
//!
//! With nothing missing, the denominators are the column sums of S and L.

use super::multiply_short;
use crate::kernel::Relative;
use crate::method::nmf::factors::{Factors, smooth, smoothed};
use crate::method::nmf::panel::Panel;

/// A row of L needs only its own row of V, so one pass over V does both updates: each panel's rows
/// of L are updated, and at once add their share to the update of S.
pub fn iterate(factors: &mut Factors) {
    let update = Update::of(factors);
    let totals = factors.sweep(update.sum_rows(), |panel| {
        update.long(panel);
        update.add_to_short(panel);
    });
    multiply_short(&mut factors.short, &totals.sums);
}

/// After each update of W its columns are scaled to sum to 1, and H is left alone. With smoothing
/// this is nsNMF (Pascual-Montano et al. 2006); without, Lee and Seung's first form.
///
/// It takes two passes, since the sums of W must be known before H is updated.
pub fn iterate_normalised(factors: &mut Factors) {
    let update = Update::of(factors);
    factors.sweep(0, |panel| update.long(panel));
    if factors.problem.genes_are_long {
        let sums = factors.long_sums();
        factors.scale_long(&inverses(&sums));
    }
    let mut sums = factors.sweep(update.sum_rows(), |panel| update.add_to_short(panel)).sums;
    sums.chunks_exact_mut(factors.rank).for_each(|row| smooth(row, factors.smoothing));
    multiply_short(&mut factors.short, &sums);
    if !factors.problem.genes_are_long {
        factors.scale_short(&inverses(&factors.short_sums()));
    }
}

struct Update {
    width: usize,
    masked: bool,
    inverse_short_sums: Vec<f32>,
    relative: Relative,
}

impl Update {
    fn of(factors: &Factors) -> Self {
        let mut sums = factors.short_sums();
        smooth(&mut sums, factors.smoothing);
        Self {
            width: factors.problem.width(),
            masked: factors.problem.has_missing,
            inverse_short_sums: inverses(&sums),
            relative: Relative::of(
                &smoothed(&factors.short, factors.rank, factors.smoothing),
                factors.rank,
            ),
        }
    }

    fn sum_rows(&self) -> usize {
        self.width + if self.masked { self.width } else { 1 }
    }

    fn long(&self, panel: &mut Panel) {
        let isa = panel.isa;
        panel.ratio_times_short(&self.relative);
        if self.masked {
            isa.observed(panel.values, panel.cells);
            isa.times_short(panel.cells, panel.short, panel.rank, panel.denominator);
            isa.multiply(panel.long, panel.numerator, panel.denominator);
        } else {
            isa.multiply_by_factor(panel.long, panel.numerator, &self.inverse_short_sums);
        }
    }

    fn add_to_short(&self, panel: &mut Panel) {
        panel.add_ratio_times_long();
        if self.masked {
            panel.isa.observed(panel.values, panel.cells);
            panel.isa.times_long(panel.cells, panel.long, panel.sums, self.width);
        } else {
            panel.add_column_sums(self.width);
        }
    }
}

fn inverses(sums: &[f64]) -> Vec<f32> {
    sums.iter().map(|sum| sum.recip() as f32).collect()
}
