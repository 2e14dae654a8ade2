//! One process's block of V, in the kernel's tiles or as sparse rows, and scaled to mean 1.
//!
//! The longer side of V is the one that is tiled, and cut into blocks. Genes and samples with
//! nothing but zeros and missing cells are left out.

use std::ops::Range;

use super::runaway::Guesses;
use crate::comm::{Alone, Comm};
use crate::error::{Code, Error, Result};
use crate::kernel::{Isa, MISSING, Strip, TILE_ROWS};
use crate::matrix::{Dense, Entry, Stats, StoredMatrix};

/// Smaller values become 0, since beside a mean of 1 they would only breed denormals.
const NEGLIGIBLE: f32 = 1e-20;

#[derive(Clone)]
pub struct Problem<'a> {
    pub(super) isa: Isa,
    pub(super) comm: &'a dyn Comm,
    pub(super) values: Values,
    pub(super) long: Axis,
    pub(super) short: Axis,
    pub(super) gene_side: Side,
    /// This process's part of `long.kept`.
    pub(super) block: Range<usize>,
    /// The mean of V, by which the tiles are divided.
    pub(in crate::method) scale: f64,
    /// The sum of squares of V, over all blocks and in V's own units.
    pub(in crate::method) sum_of_squares: f64,
    /// How many cells a pass visits, in all blocks.
    pub(super) entries: u64,
    pub(super) has_missing: bool,
    /// Only missing cells need these.
    pub(super) guesses: Guesses,
}

#[derive(Clone)]
pub(super) enum Values {
    Tiles(Vec<Strip>),
    /// Compressed sparse rows, as `kernel::Rows` has them.
    Sparse {
        starts: Vec<usize>,
        entries: Vec<Entry>,
    },
}

/// A side of V, and its factor: L or S.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Long,
    Short,
}

/// The genes or the samples.
#[derive(Clone)]
pub(super) struct Axis {
    /// The positions in the stored matrix of those that take part.
    pub kept: Vec<usize>,
    pub total: usize,
}

impl<'a> Problem<'a> {
    pub fn load(matrix: &StoredMatrix, isa: Isa, comm: &'a dyn Comm) -> Result<Self> {
        let description = matrix.description();
        if let Some(cell) = &description.first_negative {
            let complaint = format!("{} is negative; NMF needs values of 0 or more", cell.text);
            return Err(cell.refuse(Code::UnsuitableData, complaint));
        }
        let (row_stats, column_stats) = (matrix.row_stats()?, matrix.column_stats()?);
        let (genes, samples) = (Axis::of(&row_stats), Axis::of(&column_stats));
        if genes.kept.is_empty() {
            return Err(Error::new(Code::UnsuitableData, "every value is zero or missing"));
        }
        let mut problem = if genes.kept.len() >= samples.kept.len() {
            Self::empty(genes, samples, Side::Long, isa, comm)
        } else {
            Self::empty(samples, genes, Side::Short, isa, comm)
        };
        problem.guesses = Guesses::of(&row_stats, &column_stats);
        problem.sum_of_squares = row_stats.iter().map(Stats::sum_of_squares).sum();
        // The zeros that are left out must not count towards the mean.
        let mut observed = [problem.cells()];
        if description.missing > 0 {
            observed[0] = 0.0;
            problem.scan_block(matrix, |_, _, value| observed[0] += f64::from(!value.is_nan()))?;
            comm.sum(&mut observed);
        }
        problem.has_missing = observed[0] < problem.cells();
        problem.scale = description.sum / observed[0];
        if description.is_sparse() {
            problem.entries = description.nonzero;
            problem.values = problem.read_entries(matrix)?;
        } else {
            problem.values = problem.read_tiles(matrix)?;
        }
        Ok(problem)
    }

    /// Makes a whole V in one process, with the genes as its long side and nothing left out. No
    /// value is missing or negative, and not all are zero.
    pub fn from_fn(
        genes: usize,
        samples: usize,
        isa: Isa,
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let whole = |total| Axis { kept: (0..total).collect(), total };
        let mut problem = Self::empty(whole(genes), whole(samples), Side::Long, isa, &Alone);
        let cells = || (0..genes).flat_map(|i| (0..samples).map(move |j| (i, j)));
        let mut sum = 0.0;
        for (i, j) in cells() {
            let value = value(i, j);
            sum += value;
            problem.sum_of_squares += value * value;
        }
        problem.scale = sum / problem.cells();
        let (mut tiles, inverse) = (problem.blank_tiles(), problem.scale.recip());
        for (i, j) in cells() {
            *cell(&mut tiles, samples, i, j) = tile_value(value(i, j) * inverse);
        }
        problem.values = Values::Tiles(tiles);
        problem
    }

    /// Makes a problem like this one, for one process, whose long side has just these rows. They
    /// are scaled as this one's are.
    pub(super) fn with_rows(&self, values: &[f32]) -> Problem<'static> {
        let (width, rows) = (self.width(), values.len() / self.width());
        let long = Axis { kept: (0..rows).collect(), total: rows };
        let mut problem =
            Problem::empty(long, self.short.clone(), self.gene_side, self.isa, &Alone);
        let mut tiles = problem.blank_tiles();
        for (at, &value) in values.iter().enumerate() {
            *cell(&mut tiles, width, at / width, at % width) = tile_value(value.into());
        }
        problem.values = Values::Tiles(tiles);
        problem
    }

    /// Gives row `i` of this block, which is not sparse.
    pub(super) fn dense_row(&self, i: usize) -> impl Iterator<Item = f32> {
        let Values::Tiles(tiles) = &self.values else { unreachable!("V is dense") };
        tiles[i / TILE_ROWS * self.width()..][..self.width()]
            .iter()
            .map(move |strip| strip.0[i % TILE_ROWS])
    }

    /// Makes a problem that has its shape but no values yet.
    fn empty(long: Axis, short: Axis, gene_side: Side, isa: Isa, comm: &'a dyn Comm) -> Self {
        Self {
            isa,
            comm,
            values: Values::Tiles(Vec::new()),
            gene_side,
            block: block_of(long.kept.len(), comm),
            scale: 1.0,
            sum_of_squares: 0.0,
            entries: long.kept.len() as u64 * short.kept.len() as u64,
            has_missing: false,
            guesses: Guesses::default(),
            long,
            short,
        }
    }

    /// Gives the length of the long side, over all blocks.
    pub fn length(&self) -> usize {
        self.long.kept.len()
    }

    pub fn width(&self) -> usize {
        self.short.kept.len()
    }

    /// Counts the tiles of this block.
    pub(super) fn tiles(&self) -> usize {
        self.block.len().div_ceil(TILE_ROWS)
    }

    pub(super) fn cells(&self) -> f64 {
        self.length() as f64 * self.width() as f64
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.values, Values::Sparse { .. })
    }

    pub(super) fn kept_in_block(&self) -> &[usize] {
        &self.long.kept[self.block.clone()]
    }

    /// Turns a pair for the genes and the samples into one for the long and the short side, or
    /// back.
    pub(super) fn oriented<T>(&self, first: T, second: T) -> (T, T) {
        match self.gene_side {
            Side::Long => (first, second),
            Side::Short => (second, first),
        }
    }

    pub(super) fn filled_with_gene_means(&self) -> Self {
        let mut filled = Self { has_missing: false, ..self.clone() };
        let Values::Tiles(tiles) = &mut filled.values else { return filled };
        for i in 0..self.block.len() {
            for j in 0..self.width() {
                let cell = cell(tiles, self.width(), i, j);
                if cell.is_sign_negative() {
                    let (gene, _) = self.oriented(self.block.start + i, j);
                    *cell = (self.guesses.gene_means[gene] / self.scale) as f32;
                }
            }
        }
        filled
    }

    /// Gives a copy with these cells of its block set. Their values are in V's own units.
    pub(super) fn with_cells(&self, cells: &[(usize, usize, f64)]) -> Self {
        let mut changed = self.clone();
        let Values::Tiles(tiles) = &mut changed.values else { unreachable!("V is dense") };
        for &(i, j, value) in cells {
            *cell(tiles, self.width(), i, j) = tile_value(value / self.scale);
        }
        changed
    }

    fn blank_tiles(&self) -> Vec<Strip> {
        vec![Strip([MISSING; TILE_ROWS]); self.tiles() * self.width()]
    }

    fn read_tiles(&self, matrix: &StoredMatrix) -> Result<Values> {
        let (width, inverse) = (self.width(), self.scale.recip());
        let mut tiles = self.blank_tiles();
        self.scan_block(matrix, |i, j, value| {
            *cell(&mut tiles, width, i, j) = tile_value(f64::from(value) * inverse);
        })?;
        Ok(Values::Tiles(tiles))
    }

    /// Reads a sparse block in two scans: one counts each row's entries, and one places them.
    fn read_entries(&self, matrix: &StoredMatrix) -> Result<Values> {
        let long = places(self.kept_in_block(), self.long.total);
        let short = places(&self.short.kept, self.short.total);
        let (genes, _) = self.oriented(self.kept_in_block(), &self.short.kept);
        let scan = |visit: &mut dyn FnMut(usize, Entry)| {
            matrix.scan_entries(span(genes), |row, entries| {
                for entry in entries {
                    let (i, j) = self.oriented(row, entry.column as usize);
                    let value = (f64::from(entry.value) / self.scale) as f32;
                    if let (Some(i), Some(column)) = (long[i], short[j])
                        && value >= NEGLIGIBLE
                    {
                        visit(i as usize, Entry { column, value });
                    }
                }
                Ok(())
            })
        };
        let mut starts = vec![0; self.block.len() + 1];
        scan(&mut |i, _| starts[i + 1] += 1)?;
        for i in 1..starts.len() {
            starts[i] += starts[i - 1];
        }
        let mut entries = vec![Entry { column: 0, value: 0.0 }; starts[self.block.len()]];
        let mut next = starts.clone();
        scan(&mut |i, entry| {
            entries[next[i]] = entry;
            next[i] += 1;
        })?;
        Ok(Values::Sparse { starts, entries })
    }

    /// Reads this block alone. `visit` gets each cell's place along the long and the short side.
    fn scan_block(
        &self,
        matrix: &StoredMatrix,
        mut visit: impl FnMut(usize, usize, f32),
    ) -> Result<()> {
        let (rows, columns) = self.oriented(self.kept_in_block(), &self.short.kept);
        let first_column = span(columns).start;
        let mut next_row = 0;
        matrix.scan(span(rows), span(columns), |row, values| {
            if rows[next_row] != row {
                return Ok(());
            }
            for (at, &column) in columns.iter().enumerate() {
                let (i, j) = self.oriented(next_row, at);
                visit(i, j, values[column - first_column]);
            }
            next_row += 1;
            Ok(())
        })
    }
}

impl Axis {
    fn of(stats: &[Stats]) -> Self {
        let kept = (0..stats.len()).filter(|&at| !stats[at].is_empty()).collect();
        Self { kept, total: stats.len() }
    }

    /// Gives a factor with these rows for those that were kept, and zeros for the rest.
    pub fn spread(&self, rows: &[f32], rank: usize) -> Dense {
        let mut values = vec![0.0; self.total * rank];
        for (&position, row) in self.kept.iter().zip(rows.chunks_exact(rank)) {
            values[position * rank..][..rank].copy_from_slice(row);
        }
        Dense::new(rank, values)
    }
}

fn cell(tiles: &mut [Strip], width: usize, i: usize, j: usize) -> &mut f32 {
    &mut tiles[i / TILE_ROWS * width + j].0[i % TILE_ROWS]
}

fn tile_value(scaled: f64) -> f32 {
    match scaled as f32 {
        value if value.is_nan() => MISSING,
        value if value < NEGLIGIBLE => 0.0,
        value => value,
    }
}

/// Gives for each of `total` positions, its place among `kept`.
fn places(kept: &[usize], total: usize) -> Vec<Option<u32>> {
    let mut places = vec![None; total];
    for (place, &position) in (0..).zip(kept) {
        places[position] = Some(place);
    }
    places
}

fn span(kept: &[usize]) -> Range<usize> {
    kept.first().map_or(0..0, |&first| first..kept[kept.len() - 1] + 1)
}

/// Gives this process an even share of whole tiles. It is empty where processes outnumber tiles.
fn block_of(length: usize, comm: &dyn Comm) -> Range<usize> {
    let tiles = length.div_ceil(TILE_ROWS);
    let edge = |index: usize| (tiles * index / comm.processes() * TILE_ROWS).min(length);
    edge(comm.index())..edge(comm.index() + 1)
}
