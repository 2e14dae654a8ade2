//! One bicluster: its members, its consistency, its part of the data and its picture.

use std::collections::HashSet;

use crate::analysis::factorise::{Rank, SampleAxis, Study};
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, rounded};
use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};
use crate::options::Options;
use crate::plot::Profile;
use crate::stats::two_groups;

/// A run has found a bicluster if one of its own holds this share of the genes.
const SHARED_GENES: f64 = 0.75;
const CONSISTENT: f64 = 0.8;
const LEAST_GENES: usize = 2;

pub struct Bicluster<'a> {
    rank: &'a Rank,
    pub factor: usize,
    pub genes: Vec<usize>,
    /// All of them, by falling weight.
    samples: Vec<usize>,
    is_member: Vec<bool>,
    /// The share of runs that found it. One run, or one start, cannot tell.
    pub consistency: Option<f64>,
}

impl<'a> Bicluster<'a> {
    /// One for each factor, though a factor of background has too few genes to be one.
    pub fn all(rank: &'a Rank, matrix: &StoredMatrix, options: &Options) -> Result<Vec<Self>> {
        let (runs, h) = (&rank.survey.digests, &rank.meaning.fit.samples);
        let bicluster = |(factor, genes): (usize, &'a Vec<usize>)| {
            let genes: Vec<usize> = genes
                .iter()
                .copied()
                .filter(|i| rank.meaning.unmeasured.binary_search(i).is_err())
                .collect();
            let own: HashSet<&usize> = genes.iter().collect();
            let holds_it = |other: &Vec<usize>| {
                other.iter().filter(|gene| own.contains(gene)).count() as f64
                    >= SHARED_GENES * own.len() as f64
            };
            let found = runs.iter().filter(|run| run.genes.iter().any(holds_it)).count();
            let consistency = (rank.classes.is_some() && own.len() >= LEAST_GENES)
                .then(|| rounded(found as f64 / runs.len() as f64));
            let mut samples: Vec<usize> = (0..h.rows()).collect();
            samples.sort_by(|&a, &b| h[(b, factor)].total_cmp(&h[(a, factor)]));
            let by_data = options.get("sampleRule") == Some("raised") && genes.len() >= LEAST_GENES;
            let is_member =
                if by_data { raised_in(matrix, &genes)? } else { None }.unwrap_or_else(|| {
                    rank.meaning.clusters.iter().map(|&cluster| cluster == Some(factor)).collect()
                });
            Ok(Self { rank, factor, genes, samples, is_member, consistency })
        };
        runs[rank.survey.best_run].genes.iter().enumerate().map(bicluster).collect()
    }

    pub fn is_background(&self) -> bool {
        self.genes.len() < LEAST_GENES
    }

    pub fn number(&self) -> usize {
        self.factor + 1
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.samples.iter().copied().filter(|&j| self.is_member[j])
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
        for &i in &self.genes {
            let values = data.select(&[i])?;
            table.labelled_row(&names.genes[i], members.iter().map(|&j| values[(0, j)]))?;
        }
        table.finish()?;

        let (weights, highlighted): (Vec<f32>, Vec<bool>) = self
            .samples
            .iter()
            .map(|&j| (self.rank.meaning.fit.samples[(j, self.factor)], self.is_member[j]))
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
        let map = axis.map_of_genes(&title, (data, names), &self.genes, Some(profile))?;
        output.figure(
            &stem,
            &map,
            &format!(
                "Its genes in all samples, by falling weight. Its own values are in `{stem}.tsv`."
            ),
        )
    }
}

/// Whether each sample is among those where the genes are high, if that is clear-cut.
fn raised_in(matrix: &StoredMatrix, genes: &[usize]) -> Result<Option<Vec<bool>>> {
    let depths: Vec<f64> = matrix.column_stats()?.iter().map(Stats::mean).collect();
    let mut sums = vec![(0.0, 0.0); depths.len()];
    for &gene in genes {
        let row = matrix.select(&[gene])?;
        let shares = || {
            row.values()
                .iter()
                .zip(&depths)
                .map(|(&x, depth)| f64::from(x) / depth)
                .enumerate()
                .filter(|(_, x)| x.is_finite())
        };
        let mean = shares().map(|(_, x)| x).sum::<f64>() / shares().count() as f64;
        // Roots even out the spread of high and low values.
        shares().for_each(|(j, x)| sums[j] = (sums[j].0 + (x / mean).sqrt(), sums[j].1 + 1.0));
    }
    let levels: Vec<f64> = sums.iter().map(|(sum, count)| sum / count).collect();
    let mut sorted: Vec<f64> = levels.iter().copied().filter(|level| level.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    Ok(two_groups(&sorted).map(|gap| levels.iter().map(|&level| level > gap).collect()))
}
