//! Hierarchical clustering, and what is read from its tree.

use std::ops::Range;

pub struct Tree {
    /// The leaves from left to right. Of two branches, the one with the lowest leaf is on the left.
    order: Vec<usize>,
    /// Lowest first.
    merges: Vec<Merge>,
}

/// Two neighbouring stretches of the order, which join at a height.
struct Merge {
    left: Range<usize>,
    right: Range<usize>,
    height: f64,
}

/// Where two branches join. Each is its place along the order, and its own height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fork {
    pub branches: [(f64, f64); 2],
    pub height: f64,
}

impl Tree {
    pub fn average_linkage(count: usize, distance: impl Fn(usize, usize) -> f64) -> Self {
        Self::linked(kodama::Method::Average, count, distance)
    }

    /// Joins the two groups whose union adds least to the sum of squares (Ward 1963).
    pub fn ward(count: usize, distance: impl Fn(usize, usize) -> f64) -> Self {
        Self::linked(kodama::Method::Ward, count, distance)
    }

    pub fn complete_linkage(count: usize, distance: impl Fn(usize, usize) -> f64) -> Self {
        Self::linked(kodama::Method::Complete, count, distance)
    }

    fn linked(
        method: kodama::Method,
        count: usize,
        distance: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut condensed = Vec::with_capacity(count * count.saturating_sub(1) / 2);
        for i in 0..count {
            condensed.extend((i + 1..count).map(|j| distance(i, j) as f32));
        }
        let dendrogram = kodama::linkage(&mut condensed, count, method);
        let steps = dendrogram.steps();

        // Nodes are the leaves, then one for each step.
        let mut lowest: Vec<usize> = (0..count).collect();
        for step in steps {
            lowest.push(lowest[step.cluster1].min(lowest[step.cluster2]));
        }
        let mut starts = vec![0; lowest.len()];
        let mut merges = Vec::new();
        for (at, step) in steps.iter().enumerate().rev() {
            let mut branches = [step.cluster1, step.cluster2];
            branches.sort_by_key(|&node| lowest[node]);
            let start = starts[count + at];
            let middle = start + dendrogram.cluster_size(branches[0]);
            starts[branches[0]] = start;
            starts[branches[1]] = middle;
            let height = step.dissimilarity.into();
            merges.push(Merge { left: start..middle, right: middle..start + step.size, height });
        }
        merges.reverse();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&leaf| starts[leaf]);
        Self { order, merges }
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// For drawing, the lowest first. A fork stands midway between its branches.
    pub fn forks(&self) -> Vec<Fork> {
        // By the first leaf of the branch that so far ends there.
        let mut tips: Vec<(f64, f64)> = (0..self.order.len()).map(|at| (at as f64, 0.0)).collect();
        let mut forks = Vec::new();
        for Merge { left, right, height } in &self.merges {
            let branches = [tips[left.start], tips[right.start]];
            tips[left.start] = (branches[0].0.midpoint(branches[1].0), *height);
            forks.push(Fork { branches, height: *height });
        }
        forks
    }

    /// Each leaf's group, numbered from the left. Leaves at distance 0 are never parted, so there
    /// may be fewer groups than asked for.
    pub fn cut(&self, groups: usize) -> Vec<usize> {
        let undone = self.merges.iter().rev().take(groups - 1).filter(|merge| merge.height > 0.0);
        let borders: Vec<usize> = undone.map(|merge| merge.right.start).collect();
        let mut cut = vec![0; self.order.len()];
        for (place, &leaf) in self.order.iter().enumerate() {
            cut[leaf] = borders.iter().filter(|&&border| border <= place).count();
        }
        cut
    }

    /// The correlation of each pair's distance with the height at which it joins. Undefined when
    /// all distances are the same.
    pub fn cophenetic(&self, distance: impl Fn(usize, usize) -> f64) -> Option<f64> {
        let mut count = 0.0;
        let mut mean = [0.0; 2];
        let mut moments = [0.0; 3];
        for merge in &self.merges {
            for &i in &self.order[merge.left.clone()] {
                for &j in &self.order[merge.right.clone()] {
                    // Welford's updates, which give exactly 0 for a constant.
                    count += 1.0;
                    let (d, h) = (distance(i, j) - mean[0], merge.height - mean[1]);
                    mean = [mean[0] + d / count, mean[1] + h / count];
                    let weight = 1.0 - 1.0 / count;
                    moments = [
                        moments[0] + weight * d * d,
                        moments[1] + weight * h * h,
                        moments[2] + weight * d * h,
                    ];
                }
            }
        }
        let [distances, heights, both] = moments;
        (distances > 0.0 && heights > 0.0).then(|| (both / (distances * heights).sqrt()).min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_line(i: usize, j: usize) -> f64 {
        let points: [f64; 6] = [10.0, 0.0, 11.5, 1.0, 30.0, 4.0];
        (points[i] - points[j]).abs()
    }

    #[test]
    fn tree_matches_hclust_in_r() {
        let tree = Tree::average_linkage(6, on_a_line);
        assert_eq!(tree.order(), [0, 2, 1, 3, 5, 4]);
        assert_eq!(tree.cut(3), [0, 1, 0, 1, 2, 1]);
        assert_eq!(tree.forks()[2], Fork { branches: [(2.5, 1.0), (4.0, 0.0)], height: 3.5 });
        // d <- dist(c(10, 0, 11.5, 1, 30, 4)); cor(d, cophenetic(hclust(d, "average")))
        assert!((tree.cophenetic(on_a_line).unwrap() - 0.950983953).abs() < 1e-7);
    }

    #[test]
    fn two_clean_blocks_score_one_and_are_not_cut_further() {
        let distance = |i: usize, j: usize| f64::from(u8::from(i % 2 != j % 2));
        let tree = Tree::average_linkage(6, distance);
        assert!((tree.cophenetic(distance).unwrap() - 1.0).abs() < 1e-12);
        assert_eq!(tree.cut(4), [0, 1, 0, 1, 0, 1]);
    }

    #[test]
    fn equal_distances_have_no_cophenetic_coefficient() {
        for (count, distance) in [(2, 1.0), (5, 0.0), (7, 0.3)] {
            assert_eq!(
                Tree::average_linkage(count, |_, _| distance).cophenetic(|_, _| distance),
                None
            );
        }
    }
}
