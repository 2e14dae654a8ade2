//! A motif's values, in the matrix's own units.

use super::motif::{Motif, commonest, interval};
use crate::matrix::Dense;
use crate::stats::mean_and_deviation;

pub struct Pattern {
    pub id: String,
    pub class: Option<usize>,
    pub genes: Vec<Conserved>,
}

pub struct Conserved {
    pub gene: usize,
    pub interval: [f32; 2],
    /// The gene's mean over the motif's samples.
    pub mean: f64,
    /// The gene's standard deviation over all samples.
    pub deviation: f64,
}

impl Pattern {
    pub fn all(motifs: &[Motif], values: &Dense, classes: Option<&[usize]>) -> Vec<Self> {
        let deviations = deviations(values);
        let pattern = |motif: &Motif| {
            let conserved = |&gene: &usize| Conserved {
                gene,
                interval: interval(values.row(gene), &motif.samples),
                mean: mean_over(values.row(gene), &motif.samples),
                deviation: deviations[gene],
            };
            Self {
                id: motif.id.clone(),
                class: classes.and_then(|classes| commonest(classes, &motif.samples)),
                genes: motif.genes.iter().map(conserved).collect(),
            }
        };
        motifs.iter().map(pattern).collect()
    }

    /// Gives the mean square of a sample's steps from the motif's means, in standard deviations.
    pub(super) fn distance(&self, value: impl Fn(usize) -> f32) -> Option<f64> {
        let step = |conserved: &Conserved| {
            (f64::from(value(conserved.gene)) - conserved.mean) / conserved.deviation
        };
        mean_square(self.genes.iter().map(|conserved| (1.0, step(conserved))))
    }
}

pub(super) fn deviations(values: &Dense) -> Vec<f64> {
    let deviation = |row: &[f32]| mean_and_deviation(row.iter().map(|&value| value.into())).1;
    values.each_row().map(deviation).collect()
}

pub(super) fn mean_over(row: &[f32], samples: &[usize]) -> f64 {
    mean_and_deviation(samples.iter().map(|&sample| row[sample].into())).0
}

/// Gives the weighted mean square of the steps that are known, or none if none is.
pub(super) fn mean_square(steps: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut squares = 0.0;
    let mut weights = 0.0;
    for (weight, step) in steps.filter(|(_, step)| step.is_finite()) {
        squares += weight * step * step;
        weights += weight;
    }
    (weights > 0.0).then(|| squares / weights)
}
