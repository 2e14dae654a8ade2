//! Killed and started again, a long analysis keeps its finished units and gives the same tables,
//! on one process and on two.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::data::{class_file, planted};
use crate::support::journal::{journals, saved_units};
use crate::support::{BINARY, Run, mpirun, wait_for};

const SIZES: [usize; 2] = [12, 12];

/// A run whose saved units outlast it, since it knows their folder only by a link.
struct Job {
    run: Run,
    saved: PathBuf,
}

impl Job {
    fn new(genes: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("m.tsv"), planted(genes, &SIZES, 1)).unwrap();
        fs::write(path("other.tsv"), planted(genes, &SIZES, 2)).unwrap();
        fs::write(path("classes.tsv"), class_file(&SIZES)).unwrap();
        let saved = path("saved");
        fs::create_dir(&saved).unwrap();
        fs::create_dir(path("out")).unwrap();
        std::os::unix::fs::symlink(&saved, path("out/.bionmf-saved")).unwrap();
        Self {
            run: Run { folder, status: None, stdout: String::new(), stderr: String::new() },
            saved,
        }
    }

    fn start(&self, processes: usize, arguments: &str) -> Child {
        let mut command = Command::new(BINARY);
        if processes > 1 {
            command = mpirun(processes);
            command.arg(BINARY);
        }
        command.current_dir(&self.run.folder).arg("run").args(arguments.split_whitespace());
        command.args(["--seed", "1", "--threads", "1", "--out", "out"]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn finish(&self, processes: usize, arguments: &str) {
        assert!(self.start(processes, arguments).wait().unwrap().success());
    }
}

/// With the processes that it launched.
fn kill(mut child: Child) {
    let launched = fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
    for id in launched.split_whitespace() {
        kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), Signal::KILL).ok();
    }
    if launched.is_empty() {
        child.kill().unwrap();
    }
    assert!(!child.wait().unwrap().success());
}

/// The kill comes among the job's `last` units, or else among any. Gives the job on two processes.
fn assert_resumes(genes: usize, arguments: &str, last: Option<usize>) -> Job {
    let undisturbed = Job::new(genes);
    undisturbed.finish(1, arguments);
    let all = saved_units(&undisturbed.saved);
    let earlier = all - last.unwrap_or(all);
    let [_, on_two] = [1, 2].map(|processes| {
        let job = Job::new(genes);
        let first = job.start(processes, arguments);
        wait_for("a saved unit", || (saved_units(&job.saved) > earlier).then_some(()));
        kill(first);
        assert!(saved_units(&job.saved) < all, "the kill came too late on {processes}");
        job.finish(processes, arguments);
        assert_eq!(saved_units(&job.saved), all, "no unit is done twice on {processes}");
        assert!(job.run.tables() == undisturbed.run.tables(), "on {processes}");
        job
    });
    on_two
}

/// One journal before the kill and one after it could be the first process's alone.
fn assert_resumes_and_spreads(genes: usize, arguments: &str, last: Option<usize>) {
    let job = assert_resumes(genes, arguments, last);
    let stages = if last.is_some() { 2 } else { 1 };
    assert!(journals(&job.saved).len() > stages + 1, "the second process saved nothing");
    assert_eq!(job.run.summary()["sharing"]["processes"], 2);
}

#[test]
fn gfa_keeps_its_chains() {
    assert_resumes_and_spreads(
        200,
        "gfa m.tsv other.tsv --chains 4 --sweeps 6000 --draws 10",
        None,
    );
}

#[test]
fn psmf_keeps_its_restarts() {
    assert_resumes_and_spreads(600, "psmf m.tsv --factors 8 --log2 --restarts 12", None);
}

#[test]
fn consensus_nmf_keeps_its_runs() {
    assert_resumes_and_spreads(1000, "consensus-nmf m.tsv other.tsv --rank 4 --runs 100", None);
}

#[test]
fn two_sided_test_keeps_its_permutations() {
    let arguments =
        "two-sided-test m.tsv --classes classes.tsv --input linear --permutations 40000";
    assert_resumes_and_spreads(500, arguments, None);
}

#[test]
fn xmotif_keeps_its_folds() {
    let arguments = "xmotif m.tsv --classes classes.tsv --leave-one-out --number-iterations 300";
    assert_resumes_and_spreads(600, arguments, Some(24));
}

#[test]
fn xmotif_keeps_its_independent_tries() {
    let arguments = "xmotif m.tsv --classes classes.tsv --discriminant-selection class \
                     --p-value-method ttest --number-iterations 1500";
    assert_resumes_and_spreads(2000, arguments, None);
}

#[test]
fn xmotif_keeps_the_tries_that_follow_from_each_other() {
    let arguments =
        "xmotif m.tsv --classes classes.tsv --p-value-method ttest --number-iterations 1000";
    assert_resumes(2000, arguments, None);
}
