//! The JSON face; and what every face shares: lists, retries, waiting, chains and downloads.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::access::{ADA, BO, with_tokens};
use crate::support::data::{class_file, planted};
use crate::support::server::{ENDLESS, Server, launch_fields};
use crate::support::xml::Xml;
use crate::support::{Run, assert_mentions};

pub const NONE: Value = Value::Null;

pub fn upload(server: &Server) -> String {
    let reply = server.post("/api/v1/matrices?name=m.tsv", &[], planted(60, &[4, 4], 1)).json();
    reply["matrixId"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn launch(server: &Server, request: Value) -> String {
    let reply = server.api("POST /jobs", request);
    reply.json()["jobId"].as_str().unwrap_or_else(|| panic!("{}", reply.text())).to_owned()
}

pub fn ending(server: &Server, job: &str) -> Value {
    server.api(&format!("GET /jobs/{job}?wait=50"), NONE).json()
}

pub fn fit(matrix: &str, label: &str) -> Value {
    json!({ "matrixId": matrix, "analysis": "standard-nmf", "options": { "seed": 1 }, "label": label })
}

#[test]
fn job_is_done_in_json_and_refused_in_the_words_of_soap() {
    let server = Server::start();
    let matrix = upload(&server);
    let job = launch(&server, fit(&matrix, "a"));
    let status = ending(&server, &job);
    assert_eq!([&status["state"], &status["jobId"]], ["finished", &job]);
    let results = server.api(&format!("GET /jobs/{job}/results"), NONE).json();
    assert_eq!(results["rank"][0]["sample"].as_array().unwrap().len(), 8);

    for (name, value, code) in [
        ("rank", "30", "badOption"),
        ("rnak", "2", "unknownOption"),
        ("classes", "data/classes.tsv", "notFound"),
    ] {
        let request =
            json!({ "matrixId": matrix, "analysis": "standard-nmf", "options": { name: value } });
        let refusal = server.api("POST /jobs", request).json();
        let fields = launch_fields(&matrix, "standardNmf", &format!("{name}={value}"));
        let fault = server.fault("launchAnalysis", &fields, code);
        assert_eq!([&refusal["code"], &refusal["message"]], [code, fault.get("faultstring")]);
    }
    assert_mentions(
        &server.api("POST /jobs", fit("golub.tsv", "")).text(),
        &["like a file's path"],
    );
    assert_eq!(server.api("PUT /jobs", NONE).status, 405);
    assert_eq!(server.api(&format!("DELETE /jobs/{job}"), NONE).status, 200);
    assert_eq!(server.api(&format!("GET /jobs/{job}"), NONE).status, 404);
    let document = server.api("GET /openapi.json", NONE).json();
    let options = &document["components"]["schemas"]["LaunchStandardNmf"]["properties"]["options"];
    assert_eq!(options["properties"]["rank"]["maximum"], 500);
}

#[test]
fn fifty_launches_at_once_with_one_key_make_one_job() {
    let mut server = Server::start();
    let mut request = fit(&upload(&server), "");
    request["requestKey"] = "first".into();
    let ids: BTreeSet<String> = std::thread::scope(|scope| {
        let launches = [(); 50].map(|()| scope.spawn(|| launch(&server, request.clone())));
        launches.into_iter().map(|launch| launch.join().unwrap()).collect()
    });
    server.kill();
    server.start_again();
    assert_eq!(BTreeSet::from([launch(&server, request.clone())]), ids);
    assert_eq!(server.admin("list").lines().count(), 2);

    // A caller who is known may even upload anew, but not ask for another job.
    server.token = Some(ADA);
    let adas_job = launch(&server, request.clone());
    request["matrixId"] = upload(&server).into();
    assert!(launch(&server, request.clone()) == adas_job && !ids.contains(&adas_job));
    request["options"]["rank"] = 3.into();
    assert_eq!(server.api("POST /jobs", request).json()["option"], "requestKey");
}

#[test]
fn retry_matches_only_the_same_request() {
    let mut server = Server::start();
    server.token = Some(ADA);
    let (matrix, classes) = (upload(&server), server.upload_file(&class_file(&[4, 4])));
    let mut request = fit(&matrix, "");
    request["requestKey"] = "first".into();
    request["options"]["classes"] = classes.clone().into();
    let job = launch(&server, request.clone());
    let reply_with = |field: &str, value: Value| {
        let mut other = request.clone();
        *other.pointer_mut(field).unwrap() = value;
        server.api("POST /jobs", other).json()
    };
    assert_eq!(reply_with("/matrixId", matrix[1..].into())["option"], "matrixId");
    assert_eq!(reply_with("/options/classes", classes[1..].into())["option"], "classes");

    for id in [matrix, classes] {
        assert_eq!(server.api(&format!("DELETE /uploads/{id}"), NONE).status, 200);
    }
    assert_eq!(launch(&server, request.clone()), job);
    assert_eq!(reply_with("/options/seed", 2.into())["code"], "notFound");
}

#[test]
fn two_keys_and_two_tokens_list_only_their_own_jobs() {
    let (with_tokens, _file) = with_tokens(&[]);
    for mut server in [Server::start(), with_tokens] {
        for (token, labels) in [(ADA, &["a1", "a2", "a3"][..]), (BO, &["b1"])] {
            server.token = Some(token);
            let matrix = upload(&server);
            labels
                .iter()
                .for_each(|label| drop(ending(&server, &launch(&server, fit(&matrix, label)))));
        }
        server.kill();
        server.start_again();
        assert_eq!(server.call("listJobs", "").all("jobs").len(), 1);
        server.token = Some(ADA);
        let first = server.api("GET /jobs?limit=2", NONE).json();
        let rest = server
            .api(&format!("GET /jobs?after={}", first["next"].as_str().unwrap()), NONE)
            .json();
        let jobs = Vec::from_iter(
            [&first, &rest].iter().flat_map(|page| page["jobs"].as_array().unwrap()),
        );
        assert_eq!(Vec::from_iter(jobs.iter().map(|job| &job["label"])), ["a3", "a2", "a1"]);
        assert_eq!([&jobs[0]["input"], &jobs[0]["state"]], ["m.tsv", "finished"]);
        assert!(rest.get("next").is_none() && jobs[0]["ended"].is_string());
        server.token = None;
        assert_eq!(server.api("GET /jobs", NONE).json()["code"], "unauthorized");
    }
}

#[test]
fn job_takes_the_results_of_one_that_has_not_finished() {
    let server = Server::start_with(&["--jobs", "2"]);
    let matrix = upload(&server);
    let blockers = [(); 2].map(|()| server.begun(&matrix, ENDLESS));
    let first = launch(&server, fit(&matrix, ""));
    let of = |matrix: &str, analysis: &str, options: Value| {
        launch(&server, json!({ "matrixId": matrix, "analysis": analysis, "options": options }))
    };
    let classes = format!("{first}/k2/clusters.tsv");
    let options = json!({ "basis": first, "classes": classes, "classColumn": "cluster" });
    let placed = of(&matrix, "projection", options);
    let refit = of(&format!("{}/jobs/{first}/files/k2/w.tsv", server.url), "standard-nmf", NONE);
    let orphan = of(&matrix, "projection", json!({ "basis": Xml::parse(&blockers[0]).text }));
    let mistaken = of(&format!("{first}/k9/w.tsv"), "standard-nmf", NONE);
    blockers.iter().for_each(|job| drop(server.call("cancelJob", job)));

    assert_eq!(
        [placed.clone(), refit].map(|job| ending(&server, &job)["state"].take()),
        ["finished"; 2]
    );
    assert_mentions(&ending(&server, &orphan).to_string(), &["`basis`", "was cancelled"]);
    assert_eq!(ending(&server, &mistaken)["code"], "notFound");
    let summary = server.get(&format!("/jobs/{placed}/files/summary.json")).text();
    assert!(summary.contains("--basis model.json") && !summary.contains(&first));
}

#[test]
fn downloads_go_on_from_where_they_broke_off() {
    let server = Server::start();
    let job = launch(&server, fit(&upload(&server), "My \"fit\" ../"));
    ending(&server, &job);
    for (path, name) in [("files/k2/w.tsv", "My-fit-k2-w.tsv"), ("results.zip", "My-fit.zip")] {
        let get = |headers: &[(&str, &str)]| {
            server.send("GET", &format!("/jobs/{job}/{path}"), headers, String::new())
        };
        let whole = get(&[]);
        let tag = whole.headers["etag"].to_str().unwrap();
        assert_mentions(whole.headers["content-disposition"].to_str().unwrap(), &[name]);
        let rest = get(&[("Range", "bytes=100-"), ("If-Range", tag)]);
        assert!(rest.status == 206 && rest.body == whole.body[100..]);
        assert_eq!(get(&[("Range", "bytes=-5")]).body, whole.body[whole.body.len() - 5..]);
        assert_eq!(get(&[("Range", "bytes=1-2"), ("If-Range", "\"other\"")]).body, whole.body);
        assert_eq!(get(&[("Range", "bytes=99999999-")]).status, 416);
        assert_eq!(get(&[("If-None-Match", tag)]).status, 304);
    }
    let zip = std::io::Cursor::new(server.get(&format!("/jobs/{job}/results.zip")).body);
    let mut zip = zip::ZipArchive::new(zip).unwrap();
    assert!(zip.by_name("My-fit/summary.json").unwrap().last_modified().unwrap().year() > 2020);
}

#[test]
fn summary_says_what_went_in_and_its_command_repeats_the_job() {
    let turned = "sample,a,b,c,d\nx,1,2,9,8\ny,2,1,8,9\nz,9,8,1,2\nw,8,9,2,2\n";
    let files = [("m.tsv", turned), ("the classes.txt", "x\tA\ny\tA\nz\tB\nw\tB\n")];
    let server = Server::start();
    let matrix = server.post("/api/v1/matrices?name=m.tsv&genesIn=columns", &[], turned).json();
    let classes = server.post("/api/v1/files?name=the+classes.txt", &[], files[1].1).json();
    let options = json!({ "classes": classes["fileId"], "runs": 2 });
    let job = launch(
        &server,
        json!({ "matrixId": matrix["matrixId"], "analysis": "standard-nmf", "options": options }),
    );
    ending(&server, &job);
    let provenance =
        server.get(&format!("/jobs/{job}/files/summary.json")).json()["provenance"].take();
    assert_eq!(provenance["inputs"][0]["readOptions"]["genesIn"], "columns");

    let folder = Run::attempt_with(&files, "standard-nmf").folder;
    let command =
        provenance["command"].as_str().unwrap().replacen("bionmf", crate::support::BINARY, 1);
    let script = format!("{command} >&2 && sha256sum m.tsv the*");
    let output =
        std::process::Command::new("sh").current_dir(&folder).args(["-c", &script]).output();
    let sums = String::from_utf8(output.unwrap().stdout).unwrap();
    let expected = [0, 1].map(|at| provenance["inputs"][at]["sha256"].as_str().unwrap());
    assert_eq!(Vec::from_iter(sums.lines().map(|line| &line[..64])), expected);
    let again = std::fs::read(folder.path().join("results/k2/h.tsv")).unwrap();
    assert_eq!(again, server.get(&format!("/jobs/{job}/files/k2/h.tsv")).body);
    assert_mentions(&server.get(&format!("/jobs/{job}/files/report.html")).text(), &expected);
}
