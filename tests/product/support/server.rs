//! A server of the test's own, on a free loopback port. Every SOAP reply is checked against the
//! WSDL's schema.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use super::mount::Mount;
use super::xml::{Xml, assert_valid};
use super::{BINARY, in_repository, wait_for};

pub const ENDLESS: &str = "stop=never maxIterations=10000000";
pub const SOAP_11: &str = "http://schemas.xmlsoap.org/soap/envelope/";

pub struct Server {
    /// Such as `http://127.0.0.1:4321`.
    pub url: String,
    pub process: Child,
    /// Sent with each request.
    pub token: Option<&'static str>,
    /// What its data folder is on, if not the plain disk.
    pub mount: Option<Mount>,
    folder: TempDir,
    flags: Vec<String>,
    environment: Vec<(String, String)>,
}

pub struct Response {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Vec<u8>,
}

impl Server {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(flags: &[&str]) -> Self {
        Self::start_in(&[], flags)
    }

    pub fn start_in(environment: &[(&str, &str)], flags: &[&str]) -> Self {
        Self::start_anyhow(environment, flags, |_| None)
    }

    /// `mount` makes the data folder.
    pub fn start_on(mount: fn(&Path) -> Mount, flags: &[&str]) -> Self {
        Self::start_anyhow(&[], flags, |data| Some(mount(data)))
    }

    fn start_anyhow(
        environment: &[(&str, &str)],
        flags: &[&str],
        mount: impl FnOnce(&Path) -> Option<Mount>,
    ) -> Self {
        let environment: Vec<_> =
            environment.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let folder = tempfile::tempdir().unwrap();
        let flags = flags.iter().map(|&flag| flag.to_owned()).collect();
        let mount = mount(&folder.path().join("data"));
        let (process, url) = spawn(&folder, &mount, &flags, &environment);
        Self { url, process, token: None, mount, folder, flags, environment }
    }

    /// The most memory that the server's own process has held.
    pub fn peak_megabytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let rest = status.split_once("VmHWM:").unwrap().1;
        rest.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1000
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub fn start_again(&mut self) {
        (self.process, self.url) = spawn(&self.folder, &self.mount, &self.flags, &self.environment);
    }

    /// Starts again on a data folder of `tests/fixtures`, and gives the ids that it lists.
    pub fn restore(&mut self, fixture: &str) -> serde_json::Value {
        self.kill();
        fs::remove_dir_all(self.data_dir()).unwrap();
        let zip = File::open(in_repository("tests/fixtures").join(fixture)).unwrap();
        zip::ZipArchive::new(zip).unwrap().extract(self.data_dir()).unwrap();
        self.start_again();
        serde_json::from_slice(&fs::read(self.data_dir().join("ids.json")).unwrap()).unwrap()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// What `bionmf admin` prints.
    pub fn admin(&self, arguments: &str) -> String {
        let mut command = Command::new(BINARY);
        let output = command
            .arg("admin")
            .args(arguments.split(' '))
            .arg("--data-dir")
            .arg(self.data_dir())
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The processes that work in this server's data folder.
    pub fn workers(&self) -> Vec<rustix::process::Pid> {
        let jobs =
            self.folder.path().canonicalize().unwrap().join("data/jobs").display().to_string();
        let worker = |entry: fs::DirEntry| {
            let is_ours = fs::read_to_string(entry.path().join("cmdline")).ok()?.contains(&jobs);
            rustix::process::Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)
                .filter(|_| is_ours)
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(worker).collect()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[], String::new())
    }

    pub fn post(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: impl ureq::AsSendBody,
    ) -> Response {
        let request = agent().post(format!("{}{path}", self.url));
        let request = self.token.iter().fold(request, |request, token| {
            request.header("Authorization", format!("Bearer {token}"))
        });
        respond(
            headers
                .iter()
                .fold(request, |request, (name, value)| request.header(*name, *value))
                .send(body),
        )
    }

    /// A request to the JSON face, such as `GET /jobs`.
    pub fn api(&self, request: &str, body: serde_json::Value) -> Response {
        let (method, path) = request.split_once(' ').unwrap();
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.send(method, &format!("/api/v1{path}"), &[], body)
    }

    pub fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Response {
        let mut request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(token) = self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        respond(agent().run(request.body(body).unwrap()))
    }

    /// Sends bytes as they are, and reads until the server closes.
    pub fn exchange(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// The reply's result.
    #[track_caller]
    pub fn call(&self, operation: &str, fields: &str) -> Xml {
        let reply = self.soap(operation, fields);
        let result = reply.find(&format!("Body/{operation}Response/result"));
        result
            .unwrap_or_else(|| panic!("{operation}: {}", reply.get("Body/Fault/faultstring")))
            .clone()
    }

    /// The fault, which must have this code.
    #[track_caller]
    pub fn fault(&self, operation: &str, fields: &str, code: &str) -> Xml {
        let fault = self.soap(operation, fields).find("Body/Fault").expect("a fault").clone();
        assert_eq!(fault.get("detail/error/code"), code, "{fault:?}");
        assert_eq!(
            fault.get("faultcode"),
            if code == "internal" { "soap:Server" } else { "soap:Client" }
        );
        fault
    }

    pub fn upload(&self, matrix: &str) -> String {
        let text = quick_xml::escape::escape(matrix);
        self.call("uploadMatrix", &format!("<text>{text}</text>")).get("matrixId").to_owned()
    }

    pub fn upload_file(&self, content: &str) -> String {
        let text = quick_xml::escape::escape(content);
        self.call("uploadFile", &format!("<text>{text}</text>")).get("fileId").to_owned()
    }

    /// Uploads the matrix, and waits for the job.
    pub fn results(&self, matrix: &str, analysis: &str, options: &str) -> Xml {
        let job = self.launch(&self.upload(matrix), analysis, options);
        self.wait_until(&job, "finished");
        self.call("getResults", &job)
    }

    /// `options` are such as `runs=3 seed=1`. Gives the `jobId` element, ready to send.
    pub fn launch(&self, matrix_id: &str, analysis: &str, options: &str) -> String {
        let job = self.call("launchAnalysis", &launch_fields(matrix_id, analysis, options));
        format!("<jobId>{}</jobId>", job.get("jobId"))
    }

    /// Fails at once if the job ends in another state.
    pub fn wait_until(&self, job: &str, state: &str) -> Xml {
        wait_for(state, || {
            let status = self.call("getStatus", job);
            assert!([state, "queued", "running"].contains(&status.get("state")), "{status:?}");
            Some(status).filter(|status| status.get("state") == state)
        })
    }

    /// Until the status's message has these words.
    pub fn wait_for_message(&self, job: &str, words: &str) -> Xml {
        wait_for(words, || {
            let status = self.call("getStatus", job);
            let is_said = status.get("message").contains(words);
            assert!(is_said || ["queued", "running"].contains(&status.get("state")), "{status:?}");
            is_said.then_some(status)
        })
    }

    /// Every table of a finished job, by name.
    pub fn tables(&self, job: &str) -> Vec<(String, String)> {
        let zip = self.get(&format!("/jobs/{}/results.zip", Xml::parse(job).text)).body;
        let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
        let mut files = Vec::new();
        for at in 0..zip.len() {
            let file = zip.by_index(at).unwrap();
            let name = file.name().unwrap().split_once('/').unwrap().1.to_owned();
            if name.ends_with(".tsv") {
                files.push((name, std::io::read_to_string(file).unwrap()));
            }
        }
        files.sort();
        files
    }

    /// A job that its worker has begun to fit.
    pub fn begun(&self, matrix_id: &str, options: &str) -> String {
        let job = self.launch(matrix_id, "sampleClassification", options);
        wait_for("the runs to begin", || {
            self.wait_until(&job, "running").get("message").contains("runs done").then_some(())
        });
        job
    }

    /// A result file, by GET.
    pub fn download(&self, job: &str, name: &str) -> Response {
        self.get(&format!("/jobs/{}/files/{name}", Xml::parse(job).text))
    }

    fn soap(&self, operation: &str, fields: &str) -> Xml {
        let reply = self
            .post("/soap", &[("Content-Type", "text/xml")], envelope(SOAP_11, operation, fields))
            .text();
        assert_valid(&reply);
        Xml::parse(&reply)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        for worker in self.workers() {
            rustix::process::kill_process(worker, rustix::process::Signal::KILL).ok();
        }
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8(self.body.clone()).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub fn envelope(namespace: &str, operation: &str, fields: &str) -> String {
    format!(
        r#"<s:Envelope xmlns:s="{namespace}"><s:Body><{operation} xmlns="urn:bionmf:v1">{fields}</{operation}></s:Body></s:Envelope>"#
    )
}

pub fn launch_fields(matrix_id: &str, analysis: &str, options: &str) -> String {
    let element = |option: &str| {
        option.split_once('=').map(|(name, value)| format!("<{name}>{value}</{name}>"))
    };
    let options: String = options.split_whitespace().filter_map(element).collect();
    format!("<matrixId>{matrix_id}</matrixId><{analysis}>{options}</{analysis}>")
}

fn spawn(
    folder: &TempDir,
    mount: &Option<Mount>,
    flags: &Vec<String>,
    environment: &[(String, String)],
) -> (Child, String) {
    let log = folder.path().join("log");
    let plain = || Command::new(BINARY);
    let mut command = mount.as_ref().map_or_else(plain, |mount| mount.command(BINARY));
    command
        .current_dir(folder)
        .args(["serve", "--data-dir"])
        .arg(folder.path().join("data"))
        .args(flags)
        .envs(environment.iter().cloned());
    if !flags.iter().any(|flag| flag == "--listen") {
        command.args(["--listen", "127.0.0.1:0"]);
    }
    let mut process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
    let url = wait_for("the server to listen", || {
        let log = fs::read_to_string(&log).unwrap();
        assert!(process.try_wait().unwrap().is_none(), "the server ended: {log}");
        Some(log.split_once("the WSDL is at ")?.1.split_once("/soap?wsdl")?.0.to_owned())
    });
    (process, url)
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None)
        .max_redirects(0)
        .build()
        .into()
}

fn respond(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Response {
    let (head, body) = response.unwrap().into_parts();
    let body = body.into_with_config().read_to_vec().unwrap();
    Response { status: head.status.as_u16(), headers: head.headers, body }
}
