//! The samples' classes at one rank: the best run's clusters, and how firmly all runs back them.

use super::tables::margin;
use super::{Known, Survey};
use crate::analysis::SampleClass;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, listed, rounded, score};
use crate::error::{Result, counted, some_of};
use crate::format::table::Field;
use crate::matrix::Names;
use crate::plot::{Axis, Heatmap, Scale, Track};
use crate::stats::{Consensus, Tree, match_groups, mean, random_stream};

/// Past this many samples, a random choice of so many stands for all in the consensus matrix.
pub const MAX_CONSENSUS_SAMPLES: usize = 2000;

pub struct Classes {
    rank: usize,
    /// The samples that have a cluster.
    members: Vec<Member>,
    /// The members that the consensus matrix and its tree are of: all, or a random choice.
    mapped: Vec<usize>,
    consensus: Consensus,
    /// Places in `mapped`, as the tree orders them.
    order: Vec<usize>,
    /// Undefined when the runs treat every pair of samples alike.
    pub scores: Option<Scores>,
}

#[derive(Clone, Copy)]
pub struct Scores {
    pub cophenetic: f64,
    pub dispersion: f64,
    pub silhouette: f64,
}

struct Member {
    sample: usize,
    cluster: usize,
    /// Its group when the consensus tree is cut, numbered like the clusters.
    consensus_cluster: usize,
    stability: f64,
    margin: f64,
    silhouette: f64,
}

impl Member {
    /// Runs can agree on an even mixture, and H can be sure in a run that others contradict.
    fn confidence(&self) -> f64 {
        self.stability * self.margin
    }
}

impl Classes {
    pub fn of(survey: &Survey, seed: u64) -> Self {
        let runs: Vec<_> = survey.digests.iter().map(|run| &run.clusters).collect();
        let (rank, all) = (survey.rank, Consensus::of(&runs));
        let assigned = survey.best.clusters().into_iter().enumerate();
        let (samples, clusters): (Vec<usize>, Vec<usize>) =
            assigned.filter_map(|(sample, cluster)| Some((sample, cluster?))).unzip();
        let mut random = random_stream(seed, 0, u32::MAX as usize);
        let mut mapped = rand::seq::index::sample(
            &mut random,
            samples.len(),
            samples.len().min(MAX_CONSENSUS_SAMPLES),
        )
        .into_vec();
        mapped.sort_unstable();
        let consensus = all.among(&mapped);
        let distance = |i, j| consensus.distance(i, j);
        let (tree, mut cut) =
            (Tree::average_linkage(mapped.len(), distance), vec![None; samples.len()]);
        mapped.iter().zip(tree.cut(rank)).for_each(|(&at, group)| cut[at] = Some(group));
        let cut = match_groups(&all.extend(&cut), &clusters, rank);
        let (stability, silhouettes) = (all.stability(&clusters), all.silhouettes(&cut));
        let member = |at: usize| {
            let (weights, cluster) = (survey.best.samples.row(samples[at]), clusters[at]);

            Member {
                sample: samples[at],
                cluster,
                consensus_cluster: cut[at],
                stability: stability[at],
                margin: margin(weights, cluster),
                silhouette: silhouettes[at],
            }
        };
        let scores = tree.cophenetic(distance).map(|cophenetic| Scores {
            cophenetic,
            dispersion: consensus.dispersion(),
            silhouette: mean(&silhouettes),
        });
        let members = (0..samples.len()).map(member).collect();
        Self { rank, members, mapped, order: tree.order().to_vec(), scores, consensus }
    }

    /// "19, 8 and 11"
    pub fn sizes(&self) -> String {
        listed(
            (0..self.rank)
                .map(|a| self.members.iter().filter(|member| member.cluster == a).count()),
        )
    }

    pub fn summarise(&self, names: &Names) -> Vec<SampleClass> {
        let summarise = |(name, member): (&String, Option<&Member>)| SampleClass {
            name: name.clone(),
            cluster: member.map(|member| member.cluster + 1),
            confidence: member.map(|member| rounded(member.confidence())),
        };
        self.every_sample(names).map(summarise).collect()
    }

    /// Writes the rank's tables and map, and its part of the report.
    pub fn write(&self, names: &Names, known: Option<&Known>, output: &mut Output) -> Result<()> {
        self.write_clusters(names, known, output)?;
        self.write_consensus(names, output)?;
        let torn = self.members.iter().filter(|member| member.cluster != member.consensus_cluster);
        let torn: Vec<&String> = torn.map(|member| &names.samples[member.sample]).collect();
        output.report.paragraph(&match torn.len() {
            0 => format!(
                "Clusters of {} samples. The best run and the consensus agree on all.",
                self.sizes()
            ),
            count => format!(
                "Clusters of {} samples. The best run and the consensus disagree on {}: {}.",
                self.sizes(),
                counted(count, "sample"),
                some_of(torn)
            ),
        });
        self.draw(names, known, output)?;

        let mut by_doubt: Vec<&Member> = self.members.iter().collect();
        by_doubt.sort_by(|a, b| a.confidence().total_cmp(&b.confidence()));
        let row = |member: &Member| {
            let [cluster, consensus] =
                [member.cluster, member.consensus_cluster].map(|c| (c + 1).to_string());
            vec![
                names.samples[member.sample].clone(),
                cluster,
                consensus,
                score(member.confidence()),
            ]
        };
        let header = ["sample, least sure first", "cluster", "consensus cluster", "confidence"];
        output.preview(
            &format!("k{}/clusters.tsv", self.rank),
            &header,
            by_doubt.into_iter().map(row),
        );
        Ok(())
    }

    fn every_sample<'a>(
        &'a self,
        names: &'a Names,
    ) -> impl Iterator<Item = (&'a String, Option<&'a Member>)> {
        let mut members = self.members.iter().peekable();
        let with_member = move |(at, name)| (name, members.next_if(|member| member.sample == at));
        names.samples.iter().enumerate().map(with_member)
    }

    fn write_clusters(&self, names: &Names, known: Option<&Known>, output: &Output) -> Result<()> {
        let header = [
            "sample",
            "cluster",
            "confidence",
            "stability",
            "margin",
            "consensusCluster",
            "silhouette",
        ];
        let header = header.into_iter().chain(known.map(|_| "knownClass"));
        let mut table = output.table(&format!("k{}/clusters.tsv", self.rank), header)?;
        for (j, (name, member)) in self.every_sample(names).enumerate() {
            let number = |cluster: fn(&Member) -> usize| {
                member.map_or("unassigned".into(), |m| (cluster(m) + 1).to_string())
            };
            let measure = |measure: fn(&Member) -> f64| member.map(measure).map(rounded);
            let cells: [&dyn Field; 8] = [
                name,
                &number(|m| m.cluster),
                &measure(Member::confidence),
                &measure(|m| m.stability),
                &measure(|m| m.margin),
                &number(|m| m.consensus_cluster),
                &measure(|m| m.silhouette),
                &known.and_then(|known| known.class_of(j)),
            ];
            table.row(&cells[..7 + usize::from(known.is_some())])?;
        }
        table.finish()
    }

    fn write_consensus(&self, names: &Names, output: &Output) -> Result<()> {
        let labels: Vec<String> =
            self.mapped.iter().map(|&at| names.samples[self.members[at].sample].clone()).collect();
        let mut table =
            output.table(&format!("k{}/consensus.tsv", self.rank), headed("sample", &labels))?;
        for (i, label) in labels.iter().enumerate() {
            table.labelled_row(
                label,
                (0..labels.len()).map(|j| self.consensus.share(i, j) as f32),
            )?;
        }
        table.finish()?;

        let header = ["sample", "position", "cluster"];
        let mut table = output.table(&format!("k{}/consensus-order.tsv", self.rank), header)?;
        for &at in &self.order {
            let member = &self.members[self.mapped[at]];
            table.row(&[&labels[at], &(member.sample + 1), &(member.cluster + 1)])?;
        }
        table.finish()
    }

    fn draw(&self, names: &Names, known: Option<&Known>, output: &mut Output) -> Result<()> {
        let ordered = || self.order.iter().map(|&at| &self.members[self.mapped[at]]);
        let labels: Vec<&str> =
            ordered().map(|member| names.samples[member.sample].as_str()).collect();
        let categories = ordered().map(|member| Some((member.cluster + 1).to_string())).collect();
        let mut tracks = vec![Track { name: "Cluster", categories }];
        tracks.extend(known.map(|known| known.track(ordered().map(|member| member.sample))));
        let (shown, all) = (self.mapped.len(), self.members.len());
        let part = if shown < all {
            format!(", in {shown} of {all} samples drawn at random")
        } else {
            String::new()
        };
        let map = Heatmap {
            title: &format!("Consensus at rank {}{part}", self.rank),
            rows: Axis { title: "Sample", labels: &labels },
            columns: Axis { title: "Sample", labels: &labels },
            value: &|i, j| self.consensus.share(self.order[i], self.order[j]) as f32,
            scale: Scale::Sequential { min: 0.0, max: 1.0 },
            scale_title: "Share of runs together",
            tracks,
            profile: None,
            square: true,
        };
        let caption = "How often two samples shared a cluster, in the order of their average-linkage \
                       tree. Sharp blocks are stable classes.";
        output.figure(&format!("k{}/consensus", self.rank), &map.draw(), caption)
    }
}
