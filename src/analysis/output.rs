//! The result folder as an analysis fills it: tables, figures, warnings and the report.

use std::fs;
use std::path::{Path, PathBuf};

use super::Summary;
use crate::error::{Result, counted};
use crate::matrix::table::Table;
use crate::plot::{Figure, Report};

pub struct Output {
    folder: PathBuf,
    pub warnings: Vec<String>,
    /// The middle of the report. The answer and the warnings go above it, the options below.
    pub report: Report,
}

impl Output {
    pub fn new(folder: &Path, warnings: Vec<String>) -> Self {
        Self { folder: folder.to_owned(), warnings, report: Report::default() }
    }

    pub fn table(
        &self,
        name: &str,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Table> {
        Table::create(&self.path(name)?, header)
    }

    /// Shows it in the report, and saves it as `stem.svg` and `stem.png`.
    pub fn figure(&mut self, stem: &str, figure: &Figure, caption: &str) -> Result<()> {
        fs::write(self.path(&format!("{stem}.svg"))?, figure.svg())?;
        fs::write(self.path(&format!("{stem}.png"))?, figure.png()?)?;
        self.report.figure(figure, &format!("{caption} Files: `{stem}.svg`, `{stem}.png`."));
        Ok(())
    }

    /// Shows the first rows of a table in the report, and says which file has them all.
    pub fn preview(
        &mut self,
        file: &str,
        header: &[&str],
        mut rows: impl Iterator<Item = Vec<String>>,
    ) {
        let shown: Vec<Vec<String>> = rows.by_ref().take(200).collect();
        self.report.table(header, &shown);
        self.report.paragraph(&match rows.count() {
            0 => format!("File: `{file}`."),
            rest => format!("`{file}` has these rows and {rest} more."),
        });
    }

    /// Writes `report.html`, and last of all `summary.json`.
    pub fn finish(mut self, title: &str, summary: &Summary) -> Result<()> {
        let (mut report, input) = (Report::default(), &summary.input);
        report.answer(&summary.answer);
        report.paragraph(&format!(
            "Input: {}{} by {}, with {}.",
            input.name.as_ref().map_or(String::new(), |name| format!("{name}, ")),
            counted(input.rows, "row"),
            counted(input.columns, "column"),
            counted(input.missing, "missing cell"),
        ));
        report.warnings(&summary.warnings);
        report.append(std::mem::take(&mut self.report));
        report.heading("Options");
        let options =
            summary.options.iter().map(|(name, value)| vec![name.to_owned(), value.to_string()]);
        report.table(&["option", "value"], &options.collect::<Vec<_>>());
        report.paragraph(&format!(
            "bioNMF {} gives the same tables again with these options.",
            summary.version
        ));
        fs::write(self.path("report.html")?, report.html(title))?;
        let json = serde_json::to_string_pretty(&summary.bounded())?;
        Ok(fs::write(self.path("summary.json")?, json + "\n")?)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().expect("a name inside the folder"))?;
        Ok(path)
    }
}

/// A score between 0 and 1, as a report shows it.
pub fn score(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("undefined".to_owned(), |value| format!("{value:.3}"))
}

/// "19, 8 and 11"
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}
