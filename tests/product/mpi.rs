//! Under a real `mpirun`: the same results, and no hang whatever fails.

use bionmf::Algorithm;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::data::{planted, table};
use crate::support::server::{ENDLESS, Server};
use crate::support::{MPIRUN_FLAGS, Run, Table, assert_mentions, mpirun, wait_for};

/// Uneven for any number of processes, with an empty gene and sample, and if wanted missing cells.
fn awkward(genes: usize, samples: usize, missing: bool) -> String {
    let values =
        Table::parse(&planted(genes, &[samples / 3, samples / 3, samples - samples / 3 * 2], 1))
            .matrix();
    table(genes, samples, |i, j| match (i, j) {
        (5, _) | (_, 2) => 0.0,
        _ if missing && (3 * i + j).is_multiple_of(11) => f64::NAN,
        _ => values[(i, j)],
    })
}

#[test]
fn spread_runs_are_byte_identical_to_a_plain_run() {
    for (at, algorithm) in Algorithm::ALL.into_iter().enumerate() {
        let matrix = awkward(150, 13, algorithm.is_multiplicative());
        let flags = format!(
            "sample-classification --algorithm {} --rank-max 3 --runs 3 --log2 --split runs",
            algorithm.name()
        );
        let plain = Run::done(&matrix, &flags).tables();
        for processes in 1..=4 {
            let run =
                Run::attempt_on(processes, &matrix, &format!("{flags} --threads {}", 1 + at % 2))
                    .succeeded();
            assert!(run.tables() == plain, "{} on {processes}", algorithm.name());
            assert_eq!(run.summary()["sharing"]["processes"], processes);
        }
    }
}

#[test]
fn blocks_agree_with_a_plain_run_to_rounding() {
    for algorithm in Algorithm::ALL {
        // With 40 genes there are two tiles for four processes.
        for (processes, genes, samples) in [(1, 70, 9), (2, 333, 13), (3, 31, 170), (4, 40, 9)] {
            let matrix = awkward(genes, samples, algorithm.is_multiplicative() && processes != 2);
            let flags = format!(
                "sample-classification --algorithm {} --rank 3 --runs 2 --stop never --max-iterations 100 \
                 --acceleration false",
                algorithm.name()
            );
            let plain = Run::done(&matrix, &flags);
            let run =
                Run::attempt_on(processes, &matrix, &format!("{flags} --split blocks --threads 2"))
                    .succeeded();
            for name in ["k3/w.tsv", "k3/h.tsv"] {
                let (got, expected) = (run.table(name).matrix(), plain.table(name).matrix());
                let distance = (got - &expected).norm() / expected.norm();
                assert!(
                    distance < 1e-4,
                    "{} on {processes}: {name} is {distance} off",
                    algorithm.name()
                );
            }
        }
    }
}

#[test]
fn accelerated_blocks_reach_the_fit_of_one_process() {
    for algorithm in ["kl", "nsnmf", "hals"] {
        let matrix = planted(333, &[4, 4, 5], 1);
        let flags = format!("standard-nmf --algorithm {algorithm} --rank 3 --split blocks");
        let runs = [Run::done(&matrix, &flags), Run::attempt_on(3, &matrix, &flags).succeeded()];
        let [one, three] =
            runs.each_ref().map(|run| run.table("k3/runs.tsv").numbers("objective")[0]);
        assert!((three / one - 1.0).abs() < 1e-5, "{algorithm}: {three}, not {one}");
        let [one, three] = runs.map(|run| run.table("k3/clusters.tsv").numbers("cluster"));
        assert_eq!(three, one);
    }
}

#[test]
fn idle_processes_do_no_harm_and_auto_says_why() {
    let (matrix, flags) = (planted(90, &[4, 4, 4], 1), "biclustering --rank 3 --runs 2");
    let run = Run::attempt_on(4, &matrix, flags).succeeded();
    assert!(run.tables() == Run::done(&matrix, flags).tables());
    assert_eq!(run.summary()["options"]["split"], "runs");
    assert_mentions(&run.text("report.html"), &["4 processes", "too small for blocks"]);
    assert_eq!(run.stdout.matches("The report is").count(), 1);
    assert!(
        !std::fs::read_dir(run.path("")).unwrap().any(|entry| entry
            .unwrap()
            .path()
            .extension()
            .is_some_and(|ending| ending == "matrix"))
    );
}

#[test]
fn refusal_is_said_once_with_its_status() {
    let run = Run::attempt_on(3, "gene\ta\tb\ng1\t1\t-2\ng2\t3\t4\n", "standard-nmf");
    run.assert_refused(&["-2 is negative"]);
    assert_eq!(run.stderr.matches("is negative").count(), 1);
}

/// Under `mpirun` this test is its own processes, of which the second panics.
#[test]
fn panic_in_one_process_ends_all() {
    if std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        let comm = bionmf::internals::join().unwrap();
        std::thread::scope(|scope| drop(scope.spawn(|| assert_ne!(comm.index(), 1)).join()));
        return comm.sum(&mut [0.0]);
    }
    let mut command = mpirun(3);
    command.args(["--timeout", "100"]).arg(std::env::current_exe().unwrap());
    let output = command
        .args(["--exact", "mpi::panic_in_one_process_ends_all", "--nocapture"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["error: a bug in bioNMF"]);
}

fn with_runner(flags: &str) -> (Server, String) {
    let session = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let flags = format!("{flags} --mca orte_tmpdir_base {}", session.path().display());
    let server =
        Server::start_with(&["--runner", "mpi", "--processes", "3", "--launcher-flags", &flags]);
    let matrix = server.upload(&planted(300, &[5, 5], 1));
    (server, matrix)
}

fn process(server: &Server, index: usize) -> Option<Pid> {
    let has_index = |pid: &Pid| {
        let environment =
            std::fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(&format!("OMPI_COMM_WORLD_RANK={index}\0"))
    };
    server.workers().into_iter().find(has_index)
}

#[test]
fn runner_finishes_cancels_and_outlives_the_server() {
    let (mut server, matrix) = with_runner(MPIRUN_FLAGS);
    let job = server.launch(&matrix, "sampleClassification", "runs=4 seed=1");
    server.wait_until(&job, "finished");
    let plain = Run::done(&planted(300, &[5, 5], 1), "sample-classification --runs 4");
    assert_eq!(server.download(&job, "k3/w.tsv").text(), plain.text("k3/w.tsv"));
    for restart in [false, true] {
        let job = server.begun(&matrix, ENDLESS);
        assert_mentions(server.call("getStatus", &job).get("message"), &["3 processes"]);
        if restart {
            server.kill();
            server.start_again();
            assert_eq!(
                (server.call("getStatus", &job).get("state"), server.workers().len()),
                ("running", 4)
            );
        }
        server.call("cancelJob", &job);
        wait_for("every process to end", || server.workers().is_empty().then_some(()));
    }
}

#[test]
fn job_that_loses_a_process_goes_on_and_fails_with_the_cause_when_that_keeps_happening() {
    let (server, matrix) = with_runner(MPIRUN_FLAGS);
    // Few and heavy iterations, since on a busy machine each waits for every process's turn.
    let large = server.upload(&planted(20_000, &[30, 30], 1));
    let options = "rank=30 stop=never maxIterations=500 split=blocks seed=1";
    let job = server.launch(&large, "standardNmf", options);
    let has_state =
        |entry: walkdir::DirEntry| entry.path().extension().is_some_and(|ending| ending == "state");
    let second = wait_for("the second process", || process(&server, 1));
    // A state is saved after a second, so pauses bring that about early in the run on any machine.
    wait_for("a saved state", || {
        kill_process(second, Signal::STOP).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200));
        let is_saved =
            walkdir::WalkDir::new(server.data_dir()).into_iter().flatten().any(has_state);
        kill_process(second, if is_saved { Signal::KILL } else { Signal::CONT }).unwrap();
        is_saved.then_some(())
    });
    server.wait_until(&job, "finished");

    let job = server.launch(&matrix, "sampleClassification", ENDLESS);
    let status = wait_for("the job to fail", || {
        process(&server, 2).map(|process| kill_process(process, Signal::KILL));
        Some(server.call("getStatus", &job)).filter(|status| status.get("state") == "failed")
    });
    // mpirun does not always say which process it lost, but its status tells of signal 9.
    assert_mentions(status.get("message"), &["after 3 tries", "exit status: 137"]);
    assert!(server.workers().is_empty());
}

#[test]
fn launcher_that_refuses_fails_the_job_with_its_words() {
    let (server, matrix) = with_runner("--allow-run-as-root --host localhost:1");
    let job = server.launch(&matrix, "standardNmf", "");
    assert_mentions(server.wait_until(&job, "failed").get("message"), &["not enough slots"]);
}
