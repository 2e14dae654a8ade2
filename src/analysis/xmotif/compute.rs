//! Finds the motifs, and classifies samples by them.

use super::pages::Pages;
use super::plan::XmotifPlan;
use crate::analysis::common::enrichment::Background;
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::preparation::LEAST_GENES_FOR_DEPTH;
use crate::method::xmotif::{
    Classifier, Folds, Motif, MotifSource, Pattern, Prediction, Training, Tries,
};
use crate::preprocess::Recipe;
use crate::stats::{mean_and_deviation, median};

/// There is a prediction for each sample that can be classified.
pub type Predictions = Vec<Option<Prediction>>;

pub struct Found {
    pub values: Dense,
    pub motifs: Vec<Motif>,
    pub patterns: Vec<Pattern>,
    /// There is no classifier without classes, or without a motif.
    pub classified: Option<Classified>,
    pub pages: Option<Pages>,
}

pub struct Classified {
    pub classifier: Classifier,
    /// The recipe of the logarithms, if the classifier took them itself.
    pub scale: Option<Recipe>,
    /// The predictions for the training samples.
    pub training: Predictions,
    pub left_out: Option<Predictions>,
    pub batches: Vec<Predictions>,
}

pub fn compute(plan: &XmotifPlan, context: &Context) -> Result<Found> {
    let Context { seed, executor, control, .. } = *context;
    let pages = Pages::read(&plan.options, &plan.names, &[&plan.matrix], Background::Rows)?;
    let scale = classifiers_scale(plan)?;
    let samples = plan.matrix.columns();
    let mut training =
        Training { values: plan.matrix.to_dense()?, classes: plan.classes.clone(), seed };

    let searched = if plan.options.leave_one_out { 1.0 / samples as f64 } else { 0.9 };
    let motifs = match &plan.source {
        MotifSource::Given(motifs) => motifs.clone(),
        MotifSource::Search(settings) => {
            let tries = Tries { training, settings: settings.clone() };
            let motifs = tries.find(executor, &control.part(0.0, searched))?;
            training = tries.training;
            motifs
        }
    };
    let patterns = Pattern::all(&motifs, &training.values, plan.classes.as_deref());
    let mut folds = Folds { training, source: plan.source.clone(), logs: None };
    let control = control.part(searched, 1.0);
    let classified =
        classify(plan, scale, &motifs, &mut folds, &Context { control: &control, ..*context })?;
    Ok(Found { values: folds.training.values, motifs, patterns, classified, pages })
}

/// Finds the classifier's scale. It refuses new samples on another, which should not have to wait
/// for the search.
fn classifiers_scale(plan: &XmotifPlan) -> Result<Option<Recipe>> {
    if plan.classes.is_none() {
        return Ok(None);
    }
    let Some(scale) = Recipe::logs_suited_to(&plan.matrix, plan.options.input)? else {
        return Ok(None);
    };
    for batch in &plan.batches {
        scale.size_factors(&batch.matrix, "predict")?;
    }
    Ok(Some(scale))
}

fn classify(
    plan: &XmotifPlan,
    scale: Option<Recipe>,
    motifs: &[Motif],
    folds: &mut Folds,
    context: &Context,
) -> Result<Option<Classified>> {
    let Some(classes) = &plan.classes else { return Ok(None) };
    let logs_of = |matrix: &StoredMatrix, option: &str| match &scale {
        Some(scale) => scale.logs(matrix, option),
        None => matrix.to_dense(),
    };
    let logs = logs_of(&plan.matrix, "input")?;
    let mean = |row: &[f32]| mean_and_deviation(row.iter().map(|&log| log.into())).0;
    let means: Vec<f64> = logs.each_row().map(mean).collect();
    let logs = folds.logs.insert(median_centred(&logs, means.iter().copied().enumerate()));
    let Some(classifier) = Classifier::new(motifs, logs, classes) else { return Ok(None) };
    let training = classifier.predict_all(logs, Some);
    let mut batches = Vec::new();
    for batch in &plan.batches {
        let known = batch.rows.iter().zip(&means).filter_map(|(row, &mean)| Some(((*row)?, mean)));
        let logs = median_centred(&logs_of(&batch.matrix, "predict")?, known);
        batches.push(classifier.predict_all(&logs, |gene| batch.rows[gene]));
    }
    let mut left_out = None;
    if plan.options.leave_one_out {
        let finished = context.executor.run(folds, 0..classes.len(), context.control)?;
        left_out = Some(finished.digests.into_values().collect());
    }
    Ok(Some(Classified { classifier, scale, training, left_out, batches }))
}

/// Subtracts from each sample the median of how far its genes lie above their `means`. Each mean
/// comes with its row.
fn median_centred(logs: &Dense, means: impl Iterator<Item = (usize, f64)> + Clone) -> Dense {
    let shift = |sample: usize| {
        let steps = means.clone().map(|(row, mean)| f64::from(logs[(row, sample)]) - mean);
        let mut steps = Vec::from_iter(steps.filter(|step| !step.is_nan()));
        if steps.len() < LEAST_GENES_FOR_DEPTH { 0.0 } else { median(&mut steps) }
    };
    let shifts = Vec::from_iter((0..logs.columns()).map(shift));
    logs.map(|sample, log| log - shifts[sample])
}
