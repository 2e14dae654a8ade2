//! What went into a job, and the command that repeats it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::entry::Analysis;
use crate::error::Result;
use crate::format::sha256;
use crate::matrix::{Description, StoredMatrix};
use crate::options::{Arguments, Options, UNNAMED};
use crate::report::Report;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    /// The matrix is the first of the inputs.
    pub inputs: Vec<Source>,
    pub command: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// The option that named the input, or "matrix".
    pub option: String,
    pub name: String,
    /// A matrix that version 0.1.0 stored has no checksum.
    pub sha256: Option<String>,
    /// The options for reading that were not at their defaults.
    pub read_options: BTreeMap<String, String>,
}

impl Provenance {
    pub fn of(analysis: &Analysis, matrix: &StoredMatrix, arguments: &Arguments) -> Result<Self> {
        let matrices = [("matrix", matrix)].into_iter().chain(arguments.matrices());
        let mut inputs = Vec::from_iter(matrices.map(Source::of_matrix));
        for file in arguments.files() {
            inputs.push(Source {
                option: file.option().to_owned(),
                name: file.name.clone(),
                sha256: Some(file.read(|source| sha256(source))?),
                read_options: BTreeMap::new(),
            });
        }
        Ok(Self { inputs, command: command(analysis, matrix.description(), &arguments.values) })
    }

    pub fn write(&self, report: &mut Report) {
        let row = |input: &Source| {
            let options =
                input.read_options.iter().map(|(name, value)| format!("{name} = {value}"));
            let checksum = input.sha256.as_deref().unwrap_or("not recorded").to_owned();
            let options = Vec::from_iter(options).join(", ");
            vec![input.option.clone(), input.name.clone(), options, checksum]
        };
        let rows = Vec::from_iter(self.inputs.iter().map(row));
        report.table(&["input", "file", "read with", "SHA-256"], &rows);
        report.paragraph("In a folder with those files, this command gives the same tables again:");
        report.code(&self.command);
        let is_read_otherwise = |input: &Source| {
            !input.read_options.is_empty() && input.read_options != self.inputs[0].read_options
        };
        if self.inputs.iter().any(is_read_otherwise) {
            report.paragraph(
                "A command reads all its matrices in one way, so first save the others as the first is.",
            );
        }
    }
}

impl Source {
    fn of_matrix((option, matrix): (&str, &StoredMatrix)) -> Self {
        let Description { name, sha256, read_with, .. } = matrix.description().clone();
        let name = name.unwrap_or_else(|| UNNAMED.to_owned());
        Self {
            option: option.to_owned(),
            name,
            sha256,
            read_options: read_with.into_iter().collect(),
        }
    }
}

/// Gives the command that repeats a job. Its inputs go by their files' names.
fn command(analysis: &Analysis, matrix: &Description, options: &Options) -> String {
    // Pasted into a terminal, a control character would act even inside quotes.
    let quote = |word: &str| {
        shlex::try_quote(&word.replace(char::is_control, " ")).map(String::from).unwrap_or_default()
    };
    let file = matrix.name.as_deref().unwrap_or(UNNAMED);
    let folder = if file.starts_with('-') { "./" } else { "" };
    let mut command = format!("bionmf run {} {folder}{} --out results", analysis.name, quote(file));
    let changed = options.without_defaults(&analysis.declarations());
    for (name, value) in matrix.read_with.iter().chain(&changed) {
        let joint = if value.starts_with('-') { "=" } else { " " };
        command += &format!(" --{}{joint}{}", heck::AsKebabCase(name), quote(value));
    }
    command
}
