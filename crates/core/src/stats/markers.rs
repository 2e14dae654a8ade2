//! Which genes mark which factor of W (Kim and Park 2007), and how sparse a factor is.

use super::averages::median;
use crate::matrix::{Dense, largest};

/// Scores whose best split in two explains this share of their variance are two groups. A uniform
/// spread reaches 0.75, and a normal one 0.64.
const TWO_GROUPS: f64 = 0.8;

/// A threshold above this would pass only genes that are in one factor alone.
const HIGHEST_THRESHOLD: f64 = 0.9;
/// Where this share of the genes have twice their next weight, there is no background to stand out
/// from.
const NEARLY_ALL: f64 = 0.9;
/// About 56 to 44 between two factors. Less marks nothing, however it stands out.
const LOWEST_THRESHOLD: f64 = 0.01;

pub struct Markers {
    /// Each gene's: 1 if all its weight is in one factor, 0 if it is spread evenly.
    pub scores: Vec<f64>,
    /// Without one, a marker's largest weight is at least twice its next.
    pub least_score: Option<f64>,
    pub least_weight: f64,
    /// For each factor, its genes by falling score.
    pub genes: Vec<Vec<usize>>,
}

impl Markers {
    /// Each column of `w` sums to 1. Genes that were left out of the fit do not count.
    pub fn of(w: &Dense) -> Self {
        let scores: Vec<f64> = w.each_row().map(specificity).collect();
        let fitted: Vec<usize> =
            (0..w.rows()).filter(|&i| w.row(i).iter().any(|&x| x > 0.0)).collect();
        if fitted.is_empty() {
            let genes = vec![Vec::new(); w.columns()];
            return Self { scores, least_score: None, least_weight: 0.0, genes };
        }
        let mut sorted: Vec<f64> = fitted.iter().map(|&i| scores[i]).collect();
        let middle = median(&mut sorted);
        let deviation =
            1.4826 * median(&mut sorted.iter().map(|x| (x - middle).abs()).collect::<Vec<_>>());
        sorted.sort_by(f64::total_cmp);
        let weight = median(
            &mut fitted.iter().flat_map(|&i| w.row(i)).map(|&x| x.into()).collect::<Vec<_>>(),
        );
        // The published rule supposes that markers are a thin tail. Where they are a group of their
        // own it may lie above them, and its floor on the weight would only lose true ones.
        let tail = middle + 3.0 * deviation;
        let (least_score, least_weight) = match gap(&sorted) {
            Some(gap) => (gap.min(gap.midpoint(tail)), weight / 10.0),
            None => (tail, weight),
        };
        let marked = |least_score: Option<f64>| {
            let mut genes = vec![Vec::new(); w.columns()];
            for &i in &fitted {
                let factor = largest(w.row(i).iter());
                if least_score.map_or_else(|| leads_twofold(w, i), |least| scores[i] >= least)
                    && f64::from(w[(i, factor)]) >= least_weight
                {
                    genes[factor].push(i);
                }
            }
            genes
        };
        let leading = fitted.iter().filter(|&&i| leads_twofold(w, i)).count();
        let least_score = Some(least_score.max(LOWEST_THRESHOLD)).filter(|&least| {
            // Where most genes are markers the median is one too, and the threshold lies past them.
            let leaves_one_bare = marked(Some(least)).iter().any(Vec::is_empty);
            let most_leading = if leaves_one_bare { 0.5 } else { NEARLY_ALL };
            least <= HIGHEST_THRESHOLD && (leading as f64) < most_leading * fitted.len() as f64
        });
        let mut genes = marked(least_score);
        genes.iter_mut().for_each(|genes| genes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a])));
        Self { scores, least_score, least_weight, genes }
    }
}

/// The rule of Carmona-Saez et al. (2006): a factor's genes by falling weight, up to the first
/// that weighs as much in another.
pub fn leading_genes(w: &Dense) -> Vec<Vec<usize>> {
    let lead = |a: usize| {
        let genes = ranked(0..w.rows(), w.rows(), |i| w[(i, a)]);
        genes.into_iter().take_while(|&i| excess(w, i, a) > 0.0).collect()
    };
    (0..w.columns()).map(lead).collect()
}

/// The genes whose weight in `factor` is furthest above their weight in any other.
pub fn top_genes(w: &Dense, factor: usize, count: usize) -> Vec<usize> {
    let present = (0..w.rows()).filter(|&i| w[(i, factor)] > 0.0);
    ranked(present, count, |i| excess(w, i, factor))
}

/// Hoyer (2004): 1 for one entry alone, 0 for all alike. Undefined for zeros or a single entry.
pub fn sparseness(values: impl Iterator<Item = f32>) -> Option<f64> {
    let mut count = 0.0f64;
    let mut sum = 0.0;
    let mut squares = 0.0f64;
    for x in values.map(f64::from) {
        count += 1.0;
        sum += x;
        squares += x * x;
    }
    (count > 1.0 && squares > 0.0)
        .then(|| ((count.sqrt() - sum / squares.sqrt()) / (count.sqrt() - 1.0)).max(0.0))
}

fn leads_twofold(w: &Dense, gene: usize) -> bool {
    let factor = largest(w.row(gene).iter());
    w.columns() > 1 && 2.0 * excess(w, gene, factor) >= w[(gene, factor)]
}

fn excess(w: &Dense, gene: usize, factor: usize) -> f32 {
    let others = w.row(gene).iter().enumerate().filter(|&(a, _)| a != factor);
    w[(gene, factor)] - others.map(|(_, &x)| x).fold(0.0, f32::max)
}

/// The `most` genes of highest key. In a tie the earlier goes first.
fn ranked(
    genes: impl Iterator<Item = usize>,
    most: usize,
    key: impl Fn(usize) -> f32,
) -> Vec<usize> {
    let mut keyed: Vec<(f32, usize)> = genes.map(|i| (key(i), i)).collect();
    let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if most < keyed.len() {
        keyed.select_nth_unstable_by(most, order);
        keyed.truncate(most);
    }
    keyed.sort_unstable_by(order);
    keyed.into_iter().map(|(_, i)| i).collect()
}

/// 1 - entropy / its maximum.
fn specificity(weights: &[f32]) -> f64 {
    let sum: f64 = weights.iter().copied().map(f64::from).sum();
    if sum == 0.0 || weights.len() == 1 {
        return 0.0;
    }
    let shares = weights.iter().filter(|&&x| x > 0.0).map(|&x| f64::from(x) / sum);
    (1.0 + shares.map(|p| p * p.ln()).sum::<f64>() / (weights.len() as f64).ln()).max(0.0)
}

/// The lower group must be the unspecific genes, and not just the less specific.
fn gap(scores: &[f64]) -> Option<f64> {
    two_groups(scores).filter(|&gap| {
        median(&mut scores[..scores.partition_point(|&x| x < gap).max(1)].to_vec()) < gap / 2.0
    })
}

/// Otsu's threshold, if the sorted scores are two groups.
pub fn two_groups(scores: &[f64]) -> Option<f64> {
    let (count, sum) = (scores.len() as f64, scores.iter().sum::<f64>());
    let total: f64 = scores.iter().map(|x| (x - sum / count).powi(2)).sum();
    let mut below = 0.0;
    let splits = scores.windows(2).zip(1..).map(|(pair, size)| {
        below += pair[0];
        let size = f64::from(size);
        (
            (below - size * sum / count).powi(2) * count / (size * (count - size)),
            pair[0].midpoint(pair[1]),
        )
    });
    let (between, gap) = splits.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (between > TWO_GROUPS * total).then_some(gap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_hand_calculation() {
        let rows = [[1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0], [2.0; 4], [0.0; 4]];
        let scores = rows.map(|row| (specificity(&row) * 1e9).round() / 1e9);
        assert_eq!(scores, [1.0, 0.5, 0.0, 0.0]);
        assert_eq!(
            rows.map(|row| sparseness(row.into_iter()).map(|x| (x * 1e3).round())),
            [Some(1e3), Some(586.0), Some(0.0), None]
        );
    }

    #[test]
    fn markers_are_found_whether_they_are_few_or_most_of_the_genes() {
        for planted in [10, 80, 160, 200] {
            let wobble = |i: usize, a: usize| 1.0 + 0.2 * ((i * 7 + a * 3) as f32).sin();
            let w = Dense::from_fn(200, 2, |i, a| {
                wobble(i, a)
                    * if i >= planted {
                        1.0
                    } else if i % 2 == a {
                        4.0
                    } else {
                        0.02
                    }
            });
            let mut genes = Markers::of(&w).genes.remove(1);
            genes.sort();
            assert_eq!(genes, Vec::from_iter((1..planted).step_by(2)), "{planted} planted");
        }
    }

    #[test]
    fn genes_that_are_all_about_equally_specific_are_all_markers() {
        let w = Dense::from_fn(90, 3, |i, a| {
            (1.0 + 0.2 * ((i * 7 + a * 3) as f32).sin()) * if i % 3 == a { 10.0 } else { 1.0 }
        });
        assert_eq!(Vec::from_iter(Markers::of(&w).genes.iter().map(Vec::len)), [30; 3]);
        assert_eq!(Markers::of(&Dense::new(1, vec![1.0, 2.0, 3.0])).genes[0].len(), 0);
    }

    #[test]
    fn leading_genes_end_at_the_first_shared_one() {
        let w = Dense::new(2, vec![5.0, 1.0, 9.0, 0.0, 4.0, 4.0, 3.0, 0.0, 0.0, 6.0]);
        assert_eq!(leading_genes(&w), [vec![1, 0], vec![4]]);
        assert_eq!(top_genes(&w, 0, 3), [1, 0, 3]);
    }
}
