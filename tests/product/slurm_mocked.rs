//! What one node's Slurm cannot show, with scripts in place of its commands.

use std::fs;

use tempfile::TempDir;

use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{assert_mentions, wait_for, write_script};

/// It runs nothing. Only its cluster `far` lists the job, in the state that a file names.
struct Mock(TempDir);

impl Mock {
    /// `sbatch` is the end of that script.
    fn serve(sbatch: &str, flags: &[&str]) -> (Self, Server, String) {
        let folder = tempfile::tempdir().unwrap();
        let note = r#"cd "$(dirname "$0")"; echo "$@" >> "$0.calls""#;
        let remember =
            r#"for word; do case $word in --job-name=*) echo "${word#*=}" > name;; esac; done"#;
        let list = r#"case "$*" in *--clusters=far*) [ -e state ] && echo "CLUSTER: far" &&
                      echo "7|$(cat state)|$(cat name)|None";; esac; true"#;
        for (name, body) in [
            ("sbatch", format!("{remember}\n{sbatch}")),
            ("squeue", list.to_owned()),
            ("scancel", "echo CANCELLED > state".to_owned()),
        ] {
            write_script(&folder.path().join(name), &format!("{note}\n{body}"));
        }
        let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
        let runner_flags = ["--runner", "slurm", "--slurm-flags", "--clusters=near,far"];
        let server = Server::start_in(&[("PATH", &path)], &[&runner_flags, flags].concat());
        let job = server.launch(&server.upload(&planted(60, &[4, 4], 1)), "standardNmf", "");
        (Self(folder), server, job)
    }

    fn calls(&self, command: &str) -> Vec<String> {
        let text = fs::read_to_string(self.0.path().join(format!("{command}.calls")));
        text.unwrap_or_default().lines().map(str::to_owned).collect()
    }
}

#[test]
fn job_is_followed_and_cancelled_on_the_cluster_that_took_it() {
    let (slurm, mut server, job) = Mock::serve("echo PENDING > state; echo '7;far'", &[]);
    server.wait_for_message(&job, "as job 7");
    server.kill();
    server.start_again();
    server.wait_for_message(&job, "as job 7");
    server.call("deleteJob", &job);
    assert_eq!(slurm.calls("sbatch").len(), 1);
    assert_mentions(&slurm.calls("scancel")[0], &["--clusters=far", " 7"]);
}

#[test]
fn submission_that_timed_out_is_found_by_its_name() {
    let sbatch = "echo PENDING > state; echo 'Socket timed out on send/recv operation' >&2; exit 1";
    let (slurm, server, job) = Mock::serve(sbatch, &[]);
    server.wait_for_message(&job, "as job 7");
    assert_eq!(slurm.calls("sbatch").len(), 1);
}

#[test]
fn refusal_that_is_not_known_to_pass_fails_the_job_at_its_third_time() {
    let sbatch = "echo 'Give --account; Unspecified error' >&2; exit 1";
    let (slurm, server, job) = Mock::serve(sbatch, &[]);
    let status = server.wait_until(&job, "failed");
    assert_mentions(status.get("message"), &["Slurm refused", "Give --account", "administrator"]);
    assert_eq!(slurm.calls("sbatch").len(), 3);
}

#[test]
fn job_waits_at_a_limit_on_submissions() {
    let sbatch = "echo 'AssocMaxSubmitJobLimit in /etc/slurm/slurm.conf' >&2; exit 1";
    let (slurm, server, job) = Mock::serve(sbatch, &[]);
    wait_for("another submission", || (slurm.calls("sbatch").len() > 1).then_some(()));
    server.wait_for_message(&job, "AssocMaxSubmitJobLimit in slurm.conf");
}

#[test]
fn failed_job_is_tried_again_but_not_one_that_was_out_of_memory() {
    for (state, tries, words) in [("FAILED", 3, "after 3 tries"), ("OUT_OF_MEMORY", 1, "memory")] {
        let (slurm, server, job) = Mock::serve(&format!("echo {state} > state; echo '7;far'"), &[]);
        assert_mentions(server.wait_until(&job, "failed").get("message"), &[words]);
        assert_eq!(slurm.calls("sbatch").len(), tries);
    }
}

#[test]
#[cfg(feature = "mpi")]
fn srun_is_told_the_cores_of_a_task() {
    let flags = ["--launcher", "srun", "--processes", "2", "--threads", "3"];
    let (slurm, server, job) = Mock::serve("echo PENDING > state; echo '7;far'", &flags);
    server.wait_for_message(&job, "as job 7");
    assert_mentions(&slurm.calls("sbatch")[0], &["srun --cpus-per-task=3 -n 2"]);
}
