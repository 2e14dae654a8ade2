//! A list of fitted steps, which treats new samples as it treated the first.

use serde::{Deserialize, Serialize};

use super::measured::{Measured, are_far_off};
use super::normalise::{Normalise, Shift};
use super::positive::MakePositive;
use super::released::StoredRecipe;
use super::stage::{Altered, Stage};
use crate::error::{Result, counted};
use crate::matrix::{Found, Lookup, StoredMatrix};
use crate::method::preparation::{Depth, Limits, RankedGene, Transform, ValueScale};
use crate::method::programs::{BatchFactors, Profiles};

/// It is stored in `model.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredRecipe")]
pub struct Recipe {
    /// Whether the input's columns are the genes.
    pub transpose: bool,
    /// Every gene of the input.
    pub genes: Vec<String>,
    pub(super) steps: Vec<Step>,
}

/// Sample Classification's batches are no step here, since they say nothing of those of new samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    /// Reads values of any scale as intensities, and brings the samples to one depth.
    Depth(Depth),
    PerMillion(Depth),
    Transform(Transform),
    /// Keeps the genes at these positions. Later steps have learnt only of those.
    Genes(Vec<usize>),
    Clip(Vec<Limits>),
    /// Takes the batches out of cells' counts. It has the heading of the column that held them.
    Batches(String, Profiles),
    /// It has one shift for each gene, or one for all, or none, as the normalisation needs.
    Normalise(Normalise, Vec<Shift>),
    /// It has the least value that was to be made positive.
    MakePositive(MakePositive, f64),
}

pub struct Prepared {
    /// What the results cover.
    pub matrix: StoredMatrix,
    /// Its rows at `recipe.kept()`, where only those are fitted.
    pub chosen: Option<StoredMatrix>,
    /// It has the genes and samples of `matrix`, before any normalising, folding or shifting.
    pub unnormalised: StoredMatrix,
    /// With the automatic preparation: the genes that vary, the most variable first.
    pub ranked: Vec<RankedGene>,
    pub recipe: Recipe,
    /// What was done, a sentence a step.
    pub done: Vec<String>,
    pub warnings: Vec<String>,
    pub altered: Vec<Altered>,
}

impl Recipe {
    /// A recipe that only keeps some of the genes.
    pub fn keeping(genes: Vec<String>, kept: Vec<usize>) -> Self {
        Self { transpose: false, genes, steps: vec![Step::Genes(kept)] }
    }

    /// Adds the step that took out the batches of the column with this `heading`.
    pub fn without_batches(mut self, heading: &str, profiles: Profiles) -> Self {
        self.steps.push(Step::Batches(heading.to_owned(), profiles));
        self
    }

    /// Gives the heading of the column whose batches it took out, if it did.
    pub fn batch_heading(&self) -> Option<&str> {
        self.steps.iter().find_map(|step| match step {
            Step::Batches(heading, _) => Some(heading.as_str()),
            _ => None,
        })
    }

    /// The positions of the genes that are fitted.
    pub fn kept(&self) -> &[usize] {
        let kept = self.steps.iter().find_map(|step| match step {
            Step::Genes(kept) => Some(&kept[..]),
            _ => None,
        });
        kept.unwrap_or_default()
    }

    /// How many rows its matrices have, or none if a recipe from a file contradicts itself.
    pub fn rows(&self) -> Option<usize> {
        let mut rows = None;
        for (position, step) in self.steps.iter().enumerate() {
            let is_sound = match step {
                Step::Depth(depth) | Step::PerMillion(depth) => {
                    position == 0 && depth.gene_means.len() == self.genes.len()
                }
                Step::Transform(transform) => transform.is_valid(),
                Step::Genes(kept) => {
                    rows.replace(kept.len()).is_none()
                        && kept.iter().all(|&at| at < self.genes.len())
                }
                Step::Clip(limits) => {
                    limits.len() == rows? && limits.iter().all(|gene| gene.is_valid())
                }
                Step::Batches(_, profiles) => profiles.suit(rows?),
                Step::Normalise(normalise, shifts) => shifts.len() == normalise.learnt(rows?),
                Step::MakePositive(way, _) => {
                    rows = Some(rows? * if *way == MakePositive::FoldRows { 2 } else { 1 });
                    position + 1 == self.steps.len()
                }
            };
            is_sound.then_some(())?;
        }
        rows
    }

    /// The size factor of each sample of a new `matrix`, whose rows are `genes`.
    pub(super) fn size_factors_by(
        &self,
        depth: &Depth,
        matrix: &StoredMatrix,
        genes: &[String],
    ) -> Result<Vec<f64>> {
        let found = Lookup::new(self.genes.iter().map(String::as_str)).join(genes);
        let by_position = genes == self.genes || found.iter().all(|found| *found == Found::Nowhere);
        let mean = |(position, found): (usize, Found)| {
            let known = if by_position { Some(position) } else { found.place() };
            known.and_then(|at| depth.gene_means.get(at)).copied().unwrap_or(0.0)
        };
        depth.size_factors(matrix, &Vec::from_iter(found.into_iter().enumerate().map(mean)))
    }

    /// Applies a `step` to the samples that it was fitted to, and records it.
    pub(super) fn add(&mut self, step: Step, stage: &mut Stage) -> Result<()> {
        self.steps.push(step);
        let rows = Vec::from_iter(self.kept().iter().copied().map(Some));
        self.apply(&self.steps[self.steps.len() - 1], &rows, stage)
    }

    pub(super) fn apply(
        &self,
        step: &Step,
        rows: &[Option<usize>],
        stage: &mut Stage,
    ) -> Result<()> {
        match step {
            Step::Depth(depth) => {
                let (depth, size_factors) = self.depth_of_new_samples(depth, stage)?;
                stage.divide(&depth, size_factors);
                if depth.rescales {
                    stage.done.push("Brought the samples to the level of the basis's.".to_owned());
                }
            }
            Step::PerMillion(depth) => {
                let size_factors =
                    self.size_factors_by(depth, &stage.matrix()?, &stage.names.genes)?;
                stage.divide(depth, size_factors);
                stage.done.push("Scaled each sample to counts per million.".to_owned());
            }
            &Step::Transform(transform) => {
                stage.transform(transform);
                stage.done.push(match transform {
                    Transform::Root => "Took square roots.".to_owned(),
                    Transform::Log1p { unit: 1.0 } => "Took log2(x + 1).".to_owned(),
                    Transform::Log1p { unit } => format!("Took log2(1 + x / {unit})."),
                    Transform::Log { offset } => format!("Took log2(x + {offset})."),
                });
            }
            Step::Genes(kept) => {
                stage.select(rows, kept.iter().map(|&at| self.genes[at].clone()).collect())?;
            }
            Step::Clip(limits) => {
                stage.clip(limits.clone());
                stage.done.push(describe_clip(limits));
            }
            Step::Batches(_, profiles) => {
                let counts = stage.matrix()?;
                let batches = stage.batches.clone().unwrap_or(vec![0; counts.columns()]);
                let factors =
                    BatchFactors::of_new_cells(&counts, &batches, profiles, stage.scratch)?;
                stage.done.push(match batches.iter().max() {
                    Some(0) | None => {
                        "Took the new cells as one batch, and took its effect out.".to_owned()
                    }
                    Some(last) => {
                        format!("Took the effect of the new cells' {} batches out.", last + 1)
                    }
                });
                stage.change_genes(move |gene, entries| {
                    for entry in entries {
                        entry.value =
                            factors.corrected(entry.value, gene, batches[entry.column as usize]);
                    }
                });
            }
            Step::Normalise(normalise, shifts) => {
                if rows.contains(&None) && normalise.is_by_sample() {
                    let warning = "Each sample was normalised on fewer genes than the basis's were, \
                                   which can shift it.";
                    stage.warnings.push(warning.to_owned());
                }
                normalise.apply(stage, Some(shifts))?;
            }
            &Step::MakePositive(way, least) => way.apply(stage, least)?,
        }
        Ok(())
    }

    /// Gives the way to read the new samples, and their size factors. Values in quite other units than
    /// the first, such as counts for a fit of shares, are read by their own scale and always rescaled.
    fn depth_of_new_samples(&self, depth: &Depth, stage: &mut Stage) -> Result<(Depth, Vec<f64>)> {
        let matrix = stage.matrix()?;
        let size_factors = self.size_factors_by(depth, &matrix, &stage.names.genes)?;
        if !are_far_off(&size_factors) {
            return Ok((depth.clone(), size_factors));
        }
        let scale = depth.reading.are_cycles.then_some(depth.reading.scale);
        let mut reading = Measured::leniently(&matrix, scale)?.data.reading;
        reading.are_cycles = depth.reading.are_cycles;
        let [were_logs, are_logs] =
            [depth.reading, reading].map(|reading| reading.scale == ValueScale::Log2);
        if were_logs != are_logs {
            let kinds = ["intensities or counts", "logarithms"];
            stage.warnings.push(format!(
                "The basis was fitted to {}, but the new values look like {}. They were converted, with \
                 logarithms taken to be of base 2.",
                kinds[usize::from(were_logs)],
                kinds[usize::from(are_logs)]
            ));
        }
        let depth = Depth { reading, rescales: true, ..depth.clone() };
        let size_factors = self.size_factors_by(&depth, &matrix, &stage.names.genes)?;
        Ok((depth, size_factors))
    }

    /// Whether its first change of the values can be made to negative ones.
    pub(super) fn takes_negatives(&self) -> bool {
        let first_say = self.steps.iter().find_map(|step| match step {
            Step::Depth(_) | Step::MakePositive(..) => Some(true),
            Step::PerMillion(_) | Step::Transform(_) | Step::Batches(..) => Some(false),
            Step::Genes(_) | Step::Clip(_) | Step::Normalise(..) => None,
        });
        first_say.unwrap_or(false)
    }
}

pub(super) fn describe_clip(limits: &[Limits]) -> String {
    format!("Cut the values to the ranges that the basis's {} had.", counted(limits.len(), "gene"))
}

impl Prepared {
    pub(super) fn new(
        mut stage: Stage,
        unnormalised: StoredMatrix,
        recipe: Recipe,
    ) -> Result<Self> {
        let matrix = stage.matrix()?;
        let Stage { done, warnings, altered, .. } = stage;
        Ok(Self {
            matrix,
            chosen: None,
            ranked: Vec::new(),
            unnormalised,
            recipe,
            done,
            warnings,
            altered,
        })
    }

    pub fn fitted(&self) -> &StoredMatrix {
        self.chosen.as_ref().unwrap_or(&self.matrix)
    }

    /// The name that each row had in the input. Folding makes two rows of one, side by side.
    pub fn input_genes(&self) -> Vec<String> {
        let (genes, kept) = (&self.recipe.genes, self.recipe.kept());
        if self.chosen.is_some() {
            return genes.clone();
        }
        let folds = self.matrix.rows() / kept.len();
        kept.iter().flat_map(|&at| vec![genes[at].clone(); folds]).collect()
    }
}
