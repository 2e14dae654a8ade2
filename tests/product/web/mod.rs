//! The pages, in a real browser.

mod drafts;
mod everyday;
mod jobs;
mod results;
mod steps;

use std::fs;

use crate::access::{ADA, with_tokens};
use crate::support::assert_mentions;
use crate::support::browser::Browser;
use crate::support::server::Server;

const ENTER: &str = "\u{e007}";
const SELECT_ALL: &str = "\u{e009}a\u{e000}";
const MARKUP: &str = "<img src=x onerror=alert(1)>'$(x)&amp;";

/// Someone at a browser, with a folder of files.
struct User {
    browser: Browser,
    folder: tempfile::TempDir,
    has_scripts: bool,
}

impl std::ops::Deref for User {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}

impl User {
    fn at(url: &str, has_scripts: bool) -> Self {
        let browser = Browser::start(has_scripts);
        browser.open(url);
        Self { browser, folder: tempfile::tempdir().unwrap(), has_scripts }
    }

    fn attach(&self, field: &str, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        self.type_into(field, path.to_str().unwrap());
        if self.has_scripts {
            self.wait_for_text(&format!(".field:has({field})"), name);
        }
    }

    fn upload(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
        self.upload_saved("#file", name);
    }

    fn upload_saved(&self, field: &str, name: &str) {
        self.type_into(field, self.folder.path().join(name).to_str().unwrap());
        if !self.has_scripts {
            self.click("#upload");
        }
    }

    /// From the guide.
    fn choose(&self, analysis: &str) {
        self.click(&format!("#{analysis} a"));
        self.text("#run");
    }

    fn go_to_step(&self, path: &str, heading: &str) {
        self.click(&format!(".steps [value^='{path}']"));
        self.wait_for_text("h1", heading);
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
    browser.text(".names a");
    browser.enter_frame();
    assert_mentions(&browser.text("main"), &["known class", "gives the same tables again"]);
    assert!(browser.property("img[alt*='onsensus']", "naturalWidth").as_u64() > Some(100));
}

#[test]
fn many_parts_that_arrive_at_once_are_not_taken_for_too_much_text() {
    let server = Server::start();
    let post = |files: usize| {
        let part = |sample: usize| {
            let counts = String::from_iter(
                (0..5000).map(|gene| format!("gene{gene}\t{}\n", gene % 97 + sample)),
            );
            format!(
                "--b\r\nContent-Disposition: form-data; name=file; filename=s{sample}.txt\r\n\r\n{counts}\r\n"
            )
        };
        let body = String::from_iter((0..files).map(part)) + "--b--\r\n";
        server.post("/upload", &[("Content-Type", "multipart/form-data; boundary=b")], body)
    };
    assert_eq!(post(100).status, 303);
    assert_mentions(&post(101).text(), &["100 files", "zip"]);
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
    let keyed_path = format!("/example?form={key}");
    assert_eq!(
        [
            status(&keyed_path, "null"),
            status("/example?form=0", "null"),
            status(&keyed_path, "http://example.org")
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
