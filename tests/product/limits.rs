//! Each settable limit, just under and just over.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::access::{ADA, BO, with_tokens};
use crate::support::data::{planted, table};
use crate::support::server::{ENDLESS, Server, launch_fields};
use crate::support::xml::Xml;
use crate::support::{assert_mentions, wait_for};

/// Of exactly this many bytes.
fn text(bytes: usize) -> String {
    let table = table(100, 3, |i, j| i + j);
    let padding = bytes - table.len();
    table + &"\n".repeat(padding)
}

fn connect(server: &Server) -> TcpStream {
    TcpStream::connect(server.url.trim_start_matches("http://")).unwrap()
}

#[test]
fn sizes_of_uploads() {
    let server = Server::start_with(&["--max-upload-mb", "1", "--max-unpacked-mb", "2"]);
    let packed = |bytes: usize| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packer.write_all(text(bytes).as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    for (under, over, words) in [
        (text(1_000_000).into(), text(1_000_001).into(), "limit of 1 MB"),
        (packed(2_000_000), packed(2_000_001), "limit of 2 MB"),
    ] {
        let [under, over] = [under, over].map(|body: Vec<u8>| server.post("/matrices", &[], body));
        assert_eq!([under.status, over.status], [200, 413]);
        assert_mentions(&over.text(), &[words]);
    }
}

#[test]
fn disk_use_until_something_is_deleted() {
    let server = Server::start_with(&["--max-disk-mb", "1"]);
    let upload = |bytes: usize| format!("<text>{}</text>", "x".repeat(bytes));
    let first = server.call("uploadFile", &upload(600_000));
    assert_mentions(
        server.fault("uploadFile", &upload(400_000), "limitExceeded").get("faultstring"),
        &["max-disk-mb"],
    );
    server.call("uploadFile", &upload(399_000));
    server.call("deleteUpload", &format!("<id>{}</id>", first.get("fileId")));
    server.call("uploadFile", &upload(600_000));
}

#[test]
fn depth_runs_and_memory() {
    let server = Server::start_with(&[
        "--max-xml-depth",
        "6",
        "--max-runs",
        "12",
        "--max-job-memory-mb",
        "40",
        "--threads",
        "1",
    ]);
    let nested = |depth: usize| {
        format!("<jobId>{}{}</jobId>", "<a>".repeat(depth - 4), "</a>".repeat(depth - 4))
    };
    server.fault("getStatus", &nested(6), "badRequest");
    assert_mentions(
        server.fault("getStatus", &nested(7), "limitExceeded").get("faultstring"),
        &["max-xml-depth"],
    );

    let matrix = server.upload(&planted(60, &[4, 4], 1));
    server.launch(&matrix, "sampleClassification", "runs=3");
    let many = server.fault(
        "launchAnalysis",
        &launch_fields(&matrix, "sampleClassification", "rank=2 runs=13"),
        "limitExceeded",
    );
    assert_mentions(many.get("faultstring"), &["is 13", "max-runs"]);

    let [under, over] =
        [700, 1200].map(|samples| server.upload(&table(1000, samples, |i, j| 1 + (i + j) % 9)));
    server.launch(&under, "standardNmf", "maxIterations=1");
    let large =
        server.fault("launchAnalysis", &launch_fields(&over, "standardNmf", ""), "limitExceeded");
    assert_mentions(large.get("faultstring"), &["about 41 MB", "limit of 40 MB"]);
}

#[test]
fn connections() {
    let server = Server::start_with(&["--max-connections", "3"]);
    let ask = |mut stream: TcpStream| {
        let mut status = [0; 12];
        stream
            .write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            .and_then(|()| stream.read_exact(&mut status))
            .unwrap();
        (String::from_utf8_lossy(&status[9..]).into_owned(), stream)
    };
    let held = [(); 3].map(|()| ask(connect(&server)));
    assert!(held.iter().all(|(status, _)| status == "200"));
    assert_mentions(&server.get("/health").text(), &["limit of 3 connections"]);
    drop(held);
    wait_for("a free place", || (server.get("/health").status == 200).then_some(()));
}

#[test]
fn waiting_polls_hold_only_their_users_share_and_only_until_they_hang_up() {
    let (mut server, _tokens) = with_tokens(&["--max-connections", "8", "--threads", "1"]);
    server.token = Some(ADA);
    let job = server.launch(&server.upload(&planted(60, &[4, 4], 1)), "standardNmf", ENDLESS);
    let job = Xml::parse(&job).text;
    server.token = Some(BO);
    // One of the connections is that of the question itself.
    let has_open = |others: usize| {
        let line = format!("bionmf_connections {}\n", others + 1);
        server.get("/metrics").text().contains(&line).then_some(())
    };
    wait_for("the earlier connections to close", || has_open(0));

    let start = std::time::Instant::now();
    let head = format!("Host: localhost\r\nAuthorization: Bearer {ADA}");
    let polls = [(); 7].map(|()| {
        let mut stream = connect(&server);
        write!(stream, "GET /api/v1/jobs/{job}?wait=50 HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        stream
    });
    let is_answered = |stream: &&TcpStream| {
        stream.set_nonblocking(true).unwrap();
        let mut status = [0; 12];
        stream.peek(&mut status).is_ok() && status.ends_with(b"200")
    };
    wait_for("five answers", || (polls.iter().filter(is_answered).count() == 5).then_some(()));
    wait_for("all but a quarter of the connections to close", || has_open(2));
    assert_eq!(server.get("/health").status, 200);

    drop(polls);
    wait_for("the waits to end", || has_open(0));
    assert!(start.elapsed().as_secs() < 40, "the waits ran to their end");
}

#[test]
fn slow_clients() {
    let server = Server::start_with(&["--client-timeout", "2s"]);
    // Each takes longer than the timeout; only the second is under 1,000 bytes a second.
    let replies = [1000, 10].map(|piece: usize| {
        let mut stream = connect(&server);
        std::thread::spawn(move || {
            write!(stream, "POST /matrices HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 30000\r\n\r\n").unwrap();
            for piece in text(30_000).as_bytes().chunks(piece).take(if piece > 10 { 30 } else { 15 }) {
                stream.write_all(piece).ok();
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
            std::io::read_to_string(stream).unwrap()
        })
    });
    let mut silent = connect(&server);
    silent.write_all(b"GET /hea").unwrap();
    assert!(!std::io::read_to_string(silent).unwrap().contains("200"));
    let [steady, slow] = replies.map(|reply| reply.join().unwrap());
    assert_mentions(&steady, &["matrixId"]);
    assert_mentions(&slow, &["413", "client-timeout"]);
}

#[test]
fn request_rate() {
    let server = Server::start_with(&["--max-requests-per-second", "5"]);
    assert!((0..5).all(|_| server.get("/health").status == 200));
    let refused =
        (0..200).map(|_| server.get("/health")).find(|reply| reply.status == 429).unwrap();
    assert_mentions(&refused.text(), &["5 requests a second"]);
    wait_for("the rate to allow one", || (server.get("/health").status == 200).then_some(()));
}
