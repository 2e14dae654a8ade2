//! Reads a user's file into the stored form. The command line and both kinds of upload share it.

mod delimited;
mod groups;

use std::fs::File;
use std::io::Read;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use delimited::MAX_LINE_BYTES;
pub use groups::{Groups, Subjects, read_groups};

use super::StoredMatrix;
use crate::error::{Code, Error, Result, quoted};
use crate::options::{Declaration, Kind, Options};

/// Of a file that is read whole, such as one of classes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// Each overrides one of the reader's guesses.
pub fn read_options() -> Vec<Declaration> {
    vec![
        Declaration::choice(
            "separator",
            &["auto", "tab", "semicolon", "comma", "space"],
            "What stands between the cells of a line.",
        ),
        Declaration::choice(
            "decimal",
            &["auto", "point", "comma"],
            "The decimal mark. The other mark then groups thousands.",
        ),
        Declaration::new(
            "header",
            Kind::Flag,
            "Whether the table's first line names the samples. Told from the file by default.",
        ),
        Declaration::new(
            "rowLabels",
            Kind::Flag,
            "Whether the first column names the genes. Told from the file by default.",
        ),
        Declaration::integer(
            "firstSampleColumn",
            1,
            1000,
            "The column, from 1, where the samples begin. Those before it name or describe the \
             genes. Told from the file by default.",
        ),
        Declaration::integer(
            "skipLines",
            0,
            1_000_000,
            "How many lines stand above the table. Titles and comments are found by default.",
        ),
        Declaration::new(
            "encoding",
            Kind::Text,
            "The text's encoding, such as windows-1252. By default UTF-8, or UTF-16 with a byte \
             order mark.",
        ),
    ]
}

/// Streams `source` into `destination`, which is empty and open for reading and writing.
pub fn import(
    source: impl Read,
    name: Option<&str>,
    options: &Options,
    destination: File,
) -> Result<StoredMatrix> {
    let read = || {
        let (writer, format, warnings) =
            delimited::read(decoded(source, options)?, options, destination)?;
        writer.finish(name, format, warnings)
    };
    read().map_err(|error| match name {
        Some(name) if error.is_refusal() => error.within(name),
        _ => error,
    })
}

/// A small file's whole text.
fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    decoded(source, &Options::default())?
        .take(MAX_TEXT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > MAX_TEXT_BYTES {
        let message = format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::new(Code::LimitExceeded, message));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() as u64 + 1;
        Error::new(Code::BadFile, format!("line {line} is not UTF-8 text; save the file as UTF-8"))
            .at_line(line)
    })
}

/// Bytes that are not UTF-8 pass through, so that the reader can say where they are.
fn decoded(source: impl Read, options: &Options) -> Result<impl Read> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let known = "it must be a name such as utf-8, utf-16le or windows-1252";
            Error::bad_option("encoding", format!("`encoding` is {}; {known}", quoted(label)))
        })
    };
    let encoding = options.get("encoding").map(find).transpose()?;
    Ok(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(source))
}
