//! An ontology in OBO format: its terms, and their parents by `is_a` and `part_of`.

use std::collections::HashMap;
use std::io::Read;

use super::lines::Lines;
use super::rows::MAX_ANNOTATION_BYTES;
use super::text::with_text;
use crate::error::{Error, Result, quoted};

#[derive(Default)]
pub struct Ontology {
    pub terms: Vec<Term>,
    /// Each term's parents, leaving out any that the file does not define.
    pub parents: Vec<Vec<usize>>,
    /// A term's place is found by its id or by an alternative id.
    places: HashMap<String, usize>,
}

#[derive(Clone, Default)]
pub struct Term {
    pub id: String,
    pub name: String,
    pub namespace: String,
    pub is_obsolete: bool,
    pub alternative_ids: Vec<String>,
    pub is_a: Vec<String>,
    pub part_of: Vec<String>,
}

impl Ontology {
    /// Estimates the memory that reading takes. Definitions and synonyms, most of the text, are not
    /// kept.
    pub fn bytes_for(source: impl Read) -> Result<u64> {
        with_text(source, MAX_ANNOTATION_BYTES, |text| {
            let mut lines = Lines::new(text);
            let mut bytes = 0;
            while let Some((_, line)) = lines.next_text()? {
                bytes += if line.starts_with('[') { 800 } else { 0 };
            }
            Ok(bytes)
        })
    }

    pub fn read(source: impl Read) -> Result<Self> {
        let mut terms = with_text(source, MAX_ANNOTATION_BYTES, |text| stanzas(Lines::new(text)))?;
        terms.retain(|term| !term.id.is_empty());
        if terms.is_empty() {
            let message =
                "it has no [Term] with an id; give an ontology in OBO format, such as go-basic.obo";
            return Err(Error::bad_file(message));
        }
        let current = || terms.iter().enumerate().filter(|(_, term)| !term.is_obsolete);
        let alternatives = current()
            .flat_map(|(at, term)| term.alternative_ids.iter().map(move |id| (id.clone(), at)));
        let places: HashMap<String, usize> =
            alternatives.chain(current().map(|(at, term)| (term.id.clone(), at))).collect();
        let parents = |term: &Term| {
            term.is_a.iter().chain(&term.part_of).filter_map(|id| places.get(id).copied()).collect()
        };
        let ontology = Self { parents: terms.iter().map(parents).collect(), terms, places };
        ontology.refuse_cycles()?;
        Ok(ontology)
    }

    /// Finds a term's place. Gives None for an obsolete or unknown term.
    pub fn find(&self, id: &str) -> Option<usize> {
        self.places.get(id).copied()
    }

    /// Walks depth first on a stack of its own, as a chain may be as long as the file.
    fn refuse_cycles(&self) -> Result<()> {
        let mut done = vec![false; self.terms.len()];
        let mut on_path = vec![false; self.terms.len()];
        for start in 0..self.terms.len() {
            let mut path = vec![(start, self.parents[start].iter())];
            while let Some((term, parents)) = path.last_mut() {
                on_path[*term] = true;
                match parents.find(|&&parent| !done[parent]) {
                    Some(&parent) if on_path[parent] => {
                        let id = quoted(&self.terms[parent].id);
                        let message = format!(
                            "{id} is its own ancestor by is_a and part_of; break that cycle"
                        );
                        return Err(Error::bad_file(message));
                    }
                    Some(&parent) => path.push((parent, self.parents[parent].iter())),
                    None => {
                        done[*term] = true;
                        on_path[*term] = false;
                        path.pop();
                    }
                }
            }
        }
        Ok(())
    }
}

fn stanzas(mut lines: Lines<impl std::io::BufRead>) -> Result<Vec<Term>> {
    let mut terms: Vec<Term> = Vec::new();
    let mut in_term = false;
    while let Some((_, line)) = lines.next_text()? {
        let line = line.trim();
        if line.starts_with('[') {
            in_term = line.eq_ignore_ascii_case("[Term]");
            if in_term {
                terms.push(Term::default());
            }
        }
        let Some(term) = terms.last_mut().filter(|_| in_term) else { continue };
        let Some((tag, value)) = line.split_once(':') else { continue };
        let mut words =
            value.split([' ', '\t', '!', '{']).filter(|word| !word.is_empty()).map(str::to_owned);
        match tag.trim_end().to_ascii_lowercase().as_str() {
            "id" => term.id = words.next().unwrap_or_default(),
            "name" => term.name = value.trim().to_owned(),
            "namespace" => term.namespace = words.next().unwrap_or_default(),
            "is_obsolete" => {
                term.is_obsolete =
                    words.next().is_some_and(|word| word.eq_ignore_ascii_case("true"))
            }
            "alt_id" => term.alternative_ids.extend(words.next()),
            "is_a" => term.is_a.extend(words.next()),
            "relationship" if words.next().as_deref() == Some("part_of") => {
                term.part_of.extend(words.next())
            }
            _ => {}
        }
    }
    Ok(terms)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_is_a_and_part_of_make_parents() {
        let text = "! note\n[Term]\nid: A\nis_a: B2 {x=1} ! b\nrelationship: regulates D\n\
            [Term]\nid: B\nalt_id: B2\nrelationship: part_of C ! c\nis_a: elsewhere\n\
            [Term]\nid: C\n[Term]\nid: D\n[Term]\nid: E\nis_obsolete: true\n\
            [Typedef]\nid: F\nis_a: A\n";
        let ontology = Ontology::read(text.as_bytes()).unwrap();
        assert_eq!(ontology.parents, [vec![1], vec![2], vec![], vec![], vec![]]);
        assert_eq!(["B2", "E", "F"].map(|id| ontology.find(id)), [Some(1), None, None]);
    }

    #[test]
    fn cycle_is_refused_by_name() {
        let text = "[Term]\nid: A\nis_a: B\n[Term]\nid: B\nis_a: C\n[Term]\nid: C\nrelationship: \
            part_of B\n";
        let error = Ontology::read(text.as_bytes()).err().unwrap();
        assert!(error.message.contains("\"B\" is its own ancestor"), "{error}");
    }
}
