//! Mail, to a real SMTP server that wants TLS and a login.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use crate::support::data::planted;
use crate::support::server::{Server, launch_fields};
use crate::support::{
    Daemon, assert_mentions, free_port, in_repository, make_certificate, wait_for,
};

#[test]
fn one_mail_comes_for_each_job_across_restarts_and_a_dead_mail_server() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port().to_string());
    make_certificate(folder.path());
    let trusted = folder.path().join("fullchain.pem").display().to_string();
    let flags = [
        "--smtp-host",
        "localhost",
        "--smtp-port",
        &port,
        "--smtp-user",
        "lab",
        "--mail-from",
        "nmf@example.org",
    ];
    let mut server = Server::start_in(
        &[("SSL_CERT_FILE", &trusted), ("BIONMF_SMTP_PASSWORD", "secret")],
        &flags,
    );
    let matrix = server.post("/matrices?name=private-name", &[], planted(60, &[4, 4], 1)).json();
    let fields = |options: &str, email: &str| {
        launch_fields(matrix["matrixId"].as_str().unwrap(), "standardNmf", options)
            + &format!("<email>{email}</email>")
    };
    for bad in ["ada", "a@example.org, b@example.org", "a@example.org&#10;Bcc: b@example.org"] {
        assert_eq!(
            server
                .fault("launchAnalysis", &fields("", bad), "badOption")
                .get("detail/error/option"),
            "email"
        );
    }
    let id = server.call("launchAnalysis", &fields("", "ada@example.org")).get("jobId").to_owned();
    server.wait_until(&format!("<jobId>{id}</jobId>"), "finished");
    wait_for("a failed try", || server.log().contains("tried again").then_some(()));
    server.kill();

    let mut sink = Command::new(in_repository("target/venv/bin/python"));
    let _sink = Daemon(
        sink.arg(in_repository("tests/clients/smtp_sink.py"))
            .arg(&port)
            .current_dir(&folder)
            .spawn()
            .unwrap(),
    );
    let mail = |number: usize| {
        fs::read_to_string(folder.path().join(format!("{number}.eml")))
            .ok()
            .map(|mail| mail.replace("=\r\n", ""))
    };
    server.start_again();
    let first = wait_for("the mail", || mail(0));
    let link = format!("{}/jobs/{id}", server.url);
    assert_mentions(&first, &["To: ada@example.org", "has finished", &link]);
    assert!(!first.contains("private-name"));
    assert_mentions(
        &server.get(&format!("/jobs/{id}")).text(),
        &["class=\"answer\"", "results.zip"],
    );
    wait_for("the notice to go", || {
        let mut files = walkdir::WalkDir::new(server.data_dir()).into_iter().flatten();
        files.all(|file| file.file_name() != "mail.json").then_some(())
    });
    assert!(!server.log().contains("ada@") && !server.log().contains(&id));

    server.kill();
    server.start_again();
    let foreign =
        if cfg!(target_arch = "aarch64") { "instructionSet=avx2" } else { "instructionSet=neon" };
    server.call("launchAnalysis", &fields(foreign, "bo@example.org"));
    assert_mentions(
        &wait_for("the second mail", || mail(1)),
        &["To: bo@example.org", "has failed"],
    );
    assert_eq!(mail(2), None);
}

#[test]
fn results_count_against_the_disk_while_the_mail_server_is_silent() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!(
        "--smtp-host 127.0.0.1 --smtp-port {} --mail-from nmf@example.org",
        silent.local_addr().unwrap().port()
    );
    let server = Server::start_with(&Vec::from_iter(flags.split(' ')));
    let matrix = server.upload(&planted(30, &[3, 3], 1));
    let fields = launch_fields(&matrix, "standardNmf", "") + "<email>a@example.org</email>";
    server.call("launchAnalysis", &fields);
    silent.set_nonblocking(true).unwrap();
    let _waiting = wait_for("the mail's first try", || silent.accept().ok());

    let disk_use = || {
        let metrics = server.get("/metrics").text();
        metrics.lines().find(|line| line.starts_with("bionmf_data_bytes ")).unwrap().to_owned()
    };
    let before = disk_use();
    server.launch(&matrix, "standardNmf", "");
    wait_for("the results to be counted", || (disk_use() != before).then_some(()));
    assert!(!server.log().contains("tried again"), "they waited for the mail to time out");
}

/// RFC 5321 allows ten minutes. This takes longer than the half minute that is usual elsewhere.
#[test]
fn slow_mail_server_gets_one_copy() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let flags = format!(
        "--smtp-host 127.0.0.1 --smtp-port {port} --smtp-security none --mail-from nmf@example.org"
    );
    let server = Server::start_with(&Vec::from_iter(flags.split(' ')));
    let matrix = server.upload(&planted(30, &[3, 3], 1));
    let fields = launch_fields(&matrix, "standardNmf", "") + "<email>a@example.org</email>";
    server.call("launchAnalysis", &fields);
    let (mut stream, _) = listener.accept().unwrap();
    let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map(Result::unwrap);
    for (reply, next) in [("220", "EHLO"), ("250", "MAIL"), ("250", "RCPT"), ("250", "DATA")] {
        write!(stream, "{reply} go on\r\n").unwrap();
        assert!(lines.next().unwrap().starts_with(next));
    }
    write!(stream, "354 go on\r\n").unwrap();
    lines.find(|line| line == ".").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(32));
    write!(stream, "250 taken\r\n221 bye\r\n").unwrap();
    wait_for("the mail to count as sent", || server.log().contains("mailed").then_some(()));
    assert!(!server.log().contains("tried again"));
}

#[test]
fn address_is_refused_while_mail_is_off() {
    let server = Server::start();
    let fields = launch_fields(&server.upload(&planted(30, &[3, 3], 1)), "standardNmf", "")
        + "<email>a@example.org</email>";
    assert_mentions(
        server.fault("launchAnalysis", &fields, "badOption").get("faultstring"),
        &["sends no mail"],
    );
}
