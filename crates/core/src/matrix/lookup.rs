//! Finds a name from one file among the names of another.

use std::collections::HashMap;

/// An exact match wins. Failing that, letter case and punctuation do not count, since R turns
/// `s-1` into `s.1` and people retype names. Nor does the X that R puts before a digit.
pub struct Lookup<'a> {
    exact: HashMap<&'a str, Found>,
    loose: HashMap<String, Found>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    Nowhere,
    At(usize),
    Twice,
}

impl Found {
    pub fn place(self) -> Option<usize> {
        if let Found::At(at) = self { Some(at) } else { None }
    }
}

impl<'a> Lookup<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut exact = HashMap::new();
        let mut loose = HashMap::new();
        let repeat = |found: &mut Found| *found = Found::Twice;
        for (at, name) in names.into_iter().enumerate() {
            exact.entry(name).and_modify(repeat).or_insert(Found::At(at));
            loose.entry(loosened(name)).and_modify(repeat).or_insert(Found::At(at));
        }
        Self { exact, loose }
    }

    pub fn has(&self, name: &str) -> bool {
        self.exact.contains_key(name) || self.loose.contains_key(&loosened(name))
    }

    /// Finds each of `names`. A loose match counts only if it is the one way to pair both: CD4+
    /// must not stand in for CD4-.
    pub fn join(&self, names: &[String]) -> Vec<Found> {
        let wanted = Lookup::new(names.iter().map(String::as_str));
        let find = |name: &String| match self.exact.get(name.as_str()) {
            Some(_) if wanted.exact[name.as_str()] == Found::Twice => Found::Twice,
            Some(&found) => found,
            None => match (self.loose.get(&loosened(name)), wanted.loose[&loosened(name)]) {
                (Some(&Found::At(at)), Found::At(_)) => Found::At(at),
                _ => Found::Nowhere,
            },
        };
        names.iter().map(find).collect()
    }
}

fn loosened(name: &str) -> String {
    let is_number = |rest: &&str| rest.starts_with(|first: char| first.is_ascii_digit());
    let name = name.strip_prefix('X').filter(is_number).unwrap_or(name);
    name.to_lowercase().replace(['-', '_', ' ', '\u{a0}', '/', ':'], ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_may_differ_only_where_one_pairing_is_possible() {
        let lookup = Lookup::new(["S.1", "a", "A", "x", "x", "b", "CD4+", "c", "X1.a.b"]);
        let names = ["s-1", "A", "x", "B", "b", "CD4-", "c", "c", "1-a\u{a0}b"].map(String::from);
        let (at, none, twice) = (Found::At, Found::Nowhere, Found::Twice);
        assert_eq!(
            lookup.join(&names),
            [at(0), at(2), twice, none, at(5), none, twice, twice, at(8)]
        );
    }
}
