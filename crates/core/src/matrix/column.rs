//! A column of a sample sheet, with the rules for what is missing and what is a number.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::stats::rising;

/// How R, pandas, spreadsheets and TCGA mark a missing cell. "None", "null", "unknown" and "-" are
/// not here, since they also name treatments, genotypes and types of cell.
const MISSING: &str = "|na|n/a|#n/a|<na>|nan|?|.|--|'--|unassigned|missing|not available|\
    not applicable|not reported|[not available]|[not applicable]|[not evaluated]|[not reported]|\
    [unknown]|[discrepancy]";
/// Whole numbers under a heading that ends in one of these words only name things.
const NUMBERED_THINGS: &str = "id batch block pair donor patient subject individual animal mouse \
    litter cage plate lane run chip site centre center study replicate rep cluster clusters";
/// Whole numbers under a heading with one of these words are amounts, however they run.
const AMOUNTS: &str =
    "age time hour hours day days week weeks month months year years dose score count";
/// A legend has about this many colours, so numbers with more values are shown in quarters.
const MOST_SHOWN_VALUES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub heading: String,
    pub cells: Cells,
}

/// The cells as the file had them. Their form is part of the stored matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cells {
    Texts(Groups),
    /// NaN is missing.
    Numbers(Vec<f64>),
}

/// Samples sorted into named groups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    pub names: Vec<String>,
    /// Each sample's group, as a place among the names.
    pub members: Vec<Option<usize>>,
}

impl Groups {
    /// Makes a group of each text, in the order of first use. A missing cell is in no group.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut names = Vec::new();
        let mut places = HashMap::new();
        let place = |text: &'a str| {
            *places.entry(text).or_insert_with(|| {
                let is_missing = MISSING.split('|').any(|word| word.eq_ignore_ascii_case(text));
                names.extend((!is_missing).then(|| text.to_owned()));
                (!is_missing).then(|| names.len() - 1)
            })
        };
        let members = cells.into_iter().map(place).collect();
        Self { names, members }
    }

    pub fn name_of(&self, sample: usize) -> Option<&str> {
        self.members[sample].map(|group| self.names[group].as_str())
    }

    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.names.len()];
        self.members.iter().flatten().for_each(|&group| sizes[group] += 1);
        sizes
    }

    /// It is false if all samples are in one group, or each is alone, as with names of files.
    pub fn is_informative(&self) -> bool {
        (2..self.members.iter().flatten().count()).contains(&self.names.len())
    }

    /// Says whether each of these groups lies within one of the `others`.
    pub fn is_nested_in(&self, others: &Self) -> bool {
        let mut homes = vec![None; self.names.len()];
        let mut pairs =
            self.members.iter().zip(&others.members).filter_map(|(group, other)| group.zip(*other));
        pairs.all(|(group, other)| *homes[group].get_or_insert(other) == other)
    }

    /// Numbers the groups by their spelling, so that the order of a sheet's lines has no effect.
    pub fn sorted(&self) -> Self {
        let mut order = Vec::from_iter(0..self.names.len());
        order.sort_by_key(|&group| &self.names[group]);
        self.renumbered(&order, self.members.iter().copied())
    }

    /// Takes the samples at `rows`. The groups that remain come in the order of their first row.
    pub fn select(&self, rows: &[Option<usize>]) -> Self {
        let mut first_rows = vec![usize::MAX; self.names.len()];
        for &row in rows.iter().flatten() {
            if let Some(group) = self.members[row] {
                first_rows[group] = first_rows[group].min(row);
            }
        }
        let mut order = Vec::from_iter(0..self.names.len());
        order.retain(|&group| first_rows[group] < usize::MAX);
        order.sort_by_key(|&group| first_rows[group]);
        self.renumbered(&order, rows.iter().map(|&row| self.members[row?]))
    }

    fn renumbered(&self, order: &[usize], members: impl Iterator<Item = Option<usize>>) -> Self {
        let mut places = vec![0; self.names.len()];
        for (place, &group) in order.iter().enumerate() {
            places[group] = place;
        }
        Self {
            names: order.iter().map(|&group| self.names[group].clone()).collect(),
            members: members.map(|group| Some(places[group?])).collect(),
        }
    }
}

impl Cells {
    /// Takes the samples at `rows`. A sample with no row gets a missing cell.
    pub fn select(&self, rows: &[Option<usize>]) -> Self {
        match self {
            Self::Texts(groups) => Self::Texts(groups.select(rows)),
            Self::Numbers(numbers) => Self::Numbers(
                rows.iter().map(|row| row.map_or(f64::NAN, |at| numbers[at])).collect(),
            ),
        }
    }
}

impl Column {
    /// Gives a sample's cell as it was written, unless it is missing.
    pub fn text(&self, sample: usize) -> Option<String> {
        match &self.cells {
            Cells::Texts(groups) => groups.name_of(sample).map(str::to_owned),
            Cells::Numbers(numbers) => spelled(numbers[sample]),
        }
    }

    /// Makes a group of each value, be it a word or a number.
    pub fn groups(&self) -> Groups {
        match &self.cells {
            Cells::Texts(groups) => groups.clone(),
            Cells::Numbers(numbers) => {
                let texts = Vec::from_iter(numbers.iter().map(|&number| spelled(number)));
                Groups::of(texts.iter().map(|text| text.as_deref().unwrap_or("")))
            }
        }
    }

    /// Gives each cell as a number, and NaN for one that is missing or a word.
    pub fn numbers(&self) -> Vec<f64> {
        match &self.cells {
            Cells::Numbers(numbers) => numbers.clone(),
            Cells::Texts(Groups { names, members }) => {
                let numbers = Vec::from_iter(names.iter().map(|name| number(name)));
                members
                    .iter()
                    .map(|group| group.and_then(|at| numbers[at]).unwrap_or(f64::NAN))
                    .collect()
            }
        }
    }

    /// Whether the heading ends in one of these words, but for one such as "id" or "name".
    pub fn is_headed_as(&self, kinds: &str) -> bool {
        let words = words(&self.heading);
        words
            .iter()
            .rfind(|word| !is_among("id name", word))
            .is_some_and(|word| is_among(kinds, word))
    }

    /// Whether the cells are amounts, as ages are and numbered batches are not.
    pub fn is_measure(&self) -> bool {
        self.sorted_measure().is_some()
    }

    /// Whether it is a measure with too many values to be anyone's classes.
    pub fn is_continuous(&self) -> bool {
        self.sorted_measure().is_some_and(|sorted| distinct(&sorted) > MOST_SHOWN_VALUES)
    }

    /// Gives the groups to draw and to test. A measure with many values is cut into quarters, which
    /// go by their ranges, such as "31 to 45".
    pub fn categories(&self) -> Groups {
        let has_many =
            |sorted: &Vec<f64>| distinct(sorted) > MOST_SHOWN_VALUES.min(sorted.len() / 2);
        let Some(sorted) = self.sorted_measure().filter(has_many) else { return self.groups() };
        let numbers = self.numbers();
        let mut tops =
            Vec::from_iter((1..=4).map(|quarter| sorted[(quarter * sorted.len()).div_ceil(4) - 1]));
        tops.dedup();
        let quarter = |number: f64| tops.iter().position(|&top| number <= top);
        let text = |value: f64| self.text(numbers.iter().position(|&number| number == value)?);
        // The labels keep a digit more than it takes to tell the two nearest tops apart.
        let least_gap = tops.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
        let decimals = (1.0 - least_gap.min(sorted[sorted.len() - 1] - sorted[0]).log10().floor())
            .max(0.0) as usize;
        let name = |(at, &top): (usize, &f64)| {
            let bottom = sorted[sorted.partition_point(|&number| quarter(number) < Some(at))];
            let [low, high] =
                [bottom, top].map(|end| shortened(text(end).unwrap_or_default(), decimals));
            if low == high { low } else { format!("{low} to {high}") }
        };
        Groups {
            names: tops.iter().enumerate().map(name).collect(),
            members: numbers.iter().map(|&number| quarter(number)).collect(),
        }
    }

    /// Gives the names of the [`Self::categories`] of a measure, from the least to the greatest.
    pub fn rising_names(&self, categories: &Groups) -> Option<Vec<String>> {
        let numbers = self.is_measure().then(|| self.numbers())?;
        let mut amounts = vec![0.0; categories.names.len()];
        for (group, number) in categories.members.iter().zip(numbers) {
            group.iter().for_each(|&group| amounts[group] = number);
        }
        Some(rising(&amounts).into_iter().map(|group| categories.names[group].clone()).collect())
    }

    /// Gives the numbers in rising order, if the column is a measure.
    fn sorted_measure(&self) -> Option<Vec<f64>> {
        if let Cells::Texts(groups) = &self.cells
            && groups.names.iter().any(|name| number(name).is_none())
        {
            return None;
        }
        let mut sorted = self.numbers();
        sorted.retain(|number| !number.is_nan());
        sorted.sort_unstable_by(f64::total_cmp);
        let are_whole = sorted.iter().all(|number| number.fract() == 0.0);
        let words = words(&self.heading);
        let counts_groups =
            is_numbering(&sorted) && !words.iter().any(|word| is_among(AMOUNTS, word));
        let are_names = are_whole && (name_numbered_things(&words) || counts_groups);
        (!are_names).then_some(sorted)
    }
}

/// Reads a decimal comma too, and 35% as 0.35.
fn number(text: &str) -> Option<f64> {
    let (digits, unit) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
    let number: f64 = digits.trim().replace(',', ".").parse().ok()?;
    number.is_finite().then_some(number / unit)
}

/// Rounds a number's text to so many `decimals`, unless it is short already.
fn shortened(text: String, decimals: usize) -> String {
    let Some(number) = number(&text).filter(|_| text.len() > 5) else { return text };
    let rounded = match text.ends_with('%') {
        true => format!("{:.*}%", decimals.saturating_sub(2), 100.0 * number),
        false => format!("{number:.decimals$}"),
    };
    if rounded.len() < text.len() { rounded } else { text }
}

fn spelled(number: f64) -> Option<String> {
    // A fraction that came as f32 would otherwise show digits that its user never saw.
    let is_single = number.fract() != 0.0 && f64::from(number as f32) == number;
    let text = if is_single { (number as f32).to_string() } else { number.to_string() };
    (!number.is_nan()).then_some(text)
}

fn distinct(sorted: &[f64]) -> usize {
    sorted.chunk_by(|a, b| a == b).count()
}

/// Gives a heading's words in lower case, without those that only mean "number".
fn words(heading: &str) -> Vec<String> {
    let spaced = heading.replace("ID", " id").to_lowercase();
    let words = spaced.split(|letter: char| !letter.is_alphabetic());
    words
        .filter(|word| !word.is_empty() && !is_among("no nr num number", word))
        .map(str::to_owned)
        .collect()
}

/// "Batch", "donor_id" and "Plate no." do, while "donor_age" and "reads per lane" do not.
fn name_numbered_things(words: &[String]) -> bool {
    words.last().is_some_and(|word| is_among(NUMBERED_THINGS, word))
        && !words.iter().any(|word| word == "per")
}

/// The `list` has its words between spaces.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Many whole numbers that count up from 0 or 1, with none skipped or alone, number some groups.
/// A few such numbers may as well be doses or stages.
fn is_numbering(sorted: &[f64]) -> bool {
    let [first @ (0.0 | 1.0), .., last] = *sorted else { return false };
    let count = distinct(sorted);
    let all_repeat = sorted.chunk_by(|a, b| a == b).all(|run| run.len() > 1);
    count > MOST_SHOWN_VALUES && last - first + 1.0 == count as f64 && all_repeat
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(heading: &str, cells: &str) -> Column {
        Column { heading: heading.to_owned(), cells: Cells::Texts(Groups::of(cells.split('|'))) }
    }

    #[test]
    fn measure_is_cut_into_quarters() {
        let ages = column("age", "70|9|31,5|[Not Available]|45|52|12|66|40").categories();
        let shown = [0, 1, 2, 3].map(|sample| ages.name_of(sample));
        assert_eq!(shown, [Some("66 to 70"), Some("9 to 12"), Some("31,5 to 40"), None]);
    }

    #[test]
    fn ranges_are_rounded_and_rise() {
        let scores =
            column("score", "0.512345|-2.718281|10.123456|-0.333333|3.141592|1.414213|-1.5|7");
        let names = scores.rising_names(&scores.categories()).unwrap();
        assert_eq!(names, ["-2.7 to -1.5", "-0.3 to 0.5", "1.4 to 3.1", "7 to 10.1"]);
    }

    #[test]
    fn percentages_are_numbers_and_numbered_things_are_not() {
        assert_eq!(column("purity", "35%|0.5|7,5 %").numbers(), [0.35, 0.5, 0.075]);
        let headings = ["Batch", "PatientID", "plate no.", "donor_age", "reads per lane"];
        let are_measures = headings.map(|heading| column(heading, "3|7|7|20").is_measure());
        assert_eq!(are_measures, [false, false, false, true, true]);
        let pairs = Vec::from_iter((0..40).map(|sample| (1 + sample / 2).to_string()));
        assert_eq!(column("who", &pairs.join("|")).categories().names.len(), 20);
        assert!(column("day", &pairs.join("|")).is_measure());
    }

    #[test]
    fn names_and_constants_are_not_informative() {
        let cells = ["a|b|c|d", "x|x|NA|x", "a|b|a|b"];
        assert_eq!(
            cells.map(|cells| column("", cells).groups().is_informative()),
            [false, false, true]
        );
    }
}
