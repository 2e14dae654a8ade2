//! An example of every analysis, as a draft that is ready to run.

use super::draft::{Draft, Step};
use super::site::{Site, View};
use crate::analysis::Analysis;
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

/// The analysis, its matrix, and its options. The first is the start page's.
const EXAMPLES: [(&str, &str, &str); 13] = [
    ("sample-classification", "golub.tsv", "classes=golub-classes.tsv"),
    ("standard-nmf", "golub.tsv", "classes=golub-classes.tsv rank=3"),
    ("biclustering", "golub.tsv", "classes=golub-classes.tsv rank=3"),
    ("projection", "golub.tsv", "classes=golub-classes.tsv basis=sample-classification"),
    ("consensus-nmf", HALVES[0], "classes=golub-classes.tsv sources=golub-even-genes.tsv rank=3"),
    ("two-sided-test", "golub.tsv", "classes=golub-classes.tsv"),
    ("psmf", "cells.tsv", "factors=5 log2=true"),
    ("xmotif", "golub.tsv", "classes=golub-classes.tsv leaveOneOut=true"),
    ("enrichment", "cells.tsv", "clusters=cell-gene-lists.tsv geneSets=cell-gene-sets.gmt"),
    ("gfa", HALVES[0], "classes=golub-classes.tsv view=golub-even-genes.tsv"),
    ("gene-programs", "cells.tsv", "classes=cell-types.tsv geneSets=cell-gene-sets.gmt rankMax=6"),
    ("signatures", "mutations.tsv", "catalogue=catalogue.tsv rankMax=6"),
    ("signature-assignment", "mutations.tsv", "catalogue=catalogue.tsv"),
];

pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(own, _)| *own == name).map(|&(_, text)| text)
}

/// With no analysis named, the first example goes through the steps.
pub fn open(site: &Site, analysis: Option<&str>) -> Result<View> {
    let (own, mut draft) = draft_of(site, analysis.unwrap_or(EXAMPLES[0].0))?;
    draft.latest = analysis.map(str::to_owned);
    draft.go_to(site, if analysis.is_some() { Step::Form(own) } else { Step::Preprocessing })
}

fn draft_of(site: &Site, name: &str) -> Result<(&'static Analysis, Draft)> {
    let example = Analysis::named(name).zip(EXAMPLES.iter().find(|example| example.0 == name));
    let (analysis, &(_, matrix, options)) =
        example.ok_or_else(|| Error::new(Code::NotFound, "there is no such example"))?;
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

/// Another example, whose job this one builds on. Gives the job's id.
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
    let Some(half) = HALVES.iter().position(|&own| own == name) else {
        return file(name).expect("one of the files").to_owned();
    };
    let mut lines = FILES[0].1.split_inclusive('\n');
    lines.next().into_iter().chain(lines.skip(half).step_by(2)).collect()
}
