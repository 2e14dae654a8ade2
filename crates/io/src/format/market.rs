//! Matrix Market, and the names that 10x keeps beside it. An absent cell is 0.

use std::fs::File;
use std::io::BufRead;
use std::path::Path;

use super::lines::Lines;
use super::options::ReadOptions;
use super::parsed::Parsed;
use super::selection::Features;
use super::sparse_lines::SparseLines;
use crate::error::{Code, Error, Result, counted, quoted};
use crate::matrix::{
    Cell, Labels, MAX_LABEL_BYTES, MAX_ROWS, Order, SecondNames, Spool, check_shape,
};

pub const BANNER: &[u8] = b"%%MatrixMarket";

/// What the files beside the matrix say.
#[derive(Default)]
pub struct Companions {
    pub labels: Labels,
    pub second_names: Option<SecondNames>,
    /// Each feature's type. The list is empty if the file gives none.
    pub types: Vec<String>,
    pub warnings: Vec<String>,
}

struct Header {
    rows: usize,
    columns: usize,
    entries: u64,
    /// An array lists every value, column by column, with no positions.
    is_array: bool,
    /// A pattern lists positions with no values.
    is_pattern: bool,
    /// What a value is multiplied by across the diagonal, if only one side is listed.
    mirror: Option<f32>,
}

/// Gives one field of each line of a file of names, and then the other of its id and symbol, and its
/// type. Each of the last two lists is empty unless all lines have that field.
pub fn read_names(text: impl BufRead, field: usize) -> Result<[Vec<String>; 3]> {
    let mut lines = Lines::new(text);
    let mut names = Vec::new();
    let mut others = [(usize::from(field == 0), Vec::new()), (2, Vec::new())];
    while let Some((number, line)) = lines.next_text()? {
        let name = line.split('\t').nth(field).map(|name| name.trim().trim_matches('"'));
        let Some(name) = name else {
            let message = format!("line {number} has no column {}; lower `labelColumn`", field + 1);
            return Err(Error::bad_option("labelColumn", message));
        };
        if names.len() > MAX_ROWS || name.len() > MAX_LABEL_BYTES {
            let message = format!(
                "line {number} passes the limit of {MAX_ROWS} names, of {MAX_LABEL_BYTES} bytes \
                 each"
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        names.push(name.to_owned());
        for (field, cells) in &mut others {
            let cell = line.split('\t').nth(*field).filter(|cell| cell.len() <= MAX_LABEL_BYTES);
            cells.extend(cell.map(|cell| cell.trim().trim_matches('"').to_owned()));
        }
    }
    let [second, types] =
        others.map(|(_, cells)| if cells.len() == names.len() { cells } else { Vec::new() });
    Ok([names, second, types])
}

pub fn read(
    text: impl BufRead,
    Companions { labels, second_names, types, mut warnings }: Companions,
    options: &ReadOptions,
    scratch: &Path,
    destination: File,
) -> Result<Parsed> {
    let mut lines = Lines::new(text);
    let header = Header::read(&mut lines)?;
    let turned = header.is_transposed(&labels)?;
    let (rows, columns) =
        if turned { (header.columns, header.rows) } else { (header.rows, header.columns) };
    check_shape(rows as u64, columns as u64)?;
    let features = Features::choose(&types, rows, options)?;
    // A matrix with barcodes beside it is of single cells, which are read cell by cell.
    let order = if labels.columns.is_some() { Order::ByColumn } else { Order::ByRow };
    let mut spool = Spool::new(scratch)?;
    let name = |side: &Option<Vec<String>>, at: usize| side.as_ref().map(|names| names[at].clone());
    let orient = |i: usize, j: usize| if turned { (j, i) } else { (i, j) };
    let cell = |(i, j): (usize, usize)| Cell {
        gene: name(&labels.rows, i),
        sample: name(&labels.columns, j),
        ..Cell::default()
    };
    let take = |i, j, value| {
        let (row, column) = orient(i, j);
        let Some(row) = features.place(row) else { return Ok(()) };
        let [line, place] = order.orient([row, column as u32]);
        spool.push(line, place, value)
    };
    header.read_entries(&mut lines, |i, j| cell(orient(i, j)), take)?;

    let format = if labels == Labels::default() { "matrix-market" } else { "10x" };
    let labels = Labels { rows: labels.rows.map(|names| features.kept(names)), ..labels };
    let (mut writer, repeats) =
        SparseLines::spooled(spool, order, [features.count(), columns], &labels, destination)?
            .finish()?;
    writer.extras.second_names =
        second_names.map(|second| SecondNames { names: features.kept(second.names), ..second });
    if turned {
        warnings.push(
            "The names of the genes fit the file's columns, so it was transposed.".to_owned(),
        );
    }
    warnings.extend([features.warning, repeats].into_iter().flatten());
    Ok(Parsed::new(writer, format, warnings))
}

impl Header {
    fn read(lines: &mut Lines<impl BufRead>) -> Result<Self> {
        let banner = lines.next_text()?.map_or(String::new(), |(_, line)| line.to_lowercase());
        let [
            _,
            "matrix",
            layout @ ("coordinate" | "array"),
            field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
            symmetry @ ("general" | "symmetric" | "skew-symmetric"),
        ] = banner.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(Error::bad_file(format!(
                "line 1 is {}; it must declare a matrix of real numbers, as in \"%%MatrixMarket \
                 matrix coordinate real general\"",
                quoted(&banner)
            )));
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" => Some(1.0),
            _ => Some(-1.0),
        };
        let (number, line) = next_data(lines)?
            .ok_or_else(|| Error::bad_file("it ends before the matrix's shape"))?;
        let sizes: Option<Vec<u64>> = words(&line).map(whole).collect();
        let is_array = layout == "array";
        let (rows, columns, entries) = match (sizes.as_deref(), is_array) {
            (Some(&[rows @ (1..), columns @ (1..)]), true) => (rows, columns, None),
            (Some(&[rows @ (1..), columns @ (1..), count]), false) => (rows, columns, Some(count)),
            _ => {
                let message =
                    format!("line {number} must give the numbers of rows, columns and entries");
                return Err(Error::bad_file(message).at_line(number));
            }
        };
        check_shape(rows.max(columns), rows.min(columns))?;
        if mirror.is_some() && rows != columns {
            return Err(Error::bad_file("it is called symmetric, but is not square"));
        }
        let listed = match mirror {
            None => rows * columns,
            Some(1.0) => rows * (rows + 1) / 2,
            Some(_) => rows * (rows - 1) / 2,
        };
        let entries = entries.unwrap_or(listed);
        let [rows, columns] = [rows, columns].map(|count| count as usize);
        Ok(Self { rows, columns, entries, is_array, is_pattern: field == "pattern", mirror })
    }

    /// Whether the names fit only the other way round, as scanpy writes them.
    fn is_transposed(&self, labels: &Labels) -> Result<bool> {
        let counts = [&labels.rows, &labels.columns].map(|side| side.as_ref().map(Vec::len));
        let fits = |shape: [usize; 2]| {
            counts.iter().zip(shape).all(|(count, size)| count.is_none_or(|count| count == size))
        };
        let Self { rows, columns, .. } = *self;
        if fits([rows, columns]) || fits([columns, rows]) {
            return Ok(!fits([rows, columns]));
        }
        let genes = counted(counts[0].unwrap_or(0), "gene");
        let barcodes = counted(counts[1].unwrap_or(0), "barcode");
        Err(Error::bad_file(format!(
            "it is {rows} by {columns}, but the files beside it name {genes} and {barcodes}; they \
             must have one line each, and no header"
        )))
    }

    /// Gives `take` each value that is not 0, with its row and column from 0.
    fn read_entries(
        &self,
        lines: &mut Lines<impl BufRead>,
        cell: impl Fn(usize, usize) -> Cell,
        mut take: impl FnMut(usize, usize, f32) -> Result<()>,
    ) -> Result<()> {
        let first_row = |j: usize| self.mirror.map_or(0, |mirror| j + usize::from(mirror < 0.0));
        let mut in_order =
            (0..self.columns).flat_map(|j| (first_row(j)..self.rows).map(move |i| (i, j)));
        let declared = self.entries;
        let mut count = 0;
        let is_plain = !self.is_array && !self.is_pattern && self.mirror.is_none();
        loop {
            if is_plain {
                lines.take_plain(|bytes| {
                    let (i, j, value, length) = plain_entry(bytes)?;
                    (i < self.rows && j < self.columns && count < declared).then(|| {
                        count += 1;
                        if value != 0.0 {
                            take(i, j, value)?
                        }
                        Ok(length)
                    })
                })?;
            }
            let Some((number, line)) = lines.next_bytes()? else { break };
            if line.starts_with(b"%") {
                continue;
            }
            count += 1;
            if count > declared {
                let message =
                    format!("it declares {declared} entries, but line {number} is one more");
                return Err(Error::bad_file(message).at_line(number));
            }
            let mut words = words(line);
            let mut index = |size: usize| {
                Some(whole(words.next()?).filter(|at| (1..=size as u64).contains(at))? as usize - 1)
            };
            let place = if self.is_array {
                in_order.next()
            } else {
                index(self.rows).zip(index(self.columns))
            };
            let word = if self.is_pattern { Some(&b"1"[..]) } else { words.next() };
            let (Some((i, j)), Some(word), None) = (place, word, words.next()) else {
                let shown = quoted(&String::from_utf8_lossy(line));
                let message = format!(
                    "line {number} ({shown}) is no entry of a matrix of {} by {}, counted from 1",
                    self.rows, self.columns
                );
                return Err(Error::bad_file(message).at_line(number));
            };
            let value =
                fast_float2::parse::<f32, _>(word).ok().or((word == b"NA").then_some(f32::NAN));
            let Some(value) = value.filter(|value| !value.is_infinite()) else {
                let place = Some((number, if self.is_array { 1 } else { 3 }));
                let complaint =
                    format!("{} is not a finite number", quoted(&String::from_utf8_lossy(word)));
                return Err(Cell { place, ..cell(i, j) }.refuse(Code::BadFile, complaint));
            };
            if value != 0.0 {
                take(i, j, value)?;
                if let Some(mirror) = self.mirror.filter(|_| i != j) {
                    take(j, i, mirror * value)?;
                }
            }
        }
        if count < declared {
            let message =
                format!("it declares {declared} entries, but ends after {count}; copy it again");
            return Err(Error::bad_file(message));
        }
        Ok(())
    }
}

/// Parses a line of the usual kind at the start of the bytes. Gives the row and the column from 0,
/// the value, and the line's length.
#[inline]
fn plain_entry(bytes: &[u8]) -> Option<(usize, usize, f32, usize)> {
    let mut at = 0;
    let mut index = || {
        let (start, mut number) = (at, 0usize);
        while let digit @ 0..=9 = bytes.get(at)?.wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        at += 1;
        number.checked_sub(1).filter(|_| at - start < 10 && bytes[at - 1] == b' ')
    };
    let (i, j) = (index()?, index()?);
    let (value, length) = match bytes.get(at..at + 2)? {
        &[digit @ b'0'..=b'9', b'\n'] => (f32::from(digit - b'0'), 1),
        _ => fast_float2::parse_partial::<f32, _>(&bytes[at..]).ok()?,
    };
    (bytes.get(at + length) == Some(&b'\n') && value.is_finite()).then_some((
        i,
        j,
        value,
        at + length + 1,
    ))
}

fn next_data(lines: &mut Lines<impl BufRead>) -> Result<Option<(u64, Vec<u8>)>> {
    while let Some((number, line)) = lines.next_bytes()? {
        if !line.starts_with(b"%") {
            return Ok(Some((number, line.to_vec())));
        }
    }
    Ok(None)
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn whole(word: &[u8]) -> Option<u64> {
    word.iter().try_fold(0u64, |number, &digit| {
        Some(number.saturating_mul(10).saturating_add(char::from(digit).to_digit(10)?.into()))
    })
}
