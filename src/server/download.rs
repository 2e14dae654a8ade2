//! Result files and their zip, as streamed bodies.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;
use zip::write::SimpleFileOptions;

use crate::error::Result;
use crate::service::{Account, StoredFile};

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

const CHUNK_BYTES: usize = 1 << 16;
const LARGE_BYTES: usize = 1 << 18;

pub fn whole(content: impl Into<Bytes>) -> Body {
    Full::new(content.into()).map_err(|never| match never {}).boxed_unsync()
}

/// A large one waits on disk, so that slow clients hold no memory, unless the disk is full.
pub fn parked(text: String, account: &Account) -> Body {
    let park = || -> Result<File> {
        let mut parked = account.scratch_file()?;
        parked.write_all(text.as_bytes())?;
        parked.rewind()?;
        Ok(parked.file().try_clone()?)
    };
    if text.len() > LARGE_BYTES
        && let Ok(parked) = park()
    {
        return file(parked);
    }
    whole(text)
}

pub fn file(file: File) -> Body {
    streamed(ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES))
}

/// Packed as fast as the client takes it. A failure breaks the connection, so it is never mistaken
/// for the end.
pub fn zip(files: Vec<StoredFile>) -> Body {
    let (sender, mut receiver) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let out = BufWriter::with_capacity(CHUNK_BYTES, Chunks(sender.clone()));
        let mut zip = zip::ZipWriter::new_stream(out);
        let packed = files.iter().try_for_each(|file| pack(file, &mut zip));
        // A writer that is dropped ends its zip as if it were whole, so the failure goes first.
        match packed {
            Ok(()) => drop(zip.finish().map(|mut out| out.flush())),
            Err(error) => drop(sender.blocking_send(Err(error))),
        }
    });
    streamed(futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)))
}

fn pack(file: &StoredFile, zip: &mut zip::ZipWriter<impl Write + Seek>) -> io::Result<()> {
    let options = SimpleFileOptions::default().large_file(file.size > i32::MAX as u64);
    zip.start_file(&file.name, options)?;
    io::copy(&mut File::open(&file.path)?, zip).map(drop)
}

fn streamed(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Body {
    StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()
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
