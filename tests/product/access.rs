//! Who is let in, and what each sees.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::NamedTempFile;

use crate::support::data::planted;
use crate::support::server::{ENDLESS, Server, launch_fields};
use crate::support::{BINARY, assert_mentions};

pub const ADA: &str = "ada-0123456789abcdef";
pub const BO: &str = "bo-0123456789abcdef";

pub fn with_tokens(flags: &[&str]) -> (Server, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("# The lab\r\nada {ADA}\r\n\r\nbo\t{BO}\n")).unwrap();
    (Server::start_with(&[&["--token-file", file.path().to_str().unwrap()], flags].concat()), file)
}

fn status(server: &Server, headers: &str) -> String {
    server.exchange(&format!("GET /metrics HTTP/1.1\r\n{headers}\r\n\r\n"))[9..12].to_owned()
}

#[test]
fn server_that_others_could_reach_will_not_start_unguarded() {
    let folder = tempfile::tempdir().unwrap();
    for flags in [
        "--listen 0.0.0.0:0",
        "--listen 127.0.0.1:0 --public-url https://lab.example",
        "--listen 127.0.0.1:0 --trusted-proxy 127.0.0.1",
    ] {
        let output = Command::new(BINARY)
            .current_dir(&folder)
            .arg("serve")
            .args(flags.split(' '))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{flags}");
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["--token-file", "--public"]);
    }
}

#[test]
fn by_default_proxies_and_other_host_names_are_refused() {
    let (closed, public) = (Server::start(), Server::start_with(&["--public"]));
    for headers in [
        "Host: rebound.example",
        "Host: localhost\r\nX-Forwarded-For: 192.0.2.1",
        "Host: localhost\r\nForwarded: for=192.0.2.1",
    ] {
        assert_eq!([status(&closed, headers), status(&public, headers)], ["403", "200"]);
    }
    assert_eq!(status(&closed, "Host: [::1]:80"), "200");
    let named = Server::start_with(&["--public", "--public-url", "https://lab.example"]);
    assert_eq!(
        [status(&named, "Host: lab.example"), status(&named, "Host: rebound.example")],
        ["200", "403"]
    );
}

#[test]
fn forwarded_headers_count_only_from_a_trusted_proxy() {
    for (proxy, address, second_client) in [
        ("127.0.0.0/8", "https://lab.example/soap", "200"),
        ("192.0.2.9", "http://inner/soap", "429"),
    ] {
        let server = Server::start_with(&[
            "--public",
            "--trusted-proxy",
            proxy,
            "--max-requests-per-second",
            "1",
        ]);
        let from = |client: &str| {
            format!(
                "Host: inner\r\nX-Forwarded-Host: lab.example\r\nX-Forwarded-Proto: https\r\nX-Forwarded-For: {client}"
            )
        };
        assert_mentions(
            &server.exchange(&format!("GET /soap?wsdl HTTP/1.1\r\n{}\r\n\r\n", from("192.0.2.1"))),
            &[address],
        );
        // The worst of a few, since a slow machine may let one second pass.
        let worst = |clients: [&str; 4]| {
            clients.map(|client| status(&server, &from(client))).into_iter().max().unwrap()
        };
        assert_eq!(worst(["192.0.2.2", "192.0.2.3", "192.0.2.4", "192.0.2.5"]), second_client);
        assert_eq!(
            worst(["1.1.1.1, 192.0.2.1", "2.2.2.2, 192.0.2.1", "3.3.3.3, 192.0.2.1", "192.0.2.1"]),
            "429"
        );
    }
}

#[test]
fn token_is_needed_and_hides_its_things_from_others() {
    let (mut server, _tokens) = with_tokens(&[]);
    assert_eq!([server.get("/health").status, server.get("/soap?wsdl").status], [200, 200]);
    assert_eq!(server.get("/").headers["www-authenticate"], "Basic realm=\"bioNMF\"");
    server.fault("listAnalyses", "", "unauthorized");
    let basic = |pair: &str| {
        status(
            &server,
            &format!("Host: lab\r\nAuthorization: Basic {}", BASE64_STANDARD.encode(pair)),
        )
    };
    assert_eq!(
        [basic(&format!("anyone:{ADA}")), basic(&format!("{ADA}:")), basic("ada:wrong")],
        ["200", "200", "401"]
    );

    server.token = Some(ADA);
    let matrix = server.upload(&planted(60, &[4, 4], 1));
    let job = server.launch(&matrix, "standardNmf", "");
    server.wait_until(&job, "finished");
    server.token = Some(BO);
    ["getStatus", "getResults", "cancelJob", "deleteJob"]
        .iter()
        .for_each(|operation| drop(server.fault(operation, &job, "notFound")));
    server.fault("deleteUpload", &format!("<id>{matrix}</id>"), "notFound");
    server.fault("launchAnalysis", &launch_fields(&matrix, "standardNmf", ""), "notFound");
    assert_eq!(server.download(&job, "k2/w.tsv").status, 404);
    server.token = Some(ADA);
    assert_eq!(server.download(&job, "k2/w.tsv").status, 200);
    assert!([ADA, BO, &matrix, &job[7..43]].iter().all(|secret| !server.log().contains(secret)));
}

#[test]
fn one_users_many_jobs_do_not_starve_anothers_one() {
    let (mut server, _tokens) = with_tokens(&["--max-queued", "10", "--threads", "1"]);
    server.token = Some(ADA);
    let matrix = server.upload(&planted(60, &[4, 4], 1));
    let first = server.begun(&matrix, ENDLESS);
    (0..9).for_each(|_| drop(server.launch(&matrix, "sampleClassification", ENDLESS)));
    let full =
        server.fault("launchAnalysis", &launch_fields(&matrix, "standardNmf", ""), "limitExceeded");
    assert_mentions(full.get("faultstring"), &["10 jobs", "9 for one user", "max-queued"]);
    server.token = Some(BO);
    let one = server.launch(&server.upload(&planted(60, &[4, 4], 1)), "standardNmf", "");
    assert_eq!(server.call("getStatus", &one).get("queuePosition"), "1");
    assert_eq!(server.admin(&format!("cancel {}", &first[7..43])), "cancelled\n");
    server.wait_until(&one, "finished");
}
