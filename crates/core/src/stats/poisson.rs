//! Quick Poisson draws around counts, for resampling a whole matrix hundreds of times.
//!
//! Most counts are small whole numbers. Each of those gets an alias table (Walker 1977) when it is
//! first met, from which a draw takes two random numbers and no logarithm.

use std::sync::OnceLock;

use rand::{Rng, RngExt};
use rand_distr::Poisson;
use rand_distr::weighted::WeightedAliasIndex;
use statrs::function::factorial::ln_factorial;

/// Means under this have tables, which together still fit a second-level cache.
const TABULATED: usize = 512;
/// A table reaches this many times the root of the mean plus 1 to each side. What lies beyond has
/// less chance than f32 can tell from none.
const REACH: f64 = 6.0;

struct Table {
    least: usize,
    excess: WeightedAliasIndex<f32>,
}

/// Draws from the Poisson law with this mean, which may be 0.
pub fn poisson(mean: f64, random: &mut impl Rng) -> f64 {
    static TABLES: [OnceLock<Table>; TABULATED] = [const { OnceLock::new() }; TABULATED];
    let whole = mean as usize;
    match TABLES.get(whole).filter(|_| whole > 0 && whole as f64 == mean) {
        Some(table) => {
            let Table { least, excess } = table.get_or_init(|| Table::of(mean));
            (least + random.sample(excess)) as f64
        }
        None => Poisson::new(mean).map_or(0.0, |law| random.sample(law)),
    }
}

impl Table {
    /// The chance of k is mean^k exp(-mean) / k!.
    fn of(mean: f64) -> Self {
        let reach = REACH * (mean.sqrt() + 1.0);
        let [least, most] = [mean - reach, mean + reach].map(|end| end.max(0.0) as usize);
        let chance = |k: usize| (k as f64 * mean.ln() - mean - ln_factorial(k as u64)).exp() as f32;
        let excess = WeightedAliasIndex::new((least..=most).map(chance).collect());
        Self { least, excess: excess.expect("chances that sum to 1") }
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{DiscreteCDF, Poisson};

    use super::*;
    use crate::stats::random_stream;

    #[test]
    fn draws_follow_the_poisson_law_with_or_without_a_table() {
        let (mut random, count) = (random_stream(1, 0, 0), 20_000);
        assert_eq!(poisson(0.0, &mut random), 0.0);
        for mean in [0.5, 1.0, 7.0, 7.5, 100.0, 511.0, 512.0] {
            let mut draws = Vec::from_iter((0..count).map(|_| poisson(mean, &mut random) as u64));
            draws.sort_unstable();
            let law = Poisson::new(mean).unwrap();
            let share = |k: u64| draws.partition_point(|&draw| draw <= k) as f64 / count as f64;
            let gap = (0..700).map(|k| (share(k) - law.cdf(k)).abs()).fold(0.0, f64::max);
            // Kolmogorov's statistic passes 2 / sqrt(count) less than once in 1,000 times.
            assert!(gap < 2.0 / (count as f64).sqrt(), "mean {mean}: off by {gap}");
        }
    }
}
