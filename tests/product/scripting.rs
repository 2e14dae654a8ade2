//! Every analysis from Perl, Ruby, curl, Python and workflow engines, and `bionmf run` in scripts.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::access::{ADA, with_tokens};
use crate::clients::{example, finish};
use crate::support::data::{planted, table};
use crate::support::samples::{self, JOBS};
use crate::support::server::Server;
use crate::support::{BINARY, Run, Table, assert_mentions, in_repository, wait_for};

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let (status, stdout, stderr) = finish(command.env("PATH", path));
    assert_eq!(status, Some(0), "{command:?}: {stderr}");
    stdout
}

fn runs_every_analysis(client: &str) {
    let (server, _tokens) = with_tokens(&[]);
    let folder = samples::folder();
    let call = |arguments: &str| {
        let mut command = example(client);
        command.envs([("BIONMF_URL", server.url.as_str()), ("BIONMF_TOKEN", ADA)]);
        succeed(command.current_dir(&folder).args(arguments.split_whitespace()))
    };
    for (analysis, options) in JOBS {
        let answer = call(&format!("run {analysis} m.tsv {analysis} {options} label=Zoë"));
        let summary = fs::read(folder.path().join(analysis).join("summary.json")).unwrap();
        let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
        assert_eq!([&summary["analysis"], &summary["answer"]], [analysis, answer.trim()]);
    }
    let placed = call("launch projection m.tsv basis=biclustering");
    call(&format!("fetch {} placed", placed.trim()));
    assert!(folder.path().join("placed/h.tsv").exists());
    assert!(call(&format!("status {placed}")).starts_with("finished\tProjected"));
    let saved =
        Table::parse(&fs::read_to_string(folder.path().join("placed/clusters.tsv")).unwrap());
    let printed = Table::parse(&call(&format!("table {placed}")));
    assert_eq!(printed.numbers("relativeError"), saved.numbers("relativeError"));
    for column in ["sample", "cluster", "predictedClass"] {
        assert_eq!(printed.column(column), saved.column(column));
    }
    assert_mentions(&call("--help"), &["table JOB [NAME]", "Example:"]);
    let endless = call("launch standard-nmf m.tsv stop=never maxIterations=10000000");
    assert_eq!(call(&format!("cancel {endless}")), "cancelled\n");
    let list = Table::parse(&call("list"));
    assert_eq!((list.rows.len(), list.column("jobId")[0]), (JOBS.len() + 2, endless.trim()));
    assert_eq!(list.column("label")[2], "Zoë");
    assert_mentions(&call("analyses psmf"), &["maxFactorsPerGene\tinteger"]);
}

#[test]
fn clients_take_a_whole_result_as_a_basis_and_read_a_wide_table() {
    let (server, folder) = (Server::start(), samples::folder());
    fs::write(folder.path().join("wide.tsv"), table(4, 10_050, |i, j| 1 + (i * j) % 7)).unwrap();
    let survey = "run sample-classification m.tsv --rank-max 3 --seed 1 --out survey";
    succeed(Command::new(BINARY).current_dir(&folder).args(survey.split(' ')));
    for client in ["perl/bionmf.pl", "ruby/bionmf.rb"] {
        let call = |arguments: &str| {
            let mut command = example(&format!("clients/{client}"));
            succeed(
                command
                    .env("BIONMF_URL", &server.url)
                    .current_dir(&folder)
                    .args(arguments.split_whitespace()),
            )
        };
        assert_mentions(
            &call(&format!("run projection m.tsv {client}/a basis=survey")),
            &["at rank 2"],
        );
        assert_mentions(
            &call(&format!("run projection m.tsv {client}/b basis=survey basisRank=3")),
            &["at rank 3"],
        );
        let job = call("launch standard-nmf wide.tsv rank=1");
        call(&format!("fetch {job} {client}/c"));
        let saved = fs::read_to_string(folder.path().join(client).join("c/k1/h.tsv")).unwrap();
        assert!(
            Table::parse(&call(&format!("table {job}"))).matrix() == Table::parse(&saved).matrix()
        );
    }
}

#[test]
fn perl_runs_every_analysis() {
    runs_every_analysis("clients/perl/bionmf.pl");
}

#[test]
fn ruby_runs_every_analysis() {
    runs_every_analysis("clients/ruby/bionmf.rb");
}

#[test]
fn clients_share_a_key_by_which_a_server_with_no_tokens_lists_their_jobs() {
    let (server, folder) = (Server::start(), samples::folder());
    let home = tempfile::tempdir().unwrap();
    let call = |mut command: Command, arguments: &str| {
        command.env("BIONMF_URL", &server.url).env("XDG_CONFIG_HOME", home.path());
        succeed(command.current_dir(&folder).args(arguments.split(' ')))
    };
    call(
        Command::new(BINARY),
        &format!("run standard-nmf m.tsv --out a --label own --server {}", server.url),
    );
    call(
        example("clients/curl/classify.sh"),
        "m.tsv b analysis=gfa view=other.tsv classes=classes.tsv sweeps=200",
    );
    assert!(folder.path().join("b/predicted/2.tsv").exists());
    for client in ["clients/perl/bionmf.pl", "clients/ruby/bionmf.rb"] {
        assert_eq!(Table::parse(&call(example(client), "list")).column("label"), ["own"]);
    }
}

#[test]
fn run_on_a_server_gives_the_files_and_refusals_of_a_local_one() {
    let (server, _tokens) = with_tokens(&[]);
    let files = [
        (
            "m.tsv",
            "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 5\n3 3 2\n1 2 3\n",
        ),
        ("classes.tsv", "column1\ta\ncolumn2\tb\ncolumn3\tb\n"),
    ];
    let attempt = |arguments: &str, token: &str| {
        let mut command = Command::new(BINARY);
        command.env("BIONMF_TOKEN", token);
        Run::attempt_by(command, &files, arguments)
    };
    for flags in ["--classes classes.tsv --json", "--rank 3 --json", "--classes nowhere.tsv"] {
        let here = attempt(&format!("standard-nmf {flags}"), "");
        let there = attempt(&format!("standard-nmf {flags} --server {}/", server.url), ADA);
        assert_eq!((here.status, &here.stdout), (there.status, &there.stdout), "{}", there.stderr);
        assert!(here.status != Some(0) || here.tables() == there.tables());
        assert!(here.status == Some(0) || there.stderr.ends_with(&here.stderr));
    }
    attempt(&format!("standard-nmf --server {}", server.url), "").assert_refused(&["BIONMF_TOKEN"]);
    assert_eq!(fs::read_dir(server.data_dir().join("uploads")).unwrap().count(), 0);
}

#[test]
fn run_on_a_server_sends_a_10x_folder_shows_progress_and_cancels_on_ctrl_c() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let values =
        "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 5\n3 3 2\n1 2 3\n";
    for (name, text) in
        [("matrix.mtx", values), ("genes.tsv", "A\nB\nC\n"), ("barcodes.tsv", "x\ny\nz\n")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = |flags: &str| {
        let mut command = Command::new(BINARY);
        command.current_dir(&folder).env("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.args(["run", "standard-nmf", "--server", &server.url]).args(flags.split(' '));
        command
    };
    succeed(&mut run("matrix.mtx --out a"));
    assert_mentions(&fs::read_to_string(folder.path().join("a/k2/h.tsv")).unwrap(), &["x\ty\tz"]);

    let log = folder.path().join(".log");
    let mut endless = run(". --out b --stop never --max-iterations 10000000 --runs 1000");
    let mut child =
        endless.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
    wait_for("progress", || fs::read_to_string(&log).unwrap().contains("runs done").then_some(()));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(server.admin("list").contains("cancelled") && !folder.path().join("b").exists());
}

#[test]
fn overwrite_replaces_an_earlier_result_and_nothing_else() {
    let first = Run::done(&planted(60, &[4, 4], 1), "standard-nmf --rank 3");
    let again = |flags: &str| {
        let mut command = Command::new(BINARY);
        command
            .current_dir(&first.folder)
            .args(["run", "standard-nmf", "m.tsv"])
            .args(flags.split(' '));
        finish(&mut command)
    };
    fs::write(first.path("k3/notes.txt"), "mine").unwrap();
    assert_mentions(&again("--out out").2, &["is not empty", "--overwrite"]);
    assert_eq!(again("--out out --overwrite --rank 99").0, Some(2));
    assert!(first.path("k3/w.tsv").exists());
    assert_eq!(again("--out out --overwrite").0, Some(0));
    assert!(!first.path("k3/w.tsv").exists() && first.path("k2/w.tsv").exists());

    fs::write(first.path("k3/w.tsv"), "mine").unwrap();
    assert_mentions(&again("--out out --overwrite --rank 3").2, &["w.tsv is no earlier result"]);
    assert_eq!([first.text("k3/notes.txt"), first.text("k3/w.tsv")], ["mine"; 2]);
    assert_mentions(&again("--out . --overwrite").2, &["holds no result"]);
}

#[test]
fn overwrite_refuses_to_delete_what_was_changed_linked_or_is_being_read() {
    let earlier = || Run::done(&planted(60, &[4, 4], 1), "standard-nmf --rank 3");
    let refused = |run: &Run, arguments: &str, words: &[&str]| {
        let summary = run.text("summary.json");
        let mut command = Command::new(BINARY);
        command.current_dir(&run.folder).arg("run").args(arguments.split(' '));
        let (status, _, message) = finish(command.args(["--out", "out", "--overwrite"]));
        assert_eq!(status, Some(2), "{message}");
        assert_mentions(&message, words);
        assert_eq!(run.text("summary.json"), summary);
    };

    let run = earlier();
    refused(&run, "projection m.tsv --basis out/k3", &["k3/model.json", "this job reads"]);
    refused(&run, "projection m.tsv --basis out", &["k3/model.json", "this job reads"]);
    std::os::unix::fs::symlink("out/k3/w.tsv", run.folder.path().join("link.tsv")).unwrap();
    refused(&run, "standard-nmf link.tsv --rank 2", &["k3/w.tsv", "this job reads"]);

    fs::write(run.path("k3/h.tsv"), "mine").unwrap();
    refused(&run, "standard-nmf m.tsv --rank 2", &["k3/h.tsv", "no longer"]);
    assert_eq!(run.text("k3/h.tsv"), "mine");

    let run = earlier();
    let elsewhere = run.folder.path().join("kept");
    fs::rename(run.path("k3"), &elsewhere).unwrap();
    std::os::unix::fs::symlink(&elsewhere, run.path("k3")).unwrap();
    refused(&run, "standard-nmf m.tsv --rank 2", &["\"k3\"", "no longer"]);
    assert!(elsewhere.join("w.tsv").exists());

    // A new result is not written through a link either.
    fs::rename(run.path("k3"), run.path("k2")).unwrap();
    refused(&run, "standard-nmf m.tsv --rank 2", &["k2 is no earlier result"]);
}

#[test]
fn cwltool_and_snakemake_fit_and_project_twice() {
    let folder = samples::folder();
    let mut snakemake = Command::new(in_repository("target/venv/bin/snakemake"));
    snakemake.current_dir(&folder).env("XDG_CACHE_HOME", folder.path());
    snakemake.args(["--cores=1", "--forceall", "--snakefile"]);
    snakemake.arg(in_repository("clients/workflows/Snakefile"));
    snakemake.args(["--config", "matrix=m.tsv", "new_samples=m.tsv"]);
    let mut tables = Vec::new();
    for _ in 0..2 {
        cwltool(folder.path(), "fit-and-project.cwl", "--matrix m.tsv --new_samples m.tsv");
        succeed(&mut snakemake);
        for name in ["cwl/projection/h.tsv", "projection/h.tsv"] {
            tables.push(fs::read_to_string(folder.path().join(name)).unwrap());
        }
    }
    assert!(
        Table::parse(&tables[0]).rows.len() == 3 && tables.iter().all(|table| *table == tables[0])
    );
}

fn cwltool(folder: &Path, file: &str, inputs: &str) {
    let mut command = Command::new(in_repository("target/venv/bin/cwltool"));
    command
        .current_dir(folder)
        .env("XDG_CACHE_HOME", folder)
        .args(["--no-container", "--outdir=cwl"]);
    succeed(command.arg(in_repository("clients/workflows").join(file)).args(inputs.split(' ')));
}

#[test]
fn cwl_tool_takes_its_matrices_as_flags_and_keeps_their_order() {
    let folder = samples::folder();
    let inputs = "--analysis consensus-nmf --matrix m.tsv --further_matrices other.tsv \
                  --options=--rank=2 --options=--runs=4";
    cwltool(folder.path(), "bionmf.cwl", inputs);
    let summary = fs::read(folder.path().join("cwl/results/summary.json")).unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
    let inputs = &summary["provenance"]["inputs"];
    assert_eq!([&inputs[0]["name"], &inputs[1]["name"]], ["m.tsv", "other.tsv"]);
}

/// A workflow engine hands a tool only the files that it declares.
#[test]
fn cwl_tool_has_an_input_for_each_option_that_names_a_file() {
    let read = |file| fs::read_to_string(in_repository(file)).unwrap();
    let (tool, options) = (read("clients/workflows/bionmf.cwl"), read("docs/options.md"));
    let rows = options.lines().filter(|row| row.contains("| a file: "));
    let inputs =
        Vec::from_iter(rows.map(|row| format!("prefix: {}}}", row.split('`').nth(3).unwrap())));
    assert!(inputs.len() > 10);
    assert_mentions(&tool, &Vec::from_iter(inputs.iter().map(String::as_str)));
}

#[test]
fn cwl_workflow_has_a_server_do_both_steps() {
    let (server, folder) = (Server::start(), samples::folder());
    let inputs = format!("--matrix m.tsv --new_samples m.tsv --server {}", server.url);
    cwltool(folder.path(), "fit-and-project.cwl", &inputs);
    assert_mentions(&server.admin("list"), &["standard-nmf", "projection"]);
    assert!(folder.path().join("cwl/projection/h.tsv").exists());
}

fn python(script: &str) -> String {
    let mut python = Command::new(in_repository("target/venv/bin/python"));
    python
        .env("PYTHONPATH", in_repository("clients/python"))
        .env("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR"));
    succeed(python.arg(in_repository("tests/clients").join(script)).arg(in_repository("")))
}

#[test]
fn python_package_takes_frames_arrays_and_anndata_here_and_on_a_server() {
    assert_mentions(&python("python_package.py"), &["done"]);
}

#[test]
fn python_estimator_passes_the_checks_of_scikit_learn() {
    assert_mentions(&python("python_estimator.py"), &["done"]);
}

#[test]
fn r_package_passes_its_check_and_fits_here_and_on_a_server() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let r = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env("R_LIBS", folder.path().join("bionmf.Rcheck"));
        // With no repository named, the check asks none for its list of packages.
        command.env("R_PROFILE_USER", folder.path().join("profile")).env("LC_ALL", "C.UTF-8");
        command.env("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    };
    fs::create_dir_all(folder.path().join("src/contrib")).unwrap();
    fs::write(folder.path().join("src/contrib/PACKAGES"), "").unwrap();
    let profile = format!("options(repos = c(CRAN = 'file://{}'))\n", folder.path().display());
    fs::write(folder.path().join("profile"), profile).unwrap();
    succeed(r("R").args(["CMD", "build"]).arg(in_repository("clients/r")));
    let archive = format!("bionmf_{}.tar.gz", env!("CARGO_PKG_VERSION"));
    assert_mentions(
        &succeed(r("R").args(["CMD", "check", "--no-manual", &archive])),
        &["Status: OK"],
    );
    let script = in_repository("tests/clients/r_package.R");
    assert_mentions(
        &succeed(r("Rscript").arg(script).arg(in_repository("")).arg(&server.url)),
        &["done"],
    );
}

#[test]
fn jobs_on_a_server_are_listed_fetched_cancelled_and_deleted() {
    let ((server, _tokens), folder) = (with_tokens(&[]), samples::folder());
    let call = |mut command: Command, arguments: &str| {
        command.envs([("BIONMF_URL", server.url.as_str()), ("BIONMF_TOKEN", ADA)]);
        succeed(command.current_dir(&folder).args(arguments.split_whitespace()))
    };
    let jobs = |arguments: &str| call(Command::new(BINARY), &format!("jobs {arguments}"));
    let run = format!("run standard-nmf m.tsv --out a --matrix-name liver --server {}", server.url);
    call(Command::new(BINARY), &run);
    let list = Table::parse(&jobs("list"));
    let job = list.column("jobId")[0];
    assert_eq!(list.column("input"), ["liver"]);
    jobs(&format!("fetch {}/jobs/{job} --out b", server.url));
    let [a, b] =
        ["a", "b"].map(|out| fs::read_to_string(folder.path().join(out).join("k2/h.tsv")).unwrap());
    assert_eq!(a, b);
    assert!(jobs(&format!("status {job}")).starts_with("finished\t100%\tRank 2"));

    let curl = |arguments: &str| call(example("clients/curl/classify.sh"), arguments);
    assert!(curl(&format!("status {job}")).starts_with("finished\tRank 2"));
    assert_eq!(curl(&format!("table {job}")), a);
    assert_mentions(&curl("m.tsv c analysis=projection basis=a"), &["at rank 2"]);
    assert_mentions(&curl("--help"), &["classify.sh table JOB"]);

    let endless = call(
        example("clients/perl/bionmf.pl"),
        "launch standard-nmf m.tsv stop=never maxIterations=10000000",
    );
    assert_eq!(jobs(&format!("cancel {endless}")), "cancelled\n");
    assert_eq!(jobs(&format!("delete {endless}")), "deleted\n");
    assert_eq!(Table::parse(&jobs("list")).rows.len(), 2);
}

#[test]
fn short_help_fits_a_screen_or_two_and_has_an_example() {
    for (analysis, _) in JOBS {
        let help = succeed(Command::new(BINARY).args(["run", analysis, "-h"]));
        assert!(help.lines().count() < 60, "{help}");
        assert_mentions(&help, &[&format!("Example:\n  bionmf run {analysis} ")]);
    }
}
