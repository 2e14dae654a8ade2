//! Sample Classification (Brunet et al. 2004): the classes that many runs of NMF agree on.

mod batches;
mod compute;
mod figures;
mod links;
mod wording;

use super::common::study::{Place, Purpose, StudyOptions, StudyPlan, matrix_bytes};
use super::listing::{Example, FileNotes, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::rounded;
use super::summary::Ranks;
use crate::error::Result;
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Description, StoredMatrix};
use crate::method::classification::SampleSpace;
use crate::method::nmf::Survey;
use crate::options::{Declared, options, text};
use crate::preprocess::{BatchColumn, PrepareOptions};
use compute::Classified;

options! {
    pub struct ClassificationOptions() {
        study: StudyOptions = StudyOptions::declare(Purpose::Classes),
        preparing: PrepareOptions = PrepareOptions::declare(),
        /// The heading of a column of the sample sheet that holds batches, such as studies or days. Their
        /// effect is taken out before the fit.
        batch_column: Option<String> = text("batchColumn"),
    }
}

pub struct ClassificationPlan {
    study: StudyPlan,
    preparing: PrepareOptions,
    batches: Option<BatchColumn>,
}

impl Plan for ClassificationPlan {
    type Options = ClassificationOptions;
    type Computed = Classified;
    const NAME: &str = "sample-classification";
    const TITLE: &str = "Sample Classification";
    const ABOUT: &str = "How many classes do the samples fall into, and which sample is in which?";
    const CAUTION: &str = "\
        The strongest structure is not always the one of interest: it can be a batch, the \
        sex or the quality of the samples. So read the markers, and compare the clusters \
        with what you know of the samples.";
    const KEY_FIGURES: &[&str] = &["markers", "consensus"];
    const QUESTION: Question = Question::Groups;
    const EXAMPLE: Example = Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv" };
    const FILES: FileNotes = &[
        ("noise.tsv", "The test of each rank's classes against one population."),
        ("samples.tsv", "Each sample's place in the map of the samples."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<ClassificationOptions> = ClassificationOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Survey>()];

    fn new(matrix: &StoredMatrix, options: ClassificationOptions) -> Result<(Self, Needs)> {
        let ClassificationOptions { study, mut preparing, batch_column } = options;
        preparing.is_automatic &= !study.steps.change_values();
        preparing.check(matrix.description())?;
        let mut given = matrix.description().clone();
        if preparing.is_automatic {
            given = Description { negative: 0, first_negative: None, ..given };
        }
        let foreseen = study.steps.foresee(&given)?;
        let (study, mut needs) = StudyPlan::foreseeing(matrix, &foreseen, study, Purpose::Classes)?;
        // The test against noise is over before the matrix is loaded.
        needs.bytes += SampleSpace::bytes(&foreseen).saturating_sub(matrix_bytes(&foreseen));
        if preparing.is_automatic {
            // One process works out W for all the genes.
            needs.bytes += matrix_bytes(&foreseen);
            needs.divisible_bytes = 0;
            // The runs take only the most variable genes.
            needs.seconds *= (1000.0 / foreseen.rows as f64).min(1.0);
        }
        let read = |heading: String| {
            let names = matrix.names()?;
            let samples = if study.options.steps.transpose { names.genes } else { names.samples };
            batches::read(&heading, &study.sheet, &preparing, &samples)
        };
        let batches = batch_column.map(read).transpose()?;
        Ok((Self { study, preparing, batches }, needs))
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
            preparing: PrepareOptions { input: Some(found.scale), ..self.preparing },
            batch_column: self.batches.as_ref().map(|batches| batches.heading.clone()),
        }
    }

    fn present(&self, found: &Classified, output: &mut Output) -> Result<Findings> {
        let Classified { study, choice, .. } = found;
        let mut summary = Ranks {
            verdict: Some(choice.verdict),
            supported_ranks: Some(choice.supported.clone()),
            ..study.summary(found.reason())
        };
        for (rank, candidate) in summary.ranks.iter_mut().zip(&found.candidates) {
            rank.separation = Some(rounded(candidate.separation.silhouette));
        }
        study.present_overview(&self.study, &summary, output)?;
        found.warn(output)?;
        if let Some((batches, known)) = self.batches.as_ref().zip(study.sheet.classes.as_ref()) {
            output.warnings.extend(batches::confounding(batches, known));
        }
        write_test(found, output)?;
        figures::draw_ranks(study, output)?;
        let findings =
            study.present_ranks(summary, output, Place::AfterFactors, |rank, output| {
                let k = rank.survey.rank;
                if k == study.featured().survey.rank || choice.supported.contains(&k) {
                    figures::draw_classes(found, rank, output)?;
                }
                found.links[&k].write(k, output)?;
                study.enrich_markers(rank, output)
            })?;
        let removed = self.batches.as_ref().map(|batches| batches.heading.as_str());
        Ok(Findings { answer: found.answer(removed), ..findings })
    }
}

fn write_test(found: &Classified, output: &Output) -> Result<()> {
    let header = ["rank", "withinShare", "expectedShare", "gain", "step", "standsOut"];
    let mut table = output.table("noise.tsv", header)?;
    for cut in found.test.iter().flat_map(|test| &test.cuts) {
        let [left, expected, gain, step] =
            [cut.left, cut.expected, cut.gain, cut.step].map(rounded);
        table.row(&[&cut.rank, &left, &expected, &gain, &step, &cut.is_supported()])?;
    }
    table.finish()
}
