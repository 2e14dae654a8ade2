//! The files of deploy/, each under its own tool.

use std::fs;
use std::process::Command;

use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{
    BINARY, Daemon, assert_mentions, free_port, in_repository, make_certificate, wait_for,
};

fn deployed(name: &str) -> String {
    fs::read_to_string(in_repository("deploy").join(name)).unwrap()
}

#[test]
fn systemd_finds_no_fault_in_the_unit() {
    let folder = tempfile::tempdir().unwrap();
    let unit = folder.path().join("bionmf.service");
    fs::write(&unit, deployed("bionmf.service").replace("/usr/local/bin/bionmf", BINARY)).unwrap();
    let output = Command::new("systemd-analyze")
        .args(["verify", "--recursive-errors=no"])
        .arg(unit)
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !complaints.contains("bionmf.service"), "{complaints}");
}

#[test]
fn client_finishes_a_job_through_nginx_and_tls() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let (dir, url) = (folder.path().display().to_string(), format!("https://localhost:{port}"));
    let config = format!("{dir}/bionmf.toml");
    fs::write(
        &config,
        deployed("bionmf.toml")
            .replace("https://nmf.example.org", &url)
            .replace("/etc/bionmf.tokens", &format!("{dir}/tokens")),
    )
    .unwrap();
    fs::write(format!("{dir}/tokens"), "ada 0123456789abcdef").unwrap();
    let server = Server::start_with(&["--config", &config]);

    make_certificate(folder.path());
    let site = deployed("nginx.conf")
        .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
        .replace("http://127.0.0.1:8080", &server.url)
        .replace("/etc/ssl/bionmf", &dir)
        .replace("/var/log/nginx", &dir);
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {dir}/{kind};"))
        .concat();
    let whole = format!(
        "daemon off; master_process off; pid {dir}/pid; events {{}} http {{ {scratch}\n{site} }}"
    );
    fs::write(format!("{dir}/nginx.conf"), whole).unwrap();
    let _nginx = Daemon(
        Command::new("/usr/sbin/nginx")
            .args(["-e", "stderr", "-c", &format!("{dir}/nginx.conf")])
            .spawn()
            .unwrap(),
    );
    wait_for("nginx", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());

    // Larger than nginx takes by default.
    fs::write(format!("{dir}/m.tsv"), planted(16_000, &[5, 5], 1)).unwrap();
    let mut client = Command::new(in_repository("clients/curl/classify.sh"));
    client.current_dir(&dir).args(["m.tsv", "out", "rank=2", "runs=2"]).env("BIONMF_URL", &url);
    let output = client
        .env("CURL_CA_BUNDLE", "fullchain.pem")
        .env("BIONMF_TOKEN", "0123456789abcdef")
        .env("no_proxy", "localhost")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(folder.path().join("out/k2/consensus.png").exists());
    let mut run = Command::new(crate::support::BINARY);
    run.envs([
        ("SSL_CERT_FILE", &*format!("{dir}/fullchain.pem")),
        ("BIONMF_TOKEN", "0123456789abcdef"),
    ]);
    let matrix = planted(60, &[4, 4], 1);
    crate::support::Run::attempt_by(
        run,
        &[("m.tsv", &matrix)],
        &format!("standard-nmf --server {url}"),
    )
    .succeeded();
    assert_mentions(&server.get("/soap?wsdl").text(), &[&format!("{url}/soap")]);
}
