//! Do the sources agree, and which of them shows which factor?
//!
//! H is fitted to every source, so each seems to support it, even noise. So the sources are first
//! compared with each other, without H: by which samples each finds alike, against shuffled samples
//! (Mantel 1967). The shuffles are fixed, so that no seed changes a verdict.

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::stats::random_stream;

/// With fewer, not even two plain classes could pass.
pub const LEAST_SAMPLES: usize = 10;
/// With fewer, taking out a sample's level leaves too little.
const LEAST_GENES: usize = 4;
const SHUFFLES: usize = 999;
const MOST_P: f64 = 0.01;
/// Of a factor's variance over the samples, for a source to count as showing it.
const LEAST_PREDICTED: f64 = 0.25;
/// Against a sample's mean square. It keeps a prediction from following noise.
const RIDGE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// With the other sources together.
    Agrees,
    /// It has patterns, but not theirs.
    Apart,
    /// Not even its own genes agree.
    Noise,
    /// It has too few genes, or there is no other source to compare it with.
    Untested,
}

pub struct SourceSupport {
    pub standing: Standing,
    /// The correlation of its likenesses with the other sources', and the chance of so much.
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

/// What is kept of a source's logarithms.
pub struct Likenesses {
    products: DMatrix<f64>,
    pattern: DMatrix<f64>,
    /// The p of the agreement between its odd and its even genes, if it has enough.
    own_p: Option<f64>,
}

impl Likenesses {
    /// `logs` is genes by samples, centred both ways. Counts come with their samples' `depths`.
    pub fn of(logs: &DMatrix<f64>, depths: Option<&[f64]>) -> Self {
        let of_depth = depths.map_or(Vec::new(), depth_patterns);
        let half = |first: usize| {
            let mut own = logs.select_rows(&Vec::from_iter((first..logs.nrows()).step_by(2)));
            for mut sample in own.column_iter_mut() {
                sample.add_scalar_mut(-sample.mean());
            }
            pattern(&(own.transpose() * own), &of_depth)
        };
        let products = logs.transpose() * logs;
        let own_p = (logs.nrows() >= LEAST_GENES).then(|| agreement(&half(0), &half(1)).1);
        Self { pattern: pattern(&products, &of_depth), products, own_p }
    }

    /// Ridge regression, whose errors for left-out samples have a closed form.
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
    /// `factors` has each one's weight in the samples of the `sources`.
    pub fn all(sources: &[Likenesses], factors: &[DVector<f64>]) -> Vec<Self> {
        let together: DMatrix<f64> = sources.iter().map(|source| &source.pattern).sum();
        let judge = |source: &Likenesses| {
            let (agreement, p) = agreement(&source.pattern, &(&together - &source.pattern));
            let standing = match source.own_p {
                _ if p <= MOST_P => Standing::Agrees,
                None => Standing::Untested,
                Some(own_p) if own_p <= MOST_P => Standing::Apart,
                Some(_) => Standing::Noise,
            };
            Self { standing, agreement, p, factors: source.support(factors) }
        };
        let mut all: Vec<Self> = sources.iter().map(judge).collect();
        // A source cannot be blamed for not agreeing with noise.
        let has_patterns =
            |own: &&mut Self| matches!(own.standing, Standing::Agrees | Standing::Apart);
        if let [only] = &mut Vec::from_iter(all.iter_mut().filter(has_patterns))[..] {
            only.standing = Standing::Untested;
        }
        for factor in 0..factors.len() {
            let best = all.iter().map(|own| own.factors[factor].predicted).fold(0.0, f64::max);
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

/// How alike each two samples are, with length 1 and without the orthonormal patterns `apart`.
fn pattern(products: &DMatrix<f64>, apart: &[DMatrix<f64>]) -> DMatrix<f64> {
    let sizes = products.diagonal().map(|square| square.sqrt().max(1e-4));
    let cosines = products.map_with_location(|i, j, own| own / (sizes[i] * sizes[j]));
    own_part(cosines, apart)
}

/// Low counts look alike in samples of like depth, in every source. A cubic in the depth's
/// logarithm stands for that.
fn depth_patterns(depths: &[f64]) -> Vec<DMatrix<f64>> {
    let logs = DVector::from_iterator(depths.len(), depths.iter().map(|own| own.max(1e-6).ln()));
    let logs = logs.add_scalar(-logs.mean());
    let powers = [1, 2, 3].map(|power| logs.map(|log| log.powi(power)));
    let mut patterns = Vec::new();
    for (a, b) in (0..3).flat_map(|b| (0..=b).map(move |a| (a, b))) {
        patterns.push(own_part((&powers[a] * powers[b].transpose()).symmetric_part(), &patterns));
    }
    patterns
}

/// What each sample has with all others is taken out too (Székely and Rizzo 2014), since even in
/// noise it follows the sample's noisiness.
fn own_part(mut pairs: DMatrix<f64>, apart: &[DMatrix<f64>]) -> DMatrix<f64> {
    let count = pairs.nrows() as f64;
    pairs.fill_diagonal(0.0);
    let levels = pairs.column_sum() / (count - 2.0);
    let overall = levels.sum() / (count - 1.0);
    let mut own = pairs.map_with_location(|i, j, own| own - levels[i] - levels[j] + overall);
    own.fill_diagonal(0.0);
    for other in apart {
        own -= other * own.dot(other);
    }
    // Less is rounding, as in a source that does not vary.
    own.try_normalize(1e-3).unwrap_or_else(|| own * 0.0)
}

/// The cosine of two patterns, and its p.
fn agreement(own: &DMatrix<f64>, other: &DMatrix<f64>) -> (f64, f64) {
    let (product, p) = against_shuffles(own.nrows(), |order| {
        let of_sample = |(j, &source): (usize, &usize)| {
            let (own, other) = (own.column(j), other.column(source));
            (0..j).map(|i| own[i] * other[order[i]]).sum::<f64>()
        };
        2.0 * order.iter().enumerate().map(of_sample).sum::<f64>()
    });
    (product / other.norm().max(f64::MIN_POSITIVE), p)
}

/// The statistic with the samples in their order, and the chance that a shuffle gives as much.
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
    fn source(seed: u64, number: usize, strength: f64, is_shuffled: bool) -> Likenesses {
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
        Likenesses::of(&logs, None)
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
            for (at, own) in found.iter().enumerate() {
                let is_right =
                    own.standing == expected[at] && own.factors[0].is_supported == (at < 2);
                right[at] += usize::from(is_right);
            }
        }
        println!("right in {right:?} of 100 sets: two true sources, a shuffled one, and noise");
        assert!(right.iter().all(|&sets| sets >= 95), "{right:?}");
    }
}
