//! Sample Classification (after Brunet et al. 2004): the classes that many runs of NMF agree on.

mod batches;
mod compute;
mod figures;
mod links;
mod methods;
mod nuisance;
mod wording;

use super::common::gene_list::ListedGenes;
use super::common::study::{Place, Purpose, StudyOptions, StudyPlan, matrix_bytes};
use super::listing::{Example, FileNotes, GroupWord, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::rounded;
use super::summary::Ranks;
use crate::error::{Error, Result};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Description, Names, StoredMatrix, Symbols};
use crate::method::classification::SampleSpace;
use crate::method::nmf::{MOST_DRAWN, Runs};
use crate::options::{Declared, InputFile, file, options, text};
use crate::preprocess::{BatchColumn, PrepareOptions};
use compute::Classified;

options! {
    pub struct ClassificationOptions() {
        study: StudyOptions = StudyOptions::declare(Purpose::Classes),
        preparing: PrepareOptions = PrepareOptions::declare(),
        /// The heading of a column of the sample sheet that holds batches, such as studies or days. Their
        /// effect is taken out before the fit.
        batch_column: Option<String> = text("batchColumn"),
        /// A list of genes, one a line, to leave out: by id or by symbol.
        drop_genes: Option<InputFile> = file("dropGenes"),
    }
}

pub struct ClassificationPlan {
    study: StudyPlan,
    preparing: PrepareOptions,
    batches: Option<BatchColumn>,
    drop_genes: Option<InputFile>,
    dropped: ListedGenes,
}

impl Plan for ClassificationPlan {
    type Options = ClassificationOptions;
    type Computed = Classified;
    const NAME: &str = "sample-classification";
    const TITLE: &str = "Sample Classification";
    const ABOUT: &str = "How many classes do the samples fall into, and which sample is in which?";
    const CAUTION: &str = "\
        The strongest structure is not always the one of interest: it can be a batch, the \
        sex or the quality of the samples. So read the markers, and compare the classes \
        with what you know of the samples.";
    const KEY_FIGURES: &[&str] = &["markers", "consensus"];
    const GROUP_WORD: GroupWord = GroupWord::CLASS;
    const MAIN_TABLES: &[&str] = &["clusters.tsv"];
    const QUESTION: Question = Question::Groups;
    const EXAMPLE: Example = Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv" };
    const FILES: FileNotes = &[
        ("genes-to-drop.txt", "The matrix's sex-linked genes and control probes."),
        ("agreement.tsv", "The samples, counted by known class and by the class that was found."),
        ("clusters.tsv", "Each sample's class, in the column cluster."),
        ("factors.tsv", "Each class's stability, and its numbers of samples and markers."),
        ("h.tsv", "H: how much of each class's profile each sample holds."),
        (
            "hazards.tsv",
            "How the share of each class goes with survival: its hazard ratio, with a 95% interval.",
        ),
        ("survival.tsv", "Each class's patients, events and median time."),
        ("top-genes.tsv", "The leading genes of each class."),
        ("w.tsv", "W: each gene's level in each class."),
        ("markers.tsv", "Each class's markers, the one with the highest contrast first."),
        ("noise.tsv", "The test of each rank's classes against one population."),
        ("samples.tsv", "Each sample's place in the map of the samples."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<ClassificationOptions> = ClassificationOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>()];

    fn new(matrix: &StoredMatrix, options: ClassificationOptions) -> Result<(Self, Needs)> {
        let ClassificationOptions { mut study, mut preparing, batch_column, drop_genes } = options;
        preparing.is_automatic &= !study.steps.change_values();
        preparing.check(matrix.description())?;
        let mut given = matrix.description().clone();
        if preparing.is_automatic {
            study.default_to_voting();
            given = Description { negative: 0, first_negative: None, first_missing: None, ..given };
        }
        let foreseen = study.steps.foresee(&given)?;
        let (study, mut needs) = StudyPlan::foreseeing(matrix, &foreseen, study, Purpose::Classes)?;
        // The test against noise is over before the matrix is loaded.
        needs.bytes += SampleSpace::bytes(&foreseen).saturating_sub(matrix_bytes(&foreseen));
        if preparing.is_automatic {
            // The runs take only the most variable genes, and the rest is streamed.
            let share = (MOST_DRAWN as f64 / foreseen.rows as f64).min(1.0);
            needs.divisible_bytes = 0;
            needs.bytes_per_run += (3.0 * share * matrix_bytes(&foreseen) as f64) as u64;
            needs.seconds *= share;
        }
        let Names { mut genes, mut samples } = matrix.names()?;
        if study.options.steps.transpose {
            std::mem::swap(&mut genes, &mut samples);
        }
        let symbols = Symbols::read([matrix])?;
        let dropped = ListedGenes::read(drop_genes.as_ref(), &genes, &symbols)?;
        if dropped.is_listed.iter().filter(|&&is_dropped| !is_dropped).count() < 2 {
            return Err(Error::bad_option(
                "dropGenes",
                "`dropGenes` leaves fewer than two genes; shorten that list",
            ));
        }
        let read = |heading: String| batches::read(&heading, &study.sheet, &preparing, &samples);
        let batches = batch_column.map(read).transpose()?;
        Ok((Self { study, preparing, batches, drop_genes, dropped }, needs))
    }

    fn outline(&self) -> String {
        self.study.scope.outline() + " It tests the classes against noise."
    }

    fn compute(&self, context: &Context) -> Result<Classified> {
        Classified::compute(self, context)
    }

    fn options_used(&self, found: &Classified) -> ClassificationOptions {
        ClassificationOptions {
            study: found.study.options.clone(),
            preparing: PrepareOptions { input: Some(found.kind), ..self.preparing },
            batch_column: self.batches.as_ref().map(|batches| batches.heading.clone()),
            drop_genes: self.drop_genes.clone(),
        }
    }

    fn methods(&self, found: &Classified, steps: &str) -> String {
        found.methods(steps)
    }

    fn present(&self, found: &Classified, output: &mut Output) -> Result<Findings> {
        let Classified { study, choice, .. } = found;
        let mut summary = Ranks {
            verdict: Some(choice.verdict),
            supported_ranks: Some(choice.supported.clone()),
            ..study.summary(found.reason())
        };
        for (rank, candidate) in summary.ranks.iter_mut().zip(&found.candidates) {
            rank.separation = Some(rounded(candidate.separation.score));
            rank.score = Some(rounded(candidate.score()));
            rank.class_stability = Some(rounded(candidate.stability));
        }
        study.present_overview(&self.study, &summary, output)?;
        found.warn(output)?;
        self.dropped.report_unmatched(output);
        let nuisances = nuisance::report(found, output)?;
        if let Some((batches, known)) = self.batches.as_ref().zip(study.sheet.classes.as_ref()) {
            output.warnings.extend(batches::confounding(batches, known));
        }
        write_test(found, output)?;
        figures::draw_ranks(study, output)?;
        let findings =
            study.present_ranks(summary, output, Place::AfterFactors, |rank, output| {
                let k = rank.survey.rank;
                let is_supported =
                    k == study.featured().survey.rank || choice.supported.contains(&k);
                figures::draw_classes(found, rank, is_supported, output)?;
                found.links[&k].write(k, output)?;
                study.enrich_markers(rank, output)
            })?;
        let removed = self.batches.as_ref().map(|batches| batches.heading.as_str());
        Ok(Findings { answer: found.answer(nuisances, removed) + &findings.answer, ..findings })
    }
}

fn write_test(found: &Classified, output: &Output) -> Result<()> {
    let header = ["rank", "withinShare", "expectedShare", "gain", "step", "standsOut"];
    let mut table = output.table("noise.tsv", header)?;
    for cut in found.test.iter().flat_map(|test| &test.cuts) {
        let [left, expected, gain, step] =
            [cut.left, cut.expected, cut.gain, cut.step].map(rounded);
        table.row(&[&cut.rank, &left, &expected, &gain, &step, &cut.stands_out()])?;
    }
    table.finish()
}
