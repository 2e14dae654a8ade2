//! The units of work that an interrupted job has saved.

use std::path::{Path, PathBuf};

/// Every journal under `folder`.
pub fn journals(folder: &Path) -> Vec<PathBuf> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    files.filter(|path| path.extension().is_some_and(|ending| ending == "runs")).collect()
}

/// The whole records in them.
pub fn saved_units(folder: &Path) -> usize {
    let mut count = 0;
    for path in journals(folder) {
        let bytes = std::fs::read(path).unwrap_or_default();
        let mut rest = &bytes[..];
        while let Some((head, body)) = rest.split_first_chunk::<12>()
            && let length @ 1.. = u64::from_le_bytes(head[..8].try_into().unwrap())
            && let Some(after) = body.get(length as usize..)
        {
            count += 1;
            rest = after;
        }
    }
    count
}
