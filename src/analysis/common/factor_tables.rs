//! The tables of a factorisation: W, H and the samples' clusters.

use super::known_classes::KnownClasses;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, rounded};
use crate::error::Result;
use crate::format::table::Field;
use crate::format::table_layout::ColumnType;
use crate::matrix::{Dense, Names};
use crate::method::classification::margin;
use crate::method::nmf::Fit;

/// A column is given by its cell for each sample.
pub type FurtherColumn<'a> = &'a dyn Fn(usize) -> Box<dyn Field>;

pub fn factor_names(rank: usize) -> Vec<String> {
    (1..=rank).map(|a| format!("factor{a}")).collect()
}

/// A cluster, which counts from 0 here and from 1 in a table.
pub struct ClusterNumber(pub Option<usize>);

impl Field for ClusterNumber {
    fn column_type(&self) -> ColumnType {
        ColumnType::Integer
    }

    fn write_to(&self, text: &mut String) {
        match self.0 {
            Some(cluster) => (cluster + 1).write_to(text),
            None => text.push_str("unassigned"),
        }
    }
}

/// Writes `w.tsv` and `h.tsv` after `prefix`, with the fits' factors side by side.
pub fn write_factors(
    prefix: &str,
    fits: &[&Fit],
    factors: &[String],
    names: &Names,
    output: &Output,
) -> Result<()> {
    let mut w = output.table(&format!("{prefix}w.tsv"), headed("gene", factors))?;
    for (i, gene) in names.genes.iter().enumerate() {
        w.labelled_row(gene, fits.iter().flat_map(|fit| fit.genes.row(i)).copied())?;
    }
    w.finish()?;
    let parts: Vec<&Dense> = fits.iter().map(|fit| &fit.samples).collect();
    write_h(&format!("{prefix}h.tsv"), &parts, factors, &names.samples, output)
}

/// Writes the table of H. Each of `parts` is samples x factors.
pub fn write_h(
    file: &str,
    parts: &[&Dense],
    factors: &[String],
    samples: &[String],
    output: &Output,
) -> Result<()> {
    let mut h = output.table(file, headed("factor", samples))?;
    let rows = parts.iter().flat_map(|part| (0..part.columns()).map(|a| part.column(a)));
    for (factor, row) in factors.iter().zip(rows) {
        h.labelled_row(factor, row)?;
    }
    h.finish()
}

/// Writes each sample's cluster and margin, then `more` columns, then its known class.
pub fn write_clusters(
    file: &str,
    samples: &[String],
    h: &Dense,
    more: &[(&str, FurtherColumn)],
    known: Option<&KnownClasses>,
    output: &Output,
) -> Result<()> {
    let headings = more.iter().map(|(heading, _)| *heading).chain(known.map(|_| "knownClass"));
    let mut table =
        output.table(file, ["sample", "cluster", "margin"].into_iter().chain(headings))?;
    for (j, (name, cluster)) in samples.iter().zip(h.leading_columns()).enumerate() {
        table.cell(name)?;
        table.cell(&ClusterNumber(cluster))?;
        table.cell(&cluster.map(|cluster| rounded(margin(h.row(j), cluster))))?;
        for (_, values) in more {
            table.cell(&*values(j))?;
        }
        if let Some(known) = known {
            table.cell(&known.class_of(j))?;
        }
        table.row(&[])?;
    }
    table.finish()
}
