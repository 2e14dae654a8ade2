//! Progress and cancelling: the link between running work and whoever watches it.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The share of the work that is done, from 0 to 1. It never goes back.
    pub fraction: f64,
    pub message: String,
    /// How long a job has run, over all its attempts. Only its worker counts this.
    #[serde(default)]
    pub seconds: f64,
}

/// A handle on one part of the work, which reports its progress from 0 to 1.
#[derive(Clone)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    progress: Arc<Mutex<Progress>>,
    start: f64,
    length: f64,
    is_rehearsal: bool,
}

impl Default for Control {
    fn default() -> Self {
        let (cancelled, progress) = Default::default();
        Self { cancelled, progress, start: 0.0, length: 1.0, is_rehearsal: false }
    }
}

impl Control {
    /// Makes a control that cancels the work when its first unit is about to begin.
    pub fn rehearsal() -> Self {
        Self { is_rehearsal: true, ..Self::default() }
    }

    pub fn begin_unit(&self) -> Result<()> {
        if self.is_rehearsal {
            self.cancelled.store(true, Ordering::Relaxed);
        }
        self.check()
    }

    pub fn part(&self, from: f64, to: f64) -> Self {
        let (start, length) = (self.start + from * self.length, (to - from) * self.length);
        Self { start, length, ..self.clone() }
    }

    /// Gives a control that reports nothing, for work whose caller reports. It can still be
    /// cancelled.
    pub fn silent(&self) -> Self {
        Self { cancelled: self.cancel_flag(), ..Self::default() }
    }

    /// Fails once the work is cancelled, so each report is also a place to stop.
    pub fn report(&self, fraction: f64, message: impl Into<String>) -> Result<()> {
        self.progress().message = message.into();
        self.advance(fraction)
    }

    /// Reports a new fraction and keeps the message. It fails once the work is cancelled.
    pub fn advance(&self, fraction: f64) -> Result<()> {
        let mut progress = self.progress();
        progress.fraction = progress.fraction.max(self.start + fraction.min(1.0) * self.length);
        self.check()
    }

    /// Gives the share of the whole work that is done.
    pub fn fraction(&self) -> f64 {
        self.progress().fraction
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(Code::Cancelled, "cancelled"));
        }
        Ok(())
    }

    /// Gives the flag that cancels the work when it is set, which a signal handler may do.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.cancelled)
    }

    /// Does `work`, while another thread shows its progress to `watcher` five times a second.
    pub fn watched<T>(
        &self,
        mut watcher: impl FnMut(Progress) + Send,
        work: impl FnOnce() -> T,
    ) -> T {
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let pause = Duration::from_millis(200);
                while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let progress = self.progress().clone();
                    watcher(progress);
                }
            });
            work()
        })
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().expect("no panic while reporting")
    }
}

/// A reader that fails once the work is cancelled.
pub struct Cancellable<'a, R>(pub R, pub &'a Control);

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check()?;
        self.0.read(buffer)
    }
}

impl Progress {
    /// Gives the message, with the time left once enough is done to guess it.
    pub fn describe(&self, elapsed: Duration) -> String {
        if self.fraction < 0.02 || self.fraction >= 1.0 {
            return self.message.clone();
        }
        let seconds = (elapsed.as_secs_f64() * (1.0 / self.fraction - 1.0)).ceil() as u64;
        let rounded = if seconds > 600 { seconds / 60 * 60 } else { seconds };
        let left = humantime::format_duration(Duration::from_secs(rounded));
        format!("{}, about {left} left", self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_report_within_their_range_and_never_go_back() {
        let whole = Control::default();
        whole.part(0.5, 1.0).part(0.0, 0.5).report(0.5, "a").unwrap();
        whole.report(0.1, "b").unwrap();
        assert_eq!(whole.fraction(), 0.625);
    }

    #[test]
    fn time_left_follows_the_pace_so_far() {
        let progress = Progress { fraction: 0.25, message: "fitting".into(), seconds: 0.0 };
        assert_eq!(progress.describe(Duration::from_secs(30)), "fitting, about 1m 30s left");
    }
}
