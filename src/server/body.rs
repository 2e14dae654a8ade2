//! A request's body as a blocking reader, within the limits of size and patience.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::config::ServerConfig;
use crate::error::{Code, Error, Result};

/// A body that comes slower than this uses up the server's patience.
const LEAST_BYTES_PER_SECOND: u64 = 1000;

pub struct BodyReader {
    body: Incoming,
    chunk: Bytes,
    received: u64,
    limit: u64,
    patience: Duration,
    patience_left: Duration,
}

impl BodyReader {
    pub fn new(body: Incoming, config: &ServerConfig) -> Self {
        let ServerConfig { max_upload_bytes: limit, client_timeout: patience, .. } = *config;
        Self { body, chunk: Bytes::new(), received: 0, limit, patience, patience_left: patience }
    }

    /// Most clients send all before they listen, and would miss an early refusal if the connection
    /// closed under them. One that waits for "100 Continue" must not be asked to go on.
    pub fn discard_rest(mut self, client_waits: bool) {
        if self.body.is_end_stream()
            || self.patience_left.is_zero()
            || client_waits && self.received == 0
        {
            return;
        }
        let discard = async move { while let Some(Ok(_)) = self.body.frame().await {} };
        tokio::spawn(timeout(Duration::from_secs(30), discard));
    }

    /// Receives the next part of the body, and tells whether there is more.
    fn receive(&mut self) -> Result<bool> {
        self.check_size()?;
        let start = Instant::now();
        let next = Handle::current()
            .block_on(async { timeout(self.patience_left, self.body.frame()).await });
        self.patience_left = self.patience_left.saturating_sub(start.elapsed());
        let next = next.map_err(|_| {
            let message = format!(
                "the request fell more than the limit of {} s (client-timeout) behind \
                 {LEAST_BYTES_PER_SECOND} bytes a second",
                self.patience.as_secs()
            );
            Error::new(Code::LimitExceeded, message)
        })?;
        let Some(frame) = next else { return Ok(false) };
        let frame = frame.map_err(|error| {
            Error::new(Code::BadRequest, format!("the request broke off: {error}"))
        })?;
        self.chunk = frame.into_data().unwrap_or_default();
        self.received += self.chunk.len() as u64;
        let earned =
            Duration::from_secs_f64(self.chunk.len() as f64 / LEAST_BYTES_PER_SECOND as f64);
        self.patience_left = self.patience.min(self.patience_left + earned);
        self.check_size().map(|()| true)
    }

    /// Checks the declared length where there is one, so that a large body is refused before it is
    /// read.
    fn check_size(&self) -> Result<()> {
        if self.received.saturating_add(self.body.size_hint().lower()) > self.limit {
            let message = format!(
                "the request is larger than this server's limit of {} MB; its administrator can \
                 raise --max-upload-mb",
                self.limit / 1_000_000
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(())
    }
}

impl Read for BodyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() && self.receive()? {}
        let count = self.chunk.len().min(buffer.len());
        self.chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}
