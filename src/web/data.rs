//! Step 1: a file comes in, and what was understood of it.

use std::io::{self, Seek};

use maud::{Markup, html};

use super::fields::Fields;
use super::form::{Attached, Form};
use super::layout::{error_note, prose, steps};
use super::site::{Site, View};
use crate::error::{Code, Error, Result, counted};
use crate::format::read_options;
use crate::format::table::Field;
use crate::matrix::StoredMatrix;
use crate::service::requests::{UploadFile, UploadMatrix};

pub const EXAMPLE: &str = include_str!("../../examples/golub.tsv");
const EXAMPLE_CLASSES: &str = include_str!("../../examples/golub-classes.tsv");
pub const SEVERAL_FILES: &str = "the chosen files";
const CORNER: usize = 4;

pub fn page(site: &Site, form: &Form, error: Option<Error>) -> Result<View> {
    let fields = Fields { site, prefix: "read", form, error: error.as_ref() };
    let options = read_options();
    let of_file = fields.other_error(&options);
    let action = site.action("/upload")?;
    let content = html! {
        div.narrow {
            (steps(&[]))
            h1 { "Find the structure in your expression data" }
            p.lead {
                "Give a table with one row a gene and one column a sample. Get classes of samples, \
                 the genes that mark them, and how far to trust both."
            }
            form.upload method="post" enctype="multipart/form-data" action=(action) {
                div.drop {
                    label for="file" { "Drop a file here, or choose one" }
                    input #file type="file" name="file" multiple required
                        aria-describedby="file-help" autofocus[of_file.is_some()];
                    p.help #file-help {
                        "Text, Excel, GCT, RES, GEO series matrix, featureCounts or PCL; packed or \
                         not. For 10x, choose its three files, or their zip."
                    }
                }
                div #refusable {
                    (error_note("file", of_file))
                    (fields.folded("How to read the file", &options.iter().collect::<Vec<_>>()))
                }
                div.actions { button.primary { "Upload" } }
            }
            form.example method="post" action=(site.action("/example")?) {
                p {
                    "No file at hand? The leukaemia study of Golub et al. (1999) has 5,000 genes \
                     in 38 samples. "
                    a href=(site.link("/golub.tsv")) download { "See its file." }
                }
                button #example { "Use the example" }
            }
        }
    };
    Ok(site.show("Data", &content, error))
}

pub fn upload(site: &Site, mut form: Form) -> Result<View> {
    let stored = as_one(site, std::mem::take(&mut form.files)).and_then(|file| {
        let request = UploadMatrix::from_bytes(Some(&file.name), file.content, form.fields.clone());
        site.account.upload_matrix(request)
    });
    match stored {
        Ok(matrix) => Ok(site.go_to("/preprocessing", &[("matrix".into(), matrix.matrix_id)])),
        Err(error) => page(site, &form, Some(error)),
    }
}

pub fn example(site: &Site) -> Result<View> {
    let matrix = UploadMatrix::from_bytes(Some("golub.tsv"), EXAMPLE.as_bytes(), Vec::new());
    let matrix = site.account.upload_matrix(matrix)?.matrix_id;
    let classes = UploadFile::from_bytes(Some("golub-classes.tsv"), EXAMPLE_CLASSES.as_bytes());
    let classes = site.account.upload_file(classes)?.file_id;
    Ok(site.go_to("/preprocessing", &[("matrix".into(), matrix), ("classes".into(), classes)]))
}

/// Several files are read as their zip would be.
fn as_one(site: &Site, mut files: Vec<Attached>) -> Result<Attached> {
    if files.len() <= 1 {
        return files.pop().ok_or_else(|| Error::new(Code::BadRequest, "choose a file first"));
    }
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
    Ok(Attached { field: String::new(), name: SEVERAL_FILES.to_owned(), content })
}

/// "golub.tsv: 5000 genes by 38 samples"
pub fn in_brief(matrix: &crate::matrix::Description) -> String {
    let name = matrix.name.as_deref().unwrap_or("Your matrix");
    format!("{name}: {} by {}", counted(matrix.rows, "gene"), counted(matrix.columns, "sample"))
}

pub fn understood(matrix: &StoredMatrix) -> Result<Markup> {
    let found = matrix.description();
    let rows = found.rows.min(CORNER);
    let columns = found.columns.min(CORNER);
    let mut corner = Vec::new();
    matrix.scan(0..rows, 0..columns, |_, values| {
        corner.push(values.to_vec());
        Ok(())
    })?;
    let label = |side: &Option<Vec<String>>, word: &str, at: usize| {
        side.as_ref().map_or_else(|| format!("{word}{}", at + 1), |names| names[at].clone())
    };
    let missing = counted(found.missing, "missing value");
    let negative = counted(found.negative, "negative one");
    let remarks = found.remarks();
    Ok(html! {
        p.lead {
            (in_brief(found)) ". Read as " (found.format) ", with " (missing) " and " (negative) "."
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
                @for j in 0..columns { td.number { (corner[i][j].to_text()) } }
                @if columns < found.columns { td { "…" } }
            } } }
        } }
        @if !remarks.is_empty() {
            aside.warnings { ul { @for remark in &remarks { li { (prose(remark)) } } } }
        }
    })
}
