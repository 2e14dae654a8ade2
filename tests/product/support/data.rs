//! Matrices with known answers, as text.

use std::collections::HashMap;
use std::fmt::Display;

pub use bionmf::internals::normal;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::in_repository;

pub fn golub() -> String {
    example_file("golub.tsv")
}

/// Genes are g1, g2, ... and samples s1, s2, ...
pub fn table<T: Display>(
    genes: usize,
    samples: usize,
    mut cell: impl FnMut(usize, usize) -> T,
) -> String {
    let mut text = (1..=samples).fold("gene".to_owned(), |line, j| line + &format!("\ts{j}"));
    for i in 0..genes {
        text += &format!("\ng{}", i + 1);
        (0..samples).for_each(|j| text += &format!("\t{}", cell(i, j)));
    }
    text + "\n"
}

/// The class of each sample, for classes of these sizes.
pub fn classes(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).collect()
}

/// Those classes as a file. They are class1, class2, ...
pub fn class_file(sizes: &[usize]) -> String {
    (1..).zip(classes(sizes)).map(|(j, class)| format!("s{j}\tclass{}\n", class + 1)).collect()
}

/// Log-normal genes and sample depths. Each class raises its own tenth of the genes fourfold, so
/// one class alone is pure noise.
pub fn planted(genes: usize, sizes: &[usize], seed: u64) -> String {
    let (mut random, classes) = (ChaCha8Rng::seed_from_u64(seed), classes(sizes));
    let levels: Vec<f64> = (0..genes).map(|_| 100.0 * (0.7 * normal(&mut random)).exp()).collect();
    let depths: Vec<f64> = classes.iter().map(|_| (0.2 * normal(&mut random)).exp()).collect();
    table(genes, classes.len(), |i, j| {
        let raised = if i % 10 == classes[j] { 4.0 } else { 1.0 };
        format!("{:.2}", levels[i] * depths[j] * raised * (0.35 * normal(&mut random)).exp())
    })
}

/// How many samples are in the most common class of their cluster.
pub fn right<C: Eq + std::hash::Hash>(clusters: &[&str], classes: &[C]) -> usize {
    let mut counts: HashMap<&str, HashMap<&C, usize>> = HashMap::new();
    for (cluster, class) in clusters.iter().zip(classes) {
        *counts.entry(cluster).or_default().entry(class).or_default() += 1;
    }
    counts.values().map(|classes| classes.values().max().unwrap()).sum()
}

/// An exact product of non-negative factors, a third of whose entries are 0.
pub fn low_rank(genes: usize, samples: usize, rank: usize, seed: u64) -> nalgebra::DMatrix<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut factor = |rows: usize| {
        nalgebra::DMatrix::from_fn(rows, rank, |i, a| {
            if (i + a) % 3 == 0 { 0.0 } else { random.random_range(0.5..5.0) }
        })
    };
    factor(genes) * factor(samples).transpose()
}

/// Poisson noise in 400 genes by 30 samples, whose depths run over a factor of forty.
pub fn shallow_counts(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let levels: Vec<f64> = (0..400).map(|_| 8.0 * normal(&mut random).exp()).collect();
    table(400, 30, |i, j| {
        let depth = 40f64.powf((j * 7 % 30) as f64 / 30.0 - 0.5);
        random.sample::<f64, _>(rand_distr::Poisson::new(levels[i] * depth).unwrap())
    })
}

pub fn example_file(name: &str) -> String {
    std::fs::read_to_string(in_repository("examples").join(name)).unwrap()
}

/// Makes an xlsx file, of sheets that are given as tab-separated text.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(_) => format!("<c><v>{text}</v></c>"),
        Err(_) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |line: &str| format!("<row>{}</row>", String::from_iter(line.split('\t').map(cell)));
    let (mut parts, mut list, mut links) = (Vec::new(), String::new(), String::new());
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    for (name, text) in sheets {
        let rows = String::from_iter(text.lines().map(row));
        parts.push((
            format!("xl/worksheets/{name}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
        list += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
        links += &format!(
            r#"<Relationship Id="{name}" Type="{kinds}/worksheet" Target="worksheets/{name}.xml"/>"#
        );
    }
    let root =
        format!(r#"<Relationship Id="r" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>"#);
    parts.push(("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")));
    parts.push((
        "xl/workbook.xml".into(),
        format!(r#"<workbook xmlns:r="{kinds}"><sheets>{list}</sheets></workbook>"#),
    ));
    parts.push((
        "xl/_rels/workbook.xml.rels".into(),
        format!("<Relationships>{links}</Relationships>"),
    ));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
