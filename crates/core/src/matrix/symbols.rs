//! Genes have an id and a symbol where their file gave both. One is the row's label.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::StoredMatrix;
use crate::error::Result;

/// The name that each row has beside its label, or an empty one. It is part of the stored matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecondNames {
    /// Otherwise they are ids, and the labels are the symbols.
    pub are_symbols: bool,
    pub names: Vec<String>,
}

/// It goes by a gene's label, so it holds for any choice or order of a matrix's rows.
#[derive(Clone, Default)]
pub struct Symbols {
    symbols: HashMap<String, String>,
    /// Several rows may share a symbol as their label.
    ids: HashMap<String, Vec<String>>,
}

impl Symbols {
    pub fn read<'a>(matrices: impl IntoIterator<Item = &'a StoredMatrix>) -> Result<Self> {
        let mut all = Self::default();
        for matrix in matrices {
            let Some(SecondNames { are_symbols, names }) = matrix.second_names()? else { continue };
            let pairs = matrix.labels()?.rows.into_iter().flatten().zip(names);
            for (label, name) in pairs.filter(|(label, name)| !name.is_empty() && name != label) {
                if are_symbols {
                    all.symbols.entry(label).or_insert(name);
                } else {
                    all.ids.entry(label).or_default().push(name);
                }
            }
        }
        Ok(all)
    }

    /// Gives a gene's symbol, or its label if it has no other.
    pub fn of<'a>(&'a self, gene: &'a str) -> &'a str {
        self.symbols.get(gene).map_or(gene, String::as_str)
    }

    /// Gives every name that a gene goes by, with its label first.
    pub fn names_of<'a>(&'a self, gene: &'a str) -> impl Iterator<Item = &'a str> {
        let others =
            self.symbols.get(gene).into_iter().chain(self.ids.get(gene).into_iter().flatten());
        [gene].into_iter().chain(others.map(String::as_str))
    }

    /// Gives "TP53 (ENSG00000141510)", so that a reader can search for either.
    pub fn with_label(&self, gene: &str) -> String {
        self.symbols.get(gene).map_or(gene.to_owned(), |symbol| format!("{symbol} ({gene})"))
    }

    /// Gives the symbols of the `genes` at these places.
    pub fn pick<'a>(
        &self,
        genes: &[String],
        places: impl IntoIterator<Item = &'a usize>,
    ) -> Vec<String> {
        places.into_iter().map(|&at| self.of(&genes[at]).to_owned()).collect()
    }
}
