//! New samples, treated as a recipe treated the first, and moved to their platform if need be.

use super::positive;
use super::recipe::{Prepared, Recipe, Step, describe_clip};
use super::stage::{Scratch, Stage};
use crate::error::{Result, counted};
use crate::matrix::StoredMatrix;
use crate::method::preparation::Limits;

/// New samples after every step but the last cut to the genes' ranges, which would hide a shift.
pub struct NewSamples {
    uncut: Prepared,
    limits: Option<Vec<Limits>>,
}

impl Recipe {
    /// Treats new samples as the first were. `rows` gives each kept gene's place among the new
    /// genes; one that has none becomes a row of missing cells. Without `batches`, the samples are one.
    pub fn repeat(
        &self,
        matrix: &StoredMatrix,
        rows: &[Option<usize>],
        batches: Option<Vec<usize>>,
        scratch: Scratch,
    ) -> Result<NewSamples> {
        let mut stage = Stage::new(matrix, scratch)?;
        stage.batches = batches;
        if !self.takes_negatives() {
            positive::raise_stray_negatives(&mut stage)?;
        }
        stage.turn_if(self.transpose)?;
        let (steps, limits) = match self.steps.split_last() {
            Some((Step::Clip(limits), earlier)) => (earlier, Some(limits.clone())),
            _ => (&self.steps[..], None),
        };
        for step in steps {
            self.apply(step, rows, &mut stage)?;
        }
        let below = stage.matrix()?.description().negative;
        if below > 0 && limits.is_none() {
            stage.map("makePositive", |_, _, x| x.max(0.0))?;
            let count = counted(below, "value");
            let warning = format!("Raised {count} to 0 that fell below all of the basis's data.");
            stage.warnings.push(warning);
        }
        if let Some(limits) = &limits {
            stage.done.push(describe_clip(limits));
        }
        let matrix = stage.matrix()?;
        Ok(NewSamples { uncut: Prepared::new(stage, matrix, self.clone())?, limits })
    }
}

impl NewSamples {
    pub fn count(&self) -> usize {
        self.uncut.matrix.columns()
    }

    /// Whether a platform adds to the values, as it does to the logarithms of the automatic
    /// preparation. Other values are multiplied by it, which also keeps sparse ones sparse.
    pub fn are_shifted_by_adding(&self) -> bool {
        self.limits.is_some() && !self.uncut.matrix.description().is_sparse()
    }

    /// Gives each gene's mean over its floor, or NaN if it has no value.
    pub fn gene_means(&self) -> Result<Vec<f64>> {
        let genes = self.uncut.matrix.row_stats()?;
        let mean = |gene: usize| {
            if genes[gene].observed > 0 { genes[gene].mean() - self.floor(gene) } else { f64::NAN }
        };
        Ok((0..genes.len()).map(mean).collect())
    }

    /// Gives the values to project. With `targets`, each gene first gets that mean over its floor.
    pub fn values(&self, targets: Option<&[f64]>, scratch: Scratch) -> Result<StoredMatrix> {
        let mut stage = Stage::new(&self.uncut.matrix, scratch)?;
        if let Some(targets) = targets {
            let means = self.gene_means()?;
            if self.are_shifted_by_adding() {
                stage.map("platform", |gene, _, x| x + targets[gene] - means[gene])?;
            } else {
                let ratio = |gene: usize| {
                    (targets[gene] + self.floor(gene)).max(0.0) / (means[gene] + self.floor(gene))
                };
                let ratios = Vec::from_iter((0..means.len()).map(|gene| ratio(gene) as f32));
                stage.change_genes(move |gene, entries| {
                    entries.iter_mut().for_each(|entry| entry.value *= ratios[gene])
                });
            }
        }
        if let Some(limits) = &self.limits {
            stage.clip(limits.clone());
        }
        stage.matrix()
    }

    /// Ends the preparation with the `values` that were projected.
    pub fn prepared(self, values: StoredMatrix) -> Prepared {
        Prepared { matrix: values, ..self.uncut }
    }

    fn floor(&self, gene: usize) -> f64 {
        self.limits.as_ref().map_or(0.0, |limits| limits[gene].0.into())
    }
}
