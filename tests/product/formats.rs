//! Files of the field in, and GCT and CLS out, through each door.

use std::fs;
use std::process::Command;

use base64::Engine;
use serde_json::Value;

use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{BINARY, Run, assert_mentions, in_repository};

fn inspect(path: &std::path::Path) -> Value {
    inspected(path, "").unwrap()
}

#[test]
fn ten_x_is_read_alike_as_a_folder_a_file_and_an_uploaded_zip() {
    let folder = tempfile::tempdir().unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [
        ("matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n3 2 2\n3 1 4\n1 2 5\n"),
        ("genes.tsv", "E1\tA\nE2\tB\nE3\tC\n"),
        ("barcodes.tsv", "AAC-1\nGGT-1\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, text.as_bytes()).unwrap();
    }
    let found = inspect(folder.path());
    assert_eq!(found, inspect(&folder.path().join("matrix.mtx")));
    assert_eq!(
        (&found["rowNames"][2], &found["sum"], &found["missing"]),
        (&"E3".into(), &9.0.into(), &0.into())
    );

    let (server, zip) = (Server::start(), zip.finish().unwrap().into_inner());
    let posted = server.post("/matrices?labelColumn=2", &[], &zip[..]).json();
    assert_eq!((&posted["format"], &posted["rowName"][2]), (&"10x".into(), &"C".into()));
    let sent = server.call(
        "uploadMatrix",
        &format!("<data>{}</data>", base64::prelude::BASE64_STANDARD.encode(&zip)),
    );
    assert_eq!((sent.get("rows"), sent.get("columnName")), ("3", "AAC-1"));
}

#[test]
fn written_gct_and_cls_read_back_with_their_labels() {
    let matrix = planted(60, &[4, 4], 1).replace("g7\t", "=1+1\t").replace("s2", "@s 2");
    let first =
        Run::done(&matrix, "sample-classification --prepare none --rank 2 --runs 3 --write-gct");
    assert!(
        first.text("k2/w.gct").starts_with("#1.2\n60\t2\nName\tDescription\tfactor1\tfactor2\n")
    );
    assert!(first.text("k2/w.gct").contains("\n'=1+1\tna\t"));
    assert_eq!(first.text("k2/clusters.cls"), "8 2 1\n# cluster1 cluster2\n0 0 0 0 1 1 1 1\n");
    assert_eq!(inspect(&first.path("k2/h.gct"))["columnNames"][1], "@s 2");

    for classes in ["k2/clusters.cls", "k2/clusters.tsv"] {
        let files = [("m.tsv", &*first.text("matrix.gct")), ("classes", &*first.text(classes))];
        let again = Run::attempt_with(
            &files,
            "sample-classification --rank 2 --runs 3 --prepare none --classes classes",
        )
        .succeeded();
        assert_eq!(again.text("k2/w.tsv"), first.text("k2/w.tsv"));
        assert_eq!(again.summary()["ranks"][0]["adjustedRand"], 1.0);
    }
}

pub fn anndata(action: &str, paths: &[&std::path::Path]) {
    let mut python = Command::new(in_repository("target/venv/bin/python"));
    python.arg(in_repository("tests/clients/anndata_files.py")).arg(action).args(paths);
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn anndata_writes_what_we_read_and_reads_what_we_write() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    anndata("write", &[folder.path()]);
    let bionmf = |arguments: &str| {
        let mut command = Command::new(BINARY);
        command.current_dir(folder.path()).args(arguments.split(' ')).output().unwrap()
    };
    let plain = inspect(&path("plain.tsv"));
    let server = Server::start();
    for layout in ["dense", "csr", "csc"] {
        for compression in ["None", "gzip", "lzf"] {
            let file = path(&format!("{layout}-{compression}.h5ad"));
            let found = inspect(&file);
            for key in ["sum", "rowNames", "columnNames"] {
                assert_eq!(found[key], plain[key], "{key} of {file:?}");
            }
            for (layer, times) in [("twice", 2.0), ("raw", 3.0)] {
                let output =
                    bionmf(&format!("inspect --json --layer {layer} {layout}-{compression}.h5ad"));
                let found: Value = serde_json::from_slice(&output.stdout).unwrap();
                assert_eq!(found["sum"], times * plain["sum"].as_f64().unwrap(), "{file:?}");
            }
            let posted = server.post("/matrices", &[], &fs::read(&file).unwrap()[..]).json();
            assert_eq!((&posted["format"], &posted["rowName"][2]), (&"h5ad".into(), &"g2".into()));
        }
    }
    let greedy = bionmf("inspect greedy.h5ad").stderr;
    assert!(String::from_utf8_lossy(&greedy).contains("larger than its values"));
    for name in ["link", "external", "virtual"] {
        let output = bionmf(&format!("inspect {name}.h5ad"));
        assert!(String::from_utf8_lossy(&output.stderr).starts_with("error: "), "{name}");
        assert!(output.stdout.is_empty(), "{name}");
    }

    for (matrix, out) in [("plain.tsv", "text"), ("csr-lzf.h5ad", "cells")] {
        let output = bionmf(&format!(
            "run standard-nmf {matrix} --rank 2 --seed 1 --classes csc-gzip.h5ad --write-h5ad \
             --out {out}"
        ));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let summary: Value =
        serde_json::from_slice(&fs::read(path("cells/summary.json")).unwrap()).unwrap();
    assert_eq!(summary["ranks"][0]["adjustedRand"], 1.0);
    // The first is stored cell by cell, and the second gene by gene.
    let [by_cell, by_gene] = ["csr", "csc"].map(|layout| {
        let job = format!("run gene-programs {layout}-None.h5ad --rank 2 --seed 1 --out {layout}");
        assert!(bionmf(&job).status.success(), "{layout}");
        ["h", "gene-scores"]
            .map(|table| fs::read(path(&format!("{layout}/k2/{table}.tsv"))).unwrap())
    });
    assert!(by_cell == by_gene);
    let [written, w, clusters] =
        ["cells/k2/factors.h5ad", "cells/k2/w.tsv", "text/k2/clusters.tsv"].map(path);
    anndata("check", &[&written, &w, &clusters]);
}

#[test]
fn cls_that_two_tools_read_in_opposite_ways_is_refused() {
    let matrix = planted(60, &[3, 3], 1);
    let files = [("m.tsv", &*matrix), ("c.cls", "6 2 1\n# MUT WT\n1 1 1 0 0 0\n")];
    let run = |more: &str| {
        Run::attempt_with(&files, &format!("standard-nmf --rank 2 --classes c.cls{more}"))
    };
    run("").assert_refused(&["GSEA", "GenePattern", "--cls-labels"]);
    for (reading, class) in [("index", "WT"), ("order", "MUT")] {
        let clusters = run(&format!(" --cls-labels {reading}")).succeeded().text("k2/clusters.tsv");
        assert!(clusters.lines().nth(1).unwrap().contains(class), "{clusters}");
    }
}

#[test]
fn kallistos_own_hdf5_files_are_not_taken_for_cells() {
    let folder = tempfile::tempdir().unwrap();
    for (sample, count) in [("a", 3), ("b", 4)] {
        let sample_folder = folder.path().join(sample);
        std::fs::create_dir(&sample_folder).unwrap();
        let table = format!(
            "target_id\tlength\teff_length\test_counts\ttpm\nt1\t900\t750\t{count}\t1.5\nt2\t800\t650\t10\t2.5\n"
        );
        std::fs::write(sample_folder.join("abundance.tsv"), table).unwrap();
        std::fs::write(sample_folder.join("abundance.h5"), b"\x89HDF\r\n\x1a\n").unwrap();
    }
    assert_eq!(inspect(folder.path())["sum"], 27.0);
}

/// Gives what `inspect` printed, or else its refusal.
fn inspected(path: &std::path::Path, flags: &str) -> Result<Value, String> {
    let mut command = Command::new(BINARY);
    let output = command
        .args(["inspect", "--json"])
        .arg(path)
        .args(flags.split_whitespace())
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8(output.stderr).unwrap())
}

fn inspected_text(text: &str) -> Result<Value, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    inspected(file.path(), "")
}

#[test]
fn sound_hdf5_is_read_or_named_and_never_called_damaged() {
    let folder = tempfile::tempdir().unwrap();
    anndata("others", &[folder.path()]);
    let read = |name: &str, flags| inspected(&folder.path().join(name), flags);
    for (name, flags, sum) in [
        ("cells.loom", "", 37.0),
        ("cells.loom", "--layer twice", 74.0),
        ("names-only.h5", "", 37.0),
        ("half.h5ad", "", 37.0),
        ("half.h5ad", "--genes-in columns", 37.0),
        ("turned.h5ad", "--genes-in columns", 37.0),
        ("one-chunk.h5ad", "", 37.0),
    ] {
        let found = read(name, flags).unwrap();
        assert_eq!((&found["rowNames"][1], &found["sum"]), (&"Cd4".into(), &sum.into()), "{name}");
    }
    for (name, format) in [("zstd.h5ad", "zstd"), ("m.h5mu", "MuData"), ("cells.zarr", "Zarr")] {
        let refusal = read(name, "").unwrap_err();
        let (_, message) = refusal.split_once(name).unwrap();
        assert!(
            message.contains(format) && message.contains("save") && !message.contains("damaged"),
            "{message}"
        );
    }
}

#[test]
fn samples_in_ten_xs_two_formats_are_joined_and_another_matrix_is_named() {
    let (others, study) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    anndata("others", &[others.path()]);
    for (from, to) in
        [("names-only.h5", "b_filtered_feature_bc_matrix.h5"), ("half.h5ad", "all.h5ad")]
    {
        fs::copy(others.path().join(from), study.path().join(to)).unwrap();
    }
    for (name, text) in [
        ("a_matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n3 1 1\n2 1 5\n"),
        ("a_genes.tsv", "Actb\nCd4\nXist\n"),
        ("a_barcodes.tsv", "c1\n"),
    ] {
        fs::write(study.path().join(name), text).unwrap();
    }
    let found = inspect(study.path());
    assert_eq!(found["columnNames"], serde_json::json!(["a_c1", "b_c1", "b_c2"]));
    assert_eq!(found["sum"], 42.0);
    assert_mentions(&found["warnings"].to_string(), &["Passed over", "all.h5ad"]);
}

#[test]
fn soft_files_of_a_dataset_and_of_a_series_give_the_same_matrix() {
    let dataset = "^DATABASE = Geo\n^DATASET = GDS1\n#ID_REF = id\n!dataset_table_begin\n\
                   ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGene ID\np1\tA\t1.5\t2\t7157\np2\tB\t3\tnull\t1\n!dataset_table_end\n";
    let sample = |name, [a, b]: [&str; 2]| {
        format!(
            "^SAMPLE = {name}\n!sample_table_begin\nID_REF\tCALL\tVALUE\np1\tP\t{a}\np2\tA\t{b}\n!sample_table_end\n"
        )
    };
    let platform =
        "^PLATFORM = GPL1\n!platform_table_begin\nID\tLENGTH\np1\t900\n!platform_table_end\n";
    let series = [platform, &sample("GSM1", ["1.5", "3"]), &sample("GSM2", ["2", ""])].concat();
    for text in [dataset, &series] {
        let found = inspected_text(text).unwrap();
        let facts = serde_json::json!([
            found["columnNames"],
            found["rowNames"],
            found["sum"],
            found["missing"]
        ]);
        assert_eq!(facts, serde_json::json!([["GSM1", "GSM2"], ["p1", "p2"], 6.5, 1]));
        assert_mentions(&inspected_text(&text[..text.len() - 20]).unwrap_err(), &["cut short"]);
    }
    assert_mentions(&inspected_text(platform).unwrap_err(), &["no table of values"]);
}

#[test]
fn annotations_after_the_samples_may_be_trimmed_in_any_line() {
    let line = |i: usize| {
        format!(
            "P{i}\t{}\t{}\t{}\n",
            i + 1,
            i + 2,
            if i == 1 || i > 600 { "3" } else { "3\tnote\t+" }
        )
    };
    let text = format!(
        "Protein IDs\ta\tb\tc\tFasta headers\tReverse\n{}",
        String::from_iter((0..700).map(line))
    );
    let found = inspected_text(&text).unwrap();
    assert_eq!([&found["rows"], &found["columns"], &found["missing"]], [700, 3, 0]);
    assert_mentions(&inspected_text(&(text + "P700\t1\t2\n")).unwrap_err(), &["line 702"]);
}

#[test]
fn what_is_no_sample_among_their_files_is_named_and_not_joined() {
    let folder = tempfile::tempdir().unwrap();
    let mut tar = tar::Builder::new(fs::File::create(folder.path().join("all.tar")).unwrap());
    let values =
        |scale: usize| String::from_iter((1..=20).map(|i| format!("g{i}\t{}\n", scale * i)));
    let list = String::from_iter((1..=20).map(|i| format!("g{i}\n")));
    let others = [
        ("empty.txt", String::new()),
        ("genes.txt", list),
        ("gene_lengths.txt", values(900)),
        ("sizes.txt", format!("gene\tlength\n{}", values(900))),
    ];
    for (name, text) in [("a.txt", values(1)), ("b.txt", values(2))].iter().chain(&others) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    tar.append_link(&mut link, "c.txt", "a.txt").unwrap();
    tar.finish().unwrap();
    let found = inspect(&folder.path().join("all.tar"));
    assert_eq!(found["columnNames"], serde_json::json!(["a", "b"]));
    assert_mentions(
        &found["warnings"].to_string(),
        &["c.txt", "empty.txt", "genes.txt", "gene_lengths.txt", "sizes.txt"],
    );
}

#[test]
fn small_table_of_samples_is_noticed_by_its_corner_and_its_symbols() {
    let looks_turned =
        |text| inspected_text(text).unwrap()["warnings"].to_string().contains("transposed");
    assert!(looks_turned("sample\tTP53\tMYC\tESR1\nm1\t1\t2\t3\nm2\t4\t5\t6\n"));
    assert!(!looks_turned("sample\tMCF7\tHELA\tK562\nTP53\t1\t2\t3\nMYC\t4\t5\t6\n"));
    assert!(!looks_turned("probe\tMCF7\tHELA\tK562\ncg1\t1\t2\t3\ncg2\t4\t5\t6\n"));
}
