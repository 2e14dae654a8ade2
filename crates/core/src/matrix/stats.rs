//! Statistics of the observed cells of one row or column.

use bytemuck::{Pod, Zeroable};

/// The statistics of one row or column. Its layout is part of the stored form.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Stats {
    pub observed: u64,
    pub sum: f64,
    /// The sum of squared distances from the mean.
    pub deviance: f64,
    pub min: f32,
    pub max: f32,
}

impl Stats {
    pub(super) fn of_zeros(count: usize) -> Self {
        Self { observed: count as u64, ..Self::zeroed() }
    }

    /// Says whether it has nothing but zeros and missing cells.
    pub fn is_empty(&self) -> bool {
        self.min >= 0.0 && self.max <= 0.0
    }

    pub fn mean(&self) -> f64 {
        // Exact for a constant, which centring must turn into zeros.
        if self.min == self.max { self.min.into() } else { self.sum / self.observed.max(1) as f64 }
    }

    /// Gives the variance of the observed values, with the divisor count - 1.
    pub fn variance(&self) -> f64 {
        self.deviance / (self.observed.max(2) - 1) as f64
    }

    pub fn sum_of_squares(&self) -> f64 {
        self.deviance + self.sum * self.mean()
    }
}

/// Sums are taken from the first value, so that a large mean does not swamp a small variance.
#[derive(Clone, Copy)]
pub(super) struct Running {
    observed: u64,
    origin: f64,
    sum: f64,
    squares: f64,
    min: f32,
    max: f32,
}

impl Running {
    pub const NONE: Running = Running {
        observed: 0,
        origin: 0.0,
        sum: 0.0,
        squares: 0.0,
        min: f32::INFINITY,
        max: f32::NEG_INFINITY,
    };

    pub fn add(&mut self, value: f32) {
        if self.observed == 0 {
            self.origin = f64::from(value);
        }
        let offset = f64::from(value) - self.origin;
        self.observed += 1;
        self.sum += offset;
        self.squares += offset * offset;
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
    }

    /// Does what `count` calls of `add` would do.
    pub fn add_zeros(&mut self, count: u64) {
        if count > 0 {
            self.observed += count;
            self.sum -= count as f64 * self.origin;
            self.squares += count as f64 * self.origin * self.origin;
            self.min = self.min.min(0.0);
            self.max = self.max.max(0.0);
        }
    }

    pub fn finish(&self) -> Stats {
        let count = self.observed as f64;
        Stats {
            observed: self.observed,
            sum: self.sum + count * self.origin,
            deviance: (self.squares - self.sum * self.sum / count.max(1.0)).max(0.0),
            min: self.min,
            max: self.max,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_variance_survives_a_large_mean() {
        let mut running = Running::NONE;
        for i in 0..3000 {
            running.add(16_000_000.0 + (i % 3) as f32);
        }
        let stats = running.finish();
        assert_eq!((stats.mean(), stats.deviance), (16_000_001.0, 2000.0));
    }
}
