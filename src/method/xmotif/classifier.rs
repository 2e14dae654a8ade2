//! Gives a sample the class of its nearest motif.
//!
//! The distance is the root mean square, over the motif's genes, of how many standard deviations
//! the sample lies from the motif's mean.

use serde::{Deserialize, Serialize};

use super::motif::{Motif, commonest, interval};
use crate::matrix::Dense;
use crate::stats::mean_and_deviation;

pub struct Classifier {
    /// Of each motif.
    pub patterns: Vec<Pattern>,
}

/// A motif's values.
pub struct Pattern {
    pub id: String,
    pub class: Option<usize>,
    pub genes: Vec<Conserved>,
}

pub struct Conserved {
    pub gene: usize,
    pub interval: [f32; 2],
    /// Over the motif's samples.
    pub mean: f64,
    /// Over all training samples.
    pub deviation: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Prediction {
    pub class: usize,
    pub motif: String,
    pub distance: f64,
}

impl Classifier {
    pub fn new(motifs: &[Motif], values: &Dense, classes: Option<&[usize]>) -> Self {
        let deviations: Vec<f64> = values
            .each_row()
            .map(|row| mean_and_deviation(row.iter().map(|&value| value.into())).1)
            .collect();
        let pattern = |motif: &Motif| {
            let conserved = |&gene: &usize| {
                let row = values.row(gene);
                let mean =
                    mean_and_deviation(motif.samples.iter().map(|&sample| row[sample].into())).0;
                Conserved {
                    gene,
                    interval: interval(row, &motif.samples),
                    mean,
                    deviation: deviations[gene],
                }
            };
            let class = classes.and_then(|classes| commonest(classes, &motif.samples));
            Pattern {
                id: motif.id.clone(),
                class,
                genes: motif.genes.iter().map(conserved).collect(),
            }
        };
        Self { patterns: motifs.iter().map(pattern).collect() }
    }

    /// `value` gives the sample's value of a gene, or NaN. None if no motif has a gene to go by.
    pub fn predict(&self, value: impl Fn(usize) -> f32) -> Option<Prediction> {
        let measured = self
            .patterns
            .iter()
            .filter_map(|pattern| Some((pattern, pattern.class?, pattern.distance(&value)?)));
        let (pattern, class, distance) = measured.min_by(|a, b| a.2.total_cmp(&b.2))?;
        Some(Prediction { class, motif: pattern.id.clone(), distance })
    }

    /// Of each sample. `row` gives a training gene's row in `values`.
    pub fn predict_all(
        &self,
        values: &Dense,
        row: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Option<Prediction>> {
        let value = |gene, sample| row(gene).map_or(f32::NAN, |row| values[(row, sample)]);
        (0..values.columns()).map(|sample| self.predict(|gene| value(gene, sample))).collect()
    }
}

impl Pattern {
    fn distance(&self, value: impl Fn(usize) -> f32) -> Option<f64> {
        let mut squares = 0.0;
        let mut count = 0;
        for own in &self.genes {
            let step = (f64::from(value(own.gene)) - own.mean) / own.deviation;
            if step.is_finite() {
                squares += step * step;
                count += 1;
            }
        }
        (count > 0).then(|| (squares / f64::from(count)).sqrt())
    }
}
