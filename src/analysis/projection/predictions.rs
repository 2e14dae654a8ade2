//! The classes that the new samples are given, beside those that they are known to have.

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::nmf_model::Model;
use crate::analysis::fact::Fact;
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
    let is_called = |cluster, class: usize| is_called(model, cluster, &known.names()[class]);
    if (0..model.rank()).all(|cluster| model.class_of(cluster).is_none()) {
        return Ok(String::new());
    }
    let can_be_given = |class: usize| (0..model.rank()).any(|cluster| is_called(cluster, class));
    let never_given = names_where(known.names(), |class| !can_be_given(class));
    if !never_given.is_empty() {
        output.warn(format!(
            "No class of the basis is called {}, so no sample can be given such a name. Name the known classes \
             alike in both cohorts, or use a rank that sets each of them apart.",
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
    output.preview(file, &["known class", "samples", "predicted rightly", "can be given"], rows);
    let [right, known] = [hits, sizes].map(|counts| counts.iter().sum::<usize>());
    output
        .facts
        .extend([Fact::count("predictedRightly", right), Fact::count("knownSamples", known)]);
    Ok(format!(
        " The predicted class is the known one for {right} of {}.",
        counted(known, "sample")
    ))
}

/// Gives the clusters in which the basis's class is under half as common as it was there. That
/// shows only where the two cohorts name their classes alike.
pub fn contradicted(known: &KnownClasses, model: &Model, clusters: &[Option<usize>]) -> Vec<usize> {
    let is_given = |name: &String| (0..model.rank()).any(|cluster| is_called(model, cluster, name));
    let is_contradicted = |&cluster: &usize| {
        let members = (0..clusters.len()).filter(|&j| clusters[j] == Some(cluster));
        let classes = Vec::from_iter(members.filter_map(|j| known.class_of(j)));
        let right = classes.iter().filter(|class| is_called(model, cluster, class)).count();
        model
            .class_of(cluster)
            .is_some_and(|called| 2 * right * called.of < classes.len() * called.samples)
    };
    let are_comparable = known.names().iter().any(is_given);
    (0..model.rank()).filter(|cluster| are_comparable && is_contradicted(cluster)).collect()
}

fn is_called(model: &Model, cluster: usize, class: &str) -> bool {
    model.class_of(cluster).is_some_and(|called| called.name.to_lowercase() == class.to_lowercase())
}
