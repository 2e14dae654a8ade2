//! The matrix between two steps, and the ways to stream it into the next.
//!
//! A change that needs only one gene at a time waits until the values are next read. So a row of
//! such steps costs one pass over the matrix.

use std::ops::Range;

use crate::error::{Code, Result};
pub use crate::matrix::Scratch;
use crate::matrix::{Cell, Entry, Names, Storage, StoredMatrix, Writer};
use crate::method::preparation::{Depth, Limits, Transform};

pub const TRANSPOSED: &str = "Transposed the matrix, so that the file's columns are the genes.";

/// It gets a gene's position, and its entries to change.
type GeneChange = Box<dyn Fn(usize, &mut Vec<Entry>)>;

pub struct Stage<'a> {
    matrix: StoredMatrix,
    /// What is still to be done to `matrix`.
    pending: Vec<GeneChange>,
    pub names: Names,
    pub done: Vec<String>,
    pub warnings: Vec<String>,
    pub altered: Vec<Altered>,
    /// Each sample's batch, if the samples have several.
    pub batches: Option<Vec<usize>>,
    pub scratch: Scratch<'a>,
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
            pending: vec![],
            names: matrix.names()?,
            done: vec![],
            warnings: vec![],
            altered: vec![],
            batches: None,
            scratch,
        })
    }

    /// The values after every step so far.
    pub fn matrix(&mut self) -> Result<StoredMatrix> {
        if !self.pending.is_empty() {
            let rows = Vec::from_iter((0..self.matrix.rows()).map(Some));
            self.select(&rows, self.names.genes.clone())?;
        }
        Ok(self.matrix.clone())
    }

    /// Shows `visit` each gene's entries after every step so far, without storing them.
    pub fn scan(
        &self,
        genes: Range<usize>,
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        let mut changed = Vec::new();
        self.matrix.scan_entries(genes, |gene, entries| {
            self.scratch.control.check()?;
            entries.clone_into(&mut changed);
            self.pending.iter().for_each(|change| change(gene, &mut changed));
            changed.retain(|entry| entry.value != 0.0);
            visit(gene, &changed)
        })
    }

    pub fn least(&mut self) -> Result<Option<f64>> {
        Ok(self.matrix()?.column_stats()?.iter().map(|stats| f64::from(stats.min)).reduce(f64::min))
    }

    pub fn change_genes(&mut self, change: impl Fn(usize, &mut Vec<Entry>) + 'static) {
        self.pending.push(Box::new(change));
    }

    pub fn divide(&mut self, depth: &Depth, size_factors: Vec<f64>) {
        let depth = Depth { gene_means: Vec::new(), ..*depth };
        self.fill_in_zeros_if(depth.reading.intensity(0.0) != 0.0);
        self.change_genes(move |_, gene| {
            for entry in gene {
                entry.value = depth.divide(entry.value, size_factors[entry.column as usize]);
            }
        });
    }

    pub fn transform(&mut self, transform: Transform) {
        self.fill_in_zeros_if(transform.apply(0.0) != 0.0);
        self.change_genes(move |_, gene| {
            for entry in gene {
                entry.value = transform.apply(entry.value.into()) as f32;
            }
        });
    }

    pub fn clip(&mut self, limits: Vec<Limits>) {
        self.change_genes(move |position, gene| limits[position].apply(gene));
    }

    /// A gene's entries leave its zeros out, which a change that moves 0 has to see.
    fn fill_in_zeros_if(&mut self, moves_zero: bool) {
        let samples = self.matrix.columns();
        self.change_genes(move |_, gene| {
            if moves_zero && gene.len() < samples {
                let mut all =
                    Vec::from_iter((0..samples as u32).map(|column| Entry { column, value: 0.0 }));
                gene.iter().for_each(|entry| all[entry.column as usize] = *entry);
                *gene = all;
            }
        });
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

    /// Takes these rows, under these names. A row that is not there is all missing.
    pub fn select(&mut self, rows: &[Option<usize>], genes: Vec<String>) -> Result<()> {
        let names = Names { genes, samples: self.names.samples.clone() };
        let storage = if self.matrix.description().is_sparse() {
            Storage::Sparse
        } else {
            self.matrix.storage()
        };
        let columns = 0..self.matrix.columns() as u32;
        let absent = Vec::from_iter(columns.map(|column| Entry { column, value: f32::NAN }));
        self.advance(names, storage, |stage, genes, writer| {
            let mut genes = genes.iter().map(String::as_str);
            for run in rows.chunk_by(|a, b| a.is_some() && a.map(|row| row + 1) == *b) {
                match run[0] {
                    Some(first) => stage.scan(first..first + run.len(), |_, entries| {
                        writer.push_entries(genes.next(), entries)
                    })?,
                    None => writer.push_entries(genes.next(), &absent)?,
                }
            }
            Ok(())
        })
    }

    pub fn turn_if(&mut self, transpose: bool) -> Result<()> {
        if !transpose {
            return Ok(());
        }
        let Names { genes: samples, samples: genes } = self.names.clone();
        let matrix = self.matrix()?;
        self.advance(Names { genes, samples }, matrix.storage(), |stage, genes, writer| {
            writer.push_transposed(&matrix, Some(genes), || stage.scratch.control.check())
        })?;
        self.done.push(TRANSPOSED.to_owned());
        Ok(())
    }

    /// `fill` reads the present matrix and pushes the next one's rows, one for each of `names`.
    pub fn rewrite(
        &mut self,
        names: Names,
        fill: impl FnOnce(&StoredMatrix, &mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let matrix = self.matrix()?;
        self.advance(names, Storage::Dense, |stage, genes, writer| {
            let mut genes = genes.iter().map(String::as_str);
            fill(&matrix, &mut |row| {
                stage.scratch.control.check()?;
                writer.push(genes.next(), row, None)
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
        self.scratch.control.report(0.0, "preprocessing")?;
        let file = tempfile::tempfile_in(self.scratch.folder)?;
        let mut writer =
            Writer::new(file, storage, names.samples.len(), Some(names.samples.clone()))?;
        fill(self, &names.genes, &mut writer)?;
        self.matrix = writer.finish(None, "preprocessed", Vec::new())?;
        self.names = names;
        self.pending.clear();
        Ok(())
    }
}

/// Swaps the rows and the columns.
pub fn transposed(matrix: &StoredMatrix, scratch: Scratch) -> Result<StoredMatrix> {
    let mut stage = Stage::new(matrix, scratch)?;
    stage.turn_if(true)?;
    Ok(stage.matrix)
}

/// The matrix without the genes that are dropped. With `transpose` its genes are its columns.
pub fn without_genes(
    matrix: &StoredMatrix,
    is_dropped: &[bool],
    transpose: bool,
    scratch: Scratch,
) -> Result<StoredMatrix> {
    if !is_dropped.contains(&true) {
        return Ok(matrix.clone());
    }
    let mut stage = Stage::new(matrix, scratch)?;
    stage.turn_if(transpose)?;
    let kept = (0..is_dropped.len()).filter(|&gene| !is_dropped[gene]);
    let (rows, genes): (Vec<_>, _) =
        kept.map(|gene| (Some(gene), stage.names.genes[gene].clone())).unzip();
    stage.select(&rows, genes)?;
    stage.turn_if(transpose)?;
    Ok(stage.matrix)
}
