//! The CLS files of GenePattern and GSEA. They have no samples' names, and go by position.

use std::collections::{BTreeMap, HashSet};

use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::{Found, Groups, Lookup};

/// How labels that are not the classes' names stand for them.
#[derive(Clone, Copy, PartialEq)]
pub enum ClsLabels {
    /// A label is the index of its class's name, from 0.
    Index,
    /// Labels take the classes' names in the order of their first use.
    Order,
}

/// Reads a line `samples classes 1`, then `#` and the classes' names, then a label for each sample.
pub fn read_cls(text: &str, reading: Option<ClsLabels>) -> Result<Option<Groups>> {
    let mut lines = text.split(['\n', '\r']).filter(|line| !words(line).is_empty());
    let (first, second) = (lines.next().unwrap_or(""), lines.next().unwrap_or(""));
    if first.trim().eq_ignore_ascii_case("#numeric") {
        let message = "it is a numeric CLS file, which holds profiles; give one with classes";
        return Err(Error::bad_file(message));
    }
    let counts: Option<Vec<usize>> = words(first).iter().map(|word| word.parse().ok()).collect();
    let (Some(&[samples, _, 1]), Some(names)) =
        (counts.as_deref(), second.trim().strip_prefix('#'))
    else {
        return Ok(None);
    };
    let names = words(names);
    let labels: Vec<String> = lines.flat_map(words).collect();
    if labels.len() != samples {
        let count = counted(labels.len(), "label");
        let message = format!("its first line says {samples} samples, but it has {count}");
        return Err(Error::bad_file(message));
    }
    let mut seen = HashSet::new();
    let distinct: Vec<String> =
        labels.iter().filter(|&label| seen.insert(label)).cloned().collect();
    let found = Lookup::new(names.iter().map(String::as_str)).join(&distinct);
    let by_name: Option<Vec<usize>> = found.into_iter().map(Found::place).collect();
    let numbered = |label: &String| label.parse().ok().filter(|&at: &usize| at < names.len());
    let by_index: Option<Vec<usize>> = distinct.iter().map(numbered).collect();
    let by_order = (distinct.len() == names.len()).then(|| Vec::from_iter(0..names.len()));
    let classes = match (by_index, by_order, reading) {
        _ if by_name.is_some() => by_name,
        (Some(by_index), Some(by_order), None) if by_index != by_order => {
            let [label, indexed, first] =
                [&distinct[0], &names[by_index[0]], &names[0]].map(|name| quoted(name));
            let message = format!(
                "its labels can be read in two ways: GenePattern takes the first label, {label}, \
                 as {indexed}, while GSEA gives the first label that is used to the first name, \
                 {first}; set `clsLabels` to index for GenePattern's reading, or to order for \
                 GSEA's"
            );
            return Err(Error::new(Code::AmbiguousFile, message).for_option("clsLabels"));
        }
        (by_index, by_order, Some(ClsLabels::Order)) => by_order.or(by_index),
        (by_index, by_order, _) => by_index.or(by_order),
    };
    let Some(classes) = classes else {
        let message =
            format!("it names {} classes, but uses the labels {}", names.len(), some_of(&distinct));
        return Err(Error::bad_file(message));
    };
    let classes: BTreeMap<&String, usize> = distinct.iter().zip(classes).collect();
    let members = labels.iter().map(|label| Some(classes[label])).collect();
    Ok(Some(Groups { names, members }))
}

fn words(line: &str) -> Vec<String> {
    line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
