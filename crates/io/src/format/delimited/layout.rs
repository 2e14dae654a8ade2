//! Works out from its first lines how a table is laid out: where it starts, whether it has a
//! header, and how wide it is.
//!
//! Where two readings are likely it refuses, and names the option that settles it. What it
//! passes over, it lists in the warnings.

use std::collections::{BTreeMap, HashSet};

use super::naming::Naming;
use super::number::{Content, content};
use super::records::Record;
use super::second_name::SecondName;
use super::words::{is_label_heading, is_summary_row};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::options::ReadOptions;

#[derive(Default)]
pub struct Layout {
    /// The format's name is None for a plain table.
    pub format: Option<&'static str>,
    pub first_data_line: u64,
    /// How many of the first records describe the samples.
    pub annotations: usize,
    pub declared_rows: Option<u64>,
    /// How many fields a line has, not counting empty ones after them.
    pub fields: usize,
    /// This is below `fields` if the file leaves off the empty cells at the ends of its lines.
    pub least_fields: usize,
    pub naming: Naming,
    pub second_name: Option<SecondName>,
    /// In a long table, the fields that together name each line's sample.
    pub sample_fields: Vec<usize>,
    /// Whether a heading says that the first of those names the samples.
    pub is_sample_headed: bool,
    /// In a file of several tables, the first cell of each line of the first.
    pub block: Option<Vec<u8>>,
    pub genes_are_columns: Option<bool>,
    pub has_chosen_samples: bool,
    pub value_fields: Vec<usize>,
    /// Fields with no heading and no content, which must stay so.
    pub blank_fields: Vec<usize>,
    /// Fields that were set aside only because they begin with text.
    pub text_fields: Vec<usize>,
    pub sample_names: Option<Vec<String>>,
    pub warnings: Vec<String>,
}

/// The first line of the table, which may be its header, and the lines under it.
pub struct Top<'a> {
    pub first: &'a Record,
    pub body: Vec<&'a Record>,
    /// The leftmost field in use.
    pub corner: usize,
    pub fields: usize,
}

pub fn numbers_in(record: &Record) -> usize {
    record.cells().filter(|cell| content(cell) == Content::Number).count()
}

impl<'a> Top<'a> {
    /// Finds the top of the table. Also gives whether its first line is a header, and the warnings.
    pub fn find(lines: &'a [Record], options: &ReadOptions) -> Result<(Self, bool, Vec<String>)> {
        let fields = common_width(lines)?;
        let start = match options.skip_lines {
            Some(_) => 0,
            None => lines_above(lines, fields),
        };
        let (first, rest) = (&lines[start], &lines[start + 1..]);
        let body: Vec<&Record> = rest.iter().filter(|line| !is_remark(line, fields)).collect();
        let corner =
            (0..fields).find(|&field| body.iter().any(|line| !line.cell(field).is_empty()));
        let named = (0..fields).find(|&field| !first.cell(field).is_empty());
        let corner = corner.into_iter().chain(named).min().unwrap_or(0);
        let top = Top { first, body, corner, fields };

        let mut warnings = Vec::new();
        let header = match options.header {
            Some(header) => header,
            None => top.has_header(&mut warnings)?,
        };
        if let Some(ragged) = lines[..start].iter().find(|line| !header && is_data(line)) {
            return Err(wrong_length(ragged, fields));
        }
        if start > 0 {
            let text = |line: &Record| {
                String::from_utf8_lossy(line.cells().find(|c| !c.is_empty()).unwrap_or_default())
                    .into_owned()
            };
            let skipped = some_of(lines[..start].iter().map(text));
            let count = counted(start, "line");
            warnings.push(format!("Passed over {count} above the table: {skipped}."));
        }
        Ok((top, header, warnings))
    }

    /// R's `write.table` leaves out the heading of the gene names. A spreadsheet that saves such
    /// a file again pads the header at its end.
    pub fn lacks_corner(&self) -> bool {
        let fuller =
            self.body.iter().all(|line| line.len() > self.first.len() || line.len() < self.fields);
        let corner = self.first.cell(0);
        let padded = content(corner) == Content::Text
            && !is_label_heading(corner)
            && self.first.cells().skip(1).any(|name| pattern(name) == pattern(corner));
        self.first.used_len() + 1 == self.fields && (fuller || padded)
    }

    pub fn column(&self, field: usize) -> impl Iterator<Item = &'a [u8]> {
        self.body.iter().map(move |line| line.cell(field))
    }

    pub fn count(&self, field: usize, wanted: Content) -> usize {
        self.column(field).filter(|cell| content(cell) == wanted).count()
    }

    pub fn is_text_column(&self, field: usize) -> bool {
        self.count(field, Content::Text) >= 2 && self.count(field, Content::Number) == 0
    }

    fn has_header(&self, warnings: &mut Vec<String>) -> Result<bool> {
        let corner = self.first.cell(self.corner);
        let fields = (self.corner + 1..self.fields).filter(|&field| !self.is_text_column(field));
        let cells: Vec<&[u8]> = fields.map(|field| self.first.cell(field)).collect();
        let count = |wanted| cells.iter().filter(|cell| content(cell) == wanted).count();
        let (texts, numbers) = (count(Content::Text), count(Content::Number));
        let corner_is_text = content(corner) == Content::Text;
        let text_labels = self.count(self.corner, Content::Text) * 2 >= self.body.len();
        let ambiguous = || {
            let line = self.first.line;
            let message = format!(
                "line {line} could hold sample names or values; set `header` to true or false"
            );
            Err(Error::new(Code::AmbiguousFile, message).at_line(line).for_option("header"))
        };

        if texts == 0 && str::from_utf8(corner).is_ok_and(is_summary_row) {
            return Ok(false);
        }
        if self.lacks_corner() {
            // A short first line may also be a line of data that lost a cell.
            let like_data = texts == 0 && numbers > 0 && corner_is_text == text_labels;
            return if like_data { ambiguous() } else { Ok(true) };
        }
        // An empty corner above values is a missing value.
        let heads_labels = is_label_heading(corner)
            && (!corner.is_empty() || text_labels || are_identifiers(self.column(self.corner)));
        if heads_labels || texts > 0 && texts >= numbers || corner_is_text && !text_labels {
            return Ok(true);
        }
        let like_a_gene = self.column(self.corner).any(|label| pattern(label) == pattern(corner));
        if texts > 0 && corner_is_text && !like_a_gene {
            return ambiguous();
        }
        let all_whole = cells.len() >= 2 && cells.iter().all(|cell| is_whole(cell));
        let varied = cells.iter().any(|cell| *cell != cells[0]);
        if all_whole && varied && !(corner_is_text && like_a_gene) && self.has_fractions() {
            return ambiguous();
        }
        if corner_is_text {
            let counts_up = cells.len() >= 5 && cells.is_sorted_by_key(|cell| whole_number(cell));
            if are_identifiers(cells.iter().copied()) && (counts_up || !like_a_gene) {
                return ambiguous();
            }
            warnings.push(format!(
                "Line {} holds numbers, so it was read as a gene; set `header` to true if it names \
                 the samples.",
                self.first.line
            ));
        }
        Ok(false)
    }

    /// Some tools trim the ends of lines, which does no harm after the last sample. Before that, a lone short line is more likely damaged, and so are
    /// short lines in a file that never leaves a cell empty.
    pub fn least_fields(&self, value_fields: &[usize], warnings: &mut Vec<String>) -> usize {
        let past_samples = value_fields[value_fields.len() - 1] + 1;
        if self.body.iter().filter(|line| line.len() < past_samples).count() < 2 {
            return past_samples;
        }
        let is_trimmed = self.body.iter().all(|line| line.used_len() == line.len());
        let has_gaps = value_fields.iter().any(|&field| {
            self.body.iter().any(|line| field < line.len() && line.cell(field).is_empty())
        });
        if is_trimmed && has_gaps && past_samples > value_fields[0] + 1 {
            let warning = "Many lines end early, so the cells that they lack count as missing.";
            warnings.push(warning.to_owned());
            return 1;
        }
        past_samples
    }

    /// Whether most of the values under the first line have decimals.
    pub fn has_fractions(&self) -> bool {
        let cells = (self.corner + 1..self.fields).flat_map(|field| self.column(field));
        let numbers = cells.filter(|cell| content(cell) == Content::Number);
        let (whole, fractions): (Vec<_>, Vec<_>) = numbers.partition(|cell| is_whole(cell));
        self.body.len() >= 4 && fractions.len() > whole.len()
    }
}

/// Tells whether a line is a comment among the data. A gene's name may start with `#` too, but its
/// line is full.
pub fn is_remark(line: &Record, fields: usize) -> bool {
    line.is_comment() && (line.len() < fields || numbers_in(line) == 0)
}

pub fn wrong_length(record: &Record, fields: usize) -> Error {
    let line = record.line;
    let found = if record.len() < fields { record.len() } else { record.used_len() };
    let unclosed = record.cells().any(|cell| cell.contains(&b'\n'));
    let remedy = if unclosed {
        "close the quotation mark that it opens"
    } else {
        "give each line one cell a sample, and write NA for a missing value"
    };
    let start = quoted(&String::from_utf8_lossy(record.cell(0)));
    let found = counted(found, "field");
    let message =
        format!("line {line} ({start}) has {found}, but the table has {fields}; {remedy}");
    Error::bad_file(message).at_line(line)
}

pub fn no_numbers() -> Error {
    let message = "no table of numbers was found; it needs one line a gene and one column a \
                   sample, with tabs, commas, semicolons or spaces between them";
    Error::bad_file(message)
}

/// Gives the number of fields on the lines that hold most of the numbers, less empty ones at the
/// end.
fn common_width(lines: &[Record]) -> Result<usize> {
    let mut weights = BTreeMap::new();
    for line in lines.iter().filter(|line| numbers_in(line) > 0) {
        *weights.entry(line.len()).or_insert(0) += if line.is_comment() { 1 } else { 1000 };
    }
    let (&width, _) = weights.iter().max_by_key(|(_, weight)| **weight).ok_or_else(no_numbers)?;
    // If a line of data is as wide as the header, the narrower ones are at fault.
    let first_data = lines.iter().position(|line| !line.is_comment() && numbers_in(line) > 0);
    let header = first_data.and_then(|at| lines[..at].last()).map_or(0, Record::used_len);
    let width = if weights.contains_key(&header) { width.max(header) } else { width };
    let used = lines.iter().map(Record::used_len).filter(|&used| used <= width);
    Ok(used.max().unwrap_or(width))
}

/// Counts the titles and comments above the table.
fn lines_above(lines: &[Record], fields: usize) -> usize {
    let is_names = |line: &Record| {
        let ends_in_text = content(line.cell(line.used_len() - 1)) == Content::Text;
        !line.is_comment() && numbers_in(line) == 0 && line.filled() + 1 >= fields && ends_in_text
    };
    let is_above = |at: usize| {
        let (line, next) = (&lines[at], &lines[at + 1]);
        let margin = line.cells().take_while(|cell| cell.is_empty()).count();
        let narrow =
            line.len() + 1 < fields || line.filled() == 1 && margin + 2 < fields && !is_data(line);
        // A header may be written as a comment, just above the data.
        let commented_header = line.used_len() == fields && !next.is_comment() && !is_names(next);
        let is_above_fuller_header = is_names(next) && line.filled() < next.filled();
        narrow || is_above_fuller_header || line.is_comment() && !commented_header
    };
    (0..lines.len() - 1).find(|&at| !is_above(at)).unwrap_or(lines.len() - 1)
}

fn is_data(line: &Record) -> bool {
    !line.is_comment()
        && numbers_in(line) > 0
        && line.cells().skip(1).all(|cell| content(cell) != Content::Text)
}

fn is_whole(cell: &[u8]) -> bool {
    whole_number(cell.strip_prefix(b"-").unwrap_or(cell)).is_some()
}

pub fn whole_number(cell: &[u8]) -> Option<u64> {
    str::from_utf8(cell).ok()?.parse().ok()
}

/// Tells whether the cells are whole numbers that are nearly all different.
pub fn are_identifiers<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    let Some(numbers) = cells.map(whole_number).collect::<Option<Vec<u64>>>() else { return false };
    !numbers.is_empty() && numbers.iter().collect::<HashSet<_>>().len() * 10 >= numbers.len() * 9
}

/// Gives the kinds of character in a name, so that `ALL_12` is like `AML_7` and unlike `Entrez`.
pub fn pattern(name: &[u8]) -> Vec<u8> {
    let kind = |byte: &u8| match byte {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' => b'a',
        b'A'..=b'Z' => b'A',
        other => *other,
    };
    let mut kinds: Vec<u8> = name.iter().map(kind).collect();
    kinds.dedup();
    kinds
}
