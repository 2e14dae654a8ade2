//! CITATION.cff, with the papers that `methods.txt` can cite.

use super::assert_current;
use crate::support::in_repository;

fn author(name: &str) -> String {
    match name.rsplit_once(' ') {
        Some((family, initials)) if name != "et al." => {
            format!("      - {{family-names: {family}, given-names: {initials}}}\n")
        }
        _ => "      - name: others\n".to_owned(),
    }
}

/// A line has a citation, a tab, and "Authors (year). Title. Journal volume:pages."
fn reference(line: &str) -> String {
    let (authors, rest) = line.split_once('\t').unwrap().1.split_once(" (").unwrap();
    let (year, rest) = rest.split_once("). ").unwrap();
    let (title, source) = rest.trim_end_matches('.').split_once(". ").unwrap();
    let (kind, source) = match source.split_once(':') {
        Some((start, pages)) => {
            let (journal, volume) = start.rsplit_once(' ').unwrap();
            let first = pages.split('-').next().unwrap();
            ("article", format!("journal: {journal}\n    volume: {volume}\n    start: \"{first}\""))
        }
        None => ("book", format!("publisher: {{name: \"{source}\"}}")),
    };
    let authors = String::from_iter(authors.split(", ").map(author));
    format!(
        "  - type: {kind}\n    title: \"{title}\"\n    year: {year}\n    {source}\n    authors:\n{authors}"
    )
}

#[test]
fn citation_is_current() {
    let references = std::fs::read_to_string(in_repository("src/analysis/references.txt")).unwrap();
    let text = format!(
        "# It is generated: REGENERATE=1 cargo test generated
cff-version: 1.2.0
message: Please cite bioNMF with its version, and the papers that your job's methods.txt lists.
title: bioNMF
version: {}
authors:
  - name: The bioNMF project
license: [MIT, Apache-2.0]
references:
{}",
        env!("CARGO_PKG_VERSION"),
        String::from_iter(references.lines().map(reference))
    );
    assert_current("CITATION.cff", &text);
}
