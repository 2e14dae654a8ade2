//! Real SOAP toolkits against the server: the example clients, and the programs in tests/clients.
//! `scripts/test` installs what they need.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use crate::support::server::Server;
use crate::support::{Table, assert_mentions, data, in_repository, wait_for};

const PERL: &str = "clients/perl/classify.pl";
/// Each needs escaping somewhere: in XML, a URL, JSON or a shell.
const MATRIX: &str = "données <a&b> 100%+#?'.tsv";
const OUT: &str = "résultats $1 *";
const LABEL: &str = "Zoë & 腫瘍 <1>\\n";
const QUICK: [&str; 3] = ["rankMax=3", "runs=10", "seed=1"];

macro_rules! for_each_example_client {
    ($($test:ident),* $(,)?) => {
        for_each_example_client!(perl, super::PERL, $($test)*);
        for_each_example_client!(ruby, "clients/ruby/classify.rb", $($test)*);
        for_each_example_client!(curl, "clients/curl/classify.sh", $($test)*);
    };
    ($module:ident, $client:expr, $($test:ident)*) => {
        mod $module {
            $(#[test] fn $test() { super::$test($client) })*
        }
    };
}

for_each_example_client!(
    finishes_a_job,
    sends_its_token,
    saves_large_files_of_a_job_without_structure,
    shows_why_input_is_refused,
    leaves_a_used_folder_alone,
    reports_a_failed_job,
    reports_an_unreachable_server,
    copes_with_the_short_reply_of_a_huge_job,
    writes_nothing_outside_its_folder,
);

#[test]
fn perl_client_recovers_golubs_classes_by_default() {
    let server = Server::start();
    let outcome = Outcome::run(example(PERL), &server.url, &data::golub(), &[]);
    outcome.assert_has_the_servers_files(&server);

    let known = fs::read_to_string(in_repository("examples/golub-classes.tsv")).unwrap();
    let (known, found) = (Table::parse(&known), outcome.table("k3/clusters.tsv"));
    let class_of: HashMap<_, _> =
        known.column("sample").into_iter().zip(known.column("class")).collect();
    let classes: Vec<&str> = found.column("sample").iter().map(|name| class_of[name]).collect();
    let right = data::right(&found.column("cluster"), &classes);
    let summary = fs::read_to_string(outcome.out().join("summary.json")).unwrap();
    assert!(right >= 37, "{right} of 38 are right: {summary}");
}

fn sends_its_token(client: &str) {
    let (server, _tokens) = crate::access::with_tokens(&[]);
    Outcome::run(example(client), &server.url, &planted(), &QUICK)
        .assert_ended(2, &["needs a valid token"]);
    let mut command = example(client);
    command.env("BIONMF_TOKEN", crate::access::ADA);
    Outcome::run(command, &server.url, &planted(), &QUICK).assert_ended(0, &[]);
}

#[test]
fn soap_lite_stubs_finish_jobs() {
    let server = Server::start();
    Outcome::run(example("tests/clients/stubs.pl"), &server.url, &planted(), &[])
        .assert_found_the_planted_classes(&server);
}

#[test]
fn zeep_calls_every_operation_on_both_ports() {
    let server = Server::start();
    let wsdl = format!("{}/soap?wsdl", server.url);
    for arguments in [["BioNmfSoap", &wsdl], ["BioNmfSoap12", &wsdl]] {
        let mut python = Command::new(in_repository("target/venv/bin/python"));
        python.env("PYTHONUTF8", "1").arg(in_repository("tests/clients/zeep_client.py"));
        Outcome::run(python, &server.url, &planted(), &arguments)
            .assert_found_the_planted_classes(&server);
    }
}

/// Gives the WSDL of version 0.2.0, with this server's address.
fn released_wsdl(server: &Server) -> tempfile::NamedTempFile {
    let text = fs::read_to_string(in_repository("tests/fixtures/released.wsdl")).unwrap();
    let file = tempfile::Builder::new().suffix(".wsdl").tempfile().unwrap();
    fs::write(&file, text.replace("http://127.0.0.1:8080", &server.url)).unwrap();
    file
}

#[test]
fn zeep_example_in_the_docs_works_as_pasted() {
    let (server, _tokens) = crate::access::with_tokens(&[]);
    let page = fs::read_to_string(in_repository("docs/clients.md")).unwrap();
    let (example, _) = page.split_once("```python\n").unwrap().1.split_once("```").unwrap();
    let (before, after) = example.split_once("http://127.0.0.1:8080").unwrap();
    let mut python = Command::new(in_repository("target/venv/bin/python"));
    python.env("BIONMF_TOKEN", crate::access::ADA);
    python.current_dir(in_repository("")).args(["-c", &[before, &server.url, after].concat()]);
    let (status, stdout, stderr) = finish(&mut python);
    assert_eq!(status, Some(0), "{stderr}");
    assert_mentions(&stdout, &["The samples fall into 3 classes"]);
}

#[test]
fn java_from_wsimport_finishes_a_job_and_gets_a_typed_fault() {
    let server = Server::start();
    assert_java_works(&server, &format!("{}/soap?wsdl", server.url));
    assert_java_works(&server, released_wsdl(&server).path().to_str().unwrap());
}

fn assert_java_works(server: &Server, wsdl: &str) {
    let classes = tempfile::tempdir().unwrap();
    let class_path = format!("{}:/usr/share/jaxws/lib/*", classes.path().display());
    let build = |command: &mut Command| {
        let (status, stdout, stderr) = finish(command.current_dir(&classes));
        assert_eq!(status, Some(0), "{stdout}{stderr}");
    };
    build(
        Command::new("wsimport")
            .args(["-Xnocompile", "-p", "bionmf", "-b"])
            .arg(in_repository("tests/clients/bare.xml"))
            .arg(wsdl),
    );
    build(
        Command::new("javac")
            .args(["-cp", &class_path, "-d", ".", "bionmf/package-info.java"])
            .arg(in_repository("tests/clients/Classify.java")),
    );

    let mut java = Command::new("java");
    java.env("LC_ALL", "C.UTF-8").args(["-cp", &class_path, "Classify"]);
    let outcome = Outcome::run(java, &server.url, &planted(), &[]);
    outcome.assert_found_the_planted_classes(server);
    assert_mentions(&outcome.stderr, &["badOption in runs: `runs` is"]);
}

#[test]
fn axis_generates_stubs_from_the_wsdl() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let jars =
        ["axis", "axis-jaxrpc", "axis-saaj", "commons-discovery", "commons-logging", "wsdl4j"];
    let class_path = jars.map(|jar| format!("/usr/share/java/{jar}.jar")).join(":");
    let (_, stdout, stderr) = finish(
        Command::new("java")
            .current_dir(&folder)
            .args(["-cp", &class_path, "org.apache.axis.wsdl.WSDL2Java", "-p", "bionmf"])
            .arg(format!("{}/soap?wsdl", server.url)),
    );
    assert!(folder.path().join("bionmf/BioNmfSoapStub.java").exists(), "{stdout}{stderr}");
}

fn finishes_a_job(client: &str) {
    // A title gives the upload one warning, and a sample of zeros has no class.
    let mut matrix = "A \"title\"\n".to_owned();
    for (at, line) in planted().lines().enumerate() {
        matrix += &format!("{line}\t{}\r\n", if at == 0 { "blank" } else { "0" });
    }
    let server = Server::start();
    let outcome = Outcome::run(example(client), &format!("{}/", server.url), &matrix, &QUICK);
    outcome.assert_found_the_planted_classes(&server);
    assert_mentions(&outcome.stdout, &["fall into 2 classes", "blank\tunassigned\n"]);

    let text = format!("<text>{}</text>", quick_xml::escape::escape(&matrix));
    let replies = [server.call("uploadMatrix", &text), server.call("getResults", &outcome.job())];
    for reply in &replies {
        assert_mentions(&outcome.stderr, &[&format!("warning: {}\n", reply.get("warning"))]);
    }
}

fn saves_large_files_of_a_job_without_structure(client: &str) {
    let long_labels = format!("\n{}", "g".repeat(900));
    let matrix = data::planted(1500, &[6], 1).replace("\ng", &long_labels);
    let server = Server::start();
    let outcome = Outcome::run(example(client), &server.url, &matrix, &["rank=1", "runs=2"]);
    outcome.assert_has_the_servers_files(&server);
    assert!(fs::metadata(outcome.out().join("k1/w.tsv")).unwrap().len() > 1 << 20);
    assert_mentions(&outcome.stdout, &["No clear structure"]);
    assert!(!outcome.stdout.contains("sample\tclass"), "{}", outcome.stdout);
}

fn shows_why_input_is_refused(client: &str) {
    let (server, good) = (Server::start(), planted());
    let bad = "gene\ta\tb\ng1\t1\t2\ng2\t3\t<é\\n\"&>\ng3\t5\t6\n";
    let said = server.post("/matrices", &[], bad).json();
    let cause = said["message"].as_str().unwrap().split_once("line 3").unwrap().1;
    let cases: [(&str, &str, &[&str]); 6] = [
        (bad, "seed=1", &[MATRIX, "line 3", cause]),
        (&good, "rankMaks=3", &["rankMaks", "did you mean `rankMax`"]),
        (&good, "runs=</runs>&amp;é", &["`runs` is", "</runs>&amp;é"]),
        (&good, "read.decimal=a&b=é", &["`decimal` is", "a&b=é"]),
        (&good, "a><b=1", &["option=value"]),
        (&good, "runs=", &["option=value"]),
    ];
    for (matrix, option, words) in cases {
        let outcome = Outcome::run(example(client), &server.url, matrix, &[option]);
        outcome.assert_ended(2, words);
        assert!(!outcome.out().exists());
    }
}

fn leaves_a_used_folder_alone(client: &str) {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    fs::create_dir(folder.path().join(OUT)).unwrap();
    fs::write(folder.path().join(OUT).join(".notes"), "mine").unwrap();
    let outcome = Outcome::run_in(folder, example(client), &server.url, &planted(), &QUICK);
    outcome.assert_ended(2, &[OUT, "is not empty"]);
    assert_eq!(files_under(&outcome.out()), [".notes"]);
}

fn reports_a_failed_job(client: &str) {
    let server = Server::start();
    let endless = ["stop=never", "maxIterations=10000000"];
    let (command, url) = (example(client), server.url.clone());
    let outcome = thread::spawn(move || Outcome::run(command, &url, &planted(), &endless));
    wait_for("the job to run out of tries", || {
        for worker in server.workers() {
            rustix::process::kill_process(worker, rustix::process::Signal::KILL).ok();
        }
        outcome.is_finished().then_some(())
    });
    let outcome = outcome.join().unwrap();
    outcome.assert_ended(1, &[server.call("getStatus", &outcome.job()).get("message")]);
}

fn reports_an_unreachable_server(client: &str) {
    // Bound but not listening, so the port refuses connections and stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    Outcome::run(example(client), &url, &planted(), &[])
        .assert_ended(1, &[&format!("no usable reply from {url}")]);
}

fn copes_with_the_short_reply_of_a_huge_job(client: &str) {
    let server = Server::start();
    let url = relay(&server, |mut reply| {
        while let (Some(start), Some(end)) = (reply.find("<sample>"), reply.find("</sample>")) {
            reply.replace_range(start..end + "</sample>".len(), "");
        }
        reply.replace("<zipUrl>", "<unlistedFiles>1</unlistedFiles><zipUrl>")
    });
    let outcome = Outcome::run(example(client), &url, &planted(), &QUICK);
    outcome.assert_ended(0, &["results.zip"]);
    assert_mentions(&outcome.stdout, &["see k2/clusters.tsv"]);
    let zip = Cursor::new(fs::read(outcome.out().join("results.zip")).unwrap());
    assert_eq!(zip::ZipArchive::new(zip).unwrap().len(), files_under(&outcome.out()).len() - 1);
}

fn writes_nothing_outside_its_folder(client: &str) {
    let server = Server::start();
    let url = relay(&server, |reply| reply.replace("<name>summary.json", "<name>../summary.json"));
    let outcome = Outcome::run(example(client), &url, &planted(), &QUICK);
    outcome.assert_ended(1, &["refusing to write ../summary.json"]);
    assert!(!outcome.folder.path().join("summary.json").exists());
}

/// One run of a client, in a folder of its own that holds `MATRIX` and `OUT`.
struct Outcome {
    folder: TempDir,
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn run(client: Command, url: &str, matrix: &str, options: &[&str]) -> Self {
        Self::run_in(tempfile::tempdir().unwrap(), client, url, matrix, options)
    }

    fn run_in(
        folder: TempDir,
        mut client: Command,
        url: &str,
        matrix: &str,
        options: &[&str],
    ) -> Self {
        fs::write(folder.path().join(MATRIX), matrix).unwrap();
        client.current_dir(&folder).env("BIONMF_URL", url).args([MATRIX, OUT]).args(options);
        let (status, stdout, stderr) = finish(&mut client);
        Self { folder, status, stdout, stderr }
    }

    fn out(&self) -> PathBuf {
        self.folder.path().join(OUT)
    }

    fn table(&self, name: &str) -> Table {
        Table::parse(&fs::read_to_string(self.out().join(name)).unwrap())
    }

    /// The `jobId` element, ready to send.
    fn job(&self) -> String {
        let id = self.stderr.lines().find_map(|line| line.strip_prefix("job "));
        format!("<jobId>{}</jobId>", id.expect(&self.stderr))
    }

    #[track_caller]
    fn assert_ended(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert_mentions(&self.stderr, words);
    }

    fn assert_has_the_servers_files(&self, server: &Server) {
        self.assert_ended(0, &[]);
        let results = server.call("getResults", &self.job());
        let mut names: Vec<&str> =
            results.all("file").into_iter().map(|file| file.get("name")).collect();
        names.sort_unstable();
        assert_eq!(files_under(&self.out()), names);
        for name in names {
            let saved = fs::read(self.out().join(name)).unwrap();
            assert!(saved == server.download(&self.job(), name).body, "{name} differs");
        }
    }

    fn assert_found_the_planted_classes(&self, server: &Server) {
        self.assert_has_the_servers_files(server);
        let table = self.table("k2/clusters.tsv");
        let (samples, clusters) = (table.column("sample"), table.column("cluster"));
        assert_eq!(samples[0], LABEL);
        assert_eq!(data::right(&clusters, &data::classes(&[6, 6])), 12);
        let line = |(sample, cluster)| format!("{sample}\t{cluster}\n");
        assert_mentions(
            &self.stdout,
            &[&samples.iter().zip(clusters).map(line).collect::<String>()],
        );
    }
}

fn planted() -> String {
    data::planted(200, &[6, 6], 1).replacen("s1", LABEL, 1)
}

/// In the C locale, where text is most easily mangled. Ruby checks its types as it runs.
pub fn example(client: &str) -> Command {
    let mut command = Command::new(in_repository(client));
    command.env("LC_ALL", "C").envs([
        ("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR")),
        ("RUBYOPT", "-rrbs/test/setup"),
        ("RBS_TEST_TARGET", "BioNMF::*"),
        ("RBS_TEST_LOGLEVEL", "error"),
        ("RBS_TEST_OPT", &format!("-I '{}'", in_repository("clients/ruby").display())),
    ]);
    command
}

pub fn finish(command: &mut Command) -> (Option<i32>, String, String) {
    let output = command.env("no_proxy", "127.0.0.1").output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/test"));
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

fn files_under(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let mut names: Vec<String> = entries
        .filter(|entry| entry.file_type().is_file())
        .map(|file| file.path().strip_prefix(folder).unwrap().display().to_string())
        .collect();
    names.sort_unstable();
    names
}

/// The address of a stand-in that passes everything on, but edits the reply of `getResults`.
fn relay(server: &Server, edit: fn(String) -> String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let address = server.url.replace("http://", "");
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&address).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
            thread::spawn(move || pass_replies(BufReader::new(server), client, edit));
        }
    });
    url
}

fn pass_replies(
    mut server: BufReader<TcpStream>,
    mut client: TcpStream,
    edit: fn(String) -> String,
) -> io::Result<()> {
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if server.read_line(&mut head)? == 0 {
                return client.shutdown(Shutdown::Write);
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        server.read_exact(&mut body)?;
        if String::from_utf8_lossy(&body).contains("<getResultsResponse") {
            let header = |body: &[u8]| format!("content-length: {}", body.len());
            let edited = edit(String::from_utf8(body.clone()).unwrap()).into_bytes();
            (head, body) = (head.replace(&header(&body), &header(&edited)), edited);
        }
        client.write_all(&[head.as_bytes(), &body].concat())?;
        if head.contains("transfer-encoding: chunked") {
            return io::copy(&mut server, &mut client).map(drop);
        }
    }
}
