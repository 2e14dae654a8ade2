//! Step 1: a file comes in, and what was understood of it.

use std::io::{self, Seek};

use maud::{Markup, html};

use super::draft::{Draft, GO, Step};
use super::fields::Fields;
use super::form::{Attached, Form};
use super::layout::{error_note, prose, step_form};
use super::site::{Site, View};
use crate::analysis::GENES_BY_SAMPLES;
use crate::error::{Code, Error, Result, counted};
use crate::format::table::Field;
use crate::format::{ReadOptions, Subject, read_options};
use crate::matrix::{Description, StoredMatrix};
use crate::options::{Given, label};
use crate::preprocess::transpose_option;
use crate::service::DRAFT_DAYS;

const SEVERAL_FILES: &str = "chosen-files.zip";
const FOLDER_MARK: &str = " (folder)";
/// The page previews this many rows and columns of a matrix.
const CORNER: usize = 4;

pub fn page(site: &Site, draft: Option<&Draft>, error: Option<Error>) -> Result<View> {
    let form = Form::from(draft.map_or(Vec::new(), |draft| draft.reading.clone()));
    let fields = Fields::new(site, draft, Step::Data, &form, error.as_ref());
    let kept = draft.and_then(|draft| site.account.upload_name(&draft.matrix));
    let can_reread = draft.is_some_and(|draft| site.account.has_original(&draft.matrix));
    let options = if can_reread { read_options() } else { Vec::new() };
    let next = Step::Preprocessing.path();
    let content = html! {
        @if let Some(name) = &kept {
            h1 { "Your file" }
            p.lead { b #kept { (name) } " is on the server, for up to " (DRAFT_DAYS) " days after you last change this form." }
            (fields.note("file", fields.other_error(&options)))
            (fields.folded("How to read it", &Vec::from_iter(&options)))
            div.actions { button.primary name=(GO) value=(next) { "Continue with this file" } }
            h2 { "Or take another" }
            p {
                "A mended file, with the same name or the same samples, is read as this one is. Any \
                 other is read afresh. Your choices in the later steps stay."
            }
        } @else {
            h1 { "Find the structure in your expression data" }
            p.lead {
                "Give a table with one row a gene and one column a sample. Get classes of samples, \
                 the genes that mark them, and how far to trust both."
            }
            (error_note("file", error.as_ref()))
        }
        div.drop {
            label for="file" { "Drop a file here, or choose one" }
            input #file type="file" name="file" multiple aria-describedby="file-help";
            p.help #file-help {
                "Text, Excel, h5ad, 10x, GCT, a GEO series matrix and more; packed or not. For 10x, \
                 drop its folder, or choose it here:"
            }
            input #folder type="file" name="file" webkitdirectory aria-label="Choose a folder";
        }
        div.actions { button.primary[kept.is_none()] #upload name=(GO) value=(next) { "Upload" } }
    };
    let page = html! {
        (step_form(site, draft, Step::Data, &next, &content)?)
        @if draft.is_none() {
            form.example.narrow method="post" action=(site.action("/example")?) {
                p {
                    "No file at hand? The leukaemia study of Golub et al. (1999) has 5,000 genes \
                     in 38 samples. "
                    a href=(site.link("/examples/golub.tsv")) download { "See its file." }
                    " " a href=(site.link("/guide")) { "The guide" } " has an example of every analysis."
                }
                button #example { "Use the example" }
            }
        }
    };
    Ok(site.show("Data", &page, error.filter(|_| draft.is_none())))
}

/// A mended file is read as the one that it replaces was. Any other is read afresh.
pub fn take(site: &Site, draft: &mut Draft, form: Form) -> Result<()> {
    let account = site.account;
    if account.has_original(&draft.matrix) {
        draft.reading = form.fields;
    }
    if form.files.is_empty() && !draft.matrix.is_empty() {
        return Ok(());
    }
    let file = as_one(site, form.files)?;
    let new = account.keep_original(draft, &file.name, file.content)?;
    let reading = reading_so_far(site, draft);
    let is_kept = !reading.is_empty() && is_mended(site, &draft.matrix, &new, &reading);
    draft.reading = if is_kept { reading } else { Given::new() };
    transpose_option().remove_from(&mut draft.steps);
    draft.overview = None;
    draft.matrix = new;
    Ok(())
}

/// The options for reading that would give the draft's matrix, turned as it is now.
fn reading_so_far(site: &Site, draft: &Draft) -> Given {
    let mut reading = match site.account.matrix(&draft.matrix, "") {
        // The matrix came from an earlier job.
        Ok(matrix) if !site.account.has_original(&draft.matrix) => {
            matrix.description().read_with.clone()
        }
        _ => draft.reading.clone(),
    };
    if transpose_option().value_in(&draft.steps) == Some(true) {
        ReadOptions::turn(&mut reading);
    }
    reading
}

/// A file counts as the old one mended, unless both its name and its first samples are new.
fn is_mended(site: &Site, old: &str, new: &str, reading: &Given) -> bool {
    let account = site.account;
    let name = account
        .upload_name(new)
        .filter(|name| name != SEVERAL_FILES && !name.ends_with(FOLDER_MARK));
    if name.is_some() && name == account.upload_name(old) {
        return true;
    }
    // A file that cannot be read shows no samples to compare.
    let Ok(old) = account.matrix(old, "") else { return true };
    let read =
        |options: &Given| account.read_original(new, options).and_then(|_| account.matrix(new, ""));
    let Ok(new) = read(reading).or_else(|_| read(&Given::new())) else { return true };
    let labels = &new.description().first_labels;
    let new_names = Vec::from_iter(labels.columns.iter().chain(&labels.rows).flatten());
    old.description()
        .first_labels
        .columns
        .iter()
        .flatten()
        .any(|sample| new_names.contains(&sample))
}

/// Several files are read as their zip would be. Those of a folder come under their paths.
fn as_one(site: &Site, mut files: Vec<Attached>) -> Result<Attached> {
    let first = files.first().ok_or_else(|| Error::new(Code::BadRequest, "Choose a file first"))?;
    let folder = first
        .name
        .split_inclusive('/')
        .next()
        .filter(|start| start.ends_with('/'))
        .map(str::to_owned);
    let folder = folder.filter(|folder| files.iter().all(|file| file.name.starts_with(folder)));
    files
        .iter_mut()
        .for_each(|file| drop(file.name.drain(..folder.as_ref().map_or(0, String::len))));
    if files.len() == 1 {
        return Ok(files.remove(0));
    }
    let name = folder.map_or(SEVERAL_FILES.to_owned(), |folder| folder.replace('/', FOLDER_MARK));
    let mut zip = zip::ZipWriter::new(site.account.scratch_file()?);
    let stored = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .large_file(true);
    for file in &mut files {
        zip.start_file(&file.name, stored).map_err(|error| match error {
            zip::result::ZipError::Io(error) => error.into(),
            _ => Error::new(Code::BadRequest, "two of the files have the same name"),
        })?;
        io::copy(&mut file.content, &mut zip)?;
    }
    let mut content = zip.finish().map_err(io::Error::from)?;
    content.rewind()?;
    Ok(Attached { field: String::new(), name, content })
}

/// Gives a phrase such as "golub.tsv: 5000 genes by 38 samples".
pub fn in_brief(matrix: &Description, [row, column]: [&str; 2]) -> String {
    let name = matrix.name.as_deref().unwrap_or("Your matrix");
    format!("{name}: {} by {}", counted(matrix.rows, row), counted(matrix.columns, column))
}

/// The options for reading that are not at their defaults.
pub fn how_it_was_read(matrix: &Description) -> Markup {
    html! { @if !matrix.read_with.is_empty() {
        p #reading {
            "It was read with your choices."
            @for (name, value) in &matrix.read_with { " " b { (label(name)) } ": " (value) "." }
        }
    } }
}

pub fn understood(matrix: &StoredMatrix, subject: Subject) -> Result<Markup> {
    let found = matrix.description();
    let rows = found.rows.min(CORNER);
    let columns = found.columns.min(CORNER);
    let corner = matrix.corner(rows, columns)?;
    let label = |side: &Option<Vec<String>>, word: &str, at: usize| {
        side.as_ref().map_or_else(|| format!("{word}{}", at + 1), |names| names[at].clone())
    };
    let missing = counted(found.missing, "missing value");
    let negative = counted(found.negative, "negative one");
    let remarks = found.remarks();
    let nouns = match subject {
        Subject::Samples => GENES_BY_SAMPLES,
        Subject::Cells => ["gene", "cell"],
        Subject::Mutations => ["row", "column"],
    };
    Ok(html! {
        p.lead {
            (in_brief(found, nouns)) ". Read as " (found.format) ", with " (missing) " and " (negative) "."
        }
        div.table tabindex="0" role="region" aria-label="The corner of the table" { table {
            thead { tr {
                th {}
                @for j in 0..columns {
                    th.number { (label(&found.first_labels.columns, "column", j)) }
                }
                @if columns < found.columns { th { "…" } }
            } }
            tbody { @for i in 0..rows { tr {
                td { (label(&found.first_labels.rows, "row", i)) }
                @for j in 0..columns { td.number { (corner[(i, j)].to_text()) } }
                @if columns < found.columns { td { "…" } }
            } } }
        } }
        @if !remarks.is_empty() {
            aside.warnings { ul { @for remark in &remarks { li { (prose(remark)) } } } }
        }
    })
}
