//! Waiting for jobs, finding them again, and copying them.

use std::process::Command;

use serde_json::json;

use super::{ENTER, MARKUP, SELECT_ALL, User};
use crate::access::{ADA, with_tokens};
use crate::json::{NONE, ending, fit, launch, upload};
use crate::support::data::{class_file, planted};
use crate::support::server::{ENDLESS, Server};
use crate::support::xml::Xml;
use crate::support::{BINARY, assert_mentions};

fn classify(user: &User, label: &str) {
    user.upload(MARKUP, &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.choose("sample-classification");
    user.attach("#option-classes", "known.tsv", &class_file(&[4, 4]));
    user.type_into("#option-label", label);
    user.type_into("#option-rank", &format!("2{ENTER}"));
    user.text(".answer");
}

#[test]
fn list_outlasts_a_restart_is_this_browsers_and_gives_a_basis() {
    let mut server = Server::start();
    let user = User::at(&server.url, true);
    classify(&user, MARKUP);
    user.click("#again");
    assert_eq!(user.text(".kept"), "known.tsv");
    assert!(user.find("[name=email]").is_none());
    user.click("#option-stop [value=never]");
    user.type_into("#option-maxIterations", &format!("{SELECT_ALL}10000000{ENTER}"));
    user.wait_for_text("title", &format!("% · {MARKUP}"));
    assert_mentions(&user.text("#options"), &["Max iterations10000000"]);
    user.look("running");
    server.kill();
    user.text("#unreachable:not([hidden])");
    server.start_again();
    user.open(&format!("{}/jobs", server.url));
    assert_mentions(
        &user.text("#jobs"),
        &[&format!("{MARKUP} (Sample Classification)finished{MARKUP}Classes: known.tsv")],
    );
    user.look("jobs");
    assert_mentions(&User::at(&format!("{}/jobs", server.url), false).text("main"), &["none yet"]);

    user.click("#jobs a");
    user.click("#cancel");
    user.wait_for_text("h1", "Cancel the job?");
    user.click(".danger");
    assert_mentions(&user.text("p.warnings"), &["cancelled"]);
    user.look("cancelled");
    user.click("#again");
    user.click("#others");
    user.choose("projection");
    assert_eq!(user.property("select[name=basis]", "length"), 2);
    user.click("select[name=basis] :last-child");
    user.look("basis");
    user.click("#run");
    assert_mentions(&user.text(".answer"), &["Projected 8"]);
}

#[test]
fn copied_commands_and_request_run_unedited_behind_a_token() {
    let (server, _tokens) = with_tokens(&[]);
    let user = User::at(&server.url.replace("://", &format!("://ada:{ADA}@")), true);
    user.open(&server.url);
    classify(&user, "first");
    let run = |command: &str| {
        let programs = std::path::Path::new(BINARY).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&user.folder).env("BIONMF_TOKEN", ADA);
        let output = shell.env("PATH", format!("{programs}:/usr/bin:/bin")).output().unwrap();
        assert!(output.status.success(), "{command}");
        String::from_utf8(output.stdout).unwrap()
    };
    let as_ada = format!("curl -sS -u ada:{ADA}");
    let table = run(&format!("{as_ada} {}", user.property("a[href$='k2/w.tsv']", "href")));
    assert!(table.starts_with("gene\tfactor1"));
    let repeating = user.text(".copyable ~ .copyable pre:not([id])");
    assert_eq!(run(&format!("{repeating} >&2 && cat results/k2/w.tsv")), table);
    let printed = run(&user.text("#command"));
    let address = printed.strip_prefix("Its result will be at ").unwrap();
    assert_mentions(&run(&format!("{as_ada} {address}")), &["Sample Classification"]);
    std::fs::write(user.folder.path().join("request"), user.text("#request")).unwrap();
    assert_mentions(
        &run(&format!("{as_ada} --data-binary @request {}/soap", server.url)),
        &["<jobId>"],
    );

    user.open(&format!("{}/jobs", server.url));
    assert_eq!(user.property("#jobs tbody", "childElementCount"), 3);
    user.click("#jobs a");
    user.text(".answer");
    assert_eq!(run(&format!("{as_ada} {}", user.property("a[href$='k2/w.tsv']", "href"))), table);
}

#[test]
fn mail_field_is_checked_and_kept_for_the_next_analysis() {
    let nobody = crate::support::free_port().to_string();
    let server = Server::start_with(&[
        "--smtp-host",
        "127.0.0.1",
        "--smtp-port",
        &nobody,
        "--mail-from",
        "lab@example.org",
        "--smtp-security",
        "none",
    ]);
    let user = User::at(&server.url, true);
    user.upload("m.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.choose("standard-nmf");
    user.type_into("#option-email", &format!("ada{ENTER}"));
    user.text("#option-email-error");
    user.type_into("#option-email", &format!("{SELECT_ALL}ada@example.org"));
    user.click("#others");
    user.choose("biclustering");
    assert_eq!(user.property("#option-email", "value"), "ada@example.org");
    user.click("#run");
    user.text(".answer");
}

#[test]
fn run_again_takes_a_parents_result_or_asks_for_what_never_came() {
    let server = Server::start_with(&["--jobs", "1"]);
    let matrix = upload(&server);
    let endless = server.begun(&matrix, ENDLESS);
    let barren = Xml::parse(&endless).text;
    let parent = launch(&server, fit(&matrix, ""));
    let cancelled = launch(&server, fit(&format!("{parent}/k2/w.tsv"), ""));
    let no_matrix = launch(&server, fit(&format!("{barren}/k2/w.tsv"), "my label"));
    let options = json!({ "basis": barren });
    let no_basis = launch(
        &server,
        json!({ "matrixId": matrix, "analysis": "projection", "options": options }),
    );
    server.api(&format!("POST /jobs/{cancelled}/cancel"), NONE);
    server.call("cancelJob", &endless);
    let user = User::at(&server.url, true);
    let run_again = |job: &str| {
        ending(&server, job);
        user.open(&format!("{}/jobs/{job}", server.url));
        user.click("#again");
        user.text("form.step");
    };

    run_again(&no_matrix);
    assert_mentions(&user.text(".error"), &["another job", "the matrix"]);
    user.look("no-matrix");
    user.upload("m.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    assert_eq!(user.property("#option-label", "value"), "my label");

    run_again(&no_basis);
    assert_mentions(&user.text(".error"), &["another job", "Basis"]);
    assert_eq!(user.property("[type=text][name=basis]", "value"), "");

    ending(&server, &parent);
    run_again(&cancelled);
    assert_mentions(&user.text("#input"), &["w.tsv: 60 genes by 2 samples"]);
}
