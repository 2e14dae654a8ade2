//! The samples' classes at one rank: the best run's clusters, and how firmly all runs back them.

use super::Survey;
use super::tables::headed;
use crate::analysis::SampleClass;
use crate::analysis::output::{Output, listed, score};
use crate::error::{Code, Error, Result, counted, some_of};
use crate::matrix::{Description, Names};
use crate::options::Options;
use crate::plot::{Axis, Heatmap, Scale, Track};
use crate::stats::{Consensus, Tree, match_groups};

pub const MAX_CONSENSUS_SAMPLES: usize = 10_000;

pub struct Classes {
    rank: usize,
    consensus: Consensus,
    /// The samples that have a cluster, in the order of the consensus.
    members: Vec<Member>,
    /// The members as the tree orders them.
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
    /// 1 - second largest / largest, of its column of H.
    margin: f64,
    silhouette: f64,
}

pub fn check_consensus(matrix: &Description, options: &Options) -> Result<()> {
    if options.value::<usize>("runs") < 2 {
        let message =
            "`runs` is 1, but one run always agrees with itself; a consensus needs at least 2";
        return Err(Error::bad_option("runs", message));
    }
    let samples = matrix.columns;
    if samples > MAX_CONSENSUS_SAMPLES {
        let message = format!(
            "the consensus matrix of {samples} samples would take {} bytes at each rank; the limit \
             is {MAX_CONSENSUS_SAMPLES} samples, so classify a subset, and check that genes are rows",
            4 * samples * samples
        );
        return Err(Error::new(Code::LimitExceeded, message));
    }
    Ok(())
}

impl Member {
    /// Runs can agree on an even mixture, and H can be sure in a run that others contradict.
    fn confidence(&self) -> f64 {
        self.stability * self.margin
    }
}

impl Classes {
    pub fn of(survey: &Survey) -> Self {
        let (rank, consensus) = (survey.rank, Consensus::of(&survey.digests));
        let assigned = survey.best.clusters().into_iter().enumerate();
        let (samples, clusters): (Vec<usize>, Vec<usize>) =
            assigned.filter_map(|(sample, cluster)| Some((sample, cluster?))).unzip();
        let distance = |i, j| consensus.distance(i, j);
        let tree = Tree::average_linkage(samples.len(), distance);
        let cut = match_groups(&tree.cut(rank), &clusters, rank);
        let (stability, silhouettes) =
            (consensus.stability(&clusters), consensus.silhouettes(&cut));
        let member = |at: usize| {
            let (weights, cluster) = (survey.best.samples.row(samples[at]), clusters[at]);
            let second =
                (0..rank).filter(|&a| a != cluster).map(|a| weights[a]).fold(0.0, f32::max);
            Member {
                sample: samples[at],
                cluster,
                consensus_cluster: cut[at],
                stability: stability[at],
                margin: 1.0 - f64::from(second) / f64::from(weights[cluster]),
                silhouette: silhouettes[at],
            }
        };
        let scores = tree.cophenetic(distance).map(|cophenetic| Scores {
            cophenetic,
            dispersion: consensus.dispersion(),
            silhouette: silhouettes.iter().sum::<f64>() / samples.len() as f64,
        });
        let members = (0..samples.len()).map(member).collect();
        Self { rank, members, order: tree.order().to_vec(), scores, consensus }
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
    pub fn write(&self, names: &Names, output: &mut Output) -> Result<()> {
        self.write_clusters(names, output)?;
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
        self.draw(names, output)?;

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

    fn write_clusters(&self, names: &Names, output: &Output) -> Result<()> {
        let header = [
            "sample",
            "cluster",
            "confidence",
            "stability",
            "margin",
            "consensusCluster",
            "silhouette",
        ];
        let mut table = output.table(&format!("k{}/clusters.tsv", self.rank), header)?;
        for (name, member) in self.every_sample(names) {
            let number = |cluster: fn(&Member) -> usize| {
                member.map_or("unassigned".into(), |m| (cluster(m) + 1).to_string())
            };
            let measure = |measure: fn(&Member) -> f64| member.map(measure).map(rounded);
            table.row(&[
                name,
                &number(|m| m.cluster),
                &measure(Member::confidence),
                &measure(|m| m.stability),
                &measure(|m| m.margin),
                &number(|m| m.consensus_cluster),
                &measure(|m| m.silhouette),
            ])?;
        }
        table.finish()
    }

    fn write_consensus(&self, names: &Names, output: &Output) -> Result<()> {
        let labels: Vec<String> =
            self.members.iter().map(|m| names.samples[m.sample].clone()).collect();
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
            table.row(&[
                &labels[at],
                &(self.members[at].sample + 1),
                &(self.members[at].cluster + 1),
            ])?;
        }
        table.finish()
    }

    fn draw(&self, names: &Names, output: &mut Output) -> Result<()> {
        let ordered = || self.order.iter().map(|&at| &self.members[at]);
        let labels: Vec<&str> =
            ordered().map(|member| names.samples[member.sample].as_str()).collect();
        let categories = ordered().map(|member| Some((member.cluster + 1).to_string())).collect();
        let map = Heatmap {
            title: &format!("Consensus at rank {}", self.rank),
            rows: Axis { title: "Sample", labels: &labels },
            columns: Axis { title: "Sample", labels: &labels },
            value: &|i, j| self.consensus.share(self.order[i], self.order[j]) as f32,
            scale: Scale::Sequential { min: 0.0, max: 1.0 },
            scale_title: "Share of runs together",
            tracks: vec![Track { name: "Cluster", categories }],
            profile: None,
            square: true,
        };
        let caption = "How often two samples shared a cluster, in the order of their average-linkage \
                       tree. Sharp blocks are stable classes.";
        output.figure(&format!("k{}/consensus", self.rank), &map.draw(), caption)
    }
}

fn rounded(score: f64) -> f64 {
    (score * 1e4).round() / 1e4 + 0.0
}
