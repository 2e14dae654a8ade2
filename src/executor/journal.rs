//! Finished runs on disk, so that an interrupted survey goes on from them.
//!
//! Each process of each attempt appends to a file of its own. A record is its length as u64, its
//! CRC-32, and MessagePack. Reading stops at the first that is cut short or damaged.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const ENDING: &str = "runs";

pub struct Journal {
    folder: PathBuf,
    file: Option<File>,
}

impl Journal {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: None }
    }

    /// It grows with each run that is saved.
    pub fn size(folder: &Path) -> u64 {
        files(folder).filter_map(|path| fs::metadata(path).ok()).map(|file| file.len()).sum()
    }

    pub fn append(&mut self, record: &impl Serialize) -> Result<()> {
        let bytes = rmp_serde::to_vec(record).map_err(Error::internal)?;
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                File::create_new(self.folder.join(format!("{}.{ENDING}", uuid::Uuid::new_v4())))?
            }
        };
        let head = [&(bytes.len() as u64).to_le_bytes()[..], &checksum(&bytes)].concat();
        Ok(self.file.insert(file).write_all(&[head, bytes].concat())?)
    }

    pub fn read<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        files(&self.folder).filter_map(|path| File::open(path).ok()).flat_map(|file| {
            let mut file = BufReader::new(file);
            std::iter::from_fn(move || {
                let (mut length, mut sum, mut bytes) = ([0; 8], [0; 4], Vec::new());
                file.read_exact(&mut length).and_then(|()| file.read_exact(&mut sum)).ok()?;
                file.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut bytes).ok()?;
                (checksum(&bytes) == sum).then(|| rmp_serde::from_slice(&bytes).ok())?
            })
        })
    }
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == ENDING))
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
