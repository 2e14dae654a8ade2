//! Do the sources agree, and which of them shows which factor?
//!
//! H is fitted to every source, so each seems to support it, even noise. So the sources are first
//! compared with each other, without H: by which samples each finds alike, against shuffled samples
//! (Mantel 1967). The shuffles are fixed, so that no seed changes a verdict.

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::stats::random_stream;

/// With fewer samples, not even two plain classes could pass the test.
pub const LEAST_SAMPLES: usize = 10;
/// With fewer genes, taking out a sample's mean leaves too little to compare.
const LEAST_GENES: usize = 4;
/// With this many shuffles the least p is 0.001, a tenth of `MOST_P`.
const SHUFFLES: usize = 999;
/// An agreement counts at the 1% level.
const MOST_P: f64 = 0.01;
/// A source shows a factor if it predicts at least this share of the factor's variance over the
/// samples.
const LEAST_PREDICTED: f64 = 0.25;
/// The ridge, as a share of a sample's mean square. It keeps a prediction from following noise.
const RIDGE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// The source agrees with the other sources together.
    Agrees,
    /// The source has patterns, but not those of the others.
    Apart,
    /// Not even the source's own genes agree with each other.
    Noise,
    /// It has too few genes, or there is no other source to compare it with.
    Untested,
}

pub struct SourceSupport {
    pub standing: Standing,
    /// The correlation of its similarities of samples with the other sources', whose p follows.
    pub agreement: f64,
    pub p: f64,
    pub factors: Vec<FactorSupport>,
}

#[derive(Clone, Copy)]
pub struct FactorSupport {
    /// The share of the factor's variance that the source predicts for samples left out in turn.
    pub predicted: f64,
    pub p: f64,
    pub is_supported: bool,
}

/// How alike the samples are in one source's logarithms.
pub struct SampleSimilarities {
    products: DMatrix<f64>,
    pattern: DMatrix<f64>,
    /// The p of the agreement between its odd and its even genes, if it has enough.
    split_half_p: Option<f64>,
}

impl SampleSimilarities {
    /// `logs` is genes by samples, centred both ways.
    pub fn of(logs: &DMatrix<f64>) -> Self {
        let half = |first: usize| {
            let mut genes = logs.select_rows(&Vec::from_iter((first..logs.nrows()).step_by(2)));
            for mut sample in genes.column_iter_mut() {
                sample.add_scalar_mut(-sample.mean());
            }
            pattern(&(genes.transpose() * genes))
        };
        let products = logs.transpose() * logs;
        let split_half_p = (logs.nrows() >= LEAST_GENES).then(|| agreement(&half(0), &half(1)).1);
        Self { pattern: pattern(&products), products, split_half_p }
    }

    /// Predicts each factor by kernel ridge regression. With K the kernel plus the ridge, the error
    /// of sample i when it is left out is (K^-1 y)_i / (K^-1)_ii.
    fn support(&self, factors: &[DVector<f64>]) -> Vec<FactorSupport> {
        let count = self.products.nrows();
        let size = (self.products.trace() / count as f64).max(f64::MIN_POSITIVE);
        // The large constant stands for the intercept.
        let kernel =
            (&self.products / size).add_scalar(1e3) + DMatrix::identity(count, count) * RIDGE;
        let inverse = kernel.cholesky().expect("products and a ridge").inverse();
        let errors = DMatrix::from_fn(count, count, |i, j| inverse[(i, j)] / inverse[(i, i)]);
        let support = |factor: &DVector<f64>| {
            let spread = factor.variance() * count as f64;
            let (error, p) = against_shuffles(count, |order| {
                -(&errors * factor.select_rows(order)).norm_squared()
            });
            let predicted = if spread > 0.0 { (1.0 + error / spread).max(0.0) } else { 0.0 };
            FactorSupport {
                predicted,
                p,
                is_supported: p <= MOST_P && predicted >= LEAST_PREDICTED,
            }
        };
        factors.iter().map(support).collect()
    }
}

impl SourceSupport {
    /// Judges every source. `factors` has each factor's weight in the samples of the `sources`.
    pub fn all(sources: &[SampleSimilarities], factors: &[DVector<f64>]) -> Vec<Self> {
        let together: DMatrix<f64> = sources.iter().map(|source| &source.pattern).sum();
        let judge = |source: &SampleSimilarities| {
            let (agreement, p) = agreement(&source.pattern, &(&together - &source.pattern));
            let standing = match source.split_half_p {
                _ if p <= MOST_P => Standing::Agrees,
                None => Standing::Untested,
                Some(split_half_p) if split_half_p <= MOST_P => Standing::Apart,
                Some(_) => Standing::Noise,
            };
            Self { standing, agreement, p, factors: source.support(factors) }
        };
        let mut all: Vec<Self> = sources.iter().map(judge).collect();
        // A source cannot be blamed for not agreeing with noise.
        let has_patterns =
            |source: &&mut Self| matches!(source.standing, Standing::Agrees | Standing::Apart);
        if let [only] = &mut Vec::from_iter(all.iter_mut().filter(has_patterns))[..] {
            only.standing = Standing::Untested;
        }
        for factor in 0..factors.len() {
            let best =
                all.iter().map(|source| source.factors[factor].predicted).fold(0.0, f64::max);
            for Self { standing, factors, .. } in &mut all {
                // What any other source shows of a factor is only its own pull on H.
                factors[factor].is_supported &= match standing {
                    Standing::Agrees | Standing::Untested => true,
                    Standing::Apart => factors[factor].predicted == best,
                    Standing::Noise => false,
                };
            }
        }
        all
    }
}

/// Gives the chance that two matrices of the samples' pairs agree as well with the samples shuffled.
pub fn p_of_agreement(first: DMatrix<f64>, second: DMatrix<f64>) -> f64 {
    agreement(&u_centred(first), &u_centred(second)).1
}

/// Gives the cosine of each two samples, as a matrix of length 1.
fn pattern(products: &DMatrix<f64>) -> DMatrix<f64> {
    let sizes = products.diagonal().map(|square| square.sqrt().max(1e-4));
    u_centred(products.map_with_location(|i, j, product| product / (sizes[i] * sizes[j])))
}

/// U-centres a matrix of pairs (Székely and Rizzo 2014), and scales it to length 1. What a sample has
/// with all others must go, since even in noise it follows the sample's noisiness.
fn u_centred(mut pairs: DMatrix<f64>) -> DMatrix<f64> {
    let count = pairs.nrows() as f64;
    pairs.fill_diagonal(0.0);
    let levels = pairs.column_sum() / (count - 2.0);
    let overall = levels.sum() / (count - 1.0);
    let mut centred =
        pairs.map_with_location(|i, j, centred| centred - levels[i] - levels[j] + overall);
    centred.fill_diagonal(0.0);
    // Less is rounding, as in a source that does not vary.
    centred.try_normalize(1e-3).unwrap_or_else(|| centred * 0.0)
}

/// Gives the cosine of two patterns, and its p.
fn agreement(pattern: &DMatrix<f64>, other: &DMatrix<f64>) -> (f64, f64) {
    let (product, p) = against_shuffles(pattern.nrows(), |order| {
        let of_sample = |(j, &source): (usize, &usize)| {
            let (pattern, other) = (pattern.column(j), other.column(source));
            (0..j).map(|i| pattern[i] * other[order[i]]).sum::<f64>()
        };
        2.0 * order.iter().enumerate().map(of_sample).sum::<f64>()
    });
    (product / other.norm().max(f64::MIN_POSITIVE), p)
}

/// Gives the statistic with the samples in their order, and the chance that a shuffle gives as
/// much.
fn against_shuffles(count: usize, statistic: impl Fn(&[usize]) -> f64 + Sync) -> (f64, f64) {
    let observed = statistic(&Vec::from_iter(0..count));
    let is_as_large = |&number: &usize| {
        let mut order = Vec::from_iter(0..count);
        order.shuffle(&mut random_stream(0, 0, number));
        statistic(&order) >= observed - 1e-12 * observed.abs()
    };
    let as_large = (0..SHUFFLES).into_par_iter().filter(is_as_large).count();
    (observed, (as_large + 1) as f64 / (SHUFFLES + 1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::normal;

    /// Three classes in 24 samples of unlike noise.
    fn source(seed: u64, number: usize, strength: f64, is_shuffled: bool) -> SampleSimilarities {
        let mut random = random_stream(seed, 1, number);
        let mut classes = Vec::from_iter((0..24).map(|sample| sample / 8));
        if is_shuffled {
            classes.shuffle(&mut random);
        }
        let mut logs = DMatrix::from_fn(100, 24, |gene, sample| {
            let noise = (0.5 + (sample % 5) as f64 / 4.0) * normal(&mut random);
            noise + strength * f64::from(gene % 9 == classes[sample])
        });
        logs.row_iter_mut().for_each(|mut gene| gene.add_scalar_mut(-gene.mean()));
        logs.column_iter_mut().for_each(|mut sample| sample.add_scalar_mut(-sample.mean()));
        SampleSimilarities::of(&logs)
    }

    #[test]
    fn noise_and_shuffled_samples_are_told_from_sources_that_agree() {
        let factors = [DVector::from_fn(24, |sample, _| f64::from(sample < 8))];
        let expected = [Standing::Agrees, Standing::Agrees, Standing::Apart, Standing::Noise];
        let mut right = [0; 4];
        for seed in 0..100 {
            let kinds = [(2.0, false), (2.0, false), (2.0, true), (0.0, false)];
            let sources = (0..).zip(kinds).map(|(at, kind)| source(seed, at, kind.0, kind.1));
            let found = SourceSupport::all(&Vec::from_iter(sources), &factors);
            for (at, support) in found.iter().enumerate() {
                let is_right =
                    support.standing == expected[at] && support.factors[0].is_supported == (at < 2);
                right[at] += usize::from(is_right);
            }
        }
        println!("right in {right:?} of 100 sets: two true sources, a shuffled one, and noise");
        assert!(right.iter().all(|&sets| sets >= 95), "{right:?}");
    }
}
