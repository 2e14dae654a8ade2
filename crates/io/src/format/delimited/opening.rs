//! The first lines of a file, and the separator that makes a table of them.

use std::collections::BTreeMap;
use std::io::BufRead;

use super::layout::numbers_in;
use super::number::{Content, content};
use super::records::{Record, Records};
use super::table_format::{SERIES_BEGIN, SERIES_END, TableFormat};
use crate::error::{Error, Result};
use crate::format::lines::{MAX_LINE_BYTES, read_line};
use crate::format::options::ReadOptions;
use crate::format::punctuation::{SEPARATORS, Separator, TAB};

/// The lines that the layout is judged by.
pub struct Opening {
    pub bytes: Vec<u8>,
    pub lines_before: u64,
    /// Whether GEO's lines on the series came before.
    pub is_series: bool,
}

/// Reads enough whole lines to judge the layout: many if they are short, a few if they are long.
pub fn read(text: &mut impl BufRead, options: &ReadOptions) -> Result<Opening> {
    let mut lines_before = options.skip_lines.unwrap_or(0) as u64;
    for _ in 0..lines_before {
        text.skip_until(b'\n')?;
    }
    let mut opening = Vec::new();
    let mut lines = 0;
    let mut number = lines_before;
    let mut in_preamble = false;
    let mut is_series = false;
    while lines < 500
        && (lines < 6 && opening.len() < MAX_LINE_BYTES || lines < 3 || opening.len() < 1 << 19)
    {
        let start = opening.len();
        number += 1;
        if read_line(text, number, &mut opening)? == 0 {
            break;
        }
        let line = &opening[start..];
        let bare = line.trim_ascii_start().strip_prefix(b"\"").unwrap_or(line.trim_ascii_start());
        let starts = |word: &[u8]| {
            bare.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        in_preamble |= !is_series
            && (starts(b"!series_") || starts(b"!sample_"))
            && !starts(SERIES_END)
            && !options.is_plain_table;
        if in_preamble {
            is_series = starts(SERIES_BEGIN);
            in_preamble = !is_series;
            lines = 0;
            lines_before = number;
            opening.clear();
        } else if lines == 0 && line == b"\n" {
            lines_before = number;
            opening.clear();
        } else {
            lines += usize::from(line.len() > 1);
        }
    }
    if in_preamble {
        let message =
            "this GEO series matrix has no line !series_matrix_table_begin; download it again";
        return Err(Error::bad_file(message));
    }
    if opening.trim_ascii().is_empty() {
        return Err(Error::bad_file("the file is empty"));
    }
    if opening.contains(&0) {
        let message = "this is not plain text; export it as tab-separated text, or set `encoding` \
            if it is UTF-16";
        return Err(Error::bad_file(message));
    }
    Ok(Opening { bytes: opening, lines_before, is_series })
}

/// Takes the first separator that makes a table, or else the one that gives most numbers.
/// Descriptions are full of spaces, commas and numbers, so a count alone would mislead.
pub fn split(opening: &Opening, wanted: Option<Separator>) -> Result<(Separator, Vec<Record>)> {
    let mut best = (None, SEPARATORS[0], Vec::new());
    for separator in
        SEPARATORS.into_iter().filter(|&tried| wanted.is_none_or(|wanted| wanted == tried))
    {
        let mut records = Records::new(&opening.bytes[..], separator, opening.lines_before);
        let mut lines = Vec::new();
        let mut record = Record::default();
        while records.next_into(&mut record)? {
            lines.push(std::mem::take(&mut record));
        }
        let split: Vec<&Record> = lines.iter().filter(|line| !line.is_comment()).collect();
        if is_table(&split, separator)
            || TableFormat::recognise(&lines, opening.is_series).is_some()
        {
            return Ok((separator, lines));
        }
        let numbers = Some(split.into_iter().map(numbers_in).sum::<usize>());
        if numbers > best.0 {
            best = (numbers, separator, lines);
        }
    }
    Ok((best.1, best.2))
}

/// Whether most of the later lines have numbers and one width. Tabs are never part of a cell, so
/// with them any widths will do.
fn is_table(lines: &[&Record], separator: Separator) -> bool {
    // Splitting "1,5 2,5" at its commas leaves "5 2".
    let is_split_number = |cell: &[u8]| {
        content(cell) == Content::Text
            && cell.contains(&b' ')
            && cell.iter().all(|byte| byte.is_ascii_digit() || b" -".contains(byte))
    };
    let later = &lines[lines.len() / 2..];
    let mut widths = BTreeMap::new();
    for line in later {
        if line.len() > 1 && numbers_in(line) > 0 && !line.cells().any(is_split_number) {
            *widths.entry(if separator == TAB { 0 } else { line.len() }).or_insert(0) += 1;
        }
    }
    widths.into_values().any(|count: usize| count * 4 >= later.len() * 3)
}
