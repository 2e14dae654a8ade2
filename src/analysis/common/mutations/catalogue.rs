//! A user's catalogue of known signatures, joined to a table of counts by the channels' names.

use super::channels::Counts;
use crate::analysis::output::Output;
use crate::analysis::prose::names_where;
use crate::error::{Code, Error, Result, counted, some_of};
use crate::format::Importer;
use crate::matrix::{Dense, Lookup};
use crate::options::InputFile;

/// The limit guards against a table that is no catalogue, whose fit would take very long.
const MAX_SIGNATURES: usize = 1000;

pub struct Catalogue {
    pub names: Vec<String>,
    /// The signatures cover the channels of the counts, and each sums to 1.
    pub signatures: Dense,
    /// Channels that only the catalogue has.
    unused: Vec<String>,
}

impl Catalogue {
    pub fn read(file: &InputFile, counts: &Counts) -> Result<Self> {
        file.read(|source| {
            let scratch = std::env::temp_dir();
            let table = Importer::new(&scratch).stream(source, None, tempfile::tempfile()?)?;
            let found = table.description();
            if let Some(cell) = found.first_negative.as_ref().or(found.first_missing.as_ref()) {
                return Err(
                    cell.refuse(Code::BadFile, "a signature has no negative or missing value")
                );
            }
            Self::joined(Counts::read(&table)?, &counts.channels)
        })
    }

    fn joined(known: Counts, channels: &[String]) -> Result<Self> {
        if known.columns.len() > MAX_SIGNATURES {
            return Err(Error::past_limit(format!(
                "it has more than the limit of {MAX_SIGNATURES} signatures"
            )));
        }
        let found = Lookup::new(known.channels.iter().map(String::as_str)).join(channels);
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
        })
    }

    pub fn warn(&self, output: &mut Output) {
        output.warn_of("channel", &crate::plot::borrowed(&self.unused), |count, names| {
            format!(
                "The counts lack {count} of the catalogue, which were left out of the comparison: \
                 {names}. If no sample has such a mutation, add those rows with zeros."
            )
        });
    }
}
