//! A table of channels, whichever way round it lies and however it spells the 96 substitutions.

use std::collections::BTreeSet;

use crate::analysis::common::values::refuse_all_but_counts;
use crate::analysis::output::Output;
use crate::error::{Error, Result, some_of};
use crate::matrix::{Dense, StoredMatrix};
use crate::plot::{Axis, Spectra, SpectrumGroup, borrowed};

/// The largest schemes in use have 6,144 channels, so a longer table counts something else.
const MAX_CHANNELS: usize = 10_000;
/// The table is held whole in memory, which this limit protects.
const MAX_CELLS: usize = 100_000_000;

/// The six substitutions have the colours that the field uses.
const SUBSTITUTIONS: [SpectrumGroup; 6] = [
    SpectrumGroup { name: "C>A", colour: "#03bcee" },
    SpectrumGroup { name: "C>G", colour: "#010101" },
    SpectrumGroup { name: "C>T", colour: "#e32926" },
    SpectrumGroup { name: "T>A", colour: "#cac9c9" },
    SpectrumGroup { name: "T>C", colour: "#a1ce63" },
    SpectrumGroup { name: "T>G", colour: "#ebc6c4" },
];

pub struct Counts {
    /// Substitutions are respelled as A[C>A]A, and put in their usual order.
    pub channels: Vec<String>,
    /// The columns are samples, or a catalogue's signatures.
    pub columns: Vec<String>,
    pub values: Dense,
    pub is_transposed: bool,
}

impl Counts {
    pub fn check(matrix: &StoredMatrix) -> Result<()> {
        refuse_all_but_counts(
            matrix,
            false,
            "give each channel's number of mutations, not its share",
        )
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
        let standard = respelled(&given);
        if let Some(names) = &standard {
            order.sort_by_key(|&at| (&names[at][2..5], &names[at]));
        }
        let names = standard.unwrap_or(given);
        let value =
            |i: usize, j: usize| values[if is_transposed { (j, order[i]) } else { (order[i], j) }];
        let values = Dense::from_fn(order.len(), columns.len(), value);
        Ok(Self {
            channels: order.iter().map(|&at| names[at].clone()).collect(),
            columns,
            values,
            is_transposed,
        })
    }

    pub fn preprocessing(&self) -> Vec<String> {
        let turned = "Turned the table, since its columns are the channels.";
        Vec::from_iter(self.is_transposed.then(|| turned.to_owned()))
    }
}

/// `charts` have a value for each of the `channels`.
pub fn draw_spectra(
    stem: &str,
    [title, y_title, caption]: [&str; 3],
    channels: &[String],
    charts: Vec<(String, Vec<f64>)>,
    output: &mut Output,
) -> Result<()> {
    let is_standard = channels.len() == 96 && respelled(channels).is_some();
    let context = |name: &String| [0, 2, 6].map(|at| &name[at..=at]).concat();
    let labels =
        if is_standard { channels.iter().map(context).collect() } else { channels.to_vec() };
    let groups = if is_standard { &SUBSTITUTIONS[..] } else { &[] };
    let x = Axis { title: "Channel", labels: &borrowed(&labels) };
    output.figure(stem, &Spectra { title, x, y_title, charts, groups }.draw(), caption)
}

/// Tells whether a name is a substitution or an indel as the usual schemes spell it.
fn is_channel(name: &str) -> bool {
    substitution(name).is_some() || [">", ":Del:", ":Ins:"].iter().any(|mark| name.contains(mark))
}

fn are_mostly_channels(names: &[String]) -> bool {
    10 * names.iter().filter(|name| is_channel(name)).count() >= 9 * names.len()
}

/// Respells the names as A[C>A]A. Gives None unless all are substitutions, and all different.
fn respelled(names: &[String]) -> Option<Vec<String>> {
    let all: Vec<String> = names.iter().map(|name| substitution(name)).collect::<Option<_>>()?;
    (BTreeSet::from_iter(&all).len() == all.len()).then_some(all)
}

/// Respells one substitution. The lengths of its groups of letters tell how it was spelled.
fn substitution(name: &str) -> Option<String> {
    let name = name.trim().to_ascii_uppercase();
    let groups =
        Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()));
    let lengths = Vec::from_iter(groups.iter().map(|group| group.len()));
    let letters = groups.concat().into_bytes();
    // The places of the base before, the old one, the new one, and the base after.
    let places = match lengths[..] {
        [1, 1, 1, 1] if name.get(1..2) == Some(">") => [2, 0, 1, 3],
        [1, 1, 1, 1] => [0, 1, 2, 3],
        [2, 1, 1] => [2, 0, 1, 3],
        [3, 1] | [4] => [0, 1, 3, 2],
        [1, 1, 3] | [2, 3] if letters[0] == letters[3] => [2, 0, 1, 4],
        [3, 1, 1] | [3, 2] if letters[1] == letters[3] => [0, 1, 4, 2],
        [3, 3] if [letters[0], letters[2]] == [letters[3], letters[5]] => [0, 1, 4, 2],
        _ => return None,
    };
    let [before, old, new, after] =
        places.map(|at| b"ACGT".iter().position(|&base| base == letters[at]));
    let mut bases = [before?, old?, new?, after?];
    // By custom a substitution is told from the strand that has C or T.
    if bases[1] % 2 == 0 {
        bases = [bases[3], bases[1], bases[2], bases[0]].map(|base| 3 - base);
    }
    let [before, old, new, after] = bases.map(|base| ['A', 'C', 'G', 'T'][base]);
    (old != new).then(|| format!("{before}[{old}>{new}]{after}"))
}

#[cfg(test)]
mod tests {
    use super::substitution;

    #[test]
    fn usual_spellings_name_the_same_channel() {
        let spellings = "A[C>T]G|a(c>t)g|A.C.T.G|ACG>ATG|C>T ACG|C>T_ACG|ACG_C>T|CT A.G|C>T A.G|ACG>T|ACGT|C[G>A]T";
        for spelling in spellings.split('|') {
            assert_eq!(substitution(spelling).as_deref(), Some("A[C>T]G"), "{spelling}");
        }
        for other in ["AC>CA", "1:Del:C:0", "T:A[C>T]G", "TP53", "A[C>C]G", "ÉÉ", ""] {
            assert_eq!(substitution(other), None, "{other}");
        }
    }
}
