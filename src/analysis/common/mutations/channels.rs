//! A table of channels, whichever way round it lies.

use std::collections::BTreeMap;
use std::io::Read;

use super::spellings::{coarser, is_channel, substitutions};
use crate::analysis::common::values::refuse_all_but_counts;
use crate::error::{Code, Error, Result, some_of};
use crate::format::{Importer, Substitution};
use crate::matrix::{Dense, StoredMatrix};

/// The largest schemes in use have 6,144 channels, so a longer table counts something else.
const MAX_CHANNELS: usize = 10_000;
/// The table is held whole in memory, which this limit protects.
const MAX_CELLS: usize = 100_000_000;

pub struct Counts {
    /// Substitutions are respelled as A[C>A]A, and put in their usual order.
    pub channels: Vec<String>,
    /// The columns are samples, or a catalogue's signatures.
    pub columns: Vec<String>,
    pub values: Dense,
    /// These sentences say how the table was changed.
    pub preprocessing: Vec<String>,
    /// A long table has no line for a channel in which no sample has a mutation.
    is_long: bool,
}

impl Counts {
    pub fn check(matrix: &StoredMatrix) -> Result<()> {
        refuse_all_but_counts(
            matrix,
            false,
            "give each channel's number of mutations, not its share",
        )
    }

    /// Reads a further table, such as a catalogue. `rule` says why no cell may be negative or missing.
    pub fn import(source: impl Read, rule: &str) -> Result<StoredMatrix> {
        let scratch = std::env::temp_dir();
        let table = Importer::new(&scratch).stream(source, None, tempfile::tempfile()?)?;
        let found = table.description();
        match found.first_negative.as_ref().or(found.first_missing.as_ref()) {
            Some(cell) => Err(cell.refuse(Code::BadFile, rule)),
            None => Ok(table),
        }
    }

    pub fn read(matrix: &StoredMatrix) -> Result<Self> {
        let too_large = || {
            Error::past_limit(format!(
                "the table is past the limit of {MAX_CHANNELS} channels or {MAX_CELLS} values; it \
                 must count mutations by their kind, such as A[C>A]A, and not by gene"
            ))
        };
        if matrix.rows() * matrix.columns() > MAX_CELLS {
            return Err(too_large());
        }
        let (names, values) = (matrix.names()?, matrix.to_dense()?);
        let is_transposed =
            !are_mostly_channels(&names.genes) && are_mostly_channels(&names.samples);
        let (given, columns) =
            if is_transposed { (names.samples, names.genes) } else { (names.genes, names.samples) };
        if given.len() > MAX_CHANNELS {
            return Err(too_large());
        }
        let strays = Vec::from_iter(given.iter().filter(|name| !is_channel(name)));
        if are_mostly_channels(&given) && !strays.is_empty() {
            let message = format!(
                "among the kinds of mutation there is {}, which is none; take it out of the table",
                some_of(strays)
            );
            return Err(Error::unsuitable(message));
        }
        let mut order = Vec::from_iter(0..given.len());
        let standard = substitutions(&given);
        if let Some(all) = &standard {
            order.sort_by_key(|&at| all[at]);
        }
        let names = standard.map_or(given, |all| all.iter().map(ToString::to_string).collect());
        let value =
            |i: usize, j: usize| values[if is_transposed { (j, order[i]) } else { (order[i], j) }];
        let values = Dense::from_fn(order.len(), columns.len(), value);
        let turned = "Turned the table, since its columns are the channels.";
        Ok(Self {
            channels: order.iter().map(|&at| names[at].clone()).collect(),
            columns,
            values,
            preprocessing: Vec::from_iter(is_transposed.then(|| turned.to_owned())),
            is_long: matrix.description().format == "long-table",
        })
    }

    /// Adds substitutions by strand or by a wider context up to those of the 96, and gives a long
    /// table the ones that it lacks. Any other table stays.
    pub fn bring_to_96(&mut self) {
        let names = self.channels.iter().map(|name| coarser(name)).collect::<Option<Vec<_>>>();
        let Some(names) = names else { return };
        let zeros = || vec![0.0; self.columns.len()];
        let all = Substitution::all().into_iter().filter(|_| self.is_long);
        let mut sums = BTreeMap::from_iter(all.map(|name| (name, zeros())));
        for (name, row) in names.iter().zip(self.values.each_row()) {
            let sum = sums.entry(*name).or_insert_with(zeros);
            sum.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
        }
        if substitutions(&self.channels).is_none() {
            self.preprocessing.push(format!(
            "Added the {} channels up to {}, since the catalogue has no strands or wider contexts.",
            names.len(),
            sums.len()
        ));
        }
        self.channels = sums.keys().map(ToString::to_string).collect();
        self.values = Dense::new(self.columns.len(), sums.into_values().flatten().collect());
    }
}

fn are_mostly_channels(names: &[String]) -> bool {
    10 * names.iter().filter(|name| is_channel(name)).count() >= 9 * names.len()
}
