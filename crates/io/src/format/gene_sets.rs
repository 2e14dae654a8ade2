//! Gene sets in a table: one to a line (GMT), one to a column (GMX), or a gene and its term a line.
//!
//! Where the matrix's genes stand in it tells which. If none does, its shape and its GO terms do.

use super::rows::{cell, widest};

/// The layout is judged by this many rows, so that a large file takes no longer.
const FIRST_ROWS: usize = 2000;

pub struct GeneSets<'a> {
    pub format: &'static str,
    pub sets: Vec<GeneSet<'a>>,
    /// In a layout that lists each term once, it is a slip for a term to come twice.
    pub lists_each_term_once: bool,
}

pub struct GeneSet<'a> {
    pub term: &'a str,
    pub description: &'a str,
    pub genes: Vec<&'a str>,
}

pub fn is_go_term(cell: &str) -> bool {
    cell.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("GO:"))
}

impl<'a> GeneSets<'a> {
    pub fn of(rows: &'a [Vec<String>], is_gene: &dyn Fn(&str) -> bool) -> Self {
        let first = &rows[..rows.len().min(FIRST_ROWS)];
        let count = |field: usize, test: &dyn Fn(&str) -> bool| {
            first.iter().filter(|row| test(cell(row, field))).count()
        };
        let has_gene = |cell: &str| genes_in(cell, is_gene).into_iter().any(is_gene);
        let [in_first, in_second, in_third] = [0, 1, 2].map(|field| count(field, &has_gene));
        let go_field =
            (0..widest(first).min(20)).find(|&at| 2 * count(at, &is_go_term) > first.len());
        let is_wide = widest(rows) > 2;
        // A set may be named after a gene, but then the first line has genes too.
        let is_headed = rows.iter().take(2).flatten().all(|cell| !is_gene(cell));
        let has_placeholders =
            rows.get(1).is_some_and(|row| row.iter().all(|cell| *cell == row[0]));
        if go_field.is_none()
            && rows.len() > 2
            && is_headed
            && (in_first.min(in_second) > 0 || has_placeholders)
        {
            return Self::by_column(rows);
        }
        let is_gene_first = match go_field {
            Some(field) => field > 0,
            None if is_wide => in_first > 0 && in_third == 0,
            None => in_first >= in_second,
        };
        if is_gene_first {
            return Self::by_gene(rows, go_field.unwrap_or(1), is_gene);
        }
        // A table may have a gene, and then a score or the term's name.
        let start = if is_wide && (in_third > 0 || in_second == 0) { 2 } else { 1 };
        let set = |row: &'a Vec<String>| GeneSet {
            term: &row[0],
            description: if start == 2 { cell(row, 1) } else { "" },
            genes: row
                .iter()
                .take(if start == 2 { usize::MAX } else { 2 })
                .skip(start)
                .flat_map(|cell| genes_in(cell, is_gene))
                .collect(),
        };
        let is_gmt = start == 2 && widest(rows) > 3;
        let body = if is_gmt { rows } else { without_header(rows, start, is_gene) };
        let sets = body.iter().filter(|row| row.len() > 1 && !row[0].is_empty()).map(set).collect();
        let format = if start == 2 { "GMT" } else { "two columns of term and gene" };
        Self { format, sets, lists_each_term_once: is_gmt }
    }

    fn by_column(rows: &'a [Vec<String>]) -> Self {
        let set = |(field, term): (usize, &'a String)| GeneSet {
            term,
            description: cell(&rows[1], field),
            genes: rows[2..].iter().map(|row| cell(row, field)).collect(),
        };
        let sets = rows[0].iter().enumerate().filter(|(_, term)| !term.is_empty()).map(set);
        Self { format: "GMX", sets: sets.collect(), lists_each_term_once: true }
    }

    fn by_gene(rows: &'a [Vec<String>], field: usize, is_gene: &dyn Fn(&str) -> bool) -> Self {
        let mut sets = Vec::new();
        for row in without_header(rows, 0, is_gene).iter().filter(|row| !row[0].is_empty()) {
            // Some tools give each further term a cell of its own.
            let further = row.iter().skip(field + 1).filter(|cell| is_go_term(cell));
            let cells = [cell(row, field)].into_iter().chain(further.map(String::as_str));
            let terms = Vec::from_iter(cells.flat_map(terms_in));
            let description = if terms.len() == 1 { cell(row, field + 1) } else { "" };
            sets.extend(terms.into_iter().map(|term| GeneSet {
                term,
                description,
                genes: vec![&row[0]],
            }));
        }
        Self { format: "two columns of gene and term", sets, lists_each_term_once: false }
    }
}

fn without_header<'a>(
    rows: &'a [Vec<String>],
    field: usize,
    is_gene: &dyn Fn(&str) -> bool,
) -> &'a [Vec<String>] {
    let heading = rows.first().map_or("", |row| cell(row, field));
    let is_heading = heading.to_lowercase().contains("gene") && !heading.contains(char::is_numeric);
    &rows[usize::from(is_heading && !is_gene(heading))..]
}

/// Splits a cell that holds several ids, but not a name with a comma in it.
fn terms_in(cell: &str) -> Vec<&str> {
    let parts = Vec::from_iter(cell.split([',', ';', '|', ' ']).filter(|part| !part.is_empty()));
    let is_id = |part: &&str| {
        part.starts_with(char::is_alphabetic)
            && part.chars().filter(char::is_ascii_digit).count() >= 3
            || is_go_term(part)
    };
    if parts.iter().all(is_id) { parts } else { vec![cell] }
}

/// Gives the genes in a cell, which may hold several, or a gene and its weight.
fn genes_in<'a>(cell: &'a str, is_gene: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
    let parts = Vec::from_iter(cell.split([',', ';', '|', '/']).map(str::trim));
    match parts[..] {
        [_] => parts,
        _ if is_gene(cell) => vec![cell],
        [gene, weight]
            if cell.contains(',') && weight.contains('.') && weight.parse::<f64>().is_ok() =>
        {
            vec![gene]
        }
        _ if parts.iter().any(|part| is_gene(part)) => parts,
        _ => vec![cell],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_gives_the_same_sets() {
        for text in [
            "T100 na g1 g2|T200 na g2 g3",
            "T100 na g1,1.0 g2,0.5|T200 na g2,1.0 g3,1.0",
            "T100 T200|na na|g1 g2|g2 g3",
            "gene term|g1 T100|g2 T100|g2 T200|g3 T200",
            "g1 T100|g2 T100;T200|g3 T200",
            "term gene|T100 g1|T100 g2|T200 g2|T200 g3",
            "T100 one g1|T100 one g2|T200 two g2|T200 two g3",
        ] {
            let row = |line: &str| Vec::from_iter(line.split(' ').map(String::from));
            let rows = Vec::from_iter(text.split('|').map(row));
            let is_gene = |name: &str| ["g1", "g2", "g3"].contains(&name);
            let mut pairs = Vec::new();
            for set in GeneSets::of(&rows, &is_gene).sets {
                pairs.extend(set.genes.iter().map(|gene| format!("{} {gene}", set.term)));
            }
            pairs.sort();
            assert_eq!(pairs, ["T100 g1", "T100 g2", "T200 g2", "T200 g3"], "{text}");
        }
    }
}
