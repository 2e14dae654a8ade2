//! A table of a report. Its first rows are HTML; a long one also carries all of them packed, for
//! the page's script to sort and search.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::prose::Prose;
use crate::plot::printable;

/// Only this many rows are written as HTML, so that a long table does not make the page heavy.
const PLAIN_ROWS: usize = 100;
/// All packed tables of a report share this many bytes of base64, which keeps the page light.
pub const MAX_PACKED_BYTES: usize = 1_500_000;

#[derive(Serialize, Deserialize)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Where each row's first cell leads, if anywhere.
    links: Vec<String>,
    #[serde(default)]
    further_rows: usize,
    /// Every row as a line of cells between tabs, in gzip and then base64.
    #[serde(default)]
    packed: Option<String>,
}

impl Table {
    pub fn new(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let mut rest = rows.into_iter().peekable();
        let rows = Vec::from_iter(rest.by_ref().take(PLAIN_ROWS));
        let mut further_rows = 0;
        let is_long = rest.peek().is_some();
        let further = rest.by_ref().inspect(|_| further_rows += 1);
        let packed = is_long.then(|| pack(rows.iter().cloned().chain(further))).flatten();
        further_rows += rest.count();
        let header = header.iter().map(|name| name.as_ref().to_owned()).collect();
        Self { header, rows, links: Vec::new(), further_rows, packed }
    }

    /// Makes a table whose rows are all HTML, since packed ones have no links.
    pub fn linked(header: &[&str], rows: &[Vec<String>], links: &[String]) -> Self {
        Self { rows: rows.to_vec(), links: links.to_vec(), ..Self::new(header, []) }
    }

    /// Keeps its packed rows only if they fit.
    pub(super) fn take_room(&mut self, room: &mut usize) {
        self.packed.take_if(|packed| packed.len() > *room);
        *room -= self.packed.as_ref().map_or(0, String::len);
    }

    /// Columns of numbers align right, and a long table scrolls under its header.
    pub(super) fn html(&self, prose: &Prose) -> Markup {
        let Self { header, rows, links, further_rows, packed } = self;
        let numeric: Vec<bool> = (0..header.len()).map(|j| is_numeric(rows, j)).collect();
        let class = |j: usize| (numeric.get(j) == Some(&true)).then_some("number");
        let cell = |i: usize, j: usize| {
            let text = printable(&rows[i][j]);
            match links.get(i).filter(|_| j == 0) {
                // The page's own address may hold a job's id.
                Some(link) => html! { a href=(printable(link)) rel="noreferrer" { (text) } },
                None => html! { (text) },
            }
        };
        let all = rows.len() + further_rows;
        html! { div.sortable data-rows=(all) data-packed=[packed] {
            // The tab stop lets a keyboard scroll the box.
            div.table tabindex="0" { table {
                thead {
                    tr { @for (j, name) in header.iter().enumerate() {
                        th class=[class(j)] { (prose.column_name(name)) }
                    } } "\n"
                }
                tbody { "\n"
                    @for (i, row) in rows.iter().enumerate() {
                        tr { @for j in 0..row.len() { td class=[class(j)] { (cell(i, j)) } } } "\n"
                    }
                }
            } }
            p.count role="status" { @if *further_rows > 0 {
                "These are the first " (rows.len()) " of " (all) " rows."
            } }
        } }
    }
}

/// Packs the rows. Gives None once they are past the limit.
fn pack(rows: impl Iterator<Item = Vec<String>>) -> Option<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(4));
    for row in rows {
        let line = Vec::from_iter(row.iter().map(|cell| printable(cell))).join("\t") + "\n";
        packer.write_all(line.as_bytes()).ok()?;
        if packer.get_ref().len() > MAX_PACKED_BYTES {
            return None;
        }
    }
    Some(BASE64_STANDARD.encode(packer.finish().ok()?))
}

/// Whether a column holds numbers or percentages, and otherwise only marks for a missing value.
fn is_numeric(rows: &[Vec<String>], column: usize) -> bool {
    let cells = rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.trim());
    let mut present =
        cells.filter(|cell| !["", "-", "–", "—", "NA", "n/a"].contains(cell)).peekable();
    let is_number = |cell: &str| cell.replace([',', '%'], "").trim().parse::<f64>().is_ok();
    present.peek().is_some() && present.all(is_number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_columns_of_numbers_align_right() {
        let rows = [["7", "1e-3", "5 %", ""], ["TP53", "NA", "1,200%", ""]];
        let rows = rows.map(|row| row.map(String::from).to_vec());
        assert_eq!([0, 1, 2, 3].map(|j| is_numeric(&rows, j)), [false, true, true, false]);
    }

    #[test]
    fn rows_past_the_limit_are_counted_but_not_packed() {
        let row = |at: u64| vec![format!("{:x}", at.wrapping_mul(0x9e37_79b9_7f4a_7c15))];
        for (count, is_packed) in [(100, false), (101, true), (300_000, false)] {
            let table = Table::new(&["name"], (0..count).map(row));
            assert_eq!(
                (100 + table.further_rows as u64, table.packed.is_some()),
                (count, is_packed)
            );
        }
    }
}
