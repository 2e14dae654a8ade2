//! `bionmf helper`: a short-lived process that does what could take the server's memory.
//!
//! Its standard input is a line with an [`Order`], and then any upload. It prints a `Result` as
//! JSON, or exits with one of the two statuses below.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::exit;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use signal_hook::consts::SIGXFSZ;

use super::headings::SheetColumns;
use crate::control::Control;
use crate::error::Result;
use crate::format::{Importer, ReadOptions};
use crate::job::JobFolder;
use crate::machine::{Expendable, hold_memory_to};
use crate::matrix::StoredMatrix;
use crate::options::Given;
use crate::preprocess::Overview;

pub(super) const OUT_OF_MEMORY: i32 = 3;
pub(super) const OUT_OF_ROOM: i32 = 4;
const LONGEST_REHEARSAL: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Stores the upload as a matrix, in a file that exists.
    Read {
        name: Option<String>,
        options: Given,
        max_unpacked_bytes: u64,
        scratch: PathBuf,
        destination: PathBuf,
    },
    /// Takes what the job in `folder` needs of other `jobs`, plans it, and gives its `Needs`.
    Check { folder: PathBuf, jobs: PathBuf, scratch: PathBuf },
    /// Begins the job in `folder`, which has been checked, to see whether it is refused.
    Rehearse { folder: PathBuf, scratch: PathBuf },
    /// Gives an `Overview` of a stored matrix.
    Overview { matrix: PathBuf },
    /// Gives the `SheetColumns` of a stored matrix, its attached `sheet` and its `original` file.
    Columns { matrix: PathBuf, sheet: Option<PathBuf>, original: Option<PathBuf> },
}

/// No file that it writes may grow past `file_bytes`.
pub fn help(memory_bytes: u64, file_bytes: Option<u64>) -> Result<()> {
    Expendable::First.volunteer();
    hold_memory_to(memory_bytes, || exit(OUT_OF_MEMORY));
    let inherited = getrlimit(Resource::Fsize);
    if file_bytes.is_some_and(|bytes| inherited.current.is_none_or(|limit| bytes < limit)) {
        let limit = Rlimit { current: file_bytes, ..inherited };
        setrlimit(Resource::Fsize, limit).map_err(io::Error::from)?;
        let always = Arc::new(AtomicBool::new(true));
        signal_hook::flag::register_conditional_shutdown(SIGXFSZ, OUT_OF_ROOM, always)?;
    }
    let mut input = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
    let mut line = String::new();
    input.read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    Ok(serde_json::to_writer(io::stdout(), &order.carry_out(input))?)
}

impl Order {
    fn carry_out(self, upload: impl Read) -> Result<Value> {
        match self {
            Order::Read { name, options, max_unpacked_bytes, scratch, destination } => {
                let options = ReadOptions::declare().parse(&options)?;
                let importer = Importer { options, max_unpacked_bytes, ..Importer::new(&scratch) };
                let file =
                    File::options().read(true).write(true).truncate(true).open(destination)?;
                importer.stream(upload, name.as_deref(), file)?;
                Ok(Value::Null)
            }
            Order::Overview { matrix } => Ok(json!(Overview::of(&StoredMatrix::open(&matrix)?)?)),
            Order::Columns { matrix, sheet, original } => {
                Ok(json!(SheetColumns::of(&matrix, sheet.as_deref(), original.as_deref())?))
            }
            Order::Check { folder, jobs, scratch } => {
                let job = JobFolder::at(folder);
                job.take_awaited(&jobs, &scratch)?;
                let (analysis, matrix, arguments) = job.open()?;
                let planned = analysis.plan(&matrix, &arguments)?;
                planned.check_gene_sets()?;
                Ok(json!(planned.needs()))
            }
            Order::Rehearse { folder, scratch } => {
                let control = Control::rehearsal();
                let cancelled = control.cancel_flag();
                thread::spawn(move || {
                    thread::sleep(LONGEST_REHEARSAL);
                    cancelled.store(true, Ordering::Relaxed);
                });
                let (analysis, matrix, arguments) = JobFolder::at(folder).open()?;
                analysis.plan(&matrix, &arguments)?.rehearse(&scratch, &control)?;
                Ok(Value::Null)
            }
        }
    }
}
