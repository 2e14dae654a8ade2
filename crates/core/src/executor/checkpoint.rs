//! The state of a unit that is under way, so that an interruption does not lose a long one.
//!
//! It is one record, as in a journal, in a file that is replaced whole.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::journal::{read_record, write_record};
use crate::comm::{Alone, Comm};
use crate::error::Result;

/// A unit that ends sooner than this is never saved. The pause then grows with the unit's age.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// An interruption loses about this much work at most, unless saving is slow.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// The pause is at least this many times as long as the last saving, which so costs 5% at most.
const WORK_PER_SAVING: u32 = 20;

/// The saved state of one unit. Processes that share a unit each have one, and call it together.
pub struct Checkpoint<'a> {
    path: Option<PathBuf>,
    comm: &'a dyn Comm,
    began: Instant,
    due: Cell<Instant>,
}

impl<'a> Checkpoint<'a> {
    /// Makes a checkpoint that saves nothing, for work that is never resumed.
    pub fn none() -> Self {
        Self::new(None, &Alone)
    }

    pub(super) fn new(path: Option<PathBuf>, comm: &'a dyn Comm) -> Self {
        let began = Instant::now();
        Self { path, comm, began, due: Cell::new(began + FIRST_PAUSE) }
    }

    /// Gives how many steps an earlier attempt had done, and its state then.
    pub fn load<State: DeserializeOwned>(&self) -> Option<(usize, State)> {
        let file = File::open(self.path.as_ref()?).ok();
        let saved: Option<(usize, State)> =
            file.and_then(|file| read_record(&mut BufReader::new(file)));
        let steps_here = saved.as_ref().map(|(steps, _)| *steps);
        let all_agree = self.comm.exchange(&steps_here).iter().all(|steps| *steps == steps_here);
        saved.filter(|_| all_agree)
    }

    /// Saves `state`, which is all that the next steps depend on, if a saving is due.
    pub fn offer(&self, steps: usize, state: &impl Serialize) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let start = Instant::now();
        if !self.holds_for_any(start >= self.due.get()) {
            return Ok(());
        }
        let draft = path.with_extension("draft");
        write_record(&File::create(&draft)?, &(steps, state))?;
        // None replaces its state before all have written theirs.
        self.comm.barrier();
        fs::rename(draft, path)?;
        let pause = self.began.elapsed().min(LONGEST_PAUSE).max(WORK_PER_SAVING * start.elapsed());
        self.due.set(Instant::now() + pause);
        Ok(())
    }

    pub(super) fn discard(&self) {
        if let Some(path) = &self.path {
            fs::remove_file(path).ok();
        }
    }

    fn holds_for_any(&self, holds_here: bool) -> bool {
        let mut count = [f64::from(holds_here)];
        self.comm.sum(&mut count);
        count[0] > 0.0
    }
}
