//! `bionmf inspect`: what the reader makes of a file.

use std::io::Write;
use std::path::PathBuf;

use super::flags::{ReadFlags, with_flags};
use crate::error::{Result, some_of};

#[derive(clap::Args)]
pub struct Inspect {
    /// A file or a 10x folder, with genes as rows
    matrix: PathBuf,
    /// Print JSON, with every label
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadFlags,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let matrix = self.read.importer(&std::env::temp_dir())?.path(&self.matrix)?;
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
                "warnings": found.remarks(),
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
        for (kind, remarks) in [("warning", &found.warnings), ("hint", &found.hints)] {
            remarks
                .iter()
                .try_for_each(|remark| writeln!(out, "{kind:10}{}", with_flags(remark)))?;
        }
        Ok(())
    }
}
