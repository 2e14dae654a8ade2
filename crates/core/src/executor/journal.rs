//! Finished units on disk, so that an interrupted job goes on from them.
//!
//! Each process of each attempt appends to a file of its own, `<stage>-<random>.runs`. A record is
//! its length as u64, its CRC-32, and MessagePack. Reading stops at the first that is cut short or
//! damaged. A unit that is under way may have a checkpoint beside them, `<stage>-<hash>.state`.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use flate2::{Crc, CrcWriter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

const ENDING: &str = "runs";
const CHECKPOINT_ENDING: &str = "state";
const HEAD_BYTES: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    folder: PathBuf,
    /// Tells this work from any other of the same job.
    stage: String,
    #[serde(skip)]
    file: Option<File>,
}

impl Journal {
    pub fn new(folder: PathBuf, stage: String) -> Self {
        Self { folder, stage, file: None }
    }

    /// Lists the journals and the checkpoints of all stages.
    pub fn all_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
        files(folder, ENDING).chain(files(folder, CHECKPOINT_ENDING))
    }

    /// Gives the path of a unit's checkpoint. `part` tells apart the processes that share the unit.
    pub fn checkpoint_path(&self, task: &impl Serialize, part: usize) -> PathBuf {
        let unit = short_hash(&rmp_serde::to_vec(&(task, part)).expect("plain data"));
        self.folder.join(format!("{}-{unit}.{CHECKPOINT_ENDING}", self.stage))
    }

    pub fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                let name = format!("{}-{}.{ENDING}", self.stage, uuid::Uuid::new_v4());
                File::create_new(self.folder.join(name))?
            }
        };
        write_record(self.file.insert(file), record)
    }

    pub fn read<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        let is_of_stage = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&self.stage))
        };
        let files = files(&self.folder, ENDING)
            .filter(is_of_stage)
            .filter_map(|path| File::open(path).ok());
        files
            .map(BufReader::new)
            .flat_map(|mut file| std::iter::from_fn(move || read_record(&mut file)))
    }
}

/// A record may be most of a job's memory, so it is streamed, and its head is written last.
pub fn write_record(mut file: &File, record: &impl Serialize) -> Result<()> {
    let start = file.stream_position()?;
    let mut write = || {
        file.write_all(&[0; HEAD_BYTES])?;
        let mut body = BufWriter::new(CrcWriter::new(file));
        rmp_serde::encode::write(&mut body, record).map_err(with_cause)?;
        body.flush()?;
        let checksum = body.get_ref().crc().sum();
        let length = file.stream_position()? - start - HEAD_BYTES as u64;
        let head = [&length.to_le_bytes()[..], &checksum.to_le_bytes()].concat();
        Ok(file.write_all_at(&head, start)?)
    };
    // Half a record would only take the room that a full disk lacks.
    write().inspect_err(|_| drop(file.set_len(start)))
}

pub fn read_record<T: DeserializeOwned>(file: &mut impl Read) -> Option<T> {
    let mut length = [0; 8];
    let mut checksum = [0; 4];
    let mut body = Vec::new();
    file.read_exact(&mut length).ok()?;
    file.read_exact(&mut checksum).ok()?;
    file.take(u64::from_le_bytes(length)).read_to_end(&mut body).ok()?;
    let mut crc = Crc::new();
    crc.update(&body);
    if crc.sum().to_le_bytes() != checksum {
        return None;
    }
    rmp_serde::from_slice(&body).ok()
}

pub fn short_hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn files(folder: &Path, ending: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|extension| extension == ending))
}

/// Keeps the I/O error behind an encoding error, whose message would hide a full disk.
fn with_cause(error: rmp_serde::encode::Error) -> Error {
    match error {
        rmp_serde::encode::Error::InvalidValueWrite(cause) => std::io::Error::from(cause).into(),
        other => Error::internal(other),
    }
}
