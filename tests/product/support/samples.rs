//! A small job of every analysis, and the files that they name.

use std::collections::HashMap;

use super::data::{class_file, planted, table};
use super::server::Server;
use super::{Run, Table};

/// Each analysis with its options. The matrix is `m.tsv`.
pub const JOBS: [(&str, &str); 13] = [
    ("sample-classification", "rankMax=3 runs=20"),
    ("standard-nmf", "rankMax=3 runs=6"),
    ("biclustering", "rank=2 runs=6"),
    ("projection", "basis=model.json"),
    ("consensus-nmf", "sources=other.tsv rank=2 runs=20"),
    ("two-sided-test", "classes=classes.tsv input=linear permutations=5000"),
    ("psmf", "factors=4 log2=true restarts=3"),
    ("xmotif", "classes=classes.tsv leaveOneOut=true"),
    ("enrichment", "clusters=lists.tsv geneSets=sets.gmt"),
    ("gfa", "view=other.tsv chains=2 sweeps=600 draws=10"),
    ("gene-programs", "rankMax=3 runs=6"),
    ("signatures", "rankMax=3 runs=6"),
    ("signature-assignment", "catalogue=catalogue.tsv"),
];

pub fn files() -> Vec<(&'static str, String)> {
    assert_eq!(JOBS.len(), bionmf::internals::ANALYSES.len());
    let values = Table::parse(&planted(300, &[6, 6], 1)).matrix();
    let matrix = table(300, 12, |i, j| values[(i, j)].ceil());
    let genes = |set: usize| String::from_iter((0..30).map(|at| format!("\tg{}", 10 * at + set)));
    vec![
        ("model.json", Run::done(&matrix, "standard-nmf").text("k2/model.json")),
        ("m.tsv", matrix),
        ("other.tsv", planted(200, &[6, 6], 2)),
        ("catalogue.tsv", planted(300, &[1, 1, 1], 1)),
        ("classes.tsv", class_file(&[6, 6])),
        ("lists.tsv", (0..20).map(|at| format!("g{}\tup\n", 10 * at + 1)).collect()),
        ("sets.gmt", (1..=10).map(|set| format!("set{set}\t-{}\n", genes(set))).collect()),
    ]
}

pub fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files().iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// The ids of the files on one server, by their names.
pub struct Uploaded(HashMap<&'static str, String>);

impl Uploaded {
    pub fn to(server: &Server) -> Self {
        let upload = |(name, text): (&'static str, String)| match name {
            "m.tsv" | "other.tsv" => (name, server.upload(&text)),
            _ => (name, server.upload_file(&text)),
        };
        Self(files().into_iter().map(upload).collect())
    }

    pub fn launch(&self, server: &Server, (analysis, options): (&str, &str)) -> String {
        let with_id = |options: String, (name, id): (&&str, &String)| options.replace(name, id);
        let options = self.0.iter().fold(format!("{options} seed=1"), with_id);
        server.launch(&self.0["m.tsv"], &heck::AsLowerCamelCase(analysis).to_string(), &options)
    }
}
