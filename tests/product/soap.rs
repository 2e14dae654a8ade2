//! The operations and routes of a running server.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::support::data::{planted, table};
use crate::support::server::{SOAP_11, Server, envelope, launch_fields};
use crate::support::xml::{Xml, assert_valid};
use crate::support::{Run, assert_mentions, in_repository};

const SOAP_12: &str = "http://www.w3.org/2003/05/soap-envelope";

fn finished_job(server: &Server, matrix: &str, options: &str) -> String {
    let job = server.launch(&server.upload(matrix), "sampleClassification", options);
    server.wait_until(&job, "finished");
    job
}

#[test]
fn job_gives_typed_results_and_the_tables_of_the_command_line() {
    let (server, matrix) = (Server::start(), planted(200, &[4, 3], 1));
    let job = finished_job(&server, &matrix, "runs=5");
    let results = server.call("getResults", &job);
    assert_eq!((results.get("recommendedRank"), results.all("rank").len()), ("2", 2));
    let classes: Vec<&str> =
        results.all("rank")[0].all("sample").iter().map(|sample| sample.get("cluster")).collect();
    assert_eq!(classes, ["1", "1", "1", "1", "2", "2", "2"]);

    let seed =
        results.all("option").into_iter().find(|option| option.get("name") == "seed").unwrap();
    let run =
        Run::done(&matrix, &format!("sample-classification --runs 5 --seed {}", seed.get("value")));
    for (name, text) in run.tables() {
        assert!(server.download(&job, &name).text() == text, "{name}");
    }
}

#[test]
fn every_file_is_the_same_by_url_by_get_file_and_in_the_zip() {
    let server = Server::start();
    let job = finished_job(&server, &planted(50, &[3, 3], 1), "runs=2 rank=2");
    let results = server.call("getResults", &job);
    let by_url = |url: &str| server.get(url.strip_prefix(&server.url).unwrap());
    let mut zip = zip::ZipArchive::new(Cursor::new(by_url(results.get("zipUrl")).body)).unwrap();
    assert_eq!(zip.len(), results.all("file").len());
    for file in results.all("file") {
        let (name, response) = (file.get("name"), by_url(file.get("url")));
        assert_eq!(response.body.len().to_string(), file.get("size"));
        assert!(
            response.headers["content-type"].to_str().unwrap().starts_with(file.get("mediaType"))
        );
        let part = |range: &str| {
            let part = server.call("getFile", &format!("{job}<name>{name}</name>{range}"));
            BASE64_STANDARD.decode(part.get("data")).unwrap()
        };
        assert!(
            [part("<length>10</length>"), part("<offset>10</offset>")].concat() == response.body,
            "{name}"
        );
        let mut unpacked = Vec::new();
        std::io::copy(
            &mut zip.by_name(&format!("an-upload-sample-classification/{name}")).unwrap(),
            &mut unpacked,
        )
        .unwrap();
        assert!(unpacked == response.body, "{name}");
    }
    server.fault(
        "getFile",
        &format!("{job}<name>ranks.tsv</name><offset>99999</offset>"),
        "badOption",
    );
}

#[test]
fn no_name_or_id_leaves_the_results() {
    let server = Server::start();
    let job = finished_job(&server, &planted(50, &[3, 3], 1), "runs=2 rank=2");
    let outside = server.data_dir().join("bionmf-data.json").display().to_string();
    for name in ["../request.json", "k2/../../request.json", &outside, "k2", "."] {
        server.fault("getFile", &format!("{job}<name>{name}</name>"), "notFound");
        assert_eq!(
            server.download(&job, &name.replace('/', "%2F").replace('.', "%2E")).status,
            404,
            "{name}"
        );
    }
    server.fault("getStatus", "<jobId>../uploads</jobId>", "notFound");
    server.fault("deleteUpload", "<id>../bionmf-data.json</id>", "notFound");
}

#[test]
fn launch_refuses_at_once_with_the_words_of_the_command_line() {
    let (server, matrix) = (Server::start(), planted(20, &[2, 2], 1));
    let id = server.upload(&matrix);
    let refusal = |options, code| {
        server.fault("launchAnalysis", &launch_fields(&id, "sampleClassification", options), code)
    };

    let fault = refusal("rankMax=6", "badOption");
    assert_eq!(fault.get("detail/error/option"), "rankMax");
    let words = fault.get("faultstring").replace("`rankMax`", "--rank-max");
    Run::attempt(&matrix, "sample-classification --rank-max 6").assert_refused(&[&words]);

    assert_mentions(
        refusal("rankMx=3", "unknownOption").get("faultstring"),
        &["did you mean `rankMax`"],
    );
    assert_mentions(
        refusal("stop=soon", "badOption").get("faultstring"),
        &["connectivity, objective, never"],
    );
    refusal("tolerance=INF", "badOption");
    server.fault("launchAnalysis", &format!("<matrixId>{id}</matrixId>"), "badRequest");
    server.fault("launchAnalysis", &launch_fields("m1", "sampleClassification", ""), "notFound");

    let negative = server.upload("gene\ta\tb\ng1\t1\t2\ng2\t-3\t4\n");
    let fault = server.fault(
        "launchAnalysis",
        &launch_fields(&negative, "sampleClassification", "prepare=none"),
        "unsuitableData",
    );
    assert_eq!((fault.get("detail/error/row"), fault.get("detail/error/column")), ("3", "2"));
    assert_eq!(std::fs::read_dir(server.data_dir().join("jobs")).unwrap().count(), 0);
}

#[test]
fn reply_speaks_the_version_of_the_envelope_whatever_the_headers_say() {
    let server = Server::start();
    let misleading =
        [("Content-Type", "application/soap+xml"), ("SOAPAction", "\"urn:bionmf:v1#deleteJob\"")];
    let old = server.post("/soap", &misleading, envelope(SOAP_11, "listAnalyses", ""));
    assert!(
        old.status == 200
            && old.headers["content-type"] == "text/xml; charset=utf-8"
            && old.text().contains(SOAP_11)
    );

    let new = server.post("/soap", &[], envelope(SOAP_12, "getStatus", "<jobId>x</jobId>"));
    assert_eq!(
        (new.status, new.headers["content-type"].to_str().unwrap()),
        (400, "application/soap+xml; charset=utf-8")
    );
    assert_valid(&new.text());
    let fault = Xml::parse(&new.text());
    assert_eq!(
        (fault.get("Body/Fault/Code/Value"), fault.get("Body/Fault/Detail/error/code")),
        ("soap:Sender", "notFound")
    );
}

#[test]
fn http_of_old_and_of_waiting_clients_is_answered() {
    let (server, body) = (Server::start(), envelope(SOAP_11, "listAnalyses", ""));
    let send = |head: &str| {
        server
            .exchange(&format!("POST /soap {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
    };
    assert_mentions(&send("HTTP/1.0"), &["HTTP/1.0 200", "listAnalysesResponse"]);
    assert_mentions(
        &send("HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue"),
        &["100 Continue", "listAnalysesResponse"],
    );
}

#[test]
fn bad_requests_are_client_faults_and_the_server_goes_on() {
    let server = Server::start();
    let nested = envelope(SOAP_11, "getStatus", &"<a>".repeat(1_000_000));
    for body in ["", "{}", "<!DOCTYPE a><a/>", "<a>\u{1}", &nested] {
        let response = server.post("/soap", &[], body);
        assert_eq!(
            (response.status, Xml::parse(&response.text()).get("Body/Fault/faultcode")),
            (500, "soap:Client")
        );
    }
    assert_eq!((server.get("/nowhere").status, server.get("/health").status), (404, 200));
}

#[test]
fn page_of_another_site_is_refused() {
    let server = Server::start();
    let status = |origin| server.post("/matrices", &[("Origin", origin)], "1\t2\n3\t4\n").status;
    assert_eq!(
        [status("http://example.org"), status("null"), status(&server.url)],
        [403, 403, 200]
    );
}

#[test]
fn served_wsdl_is_the_committed_one_with_the_servers_address() {
    let server = Server::start();
    let committed = std::fs::read_to_string(in_repository("wsdl/bionmf.wsdl")).unwrap();
    assert!(
        server.get("/soap?wsdl").text() == committed.replace("http://127.0.0.1:8080", &server.url)
    );
    assert_mentions(
        &server.exchange("GET /soap?WSDL HTTP/1.1\r\nHost: localhost:81\r\n\r\n"),
        &["\"http://localhost:81/soap\""],
    );
}

#[test]
fn analyses_are_listed_with_ranges_and_defaults() {
    let list = Server::start().call("listAnalyses", "");
    assert_eq!(list.get("analysis/element"), "sampleClassification");
    let runs = list.all("analysis")[0]
        .all("option")
        .into_iter()
        .find(|option| option.get("name") == "runs")
        .unwrap();
    assert_eq!(["minimum", "maximum", "default"].map(|name| runs.get(name)), ["1", "10000", "30"]);
}

#[test]
fn any_label_leaves_the_reply_well_formed() {
    let server = Server::start();
    let matrix = planted(30, &[2, 2], 1).replace("s1\ts2\ts3", "a<b&é\t]]>\tbell\u{7}");
    let id = server.post("/matrices", &[], matrix).json()["matrixId"].take();
    let job = server.launch(id.as_str().unwrap(), "sampleClassification", "rank=2 runs=2");
    server.wait_until(&job, "finished");
    let results = server.call("getResults", &job);
    let names: Vec<&str> =
        results.all("rank")[0].all("sample").iter().map(|sample| sample.get("name")).collect();
    assert_eq!(names, ["a<b&é", "]]>", "bell\u{fffd}", "s4"]);
}

#[test]
fn results_of_a_large_job_stay_under_ten_megabytes_and_its_summary_stays_whole() {
    // As XML, each rank's samples take 3 MB.
    let server = Server::start();
    let matrix =
        table(12, 600, |i, j| 1 + (i * j) % 7).replace("\ts", &format!("\t{}", "&".repeat(990)));
    let job = finished_job(&server, &matrix, "runs=2 maxIterations=10");
    let reply = server.post("/soap", &[], envelope(SOAP_11, "getResults", &job));
    assert!(reply.body.len() < 10_000_000, "{} bytes", reply.body.len());
    let results = server.call("getResults", &job);
    let listed: Vec<usize> =
        results.all("rank").iter().map(|rank| rank.all("sample").len()).collect();
    assert!(listed.contains(&600) && listed.contains(&0), "{listed:?}");

    let run = Run::done(&matrix, "sample-classification --runs 2 --max-iterations 10");
    for summary in [server.download(&job, "summary.json").json(), run.summary()] {
        let ranks = summary["ranks"].as_array().unwrap().iter();
        let kept: Vec<_> = ranks.map(|rank| rank["samples"].as_array().map(Vec::len)).collect();
        assert_eq!(kept, vec![Some(600); listed.len()]);
    }
}
