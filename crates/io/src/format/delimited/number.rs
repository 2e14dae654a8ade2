//! Reads a cell as a number, with either decimal mark.
//!
//! `1,234` is a thousand and more in London and little more than one in Paris. The rest of the
//! file decides; where it cannot, the user must.

use crate::error::Code;
use crate::format::punctuation::Mark;

const MISSING: [&str; 13] =
    ["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>", "missing", ".", "-", "?"];

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Number,
    Missing,
    Text,
}

/// Why a cell is not a value.
pub struct CellFault {
    pub code: Code,
    pub option: Option<&'static str>,
    pub reason: &'static str,
}

/// What is known so far of how a file writes its numbers.
pub struct Numbers {
    mark: Option<Mark>,
    /// Whether the other mark is known to group thousands.
    grouped: bool,
    /// Whether `1.234` could be thousands, as it could among whole numbers.
    doubt_points: bool,
}

impl Numbers {
    pub fn given(mark: Mark) -> Self {
        Self { mark: Some(mark), grouped: true, doubt_points: false }
    }

    /// A workbook's numeric cells have decimal points, but text among them could be meant either
    /// way.
    pub const OF_WORKBOOK: Self =
        Self { mark: Some(Mark::Point), grouped: false, doubt_points: false };

    /// The majority of the cells that can be read in only one way decides.
    pub fn guessed<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut votes = [0, 0];
        let mut grouped = [false, false];
        let mut doubt_points = false;
        for cell in cells {
            doubt_points |=
                cell.iter().all(u8::is_ascii_digit) && cell.iter().any(|&digit| digit != b'0');
            if let Some(mark) = only_mark(cell) {
                votes[mark as usize] += 1;
                grouped[mark as usize] |= cell.contains(&mark.grouping());
            }
        }
        let mark = if votes[1] > votes[0] { Mark::Comma } else { Mark::Point };
        let known = votes != [0, 0];
        Self { mark: known.then_some(mark), grouped: grouped[mark as usize], doubt_points }
    }

    /// Whether a point is sure to be a decimal one, or cannot occur.
    pub fn takes_points(&self, record: &super::records::Record) -> bool {
        self.mark == Some(Mark::Point) || !record.has_points()
    }

    /// Reads a cell's value, which is NaN if it is missing.
    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<f32, CellFault> {
        if (self.mark == Some(Mark::Point) || !cell.contains(&b'.'))
            && let Ok(value) = fast_float2::parse::<f32, _>(cell)
            && value.is_finite()
        {
            // Adding zero turns -0 into 0.
            return Ok(value + 0.0);
        }
        self.read_unusual(cell)
    }

    fn read_unusual(&mut self, cell: &[u8]) -> Result<f32, CellFault> {
        let bad = |option, reason| CellFault { code: Code::BadFile, option, reason };
        let ambiguous = CellFault {
            code: Code::AmbiguousFile,
            option: Some("decimal"),
            reason: "could have decimals or thousands; set `decimal` to point or comma",
        };
        match content(cell) {
            Content::Missing => return Ok(f32::NAN),
            Content::Text => {
                return Err(bad(None, "is not a number; write NA or nothing for a missing value"));
            }
            Content::Number => {}
        }
        let evident = only_mark(cell);
        self.mark = self.mark.or(evident);
        let mark = match self.mark {
            Some(mark) => mark,
            None if cell.contains(&b',') || self.doubt_points && cell.contains(&b'.') => {
                return Err(ambiguous);
            }
            None => Mark::Point,
        };
        if cell.contains(&mark.grouping()) && !self.grouped && evident.is_none() {
            return Err(ambiguous);
        }
        match (parse(cell, mark), mark) {
            (Some(value), _) if value.is_finite() => Ok(value + 0.0),
            (Some(_), _) => {
                Err(bad(None, "is infinite or beyond 3.4e38; write NA if it is missing"))
            }
            (None, Mark::Point) => {
                Err(bad(Some("decimal"), "has a decimal comma among decimal points; use one mark"))
            }
            (None, Mark::Comma) => {
                Err(bad(Some("decimal"), "has a decimal point among decimal commas; use one mark"))
            }
        }
    }
}

pub fn content(cell: &[u8]) -> Content {
    if MISSING.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell)) {
        Content::Missing
    } else if value(cell).is_some() {
        Content::Number
    } else {
        Content::Text
    }
}

/// Reads a cell with whichever decimal mark makes it a number.
pub fn value(cell: &[u8]) -> Option<f32> {
    parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma))
}

impl Mark {
    fn grouping(self) -> u8 {
        if self == Mark::Point { b',' } else { b'.' }
    }
}

/// Gives the decimal mark, if the cell is a number under only one of the two.
fn only_mark(cell: &[u8]) -> Option<Mark> {
    match (parse(cell, Mark::Point), parse(cell, Mark::Comma)) {
        (Some(_), None) => Some(Mark::Point),
        (None, Some(_)) => Some(Mark::Comma),
        _ => None,
    }
}

fn parse(cell: &[u8], mark: Mark) -> Option<f32> {
    if (mark == Mark::Point || !cell.contains(&b'.'))
        && let Ok(value) = fast_float2::parse::<f32, _>(cell)
    {
        return Some(value).filter(|value| !value.is_nan());
    }
    let text = str::from_utf8(cell).ok()?.trim();
    let digits = text.trim_start_matches(['+', '-', '\u{2212}']);
    let sign = text[..text.len() - digits.len()].replace('\u{2212}', "-");
    let decimal = if mark == Mark::Point { '.' } else { ',' };
    let (whole, fraction) =
        digits.split_once(decimal).map_or((digits, None), |(w, f)| (w, Some(f)));
    let groups: Vec<&str> =
        whole.split([char::from(mark.grouping()), ' ', '\u{a0}', '\u{202f}']).collect();
    let in_threes = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
        && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    if groups.len() > 1 && !in_threes {
        return None;
    }
    let point = if fraction.is_some() { "." } else { "" };
    let plain = [&sign, &groups.concat(), point, fraction.unwrap_or("")].concat();
    fast_float2::parse::<f32, _>(plain).ok().filter(|value| !value.is_nan())
}
