//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::control::Control;
use crate::control::Progress;
use crate::error::Result;

const STEPS: u64 = 1000;

/// A server's own messages already say how long is left.
fn on_stderr(adds_time_left: bool) -> impl FnMut(Progress) + Send {
    let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {wide_msg}")
        .expect("a valid template");
    let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
    let start = Instant::now();
    let mut next_line = Duration::from_millis(500);
    move |progress| {
        let elapsed = start.elapsed();
        let message = if adds_time_left { progress.describe(elapsed) } else { progress.message };
        if !bar.is_hidden() {
            bar.set_position((progress.fraction * STEPS as f64) as u64);
            bar.set_message(message);
        } else if elapsed >= next_line {
            next_line = elapsed + elapsed.min(Duration::from_secs(60));
            eprintln!("{:3.0}% {message}", progress.fraction * 100.0);
        }
    }
}

/// Shows the progress of `work`, which Ctrl-C cancels.
pub fn watched<T>(adds_time_left: bool, work: impl FnOnce(&Control) -> Result<T>) -> Result<T> {
    let control = Control::default();
    for signal in [SIGINT, SIGTERM] {
        // The first signal lets the work tidy up; a second ends it at once.
        signal_hook::flag::register_conditional_default(signal, control.cancel_flag())?;
        signal_hook::flag::register(signal, control.cancel_flag())?;
    }
    control.watched(on_stderr(adds_time_left), || work(&control))
}
