//! Reading and exploring a result, on the page and in `report.html`.

use std::fs;

use super::{SELECT_ALL, User};
use crate::support::data::{class_file, planted};
use crate::support::server::Server;
use crate::support::{Run, assert_mentions, wait_for};

const GENES: &str = ".sortable:has(a[href='#term-specificity'])";

#[test]
fn example_goes_through_three_steps_to_its_markers_and_a_download() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.look("data");
    user.click("#example");
    assert_mentions(&user.text("table"), &["M12759_at", "ALL_19769_B-cell"]);
    user.look("preprocessing");
    user.click("#continue");
    user.text("#sample-classification");
    user.look("analyses");
    user.choose("sample-classification");
    user.look("form");
    user.click("#run");
    assert_mentions(&user.text(".answer"), &["3 classes"]);
    assert_mentions(&user.text("main"), &["37 of 38 samples with a known class"]);
    assert!(user.property(".opening img", "naturalWidth").as_u64() > Some(100));
    user.look("results");

    let is_shown = |rank: usize| {
        user.property(&format!("#rank-{rank} + label + section"), "offsetHeight") != 0
    };
    assert_eq!([2, 3].map(is_shown), [false, true]);
    user.click("[for=rank-2]");
    assert_eq!([2, 3].map(is_shown), [true, false]);
    user.click(".opening .enlarge");
    user.click("dialog[open] button");

    let markers = user.property("a[href$='k3/markers.tsv']", "pathname");
    let markers = server.get(markers.as_str().unwrap()).text();
    let shown =
        user.text("#rank-3 + label + section .sortable:has([href='#term-marker']) td:nth-child(2)");
    assert!(shown.split(", ").all(|gene| markers.contains(&format!("\n1\t{gene}\t"))), "{shown}");

    user.click("#zip");
    let path = user.downloads.path().join("golub-sample-classification.zip");
    let zip = wait_for("the zip", || zip::ZipArchive::new(fs::File::open(&path).ok()?).ok());
    assert!(zip.index_for_name("golub-sample-classification/k3/consensus.png").is_some());
    for page in ["service", "guide"] {
        user.open(&format!("{}/{page}", server.url));
        user.look(page);
    }
}

#[test]
fn any_gene_or_sample_is_found_and_sorted_in_a_report_on_disk() {
    let run = Run::done(&planted(400, &[130, 130], 1), "standard-nmf --rank 2 --runs 2");
    let user = User::at(&format!("file://{}", run.path("report.html").display()), true);
    for (table, name) in [(GENES, "g40"), (&format!("{GENES} + .sortable"), "s259")] {
        user.type_into(&format!("{table} input"), &name.to_uppercase());
        wait_for(name, || (user.text(&format!("{table} td")) == name).then_some(()));
    }
    assert_eq!(user.text(&format!("{GENES} .count")), "Found 2 among 400 rows.");
    user.type_into(&format!("{GENES} input"), &format!("{SELECT_ALL}\u{e003}"));
    for first in ["g1", "g400"] {
        user.click(&format!("{GENES} .sort"));
        wait_for(first, || (user.text(&format!("{GENES} td")) == first).then_some(()));
    }
}

#[test]
fn gene_that_was_not_tested_is_found_too() {
    let matrix = planted(60, &[4, 4], 1) + "flat" + &"\t7".repeat(8) + "\n";
    let files = [("m.tsv", &*matrix), ("classes.tsv", &class_file(&[4, 4]))];
    let run = Run::attempt_with(&files, "two-sided-test --classes classes.tsv").succeeded();
    let user = User::at(&format!("file://{}", run.path("report.html").display()), true);
    let table = "#part-3 + .sortable";
    user.type_into(&format!("{table} input"), "flat");
    user.wait_for_text(&format!("{table} tbody tr"), "not tested");
    assert_mentions(&user.text(&format!("{table} + .sortable tbody tr")), &["s1", "class1"]);
}

#[test]
fn every_analysis_has_an_example_that_runs_untouched_with_no_warning() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    for analysis in bionmf::internals::ANALYSES {
        user.open(&format!("{}/guide", server.url));
        user.click(&format!("#{} button", analysis.name));
        user.click("#run");
        user.text(".answer, [role=alert]:not([hidden])");
        user.look(analysis.name);
        let faults = "return [...document.querySelectorAll('.error, .warnings, .files div:has(dd:empty)')].map((node) => node.textContent)";
        assert_eq!(user.run(faults), serde_json::json!([]), "{}", analysis.name);
        if analysis.name == "gfa" {
            assert!(user.property("html", "scrollHeight").as_u64() < Some(7000));
            assert_mentions(&user.text(".sortable[data-rows='5000']"), &["leading component"]);
        }
        if analysis.name == "biclustering" {
            assert_mentions(&user.text("main"), &["samplebicluster at rank 3"]);
        }
        if analysis.name == "psmf" {
            assert_mentions(&user.text(".sortable[data-rows='450']"), &["its highest factor"]);
        }
        // Projection has no figure.
        assert_eq!(user.find(".opening figure").is_some(), user.find("figure").is_some());
    }
}
