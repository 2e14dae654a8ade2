//! The hidden list of the files that a run wrote, which tells `--overwrite` what it may delete.
//!
//! Each line has a file's name, a tab and its SHA-256. The list alone proves nothing, since the user
//! may have changed the folder since. So a file is deleted only if it is still as it was written,
//! lies in the folder itself, and is not read by the job that would replace it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result, some_of};
use crate::format::sha256;

pub const LIST: &str = ".bionmf-files";

/// Lists every file in `folder`.
pub fn write_list(folder: &Path) -> Result<()> {
    let mut list = String::new();
    for name in files_in(folder)? {
        let checksum = sha256(File::open(folder.join(&name))?)?;
        list += &format!("{name}\t{checksum}\n");
    }
    Ok(fs::write(folder.join(LIST), list)?)
}

/// The files of the earlier result in `folder`, or a refusal that names those that must not go.
///
/// `inputs` are the canonical paths of the files that the new job reads.
pub fn replaceable(folder: &Path, inputs: &[PathBuf]) -> Result<BTreeSet<String>> {
    let list = fs::read_to_string(folder.join(LIST)).unwrap_or_default();
    let present = files_in(folder)?;
    let [mut intact, mut read, mut changed] = [const { BTreeSet::new() }; 3];
    for line in list.lines() {
        let (name, checksum) = line.split_once('\t').unwrap_or((line, ""));
        let Some(found) = occupant(&present, name) else { continue };
        let path = folder.join(found);
        let is_plain_file = found == name && path.symlink_metadata()?.is_file();
        if !is_plain_file || sha256(File::open(&path)?)? != checksum {
            changed.insert(found.to_owned());
        } else if inputs.contains(&path.canonicalize()?) {
            read.insert(found.to_owned());
        } else {
            intact.insert(found.to_owned());
        }
    }
    let refusal = |names: &BTreeSet<String>, why: &str| {
        let message = format!(
            "`overwrite` would delete {} in {}, which {why}. Nothing was deleted. Give `out` a new \
             folder, or move those files out of this one",
            some_of(names),
            folder.display()
        );
        Error::bad_option("out", message)
    };
    if !read.is_empty() {
        return Err(refusal(&read, "this job reads"));
    }
    if !changed.is_empty() {
        return Err(refusal(&changed, "may no longer be what the earlier run wrote"));
    }
    Ok(intact)
}

/// The one of `files` that has this `name`, or that stands where a folder on the way to it should.
pub fn occupant<'a>(files: &'a BTreeSet<String>, name: &str) -> Option<&'a str> {
    let mut paths = Path::new(name).ancestors().filter_map(Path::to_str);
    paths.find_map(|path| files.get(path)).map(String::as_str)
}

/// The names of all that is no folder. A symbolic link counts as a file, and is never followed.
///
/// Empty folders do not count, since Snakemake makes them; nor does what a run keeps hidden.
pub fn files_in(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    let mut names = BTreeSet::new();
    for entry in entries.filter_entry(|entry| !super::out_folder::is_hidden(entry.file_name())) {
        let entry = entry.map_err(std::io::Error::from)?;
        if !entry.file_type().is_dir() {
            let name = entry.path().strip_prefix(folder).map_err(Error::internal)?;
            names.insert(name.to_string_lossy().into_owned());
        }
    }
    Ok(names)
}
