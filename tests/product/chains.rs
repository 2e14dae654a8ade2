//! Jobs that wait for the results of a job that is then deleted.

use serde_json::{Value, json};

use crate::access::ADA;
use crate::json::{NONE, ending, fit, launch, upload};
use crate::support::assert_mentions;
use crate::support::data::planted;
use crate::support::server::{ENDLESS, Server};

fn with_key(mut request: Value) -> Value {
    request["requestKey"] = "reused".into();
    request
}

fn fit_of_result(job: &str) -> Value {
    let matrix = format!("{job}/k2/w.tsv");
    json!({ "matrixId": matrix, "analysis": "standard-nmf", "options": { "rank": 1 } })
}

/// It runs one job at a time, and knows its caller, so that a request key always gives one id.
fn server() -> Server {
    let mut server = Server::start_with(&["--jobs", "1"]);
    server.token = Some(ADA);
    server
}

fn delete(server: &Server, job: &str) {
    assert_eq!(server.api(&format!("DELETE /jobs/{job}"), NONE).status, 200);
}

#[test]
fn waiting_job_keeps_the_result_of_a_finished_parent_however_that_goes() {
    let ways: [fn(&Server, &str); 3] = [
        delete,
        |server, job| assert_eq!(server.admin(&format!("delete {job}")), "deleted\n"),
        |server, _| assert_mentions(&server.admin("prune --older-than 0s"), &["deleted 2 jobs"]),
    ];
    for remove in ways {
        let mut server = server();
        let matrix = upload(&server);
        let before = server.begun(&matrix, ENDLESS);
        let parent = launch(&server, with_key(fit(&matrix, "")));
        let between = server.launch(&matrix, "sampleClassification", ENDLESS);
        let options = json!({ "basis": parent });
        let projection =
            json!({ "matrixId": matrix, "analysis": "projection", "options": options });
        let children = [fit_of_result(&parent), projection].map(|child| launch(&server, child));
        server.call("cancelJob", &before);
        assert_eq!(ending(&server, &parent)["state"], "finished");

        remove(&server, &parent);
        let other = server.upload(&planted(25, &[4, 4], 2));
        server.kill();
        server.start_again();
        assert_eq!(launch(&server, with_key(fit(&other, ""))), parent);
        server.call("cancelJob", &between);
        for child in &children {
            let status = ending(&server, child);
            assert_eq!(status["state"], "finished", "{status}");
        }
        let genes = server.get(&format!("/jobs/{}/files/k1/w.tsv", children[0])).text();
        assert_eq!(genes.lines().count(), 1 + 60);
    }
}

#[test]
fn job_with_a_deleted_parents_key_neither_feeds_its_child_nor_makes_a_cycle() {
    let server = server();
    let matrix = upload(&server);
    for is_cycle in [false, true] {
        let blocker = server.begun(&matrix, ENDLESS);
        let parent = launch(&server, with_key(fit(&matrix, "")));
        let child = launch(&server, fit_of_result(&parent));
        delete(&server, &parent);
        let successor = if is_cycle { fit_of_result(&child) } else { fit(&matrix, "") };
        assert_eq!(launch(&server, with_key(successor)), parent);
        server.call("cancelJob", &blocker);

        assert_mentions(&ending(&server, &child).to_string(), &["failed", "was deleted"]);
        assert_eq!(ending(&server, &parent)["state"], if is_cycle { "failed" } else { "finished" });
        delete(&server, &parent);
    }
}
