//! xMotif (Murali and Kasif 2003): sets of samples in which each of a set of genes stays within its
//! own narrow interval, and the classifier that motifs of known classes make.

mod classifier;
mod motif;
mod options;
mod outcome;
mod pages;
mod ranks;
mod scores;
mod search;
mod seeds;
#[cfg(test)]
mod tests;
mod ttest;

use std::collections::BTreeSet;
use std::path::Path;

use super::enrichment::{self, Background};
use super::factorise::Known;
use super::inputs::{Files, read_file};
use super::output::Output;
use super::{Analysis, Findings, Inputs, Needs, Work};
use crate::analysis::prose::listed;
use crate::control::Control;
use crate::error::{Code, Error, Result, counted, some_of};
use crate::matrix::{Dense, Names};
use crate::options::Options;
use crate::stats::random_stream;
use classifier::{Classifier, leave_one_out};
use motif::{Loaded, Motif, write_motifs};
use options::{Settings, gene_url};
use outcome::{Outcome, rows_in};
use pages::Pages;
use ranks::MAX_SAMPLES;
use seeds::Pool;

pub const ANALYSIS: Analysis = Analysis {
    name: "xmotif",
    title: "xMotif",
    about: "In which samples do some genes stay within narrow intervals, and do those tell the classes apart?",
    options: options::declarations,
    check,
    run,
};

/// What is settled before the values are read.
pub struct Plan {
    names: Names,
    known: Option<Known>,
    classes: Option<Vec<usize>>,
    source: Source,
}

enum Source {
    Search(Settings),
    File(Vec<Motif>),
}

/// Writes the motifs of a file again, and their pages, with no matrix. Gives the warnings.
pub fn motifs_without_matrix(
    files: &Files,
    options: &Options,
    folder: &Path,
) -> Result<Vec<String>> {
    check_files(files, options)?;
    let loaded = read_file(files, "motifs", |source| Loaded::read(source))?;
    let Loaded { motifs, names } = loaded
        .ok_or_else(|| Error::bad_option("motifs", "without a matrix, `motifs` is needed"))?;
    let mut output = Output::new(folder, Vec::new());
    write_motifs(&motifs, &names, &output.path("motifs.tsv")?)?;
    if let Some(pages) = Pages::read(files, options, &names, Background::AllAnnotated, &mut output)?
    {
        pages.write(&motifs, &[], &[], &mut output)?;
        output.warnings.push("With no matrix, the universe is every annotated gene, which makes terms look more enriched than they are.".to_owned());
    }
    Ok(output.warnings)
}

/// Gives the memory that the annotations will take.
fn check_files(files: &Files, options: &Options) -> Result<u64> {
    if (gene_url(options)?.is_some() || files.contains_key("geneInfo"))
        && !files.contains_key("geneSets")
    {
        return Err(Error::bad_option(
            "geneSets",
            "`geneInfo` and `geneUrl` serve the motifs' pages, which need `geneSets` too",
        ));
    }
    enrichment::check(files, options)
}

fn check(inputs: &Inputs, options: &Options) -> Result<Needs> {
    let (genes, samples) = (inputs.matrix.rows(), inputs.matrix.columns());
    if samples > MAX_SAMPLES {
        let message = format!(
            "the matrix has {samples} samples, past xMotif's limit of {MAX_SAMPLES}; give it a subset"
        );
        return Err(Error::new(Code::LimitExceeded, message));
    }
    let plan = Plan::of(inputs, &mut options.clone())?;
    if let (Some(classes), Source::Search(_)) = (&plan.classes, &plan.source) {
        let is_alone = |class: usize| classes.iter().filter(|&&own| own == class).count() == 1;
        let alone: Vec<&String> = (0..)
            .zip(plan.class_names())
            .filter(|(class, _)| is_alone(*class))
            .map(|(_, name)| name)
            .collect();
        if !alone.is_empty() {
            let message = format!(
                "`classes` has one sample alone in {}; merge such a class with another, or remove its sample",
                some_of(alone)
            );
            return Err(Error::new(Code::UnsuitableData, message).for_option("classes"));
        }
    }
    let mut further = 0;
    for matrix in inputs.matrices.get("predict").into_iter().flatten() {
        rows_in(&plan.names, &matrix.names()?)?;
        further = further.max(4 * matrix.rows() * matrix.columns());
    }
    let kinds =
        BTreeSet::from_iter(inputs.matrix.row_stats()?.iter().map(|row| row.observed)).len();
    // As if one try in ten gave a motif of one gene in twenty.
    let motifs = options.value::<usize>("numberIterations") * (genes / 4 + 8 * samples);
    let search =
        16 * genes * samples + 4 * samples * samples * (kinds + 1) + 40_000 * kinds + motifs;
    Ok(Needs {
        bytes: check_files(&inputs.files, options)?
            + (4 * genes * samples + search + further) as u64,
        divisible_bytes: 0,
        runs: 0,
        bytes_per_thread: if options.value("leaveOneOut") { search as u64 } else { 0 },
    })
}

impl Plan {
    fn of(inputs: &Inputs, options: &mut Options) -> Result<Self> {
        let names = inputs.matrix.names()?;
        let known = Known::read(inputs, options, &names.samples)?;
        let classes = known.as_ref().map(|known| known.of_every(&names.samples)).transpose()?;
        for (name, is_asked) in [
            ("leaveOneOut", options.value("leaveOneOut")),
            ("predict", inputs.matrices.contains_key("predict")),
        ] {
            if is_asked && known.as_ref().is_none_or(|known| known.names().len() < 2) {
                return Err(Error::bad_option(
                    name,
                    format!(
                        "`{name}` uses the classifier, which needs `classes` with at least two classes"
                    ),
                ));
            }
        }
        let source = match inputs.read("motifs", |source| Loaded::read(source)?.joined(&names))? {
            Some(motifs) => Source::File(motifs),
            None => Source::Search(Settings::of(options, names.samples.len(), classes.as_deref())?),
        };
        Ok(Self { names, known, classes, source })
    }

    fn class_names(&self) -> &[String] {
        self.known.as_ref().map_or(&[], Known::names)
    }

    /// With the sample `out` left out, `values` and `classes` are those of the others.
    fn motifs(
        &self,
        out: Option<usize>,
        values: &Dense,
        classes: Option<&[usize]>,
        seed: u64,
        control: &Control,
    ) -> Result<Vec<Motif>> {
        let renumbered = |&sample: &usize| {
            (out != Some(sample)).then(|| sample - usize::from(out.is_some_and(|out| out < sample)))
        };
        match &self.source {
            Source::Search(settings) => search::find(
                values,
                classes,
                settings,
                &mut random_stream(seed, 0, out.map_or(0, |out| out + 1)),
                control,
            ),
            Source::File(motifs) => Ok(motifs
                .iter()
                .map(|motif| Motif {
                    samples: motif.samples.iter().filter_map(renumbered).collect(),
                    ..motif.clone()
                })
                .collect()),
        }
    }

    fn warn_of_small_seeds(&self, output: &mut Output) {
        let Source::Search(settings) = &self.source else { return };
        let pools = Pool::all(
            self.names.genes.len(),
            self.names.samples.len(),
            self.classes.as_deref(),
            settings,
        );
        let small = pools.iter().filter(|pool| pool.is_too_small && settings.by_ranks);
        let place = match &self.classes {
            _ if small.clone().count() == 0 => return,
            Some(classes) if settings.seeding.is_by_class() => format!(
                " from {}",
                some_of(small.map(|pool| &self.class_names()[classes[pool.samples[0]]]))
            ),
            _ => String::new(),
        };
        output.warnings.push(format!("Seeds{place} have too few samples for any gene to pass `pValueThreshold` by ranks; try `pValueMethod` ttest, or fewer genes."));
    }
}

fn run(work: &mut Work) -> Result<Findings> {
    let plan = Plan::of(work.inputs, &mut work.options)?;
    let (options, output) = (&work.options, &mut work.output);
    plan.known.iter().try_for_each(|known| known.report_unmatched(&plan.names.samples, output))?;
    plan.warn_of_small_seeds(output);
    let pages = Pages::read(&work.inputs.files, options, &plan.names, Background::Rows, output)?;
    let (values, seed) = (work.inputs.matrix.to_dense()?, options.value::<usize>("seed") as u64);
    let searched = if options.value("leaveOneOut") { 1.0 / values.columns() as f64 } else { 0.9 };
    let motifs = plan.motifs(
        None,
        &values,
        plan.classes.as_deref(),
        seed,
        &work.control.part(0.0, searched),
    )?;
    write_motifs(&motifs, &plan.names, &output.path("motifs.tsv")?)?;
    let classifier = Classifier::new(&motifs, &values, plan.classes.as_deref());
    let outcome = Outcome { plan: &plan, values: &values, motifs: &motifs, classifier };
    outcome.write(output)?;

    let verb = if matches!(plan.source, Source::File(_)) { "Loaded" } else { "Found" };
    let mut findings = Findings {
        answer: format!("{verb} {}.", counted(motifs.len(), "motif")),
        groups: outcome.groups(),
        ..Findings::default()
    };
    if let Some(classes) = &plan.classes {
        findings.answer +=
            &validate(&outcome, classes, options, &work.control.part(searched, 1.0), output)?;
    }
    for (number, matrix) in (1..).zip(work.inputs.matrices.get("predict").into_iter().flatten()) {
        findings.samples.extend(outcome.predict(number, matrix, output)?);
    }
    if !findings.samples.is_empty() {
        let count = |class: usize| {
            findings.samples.iter().filter(|sample| sample.cluster == Some(class)).count()
        };
        let classes = (1..)
            .zip(plan.class_names())
            .map(|(class, name)| format!("{} in class {class} ({name})", count(class)));
        let rest = findings.samples.iter().filter(|sample| sample.cluster.is_none()).count();
        let rest =
            if rest > 0 { format!(", and leaves {rest} unclassified") } else { String::new() };
        findings.answer += &format!(" Of the new samples it puts {}{rest}.", listed(classes));
    }
    if let Some(pages) = pages {
        output.report.heading("Functions");
        pages.write(&motifs, &outcome.classifier.0, plan.class_names(), output)?;
    }
    Ok(findings)
}

/// Gives the accuracy, as sentences to add to the answer.
fn validate(
    outcome: &Outcome,
    classes: &[usize],
    options: &Options,
    control: &Control,
    output: &mut Output,
) -> Result<String> {
    let Outcome { plan, values, classifier, .. } = outcome;
    let has_motif = |class: usize| classifier.0.iter().any(|pattern| pattern.class == Some(class));
    let bare: Vec<&String> = (0..)
        .zip(plan.class_names())
        .filter(|(class, _)| !has_motif(*class))
        .map(|(_, name)| name)
        .collect();
    if !bare.is_empty() {
        output.warnings.push(format!(
            "No motif is of the class {}, so the classifier never predicts it.",
            some_of(bare)
        ));
    }
    let own: Vec<_> = (0..values.columns())
        .map(|sample| classifier.predict(|gene| values[(gene, sample)]))
        .collect();
    let right = outcome.validate("self-validation.tsv", &own, output)?;
    output.report.heading("The classifier");
    output.report.paragraph(&format!(
        "A sample gets the class of its nearest motif. That is right for {right} training samples (`self-validation.tsv`), which flatters it."
    ));
    if classifier.0.is_empty() && !options.value::<bool>("leaveOneOut") {
        return Ok(" So there is no classifier.".to_owned());
    }
    if !options.value::<bool>("leaveOneOut") {
        return Ok(format!(" The classifier is right for {right} of its own training samples."));
    }
    if matches!(plan.source, Source::File(_)) {
        output.warnings.push("The loaded motifs were found with every sample, so the leave-one-out accuracy is optimistic.".to_owned());
    }
    let seed = options.value::<usize>("seed") as u64;
    let predictions = leave_one_out(values, classes, control, |out, values, classes, control| {
        plan.motifs(Some(out), values, Some(classes), seed, control)
    })?;
    let right = outcome.validate("leave-one-out.tsv", &predictions, output)?;
    output.report.paragraph(&format!(
        "With each sample left out in turn, it is right for {right} (`leave-one-out.tsv`)."
    ));
    Ok(format!(" The classifier is right for {right} samples when each is left out."))
}
