//! A submitted form. Its files are streamed to disk.

use std::io::{Read, Seek, Write};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;

use crate::error::{Code, Error, Result};
use crate::job::ScratchFile;
use crate::options::{Given, MAX_LISTED};
use crate::service::Account;

/// All of a form but its files' content must fit in this, since it is held in memory.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Form {
    /// The fields leave out those that were empty.
    pub fields: Given,
    pub files: Vec<Attached>,
}

pub struct Attached {
    pub field: String,
    pub name: String,
    pub content: ScratchFile,
}

impl From<Given> for Form {
    fn from(mut fields: Given) -> Self {
        fields.retain(|(_, value)| !value.trim().is_empty());
        Self { fields, files: Vec::new() }
    }
}

impl Form {
    pub fn read(
        body: &mut (dyn Read + Send),
        content_type: &str,
        account: &Account,
    ) -> Result<Self> {
        let Ok(boundary) = multer::parse_boundary(content_type) else {
            let mut text = Vec::new();
            if body.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut text)? > MAX_TEXT_BYTES {
                return Err(too_large());
            }
            return Ok(form_urlencoded::parse(&text).into_owned().collect::<Given>().into());
        };
        // multer takes all that is ready, and holds whatever is not yet a file's content. So it gets
        // one chunk at a time, and only once it cannot go on without.
        let held = AtomicUsize::new(0);
        let is_starved = AtomicBool::new(false);
        let chunks = futures_util::stream::poll_fn(|_| {
            if !is_starved.swap(false, Relaxed) {
                return Poll::Pending;
            }
            let mut chunk = vec![0; 1 << 16];
            Poll::Ready(match body.read(&mut chunk) {
                Ok(0) => None,
                Ok(count) if held.fetch_add(count, Relaxed) > MAX_TEXT_BYTES => {
                    Some(Err(too_large()))
                }
                Ok(count) => Some(Ok(Bytes::from(chunk).slice(..count))),
                Err(error) => Some(Err(Error::from(error))),
            })
        });
        let mut parts = multer::Multipart::new(chunks, boundary);
        let mut form = pin!(async {
            let mut fields = Given::new();
            let mut files = Vec::new();
            while let Some(mut part) = parts.next_field().await.map_err(broken)? {
                let field = part.name().unwrap_or("").to_owned();
                let Some(name) =
                    part.file_name().filter(|name| !name.is_empty()).map(str::to_owned)
                else {
                    fields.push((field, part.text().await.map_err(broken)?));
                    continue;
                };
                if files.len() == MAX_LISTED {
                    return Err(Error::past_limit(format!(
                        "a form takes {MAX_LISTED} files at most; pack them into one zip, and choose that"
                    )));
                }
                let mut content = account.scratch_file()?;
                while let Some(chunk) = part.chunk().await.map_err(broken)? {
                    held.fetch_sub(chunk.len(), Relaxed);
                    content.write_all(&chunk)?;
                }
                content.rewind()?;
                files.push(Attached { field, name, content });
            }
            Ok(Self { files, ..fields.into() })
        });
        loop {
            if let Poll::Ready(form) = form.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return form;
            }
            is_starved.store(true, Relaxed);
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.fields.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.trim())
    }

    /// The fields whose names are wanted.
    pub fn those(&self, is_wanted: impl Fn(&str) -> bool) -> Given {
        self.fields.iter().filter(|(name, _)| is_wanted(name)).cloned().collect()
    }
}

fn too_large() -> Error {
    let limit = MAX_TEXT_BYTES >> 20;
    Error::past_limit(format!(
        "the form's text, apart from its files, is past the limit of {limit} MiB"
    ))
}

fn broken(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast().map_or_else(Error::internal, |ours| *ours)
        }
        other => Error::new(Code::BadRequest, format!("the form cannot be read: {other}")),
    }
}
