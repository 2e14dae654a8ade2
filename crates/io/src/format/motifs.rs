//! xMotif's file of motifs. A line is `itemset<number>_<samples>_<genes>`, the word `black`,
//! the genes, and then the samples.

use std::io::Read;
use std::path::Path;

use super::annotations::Numbered;
use super::rows::each_row;
use super::sheet::named_twice;
use super::table::Field;
use crate::error::{Error, Result, quoted, some_of};
use crate::format::table::csv_failure;
use crate::matrix::{Found, Lookup, Names};
use crate::method::xmotif::Motif;

/// The motifs of a file, over the names that it uses.
pub struct MotifFile {
    pub motifs: Vec<Motif>,
    pub names: Names,
}

impl MotifFile {
    pub fn read(source: impl Read) -> Result<Self> {
        let mut motifs = Vec::new();
        let mut genes = Numbered::default();
        let mut samples = Numbered::default();
        each_row(source, |line, cells| {
            let [gene_names, sample_names] = lists(cells).map_err(|problem| {
                Error::bad_file(format!("line {line} {problem}")).at_line(line)
            })?;
            motifs.push(Motif {
                id: cells[0].to_owned(),
                genes: gene_names.iter().map(|name| genes.add(name)).collect(),
                samples: sample_names.iter().map(|name| samples.add(name)).collect(),
                score: None,
            });
            Ok(())
        })?;
        Ok(Self { motifs, names: Names { genes: genes.names, samples: samples.names } })
    }

    /// Renumbers the motifs' genes and samples as a matrix's rows and columns.
    pub fn joined(mut self, matrix: &Names) -> Result<Vec<Motif>> {
        let genes = places("gene", &self.names.genes, &matrix.genes)?;
        let samples = places("sample", &self.names.samples, &matrix.samples)?;
        for motif in &mut self.motifs {
            motif.genes = motif.genes.iter().map(|&gene| genes[gene]).collect();
            motif.samples = motif.samples.iter().map(|&sample| samples[sample]).collect();
        }
        Ok(self.motifs)
    }
}

pub fn write_motifs(motifs: &[Motif], names: &Names, path: &Path) -> Result<()> {
    let mut file = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .from_path(path)
        .map_err(csv_failure)?;
    for motif in motifs {
        let mut cells = vec![motif.id.clone(), "black".to_owned()];
        cells.extend(motif.genes.iter().map(|&gene| names.genes[gene].to_text()));
        cells.extend(motif.samples.iter().map(|&sample| names.samples[sample].to_text()));
        file.write_record(cells).map_err(csv_failure)?;
    }
    Ok(file.flush()?)
}

/// Gives a line's genes and samples. They may also be two fields, each a list parted by spaces or
/// commas.
fn lists<'a>(cells: &[&'a str]) -> Result<[Vec<&'a str>; 2], String> {
    let id = cells[0].to_lowercase();
    let counts: Option<Vec<u32>> = id
        .strip_prefix("itemset")
        .and_then(|rest| rest.split('_').map(|count| count.parse().ok()).collect());
    let Some(&[_, samples @ (1..), genes @ (1..)]) = counts.as_deref() else {
        return Err(format!(
            "starts with {}, but a motif starts with an id such as itemset1_3_5, for 3 samples and \
             5 genes",
            quoted(cells[0])
        ));
    };
    let [samples, genes] = [samples, genes].map(|count| count as usize);
    let names = cells.get(2..).unwrap_or_default();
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
            "does not have the {genes} genes and then {samples} samples that {} counts; mend the \
             id or the lists",
            quoted(cells[0])
        )),
    }
}

fn places(kind: &str, names: &[String], among: &[String]) -> Result<Vec<usize>> {
    let found = Lookup::new(among.iter().map(String::as_str)).join(names);
    let those = |wanted: Found| {
        let those = names.iter().zip(&found).filter(|(_, found)| **found == wanted);
        some_of(those.map(|(name, _)| name))
    };
    if found.contains(&Found::Nowhere) {
        let message = format!(
            "the matrix has no {kind} {}; give the matrix that the motifs came from",
            those(Found::Nowhere)
        );
        return Err(Error::bad_file(message));
    }
    if found.contains(&Found::Twice) {
        return Err(named_twice(kind, &those(Found::Twice)));
    }
    Ok(found.iter().filter_map(|found| found.place()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motif_line_is_split_by_its_counts_in_either_form() {
        for line in ["itemset7_2_3\tblack\ta\tb\tc\tx\ty\r\n\r\n", "itemset7_2_3\tred\ta b c\tx, y"]
        {
            let MotifFile { motifs, names } = MotifFile::read(line.as_bytes()).unwrap();
            assert_eq!(
                [motifs[0].id.clone(), names.genes.concat(), names.samples.concat()],
                ["itemset7_2_3", "abc", "xy"]
            );
        }
        for line in
            ["\nitemset7_2_2\tblack\ta\tb\tc\tx\ty", "\nmotif\tblack\ta\tx", "\nitemset1_1_1"]
        {
            assert_eq!(MotifFile::read(line.as_bytes()).err().unwrap().row, Some(2));
        }
    }
}
