//! A user's list of genes, such as `dropGenes`, matched with a matrix's rows by id or symbol.

use crate::analysis::output::Output;
use crate::error::{Error, Result, some_of};
use crate::format::each_row;
use crate::format::table::Field;
use crate::matrix::{Lookup, Symbols};
use crate::options::InputFile;
use crate::plot::borrowed;

pub const GENES_TO_DROP: &str = "genes-to-drop.txt";

pub struct ListedGenes {
    /// It has a flag for each gene of the matrix.
    pub is_listed: Vec<bool>,
    option: String,
    /// The list's names that no gene has.
    unmatched_names: Vec<String>,
}

impl ListedGenes {
    /// Without a file, no gene is listed. A file that names none of the `genes` is refused.
    pub fn read(file: Option<&InputFile>, genes: &[String], symbols: &Symbols) -> Result<Self> {
        let Some(file) = file else {
            let is_listed = vec![false; genes.len()];
            return Ok(Self { is_listed, option: String::new(), unmatched_names: Vec::new() });
        };
        let names_of = |gene| symbols.names_of(gene).map(unversioned);
        file.read(|source| {
            let mut names = Vec::new();
            each_row(source, |_, cells| {
                names.extend(
                    cells.iter().filter(|cell| !cell.is_empty()).map(|&cell| cell.to_owned()),
                );
                Ok(())
            })?;
            let listed = Lookup::new(names.iter().map(|name| unversioned(name)));
            let is_listed = genes.iter().map(|gene| names_of(gene).any(|name| listed.has(name)));
            let is_listed = Vec::from_iter(is_listed);
            if !is_listed.contains(&true) {
                let genes = some_of(genes.iter().map(|gene| symbols.with_label(gene)));
                let message =
                    format!("it names none of the genes, which are {genes}; spell them alike");
                return Err(Error::unsuitable(message));
            }
            let known = Lookup::new(genes.iter().flat_map(|gene| names_of(gene)));
            names.retain(|name| !known.has(unversioned(name)));
            Ok(Self { is_listed, option: file.option().to_owned(), unmatched_names: names })
        })
    }

    pub fn report_unmatched(&self, output: &mut Output) {
        output.warn_of("gene", &borrowed(&self.unmatched_names), |count, names| {
            format!("`{}` names {count} that the matrix lacks: {names}.", self.option)
        });
    }
}

/// Writes a list that can be given as `dropGenes`.
pub fn write_genes_to_drop<'a>(
    genes: impl IntoIterator<Item = &'a str>,
    output: &Output,
) -> Result<()> {
    let lines = String::from_iter(genes.into_iter().map(|gene| gene.to_text() + "\n"));
    Ok(std::fs::write(output.path(GENES_TO_DROP)?, lines)?)
}

/// Only an Ensembl id loses its suffix: NKX2.1 and NKX2.2 are different genes.
pub fn unversioned(name: &str) -> &str {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    match name.rsplit_once('.') {
        Some((id, version)) if id.starts_with("ENS") && id.len() >= 15 && is_number(version) => id,
        _ => name,
    }
}
