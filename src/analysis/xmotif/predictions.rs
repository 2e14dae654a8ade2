//! What the classifier makes of its training samples and of new ones, as tables and words.

use std::fs::File;
use std::io::Write;

use super::compute::{Classified, Predictions};
use super::plan::XmotifPlan;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, names_where, pick, rounded};
use crate::analysis::summary::SampleClass;
use crate::error::{Result, some_of};
use crate::method::xmotif::{CLASS_GENES, MotifSource, Pattern, Voter};

/// Gives the accuracy, as sentences to add to the answer.
pub fn write_validation(
    plan: &XmotifPlan,
    patterns: &[Pattern],
    found: &Classified,
    output: &mut Output,
) -> Result<String> {
    let right = write_accuracy("self-validation.tsv", plan, &found.training, output)?;
    write_voters(plan, &found.classifier.voters, output)?;
    output.report.heading("The classifier");
    output.report.paragraph(&format!(
        "Each motif measures how far a sample is from each class on its own genes, and the class \
         that is nearest over all wins (`centroids.tsv`). That is right for {right} training \
         samples (`self-validation.tsv`), which flatters it."
    ));
    let has_motif = |class: usize| patterns.iter().any(|pattern| pattern.class == Some(class));
    let bare = names_where(plan.class_names(), |class| !has_motif(class));
    if !bare.is_empty() {
        output.report.paragraph(&format!(
            "No motif is of {}. The classifier knows such a class by its {CLASS_GENES} most \
             distinctive genes.",
            some_of(bare)
        ));
    }
    let Some(left_out) = &found.left_out else {
        return Ok(format!(
            " Used to tell the known classes, they are right for {right} samples. That flatters \
             them, as they were found in those samples; set `leaveOneOut` for a fair test."
        ));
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

/// Without a classifier, the tables that were asked for have no class. Gives a sentence to add to
/// the answer.
pub fn write_unclassified(plan: &XmotifPlan, output: &Output) -> Result<&'static str> {
    let write = |file: &str, samples: &[String], truth| {
        let none = samples.iter().map(|_| None).collect();
        write_table(file, samples, &none, truth, plan.class_names(), output)
    };
    write("self-validation.tsv", &plan.names.samples, plan.classes.as_deref())?;
    if plan.options.leave_one_out {
        write("leave-one-out.tsv", &plan.names.samples, plan.classes.as_deref())?;
    }
    for (number, batch) in (1..).zip(&plan.batches) {
        write(&format!("predictions/{number}.tsv"), &batch.samples, None)?;
    }
    write_voters(plan, &[], output)?;
    Ok(match &plan.source {
        MotifSource::Search(settings) if settings.by_ranks => {
            " So there is no classifier. If the classes do differ, `pValueMethod` ttest may find \
             motifs where ranks do not."
        }
        _ => " So there is no classifier.",
    })
}

/// Gives the samples of all batches.
pub fn write_batches(
    plan: &XmotifPlan,
    found: &Classified,
    output: &mut Output,
) -> Result<Vec<SampleClass>> {
    // A new sample is far if its distance is 30% above both that of every training sample and one
    // standard deviation. That guards against classifying a sample of another kind in silence.
    let most = found.training.iter().flatten().map(|one| 1.3 * one.distance).fold(1.3, f64::max);
    let mut samples = Vec::new();
    for (number, (batch, predictions)) in (1..).zip(plan.batches.iter().zip(&found.batches)) {
        let used = found.classifier.voters.iter().map(|voter| &voter.gene);
        let absent = used.filter(|&&gene| batch.rows[gene].is_none());
        output.warn_of("gene", &pick(&plan.names.genes, absent), |count, names| {
            format!(
                "Matrix {number} of `predict` has no single row for {count} of the classifier, \
                 which its distances leave out: {names}."
            )
        });
        let is_far = |at: usize| predictions[at].as_ref().is_some_and(|one| one.distance > most);
        output.warn_of("sample", &names_where(&batch.samples, is_far), |count, names| {
            format!(
                "Matrix {number} of `predict` has {count} much further from every class than \
                 any training sample: {names}. Do not trust such a sample's class, and check that \
                 the values and the genes' names are like the training ones."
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
        let class_of = |class: usize| Some(plan.class_names()[class].clone());
        samples.extend(SampleClass::predicted(&batch.samples, &classes, class_of));
    }
    Ok(samples)
}

/// Gives a sentence on the new samples, to add to the answer.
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

fn write_voters(plan: &XmotifPlan, voters: &[Voter], output: &Output) -> Result<()> {
    let means = plan.class_names().iter().map(|class| format!("mean {class}"));
    let header = ["gene", "weight", "s"].map(str::to_owned).into_iter().chain(means);
    let mut table = output.table("centroids.tsv", header)?;
    for Voter { gene, weight, deviation, means } in voters {
        let cells = [weight, deviation].into_iter().chain(means).map(|&cell| cell as f32);
        table.labelled_row(&plan.names.genes[*gene], cells)?;
    }
    table.finish()
}

/// Writes a table of the training samples, which ends on the accuracy. Gives a phrase such as "37
/// of 38".
fn write_accuracy(
    file: &str,
    plan: &XmotifPlan,
    predictions: &Predictions,
    output: &mut Output,
) -> Result<String> {
    let truth = plan.classes.as_deref();
    write_table(file, &plan.names.samples, predictions, truth, plan.class_names(), output)?;
    let pairs = predictions.iter().zip(truth.unwrap_or_default());
    let right =
        pairs.filter(|&(one, &class)| one.as_ref().is_some_and(|one| one.class == class)).count();
    let all = predictions.len();
    output.facts.push(Fact::count("predictedRightly", right).of(file.trim_end_matches(".tsv")));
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
            &prediction.and_then(|prediction| prediction.motif.as_deref()),
            &prediction.map(|prediction| rounded(prediction.distance)),
        ])?;
    }
    table.finish()
}

fn class_name(class: Option<usize>, names: &[String]) -> &str {
    class.map_or("unclassified", |class| &names[class])
}
