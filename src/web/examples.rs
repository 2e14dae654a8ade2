//! An example of every analysis, as a draft that is ready to run.

use super::draft::{Draft, Step};
use super::site::{Site, View};
use crate::analysis::{ANALYSES, Analysis, Example};
use crate::error::{Code, Error, Result};
use crate::options::{Given, Kind};
use crate::service::ChosenAnalysis;
use crate::service::requests::LaunchAnalysis;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../examples/", $name)))),*] };
}

const FILES: [(&str, &str); 8] = files!(
    "golub.tsv",
    "golub-classes.tsv",
    "cells.tsv",
    "cell-types.tsv",
    "cell-gene-sets.gmt",
    "cell-gene-lists.tsv",
    "mutations.tsv",
    "catalogue.tsv"
);
/// Every other gene of the leukaemias, to stand for two kinds of measurement.
const HALVES: [&str; 2] = ["golub-odd-genes.tsv", "golub-even-genes.tsv"];

pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(file, _)| *file == name).map(|&(_, text)| text)
}

/// With no analysis named, the first analysis's example goes through the steps.
pub fn open(site: &Site, analysis: Option<&str>) -> Result<View> {
    let (chosen, mut draft) = draft_of(site, analysis.unwrap_or(ANALYSES[0].name))?;
    draft.latest = analysis.map(str::to_owned);
    draft.go_to(site, if analysis.is_some() { Step::Form(chosen) } else { Step::Preprocessing })
}

fn draft_of(site: &Site, name: &str) -> Result<(&'static Analysis, Draft)> {
    let analysis = Analysis::named(name)
        .ok_or_else(|| Error::new(Code::NotFound, "there is no such example"))?;
    let Example { matrix, options } = analysis.example;
    let (account, declared) = (site.account, analysis.declarations());
    let mut draft = Draft::new();
    let mut given = Given::new();
    for (name, value) in options.split(' ').filter_map(|option| option.split_once('=')) {
        let kind = declared.iter().find(|option| option.name == name).map(|option| &option.kind);
        let value = match kind {
            Some(Kind::Matrices) => {
                account.keep_original(&mut draft, value, text_of(value).as_bytes())?
            }
            Some(Kind::File) => account.keep_file(&mut draft, value, text_of(value).as_bytes())?,
            Some(Kind::Model) => launch(site, value)?,
            _ => value.to_owned(),
        };
        given.push((name.to_owned(), value));
    }
    draft.matrix = account.keep_original(&mut draft, matrix, text_of(matrix).as_bytes())?;
    draft.forms.insert(name.to_owned(), given);
    Ok((analysis, draft))
}

/// Launches another example, whose job this one builds on. Gives the job's id.
fn launch(site: &Site, name: &str) -> Result<String> {
    let (analysis, draft) = draft_of(site, name)?;
    site.account.read_original(&draft.matrix, &Given::new())?;
    let request = LaunchAnalysis {
        chosen: ChosenAnalysis { analysis, options: draft.forms[name].clone() },
        matrix_id: draft.matrix.clone(),
        email: None,
        label: Some("The example's basis".to_owned()),
        request_key: None,
    };
    let launched = site.account.launch_analysis(request);
    site.account.discard_draft(draft)?;
    Ok(launched?.job_id)
}

fn text_of(name: &str) -> String {
    let Some(half) = HALVES.iter().position(|&half| half == name) else {
        return file(name).expect("one of the files").to_owned();
    };
    let mut lines = FILES[0].1.split_inclusive('\n');
    lines.next().into_iter().chain(lines.skip(half).step_by(2)).collect()
}
