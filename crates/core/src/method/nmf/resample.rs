//! What each run of a survey fits: the matrix itself, or a resample of its own.

use serde::{Deserialize, Serialize};

use super::gene_draws::GeneDraws;
use super::problem::{Problem, Side};
use super::settings::Run;
use crate::comm::Comm;
use crate::error::Result;
use crate::kernel::Isa;
use crate::matrix::{Dense, StoredMatrix};
use crate::stats::{poisson, random_stream};

/// This bit keeps a resample's random stream apart from that of the run's start.
const RESAMPLE_STREAM: usize = 1 << 30;

#[derive(Clone, Serialize, Deserialize)]
pub enum Resample {
    None,
    /// Each count is drawn anew, from a Poisson law around it, and multiplied by its sample's weight.
    Counts {
        weights: Vec<f64>,
    },
    Genes(GeneDraws),
}

/// What a process loads once, to make the problem of any run.
pub(super) enum Source<'a> {
    Whole(Box<Problem<'a>>),
    Counts { counts: Dense, weights: &'a [f64] },
    Genes { logs: Box<StoredMatrix>, draws: &'a GeneDraws },
}

impl Resample {
    pub(super) fn load<'a>(
        &'a self,
        matrix: &StoredMatrix,
        isa: Isa,
        comm: &'a dyn Comm,
    ) -> Result<Source<'a>> {
        Ok(match self {
            Self::None => Source::Whole(Box::new(Problem::load(matrix, isa, comm)?)),
            Self::Counts { weights } => Source::Counts { counts: matrix.to_dense()?, weights },
            Self::Genes(draws) => Source::Genes { logs: Box::new(matrix.clone()), draws },
        })
    }
}

pub(super) fn redrawn_counts(
    counts: &Dense,
    weights: &[f64],
    seed: u64,
    run: Run,
    isa: Isa,
) -> Problem<'static> {
    let mut random = random_stream(seed, run.rank, run.number | RESAMPLE_STREAM);
    let drawn = Dense::from_fn(counts.rows(), counts.columns(), |i, j| {
        (poisson(counts[(i, j)].into(), &mut random) * weights[j]) as f32
    });
    // A handful of mutations may all be drawn as none.
    let drawn = if drawn.values().iter().any(|&count| count > 0.0) { &drawn } else { counts };
    if drawn.rows() >= drawn.columns() {
        return Problem::from_fn(drawn.rows(), drawn.columns(), isa, |i, j| drawn[(i, j)].into());
    }
    // Only the long side's updates are vector loops, so the more numerous samples must be that side.
    let mut problem =
        Problem::from_fn(drawn.columns(), drawn.rows(), isa, |j, i| drawn[(i, j)].into());
    problem.gene_side = Side::Short;
    problem
}
