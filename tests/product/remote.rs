//! `bionmf run --server` on a bad network, and behind proxies. The other ends are mocks.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::support::{BINARY, Run, assert_mentions};

const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];
const REFUSAL: &str = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n";

/// It sends what `reply` gives for a request's first line, and then holds the connection in silence.
struct Mock {
    address: String,
    requests: Receiver<String>,
}

impl Mock {
    fn start(host: &str, reply: fn(&str) -> String) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (heard, requests) = mpsc::channel();
        thread::spawn(move || {
            let mut held = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = first_line(&stream);
                heard.send(request.clone()).ok();
                stream.write_all(reply(&request).as_bytes()).ok();
                held.push(stream);
            }
        });
        Self { address, requests }
    }

    fn count(&self, words: &str) -> usize {
        self.requests.try_iter().filter(|request| request.contains(words)).count()
    }
}

fn first_line(stream: &TcpStream) -> String {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).ok();
    line
}

/// `variables` are such as `http_proxy=a no_proxy=b`.
fn run(variables: &str, flags: &str) -> Run {
    let mut command = Command::new(BINARY);
    for name in PROXY_VARIABLES {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command.envs(variables.split(' ').filter_map(|variable| variable.split_once('=')));
    let files = [("m.tsv", "gene\ta\tb\ng\t1\t2\n")];
    Run::attempt_by(command, &files, &format!("standard-nmf {flags}"))
}

#[test]
fn stalled_download_is_tried_again_and_then_given_up() {
    let server = Mock::start("127.0.0.1", |request| {
        let body = r#"{"matrixId": "m", "jobId": "j", "state": "finished"}"#;
        let length = if request.contains("results.zip") { 1000 } else { body.len() };
        format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
    });
    let run = run("", &format!("--server http://{} --server-timeout 1s", server.address));
    assert_eq!(run.status, Some(1));
    assert_mentions(&run.stderr, &["/jobs/j", "no usable reply", "timeout"]);
    assert_eq!(server.count("results.zip"), 2);
}

#[test]
fn proxy_is_chosen_as_curl_chooses_it() {
    // The server is at an address of this machine that bioNMF does not know for one.
    let mocks = [("server", "127.0.0.2"), ("FIRST", "127.0.0.1"), ("SECOND", "127.0.0.1")]
        .map(|(name, host)| (name, Mock::start(host, |_| REFUSAL.to_owned())));
    for (scheme, variables, expected) in [
        ("http", "https_proxy=FIRST HTTPS_PROXY=FIRST", "server"),
        ("http", "HTTP_PROXY=FIRST", "server"),
        ("http", "http_proxy=FIRST https_proxy=SECOND ALL_PROXY=SECOND", "FIRST"),
        ("http", "http_proxy= all_proxy=http://FIRST ALL_PROXY=SECOND", "FIRST"),
        ("http", "http_proxy=FIRST no_proxy=example.org,127.0.0.0/8", "server"),
        ("http", "http_proxy=FIRST NO_PROXY=*", "server"),
        ("http", "http_proxy=FIRST no_proxy=example.org NO_PROXY=*", "FIRST"),
        ("https", "https_proxy=FIRST HTTPS_PROXY=SECOND all_proxy=SECOND", "FIRST"),
        ("https", "HTTPS_PROXY=FIRST http_proxy=SECOND", "FIRST"),
    ] {
        let with_address =
            |text: String, (name, mock): &(&str, Mock)| text.replace(name, &mock.address);
        let server = format!("--server {scheme}://{}", mocks[0].1.address);
        run(&mocks.iter().fold(variables.to_owned(), with_address), &server);
        let reached = mocks.iter().filter(|(_, mock)| mock.count("") > 0).map(|(name, _)| *name);
        assert_eq!(Vec::from_iter(reached), [expected], "{scheme} with {variables}");
    }
}

#[test]
fn proxy_that_cannot_be_used_is_refused_without_its_password() {
    let [server, proxy] =
        ["127.0.0.2", "127.0.0.1"].map(|host| Mock::start(host, |_| REFUSAL.into()));
    let variable = format!("all_proxy=socks5://ada:secret@{}", proxy.address);
    let run = run(&variable, &format!("--server http://{}", server.address));
    run.assert_refused(&["all_proxy", "no_proxy"]);
    assert!(!run.stderr.contains("secret") && server.count("") == 0);
}
