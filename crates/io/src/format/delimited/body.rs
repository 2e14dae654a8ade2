//! Copies the lines of data into a matrix, by the layout that the first ones showed.

use std::collections::BTreeSet;
use std::io::BufRead;

use super::layout::{Layout, is_remark, wrong_length};
use super::number::{CellFault, Content, Numbers, content};
use super::records::{Record, Records};
use super::table_format::SERIES_END;
use super::words::{is_blank_name, is_date, is_odd_name, is_summary_row};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::pivot::Pivot;
use crate::format::table::unguarded;
use crate::matrix::{Cell, MAX_LABEL_BYTES, Place, Writer};

pub enum Sink<'a> {
    Wide(&'a mut Writer),
    Long(&'a mut Pivot),
}

/// What the rows had besides their values.
#[derive(Default)]
pub struct RowNotes {
    /// The labels of rows that sum up others, which are left out.
    summaries: BTreeSet<String>,
    dates: Vec<String>,
    /// The lines of the first few rows whose names are no gene's.
    odd_lines: Vec<u64>,
    pub series_ended: bool,
    /// How many lines were copied.
    pub rows: usize,
    /// How many lines belong to later tables in the same file.
    later_lines: usize,
    /// It has a name for each gene, if the layout has a column of them.
    pub second_names: Vec<String>,
}

impl RowNotes {
    pub fn warnings(self, layout: &Layout) -> Vec<String> {
        let (mut warnings, rows) = (Vec::new(), self.rows);
        let held = rows + self.summaries.len();
        if let Some(declared) = layout.declared_rows.filter(|&declared| declared != held as u64) {
            let declared = counted(declared, "gene");
            warnings.push(format!(
                "The file declares {declared}, but holds {held}; check that it is whole."
            ));
        }
        if self.later_lines > 0 {
            warnings.push(format!(
                "The file holds several tables. The first was read, and the {} after it were not.",
                counted(self.later_lines, "line")
            ));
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

pub fn copy_rows(
    mut records: Records<impl BufRead>,
    layout: &Layout,
    mut numbers: Numbers,
    mut sink: Sink,
) -> Result<RowNotes> {
    let columns = layout.value_fields.len();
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
        if layout.block.as_ref().is_some_and(|first| first != record.cell(0)) {
            notes.later_lines += 1;
            continue;
        }
        if record.len() < layout.least_fields || record.used_len() > layout.fields {
            return Err(wrong_length(&record, layout.fields));
        }
        records.check_quotes(&record)?;
        for (count, &field) in numbers_in_text.iter_mut().zip(&layout.text_fields) {
            *count += usize::from(content(record.cell(field)) == Content::Number);
        }
        let label = layout.naming.name(&record)?;
        let label = label.as_deref();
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
        let refuse = |field: usize, column: Option<usize>, complaint: CellFault| {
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
            let complaint = CellFault { code: Code::BadFile, option: None, reason };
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
        // A line with neither a name nor a value is like a row of dashes under the header.
        if label == Some("") && values.iter().all(|value| value.is_nan()) {
            continue;
        }
        // A spreadsheet's AutoSum has no name.
        if let (Some(""), 2.., Sink::Wide(writer)) = (label, notes.rows, &sink)
            && writer.is_sum_so_far(&values)
        {
            notes.summaries.insert(format!("line {}", record.line));
            continue;
        }
        if label.is_some_and(is_odd_name) && notes.odd_lines.len() < 3 {
            notes.odd_lines.push(record.line);
        }
        notes.rows += 1;
        let is_new_gene = match &mut sink {
            Sink::Wide(writer) => {
                writer.push(label, &values, Some(Place { line: record.line, fields: &fields }))?;
                true
            }
            Sink::Long(pivot) => {
                let parts = layout.sample_fields.iter().map(|&at| record.text(at).map(unguarded));
                let sample = parts.collect::<Result<Vec<_>>>()?.join("_");
                pivot.add(label.unwrap_or(""), &sample, values[0])?;
                pivot.genes.names.len() > notes.second_names.len()
            }
        };
        if let Some(second) = layout.second_name.filter(|_| is_new_gene) {
            notes.second_names.push(usable_name(&record, second.field).to_owned());
        }
    }
    if let Some(at) = numbers_in_text.iter().position(|&count| count * 4 > notes.rows) {
        let message = format!(
            "column {} starts with text and goes on with numbers; if it is a sample, write NA for \
             its missing values, and if not, set `firstSampleColumn`",
            layout.text_fields[at] + 1
        );
        return Err(Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn"));
    }
    Ok(notes)
}

/// A second name that is blank, too long or no text is left empty, since nothing depends on it.
fn usable_name(record: &Record, field: usize) -> &str {
    let cell = record.cell(field);
    let is_usable = !is_blank_name(cell) && cell.len() <= MAX_LABEL_BYTES;
    record.text(field).ok().filter(|_| is_usable).map_or("", unguarded)
}
