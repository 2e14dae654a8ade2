//! One bicluster: its members, its consistency, its part of the data and its picture.

use std::collections::HashSet;

use crate::analysis::factorise::{Rank, SampleAxis, Study};
use crate::analysis::output::{Output, headed, rounded};
use crate::error::Result;
use crate::plot::Profile;

/// A run has found a bicluster if one of its own holds this share of the genes.
const SHARED_GENES: f64 = 0.75;
const CONSISTENT: f64 = 0.8;

pub struct Bicluster<'a> {
    rank: &'a Rank,
    pub factor: usize,
    pub genes: &'a [usize],
    /// All of them, by falling weight.
    samples: Vec<usize>,
    /// The share of runs that found it. One run, or one start, cannot tell.
    pub consistency: Option<f64>,
}

impl<'a> Bicluster<'a> {
    pub fn all(rank: &'a Rank) -> Vec<Self> {
        let (runs, h) = (&rank.survey.digests, &rank.meaning.fit.samples);
        let bicluster = |(factor, genes): (usize, &'a Vec<usize>)| {
            let own: HashSet<&usize> = genes.iter().collect();
            let holds_it = |other: &Vec<usize>| {
                other.iter().filter(|gene| own.contains(gene)).count() as f64
                    >= SHARED_GENES * own.len() as f64
            };
            let found = runs.iter().filter(|run| run.genes.iter().any(holds_it)).count();
            let consistency = (rank.classes.is_some() && !own.is_empty())
                .then(|| rounded(found as f64 / runs.len() as f64));
            let mut samples: Vec<usize> = (0..h.rows()).collect();
            samples.sort_by(|&a, &b| h[(b, factor)].total_cmp(&h[(a, factor)]));
            Self { rank, factor, genes, samples, consistency }
        };
        runs[rank.survey.best_run].genes.iter().enumerate().map(bicluster).collect()
    }

    pub fn number(&self) -> usize {
        self.factor + 1
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.samples.iter().copied().filter(|&j| self.is_member(j))
    }

    pub fn is_consistent(&self) -> Option<bool> {
        self.consistency.map(|share| share >= CONSISTENT)
    }

    pub fn write(&self, study: &Study, output: &mut Output) -> Result<()> {
        let (names, data) = (&study.names, &study.prepared.unnormalised);
        let stem = format!("k{}/bicluster{}", self.rank.survey.rank, self.number());
        let members: Vec<usize> = self.members().collect();
        let member_names: Vec<String> = members.iter().map(|&j| names.samples[j].clone()).collect();
        let mut table = output.table(&format!("{stem}.tsv"), headed("gene", &member_names))?;
        for &i in self.genes {
            let values = data.select(&[i])?;
            table.labelled_row(&names.genes[i], members.iter().map(|&j| values[(0, j)]))?;
        }
        table.finish()?;

        let (weights, highlighted): (Vec<f32>, Vec<bool>) = self
            .samples
            .iter()
            .map(|&j| (self.rank.meaning.fit.samples[(j, self.factor)], self.is_member(j)))
            .unzip();
        let mut table =
            output.table(&format!("{stem}-order.tsv"), ["sample", "weight", "member"])?;
        for (at, &j) in self.samples.iter().enumerate() {
            table.row(&[&names.samples[j], &weights[at], &highlighted[at].to_string()])?;
        }
        table.finish()?;
        let profile = Profile {
            title: "Weight in H",
            values: &weights,
            highlighted: &highlighted,
            legend: ["in the bicluster", "others"],
        };
        let axis = SampleAxis {
            names: &names.samples,
            order: self.samples.clone(),
            clusters: &self.rank.meaning.clusters,
            known: study.known.as_ref(),
        };
        let title = format!("Bicluster {} of {}", self.number(), self.rank.survey.rank);
        let map = axis.map_of_genes(&title, (data, names), self.genes, Some(profile))?;
        output.figure(
            &stem,
            &map,
            &format!(
                "Its genes in all samples, by falling weight. Its own values are in `{stem}.tsv`."
            ),
        )
    }

    fn is_member(&self, sample: usize) -> bool {
        self.rank.meaning.clusters[sample] == Some(self.factor)
    }
}
