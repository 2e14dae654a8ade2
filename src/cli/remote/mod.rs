//! `bionmf run --server`: the same job on a server, through its JSON face.

mod client;
mod jobs;
mod proxy;

use std::fs::{self, File};
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::out_folder::OutFolder;
use crate::analysis::{Analysis, Summary, locate_model};
use crate::control::Control;
use crate::error::{Code, Error, Result};
use crate::format::{self, ReadOptions, files_of_matrix};
use crate::job::Id;
use crate::options::{FileOption, Given, Wanted};
use client::Client;
pub use jobs::Jobs;

/// A genome on this machine goes into the archive under this name.
const PACKED_GENOME: &str = "named-genome.fa";

pub struct RemoteJob<'a> {
    pub analysis: &'static Analysis,
    pub matrix: &'a Path,
    pub matrix_names: &'a [String],
    pub options: Given,
    pub read_options: &'a Given,
    pub label: Option<&'a str>,
    pub patience: Duration,
}

/// The uploads are deleted from the server when this is dropped. A job keeps its own copies.
struct Uploads<'a> {
    client: &'a Client<'a>,
    scratch: PathBuf,
    /// The user's names for the matrices that are still to be sent.
    matrix_names: std::slice::Iter<'a, String>,
    ids: Vec<String>,
}

impl RemoteJob<'_> {
    /// Fills the draft of `out`.
    pub fn run(&self, server: &str, out: &OutFolder, control: &Control) -> Result<Summary> {
        let client = Client::new(server, self.patience, control)?;
        let job = self.launch(&client, out)?;
        eprintln!("The job is {}/jobs/{job}", client.base_url);
        wait(&client, &job, control).inspect_err(|error| {
            if error.code == Code::Cancelled {
                client.once("POST", &format!("/api/v1/jobs/{job}/cancel"));
            }
        })?;
        download(&client, &job, out, control)
    }

    fn launch(&self, client: &Client, out: &OutFolder) -> Result<String> {
        let files = self.analysis.parse(&self.options)?.file_options(&self.analysis.declarations());
        let mut uploads = Uploads {
            client,
            scratch: out.scratch(),
            matrix_names: self.matrix_names.iter(),
            ids: Vec::new(),
        };
        let matrix_id = uploads.matrix(self.matrix, self.read_options)?;
        let mut options =
            Map::from_iter(self.options.iter().map(|(name, _)| (name.clone(), json!([]))));
        let mut add = |name: &str, value: String| {
            options[name].as_array_mut().expect("made above").push(value.into());
        };
        for (name, value) in &self.options {
            if files.iter().all(|file| file.name != name) {
                add(name, value.clone());
            }
        }
        for FileOption { name, given, wanted } in files {
            let path = Path::new(&given);
            add(
                name,
                match wanted {
                    Wanted::Matrix => uploads.matrix(path, self.read_options)?,
                    Wanted::Model(rank) if path.is_dir() => {
                        uploads.file(&locate_model(path, rank)?)?
                    }
                    Wanted::Model(_) | Wanted::File => uploads.file(path)?,
                },
            );
        }
        let request = json!({
            "matrixId": matrix_id,
            "analysis": self.analysis.name,
            "options": options,
            "label": self.label,
            "requestKey": Id::random().reveal(),
        });
        text(&client.post("/api/v1/jobs", &request)?, "jobId")
    }
}

/// Fills the draft of `out`. For a job that has failed, it gives the cause.
fn download(client: &Client, job: &str, out: &OutFolder, control: &Control) -> Result<Summary> {
    control.report(1.0, "fetching the results")?;
    let zip = client.download(&format!("/jobs/{job}/results.zip"), &out.scratch())?;
    let mut zip = zip::ZipArchive::new(BufReader::new(zip)).map_err(std::io::Error::from)?;
    zip.extract_unwrapped_root_dir(out.draft(), |_| true).map_err(std::io::Error::from)?;
    Ok(serde_json::from_slice(&fs::read(out.draft().join("summary.json"))?)?)
}

fn wait(client: &Client, job: &str, control: &Control) -> Result<()> {
    loop {
        let status = client.get(&format!("/api/v1/jobs/{job}?wait=1"))?;
        if !["queued", "running"].contains(&text(&status, "state")?.as_str()) {
            return Ok(());
        }
        control.report(status["progress"].as_f64().unwrap_or(0.0), text(&status, "message")?)?;
    }
}

impl Uploads<'_> {
    /// A folder, or a file with 10x's names or a genome, goes as a tar of what a reader would open.
    fn matrix(&mut self, path: &Path, read_options: &Given) -> Result<String> {
        let name = self.matrix_names.next().cloned().map_or_else(|| file_name(path), Ok)?;
        let mut options = ReadOptions::declare().parse(read_options)?;
        let (folder, names) = files_of_matrix(path, options.member.as_deref())?;
        let genome = options.genome.take_if(|genome| Path::new(genome).is_file());
        if names.len() == 1 && !path.is_dir() && genome.is_none() {
            return self.send("matrices", "matrixId", &name, format::open(path)?, read_options);
        }
        let mut tar = tar::Builder::new(tempfile::tempfile_in(&self.scratch)?);
        for name in names {
            tar.append_file(&name, &mut format::open(&folder.join(&name))?)?;
        }
        if let Some(genome) = genome {
            tar.append_file(PACKED_GENOME, &mut format::open(Path::new(&genome))?)?;
            options.genome = Some(PACKED_GENOME.to_owned());
        }
        let given = ReadOptions::declare().given(&options);
        self.send("matrices", "matrixId", &name, tar.into_inner()?, &given)
    }

    fn file(&mut self, path: &Path) -> Result<String> {
        self.send("files", "fileId", &file_name(path)?, format::open(path)?, &Given::new())
    }

    fn send(
        &mut self,
        kind: &str,
        field: &str,
        name: &str,
        mut file: File,
        options: &Given,
    ) -> Result<String> {
        // A pipe could not be sent a second time.
        if file.rewind().is_err() {
            let mut copy = tempfile::tempfile_in(&self.scratch)?;
            std::io::copy(&mut file, &mut copy)?;
            file = copy;
        }
        let mut query = form_urlencoded::Serializer::new(String::new());
        let query = query.append_pair("name", name).extend_pairs(options).finish();
        let id =
            text(&self.client.upload(&format!("/api/v1/{kind}?{query}"), name, &file)?, field)?;
        self.ids.push(id.clone());
        Ok(id)
    }
}

impl Drop for Uploads<'_> {
    fn drop(&mut self) {
        for id in &self.ids {
            self.client.once("DELETE", &format!("/api/v1/uploads/{id}"));
        }
    }
}

fn file_name(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path)?.file_name().unwrap_or_default().to_string_lossy().into_owned())
}

fn text(reply: &Value, field: &str) -> Result<String> {
    let text = reply[field].as_str().map(str::to_owned);
    text.ok_or_else(|| Error::internal(format!("the server's reply has no {field}")))
}
