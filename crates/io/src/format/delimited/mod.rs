//! Delimited text: one line a gene, with or without a header and labels.
//!
//! The first lines are held to work out the layout. The rest streams through.

mod body;
mod columns;
mod families;
mod header_lines;
mod layout;
mod long;
mod naming;
mod number;
mod opening;
mod records;
mod second_name;
mod short;
mod table_format;
#[cfg(test)]
mod tests;
mod words;

use std::fs::File;
use std::io::{BufRead, Read};
use std::path::Path;

use body::{RowNotes, Sink, copy_rows};
use layout::Top;
use number::Numbers;
use records::Records;
pub use table_format::SERIES_BEGIN;
use table_format::TableFormat;
pub use words::is_measure_heading;

use super::parsed::Parsed;
use super::pivot::Pivot;
use crate::error::{Error, Result, counted, quoted};
use crate::format::options::ReadOptions;
use crate::format::punctuation::TAB;
use crate::matrix::{SecondNames, Storage, Writer};

const SAMPLE_CORNERS: [&str; 5] = ["sample", "patient", "subject", "cell", "barcode"];

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Text,
    Workbook,
}

pub fn read(
    mut text: impl BufRead,
    options: &ReadOptions,
    origin: Origin,
    scratch: &Path,
    destination: File,
) -> Result<Parsed> {
    let opening = opening::read(&mut text, options)?;
    let wanted = if origin == Origin::Workbook { Some(TAB) } else { options.separator };
    let (separator, lines) = opening::split(&opening, wanted)?;
    let format = TableFormat::recognise(&lines, opening.is_series);
    let layout = match format.filter(|_| !options.is_plain_table) {
        Some(format) => format.lay_out(&lines, options)?,
        None => {
            let (top, header, warnings) = Top::find(&lines, options)?;
            columns::lay_out(top, header, options, warnings)?
        }
    };
    let numbers = match options.decimal {
        Some(mark) => Numbers::given(mark),
        None if origin == Origin::Workbook => Numbers::OF_WORKBOOK,
        None => {
            let data = lines.iter().filter(|line| line.line >= layout.first_data_line);
            Numbers::guessed(data.skip(layout.annotations).flat_map(|line| {
                let fields = layout.value_fields.iter().take_while(|&&field| field < line.len());
                fields.map(|&field| line.cell(field))
            }))
        }
    };
    let header = lines.iter().rfind(|line| line.line < layout.first_data_line);
    let corner_says_samples = header.is_some_and(|header| {
        let corner = String::from_utf8_lossy(header.cell(0)).to_lowercase();
        SAMPLE_CORNERS.iter().any(|word| corner.starts_with(word))
    });
    drop(lines);
    let records =
        Records::new(opening.bytes.as_slice().chain(text), separator, opening.lines_before);
    let mut format = layout.format.unwrap_or(separator.format);
    let mut warnings = layout.warnings.clone();
    let mut second_names = Vec::new();
    let copy = |sink: Sink| {
        let mut notes = copy_rows(records, &layout, numbers, sink)?;
        second_names = std::mem::take(&mut notes.second_names);
        check_is_whole(&notes, opening.is_series)?;
        Ok::<_, Error>(notes.warnings(&layout))
    };
    let names = layout.sample_names.clone();
    let mut writer = if let Some(field) = layout.sample_fields.first() {
        let mut pivot = Pivot::new(scratch)?;
        warnings.extend(copy(Sink::Long(&mut pivot))?);
        // Without their zeros, few genes need be in more than one sample.
        let is_sparse = layout.is_sample_headed && pivot.omits_zeros();
        if options.sample_column.is_some() || pivot.repeats_genes() || is_sparse {
            format = "long-table";
            let measure =
                names.map_or(String::new(), |headings| format!(" from {}", quoted(&headings[0])));
            warnings.push(format!(
                "This was read as a long table, with the names of {} in column {}, the genes' in \
                 column {}, and values{measure}.",
                counted(pivot.samples.names.len(), "sample"),
                field + 1,
                layout.naming.fields[0] + 1,
            ));
            pivot.write(destination, &mut warnings)?
        } else {
            warnings.push(format!(
                "Column {} describes the genes and names no samples, so it was set aside.",
                field + 1
            ));
            pivot.write_as_one(names, destination)?
        }
    } else {
        let mut writer =
            Writer::new(destination, Storage::Dense, layout.value_fields.len(), names)?;
        warnings.extend(copy(Sink::Wide(&mut writer))?);
        writer
    };
    // A long table that turns out to be one sample has a row for each line, and not for each name.
    let second = layout.second_name.filter(|_| second_names.len() == writer.rows());
    writer.extras.second_names =
        second.map(|second| SecondNames { are_symbols: second.is_symbol, names: second_names });
    let layout::Layout { genes_are_columns, has_chosen_samples, .. } = layout;
    let genes_are_columns = layout.sample_fields.first().map(|_| false).or(genes_are_columns);
    Ok(Parsed {
        writer,
        format,
        warnings,
        genes_are_columns,
        has_chosen_samples,
        has_layers: false,
        corner_says_samples,
    })
}

fn check_is_whole(notes: &RowNotes, is_series: bool) -> Result<()> {
    let problem = match (is_series, notes.rows) {
        (true, _) if !notes.series_ended => {
            "this GEO series matrix is cut short; download it again"
        }
        (true, 0) => {
            "this GEO series matrix has no values, as is usual for sequencing; take the counts \
             from the series's supplementary files"
        }
        (false, 0) => "the table has a header, but no genes under it",
        _ => return Ok(()),
    };
    Err(Error::bad_file(problem))
}
