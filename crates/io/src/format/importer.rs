//! Reads a user's matrix into the stored form. The command line and every upload share it.
//!
//! A format is told by content. Packing comes off first, and what is left is a workbook, HDF5,
//! Matrix Market, a list of mutations, or some kind of delimited text.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use super::bundle::{self, Bundle, FOLDER_DEPTH, open};
use super::cell_files::{holds_cells, remark_on_other_cells};
use super::checksum::{Hashed, sha256};
use super::delimited::{self, Origin};
use super::hints::hints;
use super::joined::{JoinedCells, MOST_SAMPLES, refuse_unlike_values};
use super::lines::decoded;
use super::market::Companions;
use super::mutations::{self, ListFormat, is_named_as_list};
use super::options::ReadOptions;
use super::packing::{MAX_UNPACKED_BYTES, Stream, Unpacked, Unpacker, is_hdf5, peek};
use super::parsed::Parsed;
use super::selection::chosen_samples;
use super::workbook::Sheet;
use super::{array, companions, hdf5, market, sample_files, soft, workbook};
use crate::control::{Cancellable, Control};
use crate::error::{Error, Result};
use crate::matrix::{
    Description, Extras, Labels, Scratch, Stats, StoredMatrix, StoredSheet, Writer,
};

/// How to read a matrix. Its `destination` is an empty file, open for reading and writing.
pub struct Importer<'a> {
    pub options: ReadOptions,
    /// Temporary files go in this folder.
    pub scratch: &'a Path,
    /// A FASTA file on this machine. The option `genome` only ever names a file among the user's.
    pub genome_file: Option<PathBuf>,
    pub max_unpacked_bytes: u64,
    pub control: Control,
}

pub(super) enum TextKind {
    Market,
    List(ListFormat),
    Soft,
    Table,
}

impl<'a> Importer<'a> {
    /// Makes an importer with every option at its default.
    pub fn new(scratch: &'a Path) -> Self {
        Self {
            options: ReadOptions::default(),
            scratch,
            genome_file: None,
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
        self.store(name, destination, |file| {
            let mut source = Hashed::new(source);
            let parsed = self.content(unpacker.open(&mut source)?, name, &unpacker, file)?;
            Ok((parsed, source.finish()?))
        })
    }

    /// Reads a folder, or a file with any 10x names that lie beside it.
    pub fn path(&self, path: &Path) -> Result<StoredMatrix> {
        self.path_named(path, None)
    }

    /// Reads as [`Self::path`] does. Messages and results use `alias` in place of the file's name.
    pub fn path_named(&self, path: &Path, alias: Option<&str>) -> Result<StoredMatrix> {
        let name = std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        let name = name.as_deref();
        let unpacker = Unpacker::new(self.scratch, self.max_unpacked_bytes);
        let destination = tempfile::tempfile_in(self.scratch)?;
        if path.is_dir() {
            return self
                .store(alias.or(name), destination, |file| self.folder(path, &unpacker, file));
        }
        let file = open(path)?;
        self.store(alias.or(name), destination, |destination| {
            // HDF5 is not read from start to end, so it is hashed by a reading of its own.
            if is_hdf5(&file) {
                let checksum = std::thread::spawn(|| sha256(file));
                let parsed =
                    self.content(unpacker.open_file(open(path)?)?, name, &unpacker, destination)?;
                return Ok((parsed, checksum.join().expect("no panic in a hash")?));
            }
            let mut source = Hashed::new(file);
            let parsed = match unpacker.open(&mut source)? {
                Unpacked::Plain(stream) => {
                    let mut beside =
                        Bundle::Folder(std::path::absolute(path)?.with_file_name(""), 1);
                    let labels = || {
                        companions::read(&mut beside, name.unwrap_or(""), &self.options, &unpacker)
                    };
                    self.plain(stream, name, labels, destination)?
                }
                other => self.content(other, name, &unpacker, destination)?,
            };
            Ok((parsed, source.finish()?))
        })
    }

    /// Reads a folder. Its checksum is that of its one matrix file; or, with a file for each
    /// sample, that of their lines as `sha256sum` prints them.
    fn folder(&self, path: &Path, unpacker: &Unpacker, file: File) -> Result<(Parsed, String)> {
        let folder = Bundle::Folder(path.to_owned(), FOLDER_DEPTH);
        let members = bundle::choose(&folder.names()?, self.options.member.as_deref())?;
        let parsed = self.bundle(folder, unpacker, file)?;
        let checksum = |member: &String| sha256(open(&path.join(member))?);
        if let [member] = &members[..] {
            return Ok((parsed, checksum(member)?));
        }
        let lines = members.iter().map(|member| Ok(format!("{}  {member}\n", checksum(member)?)));
        Ok((parsed, sha256(lines.collect::<Result<String>>()?.as_bytes())?))
    }

    fn content(
        &self,
        content: Unpacked,
        name: Option<&str>,
        unpacker: &Unpacker,
        destination: File,
    ) -> Result<Parsed> {
        let options = &self.options;
        match content {
            Unpacked::Plain(stream) => {
                self.plain(stream, name, || Ok(Companions::default()), destination)
            }
            Unpacked::Zip(archive) if workbook::is_workbook(&archive) => {
                self.sheet(workbook::to_text(archive, options, unpacker)?, "xlsx", destination)
            }
            Unpacked::OldWorkbook(file) => {
                self.sheet(workbook::old_to_text(file, options, unpacker)?, "xls", destination)
            }
            Unpacked::Hdf5(file) => hdf5::read(file, options, unpacker, &self.control, destination),
            Unpacked::Zip(archive) => self.bundle(Bundle::Zip(archive), unpacker, destination),
            Unpacked::Tar(file) => self.bundle(Bundle::of_tar(file)?, unpacker, destination),
        }
    }

    fn sheet(&self, sheet: Sheet, format: &'static str, destination: File) -> Result<Parsed> {
        let table = match self.opened(Box::new(sheet.text), None)? {
            (text, TextKind::List(list)) => self.single_list(list, text, None, destination),
            (text, _) => {
                delimited::read(text, &self.options, Origin::Workbook, self.scratch, destination)
            }
        };
        Ok(Parsed { format, ..with_remark(table, sheet.remark)? })
    }

    fn bundle(&self, bundle: Bundle, unpacker: &Unpacker, destination: File) -> Result<Parsed> {
        let on_links = bundle.remark_on_links();
        let (names, asked) = (bundle.names()?, self.options.member.as_deref());
        let parsed = bundle::choose(&names, asked).and_then(|members| {
            let on_cells =
                if asked.is_none() { remark_on_other_cells(&names, &members) } else { None };
            with_remark(self.files_of(bundle, members, unpacker, destination), on_cells)
        });
        with_remark(parsed, on_links)
    }

    fn files_of(
        &self,
        mut bundle: Bundle,
        members: Vec<String>,
        unpacker: &Unpacker,
        destination: File,
    ) -> Result<Parsed> {
        if self.options.genome.is_some() || members.iter().all(|name| is_named_as_list(name)) {
            return self.bundled_lists(bundle, members, unpacker, destination);
        }
        if let [member] = &members[..] {
            let read = self.member(&mut bundle, member, unpacker, destination);
            return read.map_err(|error| blame(error, Some(member)));
        }
        if members.iter().all(|name| holds_cells(name)) {
            return self.samples_of_cells(bundle, members, unpacker, destination);
        }
        // Samples are chosen once they have their names.
        let options = ReadOptions { samples: None, drop_samples: None, ..self.options.clone() };
        let read = |name: &str| {
            let file = tempfile::tempfile_in(self.scratch)?;
            let Unpacked::Plain(stream) = bundle.open(name, unpacker)? else {
                return Err(Error::bad_file("it is no text"));
            };
            let text = decoded(Cancellable(stream, &self.control), options.encoding.as_deref())?;
            let parsed = delimited::read(text, &options, Origin::Text, self.scratch, file)?;
            parsed.writer.finish(None, parsed.format, Vec::new())
        };
        sample_files::join(&members, read, self.scratch, destination)
    }

    fn samples_of_cells(
        &self,
        mut bundle: Bundle,
        members: Vec<String>,
        unpacker: &Unpacker,
        destination: File,
    ) -> Result<Parsed> {
        if members.len() > MOST_SAMPLES {
            let message = format!(
                "it holds more than the limit of {MOST_SAMPLES} samples; join them into an h5ad file"
            );
            return Err(Error::past_limit(message));
        }
        let mut parts = Vec::new();
        let mut warnings = Vec::new();
        let mut has_layers = false;
        for member in members {
            let file = tempfile::tempfile_in(self.scratch)?;
            let parsed = self.member(&mut bundle, &member, unpacker, file);
            let parsed = parsed.map_err(|error| blame(error, Some(&member)))?;
            if parsed.genes_are_columns.unwrap_or(self.options.genes_are_columns) {
                let message = "samples of cells are joined only with their genes as rows; leave `genesIn` out, or pick one with `member`";
                return Err(Error::bad_option("genesIn", message));
            }
            has_layers |= parsed.has_layers;
            for warning in parsed.warnings {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            let matrix = parsed.writer.finish(None, parsed.format, Vec::new())?;
            parts.push((member, matrix.with_scratch(self.scratch)));
        }
        refuse_unlike_values(&parts)?;
        let joined = JoinedCells::of(parts)?;
        let writer = joined.write(destination, &self.control)?;
        warnings.insert(0, joined.describe() + " To read one alone, set `member`.");
        warnings.extend(joined.warnings);
        Ok(Parsed {
            genes_are_columns: Some(false),
            has_layers,
            ..Parsed::new(writer, "samples-of-cells", warnings)
        })
    }

    fn member(
        &self,
        bundle: &mut Bundle,
        member: &str,
        unpacker: &Unpacker,
        destination: File,
    ) -> Result<Parsed> {
        let companions = companions::read(bundle, member, &self.options, unpacker)?;
        match bundle.open(member, unpacker)? {
            Unpacked::Plain(stream) => {
                self.plain(stream, Some(member), || Ok(companions), destination)
            }
            Unpacked::Zip(archive) if !workbook::is_workbook(&archive) => Err(bundle::nested()),
            Unpacked::Tar(_) => Err(bundle::nested()),
            other => self.content(other, Some(member), unpacker, destination),
        }
    }

    fn plain(
        &self,
        mut stream: Stream,
        name: Option<&str>,
        companions: impl FnOnce() -> Result<Companions>,
        destination: File,
    ) -> Result<Parsed> {
        let Self { options, scratch, .. } = self;
        if peek(&mut stream, array::BANNER.len() as u64)? == array::BANNER {
            let source = BufReader::with_capacity(1 << 18, Cancellable(stream, &self.control));
            return array::read(source, destination);
        }
        match self.opened(stream, options.encoding.as_deref())? {
            (text, TextKind::Market) => {
                market::read(text, companions()?, options, scratch, destination)
            }
            (text, TextKind::List(list)) => self.single_list(list, text, name, destination),
            (text, TextKind::Soft) => {
                let table = BufReader::new(soft::to_table(text, scratch)?);
                let parsed =
                    delimited::read(table, options, Origin::Workbook, scratch, destination);
                let parsed =
                    parsed.map_err(|error| error.within("in the table that its values make"))?;
                Ok(Parsed { format: "geo-soft", ..parsed })
            }
            (text, TextKind::Table) => {
                delimited::read(text, options, Origin::Text, scratch, destination)
            }
        }
    }

    /// Decodes a stream, and tells by its first lines what the text holds.
    pub(super) fn opened<'s>(
        &'s self,
        stream: Stream<'s>,
        encoding: Option<&str>,
    ) -> Result<(BufReader<Stream<'s>>, TextKind)> {
        let mut text: Stream = Box::new(decoded(Cancellable(stream, &self.control), encoding)?);
        let start = peek(&mut text, mutations::OPENING_BYTES)?;
        let banner = start.trim_ascii_start().get(..market::BANNER.len());
        let kind = if self.options.is_plain_table {
            TextKind::Table
        } else if banner.is_some_and(|banner| banner.eq_ignore_ascii_case(market::BANNER)) {
            TextKind::Market
        } else if soft::is_soft(&start) {
            TextKind::Soft
        } else {
            ListFormat::of(&start).map_or(TextKind::Table, TextKind::List)
        };
        Ok((BufReader::with_capacity(1 << 16, text), kind))
    }

    /// Parses a matrix, applies the options that turn it or choose samples, and stores it. `parse`
    /// also gives the checksum.
    fn store(
        &self,
        name: Option<&str>,
        destination: File,
        parse: impl FnOnce(File) -> Result<(Parsed, String)>,
    ) -> Result<StoredMatrix> {
        let parsed = parse(destination.try_clone()?).and_then(|(mut parsed, checksum)| {
            if parsed.genes_are_columns.unwrap_or(self.options.genes_are_columns) {
                parsed.writer = self.rewritten(parsed.writer, &destination, Self::turn)?;
                parsed.corner_says_samples = false;
            }
            if self.options.chooses_samples() && !parsed.has_chosen_samples {
                parsed.writer =
                    self.rewritten(parsed.writer, &destination, Self::choose_samples)?;
            }
            if self.options.layer.is_some() && !parsed.has_layers {
                let remark = "Did not use `layer`, since data of this kind has no layers.";
                parsed.warnings.push(remark.to_owned());
            }
            parsed.writer.note_source(checksum, ReadOptions::declare().given(&self.options));
            Ok(parsed)
        });
        let Parsed { writer, format, warnings, corner_says_samples, .. } =
            parsed.map_err(|error| blame(error, name))?;
        let hints = |matrix: &Description, labels: &Labels, columns: &[Stats]| {
            hints(matrix, labels, columns, corner_says_samples)
        };
        Ok(writer.finish_with_hints(name, format, warnings, hints)?.with_scratch(self.scratch))
    }

    /// Moves what has been written aside, and lets `write` fill the destination from it.
    fn rewritten(
        &self,
        writer: Writer,
        mut destination: &File,
        write: fn(&Self, &StoredMatrix, File) -> Result<Writer>,
    ) -> Result<Writer> {
        let matrix = writer.finish(None, "", Vec::new())?.with_scratch(self.scratch);
        let matrix = matrix.moved_to(tempfile::tempfile_in(self.scratch)?)?;
        destination.set_len(0)?;
        destination.rewind()?;
        write(self, &matrix, destination.try_clone()?)
    }

    fn turn(&self, matrix: &StoredMatrix, destination: File) -> Result<Writer> {
        let Labels { rows, columns } = matrix.labels()?;
        let mut writer = Writer::new(destination, matrix.storage(), matrix.rows(), rows)?;
        writer.push_transposed(matrix, columns.as_deref(), || self.control.check())?;
        Ok(writer)
    }

    fn choose_samples(&self, matrix: &StoredMatrix, destination: File) -> Result<Writer> {
        let (genes, mut samples) = (matrix.labels()?.rows, matrix.names()?.samples);
        let is_kept = chosen_samples(&samples, &self.options)?;
        let kept = Vec::from_iter((0..samples.len()).filter(|&sample| is_kept[sample]));
        let samples = kept.iter().map(|&sample| std::mem::take(&mut samples[sample])).collect();
        let scratch = Scratch { folder: self.scratch, control: &self.control };
        let labels = Labels { rows: genes, columns: Some(samples) };
        let mut writer = matrix.with_samples(&kept, scratch)?.labelled(labels, destination)?;
        let rows = Vec::from_iter(kept.into_iter().map(Some));
        let select = |sheet: StoredSheet| sheet.select(&rows, tempfile::tempfile_in(self.scratch)?);
        writer.extras = Extras {
            second_names: matrix.second_names()?,
            sheet: matrix.sheet().map(select).transpose()?,
            other_layers: matrix.description().other_layers.clone(),
        };
        Ok(writer)
    }
}

/// Adds a sentence on the file as a whole to the warnings, or to the refusal.
fn with_remark(parsed: Result<Parsed>, remark: Option<String>) -> Result<Parsed> {
    let parsed = parsed.map_err(|mut error| {
        error.message.extend(remark.iter().map(|remark| format!(". {remark}")));
        error
    })?;
    Ok(Parsed { warnings: remark.into_iter().chain(parsed.warnings).collect(), ..parsed })
}

pub fn blame(error: Error, name: Option<&str>) -> Error {
    match name {
        Some(name) if error.is_refusal() => error.within(name),
        _ => error,
    }
}
