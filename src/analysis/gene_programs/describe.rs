//! What is said of each program: its genes, its name, its cells, and what it follows.

use super::ProgramsPlan;
use super::compute::{Programs, Rank};
use crate::analysis::common::nmf_model::ClusterClass;
use crate::matrix::Dense;
use crate::method::programs::{Flag, follows_groups};
use crate::stats::{Outcome, drawn_at_most, test_links};

/// A name has this many genes, which is enough for a reader to know a type of cell.
const NAMING_GENES: usize = 3;
/// So many cells show any link that is strong enough to be flagged.
const MOST_TESTED_CELLS: usize = 20_000;

pub struct Program {
    /// The genes that `dropGenes` lists are not among them.
    pub top_genes: Vec<usize>,
    pub first_symbols: Vec<String>,
    /// Its first genes, and its type if it has one.
    pub name: String,
    /// The known type of over half the cells that it leads.
    pub kind: Option<ClusterClass>,
    pub cells: Vec<usize>,
    pub is_stable: bool,
    pub flags: Vec<Flag>,
    /// The columns of the sheet that its usage follows, as places in `Sheet::others`.
    pub columns: Vec<usize>,
}

impl Program {
    pub fn all(plan: &ProgramsPlan, programs: &Programs, rank: &Rank, scores: &Dense) -> Vec<Self> {
        let (filtered, count) = (&programs.filtered, scores.columns());
        let tested = drawn_at_most((0..filtered.cells.len()).collect(), MOST_TESTED_CELLS);
        let usage_of =
            |a: usize| Vec::from_iter(tested.iter().map(|&at| f64::from(rank.usages[(at, a)])));
        let usages = Vec::from_iter((0..count).map(usage_of));
        let log_depths = Vec::from_iter(tested.iter().map(|&at| filtered.depths[at].ln()));
        let members = |groups: &[Option<usize>]| {
            Vec::from_iter(tested.iter().map(|&at| groups[filtered.cells[at]]))
        };
        let columns =
            Vec::from_iter(plan.sheet.others.iter().map(|(_, groups)| members(&groups.members)));
        let outcomes = Vec::from_iter(usages.iter().map(|usage| Outcome::Scores(usage)));
        let links = test_links(&outcomes, &Vec::from_iter(columns.iter().map(Vec::as_slice)));

        let leading = rank.usages.leading_columns();
        let kinds = plan
            .sheet
            .classes
            .as_ref()
            .map(|known| known.majorities(&leading_programs(plan, programs, rank), count));
        let mut kinds = kinds.unwrap_or_default().into_iter();
        let program = |a: usize| {
            let is_listed =
                |&gene: &usize| scores[(gene, a)] > 0.0 && !plan.dropped_genes.is_listed[gene];
            let mut top_genes = Vec::from_iter((0..scores.rows()).filter(is_listed));
            top_genes.sort_by(|&first, &second| scores[(second, a)].total_cmp(&scores[(first, a)]));
            let symbols = top_genes.iter().map(|&gene| plan.symbols.of(&plan.names.genes[gene]));
            let kind = kinds.next().flatten();
            let first_symbols =
                Vec::from_iter(symbols.clone().take(NAMING_GENES).map(str::to_owned));
            let genes = first_symbols.join(", ");
            let follows = |&column: &usize| {
                follows_groups(&usages[a], &columns[column], links[a * columns.len() + column])
            };
            Self {
                first_symbols,
                name: kind.as_ref().map_or(genes.clone(), |kind| format!("{}: {genes}", kind.name)),
                kind,
                cells: (0..leading.len()).filter(|&cell| leading[cell] == Some(a)).collect(),
                is_stable: rank.pooled.is_stable[a],
                flags: Flag::all(symbols, &usages[a], &log_depths),
                columns: (0..columns.len()).filter(follows).collect(),
                top_genes: top_genes[..top_genes.len().min(plan.options.program_genes)].to_vec(),
            }
        };
        (0..count).map(program).collect()
    }
}

/// Gives the leading program of every cell of the matrix.
pub fn leading_programs(
    plan: &ProgramsPlan,
    programs: &Programs,
    rank: &Rank,
) -> Vec<Option<usize>> {
    let mut all = vec![None; plan.names.samples.len()];
    for (&cell, program) in programs.filtered.cells.iter().zip(rank.usages.leading_columns()) {
        all[cell] = program;
    }
    all
}
