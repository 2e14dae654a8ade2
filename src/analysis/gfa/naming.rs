//! What each view is called, and the refusal of one that is given twice.

use std::path::Path;

use crate::analysis::common::copies::first_copy;
use crate::error::{Error, Result, quoted};
use crate::matrix::StoredMatrix;

/// Names the views by their files, without the endings. A view's number stands in for a missing
/// name, and tells equal ones apart.
pub fn view_names(matrices: &[&StoredMatrix]) -> Vec<String> {
    let stem = |matrix: &&StoredMatrix| {
        let name = matrix.description().name.as_deref()?;
        let stem = Path::new(name.trim_end_matches(".gz")).file_stem()?.to_string_lossy();
        Some(stem.chars().take(60).collect::<String>())
    };
    let stems: Vec<Option<String>> = matrices.iter().map(stem).collect();
    let name = |(number, candidate): (usize, &Option<String>)| match candidate {
        None => format!("view{number}"),
        Some(stem) if stems.iter().filter(|&other| other == candidate).count() == 1 => stem.clone(),
        Some(stem) => format!("{stem} (view {number})"),
    };
    (1..).zip(&stems).map(name).collect()
}

/// A copy shares even its noise with the original, which would pass for dozens of components.
pub fn refuse_copies(matrices: &[&StoredMatrix]) -> Result<()> {
    let Some((original, copy)) = first_copy(matrices)? else { return Ok(()) };
    let names = view_names(matrices);
    let message = format!(
        "{} and {} hold the same values, so everything in them would seem shared; give each view \
         once",
        quoted(&names[original]),
        quoted(&names[copy])
    );
    Err(Error::unsuitable(message).for_option("view"))
}
