//! Progress over all of a survey's runs, in all its processes.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::stop::ITERATIONS_PER_CHECK;
use super::{Fit, Plan};
use crate::comm::Comm;
use crate::control::Control;
use crate::error::{Result, counted};

/// An unfinished run counts by its share of the iteration limit.
pub struct Tally<'a> {
    control: &'a Control,
    total_runs: usize,
    /// By an earlier attempt.
    resumed: usize,
    max_iterations: usize,
    /// "2 threads"
    workers: String,
    done: Mutex<Done>,
}

/// Finished runs, and the iterations of those under way.
#[derive(Default)]
struct Done {
    own: [usize; 2],
    others: [usize; 2],
}

impl<'a> Tally<'a> {
    pub fn new(control: &'a Control, plan: &Plan, processes: usize, resumed: usize) -> Self {
        let threads = counted(rayon::current_num_threads(), "thread");
        Self {
            control,
            resumed,
            total_runs: plan.ranks.clone().count() * plan.runs,
            max_iterations: plan.settings.stop.max_iterations,
            workers: if processes > 1 {
                format!("{processes} processes of {threads}")
            } else {
                threads
            },
            done: Mutex::default(),
        }
    }

    pub fn follow(
        &self,
        run: impl FnOnce(&mut dyn FnMut(usize) -> Result<()>) -> Result<Fit>,
    ) -> Result<Fit> {
        let mut told = 0;
        let fit = run(&mut |iterations| {
            if iterations % ITERATIONS_PER_CHECK != 0 {
                return self.control.check();
            }
            told = iterations;
            self.update(|done| done.own[1] += ITERATIONS_PER_CHECK)
        })?;
        self.update(|done| done.own = [done.own[0] + 1, done.own[1] - told])?;
        Ok(fit)
    }

    /// Does this process's `runs`, and trades counts with the others until all have done theirs.
    pub fn alongside(
        &self,
        comm: &dyn Comm,
        runs: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        if comm.processes() == 1 {
            return runs();
        }
        std::thread::scope(|scope| {
            let mut working = Some(scope.spawn(runs));
            loop {
                if let Some(ended) = working.take_if(|thread| thread.is_finished()) {
                    ended.join().expect("no panic in a run")?;
                }
                let own = self.done().own;
                let mut sums =
                    [own[0], own[1], usize::from(working.is_some())].map(|count| count as f64);
                comm.barrier();
                comm.sum(&mut sums);
                self.update(|done| done.others = [0, 1].map(|at| sums[at] as usize - own[at]))?;
                if sums[2] == 0.0 {
                    return Ok(());
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        })
    }

    fn update(&self, change: impl FnOnce(&mut Done)) -> Result<()> {
        let mut done = self.done();
        change(&mut done);
        let [runs, iterations] = [0, 1].map(|at| done.own[at] + done.others[at]);
        let share = iterations as f64 / self.max_iterations as f64;
        let message = format!(
            "{} of {} done, on {}",
            self.resumed + runs,
            counted(self.total_runs, "run"),
            self.workers
        );
        // Of this attempt's work, so that its pace gives the time left.
        self.control
            .report((runs as f64 + share) / (self.total_runs - self.resumed).max(1) as f64, message)
    }

    fn done(&self) -> MutexGuard<'_, Done> {
        self.done.lock().expect("no panic in a survey")
    }
}
