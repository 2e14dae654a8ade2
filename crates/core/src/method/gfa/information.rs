//! The conditional precision of a sample's dense scores: P = I + W' tau W, over the features that
//! it has.
//!
//! Few cells are missing as a rule, so P is that of all features, less its gaps' share. The sums
//! are in f64, since one feature that a sample lacks may outweigh all that it has.

use nalgebra::{Cholesky, DMatrix, Dyn};
use pulp::{Arch, Simd, WithSimd};

use super::data::{Layout, Pattern};
use super::mode::{Mode, factorised};

/// Rows and columns are padded to a multiple of this, so that no loop has a remainder.
const OCTET: usize = 8;
/// So many features share a pass over the sums.
const BATCH: usize = 32;

pub struct Information<'a> {
    layout: &'a Layout,
    count: usize,
    padded: usize,
    /// sqrt(tau) w, feature by feature.
    loadings: Vec<f32>,
    /// W' tau W of all features, by columns. Only the lower triangle is whole.
    whole: Vec<f64>,
}

impl<'a> Information<'a> {
    pub fn of(mode: &Mode<'a>) -> Self {
        let (layout, count) = (mode.layout, mode.factors.len());
        let padded = count.max(1).next_multiple_of(OCTET);
        let mut loadings = vec![0.0; layout.features() * padded];
        for (d, (row, tau)) in loadings.chunks_exact_mut(padded).zip(&mode.tau).enumerate() {
            let root = tau.sqrt();
            row.iter_mut().zip(&mode.factors).for_each(|(entry, own)| *entry = root * own.w[d]);
        }
        let mut information = Self { layout, count, padded, loadings, whole: Vec::new() };
        information.whole = information.of_features(&Vec::from_iter(0..layout.features() as u32));
        information
    }

    /// For each pattern of missing cells.
    pub fn precisions(&self) -> impl Iterator<Item = Cholesky<f64, Dyn>> {
        self.layout.patterns.iter().map(|pattern| {
            let sums = self.of_pattern(pattern);
            factorised(DMatrix::from_fn(self.count, self.count, |j, k| {
                sums[j.min(k) * self.padded + j.max(k)] + f64::from(j == k)
            }))
        })
    }

    fn of_pattern(&self, Pattern { gaps, .. }: &Pattern) -> Vec<f64> {
        if 2 * gaps.len() <= self.layout.features() {
            let lost = self.of_features(gaps);
            return self.whole.iter().zip(lost).map(|(whole, lost)| whole - lost).collect();
        }
        let mut gaps = gaps.iter().peekable();
        let observed = (0..self.layout.features() as u32).filter(|d| gaps.next_if_eq(&d).is_none());
        self.of_features(&Vec::from_iter(observed))
    }

    fn of_features(&self, features: &[u32]) -> Vec<f64> {
        Arch::new().dispatch(Products { information: self, features })
    }
}

/// The sum of w w' over some features.
struct Products<'a> {
    information: &'a Information<'a>,
    features: &'a [u32],
}

impl WithSimd for Products<'_> {
    type Output = Vec<f64>;

    /// Each sum takes its terms in order and unfused, so all instruction sets give the same digits.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Information { count, padded, ref loadings, .. } = *self.information;
        let mut sums = vec![0.0; padded * padded];
        let mut rows = Vec::with_capacity(BATCH * padded);
        for batch in self.features.chunks(BATCH) {
            rows.clear();
            for &d in batch {
                for octet in loadings[d as usize * padded..][..padded].as_chunks::<OCTET>().0 {
                    rows.extend_from_slice(&octet.map(f64::from));
                }
            }
            for k in (0..count).step_by(OCTET) {
                for j in (k..count).step_by(S::F64_LANES) {
                    let mut block = [simd.splat_f64s(0.0); OCTET];
                    for row in rows.chunks_exact(padded) {
                        let lanes = S::as_simd_f64s(&row[j..][..S::F64_LANES]).0[0];
                        for (sum, &weight) in block.iter_mut().zip(&row[k..][..OCTET]) {
                            *sum =
                                simd.add_f64s(*sum, simd.mul_f64s(lanes, simd.splat_f64s(weight)));
                        }
                    }
                    for (column, block) in (k..).zip(block) {
                        let sum = &mut S::as_mut_simd_f64s(&mut sums[column * padded + j..]).0[0];
                        *sum = simd.add_f64s(*sum, block);
                    }
                }
            }
        }
        sums
    }
}
