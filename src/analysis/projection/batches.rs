//! Batches of samples, as units for the executor. A sample's result does not depend on its batch.

use serde::{Deserialize, Serialize};

use crate::analysis::plan::Context;
use crate::comm::Comm;
use crate::error::Result;
use crate::executor::{DoUnit, SharedMatrix, Unit, Units, batches};
use crate::kernel::Isa;
use crate::matrix::StoredMatrix;
use crate::method::nmf::{Basis, Projection};

/// This many batches keep a cluster busy, and are few enough that saving them costs nothing.
const MOST_BATCHES: usize = 1024;

#[derive(Serialize, Deserialize)]
pub struct Batches {
    basis: Basis,
    isa: Isa,
    /// The matrix has a row for each sample.
    samples: SharedMatrix,
}

impl Batches {
    /// Projects every sample. One with too little on the basis's genes gives None.
    pub fn project(
        basis: Basis,
        samples: &StoredMatrix,
        context: &Context,
    ) -> Result<Vec<Option<Projection>>> {
        let tasks = batches(samples.rows(), MOST_BATCHES);
        let isa = context.isa();
        let units = Self { basis: basis.on(isa), isa, samples: context.share(samples)? };
        let finished = context.executor.run(&units, tasks, &context.control.part(0.0, 0.95))?;
        Ok(finished.digests.into_values().flatten().collect())
    }
}

impl Units for Batches {
    const NOUNS: [&str; 2] = ["batch of samples", "batches of samples"];
    type Task = (usize, usize);
    type Digest = Vec<Option<Projection>>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let samples = self.samples.open()?;
        Ok(move |unit: Unit<Self::Task>| {
            let (first, end) = unit.task;
            let mut fits = Vec::new();
            samples.scan(first..end, 0..samples.columns(), |_, values| {
                fits.push(self.basis.project(values));
                unit.control.check()
            })?;
            Ok((fits, ()))
        })
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
    }
}
