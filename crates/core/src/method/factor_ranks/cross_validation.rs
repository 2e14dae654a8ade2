//! One rank fitted to four fifths of the samples and tried on the rest, as units for the executor.
//!
//! A sample that was left out gets its H from three quarters of the genes, and the other quarter is
//! predicted (bi-cross-validation). So no cell is masked in a fit, any
//! algorithm will do, and sparse data stays sparse.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::comm::{Alone, Comm};
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, SharedMatrix, Unit, Units};
use crate::kernel::{Isa, Loss};
use crate::matrix::{Dense, Entry, Stats, Storage, StoredMatrix, Writer};
use crate::method::nmf::{
    Algorithm, Basis, Fit, FitSettings, LEAST_SAVING, Nnls, Problem, Run, Scaling, Sketch, Start,
    fit_resuming,
};
use crate::stats::{drawn_at_most, pearson_distance, random_stream, weighted_draw};

/// Each rank has this many trials, since the samples are dealt into folds twice.
pub const TRIALS: usize = 2 * SAMPLE_FOLDS;
/// Four fifths of the samples still hold a small class, and ten samples leave two to predict.
const SAMPLE_FOLDS: usize = 5;
/// Three quarters of the genes fix a sample's H about as well as all do.
const GENE_FOLDS: usize = 4;
/// Past these a random choice stands for all, so that a trial's cost is bounded.
const MOST_GENES: usize = 20_000;
const MOST_FITTED: usize = 2000;
const MOST_PREDICTED: usize = 40;
const MOST_PREDICTED_CELLS: usize = 200;
/// A draw of this many leaves 500 to predict, which tells ranks apart as well as all genes do.
const DRAWN_GENES: usize = 2048;
/// With this many genes, one fold of them tells enough.
const MANY_GENES: usize = 1000;
/// The share of the mean sample in a prediction, or one unforeseen count would cost without bound.
const HEDGE: f64 = 0.01;
/// The trials are the same in every job, so that its seed does not decide a close call.
const SEED: u64 = 0;
/// Clear of the numbers of a job's own runs.
const FIRST_RUN: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct CrossValidation {
    matrix: SharedMatrix,
    settings: FitSettings,
    isa: Isa,
    /// These are the rows of the genes that take part, in order.
    genes: Vec<usize>,
    /// Where they are a draw, each is multiplied by this, to stand for the genes like it.
    gene_weights: Vec<f32>,
    /// Each of those genes is hidden in one fold.
    gene_folds: Vec<usize>,
    pub(super) is_of_cells: bool,
    /// Each trial's sketch is made for ranks up to this.
    highest_rank: usize,
    /// The trials so far, by rank and number, which a wider range need not do again.
    #[serde(skip)]
    done: BTreeMap<(usize, usize), Trial>,
}

/// A sample's genes that are not 0, with their values.
type Entries = Vec<(usize, f64)>;

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub w: Dense,
    /// Each predicted sample, and the loss of its prediction.
    pub losses: Vec<(usize, f64)>,
}

/// The genes and samples that one trial fits, at most.
pub fn trial_shape(genes: usize, samples: usize) -> (usize, usize) {
    (genes.min(MOST_GENES), samples.min(MOST_FITTED))
}

impl CrossValidation {
    pub fn new(matrix: SharedMatrix, settings: &FitSettings, isa: Isa) -> Result<Self> {
        let (genes, gene_weights) = tried_genes(&matrix.open()?, settings.algorithm.loss())?;
        let mut gene_folds: Vec<usize> = (0..genes.len()).map(|at| at % GENE_FOLDS).collect();
        gene_folds.shuffle(&mut random_stream(SEED, 0, 0));

        let mut settings = FitSettings {
            start: Start::Random,
            scaling: Scaling::UnitSum,
            seed: SEED,
            ..settings.clone()
        };
        // Smoothing makes a fit worse on purpose, which a factor too many would mend.
        if settings.algorithm.smooths() {
            settings.algorithm = Algorithm::Kl;
        }
        // Leaving samples out moves a factor far more than these last digits do.
        let settings = settings.loosened(1e-5);
        Ok(Self {
            matrix,
            settings,
            isa,
            genes,
            gene_weights,
            gene_folds,
            is_of_cells: false,
            highest_rank: 0,
            done: BTreeMap::new(),
        })
    }

    /// More are held out, so that a rare type is among them. And a rank must gain in most trials:
    /// fits to cells now and then miss a program, which one factor more would seem to mend.
    pub fn of_cells(self) -> Self {
        Self { is_of_cells: true, ..self }
    }

    /// Does the trials of those `ranks` that have none yet.
    pub(super) fn run(
        &mut self,
        ranks: &[usize],
        executor: Executor,
        control: &Control,
    ) -> Result<()> {
        self.highest_rank = ranks.iter().copied().max().unwrap_or(0);
        let tasks = (0..TRIALS).flat_map(|trial| ranks.iter().map(move |&rank| (rank, trial)));
        let tasks = tasks.filter(|task| !self.done.contains_key(task));
        let finished = executor.run(self, tasks, control)?;
        self.done.extend(finished.digests);
        Ok(())
    }

    pub(super) fn trials_of(&self, rank: usize) -> impl Iterator<Item = &Trial> {
        self.done.range((rank, 0)..(rank + 1, 0)).map(|(_, trial)| trial)
    }

    /// Gives a W of the whole matrix as the trials would have it.
    pub(super) fn as_tried(&self, w: &Dense) -> Dense {
        Dense::from_fn(self.genes.len(), w.columns(), |i, a| {
            w[(self.genes[i], a)] * self.gene_weights[i]
        })
    }

    /// The samples to fit, and those to predict.
    fn deal(&self, mut samples: Vec<usize>, trial: usize) -> (Vec<usize>, Vec<usize>) {
        samples.shuffle(&mut random_stream(SEED, 0, 1 + trial / SAMPLE_FOLDS));
        let folds = SAMPLE_FOLDS.min(samples.len());
        let part = |is_left_out: bool, most: usize| {
            let places =
                (0..samples.len()).filter(|at| (at % folds == trial % folds) == is_left_out);
            let mut part: Vec<usize> = places.take(most).map(|at| samples[at]).collect();
            part.sort_unstable();
            part
        };
        let predicted = if self.is_of_cells { MOST_PREDICTED_CELLS } else { MOST_PREDICTED };
        (part(false, MOST_FITTED), part(true, predicted))
    }

    /// The `fitted` samples as a matrix, and each of the `predicted` as its genes' values.
    fn read(
        &self,
        matrix: &StoredMatrix,
        fitted: &[usize],
        predicted: &[usize],
    ) -> Result<(StoredMatrix, Vec<Vec<f32>>)> {
        let storage =
            if matrix.description().is_sparse() { Storage::Sparse } else { Storage::Dense };
        let mut writer = Writer::in_memory(storage, self.genes.len(), fitted.len(), 0)?;
        let mut places = vec![None; matrix.columns()];
        for (place, &sample) in (0u32..).zip(fitted.iter().chain(predicted)) {
            places[sample] = Some(place);
        }
        let mut left_out = vec![vec![0.0; self.genes.len()]; predicted.len()];
        let mut row = Vec::new();
        matrix.scan_rows(&self.genes, |at, entries| {
            row.clear();
            for &Entry { column, value } in entries {
                let Some(column) = places[column as usize] else { continue };
                let value = value * self.gene_weights[at];
                match (column as usize).checked_sub(fitted.len()) {
                    None => row.push(Entry { column, value }),
                    Some(sample) => left_out[sample][at] = value,
                }
            }
            writer.push_entries(None, &row)
        })?;
        Ok((writer.finish(None, "trial", Vec::new())?, left_out))
    }

    /// Gives a sketch of the `fitted` samples and the entries of the `predicted`, if one is to be used.
    fn sketch(
        &self,
        matrix: &StoredMatrix,
        fitted: &[usize],
        predicted: &[usize],
    ) -> Result<Option<(Sketch, Vec<Entries>)>> {
        if self.settings.algorithm != Algorithm::Hals || !self.settings.allows_stand_in() {
            return Ok(None);
        }
        let (part, left_out) = self.read(matrix, fitted, predicted)?;
        // Other units wait for this one, so it must not take up their work as a threaded pass could.
        let sketch = Sketch::of(
            &Problem::load(&part, self.isa, &Alone)?,
            Sketch::columns_for(self.highest_rank),
            false,
        );
        let entries = |sample: Vec<f32>| {
            sample.into_iter().map(f64::from).enumerate().filter(|entry| entry.1 != 0.0).collect()
        };
        Ok(sketch.map(|sketch| (sketch, left_out.into_iter().map(entries).collect())))
    }

    /// Gives the losses of `predict` for samples with no missing cell, from their entries alone: over
    /// the hidden genes, |v - W h|² = v'v - 2 h'W'v + h'W'W h.
    fn squared_errors(&self, w: &Dense, samples: &[Entries]) -> Vec<f64> {
        let rank = w.columns();
        let rows = DMatrix::from_column_slice(rank, w.rows(), w.values()).cast::<f64>();
        let mut losses = vec![0.0; samples.len()];
        for fold in 0..self.hidden_folds() {
            let side = |gene: usize| usize::from(self.gene_folds[gene] == fold);
            let mut grams = [(); 2].map(|()| DMatrix::zeros(rank, rank));
            for (gene, row) in rows.column_iter().enumerate() {
                grams[side(gene)].ger(1.0, &row, &row, 1.0);
            }
            let mut solver = Nnls::new(&grams[0]);
            for (loss, sample) in losses.iter_mut().zip(samples) {
                let mut products = [(); 2].map(|()| DVector::zeros(rank));
                for &(gene, value) in sample {
                    products[side(gene)].axpy(value, &rows.column(gene), 1.0);
                    *loss += side(gene) as f64 * value * value;
                }
                let mut h = DVector::zeros(rank);
                solver.improve(h.as_mut_slice(), products[0].as_slice());
                *loss += h.dot(&(&grams[1] * &h - 2.0 * &products[1]));
            }
        }
        losses.into_iter().map(|loss: f64| loss.max(0.0)).collect()
    }

    fn hidden_folds(&self) -> usize {
        if self.genes.len() < MANY_GENES { GENE_FOLDS } else { 1 }
    }

    /// The loss of each of the `samples`. `usual` has each gene's share of the mean sample.
    fn predict(&self, fit: &Fit, usual: &[f64], samples: &[Vec<f32>]) -> Vec<f64> {
        let (loss, w) = (self.settings.algorithm.loss(), &fit.genes);
        let basis = Basis::new(w, 0.0, loss, 1e-4, 200)
            .with_penalty(self.settings.penalties.h)
            .on(self.isa);
        let of_fold = |sample: &[f32], fold: usize| -> f64 {
            let hide = |(&value, &gene_fold): (&f32, &usize)| {
                if gene_fold == fold { f32::NAN } else { value }
            };
            let shown: Vec<f32> = sample.iter().zip(&self.gene_folds).map(hide).collect();
            let h = basis.project(&shown).map_or(Vec::new(), |projection| projection.weights);
            let total: f64 = h.iter().sum();
            let of_gene = |gene: usize| {
                let value = f64::from(sample[gene]);
                let fitted: f64 = w.row(gene).iter().zip(&h).map(|(&w, h)| f64::from(w) * h).sum();
                match loss {
                    Loss::Frobenius => (value - fitted).powi(2),
                    Loss::KullbackLeibler => {
                        divergence(value, (1.0 - HEDGE) * fitted + HEDGE * usual[gene] * total)
                    }
                }
            };
            let is_hidden = |&gene: &usize| self.gene_folds[gene] == fold && !sample[gene].is_nan();
            (0..sample.len()).filter(is_hidden).map(of_gene).sum()
        };
        let folds = self.hidden_folds();
        samples.iter().map(|sample| (0..folds).map(|fold| of_fold(sample, fold)).sum()).collect()
    }
}

impl Units for CrossValidation {
    const NOUNS: [&str; 2] = ["trial on held-out samples", "trials on held-out samples"];
    /// A rank, and the trial's number.
    type Task = (usize, usize);
    type Digest = Trial;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let matrix = self.matrix.open()?;
        let samples = non_empty(&matrix.column_stats()?);
        let stats = matrix.row_stats()?;
        let means = Dense::from_fn(stats.len(), 1, |gene, _| stats[gene].mean() as f32);
        let means = self.as_tried(&means);
        let total = means.column_sums()[0];
        let usual = Vec::from_iter(means.values().iter().map(|&mean| f64::from(mean) / total));
        // All ranks of a trial share its sketch, which has none of the samples that it predicts.
        let sketches = [const { OnceLock::new() }; TRIALS];
        Ok(move |unit: Unit<Self::Task>| {
            let (rank, trial) = unit.task;
            let run = Run { rank, number: FIRST_RUN + trial, threaded: unit.has_spare_threads };
            let progress = |done| unit.control.advance(self.settings.stop.share_done(done));
            let (fitted, predicted) = self.deal(samples.clone(), trial);
            let sketch = sketches[trial].get_or_init(|| self.sketch(&matrix, &fitted, &predicted));
            if let Some((sketch, left_out)) = sketch.as_ref().map_err(Clone::clone)? {
                let w = sketch.fit(&self.settings, run, progress)?.genes;
                let losses = predicted.into_iter().zip(self.squared_errors(&w, left_out)).collect();
                return Ok((Trial { w, losses }, ()));
            }
            let (part, left_out) = self.read(&matrix, &fitted, &predicted)?;
            let problem = Problem::load(&part, self.isa, &Alone)?;
            drop(part);
            let fit = fit_resuming(&problem, &self.settings, run, unit.checkpoint, progress)?;
            let losses = predicted.into_iter().zip(self.predict(&fit, &usual, &left_out)).collect();
            Ok((Trial { w: fit.genes, losses }, ()))
        })
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
    }
}

/// Gives the genes that the trials fit, with their weights. The divergence is a sum over the genes,
/// so a few that are drawn by how much they differ between samples stand for many.
fn tried_genes(matrix: &StoredMatrix, loss: Loss) -> Result<(Vec<usize>, Vec<f32>)> {
    let genes = non_empty(&matrix.row_stats()?);
    if loss == Loss::Frobenius || genes.len() < LEAST_SAVING * DRAWN_GENES {
        let genes = drawn_at_most(genes, MOST_GENES);
        let weights = vec![1.0; genes.len()];
        return Ok((genes, weights));
    }
    let total = matrix.description().sum;
    let shares = Vec::from_iter(matrix.column_stats()?.iter().map(|sample| sample.sum / total));
    let mut distances = Vec::new();
    matrix.scan_rows(&genes, |_, entries| {
        let row = entries.iter().map(|entry| (entry.value, shares[entry.column as usize]));
        distances.push(pearson_distance(row));
        Ok(())
    })?;
    let drawn = weighted_draw(&distances, DRAWN_GENES);
    Ok(drawn.into_iter().map(|(at, weight)| (genes[at], weight as f32)).unzip())
}

fn non_empty(stats: &[Stats]) -> Vec<usize> {
    (0..stats.len()).filter(|&at| !stats[at].is_empty()).collect()
}

fn divergence(value: f64, fitted: f64) -> f64 {
    let fitted = fitted.max(1e-12 * value);
    if value > 0.0 { value * (value / fitted).ln() - value + fitted } else { fitted }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use rand::RngExt;

    use super::*;
    use crate::executor::Team;
    use crate::method::nmf::{Stop, StopRule};

    /// |v - W h|² over each fold's genes, with h from the others by coordinate descent in f64.
    fn plain_loss(trials: &CrossValidation, w: &Dense, sample: &[f32]) -> f64 {
        let of_fold = |fold: usize| -> f64 {
            let (hidden, shown): (Vec<usize>, Vec<usize>) =
                (0..sample.len()).partition(|&gene| trials.gene_folds[gene] == fold);
            let mut residuals = Vec::from_iter(sample.iter().copied().map(f64::from));
            let mut h = vec![0.0; w.columns()];
            for a in (0..w.columns()).cycle().take(3000) {
                let column = Vec::from_iter(w.column(a).map(f64::from));
                let slope: f64 = shown.iter().map(|&i| column[i] * residuals[i]).sum();
                let curve: f64 = shown.iter().map(|&i| column[i].powi(2)).sum();
                let step = (slope / curve).max(-h[a]);
                h[a] += step;
                residuals.iter_mut().zip(column).for_each(|(residual, x)| *residual -= step * x);
            }
            hidden.iter().map(|&i| residuals[i].powi(2)).sum()
        };
        (0..trials.hidden_folds()).map(of_fold).sum()
    }

    #[test]
    fn loss_from_the_entries_alone_is_that_of_every_hidden_gene() {
        let mut random = random_stream(1, 0, 0);
        let values = Dense::from_fn(60, 8, |_, _| random.random_range(-3..6).max(0) as f32);
        let stored = StoredMatrix::from_dense(&values).unwrap();
        let matrix = SharedMatrix::new(&stored, &Team::form(&Alone, &[]), Path::new("")).unwrap();
        let stop = Stop { rule: StopRule::Objective { tolerance: 1e-6 }, max_iterations: 100 };
        let settings = FitSettings::new(Algorithm::Hals, stop, 1);
        let trials = CrossValidation::new(matrix, &settings, Isa::fastest()).unwrap();
        let w = Dense::from_fn(trials.genes.len(), 3, |_, _| random.random());
        for j in 0..values.columns() {
            let sample = Vec::from_iter(trials.genes.iter().map(|&gene| values[(gene, j)]));
            let entries = sample.iter().copied().map(f64::from).enumerate().filter(|e| e.1 != 0.0);
            let loss = trials.squared_errors(&w, &[entries.collect()])[0];
            assert!((loss / plain_loss(&trials, &w, &sample) - 1.0).abs() < 1e-6);
        }
    }
}
