//! One run of HALS with momentum on A B' ~ W H'.
//!
//! ```text
//! products for W   A (B' H)   genes x rank      Gram   H' H
//! products for H   B (A' W)   samples x rank    Gram   W' W
//! |A B' - W H'|² = |A B'|² - 2 <A' W, B' H> + <W' W, H' H>
//! ```

use rand::{Rng, RngExt};

use super::Sketch;
use crate::error::Result;
use crate::kernel::{Isa, LaneSums, Strip, TILE_ROWS};
use crate::matrix::Dense;
use crate::method::nmf::factors::{unfloored, untiled};
use crate::method::nmf::fit::{Convergence, Fit};
use crate::method::nmf::settings::{FitSettings, Run, StopRule};
use crate::method::nmf::stop::Ending;
use crate::stats::random_stream;

/// The objective is checked this often, as in a fit of V. There is no momentum before the first
/// check, while the factors are still parting.
const CHECK_EVERY: usize = 10;
/// The rounds of HALS on one set of products then cost about as much as the products.
const ROUNDS: usize = 3;
/// This share of the last step is added to the next (Ang and Gillis 2019). It is halved whenever the
/// objective rises.
const MOMENTUM: f32 = 0.6;
/// So many tiles of a basis, a factor and its products stay in the first cache together.
const PANEL_TILES: usize = 4;
/// A factor whose product has less than this share of the largest one's squares has died.
const DEAD: f64 = 1e-12;

/// W with A, or H with B.
struct Half<'a> {
    isa: Isa,
    basis: &'a [Strip],
    rows: usize,
    rank: usize,
    factor: Vec<Strip>,
    /// The factor as the last update left it, before any momentum.
    past: Vec<Strip>,
    /// The basis transposed, times the factor.
    reduced: Vec<f64>,
    gram: Vec<f64>,
}

impl Sketch {
    /// The fit has no H, since the sketch may have only some samples.
    pub fn fit(
        &self,
        settings: &FitSettings,
        run: Run,
        mut progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Fit> {
        let mut random = random_stream(settings.seed, run.rank, run.number);
        let mut w = Half::new(self.isa, &self.bases[0], self.rows[0], run.rank, &mut random);
        let mut h = Half::new(self.isa, &self.bases[1], self.rows[1], run.rank, &mut random);
        let (mut objective, mut checked) = (f64::MAX, f64::MAX);
        let (mut momentum, mut iterations, mut ending) = (MOMENTUM, 0, Ending::IterationLimit);
        while iterations < settings.stop.max_iterations {
            let weight = if iterations < CHECK_EVERY { 0.0 } else { momentum };
            h.update(&w, weight, &mut random);
            w.update(&h, weight, &mut random);
            iterations += 1;
            let next = self.squares - 2.0 * dot(&w.reduced, &h.reduced) + dot(&w.gram, &h.gram);
            if next > objective {
                momentum /= 2.0;
            }
            objective = next;
            if iterations % CHECK_EVERY == 0 {
                progress(iterations)?;
                if let StopRule::Objective { tolerance } = settings.stop.rule
                    && (checked - objective).abs()
                        <= tolerance * objective.max(0.0) + f64::from(f32::EPSILON) * self.squares
                {
                    ending = Ending::StableObjective;
                    break;
                }
                checked = objective;
            }
        }
        let objective = objective.max(0.0);
        let convergence = Convergence {
            objective: objective * self.scale.powi(2) / 2.0,
            relative_error: (objective / self.squares).sqrt(),
            iterations,
            ending,
        };
        Ok(Fit {
            genes: w.unit_sums(),
            samples: Dense::new(run.rank, Vec::new()),
            smoothing: 0.0,
            convergence,
        })
    }
}

impl<'a> Half<'a> {
    /// Starts uniform on (0, 1]. The first update sets the scale, since it has no momentum.
    fn new(isa: Isa, basis: &'a [Strip], rows: usize, rank: usize, random: &mut impl Rng) -> Self {
        let factor = vec![Strip::ZERO; rows.div_ceil(TILE_ROWS) * rank];
        let mut half = Self {
            isa,
            basis,
            rows,
            rank,
            past: factor.clone(),
            factor,
            reduced: Vec::new(),
            gram: Vec::new(),
        };
        (0..rank).for_each(|a| half.draw(a, 1.0, random));
        half.reduce();
        half
    }

    fn columns(&self) -> usize {
        self.basis.len() / self.rows.div_ceil(TILE_ROWS)
    }

    fn update(&mut self, other: &Self, momentum: f32, random: &mut impl Rng) {
        let (isa, rank, columns) = (self.isa, self.rank, self.columns());
        let narrow = |sums: &[f64]| Vec::from_iter(sums.iter().map(|&sum| sum as f32));
        let (reduced, gram) = (narrow(&other.reduced), narrow(&other.gram));
        let mut products = vec![Strip::ZERO; PANEL_TILES * rank];
        let panels = self
            .factor
            .chunks_mut(PANEL_TILES * rank)
            .zip(self.past.chunks_mut(PANEL_TILES * rank));
        for ((factor, past), basis) in panels.zip(self.basis.chunks(PANEL_TILES * columns)) {
            let products = &mut products[..factor.len()];
            isa.times_short(basis, &reduced, rank, products);
            (0..ROUNDS).for_each(|_| isa.descend_by_factor(factor, products, &gram, rank));
            isa.extrapolate_differences(
                bytemuck::cast_slice_mut(factor),
                bytemuck::cast_slice_mut(past),
                momentum,
            );
        }
        self.reduce();
        self.revive(random);
    }

    /// A factor that fell to the floor would come back as a huge one on the other side, and overflow.
    fn revive(&mut self, random: &mut impl Rng) {
        let squares = Vec::from_iter(self.gram.iter().copied().step_by(self.rank + 1));
        let largest = squares.iter().copied().fold(0.0, f64::max);
        let dead = Vec::from_iter((0..self.rank).filter(|&a| squares[a] < DEAD * largest));
        for &a in &dead {
            self.draw(a, (largest / self.rows as f64).sqrt() as f32, random);
        }
        if !dead.is_empty() {
            self.reduce();
        }
    }

    fn draw(&mut self, a: usize, size: f32, random: &mut impl Rng) {
        for i in 0..self.rows {
            let (strip, entry) =
                (i / TILE_ROWS * self.rank + a, size * (1.0 - random.random::<f32>()));
            self.factor[strip].0[i % TILE_ROWS] = entry;
            self.past[strip].0[i % TILE_ROWS] = entry;
        }
    }

    fn reduce(&mut self) {
        self.reduced =
            inner_products(self.isa, self.basis, self.columns(), &self.factor, self.rank);
        self.gram = inner_products(self.isa, &self.factor, self.rank, &self.factor, self.rank);
    }

    fn unit_sums(&self) -> Dense {
        let entries = untiled(&self.factor, self.rank).take(self.rows * self.rank);
        let w =
            Dense::new(self.rank, entries.map(|entry| unfloored(entry.into()) as f32).collect());
        let sums = w.column_sums();
        w.map(|a, entry| entry / sums[a].max(f64::MIN_POSITIVE))
    }
}

/// Gives X' Y row by row, for tiles of X and Y with so many columns.
pub(super) fn inner_products(
    isa: Isa,
    x: &[Strip],
    x_columns: usize,
    y: &[Strip],
    y_columns: usize,
) -> Vec<f64> {
    let mut sums = LaneSums::new(isa, x_columns, y_columns);
    for (x, y) in x.chunks(4 * PANEL_TILES * x_columns).zip(y.chunks(4 * PANEL_TILES * y_columns)) {
        isa.times_long(x, y, &mut sums, 0);
    }
    let mut products = vec![0.0; x_columns * y_columns];
    sums.drain_into(&mut products);
    products
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
