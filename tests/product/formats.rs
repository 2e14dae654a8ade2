//! Files of the field in, and GCT and CLS out, through each door.

use std::fs;
use std::process::Command;

use base64::Engine;
use serde_json::Value;

use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{BINARY, Run};

fn inspect(path: &std::path::Path) -> Value {
    let output = Command::new(BINARY).args(["inspect", "--json"]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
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
    let first = Run::done(&matrix, "sample-classification --rank 2 --runs 3 --write-gct");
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
