//! What `--dry-run` foretells of a job's memory is within a factor of two of what it takes.
//!
//! The inputs are large enough that the program's own size could not pass for the estimate.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::support::data::{class_file, planted, table};
use crate::support::{BINARY, assert_mentions};

const BRIEF: &str = "--runs 2 --max-iterations 5";

#[track_caller]
fn assert_foretold(folder: &Path, arguments: &str) {
    let run = |command: &mut Command, last: &[&str]| {
        command.current_dir(folder).arg("run").args(arguments.split(' ')).args(last);
        let output = command.args(["--threads", "1", "--seed", "1"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let plan = run(&mut Command::new(BINARY), &["--dry-run"]);
    assert_mentions(&plan, &["genes by", ". It ", "Time: roughly"]);
    let foretold = plan.split_once("Memory: about ").unwrap().1.split(' ').next().unwrap();
    let foretold: f64 = foretold.parse().unwrap();

    fs::remove_dir_all(folder.join("out")).ok();
    run(Command::new("time").args(["--format=%M", "--output=peak", BINARY]), &["--out", "out"]);
    let kibibytes: f64 = fs::read_to_string(folder.join("peak")).unwrap().trim().parse().unwrap();
    let peak = kibibytes * 1.024e-3;
    assert!(peak > 75.0, "{arguments} takes only {peak} MB");
    assert!((0.5..2.0).contains(&(foretold / peak)), "{arguments}: {foretold} MB for {peak}");
}

fn folder_with(files: &[(&str, String)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn digits(genes: usize, samples: usize) -> String {
    table(genes, samples, |i, j| 1 + (i * 7 + j * 3 + i * j % 11) % 9)
}

#[test]
fn of_the_factorisations() {
    let folder = folder_with(&[("m.tsv", digits(40_000, 450)), ("b.tsv", digits(50, 450))]);
    for analysis in ["standard-nmf", "biclustering", "sample-classification --prepare none"] {
        assert_foretold(folder.path(), &format!("{analysis} m.tsv --rank 1 {BRIEF}"));
    }
    assert_foretold(
        folder.path(),
        &format!("consensus-nmf m.tsv b.tsv --rank 2 --prepare none {BRIEF}"),
    );
}

#[test]
fn of_the_other_analyses() {
    let folder = folder_with(&[
        ("m.tsv", digits(50_000, 100)),
        ("narrow.tsv", planted(16_000, &[3; 8], 1)),
        ("classes.tsv", class_file(&[50, 50])),
    ]);
    for arguments in [
        "two-sided-test m.tsv --classes classes.tsv --input linear --permutations 20",
        "psmf m.tsv --factors 5 --restarts 1 --init random --max-iterations 2",
        "xmotif m.tsv --classes classes.tsv --number-iterations 5",
        "gfa narrow.tsv --chains 2 --sweeps 300",
    ] {
        assert_foretold(folder.path(), arguments);
    }
}

#[test]
fn of_programs_and_signatures() {
    let folder = folder_with(&[
        ("cells.tsv", digits(2000, 7000)),
        ("tumours.tsv", digits(2000, 2500)),
        ("many.tsv", digits(48, 80_000)),
        ("catalogue.tsv", digits(48, 2)),
    ]);
    assert_foretold(folder.path(), &format!("gene-programs cells.tsv --rank 2 {BRIEF}"));
    assert_foretold(folder.path(), &format!("signatures tumours.tsv --rank 2 {BRIEF}"));
    assert_foretold(
        folder.path(),
        "signature-assignment many.tsv --catalogue catalogue.tsv --bootstraps 0",
    );
}

#[test]
fn of_long_labels_packed_gene_sets_and_a_vast_empty_matrix() {
    let block = (0..2500).map(|at| format!("{} {} {}\n", at / 50 + 1, at % 50 + 1, 1 + at % 7));
    let banner = "%%MatrixMarket matrix coordinate real general\n250000 30000 2500\n";
    let folder = folder_with(&[
        ("m.tsv", digits(5000, 4)),
        ("long.tsv", digits(20_000, 4).replace("\ng", &format!("\n{}", "g".repeat(900)))),
        ("vast.mtx", banner.to_owned() + &String::from_iter(block)),
        ("lists.tsv", "g1\ta\ng2\ta\ng3\ta\n".to_owned()),
    ]);
    let packed = fs::File::create(folder.path().join("sets.gmt.gz")).unwrap();
    let mut packed = flate2::write::GzEncoder::new(packed, flate2::Compression::fast());
    for term in 0..5000 {
        let genes = String::from_iter((0..200).map(|at| format!("\tg{}", (term + 7 * at) % 5000)));
        writeln!(packed, "term{term}\t-{genes}").unwrap();
    }
    packed.finish().unwrap();

    assert_foretold(folder.path(), "enrichment m.tsv --clusters lists.tsv --gene-sets sets.gmt.gz");
    assert_foretold(folder.path(), "standard-nmf vast.mtx");
    assert_foretold(folder.path(), "standard-nmf long.tsv");
    fs::rename(folder.path().join("out"), folder.path().join("fit")).unwrap();
    assert_foretold(folder.path(), "projection long.tsv --basis fit");
}
