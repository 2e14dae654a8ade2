//! Starts helper processes, so that no upload or launch can take the server's memory.
//!
//! A few run at once, each with a small share of the limit. Work that outgrows that is done again
//! with the whole limit, one piece at a time.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGABRT, SIGKILL};

use super::gate::Gate;
use super::helper::{OUT_OF_MEMORY, OUT_OF_ROOM, Order};
use crate::error::{Error, Result};
use crate::job::{Disk, Room, ScratchFile};

/// This many helpers may read uploads, and as many may check launches. Together they take no more
/// than the limit.
const PLACES: usize = 4;
/// A stored matrix is seldom larger than this many times its packed file, plus `USUAL_EXTRA_BYTES`.
const USUAL_GROWTH: u64 = 64;
const USUAL_EXTRA_BYTES: u64 = 16 << 20;
/// A rehearsal may write files of this size, so that it cannot take the disk from real jobs.
const REHEARSAL_FILE_BYTES: u64 = 256 << 20;

pub struct Helpers {
    disk: Arc<Disk>,
    memory_bytes: u64,
    uploads: Arc<Gate>,
    launches: Arc<Gate>,
    large: Arc<Gate>,
}

enum Reply<T> {
    Done(Result<T>),
    OutOfMemory,
    OutOfRoom,
}

impl Helpers {
    pub fn new(disk: Arc<Disk>, memory_bytes: u64) -> Self {
        let [uploads, launches, large] = [PLACES, PLACES, 1].map(Gate::new);
        Self { disk, memory_bytes, uploads, launches, large }
    }

    /// Gives the room in which the matrix was stored.
    pub(super) fn read(&self, user: &str, order: &Order, upload: impl Read) -> Result<Room> {
        let input = self.input(order, upload)?;
        let usual = USUAL_GROWTH * input.file().metadata()?.len() + USUAL_EXTRA_BYTES;
        let mut room = self.disk.room();
        for (most, parts) in [(usual, 2), (u64::MAX, 1)] {
            let file_bytes = || Some(room.take_share(most, parts));
            match self.run(&self.uploads, user, &input, file_bytes)? {
                Reply::Done(done) => return done.map(|()| room),
                Reply::OutOfMemory => {
                    return Err(self.too_costly("reading the file", "save it as plain text"));
                }
                Reply::OutOfRoom => {}
            }
        }
        Err(self.disk.at_limit())
    }

    /// Carries out an order that stores no upload.
    pub(super) fn check<T: DeserializeOwned>(&self, user: &str, order: &Order) -> Result<T> {
        let input = self.input(order, io::empty())?;
        match self.run(&self.launches, user, &input, || None)? {
            Reply::Done(done) => done,
            Reply::OutOfMemory | Reply::OutOfRoom => {
                Err(self.too_costly("checking the job", "take fewer or smaller inputs"))
            }
        }
    }

    /// Gives an order's refusal, if a helper reaches one within its small share of memory and disk.
    pub(super) fn rehearse(&self, user: &str, order: &Order) -> Result<()> {
        let input = self.input(order, io::empty())?;
        let _pass = self.launches.enter(user);
        let mut room = self.disk.room();
        let file_bytes = room.take_share(REHEARSAL_FILE_BYTES, 2 * PLACES as u64);
        match run_once(&input, self.share(), Some(file_bytes))? {
            Reply::<()>::Done(Err(error)) if error.is_refusal() => Err(error),
            _ => Ok(()),
        }
    }

    fn share(&self) -> u64 {
        self.memory_bytes / (2 * PLACES as u64)
    }

    /// Puts all of the input on disk before a helper starts, so that a slow client holds no place.
    fn input(&self, order: &Order, mut upload: impl Read) -> Result<ScratchFile> {
        let mut input = BufWriter::with_capacity(1 << 17, self.disk.scratch_file()?);
        writeln!(input, "{}", serde_json::to_string(order)?)?;
        io::copy(&mut upload, &mut input)?;
        Ok(input.into_inner().map_err(|error| error.into_error())?)
    }

    fn run<T: DeserializeOwned>(
        &self,
        gate: &Arc<Gate>,
        user: &str,
        input: &ScratchFile,
        mut file_bytes: impl FnMut() -> Option<u64>,
    ) -> Result<Reply<T>> {
        for (gate, memory_bytes) in [(gate, self.share()), (&self.large, self.memory_bytes)] {
            let _pass = gate.enter(user);
            match run_once(input, memory_bytes, file_bytes())? {
                Reply::OutOfMemory => {}
                reply => return Ok(reply),
            }
        }
        Ok(Reply::OutOfMemory)
    }

    fn too_costly(&self, work: &str, remedy: &str) -> Error {
        Error::past_limit(format!(
            "{work} takes more memory than this server's limit of {} MB (max-reading-memory-mb); \
             {remedy}, or use bionmf run",
            self.memory_bytes / 1_000_000
        ))
    }
}

fn run_once<T: DeserializeOwned>(
    input: &ScratchFile,
    memory_bytes: u64,
    file_bytes: Option<u64>,
) -> Result<Reply<T>> {
    let mut input = input.file().try_clone()?;
    input.rewind()?;
    // On Linux this is the running program, even after an upgrade has replaced its file.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let output = Command::new(program)
        .arg0("bionmf")
        .args(["helper".to_owned(), format!("--memory-bytes={memory_bytes}")])
        .args(file_bytes.map(|bytes| format!("--file-bytes={bytes}")))
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()?;
    Ok(match (output.status.code(), output.status.signal()) {
        (Some(0), _) => Reply::Done(serde_json::from_slice(&output.stdout)?),
        // The kernel kills it, or an allocation that is refused aborts it.
        (Some(OUT_OF_MEMORY), _) | (_, Some(SIGKILL | SIGABRT)) => Reply::OutOfMemory,
        (Some(OUT_OF_ROOM), _) => Reply::OutOfRoom,
        _ => Reply::Done(Err(Error::internal("a bug in bioNMF stopped this request"))),
    })
}
