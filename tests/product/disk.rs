//! A disk that is full, read-only, at its limit, or on the network.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::data::{planted, table};
use crate::support::mount::Mount;
use crate::support::server::{ENDLESS, SOAP_11, Server, envelope, launch_fields};
use crate::support::xml::Xml;
use crate::support::{BINARY, Run, wait_for};

#[test]
fn jobs_wait_while_the_disk_is_full_or_read_only_and_health_says_so() {
    let mut server = Server::start_on(Mount::small_disk, &[]);
    let text = planted(300, &[5, 5], 1);
    let matrix = server.upload(&text);
    let expected = Run::done(&text, "sample-classification --runs 400").text("k3/w.tsv");
    for cause in ["full", "read-only"] {
        let set = |server: &Server, is_on: bool| match (cause, server.mount.as_ref().unwrap()) {
            ("full", disk) if is_on => disk.fill(),
            ("full", disk) => disk.make_room(),
            (_, disk) => disk.set_read_only(is_on),
        };
        let running = server.begun(&matrix, "runs=400 seed=1");
        let [queued, unwanted] =
            ["", ENDLESS].map(|options| server.launch(&matrix, "standardNmf", options));
        set(&server, true);
        let words = format!("the disk is {cause}");
        // A worker that stops gives some room back.
        wait_for("the jobs to wait", || {
            if cause == "full" {
                set(&server, true);
            }
            let waits =
                |job: &String| server.call("getStatus", job).get("message").contains(&words);
            (waits(&running) && waits(&queued)).then_some(())
        });
        wait_for("health to say so", || (server.get("/health").status == 503).then_some(()));
        let [health, upload] = [server.get("/health"), server.post("/matrices", &[], &text)];
        assert_eq!([health.status, upload.status], [503, 503]);
        assert!(health.text().contains(&words) && upload.headers.contains_key("retry-after"));
        assert_eq!(upload.json()["message"], words);

        server.kill();
        server.start_again();
        server.wait_for_message(&queued, &words);
        if cause == "read-only" {
            server.fault("deleteJob", &unwanted, "internal");
            assert_eq!(server.call("getStatus", &unwanted).get("state"), "queued");
            set(&server, false);
            server.call("deleteJob", &unwanted);
        } else {
            server.call("deleteJob", &unwanted);
            set(&server, false);
        }
        server.wait_until(&queued, "finished");
        server.wait_until(&running, "finished");
        assert!(server.download(&running, "k3/w.tsv").text() == expected);
        assert_eq!(server.get("/health").status, 200);
    }
}

#[test]
fn health_says_so_while_a_job_waits_for_more_room_than_is_left() {
    let server = Server::start_on(Mount::small_disk, &[]);
    let matrix = server.upload(&planted(8000, &[3, 3], 1));
    let disk = server.mount.as_ref().unwrap();
    disk.fill();
    // This is room for the saved run and the server's trial write, but not for the results.
    disk.free(400_000);
    let job = server.launch(&matrix, "standardNmf", "rank=3 runs=1 maxIterations=5");
    wait_for("a second try", || (server.log().matches("postponed").count() > 1).then_some(()));
    // Health is asked only between tries, since each worker fills the disk for a moment.
    wait_for("health to say so", || {
        server.wait_for_message(&job, "waiting, since the disk");
        (server.get("/health").status == 503).then_some(())
    });
    disk.make_room();
    server.wait_until(&job, "finished");
    wait_for("health to recover", || (server.get("/health").status == 200).then_some(()));
}

#[test]
fn many_requests_at_once_pass_neither_the_limit_of_the_disk_nor_that_of_the_queue() {
    let server = Server::start_with(&["--max-disk-mb", "3", "--max-queued", "4"]);
    let matrix = server.upload(&planted(60, &[4, 4], 1));
    server.begun(&matrix, ENDLESS);
    // Stored, it takes twice its size.
    let text = table(500, 200, |i, j| (i + j) % 9);
    let launch = launch_fields(&matrix, "standardNmf", "");
    let launch = envelope(SOAP_11, "launchAnalysis", &launch);
    let at_once = |path: &str, body: &str| {
        std::thread::scope(|scope| {
            let posts = [(); 16].map(|()| scope.spawn(|| server.post(path, &[], body).status));
            posts.map(|post| post.join().unwrap())
        })
    };
    assert_eq!(at_once("/soap", &launch).iter().filter(|&&status| status == 200).count(), 4);
    let request = serde_json::json!({ "matrixId": matrix, "analysis": "standard-nmf" });
    assert_eq!(server.api("POST /jobs", request).status, 503);

    assert!(at_once("/matrices", &text).iter().all(|status| [200, 503].contains(status)));
    while server.post("/matrices", &[], &text).status == 200 {}
    let uploads = fs::read_dir(server.data_dir().join("uploads")).unwrap();
    let stored: u64 = uploads.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((2_000_000..=3_000_000).contains(&stored), "{stored}");
}

#[test]
fn zip_of_a_job_that_is_deleted_meanwhile_is_no_zip() {
    let server = Server::start();
    let matrix = server.upload(&planted(20, &[3, 3], 1));
    let job = server.launch(&matrix, "standardNmf", "");
    server.wait_until(&job, "finished");
    let folder = fs::read_dir(server.data_dir().join("jobs")).unwrap().next().unwrap().unwrap();
    // Larger than the connection's buffers, so that the other files are still to be opened.
    let noise: Vec<u8> = std::iter::repeat_with(rand::random).take(20 << 20).collect();
    fs::write(folder.path().join("results/a"), noise).unwrap();

    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let id = Xml::parse(&job).text;
    write!(stream, "GET /jobs/{id}/results.zip HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
    stream.read_exact(&mut [0; 1000]).unwrap();
    server.call("deleteJob", &job);
    let mut rest = Vec::new();
    stream.read_to_end(&mut rest).ok();
    let end_of_directory = b"PK\x05\x06";
    assert!(memchr::memmem::find(&rest[rest.len() - 1000..], end_of_directory).is_none());
}

#[test]
fn run_ends_tidily_where_deleted_files_linger() {
    let folder = tempfile::tempdir().unwrap();
    let home = Mount::like_nfs(&folder.path().join("home"));
    fs::write(folder.path().join("m.tsv"), planted(60, &[4, 4], 1)).unwrap();
    let arguments = "run sample-classification m.tsv --runs 3 --out home/out".split(' ');
    let output = home.command(BINARY).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let files = walkdir::WalkDir::new(folder.path().join("home.node")).into_iter().flatten();
    let names = Vec::from_iter(files.map(|file| file.file_name().to_string_lossy().into_owned()));
    assert!(names.contains(&"summary.json".to_owned()));
    assert!(
        !names.iter().any(|name| name.starts_with('.') && name != ".bionmf-files"),
        "{names:?}"
    );
}

#[test]
#[cfg(feature = "mpi")]
fn results_are_kept_while_the_server_cannot_yet_see_their_ending() {
    let folder = tempfile::tempdir().unwrap();
    let launcher = folder.path().join("elsewhere");
    let on_another_node =
        r#"echo >> "$0.starts"; exec "$1" "$2" "$(echo "$3" | sed 's,/data/,/data.node/,')""#;
    crate::support::write_script(&launcher, on_another_node);
    let flags = ["--runner", "mpi", "--launcher", launcher.to_str().unwrap()];
    let server = Server::start_on(Mount::like_nfs, &flags);
    let results = server.results(&planted(60, &[4, 4], 1), "standardNmf", "");
    assert_eq!(results.get("rank/rank"), "2");
    assert_eq!(fs::read(folder.path().join("elsewhere.starts")).unwrap().len(), 1);
}
