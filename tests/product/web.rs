//! The pages, in a real browser.

use std::fs;
use std::process::Command;

use crate::access::{ADA, with_tokens};
use crate::support::browser::Browser;
use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{BINARY, assert_mentions, wait_for};

const ENTER: &str = "\u{e007}";
const RUN: &str = "#sample-classification .primary";
const MARKUP: &str = "<img src=x onerror=alert(1)>'$(x)&amp;";

#[test]
fn example_goes_through_three_steps_to_a_map_and_a_download() {
    let (server, browser) = (Server::start(), Browser::start(true));
    browser.open(&server.url);
    browser.look("data");
    browser.click("#example");
    assert_mentions(&browser.text("table"), &["M12759_at", "ALL_19769_B-cell"]);
    browser.look("preprocessing");
    browser.click("#continue");
    browser.text("#sample-classification");
    browser.look("analyses");
    browser.click("#sample-classification summary");
    assert!(browser.find("[name=email]").is_none());
    browser.type_into("#sample-classification-rankMax", "three");
    browser.click(RUN);
    assert_mentions(
        &browser.text("#sample-classification-rankMax + .error"),
        &["\"three\"", "whole number"],
    );
    assert_eq!(browser.property("#sample-classification-rankMax", "value"), "three");
    browser.look("bad-option");
    browser.type_into("#sample-classification-rankMax", &format!("\u{e009}a\u{e000}3{ENTER}"));
    assert_mentions(&browser.text(".answer"), &["3 classes"]);
    assert!(browser.property("img[alt*='onsensus']", "naturalWidth").as_u64() > Some(100));
    assert_mentions(&browser.text("main"), &["37 of 38 samples with a known class"]);
    browser.look("results");
    browser.click("#zip");
    let zip = wait_for("the zip", || {
        zip::ZipArchive::new(
            fs::File::open(browser.downloads.path().join("golub-sample-classification.zip"))
                .ok()?,
        )
        .ok()
    });
    assert!(zip.index_for_name("golub-sample-classification/k3/consensus.png").is_some());

    browser.click("#again");
    assert_eq!(browser.property("#sample-classification-rankMax", "value"), "3");
    assert_eq!(browser.text("#sample-classification .kept"), "golub-classes.tsv");
    browser.type_into("#sample-classification-runs", &format!("00{ENTER}"));
    wait_for("progress", || browser.text("#status").contains("of 6000 runs done").then_some(()));
    browser.look("running");
    browser.click("#cancel");
    assert_mentions(&browser.text("p.warnings"), &["cancelled"]);
    browser.click("#delete summary");
    browser.look("cancelled");
    browser.click(".danger");
    wait_for("the job to go", || browser.text("h1").contains("deleted").then_some(()));
    assert_eq!(fs::read_dir(server.data_dir().join("uploads")).unwrap().count(), 0);
    browser.open(&format!("{}/service", server.url));
    assert_mentions(&browser.text("main"), &["launchAnalysis", "classify.pl", "/soap?wsdl"]);
    browser.look("service");
}

#[test]
fn bad_files_negative_values_and_markup_are_met_with_and_without_scripts() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let file = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let matrix = planted(60, &[4, 4], 1).replace("s1", MARKUP).replace("g1\t", "g1\t-");
    for scripts in [true, false] {
        let browser = Browser::start(scripts);
        browser.open(&server.url);
        browser.type_into(
            "#file",
            &file("bad.tsv", &format!("gene\ta\tb\nx\t1\t2\ny\t3\t{MARKUP}\nz\t5\t6\n")),
        );
        browser.type_into(".primary", ENTER);
        assert_mentions(&browser.text("#file-error"), &["bad.tsv: line 3, column 3", MARKUP]);
        browser.look("bad-file");

        browser.open(&server.url);
        browser.type_into("#file", &file(MARKUP, &matrix));
        browser.click(".primary");
        assert_mentions(&browser.text("table"), &[MARKUP]);
        assert_mentions(&browser.text("h2"), &["1 negative value"]);
        browser.click("#continue");
        browser.type_into("#sample-classification summary", ENTER);
        browser.type_into("#sample-classification-rank", "2");
        browser.click("#sample-classification-prepare [value=none]");
        browser
            .type_into("#sample-classification-classes", &file("known.csv", "s2,a\ns3,a\ns7,b\n"));
        browser.click(RUN);
        assert_mentions(&browser.text("#makePositive-error"), &["is negative"]);
        browser.look("negative");
        browser.click("[value=subtract-min]");
        browser.click("#continue");
        browser.click(RUN);
        browser.text(".answer");
        assert_mentions(
            &browser.text("main"),
            &[MARKUP, "known.csv", "Subtracted the least value"],
        );
        assert!(browser.find("[onerror]").is_none());
        assert_eq!(browser.find(".copyable button").is_some(), scripts);

        let command = browser.text("#command").replacen("bionmf", BINARY, 1);
        fs::remove_dir_all(folder.path().join("results")).ok();
        assert!(
            Command::new("sh")
                .args(["-c", &command])
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success(),
            "{command}"
        );
        let address = browser.property("a[href$='k2/w.tsv']", "pathname");
        assert_eq!(
            fs::read_to_string(folder.path().join("results/k2/w.tsv")).unwrap(),
            server.get(address.as_str().unwrap()).text()
        );
        let classes = server.call("uploadFile", "<text>s2,a</text>");
        let request = browser
            .text("#request")
            .replace("MATRIX-ID", &server.upload(&matrix))
            .replace("FILE-ID", classes.get("fileId"));
        assert_mentions(&server.post("/soap", &[], request).text(), &["<jobId>"]);
    }
}

#[test]
fn job_with_only_report_html_shows_it_in_a_frame_behind_a_token() {
    let (mut server, _tokens) = with_tokens(&[]);
    let ids = server.restore("data-format-1.zip");
    let browser = Browser::start(true);
    browser.open(&server.url.replace("://", &format!("://ada:{ADA}@")));
    browser.open(&format!("{}/jobs/{}", server.url, ids["finished"].as_str().unwrap()));
    browser.look("framed-report");
    browser.enter_frame();
    assert_mentions(&browser.text("main"), &["known class", "gives the same tables again"]);
    assert!(browser.property("img[alt*='onsensus']", "naturalWidth").as_u64() > Some(100));
}

#[test]
fn pages_have_a_policy_and_forms_of_no_origin_need_the_key() {
    let server = Server::start();
    let page = server.get("/");
    assert_mentions(
        page.headers["content-security-policy"].to_str().unwrap(),
        &["default-src 'none'", "frame-ancestors 'none'"],
    );
    assert_eq!(page.headers["referrer-policy"], "no-referrer");
    let text = page.text();
    let key = &text.split_once("/example?form=").unwrap().1[..32];
    let status = |path: &str, origin| server.post(path, &[("Origin", origin)], "").status;
    let own = format!("/example?form={key}");
    assert_eq!(
        [
            status(&own, "null"),
            status("/example?form=0", "null"),
            status(&own, "http://example.org")
        ],
        [303, 403, 403]
    );
    let endless = server.post(
        "/upload",
        &[("Content-Type", "multipart/form-data; boundary=b")],
        "x".repeat(3 << 20),
    );
    assert_eq!(endless.status, 413);
}

#[test]
fn field_that_is_not_touched_sends_its_default_or_nothing() {
    let (server, browser) = (Server::start(), Browser::start(true));
    browser.open(&format!(
        "{}/analysis?matrix={}",
        server.url,
        server.upload(&planted(30, &[3, 3], 1))
    ));
    for analysis in bionmf::internals::ANALYSES {
        for option in analysis
            .declarations()
            .iter()
            .filter(|option| matches!(option.kind, bionmf::internals::Kind::Choice(_)))
        {
            let field = format!("#{}-{}", analysis.name, option.name);
            if option.section != bionmf::internals::Section::Preprocessing {
                assert_eq!(
                    browser.property(&field, "value"),
                    option.default.as_ref().map_or(String::new(), ToString::to_string),
                    "{field}"
                );
            }
        }
    }
}
