//! The runs, as units for the executor. One start often misses a factor, so the closest fit wins.

use serde::{Deserialize, Serialize};

use super::prepare::PreparedSource;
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
        prepared: &[PreparedSource],
        settings: ConsensusSettings,
        context: &Context,
    ) -> Result<Self> {
        let mut sources = Vec::new();
        for (source, prepared) in joined.iter().zip(prepared) {
            sources.push((context.share(prepared.fitted())?, source.columns.clone()));
        }
        Ok(Self { sources, settings, isa: context.isa() })
    }
}

impl Units for Runs {
    const NOUNS: [&str; 2] = ["run", "runs"];
    /// A rank, and the number of a run.
    type Task = (usize, usize);
    /// A run's digest is its objective, and each sample's cluster.
    type Digest = (f64, Vec<Option<usize>>);
    type Whole = ConsensusFit;

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let mut sources = Vec::new();
        for (matrix, columns) in &self.sources {
            let matrix = matrix.open()?;
            let (values, genes) = (matrix.to_dense()?, matrix.row_stats()?);
            // A missing cell counts as its gene's mean.
            let value = |i: usize, j: usize| match values[(i, columns[j])] {
                value if !value.is_nan() => value.into(),
                _ => genes[i].mean().max(0.0),
            };
            sources.push(
                Source::from_fn(values.rows(), columns.len(), self.isa, value).with_unit_norm(),
            );
        }
        Ok(move |unit: Unit<Self::Task>| {
            let progress = |done| unit.control.advance(done);
            let (rank, run) = unit.task;
            let fit = fit(
                &sources,
                &ConsensusSettings { rank, ..self.settings },
                run,
                unit.checkpoint,
                progress,
            )?;
            Ok(((fit.objective(), fit.samples.leading_columns()), fit))
        })
    }

    fn standing(&(rank, _): &Self::Task, &(cost, _): &Self::Digest) -> Option<Standing> {
        Some(Standing { contest: rank, cost })
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
    }
}
