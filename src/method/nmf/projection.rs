//! One new sample's column of H, with W held fixed. It does not depend on any other sample.

use nalgebra::{DMatrix, DVector};

use super::algorithm::Nnls;
use super::stop::ITERATIONS_PER_CHECK;
use crate::kernel::Loss;

pub struct Projection {
    pub weights: Vec<f64>,
    /// |v - W h| / |v| over the genes used.
    pub relative_error: f64,
    pub settled: bool,
}

/// Uses the genes that the sample has and the basis (genes x rank) knows. Gives none if those are
/// all zero.
pub fn project(
    basis: &DMatrix<f64>,
    sample: &[f32],
    loss: Loss,
    tolerance: f64,
    max_iterations: usize,
) -> Option<Projection> {
    let used: Vec<usize> =
        (0..sample.len()).filter(|&i| !sample[i].is_nan() && basis.row(i).sum() > 0.0).collect();
    let (w, v) = (
        basis.select_rows(&used),
        DVector::from_iterator(used.len(), used.iter().map(|&i| f64::from(sample[i]))),
    );
    if v.sum() <= 0.0 {
        return None;
    }
    let (h, settled) = match loss {
        Loss::Frobenius => {
            let mut h = DVector::zeros(w.ncols());
            Nnls::new(&w.tr_mul(&w)).improve(h.as_mut_slice(), w.tr_mul(&v).as_slice());
            (h, true)
        }
        Loss::KullbackLeibler => lower_divergence(&w, &v, tolerance, max_iterations),
    };
    Some(Projection {
        relative_error: (&v - &w * &h).norm() / v.norm(),
        weights: h.data.into(),
        settled,
    })
}

/// `h <- h * W'(v / Wh) / W'1`, from equal weights.
fn lower_divergence(
    w: &DMatrix<f64>,
    v: &DVector<f64>,
    tolerance: f64,
    max_iterations: usize,
) -> (DVector<f64>, bool) {
    let sums = w.row_sum_tr().map(|sum| sum.max(f64::MIN_POSITIVE));
    let (mut h, mut before) = (DVector::repeat(w.ncols(), 1.0), None);
    for iteration in 0..max_iterations {
        let fitted = w * &h;
        if iteration % ITERATIONS_PER_CHECK == 0 {
            let now =
                v.zip_map(&fitted, |v, p| if v > 0.0 { v * (v / p).ln() - v + p } else { p }).sum();
            let stalled =
                before.replace(now).is_some_and(|before| before - now <= tolerance * before);
            if stalled || now <= 1e-13 * v.sum() {
                return (h, true);
            }
        }
        let ratio = v.zip_map(&fitted, |v, p| if v > 0.0 { v / p } else { 0.0 });
        h = h.component_mul(&w.tr_mul(&ratio)).component_div(&sums);
    }
    (h, false)
}
