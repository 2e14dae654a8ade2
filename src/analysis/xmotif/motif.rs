//! A motif, and the file of them. A line is `itemset<number>_<samples>_<genes>`, the word `black`,
//! the genes, and then the samples.

use std::io::Read;
use std::path::Path;

use crate::error::{Code, Error, Result, quoted, some_of};
use crate::format::table::Field;
use crate::format::{Numbered, each_row};
use crate::matrix::{Found, Lookup, Names, largest};

#[derive(Clone, Debug, PartialEq)]
pub struct Motif {
    pub id: String,
    pub genes: Vec<usize>,
    pub samples: Vec<usize>,
    /// Stouffer's Z. The file does not hold it.
    pub score: Option<f64>,
}

/// The motifs of a file, over the names that it uses.
pub struct Loaded {
    pub motifs: Vec<Motif>,
    pub names: Names,
}

impl Loaded {
    pub fn read(source: impl Read) -> Result<Self> {
        let (mut motifs, mut genes, mut samples) =
            (Vec::new(), Numbered::default(), Numbered::default());
        each_row(source, |line, cells| {
            let [own_genes, own_samples] = lists(cells).map_err(|problem| {
                Error::bad_file(format!("line {line} {problem}")).at_line(line)
            })?;
            motifs.push(Motif {
                id: cells[0].to_owned(),
                genes: own_genes.iter().map(|name| genes.add(name)).collect(),
                samples: own_samples.iter().map(|name| samples.add(name)).collect(),
                score: None,
            });
            Ok(())
        })?;
        Ok(Self { motifs, names: Names { genes: genes.names, samples: samples.names } })
    }

    /// The same motifs over a matrix's rows and columns.
    pub fn joined(mut self, matrix: &Names) -> Result<Vec<Motif>> {
        let genes = places("gene", &self.names.genes, &matrix.genes)?;
        let samples = places("sample", &self.names.samples, &matrix.samples)?;
        for motif in &mut self.motifs {
            motif.genes.iter_mut().for_each(|gene| *gene = genes[*gene]);
            motif.samples.iter_mut().for_each(|sample| *sample = samples[*sample]);
        }
        Ok(self.motifs)
    }
}

pub fn write_motifs(motifs: &[Motif], names: &Names, path: &Path) -> Result<()> {
    let mut file = csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_path(path)?;
    let guarded = |name: &String| {
        let mut cell = String::new();
        name.write_to(&mut cell);
        cell
    };
    for motif in motifs {
        let members = motif
            .genes
            .iter()
            .map(|&gene| &names.genes[gene])
            .chain(motif.samples.iter().map(|&sample| &names.samples[sample]));
        file.write_record(
            [motif.id.clone(), "black".to_owned()].into_iter().chain(members.map(guarded)),
        )?;
    }
    Ok(file.flush()?)
}

/// The class of most of these samples; in a tie, the one that comes first among them.
pub fn commonest(classes: &[usize], samples: &[usize]) -> Option<usize> {
    let mut counts = vec![0; classes.iter().max()? + 1];
    samples.iter().for_each(|&sample| counts[classes[sample]] += 1);
    samples
        .get(largest(samples.iter().map(|&sample| counts[classes[sample]])))
        .map(|&sample| classes[sample])
}

/// A gene's least and greatest value in these samples; NaN if it has none.
pub fn interval(row: &[f32], samples: &[usize]) -> [f32; 2] {
    samples
        .iter()
        .fold([f32::NAN; 2], |[min, max], &sample| [min.min(row[sample]), max.max(row[sample])])
}

/// A line's genes and samples. They may also be two fields, each a list parted by spaces or commas.
fn lists<'a>(cells: &[&'a str]) -> Result<[Vec<&'a str>; 2], String> {
    let id = cells[0].to_lowercase();
    let counts: Option<Vec<u32>> = id
        .strip_prefix("itemset")
        .and_then(|rest| rest.split('_').map(|count| count.parse().ok()).collect());
    let Some(&[_, samples @ (1..), genes @ (1..)]) = counts.as_deref() else {
        return Err(format!(
            "starts with {}, but a motif starts with an id such as itemset1_3_5, for 3 samples and 5 genes",
            quoted(cells[0])
        ));
    };
    let (samples, genes, names) =
        (samples as usize, genes as usize, cells.get(2..).unwrap_or_default());
    let words =
        |list: &'a str| Vec::from_iter(list.split([' ', ',']).filter(|word| !word.is_empty()));
    match names {
        _ if names.len() == genes + samples => {
            Ok([names[..genes].to_vec(), names[genes..].to_vec()])
        }
        [first, second] if (words(first).len(), words(second).len()) == (genes, samples) => {
            Ok([words(first), words(second)])
        }
        _ => Err(format!(
            "does not have the {genes} genes and then {samples} samples that {} counts; mend the id or the lists",
            quoted(cells[0])
        )),
    }
}

fn places(kind: &str, names: &[String], among: &[String]) -> Result<Vec<usize>> {
    let found = Lookup::new(among.iter().map(String::as_str)).join(names);
    let those = |wanted: Found| {
        some_of(
            names.iter().zip(&found).filter(|(_, found)| **found == wanted).map(|(name, _)| name),
        )
    };
    found.iter().map(|found| found.place()).collect::<Option<_>>().ok_or_else(|| match found.contains(&Found::Nowhere) {
        true => Error::bad_file(format!("the matrix has no {kind} {}; give the matrix that the motifs came from", those(Found::Nowhere))),
        false => Error::new(Code::AmbiguousFile, format!("the matrix has more than one {kind} {}, so they cannot be joined by name; rename them", those(Found::Twice))),
    })
}
