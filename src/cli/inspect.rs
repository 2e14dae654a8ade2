//! `bionmf inspect`: what the reader makes of a file.

use std::io::Write;
use std::path::PathBuf;

use super::flags::{self, ReadFlags, with_flags};
use crate::error::{Result, some_of};
use crate::matrix::format::import;

#[derive(clap::Args)]
pub struct Inspect {
    /// Genes as rows, samples as columns
    matrix: PathBuf,
    /// Print JSON, with every label
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadFlags,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let (file, name) = flags::open(&self.matrix)?;
        let matrix = import(file, Some(&name), &self.read.options()?, tempfile::tempfile()?)?;
        let (found, labels) = (matrix.description(), matrix.labels()?);
        let mut out = std::io::stdout().lock();
        if self.json {
            let json = serde_json::json!({
                "format": found.format,
                "rows": found.rows,
                "columns": found.columns,
                "missing": found.missing,
                "negative": found.negative,
                "sum": found.sum,
                "rowNames": labels.rows.unwrap_or_default(),
                "columnNames": labels.columns.unwrap_or_default(),
                "warnings": found.warnings,
            });
            return Ok(writeln!(out, "{json}")?);
        }
        let names = |labels: Option<Vec<String>>| labels.map_or("no labels".to_owned(), some_of);
        writeln!(out, "format    {}", found.format)?;
        writeln!(out, "genes     {}: {}", found.rows, names(labels.rows))?;
        writeln!(out, "samples   {}: {}", found.columns, names(labels.columns))?;
        writeln!(
            out,
            "missing   {}\nnegative  {}\nsum       {}",
            found.missing, found.negative, found.sum
        )?;
        found
            .warnings
            .iter()
            .try_for_each(|warning| Ok(writeln!(out, "warning   {}", with_flags(warning))?))
    }
}
