//! A user's lists of genes: gene and cluster, a table with such columns, or one list alone.
//!
//! Unlike a file of classes, it may put a gene in several clusters.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use crate::analysis::common::enrichment::GeneList;
use crate::error::{Code, Error, Result, some_of};
use crate::format::{Numbered, cell, each_row, heading, other_fields, widest};
use crate::matrix::{Symbols, largest};

const HEADINGS: [&str; 8] =
    ["direction", "cluster", "factor", "bicluster", "group", "list", "class", "module"];

pub struct Clusters {
    pub lists: Vec<GeneList>,
    /// Names that the matrix lacks.
    pub unmatched_names: Vec<String>,
}

impl Clusters {
    pub fn read(
        source: impl Read,
        genes: &[String],
        symbols: &Symbols,
        column: Option<&str>,
    ) -> Result<Self> {
        let mut rows = Vec::<Vec<String>>::new();
        each_row(source, |_, cells| {
            rows.push(cells.iter().take(1000).map(|&cell| cell.to_owned()).collect());
            Ok(())
        })?;
        let mut by_name = HashMap::<String, Vec<usize>>::new();
        for (row, gene) in genes.iter().enumerate() {
            for name in symbols.names_of(gene) {
                by_name.entry(name.to_lowercase()).or_default().push(row);
            }
        }
        let find = |name: &str| -> Vec<usize> {
            let alike = by_name.get(&name.to_lowercase()).cloned().unwrap_or_default();
            let same: Vec<usize> = alike
                .iter()
                .copied()
                .filter(|&row| symbols.names_of(&genes[row]).any(|known| known == name))
                .collect();
            if same.is_empty() { alike } else { same }
        };
        let matches = |field| {
            rows.iter().flat_map(|row| find(cell(row, field))).collect::<BTreeSet<_>>().len()
        };
        let gene_field = largest((0..widest(&rows)).map(matches));
        let Some(first) = rows.iter().position(|row| !find(cell(row, gene_field)).is_empty())
        else {
            let message = format!(
                "none of its names is among the matrix's genes, which are {}; it needs a line for \
                 each gene, with its name and its cluster",
                some_of(genes)
            );
            return Err(Error::bad_file(message));
        };
        let (above, body) = rows.split_at(first);
        let width = widest(body);
        let header = above.iter().map(Vec::as_slice).find(|row| row.len() == width);
        let cluster_field = cluster_field(&other_fields(body, gene_field), header, column)?;
        let cluster_of =
            |row: &[String]| cluster_field.map_or("1", |field| cell(row, field)).to_owned();

        let mut names = Numbered::default();
        let mut lists = Vec::new();
        let mut unmatched_names = Vec::new();
        // Above the first match, a row is data only if its cluster comes again.
        let later: BTreeSet<String> = body.iter().map(|row| cluster_of(row)).collect();
        let above =
            above.iter().filter(|row| cluster_field.is_some() && later.contains(&cluster_of(row)));
        // Our own tables also list genes that are not significant, and samples.
        let says = |row: &[String], heading: &str, word: &str| {
            let field = header.and_then(|header| header.iter().position(|cell| cell == heading));
            field.is_some_and(|field| cell(row, field).eq_ignore_ascii_case(word))
        };
        for row in above.chain(body) {
            let (gene, cluster) = (cell(row, gene_field), cluster_of(row));
            let is_other = says(row, "significant", "false") || says(row, "kind", "sample");
            let is_unassigned = ["", "na", "unassigned"].contains(&cluster.to_lowercase().as_str());
            if gene.is_empty() || is_other || is_unassigned {
                continue;
            }
            let (number, found) = (names.add(&cluster), find(gene));
            lists.resize(names.names.len(), Vec::new());
            if found.is_empty() {
                unmatched_names.push(gene.to_owned());
            }
            lists[number].extend(found);
        }
        if lists.is_empty() {
            return Err(Error::bad_file("it gives no gene a cluster"));
        }
        Ok(Self { lists: names.names.into_iter().zip(lists).collect(), unmatched_names })
    }
}

/// Finds the column of clusters. Gives None for a file that is one list.
fn cluster_field(
    fields: &[usize],
    header: Option<&[String]>,
    wanted: Option<&str>,
) -> Result<Option<usize>> {
    let headed = |name: &str| {
        fields.iter().copied().find(|&field| heading(header, field).eq_ignore_ascii_case(name))
    };
    let found = match wanted {
        Some(wanted) => headed(wanted),
        None if fields.len() <= 1 => return Ok(fields.first().copied()),
        None => HEADINGS.into_iter().find_map(headed),
    };
    found.map(Some).ok_or_else(|| {
        let headings = some_of(fields.iter().map(|&field| heading(header, field)));
        let message = format!(
            "it is not clear which column holds the clusters; set `clusterColumn` to one of \
             {headings}"
        );
        Error::new(Code::AmbiguousFile, message).for_option("clusterColumn")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Clusters> {
        Clusters::read(
            text.as_bytes(),
            &["a", "b", "a", "c"].map(String::from),
            &Symbols::default(),
            None,
        )
    }

    #[test]
    fn gene_may_be_in_several_clusters_and_several_rows() {
        for text in [
            "z\tx\na\tx\nb\tx\nb\ty\nc\tNA\n",
            "My lists\nid;set\nZ;x\nA;x\nB;x\nB;y\n",
            "factor,gene,weight\nx,a,1\nx,b,1\ny,b,2\ny,z,3\n",
        ] {
            let clusters = read(text).unwrap();
            assert_eq!(
                clusters.lists,
                [("x".into(), vec![0, 2, 1]), ("y".into(), vec![1])],
                "{text}"
            );
            assert_eq!(clusters.unmatched_names.len(), 1, "{text}");
        }
    }

    #[test]
    fn table_of_a_test_gives_its_significant_genes_by_direction() {
        let text = "gene\tdirection\tsignificant\tcluster\nb\tup\ttrue\t1\nc\tup\tfalse\t1\n";
        assert_eq!(read(text).unwrap().lists, [("up".into(), vec![1])]);
    }

    #[test]
    fn one_column_is_one_list_and_three_need_a_heading() {
        assert_eq!(read("gene\nb\nc\n").unwrap().lists, [("1".into(), vec![1, 3])]);
        assert_eq!(read("b\t1\t2\n").err().unwrap().option.as_deref(), Some("clusterColumn"));
    }
}
