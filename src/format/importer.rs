//! Reads a user's matrix into the stored form. The command line and every upload share it.
//!
//! A format is told by content. Packing comes off first, and what is left is a workbook, Matrix
//! Market, or some kind of delimited text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::bundle::{self, Bundle, open};
use super::delimited::{self, Origin};
use super::hints::hints;
use super::lines::decoded;
use super::options::ReadOptions;
use super::packing::{MAX_UNPACKED_BYTES, Stream, Unpacked, Unpacker, peek};
use super::parsed::Parsed;
use super::{market, workbook};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::matrix::{Labels, StoredMatrix, Writer};

/// How to read a matrix. Its `destination` is an empty file, open for reading and writing.
pub struct Importer<'a> {
    pub options: ReadOptions,
    /// For files with no name.
    pub scratch: &'a Path,
    pub max_unpacked_bytes: u64,
    pub control: Control,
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
        let name = name.as_deref();
        let unpacker = Unpacker::new(self.scratch, self.max_unpacked_bytes);
        let destination = tempfile::tempfile_in(self.scratch)?;
        if path.is_dir() {
            let folder = Bundle::Folder(path.to_owned());
            return self.store(name, destination, |file| self.bundle(folder, &unpacker, file));
        }
        let file = open(path)?;
        let read = |destination| match unpacker.open(file)? {
            Unpacked::Plain(stream) => {
                let mut beside = Bundle::Folder(std::path::absolute(path)?.with_file_name(""));
                let labels = || self.labels(&mut beside, name.unwrap_or(""), &unpacker);
                self.plain(stream, labels, destination)
            }
            zip => self.content(zip, &unpacker, destination),
        };
        self.store(name, destination, read)
    }

    fn content(&self, content: Unpacked, unpacker: &Unpacker, destination: File) -> Result<Parsed> {
        match content {
            Unpacked::Plain(stream) => self.plain(stream, || Ok(Labels::default()), destination),
            Unpacked::Zip(archive) if workbook::is_workbook(&archive) => {
                let (text, warnings) = workbook::to_text(archive, &self.options, unpacker)?;
                let text = decoded(text, None)?;
                let table = delimited::read(text, &self.options, Origin::Workbook, destination)?;
                let warnings = [warnings, table.warnings].concat();
                Ok(Parsed { format: "xlsx", warnings, ..table })
            }
            Unpacked::Zip(archive) => self.bundle(Bundle::Zip(archive), unpacker, destination),
        }
    }

    fn bundle(&self, mut bundle: Bundle, unpacker: &Unpacker, destination: File) -> Result<Parsed> {
        let member = bundle.choose(self.options.member.as_deref())?;
        let labels = self.labels(&mut bundle, &member, unpacker)?;
        let read = match bundle.open(&member, unpacker)? {
            Unpacked::Plain(stream) => self.plain(stream, || Ok(labels), destination),
            Unpacked::Zip(archive) if !workbook::is_workbook(&archive) => Err(bundle::nested()),
            workbook => self.content(workbook, unpacker, destination),
        };
        read.map_err(|error| blame(error, Some(&member)))
    }

    fn labels(&self, bundle: &mut Bundle, matrix: &str, unpacker: &Unpacker) -> Result<Labels> {
        let [genes, barcodes] = bundle.companions(matrix)?;
        let mut read = |file: &str, field: usize| {
            let stream = bundle.open_plain(file, unpacker)?;
            market::read_names(decoded(stream, self.options.encoding.as_deref())?, field)
        };
        let mut names =
            |file: String, field| read(&file, field).map_err(|error| blame(error, Some(&file)));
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
        let stream = Cancellable(stream, &self.control);
        let mut text: Stream = Box::new(decoded(stream, self.options.encoding.as_deref())?);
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
        writer.finish_with_hints(name, format, warnings, hints)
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
