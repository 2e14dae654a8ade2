//! The queue, cancelling, and what survives a crash.

use std::fs;
use std::process::Command;

use rustix::process::{Signal, kill_process};

use crate::support::data::planted;
use crate::support::server::{ENDLESS, Server};
use crate::support::{BINARY, assert_mentions, wait_for};

const SHORT: &str = "runs=3 seed=5";

fn with_matrix() -> (Server, String) {
    let server = Server::start();
    let matrix = server.upload(&planted(300, &[5, 5], 1));
    (server, matrix)
}

#[test]
fn jobs_wait_their_turn_and_can_be_cancelled_waiting_or_running() {
    let (server, matrix) = with_matrix();
    let running = server.begun(&matrix, ENDLESS);
    let [second, third] =
        [ENDLESS, SHORT].map(|options| server.launch(&matrix, "sampleClassification", options));
    assert_eq!(server.call("getStatus", &third).get("queuePosition"), "2");
    server.fault("getResults", &running, "notFinished");
    assert_eq!(server.download(&running, "ranks.tsv").status, 409);

    assert_eq!(server.call("cancelJob", &second).get("state"), "cancelled");
    assert_eq!(server.call("getStatus", &third).get("queuePosition"), "1");
    assert_eq!(server.call("cancelJob", &running).get("state"), "cancelled");
    assert_eq!(server.wait_until(&third, "finished").get("progress"), "1");
    server.fault("getResults", &running, "cancelled");
    assert_eq!(server.call("cancelJob", &third).get("state"), "finished");
    wait_for("the workers to end", || server.workers().is_empty().then_some(()));
}

#[test]
fn running_and_queued_jobs_survive_a_sigkill_of_the_server() {
    let (mut server, matrix) = with_matrix();
    let done = server.launch(&matrix, "sampleClassification", SHORT);
    server.wait_until(&done, "finished");
    let running = server.begun(&matrix, "runs=400");
    let worker = server.workers()[0];
    let queued = server.launch(&matrix, "sampleClassification", SHORT);
    server.kill();
    // Held still, so that it is surely under way when the server comes back.
    kill_process(worker, Signal::STOP).unwrap();
    server.start_again();

    assert_eq!(server.call("getStatus", &running).get("state"), "running");
    assert_eq!(server.call("getStatus", &queued).get("state"), "queued");
    assert_eq!(server.workers(), [worker]);
    kill_process(worker, Signal::CONT).unwrap();
    server.wait_until(&running, "finished");
    server.wait_until(&queued, "finished");
    assert_eq!(
        server.download(&queued, "k2/w.tsv").text(),
        server.download(&done, "k2/w.tsv").text()
    );
}

#[test]
fn job_finishes_when_the_server_is_killed_the_moment_it_has_an_id() {
    let (mut server, matrix) = with_matrix();
    let mut jobs = Vec::new();
    for _ in 0..5 {
        jobs.push(server.launch(&matrix, "sampleClassification", SHORT));
        server.kill();
        server.start_again();
    }
    jobs.iter().for_each(|job| drop(server.wait_until(job, "finished")));
    assert!(
        jobs.iter().all(|job| server.download(job, "k3/h.tsv").body
            == server.download(&jobs[0], "k3/h.tsv").body)
    );
}

#[test]
fn job_starts_again_when_server_and_worker_both_died() {
    let (mut server, matrix) = with_matrix();
    let job = server.begun(&matrix, "runs=400");
    server.kill();
    kill_process(server.workers()[0], Signal::KILL).unwrap();
    server.start_again();
    server.wait_until(&job, "finished");
}

#[test]
fn worker_of_an_earlier_server_can_be_deleted() {
    let (mut server, matrix) = with_matrix();
    let job = server.begun(&matrix, ENDLESS);
    server.kill();
    server.start_again();
    server.call("deleteJob", &job);
    server.fault("getStatus", &job, "notFound");
    wait_for("the worker to end", || server.workers().is_empty().then_some(()));
    assert_eq!(fs::read_dir(server.data_dir().join("jobs")).unwrap().count(), 0);
}

#[test]
fn suspended_worker_of_an_earlier_server_is_cancelled_and_frees_its_place() {
    let (mut server, matrix) = with_matrix();
    let job = server.begun(&matrix, ENDLESS);
    kill_process(server.workers()[0], Signal::STOP).unwrap();
    server.kill();
    server.start_again();
    let next = server.launch(&matrix, "sampleClassification", SHORT);
    server.call("cancelJob", &job);
    server.wait_until(&next, "finished");
    wait_for("the workers to end", || server.workers().is_empty().then_some(()));
}

#[test]
fn job_fails_with_the_cause_after_three_dead_workers_and_costs_no_other() {
    let (server, matrix) = with_matrix();
    let (doomed, mut killed) = (server.begun(&matrix, ENDLESS), Vec::new());
    let next = server.launch(&matrix, "sampleClassification", SHORT);
    for signal in [Signal::TERM, Signal::ABORT, Signal::KILL] {
        let worker = wait_for("a new worker", || {
            server.workers().into_iter().find(|worker| !killed.contains(worker))
        });
        kill_process(worker, signal).unwrap();
        killed.push(worker);
    }
    assert_mentions(
        server.wait_until(&doomed, "failed").get("message"),
        &["after 3 tries", "signal: 9"],
    );
    server.fault("getResults", &doomed, "internal");
    server.wait_until(&next, "finished");
}

#[test]
fn fault_that_only_the_worker_sees_fails_the_job_with_its_code() {
    let (server, matrix) = with_matrix();
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    let job = server.launch(&matrix, "sampleClassification", &format!("instructionSet={foreign}"));
    let status = server.wait_until(&job, "failed");
    let fault = server.fault("getResults", &job, "badOption");
    assert_eq!(
        (status.get("code"), status.get("message")),
        ("badOption", fault.get("faultstring"))
    );
}

#[test]
fn damaged_record_costs_its_job_alone() {
    let (mut server, matrix) = with_matrix();
    let damaged = server.launch(&matrix, "sampleClassification", SHORT);
    server.wait_until(&damaged, "finished");
    let folder =
        fs::read_dir(server.data_dir().join("jobs")).unwrap().next().unwrap().unwrap().path();
    let whole = server.launch(&matrix, "sampleClassification", SHORT);
    server.kill();
    fs::write(folder.join("ending.json"), "{\"form").unwrap();
    server.start_again();
    assert_mentions(
        server.wait_until(&damaged, "failed").get("message"),
        &["ending.json is damaged"],
    );
    server.wait_until(&whole, "finished");
}

#[test]
fn data_folder_in_use_or_of_another_program_is_refused() {
    let (server, other) = (Server::start(), tempfile::tempdir().unwrap());
    fs::create_dir(other.path().join("scratch")).unwrap();
    fs::write(other.path().join("scratch/notes"), "mine").unwrap();
    for (folder, words) in
        [(server.data_dir(), "in use by another server"), (other.path().to_owned(), "other things")]
    {
        let output = Command::new(BINARY)
            .args(["serve", "--listen", "127.0.0.1:0", "--data-dir"])
            .arg(folder)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[words, "--data-dir"]);
    }
    assert!(other.path().join("scratch/notes").exists());
}
