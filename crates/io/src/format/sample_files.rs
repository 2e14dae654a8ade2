//! Many files of one sample each, as quantifiers write them, joined by gene into one matrix.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use super::bundle::choose_member;
use super::delimited::is_measure_heading;
use super::importer::blame;
use super::parsed::Parsed;
use super::pivot::Pivot;
use crate::error::{Code, Error, Result, counted, some_of};
use crate::matrix::{SecondNames, StoredMatrix};

/// Files may be of several kinds, such as the genes and the transcripts of each sample. Each kind
/// takes a pivot of its own, so their number is limited.
const MOST_KINDS: usize = 8;

/// Files that have mostly the same genes. The pivot's samples are their names.
struct Kind {
    pivot: Pivot,
    /// The heading of their values, if it is no sample's name.
    measure: Option<String>,
    /// The labels and second names of the genes in the first of the files.
    first_names: (Vec<String>, Option<SecondNames>),
}

/// `read` gives one of the files as a matrix. Logs and the like may lie among them.
pub fn join(
    names: &[String],
    mut read: impl FnMut(&str) -> Result<StoredMatrix>,
    scratch: &Path,
    destination: File,
) -> Result<Parsed> {
    let mut kinds = Vec::new();
    let mut refusals = Vec::new();
    for name in names.iter().filter(|name| !is_log(name) && !is_named_as_lengths(name)) {
        match read(name).and_then(|matrix| add(&mut kinds, name, &matrix, scratch)) {
            Ok(()) => {}
            Err(error) if error.is_refusal() && error.code != Code::LimitExceeded => {
                refusals.push((name, error));
            }
            Err(error) => return Err(blame(error, Some(name))),
        }
    }
    let files = |kind: &Kind| kind.pivot.samples.names.len();
    kinds.sort_by_key(files);
    let Some(Kind { mut pivot, measure, first_names }) = kinds.pop().filter(|kind| files(kind) > 1)
    else {
        // Every file may lack the measure that was asked for.
        let wrong_option = refusals.into_iter().find(|(_, error)| error.code == Code::BadOption);
        let several = || choose_member(Code::AmbiguousFile, "it holds several files", names);
        return Err(wrong_option.map_or_else(several, |(name, error)| blame(error, Some(name))));
    };
    let used = std::mem::take(&mut pivot.samples.names);
    let pattern = |files: &[String]| format!("*{}", common_ending(files));
    if let Some(rival) = kinds.last().filter(|kind| files(kind) == used.len()) {
        let patterns = [pattern(&used), pattern(&rival.pivot.samples.names)];
        let problem = "it holds two kinds of file for each sample";
        return Err(choose_member(Code::AmbiguousFile, problem, &patterns));
    }
    // A sample must not go missing in silence. A bare extension says too little of a file.
    let ending = common_ending(&used);
    let is_telling = ending.len() > 4 || ending == ".sf";
    let is_a_sample = |(name, error): &(&String, Error)| {
        name.ends_with(ending) && (is_telling || error.row.is_some())
    };
    if let Some((name, error)) = refusals.into_iter().find(is_a_sample) {
        return Err(blame(error, Some(name)));
    }
    let measured = kinds.iter().filter(|kind| kind.measure.is_some() && kind.measure != measure);
    if let Some(name) =
        measured.flat_map(|kind| &kind.pivot.samples.names).find(|name| name.ends_with(ending))
    {
        let message = "its values have another heading than those of the other samples; give each \
                       sample's file the same measure";
        return Err(blame(Error::bad_file(message), Some(name)));
    }

    pivot.samples.names = sample_names(&used);
    let measure = measure.map_or(String::new(), |heading| format!(", by their column {heading}"));
    let mut warnings =
        vec![format!("Joined {} of one sample each{measure}.", counted(used.len(), "file"))];
    let others = Vec::from_iter(names.iter().filter(|name| used.binary_search(name).is_err()));
    if !others.is_empty() {
        warnings.push(format!(
            "Passed over {}: {}.",
            counted(others.len(), "other file"),
            some_of(others)
        ));
    }
    let mut writer = pivot.write(destination, &mut warnings)?;
    if let (labels, Some(SecondNames { are_symbols, names })) = first_names {
        let by_label: HashMap<&String, String> = labels.iter().zip(names).collect();
        let name = |label| by_label.get(label).cloned().unwrap_or_default();
        let names = writer.row_labels().iter().map(name).collect();
        writer.extras.second_names = Some(SecondNames { are_symbols, names });
    }
    let parsed = Parsed::new(writer, "one-sample-files", warnings);
    Ok(Parsed { genes_are_columns: Some(false), ..parsed })
}

/// Some logs hold a table of numbers, and would pass for a second kind of file.
fn is_log(name: &str) -> bool {
    [".summary", ".log", "Log.out", "Log.final.out"].iter().any(|ending| name.ends_with(ending))
}

/// The genes' lengths look just like one sample's counts.
fn is_named_as_lengths(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|file| file.to_lowercase().contains("length"))
}

fn add(kinds: &mut Vec<Kind>, name: &str, matrix: &StoredMatrix, scratch: &Path) -> Result<()> {
    let labels = matrix.labels()?;
    let Some(genes) = labels.rows.filter(|_| matrix.columns() == 1) else {
        return Err(Error::bad_file("it is not one sample's values, with the genes' names"));
    };
    let heading = labels.columns.and_then(|mut headings| headings.pop());
    if heading.as_deref().is_some_and(is_named_as_lengths) {
        return Err(Error::bad_file("it holds the genes' lengths, and no sample's values"));
    }
    let measure = heading.filter(|heading| is_measure_heading(heading.as_bytes()));
    let is_alike = |kind: &Kind| {
        let shared = genes.iter().filter(|gene| kind.pivot.genes.find(gene).is_some()).count();
        2 * shared > genes.len() && kind.measure == measure
    };
    let at = kinds.iter().position(is_alike).unwrap_or(kinds.len());
    if at == MOST_KINDS {
        return Ok(());
    }
    if at == kinds.len() {
        let first_names = (genes.clone(), matrix.second_names()?);
        kinds.push(Kind { pivot: Pivot::with_zeros_listed(scratch)?, measure, first_names });
    }
    matrix.scan_all(|row, values| kinds[at].pivot.add(&genes[row], name, values[0]))
}

/// Names each sample by what tells the files apart: "S1" of "run/S1/quant.sf", or of
/// "S1_ReadsPerGene.out.tab".
pub fn sample_names(files: &[String]) -> Vec<String> {
    let ending = common_ending(files);
    let tail = &ending[ending.find(['/', '.']).unwrap_or(ending.len())..];
    let word = &ending[..ending.len() - tail.len()];
    let starts = word
        .char_indices()
        .filter(|(_, letter)| letter.is_uppercase() || !letter.is_alphanumeric());
    let mut suffixes = starts.map(|(at, _)| &word[at..]);
    let suffix = suffixes.find(|suffix| is_measure_heading(suffix.as_bytes())).unwrap_or("");
    let mut folders = files[0].match_indices('/').map(|(at, _)| &files[0][..=at]);
    let shared = folders.rfind(|folder| files.iter().all(|file| file.starts_with(folder)));
    let start = shared.map_or(0, str::len);
    let distinctive_part = |file: &String| {
        let end = file.len() - tail.len() - suffix.len();
        file.get(start..end).filter(|part| !part.is_empty()).unwrap_or(file).to_owned()
    };
    files.iter().map(distinctive_part).collect()
}

fn common_ending(files: &[String]) -> &str {
    let mut endings = files[0].char_indices().map(|(at, _)| &files[0][at..]);
    endings.find(|ending| files.iter().all(|file| file.ends_with(ending))).unwrap_or("")
}

#[cfg(test)]
mod tests {
    #[test]
    fn samples_go_by_what_tells_their_files_apart() {
        for (files, names) in [
            ("run/a/quant.sf run/b/quant.sf", "a b"),
            ("S1ReadsPerGene.out.tab S11ReadsPerGene.out.tab", "S1 S11"),
            ("ctl_a_counts.txt.gz drug_a_counts.txt.gz", "ctl_a drug_a"),
            ("x/p.1.genes.results x/p.2.genes.results", "p.1 p.2"),
        ] {
            let files = Vec::from_iter(files.split(' ').map(String::from));
            assert_eq!(super::sample_names(&files).join(" "), names);
        }
    }
}
