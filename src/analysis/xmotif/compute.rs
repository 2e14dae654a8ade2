//! Finds the motifs, and classifies samples by them.

use super::pages::Pages;
use super::plan::XmotifPlan;
use crate::analysis::common::enrichment::Background;
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::matrix::Dense;
use crate::method::xmotif::{Classifier, Folds, Motif, MotifSource, Prediction, Training, Tries};

/// Of each sample.
pub type Predictions = Vec<Option<Prediction>>;

pub struct Found {
    pub values: Dense,
    pub motifs: Vec<Motif>,
    pub classifier: Classifier,
    /// Of the training samples.
    pub own: Predictions,
    pub left_out: Option<Predictions>,
    pub batches: Vec<Predictions>,
    pub pages: Option<Pages>,
}

pub fn compute(plan: &XmotifPlan, context: &Context) -> Result<Found> {
    let Context { seed, executor, control, .. } = *context;
    let pages = Pages::read(&plan.options, &plan.names, Background::Rows)?;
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
    let mut left_out = None;
    if plan.options.leave_one_out {
        let folds = Folds { training, source: plan.source.clone() };
        let finished = executor.run(&folds, 0..samples, &control.part(searched, 1.0))?;
        left_out = Some(finished.digests.into_values().collect());
        training = folds.training;
    }

    let values = training.values;
    let classifier = Classifier::new(&motifs, &values, plan.classes.as_deref());
    let own = classifier.predict_all(&values, Some);
    let mut batches = Vec::new();
    for batch in &plan.batches {
        batches.push(classifier.predict_all(&batch.matrix.to_dense()?, |gene| batch.rows[gene]));
    }
    Ok(Found { values, motifs, classifier, own, left_out, batches, pages })
}
