//! Finds a matrix's row among the annotated genes, by the surest name that they share.

use std::collections::HashMap;

use crate::analysis::common::gene_list::unversioned;
use crate::format::Annotations;

pub struct Matcher<'a> {
    annotations: &'a Annotations,
    unversioned: HashMap<&'a str, Option<usize>>,
    symbols: HashMap<&'a str, usize>,
    synonyms: HashMap<&'a str, Option<usize>>,
    lower_case: HashMap<String, Option<usize>>,
}

impl<'a> Matcher<'a> {
    pub fn new(annotations: &'a Annotations) -> Self {
        let ids = || annotations.genes.names.iter().map(String::as_str).zip(0..);
        let others = || annotations.other_names.iter().zip(0..);
        let symbols = || others().map(|(names, gene)| (names[0].as_str(), gene));
        let synonyms = others()
            .flat_map(|(names, gene)| names[1..].iter().map(move |name| (name.as_str(), gene)));
        let mut first_with_symbol = HashMap::new();
        for (symbol, gene) in symbols() {
            first_with_symbol.entry(symbol).or_insert(gene);
        }
        Self {
            annotations,
            unversioned: unless_shared(ids().map(|(id, gene)| (unversioned(id), gene))),
            symbols: first_with_symbol,
            synonyms: unless_shared(synonyms),
            lower_case: unless_shared(
                ids().chain(symbols()).map(|(name, gene)| (name.to_lowercase(), gene)),
            ),
        }
    }

    /// Finds a gene, and tells whether it was found only by ignoring letter case.
    pub fn find(&self, name: &str) -> Option<(usize, bool)> {
        if name.is_empty() {
            return None;
        }
        let as_spelled = (self.annotations.genes.find(name))
            .or_else(|| *self.unversioned.get(unversioned(name))?)
            .or_else(|| self.symbols.get(name).copied())
            .or_else(|| *self.synonyms.get(name)?);
        let in_any_case = || (*self.lower_case.get(&name.to_lowercase())?).map(|gene| (gene, true));
        as_spelled.map(|gene| (gene, false)).or_else(in_any_case)
    }
}

/// A name of two genes stands for neither.
fn unless_shared<N: std::hash::Hash + Eq>(
    names: impl Iterator<Item = (N, usize)>,
) -> HashMap<N, Option<usize>> {
    let mut genes = HashMap::new();
    for (name, gene) in names {
        let known = genes.entry(name).or_insert(Some(gene));
        *known = known.filter(|&other| other == gene);
    }
    genes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn id_beats_symbol_which_beats_an_unshared_synonym() {
        let line = |(id, symbol, synonyms)| {
            format!("D\t{id}\t{symbol}\t\tGO:1\tr\tIDA\t\tP\t\t{synonyms}\tg\tt\td\tD\n")
        };
        let text = [
            ("ENSG00000141510.2", "TP53", "p53|both|Myc"),
            ("Q1", "Myc", "both"),
            ("Q2", "Q1", "N.1"),
        ]
        .map(line)
        .concat();
        let annotations = Annotations::read(text.as_bytes(), &[], &[]).unwrap();
        let matcher = Matcher::new(&annotations);
        for (name, found) in [
            ("ENSG00000141510.14", Some((0, false))),
            ("ENSG00000141510", Some((0, false))),
            ("Q1", Some((1, false))),
            ("Myc", Some((1, false))),
            ("p53", Some((0, false))),
            ("Tp53", Some((0, true))),
            ("both", None),
            ("N.2", None),
        ] {
            assert_eq!(matcher.find(name), found, "{name}");
        }
    }
}
