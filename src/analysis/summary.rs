//! The essential results: what `summary.json` holds, and `getResults` gives.

use serde::{Deserialize, Serialize};

use crate::matrix::{Description, Names};
use crate::options::Options;

/// The most that the lists of a summary may take in a SOAP reply. zeep refuses 10 MB.
const WARNING_BYTES: usize = 1 << 20;
const SAMPLE_BYTES: usize = 4 << 20;
const GROUP_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub analysis: String,
    pub version: String,
    /// The main result, in words.
    pub answer: String,
    pub input: Input,
    pub options: Options,
    pub warnings: Vec<String>,
    pub sharing: Option<Sharing>,
    /// What was done to the matrix first, a sentence a step.
    pub preprocessing: Vec<String>,
    #[serde(flatten)]
    pub ranks: Option<Ranks>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// Of an analysis that has no ranks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<SampleClass>,
}

/// How the work was shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sharing {
    pub processes: usize,
    /// Of all processes.
    pub threads: usize,
    /// In words, with the reason.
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
    /// The strongest first. Both lists are cut short where they would make the summary too large.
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
    /// Why that rank, or why none.
    pub reason: String,
    /// The rank whose factors the summary's groups are.
    pub groups_rank: Option<usize>,
    pub ranks: Vec<RankSummary>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RankSummary {
    pub rank: usize,
    /// Of the best run, like the relative error.
    pub objective: f64,
    pub relative_error: f64,
    pub variance_explained: f64,
    pub mean_iterations: f64,
    pub cophenetic: Option<f64>,
    pub dispersion: Option<f64>,
    pub silhouette: Option<f64>,
    pub sparseness_w: Option<f64>,
    pub sparseness_h: Option<f64>,
    /// Against the known classes, like the purity.
    pub adjusted_rand: Option<f64>,
    pub purity: Option<f64>,
    /// Left out where it would make the summary too large; the rank's table has them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<SampleClass>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SampleClass {
    pub name: String,
    /// From 1; none for a sample with nothing in it.
    pub cluster: Option<usize>,
    pub confidence: Option<f64>,
}

impl From<&Description> for Input {
    fn from(matrix: &Description) -> Self {
        let Description { rows, columns, missing, .. } = *matrix;
        Self { name: matrix.name.clone(), rows, columns, missing }
    }
}

impl Group {
    pub fn new(
        name: String,
        names: &Names,
        genes: impl Iterator<Item = usize>,
        samples: impl Iterator<Item = usize>,
    ) -> Self {
        let genes: Vec<String> = genes.map(|i| names.genes[i].clone()).collect();
        let samples: Vec<String> = samples.map(|j| names.samples[j].clone()).collect();
        Self {
            name,
            measure: None,
            score: None,
            gene_count: genes.len(),
            sample_count: samples.len(),
            genes,
            samples,
        }
    }

    pub fn scored(self, measure: &str, score: Option<f64>) -> Self {
        Self { measure: score.map(|_| measure.to_owned()), score, ..self }
    }
}

impl SampleClass {
    /// With no confidence, which takes several runs.
    pub fn all(names: &[String], clusters: &[Option<usize>]) -> Vec<Self> {
        let sample = |(name, cluster): (&String, &Option<usize>)| Self {
            name: name.clone(),
            cluster: cluster.map(|cluster| cluster + 1),
            confidence: None,
        };
        names.iter().zip(clusters).map(sample).collect()
    }
}

impl Summary {
    /// The same, with its lists cut to a few megabytes. The recommended rank is the last to go.
    pub fn bounded(&self) -> Summary {
        let mut summary = self.clone();
        let mut room = Room(WARNING_BYTES);
        summary.warnings.retain(|warning| room.takes([warning]));
        if summary.warnings.len() < self.warnings.len() {
            summary.warnings.push("There are more warnings: report.html has them all.".to_owned());
        }
        if let Some(Ranks { recommended_rank, ranks, .. }) = &mut summary.ranks {
            let mut by_priority: Vec<&mut RankSummary> = ranks.iter_mut().collect();
            by_priority.sort_by_key(|rank| Some(rank.rank) != *recommended_rank);
            let mut room = Room(SAMPLE_BYTES);
            for rank in by_priority {
                if !room.takes(rank.samples.iter().map(|sample| &sample.name)) {
                    rank.samples = Vec::new();
                }
            }
        }
        if !Room(SAMPLE_BYTES).takes(summary.samples.iter().map(|sample| &sample.name)) {
            summary.samples = Vec::new();
        }
        let mut room = Room(GROUP_BYTES / 2);
        summary.groups.retain(|group| room.takes([&group.name, &group.name]));
        let each = GROUP_BYTES / 2 / summary.groups.len().max(1);
        for list in
            summary.groups.iter_mut().flat_map(|group| [&mut group.genes, &mut group.samples])
        {
            let mut room = Room(each);
            list.truncate(list.iter().take_while(|&name| room.takes([name])).count());
        }
        summary
    }
}

/// Bytes that are left.
struct Room(usize);

impl Room {
    /// Counts each item's text as XML writes it at worst, and its tags and numbers.
    fn takes<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> bool {
        let escaped =
            |byte: u8| if byte.is_ascii_control() || b"<>&\"'".contains(&byte) { 6 } else { 1 };
        let size =
            texts.into_iter().map(|text| 120 + text.bytes().map(escaped).sum::<usize>()).sum();
        self.0.checked_sub(size).map(|left| self.0 = left).is_some()
    }
}
