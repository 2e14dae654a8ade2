//! A column of the sheet that seems to hold pairs, batches or subjects, where none was named.

use nalgebra::DMatrix;

use super::plan::TestPlan;
use super::replicates::pool_numbers;
use crate::analysis::common::covariates::categories;
use crate::matrix::Column;
use crate::method::two_sided::{Anova, Design, Nuisance};

/// This many evenly spaced genes stand for all, so that the check is quick.
const MOST_GENES: usize = 500;
/// Each column takes a test of those genes, so only this many are tried.
const MOST_COLUMNS: usize = 30;
/// The test of a column of subjects takes time with the square of their number.
const MOST_SUBJECTS: usize = 200;
/// A column seems to hold batches if this share of the genes has a p under 0.01 for it. Chance
/// alone would give 0.01.
const LEAST_AFFECTED: f64 = 0.15;

/// Gives the heading of a column that pairs the samples off, or explains much of the noise.
pub fn overlooked_blocks(plan: &TestPlan, anova: &Anova) -> Option<String> {
    if plan.model.block_heading.is_some() {
        return None;
    }
    let (genes, plain) = (some_genes(anova), &anova.design);
    let seems_to_hold_blocks = |column: &Column| {
        let nuisance = Nuisance::of_blocks(&categories(column));
        let is_pairs = nuisance.blocks.iter().all(|block| block.len() == plan.known.names().len());
        let blocked = Design::new(plain.groups.clone(), plain.control, nuisance);
        blocked.is_ok_and(|blocked| is_pairs || affects_many(&blocked.p_against(plain, &genes)))
    };
    free_columns(plan).find(seems_to_hold_blocks).map(|column| column.heading)
}

/// Gives the heading of a column that parts the groups further, and explains much of the noise.
pub fn overlooked_subjects(plan: &TestPlan, anova: &Anova) -> Option<String> {
    let (genes, plain) = (some_genes(anova), &anova.design);
    let seems_to_hold_subjects = |column: &Column| {
        let subjects = column.groups();
        if subjects.names.len() > MOST_SUBJECTS {
            return false;
        }
        // Subjects may be numbered anew in each group. What they then share across groups is a batch.
        let as_blocks = Nuisance::of_blocks(&categories(column));
        let blocked = Design::new(plain.groups.clone(), plain.control, as_blocks);
        let pools = pool_numbers(&subjects, &plan.known.groups);
        let finer = Design::new(pools, 0, plain.nuisance.clone());
        let coarser = blocked.as_ref().unwrap_or(plain);
        finer.is_ok_and(|finer| affects_many(&finer.p_against(coarser, &genes)))
    };
    free_columns(plan).find(seems_to_hold_subjects).map(|column| column.heading)
}

fn some_genes(anova: &Anova) -> DMatrix<f64> {
    let rows = (0..anova.z.nrows()).step_by(anova.z.nrows().div_ceil(MOST_GENES));
    anova.z.select_rows(&Vec::from_iter(rows))
}

fn affects_many(p: &[f64]) -> bool {
    let affected = p.iter().filter(|&&p| p < 0.01).count();
    affected as f64 > (LEAST_AFFECTED * p.len() as f64).max(3.0)
}

/// Gives the full columns that the model has no level for. A covariate of numbers has only a slope.
fn free_columns(plan: &TestPlan) -> impl Iterator<Item = Column> {
    let is_free = |column: &Column| {
        let is_covariate = plan.model.covariate_headings.contains(&column.heading);
        !(column.groups().members.contains(&None) || is_covariate && !column.is_measure())
    };
    let headings = plan.sheet.others.iter().take(MOST_COLUMNS).map(|(heading, _)| heading);
    headings.filter_map(|heading| plan.sheet.column(heading, "blockColumn").ok()).filter(is_free)
}
