//! Writes GCT 1.2 and CLS, the files of GenePattern and GSEA.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::table::Field;
use crate::error::Result;

pub struct Gct {
    file: BufWriter<File>,
    line: String,
}

impl Gct {
    pub fn create(path: &Path, rows: usize, columns: &[String]) -> Result<Self> {
        let mut file = BufWriter::new(File::create(path)?);
        let names: Vec<String> = columns.iter().map(|name| label(name)).collect();
        writeln!(file, "#1.2\n{rows}\t{}\nName\tDescription\t{}", names.len(), names.join("\t"))?;
        Ok(Self { file, line: String::new() })
    }

    /// A missing value is an empty cell.
    pub fn row(&mut self, name: &str, values: impl IntoIterator<Item = f32>) -> Result<()> {
        self.line.clear();
        for value in values {
            self.line.push('\t');
            if !value.is_nan() {
                value.write_to(&mut self.line);
            }
        }
        Ok(writeln!(self.file, "{}\tna{}", label(name), self.line)?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.file.flush()?)
    }
}

/// GSEA gives a CLS file's names to its labels in order of appearance, so they are numbered so.
pub fn cls(clusters: &[Option<usize>]) -> String {
    let mut seen = Vec::new();
    let number = |cluster: &Option<usize>| {
        if !seen.contains(cluster) {
            seen.push(*cluster);
        }
        seen.iter().take_while(|&other| other != cluster).count().to_string()
    };
    let labels: Vec<String> = clusters.iter().map(number).collect();
    let name = |cluster: &Option<usize>| {
        cluster.map_or("unassigned".to_owned(), |at| format!("cluster{}", at + 1))
    };
    let names: Vec<String> = seen.iter().map(name).collect();
    format!("{} {} 1\n# {}\n{}\n", labels.len(), names.len(), names.join(" "), labels.join(" "))
}

/// GCT has no quoting, so a label loses its tabs, line breaks and double quotation marks.
fn label(name: &str) -> String {
    name.replace(['\t', '\n', '\r'], " ").replace('"', "'").to_text()
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_are_numbered_as_they_appear() {
        let text = super::cls(&[Some(1), None, Some(0), Some(1)]);
        assert_eq!(text, "4 3 1\n# cluster2 unassigned cluster1\n0 1 2 0\n");
    }
}
