//! Small JSON files that carry a format version, and are written whole or not at all.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record<T> {
    format: u32,
    content: T,
}

/// Writes a record that survives a power cut, unless there is one already: the first writer wins.
pub fn write_once(path: &Path, content: &impl Serialize) -> Result<()> {
    let draft = draft(path, content)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
            Err(failure.error.into())
        }
        _ => sync_parent(path),
    }
}

/// Writes a record that survives a power cut, in place of any other.
pub fn overwrite(path: &Path, content: &impl Serialize) -> Result<()> {
    replace(path, content)?;
    File::open(path)?.sync_all()?;
    sync_parent(path)
}

/// Replaces a record that is not worth waiting for the disk.
pub fn replace(path: &Path, content: &impl Serialize) -> Result<()> {
    draft(path, content)?.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes?,
    };
    let name = path.file_name().unwrap_or_default().display();
    match serde_json::from_slice::<Record<T>>(&bytes) {
        Ok(Record { format: FORMAT, content }) => Ok(Some(content)),
        Ok(Record { format, .. }) => {
            Err(Error::internal(format!("{name} has the later format {format}")))
        }
        Err(error) => Err(Error::internal(format!("{name} is damaged: {error}"))),
    }
}

/// Makes a new or renamed entry survive a power cut.
pub fn sync_parent(path: &Path) -> Result<()> {
    Ok(File::open(parent(path))?.sync_all()?)
}

fn draft(path: &Path, content: &impl Serialize) -> Result<NamedTempFile> {
    let mut draft = NamedTempFile::new_in(parent(path))?;
    draft.write_all(&serde_json::to_vec(&Record { format: FORMAT, content })?)?;
    Ok(draft)
}

fn parent(path: &Path) -> &Path {
    path.parent().expect("a path inside the data folder")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_writer_wins_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        assert_eq!(read::<u8>(&path), Ok(None));
        write_once(&path, &1).unwrap();
        write_once(&path, &2).unwrap();
        assert_eq!(read(&path), Ok(Some(1)));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn later_format_is_not_guessed_at() {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, r#"{"format": 2, "content": 1}"#).unwrap();
        assert!(read::<u8>(file.path()).unwrap_err().message.contains("later format 2"));
    }
}
