//! Numbers and lists as tables and reports show them.

use std::fmt::Display;

/// A score between 0 and 1, as a report shows it.
pub fn score(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("undefined".to_owned(), |value| format!("{value:.3}"))
}

/// "19, 8 and 11"
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A table's header: its corner, and then names.
pub fn headed<'a>(corner: &'a str, names: &'a [String]) -> impl Iterator<Item = &'a str> {
    [corner].into_iter().chain(names.iter().map(String::as_str))
}

/// A score to four places, as a table holds it.
pub fn rounded(score: f64) -> f64 {
    (score * 1e4).round() / 1e4 + 0.0
}

/// A p-value to three digits, as a report shows it.
pub fn significant_digits(p: f64) -> String {
    if p >= 0.1 || p == 0.0 { format!("{p:.3}") } else { format!("{p:.2e}") }
}

/// A row of a report's table.
pub fn shown(cells: &[&dyn Display]) -> Vec<String> {
    cells.iter().map(ToString::to_string).collect()
}

/// The names at these places.
pub fn pick<'a>(names: &[String], places: impl IntoIterator<Item = &'a usize>) -> Vec<&str> {
    places.into_iter().map(|&at| names[at].as_str()).collect()
}

/// The names whose place passes the test.
pub fn names_where(names: &[String], test: impl Fn(usize) -> bool) -> Vec<&str> {
    (0..names.len()).filter(|&at| test(at)).map(|at| names[at].as_str()).collect()
}
