//! The classes that the new samples are given, beside those that they are known to have.

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::nmf_model::Model;
use crate::analysis::output::Output;
use crate::analysis::prose::{names_where, shown};
use crate::error::{Result, counted, some_of};

/// Writes how often each known class is predicted, and gives the answer's sentence about it.
pub fn write_scores(
    known: &KnownClasses,
    model: &Model,
    clusters: &[Option<usize>],
    output: &mut Output,
) -> Result<String> {
    let is_called = |cluster: usize, class: usize| {
        model
            .class_of(cluster)
            .is_some_and(|called| called.name.to_lowercase() == known.names()[class].to_lowercase())
    };
    if (0..model.rank()).all(|cluster| model.class_of(cluster).is_none()) {
        return Ok(String::new());
    }
    let can_be_given = |class: usize| (0..model.rank()).any(|cluster| is_called(cluster, class));
    let never_given = names_where(known.names(), |class| !can_be_given(class));
    if !never_given.is_empty() {
        output.warn(format!(
            "No cluster of the basis is called {}, so no sample can be given such a class. Name the classes \
             alike in both cohorts, or use a rank at which each has its own cluster.",
            some_of(&never_given)
        ));
    }
    if never_given.len() == known.names().len() {
        return Ok(String::new());
    }
    let sizes = known.groups.sizes();
    let mut hits = vec![0; sizes.len()];
    for (&(cluster, class), count) in &known.agreement(clusters).counts {
        hits[class] += count * usize::from(is_called(cluster, class));
    }
    let file = "predictions.tsv";
    let mut table = output.table(file, ["class", "samples", "predicted", "canBeGiven"])?;
    let mut rows = Vec::new();
    for (class, name) in known.names().iter().enumerate() {
        table.row(&[name, &sizes[class], &hits[class], &can_be_given(class)])?;
        rows.push(shown(&[
            name,
            &sizes[class],
            &hits[class],
            &if can_be_given(class) { "yes" } else { "no" },
        ]));
    }
    table.finish()?;
    output.preview(file, &["known class", "samples", "predicted rightly", "has a cluster"], rows);
    let samples = counted(sizes.iter().sum::<usize>(), "sample");
    Ok(format!(
        " The predicted class is the known one for {} of {samples}.",
        hits.iter().sum::<usize>()
    ))
}
