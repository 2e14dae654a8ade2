//! What the classifier makes of its training samples and of new ones, as tables and words.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;

use super::compute::{Found, Predictions};
use super::plan::XmotifPlan;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, names_where, pick, rounded};
use crate::analysis::summary::SampleClass;
use crate::error::Result;
use crate::method::xmotif::MotifSource;

/// Gives the accuracy, as sentences to add to the answer.
pub fn write_validation(plan: &XmotifPlan, found: &Found, output: &mut Output) -> Result<String> {
    let patterns = &found.classifier.patterns;
    let has_motif = |class: usize| patterns.iter().any(|pattern| pattern.class == Some(class));
    let bare = names_where(plan.class_names(), |class| !has_motif(class));
    output.warn_of("class", &bare, |_, names| {
        format!("No motif is of the class {names}, so the classifier never predicts it.")
    });
    let right = write_accuracy("self-validation.tsv", plan, &found.own, output)?;
    output.report.heading("The classifier");
    output.report.paragraph(&format!(
        "A sample gets the class of its nearest motif. That is right for {right} training samples \
         (`self-validation.tsv`), which flatters it."
    ));
    let Some(left_out) = &found.left_out else {
        if patterns.is_empty() {
            return Ok(" So there is no classifier.".to_owned());
        }
        return Ok(format!(" The classifier is right for {right} of its own training samples."));
    };
    if let MotifSource::Given(_) = plan.source {
        output.warn(
            "The loaded motifs were found with every sample, so the leave-one-out accuracy is \
             optimistic.",
        );
    }
    let right = write_accuracy("leave-one-out.tsv", plan, left_out, output)?;
    output.report.paragraph(&format!(
        "With each sample left out in turn, it is right for {right} (`leave-one-out.tsv`)."
    ));
    Ok(format!(" The classifier is right for {right} samples when each is left out."))
}

/// Gives the samples of all batches.
pub fn write_batches(
    plan: &XmotifPlan,
    found: &Found,
    output: &mut Output,
) -> Result<Vec<SampleClass>> {
    let usual = found.own.iter().flatten().map(|own| own.distance).fold(1.0, f64::max);
    let mut samples = Vec::new();
    for (number, (batch, predictions)) in (1..).zip(plan.batches.iter().zip(&found.batches)) {
        let used = found.motifs.iter().flat_map(|motif| &motif.genes);
        let absent = BTreeSet::from_iter(used.filter(|&&gene| batch.rows[gene].is_none()));
        output.warn_of("gene", &pick(&plan.names.genes, absent), |count, names| {
            format!(
                "Matrix {number} of `predict` has no single row for {count} of the motifs, which \
                 its distances leave out: {names}."
            )
        });
        let is_far =
            |at: usize| predictions[at].as_ref().is_some_and(|one| one.distance > 3.0 * usual);
        output.warn_of("sample", &names_where(&batch.samples, is_far), |count, names| {
            format!(
                "Matrix {number} of `predict` has {count} over three times as far from every motif \
                 as any training sample: {names}. Do not trust their classes, and check that the \
                 values are on the training scale."
            )
        });

        let file = format!("predictions/{number}.tsv");
        write_table(&file, &batch.samples, predictions, None, plan.class_names(), output)?;
        let classes: Vec<Option<usize>> =
            predictions.iter().map(|one| Some(one.as_ref()?.class)).collect();
        let row = |(sample, &class): (&String, &Option<usize>)| {
            vec![sample.clone(), class_name(class, plan.class_names()).to_owned()]
        };
        let rows = batch.samples.iter().zip(&classes).map(row);
        output.preview(&file, &["new sample", "predicted class"], rows);
        samples.extend(SampleClass::all(&batch.samples, &classes));
    }
    Ok(samples)
}

/// A sentence to add to the answer.
pub fn describe_batches(plan: &XmotifPlan, samples: &[SampleClass]) -> String {
    let count = |class| samples.iter().filter(|sample| sample.cluster == class).count();
    let placed = |(class, name)| format!("{} in class {class} ({name})", count(Some(class)));
    let rest = match count(None) {
        0 => String::new(),
        rest => format!(", and leaves {rest} unclassified"),
    };
    format!(
        " Of the new samples it puts {}{rest}.",
        listed((1..).zip(plan.class_names()).map(placed))
    )
}

/// A table of the training samples, which ends on the accuracy. Gives "37 of 38".
fn write_accuracy(
    file: &str,
    plan: &XmotifPlan,
    predictions: &Predictions,
    output: &Output,
) -> Result<String> {
    let truth = plan.classes.as_deref();
    write_table(file, &plan.names.samples, predictions, truth, plan.class_names(), output)?;
    let pairs = predictions.iter().zip(truth.unwrap_or_default());
    let right =
        pairs.filter(|&(one, &class)| one.as_ref().is_some_and(|one| one.class == class)).count();
    let all = predictions.len();
    writeln!(File::options().append(true).open(output.path(file)?)?, "# accuracy {right}/{all}")?;
    Ok(format!("{right} of {all}"))
}

fn write_table(
    file: &str,
    samples: &[String],
    predictions: &Predictions,
    truth: Option<&[usize]>,
    classes: &[String],
    output: &Output,
) -> Result<()> {
    let mut table =
        output.table(file, ["sample", "trueClass", "predictedClass", "motif", "distance"])?;
    for (at, sample) in samples.iter().enumerate() {
        let prediction = predictions[at].as_ref();
        table.row(&[
            sample,
            &truth.map(|truth| classes[truth[at]].as_str()),
            &class_name(prediction.map(|prediction| prediction.class), classes),
            &prediction.map(|prediction| prediction.motif.as_str()),
            &prediction.map(|prediction| rounded(prediction.distance)),
        ])?;
    }
    table.finish()
}

fn class_name(class: Option<usize>, names: &[String]) -> &str {
    class.map_or("unclassified", |class| &names[class])
}
