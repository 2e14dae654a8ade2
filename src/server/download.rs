//! Result files and their zip. They never change, so a download can go on where it broke off.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::{Bound, Range};
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use headers::{AcceptRanges, ContentRange, ETag, HeaderMapExt, IfNoneMatch, IfRange};
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use tokio::sync::mpsc;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::reply::{self, Body, CHUNK_BYTES, Reply};
use crate::error::{Error, Result};
use crate::service::{Account, ResultFolder, StoredFile};

const ZIP: &str = "application/zip";

pub fn file(results: &ResultFolder, name: &str, request: &HeaderMap) -> Result<Reply> {
    let found = results.file(name)?;
    let charset = if found.media_type().starts_with("text/") { "; charset=utf-8" } else { "" };
    let kind = format!("{}{charset}", found.media_type());
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let name = format!("{}-{name}", results.title());
    conditional(request, tag("file", &found), &name, |range| {
        part(File::open(&found.path)?, &kind, range)
    })
}

pub fn zip(results: &ResultFolder, request: &HeaderMap, account: &Account) -> Result<Reply> {
    let (title, files) = (results.title(), results.files()?);
    let tag = tag("zip", &results.file("summary.json")?);
    conditional(request, tag, &format!("{title}.zip"), |range| {
        if range.is_none() {
            return Ok(reply::respond(StatusCode::OK, ZIP, streamed_zip(title, files)));
        }
        let mut whole = account.scratch_file()?;
        pack(&title, &files, &mut whole, |_| {})?;
        part(whole.file().try_clone()?, ZIP, range)
    })
}

/// `make` gets the range that was asked for, if it is of this very content.
fn conditional(
    request: &HeaderMap,
    tag: ETag,
    name: &str,
    make: impl FnOnce(Option<headers::Range>) -> Result<Reply>,
) -> Result<Reply> {
    let is_known = |known: IfNoneMatch| !known.precondition_passes(&tag);
    let is_stale = |known: IfRange| known.is_modified(Some(&tag), None);
    let mut response = if request.typed_get().is_some_and(is_known) {
        reply::small(StatusCode::NOT_MODIFIED, "text/plain", "")
    } else {
        make(request.typed_get().filter(|_| !request.typed_get().is_some_and(is_stale)))?
    };
    let name = HeaderValue::try_from(format!("inline; filename=\"{name}\""));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_DISPOSITION, name.map_err(Error::internal)?);
    headers.typed_insert(AcceptRanges::bytes());
    headers.typed_insert(tag);
    Ok(response)
}

/// Several ranges at once get the whole, as RFC 9110 allows.
fn part(mut file: File, kind: &str, range: Option<headers::Range>) -> Result<Reply> {
    let size = file.metadata()?.len();
    let ranges = Vec::from_iter(range.iter().flat_map(|range| range.satisfiable_ranges(size)));
    let wanted: Option<Range<u64>> = match ranges[..] {
        [(Bound::Included(first), Bound::Included(last))] => {
            Some(first..size.min(last.saturating_add(1)))
        }
        [(Bound::Included(first), _)] => Some(first..size),
        _ => None,
    };
    let Some(wanted) = wanted else {
        file.rewind()?;
        return Ok(reply::from_file(StatusCode::OK, kind, file, size));
    };
    let (mut response, sent);
    if wanted.is_empty() {
        response = reply::small(StatusCode::RANGE_NOT_SATISFIABLE, "text/plain", "");
        sent = ContentRange::unsatisfied_bytes(size);
    } else {
        file.seek(SeekFrom::Start(wanted.start))?;
        let length = wanted.end - wanted.start;
        response = reply::from_file(StatusCode::PARTIAL_CONTENT, kind, file, length);
        sent = ContentRange::bytes(wanted, size).map_err(Error::internal)?;
    }
    response.headers_mut().typed_insert(sent);
    Ok(response)
}

/// Another version may pack the same files to other bytes.
fn tag(kind: &str, file: &StoredFile) -> ETag {
    let time = file.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let tag = format!("\"{kind}-{}-{:x}-{time:x}\"", env!("CARGO_PKG_VERSION"), file.size);
    tag.parse().expect("plain characters in quotes")
}

/// Packs a zip as fast as the client takes it. A failure breaks the connection.
fn streamed_zip(folder: String, files: Vec<StoredFile>) -> Body {
    let (sender, mut receiver) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let break_off = |error: &io::Error| drop(sender.blocking_send(Err(error.kind().into())));
        pack(&folder, &files, Chunks(sender.clone()), break_off).ok();
    });
    reply::streamed(futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)))
}

/// A writer that is dropped ends its zip as if it were whole, so `break_off` comes before that.
fn pack(
    folder: &str,
    files: &[StoredFile],
    out: impl Write,
    break_off: impl Fn(&io::Error),
) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(BufWriter::with_capacity(CHUNK_BYTES, out));
    let add = |file: &StoredFile| {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .last_modified_time(zip_time(file.modified).unwrap_or_default())
            .large_file(file.size > i32::MAX as u64);
        zip.start_file(format!("{folder}/{}", file.name), options)?;
        io::copy(&mut File::open(&file.path)?, &mut zip).map(drop)
    };
    files.iter().try_for_each(add).inspect_err(break_off)?;
    zip.finish()?.flush()
}

/// The time is in UTC, since a zip has no time zone.
fn zip_time(time: SystemTime) -> Option<DateTime> {
    let text = humantime::format_rfc3339_seconds(time).to_string();
    let field = |at: usize| text[at..at + 2].parse().ok();
    let year = text[..4].parse().ok()?;
    DateTime::from_date_and_time(year, field(5)?, field(8)?, field(11)?, field(14)?, field(17)?)
        .ok()
}

struct Chunks(mpsc::Sender<io::Result<Bytes>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = Bytes::copy_from_slice(bytes);
        self.0.blocking_send(Ok(chunk)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
