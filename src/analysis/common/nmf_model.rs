//! `model.json`: all that it takes to project new samples onto a fit.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::analysis::listing::ModelKind;
use crate::analysis::prose::listed;
use crate::analysis::summary::Summary;
use crate::error::{Error, Result};
use crate::matrix::Dense;
use crate::method::nmf::{Algorithm, Basis, GeneSpread, Misfit, Penalty};
use crate::preprocess::Recipe;

/// Format 3 has its preparation as a list of steps. `Recipe` reads those of formats 1 and 2 too.
pub const MODEL_FORMAT: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    pub format: u32,
    pub algorithm: Algorithm,
    /// The theta of nsNMF, and otherwise 0.
    pub smoothing: f64,
    #[serde(default, skip_serializing_if = "Penalty::is_none")]
    pub penalty_on_h: Penalty,
    /// The error on the samples that the model was fitted to.
    pub relative_error: f64,
    pub preprocessing: Recipe,
    /// W has a row for each fitted gene.
    pub w: Vec<Vec<f32>>,
    /// A model of format 1 says nothing of its training.
    #[serde(default)]
    pub training: Option<Training>,
    /// Whether it is of Gene Programs, whose H is given as usages.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub are_programs: bool,
}

/// What the fit knew of its own samples.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Training {
    /// The name of the matrix that was fitted.
    pub name: Option<String>,
    pub samples: usize,
    pub references: Vec<Misfit>,
    /// Each cluster's known class, if it has one.
    pub classes: Vec<Option<ClusterClass>>,
    /// It has an entry for each row of W, or none in a model of Gene Programs or of format 2.
    #[serde(default)]
    pub gene_spreads: Vec<GeneSpread>,
}

/// The known class that most of a cluster's samples have.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClusterClass {
    pub name: String,
    pub samples: usize,
    /// How many of the cluster's samples have any known class.
    pub of: usize,
}

impl Model {
    pub fn rank(&self) -> usize {
        self.w.first().map_or(0, Vec::len)
    }

    /// `tolerance` and `max_iterations` are for one new sample.
    pub fn basis(&self, tolerance: f64, max_iterations: usize) -> Basis {
        let w = Dense::new(self.rank(), self.w.concat());
        Basis::new(&w, self.smoothing, self.algorithm.loss(), tolerance, max_iterations)
            .with_penalty(self.penalty_on_h)
    }

    pub fn class_of(&self, cluster: usize) -> Option<&ClusterClass> {
        self.training.as_ref()?.classes.get(cluster)?.as_ref()
    }

    /// Gives a cluster's number from 1, with its class if it has one.
    pub fn cluster_title(&self, cluster: usize) -> String {
        let class = self.class_of(cluster).map(|class| format!(" ({})", class.name));
        format!("{}{}", cluster + 1, class.unwrap_or_default())
    }

    pub fn gene_spreads(&self) -> &[GeneSpread] {
        self.training.as_ref().map_or(&[], |training| &training.gene_spreads)
    }

    pub fn read(source: impl Read) -> Result<Self> {
        let message = "this is no model.json from an NMF result's rank folder; one from Group \
                       Factor Analysis is a basis for that analysis alone";
        let refuse = || Error::bad_file(message);
        let model: Self = serde_json::from_reader(source).map_err(|_| refuse())?;
        let rank = model.rank();
        let is_weight = |x: &f32| x.is_finite() && *x >= 0.0;
        let is_whole = (1..=MODEL_FORMAT).contains(&model.format)
            && (0.0..=1.0).contains(&model.smoothing)
            && [model.penalty_on_h.l1, model.penalty_on_h.l2].iter().all(|&weight| weight >= 0.0)
            && (model.algorithm.takes_penalties() || model.penalty_on_h.is_none())
            && model.preprocessing.rows() == Some(model.w.len())
            && [0, model.w.len()].contains(&model.gene_spreads().len())
            && (1..=model.w.len()).contains(&rank)
            && model.w.iter().all(|row| row.len() == rank && row.iter().all(is_weight));
        is_whole.then_some(model).ok_or_else(refuse)
    }
}

/// Finds the model in a rank's folder, or in a whole result folder: that of `rank`, or by default
/// of the recommended or only one.
pub fn locate_model(folder: &Path, rank: Option<usize>) -> Result<PathBuf> {
    if folder.join("model.json").exists() {
        return Ok(folder.join("model.json"));
    }
    let summary = fs::read(folder.join("summary.json"))
        .ok()
        .and_then(|json| serde_json::from_slice::<Summary>(&json).ok());
    let has_models = |summary: &Summary| {
        let analysis = Analysis::named(&summary.analysis);
        analysis.is_some_and(|analysis| analysis.writes_model == Some(ModelKind::Nmf))
    };
    let Some(found) = summary.filter(has_models).and_then(|summary| summary.ranks) else {
        return Err(Error::bad_option(
            "basis",
            "`basis` holds no model.json; it must be a result of Sample Classification, Standard \
             NMF, Biclustering or Gene Programs. Group Factor Analysis takes only its own results",
        ));
    };
    let ranks: Vec<usize> = found.ranks.iter().map(|rank| rank.rank).collect();
    match rank.or(found.chosen()).filter(|rank| ranks.contains(rank)) {
        Some(rank) => Ok(folder.join(format!("k{rank}/model.json"))),
        None => Err(Error::bad_option(
            "basisRank",
            format!("set `basisRank` to one of the basis's ranks: {}", listed(ranks)),
        )),
    }
}
