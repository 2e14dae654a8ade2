//! The essential results: what `summary.json` holds, and `getResults` gives.

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use super::provenance::Provenance;
use crate::matrix::{Description, Names};
use crate::method::classification::Verdict;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub analysis: String,
    pub version: String,
    /// The main result, in words.
    pub answer: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// The name of the table that holds the main result. A result of 0.2.0 has none.
    #[serde(default)]
    pub main_table: Option<String>,
    pub input: Input,
    /// A result of version 0.1.0 has no provenance.
    #[serde(default)]
    pub provenance: Provenance,
    pub options: Options,
    pub warnings: Vec<String>,
    pub sharing: Option<Sharing>,
    /// What was done to the matrix first, a sentence a step.
    pub preprocessing: Vec<String>,
    #[serde(flatten)]
    pub ranks: Option<Ranks>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// The samples' classes, for an analysis that has no ranks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<SampleClass>,
}

/// How the work was shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sharing {
    pub processes: usize,
    /// The threads of all processes together.
    pub threads: usize,
    /// Says in words how the work was shared, and why.
    pub how: String,
}

/// Genes and samples that belong together, such as a factor's or a bicluster's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub name: String,
    /// What `score` is.
    pub measure: Option<String>,
    pub score: Option<f64>,
    pub gene_count: usize,
    pub sample_count: usize,
    /// The strongest genes come first.
    pub genes: Vec<String>,
    pub samples: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: Option<String>,
    pub rows: usize,
    pub columns: usize,
    pub missing: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ranks {
    pub recommended_rank: Option<usize>,
    /// The analyses that look for classes give a verdict and supported ranks, which include the
    /// recommended one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supported_ranks: Option<Vec<usize>>,
    /// Says why that rank is recommended, or why none is.
    pub reason: String,
    /// The rank whose factors the summary's groups are.
    pub groups_rank: Option<usize>,
    pub ranks: Vec<RankSummary>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RankSummary {
    pub rank: usize,
    /// The objective and the relative error are those of the best run.
    pub objective: f64,
    pub relative_error: f64,
    pub variance_explained: f64,
    pub mean_iterations: f64,
    pub cophenetic: Option<f64>,
    pub dispersion: Option<f64>,
    /// The samples' mean silhouette width in the consensus.
    pub silhouette: Option<f64>,
    pub sparseness_w: Option<f64>,
    pub sparseness_h: Option<f64>,
    /// The adjusted Rand index and the purity compare the clusters with the known classes.
    pub adjusted_rand: Option<f64>,
    pub purity: Option<f64>,
    /// The p that the clusters' survival is the same, where the sheet has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_rank_p: Option<f64>,
    /// How well the clusters lie apart. Only Sample Classification gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub separation: Option<f64>,
    /// The mean adjusted Rand index between the clusters and a run's, in Sample Classification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_stability: Option<f64>,
    /// Sample Classification compares the ranks by this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The proportion of ambiguous clustering in the consensus.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pac: Option<f64>,
    /// Analyses other than Sample Classification give this, and the stability of the least stable
    /// factor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out_gain: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factor_stability: Option<f64>,
    /// The mean stability of the factors, where runs are pooled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_stability: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<SampleClass>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SampleClass {
    pub name: String,
    /// Clusters count from 1. A sample with nothing in it has none.
    pub cluster: Option<usize>,
    pub confidence: Option<f64>,
    /// The known class that a new sample is predicted to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
}

impl From<&Description> for Input {
    fn from(matrix: &Description) -> Self {
        let Description { rows, columns, missing, .. } = *matrix;
        Self { name: matrix.name.clone(), rows, columns, missing }
    }
}

impl Ranks {
    /// Gives the recommended rank, or the only one.
    pub fn chosen(&self) -> Option<usize> {
        let only = if let [only] = &self.ranks[..] { Some(only.rank) } else { None };
        self.recommended_rank.or(only)
    }

    /// Makes the ranks of an analysis that gives no verdict.
    pub fn plain(
        ranks: Vec<RankSummary>,
        recommended_rank: Option<usize>,
        reason: &str,
        groups_rank: usize,
    ) -> Self {
        let (reason, groups_rank) = (reason.to_owned(), Some(groups_rank));
        Self { recommended_rank, verdict: None, supported_ranks: None, reason, groups_rank, ranks }
    }
}

impl Group {
    pub fn new(name: String, names: &Names, genes: &[usize], samples: &[usize]) -> Self {
        Self {
            name,
            measure: None,
            score: None,
            gene_count: genes.len(),
            sample_count: samples.len(),
            genes: genes.iter().map(|&i| names.genes[i].clone()).collect(),
            samples: samples.iter().map(|&j| names.samples[j].clone()).collect(),
        }
    }

    pub fn scored(self, measure: &str, score: Option<f64>) -> Self {
        Self { measure: score.map(|_| measure.to_owned()), score, ..self }
    }
}

impl SampleClass {
    /// Gives each sample its cluster but no confidence, which takes several runs.
    pub fn all(names: &[String], clusters: &[Option<usize>]) -> Vec<Self> {
        let sample = |(name, cluster): (&String, &Option<usize>)| Self {
            name: name.clone(),
            cluster: cluster.map(|cluster| cluster + 1),
            confidence: None,
            class: None,
        };
        names.iter().zip(clusters).map(sample).collect()
    }

    /// Gives each sample its cluster, and the class that the cluster stands for.
    pub fn predicted(
        names: &[String],
        clusters: &[Option<usize>],
        class_of: impl Fn(usize) -> Option<String>,
    ) -> Vec<Self> {
        let samples = Self::all(names, clusters).into_iter().zip(clusters);
        samples
            .map(|(sample, cluster)| Self { class: cluster.and_then(&class_of), ..sample })
            .collect()
    }
}
