//! A job's options together with the further files and matrices that they name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::declaration::{Declaration, Kind, Value};
use super::values::Options;
use crate::error::{Error, Result};
use crate::matrix::StoredMatrix;

pub const UNNAMED: &str = "an upload";

#[derive(Default)]
pub struct Arguments {
    pub values: Options,
    pub(super) files: BTreeMap<String, InputFile>,
    /// Each option's matrices are in the order in which they were given.
    pub(super) matrices: BTreeMap<String, Vec<StoredMatrix>>,
}

/// A user's file, kept as it came, since only an analysis can tell how to read it. Stored, it is a
/// line of JSON and then its bytes.
#[derive(Clone)]
pub struct InputFile {
    pub name: String,
    /// The option that named it, once it is attached.
    option: String,
    file: Arc<File>,
    start: u64,
}

/// An option that names a further input, which the command line or the service must find.
pub struct FileOption {
    pub name: &'static str,
    /// The user gave a path or an id.
    pub given: String,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wanted {
    File,
    /// A model is a file, or a result with the rank that was asked of it.
    Model(Option<usize>),
    Matrix,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    name: Option<String>,
}

impl Arguments {
    pub fn new(values: Options) -> Self {
        Self { values, ..Self::default() }
    }

    /// Lists the inputs that are still to be attached.
    pub fn file_options(&self, declared: &[Declaration]) -> Vec<FileOption> {
        let given = self.values.given();
        let mut files = Vec::new();
        for &Declaration { name, ref kind, .. } in declared {
            let wanted = match kind {
                Kind::File => Wanted::File,
                Kind::Model => {
                    Wanted::Model(self.values.0.get(&format!("{name}Rank")).and_then(Value::count))
                }
                Kind::Matrices => Wanted::Matrix,
                _ => continue,
            };
            let values = given.iter().filter(|(other, _)| other == name);
            files.extend(values.map(|(_, given)| FileOption {
                name,
                given: given.clone(),
                wanted,
            }));
        }
        files
    }

    /// The option's value becomes the file's name, since results must hold no id and no path.
    pub fn attach_file(&mut self, option: &str, file: InputFile) {
        self.values.0.insert(option.to_owned(), Value::Text(file.name.clone()));
        self.files.insert(option.to_owned(), InputFile { option: option.to_owned(), ..file });
    }

    /// Attaches a further matrix. As for a file, the option's value becomes its name.
    pub fn attach_matrix(&mut self, option: &str, matrix: StoredMatrix) {
        let matrices = self.matrices.entry(option.to_owned()).or_default();
        matrices.push(matrix);
        self.values.0.insert(option.to_owned(), names_of(matrices));
    }

    pub fn files(&self) -> impl Iterator<Item = &InputFile> {
        self.files.values()
    }

    /// Gives each further matrix with the name of its option.
    pub fn matrices(&self) -> impl Iterator<Item = (&str, &StoredMatrix)> {
        let lists = self.matrices.iter();
        lists.flat_map(|(option, list)| list.iter().map(move |matrix| (option.as_str(), matrix)))
    }
}

pub(super) fn names_of(matrices: &[StoredMatrix]) -> Value {
    let names = matrices.iter().map(|matrix| matrix.description().name.as_deref());
    Value::List(names.map(|name| name.unwrap_or(UNNAMED).to_owned()).collect())
}

impl InputFile {
    /// Stores the content in `file`, which is empty and open for reading too.
    pub fn store(content: impl Read, name: Option<&str>, mut file: File) -> Result<Self> {
        Self::write(content, name, &mut file)?;
        file.rewind()?;
        Self::from_file(file)
    }

    /// Writes the content in the stored form.
    pub fn write(mut content: impl Read, name: Option<&str>, mut out: impl Write) -> Result<()> {
        let header = Header { format: 1, name: name.map(str::to_owned) };
        writeln!(out, "{}", serde_json::to_string(&header)?)?;
        io::copy(&mut content, &mut out)?;
        Ok(())
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::from_file(File::open(path)?)
    }

    pub fn option(&self) -> &str {
        &self.option
    }

    pub fn content(&self) -> Result<impl Read> {
        (&*self.file).seek(io::SeekFrom::Start(self.start))?;
        Ok(BufReader::new(&*self.file))
    }

    /// Gives the content to `read`. A refusal names the option and the file.
    pub fn read<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        read(&mut self.content()?).map_err(|mut error| {
            if !error.is_refusal() {
                return error;
            }
            error.option.get_or_insert_with(|| self.option.clone());
            error.within(format!("`{}` ({})", self.option, self.name))
        })
    }

    fn from_file(file: File) -> Result<Self> {
        let mut line = Vec::new();
        let start = BufReader::new(&file).take(1 << 16).read_until(b'\n', &mut line)? as u64;
        let Ok(Header { format: 1, name }) = serde_json::from_slice(&line) else {
            return Err(Error::internal("a stored file is damaged, or from a later version"));
        };
        let name = name.unwrap_or_else(|| UNNAMED.to_owned());
        Ok(Self { name, option: String::new(), file: Arc::new(file), start })
    }
}
