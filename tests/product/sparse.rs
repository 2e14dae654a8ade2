//! Sparse matrices, at single-cell sizes.

use std::process::Command;

use rand::{RngExt, SeedableRng};

use crate::support::data::{right, table};
use crate::support::{BINARY, Run, assert_mentions};

/// Cell j is of class j % 3, and draws most of its genes from that class's third.
fn cells(genes: usize, cells: usize, each: usize, purity: f64) -> Vec<(usize, usize, u8)> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut entry = |j: usize| {
        let class = if random.random_bool(purity) { j % 3 } else { random.random_range(0..3) };
        (random.random_range(0..genes / 3) * 3 + class, j, random.random_range(1..5))
    };
    let mut entries: Vec<_> = (0..cells * each).map(|at| entry(at / each)).collect();
    entries.sort_unstable();
    entries.dedup_by_key(|entry| (entry.0, entry.1));
    entries
}

fn market(genes: usize, cells: usize, entries: &[(usize, usize, u8)]) -> String {
    let lines: String =
        entries.iter().map(|(i, j, value)| format!("{} {} {value}\n", i + 1, j + 1)).collect();
    format!(
        "%%MatrixMarket matrix coordinate integer general\n{genes} {cells} {}\n{lines}",
        entries.len()
    )
}

#[test]
fn sparse_file_gives_what_its_dense_text_does() {
    let entries = cells(300, 120, 20, 0.8);
    let value = |i, j| {
        entries
            .binary_search_by_key(&(i, j), |entry| (entry.0, entry.1))
            .map_or(0, |at| entries[at].2)
    };
    for flags in [
        "--cpm --log2 --top-genes 250",
        "--transpose --algorithm hals",
        "--normalise centre-rows --make-positive subtract-min",
    ] {
        let flags = format!("standard-nmf --rank 3 --stop never --max-iterations 30 {flags}");
        let [sparse, dense] = [market(300, 120, &entries), table(300, 120, value)]
            .map(|text| Run::done(&text, &flags).table("k3/h.tsv").matrix());
        assert!((sparse - &dense).norm() < 1e-4 * dense.norm(), "{flags}");
    }
}

#[test]
fn sparse_noise_gets_no_rank() {
    let run = Run::done(
        &market(600, 300, &cells(600, 300, 30, 0.0)),
        "sample-classification --rank-max 3 --runs 4",
    );
    assert_eq!(run.summary()["verdict"], "none");
}

#[test]
fn fifty_thousand_cells_are_classified_in_little_memory() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("m.mtx"),
        market(6000, 50_000, &cells(6000, 50_000, 25, 0.8)),
    )
    .unwrap();
    // As dense values it would take 1.2 GB, and its consensus matrix 10 GB.
    let flags = "run sample-classification m.mtx --out out --rank 3 --runs 3 --max-iterations 80 --seed 1 --threads 2";
    let output = Command::new("prlimit")
        .args(["--data=300000000", BINARY])
        .args(flags.split(' '))
        .current_dir(&folder)
        .output()
        .unwrap();
    let run = Run {
        folder,
        status: output.status.code(),
        stdout: String::new(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
    .succeeded();
    let (clusters, classes) =
        (run.table("k3/clusters.tsv"), Vec::from_iter((0..50_000).map(|j| j % 3)));
    assert!(
        ["cluster", "consensusCluster"]
            .iter()
            .all(|column| right(&clusters.column(column), &classes) > 49_500)
    );
    assert_eq!(run.summary()["recommendedRank"], 3, "{}", run.text("k3/runs.tsv"));
    assert_eq!(run.table("k3/consensus-order.tsv").rows.len(), 2000);
    assert_mentions(&run.text("k3/consensus.svg"), &["2000 of 50000"]);
}
