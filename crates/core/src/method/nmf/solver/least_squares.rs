//! Updates for the squared error |V - L S'|^2 / 2.
//!
//! ```text
//!              for L                   for S
//! products A   V S    length x rank    V' L   width x rank
//! Gram G       S' S   rank x rank      L' L   rank x rank
//! ```
//!
//! Each row x of a factor lowers x G x'/2 - a x' over x >= 0, where a is its row of A. The
//! algorithms differ in how far they go. A penalty takes l1 from each entry of A and adds l2 to the
//! diagonal of G; the multiplicative update, whose numerator must stay positive, has l1 in its
//! denominator instead.

use nalgebra::{DMatrix, DVector};

use super::half_steps::{HalfSteps, multiply_short};
use super::nnls::Nnls;
use crate::kernel::{FLOOR, Isa, LaneSums, TILE_ROWS};
use crate::method::nmf::factors::{Factors, tiled, untiled, widened};
use crate::method::nmf::panel::Panel;
use crate::method::nmf::penalty::Penalty;
use crate::method::nmf::sums::{Sum, Totals};

/// Columns of L and S may differ this much in length before they are evened out, which keeps their
/// squares far inside f32.
const IMBALANCE: f64 = 1e4;
/// HALS takes enough rounds to leave this share of an error. With ten times as much, fits of
/// tumours take a quarter more iterations.
const SETTLED: f64 = 1e-3;

pub struct LeastSquares {
    rule: Rule,
    /// The penalty on L.
    penalty: Penalty,
    /// S' S + l2 I
    gram: DMatrix<f64>,
    narrow_gram: Vec<f32>,
}

/// How near HALS takes each side to its minimum in one iteration.
#[derive(Clone, Copy)]
pub enum Effort {
    Usual,
    /// Momentum pays only if each side comes close.
    Thorough,
}

enum Rule {
    Multiplicative,
    Hals { long_rounds: usize, most_short_rounds: usize, effort: Effort },
    Exact,
}

/// The multiplicative update where cells are missing. With M 1 where V is observed and 0
/// elsewhere, the denominators are (M * L S') S and (M * L S')' L.
pub struct MaskedLeastSquares {
    /// The penalty on L.
    pub penalty: Penalty,
}

/// A and G for S. Like S itself, A is transposed here: one column for each of its rows.
pub struct NormalEquations {
    pub products: DMatrix<f64>,
    pub gram: DMatrix<f64>,
}

impl Effort {
    fn rounds_for(self, gram: &DMatrix<f64>, most: usize) -> usize {
        match self {
            Self::Usual => most,
            Self::Thorough => rounds_to_settle(gram, most),
        }
    }
}

/// Gives how many rounds leave only `SETTLED` of an error. That depends on G alone, so one made-up
/// row with no bound tells it for all. Factors that share few genes need only a few.
fn rounds_to_settle(gram: &DMatrix<f64>, most: usize) -> usize {
    let lengths = gram.diagonal().map(f64::sqrt);
    let size = |error: &DVector<f64>| error.component_mul(&lengths).norm();
    // Differences between like factors are the slowest to go, so no two entries are equal.
    let uneven = |a: usize| (0.618_034 * (a + 1) as f64).fract() - 0.5;
    let mut error = DVector::from_fn(gram.nrows(), |a, _| uneven(a) / lengths[a]);
    let goal = SETTLED * size(&error);
    for round in 1..most {
        for a in 0..gram.nrows() {
            error[a] -= gram.column(a).dot(&error) / gram[(a, a)];
        }
        if size(&error) < goal {
            return round;
        }
    }
    most
}

impl LeastSquares {
    /// `x <- x * a / (x G)` (Lee and Seung 2001).
    pub fn multiplicative(factors: &Factors) -> Self {
        Self::new(Rule::Multiplicative, factors, gram_for_long(factors))
    }

    /// One factor at a time goes to its own minimum (Cichocki et al. 2007). A round of that costs
    /// far less than A does, so each A serves several (Gillis and Glineur 2012).
    pub fn hals(factors: &Factors, effort: Effort) -> Self {
        let problem = factors.problem;
        let rounds = |rows: usize| {
            let entries_in_a_row = (problem.entries / rows as u64) as usize;
            match effort {
                Effort::Usual => (1 + entries_in_a_row / (2 * factors.rank)).min(20),
                Effort::Thorough => (1 + 2 * entries_in_a_row / factors.rank).min(100),
            }
        };
        let gram = gram_for_long(factors);
        let long_rounds = effort.rounds_for(&gram, rounds(problem.length()));
        let rule = Rule::Hals { long_rounds, most_short_rounds: rounds(problem.width()), effort };
        Self::new(rule, factors, gram)
    }

    /// Each row goes to its exact minimum (Kim and Park 2008).
    pub fn exact(factors: &Factors) -> Self {
        Self::new(Rule::Exact, factors, gram_for_long(factors))
    }

    fn new(rule: Rule, factors: &Factors, gram: DMatrix<f64>) -> Self {
        Self { rule, penalty: factors.objective.long, narrow_gram: narrow(&gram), gram }
    }

    fn solve_long(&self, panel: &mut Panel) {
        let rank = panel.rank;
        let mut solver = Nnls::new(&self.gram);
        let (mut row, mut products) = (vec![0.0; rank], vec![0.0; rank]);
        let tiles = panel.long.chunks_exact_mut(rank).zip(panel.numerator.chunks_exact(rank));
        for (long, numerator) in tiles {
            for i in 0..TILE_ROWS {
                for a in 0..rank {
                    row[a] = long[a].0[i].into();
                    products[a] = numerator[a].0[i].into();
                }
                solver.improve(&mut row, &products);
                for a in 0..rank {
                    long[a].0[i] = (row[a] as f32).max(FLOOR);
                }
            }
        }
    }
}

impl HalfSteps for LeastSquares {
    fn update_long(&self, panel: &mut Panel) {
        let (isa, rank) = (panel.isa, panel.rank);
        panel.values_times_short();
        match self.rule {
            Rule::Multiplicative => {
                isa.times_short(panel.long, &self.narrow_gram, rank, panel.denominator);
                panel.penalise_denominator(Penalty { l2: 0.0, ..self.penalty });
                panel.multiply_long();
            }
            Rule::Hals { long_rounds, .. } => {
                panel.penalise_numerator(self.penalty);
                for _ in 0..long_rounds {
                    isa.descend_by_factor(panel.long, panel.numerator, &self.narrow_gram, rank);
                }
            }
            Rule::Exact => {
                panel.penalise_numerator(self.penalty);
                self.solve_long(panel);
            }
        }
    }

    fn sums(&self) -> &'static [Sum] {
        NormalEquations::SUMS
    }

    fn add_sums(&self, panel: &mut Panel) {
        NormalEquations::add_sums(panel);
    }

    fn update_short(&self, factors: &mut Factors, totals: &Totals) {
        let equations = NormalEquations::of(totals, factors.rank);
        let mut short = widened(&factors.short, factors.rank);
        let (penalty, long_squares) = (factors.objective.short, equations.gram.diagonal());
        match self.rule {
            Rule::Multiplicative => equations.multiply(&mut short, penalty),
            Rule::Hals { most_short_rounds, effort, .. } => {
                let equations = equations.penalised(penalty);
                let rounds = effort.rounds_for(&equations.gram, most_short_rounds);
                equations.descend(&mut short, rounds, factors.problem.isa)
            }
            Rule::Exact => equations.penalised(penalty).solve(&mut short),
        }
        set_balanced_short(factors, short, &long_squares);
    }
}

impl HalfSteps for MaskedLeastSquares {
    fn update_long(&self, panel: &mut Panel) {
        panel.values_times_short();
        panel.fit_observed_cells();
        panel.cells_times_short();
        panel.penalise_denominator(self.penalty);
        panel.multiply_long();
    }

    fn sums(&self) -> &'static [Sum] {
        &[Sum::Numerator, Sum::Denominator]
    }

    fn add_sums(&self, panel: &mut Panel) {
        panel.fit_observed_cells();
        panel.add_values_times_long();
        panel.add_cells_times_long();
    }

    fn update_short(&self, factors: &mut Factors, totals: &Totals) {
        let penalty = factors.objective.short;
        let penalised = |(sum, &entry): (&f64, &f32)| sum + penalty.gradient(entry.into());
        let denominator =
            Vec::from_iter(totals.denominator.iter().zip(&factors.short).map(penalised));
        multiply_short(&mut factors.short, &totals.numerator, &denominator);
    }
}

impl NormalEquations {
    pub const SUMS: &[Sum] = &[Sum::Numerator, Sum::Gram];

    pub fn add_sums(panel: &mut Panel) {
        panel.add_values_times_long();
        panel.add_gram();
    }

    pub fn of(totals: &Totals, rank: usize) -> Self {
        let width = totals.numerator.len() / rank;
        Self {
            products: DMatrix::from_column_slice(rank, width, &totals.numerator),
            gram: DMatrix::from_column_slice(rank, rank, &totals.gram),
        }
    }

    /// Gives A - l1 and G + l2 I, whose minimum is that of the penalised squared error.
    pub fn penalised(mut self, penalty: Penalty) -> Self {
        self.products.add_scalar_mut(-penalty.l1);
        Self { products: self.products, gram: penalty.add_to_gram(self.gram) }
    }

    /// Does the multiplicative update `x <- x * a / (x G + l1 + l2 x)` of S, transposed.
    pub fn multiply(&self, short: &mut DMatrix<f64>, penalty: Penalty) {
        let denominator = times(&self.gram, short);
        short.zip_zip_apply(&self.products, &denominator, |entry, above, below| {
            *entry = *entry * above / (below + penalty.gradient(*entry)).max(FLOOR.into());
        });
    }

    /// Does rounds of HALS on S, which for that is laid out like L.
    fn descend(&self, short: &mut DMatrix<f64>, rounds: usize, isa: Isa) {
        let rank = short.nrows();
        let gram = narrow(&self.gram);
        let mut tiles = tiled(short.as_slice(), rank, |entry| entry as f32);
        let products = tiled(self.products.as_slice(), rank, |entry| entry as f32);
        for (rows, products) in tiles.chunks_mut(4 * rank).zip(products.chunks(4 * rank)) {
            for _ in 0..rounds {
                isa.descend_by_factor(rows, products, &gram, rank);
            }
        }
        for (entry, descended) in short.iter_mut().zip(untiled(&tiles, rank)) {
            *entry = descended.into();
        }
    }

    fn solve(&self, short: &mut DMatrix<f64>) {
        let rank = short.nrows();
        let mut solver = Nnls::new(&self.gram);
        let rows = short.as_mut_slice().chunks_exact_mut(rank);
        for (row, products) in rows.zip(self.products.as_slice().chunks_exact(rank)) {
            solver.improve(row, products);
        }
    }
}

/// Takes a new S, transposed. `long_squares` has the sum of squares of each column of L.
///
/// A factor that fell to the floor in L comes back as a huge one in S, and would soon overflow. So
/// the two are evened out, by a power of two, which changes no digit. Penalties decide the
/// scale themselves.
pub fn set_balanced_short(
    factors: &mut Factors,
    mut short: DMatrix<f64>,
    long_squares: &DVector<f64>,
) {
    short.apply(|entry| *entry = entry.max(FLOOR.into()));
    let mut scales = vec![1.0; factors.rank];
    for (a, scale) in scales.iter_mut().enumerate() {
        let imbalance = short.row(a).norm() / long_squares[a].sqrt();
        if factors.objective.leaves_scale_free()
            && !(IMBALANCE.recip()..IMBALANCE).contains(&imbalance)
        {
            *scale = (imbalance.log2() / 2.0).round().exp2() as f32;
            short.row_mut(a).unscale_mut((*scale).into());
        }
    }
    factors.set_short(short.as_slice().iter().map(|&entry| entry as f32));
    if scales.iter().any(|&scale| scale != 1.0) {
        factors.scale_long(&scales);
    }
}

/// Gives G for the update of L: S' S, with L's penalty.
pub fn gram_for_long(factors: &Factors) -> DMatrix<f64> {
    let (isa, rank) = (factors.problem.isa, factors.rank);
    let mut gram = DMatrix::zeros(rank, rank);
    let mut sums = LaneSums::new(isa, rank, rank);
    for tiles in tiled(&factors.short, rank, |entry| entry).chunks(16 * rank) {
        isa.times_long(tiles, tiles, &mut sums, 0);
        sums.drain_into(gram.as_mut_slice());
    }
    factors.objective.long.add_to_gram(gram)
}

/// Gives `gram * rows`, column by column, since nalgebra's whole product picks its own instruction
/// set.
pub fn times(gram: &DMatrix<f64>, rows: &DMatrix<f64>) -> DMatrix<f64> {
    let rank = gram.nrows();
    let mut product = DMatrix::zeros(rank, rows.ncols());
    let outs = product.as_mut_slice().chunks_exact_mut(rank);
    for (out, row) in outs.zip(rows.as_slice().chunks_exact(rank)) {
        for (column, weight) in gram.as_slice().chunks_exact(rank).zip(row) {
            for (sum, entry) in out.iter_mut().zip(column) {
                *sum += entry * weight;
            }
        }
    }
    product
}

fn narrow(matrix: &DMatrix<f64>) -> Vec<f32> {
    matrix.iter().map(|&entry| entry as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For two factors with cosine c, each round leaves c^2 of the error.
    #[test]
    fn rounds_follow_the_cosine_of_the_factors_and_not_their_lengths() {
        let rounds = |cosine: f64, length: f64| {
            let across = cosine * length;
            rounds_to_settle(
                &DMatrix::from_row_slice(2, 2, &[1.0, across, across, length * length]),
                100,
            )
        };
        assert_eq!([0.0, 0.5, 0.9, 0.999].map(|cosine| rounds(cosine, 1.0)), [1, 6, 35, 100]);
        assert_eq!(rounds(0.9, 1e3), 35);
    }
}
