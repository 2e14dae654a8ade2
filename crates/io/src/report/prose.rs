//! A report's sentences as HTML: files and terms become links, and options go by their labels.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};

use crate::options::label;
use crate::plot::printable;

/// The glossary is searched for phrases of up to this many words.
const LONGEST_TERM_WORDS: usize = 3;

struct Entry {
    term: &'static str,
    meaning: String,
}

/// The glossary's entries are found by their ids in a page.
static GLOSSARY: LazyLock<BTreeMap<String, Entry>> = LazyLock::new(|| {
    let entries = include_str!("glossary.md").split("\n- **").skip(1);
    let entries = entries.filter_map(|entry| entry.split_once(":** "));
    let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let entry = |(term, meaning)| (id_of(term), Entry { term, meaning: one_line(meaning) });
    entries.map(entry).collect()
});

pub struct Prose<'a> {
    /// What goes before a result file's name in its address.
    files_at: &'a str,
    files: BTreeSet<&'a str>,
    /// The terms that have been linked in the whole report, and in this section, where each is
    /// linked only once.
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

    /// Explains the terms that have been linked.
    pub fn glossary(&self) -> Markup {
        html! { dl.glossary { @for &id in self.used_terms.borrow().iter() {
            div id=(id) { dt { (GLOSSARY[id].term) } dd { (GLOSSARY[id].meaning) } }
        } } }
    }

    fn words(&self, mut text: &str) -> Markup {
        let mut markup = String::new();
        while !text.is_empty() {
            let (spaced, id) = first_phrase(text);
            let phrase = bare(spaced);
            let shown = html! {
                @if self.files.contains(phrase) { (self.file(phrase, phrase)) }
                @else if let Some(id) = id.filter(|id| self.is_new_term(id)) {
                    a.term href={ "#" (id) } title=(GLOSSARY[id].meaning) { (phrase) }
                }
                @else { (phrase) }
                (spaced[phrase.len()..])
            };
            markup += &shown.into_string();
            text = &text[spaced.len()..];
        }
        PreEscaped(markup)
    }

    fn is_new_term(&self, id: &'static str) -> bool {
        self.used_terms.borrow_mut().insert(id);
        self.recent_terms.borrow_mut().insert(id)
    }
}

/// Gives the longest term that the text opens with, and its id; or else its first word. Either has
/// the punctuation and the space that follow it.
fn first_phrase(text: &str) -> (&str, Option<&'static str>) {
    let (mut found, mut end) = (None, 0);
    for word in text.split_inclusive(' ').take(LONGEST_TERM_WORDS) {
        end += word.len();
        let id = id_of(bare(&text[..end]));
        let find = |id: &str| GLOSSARY.get_key_value(id).map(|(id, _)| id.as_str());
        let id = find(&id).or_else(|| find(id.strip_suffix('s')?));
        if id.is_some() || found.is_none() {
            found = Some((&text[..end], id));
        }
    }
    found.unwrap_or((text, None))
}

fn bare(phrase: &str) -> &str {
    phrase.trim_end_matches([' ', '.', ',', ';', ':', ')'])
}

fn id_of(term: &str) -> String {
    format!("term-{}", term.to_lowercase().replace(' ', "-"))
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

    #[test]
    fn longest_term_is_linked_and_keeps_its_capitals() {
        let prose = Prose::new("", BTreeSet::new());
        let shown = prose.sentences("The adjusted Rand index, or an adjusted p.").into_string();
        assert!(shown.contains(">adjusted Rand index</a>, or an <a"), "{shown}");
        assert!(shown.ends_with(">adjusted p</a>.") && !shown.contains("#term-p"), "{shown}");
        assert!(prose.glossary().into_string().contains("<dt>Adjusted Rand index</dt>"));
    }
}
