//! Numbers and lists as tables and reports show them.

use std::fmt::Display;

/// A score between 0 and 1, as a report shows it.
pub fn score(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("undefined".to_owned(), |value| format!("{value:.3}"))
}

/// Joins items as in "19, 8 and 11".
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
    if p >= 0.1 || p == 0.0 {
        return format!("{p:.3}");
    }
    let scientific = format!("{p:.2e}");
    match scientific.parse::<f64>() {
        Ok(short) if short >= 0.001 => short.to_string(),
        _ => scientific,
    }
}

/// A change to two places, with no sign if that is 0.
pub fn two_places(value: f64) -> String {
    format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tiny_p_values_have_an_exponent_and_zero_has_no_sign() {
        let shown = [0.25, 0.022_44, 0.001, 0.000_907].map(significant_digits);
        assert_eq!(shown, ["0.250", "0.0224", "0.001", "9.07e-4"]);
        assert_eq!([-0.004, -0.006].map(two_places), ["0.00", "-0.01"]);
    }
}
