//! Several files that make one matrix: a folder, or a zip or tar archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::cell_files::chosen_cells;
use super::mutations::{is_named_as_genome, is_named_as_index, is_named_as_list};
use super::packing::{Archive, Stream, Unpacked, Unpacker, damaged};
use super::selection::matching;
use crate::error::{Code, Error, Result, counted, quoted, some_of};

pub enum Bundle {
    /// The number says how many levels deep to look.
    Folder(PathBuf, usize),
    Zip(Archive),
    /// The map gives each file's start and length in the archive. The list names its links.
    Tar(File, BTreeMap<String, (u64, u64)>, Vec<String>),
}

/// This depth reaches Cell Ranger's `sample/outs/filtered_feature_bc_matrix/matrix.mtx.gz`.
pub const FOLDER_DEPTH: usize = 4;
/// The limit keeps a huge folder or archive from filling the memory with names.
const MAX_FILES: usize = 100_000;

/// The files beside a Matrix Market file that name its rows and its columns, as 10x writes them.
const COMPANIONS: [&[&str]; 2] = [&["features", "genes"], &["barcodes"]];

impl Bundle {
    /// Links are passed over, and nothing is unpacked under its own name.
    pub fn of_tar(file: File) -> Result<Self> {
        let (mut members, mut links) = (BTreeMap::new(), Vec::new());
        for entry in tar::Archive::new(&file).entries_with_seek().map_err(damaged)? {
            let entry = entry.map_err(damaged)?;
            if entry.raw_file_position().saturating_add(entry.size()) > file.metadata()?.len() {
                return Err(damaged("a file in it is not whole"));
            }
            let name =
                String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
            let kind = entry.header().entry_type();
            if kind.is_file() {
                members.insert(name, (entry.raw_file_position(), entry.size()));
            } else if kind.is_symlink() || kind.is_hard_link() {
                links.push(name);
            }
            check_count(members.len() + links.len())?;
        }
        Ok(Self::Tar(file, members, links))
    }

    /// A link may stand for a sample, which must not go missing in silence.
    pub fn remark_on_links(&self) -> Option<String> {
        let Self::Tar(.., links) = self else { return None };
        let remark = format!(
            "Passed over {} in the archive: {}. To have the files themselves, pack it with tar -h --hard-dereference.",
            counted(links.len(), "link"),
            some_of(links)
        );
        (!links.is_empty()).then_some(remark)
    }

    /// Lists the files, leaving out the hidden ones that operating systems add.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = match self {
            Bundle::Zip(archive) => archive.file_names().flatten().map(String::from).collect(),
            Bundle::Tar(_, members, _) => members.keys().cloned().collect(),
            Bundle::Folder(path, depth) => {
                let entries = walkdir::WalkDir::new(path).min_depth(1).max_depth(*depth);
                let entries = entries.follow_links(true).into_iter().flatten();
                let files = entries.filter(|entry| !entry.file_type().is_dir());
                let name = |entry: walkdir::DirEntry| {
                    Some(entry.path().strip_prefix(path).ok()?.to_str()?.to_owned())
                };
                files.filter_map(name).collect()
            }
        };
        names.retain(|name| {
            let is_shown = |part: &str| !part.starts_with('.') && part != "__MACOSX";
            !name.ends_with('/') && name.trim_start_matches("./").split('/').all(is_shown)
        });
        names.sort();
        Ok(names)
    }

    /// Finds the files that name `matrix`'s rows and its columns.
    pub fn companions(&self, matrix: &str) -> Result<[Option<String>; 2]> {
        let base = stem(matrix);
        let Some(base) = base.strip_suffix(".mtx") else { return Ok([None, None]) };
        let names = self.names()?;
        let prefix = base.strip_suffix("matrix").unwrap_or(base);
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

    /// Finds the FASTA file that was `asked` for, or else the only one.
    pub fn genome(&self, asked: Option<&str>) -> Result<Option<String>> {
        let mut names = self.names()?;
        names.retain(|name| match asked {
            Some(asked) => Path::new(name).ends_with(asked),
            None => is_named_as_genome(name),
        });
        if names.len() > 1 {
            let message =
                format!("it holds several genomes; set `genome` to one of {}", some_of(names));
            return Err(Error::new(Code::AmbiguousFile, message).for_option("genome"));
        }
        Ok(names.pop())
    }

    pub fn open<'a>(&'a mut self, name: &str, unpacker: &'a Unpacker) -> Result<Unpacked<'a>> {
        match self {
            Bundle::Folder(folder, _) => unpacker.open_file(open(&folder.join(name))?),
            Bundle::Tar(file, members, _) => {
                let (start, length) = members[name];
                file.seek(SeekFrom::Start(start))?;
                unpacker.look_into(Box::new(file.take(length)))
            }
            Bundle::Zip(archive) => {
                unpacker.look_into(unpacker.metered(archive.by_name(name).map_err(damaged)?))
            }
        }
    }

    pub fn open_plain<'a>(&'a mut self, name: &str, unpacker: &'a Unpacker) -> Result<Stream<'a>> {
        self.open(name, unpacker)?.plain()
    }
}

/// Chooses the files that were asked for; or the only one, or those of single cells; or
/// lists of mutations, where most are; or else all.
pub fn choose(names: &[String], asked: Option<&str>) -> Result<Vec<String>> {
    check_count(names.len())?;
    if names.is_empty() {
        return Err(Error::bad_file("it holds no file"));
    }
    if asked.is_none() && is_zarr(names) {
        return Err(Error::bad_file(
            "this is a Zarr store, which is not read; save it with anndata's write_h5ad",
        ));
    }
    let those = |test: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&at| test(at)).map(|at| names[at].clone()))
    };
    if let Some(asked) = asked {
        let found = matching(asked, names)
            .or_else(|_| matching(&format!("*/{asked}"), names).map_err(drop));
        let problem = format!("it holds no {}", quoted(asked));
        let found = found.map_err(|()| choose_member(Code::BadOption, &problem, names))?;
        return Ok(those(&|at| found[at]));
    }
    let cells = chosen_cells(names);
    if !cells.is_empty() {
        return Ok(cells);
    }
    let lists = those(&|at| is_named_as_list(&names[at]));
    let data = those(&|at| !is_named_as_genome(&names[at]) && !is_named_as_index(&names[at]));
    Ok(if 2 * lists.len() > data.len() { lists } else { names.to_vec() })
}

/// Gives the files that reading `path` takes, as a folder and their names in it.
pub fn files_of_matrix(path: &Path, member: Option<&str>) -> Result<(PathBuf, Vec<String>)> {
    let is_folder = path.is_dir();
    let path = std::path::absolute(path)?;
    let folder = if is_folder { path.clone() } else { path.with_file_name("") };
    let bundle = Bundle::Folder(folder.clone(), if is_folder { FOLDER_DEPTH } else { 1 });
    let file_alone = || vec![path.file_name().unwrap_or_default().to_string_lossy().into_owned()];
    let mut names = if is_folder { choose(&bundle.names()?, member)? } else { file_alone() };
    if is_folder && names.iter().any(|name| is_named_as_list(name)) {
        names.retain(|name| !is_named_as_genome(name));
        names.extend(bundle.names()?.into_iter().filter(|name| is_named_as_genome(name)));
    }
    for matrix in names.clone() {
        names.extend(bundle.companions(&matrix)?.into_iter().flatten());
    }
    Ok((folder, names))
}

pub fn choose_member(code: Code, problem: &str, names: &[String]) -> Error {
    let message = format!("{problem}; set `member` to the matrix, one of {}", some_of(names));
    Error::new(code, message).for_option("member")
}

/// Zarr's own descriptions are hidden files before its version 3, so its numbered chunks tell it.
fn is_zarr(names: &[String]) -> bool {
    let is_of_zarr = |name: &&String| {
        let last = name.rsplit('/').next().unwrap_or(name);
        last == "zarr.json"
            || name.contains('/')
                && last.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
    };
    2 * names.iter().filter(is_of_zarr).count() > names.len()
        && names.iter().any(|name| name.contains("obs/"))
}

fn check_count(files: usize) -> Result<()> {
    if files > MAX_FILES {
        return Err(Error::past_limit(format!(
            "it holds more than the limit of {MAX_FILES} files"
        )));
    }
    Ok(())
}

pub fn nested() -> Error {
    Error::bad_file("it is an archive within an archive; unpack it")
}

/// Opens a user's file.
pub fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(unreadable(path, "it is a folder"));
    }
    File::open(path).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::bad_file(format!("{} cannot be read: {cause}", path.display()))
}

pub fn stem(name: &str) -> String {
    name.to_lowercase().trim_end_matches(".gz").to_owned()
}
