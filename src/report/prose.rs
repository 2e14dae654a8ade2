//! A report's sentences as HTML: files and terms become links, and options go by their labels.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use maud::{Markup, html};

use crate::options::label;
use crate::plot::printable;

/// Each term in lower case, and its meaning.
static GLOSSARY: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let entries = include_str!("../../docs/glossary.md").split("\n- **").skip(1);
    let entries = entries.filter_map(|entry| entry.split_once(":** "));
    let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    entries.map(|(term, meaning)| (term.to_lowercase(), one_line(meaning))).collect()
});

pub struct Prose<'a> {
    /// What goes before a result file's name in its address.
    files_at: &'a str,
    files: BTreeSet<&'a str>,
    /// In the whole report, and in this section, where a term is linked only once.
    used_terms: RefCell<BTreeSet<&'static str>>,
    recent_terms: RefCell<BTreeSet<&'static str>>,
}

impl<'a> Prose<'a> {
    pub fn new(files_at: &'a str, files: BTreeSet<&'a str>) -> Self {
        Self { files_at, files, used_terms: RefCell::default(), recent_terms: RefCell::default() }
    }

    pub fn begin_section(&self) {
        self.recent_terms.take();
    }

    pub fn address(&self, file: &str) -> String {
        format!("{}{file}", self.files_at)
    }

    /// A backtick without a partner stays as it is.
    pub fn sentences(&self, text: &str) -> Markup {
        let text = printable(text);
        let pieces: Vec<&str> = text.split('`').collect();
        html! {
            @for (at, piece) in pieces.iter().enumerate() {
                @if at % 2 == 0 { (self.words(piece)) }
                @else if at + 1 == pieces.len() { "`" (piece) }
                @else if self.files.contains(piece) { (self.file(piece, piece)) }
                @else if piece.chars().all(|c| c.is_ascii_alphanumeric()) { b title=(piece) { (label(piece)) } }
                @else { code { (piece) } }
            }
        }
    }

    pub fn column_name(&self, text: &str) -> Markup {
        let recent = self.recent_terms.take();
        let name = self.words(&printable(text));
        self.recent_terms.replace(recent);
        name
    }

    pub fn file(&self, name: &str, shown: &str) -> Markup {
        html! { a href=(self.address(name)) { (shown) } }
    }

    /// The terms that have been linked.
    pub fn glossary(&self) -> Markup {
        html! { dl.glossary { @for &term in self.used_terms.borrow().iter() {
            div id={ "term-" (term) } { dt { (term) } dd { (GLOSSARY[term]) } }
        } } }
    }

    fn words(&self, text: &str) -> Markup {
        html! { @for spaced in text.split_inclusive(' ') {
            @let word = spaced.trim_end_matches([' ', '.', ',', ';', ':', ')']);
            @if self.files.contains(word) { (self.file(word, word)) }
            @else if let Some(term) = self.new_term(word) {
                a.term href={ "#term-" (term) } title=(GLOSSARY[term]) { (word) }
            }
            @else { (word) }
            (spaced[word.len()..])
        } }
    }

    fn new_term(&self, word: &str) -> Option<&'static str> {
        let word = word.to_lowercase();
        let find = |word: &str| GLOSSARY.get_key_value(word);
        let (term, _) = find(&word).or_else(|| find(word.strip_suffix('s')?))?;
        self.used_terms.borrow_mut().insert(term);
        self.recent_terms.borrow_mut().insert(term).then_some(term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_options_and_terms_are_told_from_other_words() {
        let prose = Prose::new("at/", BTreeSet::from(["w.tsv"]));
        let shown = |text| prose.sentences(text).into_string();
        assert_eq!(shown("see `a<b` or ` alone"), "see <code>a&lt;b</code> or ` alone");
        assert_eq!(shown("See w.tsv."), r#"See <a href="at/w.tsv">w.tsv</a>."#);
        assert_eq!(shown("`rankMax`"), r#"<b title="rankMax">Rank max</b>"#);
        assert_eq!(shown("Markers, and a marker").matches("#term-marker").count(), 1);
        assert!(prose.glossary().into_string().contains(r#"id="term-marker""#));
    }
}
