//! How far each gene rises with each program.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::shares::{ShareSums, shares_per_count};
use crate::control::Control;
use crate::error::Result;
use crate::kernel::{Isa, Padded, Rows, Strip, TILE_ROWS};
use crate::matrix::{Dense, Entry, StoredMatrix};

/// The sums of so many genes, with so many columns, stay in the second cache.
const BAND_GENES: usize = 1024;
const MOST_COLUMNS: usize = 80;
/// Only so many cells' usages are copied into f64 at a time.
const CELLS_AT_ONCE: usize = 2048;
/// Cells gather until they have this many shares, so that they use a band many times while it is in
/// the cache.
const HELD_SHARES: usize = if cfg!(test) { 5000 } else { 1 << 20 };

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
    let band = |first: usize| Band::new(first..counts.rows().min(first + BAND_GENES), width);
    let mut bands = Vec::from_iter((0..counts.rows()).step_by(BAND_GENES).map(band));
    let per_count = shares_per_count(counts)?;
    let (mut tiles, mut held_cells, mut held_shares) = (Vec::new(), 0, 0);
    counts.scan_columns(&Vec::from_iter(0..counts.columns()), |cell, entries| {
        let mut later = entries;
        for band in &mut bands {
            later = band.take_cell(later, per_count[cell]);
        }
        let (tile, lane) = (held_cells / TILE_ROWS * width, held_cells % TILE_ROWS);
        tiles.resize(tile + width, Strip::ZERO);
        for (strip, &usage) in
            tiles[tile..].iter_mut().zip(usages.iter().flat_map(|usages| usages.row(cell)))
        {
            strip.0[lane] = usage;
        }
        held_cells += 1;
        held_shares += entries.len();
        if held_shares >= HELD_SHARES || cell + 1 == counts.columns() {
            bands.par_iter_mut().for_each(|band| band.add_products(&tiles, isa));
            (held_cells, held_shares) = (0, 0);
        }
        control.check()
    })?;
    for band in &bands {
        for (gene, products) in band.genes.iter().zip(band.products.chunks_exact(width)) {
            let (mean, variance) = gene.mean_and_variance(counts.columns());
            let mut products = products.iter().copied();
            for regression in &mut regressions {
                regression.add(&mut products, mean, variance);
            }
        }
    }
    Ok(regressions.into_iter().map(|fit| Dense::new(fit.sums.len(), fit.scores)).collect())
}

/// Some genes' sums so far, and their shares of the cells that are held.
struct Band {
    first: u32,
    genes: Vec<ShareSums>,
    /// Shares times usages, as genes x programs.
    products: Vec<f64>,
    held_products: Padded,
    starts: Vec<usize>,
    shares: Vec<Entry>,
}

impl Band {
    fn new(genes: Range<usize>, width: usize) -> Self {
        Self {
            first: genes.start as u32,
            genes: vec![ShareSums::default(); genes.len()],
            products: vec![0.0; genes.len() * width],
            held_products: Padded::zeros(genes.len(), width),
            starts: vec![0],
            shares: Vec::new(),
        }
    }

    /// Holds a cell's counts of this band's genes, which come first, and gives back the rest.
    fn take_cell<'a>(&mut self, counts: &'a [Entry], per_count: f32) -> &'a [Entry] {
        let end = self.first + self.genes.len() as u32;
        let (in_band, later) = counts.split_at(counts.partition_point(|entry| entry.column < end));
        let share = |entry: &Entry| Entry {
            column: entry.column - self.first,
            value: entry.value * per_count,
        };
        self.shares.extend(in_band.iter().map(share));
        self.starts.push(self.shares.len());
        later
    }

    /// Adds the held cells to the sums, given their `usages` as tiles, and forgets them.
    fn add_products(&mut self, usages: &[Strip], isa: Isa) {
        let rows = Rows { starts: &self.starts, entries: &self.shares };
        isa.sparse_sums_by_column(rows, usages, &mut self.held_products);
        self.held_products.drain_into(&mut self.products);
        for share in self.shares.drain(..) {
            self.genes[share.column as usize].add(share.value);
        }
        self.starts.truncate(1);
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
        for cells in usages.values().chunks(CELLS_AT_ONCE * rank) {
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
