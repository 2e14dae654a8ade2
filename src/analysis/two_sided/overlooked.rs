//! A column of the sheet that seems to hold pairs or batches, where none was named.

use super::plan::TestPlan;
use crate::analysis::common::covariates::categories;
use crate::matrix::Column;
use crate::method::two_sided::{Anova, Design, Nuisance};

/// This many evenly spaced genes stand for all, so that the check is quick.
const MOST_GENES: usize = 500;
/// Each column takes a test of those genes, so only this many are tried.
const MOST_COLUMNS: usize = 30;
/// A column seems to hold batches if this share of the genes has a p under 0.01 for it. Chance
/// alone would give 0.01.
const LEAST_AFFECTED: f64 = 0.15;

/// Gives the heading of a column that pairs the samples off, or explains much of the noise.
pub fn overlooked_blocks(plan: &TestPlan, anova: &Anova) -> Option<String> {
    if plan.model.block_heading.is_some() {
        return None;
    }
    let rows = (0..anova.z.nrows()).step_by(anova.z.nrows().div_ceil(MOST_GENES));
    let genes = anova.z.select_rows(&Vec::from_iter(rows));
    let plain = &anova.design;
    let seems_to_hold_blocks = |column: &Column| {
        let nuisance = Nuisance::of_blocks(&categories(column));
        let is_pairs = nuisance.blocks.iter().all(|block| block.len() == plan.known.names().len());
        Design::new(plain.groups.clone(), plain.control, nuisance).is_ok_and(|blocked| {
            let p = blocked.p_against(plain, &genes);
            let affected = p.iter().filter(|&&p| p < 0.01).count();
            is_pairs || affected as f64 > (LEAST_AFFECTED * p.len() as f64).max(3.0)
        })
    };
    // A covariate of words has had a level for each, but numbers have had only a slope.
    let is_free = |column: &Column| {
        let is_covariate = plan.model.covariate_headings.contains(&column.heading);
        !(column.groups().members.contains(&None) || is_covariate && !column.is_measure())
    };
    let headings = plan.sheet.others.iter().take(MOST_COLUMNS).map(|(heading, _)| heading);
    let columns = headings.filter_map(|heading| plan.sheet.column(heading, "blockColumn").ok());
    columns.filter(is_free).find(seems_to_hold_blocks).map(|column| column.heading)
}
