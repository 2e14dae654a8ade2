//! From a file to a launch, in which nothing that was entered gets lost.

use std::fs;

use super::{ENTER, MARKUP, SELECT_ALL, User};
use crate::support::data::{class_file, example_file, golub, planted, table};
use crate::support::server::Server;
use crate::support::{assert_mentions, wait_for};

#[test]
fn errors_reloads_and_going_back_lose_nothing_and_leak_nothing() {
    let server = Server::start();
    for scripts in [true, false] {
        let user = User::at(&server.url, scripts);
        user.upload("m.tsv", &planted(60, &[4, 4], 1));
        user.type_into("#option-topGenes", "40");
        user.click("#continue");
        user.choose("two-sided-test");
        user.attach("#option-classes", "known.tsv", &class_file(&[4, 4]));
        user.type_into("#option-control", &format!("nobody{ENTER}"));
        assert_mentions(&user.text("#option-control-error"), &["nobody"]);
        user.press("refresh");
        assert_eq!(user.property("#option-control", "value"), "nobody");
        assert_eq!(user.text(".kept"), "known.tsv");

        user.click("#others");
        user.choose("psmf");
        user.click("#option-log2");
        user.go_to_step("preprocessing", "Is this your data?");
        user.press("refresh");
        assert_eq!(user.property("#option-topGenes", "value"), "40");
        assert_eq!(user.property("#option-log2", "checked"), false);
        user.press("back");
        user.wait_for_text("h1", "Probabilistic");
        assert_eq!(user.property("#option-log2", "checked"), true);

        user.click("#others");
        user.choose("standard-nmf");
        assert_eq!(user.text("#input"), "m.tsv: 60 genes by 8 samples. Top genes (40).");
        user.click("#run");
        user.text(".answer");
        assert_mentions(&user.text("main"), &["--top-genes 40"]);
        assert!(!user.text("main").contains("--log2"));
    }
}

#[test]
fn what_is_typed_or_attached_outlasts_a_reload_and_a_deleted_job() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.upload("m.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.choose("standard-nmf");
    user.attach("#option-geneSets", "sets.gmt", "one\t-\tx\ty\tz\n");
    user.type_into("#option-label", "my label");
    user.press("refresh");
    assert_eq!(user.property("#option-label", "value"), "my label");
    user.click("#run");
    assert_mentions(&user.text("#option-geneSets-error"), &["g1"]);
    let place = user.run(
        "return document.querySelector('.error').getBoundingClientRect().bottom / innerHeight",
    );
    assert!((0.0..1.0).contains(&place.as_f64().unwrap()));

    user.click(".kept input");
    let form = user.property("html", "baseURI");
    for deletes_uploads in [false, true] {
        user.click("#run");
        user.text(".answer");
        user.click("#delete summary");
        if deletes_uploads {
            user.click("[name=uploads]");
        }
        user.click(".danger");
        user.wait_for_text("h1", "deleted");
        user.open(form.as_str().unwrap());
    }
    assert_mentions(&user.text(".error"), &["no longer on the server"]);
    let uploads = fs::read_dir(server.data_dir().join("uploads")).unwrap().flatten();
    assert!(
        uploads
            .map(|file| fs::read(file.path()).unwrap())
            .all(|bytes| !bytes.windows(6).any(|window| window == b"\ts1\ts2"))
    );
    user.upload("new.tsv", &planted(50, &[4, 4], 1));
    user.click("#continue");
    assert_eq!(user.property("#option-label", "value"), "my label");
}

#[test]
fn step_2_describes_turns_and_thins_the_matrix_but_not_the_next_one() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.upload("m.csv", "gene,a,b,c\nw,1,2,30\nx,3,4,0\ny,0,6,7\nz,1,1,1\n");
    assert_mentions(
        &user.text("#overview"),
        &["counts", "from 0 to 30", "5 in \"a\" to 38 in \"c\""],
    );
    user.press("back");
    assert_eq!(user.text("#kept"), "m.csv");
    user.go_to_step("preprocessing", "Is this your data?");
    user.click("#turn");
    user.wait_for_text(".lead", "3 genes by 4 samples");
    assert_mentions(&user.text("thead"), &["wxyz"]);
    user.click("#samples summary");
    user.click("#samples [value=x]");
    user.click("#drop");
    user.wait_for_text(".lead", "3 genes by 3 samples");
    user.look("dropped");
    user.type_into("#option-dropSamples", &format!("{SELECT_ALL}nobody{ENTER}"));
    assert_mentions(&user.text("#samples .error"), &["nobody"]);

    user.go_to_step("data", "Your file");
    user.look("kept-file");
    let folder = user.folder.path().join("cells");
    fs::create_dir(&folder).unwrap();
    let matrix = "%%MatrixMarket matrix coordinate integer general\n3 2 2\n1 1 5\n3 2 4\n";
    for (name, text) in
        [("matrix.mtx", matrix), ("genes.tsv", "A\tA\nB\tB\nC\tC\n"), ("barcodes.tsv", "p\nq\n")]
    {
        fs::write(folder.join(name), text).unwrap();
    }
    user.drop_in(&folder);
    user.wait_for_text(".lead", "3 genes by 2 samples");
}

#[test]
fn further_matrices_are_read_with_options_that_were_set_later() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.upload("m.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.choose("consensus-nmf");
    let turned = (1..=8).map(|j| format!("s{j}\t{}\t{}\t{}\n", j, 9 - j, j % 3));
    user.attach(
        "#option-sources",
        "turned.tsv",
        &format!("sample\tp\tq\tr\n{}", String::from_iter(turned)),
    );
    user.click("#run");
    user.text(".error");
    user.click("details:has(#option-genesIn) summary");
    user.click("#option-genesIn [value=columns]");
    user.click("#run");
    user.text(".answer");
    assert_mentions(&user.text(".sortable[data-rows='63']"), &["goes with"]);
}

#[test]
fn bad_files_negative_values_and_markup_are_met_with_and_without_scripts() {
    let server = Server::start();
    let matrix = planted(60, &[4, 4], 1).replace("s1", MARKUP).replace("g1\t", "g1\t-");
    for scripts in [true, false] {
        let user = User::at(&server.url, scripts);
        user.upload(MARKUP, &format!("gene\ta\tb\nx\t1\t2\ny\t3\t{MARKUP}\nz\t5\t6\n"));
        assert_mentions(&user.text(".error"), &["line 3, column 3", MARKUP]);
        user.look("bad-file");
        // The same file, mended on disk.
        user.upload(MARKUP, &matrix);
        assert_mentions(&user.text("table"), &[MARKUP]);
        assert_mentions(&user.text("#steps h3"), &["1 negative value"]);
        user.click("#continue");
        user.choose("sample-classification");
        user.type_into("#option-rank", "two");
        user.click("#option-prepare [value=none]");
        user.click("#run");
        assert_mentions(&user.text("#option-rank-error"), &["\"two\"", "whole number"]);
        user.look("bad-option");
        user.type_into("#option-rank", &format!("{SELECT_ALL}2{ENTER}"));
        assert_mentions(&user.text("#makePositive-error"), &["is negative"]);
        user.look("negative");
        user.click("[value=subtract-min]");
        user.click("#continue");
        user.click("#run");
        user.text(".answer");
        assert_mentions(&user.text("main"), &[MARKUP, "Subtracted the least value"]);
        assert!(user.find("[onerror]").is_none());
        wait_for("the script", || {
            (user.find(".copyable button").is_some() == scripts).then_some(())
        });
    }
}

#[test]
fn what_only_the_values_show_is_refused_on_the_form_and_makes_no_job() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    let centred =
        table(60, 8, |gene, sample| ((gene * 37 + sample * 101) % 41) as f64 * 50.5 - 1000.0);
    user.upload("centred.tsv", &centred);
    user.click("#continue");
    user.choose("two-sided-test");
    user.attach("#option-classes", "known.tsv", &class_file(&[4, 4]));
    user.click("#run");
    assert_mentions(&user.text("#option-input-error"), &["cannot be told"]);
    user.click("#others");
    user.choose("sample-classification");
    user.click("#run");
    assert_mentions(&user.text("#option-input-error"), &["cannot be told"]);

    user.go_to_step("preprocessing", "Is this your data?");
    user.type_into("#option-topGenes", "20");
    user.click("#continue");
    user.click("#others");
    user.choose("standard-nmf");
    user.click("#run");
    assert_mentions(&user.text("#makePositive-error"), &["is negative"]);

    user.click("[value=subtract-min]");
    user.click("#continue");
    user.click("details:has(#option-instructionSet) summary");
    let absent = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    user.click(&format!("#option-instructionSet [value={absent}]"));
    user.click("#run");
    assert_mentions(&user.text("#option-instructionSet-error"), &[absent]);

    let golub = golub();
    user.go_to_step("data", "Your file");
    user.upload("golub.tsv", &golub);
    user.click("#continue");
    user.click("#others");
    user.choose("xmotif");
    user.attach("#option-classes", "golub-classes.tsv", &example_file("golub-classes.tsv"));
    let logs = golub.split_inclusive(['\t', '\n']).map(|cell| match cell.trim().parse::<f64>() {
        Ok(value) => cell.replace(cell.trim(), &format!("{:.2}", value.log2())),
        Err(_) => cell.to_owned(),
    });
    user.attach("#option-predict", "logs.tsv", &String::from_iter(logs));
    user.click("#run");
    assert_mentions(&user.text("#option-predict-error"), &["look like logarithms"]);
    assert_eq!(fs::read_dir(server.data_dir().join("jobs")).unwrap().count(), 0);
}

#[test]
fn every_example_opens_from_step_3_and_leaves_the_users_draft_alone() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.upload("mine.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.text("#standard-nmf");
    let step_3 = user.address();
    for analysis in bionmf::internals::ANALYSES {
        user.open(&step_3);
        assert_mentions(&user.text(".lead"), &["mine.tsv"]);
        user.click(&format!("#{} button", analysis.name));
        assert_eq!(user.text("#run"), format!("Run {}", analysis.title));
        assert!(!user.text("#input").contains("mine.tsv"));
    }
}

#[test]
fn centring_with_no_way_back_to_positive_values_is_refused_at_once() {
    let server = Server::start();
    let launch = crate::support::server::launch_fields(
        &server.upload(&planted(30, &[3, 3], 1)),
        "standardNmf",
        "normalise=centre",
    );
    assert_eq!(
        server.fault("launchAnalysis", &launch, "unsuitableData").get("detail/error/option"),
        "makePositive"
    );
}
