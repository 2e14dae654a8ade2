//! Everyday jobs, each with JavaScript on and off.

use std::fs;

use serde_json::json;

use super::{ENTER, SELECT_ALL, User};
use crate::formats::anndata;
use crate::support::data::{example_file, planted, workbook};
use crate::support::server::Server;
use crate::support::{Run, assert_mentions, free_port, wait_for};

fn with_and_without_scripts(flags: &[&str], walk: impl Fn(&Server, &User)) {
    for has_scripts in [true, false] {
        let server = Server::start_with(flags);
        walk(&server, &User::at(&server.url, has_scripts));
    }
}

fn sheet() -> String {
    let line = |j: usize| {
        format!("s{}\t{}\t{}\t{}\n", j + 1, ["WT", "KO"][j / 6], ["x", "y"][j % 2], 30 + j * j % 13)
    };
    format!("sample\tstrain\tlab\tage\n{}", String::from_iter((0..12).map(line)))
}

impl User {
    fn go_to_form(&self, analysis: &str) {
        self.click("#continue");
        self.choose(analysis);
    }

    fn texts(&self, selector: &str) -> Vec<String> {
        let script = format!(
            "return [...document.querySelectorAll({selector:?})].map((node) => node.textContent)"
        );
        serde_json::from_value(self.run(&script)).unwrap()
    }
}

#[test]
fn step_2_speaks_of_cells_and_mutations_and_turns_an_h5ad() {
    with_and_without_scripts(&[], |server, user| {
        let cells = String::from_iter(
            (0..3).map(|j| format!("\tAAACCTGAGAAACC{}-1", ["AT", "GC", "TA"][j])),
        );
        let cells = format!("gene{cells}\ng1\t0\t12\t3\ng2\t5\t0\t1\n");
        for (text, advice) in
            [(cells, "Gene Programs"), (example_file("mutations.tsv"), "Signature Assignment")]
        {
            user.upload("m.tsv", &text);
            assert_mentions(&user.text("#advice"), &[advice]);
            let shown = user.property("main", "innerText").to_string();
            assert!(!shown.contains("Sample Classification") && !shown.contains("CPM"), "{shown}");
            user.look("step-2-mutations");
            user.open(&server.url);
        }
        anndata("others", &[user.folder.path()]);
        user.upload_saved("#file", "turned.h5ad");
        user.wait_for_text(".lead", "2 genes by 3 samples");
        user.click("#turn");
        user.wait_for_text(".lead", "3 genes by 2 samples");
    });
}

#[test]
fn columns_are_picked_from_lists_and_the_sheet_goes_along_to_other_analyses() {
    with_and_without_scripts(&[], |_, user| {
        user.upload("m.tsv", &planted(80, &[6, 6], 1));
        user.go_to_form("two-sided-test");
        user.attach("#option-classes", "mice.tsv", &sheet());
        if !user.has_scripts {
            user.click("#list-columns");
        }
        user.click("#option-classColumn [value=strain]");
        user.click("#option-blockColumn [value=lab]");
        user.click("#option-covariates [value=age]");
        assert_eq!(user.texts("#option-blockColumn option"), ["not set", "strain", "lab", "age"]);
        user.look("columns");
        for analysis in ["enrichment", "xmotif"] {
            user.click("#others");
            user.choose(analysis);
        }
        assert_eq!(user.text(".kept"), "mice.tsv");
        assert_eq!(user.property("#option-classColumn", "value"), "strain");
        user.click("#others");
        user.choose("two-sided-test");
        user.click("#run");
        user.text(".answer");
        assert_mentions(
            &user.text("main"),
            &["blocks of \"lab\"", "each gene for \"age\"", "in \"KO\""],
        );
    });
}

#[test]
fn workbooks_sheet_and_obs_are_offered() {
    with_and_without_scripts(&[], |server, user| {
        let book = workbook(&[("values", &planted(80, &[6, 6], 1)), ("mice", &sheet())]);
        fs::write(user.folder.path().join("study.xlsx"), book).unwrap();
        user.upload_saved("#file", "study.xlsx");
        user.go_to_form("two-sided-test");
        user.look("offer");
        user.click("#offer button");
        user.click("#option-classColumn [value=strain]");
        user.click("#run");
        assert_mentions(&user.text(".answer"), &["in \"KO\" against \"WT\""]);

        anndata("atlas", &[&user.folder.path().join("atlas.h5ad")]);
        user.open(&server.url);
        user.upload_saved("#file", "atlas.h5ad");
        user.go_to_form("gene-programs");
        assert!(user.texts("#option-batchColumn option").contains(&"donor".to_owned()));
    });
}

#[test]
fn errors_come_at_once_at_their_fields_and_lead_to_other_steps() {
    with_and_without_scripts(&[], |_, user| {
        user.upload("m.tsv", &planted(80, &[6, 6], 1));
        user.go_to_form("gfa");
        user.click("details:has(#option-skipLines) summary");
        user.type_into("#option-skipLines", &format!("two{ENTER}"));
        user.text("#option-skipLines-error");
        user.type_into("#option-chains", &format!("{SELECT_ALL}many{ENTER}"));
        user.text("#option-chains-error");
        assert_eq!(user.texts(".error").len(), 2);
        user.look("errors");

        user.click("#others");
        user.choose("two-sided-test");
        user.attach("#option-classes", "known.tsv", &crate::support::data::class_file(&[6, 6]));
        user.type_into("#option-alpha", &format!("{SELECT_ALL}1{ENTER}"));
        assert_mentions(&user.text("#option-alpha-error"), &["every gene would pass"]);

        user.go_to_step("data", "Your file");
        user.upload(
            "empty-sample.tsv",
            "gene\ts1\ts2\ts3\ts4\ng1\t10\t0\t30\t40\ng2\t50\t0\t70\t90\n",
        );
        user.click("#continue");
        user.type_into("#option-alpha", &format!("{SELECT_ALL}0.05"));
        user.attach("#option-classes", "four.tsv", &crate::support::data::class_file(&[2, 2]));
        user.click("#option-input [value=counts]");
        user.click("#run");
        user.click(".elsewhere");
        user.wait_for_text("h1", "Is this your data?");
    });
}

#[test]
fn errors_that_only_the_data_shows_come_at_once_too_and_bring_no_false_ones() {
    with_and_without_scripts(&[], |_, user| {
        user.upload("m.tsv", &planted(80, &[6, 6], 1));
        user.go_to_form("standard-nmf");
        // Without the sheet, this column would be an error too.
        user.type_into("#option-classColumn", "kind");
        user.attach("#option-classes", "others.tsv", "id\tkind\nx\tA\ny\tB\n");
        user.type_into("#option-rank", &format!("{SELECT_ALL}100{ENTER}"));
        user.text("#option-rank-error");
        assert_mentions(&user.text("#option-classes-error"), &["others.tsv"]);
        assert_eq!(user.property("#option-classColumn", "value"), "kind");
        assert_eq!(user.texts(".error").len(), 2);
        user.look("errors-of-the-data");
    });
}

#[test]
fn choices_made_while_the_server_is_away_survive_a_reload() {
    let mut server = Server::start_with(&["--listen", &format!("127.0.0.1:{}", free_port())]);
    let user = User::at(&server.url, true);
    user.upload("m.tsv", &planted(80, &[6, 6], 1));
    user.go_to_form("psmf");
    user.click("#others");
    user.choose("standard-nmf");
    user.click("details summary");
    server.kill();
    // A click by the driver fires no input event, where a real one does.
    user.type_into("#option-algorithm", "hals");
    user.click("#option-writeGct");
    server.start_again();
    user.press("refresh");
    wait_for("the choice", || {
        (user.property("#option-algorithm", "value") == "hals").then_some(())
    });
    assert_eq!(user.property("#option-writeGct", "checked"), true);
}

#[test]
fn job_is_renamed_found_and_run_again_with_its_basis_and_address() {
    let port = free_port().to_string();
    let mail = ["--smtp-host", "127.0.0.1", "--smtp-port", &port, "--mail-from", "nmf@example.org"];
    with_and_without_scripts(&mail, |server, user| {
        user.upload("m.tsv", &planted(80, &[6, 6], 1));
        user.go_to_form("standard-nmf");
        user.type_into("#option-rank", &format!("3{ENTER}"));
        user.text(".answer");
        user.type_into("#rename input", &format!("livers <1>{ENTER}"));
        user.wait_for_text("h1", "Standard NMF: livers <1>");
        let report = user.property("a[href$='report.html']", "pathname");
        assert_mentions(
            &server.get(report.as_str().unwrap()).text(),
            &["<h1>Standard NMF: livers &lt;1&gt;"],
        );

        user.click("#again");
        user.click("#others");
        user.choose("projection");
        user.click("select[name=basis] :last-child");
        user.type_into("#option-email", &format!("ada@example.org{ENTER}"));
        user.text(".answer");
        let address = user.address();
        user.click("#again");
        assert_mentions(&user.text("select[name=basis] :checked"), &["livers"]);
        assert_eq!(user.property("#option-email", "value"), "ada@example.org");
        let stranger = User::at(&address, false);
        stranger.click("#again");
        assert_eq!(stranger.property("#option-email", "value"), "");

        user.open(&format!("{}/jobs", server.url));
        user.type_into("#search input", &format!("rank: 3 livers{ENTER}"));
        wait_for("the search", || user.address().contains("search=").then_some(()));
        assert_eq!(user.texts(".changes"), ["Rank: 3"]);
    });
}

#[test]
fn list_refreshes_and_its_search_goes_past_its_first_page() {
    with_and_without_scripts(&[], |server, user| {
        user.upload("m.tsv", &planted(20, &[3, 3], 1));
        user.go_to_form("standard-nmf");
        user.click("details summary");
        user.click("#option-stop [value=never]");
        user.type_into("#option-label", "oldest");
        user.type_into("#option-maxIterations", &format!("{SELECT_ALL}10000000{ENTER}"));
        user.text("#status");
        let job = user.address().rsplit('/').next().unwrap().to_owned();
        user.open(&format!("{}/{}", server.url, if user.has_scripts { "guide" } else { "jobs" }));
        if user.has_scripts {
            let request =
                json!({ "matrixId": format!("{job}/inputs/matrix"), "analysis": "standard-nmf" });
            user.run(&format!(
                "return (async () => {{ for (let i = 0; i < 100; i++) {{ \
                   const reply = await fetch('/api/v1/jobs', {{ method: 'POST', body: JSON.stringify({request}) }}); \
                   await fetch(`/api/v1/jobs/${{(await reply.json()).jobId}}/cancel`, {{ method: 'POST' }}); }} }})()"
            ));
            user.open(&format!("{}/jobs", server.url));
            assert!(!user.text("#jobs").contains("oldest"));
            user.open(&format!("{}/jobs?search=oldest", server.url));
        }
        assert_mentions(&user.text("#jobs"), &["oldest"]);
        server.call("cancelJob", &format!("<jobId>{job}</jobId>"));
        user.wait_for_text("#jobs", "cancelled");
    });
}

#[test]
fn folder_of_10x_is_named_after_itself() {
    with_and_without_scripts(&[], |_, user| {
        let folder = user.folder.path().join("liver");
        fs::create_dir(&folder).unwrap();
        let values = "%%MatrixMarket matrix coordinate integer general\n3 2 2\n3 1 4\n1 2 5\n";
        for (name, text) in
            [("matrix.mtx", values), ("genes.tsv", "A\nB\nC\n"), ("barcodes.tsv", "x\ny\n")]
        {
            fs::write(folder.join(name), text).unwrap();
        }
        user.upload_saved("#folder", "liver");
        user.wait_for_text(".lead", "liver (folder): 3 genes");
    });
}

#[test]
fn lookups_are_sorted_by_a_heading_and_filtered_by_class_and_rank() {
    let run = Run::done(&planted(400, &[20, 20, 20], 1), "sample-classification --rank-max 5");
    let user = User::at(&format!("file://{}", run.path("report.html").display()), true);
    assert!(user.find("#rank-5 + label + section img[alt^='Markers of the 5 classes']").is_some());
    let shown = user.property("main", "innerText").as_str().unwrap().to_lowercase();
    let (body, _) = shown.split_once("\nmethods\n").unwrap();
    assert!(
        !body
            .replace("clusters.", "")
            .replace("factors.", "")
            .replace("rank-clusters", "")
            .contains("cluster"),
        "{body}"
    );

    let samples = ".sortable + .sortable[data-rows='60']";
    user.click(&format!("{samples} th:nth-child(3) a"));
    user.text(&format!("{samples} th[aria-sort]"));
    assert!(!user.address().contains('#'));
    user.click(&format!("{samples} optgroup[label='class at rank 3'] option"));
    user.wait_for_text(&format!("{samples} .count"), "Found 20 among 60");
    assert_eq!(user.texts(&format!("{samples} td:nth-child(2)")), ["1"; 20]);
}
