//! A submitted form. Its files are streamed to disk.

use std::io::{Read, Seek, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;

use bytes::Bytes;

use crate::error::{Code, Error, Result};
use crate::job::ScratchFile;
use crate::options::{Given, MAX_LISTED};
use crate::service::Account;

/// All of a form but its files' content.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Form {
    /// Without the empty ones.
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
        // multer takes all that is ready, and holds whatever is not yet a file's content.
        let held = AtomicUsize::new(0);
        let mut pause = false;
        let chunks = futures_util::stream::poll_fn(|context| {
            pause = !pause;
            if pause {
                context.waker().wake_by_ref();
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
        futures_executor::block_on(async {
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
                    return Err(too_large());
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
        })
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
    let message = format!(
        "the form passes the limit of {MAX_LISTED} files, or of {} MiB besides them",
        MAX_TEXT_BYTES >> 20
    );
    Error::new(Code::LimitExceeded, message)
}

fn broken(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast().map_or_else(Error::internal, |ours| *ours)
        }
        other => Error::new(Code::BadRequest, format!("the form cannot be read: {other}")),
    }
}
