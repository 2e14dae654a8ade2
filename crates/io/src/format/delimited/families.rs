//! Tables that give each sample several columns: two measures, or a value and its error.
//!
//! A family is the columns of one kind, such as `LFQ intensity a` and `LFQ intensity b`. What is
//! left of a heading, its stem, names the sample.

use std::collections::{BTreeMap, HashMap};

use super::columns::{Columns, Role};
use super::words::{Meaning, could_name_a_group, has_word, is_measure_heading, meaning, words};
use crate::error::{Code, Error, Result, counted, quoted, some_of};

/// Splits a heading into the words of its family and those of its stem.
type Split = fn(&str) -> (Vec<String>, Vec<String>);

struct Family {
    words: Vec<String>,
    fields: Vec<usize>,
}

impl Family {
    fn has(&self, wanted: Meaning) -> bool {
        self.words.iter().any(|word| meaning(word) == Some(wanted))
    }

    fn are_fractions(&self, columns: &Columns) -> bool {
        let values = || self.fields.iter().flat_map(|&field| columns.values(field));
        values().all(|value| (0.0..=1.0).contains(&value)) && values().any(|v| v.fract() != 0.0)
    }

    fn are_large(&self, columns: &Columns) -> bool {
        let values = || self.fields.iter().flat_map(|&field| columns.values(field));
        values().filter(|&value| value > 2.0).count() * 2 > values().count()
    }

    fn is_about_values(&self, columns: &Columns) -> bool {
        self.has(Meaning::Quality) || self.has(Meaning::Probability) && self.are_fractions(columns)
    }

    fn example<'a>(&self, columns: &'a Columns) -> &'a str {
        &columns.headings[self.fields[0]]
    }
}

pub fn keep_one_family(columns: &mut Columns) -> Result<()> {
    if !columns.can_choose_samples() {
        return Ok(());
    }
    let is_chosen = columns.options.samples.is_some();
    let (about, mut data): (Vec<Family>, Vec<Family>) = find(columns, by_known_words)
        .into_iter()
        .partition(|family| family.is_about_values(columns));
    if data.is_empty() {
        return if is_chosen { Ok(()) } else { check_scales(columns) };
    }
    // SE beside a bare name is an error, or an arm of the study.
    let is_doubtful = |family: &&Family| {
        family.has(Meaning::Quality) && family.words.iter().all(|word| could_name_a_group(word))
    };
    if let Some(doubtful) = about.iter().find(is_doubtful)
        && !data.iter().any(|family| family.has(Meaning::Measure))
    {
        return if is_chosen {
            Ok(())
        } else {
            Err(several_families(columns, [&data[0], doubtful]))
        };
    }
    for &field in about.iter().flat_map(|family| &family.fields) {
        columns.roles[field] = Role::Annotation;
    }
    // A lone letter such as p proved nothing, and may belong to the samples' names.
    data.retain(|family| family.words.is_empty() || family.has(Meaning::Measure));
    if is_chosen || data.is_empty() || data.len() + about.len() < 2 {
        return Ok(());
    }
    // Proteomics makes its LFQ values to be compared between samples, and the others not.
    let is_lfq = |family: &Family| family.words.iter().any(|word| word == "lfq");
    let kept =
        match Vec::from_iter(data.iter().filter(|family| data.len() == 1 || is_lfq(family)))[..] {
            [kept] => kept,
            _ => return Err(several_families(columns, &data)),
        };
    let others = Vec::from_iter(data.iter().filter(|other| other.words != kept.words));
    if !others.is_empty() {
        columns.warnings.push(format!(
            "Each sample has several measures. The columns like {} were read, and not those like \
             {}; `samples` picks others.",
            quoted(kept.example(columns)),
            some_of(others.iter().map(|family| family.example(columns)))
        ));
    }
    for &field in others.iter().flat_map(|family| &family.fields) {
        columns.roles[field] = Role::Unwanted;
    }
    if !kept.words.is_empty() {
        for field in columns.samples() {
            if by_known_words(&columns.headings[field]).0 != kept.words {
                columns.roles[field] = Role::Annotation;
            }
        }
    }
    Ok(())
}

/// Refuses fractions of 1 beside large numbers for the same samples, whatever their headings.
fn check_scales(columns: &Columns) -> Result<()> {
    for split in [by_last_word, by_first_word] {
        let families = find(columns, split);
        let any = |has: fn(&Family, &Columns) -> bool| {
            families.iter().any(|family| family.fields.len() >= 3 && has(family, columns))
        };
        let are_few = families.iter().all(|family| family.fields.len() >= families.len());
        if are_few && any(Family::are_fractions) && any(Family::are_large) {
            return Err(several_families(columns, &families));
        }
    }
    Ok(())
}

fn several_families<'a>(
    columns: &Columns,
    families: impl IntoIterator<Item = &'a Family>,
) -> Error {
    let message = format!(
        "each sample has several kinds of column, such as {}; set `samples` to the names of one \
         kind, with * for the part that differs, or to * alone if all are samples",
        some_of(families.into_iter().map(|family| family.example(columns)))
    );
    Error::new(Code::AmbiguousFile, message).for_option("samples")
}

/// Finds the families that share stems, in the table's order.
fn find(columns: &Columns, split: Split) -> Vec<Family> {
    let samples = columns.samples();
    let parts = Vec::from_iter(samples.iter().map(|&field| split(&columns.headings[field])));
    let mut first_families = HashMap::new();
    for (family, stem) in &parts {
        let (first, is_shared) = first_families.entry(stem).or_insert((family, false));
        *is_shared |= *first != family;
    }
    let mut families = BTreeMap::<_, Vec<usize>>::new();
    for ((family, stem), field) in parts.iter().zip(samples) {
        if !stem.is_empty() && first_families[stem].1 {
            families.entry(family).or_default().push(field);
        }
    }
    let family = |(words, fields): (&Vec<String>, _)| Family { words: words.clone(), fields };
    let mut families = Vec::from_iter(families.into_iter().map(family));
    families.sort_by_key(|family| family.fields[0]);
    families
}

fn by_known_words(heading: &str) -> (Vec<String>, Vec<String>) {
    let all = words(heading.as_bytes());
    if all.iter().all(|word| meaning(word).is_none_or(|meant| meant == Meaning::Filler)) {
        return (Vec::new(), all);
    }
    let (family, stem): (Vec<String>, Vec<String>) =
        all.iter().cloned().partition(|word| meaning(word).is_some());
    let is_numbered = stem.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    if is_numbered && family.iter().all(|word| could_name_a_group(word)) {
        return (Vec::new(), all);
    }
    (family, stem)
}

fn by_last_word(heading: &str) -> (Vec<String>, Vec<String>) {
    let mut stem = words(heading.as_bytes());
    (if stem.len() > 1 { stem.split_off(stem.len() - 1) } else { Vec::new() }, stem)
}

fn by_first_word(heading: &str) -> (Vec<String>, Vec<String>) {
    let mut family = words(heading.as_bytes());
    let stem = family.split_off(usize::from(family.len() > 1));
    (family, stem)
}

/// Beside "Intensity a" and "Intensity b", a bare "Intensity" is about all the samples.
pub fn set_aside_bare_measures(columns: &mut Columns) -> Result<()> {
    if !columns.can_choose_samples() || columns.options.samples.is_some() {
        return Ok(());
    }
    let (bare, others): (Vec<usize>, Vec<usize>) =
        columns.samples().into_iter().partition(|&at| is_measure_heading(columns.heading(at)));
    let has_a_measure = |&&field: &&usize| {
        words(columns.heading(field)).iter().any(|word| meaning(word) == Some(Meaning::Measure))
    };
    if others.iter().filter(has_a_measure).count() >= 2 {
        for field in bare {
            columns.roles[field] = Role::Annotation;
        }
    }
    Ok(())
}

/// A quantifier's file has one sample, in several measures.
pub fn keep_one_measure(columns: &mut Columns) -> Result<()> {
    if !columns.can_choose_samples() || columns.options.samples.is_some() {
        return Ok(());
    }
    let samples = columns.samples();
    let mut measures = samples.clone();
    measures.retain(|&field| is_measure_heading(columns.heading(field)));
    if columns.options.measure.is_none()
        && (measures.len() < 2 || 2 * measures.len() <= samples.len())
    {
        return Ok(());
    }
    let kept = choose_measure(columns, &samples, &measures)?;
    let others = Vec::from_iter(samples.into_iter().filter(|&field| field != kept));
    for &field in &others {
        columns.roles[field] = Role::Unwanted;
    }
    columns.warnings.push(format!(
        "This file holds one sample, in {}. Its column {} was read; `measure` picks another. To \
         compare samples, give a folder or an archive with each one's file.",
        counted(others.len() + 1, "measure"),
        quoted(&columns.headings[kept])
    ));
    Ok(())
}

/// Chooses the one of `fields` that `measure` names, or by default the counts among the `likely`
/// ones.
pub fn choose_measure(columns: &Columns, fields: &[usize], likely: &[usize]) -> Result<usize> {
    let headings = || some_of(fields.iter().map(|&field| &columns.headings[field]));
    if let Some(wanted) = &columns.options.measure {
        let is_wanted = |&&field: &&usize| columns.headings[field].eq_ignore_ascii_case(wanted);
        return fields.iter().find(is_wanted).copied().ok_or_else(|| {
            let message =
                format!("`measure` is {}, but the table has {}", quoted(wanted), headings());
            Error::bad_option("measure", message)
        });
    }
    let are_counts =
        |&&field: &&usize| has_word("count counts reads numreads", columns.heading(field));
    likely.iter().find(are_counts).or(likely.first()).copied().ok_or_else(|| {
        let message = format!("set `measure` to the column with the values, one of {}", headings());
        Error::new(Code::AmbiguousFile, message).for_option("measure")
    })
}
