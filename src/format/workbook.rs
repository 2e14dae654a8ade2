//! Excel's xlsx. One sheet is written out as tab-separated text, line for row, so that titles,
//! labels and messages work as they do for any table.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use super::options::ReadOptions;
use super::packing::{Archive, Unpacker, damaged};
use super::punctuation::Mark;
use crate::error::{Code, Error, Result, quoted, some_of};

/// Excel's own limits.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// Of any part but a sheet, since those are read whole.
const MAX_PART_BYTES: u64 = 256 << 20;

type Workbook = Xlsx<BufReader<File>>;

pub fn is_workbook(archive: &Archive) -> bool {
    archive.index_for_name("xl/workbook.xml").is_some()
}

/// The text, and the warnings.
pub fn to_text(
    archive: Archive,
    options: &ReadOptions,
    unpacker: &Unpacker,
) -> Result<(File, Vec<String>)> {
    let mut workbook = Xlsx::new(BufReader::new(unpacked(archive, unpacker)?)).map_err(damaged)?;
    let mut warnings = Vec::new();
    let sheet = choose_sheet(&workbook, options.sheet.as_deref(), &mut warnings)?;
    let (height, width) = measure(&mut workbook, &sheet)?;
    unpacker.count(u64::from(height) * u64::from(width))?;

    let mut text = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .from_writer(tempfile::tempfile_in(unpacker.scratch)?);
    let mut line = vec![String::new(); width as usize];
    let mut row = 0;
    let mark = if options.decimal == Some(Mark::Comma) { "," } else { "." };
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(damaged)?;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (i, j) = cell.get_position();
        let content = shown(cell.get_value(), mark);
        if content.is_empty() {
            continue;
        }
        if i < row {
            return Err(damaged("its rows are out of order"));
        }
        for _ in row..i {
            text.write_record(line.iter_mut().map(std::mem::take))?;
        }
        unpacker.count(content.len() as u64)?;
        row = i;
        line[j as usize] = content;
    }
    text.write_record(line)?;
    let mut text = text.into_inner().map_err(|error| error.into_error())?;
    text.rewind()?;
    Ok((text, warnings))
}

/// An uncompressed copy, made within the limits, since an archive may declare false sizes.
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
        copy.start_file(name, stored).map_err(damaged)?;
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
    Ok(copy.finish().map_err(Error::internal)?.into_inner().map_err(|error| error.into_error())?)
}

fn choose_sheet(
    workbook: &Workbook,
    asked: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<String> {
    let sheets = workbook.sheets_metadata();
    let names = || sheets.iter().map(|sheet| sheet.name.clone());
    if let Some(asked) = asked {
        let numbered = || names().nth(asked.parse::<usize>().ok()?.checked_sub(1)?);
        let named = names().find(|name| name.to_lowercase() == asked.to_lowercase());
        let message =
            format!("`sheet` is {}, but the workbook has {}", quoted(asked), some_of(names()));
        return named.or_else(numbered).ok_or(Error::bad_option("sheet", message));
    }
    let first = sheets.iter().find(|sheet| sheet.visible == SheetVisible::Visible);
    let first = first.ok_or_else(|| damaged("it has no sheet"))?.name.clone();
    if sheets.len() > 1 {
        let others = some_of(names().filter(|name| *name != first));
        warnings
            .push(format!("Read the sheet {}; `sheet` picks another: {others}.", quoted(&first)));
    }
    Ok(first)
}

/// Up to the last row and column with anything in them.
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

fn shown(cell: &DataRef, decimal_mark: &str) -> String {
    let on_one_line = |text: &str| text.replace(['\n', '\r'], " ");
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string().replace('.', decimal_mark),
        DataRef::Bool(flag) => flag.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => on_one_line(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            on_one_line(text)
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
