//! Whether a result goes with something else that is known of the samples.

use rand::seq::SliceRandom;

use super::random::random_stream;
use super::{Agreement, anova_p, benjamini_hochberg, mean};

/// The usual level of significance.
pub const MOST_Q: f64 = 0.05;
/// With this many shuffles, the least p is 0.001.
const SHUFFLES: usize = 999;
/// With this many shuffles for each test, the least p is half of `MOST_Q` after the correction.
const SHUFFLES_PER_TEST: usize = 40;
/// Evenly spaced pairs stand for more. So many find any link that matters.
const MOST_PAIRS: usize = 1000;

/// What an analysis found for each sample.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Clusters(&'a [Option<usize>]),
    /// NaN is missing.
    Scores(&'a [f64]),
}

/// How closely one outcome follows one column.
#[derive(Clone, Copy)]
pub struct Link {
    /// For clusters it is the adjusted Rand index, and for scores the share of their variance that
    /// lies between the column's groups.
    pub strength: Option<f64>,
    pub p: f64,
    /// The p after Benjamini and Hochberg's correction for all the tests that were made together.
    pub q: f64,
}

impl Link {
    pub fn is_significant(&self) -> bool {
        self.q <= MOST_Q
    }
}

/// Tests each outcome against each column of groups: clusters by shuffling, and scores by one-way
/// ANOVA. The links come outcome by outcome.
pub fn test_links(outcomes: &[Outcome], columns: &[&[Option<usize>]]) -> Vec<Link> {
    let most_shuffles = SHUFFLES_PER_TEST * outcomes.len() * columns.len();
    let test = |outcome: Outcome, column: &[Option<usize>]| match outcome {
        Outcome::Clusters(clusters) => {
            let pairs =
                clusters.iter().zip(column).filter_map(|(cluster, group)| cluster.zip(*group));
            let pairs = Vec::from_iter(pairs);
            let p = shuffled_p(&pairs, most_shuffles);
            (Agreement::of(pairs).adjusted_rand, p)
        }
        Outcome::Scores(scores) => {
            let groups = scores_by_group(scores, column);
            let samples = groups.iter().map(Vec::len).sum();
            let share = explained_share(&groups);
            let is_testable = (2..samples).contains(&groups.len());
            (Some(share), if is_testable { anova_p(share, samples, groups.len()) } else { 1.0 })
        }
    };
    let tests = outcomes
        .iter()
        .flat_map(|&outcome| columns.iter().map(move |column| test(outcome, column)));
    let (strengths, p): (Vec<_>, Vec<_>) = tests.unzip();
    let q = benjamini_hochberg(&p);
    (0..p.len()).map(|at| Link { strength: strengths[at], p: p[at], q: q[at] }).collect()
}

/// Gives the scores of each group that has any.
pub fn scores_by_group(scores: &[f64], members: &[Option<usize>]) -> Vec<Vec<f64>> {
    let mut groups = vec![Vec::new(); members.iter().flatten().max().map_or(0, |last| last + 1)];
    for (&score, group) in scores.iter().zip(members).filter(|(score, _)| !score.is_nan()) {
        if let Some(group) = group {
            groups[*group].push(score);
        }
    }
    groups.retain(|scores| !scores.is_empty());
    groups
}

/// Gives how many times deeper the deepest cluster is than the shallowest, if the clusters plainly
/// follow the samples' depths.
pub fn depth_ratio(clusters: &[Option<usize>], depths: &[f64]) -> Option<f64> {
    /// The clusters must explain more of the variance of the log depths than they leave.
    const LEAST_SHARE: f64 = 0.5;
    /// Libraries that were meant to be alike often differ by less than this.
    const LEAST_RATIO: f64 = 1.5;
    let logs =
        Vec::from_iter(depths.iter().map(|&depth| if depth > 0.0 { depth.ln() } else { f64::NAN }));
    let link = test_links(&[Outcome::Scores(&logs)], &[clusters])[0];
    let groups = scores_by_group(&logs, clusters);
    let means = groups.iter().map(|logs| mean(logs));
    let ratio = (means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min)).exp();
    let is_plain = link.is_significant() && link.strength >= Some(LEAST_SHARE);
    (is_plain && ratio >= LEAST_RATIO).then_some(ratio)
}

/// Gives the chance that shuffled labels agree as well, in the sense of the Rand index. Each pair
/// is a sample's cluster and its category. The shuffles are fixed, so that no seed changes a
/// headline. They go on to `most_shuffles` only while none has agreed as well.
fn shuffled_p(pairs: &[(usize, usize)], most_shuffles: usize) -> f64 {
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
    let (mut as_close, mut shuffles) = (1, 0);
    while shuffles < SHUFFLES || as_close == 1 && shuffles < most_shuffles {
        shuffles += 1;
        categories.shuffle(&mut random);
        as_close += usize::from(shared_pairs(&categories) >= observed);
    }
    as_close as f64 / (shuffles + 1) as f64
}

/// Gives the share of the values' sum of squares that lies between the groups.
pub fn explained_share(groups: &[Vec<f64>]) -> f64 {
    let all = groups.concat();
    let centre = mean(&all);
    let between = groups.iter().map(|group| group.len() as f64 * (mean(group) - centre).powi(2));
    let total: f64 = all.iter().map(|value| (value - centre).powi(2)).sum();
    if total > 0.0 { between.sum::<f64>() / total } else { 0.0 }
}

/// Numbers the labels from 0 without gaps, in the same order.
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
        let mean = picks.map(|bits| shuffled_p(&same(bits), 0)).sum::<f64>() / 20.0;
        assert!((mean - 0.1).abs() < 0.01, "{mean}");
        let crossed: Vec<_> = (0..40).map(|j| (j % 2, j / 20)).collect();
        assert_eq!(shuffled_p(&crossed, 0), 1.0);
    }

    #[test]
    fn true_link_survives_many_columns_and_chance_does_not() {
        let clusters = Vec::from_iter((0..30).map(|sample| Some(sample / 15)));
        let mut random = random_stream(1, 0, 0);
        let mut columns = vec![clusters.clone(); 80];
        columns[1..].iter_mut().for_each(|column| column.shuffle(&mut random));
        let columns = Vec::from_iter(columns.iter().map(Vec::as_slice));
        let links = test_links(&[Outcome::Clusters(&clusters)], &columns);
        assert!(links[0].is_significant() && links[1..].iter().any(|link| link.p < 0.05));
        assert!(!links[1..].iter().any(Link::is_significant));
    }

    #[test]
    fn share_matches_a_hand_calculation() {
        assert_eq!(explained_share(&[vec![0.0, 2.0], vec![4.0, 6.0]]), 0.8);
    }
}
