//! Sample Classification (Brunet et al. 2004): the classes that many runs of NMF agree on.

use super::common::study::{Purpose, Study, StudyOptions, StudyPlan};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::listed;
use crate::error::Result;
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::nmf::{Keep, Survey};
use crate::options::Declared;

pub struct ClassificationPlan(StudyPlan);

impl Plan for ClassificationPlan {
    type Options = StudyOptions;
    type Computed = Study;
    const NAME: &str = "sample-classification";
    const TITLE: &str = "Sample Classification";
    const ABOUT: &str = "How many classes do the samples fall into, and which sample is in which?";
    const DECLARE: fn() -> Declared<StudyOptions> = || StudyOptions::declare(Purpose::Classes);
    const UNITS: &[UnitKind] = &[unit_kind::<Survey>()];

    fn new(matrix: &StoredMatrix, options: StudyOptions) -> Result<(Self, Needs)> {
        let (study, needs) = StudyPlan::new(matrix, options, Purpose::Classes)?;
        Ok((Self(study), needs))
    }

    fn compute(&self, context: &Context) -> Result<Study> {
        Study::compute(&self.0, Keep::default(), context)
    }

    fn options_used(&self, study: &Study) -> StudyOptions {
        study.options.clone()
    }

    fn present(&self, study: &Study, output: &mut Output) -> Result<Findings> {
        let findings =
            study.present(&self.0, output, |rank, output| study.enrich_markers(rank, output))?;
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
