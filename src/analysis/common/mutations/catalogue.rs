//! A user's catalogue of known signatures, joined to a table of counts by the channels' names.

use super::channels::Counts;
use super::spellings::{join_keys, substitutions};
use crate::analysis::output::Output;
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, counted, some_of};
use crate::matrix::{Dense, Lookup};
use crate::options::InputFile;
use crate::stats::unit_columns;

/// The limit guards against a table that is no catalogue, whose fit would take very long.
const MAX_SIGNATURES: usize = 1000;

/// No number of mutations tells signatures with a higher cosine apart.
const TWINS: f64 = 0.999;

pub struct Catalogue {
    pub names: Vec<String>,
    /// The signatures cover the channels of the counts, and each sums to 1.
    pub signatures: Dense,
    /// Channels that only the catalogue has.
    unused: Vec<String>,
    /// Whether the channels have only numbers for names.
    is_joined_by_number: bool,
}

impl Catalogue {
    /// Finer `counts` are added up to a catalogue of the 96 substitutions.
    pub fn read(file: &InputFile, counts: &mut Counts) -> Result<Self> {
        file.read(|source| {
            let table = Counts::import(source, "a signature has no negative or missing value")?;
            let known = Counts::read(&table)?;
            if substitutions(&known.channels).is_some() {
                counts.bring_to_96();
            }
            Self::joined(known, &counts.channels)
        })
    }

    fn joined(known: Counts, channels: &[String]) -> Result<Self> {
        if known.columns.len() > MAX_SIGNATURES {
            return Err(Error::past_limit(format!(
                "it has more than the limit of {MAX_SIGNATURES} signatures"
            )));
        }
        let keys = join_keys(&known.channels);
        let found = Lookup::new(keys.iter().map(String::as_str)).join(&join_keys(channels));
        let Some(rows) = found.iter().map(|found| found.place()).collect::<Option<Vec<usize>>>()
        else {
            let lacking = names_where(channels, |at| found[at].place().is_none());
            return Err(Error::unsuitable(format!(
                "it lacks, or has twice, {} of the counts: {}. Its own are {}; give a catalogue of \
                 the same kind of mutation, with a row for each channel",
                counted(lacking.len(), "channel"),
                some_of(lacking),
                some_of(&known.channels)
            )));
        };
        let aligned =
            Dense::from_fn(rows.len(), known.columns.len(), |i, a| known.values[(rows[i], a)]);
        let sums = aligned.column_sums();
        let empty = names_where(&known.columns, |a| sums[a] == 0.0);
        if !empty.is_empty() {
            let message =
                format!("{} has only zeros in the counts' channels; take it out", some_of(empty));
            return Err(Error::unsuitable(message));
        }
        let unused = (0..known.channels.len()).filter(|at| !rows.contains(at));
        let unused = unused.map(|at| known.channels[at].clone()).collect();
        Ok(Self {
            names: known.columns,
            signatures: aligned.map(|a, share| share / sums[a]),
            unused,
            is_joined_by_number: channels.iter().all(|name| is_row_number(name)),
        })
    }

    pub fn warn(&self, output: &mut Output) {
        let units = unit_columns(self.signatures.to_f64());
        let cosines = units.tr_mul(&units);
        let has_twin = |a| cosines.column(a).iter().filter(|&&cosine| cosine > TWINS).count() > 1;
        output.warn_of("signature", &names_where(&self.names, has_twin), |count, names| {
            format!("The catalogue has {count} that are copies of one another: {names}. Any copy may be named in place of another, so keep only one.")
        });
        if self.is_joined_by_number {
            output.warn("The channels have no names, so the counts and the catalogue were joined by their rows' numbers. The answer is wrong unless both list them in the same order; to be sure, name them, as in A[C>A]A.");
        }
        output.warn_of("channel", &crate::plot::borrowed(&self.unused), |count, names| {
            format!(
                "The counts lack {count} of the catalogue, which were left out of the comparison: \
                 {names}. If no sample has such a mutation, add those rows with zeros."
            )
        });
    }
}

/// R and pandas write bare numbers, and a table with no labels gets "row1" or "column1".
fn is_row_number(name: &str) -> bool {
    name.trim_start_matches("row").trim_start_matches("column").parse::<usize>().is_ok()
}
