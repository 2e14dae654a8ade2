//! With a real Slurm, whose two processors take one job at a time.

use rustix::process::Signal;

use crate::support::data::planted;
use crate::support::server::{ENDLESS, Server};
use crate::support::slurm::Cluster;
use crate::support::{BINARY, MPIRUN_FLAGS, Run, assert_mentions, wait_for};

fn serve(cluster: &Cluster, flags: &[&str]) -> (Server, String) {
    let runner_flags = ["--runner", "slurm", "--processes", "2", "--launcher-flags", MPIRUN_FLAGS];
    let server = Server::start_in(
        &[("SLURM_CONF", &cluster.config), ("SQUEUE_PARTITION", "other")],
        &[&runner_flags, flags].concat(),
    );
    let matrix = server.upload(&planted(300, &[5, 5], 1));
    (server, matrix)
}

#[test]
fn jobs_are_queued_run_cancelled_timed_out_and_found_again() {
    let cluster = Cluster::start();
    let (mut server, matrix) =
        serve(&cluster, &["--slurm-partition", "main", "--slurm-time", "10"]);
    let running = server.begun(&matrix, ENDLESS);
    let [dropped, queued] = [ENDLESS, "runs=4 seed=1"]
        .map(|options| server.launch(&matrix, "sampleClassification", options));
    let is_pending = |server: &Server, job: &str| {
        server
            .wait_until(job, "queued")
            .get("message")
            .contains("in Slurm's queue as job")
            .then_some(())
    };
    wait_for("Slurm to list them", || {
        is_pending(&server, &dropped).and(is_pending(&server, &queued))
    });
    let listing = cluster.run("squeue --noheader --format=%j,%C,%l");
    assert_eq!(listing.matches(",2,10:00").count(), 3, "{listing}");
    assert!(!listing.contains(&running[7..15]), "a job's name holds no id");

    server.kill();
    server.start_again();
    server.wait_until(&running, "running");
    wait_for("the queued job to be found", || is_pending(&server, &queued));
    server.call("deleteJob", &dropped);
    server.call("cancelJob", &running);
    server.wait_until(&queued, "finished");
    let plain = Run::done(&planted(300, &[5, 5], 1), "sample-classification --runs 4");
    assert_eq!(server.download(&queued, "k3/w.tsv").text(), plain.text("k3/w.tsv"));
    assert_eq!(server.download(&queued, "summary.json").json()["sharing"]["processes"], 2);
    assert_eq!(
        cluster.run("squeue --noheader --states=all").lines().count(),
        3,
        "none was submitted twice"
    );

    let slow = server.begun(&matrix, ENDLESS);
    let running_id = || cluster.run("squeue --noheader --states=running --format=%i");
    let id = running_id();
    cluster.run(&format!("scontrol update JobId={} TimeLimit=0:01 EndTime=now", id.trim()));
    wait_for("another try", || (![id.as_str(), ""].contains(&&*running_id())).then_some(()));
    assert_mentions(&server.log(), &["queued again: Slurm ended the job at its time limit"]);
    server.call("deleteJob", &slow);
    wait_for("every process to end", || server.workers().is_empty().then_some(()));

    let (server, matrix) = serve(&cluster, &["--slurm-partition", "nowhere; true"]);
    let refused = server.launch(&matrix, "standardNmf", "");
    assert_mentions(
        server.wait_until(&refused, "failed").get("message"),
        &["Slurm refused", "invalid partition"],
    );
}

#[test]
fn job_waits_for_a_controller_that_does_not_answer_and_is_submitted_once() {
    let cluster = Cluster::start();
    let (server, matrix) = serve(&cluster, &[]);
    cluster.signal_controller(Signal::STOP);
    let job = server.launch(&matrix, "standardNmf", "");
    let status = server.wait_for_message(&job, "waiting until Slurm takes the job");
    assert_mentions(status.get("message"), &["timed out"]);
    cluster.signal_controller(Signal::CONT);
    server.wait_until(&job, "finished");
    assert_eq!(cluster.run("squeue --noheader --states=all").lines().count(), 1);

    let mut lone = cluster.command("srun --mpi=none --ntasks=2");
    lone.arg(BINARY);
    let run = Run::attempt_by(lone, &[("m.tsv", &planted(60, &[4, 4], 1))], "standard-nmf");
    run.assert_refused(&["srun started 2 processes", "--mpi=pmix"]);
}
