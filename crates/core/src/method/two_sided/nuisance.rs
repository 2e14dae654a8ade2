//! What the samples differ in besides their group: pairs or batches, and covariates.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::stats::members_of;

/// A column is a mix of others if less than this share of its length is left without them, which is
/// about the rounding of f32.
const LEAST_INDEPENDENT_SHARE: f64 = 1e-7;

#[derive(Clone, Serialize, Deserialize)]
pub struct Nuisance {
    /// The samples of each block. Without blocks, all are in one.
    pub blocks: Vec<Vec<usize>>,
    /// The covariates, made orthonormal and summing to 0 in every block.
    covariates: Vec<DVector<f64>>,
}

impl Nuisance {
    /// `members` is each sample's block, from 0 without gaps.
    pub fn of_blocks(members: &[usize]) -> Self {
        Self { blocks: members_of(members), covariates: Vec::new() }
    }

    /// Gives the nuisance of the samples that are not `missing`, which is sorted. The samples keep
    /// their numbers, and a missing one is in no block.
    pub(super) fn without(&self, missing: &[usize]) -> Self {
        let is_observed = |sample: &usize| missing.binary_search(sample).is_err();
        let observed = |block: &Vec<usize>| block.iter().copied().filter(is_observed).collect();
        let mut blocks: Vec<Vec<usize>> = self.blocks.iter().map(observed).collect();
        blocks.retain(|block| !block.is_empty());
        let mut nuisance = Self { blocks, covariates: Vec::new() };
        for covariate in &self.covariates {
            nuisance.add_covariate(covariate.clone());
        }
        nuisance
    }

    /// Adds a covariate. Gives false, and adds nothing, if the blocks and the earlier covariates
    /// already hold it.
    pub fn add_covariate(&mut self, values: DVector<f64>) -> bool {
        let Some(direction) = self.orthogonal_direction(values, &[]) else { return false };
        self.covariates.push(direction);
        true
    }

    pub fn covariates(&self) -> &[DVector<f64>] {
        &self.covariates
    }

    pub fn has_covariates(&self) -> bool {
        !self.covariates.is_empty()
    }

    pub(super) fn samples(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flatten().copied()
    }

    /// Gives the degrees of freedom that the blocks and covariates take.
    pub fn dimension(&self) -> usize {
        self.blocks.len() + self.covariates.len()
    }

    /// Leaves in each row of `genes` what the blocks and the covariates cannot explain.
    pub fn remove_from_rows(&self, genes: &mut DMatrix<f64>) {
        for block in &self.blocks {
            let mut means = DVector::zeros(genes.nrows());
            for &sample in block {
                means.axpy(1.0 / block.len() as f64, &genes.column(sample), 1.0);
            }
            for &sample in block {
                genes.column_mut(sample).axpy(-1.0, &means, 1.0);
            }
        }
        for covariate in &self.covariates {
            let slopes = &*genes * covariate;
            genes.ger(-1.0, &slopes, covariate, 1.0);
        }
    }

    /// Gives the part of `values` that is at right angles to the nuisance and to the orthonormal
    /// `others`, with length 1. Gives none if there is no such part.
    pub fn orthogonal_direction(
        &self,
        values: DVector<f64>,
        others: &[DVector<f64>],
    ) -> Option<DVector<f64>> {
        let length = values.norm();
        let mut row = DMatrix::zeros(1, values.len());
        self.samples().for_each(|sample| row[sample] = values[sample]);
        self.remove_from_rows(&mut row);
        let mut residual = row.row(0).transpose();
        for other in others {
            residual.axpy(-residual.dot(other), other, 1.0);
        }
        residual.try_normalize(LEAST_INDEPENDENT_SHARE * length)
    }
}
