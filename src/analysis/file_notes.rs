//! A line on what each result file holds.

use std::collections::BTreeMap;

use super::Analysis;
use super::output::Output;
use crate::error::{Error, Result};
use crate::report::FileNote;

const MOST_LISTED: usize = 1000;
/// Each line has a name, the analysis for which it holds or * for any, and the note. A name stands
/// without its digits and its rank's folder; one that ends in a slash is a folder's.
const NOTES: &str = include_str!("file_notes.tsv");

/// Those at the top come first. The two that are still to be written are among them.
pub fn notes_on_files(analysis: &Analysis, output: &Output) -> Result<Vec<FileNote>> {
    let mut names = vec!["report.html".to_owned(), "summary.json".to_owned()];
    for entry in walkdir::WalkDir::new(&output.folder).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&output.folder).map_err(Error::internal)?;
            names.push(name.to_string_lossy().into_owned());
        }
    }
    let mut notes = BTreeMap::<_, FileNote>::new();
    for name in names {
        let stem = name.strip_suffix(".svg").or(name.strip_suffix(".png"));
        let about = match stem.and_then(|stem| output.figure_titles.get(stem)) {
            Some(title) => format!("The figure \"{title}\"."),
            None => note_on(analysis.name, &name).to_owned(),
        };
        let folder = name.split_once('/').map_or("", |(folder, _)| folder);
        // By length first, so that k10 follows k9.
        let place = (folder.len(), folder.to_owned(), stem.unwrap_or(&name).to_owned());
        notes.entry(place).or_insert(FileNote { names: Vec::new(), about }).names.push(name);
    }
    Ok(notes.into_values().take(MOST_LISTED).collect())
}

fn note_on(analysis: &str, name: &str) -> &'static str {
    let name = name.replace(|c: char| c.is_ascii_digit(), "");
    let name = name.strip_prefix("k/").unwrap_or(&name);
    let matching = |line: &'static str| {
        let (own, rest) = line.split_once('\t')?;
        let (of, note) = rest.split_once('\t')?;
        let is_named = own == name || own.ends_with('/') && name.starts_with(own);
        (is_named && ["*", analysis].contains(&of)).then_some(note)
    };
    NOTES.lines().find_map(matching).unwrap_or("")
}
