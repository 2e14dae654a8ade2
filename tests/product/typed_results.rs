//! A script learns each analysis's result from typed replies alone.

use std::process::Command;

use crate::clients::{example, finish};
use crate::support::samples::{self, JOBS};
use crate::support::server::Server;
use crate::support::{Run, data, in_repository};

#[test]
fn zeep_reads_all_of_each_summary_and_every_table() {
    let (server, folder) = (Server::start(), samples::folder());
    let run = |(analysis, options): (&str, &str)| {
        let mut perl = example("clients/perl/bionmf.pl");
        perl.env("BIONMF_URL", &server.url).current_dir(&folder);
        perl.args(["run", analysis, "m.tsv", analysis]).args(options.split_whitespace());
        let (_, _, stderr) = finish(&mut perl);
        stderr.lines().find_map(|line| line.strip_prefix("job ")).expect(&stderr).to_owned()
    };
    let mut python = Command::new(in_repository("target/venv/bin/python"));
    python.arg(in_repository("tests/clients/zeep_results.py")).arg(&server.url).args(JOBS.map(run));
    let (status, stdout, stderr) = finish(&mut python);
    assert_eq!(status, Some(0), "{stdout}{stderr}");
    assert_eq!(Vec::from_iter(stdout.lines()), JOBS.map(|(analysis, _)| analysis));
}

#[test]
fn recommended_rank_has_a_fixed_path_and_no_other_does() {
    let found = Run::done(&data::planted(200, &[5, 5, 5], 1), "sample-classification --rank-max 4");
    assert_eq!(found.summary()["mainTable"], "k3/clusters.tsv");
    for name in ["clusters.tsv", "model.json"] {
        assert_eq!(found.text(&format!("recommended/{name}")), found.text(&format!("k3/{name}")));
    }
    let nothing = Run::done(&data::planted(200, &[15], 1), "sample-classification --rank-max 4");
    assert!(!nothing.path("recommended").exists());
}
