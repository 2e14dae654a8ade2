//! Nothing that is sent takes the server's memory, and a job is held to its own.

use std::fs;

use rustix::process::{Signal, kill_process};

use crate::support::data::{golub, planted};
use crate::support::mount::Mount;
use crate::support::server::{ENDLESS, Server, launch_fields};
use crate::support::{BINARY, Run, assert_mentions};

const VAST: &str = "%%MatrixMarket matrix coordinate real general\n5000000 1000000 4\n\
                    1 1 1\n2 2 2\n3 3 3\n4 4 4\n";

#[test]
fn vast_empty_matrices_cost_the_server_neither_memory_nor_disk() {
    let server = Server::start_with(&["--max-job-memory-mb", "2000"]);
    let turned = VAST.replace("5000000 1000000", "1000000 5000000");
    let ids = std::thread::scope(|scope| {
        let upload = |at: usize| match at % 2 {
            0 => server.post("/matrices", &[], VAST).json(),
            _ => server
                .post("/matrices?genesIn=columns", &[], &turned.replace("5000000", "900000"))
                .json(),
        };
        let uploads: [_; 8] = std::array::from_fn(|at| scope.spawn(move || upload(at)));
        uploads.map(|upload| upload.join().unwrap()["matrixId"].as_str().unwrap().to_owned())
    });
    let uploads = fs::read_dir(server.data_dir().join("uploads")).unwrap();
    assert!(uploads.map(|file| file.unwrap().metadata().unwrap().len()).all(|size| size < 10_000));

    let sources = format!("sources={} ", ids[0]).repeat(12);
    let launch = launch_fields(&ids[0], "consensusNmf", &sources);
    let refusal = server.fault("launchAnalysis", &launch, "limitExceeded");
    assert_mentions(refusal.get("faultstring"), &["limit of 2000 MB"]);
    assert!(server.peak_megabytes() < 60, "{}", server.peak_megabytes());
}

#[test]
fn reading_and_checking_are_held_to_their_memory() {
    let server = Server::start_with(&["--max-reading-memory-mb", "80"]);
    let named = |rows: usize| {
        let row = |at: usize| format!("{}{at}\t1\t2\n", "g".repeat(900));
        format!("gene\ta\tb\n{}", String::from_iter((0..rows).map(row)))
    };
    // The first outgrows a helper's share, but not the whole limit.
    let [under, over] = [15_000, 120_000].map(|rows| server.post("/matrices", &[], named(rows)));
    assert_eq!([under.status, over.status], [200, 413]);
    assert_mentions(&over.text(), &["limit of 80 MB (max-reading-memory-mb)"]);

    let launch = launch_fields(&server.upload(&VAST.replace(" 1000000", " 9")), "consensusNmf", "");
    let refusal = server.fault("launchAnalysis", &launch, "limitExceeded");
    assert_mentions(refusal.get("faultstring"), &["checking the job", "max-reading-memory-mb"]);
    assert!(server.peak_megabytes() < 60, "{}", server.peak_megabytes());
}

#[test]
fn job_that_outgrows_its_limit_fails_once_and_says_so() {
    let server = Server::start_with(&["--max-job-memory-mb", "70", "--threads", "1"]);
    // What a start holds shows only when it is read.
    let start = server.upload_file(&format!("gene\ta\tb\n{}\n", "1\t".repeat(12_000_000)));
    let options = format!("startW={start} startH={start}");
    let job = server.launch(&server.upload(&planted(60, &[4, 4], 1)), "standardNmf", &options);
    let status = server.wait_until(&job, "failed");
    assert_mentions(status.get("message"), &["limit of 70 MB (max-job-memory-mb)"]);
    assert_eq!((status.get("code"), server.log().matches("started").count()), ("limitExceeded", 1));
}

#[test]
fn job_that_the_kernel_kills_for_memory_fails_once() {
    let mut server = Server::start();
    server.kill();
    server.mount = Some(Mount::cgroups(&[("memory.events", "oom_kill 0\n")]));
    server.start_again();
    let job = server.begun(&server.upload(&planted(60, &[4, 4], 1)), ENDLESS);
    server.mount.as_ref().unwrap().write_in_cgroup("memory.events", "oom_kill 1\n");
    kill_process(server.workers()[0], Signal::KILL).unwrap();
    assert_mentions(server.wait_until(&job, "failed").get("message"), &["more memory than"]);
}

#[test]
fn limit_of_the_own_cgroup_counts_and_gfa_is_held_to_it_where_it_runs() {
    let mount = Mount::cgroups(&[("memory.max", "50000000\n")]);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.tsv"), planted(4000, &[20, 20], 1)).unwrap();
    let mut run = mount.command(BINARY);
    let output = run.args(["run", "gfa", "--dry-run"]).arg(folder.path().join("m.tsv")).output();
    let output = output.unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &["4 chains", "of the 50 MB"]);
    assert_eq!(output.status.code(), Some(2));

    // A head node with so little memory leaves the check to the node that gets the job.
    let flags = ["--runner", "slurm", "--max-reading-memory-mb", "500"];
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    crate::support::write_script(&folder.path().join("sbatch"), "echo invalid >&2; exit 1");
    let mut server = Server::start_in(&[("PATH", &path)], &flags);
    server.kill();
    server.mount = Some(mount);
    server.start_again();
    server.launch(&server.upload(&planted(4000, &[20, 20], 1)), "gfa", "");
}

#[test]
fn any_number_of_threads_runs_under_a_limit_on_address_space() {
    let matrix = golub();
    // Unused arenas fill half a gigabyte every time, and a whole one only on some runs.
    let tables = [(1_000_000, 16), (500_000, 600)].map(|(kibibytes, threads)| {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!(r#"ulimit -v {kibibytes} && exec "$0" "$@""#), BINARY]);
        // A machine of eight cores has this many arenas by default.
        shell.env("MALLOC_ARENA_MAX", "64");
        let arguments = format!("sample-classification --threads {threads}");
        Run::attempt_by(shell, &[("m.tsv", &matrix)], &arguments).succeeded().tables()
    });
    assert!(tables[0] == tables[1]);
}
