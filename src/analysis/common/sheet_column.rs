//! A column of a sample sheet, as categories that can be drawn and compared with clusters.

use std::collections::BTreeSet;

use crate::format::Column;
use crate::plot::Track;

/// Numbers with more different values than this are a measure, such as age, and not labels.
const MOST_LABELS: usize = 12;

#[derive(Clone)]
pub struct SheetColumn {
    pub heading: String,
    /// Each sample's cell, as it was written.
    pub cells: Vec<Option<String>>,
    /// The same, but for a measure: then its quarter.
    categories: Vec<Option<String>>,
}

impl SheetColumn {
    pub fn of(Column { heading, cells }: Column) -> Self {
        let categories = quarters(&cells).unwrap_or_else(|| cells.clone());
        Self { heading, cells, categories }
    }

    /// For samples that were each split into several, side by side.
    pub fn repeated(&self, times: usize) -> Self {
        let repeat = |cells: &[Option<String>]| {
            cells.iter().flat_map(|cell| vec![cell.clone(); times]).collect()
        };
        Self {
            heading: self.heading.clone(),
            cells: repeat(&self.cells),
            categories: repeat(&self.categories),
        }
    }

    /// Not if all samples have the same, or each its own, as with names of files.
    pub fn tells_groups(&self) -> bool {
        (2..self.categories.iter().flatten().count()).contains(&distinct(&self.categories).len())
    }

    /// Each sample's cell as a number, if it is one.
    pub fn numbers(&self) -> Vec<Option<f64>> {
        self.cells.iter().map(|cell| number(cell.as_ref()?)).collect()
    }

    /// Each sample's category, numbered from 0.
    pub fn members(&self) -> Vec<Option<usize>> {
        numbered(&self.categories)
    }

    pub fn track(&self, samples: impl Iterator<Item = usize>) -> Track<'_> {
        Track {
            name: &self.heading,
            categories: samples.map(|j| self.categories[j].clone()).collect(),
        }
    }
}

/// From 0, in the order of their spelling.
pub fn numbered(cells: &[Option<String>]) -> Vec<Option<usize>> {
    let names = distinct(cells);
    cells.iter().map(|cell| names.binary_search(&cell.as_ref()?).ok()).collect()
}

fn distinct(cells: &[Option<String>]) -> Vec<&String> {
    BTreeSet::from_iter(cells.iter().flatten()).into_iter().collect()
}

fn number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|x: &f64| x.is_finite())
}

/// None unless the cells are a measure. A quarter goes by its range, such as "31 to 45".
fn quarters(cells: &[Option<String>]) -> Option<Vec<Option<String>>> {
    let numbers = cells.iter().flatten().map(|text| Some((number(text)?, text)));
    let mut sorted: Vec<(f64, &String)> = numbers.collect::<Option<_>>()?;
    if distinct(cells).len() <= MOST_LABELS.min(sorted.len() / 2) {
        return None;
    }
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let quarter = |x: f64| 4 * sorted.partition_point(|other| other.0 < x) / sorted.len();
    let ranges: Vec<&[(f64, &String)]> =
        sorted.chunk_by(|a, b| quarter(a.0) == quarter(b.0)).collect();
    let range_of = |cell: &Option<String>| {
        let x = number(cell.as_ref()?)?;
        let range = ranges.iter().find(|range| x <= range[range.len() - 1].0)?;
        let (low, high) = (range[0].1, range[range.len() - 1].1);
        Some(if low == high { low.clone() } else { format!("{low} to {high}") })
    };
    Some(cells.iter().map(range_of).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(cells: &str) -> SheetColumn {
        let cell = |text: &str| (text != "-").then(|| text.to_owned());
        SheetColumn::of(Column {
            heading: String::new(),
            cells: cells.split(' ').map(cell).collect(),
        })
    }

    #[test]
    fn measure_is_cut_into_quarters_and_numbered_batches_are_not() {
        let ages = column("70 9 31,5 - 45 52 12 66 40").categories;
        let shown: Vec<&str> =
            ages.iter().map(|age| age.as_deref().unwrap_or("-")).take(4).collect();
        assert_eq!(shown, ["66 to 70", "9 to 12", "31,5 to 40", "-"]);
        let batches = column("1 1 2 2 3 3 4 4 5 5");
        assert_eq!(batches.categories, batches.cells);
    }

    #[test]
    fn names_and_constants_tell_no_groups() {
        let tells = ["a b c d", "x x - x", "a b a b"].map(|cells| column(cells).tells_groups());
        assert_eq!(tells, [false, false, true]);
    }
}
