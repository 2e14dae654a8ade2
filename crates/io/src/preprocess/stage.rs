//! The matrix between two steps, and the ways to stream it into the next.

use std::path::Path;

use crate::control::Control;
use crate::error::{Code, Result};
use crate::matrix::{Cell, Entry, Names, Storage, StoredMatrix, Writer};

/// Where steps keep their matrices, and how they are cancelled.
#[derive(Clone, Copy)]
pub struct Scratch<'a> {
    pub folder: &'a Path,
    pub control: &'a Control,
}

pub struct Stage<'a> {
    pub matrix: StoredMatrix,
    pub names: Names,
    pub done: Vec<String>,
    pub warnings: Vec<String>,
    pub altered: Vec<Altered>,
    scratch: Scratch<'a>,
}

/// A gene, sample or cell whose values a step replaced.
pub struct Altered {
    pub kind: &'static str,
    pub name: String,
    pub reason: String,
}

impl<'a> Stage<'a> {
    pub fn new(matrix: &StoredMatrix, scratch: Scratch<'a>) -> Result<Self> {
        Ok(Self {
            matrix: matrix.clone(),
            names: matrix.names()?,
            done: vec![],
            warnings: vec![],
            altered: vec![],
            scratch,
        })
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
        let overflow = |i: usize, j: usize, old: f32| {
            let gene = Some(names.genes[i].clone());
            let cell = Cell { gene, sample: Some(names.samples[j].clone()), ..Cell::default() };
            let complaint = format!(
                "{old} overflows in this step; give `{option}` another value, or scale the data \
                 down first"
            );
            cell.refuse(Code::UnsuitableData, complaint).for_option(option)
        };
        self.rewrite(names.clone(), |matrix, push| {
            let mut changed = vec![0.0; matrix.columns()];
            matrix.scan_all(|i, values| {
                for (j, (new, &old)) in changed.iter_mut().zip(values).enumerate() {
                    *new = if old.is_nan() { old } else { change(i, j, old.into()) as f32 + 0.0 };
                    if !new.is_finite() && !old.is_nan() {
                        return Err(overflow(i, j, old));
                    }
                }
                push(&changed)
            })
        })
    }

    /// The same for a change that leaves 0 as it is, and cannot overflow.
    pub fn map_entries(&mut self, change: impl Fn(usize, usize, f64) -> f64) -> Result<()> {
        let rows: Vec<_> = (0..self.matrix.rows()).map(Some).collect();
        self.copy(&rows, self.names.genes.clone(), change)
    }

    /// Takes these rows, under these names. A row that is not there is all missing.
    pub fn select(&mut self, rows: &[Option<usize>], genes: Vec<String>) -> Result<()> {
        self.copy(rows, genes, |_, _, x| x)
    }

    fn copy(
        &mut self,
        rows: &[Option<usize>],
        genes: Vec<String>,
        change: impl Fn(usize, usize, f64) -> f64,
    ) -> Result<()> {
        let names = Names { genes, samples: self.names.samples.clone() };
        // By entries, so that a sparse matrix stays so.
        self.write(names, self.matrix.storage(), Writer::push_entries, |matrix, push| {
            let absent: Vec<Entry> = (0..matrix.columns() as u32)
                .map(|column| Entry { column, value: f32::NAN })
                .collect();
            let mut changed = Vec::new();
            for run in rows.chunk_by(|a, b| a.is_some() && a.map(|row| row + 1) == *b) {
                let Some(first) = run[0] else {
                    push(&absent)?;
                    continue;
                };
                matrix.scan_entries(first..first + run.len(), |i, entries| {
                    entries.clone_into(&mut changed);
                    for entry in changed.iter_mut().filter(|entry| !entry.value.is_nan()) {
                        entry.value = change(i, entry.column as usize, entry.value.into()) as f32;
                    }
                    changed.retain(|entry| entry.value != 0.0);
                    push(&changed)
                })?;
            }
            Ok(())
        })
    }

    pub fn transpose(&mut self) -> Result<()> {
        let Names { genes: samples, samples: genes } = self.names.clone();
        self.advance(Names { genes, samples }, self.matrix.storage(), |stage, genes, writer| {
            writer.push_transposed(&stage.matrix, Some(genes), || stage.scratch.control.check())
        })
    }

    /// `fill` reads the present matrix and pushes the next one's rows, one for each of `names`.
    pub fn rewrite(
        &mut self,
        names: Names,
        fill: impl FnOnce(&StoredMatrix, &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let push =
            |writer: &mut Writer, label: Option<&str>, row: &[f32]| writer.push(label, row, None);
        self.write(names, Storage::Dense, push, fill)
    }

    /// The same by entries and under the same names, so that a sparse matrix stays so.
    pub fn rewrite_entries(
        &mut self,
        fill: impl FnOnce(&StoredMatrix, &mut dyn FnMut(&[Entry]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let storage = if self.matrix.description().is_sparse() {
            Storage::Sparse
        } else {
            self.matrix.storage()
        };
        self.write(self.names.clone(), storage, Writer::push_entries, fill)
    }

    fn write<T>(
        &mut self,
        names: Names,
        storage: Storage,
        push: fn(&mut Writer, Option<&str>, &[T]) -> Result<()>,
        fill: impl FnOnce(&StoredMatrix, &mut dyn FnMut(&[T]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.scratch.control.report(0.0, "preprocessing")?;
        self.advance(names, storage, |stage, genes, writer| {
            let mut genes = genes.iter();
            fill(&stage.matrix, &mut |row| {
                stage.scratch.control.check()?;
                push(writer, genes.next().map(String::as_str), row)
            })
        })
    }

    /// Goes on to the matrix that `fill` writes, given the present stage and the next one's genes.
    fn advance(
        &mut self,
        names: Names,
        storage: Storage,
        fill: impl FnOnce(&Self, &[String], &mut Writer) -> Result<()>,
    ) -> Result<()> {
        let file = tempfile::tempfile_in(self.scratch.folder)?;
        let mut writer =
            Writer::new(file, storage, names.samples.len(), Some(names.samples.clone()))?;
        fill(self, &names.genes, &mut writer)?;
        self.matrix = writer.finish(None, "preprocessed", Vec::new())?;
        self.names = names;
        Ok(())
    }
}
