//! The entries of a dense or a compressed matrix, a slice at a time.

use super::arrays::{Array, Arrays, unreadable};
use crate::control::Control;
use crate::error::{Error, Result, quoted};

/// Values are read in slices of about this many, so that memory does not grow with the matrix.
const VALUES_AT_ONCE: u64 = 1 << 18;

pub enum Values {
    /// An array of cells by genes.
    Dense(String),
    DenseByGene(String),
    /// A group with `data`, `indices`, and an `indptr` that goes by cell or by gene.
    ByCell(String),
    ByGene(String),
}

pub fn infinite(gene: &str, cell: &str) -> Error {
    Error::bad_file(format!(
        "the value of gene {} in {} is infinite or beyond 3.4e38; write NaN if it is missing",
        quoted(gene),
        quoted(cell)
    ))
}

impl Values {
    /// Shows `visit` each value that is not 0, with its gene and its cell.
    pub fn scan(
        &self,
        arrays: &Arrays,
        [genes, cells]: [usize; 2],
        control: &Control,
        mut visit: impl FnMut(usize, usize, f32) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Dense(path) => dense(&arrays.array(path, 2)?, [cells, genes], control, visit),
            Self::DenseByGene(path) => {
                let turned = |cell, gene, value| visit(gene, cell, value);
                dense(&arrays.array(path, 2)?, [genes, cells], control, turned)
            }
            Self::ByGene(group) => compressed(arrays, group, [genes, cells], control, visit),
            Self::ByCell(group) => {
                let turned = |cell, gene, value| visit(gene, cell, value);
                compressed(arrays, group, [cells, genes], control, turned)
            }
        }
    }
}

/// Scans a dense array by whole chunks, so that none is unpacked twice. `visit` gets a value's column,
/// and then its row.
fn dense(
    array @ Array { shape, chunk, .. }: &Array,
    named: [usize; 2],
    control: &Control,
    mut visit: impl FnMut(usize, usize, f32) -> Result<()>,
) -> Result<()> {
    let [cells, genes] = named.map(|count| count as u64);
    if shape[..] != [cells, genes] {
        return Err(mismatch());
    }
    let [high, wide] = <[u64; 2]>::try_from(&chunk[..]).unwrap_or([1, genes]);
    let width = genes.min((VALUES_AT_ONCE / high / wide).max(1) * wide);
    let height = (VALUES_AT_ONCE / high / width).max(1) * high;
    for top in (0..cells).step_by(height as usize) {
        for left in (0..genes).step_by(width as usize) {
            control.check()?;
            let size = [height.min(cells - top), width.min(genes - left)];
            let values = array.floats(&[top, left], &size)?;
            let rows = (top as usize..cells as usize).zip(values.chunks(size[1] as usize));
            for (cell, row) in rows {
                for (gene, &value) in (left as usize..).zip(row).filter(|(_, value)| **value != 0.0)
                {
                    visit(gene, cell, value)?;
                }
            }
        }
    }
    Ok(())
}

fn compressed(
    arrays: &Arrays,
    group: &str,
    [outer, inner]: [usize; 2],
    control: &Control,
    mut visit: impl FnMut(usize, usize, f32) -> Result<()>,
) -> Result<()> {
    let starts = arrays.list(&format!("{group}/indptr"))?.dataset.read_u64().map_err(unreadable)?;
    let data = arrays.array(&format!("{group}/data"), 1)?;
    let indices = arrays.array(&format!("{group}/indices"), 1)?;
    if starts.len() != outer + 1 || starts[0] != 0 || !starts.is_sorted() {
        return Err(mismatch());
    }
    let total = starts[outer];
    if total > data.shape[0].min(indices.shape[0]) {
        return Err(mismatch());
    }
    let step = VALUES_AT_ONCE
        .next_multiple_of(data.chunk.iter().chain(&indices.chunk).copied().max().unwrap_or(1));
    let mut line = 0;
    for first in (0..total).step_by(step as usize) {
        control.check()?;
        let count = step.min(total - first);
        let (values, places) = rayon::join(
            || data.floats(&[first], &[count]),
            || indices.dataset.read_i64_rows(first, count),
        );
        let entries = places.map_err(unreadable)?.into_iter().zip(values?);
        for (at, (place, value)) in (first..total).zip(entries) {
            while starts[line + 1] <= at {
                line += 1;
            }
            if !(0..inner as i64).contains(&place) {
                return Err(mismatch());
            }
            if value != 0.0 {
                visit(line, place as usize, value)?;
            }
        }
    }
    Ok(())
}

fn mismatch() -> Error {
    unreadable("its values do not fit its numbers of genes and cells")
}
