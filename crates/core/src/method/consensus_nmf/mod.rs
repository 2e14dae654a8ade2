//! Consensus NMF (Fogel and Young 2008): sources V_b ~ W_b H that share their samples, and one H.
//!
//! Each source proposes its own H, and the next H is an NMF of those proposals. So a source has one
//! vote, whatever its size or scale. The rows of H have length 1. The updates are those of `nmf`
//! for the squared error, with W_b as L and H' as S.

mod support;
#[cfg(test)]
mod tests;

use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::nmf::{
    Factors, HalfSteps, LeastSquares, NormalEquations, Objective, Penalty, Problem, unfloored,
};
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::kernel::{FLOOR, Isa, Loss, Strip};
use crate::matrix::Dense;
use crate::stats::{Markers, random_stream};
pub use support::{LEAST_SAMPLES, SampleSimilarities, SourceSupport, Standing, p_of_agreement};

type Matrix = DMatrix<f64>;

/// H starts from this many iterations of plain NMF on the stacked sources.
const STARTING_ROUNDS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsensusSettings {
    pub rank: usize,
    /// The most rounds of the consensus, after the start.
    pub max_iterations: usize,
    /// A run ends once no entry of H moves by more than this in a round.
    pub tolerance: f64,
    pub seed: u64,
}

pub struct Source {
    problem: Problem<'static>,
    /// The weight of this source's squared error, on its scaled values, in the starting rounds.
    weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsensusFit {
    /// Each source's W in its own units, genes x rank.
    pub genes: Vec<Dense>,
    /// H transposed, samples x rank.
    pub samples: Dense,
    /// Each source's |V_b - W_b H| / |V_b|.
    pub relative_errors: Vec<f64>,
    pub rounds: usize,
    pub settled: bool,
}

impl Source {
    /// Makes a source in which no value is missing or negative, and not all are zero.
    pub fn from_fn(
        genes: usize,
        samples: usize,
        isa: Isa,
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let problem = Problem::from_fn(genes, samples, isa, value);
        Self { weight: problem.scale.powi(2), problem }
    }

    /// Weighs the source as if its sum of squares were 1, so that it cannot rule the start by its
    /// units or its size.
    pub fn with_unit_norm(self) -> Self {
        Self { weight: self.problem.scale.powi(2) / self.problem.sum_of_squares, ..self }
    }
}

impl ConsensusFit {
    /// Finds the markers of each source.
    pub fn markers(&self) -> Vec<Markers> {
        // Unit sums would magnify a factor that a source lacks; H makes the weights comparable.
        let markers = |w: &Dense| {
            let mean_sum = w.column_sums().iter().sum::<f64>() / w.columns() as f64;
            Markers::of(&w.map(|_, weight| weight / mean_sum))
        };
        self.genes.iter().map(markers).collect()
    }

    /// Gives the sum of the squared relative errors, by which runs are compared.
    pub fn objective(&self) -> f64 {
        self.relative_errors.iter().map(|error| error * error).sum()
    }
}

/// Does the run of that number, from 0, on one thread. `progress` hears the fraction that is done,
/// and ends the run by failing.
pub fn fit(
    sources: &[Source],
    settings: &ConsensusSettings,
    run: usize,
    checkpoint: &Checkpoint,
    mut progress: impl FnMut(f64) -> Result<()>,
) -> Result<ConsensusFit> {
    let most_rounds = STARTING_ROUNDS + settings.max_iterations;
    let (mut parts, mut h) = random_start(sources, settings, run);
    let mut done = 0;
    let mut settled = false;
    if let Some((rounds, (longs, saved_h))) = checkpoint.load::<(Vec<Vec<Strip>>, Matrix)>() {
        for (part, long) in parts.iter_mut().zip(longs) {
            part.long = long;
        }
        done = rounds;
        h = saved_h;
    }
    while done < most_rounds && !settled {
        checkpoint.offer(done, &(Vec::from_iter(parts.iter().map(|part| &part.long)), &h))?;
        progress(done as f64 / most_rounds as f64)?;
        if done < STARTING_ROUNDS {
            update_stacked(sources, &mut parts, &mut h);
        } else {
            let proposals: Vec<Matrix> = parts.iter_mut().map(|part| propose(part, &h)).collect();
            let next = consensus(&proposals, &h);
            settled = (&next - &h).amax() <= settings.tolerance;
            h = next;
        }
        done += 1;
        if done == STARTING_ROUNDS {
            let lengths: Vec<f32> = h.row_iter().map(|row| row.norm() as f32).collect();
            for part in &mut parts {
                part.scale_long(&lengths);
            }
            h = unit_rows(h);
        }
    }

    let rounds = done - STARTING_ROUNDS;
    let (mut genes, mut relative_errors) = (Vec::new(), Vec::new());
    for part in &mut parts {
        part.set_short(narrow(&h));
        relative_errors.push(part.relative_error());
        let w = Dense::new(settings.rank, part.long_block());
        genes.push(w.map(|_, entry| unfloored(entry) * part.problem.scale));
    }
    let samples = Dense::new(settings.rank, narrow(&h).collect());
    Ok(ConsensusFit { genes, samples, relative_errors, rounds, settled })
}

/// Draws each source's W, and H.
fn random_start<'a>(
    sources: &'a [Source],
    settings: &ConsensusSettings,
    run: usize,
) -> (Vec<Factors<'a>>, Matrix) {
    let mut random = random_stream(settings.seed, settings.rank, run);
    let mut draw =
        |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.random_range(0.1..1.0));
    let mut parts = Vec::new();
    for Source { problem, .. } in sources {
        let objective = Objective::unpenalised(Loss::Frobenius);
        let mut part = Factors::new(problem, objective, settings.rank, false);
        part.set_long_block(narrow(&draw(problem.length(), settings.rank).transpose()));
        parts.push(part);
    }
    (parts, draw(settings.rank, sources[0].problem.width()))
}

/// Does an iteration of plain NMF of the sources stacked, without stacking them.
fn update_stacked(sources: &[Source], parts: &mut [Factors], h: &mut Matrix) {
    let (rank, samples) = h.shape();
    let total_weight: f64 = sources.iter().map(|source| source.weight).sum();
    let mut stacked =
        NormalEquations { products: Matrix::zeros(rank, samples), gram: Matrix::zeros(rank, rank) };
    for (source, part) in sources.iter().zip(parts) {
        let (equations, share) = (update_w(part, h), source.weight / total_weight);
        stacked.products += equations.products * share;
        stacked.gram += equations.gram * share;
    }
    update_h(h, &stacked);
}

/// Updates a source's W, and gives the H that it alone would go on to.
fn propose(part: &mut Factors, h: &Matrix) -> Matrix {
    let mut proposal = h.clone();
    update_h(&mut proposal, &update_w(part, h));
    unit_rows(proposal)
}

/// Does an iteration of NMF of the proposals stacked, from H and identities. Those stay diagonal,
/// so it comes to a sum of the proposals for each row of H, each weighted by its cosine with that
/// row.
fn consensus(proposals: &[Matrix], h: &Matrix) -> Matrix {
    let mut next = Matrix::zeros(h.nrows(), h.ncols());
    for proposal in proposals {
        for (a, mut row) in next.row_iter_mut().enumerate() {
            let cosine = proposal.row(a).dot(&h.row(a));
            row.zip_apply(&proposal.row(a), |sum, entry| *sum += cosine * entry);
        }
    }
    unit_rows(next)
}

/// Updates a source's W, and gives the sums for H from the same pass.
fn update_w(part: &mut Factors, h: &Matrix) -> NormalEquations {
    part.set_short(narrow(h));
    let totals = LeastSquares::multiplicative(part).fused_pass(part);
    NormalEquations::of(&totals, h.nrows())
}

/// Updates H. An entry that was 0 can come back from the floor; one that ends under it is 0.
fn update_h(h: &mut Matrix, equations: &NormalEquations) {
    h.apply(|entry| *entry = entry.max(FLOOR.into()));
    equations.multiply(h, Penalty::default());
    h.apply(|entry| *entry = unfloored(*entry));
}

fn unit_rows(mut h: Matrix) -> Matrix {
    for mut row in h.row_iter_mut() {
        row.unscale_mut(row.norm().max(f64::MIN_POSITIVE));
    }
    h
}

/// Gives the entries as f32, column by column.
fn narrow(matrix: &Matrix) -> impl Iterator<Item = f32> {
    matrix.as_slice().iter().map(|&entry| entry as f32)
}
