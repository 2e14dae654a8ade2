//! Excel's xlsx and xls. One sheet is written out as tab-separated text, line for row, so that
//! titles, labels and messages work as they do for any table.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};

use calamine::{Data, DataRef, Reader, SheetVisible, Xls, Xlsx};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use super::options::ReadOptions;
use super::packing::{Archive, Unpacker, damaged, unless_damaged};
use super::punctuation::Mark;
use crate::error::{Code, Error, Result, quoted, some_of};
use crate::format::table::csv_failure;

/// A sheet of Excel has at most this many rows and columns.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// Every part of a workbook but its sheets is read whole, so its size is limited to protect the
/// memory.
const MAX_PART_BYTES: u64 = 256 << 20;

/// A first sheet with fewer numbers than this may be notes, and not the table.
const FEW_NUMBERS: usize = 10;

type Workbook = Xlsx<BufReader<File>>;

pub fn is_workbook(archive: &Archive) -> bool {
    archive.index_for_name("xl/workbook.xml").is_some()
}

pub struct Sheet {
    pub text: File,
    /// This says which sheet was read, if there are others.
    pub remark: Option<String>,
    /// The names of the visible sheets that were not read.
    pub others: Vec<String>,
}

/// Cells that come row by row, as lines of text.
struct Lines<'a> {
    text: csv::Writer<File>,
    line: Vec<String>,
    row: u32,
    decimal_mark: &'static str,
    unpacker: &'a Unpacker<'a>,
}

pub fn to_text(archive: Archive, options: &ReadOptions, unpacker: &Unpacker) -> Result<Sheet> {
    let file = BufReader::new(unpacked(archive, unpacker)?);
    unless_damaged(|| {
        let mut workbook = Xlsx::new(file).map_err(damaged)?;
        let sheets = workbook.sheets_metadata().to_vec();
        let (name, remark) =
            choose_sheet(&sheets, options, |name| numbers_in(&mut workbook, name))?;
        let mut lines = Lines::new(measure(&mut workbook, &name)?, options, unpacker)?;
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            lines.add(cell.get_position(), cell.get_value().clone().into())?;
        }
        Ok(Sheet { text: lines.finish()?, remark, others: other_sheets(&sheets, &name) })
    })
}

pub fn old_to_text(file: File, options: &ReadOptions, unpacker: &Unpacker) -> Result<Sheet> {
    unless_damaged(|| {
        let mut workbook = Xls::new(BufReader::new(file)).map_err(|_| {
            Error::bad_file(
                "this is an Office file that is damaged, has a password, or is no workbook; save \
                 the table as plain xlsx or as text",
            )
        })?;
        let sheets = workbook.sheets_metadata().to_vec();
        let (name, remark) = choose_sheet(&sheets, options, |name| {
            let cells = workbook.worksheet_range(name).unwrap_or_default();
            cells
                .used_cells()
                .filter(|cell| matches!(cell.2, Data::Float(_) | Data::Int(_)))
                .count()
        })?;
        let cells = workbook.worksheet_range(&name).map_err(damaged)?;
        let [start, end] = [cells.start(), cells.end()].map(Option::unwrap_or_default);
        let mut lines = Lines::new((end.0 + 1, end.1 + 1), options, unpacker)?;
        for (i, j, cell) in cells.used_cells() {
            lines.add((start.0 + i as u32, start.1 + j as u32), cell.clone())?;
        }
        Ok(Sheet { text: lines.finish()?, remark, others: other_sheets(&sheets, &name) })
    })
}

impl<'a> Lines<'a> {
    fn new(
        (height, width): (u32, u32),
        options: &ReadOptions,
        unpacker: &'a Unpacker,
    ) -> Result<Self> {
        unpacker.count(u64::from(height) * u64::from(width))?;
        let file = tempfile::tempfile_in(unpacker.scratch)?;
        Ok(Self {
            text: csv::WriterBuilder::new().delimiter(b'\t').from_writer(file),
            line: vec![String::new(); width as usize],
            row: 0,
            decimal_mark: if options.decimal == Some(Mark::Comma) { "," } else { "." },
            unpacker,
        })
    }

    fn add(&mut self, (row, column): (u32, u32), cell: Data) -> Result<()> {
        let content = shown(&cell, self.decimal_mark);
        if content.is_empty() {
            return Ok(());
        }
        if row < self.row {
            return Err(damaged("its rows are out of order"));
        }
        for _ in self.row..row {
            self.text
                .write_record(self.line.iter_mut().map(std::mem::take))
                .map_err(csv_failure)?;
        }
        self.unpacker.count(content.len() as u64)?;
        self.row = row;
        self.line[column as usize] = content;
        Ok(())
    }

    fn finish(mut self) -> Result<File> {
        self.text.write_record(self.line).map_err(csv_failure)?;
        let mut text = self.text.into_inner().map_err(|error| error.into_error())?;
        text.rewind()?;
        Ok(text)
    }
}

/// Makes an uncompressed copy within the limits, since an archive may declare false sizes.
fn unpacked(mut archive: Archive, unpacker: &Unpacker) -> Result<File> {
    let mut copy = zip::ZipWriter::new(BufWriter::new(tempfile::tempfile_in(unpacker.scratch)?));
    let stored =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(damaged)?;
        let name = part.name().map_err(damaged)?.into_owned();
        let is_sheet = name.starts_with("xl/worksheets/");
        let mut part = unpacker.metered(part);
        let mut start = Vec::new();
        copy.start_file(name, stored).map_err(|error| match error {
            zip::result::ZipError::Io(error) => error.into(),
            other => damaged(other),
        })?;
        part.by_ref().take(4096).read_to_end(&mut start)?;
        // calamine refuses a sheet whose extent is whole rows, as older LibreOffice writes it.
        if let Some(at) = memchr::memmem::find(&start, b"<dimension ").filter(|_| is_sheet) {
            start[at + 1] = b'_';
        }
        if io::copy(&mut start.as_slice().chain(part), &mut copy)? > MAX_PART_BYTES && !is_sheet {
            let limit = MAX_PART_BYTES >> 20;
            let message = format!("its labels pass the limit of {limit} MiB; save it as text");
            return Err(Error::new(Code::LimitExceeded, message));
        }
    }
    Ok(copy.finish().map_err(io::Error::from)?.into_inner().map_err(|error| error.into_error())?)
}

/// Gives the sheet's name, and a remark on the choice. A first sheet with few numbers is taken for
/// notes, if another has far more.
fn choose_sheet(
    sheets: &[calamine::Sheet],
    options: &ReadOptions,
    mut numbers_in: impl FnMut(&str) -> usize,
) -> Result<(String, Option<String>)> {
    let names = || sheets.iter().map(|sheet| sheet.name.clone());
    if let Some(asked) = options.sheet.as_deref() {
        let numbered = || names().nth(asked.parse::<usize>().ok()?.checked_sub(1)?);
        let named = names().find(|name| name.to_lowercase() == asked.to_lowercase());
        let message =
            format!("`sheet` is {}, but the workbook has {}", quoted(asked), some_of(names()));
        return Ok((named.or_else(numbered).ok_or(Error::bad_option("sheet", message))?, None));
    }
    let mut visible = sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let first = visible.next().ok_or_else(|| damaged("it has no sheet"))?;
    let in_first = numbers_in(&first.name);
    let is_table = |sheet: &&calamine::Sheet| {
        in_first < FEW_NUMBERS && numbers_in(&sheet.name) > 4 * in_first + 3
    };
    let chosen = visible.find(is_table).unwrap_or(first).name.clone();
    let others = some_of(names().filter(|name| *name != chosen));
    let remark = format!("Read the sheet {}; `sheet` picks another: {others}.", quoted(&chosen));
    Ok((chosen, (sheets.len() > 1).then_some(remark)))
}

fn other_sheets(sheets: &[calamine::Sheet], chosen: &str) -> Vec<String> {
    let others = sheets
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.name != chosen);
    others.map(|sheet| sheet.name.clone()).collect()
}

/// Counts the numbers among a sheet's first cells.
fn numbers_in(workbook: &mut Workbook, sheet: &str) -> usize {
    let Ok(mut cells) = workbook.worksheet_cells_reader(sheet) else { return 0 };
    let cells = std::iter::from_fn(|| cells.next_cell().ok()?).take(100_000);
    cells.filter(|cell| matches!(cell.get_value(), DataRef::Float(_) | DataRef::Int(_))).count()
}

/// Measures a sheet up to the last row and column with anything in them.
fn measure(workbook: &mut Workbook, sheet: &str) -> Result<(u32, u32)> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut size = (1, 1);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (i, j) = cell.pos;
        if i >= MAX_ROWS || j >= MAX_COLUMNS {
            return Err(damaged("a cell lies outside the sheet"));
        }
        if cell.value != DataRef::Empty {
            size = (size.0.max(i + 1), size.1.max(j + 1));
        } else if cell.formula.is_some() {
            let [line, column] = [i, j].map(|at| u64::from(at) + 1);
            let message = format!(
                "line {line}, column {column} is a formula with no stored result; open the \
                 workbook in a spreadsheet, and save it"
            );
            return Err(Error::bad_file(message).at_cell(line, column));
        }
    }
    Ok(size)
}

fn shown(cell: &Data, decimal_mark: &str) -> String {
    let on_one_line = |text: &str| text.replace(['\n', '\r'], " ");
    match cell {
        Data::Empty => String::new(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) => number.to_string().replace('.', decimal_mark),
        Data::Bool(flag) => flag.to_string().to_uppercase(),
        Data::Error(error) => error.to_string(),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => on_one_line(text),
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
