//! Delimited text: one line a gene, with or without a header and labels.
//!
//! The first lines are held to work out the layout. The rest streams through.

mod columns;
mod layout;
mod number;
mod opening;
mod records;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use layout::{Layout, is_remark, wrong_length};
use number::{Complaint, Content, Mark, Numbers, content};
pub use records::MAX_LINE_BYTES;
use records::{LineFeeds, Record, Records};
use words::is_summary_row;

use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::table::unguarded;
use crate::matrix::{Cell, Place, Writer};
use crate::options::Options;

/// Gives the filled writer, the format's name and the warnings.
pub fn read(
    text: impl Read,
    options: &Options,
    destination: File,
) -> Result<(Writer, &'static str, Vec<String>)> {
    let mut text = BufReader::with_capacity(1 << 16, LineFeeds::ending_all(text));
    let skipped = options.get::<usize>("skipLines").unwrap_or(0) as u64;
    for _ in 0..skipped {
        text.skip_until(b'\n')?;
    }
    let opening = opening::read(&mut text)?;
    let (separator, lines) = opening::split(&opening, options.value("separator"), skipped)?;
    let layout = Layout::find(&lines, options)?;
    let numbers = match options.value("decimal") {
        "point" => Numbers::given(Mark::Point),
        "comma" => Numbers::given(Mark::Comma),
        _ => {
            let data = lines.iter().filter(|line| line.line >= layout.first_data_line);
            let cells =
                data.flat_map(|line| layout.value_fields.iter().map(|&field| line.cell(field)));
            Numbers::guessed(cells)
        }
    };
    drop(lines);
    let records = Records::new(opening.as_slice().chain(text), separator, skipped);
    let (writer, summaries) = copy_rows(records, &layout, numbers, destination)?;
    let mut warnings = layout.warnings;
    if !summaries.is_empty() {
        let count = counted(summaries.len(), "summary row");
        warnings.push(format!("Set aside {count}: {}.", some_of(summaries)));
    }
    Ok((writer, separator.format, warnings))
}

/// Also gives the labels of the rows that sum up others, which it leaves out.
fn copy_rows(
    mut records: Records<impl Read>,
    layout: &Layout,
    mut numbers: Numbers,
    destination: File,
) -> Result<(Writer, BTreeSet<String>)> {
    let columns = layout.value_fields.len();
    let mut writer = Writer::new(destination, columns, layout.sample_names.clone())?;
    let fields: Vec<u64> = layout.value_fields.iter().map(|&field| field as u64 + 1).collect();
    let (mut record, mut values) = (Record::default(), vec![0.0; columns]);
    let (mut rows, mut summaries) = (0, BTreeSet::new());
    let mut numbers_in_text = vec![0; layout.text_fields.len()];
    while records.next_into(&mut record)? {
        if record.line < layout.first_data_line || is_remark(&record, layout.fields) {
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
        if let Some(summary) = label.filter(|label| is_summary_row(label)) {
            summaries.insert(summary.to_owned());
            continue;
        }
        let refuse = |field: usize, column: Option<usize>, complaint: Complaint| {
            let cell = Cell {
                place: Some((record.line, field as u64 + 1)),
                gene: label.map(str::to_owned),
                sample: layout
                    .sample_names
                    .as_ref()
                    .zip(column)
                    .map(|(names, at)| names[at].clone()),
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
            return Err(refuse(
                field,
                None,
                Complaint { code: Code::BadFile, option: None, reason },
            ));
        }
        for (column, (value, &field)) in values.iter_mut().zip(&layout.value_fields).enumerate() {
            *value =
                numbers.read(record.cell(field)).map_err(|why| refuse(field, Some(column), why))?;
        }
        // Neither a name nor a value, like a row of dashes under the header.
        if label == Some("") && values.iter().all(|value| value.is_nan()) {
            continue;
        }
        writer.push(label, &values, Some(Place { line: record.line, fields: &fields }))?;
        rows += 1;
    }
    if rows == 0 {
        return Err(Error::new(Code::BadFile, "the table has a header, but no genes under it"));
    }
    if let Some(at) = numbers_in_text.iter().position(|&count| count * 4 > rows) {
        let message = format!(
            "column {} starts with text and goes on with numbers; if it is a sample, write NA for \
             its missing values, and if not, set `firstSampleColumn`",
            layout.text_fields[at] + 1
        );
        return Err(Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn"));
    }
    Ok((writer, summaries))
}
