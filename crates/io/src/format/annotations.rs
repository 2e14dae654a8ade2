//! Which genes have which terms: GAF 2, or a table of gene sets.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use super::gene_sets::{GeneSet, GeneSets, is_go_term};
use super::rows::each_row;
use crate::error::{Error, Result, counted};
use crate::matrix::Lookup;

/// A line of GAF 2 has at least this many columns.
const GAF_COLUMNS: usize = 15;

/// A pair is a gene's number and a term's number.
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
    /// Each gene's other names in a GAF file: its symbol first, and then its synonyms.
    pub other_names: Vec<Vec<String>>,
    pub terms: Numbered,
    /// A table of gene sets gives each term a description.
    pub descriptions: Vec<String>,
    /// The pairs are sorted and distinct, and leave out the skipped annotations.
    pub pairs: Vec<Pair>,
    /// How many annotations the file lists, including the skipped ones.
    pub listed: usize,
    /// How many distinct pairs of gene and term the file lists.
    pub distinct: usize,
    pub negated: usize,
    pub excluded: usize,
    /// Terms that have more than one line of a GMT file.
    pub repeated: Vec<String>,
}

fn is_gaf(cells: &[&str]) -> bool {
    cells.len() >= GAF_COLUMNS && is_go_term(cells[4])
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
    /// GAF lines with one of the `excluded` evidence codes are skipped. The matrix's `genes` tell
    /// how a table lies.
    pub fn read(source: impl Read, excluded: &[&str], genes: &[String]) -> Result<Self> {
        let mut read = Self::default();
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut skipped = Vec::new();
        each_row(source, |line, cells| {
            let is_gaf = is_gaf(cells);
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
            } else if cells.len() > 1 || !rows.is_empty() {
                rows.push(cells.iter().map(|&cell| cell.to_owned()).collect());
            }
            Ok(())
        })?;
        if read.format != "GAF" {
            let known = Lookup::new(genes.iter().map(String::as_str));
            read.add_sets(GeneSets::of(&rows, &|name| !name.is_empty() && known.has(name)));
        }
        if read.listed == 0 {
            let message = "it has no annotation; give GMT, GMX, GAF, or two columns of gene and \
                           term, parted by tabs";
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

    /// Estimates the memory that reading takes. A table is held whole, but a GAF file only as pairs
    /// of numbers.
    pub fn bytes_for(source: impl Read) -> Result<u64> {
        let mut bytes = 0;
        each_row(source, |_, cells| {
            let as_table = || 50 + cells.iter().map(|cell| 85 + cell.len()).sum::<usize>();
            bytes += if is_gaf(cells) { 60 } else { as_table() as u64 };
            Ok(())
        })?;
        Ok(bytes)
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

    fn add_sets(&mut self, GeneSets { format, sets, lists_each_term_once }: GeneSets) {
        self.format = format;
        for GeneSet { term, description, genes } in sets {
            let number = self.terms.add(term);
            if number == self.descriptions.len() {
                self.descriptions.push(description.to_owned());
            } else if lists_each_term_once {
                self.repeated.push(term.to_owned());
            }
            for gene in genes.into_iter().filter(|gene| !gene.is_empty()) {
                self.pairs.push((self.genes.add(gene), number));
            }
        }
        self.listed = self.pairs.len();
    }

    /// A GAF file may give one symbol several ids. Such a symbol among `genes` becomes a gene of
    /// its own, with the terms of them all.
    pub fn pool_symbols(&mut self, genes: &[String]) {
        let mut ids = BTreeMap::<String, Vec<usize>>::new();
        for (gene, names) in self.other_names.iter().enumerate() {
            ids.entry(names[0].clone()).or_default().push(gene);
        }
        let listed = self.pairs.len();
        for symbol in genes {
            let Some(ids) = ids.get(symbol).filter(|ids| ids.len() > 1) else { continue };
            if self.genes.find(symbol).is_some() {
                continue;
            }
            let pooled = self.genes.add(symbol);
            self.other_names.push(vec![symbol.clone()]);
            for &id in ids {
                let start = self.pairs[..listed].partition_point(|pair| pair.0 < id);
                let end = self.pairs[..listed].partition_point(|pair| pair.0 <= id);
                let terms =
                    Vec::from_iter(self.pairs[start..end].iter().map(|pair| (pooled, pair.1)));
                self.pairs.extend(terms);
            }
        }
        self.pairs.sort_unstable();
        self.pairs.dedup();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<String> {
        let read =
            Annotations::read(text.as_bytes(), &["ND"], &["a", "b"].map(String::from)).unwrap();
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
    fn all_formats_give_the_same_pairs() {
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
            "term,gene\nGO:1,a\nGO:1,b\nGO:2,b\n",
            "a\tGO:1\nb\tGO:1; GO:2\n",
            "Gene ID\tGO term\tname\na\tGO:1\tone\nb\tGO:1\tone\nb\tGO:2\ttwo, or so\n",
            "GO:1\tone\ta/b\nGO:2\ttwo\tb\n",
            "GO:1\t\ta,1.0\tb,0.5\nGO:2\t\tb,1.0\n",
            "GO:1\tGO:2\nna\tna\na\tb\nb\n",
        ] {
            assert_eq!(pairs(text), ["a GO:1", "b GO:1", "b GO:2"], "{text}");
        }
    }

    #[test]
    fn symbol_with_several_ids_has_the_terms_of_all() {
        let text = gaf("a", "", "GO:1", "IDA") + &gaf("b", "", "GO:2", "IDA");
        let mut read = Annotations::read(text.as_bytes(), &[], &[]).unwrap();
        read.pool_symbols(&["S".to_owned()]);
        assert_eq!((read.genes.find("S"), &read.pairs[2..]), (Some(2), &[(2, 0), (2, 1)][..]));
    }

    #[test]
    fn broken_gaf_is_refused_at_its_line() {
        let text = gaf("a", "", "GO:1", "IDA") + "DB\tb\tS\t\tGO:";
        assert_eq!(Annotations::read(text.as_bytes(), &[], &[]).err().unwrap().row, Some(2));
        let text = "DB\t\"a\nb\"\tS\n".to_owned() + &gaf("a", "", "GO:1", "IDA");
        assert_eq!(Annotations::read(text.as_bytes(), &[], &[]).err().unwrap().row, Some(3));
    }
}
