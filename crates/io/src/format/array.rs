//! The binary form in which the Python and R packages hand over a matrix.
//!
//! The banner and a header of JSON take a line each. A dense matrix follows row by row, as f32. A
//! sparse one has the number of entries of each line, as u32, and then every entry, as its place in
//! u32 and its value in f32. All numbers are little-endian.

use std::fs::File;
use std::io::{BufRead, ErrorKind, Read};

use bytemuck::Pod;
use serde::Deserialize;

use super::parsed::Parsed;
use super::sparse_lines::SparseLines;
use crate::error::{Error, Result};
use crate::matrix::{Entry, Labels, Order, Storage, Writer, check_shape};

pub const BANNER: &[u8] = b"%%bionmf-array 1\n";
/// The header holds every name, and is read whole.
const MAX_HEADER_BYTES: u64 = 256 << 20;

#[derive(Deserialize)]
struct Header {
    rows: usize,
    columns: usize,
    layout: ArrayLayout,
    genes: Option<Vec<String>>,
    samples: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ArrayLayout {
    Dense,
    SparseRows,
    SparseColumns,
}

pub fn read(mut source: impl BufRead, destination: File) -> Result<Parsed> {
    source.skip_until(b'\n')?;
    let mut line = Vec::new();
    source.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
    let Header { rows, columns, layout, genes, samples } =
        serde_json::from_slice(&line).map_err(|_| malformed("its header cannot be read"))?;
    check_shape(rows as u64, columns as u64)?;
    if rows == 0 || columns == 0 {
        return Err(Error::bad_file("it has no gene, or no sample"));
    }
    let fits = |names: &Option<Vec<String>>, count| names.iter().all(|names| names.len() == count);
    if !fits(&genes, rows) || !fits(&samples, columns) {
        return Err(malformed("its names do not fit its shape"));
    }
    let (shape, labels) = ([rows, columns], Labels { rows: genes, columns: samples });
    let (writer, repeats) = match layout {
        ArrayLayout::Dense => (dense(source, shape, labels, destination)?, None),
        ArrayLayout::SparseRows => sparse(source, Order::ByRow, shape, &labels, destination)?,
        ArrayLayout::SparseColumns => sparse(source, Order::ByColumn, shape, &labels, destination)?,
    };
    Ok(Parsed::new(writer, "array", Vec::from_iter(repeats)))
}

fn dense(
    mut source: impl Read,
    [rows, columns]: [usize; 2],
    labels: Labels,
    destination: File,
) -> Result<Writer> {
    let mut writer = Writer::new(destination, Storage::Dense, columns, labels.columns)?;
    for row in 0..rows {
        let values: Vec<f32> = take(&mut source, columns)?;
        if let Some(column) = values.iter().position(|value| value.is_infinite()) {
            return Err(infinite([row, column]));
        }
        writer.push(labels.rows.as_ref().map(|genes| &*genes[row]), &values, None)?;
    }
    Ok(writer)
}

fn sparse(
    mut source: impl Read,
    order: Order,
    shape: [usize; 2],
    labels: &Labels,
    destination: File,
) -> Result<(Writer, Option<String>)> {
    let [count, length] = order.orient(shape);
    let mut lines = SparseLines::new(order, shape, labels, destination)?;
    for (line, entries) in take::<u32>(&mut source, count)?.into_iter().enumerate() {
        if entries as usize > length {
            return Err(malformed("a line has more entries than places"));
        }
        for Entry { column: place, value } in take(&mut source, entries as usize)? {
            if place as usize >= length {
                return Err(malformed("an entry lies outside it"));
            }
            if value.is_infinite() {
                return Err(infinite(order.orient([line, place as usize])));
            }
            if value != 0.0 {
                lines.push(line, place, value)?;
            }
        }
    }
    lines.finish()
}

fn take<T: Pod>(source: &mut impl Read, count: usize) -> Result<Vec<T>> {
    let mut items = vec![T::zeroed(); count];
    match source.read_exact(bytemuck::cast_slice_mut(&mut items)) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(malformed("it is cut short")),
        read => Ok(read.map(|()| items)?),
    }
}

fn infinite([row, column]: [usize; 2]) -> Error {
    Error::bad_file(format!(
        "the value of gene {} in sample {}, counting from 1, is infinite or beyond 3.4e38; write \
         NaN if it is missing",
        row + 1,
        column + 1
    ))
}

fn malformed(cause: &str) -> Error {
    Error::bad_file(format!(
        "this array of a bioNMF package is damaged, since {cause}; send it again"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Importer;

    fn values(layout: &str, words: &[u32]) -> Result<Vec<f32>> {
        let header = format!("{{\"rows\": 2, \"columns\": 3, \"layout\": \"{layout}\"}}\n");
        let bytes = [BANNER, header.as_bytes(), bytemuck::cast_slice(words)].concat();
        let matrix =
            Importer::new(&std::env::temp_dir()).stream(&bytes[..], None, tempfile::tempfile()?)?;
        Ok(matrix.to_dense()?.values().to_vec())
    }

    #[test]
    fn each_layout_gives_the_same_matrix_and_a_wrong_one_is_refused() {
        let expected = [0.0, 5.0, 0.0, 7.0, 0.0, 0.0f32];
        let [five, seven] = [5.0, 7.0].map(f32::to_bits);
        assert_eq!(values("dense", &expected.map(f32::to_bits)).unwrap(), expected);
        assert_eq!(values("sparse-rows", &[1, 1, 1, five, 0, seven]).unwrap(), expected);
        assert_eq!(values("sparse-columns", &[1, 1, 0, 1, seven, 0, five]).unwrap(), expected);
        for (words, cause) in [
            (&[1, 1, 1, five][..], "cut short"),
            (&[1, 0, 3, five], "outside"),
            (&[u32::MAX, 0], "more entries"),
            (&[0, 1, 2, f32::INFINITY.to_bits()], "gene 2 in sample 3"),
        ] {
            assert!(values("sparse-rows", words).unwrap_err().message.contains(cause), "{cause}");
        }
    }
}
