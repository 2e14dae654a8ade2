//! A draft runs what its page shows, and keeps nothing that the user is done with.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{ENTER, User};
use crate::support::data::{class_file, planted};
use crate::support::server::Server;
use crate::support::{assert_mentions, wait_for};

/// The page's next upload waits until `release()` or `fail()` is called.
const HOLD_NEXT_UPLOAD: &str = "
    const { send } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.send = function (data) {
        XMLHttpRequest.prototype.send = send;
        window.release = () => send.call(this, data);
        window.fail = () => { release(); this.abort(); };
    };";

fn files_in(server: &Server, folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(server.data_dir().join(folder)).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn stores(server: &Server, text: &str) -> bool {
    let contents = files_in(server, "").into_iter().flat_map(fs::read);
    contents.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

fn leave_out(user: &User, sample: &str, samples_left: usize) {
    user.click("#samples summary");
    user.click(&format!("#samples [value={sample}]"));
    user.click("#drop");
    user.wait_for_text(".lead", &format!("by {samples_left} samples"));
}

/// As a file dialog does, it replaces what the field held. WebDriver would add to that.
fn choose_view(user: &User, name: &str, text: &str) {
    user.run(&format!(
        "const [input, chosen] = [document.querySelector('#option-view'), new DataTransfer()];
         chosen.items.add(new File([{}], '{name}'));
         input.files = chosen.files;
         input.dispatchEvent(new Event('input', {{ bubbles: true }}));",
        json!(text)
    ));
}

fn choose_view_and_hold_it(user: &User, name: &str, text: &str) {
    user.run(HOLD_NEXT_UPLOAD);
    choose_view(user, name, text);
    wait_for("the upload", || (user.run("return 'release' in window") == true).then_some(()));
}

fn open_form(server: &Server, matrix: &str, analysis: &str) -> User {
    let user = User::at(&server.url, true);
    user.upload("m.tsv", matrix);
    user.click("#continue");
    user.choose(analysis);
    user
}

#[test]
fn deleting_a_job_with_its_uploads_leaves_no_sample_name_however_the_file_was_read() {
    let server = Server::start();
    let matrix = planted(60, &[4, 4], 1).replace("\ts", "\tpatient");
    let user = open_form(&server, &matrix, "standard-nmf");
    let form = user.address();
    user.click("#run");
    user.text(".answer");
    let job = user.address();
    user.open(&form);
    user.go_to_step("preprocessing", "Is this your data?");
    leave_out(&user, "patient3", 7);
    let step_2 = user.address();

    user.open(&job);
    user.click("#delete summary");
    user.click("[name=uploads]");
    user.click(".danger");
    user.wait_for_text("h1", "deleted");
    assert!(!stores(&server, "patient"));
    user.open(&step_2);
    assert_mentions(&user.text(".error"), &["no longer on the server"]);
}

#[test]
fn refused_replaced_and_unticked_files_are_deleted() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    user.upload("bad.tsv", "gene\ta\tb\nx\t1\t2\ny\t3\tunreadable\nz\t5\t6\n");
    user.text(".error");
    user.upload("first.tsv", &planted(60, &[4, 4], 1).replace("\ts", "\tearlier"));
    user.text("#overview");
    user.go_to_step("data", "Your file");
    user.upload("m.tsv", &planted(60, &[4, 4], 1));
    user.click("#continue");
    user.choose("standard-nmf");
    user.attach("#option-classes", "one.tsv", &class_file(&[4, 4]).replace("class", "replaced"));
    user.attach("#option-classes", "two.tsv", &class_file(&[4, 4]).replace("class", "unticked"));
    assert_eq!(["unreadable", "earlier", "replaced"].map(|text| stores(&server, text)), [false; 3]);

    // The box can be ticked again for as long as the page shows it.
    user.click(".kept input");
    user.type_into("#option-label", "saved meanwhile");
    wait_for("the save", || stores(&server, "saved meanwhile").then_some(()));
    assert!(stores(&server, "unticked"));
    user.click("#others");
    user.text("#standard-nmf");
    assert!(!stores(&server, "unticked"));
}

#[test]
fn draft_that_is_left_alone_expires_with_its_files_and_nothing_else_does() {
    let mut server = Server::start();
    let uploaded = server.upload(&planted(60, &[4, 4], 1));
    let user = open_form(&server, &planted(60, &[4, 4], 1), "standard-nmf");
    let form_in_use = user.address().replace(&server.url, "");
    let lasting = files_in(&server, "uploads");
    user.open(&format!("{}/guide", server.url));
    user.click("#projection button");
    user.click("#run");
    user.text(".answer");
    let job = user.address().replace(&server.url, "");

    server.kill();
    let eight_days_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 60 * 60);
    let is_draft_in_use =
        |path: &PathBuf| lasting.contains(path) && path.extension().unwrap() == "draft";
    for path in files_in(&server, "uploads").iter().filter(|path| !is_draft_in_use(path)) {
        File::open(path).unwrap().set_modified(eight_days_ago).unwrap();
    }
    server.start_again();
    wait_for("the expiry", || (files_in(&server, "uploads").len() == lasting.len()).then_some(()));
    assert!(lasting.iter().all(|path| path.exists()));
    server.launch(&uploaded, "standardNmf", "");
    user.open(&format!("{}{form_in_use}", server.url));
    assert_mentions(&user.text("#input"), &["m.tsv"]);
    user.open(&format!("{}{job}", server.url));
    user.click("#again");
    assert_mentions(&user.text("#input"), &["golub.tsv"]);
}

#[test]
fn form_runs_nothing_that_another_tab_has_changed_until_it_has_shown_that() {
    let server = Server::start();
    let user = open_form(&server, &planted(60, &[4, 4], 1), "standard-nmf");
    let other = User::at(&user.address(), true);
    let refused = |shown: &str| {
        user.click("#run");
        user.wait_for_text("#input, .answer", shown);
        assert_mentions(&user.text(".error"), &["another tab"]);
        assert_eq!(files_in(&server, "jobs").len(), 0);
    };
    other.go_to_step("data", "Your file");
    other.upload("other.tsv", &planted(50, &[4, 4], 2));
    other.text("#overview");
    user.type_into("#option-label", "my label");
    refused("other.tsv: 50 genes by 8 samples");
    user.look("other-tab");
    leave_out(&other, "s3", 7);
    refused("other.tsv: 50 genes by 7 samples");
    user.click("#run");
    user.text(".answer");
    assert_mentions(&user.text("h1"), &["my label"]);
}

#[test]
fn views_that_are_chosen_during_an_upload_or_share_a_name_are_all_run() {
    let server = Server::start();
    let user = open_form(&server, &planted(30, &[6, 6], 1), "gfa");
    choose_view_and_hold_it(&user, "first.tsv", &planted(21, &[6, 6], 2));
    choose_view(&user, "counts.tsv", &planted(22, &[6, 6], 3));
    user.run("release()");
    user.wait_for_text(".field:has(#option-view)", "counts.tsv");
    choose_view(&user, "counts.tsv", &planted(23, &[6, 6], 4));
    user.text(".kept + .kept + .kept");
    user.look("views");
    user.click("#run");
    user.text(".answer");
    let summary =
        server.get(&(user.address().replace(&server.url, "") + "/files/summary.json")).json();
    assert_eq!(summary["options"]["view"], json!(["first.tsv", "counts.tsv", "counts.tsv"]));
}

#[test]
fn job_does_not_start_without_a_view_that_failed_to_arrive() {
    let server = Server::start();
    let user = open_form(&server, &planted(30, &[6, 6], 1), "gfa");
    user.attach("#option-view", "first.tsv", &planted(21, &[6, 6], 2));
    choose_view_and_hold_it(&user, "lost.tsv", &planted(22, &[6, 6], 3));
    user.click("#run");
    user.run("fail()");
    assert_mentions(&user.text(".error"), &["lost.tsv could not be attached"]);
    // This waits its turn behind the button, so it would never arrive after a launch.
    user.attach("#option-view", "last.tsv", &planted(23, &[6, 6], 4));
    assert_eq!(files_in(&server, "jobs").len(), 0);
}

#[test]
fn mended_file_is_read_as_the_last_one_was_and_another_file_is_not() {
    let server = Server::start();
    let user = User::at(&server.url, true);
    let file =
        |value: u32| format!("id,name,p,q,r\nA,w,{value},2,30\nB,x,3,4,0\nC,y,0,6,7\nD,z,1,1,1\n");
    user.upload("m.csv", &file(11));
    user.click("#turn");
    user.wait_for_text(".lead", "3 genes by 4 samples");
    user.go_to_step("data", "Your file");
    user.type_into("#option-labelColumn", &format!("2{ENTER}"));
    user.wait_for_text("thead", "wxyz");
    leave_out(&user, "x", 3);
    let send = |name: &str, text: &str| {
        user.go_to_step("data", "Your file");
        user.look("kept-file");
        user.upload(name, text);
        user.text("#overview");
    };
    let assert_is_read_alike = |value: u32| {
        assert_eq!(user.text("thead"), "wyz");
        assert_eq!(user.text("td.number"), value.to_string());
        assert_mentions(&user.text("#reading"), &["Genes in: columns", "Drop samples: x"]);
    };
    for (name, value) in [("m.csv", 12), ("mended.csv", 13)] {
        send(name, &file(value));
        assert_is_read_alike(value);
    }
    user.look("mended");

    // A job's form has only the matrix, and not the file.
    user.click("#continue");
    user.choose("standard-nmf");
    user.click("#run");
    user.click("#again");
    send("again.csv", &file(14));
    assert_is_read_alike(14);

    send("other.tsv", &planted(60, &[4, 4], 1));
    assert_mentions(&user.text(".lead"), &["60 genes by 8 samples"]);
    assert!(user.find("#reading").is_none());
}
