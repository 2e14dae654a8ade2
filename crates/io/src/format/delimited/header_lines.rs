//! The lines between a header and the first gene: more of the header, or the samples' classes.

use std::collections::HashSet;

use super::layout::{Top, whole_number};
use super::number::{Content, content};
use super::records::Record;
use super::words::{is_design_word, is_label_heading};
use crate::error::{Result, counted, some_of};
use crate::format::table::unguarded;

/// No more lines than this are taken for a header, which bounds the cost of a wrong guess.
const MOST_LINES: usize = 50;
/// A header of several levels, as pandas writes it, is expected within this many lines.
const MOST_LEVELS: usize = 4;

/// Takes the header's further lines off the body, and mends the headings. Gives the header's last
/// line.
pub fn take(top: &mut Top, headings: &mut [String], warnings: &mut Vec<String>) -> Result<u64> {
    let later = &top.body[top.body.len() / 2..];
    let holds_values = |&field: &usize| {
        let count =
            |wanted| later.iter().filter(|line| content(line.cell(field)) == wanted).count();
        count(Content::Number) > count(Content::Text) && !is_id_column(headings, field)
    };
    let fields = Vec::from_iter((top.corner + 1..top.fields).filter(holds_values));
    let names = Vec::from_iter(fields.iter().map(|&field| headings[field].clone()));
    let most = MOST_LINES.min(top.body.len().saturating_sub(1));
    if fields.is_empty() {
        return Ok(top.first.line);
    }
    let closing = (0..most).find(|&at| heads_the_names(top, at, &fields));
    let is_about_samples = |line: &&&Record| describes_samples(top, line, &fields, &names);
    let count = match closing {
        Some(at) => at + 1,
        None => top.body[..most].iter().take_while(is_about_samples).count(),
    };
    let lines = Vec::from_iter(top.body.drain(..count));
    let Some(last) = lines.last() else { return Ok(top.first.line) };
    if closing.is_some() {
        for (field, heading) in headings.iter_mut().enumerate().take(fields[0]) {
            *heading = last.text(field)?.to_owned();
        }
    }
    for (&field, name) in fields.iter().zip(distinct_names(names, &lines, &fields)?) {
        headings[field] = name;
    }
    warnings.push(format!(
        "Read {} under the header as describing the samples, and not as genes: {}.",
        counted(lines.len(), "line"),
        some_of(lines.iter().map(|line| String::from_utf8_lossy(line.cell(top.corner))))
    ));
    Ok(last.line)
}

fn is_id_column(headings: &[String], field: usize) -> bool {
    !headings[field].is_empty() && is_label_heading(headings[field].as_bytes())
}

/// The heading of the genes' names ends a header of several lines. It stands over no values, or in
/// a column that was empty so far.
fn heads_the_names(top: &Top, at: usize, value_fields: &[usize]) -> bool {
    let line = top.body[at];
    let is_heading = |field: usize| {
        let cell = line.cell(field);
        let is_new = || top.body[..at].iter().all(|above| above.cell(field).is_empty());
        cell.iter().any(u8::is_ascii_alphabetic)
            && is_label_heading(cell)
            && (at < MOST_LEVELS && line.used_len() <= value_fields[0] || at > 0 && is_new())
    };
    (0..value_fields[0]).any(is_heading)
}

fn describes_samples(top: &Top, line: &Record, value_fields: &[usize], names: &[String]) -> bool {
    let cells = Vec::from_iter(value_fields.iter().map(|&field| line.cell(field)));
    let count = |wanted| cells.iter().filter(|cell| content(cell) == wanted).count();
    let label = line.cell(top.corner);
    if count(Content::Text) >= 2 && count(Content::Number) == 0 || is_design_word(label) {
        return true;
    }
    let are_small = cells.iter().all(|cell| whole_number(cell).is_some_and(|number| number < 100));
    let numbers_replicates = || {
        !are_distinct(names)
            && are_distinct(&Vec::from_iter(names.iter().zip(&cells)))
            && !are_distinct(&cells)
    };
    are_small && label.iter().all(u8::is_ascii_lowercase) && numbers_replicates()
}

/// Makes a header's repeated names distinct, by taking a line that has no repeats, or by joining
/// lines.
fn distinct_names(
    mut names: Vec<String>,
    lines: &[&Record],
    fields: &[usize],
) -> Result<Vec<String>> {
    for line in lines {
        if are_distinct(&names) {
            break;
        }
        let cell = |&field: &usize| Ok(unguarded(line.text(field)?).to_owned());
        let cells: Vec<String> = fields.iter().map(cell).collect::<Result<_>>()?;
        if are_distinct(&cells)
            && cells.iter().all(|cell| content(cell.as_bytes()) == Content::Text)
        {
            return Ok(cells);
        }
        for (name, cell) in names.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            *name = if name.is_empty() { cell } else { format!("{name}_{cell}") };
        }
    }
    Ok(names)
}

fn are_distinct<T: Eq + std::hash::Hash>(items: &[T]) -> bool {
    HashSet::<_>::from_iter(items).len() == items.len()
}
