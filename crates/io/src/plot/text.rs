//! Users' words as they are shown: escaped, shortened and put in order.

use std::cmp::Ordering;

/// Makes text safe as content or as a double-quoted attribute, in both XML and HTML.
pub fn escape(text: &str) -> String {
    quick_xml::escape::partial_escape(printable(text)).replace('"', "&quot;")
}

pub fn printable(text: &str) -> String {
    text.chars().map(printable_char).collect()
}

/// The character shown in place of `c`. XML cannot hold most controls, even as references.
pub fn printable_char(c: char) -> char {
    match c {
        '\t' | '\n' | '\r' => ' ',
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// Keeps a label whole unless it would crowd out the figure.
pub fn label(text: &str) -> String {
    shorten(text, 64)
}

/// Cuts text to `limit` characters. The middle goes, as names in a series differ at their ends.
pub fn shorten(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let tail = limit / 3;
    let head = text.chars().take(limit - tail - 1);
    head.chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// Orders names as a reader would: numbers by value and first, then "day 2" before "day 10".
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let number = |text: &str| text.parse().ok().filter(|n: &f64| n.is_finite());
    let value = |text| number(text).unwrap_or(f64::INFINITY);
    value(a).total_cmp(&value(b)).then_with(|| runs(a).cmp(runs(b))).then_with(|| a.cmp(b))
}

/// Splits text into runs of digits and of other characters, as keys that sort digits by value.
fn runs(text: &str) -> impl Iterator<Item = (usize, Vec<u8>)> {
    text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
        if run[0].is_ascii_digit() {
            let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
            (digits.len(), digits)
        } else {
            (usize::MAX, run.to_ascii_lowercase())
        }
    })
}

/// Names as a figure or a report takes them.
pub fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_controls_are_neutralised() {
        assert_eq!(escape("a<b&é\"]]>\0\t\u{ffff}"), "a&lt;b&amp;é&quot;]]&gt;\u{fffd} \u{fffd}");
    }

    #[test]
    fn only_overlong_labels_lose_their_middle() {
        assert_eq!(label(&"é".repeat(64)), "é".repeat(64));
        assert_eq!(shorten("patient_sample_17", 9), "patie…_17");
    }

    #[test]
    fn numbers_within_names_sort_by_value() {
        let expected = ["-1", "0.25", "0.5", "2", "10", "all", "Day 2", "day 03", "day 10"];
        let mut names = expected;
        names.reverse();
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, expected);
    }
}
