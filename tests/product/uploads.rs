//! Uploads: both ways in, their limits, and what they leave on disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::support::assert_mentions;
use crate::support::data::planted;
use crate::support::server::{SOAP_11, Server, envelope, launch_fields};
use crate::support::xml::Xml;

fn stored_files(server: &Server) -> usize {
    ["uploads", "scratch"]
        .iter()
        .map(|name| fs::read_dir(server.data_dir().join(name)).unwrap().count())
        .sum()
}

#[test]
fn text_data_and_plain_post_say_what_was_understood() {
    let (server, matrix) = (Server::start(), "\ts1\ts1\r\ncafé\t1.5\tNA\r\ng2\t-2\t3\r\n");
    for field in [
        format!("<text>{matrix}</text>"),
        format!("<data>{}</data>", BASE64_STANDARD.encode(matrix)),
    ] {
        let found = server.call("uploadMatrix", &field);
        assert_eq!(
            ["rows", "columns", "missing", "negative", "format"].map(|name| found.get(name)),
            ["2", "2", "1", "1", "tab-separated"]
        );
        assert_mentions(found.get("warning"), &["\"s1\""]);
        assert_eq!(uuid::Uuid::parse_str(found.get("matrixId")).unwrap().get_version_num(), 4);
    }
    let found = server.post("/matrices", &[], matrix).json();
    assert_eq!(
        json!([found["rows"], found["missing"], found["warning"].as_array().unwrap().len()]),
        json!([2, 1, 1])
    );
}

#[test]
fn read_options_settle_an_ambiguous_file() {
    let (server, matrix) = (Server::start(), "Locus\ts1\ts2\n11\t1\t2\n12\t2\t3\n");
    let fault = server.fault("uploadMatrix", &format!("<text>{matrix}</text>"), "ambiguousFile");
    assert_eq!(fault.get("detail/error/option"), "rowLabels");
    let settled =
        format!("<text>{matrix}</text><readOptions><rowLabels>1</rowLabels></readOptions>");
    assert_eq!(server.call("uploadMatrix", &settled).get("columns"), "2");
    assert_eq!(server.post("/matrices?rowLabels=false", &[], matrix).json()["columns"], 3);
    assert_eq!(
        server.post("/matrices?rowLabel=false", &[], matrix).json()["code"],
        "unknownOption"
    );
}

#[test]
fn bad_cell_early_in_a_large_upload_is_named_and_leaves_nothing() {
    let server = Server::start();
    let matrix = format!("gene\ta\tb\ng1\t1\t2\ng2\t3\tx\n{}", "g\t5\t6\n".repeat(3_000_000));
    let response = server.post("/matrices?name=my%20data.tsv", &[], matrix);
    let error = response.json();
    assert_eq!(
        json!([response.status, error["code"], error["row"], error["column"]]),
        json!([400, "badFile", 3, 3])
    );
    assert_mentions(error["message"].as_str().unwrap(), &["my data.tsv: line 3, column 3"]);
    server.fault("uploadMatrix", "<data>gene\ta\n?</data>", "badRequest");
    server.fault("uploadMatrix", "<text>1</text><data>MQ==</data>", "badRequest");
    assert_eq!(stored_files(&server), 0);
}

#[test]
fn upload_that_breaks_off_is_not_stored() {
    let server = Server::start();
    let response = server.exchange(
        "POST /matrices HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n1\t2\n3\t4\n",
    );
    assert_mentions(&response, &["400", "broke off"]);
    assert_eq!(stored_files(&server), 0);
}

#[test]
fn size_limit_holds_just_over_and_not_just_under() {
    let server = Server::start_with(&["--max-upload-mb", "1"]);
    let matrix = "1\t2\n".repeat(250_000);
    assert_eq!(server.post("/matrices", &[], &matrix).status, 200);
    let over = matrix.clone() + "\n";
    assert_eq!(server.post("/matrices", &[], &over).status, 413);
    let chunked = server.post("/matrices", &[], ureq::SendBody::from_reader(&mut over.as_bytes()));
    assert_mentions(&chunked.text(), &["limitExceeded", "1 MB"]);
    server.fault("uploadMatrix", &format!("<text>{matrix}</text>"), "limitExceeded");

    let announced = "POST /matrices HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9000000000\r\n\r\n";
    assert!(server.exchange(announced).starts_with("HTTP/1.1 413"));
    assert_eq!(stored_files(&server), 1);
}

#[test]
fn server_never_holds_a_whole_matrix() {
    let server = Server::start();
    let matrix = format!("{}\n", ["7"; 1000].join("\t")).repeat(24_000);
    for field in [
        format!("<text>{matrix}</text>"),
        format!("<text><![CDATA[{matrix}]]></text>"),
        format!("<data>{}</data>", BASE64_STANDARD.encode(&matrix)),
    ] {
        let reply = Xml::parse(
            &server.post("/soap", &[], envelope(SOAP_11, "uploadMatrix", &field)).text(),
        );
        assert_eq!(reply.get("Body/uploadMatrixResponse/result/rows"), "24000");
    }
    assert_eq!(server.post("/matrices", &[], &matrix).status, 200);
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let peak_kb: usize =
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak_kb * 1024 < matrix.len(), "{peak_kb} kB, for 48 MB of text and 96 MB of values");
}

#[test]
fn deleted_upload_is_gone_but_its_job_finishes() {
    let server = Server::start();
    let id = server.upload(&planted(50, &[3, 3], 1));
    let job = server.launch(&id, "sampleClassification", "runs=2");
    let file = server.call("uploadFile", "<name>classes.tsv</name><text>s1\tA\n</text>");
    for id in [&id, file.get("fileId")] {
        assert_eq!(server.call("deleteUpload", &format!("<id>{id}</id>")).get("id"), id);
        server.fault("deleteUpload", &format!("<id>{id}</id>"), "notFound");
    }
    server.fault("launchAnalysis", &launch_fields(&id, "sampleClassification", ""), "notFound");
    server.wait_until(&job, "finished");
    assert_eq!(stored_files(&server), 0);
}

#[test]
fn data_folder_is_private_and_no_id_is_written_down() {
    let server = Server::start();
    let matrix_id = server.upload(&planted(50, &[3, 3], 1));
    let job = server.launch(&matrix_id, "sampleClassification", "runs=2 rank=2");
    server.wait_until(&job, "finished");
    let mut written = server.log();
    for entry in walkdir::WalkDir::new(server.data_dir()).into_iter().map(Result::unwrap) {
        assert_eq!(
            fs::metadata(entry.path()).unwrap().permissions().mode() & 0o077,
            0,
            "{entry:?}"
        );
        written += &entry.path().display().to_string();
        written += &String::from_utf8_lossy(&fs::read(entry.path()).unwrap_or_default());
    }
    assert!(
        written.contains("summary.json")
            && !written.contains(&matrix_id)
            && !written.contains(&Xml::parse(&job).text)
    );
}
