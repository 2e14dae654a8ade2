//! A found signature as a mixture of a few known ones, or as a new one.
//!
//! Among many signatures, some mixture resembles almost anything. So the catalogue itself shows
//! what chance gives: each of its signatures is written as a mixture of the others.

use nalgebra::{DMatrix, DVector};

use super::selection::{Quadratic, Subset};
use crate::matrix::Dense;
use crate::stats::{drawn_at_most, unit_columns};

/// A mixture of more could not be told from chance in a catalogue of COSMIC's size.
const MOST_PARTS: usize = 3;
/// Each further part must cut the squared error by this factor. In COSMIC's substitutions, a second
/// part does so by chance for about one signature in eight.
const PRICE_OF_PART: f64 = 2.0;
/// Two estimates of one signature differ by about this squared error, so less needs no further part.
const LEAST_ERROR: f64 = 0.02;
/// A match must have a higher cosine than this share of the known signatures reach by chance.
const SHARE_BEATEN: f64 = 0.9;
/// The field asks a cosine of 0.9 in any case. The upper end allows for a catalogue full of twins.
const NEEDED_COSINES: [f64; 2] = [0.9, 0.97];
/// The search goes on from this many of the best mixtures, since the best pair may lack the best one.
const KEPT_MIXTURES: usize = 3;
/// This many known signatures are enough to show what chance gives.
const MOST_TRIED: usize = 100;

pub struct Matcher {
    /// The known signatures, as columns.
    known: DMatrix<f64>,
    /// The cosine that a mixture of one, two and three parts needs.
    needed: [f64; MOST_PARTS],
}

pub struct Match {
    /// The catalogue's signatures with their shares, the largest first. A new signature has none.
    pub parts: Vec<(usize, f64)>,
    /// The cosine with the best mixture, even for a new signature.
    pub cosine: f64,
}

impl Matcher {
    /// Each signature of the `catalogue` sums to 1.
    pub fn new(catalogue: &Dense) -> Self {
        let known = catalogue.to_f64();
        let units = unit_columns(known.clone());
        let mut quadratic = Quadratic::new(&known, &units.column(0).into(), &ones(&known));
        let mut by_chance = [const { Vec::new() }; MOST_PARTS];
        for signature in drawn_at_most((0..known.ncols()).collect(), MOST_TRIED) {
            quadratic.products = known.tr_mul(&units.column(signature));
            for (cosines, mixture) in
                by_chance.iter_mut().zip(best_mixtures(&quadratic, Some(signature)))
            {
                cosines.push(mixture.gain.sqrt());
            }
        }
        let needed = by_chance.map(|mut cosines| {
            cosines.sort_by(f64::total_cmp);
            let [least, most] = NEEDED_COSINES;
            cosines[(SHARE_BEATEN * cosines.len() as f64) as usize].clamp(least, most)
        });
        Self { known, needed }
    }

    pub fn find(&self, signature: &[f64]) -> Match {
        let unit = DVector::from_column_slice(signature).normalize();
        let mixtures = best_mixtures(&Quadratic::new(&self.known, &unit, &ones(&self.known)), None);
        let is_match = |mixture: &Subset| {
            mixture.gain.sqrt() >= self.needed[mixture.columns.len().saturating_sub(1)]
        };
        let cost = |mixture: &Subset| {
            (1.0 - mixture.gain).max(LEAST_ERROR) * PRICE_OF_PART.powi(mixture.columns.len() as i32)
        };
        let best =
            mixtures.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default();
        let total: f64 = best.amounts.iter().sum();
        let shares = best.amounts.iter().map(|amount| amount / total);
        let mut parts =
            Vec::from_iter(best.columns.iter().copied().zip(shares).filter(|_| is_match(&best)));
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        Match { parts, cosine: best.gain.sqrt().min(1.0) }
    }
}

impl Match {
    pub fn is_new(&self) -> bool {
        self.parts.is_empty()
    }
}

fn ones(known: &DMatrix<f64>) -> DVector<f64> {
    DVector::repeat(known.nrows(), 1.0)
}

/// Gives the best mixture of at most one, two and three columns, other than the `barred` one. The
/// target has length 1, so a mixture's gain is its squared cosine.
fn best_mixtures(quadratic: &Quadratic, barred: Option<usize>) -> [Subset; MOST_PARTS] {
    let mut kept = vec![Subset::default()];
    std::array::from_fn(|_| {
        let additions = kept.iter().flat_map(|mixture| quadratic.additions(mixture, 0.0));
        let larger =
            additions.filter(|&(added, _)| Some(added) != barred).map(|(_, mixture)| mixture);
        kept.extend(Vec::from_iter(larger));
        kept.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        kept.truncate(KEPT_MIXTURES);
        kept[0].clone()
    })
}
