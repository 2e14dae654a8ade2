//! How far each gene rises with each program.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::scan_shares;
use crate::control::Control;
use crate::error::Result;
use crate::kernel::{Isa, Padded, Rows, SparseModel, Strip, TILE_ROWS};
use crate::matrix::{Dense, Entry, StoredMatrix};

/// The usages of so many cells, with so many columns, stay in the second cache.
const BAND_CELLS: usize = 2048;
const MOST_COLUMNS: usize = 80;
/// Genes gather until they are this many, or have this many shares, so that they use a band many
/// times while it is in the cache.
const HELD_GENES: usize = 256;
const HELD_SHARES: usize = 1 << 22;

/// Gives for each of the `usages` (cells x programs), the coefficients (genes x programs) of the
/// least squares of each gene's standardised shares on them. So a score is how many standard
/// deviations the gene lies above its mean in a cell that uses that program alone. No cell is
/// empty.
pub fn gene_scores(
    counts: &StoredMatrix,
    usages: &[&Dense],
    isa: Isa,
    control: &Control,
) -> Result<Vec<Dense>> {
    let mut scores = Vec::new();
    let mut rest = usages;
    while !rest.is_empty() {
        let width =
            |count: usize| rest[..count].iter().map(|usages| usages.columns()).sum::<usize>();
        let count = (1..=rest.len()).rfind(|&count| width(count) <= MOST_COLUMNS).unwrap_or(1);
        scores.extend(side_by_side(counts, &rest[..count], isa, control)?);
        rest = &rest[count..];
    }
    Ok(scores)
}

/// With several ranks' usages side by side, an entry takes one long loop in place of many short ones.
fn side_by_side(
    counts: &StoredMatrix,
    usages: &[&Dense],
    isa: Isa,
    control: &Control,
) -> Result<Vec<Dense>> {
    let mut regressions = Vec::from_iter(usages.iter().copied().map(Regression::on));
    let width: usize = usages.iter().map(|usages| usages.columns()).sum();
    let band = |first: usize| {
        let of_cell = |cell| usages.iter().flat_map(move |usages| usages.row(cell)).copied();
        let cells = first..counts.columns().min(first + BAND_CELLS);
        let usages = Padded::of(&Vec::from_iter(cells.flat_map(of_cell)), width);
        Band { usages, starts: vec![0], shares: Vec::new() }
    };
    let mut bands = Vec::from_iter((0..counts.columns()).step_by(BAND_CELLS).map(band));
    let mut moments = Vec::new();
    let (mut held, mut genes_left) = (0, counts.rows());
    scan_shares(counts, |mut shares, mean, variance| {
        moments.push((mean, variance));
        held += shares.len();
        genes_left -= 1;
        for (band, first) in bands.iter_mut().zip((0u32..).step_by(BAND_CELLS)) {
            let (in_band, later) = shares
                .split_at(shares.partition_point(|entry| entry.column < first + BAND_CELLS as u32));
            band.shares.extend(
                in_band.iter().map(|entry| Entry { column: entry.column - first, ..*entry }),
            );
            band.starts.push(band.shares.len());
            shares = later;
        }
        if held < HELD_SHARES && moments.len() < HELD_GENES && genes_left > 0 {
            return Ok(());
        }
        let parts: Vec<Vec<Strip>> =
            bands.par_iter_mut().map(|band| band.take_products(isa, width)).collect();
        for (gene, (mean, variance)) in moments.drain(..).enumerate() {
            let product = |a: usize| {
                parts
                    .iter()
                    .map(|part| f64::from(part[gene / TILE_ROWS * width + a].0[gene % TILE_ROWS]))
                    .sum::<f64>()
            };
            let mut products = (0..width).map(product);
            for regression in &mut regressions {
                regression.add(&mut products, mean, variance);
            }
        }
        held = 0;
        control.check()
    })?;
    Ok(regressions.into_iter().map(|fit| Dense::new(fit.sums.len(), fit.scores)).collect())
}

/// Some cells' usages, and their shares of the genes that are in hand.
struct Band {
    usages: Padded,
    starts: Vec<usize>,
    shares: Vec<Entry>,
}

impl Band {
    /// Gives shares times usages as tiles of genes, and forgets the shares.
    fn take_products(&mut self, isa: Isa, width: usize) -> Vec<Strip> {
        let mut products = vec![Strip::ZERO; (self.starts.len() - 1).div_ceil(TILE_ROWS) * width];
        let rows = Rows { starts: &self.starts, entries: &self.shares };
        let model = SparseModel { rows, long: &products.clone(), short: &self.usages };
        isa.sparse_times_short::<false>(model, &mut products);
        self.starts.truncate(1);
        self.shares.clear();
        products
    }
}

struct Regression {
    sums: DVector<f64>,
    inverse_gram: DMatrix<f64>,
    scores: Vec<f32>,
}

impl Regression {
    fn on(usages: &Dense) -> Self {
        let rank = usages.columns();
        let (mut gram, mut sums) = (DMatrix::zeros(rank, rank), DVector::zeros(rank));
        for cells in usages.values().chunks(BAND_CELLS * rank) {
            let turned = DMatrix::from_column_slice(rank, cells.len() / rank, cells).cast::<f64>();
            gram += &turned * turned.transpose();
            sums += turned.column_sum();
        }
        // Twin programs, or one that no cell uses, leave it singular.
        let inverse_gram = gram.pseudo_inverse(1e-9).expect("a tolerance above 0");
        Self { sums, inverse_gram, scores: Vec::new() }
    }

    /// `products` are those of a gene's shares with each program's usages.
    fn add(&mut self, products: impl Iterator<Item = f64>, mean: f64, variance: f64) {
        let products = DVector::from_iterator(self.sums.len(), products.take(self.sums.len()))
            - &self.sums * mean;
        let scale = if variance > 1e-10 * mean * mean { variance.sqrt().recip() } else { 0.0 };
        self.scores.extend(
            (&self.inverse_gram * products).iter().map(|score| (score * scale) as f32 + 0.0),
        );
    }
}
