//! Sample Classification on the command line: known answers, planted structure and repeatability.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::data::{classes, golub, planted, right};
use crate::support::{BINARY, Run, Table, assert_mentions, in_repository, wait_for};

#[test]
fn golub_matches_the_published_classes_and_the_objectives_of_r() {
    let run = Run::done(&golub(), "sample-classification --prepare none --rank-max 5");
    let known =
        Table::parse(&fs::read_to_string(in_repository("examples/golub-classes.tsv")).unwrap());
    let subtypes = known.column("class");
    let lineages: Vec<&str> = subtypes.iter().map(|class| &class[..3]).collect();
    for (rank, classes) in [(2, &lineages), (3, &subtypes)] {
        let clusters = run.table(&format!("k{rank}/clusters.tsv"));
        assert_eq!(clusters.column("sample"), known.column("sample"));
        assert!(right(&clusters.column("cluster"), classes) >= 37, "rank {rank}");
    }

    // The best of 30 runs of `brunet` in R's NMF 0.25.
    let v = Table::parse(&golub()).matrix();
    for (at, published) in [16272326.0, 13806518.0, 12453723.0, 11338451.0].into_iter().enumerate()
    {
        let [w, h] = ["w", "h"].map(|name| run.table(&format!("k{}/{name}.tsv", at + 2)).matrix());
        let divergence = v.zip_map(&(w * h), |v, p| v * (v / p).ln() - v + p).sum();
        assert!((divergence / published - 1.0).abs() < 0.002, "rank {}: {divergence}", at + 2);
        let reported = run.summary()["ranks"][at]["objective"].as_f64().unwrap();
        assert!((reported / divergence - 1.0).abs() < 1e-6, "{reported}, not {divergence}");
    }
    assert!(run.table("ranks.tsv").numbers("cophenetic")[..3].iter().all(|&value| value > 0.99));
}

#[test]
fn planted_classes_get_their_true_rank() {
    for (seed, sizes) in
        [&[3, 3][..], &[3, 3], &[3, 3, 3], &[20, 6], &[8, 12, 5], &[7, 7, 7, 7], &[6; 5]]
            .iter()
            .enumerate()
    {
        let run = Run::done(&planted(500, sizes, seed as u64), "sample-classification");
        assert_eq!(
            run.summary()["recommendedRank"],
            sizes.len(),
            "{sizes:?}: {}",
            run.summary()["reason"]
        );
        let clusters = run.table(&format!("k{}/clusters.tsv", sizes.len()));
        assert_eq!(right(&clusters.column("cluster"), &classes(sizes)), clusters.rows.len());
    }
}

#[test]
fn more_samples_than_genes_are_classified_too() {
    let run = Run::done(&planted(60, &[50, 40, 30], 1), "sample-classification --rank-max 4");
    assert_eq!(run.summary()["recommendedRank"], 3);
    assert_eq!(
        right(&run.table("k3/clusters.tsv").column("cluster"), &classes(&[50, 40, 30])),
        120
    );
}

#[test]
fn noise_gets_no_rank() {
    for (seed, samples) in [6, 6, 6, 12, 60].into_iter().enumerate() {
        let run =
            Run::done(&planted(300, &[samples], seed as u64), "sample-classification --runs 10");
        assert_eq!(run.summary()["recommendedRank"], Value::Null, "{samples} samples, seed {seed}");
        assert_mentions(&run.stdout, &["No clear structure"]);
        assert_eq!(run.summary()["verdict"], "none");
        assert_eq!(run.summary()["options"]["rankMax"], (samples / 2).min(8));
    }
}

#[test]
fn tables_are_byte_identical_at_any_thread_count_and_split() {
    let matrix = planted(2500, &[4, 5], 1);
    let tables = |flags: &str| {
        Run::done(&matrix, &format!("sample-classification --seed 0 --runs 5 {flags}")).tables()
    };
    let alone = tables("--threads 1");
    assert_eq!(alone.len(), 2 + 3 * 9 + 1 + 10);
    for flags in ["--threads 3", "--threads 8", "--threads 3 --split blocks"] {
        assert!(tables(flags) == alone, "{flags}");
    }
    let rank_three: Vec<_> = tables("--rank 3")
        .into_iter()
        .filter(|(name, _)| name.starts_with("k3") && name != "k3/samples.tsv")
        .collect();
    assert!(rank_three.len() == 9 && rank_three.iter().all(|table| alone.contains(table)));
}

#[test]
fn each_instruction_set_finds_the_same_classes_and_is_recorded() {
    let matrix = planted(200, &[4, 5, 3], 2);
    for isa in bionmf::internals::Isa::available() {
        let run = Run::done(
            &matrix,
            &format!("sample-classification --rank 3 --runs 4 --instruction-set {}", isa.name()),
        );
        assert_eq!(run.summary()["options"]["instructionSet"], isa.name());
        assert_eq!(
            right(&run.table("k3/clusters.tsv").column("cluster"), &classes(&[4, 5, 3])),
            12
        );
    }
}

#[test]
fn report_stands_alone_and_each_figure_is_also_a_file() {
    let run = Run::done(&planted(100, &[4, 4], 1), "sample-classification --rank-max 3 --runs 4");
    let report = run.text("report.html");
    let sources: Vec<&str> = report.split(" src=\"").skip(1).collect();
    assert!(
        sources.len() == 8 && sources.iter().all(|source| source.starts_with("data:image/svg+xml"))
    );
    assert!(!report.contains("href=\"http") && !report.contains("<script src"));
    for figure in [
        "rank-stability",
        "rank-clusters",
        "k2/markers",
        "k2/samples",
        "k2/consensus",
        "k3/consensus",
    ] {
        roxmltree::Document::parse(&run.text(&format!("{figure}.svg"))).unwrap();
        assert!(fs::read(run.path(&format!("{figure}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn results_are_never_overwritten() {
    let run = Run::done(&planted(50, &[3, 3], 1), "sample-classification --runs 2");
    let before = run.text("summary.json");
    let arguments = ["run", "sample-classification", "m.tsv", "--out", "out"];
    let again = Command::new(BINARY).current_dir(&run.folder).args(arguments).output().unwrap();
    assert_eq!(again.status.code(), Some(2));
    assert_mentions(&String::from_utf8_lossy(&again.stderr), &["not empty", "--out"]);
    assert_eq!(run.text("summary.json"), before);
}

#[test]
fn long_run_shows_its_progress_and_ends_cleanly_when_interrupted() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = Command::new(BINARY);
    command.args([
        "run",
        "sample-classification",
        "--rank-max",
        "10",
        "--runs",
        "200",
        "--threads",
        "2",
    ]);
    command.arg(folder.path().join("m.tsv")).arg("--out").arg(folder.path().join("out"));
    fs::write(folder.path().join("m.tsv"), planted(1000, &[10, 10], 1)).unwrap();
    let mut child =
        command.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap();

    let shown = wait_for("the time left", || {
        fs::read_to_string(&log).ok().filter(|log| log.contains(" left"))
    });
    assert_mentions(&shown, &["of 1800 runs done, on 2 threads, about"]);
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let left =
        fs::read_dir(folder.path().join("out")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), [".bionmf-saved"]);
}

#[test]
fn inspect_says_what_was_understood() {
    let output = Command::new(BINARY)
        .args(["inspect", "--json"])
        .arg(in_repository("examples/golub.tsv"))
        .output();
    let found: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let counts =
        ["rows", "columns", "missing", "negative", "sum"].map(|name| found[name].as_f64().unwrap());
    assert_eq!(counts, [5000.0, 38.0, 0.0, 0.0, 65006387.0]);
    assert_eq!(
        (&found["rowNames"][0], &found["columnNames"][37]),
        (&"M12759_at".into(), &"AML_7".into())
    );
}
