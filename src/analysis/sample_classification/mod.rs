//! Sample Classification (Brunet et al. 2004): the classes that many runs of NMF agree on.

use super::factorise::{self, Classes, Selection};
use super::{Analysis, Findings, Inputs, Work};
use crate::error::Result;
use crate::options::Options;

pub const ANALYSIS: Analysis = Analysis {
    name: "sample-classification",
    title: "Sample Classification",
    about: "How many classes do the samples fall into, and which sample is in which?",
    options: factorise::declarations,
    check,
    run,
};

fn check(inputs: &Inputs, options: &Options) -> Result<()> {
    factorise::check(inputs.matrix.description(), options)?;
    factorise::check_consensus(inputs.matrix.description(), options)
}

fn run(work: &mut Work) -> Result<Findings> {
    let names = work.inputs.matrix.names()?;
    let surveys = factorise::survey(work, &names)?;
    let classes: Vec<Classes> = surveys.iter().map(Classes::of).collect();
    let ranks = || surveys.iter().zip(&classes);
    let summaries = ranks().map(|(survey, classes)| factorise::summarise(survey, classes, &names));
    let selection = Selection::make(summaries.collect(), work)?;
    selection.write(&mut work.output)?;

    let mut answer = selection.without_rank.clone();
    for (survey, classes) in ranks() {
        let rank = survey.rank;
        work.control.report(0.98, format!("writing rank {rank}"))?;
        let recommended = selection.ranks.recommended_rank == Some(rank);
        if recommended {
            answer =
                format!("The samples fall into {rank} classes, of {} samples.", classes.sizes());
        }
        work.output
            .report
            .heading(&format!("Rank {rank}{}", if recommended { " (recommended)" } else { "" }));
        factorise::write_rank(survey, &names, &work.output)?;
        classes.write(&names, &mut work.output)?;
    }
    Ok(Findings { answer, ranks: Some(selection.ranks) })
}
