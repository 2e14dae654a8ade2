//! `bionmf inspect`: what the reader makes of a file.

use std::path::PathBuf;

use super::flags::{ReadFlags, with_flags};
use super::stdout;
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
        let found = matrix.description();
        let labels = matrix.labels()?;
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
            return stdout::print(format!("{json}\n"));
        }
        let names = |labels: Option<Vec<String>>| labels.map_or("no labels".to_owned(), some_of);
        let mut lines = vec![
            ("format", found.format.clone()),
            ("genes", format!("{}: {}", found.rows, names(labels.rows))),
            ("samples", format!("{}: {}", found.columns, names(labels.columns))),
            ("missing", found.missing.to_string()),
            ("negative", found.negative.to_string()),
            ("sum", found.sum.to_string()),
        ];
        lines.extend(found.warnings.iter().map(|warning| ("warning", with_flags(warning))));
        lines.extend(found.hints.iter().map(|hint| ("hint", with_flags(hint))));
        let text: String = lines.iter().map(|(kind, text)| format!("{kind:10}{text}\n")).collect();
        stdout::print(text)
    }
}
