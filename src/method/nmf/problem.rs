//! One process's block of V, in the kernel's tiles or as sparse rows, and scaled to mean 1.
//!
//! The longer side of V is the one that is tiled, and cut into blocks. Genes and samples with
//! nothing but zeros and missing cells are left out.

use std::ops::Range;

use crate::comm::Comm;
use crate::error::{Code, Error, Result};
use crate::kernel::{Isa, MISSING, Strip, TILE_ROWS};
use crate::matrix::{Entry, Stats, StoredMatrix};

/// Smaller values, beside a mean of 1, would only breed denormals.
const NEGLIGIBLE: f32 = 1e-20;

#[derive(Clone)]
pub struct Problem<'a> {
    pub(super) isa: Isa,
    pub(super) comm: &'a dyn Comm,
    pub(super) values: Values,
    pub(super) long: Side,
    pub(super) short: Side,
    pub(super) genes_are_long: bool,
    /// This process's part of `long.kept`.
    pub(super) block: Range<usize>,
    /// The mean of V, by which the tiles are divided.
    pub(super) scale: f64,
    /// Of all blocks, in V's own units.
    pub(super) sum_of_squares: f64,
    /// How many cells a pass visits, in all blocks.
    pub(super) entries: u64,
    pub(super) has_missing: bool,
    /// Of the kept genes, in V's own units.
    gene_means: Vec<f64>,
}

#[derive(Clone)]
pub(super) enum Values {
    Tiles(Vec<Strip>),
    /// As `kernel::Rows` has them.
    Sparse {
        starts: Vec<usize>,
        entries: Vec<Entry>,
    },
}

/// The genes or the samples.
#[derive(Clone)]
pub(super) struct Side {
    /// The positions in the stored matrix of those that take part.
    pub kept: Vec<usize>,
    pub total: usize,
}

impl<'a> Problem<'a> {
    /// `matrix` has no negative value.
    pub fn load(matrix: &StoredMatrix, isa: Isa, comm: &'a dyn Comm) -> Result<Self> {
        let (row_stats, column_stats) = (matrix.row_stats()?, matrix.column_stats()?);
        let (genes, samples) = (Side::of(&row_stats), Side::of(&column_stats));
        if genes.kept.is_empty() {
            return Err(Error::new(Code::UnsuitableData, "every value is zero or missing"));
        }
        let gene_means = genes.kept.iter().map(|&gene| row_stats[gene].mean()).collect();
        let genes_are_long = genes.kept.len() >= samples.kept.len();
        let (long, short) = if genes_are_long { (genes, samples) } else { (samples, genes) };
        let cells = long.kept.len() as u64 * short.kept.len() as u64;
        let block = block_of(long.kept.len(), comm);
        let mut problem = Self {
            isa,
            comm,
            values: Values::Tiles(Vec::new()),
            long,
            short,
            genes_are_long,
            block,
            scale: 1.0,
            sum_of_squares: row_stats.iter().map(Stats::sum_of_squares).sum(),
            entries: if matrix.description().is_sparse() {
                matrix.description().nonzero
            } else {
                cells
            },
            has_missing: false,
            gene_means,
        };
        // The zeros that are left out must not count towards the mean.
        let mut observed = [problem.cells()];
        if matrix.description().missing > 0 {
            observed[0] = 0.0;
            problem.scan_block(matrix, |_, _, value| observed[0] += f64::from(!value.is_nan()))?;
            comm.sum(&mut observed);
        }
        problem.has_missing = observed[0] < problem.cells();
        problem.scale = matrix.description().sum / observed[0];
        problem.values = match matrix.description().is_sparse() {
            true => problem.read_entries(matrix)?,
            false => Values::Tiles(problem.read_tiles(matrix)?),
        };
        Ok(problem)
    }

    pub(super) fn width(&self) -> usize {
        self.short.kept.len()
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.values, Values::Sparse { .. })
    }

    pub(super) fn cells(&self) -> f64 {
        self.long.kept.len() as f64 * self.width() as f64
    }

    pub(super) fn filled_with_gene_means(&self) -> Self {
        let (mut filled, width) = (Self { has_missing: false, ..self.clone() }, self.width());
        let Values::Tiles(tiles) = &mut filled.values else { return filled };
        for (i, j) in (0..self.block.len()).flat_map(|i| (0..width).map(move |j| (i, j))) {
            let cell = &mut tiles[i / TILE_ROWS * width + j].0[i % TILE_ROWS];
            if cell.is_sign_negative() {
                let gene = if self.genes_are_long { self.block.start + i } else { j };
                *cell = (self.gene_means[gene] / self.scale) as f32;
            }
        }
        filled
    }

    fn read_tiles(&self, matrix: &StoredMatrix) -> Result<Vec<Strip>> {
        let (width, inverse) = (self.width(), 1.0 / self.scale);
        let mut tiles =
            vec![Strip([MISSING; TILE_ROWS]); self.block.len().div_ceil(TILE_ROWS) * width];
        self.scan_block(matrix, |i, j, value| {
            tiles[i / TILE_ROWS * width + j].0[i % TILE_ROWS] =
                match (f64::from(value) * inverse) as f32 {
                    value if value.is_nan() => MISSING,
                    value if value < NEGLIGIBLE => 0.0,
                    value => value,
                };
        })?;
        Ok(tiles)
    }

    /// Once to count each row's entries, and once to place them.
    fn read_entries(&self, matrix: &StoredMatrix) -> Result<Values> {
        let [long, short] = [(&self.long, self.block.clone()), (&self.short, 0..self.width())].map(
            |(side, part)| {
                let mut places = vec![None; side.total];
                (0u32..).zip(&side.kept[part]).for_each(|(place, &at)| places[at] = Some(place));
                places
            },
        );
        let rows = if self.genes_are_long {
            span(&self.long.kept[self.block.clone()])
        } else {
            0..matrix.rows()
        };
        let scan = |visit: &mut dyn FnMut(usize, Entry)| {
            matrix.scan_entries(rows.clone(), |row, entries| {
                for &Entry { column, value } in entries {
                    let (i, j) = if self.genes_are_long {
                        (row, column as usize)
                    } else {
                        (column as usize, row)
                    };
                    let value = (f64::from(value) / self.scale) as f32;
                    if let (Some(i), Some(column), true) = (long[i], short[j], value >= NEGLIGIBLE)
                    {
                        visit(i as usize, Entry { column, value });
                    }
                }
                Ok(())
            })
        };
        let mut starts = vec![0; self.block.len() + 1];
        scan(&mut |i, _| starts[i + 1] += 1)?;
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let (mut next, mut entries) =
            (starts.clone(), vec![Entry { column: 0, value: 0.0 }; starts[self.block.len()]]);
        scan(&mut |i, entry| (entries[next[i]], next[i]) = (entry, next[i] + 1))?;
        Ok(Values::Sparse { starts, entries })
    }

    /// Reads this block alone. `visit` gets each cell's place along the long and the short side.
    fn scan_block(
        &self,
        matrix: &StoredMatrix,
        mut visit: impl FnMut(usize, usize, f32),
    ) -> Result<()> {
        let (long, short) = (&self.long.kept[self.block.clone()], &self.short.kept[..]);
        let (rows, columns) = if self.genes_are_long { (long, short) } else { (short, long) };
        let first_column = span(columns).start;
        let mut next_row = 0;
        matrix.scan(span(rows), span(columns), |row, values| {
            if rows[next_row] != row {
                return Ok(());
            }
            for (at, &column) in columns.iter().enumerate() {
                let (i, j) = if self.genes_are_long { (next_row, at) } else { (at, next_row) };
                visit(i, j, values[column - first_column]);
            }
            next_row += 1;
            Ok(())
        })
    }
}

impl Side {
    fn of(stats: &[Stats]) -> Self {
        Self {
            kept: (0..stats.len()).filter(|&at| !stats[at].is_empty()).collect(),
            total: stats.len(),
        }
    }
}

fn span(kept: &[usize]) -> Range<usize> {
    kept.first().map_or(0..0, |&first| first..kept[kept.len() - 1] + 1)
}

/// An even share of whole tiles. It is empty where processes outnumber tiles.
fn block_of(length: usize, comm: &dyn Comm) -> Range<usize> {
    let tiles = length.div_ceil(TILE_ROWS);
    let edge = |index: usize| (tiles * index / comm.processes() * TILE_ROWS).min(length);
    edge(comm.index())..edge(comm.index() + 1)
}
