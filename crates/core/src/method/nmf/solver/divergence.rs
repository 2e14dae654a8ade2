//! Multiplicative updates for the Kullback-Leibler divergence (Lee and Seung 1999, 2001).
//!
//! With Q = V / (L S'), and M 1 where V is observed and 0 elsewhere:
//!
//! ```text
//! numerator    Q S   length x rank        Q' L   width x rank
//! denominator  M S   length x rank        M' L   width x rank
//!              L <- L * (Q S) / (M S)     S <- S * (Q' L) / (M' L)
//! ```
//!
//! With nothing missing, each row of a denominator is the column sums of S or of L.

use std::borrow::Cow;

use super::half_steps::{HalfSteps, multiply_short};
use crate::kernel::Relative;
use crate::method::nmf::factors::{Factors, smooth, smoothed};
use crate::method::nmf::panel::Panel;
use crate::method::nmf::problem::Side;
use crate::method::nmf::sums::{Sum, Totals};

pub struct Divergence {
    masked: bool,
    inverse_short_sums: Vec<f32>,
    relative: Relative,
}

impl Divergence {
    pub fn of(factors: &Factors) -> Self {
        let mut short_sums = factors.short_sums();
        smooth(&mut short_sums, factors.smoothing);
        let short = smoothed(&factors.short, factors.rank, factors.smoothing);
        Self {
            masked: factors.problem.has_missing,
            inverse_short_sums: inverses(&short_sums),
            relative: Relative::of(&short, factors.rank),
        }
    }
}

impl HalfSteps for Divergence {
    fn update_long(&self, panel: &mut Panel) {
        panel.ratio_times_short(&self.relative);
        if self.masked {
            panel.mask_cells();
            panel.cells_times_short();
            panel.multiply_long();
        } else {
            panel.isa.multiply_by_factor(panel.long, panel.numerator, &self.inverse_short_sums);
        }
    }

    fn sums(&self) -> &'static [Sum] {
        if self.masked {
            &[Sum::Numerator, Sum::Denominator]
        } else {
            &[Sum::Numerator, Sum::ColumnSums]
        }
    }

    fn add_sums(&self, panel: &mut Panel) {
        panel.add_ratio_times_long();
        if self.masked {
            panel.mask_cells();
            panel.add_cells_times_long();
        } else {
            panel.add_column_sums();
        }
    }

    fn update_short(&self, factors: &mut Factors, totals: &Totals) {
        let mut numerator = Cow::from(&totals.numerator);
        let mut denominator = Cow::from(totals.divergence_denominator());
        if factors.smoothing != 0.0 {
            for sums in [&mut numerator, &mut denominator] {
                for row in sums.to_mut().chunks_exact_mut(factors.rank) {
                    smooth(row, factors.smoothing);
                }
            }
        }
        multiply_short(&mut factors.short, &numerator, &denominator);
    }
}

/// After each update of W its columns are scaled to sum to 1, and H is left alone. With smoothing
/// this is nsNMF (Pascual-Montano et al. 2006); without, Lee and Seung's first form.
///
/// It takes two passes, since the sums of W must be known before H is updated.
pub fn iterate_normalised(factors: &mut Factors) -> Totals {
    let steps = Divergence::of(factors);
    // A fixed W must not be rescaled, and a fixed H could not make up for it.
    if factors.objective.fixed.is_some() {
        return steps.iterate(factors);
    }
    steps.long_step(factors);
    if factors.problem.gene_side == Side::Long {
        let sums = factors.long_sums();
        factors.scale_long(&inverses(&sums));
    }
    let totals = steps.short_step(factors);
    if factors.problem.gene_side == Side::Short {
        factors.scale_short(&inverses(&factors.short_sums()));
    }
    totals
}

fn inverses(sums: &[f64]) -> Vec<f32> {
    sums.iter().map(|sum| sum.recip() as f32).collect()
}
