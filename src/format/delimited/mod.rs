//! Delimited text: one line a gene, with or without a header and labels.
//!
//! The first lines are held to work out the layout. The rest streams through.

mod columns;
mod layout;
mod number;
mod opening;
mod records;
mod short;
mod table_format;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, Read};

use layout::{Layout, Top, is_remark, wrong_length};
use number::{Complaint, Content, Numbers, content};
use records::{Record, Records};
use table_format::{SERIES_END, TableFormat};
use words::{is_date, is_odd_name, is_summary_row};

use super::parsed::Parsed;
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::options::ReadOptions;
use crate::format::punctuation::TAB;
use crate::format::table::unguarded;
use crate::matrix::{Cell, Place, Storage, Writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Text,
    Workbook,
}

/// What the rows had besides their values.
#[derive(Default)]
struct RowNotes {
    /// The labels of rows that sum up others, which are left out.
    summaries: BTreeSet<String>,
    dates: Vec<String>,
    /// The lines of the first few rows whose names are no gene's.
    odd_lines: Vec<u64>,
    series_ended: bool,
}

pub fn read(
    mut text: impl BufRead,
    options: &ReadOptions,
    origin: Origin,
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
    drop(lines);
    let records =
        Records::new(opening.bytes.as_slice().chain(text), separator, opening.lines_before);
    let (writer, notes) = copy_rows(records, &layout, numbers, destination)?;
    let refuse = |message: &str| Err(Error::bad_file(message));
    match (opening.is_series, writer.rows()) {
        (true, _) if !notes.series_ended => {
            return refuse("this GEO series matrix is cut short; download it again");
        }
        (true, 0) => {
            return refuse(
                "this GEO series matrix has no values, as is usual for sequencing; take the counts \
                 from the series's supplementary files",
            );
        }
        (false, 0) => return refuse("the table has a header, but no genes under it"),
        _ => {}
    }
    let warnings = [layout.warnings.clone(), notes.warnings(&layout, writer.rows())].concat();
    Ok(Parsed { writer, format: layout.format.unwrap_or(separator.format), warnings })
}

impl RowNotes {
    fn warnings(self, layout: &Layout, rows: usize) -> Vec<String> {
        let mut warnings = Vec::new();
        let held = rows + self.summaries.len();
        if let Some(declared) = layout.declared_rows.filter(|&declared| declared != held as u64) {
            let declared = counted(declared, "gene");
            warnings.push(format!(
                "The file declares {declared}, but holds {held}; check that it is whole."
            ));
        }
        if self.summaries.contains("N_unmapped")
            && layout.sample_names.is_none()
            && layout.value_fields.len() == 3
        {
            let warning = "This looks like STAR's counts of one sample, whose three columns are \
                           ways to count strands.";
            warnings.push(warning.to_owned());
        }
        if !self.summaries.is_empty() {
            let count = counted(self.summaries.len(), "summary row");
            warnings.push(format!("Set aside {count}: {}.", some_of(self.summaries)));
        }
        for line in self.odd_lines {
            warnings.push(format!(
                "Line {line} was read as a gene, but has no gene's name; remove it if it is a \
                 total or a heading."
            ));
        }
        if !self.dates.is_empty() && self.dates.len() * 2 < rows {
            warnings.push(format!(
                "Some genes' names are dates, as a spreadsheet makes of SEPT2 or MARCH1: {}.",
                some_of(self.dates)
            ));
        }
        warnings
    }
}

fn copy_rows(
    mut records: Records<impl BufRead>,
    layout: &Layout,
    mut numbers: Numbers,
    destination: File,
) -> Result<(Writer, RowNotes)> {
    let columns = layout.value_fields.len();
    let mut writer =
        Writer::new(destination, Storage::Dense, columns, layout.sample_names.clone())?;
    let fields: Vec<u64> = layout.value_fields.iter().map(|&field| field as u64 + 1).collect();
    let mut record = Record::default();
    let mut values = vec![0.0; columns];
    let mut annotations = layout.annotations;
    let mut notes = RowNotes::default();
    let mut numbers_in_text = vec![0; layout.text_fields.len()];
    while records.next_into(&mut record)? {
        if record.line < layout.first_data_line {
            continue;
        }
        if record.cell(0).eq_ignore_ascii_case(SERIES_END) {
            notes.series_ended = true;
            continue;
        }
        if annotations > 0 || is_remark(&record, layout.fields) {
            annotations = annotations.saturating_sub(1);
            continue;
        }
        if record.len() < layout.fields || record.used_len() > layout.fields {
            return Err(wrong_length(&record, layout.fields));
        }
        records.check_quotes(&record)?;
        for (count, &field) in numbers_in_text.iter_mut().zip(&layout.text_fields) {
            *count += usize::from(content(record.cell(field)) == Content::Number);
        }
        let label =
            layout.label_field.map(|field| record.text(field).map(unguarded)).transpose()?;
        // A total's name may stand in the first column, whatever that is for.
        let name =
            label.map(|label| if label.is_empty() { record.text(0).unwrap_or("") } else { label });
        if let Some(summary) = name.filter(|name| is_summary_row(name)) {
            notes.summaries.insert(summary.chars().take(100).collect());
            continue;
        }
        if let Some(date) = label.filter(|label| is_date(label)) {
            notes.dates.push(date.to_owned());
        }
        let refuse = |field: usize, column: Option<usize>, complaint: Complaint| {
            let names = layout.sample_names.as_ref();
            let cell = Cell {
                place: Some((record.line, field as u64 + 1)),
                gene: label.map(str::to_owned),
                sample: names.zip(column).map(|(names, at)| names[at].clone()),
                text: String::from_utf8_lossy(record.cell(field)).into_owned(),
            };
            let error =
                cell.refuse(complaint.code, format!("{} {}", quoted(&cell.text), complaint.reason));
            Error { option: complaint.option.map(str::to_owned), ..error }
        };
        if let Some(&field) =
            layout.blank_fields.iter().find(|&&field| !record.cell(field).is_empty())
        {
            let reason = "stands in a column with no heading; name the column, or remove it";
            let complaint = Complaint { code: Code::BadFile, option: None, reason };
            return Err(refuse(field, None, complaint));
        }
        let is_plain = numbers.takes_points(&record);
        for (column, (value, &field)) in values.iter_mut().zip(&layout.value_fields).enumerate() {
            *value = match record.short_decimal(field).filter(|_| is_plain) {
                Some(value) => value,
                None => numbers
                    .read(record.cell(field))
                    .map_err(|why| refuse(field, Some(column), why))?,
            };
        }
        // Neither a name nor a value, like a row of dashes under the header.
        if label == Some("") && values.iter().all(|value| value.is_nan()) {
            continue;
        }
        // A spreadsheet's AutoSum has no name.
        if label == Some("") && writer.rows() > 1 && writer.is_sum_so_far(&values) {
            notes.summaries.insert(format!("line {}", record.line));
            continue;
        }
        if label.is_some_and(is_odd_name) && notes.odd_lines.len() < 3 {
            notes.odd_lines.push(record.line);
        }
        writer.push(label, &values, Some(Place { line: record.line, fields: &fields }))?;
    }
    if let Some(at) = numbers_in_text.iter().position(|&count| count * 4 > writer.rows()) {
        let message = format!(
            "column {} starts with text and goes on with numbers; if it is a sample, write NA for \
             its missing values, and if not, set `firstSampleColumn`",
            layout.text_fields[at] + 1
        );
        return Err(Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn"));
    }
    Ok((writer, notes))
}
