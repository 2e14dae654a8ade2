//! Where a run starts. Each start gives a block of L what it would give in one process.

use std::ops::Range;

use nalgebra::DVector;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::factors::Factors;
use super::problem::Side;
use super::{FitSettings, Problem, Run};
use crate::kernel::FLOOR;
use crate::matrix::{Dense, leading_eigenpairs};
use crate::stats::random_stream;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// Uniform on (0, 1], scaled so that the mean of W H is the mean of V.
    Random,
    /// From V's leading singular vectors (Boutsidis and Gallopoulos 2008).
    Nndsvd(Zeros),
    /// W and H transposed, for all of V's genes and samples. Neither is all zero.
    Supplied { genes: Dense, samples: Dense },
}

/// What becomes of the many zeros of NNDSVD.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Zeros {
    Kept,
    Mean,
    /// Uniform, up to a hundredth of the mean.
    Random,
}

pub fn begin<'a>(problem: &'a Problem, settings: &FitSettings, run: Run) -> Factors<'a> {
    let draw = || uniform(problem, settings.seed, run);
    let [long, short] = match &settings.start {
        Start::Random => draw(),
        Start::Supplied { genes, samples } => supplied(problem, genes, samples),
        &Start::Nndsvd(zeros) => {
            let mut factors = match problem.has_missing {
                true => nndsvd(&problem.filled_with_gene_means(), run),
                false => nndsvd(problem, run),
            };
            // A multiplicative update would never leave a zero.
            let zeros = if zeros == Zeros::Kept && settings.algorithm.is_multiplicative() {
                Zeros::Mean
            } else {
                zeros
            };
            for (entry, chance) in factors
                .iter_mut()
                .flatten()
                .zip(draw().concat())
                .filter(|(entry, _)| **entry < 1e-10)
            {
                *entry = [0.0, 1.0, chance / 100.0][zeros as usize];
            }
            factors
        }
    };
    let floored = |values: Vec<f32>| values.into_iter().map(|entry| entry.max(FLOOR));
    let mut factors = Factors::new(problem, floored(short).collect(), run.threaded);
    factors.set_long_block(floored(long));
    if let Start::Random = settings.start {
        let total: f64 =
            factors.long_sums().iter().zip(factors.short_sums()).map(|(l, s)| l * s).sum();
        let scales = vec![(problem.cells() / total).sqrt() as f32; run.rank];
        factors.scale_long(&scales);
        factors.scale_short(&scales);
    }
    factors
}

/// This block of L and all of S, row by row.
type Pair = [Vec<f32>; 2];

/// Each entry has its own place in the run's stream.
fn uniform(problem: &Problem, seed: u64, run: Run) -> Pair {
    let mut stream = random_stream(seed, run.rank, run.number);
    let mut draw = |rows: Range<usize>| -> Vec<f32> {
        stream.set_word_pos((rows.start * run.rank) as u128);
        (0..rows.len() * run.rank)
            .map(|_| ((stream.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32)
            .collect()
    };
    let width = problem.width();
    [draw(width + problem.block.start..width + problem.block.end), draw(0..width)]
}

fn supplied(problem: &Problem, genes: &Dense, samples: &Dense) -> Pair {
    // Whatever the units, W is brought to mean 1, and H to match.
    let mean = genes.column_sums().iter().sum::<f64>() / genes.values().len() as f64;
    let mut sides = [(genes, mean.recip()), (samples, mean / problem.scale)];
    if !problem.genes_are_long {
        sides.reverse();
    }
    let rows = |side: &Side, part: Range<usize>, (factor, scale): (&Dense, f64)| {
        side.kept[part]
            .iter()
            .flat_map(|&at| factor.row(at))
            .map(|&x| (f64::from(x) * scale) as f32)
            .collect()
    };
    [
        rows(&problem.long, problem.block.clone(), sides[0]),
        rows(&problem.short, 0..problem.width(), sides[1]),
    ]
}

/// Each pair of singular vectors u and v gives a factor: their positive parts, or their negative
/// ones if those are larger.
fn nndsvd(problem: &Problem, run: Run) -> Pair {
    let (width, rank) = (problem.width(), run.rank);
    let mut probe = Factors::new(problem, vec![0.0; width], run.threaded);
    // Leaves V x in L, and gives V'V x.
    let times = |probe: &mut Factors, x: &DVector<f64>| {
        probe.short = x.iter().map(|&entry| entry as f32).collect();
        let totals = probe.sweep(width, |panel| {
            panel.replace_long_by_product();
            panel.add_values_times_long();
        });
        DVector::from_vec(totals.sums)
    };
    let pairs = leading_eigenpairs(width, rank, |x| times(&mut probe, x));
    let mut factors = [vec![0.0; problem.block.len() * rank], vec![0.0; width * rank]];
    for (a, (_, v)) in pairs.iter().enumerate() {
        times(&mut probe, v);
        // u carries the singular value.
        let vectors = [probe.long_block(), probe.short.clone()];
        let squares = |vector: &[f32]| {
            [1.0, -1.0].map(|sign| {
                vector.iter().map(|&x| f64::from(sign * x).max(0.0).powi(2)).sum::<f64>()
            })
        };
        let (mut long, short) = (squares(&vectors[0]), squares(&vectors[1]));
        problem.comm.sum(&mut long);
        let side = usize::from(long[1] * short[1] > long[0] * short[0]);
        let size = (long[side] * short[side]).powf(0.25);
        for ((factor, vector), square) in
            factors.iter_mut().zip(&vectors).zip([long[side], short[side]])
        {
            let scale = [1.0, -1.0][side] * size / square.sqrt().max(f64::MIN_POSITIVE);
            for (entry, &x) in factor.iter_mut().skip(a).step_by(rank).zip(vector) {
                *entry = (f64::from(x) * scale).max(0.0) as f32;
            }
        }
    }
    factors
}
