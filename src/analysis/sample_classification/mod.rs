//! Sample Classification (Brunet et al. 2004): the classes that many runs of NMF agree on.

use super::factorise::{self, Keep, Purpose, Study};
use super::{Analysis, Findings, Work};
use crate::error::Result;

pub const ANALYSIS: Analysis = Analysis {
    name: "sample-classification",
    title: "Sample Classification",
    about: "How many classes do the samples fall into, and which sample is in which?",
    options: || factorise::declarations(Purpose::Classes),
    check: |inputs, options| {
        factorise::check(inputs, options, Purpose::Classes).map(|scope| scope.needs)
    },
    run,
};

fn run(work: &mut Work) -> Result<Findings> {
    let study = Study::run(work, Purpose::Classes, Keep::default())?;
    study.write_ranks(work, |_, _| Ok(()))?;
    let answer =
        match study.recommended().and_then(|rank| Some((rank.survey.rank, rank.classes.as_ref()?)))
        {
            Some((rank, classes)) => {
                format!("The samples fall into {rank} classes, of {} samples.", classes.sizes())
            }
            None => study.selection.without_rank.clone(),
        };
    Ok(study.findings(answer))
}
