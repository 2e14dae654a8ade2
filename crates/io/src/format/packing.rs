//! Takes off gzip, tells what is inside, and stops whatever unpacks to far too much.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use crate::error::{Code, Error, Result};

/// This default limit keeps a small packed file from filling the disk.
pub const MAX_UNPACKED_BYTES: u64 = 20_000_000_000;
/// A table that is 99.7% zeros packs about 300-fold, and one byte repeated 1,000-fold.
pub const MAX_PACKING_RATIO: u64 = 500;
/// A file that unpacks to less than this is harmless at any ratio.
const SMALL_BYTES: u64 = 20_000_000;
/// The limit ends the unpacking of a file that is gzip within gzip without end.
const MAX_GZIP_LAYERS: usize = 2;
pub const HDF5: &[u8] = b"\x89HDF";

pub const MUDATA: &str =
    "a MuData file; save one kind of its data as h5ad, as in mdata[\"rna\"].write_h5ad(...)";

/// These formats cannot be read. Each is known by its first bytes, and has a remedy.
const OTHERS: [(usize, &[u8], &str); 9] = [
    (0, b"MuData", MUDATA),
    (0, b"MATLAB ", "a MATLAB file; export the matrix with writetable"),
    (0, b"RDX", "R data; export the matrix with write.table"),
    (0, b"X\n\0\0", "R data; export the matrix with write.table"),
    (0, b"%PDF", "a PDF document; get the table as text or xlsx"),
    (4, b"1AY&SY", "packed with bzip2; unpack it, or use gzip"),
    (0, b"\xfd7zXZ", "packed with xz; unpack it, or use gzip"),
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or use gzip"),
    (0, b"PAR1", "a Parquet file; export the table as text"),
];

pub type Stream<'a> = Box<dyn Read + 'a>;
pub type Archive = ZipArchive<BufReader<File>>;

pub enum Unpacked<'a> {
    Plain(Stream<'a>),
    Zip(Archive),
    /// Archives and HDF5 are read from a file, since they cannot stream.
    Tar(File),
    Hdf5(File),
    OldWorkbook(File),
}

impl<'a> Unpacked<'a> {
    pub fn plain(self) -> Result<Stream<'a>> {
        match self {
            Self::Plain(stream) => Ok(stream),
            _ => Err(Error::bad_file(
                "it is an archive or a workbook where text is needed; unpack it",
            )),
        }
    }
}

/// Counts the bytes of one user's file: as they came, and unpacked.
pub struct Unpacker<'a> {
    /// Temporary files go in this folder.
    pub scratch: &'a Path,
    limit: u64,
    received: Cell<u64>,
    unpacked: Cell<u64>,
}

impl<'a> Unpacker<'a> {
    pub fn new(scratch: &'a Path, limit: u64) -> Self {
        Self { scratch, limit, received: Cell::new(0), unpacked: Cell::new(0) }
    }

    pub fn open<'s>(&'s self, source: impl Read + 's) -> Result<Unpacked<'s>> {
        self.look_into(Box::new(Received(source, &self.received)))
    }

    /// Takes the packing off a file. A large HDF5 file is not copied, but read where it lies.
    pub fn open_file(&self, file: File) -> Result<Unpacked<'_>> {
        if !is_hdf5(&file) {
            return self.open(file);
        }
        self.received.set(self.received.get() + file.metadata()?.len());
        Ok(Unpacked::Hdf5(file))
    }

    fn copy(&self, mut stream: Stream) -> Result<File> {
        let mut copy = tempfile::tempfile_in(self.scratch)?;
        io::copy(&mut stream, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }

    pub fn look_into<'s>(&'s self, mut stream: Stream<'s>) -> Result<Unpacked<'s>> {
        for _ in 0..=MAX_GZIP_LAYERS {
            let start = peek(&mut stream, 512)?;
            let is_at = |at: usize, magic: &[u8]| {
                start.get(at..).is_some_and(|rest| rest.starts_with(magic))
            };
            if is_at(0, b"\x1f\x8b") {
                stream =
                    self.metered(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, stream)));
            } else if is_at(0, b"PK\x03\x04") {
                let archive = ZipArchive::new(BufReader::new(self.copy(stream)?));
                return Ok(Unpacked::Zip(archive.map_err(damaged)?));
            } else if is_at(0, HDF5) {
                return Ok(Unpacked::Hdf5(self.copy(stream)?));
            } else if is_at(0, b"\xd0\xcf\x11\xe0") {
                return Ok(Unpacked::OldWorkbook(self.copy(stream)?));
            } else if is_at(257, b"ustar\0") || is_at(257, b"ustar  \0") {
                return Ok(Unpacked::Tar(self.copy(stream)?));
            } else if is_json(&start) {
                let message = "this is JSON, such as a BIOM table; export it as tab-separated text";
                return Err(Error::bad_file(message));
            } else if let Some((.., what)) = OTHERS.iter().find(|(at, magic, _)| is_at(*at, magic))
            {
                return Err(Error::bad_file(format!("this is {what}")));
            } else {
                return Ok(Unpacked::Plain(stream));
            }
        }
        let message = format!("it is gzipped more than {MAX_GZIP_LAYERS} times over; unpack it");
        Err(Error::new(Code::LimitExceeded, message))
    }

    /// Counts the output of a decompressor, and reports its errors as a damaged file.
    pub fn metered<'s>(&'s self, unpacked: impl Read + 's) -> Stream<'s> {
        Box::new(Metered(unpacked, self))
    }

    pub fn count(&self, bytes: u64) -> Result<()> {
        let total = self.unpacked.get().saturating_add(bytes);
        self.unpacked.set(total);
        let message = if total > self.limit {
            format!("it unpacks to more than the limit of {} MB", self.limit / 1_000_000)
        } else if total > SMALL_BYTES + MAX_PACKING_RATIO * self.received.get() {
            format!(
                "it unpacks to more than the limit of {MAX_PACKING_RATIO} times its size; if it is \
                 nearly all zeros, save it as Matrix Market"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(Code::LimitExceeded, message))
    }
}

pub fn is_hdf5(file: &File) -> bool {
    let mut start = [0; HDF5.len()];
    file.read_exact_at(&mut start, 0).is_ok() && start == HDF5
}

/// Gives the first bytes, and leaves them in the stream.
pub fn peek(stream: &mut Stream, count: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(count).read_to_end(&mut start)?;
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    Error::bad_file(format!(
        "it cannot be unpacked ({cause}); it may be cut short, so copy or save it again"
    ))
}

/// Runs another crate's parser, which may panic on a damaged file.
pub fn unless_damaged<T>(parse: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(parse)).unwrap_or_else(|_| Err(damaged("its parts do not fit")))
}

fn is_json(start: &[u8]) -> bool {
    let rest = start.trim_ascii_start().strip_prefix(b"{");
    rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

struct Received<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Received<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The error is wrapped, so that no decompressor above gets the blame.
        let count = self.0.read(buffer).map_err(Error::from)?;
        self.1.set(self.1.get() + count as u64);
        Ok(count)
    }
}

struct Metered<'a, R>(R, &'a Unpacker<'a>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let blame = |error: io::Error| error.downcast::<Error>().unwrap_or_else(damaged);
        let count = self.0.read(buffer).map_err(blame)?;
        self.1.count(count as u64)?;
        Ok(count)
    }
}
