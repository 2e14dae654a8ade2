//! How well two groupings of the same samples agree.

use std::collections::BTreeMap;

pub struct Agreement {
    /// The number of samples for each (cluster, class).
    pub counts: BTreeMap<(usize, usize), usize>,
    pub samples: usize,
    /// How many are in the most common class of their cluster.
    pub in_majority: usize,
    /// The adjusted Rand index (Hubert and Arabie 1985): 1 for the same grouping, near 0 for
    /// chance. It is undefined where chance would give 1 too.
    pub adjusted_rand: Option<f64>,
}

impl Agreement {
    pub fn of(pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = BTreeMap::new();
        let mut clusters = BTreeMap::new();
        let mut classes = BTreeMap::new();
        let mut largest: BTreeMap<usize, usize> = BTreeMap::new();
        for (cluster, class) in pairs {
            let count = counts.entry((cluster, class)).or_insert(0);
            *count += 1;
            largest.entry(cluster).and_modify(|most| *most = (*most).max(*count)).or_insert(1);
            *clusters.entry(cluster).or_insert(0) += 1;
            *classes.entry(class).or_insert(0) += 1;
        }
        let samples = counts.values().sum();
        let (both, first, second) =
            (pairs_in(counts.values()), pairs_in(clusters.values()), pairs_in(classes.values()));
        let (by_chance, most) = (first * second / pairs_in([&samples]), (first + second) / 2.0);
        let adjusted_rand = (most > by_chance).then(|| (both - by_chance) / (most - by_chance));
        Self { counts, samples, in_majority: largest.values().sum(), adjusted_rand }
    }

    pub fn purity(&self) -> Option<f64> {
        (self.samples > 0).then(|| self.in_majority as f64 / self.samples as f64)
    }
}

fn pairs_in<'a>(sizes: impl IntoIterator<Item = &'a usize>) -> f64 {
    sizes.into_iter().map(|&size| (size * size.saturating_sub(1) / 2) as f64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_hand_calculation() {
        // Of 15 pairs, 6 share a cluster, 3 a class and 2 both: (2 - 1.2) / (4.5 - 1.2).
        let agreement = Agreement::of([0, 0, 0, 1, 1, 1].into_iter().zip([0, 0, 1, 1, 2, 2]));
        assert!((agreement.adjusted_rand.unwrap() - 0.8 / 3.3).abs() < 1e-12);
        assert_eq!(agreement.in_majority, 4);
        assert_eq!(Agreement::of([(0, 5), (0, 5), (1, 2)]).adjusted_rand, Some(1.0));
        assert_eq!(Agreement::of([(0, 0), (0, 0)]).adjusted_rand, None);
    }
}
