//! The assignment of each sample, as units for the executor.

use serde::{Deserialize, Serialize};

use super::exposures::Exposures;
use crate::analysis::plan::Context;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Unit, Units, batches};
use crate::method::signatures::{Assignment, Cohort, Tumours};

/// A false signature gains this much in a fit about once in six thousand times.
pub const USUAL_PENALTY: f64 = 6.5;
/// The samples are split into at most this many units of work, since each unit is saved.
const MOST_BATCHES: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Assignments {
    pub tumours: Tumours,
    /// Without a cohort, each sample is assigned by its counts alone.
    pub cohort: Option<Cohort>,
}

impl Assignments {
    pub fn run(&self, context: &Context, control: &Control) -> Result<Exposures> {
        let tasks = batches(self.tumours.opportunities.len(), MOST_BATCHES);
        let done = context.executor.run(self, tasks, control)?;
        Ok(Exposures(done.digests.into_values().flatten().collect()))
    }
}

impl Units for Assignments {
    const NOUNS: [&str; 2] = ["batch of samples", "batches of samples"];
    type Task = (usize, usize);
    type Digest = Vec<Option<Assignment>>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        Ok(move |unit: Unit<Self::Task>| {
            let assign = |sample: usize| {
                unit.control.check()?;
                Ok(match &self.cohort {
                    Some(cohort) => cohort.assign(&self.tumours, sample),
                    None => self.tumours.assign_alone(sample, USUAL_PENALTY),
                })
            };
            Ok(((unit.task.0..unit.task.1).map(assign).collect::<Result<_>>()?, ()))
        })
    }

    /// One job may assign several sets of signatures.
    fn variant(&self) -> String {
        format!("{} {:?}", self.cohort.is_some(), self.tumours.signatures().as_slice())
    }
}
