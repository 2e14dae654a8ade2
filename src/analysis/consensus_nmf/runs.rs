//! The runs, as units for the executor. One start often misses a factor, so the closest fit wins.

use serde::{Deserialize, Serialize};

use super::sources::JoinedSource;
use crate::analysis::plan::Context;
use crate::comm::Comm;
use crate::error::Result;
use crate::executor::{DoUnit, SharedMatrix, Standing, Unit, Units};
use crate::kernel::Isa;
use crate::method::consensus_nmf::{ConsensusFit, ConsensusSettings, Source, fit};

#[derive(Serialize, Deserialize)]
pub struct Runs {
    /// Each source's matrix, with its column for each sample.
    sources: Vec<(SharedMatrix, Vec<usize>)>,
    settings: ConsensusSettings,
    isa: Isa,
}

impl Runs {
    pub fn new(
        joined: &[JoinedSource],
        settings: ConsensusSettings,
        context: &Context,
    ) -> Result<Self> {
        let mut sources = Vec::new();
        for source in joined {
            sources.push((context.share(&source.matrix)?, source.columns.clone()));
        }
        Ok(Self { sources, settings, isa: context.isa() })
    }
}

impl Units for Runs {
    const NOUNS: [&str; 2] = ["run", "runs"];
    type Task = usize;
    /// A run's digest is its objective.
    type Digest = f64;
    type Whole = ConsensusFit;

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let mut sources = Vec::new();
        for (matrix, columns) in &self.sources {
            let values = matrix.open()?.to_dense()?;
            let value = |i, j: usize| values[(i, columns[j])].into();
            sources.push(
                Source::from_fn(values.rows(), columns.len(), self.isa, value).with_unit_norm(),
            );
        }
        Ok(move |unit: Unit<usize>| {
            let progress = |done| unit.control.advance(done);
            let fit = fit(&sources, &self.settings, unit.task, unit.checkpoint, progress)?;
            Ok((fit.objective(), fit))
        })
    }

    fn standing(_: &usize, &cost: &f64) -> Option<Standing> {
        Some(Standing { contest: 0, cost })
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
    }
}
