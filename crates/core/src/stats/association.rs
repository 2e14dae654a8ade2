//! Whether clusters go with something else that is known of the samples.

use rand::seq::SliceRandom;

use super::random::random_stream;

const SHUFFLES: usize = 999;
/// Evenly spaced pairs stand for more. So many find any link that matters.
const MOST_PAIRS: usize = 1000;

/// The chance that shuffled labels agree as well, in the sense of the Rand index. Each pair is a
/// sample's cluster and its category. The shuffles are fixed, so that no seed changes a headline.
pub fn association_p(pairs: &[(usize, usize)]) -> f64 {
    let step = pairs.len().div_ceil(MOST_PAIRS).max(1);
    let (clusters, categories): (Vec<usize>, Vec<usize>) =
        pairs.iter().step_by(step).copied().unzip();
    let [clusters, mut categories] = [clusters, categories].map(renumbered);
    let width = categories.iter().max().map_or(0, |last| last + 1);
    let mut counts = vec![0usize; clusters.iter().max().map_or(0, |last| last + 1) * width];
    let mut shared_pairs = |categories: &[usize]| {
        counts.fill(0);
        for (cluster, category) in clusters.iter().zip(categories) {
            counts[cluster * width + category] += 1;
        }
        counts.iter().map(|count| count * count).sum::<usize>()
    };
    let observed = shared_pairs(&categories);
    let mut random = random_stream(0, 0, 0);
    let mut as_close = 1;
    for _ in 0..SHUFFLES {
        categories.shuffle(&mut random);
        as_close += usize::from(shared_pairs(&categories) >= observed);
    }
    as_close as f64 / (SHUFFLES + 1) as f64
}

/// The share of the values' sum of squares that lies between the groups.
pub fn explained_share(groups: &[Vec<f64>]) -> f64 {
    let all = groups.concat();
    let centre = super::mean(&all);
    let between = groups.iter().map(|own| own.len() as f64 * (super::mean(own) - centre).powi(2));
    let total: f64 = all.iter().map(|value| (value - centre).powi(2)).sum();
    if total > 0.0 { between.sum::<f64>() / total } else { 0.0 }
}

/// From 0 without gaps, in the same order.
fn renumbered(labels: Vec<usize>) -> Vec<usize> {
    let mut distinct = labels.clone();
    distinct.sort_unstable();
    distinct.dedup();
    labels.iter().map(|label| distinct.partition_point(|other| other < label)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_is_near_the_exact_one() {
        // Two of the 20 ways to pick three of six give the same two groups.
        let picks = (0..64usize).filter(|bits| bits.count_ones() == 3);
        let same =
            |bits: usize| Vec::from_iter((0..6).map(|j| (bits >> j & 1, 7 * (bits >> j & 1))));
        let mean = picks.map(|bits| association_p(&same(bits))).sum::<f64>() / 20.0;
        assert!((mean - 0.1).abs() < 0.01, "{mean}");
        let crossed: Vec<_> = (0..40).map(|j| (j % 2, j / 20)).collect();
        assert_eq!(association_p(&crossed), 1.0);
    }

    #[test]
    fn share_matches_a_hand_calculation() {
        assert_eq!(explained_share(&[vec![0.0, 2.0], vec![4.0, 6.0]]), 0.8);
    }
}
