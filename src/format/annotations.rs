//! Which genes have which terms: GAF 2, GMT, or two columns of gene and term.

use std::collections::HashMap;
use std::io::Read;

use super::rows::each_row;
use crate::error::{Error, Result, counted};

const GAF_COLUMNS: usize = 15;

/// A gene's number and a term's.
type Pair = (usize, usize);

/// Names, numbered in the order in which they first came.
#[derive(Default)]
pub struct Numbered {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Annotations {
    pub format: &'static str,
    pub genes: Numbered,
    /// Of each gene, in a GAF file. The symbol comes first, then the synonyms.
    pub other_names: Vec<Vec<String>>,
    pub terms: Numbered,
    /// Of each term, in a GMT file.
    pub descriptions: Vec<String>,
    /// Sorted and each once, without those that were skipped.
    pub pairs: Vec<Pair>,
    /// Annotations as the file lists them, the skipped ones too.
    pub listed: usize,
    /// Pairs of gene and term among those.
    pub distinct: usize,
    pub negated: usize,
    pub excluded: usize,
    /// Terms that have more than one line of a GMT file.
    pub repeated: Vec<String>,
}

impl Numbered {
    pub fn add(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }
}

impl Annotations {
    /// GAF lines with one of the `excluded` evidence codes are skipped.
    pub fn read(source: impl Read, excluded: &[&str]) -> Result<Self> {
        let mut read = Self::default();
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut skipped = Vec::new();
        each_row(source, |line, cells| {
            let is_gaf = cells.len() >= GAF_COLUMNS && is_go_term(cells[4]);
            // A title or a row of headings may stand above the first annotation.
            if is_gaf && rows.len() <= 1 {
                read.format = "GAF";
                read.add_gaf_line(cells, excluded, &mut skipped);
            } else if is_gaf {
                let message = format!(
                    "line {line} is GAF, but the lines above it are not; mend them, or start them \
                     with !"
                );
                return Err(Error::bad_file(message).at_line(line));
            } else if read.format == "GAF" {
                let message = format!(
                    "line {line} has {}, but a GAF line has at least {GAF_COLUMNS}, with a GO term \
                     in the fifth; mend or remove it",
                    counted(cells.len(), "column")
                );
                return Err(Error::bad_file(message).at_line(line));
            } else if cells.len() > 1 && !cells[0].is_empty() {
                rows.push(cells.iter().map(|&cell| cell.to_owned()).collect());
            }
            Ok(())
        })?;
        if read.format != "GAF" {
            read.add_sets(&rows);
        }
        if read.listed == 0 {
            let message = "it has no annotation; give GMT, GAF, or two columns of gene and term, \
                parted by tabs";
            return Err(Error::bad_file(message));
        }
        read.pairs.sort_unstable();
        read.pairs.dedup();
        skipped.sort_unstable();
        skipped.dedup();
        skipped.retain(|pair| read.pairs.binary_search(pair).is_err());
        read.distinct = read.pairs.len() + skipped.len();
        Ok(read)
    }

    fn add_gaf_line(&mut self, cells: &[&str], excluded: &[&str], skipped: &mut Vec<Pair>) {
        let gene = self.genes.add(cells[1]);
        let term = self.terms.add(&cells[4].to_uppercase());
        if gene == self.other_names.len() {
            let names = [cells[2]].into_iter().chain(cells[10].split('|'));
            self.other_names.push(names.map(|name| name.trim().to_owned()).collect());
        }
        self.listed += 1;
        if cells[3].split('|').any(|qualifier| qualifier.trim().eq_ignore_ascii_case("NOT")) {
            self.negated += 1;
            skipped.push((gene, term));
        } else if excluded.iter().any(|code| code.eq_ignore_ascii_case(cells[6])) {
            self.excluded += 1;
            skipped.push((gene, term));
        } else {
            self.pairs.push((gene, term));
        }
    }

    fn add_sets(&mut self, rows: &[Vec<String>]) {
        let is_gmt = rows.iter().any(|row| row.len() > 2);
        self.format = if is_gmt { "GMT" } else { "two columns of gene and term" };
        for row in rows {
            let (term, genes) = if is_gmt { (&row[0], &row[2..]) } else { (&row[1], &row[..1]) };
            let number = self.terms.add(term);
            if is_gmt && number < self.descriptions.len() {
                self.repeated.push(term.clone());
            } else if is_gmt {
                self.descriptions.push(row[1].clone());
            }
            for gene in genes.iter().filter(|gene| !gene.is_empty()) {
                self.pairs.push((self.genes.add(gene), number));
            }
        }
        self.listed = self.pairs.len();
    }
}

fn is_go_term(cell: &str) -> bool {
    cell.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("GO:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<String> {
        let read = Annotations::read(text.as_bytes(), &["ND"]).unwrap();
        let name = |&(gene, term): &(usize, usize)| {
            format!("{} {}", read.genes.names[gene], read.terms.names[term])
        };
        read.pairs.iter().map(name).collect()
    }

    fn gaf(gene: &str, qualifier: &str, term: &str, evidence: &str) -> String {
        format!(
            "DB\t{gene}\tS\t{qualifier}\t{term}\tref\t{evidence}\t\tP\t\t\t\
             gene\ttaxon:1\t2020\tDB\t\t\n"
        )
    }

    #[test]
    fn three_formats_give_the_same_pairs() {
        let lines = [
            gaf("a", "", "GO:1", "IDA"),
            gaf("a", "NOT|enables", "GO:1", "IDA"),
            gaf("b", "enables", "GO:1", "IEA"),
            gaf("b", "", "GO:2", "IMP"),
            gaf("c", "NOT", "GO:2", "IDA"),
            gaf("c", "", "GO:3", "ND"),
        ];
        for text in [
            &format!("!gaf-version: 2.2\n{}", lines.concat()),
            "My sets\nGO:1\tone set\ta\tb\ta\nGO:2\t\tb\t\n",
            "a,GO:1\nb,GO:1\nb,GO:2\n",
        ] {
            assert_eq!(pairs(text), ["a GO:1", "b GO:1", "b GO:2"], "{text}");
        }
    }

    #[test]
    fn broken_gaf_is_refused_at_its_line() {
        let text = gaf("a", "", "GO:1", "IDA") + "DB\tb\tS\t\tGO:";
        assert_eq!(Annotations::read(text.as_bytes(), &[]).err().unwrap().row, Some(2));
        let text = "DB\t\"a\nb\"\tS\n".to_owned() + &gaf("a", "", "GO:1", "IDA");
        assert_eq!(Annotations::read(text.as_bytes(), &[]).err().unwrap().row, Some(3));
    }
}
