//! The default build, where MPI is asked of it.

use std::process::Command;

use crate::support::data::planted;
use crate::support::{BINARY, Run, assert_mentions};

#[test]
fn several_copies_under_mpirun_are_refused_but_one_runs() {
    let matrix = planted(30, &[3, 3], 1);
    Run::attempt_on(3, &matrix, "standard-nmf").assert_refused(&["3 processes", "--features mpi"]);
    Run::attempt_on(1, &matrix, "standard-nmf").succeeded();
}

#[test]
fn server_will_not_start_with_a_runner_that_needs_mpi() {
    let folder = tempfile::tempdir().unwrap();
    for flags in ["--runner mpi", "--runner slurm --processes 2"] {
        let mut serve = Command::new(BINARY);
        let output = serve
            .current_dir(&folder)
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags.split(' '))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["built without MPI"]);
    }
}
