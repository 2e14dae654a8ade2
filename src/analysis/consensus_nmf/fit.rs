//! Consensus NMF (Fogel and Young 2008): blocks A_b ~ W_b H that share their samples, and one H.
//!
//! Each block proposes its own H, and the next H is an NMF of those proposals. So a block has one
//! vote, whatever its size or scale. The rows of H have length 1.

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use crate::control::Control;
use crate::error::Result;
use crate::options::{Declaration, Options};
use crate::stats::random_stream;

type Matrix = DMatrix<f64>;

const STARTING_ROUNDS: usize = 100;

pub struct Settings {
    pub rank: usize,
    pub max_iterations: usize,
    pub tolerance: f64,
}

pub struct Fit {
    /// Of each block: its rows by the rank.
    pub w: Vec<Matrix>,
    /// The rank by the samples.
    pub h: Matrix,
    pub rounds: usize,
    pub settled: bool,
}

impl Settings {
    pub fn declarations() -> [Declaration; 2] {
        [
            Declaration::integer(
                "maxIterations",
                1,
                1_000_000,
                "The most rounds of the consensus.",
            )
            .or(60)
            .rare(),
            Declaration::number(
                "tolerance",
                0.0,
                1.0,
                "The consensus ends once no entry of H moves by more than this.",
            )
            .or(1e-6)
            .rare(),
        ]
    }

    pub fn of(options: &Options, rank: usize) -> Self {
        Self {
            rank,
            max_iterations: options.value("maxIterations"),
            tolerance: options.value("tolerance"),
        }
    }
}

impl Fit {
    /// The closest of `runs` fits, as one start often misses a factor.
    pub fn best_of(
        blocks: &[Matrix],
        settings: &Settings,
        runs: usize,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let mut best: Option<(f64, Self)> = None;
        for run in 0..runs {
            let control = control.part(run as f64 / runs as f64, (run + 1) as f64 / runs as f64);
            let fit =
                Self::of(blocks, settings, &mut random_stream(seed, settings.rank, run), &control)?;
            let error: f64 = fit.relative_errors(blocks).iter().map(|error| error * error).sum();
            best = best.filter(|best| best.0 <= error).or(Some((error, fit)));
        }
        Ok(best.expect("at least one run").1)
    }

    pub fn relative_errors(&self, blocks: &[Matrix]) -> Vec<f64> {
        self.w
            .iter()
            .zip(blocks)
            .map(|(w, block)| (w * &self.h - block).norm() / block.norm())
            .collect()
    }

    pub fn of(
        blocks: &[Matrix],
        settings: &Settings,
        random: &mut impl Rng,
        control: &Control,
    ) -> Result<Self> {
        let total = (STARTING_ROUNDS + settings.max_iterations) as f64;
        let report =
            |round: usize| control.report(round as f64 / total, "fitting the consensus NMF");
        let mut draw =
            |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.random_range(0.1..1.0));
        let mut w: Vec<Matrix> =
            blocks.iter().map(|block| draw(block.nrows(), settings.rank)).collect();
        let mut h = draw(settings.rank, blocks[0].ncols());
        // Plain NMF of the blocks stacked, without stacking them.
        for round in 0..STARTING_ROUNDS {
            report(round)?;
            w.iter_mut().zip(blocks).for_each(|(w, block)| update_w(w, block, &h));
            h = updated_h(&h, w.iter().zip(blocks));
        }
        for (factor, row) in h.row_iter().enumerate() {
            w.iter_mut().for_each(|w| w.column_mut(factor).scale_mut(row.norm()));
        }
        h = unit_rows(h);

        let mut mixes = vec![Matrix::identity(settings.rank, settings.rank); blocks.len()];
        let (mut rounds, mut settled) = (0, false);
        while rounds < settings.max_iterations && !settled {
            report(STARTING_ROUNDS + rounds)?;
            let mut proposals = Vec::new();
            for ((w, block), mix) in w.iter_mut().zip(blocks).zip(&mut mixes) {
                update_w(w, block, &h);
                let proposal = unit_rows(updated_h(&h, [(&*w, block)]));
                mix.fill_with_identity();
                update_w(mix, &proposal, &h);
                proposals.push(proposal);
            }
            let next = unit_rows(updated_h(&h, mixes.iter().zip(&proposals)));
            (rounds, settled) = (rounds + 1, (&next - &h).amax() <= settings.tolerance);
            h = next;
        }
        Ok(Self { w, h, rounds, settled })
    }
}

/// W <- W * (A H') / (W H H')
fn update_w(w: &mut Matrix, block: &Matrix, h: &Matrix) {
    let transposed = h.transpose();
    let below = &*w * (h * &transposed);
    multiply(w, &(block * transposed), &below);
}

/// H * (W'A) / (W'W H), with the pairs of W and A stacked.
fn updated_h<'a>(h: &Matrix, pairs: impl IntoIterator<Item = (&'a Matrix, &'a Matrix)>) -> Matrix {
    let (mut above, mut gram) =
        (Matrix::zeros(h.nrows(), h.ncols()), Matrix::zeros(h.nrows(), h.nrows()));
    for (w, block) in pairs {
        above.gemm_tr(1.0, w, block, 1.0);
        gram.gemm_tr(1.0, w, w, 1.0);
    }
    let mut next = h.clone();
    multiply(&mut next, &above, &(gram * h));
    next
}

fn multiply(factor: &mut Matrix, above: &Matrix, below: &Matrix) {
    for ((entry, above), below) in
        factor.as_mut_slice().iter_mut().zip(above.as_slice()).zip(below.as_slice())
    {
        // The floor keeps out denormal numbers, which are slow.
        *entry = (*entry * above / (below + 1e-12)).max(1e-100);
    }
}

fn unit_rows(mut h: Matrix) -> Matrix {
    h.row_iter_mut().for_each(|mut row| row.unscale_mut(row.norm()));
    h
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_that_no_block_tells_apart_alone_are_found_together() {
        let entry = |a, j| if j / 4 == a { 1.0 + j as f64 / 9.0 } else { 0.0 };
        let h = unit_rows(Matrix::from_fn(3, 12, entry));
        // In each block, one factor has the same genes as the middle one.
        let block = |rows, twin| {
            let is_own = |i, a| i % 3 == if a == twin { 1 } else { a };
            Matrix::from_fn(rows, 3, |i, a| if is_own(i, a) { (1 + i % 4) as f64 } else { 0.0 })
                * &h
        };
        let blocks = [block(30, 0), block(9, 2)];
        let settings = Settings { rank: 3, max_iterations: 300, tolerance: 1e-9 };
        let fit = Fit::best_of(&blocks, &settings, 10, 1, &Control::default()).unwrap();
        for row in (&h * fit.h.transpose()).row_iter() {
            assert!(row.max() > 0.99, "cosines {row}");
        }
        assert!(fit.relative_errors(&blocks).iter().all(|&error| error < 0.02));
    }
}
