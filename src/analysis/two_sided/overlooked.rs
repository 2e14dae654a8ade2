//! A column of the sheet that seems to hold pairs or batches, where none was named.

use super::plan::TestPlan;
use super::sheet::categories;
use crate::analysis::common::sheet_column::SheetColumn;
use crate::method::two_sided::{Anova, Design, Nuisance};

/// Evenly spaced genes stand for all.
const MOST_GENES: usize = 500;
const MOST_COLUMNS: usize = 30;
/// Of the genes, with a p under 0.01 for the column.
const LEAST_MOVED: f64 = 0.15;

/// Its heading. Either it pairs the samples off, or it explains much of the noise.
pub fn overlooked_blocks<'a>(plan: &'a TestPlan, anova: &Anova) -> Option<&'a str> {
    if plan.model.block_heading.is_some() {
        return None;
    }
    let rows = (0..anova.z.nrows()).step_by(anova.z.nrows().div_ceil(MOST_GENES));
    let genes = anova.z.select_rows(&Vec::from_iter(rows));
    let plain = &anova.design;
    let seems_so = |column: &&SheetColumn| {
        let nuisance = Nuisance::of_blocks(&categories(column));
        let is_pairs = nuisance.blocks.iter().all(|own| own.len() == plan.known.names().len());
        Design::new(plain.groups.clone(), plain.control, nuisance).is_ok_and(|blocked| {
            let p = blocked.p_against(plain, &genes);
            let moved = p.iter().filter(|&&p| p < 0.01).count();
            is_pairs || moved as f64 > (LEAST_MOVED * p.len() as f64).max(3.0)
        })
    };
    // A covariate of words has had a level for each, but numbers have had only a slope.
    let is_free = |column: &&SheetColumn| {
        let is_covariate = plan.model.covariate_headings.contains(&column.heading);
        !(column.cells.contains(&None) || is_covariate && column.numbers().contains(&None))
    };
    let mut columns = plan.known.others.iter().take(MOST_COLUMNS).filter(is_free);
    columns.find(seems_so).map(|column| column.heading.as_str())
}
