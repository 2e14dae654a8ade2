//! The command line, when what it writes has no reader or no room.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{BINARY, assert_mentions};

fn closed_pipe() -> Stdio {
    let (_, writer) = std::io::pipe().unwrap();
    writer.into()
}

/// Gives the exit status and standard error. Standard input is a second pipe that nobody reads.
fn run(arguments: &str, stdout: Stdio) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m"), planted(30, &[3, 3], 1)).unwrap();
    fs::write(folder.path().join("x"), "itemset1_1_1\tblack\tg1\ts1\n").unwrap();
    let mut command = Command::new(BINARY);
    command.current_dir(&folder).args(arguments.split(' ')).stdin(closed_pipe()).stdout(stdout);
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn closed_standard_output_ends_a_command_quietly() {
    let server = Server::start();
    for arguments in [
        "inspect m",
        "inspect m --json",
        "completions bash",
        "run standard-nmf m --rank 2 --runs 1 --seed 1 --out out",
        "xmotif -x x",
        &format!("admin list --data-dir {}", server.data_dir().display()),
    ] {
        let (status, stderr) = run(arguments, closed_pipe());
        assert!(status == Some(0) && !stderr.contains("Broken pipe"), "{arguments}: {stderr}");
    }
}

#[test]
fn any_other_failed_write_is_an_error() {
    for (arguments, stdout, cause) in [
        ("inspect m", File::create("/dev/full").unwrap().into(), "the disk is full"),
        ("xmotif -x x -o /dev/stdin", Stdio::null(), "Broken pipe"),
    ] {
        let (status, stderr) = run(arguments, stdout);
        assert_eq!(status, Some(1), "{arguments}: {stderr}");
        assert_mentions(&stderr, &[cause]);
    }
}
