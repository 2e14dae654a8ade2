//! The first lines of a file, and the separator that makes a table of them.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use super::layout::numbers_in;
use super::number::{Content, content};
use super::records::{MAX_LINE_BYTES, Record, Records, SEPARATORS, Separator};
use crate::error::{Code, Error, Result};

/// Enough whole lines to judge the layout by: many if they are short, a few if they are long.
pub fn read(text: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut opening = Vec::new();
    let mut lines = 0;
    while lines < 500 && (lines < 4 || opening.len() < 1 << 19) {
        let count =
            text.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut opening)?;
        if count > MAX_LINE_BYTES {
            let message =
                format!("a line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(Error::new(Code::LimitExceeded, message));
        }
        if count == 0 {
            break;
        }
        lines += usize::from(count > 1);
    }
    if opening.trim_ascii().is_empty() {
        return Err(Error::new(Code::BadFile, "the file is empty"));
    }
    if opening.contains(&0) {
        let message = "this is not plain text; unpack it if it is compressed, export it as \
                       tab-separated text if it is a workbook, or set `encoding` if it is UTF-16";
        return Err(Error::new(Code::BadFile, message));
    }
    Ok(opening)
}

/// Takes the first separator that makes a table, or else the one that gives most numbers.
/// Descriptions are full of spaces, commas and numbers, so a count alone would mislead.
pub fn split(opening: &[u8], wanted: &str, skipped: u64) -> Result<(Separator, Vec<Record>)> {
    let mut best = (None, SEPARATORS[0], Vec::new());
    for separator in SEPARATORS.into_iter().filter(|s| wanted == "auto" || wanted == s.name) {
        let mut records = Records::new(opening, separator, skipped);
        let (mut lines, mut record) = (Vec::new(), Record::default());
        while records.next_into(&mut record)? {
            lines.push(std::mem::take(&mut record));
        }
        let split: Vec<&Record> = lines.iter().filter(|line| !line.is_comment()).collect();
        if is_table(&split) {
            return Ok((separator, lines));
        }
        let numbers = Some(split.into_iter().map(numbers_in).sum::<usize>());
        if numbers > best.0 {
            best = (numbers, separator, lines);
        }
    }
    Ok((best.1, best.2))
}

/// Whether most of the later lines have numbers and one width.
fn is_table(lines: &[&Record]) -> bool {
    // Splitting "1,5 2,5" at its commas leaves "5 2".
    let is_torn = |cell: &[u8]| {
        content(cell) == Content::Text
            && cell.contains(&b' ')
            && cell.iter().all(|byte| byte.is_ascii_digit() || b" -".contains(byte))
    };
    let later = &lines[lines.len() / 2..];
    let mut widths = BTreeMap::new();
    for line in later {
        if line.len() > 1 && numbers_in(line) > 0 && !line.cells().any(is_torn) {
            *widths.entry(line.len()).or_insert(0) += 1;
        }
    }
    widths.into_values().any(|count: usize| count * 4 >= later.len() * 3)
}
