//! Biclusters from sparse factors (Carmona-Saez et al. 2006): each factor's genes, the samples
//! where they are high, and how many runs found them together.

use std::collections::HashSet;

use super::factor_summary::FactorSummary;
use super::nmf::RankSurvey;
use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};
use crate::stats::two_groups;

/// A run has found a bicluster if one of its own holds this share of the genes.
const SHARED_GENES: f64 = 0.75;
/// A factor with fewer genes than this is background, since one gene makes no cluster.
const LEAST_GENES: usize = 2;

pub struct Bicluster {
    pub factor: usize,
    pub genes: Vec<usize>,
    /// All the samples, by falling weight in the factor.
    pub samples: Vec<usize>,
    pub is_member: Vec<bool>,
    /// The share of runs that found it.
    pub found_in: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SampleRule {
    /// The members are the samples where the genes are clearly raised, if there is such a gap.
    Raised,
    /// The members are the samples in which the bicluster's factor is the largest.
    Leading,
}

impl Bicluster {
    /// Finds the biclusters of the survey's best run, whose `factors` are given. The survey must
    /// have kept each run's genes.
    pub fn all(
        survey: &RankSurvey,
        factors: &FactorSummary,
        matrix: &StoredMatrix,
        rule: SampleRule,
    ) -> Result<Vec<Self>> {
        let h = &factors.fit.samples;
        let mut biclusters = Vec::new();
        for (factor, genes) in
            survey.runs[survey.best_run.expect("the best fit is a run's")].genes.iter().enumerate()
        {
            let mut genes = genes.clone();
            genes.retain(|gene| factors.unmeasured.binary_search(gene).is_err());
            if genes.len() < LEAST_GENES {
                continue;
            }
            let mut samples = Vec::from_iter(0..h.rows());
            samples.sort_by(|&a, &b| h[(b, factor)].total_cmp(&h[(a, factor)]));
            let raised = match rule {
                SampleRule::Raised => raised_in(matrix, &genes)?,
                SampleRule::Leading => None,
            };
            let led = || factors.clusters.iter().map(|&cluster| cluster == Some(factor)).collect();
            let found_in = share_of_runs(survey, &genes);
            biclusters.push(Self {
                factor,
                genes,
                samples,
                is_member: raised.unwrap_or_else(led),
                found_in,
            });
        }
        biclusters.retain(|bicluster| bicluster.members().next().is_some());
        Ok(biclusters)
    }

    /// Lists the samples that are members, by falling weight.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.samples.iter().copied().filter(|&j| self.is_member[j])
    }
}

fn share_of_runs(survey: &RankSurvey, genes: &[usize]) -> f64 {
    let wanted: HashSet<&usize> = genes.iter().collect();
    let holds_them = |other: &Vec<usize>| {
        let shared = other.iter().filter(|gene| wanted.contains(gene)).count();
        shared as f64 >= SHARED_GENES * wanted.len() as f64
    };
    let found = survey.runs.iter().filter(|run| run.genes.iter().any(holds_them)).count();
    found as f64 / survey.runs.len() as f64
}

/// Says whether each sample is among those where the genes are high, if that is clear-cut.
fn raised_in(matrix: &StoredMatrix, genes: &[usize]) -> Result<Option<Vec<bool>>> {
    let depths: Vec<f64> = matrix.column_stats()?.iter().map(Stats::mean).collect();
    let mut sums = vec![0.0; depths.len()];
    let mut counts = vec![0.0; depths.len()];
    for &gene in genes {
        let row = matrix.select(&[gene])?;
        let shares = row.values().iter().zip(&depths).map(|(&x, depth)| f64::from(x) / depth);
        let shares: Vec<(usize, f64)> = shares.enumerate().filter(|(_, x)| x.is_finite()).collect();
        let mean = shares.iter().map(|(_, x)| x).sum::<f64>() / shares.len() as f64;
        for (j, x) in shares {
            // Roots even out the spread of high and low values.
            sums[j] += (x / mean).sqrt();
            counts[j] += 1.0;
        }
    }
    let levels: Vec<f64> = sums.iter().zip(counts).map(|(sum, count)| sum / count).collect();
    let mut sorted: Vec<f64> = levels.iter().copied().filter(|level| level.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    Ok(two_groups(&sorted).map(|gap| levels.iter().map(|&level| level > gap).collect()))
}
