//! The bodies of replies, and the replies that are plain text.

use std::fs::File;
use std::io::{self, Seek, Write};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use hyper::{Response, StatusCode, header};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use crate::error::Result;
use crate::service::Account;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;
pub type Reply = Response<Body>;

pub const CHUNK_BYTES: usize = 1 << 16;
/// A larger reply waits on disk, so that slow clients hold little memory.
const LARGE_BYTES: usize = 1 << 18;

pub fn respond(status: StatusCode, content_type: &str, body: Body) -> Reply {
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, content_type);
    response.body(body).expect("a content type of ours")
}

pub fn small(status: StatusCode, content_type: &str, text: impl Into<Bytes>) -> Reply {
    let body = Full::new(text.into()).map_err(|never| match never {});
    respond(status, content_type, body.boxed_unsync())
}

/// Makes a reply. A large one waits on disk, so that slow clients hold no memory, unless the disk
/// is full.
pub fn of_any_size(
    status: StatusCode,
    content_type: &str,
    text: String,
    account: &Account,
) -> Reply {
    let park = || -> Result<File> {
        let mut parked = account.scratch_file()?;
        parked.write_all(text.as_bytes())?;
        parked.rewind()?;
        Ok(parked.file().try_clone()?)
    };
    if text.len() > LARGE_BYTES
        && let Ok(parked) = park()
    {
        return from_file(status, content_type, parked, text.len() as u64);
    }
    small(status, content_type, text)
}

/// Replies with `length` bytes, from where the file stands.
pub fn from_file(status: StatusCode, content_type: &str, file: File, length: u64) -> Reply {
    let bytes = tokio::fs::File::from_std(file).take(length);
    let body = streamed(ReaderStream::with_capacity(bytes, CHUNK_BYTES));
    let mut response = respond(status, content_type, body);
    response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
    response
}

pub fn streamed(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Body {
    StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
}
