//! Multiplicative updates for the Kullback-Leibler divergence (Lee and Seung 2001).
//!
//! With Q = V / (L S'), and M 1 where V is observed and 0 elsewhere:
//!
//! ```text
//! L <- L * (Q S) / (M S)        S <- S * (Q' L) / (M' L)
//! ```
//!
//! A row of L needs only its own row of V, so one pass over V does both: each panel's rows of L
//! are updated, then at once add their share to S's update. With nothing missing, the denominators
//! are the column sums of S and L.

use crate::kernel::FLOOR;
use crate::nmf::factors::Factors;

pub fn iterate(factors: &mut Factors) {
    let (width, masked) = (factors.problem.width(), factors.problem.has_missing);
    let inverses: Vec<f32> = factors.short_sums().iter().map(|sum| sum.recip() as f32).collect();
    let totals = factors.sweep(if masked { 2 * width } else { width + 1 }, |panel| {
        let isa = panel.isa;
        panel.ratio_times_short();
        if masked {
            isa.observed(panel.values, panel.cells);
            isa.times_short(panel.cells, panel.short, panel.rank, panel.denominator);
            isa.multiply(panel.long, panel.numerator, panel.denominator);
            isa.times_long(panel.cells, panel.long, panel.sums, width);
        } else {
            isa.multiply_by_factor(panel.long, panel.numerator, &inverses);
            panel.add_column_sums(width);
        }
        panel.add_ratio_times_long();
    });
    let (numerator, denominator) = totals.sums.split_at(factors.short.len());
    for (entry, (above, below)) in
        factors.short.iter_mut().zip(numerator.iter().zip(denominator.iter().cycle()))
    {
        *entry = ((f64::from(*entry) * above / below.max(FLOOR.into())) as f32).max(FLOOR);
    }
}
