//! Runs the binary, makes data for it, and reads what it wrote.

pub mod browser;
pub mod data;
pub mod journal;
pub mod mount;
pub mod samples;
pub mod server;
#[cfg(feature = "mpi")]
pub mod slurm;
pub mod xml;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bionmf");

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// For any user and any number of cores, on this machine alone.
pub const MPIRUN_FLAGS: &str = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 \
    --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";

pub fn mpirun(processes: usize) -> Command {
    let mut command = Command::new("mpirun");
    command.args(MPIRUN_FLAGS.split(' ')).args(["-n", &processes.to_string()]);
    // Two that start together can fail to make their common folder.
    let session = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    command.args(["--mca", "orte_tmpdir_base"]).arg(session.path());
    command
}

/// Polls until `look` finds something, and fails the test after a minute and a half.
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// One `bionmf run`, in a folder of its own: the matrix is `m.tsv`, and the results are in `out`.
pub struct Run {
    pub folder: TempDir,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// `arguments` are the analysis and its flags, parted by spaces. The seed is 1 unless given.
    pub fn attempt(matrix: &str, arguments: &str) -> Self {
        Self::attempt_with(&[("m.tsv", matrix)], arguments)
    }

    /// The same, with more files beside the matrix.
    pub fn attempt_with(files: &[(&str, &str)], arguments: &str) -> Self {
        Self::attempt_by(Command::new(BINARY), files, arguments)
    }

    /// The same under `mpirun`.
    pub fn attempt_on(processes: usize, matrix: &str, arguments: &str) -> Self {
        let mut command = mpirun(processes);
        command.arg(BINARY);
        Self::attempt_by(command, &[("m.tsv", matrix)], arguments)
    }

    pub fn attempt_by(mut command: Command, files: &[(&str, &str)], arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            fs::write(folder.path().join(name), content).unwrap();
        }
        command
            .env("XDG_CONFIG_HOME", env!("CARGO_TARGET_TMPDIR"))
            .current_dir(&folder)
            .arg("run")
            .args(arguments.split_whitespace())
            .args(["--out", "out"]);
        if !arguments.contains("--seed") {
            command.args(["--seed", "1"]);
        }
        let output = command.args(["--", "m.tsv"]).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { folder, status: output.status.code(), stdout, stderr }
    }

    pub fn done(matrix: &str, arguments: &str) -> Self {
        Self::attempt(matrix, arguments).succeeded()
    }

    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Checks that it was refused in these words, and left nothing.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert_eq!(self.status, Some(2), "{}", self.stderr);
        assert_mentions(&self.stderr, words);
        assert!(!self.path("").exists());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("out").join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn table(&self, name: &str) -> Table {
        Table::parse(&self.text(name))
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.text("summary.json")).unwrap()
    }

    pub fn warnings(&self) -> String {
        let warnings: Vec<String> =
            serde_json::from_value(self.summary()["warnings"].take()).unwrap();
        warnings.join("\n")
    }

    /// Every table, by name.
    pub fn tables(&self) -> Vec<(String, String)> {
        let files = walkdir::WalkDir::new(self.path(""))
            .sort_by_file_name()
            .into_iter()
            .map(Result::unwrap);
        let names = files
            .map(|file| file.path().strip_prefix(self.path("")).unwrap().display().to_string());
        names
            .filter(|name| name.ends_with(".tsv"))
            .map(|name| (name.clone(), self.text(&name)))
            .collect()
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .has_headers(false)
            .from_reader(text.as_bytes());
        let mut rows: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
        Self { header: rows.remove(0), rows }
    }

    pub fn column(&self, name: &str) -> Vec<&str> {
        let at = self.header.iter().position(|heading| heading == name);
        let at = at.unwrap_or_else(|| panic!("no column {name} in {:?}", self.header));
        self.rows.iter().map(|row| row[at].as_str()).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// All but the first column. NA is NaN.
    pub fn matrix(&self) -> nalgebra::DMatrix<f64> {
        let cell = |i: usize, j: usize| self.rows[i][j + 1].replace("NA", "NaN").parse().unwrap();
        nalgebra::DMatrix::from_fn(self.rows.len(), self.header.len() - 1, cell)
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A helper's process, which ends with the test.
pub struct Daemon(pub std::process::Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Writes `privkey.pem` and `fullchain.pem`, for localhost.
pub fn make_certificate(folder: &Path) {
    let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
                   -addext basicConstraints=CA:FALSE -keyout privkey.pem -out fullchain.pem";
    assert!(
        Command::new("openssl")
            .current_dir(folder)
            .args(request.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    );
}

/// Writes a shell script that stands in for a program.
pub fn write_script(path: &Path, body: &str) {
    // By another process: a file that this one had open for writing could not be run at once.
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    assert!(Command::new("sh").args(["-c", write]).arg(path).arg(body).status().unwrap().success());
}
