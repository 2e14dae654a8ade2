//! The pooled t-test of a set of samples against the others.
//!
//! With a gene's n values centred and scaled to length 1, a set of k whose sum is s explains the
//! share s^2 n / (k (n - k)) of its variance. For one n, z is a smooth function of that share
//! alone.

use super::scores::{Change, Cut, GeneTest, Presence, Scored};
use crate::matrix::Dense;
use crate::stats::{anova_p, mean_and_deviation};

/// z is tabulated at this many even steps of the share.
const KNOTS: usize = 4096;
/// This many knots at each end are too steep to interpolate between.
const STEEP: usize = 64;

pub struct TTest {
    /// Each gene's values, centred and scaled to length 1, by sample and then gene. A constant gene
    /// is missing throughout.
    unit: Vec<Vec<f64>>,
    presence: Presence,
    /// One curve for each number of values that a gene may have.
    curves: Vec<Curve>,
}

/// z over the shares that pass. A search asks for millions, so they are interpolated.
struct Curve {
    present: usize,
    cut: Cut,
    least: f64,
    knots: Vec<f64>,
}

impl TTest {
    pub fn new(values: &Dense, cut: Cut) -> Self {
        let presence = Presence::of(values);
        let mut unit = vec![Vec::new(); values.columns()];
        for (row, &kind) in values.each_row().zip(&presence.kinds) {
            let (mean, deviation) = mean_and_deviation(row.iter().map(|&value| value.into()));
            let length = deviation * (presence.counts[kind] as f64 - 1.0).sqrt();
            unit.iter_mut()
                .zip(row)
                .for_each(|(sample, &value)| sample.push((f64::from(value) - mean) / length));
        }
        let curves =
            presence.counts.iter().map(|&present| Curve::new(present.max(3), cut)).collect();
        Self { unit, presence, curves }
    }
}

impl GeneTest for TTest {
    fn passing(
        &self,
        members: &[usize],
        changes: &[Change],
        visit: &mut dyn FnMut(Change, &mut Vec<Scored>),
    ) {
        let add = |(sum, missing): (f64, i32), value: f64, sign: i32| {
            if value.is_nan() {
                (sum, missing + sign)
            } else {
                (sum + f64::from(sign) * value, missing)
            }
        };
        let mut sums = vec![(0.0, 0); self.presence.kinds.len()];
        for &sample in members {
            sums.iter_mut()
                .zip(&self.unit[sample])
                .for_each(|(sum, &value)| *sum = add(*sum, value, 1));
        }
        for &change in changes {
            let k = change.size_from(members);
            let scale = |&n: &usize| if n >= k + 2 { n as f64 / (k * (n - k)) as f64 } else { 0.0 };
            let scales: Vec<f64> = self.presence.counts.iter().map(scale).collect();
            let (sample, sign) = match change {
                Change::None => (0, 0),
                Change::Add(sample) => (sample, 1),
                Change::Remove(sample) => (sample, -1),
            };
            let mut passing = Vec::new();
            for (gene, ((&sum, &value), &kind)) in
                sums.iter().zip(&self.unit[sample]).zip(&self.presence.kinds).enumerate()
            {
                let (sum, missing) = add(sum, value, sign);
                let share = sum * sum * scales[kind];
                if share > self.curves[kind].least && missing == 0 {
                    passing.push((gene, self.curves[kind].z(share)));
                }
            }
            visit(change, &mut passing);
        }
    }
}

impl Curve {
    fn new(present: usize, cut: Cut) -> Self {
        let mut least = 0.0;
        let mut above = 1.0;
        for _ in 0..52 {
            let middle = (least + above) / 2.0;
            *(if cut.passes(anova_p(middle, present, 2)) { &mut above } else { &mut least }) =
                middle;
        }
        let knot = |at: usize| {
            cut.z(anova_p(least + (1.0 - least) * at as f64 / KNOTS as f64, present, 2))
        };
        Self { present, cut, least, knots: (0..=KNOTS).map(knot).collect() }
    }

    fn z(&self, share: f64) -> f64 {
        let place = (share - self.least) / (1.0 - self.least) * KNOTS as f64;
        match place as usize {
            at if (STEEP..KNOTS - STEEP).contains(&at) => {
                self.knots[at] + (place - at as f64) * (self.knots[at + 1] - self.knots[at])
            }
            _ => self.cut.z(anova_p(share, self.present, 2)),
        }
    }
}
