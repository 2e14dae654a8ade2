//! Where a run starts. Each start gives a block of L what it would give in one process.

use std::ops::Range;

use nalgebra::DVector;
use rand::Rng;

use super::factors::Factors;
use super::objective::Objective;
use super::problem::Problem;
use super::settings::{FitSettings, Run, Start, Zeros};
use super::sums::Sum;
use crate::kernel::Loss;
use crate::matrix::{Dense, leading_eigenpairs};
use crate::stats::random_stream;

/// This block of L and all of S, row by row.
struct Guess {
    long: Vec<f32>,
    short: Vec<f32>,
}

pub fn begin<'a>(problem: &'a Problem, settings: &FitSettings, run: Run) -> Factors<'a> {
    let guess = match &settings.start {
        Start::Random => uniform(problem, settings.seed, run),
        Start::Supplied { genes, samples } => supplied(problem, genes, samples),
        Start::Nndsvd(zeros) => {
            let mut guess = if problem.has_missing {
                nndsvd(&problem.filled_with_gene_means(), run)
            } else {
                nndsvd(problem, run)
            };
            let chances = uniform(problem, settings.seed, run);
            let is_multiplicative = settings.algorithm.is_multiplicative();
            fill_zeros(&mut guess.long, &chances.long, *zeros, is_multiplicative);
            fill_zeros(&mut guess.short, &chances.short, *zeros, is_multiplicative);
            guess
        }
    };
    let mut factors = guess.into_factors(problem, settings, problem.scale.sqrt(), run.threaded);
    if let Start::Random = settings.start {
        let total: f64 =
            factors.long_sums().iter().zip(factors.short_sums()).map(|(l, s)| l * s).sum();
        let scales = vec![(problem.cells() / total).sqrt() as f32; run.rank];
        factors.scale_long(&scales);
        factors.scale_short(&scales);
    }
    factors.balance_penalties();
    factors
}

/// Starts from W and H transposed. W is brought to mean 1.
pub fn at<'a>(
    problem: &'a Problem,
    settings: &FitSettings,
    [genes, samples]: [&Dense; 2],
    threaded: bool,
) -> Factors<'a> {
    supplied(problem, genes, samples).into_factors(problem, settings, mean_entry(genes), threaded)
}

impl Guess {
    /// The solvers' W times `w_unit` will be reported as W, so that is what the penalties are on.
    fn into_factors<'a>(
        self,
        problem: &'a Problem,
        settings: &FitSettings,
        w_unit: f64,
        threaded: bool,
    ) -> Factors<'a> {
        let FitSettings { algorithm, penalties, smoothing, .. } = *settings;
        let objective = Objective::new(problem, algorithm.loss(), penalties, w_unit);
        let rank = self.short.len() / problem.width();
        let mut factors = Factors::new(problem, objective, rank, threaded);
        factors.set_long_block(self.long);
        factors.set_short(self.short);
        if algorithm.smooths() {
            factors.smoothing = smoothing;
        }
        factors
    }
}

fn mean_entry(factor: &Dense) -> f64 {
    factor.column_sums().iter().sum::<f64>() / factor.values().len() as f64
}

/// Draws uniform entries. Each has its own place in the run's stream, so blocks do not change it.
fn uniform(problem: &Problem, seed: u64, run: Run) -> Guess {
    let mut stream = random_stream(seed, run.rank, run.number);
    let mut draw = |rows: Range<usize>| -> Vec<f32> {
        stream.set_word_pos((rows.start * run.rank) as u128);
        (0..rows.len() * run.rank)
            .map(|_| ((stream.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32)
            .collect()
    };
    let (width, block) = (problem.width(), &problem.block);
    Guess { long: draw(width + block.start..width + block.end), short: draw(0..width) }
}

fn supplied(problem: &Problem, genes: &Dense, samples: &Dense) -> Guess {
    let scaled_rows = |(factor, scale): (&Dense, f64), rows: &[usize]| {
        let entries = rows.iter().flat_map(|&row| factor.row(row));
        entries.map(|&entry| (f64::from(entry) * scale) as f32).collect()
    };
    // Whatever the units, W is brought to mean 1, and H to match.
    let mean = mean_entry(genes);
    let (long, short) = problem.oriented((genes, mean.recip()), (samples, mean / problem.scale));
    Guess {
        long: scaled_rows(long, problem.kept_in_block()),
        short: scaled_rows(short, &problem.short.kept),
    }
}

/// Each pair of singular vectors u and v gives a factor: their positive parts, or their negative
/// ones if those are larger.
fn nndsvd(problem: &Problem, run: Run) -> Guess {
    let (width, rank) = (problem.width(), run.rank);
    let mut probe = Factors::new(problem, Objective::unpenalised(Loss::Frobenius), 1, run.threaded);
    // Leaves V x in L, and gives V'V x.
    let times = |probe: &mut Factors, x: &DVector<f64>| {
        probe.short = x.iter().map(|&entry| entry as f32).collect();
        let totals = probe.sweep(&[Sum::Numerator], |panel| {
            panel.replace_long_by_product();
            panel.add_values_times_long();
        });
        DVector::from_vec(totals.numerator)
    };
    let pairs = leading_eigenpairs(width, rank, |x| times(&mut probe, x));
    let mut long = vec![0.0; problem.block.len() * rank];
    let mut short = vec![0.0; width * rank];
    for (a, (_, v)) in pairs.iter().enumerate() {
        times(&mut probe, v);
        // u carries the singular value.
        let (u, v) = (probe.long_block(), &probe.short);
        let mut u_squares = [squares_of_part(&u, 1.0), squares_of_part(&u, -1.0)];
        problem.comm.sum(&mut u_squares);
        let positive = (1.0, u_squares[0], squares_of_part(v, 1.0));
        let negative = (-1.0, u_squares[1], squares_of_part(v, -1.0));
        let weight = |(_, u_square, v_square): (f64, f64, f64)| u_square * v_square;
        let (sign, u_square, v_square) =
            if weight(negative) > weight(positive) { negative } else { positive };
        let size = (u_square * v_square).powf(0.25);
        for (factor, vector, square) in [(&mut long, &u, u_square), (&mut short, v, v_square)] {
            let scale = sign * size / square.sqrt().max(f64::MIN_POSITIVE);
            for (entry, &x) in factor.iter_mut().skip(a).step_by(rank).zip(vector) {
                *entry = (f64::from(x) * scale).max(0.0) as f32;
            }
        }
    }
    Guess { long, short }
}

/// Gives the sum of squares of the entries that have this sign.
fn squares_of_part(vector: &[f32], sign: f32) -> f64 {
    vector.iter().map(|&x| f64::from(sign * x).max(0.0).powi(2)).sum()
}

fn fill_zeros(entries: &mut [f32], chances: &[f32], zeros: Zeros, is_multiplicative: bool) {
    for (entry, chance) in entries.iter_mut().zip(chances) {
        if *entry < 1e-10 {
            *entry = match zeros {
                // A multiplicative update would never leave a zero.
                Zeros::Kept if !is_multiplicative => 0.0,
                Zeros::Kept | Zeros::Mean => 1.0,
                Zeros::Random => chance / 100.0,
            };
        }
    }
}
