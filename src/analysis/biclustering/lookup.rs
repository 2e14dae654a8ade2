//! The tables in which a reader finds the biclusters of any gene or sample.

use super::present::RankBiclusters;
use crate::analysis::output::Output;
use crate::analysis::prose::listed;
use crate::method::biclustering::Bicluster;
use crate::report::Table;

/// The first of the `ranks` is that of the answer.
pub fn write(ranks: &[RankBiclusters], output: &mut Output) {
    let names = &ranks[0].study.names;
    let genes = Vec::from_iter(names.genes.iter().map(|gene| output.symbols.with_label(gene)));
    output.every_gene = Some(table("gene", &genes, ranks, |one| one.genes.clone()));
    output.every_sample =
        Some(table("sample", &names.samples, ranks, |one| one.members().collect()));
}

fn table(
    noun: &str,
    names: &[String],
    ranks: &[RankBiclusters],
    members: fn(&Bicluster) -> Vec<usize>,
) -> Table {
    let mut numbers = vec![vec![Vec::new(); ranks.len()]; names.len()];
    for (column, rank) in ranks.iter().enumerate() {
        for one in rank.all {
            members(one).into_iter().for_each(|at| numbers[at][column].push(one.factor + 1));
        }
    }
    let mut rows = Vec::from_iter(names.iter().zip(numbers));
    rows.sort_by_key(|(_, numbers)| numbers[0].is_empty());
    let row = |(name, numbers): (&String, Vec<Vec<usize>>)| {
        let cell = |numbers: Vec<usize>| {
            if numbers.is_empty() { "none".to_owned() } else { listed(numbers) }
        };
        [name.clone()].into_iter().chain(numbers.into_iter().map(cell)).collect()
    };
    let headings = ranks.iter().map(|rank| format!("bicluster at rank {}", rank.rank.survey.rank));
    Table::new(
        &Vec::from_iter([noun.to_owned()].into_iter().chain(headings)),
        rows.into_iter().map(row),
    )
}
