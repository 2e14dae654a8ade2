//! An HDF5 file's groups and arrays, within limits. A file may declare any size, so each is
//! checked before anything of it is read.

use half::f16;
use hdf5_pure::{
    DType, Dataset, Datatype, DatatypeByteOrder, File, Layout, ReadSeekSource,
    VlenStringReadOptions,
};

use crate::error::{Error, Result, quoted};
use crate::format::packing::Unpacker;
use crate::machine::memory_bytes;
use crate::matrix::{MAX_LABEL_BYTES, MAX_ROWS, check_label};

/// A chunk is unpacked whole, and is held in about so many forms while it is read.
const COPIES_OF_CHUNK: u64 = 8;
/// These are the registered numbers of filters that the parser lacks.
const FILTERS: [(&str, &str); 5] = [
    ("32015", "zstd"),
    ("32001", "Blosc"),
    ("32026", "Blosc 2"),
    ("32004", "LZ4"),
    ("307", "bzip2"),
];
/// What compression and checksums may add to a small chunk.
const FILTER_BYTES: u64 = 4096;
/// An array of texts is read whole, so its size is limited to protect the memory.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// Texts of a fixed width are read in slices, so that their padding is never all in memory.
const NAMES_AT_ONCE: u64 = 1 << 14;

pub struct Arrays<'a> {
    file: File,
    unpacker: &'a Unpacker<'a>,
}

pub struct Array {
    pub dataset: Dataset,
    pub shape: Vec<u64>,
    /// The chunks' shape is empty if the array is stored whole.
    pub chunk: Vec<u64>,
}

pub fn unreadable(cause: impl std::fmt::Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    let filter = cause.split_once("unsupported filter: ").map(|(_, number)| number.trim());
    Error::bad_file(if let Some(number) = filter {
        let name =
            FILTERS.iter().find(|(known, _)| *known == number).map_or(number, |(_, name)| name);
        format!(
            "this HDF5 file is packed with the filter {name}, which is not read; save it with gzip, or with no compression"
        )
    } else if cause.contains("data layout version: 5") {
        "this file has HDF5's newest layout, which is not read; save it without libver=\"latest\""
            .to_owned()
    } else if cause.contains("unsupported") {
        format!(
            "this HDF5 file has a feature that is not read ({cause}); save it with the usual settings, or as text"
        )
    } else {
        format!(
            "this HDF5 file cannot be read ({cause}); it may be damaged or cut short, so copy or save it again"
        )
    })
}

impl Array {
    /// Reads a block of numbers. The parser cannot widen numpy's floats of 16 bits itself.
    pub fn floats(&self, start: &[u64], size: &[u64]) -> Result<Vec<f32>> {
        let datatype = self.dataset.datatype().map_err(unreadable)?;
        let is_half = matches!(datatype, Datatype::FloatingPoint(kind) if kind.byte_order() == DatatypeByteOrder::LittleEndian)
            && self.dataset.element_size().is_ok_and(|size| size == 2);
        if !is_half {
            return self.dataset.read_f32_region(start, size).map_err(unreadable);
        }
        let bytes = self.dataset.read_raw_region(start, size).map_err(unreadable)?;
        Ok(bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect())
    }
}

impl<'a> Arrays<'a> {
    pub fn open(file: std::fs::File, unpacker: &'a Unpacker) -> Result<Self> {
        let source = ReadSeekSource::new(file).map_err(unreadable)?;
        Ok(Self { file: File::from_source(source).map_err(unreadable)?, unpacker })
    }

    /// Lists the names in a group, in order. A group that does not exist has none.
    pub fn members(&self, group: &str) -> Vec<String> {
        let group = if group.is_empty() { Ok(self.file.root()) } else { self.file.group(group) };
        let Ok(group) = group else { return Vec::new() };
        let mut names = [group.groups(), group.datasets()].map(Result::unwrap_or_default).concat();
        names.sort();
        names
    }

    pub fn is_array(&self, path: &str) -> bool {
        self.file.dataset(path).is_ok()
    }

    /// The texts of a group's attribute.
    pub fn attribute(&self, group: &str, name: &str) -> Result<Vec<String>> {
        let attributes = self.file.group(group).and_then(|group| group.attrs());
        let Some(value) = attributes.map_err(unreadable)?.remove(name) else { return Ok(vec![]) };
        let one = value.as_str().map(|text| vec![text.to_owned()]);
        Ok(value.as_strings().map(<[String]>::to_vec).or(one).unwrap_or_default())
    }

    /// Opens an array, and counts its whole size against the limit on unpacking.
    pub fn array(&self, path: &str, dimensions: usize) -> Result<Array> {
        let fail = |cause: &dyn std::fmt::Display| unreadable(format!("{}: {cause}", quoted(path)));
        let dataset = self.file.dataset(path).map_err(|error| fail(&error))?;
        let shape = dataset.shape().map_err(|error| fail(&error))?;
        let size = dataset.element_size().map_err(|error| fail(&error))?;
        let chunk = match dataset.layout().map_err(|error| fail(&error))? {
            Layout::Chunked { chunk_shape, .. } => chunk_shape,
            Layout::Compact { .. } | Layout::Contiguous { .. } => Vec::new(),
            _ => return Err(fail(&"its values are kept in other files")),
        };
        let is_sound = shape.len() == dimensions
            && (chunk.is_empty() || chunk.len() == dimensions && !chunk.contains(&0))
            && size <= 4 * MAX_LABEL_BYTES as u64;
        if !is_sound {
            return Err(fail(&"it has the wrong shape"));
        }
        let bytes =
            |shape: &[u64]| shape.iter().fold(size, |bytes, &length| bytes.saturating_mul(length));
        let most = memory_bytes() / COPIES_OF_CHUNK;
        if bytes(&chunk) > most {
            return Err(Error::past_limit(format!(
                "{} has chunks past the {} MB that the memory here allows; save it with smaller ones",
                quoted(path),
                most / 1_000_000
            )));
        }
        // The parser takes memory for a chunk's declared size before it looks for its bytes.
        if !chunk.is_empty() {
            let stored = dataset.chunks().map_err(|error| fail(&error))?;
            if stored.iter().any(|piece| piece.storage_size > 2 * bytes(&chunk) + FILTER_BYTES) {
                return Err(fail(&"a chunk is larger than its values"));
            }
        }
        self.unpacker.count(bytes(&shape).max(bytes(&chunk)))?;
        Ok(Array { dataset, shape, chunk })
    }

    /// Opens an array that has an entry for each gene or cell, and perhaps one more.
    pub fn list(&self, path: &str) -> Result<Array> {
        let array = self.array(path, 1)?;
        if array.shape[0] > MAX_ROWS as u64 + 1 {
            let message = format!("{} has more than the limit of {MAX_ROWS} entries", quoted(path));
            return Err(Error::past_limit(message));
        }
        Ok(array)
    }

    /// Gives None unless `path` is an array of numbers. One that is not finite counts as missing.
    pub fn numbers(&self, path: &str) -> Result<Option<Vec<f64>>> {
        let Ok(dataset) = self.file.dataset(path) else { return Ok(None) };
        let kind = dataset.dtype().map_err(unreadable)?;
        if matches!(kind, DType::VariableLengthString | DType::String | DType::Enum(_)) {
            return Ok(None);
        }
        let numbers = self.list(path)?.dataset.read_f64().map_err(unreadable)?;
        Ok(Some(numbers.into_iter().map(|x| if x.is_finite() { x } else { f64::NAN }).collect()))
    }

    /// Reads an array as texts. Numbers and flags are spelled out.
    pub fn texts(&self, path: &str) -> Result<Vec<String>> {
        let Array { dataset, shape, .. } = self.list(path)?;
        let mut texts = Vec::new();
        match dataset.dtype().map_err(unreadable)? {
            DType::VariableLengthString => {
                let limits = VlenStringReadOptions::new().with_max_payload_bytes(MAX_TEXT_BYTES);
                self.unpacker.count(dataset.vlen_string_payload_size().map_err(unreadable)?)?;
                texts = dataset.read_vlen_strings(limits).map_err(unreadable)?;
            }
            DType::String => {
                for first in (0..shape[0]).step_by(NAMES_AT_ONCE as usize) {
                    let count = NAMES_AT_ONCE.min(shape[0] - first);
                    texts.extend(dataset.read_string_rows(first, count).map_err(unreadable)?);
                }
            }
            DType::Enum(_) if dataset.element_size().is_ok_and(|size| size == 1) => {
                let flags = dataset.read_raw().map_err(unreadable)?;
                texts.extend(flags.iter().map(|&flag| (flag != 0).to_string()));
            }
            DType::F32 => {
                texts.extend(dataset.read_f32().map_err(unreadable)?.iter().map(f32::to_string))
            }
            _ => texts.extend(dataset.read_f64().map_err(unreadable)?.iter().map(f64::to_string)),
        }
        if texts.len() as u64 != shape[0] {
            return Err(unreadable(format!("{} has the wrong length", quoted(path))));
        }
        Ok(texts)
    }

    /// Copies a text, and counts it against the limit on unpacking, since it may be repeated for
    /// many cells.
    pub fn repeat(&self, text: &str) -> Result<String> {
        check_label(text)?;
        self.unpacker.count(text.len() as u64)?;
        Ok(text.to_owned())
    }
}
