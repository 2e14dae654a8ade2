//! Sample Classification (Brunet et al. 2004): the classes that many runs of NMF agree on.

use super::common::study::{Purpose, Study, StudyOptions, StudyPlan};
use super::entry::Analysis;
use super::needs::Needs;
use super::output::Output;
use super::plan::{Context, Findings, Plan};
use super::prose::listed;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::nmf::{Keep, Survey};
use crate::options::Declared;

pub const ANALYSIS: Analysis = Analysis::new::<ClassificationPlan>(
    "sample-classification",
    "Sample Classification",
    "How many classes do the samples fall into, and which sample is in which?",
);

struct ClassificationPlan(StudyPlan);

impl Plan for ClassificationPlan {
    type Options = StudyOptions;
    type Computed = Study;
    const UNITS: &[UnitKind] = &[unit_kind::<Survey>()];

    fn declare() -> Declared<StudyOptions> {
        StudyOptions::declare(Purpose::Classes)
    }

    fn new(matrix: &StoredMatrix, options: StudyOptions) -> Result<Self> {
        StudyPlan::new(matrix, options, Purpose::Classes).map(Self)
    }

    fn needs(&self) -> Needs {
        self.0.needs
    }

    fn compute(&self, context: &Context) -> Result<Study> {
        Study::compute(&self.0, Keep::default(), context)
    }

    fn options_used(&self, study: &Study) -> StudyOptions {
        study.options.clone()
    }

    fn present(&self, study: &Study, output: &mut Output, control: &Control) -> Result<Findings> {
        let findings = study
            .present(&self.0, output, control, |rank, output| study.enrich_markers(rank, output))?;
        let answer = match study.recommended().and_then(|rank| rank.classes.as_ref()) {
            Some(classes) => {
                let sizes = listed(classes.sizes());
                format!("The samples fall into {} classes, of {sizes} samples.", classes.rank)
            }
            None => study.without_rank(),
        };
        Ok(Findings { answer, ..findings })
    }
}
