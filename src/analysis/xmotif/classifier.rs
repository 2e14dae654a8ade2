//! Gives a sample the class of its nearest motif, and validates that.
//!
//! The distance is the root mean square, over the motif's genes, of how many standard deviations
//! the sample lies from the motif's mean.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::motif::{Motif, commonest, interval};
use crate::analysis::output::Output;
use crate::analysis::prose::rounded;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::{Dense, Names};
use crate::stats::mean_and_deviation;

pub struct Classifier(pub Vec<Pattern>);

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
        Self(motifs.iter().map(pattern).collect())
    }

    /// `value` gives the sample's value of a gene, or NaN. None if no motif has a gene to go by.
    pub fn predict(&self, value: impl Fn(usize) -> f32) -> Option<Prediction> {
        let measured = self.0.iter().filter_map(|pattern| {
            let steps = pattern
                .genes
                .iter()
                .map(|own| (f64::from(value(own.gene)) - own.mean) / own.deviation);
            let (squares, count) = steps
                .filter(|step| step.is_finite())
                .fold((0.0, 0), |(sum, count), step| (sum + step * step, count + 1));
            Some((pattern, pattern.class?, (squares / f64::from(count)).sqrt()))
                .filter(|_| count > 0)
        });
        let (pattern, class, distance) = measured.min_by(|a, b| a.2.total_cmp(&b.2))?;
        Some(Prediction { class, motif: pattern.id.clone(), distance })
    }

    pub fn write(
        &self,
        file: &str,
        names: &Names,
        classes: &[String],
        output: &Output,
    ) -> Result<()> {
        let mut table = output.table(file, ["motif", "class", "gene", "min", "max", "mu", "s"])?;
        for pattern in &self.0 {
            let class = pattern.class.map(|class| classes[class].as_str());
            for Conserved { gene, interval: [min, max], mean, deviation } in &pattern.genes {
                table.row(&[
                    &pattern.id,
                    &class,
                    &names.genes[*gene],
                    min,
                    max,
                    &(*mean as f32),
                    &(*deviation as f32),
                ])?;
            }
        }
        table.finish()
    }
}

/// Classifies each sample by the motifs that `motifs_without` gets from the values and classes of
/// the others.
pub fn leave_one_out(
    values: &Dense,
    classes: &[usize],
    control: &Control,
    motifs_without: impl Fn(usize, &Dense, &[usize], &Control) -> Result<Vec<Motif>> + Sync,
) -> Result<Vec<Option<Prediction>>> {
    let (samples, done) = (values.columns(), AtomicUsize::new(0));
    let one = |out: usize| {
        let others = Dense::from_fn(values.rows(), samples - 1, |gene, at| {
            values[(gene, at + usize::from(at >= out))]
        });
        let classes = [&classes[..out], &classes[out + 1..]].concat();
        let motifs = motifs_without(out, &others, &classes, &control.silent())?;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        control.report(
            done as f64 / samples as f64,
            format!("{done} of {samples} samples left out"),
        )?;
        Ok(Classifier::new(&motifs, &others, Some(&classes)).predict(|gene| values[(gene, out)]))
    };
    (0..samples).into_par_iter().with_max_len(1).map(one).collect()
}

/// With the `truth`, the file ends on the accuracy. Gives how many are right.
pub fn write_predictions(
    file: &str,
    (samples, predictions): (&[String], &[Option<Prediction>]),
    truth: Option<&[usize]>,
    classes: &[String],
    output: &Output,
) -> Result<usize> {
    let (mut table, mut right) =
        (output.table(file, ["sample", "trueClass", "predictedClass", "motif", "distance"])?, 0);
    for (at, (sample, prediction)) in samples.iter().zip(predictions).enumerate() {
        let (known, prediction) = (truth.map(|truth| truth[at]), prediction.as_ref());
        right += usize::from(prediction.is_some_and(|prediction| Some(prediction.class) == known));
        table.row(&[
            sample,
            &known.map(|class| classes[class].as_str()),
            &prediction.map_or("unclassified", |prediction| &classes[prediction.class]),
            &prediction.map(|prediction| prediction.motif.as_str()),
            &prediction.map(|prediction| rounded(prediction.distance)),
        ])?;
    }
    table.finish()?;
    if truth.is_some() {
        writeln!(
            std::fs::File::options().append(true).open(output.path(file)?)?,
            "# accuracy {right}/{}",
            samples.len()
        )?;
    }
    Ok(right)
}
