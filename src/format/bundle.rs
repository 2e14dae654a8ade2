//! Several files that make one matrix: a folder, or a zip archive.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::packing::{Archive, Stream, Unpacked, Unpacker, damaged};
use crate::error::{Code, Error, Result, quoted, some_of};

pub enum Bundle {
    Folder(PathBuf),
    Zip(Archive),
}

/// The files beside a Matrix Market file that name its rows and its columns, as 10x writes them.
const COMPANIONS: [&[&str]; 2] = [&["features", "genes"], &["barcodes"]];

impl Bundle {
    /// Without the hidden files that systems add.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = match self {
            Bundle::Zip(archive) => archive.file_names().flatten().map(String::from).collect(),
            Bundle::Folder(path) => {
                let entries = fs::read_dir(path).map_err(|error| unreadable(path, error))?;
                let files = entries.flatten().filter(|entry| !entry.path().is_dir());
                files.filter_map(|entry| entry.file_name().into_string().ok()).collect()
            }
        };
        names.retain(|name| {
            let own = name.rsplit('/').next().unwrap_or("");
            !own.is_empty() && !own.starts_with('.') && !name.starts_with("__MACOSX/")
        });
        names.sort();
        Ok(names)
    }

    /// The one that was asked for, or the only one, or the only Matrix Market one.
    pub fn choose(&self, asked: Option<&str>) -> Result<String> {
        let names = self.names()?;
        let is_wanted = |name: &&String| match asked {
            Some(asked) => *name == asked || name.ends_with(&format!("/{asked}")),
            None => names.len() == 1 || stem(name).ends_with(".mtx"),
        };
        let wanted: Vec<&String> = names.iter().filter(is_wanted).collect();
        let (code, problem) = match (&wanted[..], asked) {
            ([one], _) => return Ok((*one).clone()),
            _ if names.is_empty() => return Err(Error::bad_file("it holds no file")),
            ([], Some(asked)) => (Code::BadOption, format!("it holds no {}", quoted(asked))),
            _ => (Code::AmbiguousFile, "it holds several files".to_owned()),
        };
        let message = format!("{problem}; set `member` to the matrix, one of {}", some_of(names));
        Err(Error::new(code, message).for_option("member"))
    }

    /// The files with the names of `matrix`'s rows, and of its columns.
    pub fn companions(&self, matrix: &str) -> Result<[Option<String>; 2]> {
        let names = self.names()?;
        let own = stem(matrix);
        let Some(own) = own.strip_suffix(".mtx") else { return Ok([None, None]) };
        let prefix = own.strip_suffix("matrix").unwrap_or(own);
        let is_named = |name: &String, word: &str| {
            let name = stem(name);
            let Some(rest) = name.strip_prefix(prefix) else { return false };
            let ending = rest.trim_start_matches(['_', '.', '-']).strip_prefix(word);
            matches!(ending, Some(".tsv" | ".txt"))
        };
        Ok(COMPANIONS.map(|words| {
            words.iter().find_map(|word| names.iter().find(|name| is_named(name, word))).cloned()
        }))
    }

    pub fn open<'a>(&'a mut self, name: &str, unpacker: &'a Unpacker) -> Result<Unpacked<'a>> {
        match self {
            Bundle::Folder(folder) => unpacker.open(open(&folder.join(name))?),
            Bundle::Zip(archive) => {
                unpacker.look_into(unpacker.metered(archive.by_name(name).map_err(damaged)?))
            }
        }
    }

    pub fn open_plain<'a>(&'a mut self, name: &str, unpacker: &'a Unpacker) -> Result<Stream<'a>> {
        match self.open(name, unpacker)? {
            Unpacked::Plain(stream) => Ok(stream),
            Unpacked::Zip(_) => Err(nested()),
        }
    }
}

pub fn nested() -> Error {
    Error::bad_file("it is an archive within an archive; unpack it")
}

/// A user's file.
pub fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(unreadable(path, "it is a folder"));
    }
    File::open(path).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::bad_file(format!("{} cannot be read: {cause}", path.display()))
}

fn stem(name: &str) -> String {
    name.to_lowercase().trim_end_matches(".gz").to_owned()
}
