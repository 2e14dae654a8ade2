//! The discriminant: the few samples that a try starts from.

use std::ops::RangeInclusive;

use nalgebra::DMatrix;
use rand::seq::{IndexedRandom, index};
use rand::{Rng, RngExt};

use super::ranks::{Ranks, span_p};
use super::scores::Cut;
use super::settings::{SearchSettings, Seeding};
use crate::matrix::{Dense, largest};
use crate::stats::{Binomials, members_of};

pub struct Seeds {
    pools: Vec<Pool>,
    /// Each sample's weight, if seeds favour the unused.
    weights: Option<Vec<f64>>,
    /// The similarity of each pair of samples, if seeds are neighbours.
    similarities: Option<DMatrix<f32>>,
}

/// The samples that one seed is drawn from.
pub struct Pool {
    pub samples: Vec<usize>,
    sizes: RangeInclusive<usize>,
    /// Whether even its largest seed is too small for a gene to pass by ranks.
    pub is_too_small: bool,
}

impl Pool {
    /// Makes one pool for each class, or one of all samples. Those with too few samples for any
    /// seed are left out.
    pub fn all(
        genes: usize,
        samples: usize,
        classes: Option<&[usize]>,
        settings: &SearchSettings,
    ) -> Vec<Self> {
        let (binomials, cut) =
            (Binomials::up_to(samples), Cut { genes, limit: settings.threshold });
        let needed = (settings.min_samples..samples)
            .find(|&size| cut.passes(span_p(&binomials, samples, size, size)));
        let members: Vec<Vec<usize>> = match classes.filter(|_| settings.seeding.is_by_class()) {
            Some(classes) => members_of(classes),
            None => vec![(0..samples).collect()],
        };
        let pool = |members: Vec<usize>| {
            let (least, room) = (needed.unwrap_or(members.len()), members.len().min(samples - 2));
            let most = settings.seed_size.unwrap_or(room.min(3 * least));
            let sizes = settings.seed_size.unwrap_or(least.min(most))..=most;
            let is_too_small = needed.is_none_or(|needed| needed > most);
            (settings.min_samples..=room).contains(&most).then_some(Self {
                samples: members,
                sizes,
                is_too_small,
            })
        };
        members.into_iter().filter_map(pool).collect()
    }
}

impl Seeds {
    pub fn new(values: &Dense, classes: Option<&[usize]>, settings: &SearchSettings) -> Self {
        let cut = Cut { genes: values.rows(), limit: settings.limit() };
        Self {
            pools: Pool::all(values.rows(), values.columns(), classes, settings),
            weights: (settings.seeding == Seeding::ClassWeighted)
                .then(|| vec![1.0; values.columns()]),
            similarities: (settings.seeding == Seeding::Neighbours)
                .then(|| Ranks::new(values, cut).similarities()),
        }
    }

    /// Draws a seed's samples, in matrix order. Gives none if there is no pool.
    pub fn draw(&self, random: &mut impl Rng) -> Option<Vec<usize>> {
        let Pool { samples, sizes, .. } = self.pools.choose(random)?;
        let size = random.random_range(sizes.clone());
        let mut seed = match &self.similarities {
            Some(similarities) => {
                neighbours(similarities, random.random_range(0..samples.len()), size)
            }
            None => {
                let weight =
                    |at: usize| self.weights.as_ref().map_or(1.0, |weights| weights[samples[at]]);
                let drawn = index::sample_weighted(random, samples.len(), weight, size)
                    .expect("positive weights");
                drawn.iter().map(|at| samples[at]).collect()
            }
        };
        seed.sort_unstable();
        Some(seed)
    }

    /// Says whether a seed depends on the earlier ones' motifs. If not, all can be drawn before any
    /// is grown.
    pub fn depend_on_results(&self) -> bool {
        self.weights.is_some()
    }

    /// Makes the samples of a seed that gave a new motif half as likely.
    pub fn succeeded(&mut self, seed: &[usize]) {
        if let Some(weights) = &mut self.weights {
            for &sample in seed {
                weights[sample] = (weights[sample] / 2.0).max(1e-150);
            }
        }
    }
}

/// Each next sample is the one most like those so far, which strays less than going by the first
/// alone.
fn neighbours(similarities: &DMatrix<f32>, first: usize, size: usize) -> Vec<usize> {
    let mut seed = vec![first];
    let mut sums = nalgebra::DVector::zeros(similarities.nrows());
    while seed.len() < size {
        let last = seed[seed.len() - 1];
        sums += similarities.column(last);
        sums[last] = f32::NEG_INFINITY;
        seed.push(largest(sums.iter()));
    }
    seed
}
