//! Reads a user's file into the stored form. The command line and both kinds of upload share it.
//!
//! A format is told by content. Packing comes off first, and what is left is a workbook, Matrix
//! Market, or some kind of delimited text.

mod annotations;
mod bundle;
mod delimited;
pub mod genepattern;
mod groups;
mod lines;
mod market;
pub mod motifs;
mod ontology;
mod options;
mod packing;
mod punctuation;
mod rows;
pub mod table;
#[cfg(test)]
mod tests;
mod workbook;

use std::fs::File;
use std::io::{BufRead, Read};
use std::path::Path;

pub use annotations::{Annotations, Numbered};
pub use bundle::open;
pub use groups::{Groups, Subjects, read_groups};
pub use lines::{Lines, MAX_LINE_BYTES};
pub use ontology::{Ontology, Term};
pub use options::{ReadOptions, read_options};
pub use packing::{MAX_PACKING_RATIO, MAX_UNPACKED_BYTES};
pub use rows::{cell, each_row, heading, other_fields, widest};

use crate::control::Control;
use crate::error::{Code, Error, Result};
use crate::matrix::{Labels, StoredMatrix, Writer};
use bundle::Bundle;
use delimited::Origin;
use lines::decoded;
use packing::{Content, Stream, Unpacker, peek};

/// Of a file that is read whole, such as one of classes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// How to read a matrix. Its `destination` is an empty file, open for reading and writing.
pub struct Importer<'a> {
    pub options: ReadOptions,
    /// For files with no name.
    pub scratch: &'a Path,
    pub max_unpacked_bytes: u64,
    pub control: Control,
}

/// A matrix whose rows are all written.
struct Parsed {
    writer: Writer,
    format: &'static str,
    warnings: Vec<String>,
}

impl<'a> Importer<'a> {
    /// With every option at its default.
    pub fn new(scratch: &'a Path) -> Self {
        Self {
            options: ReadOptions::default(),
            scratch,
            max_unpacked_bytes: MAX_UNPACKED_BYTES,
            control: Control::default(),
        }
    }

    pub fn stream(
        &self,
        source: impl Read,
        name: Option<&str>,
        destination: File,
    ) -> Result<StoredMatrix> {
        let unpacker = Unpacker::new(self.scratch, self.max_unpacked_bytes);
        self.store(name, destination, |file| self.content(unpacker.open(source)?, &unpacker, file))
    }

    /// A file, with any 10x names that lie beside it; or a folder.
    pub fn path(&self, path: &Path) -> Result<StoredMatrix> {
        let name = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let (unpacker, destination) = (
            Unpacker::new(self.scratch, self.max_unpacked_bytes),
            tempfile::tempfile_in(self.scratch)?,
        );
        if path.is_dir() {
            return self.store(name.as_deref(), destination, |file| {
                self.bundle(Bundle::Folder(path.to_owned()), &unpacker, file)
            });
        }
        let file = open(path)?;
        let read = |destination| match unpacker.open(file)? {
            Content::Plain(stream) => {
                let mut beside = Bundle::Folder(std::path::absolute(path)?.with_file_name(""));
                self.plain(
                    stream,
                    || self.labels(&mut beside, name.as_deref().unwrap_or(""), &unpacker),
                    destination,
                )
            }
            zip => self.content(zip, &unpacker, destination),
        };
        self.store(name.as_deref(), destination, read)
    }

    fn content(&self, content: Content, unpacker: &Unpacker, destination: File) -> Result<Parsed> {
        match content {
            Content::Plain(stream) => self.plain(stream, || Ok(Labels::default()), destination),
            Content::Zip(archive) if workbook::is_workbook(&archive) => {
                let (text, warnings) = workbook::to_text(archive, &self.options, unpacker)?;
                let table = delimited::read(
                    decoded(text, None)?,
                    &self.options,
                    Origin::Workbook,
                    destination,
                )?;
                Ok(Parsed {
                    format: "xlsx",
                    warnings: [warnings, table.warnings].concat(),
                    ..table
                })
            }
            Content::Zip(archive) => self.bundle(Bundle::Zip(archive), unpacker, destination),
        }
    }

    fn bundle(&self, mut bundle: Bundle, unpacker: &Unpacker, destination: File) -> Result<Parsed> {
        let member = bundle.choose(self.options.member.as_deref())?;
        let labels = self.labels(&mut bundle, &member, unpacker)?;
        let read = match bundle.open(&member, unpacker)? {
            Content::Plain(stream) => self.plain(stream, || Ok(labels), destination),
            Content::Zip(archive) if !workbook::is_workbook(&archive) => Err(bundle::nested()),
            workbook => self.content(workbook, unpacker, destination),
        };
        read.map_err(|error| blame(error, Some(&member)))
    }

    fn labels(&self, bundle: &mut Bundle, matrix: &str, unpacker: &Unpacker) -> Result<Labels> {
        let [genes, barcodes] = bundle.companions(matrix)?;
        let mut names = |file: String, field: usize| {
            let text = bundle
                .open_plain(&file, unpacker)
                .and_then(|stream| decoded(stream, self.options.encoding.as_deref()));
            text.and_then(|text| market::read_names(text, field))
                .map_err(|error| blame(error, Some(&file)))
        };
        let field = self.options.label_field().unwrap_or(0);
        Ok(Labels {
            rows: genes.map(|file| names(file, field)).transpose()?,
            columns: barcodes.map(|file| names(file, 0)).transpose()?,
        })
    }

    fn plain(
        &self,
        stream: Stream,
        labels: impl FnOnce() -> Result<Labels>,
        destination: File,
    ) -> Result<Parsed> {
        let mut text: Stream = Box::new(decoded(
            Cancellable(stream, &self.control),
            self.options.encoding.as_deref(),
        )?);
        let start = peek(&mut text, 256)?;
        let banner = start.trim_ascii_start().get(..market::BANNER.len());
        let text = std::io::BufReader::with_capacity(1 << 16, text);
        if banner.is_some_and(|banner| banner.eq_ignore_ascii_case(market::BANNER))
            && !self.options.is_plain_table
        {
            market::read(text, labels()?, self.scratch, destination)
        } else {
            delimited::read(text, &self.options, Origin::Text, destination)
        }
    }

    fn store(
        &self,
        name: Option<&str>,
        destination: File,
        parse: impl FnOnce(File) -> Result<Parsed>,
    ) -> Result<StoredMatrix> {
        let parsed = if self.options.genes_are_columns {
            let unturned = parse(tempfile::tempfile_in(self.scratch)?);
            unturned.and_then(|parsed| self.turned(parsed, destination))
        } else {
            parse(destination)
        };
        let Parsed { mut writer, format, warnings } = parsed.map_err(|error| blame(error, name))?;
        writer.note_options(ReadOptions::declare().given(&self.options));
        writer.finish(name, format, warnings)
    }

    fn turned(&self, parsed: Parsed, destination: File) -> Result<Parsed> {
        let matrix = parsed.writer.finish(None, "", Vec::new())?;
        let Labels { rows, columns } = matrix.labels()?;
        let mut writer = Writer::new(destination, matrix.storage(), matrix.rows(), rows)?;
        writer.push_transposed(&matrix, columns.as_deref(), || self.control.check())?;
        Ok(Parsed { writer, ..parsed })
    }
}

fn blame(error: Error, name: Option<&str>) -> Error {
    match name {
        Some(name) if error.is_refusal() => error.within(name),
        _ => error,
    }
}

struct Cancellable<'a, R>(R, &'a Control);

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.1.check()?;
        self.0.read(buffer)
    }
}

/// Shows `read` the text of a file other than a matrix. It may be gzipped, zipped, or a workbook.
pub fn with_text<T>(
    source: impl Read,
    limit: u64,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    let scratch = std::env::temp_dir();
    let unpacker = Unpacker::new(&scratch, limit);
    match unpacker.open(source)? {
        Content::Plain(stream) => read(&mut decoded(stream, None)?),
        Content::Zip(archive) if workbook::is_workbook(&archive) => read(&mut decoded(
            workbook::to_text(archive, &ReadOptions::default(), &unpacker)?.0,
            None,
        )?),
        Content::Zip(archive) => {
            let mut bundle = Bundle::Zip(archive);
            let [name] = &bundle.names()?[..] else {
                return Err(Error::bad_file("it is an archive of several files; unpack it"));
            };
            read(&mut decoded(bundle.open_plain(name, &unpacker)?, None)?)
        }
    }
}

/// A small file's whole text.
fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let limit = MAX_TEXT_BYTES as u64;
    with_text(source, 4 * limit, |text| Ok(text.take(limit + 1).read_to_end(&mut bytes)?))?;
    if bytes.len() > MAX_TEXT_BYTES {
        let message = format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::new(Code::LimitExceeded, message));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        lines::not_text(memchr::memchr_iter(b'\n', valid).count() as u64 + 1)
    })
}
