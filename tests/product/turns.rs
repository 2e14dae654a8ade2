//! Long jobs give way, go on from where they were, and can be given a time limit.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::data::planted;
use crate::support::server::{ENDLESS, Server};
use crate::support::{BINARY, Run, assert_mentions, wait_for};

const TOKENS: [&str; 2] = ["first-token-0123456789", "second-token-0123456789"];

#[test]
fn short_job_passes_another_users_endless_one_which_keeps_its_progress() {
    let tokens = tempfile::NamedTempFile::new().unwrap();
    fs::write(&tokens, format!("a {}\nb {}\n", TOKENS[0], TOKENS[1])).unwrap();
    let flags = ["--turn-time", "2s", "--token-file", tokens.path().to_str().unwrap()];
    let mut server = Server::start_with(&flags);
    let text = planted(300, &[5, 5], 1);
    server.token = Some(TOKENS[0]);
    let matrix = server.upload(&text);
    let endless = server.begun(&matrix, "stop=never maxIterations=1000000");
    let second_job = server.launch(&matrix, "standardNmf", "");
    let progress = |server: &Server| server.call("getStatus", &endless).get("progress").to_owned();

    // More often than a job may be tried.
    for _ in 0..3 {
        let before = progress(&server);
        server.token = Some(TOKENS[1]);
        server.results(&text, "standardNmf", "");
        server.token = Some(TOKENS[0]);
        server.wait_until(&endless, "running");
        assert!(progress(&server).parse::<f64>().unwrap() >= before.parse().unwrap());
    }
    assert_eq!(server.call("getStatus", &second_job).get("state"), "queued");
    assert_eq!(server.log().matches("gave way").count(), 3);
}

#[test]
fn job_is_stopped_at_its_time_limit_which_counts_every_attempt() {
    let server = Server::start_with(&["--max-job-time", "2s"]);
    let job = server.begun(&server.upload(&planted(60, &[4, 4], 1)), ENDLESS);
    // No worker lives for as long as the limit.
    let status = wait_for("the limit", || {
        std::thread::sleep(std::time::Duration::from_millis(1500));
        for worker in server.workers() {
            rustix::process::kill_process(worker, rustix::process::Signal::KILL).ok();
        }
        Some(server.call("getStatus", &job)).filter(|status| status.get("state") == "failed")
    });
    assert_mentions(status.get("message"), &["time limit of 2s (max-job-time)"]);
}

/// Each is one unit, which is killed once it has saved its state. `{}` stands for its length,
/// which doubles until the unit lasts for that long on this machine.
#[test]
fn single_long_unit_goes_on_from_its_state_to_the_same_tables() {
    let text = planted(1500, &[10, 10], 1);
    for (arguments, length) in [
        ("standard-nmf --rank 6 --stop never --max-iterations {}", 30_000),
        ("standard-nmf --rank 6 --algorithm hals --stop never --max-iterations {}", 20_000),
        ("consensus-nmf --sources m.tsv --rank 6 --runs 1 --tolerance 0 --max-iterations {}", 8000),
        (
            "psmf --factors 100 --log2 --restarts 1 --init random --tolerance 0 --max-iterations {}",
            300,
        ),
        ("gfa --chains 1 --draws 10 --sweeps {}", 8000),
    ] {
        let resumed = (0..5).find_map(|doublings| {
            let arguments = arguments.replace("{}", &(length << doublings).to_string());
            Some((resumed(&text, &arguments)?, arguments))
        });
        let (resumed, arguments) = resumed.expect(arguments);
        let undisturbed = Run::done(&text, &format!("{arguments} --threads 1"));
        assert!(resumed.tables() == undisturbed.tables(), "{arguments}");
    }
}

/// None if it ended before it had saved a state.
fn resumed(matrix: &str, arguments: &str) -> Option<Run> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.tsv"), matrix).unwrap();
    let mut command = Command::new(BINARY);
    command.current_dir(&folder).arg("run").args(arguments.split(' '));
    command.args(["--seed", "1", "--threads", "1", "--out", "out", "--", "m.tsv"]);
    let mut first = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let saved = folder.path().join("out/.bionmf-saved");
    let has_state = || {
        let mut files = fs::read_dir(&saved).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|ending| ending == "state"))
    };
    wait_for("a state", || (has_state() || first.try_wait().unwrap().is_some()).then_some(()));
    first.kill().and_then(|()| first.wait()).unwrap();
    has_state().then_some(())?;
    assert!(command.status().unwrap().success());
    Some(Run { folder, status: None, stdout: String::new(), stderr: String::new() })
}
