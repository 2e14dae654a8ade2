//! What an analysis reads: its matrix, and the further files that its options name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::matrix::StoredMatrix;
use crate::options::Options;

const UNNAMED: &str = "an upload";

/// By the name of the option.
pub type Files = BTreeMap<String, InputFile>;

pub struct Inputs {
    pub matrix: StoredMatrix,
    pub files: Files,
    /// By the name of the option, each option's in the order given.
    pub matrices: BTreeMap<String, Vec<StoredMatrix>>,
}

/// A user's file, kept as it came, since only an analysis can tell how to read it. Stored, it is a
/// line of JSON and then its bytes.
pub struct InputFile {
    pub name: String,
    file: File,
    start: u64,
}

/// An option that names a further input, which the command line or the service must find.
pub struct FileOption {
    pub name: &'static str,
    /// A path, or an id.
    pub given: String,
    pub wanted: Wanted,
}

#[derive(Clone, Copy)]
pub enum Wanted {
    File,
    /// A file, or a result with the rank that was asked of it.
    Model(Option<usize>),
    Matrix,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    name: Option<String>,
}

impl Inputs {
    pub fn new(matrix: StoredMatrix) -> Self {
        Self { matrix, files: BTreeMap::new(), matrices: BTreeMap::new() }
    }

    /// As `add` does for a file.
    pub fn add_matrix(&mut self, option: &str, matrix: StoredMatrix, options: &mut Options) {
        let matrices = self.matrices.entry(option.to_owned()).or_default();
        matrices.push(matrix);
        let name = |matrix: &StoredMatrix| {
            matrix.description().name.clone().unwrap_or_else(|| UNNAMED.to_owned())
        };
        options.set(option, &matrices.iter().map(name).collect::<Vec<_>>()[..]);
    }

    /// The option's value becomes the file's name, since results must hold no id and no path.
    pub fn add(&mut self, option: &str, file: InputFile, options: &mut Options) {
        options.set(option, file.name.as_str());
        self.files.insert(option.to_owned(), file);
    }

    /// What `read` makes of the option's file, if it was given. A refusal names both.
    pub(super) fn read<T>(
        &self,
        option: &str,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<Option<T>> {
        read_file(&self.files, option, read)
    }
}

/// As [`Inputs::read`], for files that may come with no matrix.
pub(super) fn read_file<T>(
    files: &Files,
    option: &str,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<Option<T>> {
    let Some(input) = files.get(option) else { return Ok(None) };
    (&input.file).seek(io::SeekFrom::Start(input.start))?;
    read(&mut BufReader::new(&input.file)).map(Some).map_err(|error| match error.is_refusal() {
        true => Error { option: error.option.clone().or(Some(option.to_owned())), ..error }
            .within(format!("`{option}` ({})", input.name)),
        false => error,
    })
}

impl InputFile {
    /// `file` is empty, and open for reading too.
    pub fn store(mut content: impl Read, name: Option<&str>, mut file: File) -> Result<Self> {
        let header = Header { format: 1, name: name.map(str::to_owned) };
        writeln!(file, "{}", serde_json::to_string(&header)?)?;
        io::copy(&mut content, &mut file)?;
        file.rewind()?;
        Self::from_file(file)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::from_file(File::open(path)?)
    }

    pub fn bytes(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len() - self.start)
    }

    fn from_file(file: File) -> Result<Self> {
        let mut line = Vec::new();
        let start = BufReader::new(&file).take(1 << 16).read_until(b'\n', &mut line)? as u64;
        match serde_json::from_slice(&line) {
            Ok(Header { format: 1, name }) => {
                Ok(Self { name: name.unwrap_or_else(|| UNNAMED.to_owned()), file, start })
            }
            _ => Err(Error::internal("a stored file is damaged, or from a later version")),
        }
    }
}
