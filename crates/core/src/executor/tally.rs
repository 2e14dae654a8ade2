//! Progress over all units, in all processes.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use crate::comm::Comm;
use crate::control::Control;
use crate::error::{Code, Error, Result, counted};

pub struct Tally<'a> {
    control: &'a Control,
    total: usize,
    /// The number of units that an earlier attempt finished.
    resumed: usize,
    /// The end of the progress message, such as "30 runs done, on 2 threads".
    words: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    started: usize,
    /// The controls of the units under way, keyed by the order in which they started.
    running: BTreeMap<usize, Control>,
    others: Count,
}

#[derive(Clone, Copy, Default)]
struct Count {
    finished: f64,
    /// The sum of the fractions done of the units that are under way.
    partial: f64,
}

impl<'a> Tally<'a> {
    pub fn new(
        control: &'a Control,
        [one, several]: [&str; 2],
        total: usize,
        resumed: usize,
        processes: usize,
    ) -> Self {
        let noun = if total == 1 { one } else { several };
        let among =
            if processes > 1 { format!("{processes} processes of ") } else { String::new() };
        let threads = counted(rayon::current_num_threads(), "thread");
        let words = format!("{total} {noun} done, on {among}{threads}");
        Self { control, total, resumed, words, state: Mutex::default() }
    }

    /// Does `work`, and reports on it from time to time.
    pub fn watch<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.report()?;
        // The units notice a cancelling themselves.
        let report = || self.report().unwrap_or_default();
        let done = self.control.watched(|_| report(), work)?;
        report();
        Ok(done)
    }

    /// Does one unit, which gets a control of its own.
    pub fn count<T>(&self, unit: impl FnOnce(Control) -> Result<T>) -> Result<T> {
        self.control.begin_unit()?;
        let control = self.control.silent();
        let mut state = self.state();
        let number = state.started;
        state.started += 1;
        state.running.insert(number, control.clone());
        drop(state);
        let done = unit(control)?;
        self.state().running.remove(&number);
        Ok(done)
    }

    /// Does this process's `units`, and trades counts with the others until all have done theirs.
    ///
    /// A unit's refusal is for the user, so it must reach the first process. It stops everyone's
    /// units, and is given back. Any other failure ends this process, and so the others.
    pub fn alongside(
        &self,
        comm: &dyn Comm,
        units: impl FnOnce() -> Result<()> + Send,
    ) -> Result<Option<Error>> {
        if comm.processes() == 1 {
            return units().map(|()| None);
        }
        std::thread::scope(|scope| {
            let mut working = Some(scope.spawn(units));
            let mut refusal = None;
            let mut is_stopping = false;
            loop {
                if let Some(ended) = working.take_if(|thread| thread.is_finished()) {
                    match ended.join().expect("no panic in a unit") {
                        Err(_) if is_stopping => {}
                        Err(error) if error.is_refusal() && error.code != Code::Cancelled => {
                            refusal = Some(error)
                        }
                        other => other?,
                    }
                }
                let local = self.state().local_count();
                let [is_working, has_refusal] =
                    [working.is_some(), refusal.is_some()].map(f64::from);
                let mut sums = [local.finished, local.partial, is_working, has_refusal];
                comm.barrier();
                comm.sum(&mut sums);
                let [finished, partial, still_working, refusals] = sums;
                self.state().others =
                    Count { finished: finished - local.finished, partial: partial - local.partial };
                if still_working == 0.0 {
                    return Ok(refusal);
                }
                is_stopping = refusals > 0.0;
                if is_stopping {
                    self.control.cancel_flag().store(true, Ordering::Relaxed);
                } else {
                    self.control.check()?;
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        })
    }

    /// Reports the fraction of this attempt's work that is done, so that its pace gives the time
    /// left.
    fn report(&self) -> Result<()> {
        let state = self.state();
        let local = state.local_count();
        let finished = local.finished + state.others.finished;
        let partial = local.partial + state.others.partial;
        let fraction = (finished + partial) / (self.total - self.resumed).max(1) as f64;
        let done = self.resumed + finished as usize;
        self.control.report(fraction, format!("{done} of {}", self.words))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic in a unit")
    }
}

impl State {
    fn local_count(&self) -> Count {
        Count {
            finished: (self.started - self.running.len()) as f64,
            partial: self.running.values().map(Control::fraction).sum(),
        }
    }
}
