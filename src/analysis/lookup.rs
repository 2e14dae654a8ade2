//! Tables in which a reader finds any gene or sample, as far as the summary tells of them.

use std::collections::{BTreeMap, BTreeSet};

use super::prose::score;
use super::summary::{Group, Ranks, SampleClass, Summary};
use crate::error::Result;
use crate::format::table::Field;
use crate::matrix::{Names, StoredMatrix, Symbols};
use crate::report::Table;

pub fn groups_of_genes(
    noun: &str,
    matrix: &StoredMatrix,
    further_genes: &[StoredMatrix],
    summary: &Summary,
    symbols: &Symbols,
) -> Result<Option<Table>> {
    let all = || {
        let mut genes = matrix.names()?.genes;
        for further in further_genes {
            genes.extend(further.names()?.genes);
        }
        Ok(genes)
    };
    memberships(noun, &summary.groups, |group| &group.genes, all, symbols)
}

pub fn groups_of_samples(
    noun: &str,
    matrix: &StoredMatrix,
    summary: &Summary,
    group: &str,
) -> Result<Option<Table>> {
    if let Some(table) = summary.ranks.as_ref().and_then(|ranks| clusters_by_rank(ranks, group)) {
        return Ok(Some(table));
    }
    let all = || matrix.names().map(|Names { samples, .. }| samples);
    memberships(noun, &summary.groups, |group| &group.samples, all, &Symbols::default())
}

/// The rank of the answer comes first, so that a narrow screen shows it.
fn clusters_by_rank(Ranks { ranks, groups_rank, .. }: &Ranks, group: &str) -> Option<Table> {
    let mut ranks = Vec::from_iter(ranks.iter().filter(|rank| !rank.samples.is_empty()));
    ranks.sort_by_key(|rank| Some(rank.rank) != *groups_rank);
    let leading = ranks.first()?;
    let mut header = vec!["sample".to_owned()];
    header.extend(ranks.iter().map(|rank| format!("{group} at rank {}", rank.rank)));
    header.insert(2, "confidence".to_owned());
    let row = |(at, sample): (usize, &SampleClass)| {
        let mut row = vec![sample.name.clone()];
        row.extend(ranks.iter().map(|rank| rank.samples[at].cluster.to_text()));
        row.insert(2, score(sample.confidence));
        row
    };
    Some(Table::new(&header, leading.samples.iter().enumerate().map(row)))
}

/// Tabulates the names in the order of the input, but with those that are in a group first. Gives
/// None if no group has any.
fn memberships(
    noun: &str,
    groups: &[Group],
    members: fn(&Group) -> &[String],
    all: impl FnOnce() -> Result<Vec<String>>,
    symbols: &Symbols,
) -> Result<Option<Table>> {
    let mut found = BTreeMap::<&str, Vec<&str>>::new();
    for group in groups {
        for name in members(group) {
            found.entry(name).or_default().push(&group.name);
        }
    }
    if found.is_empty() {
        return Ok(None);
    }
    let all = all()?;
    // A group may hold further names, as the components of GFA's second mode do.
    let names = all.iter().map(String::as_str).chain(found.keys().copied());
    let mut seen = BTreeSet::new();
    let mut names = Vec::from_iter(names.filter(|&name| seen.insert(name)));
    names.sort_by_cached_key(|name| !found.contains_key(name));
    let row = |name: &str| {
        let groups = found.get(name).map_or("none".to_owned(), |names| names.join(", "));
        vec![symbols.with_label(name), groups]
    };
    Ok(Some(Table::new(&[noun, "goes with"], names.into_iter().map(row))))
}
