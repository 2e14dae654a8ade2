//! How often two samples share a cluster over many runs (Brunet et al. 2004).
//!
//! The matrix is never stored: an entry is a quick count over two samples' labels.

use super::agreement::Agreement;
use crate::matrix::largest;

/// A sample's cluster in one run.
pub type Label = u16;

pub struct Consensus {
    runs: usize,
    /// Sample by sample, one label a run.
    labels: Vec<Label>,
}

impl Consensus {
    /// Each run labels the same samples.
    pub fn of(runs: &[impl AsRef<[Label]>]) -> Self {
        let samples = 0..runs[0].as_ref().len();
        let labels = samples.flat_map(|i| runs.iter().map(move |run| run.as_ref()[i])).collect();
        Self { runs: runs.len(), labels }
    }

    pub fn samples(&self) -> usize {
        self.labels.len() / self.runs
    }

    /// The share of runs that put samples `i` and `j` together.
    pub fn share(&self, i: usize, j: usize) -> f64 {
        let labels = |sample: usize| &self.labels[sample * self.runs..][..self.runs];
        let together: u32 = labels(i).iter().zip(labels(j)).map(|(a, b)| u32::from(a == b)).sum();
        f64::from(together) / self.runs as f64
    }

    pub fn distance(&self, i: usize, j: usize) -> f64 {
        1.0 - self.share(i, j)
    }

    /// The mean of 4 (C - 1/2)^2, which is 1 when all runs agree (Kim and Park 2007).
    pub fn dispersion(&self) -> f64 {
        let count = self.samples();
        let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
        let below: f64 = pairs.map(|(i, j)| 4.0 * (self.share(i, j) - 0.5).powi(2)).sum();
        (2.0 * below + count as f64) / (count * count) as f64
    }

    /// The proportion of ambiguous clustering: the share of pairs that over a tenth of the runs join,
    /// and over a tenth part (Șenbabaoğlu et al. 2014).
    pub fn ambiguous_share(&self) -> f64 {
        let count = self.samples();
        let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
        let shares = pairs.map(|(i, j)| self.share(i, j));
        let ambiguous = shares.filter(|&share| 0.1 < share && share < 0.9).count();
        2.0 * ambiguous as f64 / (count * (count - 1)).max(1) as f64
    }

    /// The mean adjusted Rand index between a run's clusters and `groups`.
    pub fn agreement_with(&self, groups: &[usize]) -> f64 {
        let of_run = |run: usize| {
            let labels = self.labels.iter().skip(run).step_by(self.runs).map(|&label| label.into());
            Agreement::of(labels.zip(groups.iter().copied())).adjusted_rand.unwrap_or(0.0)
        };
        (0..self.runs).map(of_run).sum::<f64>() / self.runs as f64
    }

    /// The consensus of these samples alone.
    pub fn among(&self, samples: &[usize]) -> Self {
        let labels = samples.iter().flat_map(|&i| &self.labels[i * self.runs..][..self.runs]);
        Self { runs: self.runs, labels: labels.copied().collect() }
    }

    /// Each sample's mean consensus with the rest of its group. For a sample on its own: how
    /// seldom it joins the sample that it joins most.
    pub fn stability(&self, groups: &[usize]) -> Vec<f64> {
        let alone = |i: usize| {
            (0..groups.len()).filter(|&j| j != i).map(|j| self.distance(i, j)).fold(1.0, f64::min)
        };
        let means = self.group_means(groups.iter().copied().map(Some).collect());
        means.enumerate().map(|(i, means)| means[groups[i]].unwrap_or_else(|| alone(i))).collect()
    }

    /// Each sample's silhouette width on 1 - C (Rousseeuw 1987). Groups are numbered from 0.
    pub fn silhouettes(&self, groups: &[usize]) -> Vec<f64> {
        let silhouette = |(mut means, &group): (Vec<Option<f64>>, &usize)| match (
            means[group].take(),
            means.into_iter().flatten().reduce(f64::max),
        ) {
            (Some(within), Some(nearest)) if within != nearest => {
                (within - nearest) / (1.0 - within.min(nearest))
            }
            _ => 0.0,
        };
        self.group_means(groups.iter().copied().map(Some).collect())
            .zip(groups)
            .map(silhouette)
            .collect()
    }

    /// A sample with no group gets the one that it is most often with.
    pub fn extend(&self, groups: &[Option<usize>]) -> Vec<usize> {
        self.group_means(groups.to_vec())
            .zip(groups)
            .map(|(means, group)| group.unwrap_or_else(|| largest(means.into_iter())))
            .collect()
    }

    /// For each sample, its mean consensus with the other members of each group. It counts each
    /// run's clusters by group, and so visits no pair of samples.
    fn group_means(&self, groups: Vec<Option<usize>>) -> impl Iterator<Item = Vec<Option<f64>>> {
        let count = groups.iter().flatten().max().map_or(1, |last| last + 1);
        let clusters = self.labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut sizes = vec![0u64; count];
        let mut together = vec![0u64; groups.len() * count];
        groups.iter().flatten().for_each(|&group| sizes[group] += 1);
        for run in 0..self.runs {
            let mut table = vec![0u64; clusters * count];
            let row = |i: usize| usize::from(self.labels[i * self.runs + run]) * count;
            (0..groups.len())
                .filter_map(|i| Some(row(i) + groups[i]?))
                .for_each(|cell| table[cell] += 1);
            for (i, sums) in together.chunks_exact_mut(count).enumerate() {
                sums.iter_mut().zip(&table[row(i)..]).for_each(|(sum, more)| *sum += more);
            }
        }
        let runs = self.runs as u64;
        (0..groups.len()).map(move |i| {
            let mean = |group: usize| {
                let itself = u64::from(groups[i] == Some(group));
                let others = Some(sizes[group] - itself).filter(|&others| others > 0)?;
                Some((together[i * count + group] - itself * runs) as f64 / (others * runs) as f64)
            };
            (0..count).map(mean).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sample 2 sides with sample 3 in one run of four.
    fn wavering() -> Consensus {
        Consensus::of(&[[0, 0, 0, 1], [1, 1, 1, 0], [0, 0, 0, 1], [0, 0, 1, 1]])
    }

    #[test]
    fn measures_match_a_hand_calculation() {
        let consensus = wavering();
        assert_eq!(
            [(0, 1), (0, 2), (2, 3), (0, 3)].map(|(i, j)| consensus.share(i, j)),
            [1.0, 0.75, 0.25, 0.0]
        );
        assert_eq!(consensus.dispersion(), (10.0 + 6.0 * 0.25) / 16.0);
        assert_eq!(consensus.extend(&[Some(1), None, None, Some(0)]), [1, 1, 1, 0]);
        assert_eq!(consensus.stability(&[0, 0, 0, 1]), [0.875, 0.875, 0.75, 0.75]);
        assert_eq!(consensus.silhouettes(&[0, 0, 0, 1]), [0.875, 0.875, 0.5 / 0.75, 0.0]);
    }

    #[test]
    fn one_group_has_no_silhouette() {
        assert_eq!(wavering().silhouettes(&[0; 4]), [0.0; 4]);
    }
}
