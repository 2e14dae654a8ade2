//! Samples that the user chooses by name, and the features of 10x data that are genes.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::options::ReadOptions;
use crate::error::{Error, Result, counted, quoted, some_of};

const GENES: &str = "Gene Expression";

/// Tells which of `names` to keep, by `samples` and `dropSamples`.
pub fn chosen_samples(names: &[String], options: &ReadOptions) -> Result<Vec<bool>> {
    let mut is_kept = vec![true; names.len()];
    for (option, patterns, keeps) in
        [("samples", &options.samples, true), ("dropSamples", &options.drop_samples, false)]
    {
        let Some(patterns) = patterns else { continue };
        let matched = matching(patterns, names).map_err(|pattern| {
            let message = format!(
                "{} in `{option}` matches none of the samples, which are {}",
                quoted(pattern),
                some_of(names)
            );
            Error::bad_option(option, message)
        })?;
        for (is_kept, is_matched) in is_kept.iter_mut().zip(matched) {
            *is_kept &= is_matched == keeps;
        }
    }
    if !is_kept.contains(&true) {
        return Err(Error::bad_option("dropSamples", "`dropSamples` leaves no sample; narrow it"));
    }
    Ok(is_kept)
}

/// Tells whether each name matches any of the patterns. The error is a pattern that matches no
/// name. Letter case is ignored for a pattern that matches nothing otherwise.
pub fn matching<'a>(patterns: &'a str, names: &[String]) -> Result<Vec<bool>, &'a str> {
    let matches = |pattern: &str| {
        // A name may have a star in it.
        if names.iter().any(|name| name == pattern) {
            return Some(Vec::from_iter(names.iter().map(|name| name == pattern)));
        }
        [WildMatch::new(pattern), WildMatch::new_case_insensitive(pattern)]
            .into_iter()
            .map(|pattern| Vec::from_iter(names.iter().map(|name| pattern.matches(name))))
            .find(|matched| matched.contains(&true))
    };
    // A name may have a comma in it.
    if let Some(matched) = matches(patterns) {
        return Ok(matched);
    }
    let mut any = vec![false; names.len()];
    for pattern in split_patterns(patterns, names) {
        for (any, is_match) in any.iter_mut().zip(matches(pattern).ok_or(pattern)?) {
            *any |= is_match;
        }
    }
    Ok(any)
}

/// Splits the patterns at each comma that is not inside one of the `names`.
fn split_patterns<'a>(patterns: &'a str, names: &[String]) -> Vec<&'a str> {
    let with_commas = Vec::from_iter(names.iter().filter(|name| name.contains(',')));
    let (mut parts, mut rest) = (Vec::new(), Some(patterns));
    while let Some(text) = rest.map(str::trim_start) {
        let ends_a_part = |after: &str| after.is_empty() || after.starts_with(',');
        let leading = with_commas
            .iter()
            .filter(|name| text.strip_prefix(name.as_str()).is_some_and(ends_a_part));
        let end = leading.map(|name| name.len()).max().or(text.find(',')).unwrap_or(text.len());
        parts.push(text[..end].trim_end());
        rest = text.get(end + 1..);
    }
    parts
}

/// The rows that are kept.
pub struct Features {
    /// Each of the file's rows has its place in the matrix, or None if it is left out.
    places: Vec<Option<u32>>,
    pub warning: Option<String>,
}

impl Features {
    /// Keeps the features of one type. `types` has each row's, or is empty. Antibodies have far
    /// larger counts than genes, and would decide every result.
    pub fn choose(types: &[String], rows: usize, options: &ReadOptions) -> Result<Self> {
        let wanted = options.feature_type.as_deref().unwrap_or(GENES);
        let is_wanted = |kind: &String| kind.eq_ignore_ascii_case(wanted);
        let mut others = BTreeMap::<&String, usize>::new();
        for kind in types.iter().filter(|kind| !is_wanted(kind)) {
            *others.entry(kind).or_default() += 1;
        }
        if !types.iter().any(is_wanted) {
            if options.feature_type.is_none() || wanted.eq_ignore_ascii_case("all") {
                return Ok(Self { places: (0..rows as u32).map(Some).collect(), warning: None });
            }
            let known =
                if types.is_empty() { "no types".to_owned() } else { some_of(others.keys()) };
            let message =
                format!("`featureType` is {}, but the features have {known}", quoted(wanted));
            return Err(Error::bad_option("featureType", message));
        }
        let mut numbers = 0..;
        let places = types.iter().map(|kind| if is_wanted(kind) { numbers.next() } else { None });
        let warning = (!others.is_empty()).then(|| format!(
            "Read the features of the type {}, and set aside {} of {}; `featureType` picks another \
             type, or all.",
            quoted(wanted),
            counted(others.values().sum::<usize>(), "row"),
            some_of(others.keys())
        ));
        Ok(Self { places: places.collect(), warning })
    }

    #[inline]
    pub fn place(&self, row: usize) -> Option<u32> {
        self.places[row]
    }

    pub fn count(&self) -> usize {
        self.places.iter().flatten().count()
    }

    pub fn kept(&self, names: Vec<String>) -> Vec<String> {
        names
            .into_iter()
            .zip(&self.places)
            .filter_map(|(name, place)| place.map(|_| name))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_star_inside_a_name_stands_for_itself() {
        let names = ["A*", "A1", "B1"].map(String::from);
        assert_eq!(super::matching("A*, B*", &names), Ok(vec![true, false, true]));
    }

    #[test]
    fn a_comma_inside_a_name_parts_nothing() {
        let names = ["T,1", "T,11", "T", "U"].map(String::from);
        assert_eq!(super::matching("T,1, U", &names), Ok(vec![true, false, false, true]));
    }
}
