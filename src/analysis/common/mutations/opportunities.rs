//! How much more often each channel can mutate in the sequenced regions than in the catalogue's.

use super::channels::Counts;
use super::spellings::{join_keys, substitution};
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::format::{Substitution, pyrimidine_strand};
use crate::matrix::{Lookup, StoredMatrix};
use crate::options::InputFile;

/// The column with this heading counts the regions in which the catalogue was measured.
const REFERENCE: &str = "genome";
/// The thousands of each trinucleotide in GRCh37 and in its exome, as SigProfiler counts them.
const HUMAN: [(&[u8; 3], [u32; 2]); 32] = [
    (b"ACA", [115_312, 1_823]),
    (b"ACC", [66_474, 1_636]),
    (b"ACG", [14_355, 600]),
    (b"ACT", [91_989, 1_475]),
    (b"ATA", [117_891, 1_031]),
    (b"ATC", [76_326, 1_357]),
    (b"ATG", [105_004, 1_726]),
    (b"ATT", [142_559, 1_434]),
    (b"CCA", [105_434, 2_531]),
    (b"CCC", [75_139, 2_248]),
    (b"CCG", [15_767, 1_003]),
    (b"CCT", [101_513, 2_470]),
    (b"CTA", [73_734, 877]),
    (b"CTC", [96_214, 2_236]),
    (b"CTG", [115_826, 3_040]),
    (b"CTT", [114_095, 2_123]),
    (b"GCA", [82_331, 1_992]),
    (b"GCC", [68_006, 2_174]),
    (b"GCG", [13_594, 834]),
    (b"GCT", [79_925, 2_074]),
    (b"GTA", [64_866, 1_007]),
    (b"GTC", [53_994, 1_355]),
    (b"GTG", [85_913, 1_895]),
    (b"GTT", [83_358, 1_274]),
    (b"TCA", [111_989, 1_989]),
    (b"TCC", [88_233, 2_184]),
    (b"TCG", [12_609, 603]),
    (b"TCT", [126_441, 2_246]),
    (b"TTA", [118_949, 1_103]),
    (b"TTC", [112_739, 2_066]),
    (b"TTG", [108_323, 1_675]),
    (b"TTT", [219_756, 2_296]),
];

/// Gives none unless all the `channels` are substitutions.
pub fn human_exome(channels: &[String]) -> Option<Vec<f64>> {
    Some(human(channels)?.into_iter().map(|[genome, exome]| exome / genome).collect())
}

/// Gives each sample's opportunities.
pub fn read_opportunities(file: &InputFile, counts: &Counts) -> Result<Vec<Vec<f64>>> {
    file.read(|source| {
        let table = Counts::import(source, "an opportunity is never negative or missing")?;
        let mut columns = by_channel(&table, &counts.channels)?;
        let reference =
            match columns.iter().position(|(name, _)| name.eq_ignore_ascii_case(REFERENCE)) {
                Some(at) => columns.remove(at).1,
                None => human_genome(&table, &counts.channels)?,
            };
        let lookup = Lookup::new(columns.iter().map(|(name, _)| name.as_str()));
        let found = lookup.join(&counts.columns);
        let place = |j: usize| if columns.len() == 1 { Some(0) } else { found[j].place() };
        let ratios = |at: usize| columns[at].1.iter().zip(&reference).map(|(a, b)| a / b).collect();
        (0..found.len()).map(|j| place(j).map(ratios)).collect::<Option<_>>().ok_or_else(|| {
            Error::unsuitable(format!(
                "it has no column for {}; give one column for all samples, or one for each",
                some_of(names_where(&counts.columns, |j| place(j).is_none()))
            ))
        })
    })
}

/// Gives each column's heading, and its value for each channel. A row is a channel or a
/// trinucleotide, whose two strands are added up.
fn by_channel(table: &StoredMatrix, channels: &[String]) -> Result<Vec<(String, Vec<f64>)>> {
    let Counts { channels: rows, columns, values, .. } = Counts::read(table)?;
    let trinucleotide =
        |row: &String| pyrimidine_strand(row.to_ascii_uppercase().into_bytes().try_into().ok()?);
    let trinucleotides = Vec::from_iter(rows.iter().map(trinucleotide));
    let keys = join_keys(&rows);
    let named = Lookup::new(keys.iter().map(String::as_str)).join(&join_keys(channels));
    let rows_of = |(channel, named): (&String, Option<usize>)| {
        let context = substitution(channel).map(Substitution::trinucleotide);
        let alike = (0..rows.len()).filter(|&i| context.is_some() && trinucleotides[i] == context);
        named.map_or_else(|| alike.collect(), |row| vec![row])
    };
    let places: Vec<Vec<usize>> =
        channels.iter().zip(named.iter().map(|found| found.place())).map(rows_of).collect();
    let column = |(j, name): (usize, String)| {
        let sum = |rows: &Vec<usize>| rows.iter().map(|&i| f64::from(values[(i, j)])).sum();
        let sums: Vec<f64> = places.iter().map(sum).collect();
        let lacking = names_where(channels, |i| sums[i] == 0.0);
        if lacking.is_empty() {
            return Ok((name, sums));
        }
        Err(Error::unsuitable(format!(
            "its column {} has no value above 0 for {}: {}. Give a row for each channel, or for each \
             trinucleotide, such as ACA",
            quoted(&name),
            counted(lacking.len(), "channel"),
            some_of(lacking)
        )))
    };
    columns.into_iter().enumerate().map(column).collect()
}

/// Ratios to a genome look much like counts or shares, and would be divided by it a second time.
fn human_genome(table: &StoredMatrix, channels: &[String]) -> Result<Vec<f64>> {
    let values = table.to_dense()?;
    let are_counts = values.values().iter().all(|value| value.fract() == 0.0)
        && values.values().iter().any(|&value| value > 1.0);
    let are_shares = values.column_sums().iter().all(|sum| (sum - 1.0).abs() < 0.01);
    let human = human(channels).filter(|_| are_counts || are_shares).ok_or_else(|| {
        Error::unsuitable(format!(
            "only counts or shares of trinucleotides can be compared with the human genome's. Add a \
             column headed {REFERENCE}, with the values of the catalogue's regions; if yours are \
             ratios already, fill it with 1"
        ))
    })?;
    Ok(human.into_iter().map(|[genome, _]| genome).collect())
}

fn human(channels: &[String]) -> Option<Vec<[f64; 2]>> {
    let counts = |channel: &String| {
        let context = substitution(channel)?.trinucleotide();
        HUMAN.iter().find(|(known, _)| **known == context).map(|(_, counts)| counts.map(f64::from))
    };
    channels.iter().map(counts).collect()
}
