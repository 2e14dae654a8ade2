//! The SHA-256 of an input, by which results say what went in.

use std::io::{self, Read};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use sha2::{Digest, Sha256};

use crate::error::Result;

/// Hashes what is read through it, on another thread, so that parsing does not wait.
pub struct Hashed<R> {
    source: R,
    pieces: SyncSender<Vec<u8>>,
    hasher: JoinHandle<Sha256>,
}

/// Gives the hash in hexadecimal, as `sha256sum` prints it.
pub fn sha256(source: impl Read) -> Result<String> {
    Hashed::new(source).finish()
}

impl<R: Read> Hashed<R> {
    pub fn new(source: R) -> Self {
        let (pieces, received) = mpsc::sync_channel::<Vec<u8>>(32);
        let hasher =
            thread::spawn(|| received.into_iter().fold(Sha256::new(), Digest::chain_update));
        Self { source, pieces, hasher }
    }

    /// Gives the hash of the whole input, including any bytes that were left unread.
    pub fn finish(mut self) -> Result<String> {
        io::copy(&mut io::BufReader::with_capacity(1 << 16, &mut self), &mut io::sink())?;
        drop(self.pieces);
        let hash = self.hasher.join().expect("no panic in a hash").finalize();
        Ok(hash.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.pieces.send(buffer[..count].to_vec()).map_err(io::Error::other)?;
        Ok(count)
    }
}
