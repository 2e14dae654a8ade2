//! Are the samples more than one population? A rotation test.
//!
//! Write the centred samples as U S V'. For one normal population, whatever its genes' covariance,
//! U is a uniformly random frame. So the samples' tree, by Ward's method, is set against the trees
//! of random frames with the same S. The frames are fixed, so that no seed changes a verdict.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::sample_space::SampleSpace;
use crate::control::Control;
use crate::error::Result;
use crate::stats::{mean_and_deviation, random_stream};

/// The p-value is of the ranks from 2 to this, whichever are fitted.
pub const TESTED_RANKS: usize = 8;
/// With the samples' own frame these make 400, so the least p is 0.0025.
const FRAMES: usize = 399;

pub struct RotationTest {
    /// The chance that one population is cut as well, at the best of the tested ranks.
    pub p: f64,
    /// They run from rank 2 up, as far as classes of two allow.
    pub cuts: Vec<Cut>,
}

/// The tree, cut into `rank` groups.
#[derive(Clone, Copy)]
pub struct Cut {
    pub rank: usize,
    /// The share of the sum of squares that is left within the groups.
    pub left: f64,
    /// The frames' geometric mean of that.
    pub expected: f64,
    /// How much more the last split takes away than in the frames, in their standard deviations.
    pub gain: f64,
    /// How many times as much it takes away as the next split. Near 1, the cut is arbitrary.
    pub step: f64,
}

impl RotationTest {
    /// It cuts well past the `highest` rank that was fitted. None if the samples are too few for
    /// two classes, or all alike.
    pub fn of(space: &SampleSpace, highest: usize, control: &Control) -> Result<Option<Self>> {
        let points = space.typical_points();
        let highest = (highest + 1).max(2 * TESTED_RANKS).min(space.typical / 2);
        if highest < 2 || points.is_empty() {
            return Ok(None);
        }
        let sizes: Vec<f64> = points.column_iter().map(|column| column.norm()).collect();
        let tree = |frame: usize| {
            control.check()?;
            let points = if frame == 0 { &points } else { &rotated(space, &sizes, frame) };
            Ok(logs_left(points, highest + 1))
        };
        // The samples' own tree is the first, and is treated like the rest.
        let trees: Vec<Vec<f64>> = (0..=FRAMES).into_par_iter().map(tree).collect::<Result<_>>()?;

        let mut best = vec![f64::MIN; trees.len()];
        for rank in 2..=highest.min(TESTED_RANKS) {
            let tightness = standardised(trees.iter().map(|left| -left[rank - 1]));
            for (best, tightness) in best.iter_mut().zip(tightness) {
                *best = best.max(tightness);
            }
        }
        let as_tight = best.iter().filter(|&&other| other >= best[0]).count();

        let cut = |rank: usize| {
            let [before, left, after] = [rank - 2, rank - 1, rank].map(|at| trees[0][at].exp());
            let frames = trees[1..].iter().map(|left| left[rank - 1]);
            Cut {
                rank,
                left,
                expected: mean_and_deviation(frames).0.exp(),
                gain: standardised(trees.iter().map(|left| left[rank - 2] - left[rank - 1]))[0],
                step: (before - left) / (left - after).max(LEAST_LEFT),
            }
        };
        let p = as_tight as f64 / trees.len() as f64;
        Ok(Some(Self { p, cuts: (2..=highest).map(cut).collect() }))
    }

    /// Whether no frame came near, so that the true chance may be far smaller.
    pub fn is_at_limit(&self) -> bool {
        self.p * (FRAMES as f64) < 1.0
    }

    /// The most that a tested cut leaves less than the frames do, as a share of theirs.
    pub fn tightening(&self) -> f64 {
        let tested = self.cuts.iter().take_while(|cut| cut.rank <= TESTED_RANKS);
        tested.map(|cut| 1.0 - cut.left / cut.expected).fold(0.0, f64::max)
    }

    pub fn cut(&self, rank: usize) -> Option<Cut> {
        self.cuts.get(rank.checked_sub(2)?).copied()
    }
}

/// Less than this share of the sum of squares is rounding.
const LEAST_LEFT: f64 = 1e-6;

fn rotated(space: &SampleSpace, sizes: &[f64], frame: usize) -> DMatrix<f64> {
    let mut random = random_stream(0, 0, frame);
    let mut normal =
        DMatrix::from_fn(space.typical, sizes.len(), |_, _| random.sample(StandardNormal));
    space.batches.centre(&mut normal);
    let mut points = normal.qr().q();
    for (mut column, &size) in points.column_iter_mut().zip(sizes) {
        column *= size;
    }
    points
}

/// For 1 to `most` groups of Ward's tree, the logarithm of the share of squares within them.
fn logs_left(points: &DMatrix<f64>, most: usize) -> Vec<f64> {
    let count = points.nrows();
    let products = points * points.transpose();
    let squares = products.diagonal();
    let mut distances = Vec::with_capacity(count * (count - 1) / 2);
    for (i, column) in products.column_iter().enumerate() {
        let square = |j: usize| (squares[i] + squares[j] - 2.0 * column[j]).max(0.0);
        distances.extend((i + 1..count).map(|j| square(j).sqrt() as f32));
    }
    let tree = kodama::linkage(&mut distances, count, kodama::Method::Ward);
    let costs: Vec<f64> =
        tree.steps().iter().map(|step| f64::from(step.dissimilarity).powi(2)).collect();
    let total: f64 = costs.iter().sum();
    let left = |groups: usize| costs[..count - groups].iter().sum::<f64>() / total;
    (1..=most).map(|groups| left(groups).max(LEAST_LEFT).ln()).collect()
}

fn standardised(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let (mean, deviation) = mean_and_deviation(values.clone());
    values.map(|value| (value - mean) / deviation.max(1e-9)).collect()
}
