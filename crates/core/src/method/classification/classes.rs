//! The samples' classes at one rank: a fit's clusters, and how firmly all runs back them.

use crate::method::nmf::RankSurvey;
use crate::stats::{Consensus, Fork, Tree, match_groups, mean, random_stream};

/// Past this many samples, a random choice of so many stands for all in the consensus matrix.
pub const MAX_CONSENSUS_SAMPLES: usize = 2000;

pub struct Classes {
    pub rank: usize,
    /// The samples that have a cluster.
    pub members: Vec<Member>,
    /// The members that the consensus matrix and its tree are of: all, or a random choice.
    pub mapped: Vec<usize>,
    pub consensus: Consensus,
    /// Places in `mapped`, as the tree orders them.
    pub order: Vec<usize>,
    pub forks: Vec<Fork>,
    /// The mean adjusted Rand index between the clusters and a run's.
    pub stability: f64,
    /// Undefined when the runs treat every pair of samples alike.
    pub scores: Option<Scores>,
}

#[derive(Clone, Copy)]
pub struct Scores {
    pub cophenetic: f64,
    pub dispersion: f64,
    pub silhouette: f64,
    pub ambiguous_share: f64,
}

pub struct Member {
    pub sample: usize,
    pub cluster: usize,
    /// Its group when the consensus tree is cut, numbered like the clusters.
    pub consensus_cluster: usize,
    pub stability: f64,
    pub margin: f64,
    pub silhouette: f64,
}

impl Classes {
    /// `voted` has each sample's class by the runs' votes, if they saw different genes.
    pub fn of(survey: &RankSurvey, voted: Option<&[usize]>, seed: u64) -> Self {
        let rank = survey.rank;
        let assigned = survey.best.clusters().into_iter().enumerate();
        let (samples, clusters): (Vec<usize>, Vec<usize>) =
            assigned.filter_map(|(sample, cluster)| Some((sample, cluster?))).unzip();

        let all = match voted {
            Some(_) => Consensus::of(&survey.votes()).among(&samples),
            None => Consensus::of(&Vec::from_iter(survey.runs.iter().map(|run| &run.clusters))),
        };

        let mut random = random_stream(seed, 0, u32::MAX as usize);
        let count = samples.len().min(MAX_CONSENSUS_SAMPLES);
        let mut mapped = rand::seq::index::sample(&mut random, samples.len(), count).into_vec();
        mapped.sort_unstable();
        let consensus = all.among(&mapped);
        let distance = |i, j| consensus.distance(i, j);
        let tree = Tree::average_linkage(mapped.len(), distance);
        let cut = match voted {
            Some(voted) => samples.iter().map(|&sample| voted[sample]).collect(),
            None => {
                let mut cut = vec![None; samples.len()];
                for (&at, group) in mapped.iter().zip(tree.cut(rank)) {
                    cut[at] = Some(group);
                }
                all.extend(&cut)
            }
        };
        let cut = match_groups(&cut, &clusters, rank);

        let stability = all.stability(&clusters);
        let silhouettes = all.silhouettes(&cut);
        let member = |at: usize| Member {
            sample: samples[at],
            cluster: clusters[at],
            consensus_cluster: cut[at],
            stability: stability[at],
            margin: margin(survey.best.samples.row(samples[at]), clusters[at]),
            silhouette: silhouettes[at],
        };
        let scores = tree.cophenetic(distance).map(|cophenetic| Scores {
            cophenetic,
            dispersion: consensus.dispersion(),
            silhouette: mean(&silhouettes),
            ambiguous_share: consensus.ambiguous_share(),
        });
        let members = (0..samples.len()).map(member).collect();
        let (order, forks) = (tree.order().to_vec(), tree.forks());
        Self {
            rank,
            members,
            mapped,
            order,
            forks,
            stability: all.agreement_with(&clusters),
            scores,
            consensus,
        }
    }

    /// For each cluster, the share of the runs that put a typical pair of its samples together.
    pub fn stabilities(&self) -> Vec<f64> {
        let of_cluster = |cluster: usize| {
            let members = self.members.iter().filter(|member| member.cluster == cluster);
            mean(&Vec::from_iter(members.map(|member| member.stability)))
        };
        (0..self.rank).map(of_cluster).collect()
    }

    /// Gives those of the `clusters` of which most runs part a typical pair of samples.
    pub fn shaky_among(&self, clusters: &[usize]) -> Vec<usize> {
        let stabilities = self.stabilities();
        clusters.iter().copied().filter(|&cluster| stabilities[cluster] < 0.5).collect()
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.rank];
        for member in &self.members {
            sizes[member.cluster] += 1;
        }
        sizes
    }

    pub fn member_of(&self, sample: usize) -> Option<&Member> {
        let at = self.members.binary_search_by_key(&sample, |member| member.sample).ok()?;
        Some(&self.members[at])
    }
}

impl Member {
    /// Runs can agree on an even mixture, and H can be sure in a run that others contradict.
    pub fn confidence(&self) -> f64 {
        self.stability * self.margin
    }
}

/// 1 - second largest / largest.
pub fn margin(weights: &[f32], cluster: usize) -> f64 {
    let second =
        (0..weights.len()).filter(|&a| a != cluster).map(|a| weights[a]).fold(0.0, f32::max);
    1.0 - f64::from(second) / f64::from(weights[cluster])
}
