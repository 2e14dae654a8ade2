//! The matrix between two steps, and the ways to stream it into the next.

use super::{Bench, Prepared, Recipe};
use crate::error::{Code, Result};
use crate::matrix::{Cell, Names, StoredMatrix, Writer};

/// How many values a transposition holds at once.
const VALUES_IN_MEMORY: usize = 1 << 22;

pub struct Stage<'a> {
    pub matrix: StoredMatrix,
    pub names: Names,
    pub done: Vec<String>,
    pub warnings: Vec<String>,
    pub zeroed: Vec<(&'static str, String)>,
    bench: Bench<'a>,
}

impl<'a> Stage<'a> {
    pub fn new(matrix: &StoredMatrix, bench: Bench<'a>) -> Result<Self> {
        Ok(Self {
            matrix: matrix.clone(),
            names: matrix.names()?,
            done: vec![],
            warnings: vec![],
            zeroed: vec![],
            bench,
        })
    }

    pub fn finish(self, unnormalised: StoredMatrix, recipe: Recipe) -> Prepared {
        let Self { matrix, done, warnings, zeroed, .. } = self;
        Prepared { matrix, unnormalised, recipe, done, warnings, zeroed }
    }

    pub fn least(&self) -> Result<Option<f64>> {
        Ok(self.matrix.column_stats()?.iter().map(|stats| f64::from(stats.min)).reduce(f64::min))
    }

    /// The positions of the genes of largest variance, in order.
    pub fn most_variable(&self, count: usize) -> Result<Vec<usize>> {
        let stats = self.matrix.row_stats()?;
        let mut genes: Vec<usize> = (0..stats.len()).collect();
        genes.sort_by(|&a, &b| stats[b].variance().total_cmp(&stats[a].variance()));
        genes.truncate(count);
        genes.sort_unstable();
        Ok(genes)
    }

    /// Changes each observed value, given its row and column. An overflow is blamed on `option`.
    pub fn map(&mut self, option: &str, change: impl Fn(usize, usize, f64) -> f64) -> Result<()> {
        let names = self.names.clone();
        self.rewrite(names.clone(), |matrix, push| {
            let mut changed = vec![0.0; matrix.columns()];
            matrix.scan_all(|i, values| {
                for (j, (new, &old)) in changed.iter_mut().zip(values).enumerate() {
                    *new = if old.is_nan() { old } else { change(i, j, old.into()) as f32 + 0.0 };
                    if !new.is_finite() && !old.is_nan() {
                        let cell = Cell { gene: Some(names.genes[i].clone()), sample: Some(names.samples[j].clone()), ..Cell::default() };
                        let complaint = format!("{old} overflows in this step; give `{option}` another value, or scale the data down first");
                        return Err(cell.refuse(Code::UnsuitableData, complaint).for_option(option));
                    }
                }
                push(&changed)
            })
        })
    }

    /// Takes these rows, under these names. A row that is not there is all missing.
    pub fn select(&mut self, rows: &[Option<usize>], genes: Vec<String>) -> Result<()> {
        self.rewrite(Names { genes, samples: self.names.samples.clone() }, |matrix, push| {
            let absent = vec![f32::NAN; matrix.columns()];
            rows.iter().try_for_each(|row| match *row {
                Some(row) => {
                    matrix.scan(row..row + 1, 0..matrix.columns(), |_, values| push(values))
                }
                None => push(&absent),
            })
        })
    }

    pub fn transpose(&mut self) -> Result<()> {
        let names = Names { genes: self.names.samples.clone(), samples: self.names.genes.clone() };
        self.rewrite(names, |matrix, push| {
            let (rows, columns) = (matrix.rows(), matrix.columns());
            let band = VALUES_IN_MEMORY.div_ceil(rows).min(columns);
            let mut turned = vec![0.0; band * rows];
            for first in (0..columns).step_by(band) {
                let wanted = first..columns.min(first + band);
                matrix.scan(0..rows, wanted.clone(), |i, values| {
                    values.iter().enumerate().for_each(|(j, &value)| turned[j * rows + i] = value);
                    Ok(())
                })?;
                turned.chunks_exact(rows).take(wanted.len()).try_for_each(&mut *push)?;
            }
            Ok(())
        })
    }

    /// `fill` reads the present matrix and pushes the next one's rows, one for each of `names`.
    pub fn rewrite(
        &mut self,
        names: Names,
        fill: impl FnOnce(&StoredMatrix, &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let file = tempfile::tempfile_in(self.bench.folder)?;
        let mut writer = Writer::new(
            file,
            self.matrix.storage(),
            names.samples.len(),
            Some(names.samples.clone()),
        )?;
        let mut genes = names.genes.iter();
        self.bench.control.report(0.0, "preprocessing")?;
        fill(&self.matrix, &mut |values| {
            self.bench.control.check()?;
            writer.push(genes.next().map(String::as_str), values, None)
        })?;
        self.matrix = writer.finish(None, "preprocessed", Vec::new())?;
        self.names = names;
        Ok(())
    }
}
