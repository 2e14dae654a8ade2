//! How often two samples share a cluster over many runs (Brunet et al. 2004).
//!
//! The matrix is never stored: an entry is a quick count over two samples' labels.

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

    /// Each sample's mean consensus with the rest of its group. For a sample on its own: how
    /// seldom it joins the sample that it joins most.
    pub fn stability(&self, groups: &[usize]) -> Vec<f64> {
        let stability = |i: usize| {
            let others = (0..groups.len()).filter(|&j| j != i);
            let mates: Vec<f64> = others
                .clone()
                .filter(|&j| groups[j] == groups[i])
                .map(|j| self.share(i, j))
                .collect();
            match mates.len() {
                0 => others.map(|j| self.distance(i, j)).fold(1.0, f64::min),
                count => mates.iter().sum::<f64>() / count as f64,
            }
        };
        (0..groups.len()).map(stability).collect()
    }

    /// Each sample's silhouette width on 1 - C (Rousseeuw 1987). Groups are numbered from 0.
    pub fn silhouettes(&self, groups: &[usize]) -> Vec<f64> {
        let group_count = groups.iter().max().map_or(0, |last| last + 1);
        let silhouette = |i: usize| {
            let mut totals = vec![(0.0, 0.0); group_count];
            for (j, &group) in groups.iter().enumerate().filter(|&(j, _)| j != i) {
                totals[group] = (totals[group].0 + self.distance(i, j), totals[group].1 + 1.0);
            }
            let mean = |group: usize| Some(totals[group]).filter(|t| t.1 > 0.0).map(|t| t.0 / t.1);
            let others = (0..group_count).filter(|&group| group != groups[i]).filter_map(mean);
            match (mean(groups[i]), others.reduce(f64::min)) {
                (Some(own), Some(nearest)) if own != nearest => (nearest - own) / own.max(nearest),
                _ => 0.0,
            }
        };
        (0..groups.len()).map(silhouette).collect()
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
        assert_eq!(consensus.stability(&[0, 0, 0, 1]), [0.875, 0.875, 0.75, 0.75]);
        assert_eq!(consensus.silhouettes(&[0, 0, 0, 1]), [0.875, 0.875, 0.5 / 0.75, 0.0]);
    }

    #[test]
    fn one_group_has_no_silhouette() {
        assert_eq!(wavering().silhouettes(&[0; 4]), [0.0; 4]);
    }
}
