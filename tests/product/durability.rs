//! Kills, interruptions and a full disk lose nothing; and what is stored is looked after.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

use crate::support::data::planted;
use crate::support::journal::{journals, saved_units};
use crate::support::mount::Mount;
use crate::support::samples::{JOBS, Uploaded};
use crate::support::server::{ENDLESS, Server};
use crate::support::{BINARY, Run, assert_mentions, wait_for};

/// KILLS sets how many.
#[test]
fn random_kills_and_spells_of_a_full_disk_change_no_result() {
    let kills = std::env::var("KILLS").map_or(20, |count| count.parse().unwrap());
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut server = Server::start_on(Mount::small_disk, &["--threads", "1"]);
    let uploaded = Uploaded::to(&server);
    let undisturbed = JOBS.map(|job| {
        let job = uploaded.launch(&server, job);
        server.wait_until(&job, "finished");
        server.tables(&job)
    });
    let check = |server: &Server, (kind, job): (usize, String)| {
        server.wait_until(&job, "finished");
        assert!(server.tables(&job) == undisturbed[kind], "{}", JOBS[kind].0);
        server.call("deleteJob", &job);
    };
    let mut kinds = (0..JOBS.len()).cycle();
    let mut jobs = VecDeque::new();
    let mut deaths = HashMap::new();
    let mut is_full = false;
    for _ in 0..kills {
        let has_finished = |(_, job): &mut (usize, String)| {
            !["queued", "running"].contains(&server.call("getStatus", job).get("state"))
        };
        while let Some(job) = jobs.pop_front_if(has_finished) {
            check(&server, job);
        }
        while !is_full && jobs.len() < JOBS.len() {
            wait_for("the room to be seen", || (server.get("/health").status == 200).then_some(()));
            let kind = kinds.next().unwrap();
            jobs.push_back((kind, uploaded.launch(&server, JOBS[kind])));
        }
        let disk = server.mount.as_ref().unwrap();
        if random.random_bool(if is_full { 0.5 } else { 0.15 }) {
            is_full = !is_full;
            if is_full { disk.fill() } else { disk.make_room() }
        }
        std::thread::sleep(Duration::from_millis(random.random_range(0..250)));
        // Three dead workers in a row would rightly fail a job.
        let has_a_life_left = |worker: &Pid| {
            let job = fs::read(format!("/proc/{}/cmdline", worker.as_raw_nonzero())).ok();
            *deaths.entry(job).and_modify(|count| *count += 1).or_insert(1) < 3
        };
        match server.workers().pop().filter(|_| random.random_bool(0.7)).filter(has_a_life_left) {
            Some(worker) => drop(kill_process(worker, Signal::KILL)),
            None => {
                server.kill();
                server.start_again();
            }
        }
    }
    let disk = server.mount.as_ref().unwrap();
    if is_full {
        disk.make_room();
    }
    jobs.into_iter().for_each(|job| check(&server, job));
    assert!(!deaths.is_empty() && journals(&disk.inside()).is_empty());
}

#[test]
fn interrupted_run_goes_on_from_its_saved_runs_and_refuses_other_input() {
    let (folder, text) = (tempfile::tempdir().unwrap(), planted(2000, &[8, 8], 1));
    let (out, flags) = (
        folder.path().join("out"),
        "sample-classification --prepare none --rank 3 --runs 100 --threads 1",
    );
    fs::write(folder.path().join("m.tsv"), &text).unwrap();
    fs::write(folder.path().join("other.tsv"), text.replace("g7\t", "g7\t1")).unwrap();
    let run = |matrix: &str| {
        let mut command = Command::new(BINARY);
        command
            .current_dir(&folder)
            .arg("run")
            .args(flags.split(' '))
            .args([matrix, "--out", "out"]);
        command
    };
    let mut first = run("m.tsv").stderr(Stdio::null()).spawn().unwrap();
    let size = |path: &PathBuf| fs::metadata(path).unwrap().len();
    let journal = wait_for("saved runs", || journals(&out).pop());
    wait_for("a few", || (saved_units(&out) > 2).then_some(()));
    first.kill().and_then(|()| first.wait()).unwrap();
    fs::File::options().write(true).open(&journal).unwrap().set_len(size(&journal) - 9).unwrap();
    let saved = saved_units(journal.parent().unwrap());
    assert!((1..100).contains(&saved) && !out.join("summary.json").exists());

    let refused = run("other.tsv").output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert_mentions(
        &String::from_utf8_lossy(&refused.stderr),
        &["interrupted run with other input"],
    );
    // A second name, by which the new journal outlasts the run.
    let mut second = run("m.tsv").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let new =
        wait_for("a new journal", || journals(&out).into_iter().find(|path| *path != journal));
    fs::hard_link(new, folder.path().join("new.runs")).unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(saved_units(folder.path()), 100 - saved);
    let resumed = Run { folder, status: None, stdout: String::new(), stderr: String::new() };
    let seed = &resumed.summary()["options"]["seed"];
    assert!(resumed.tables() == Run::done(&text, &format!("{flags} --seed {seed}")).tables());
}

/// Unlike a full disk, a limit on the size of files does not pass.
#[test]
fn write_that_fails_costs_its_own_upload_or_job_alone() {
    let server = Server::start();
    let (large, small) = (server.upload(&planted(30_000, &[3, 3], 1)), planted(20, &[3, 3], 1));
    let limit = Rlimit { current: Some(400_000), maximum: Some(400_000) };
    prlimit(Some(Pid::from_child(&server.process)), Resource::Fsize, limit).unwrap();
    assert_eq!(server.post("/matrices", &[], planted(30_000, &[3, 3], 2)).status, 500);
    let jobs = [large, server.upload(&small)]
        .map(|matrix| server.launch(&matrix, "standardNmf", "maxIterations=10 rank=4"));
    assert_mentions(server.wait_until(&jobs[0], "failed").get("message"), &["File too large"]);
    server.wait_until(&jobs[1], "finished");
    assert_eq!(fs::read_dir(server.data_dir().join("scratch")).unwrap().count(), 0);
}

#[test]
fn administrator_lists_cancels_deletes_and_prunes_beside_the_server() {
    let server = Server::start();
    let matrix = server.upload(&planted(60, &[4, 4], 1));
    let done = server.launch(&matrix, "standardNmf", "");
    assert!(server.wait_until(&done, "finished").find("expires").is_none());
    let (running, queued) =
        (server.begun(&matrix, ENDLESS), server.launch(&matrix, "standardNmf", ""));
    let list = crate::support::Table::parse(&server.admin("list"));
    assert_eq!(list.column("state"), ["finished", "running", "queued"]);
    assert_mentions(
        &server.get("/metrics").text(),
        &["bionmf_jobs{state=\"queued\"} 1\n", "# TYPE bionmf_requests_total counter"],
    );
    assert_eq!(server.admin(&format!("cancel {}", &list.column("key")[2][..8])), "cancelled\n");
    assert_eq!(server.call("getStatus", &queued).get("state"), "cancelled");
    assert_eq!(server.admin("prune --older-than 1h"), "deleted 0 jobs and 0 uploads\n");
    assert_eq!(server.admin("prune --older-than 0s"), "deleted 2 jobs and 1 upload\n");
    assert_eq!(server.call("getStatus", &running).get("state"), "running");
    assert_eq!(server.admin(&format!("delete {}", list.column("key")[1])), "deleted\n");
    [done, running].iter().for_each(|job| drop(server.fault("getStatus", job, "notFound")));
    assert_mentions(&server.admin("delete 123456"), &["names 0 jobs"]);
}

#[test]
fn job_says_when_it_expires_and_then_does() {
    let server = Server::start_with(&["--retention", "5s"]);
    let job = server.launch(&server.upload(&planted(20, &[3, 3], 1)), "standardNmf", "");
    let expires =
        humantime::parse_rfc3339(server.wait_until(&job, "finished").get("expires")).unwrap();
    wait_for("the job to go", || (server.download(&job, "ranks.tsv").status == 404).then_some(()));
    assert!(std::time::SystemTime::now() >= expires);
    wait_for("the upload to go", || {
        fs::read_dir(server.data_dir().join("uploads")).unwrap().next().is_none().then_some(())
    });
}

/// The fixture is never made again: every later version must open it as it is.
#[test]
fn data_folder_of_format_1_opens_whole() {
    let mut server = Server::start();
    let ids = server.restore("data-format-1.zip");
    let id = |name: &str| ids[name].as_str().unwrap();
    let job = |name: &str| format!("<jobId>{}</jobId>", id(name));

    assert_eq!(server.call("getResults", &job("finished")).get("rank/adjustedRand"), "1");
    assert_mentions(
        &server.get(&format!("/jobs/{}", id("finished"))).text(),
        &["class=\"answer\"", "rank&gt;2&lt;"],
    );
    assert_eq!(server.call("getStatus", &job("cancelled")).get("state"), "cancelled");
    assert_eq!(server.call("getStatus", &job("failed")).get("code"), "badOption");
    let fit = format!("rank=2 runs=2 seed=1 classes={}", id("classes"));
    let clusters = |job: &str| {
        crate::support::Table::parse(&server.download(job, "k2/clusters.tsv").text())
            .column("cluster")
            .join("")
    };
    for again in [
        job("queued"),
        server.launch(id("dense"), "sampleClassification", &fit),
        server.launch(id("sparse"), "standardNmf", ""),
    ] {
        server.wait_until(&again, "finished");
        assert_eq!([clusters(&again), clusters(&job("finished"))], ["111222"; 2]);
    }
    server.wait_until(
        &server.launch(id("dense"), "projection", &format!("basis={}", id("finished"))),
        "finished",
    );
}

/// Its sparse matrix has format 2, which lists only the lines that have entries.
#[test]
fn data_folder_of_format_2_opens_whole() {
    let mut server = Server::start();
    let ids = server.restore("data-format-2.zip");
    let queued = format!("<jobId>{}</jobId>", ids["queued"].as_str().unwrap());
    for job in [queued, server.launch(ids["sparse"].as_str().unwrap(), "standardNmf", "")] {
        server.wait_until(&job, "finished");
        let clusters =
            crate::support::Table::parse(&server.download(&job, "k2/clusters.tsv").text());
        assert_eq!(clusters.column("cluster").join(" "), "1 1 unassigned 2 2 unassigned");
    }
}

/// Its job has `report.json` and `abridged.json`. It is never made again either.
#[test]
fn stored_report_is_shown_with_its_figures() {
    let mut server = Server::start();
    let ids = server.restore("data-format-1-report.zip");
    let id = ids["finished"].as_str().unwrap();
    let job = format!("<jobId>{id}</jobId>");
    assert_eq!(server.call("getResults", &job).get("rank/adjustedRand"), "1");

    let figure = BASE64_STANDARD.encode(server.download(&job, "k2/consensus.svg").body);
    assert_mentions(
        &server.get(&format!("/jobs/{id}")).text(),
        &[
            "The samples fall into 2 classes",
            "out of the fit: &quot;silent&quot;",
            "<li>Took log2(x + 1).</li>",
            "<td>g0, g3, g1, g2, g4</td>",
            &format!("data:image/svg+xml;base64,{figure}"),
        ],
    );
}
