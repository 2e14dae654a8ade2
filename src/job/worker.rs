//! `bionmf worker <folder>`: does one job, and reports through its folder.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::abridge::abridge;
use super::folder::{Ending, JobFolder};
use crate::control::{Control, Progress};
use crate::error::{Error, Result};
use crate::executor::{Executor, Team};
use crate::matrix::StoredMatrix;

/// Fails only if it cannot even write the job's ending.
pub fn work(job: &JobFolder, team: &Team) -> Result<()> {
    // A server killed just after starting a worker leaves a job that gets a second one.
    let _alive = job.lock_as_worker()?;
    if job.ending()?.is_some() {
        return Ok(());
    }
    let control = Control::default();
    let start = Instant::now();
    let watcher = |progress: Progress| {
        if job.ending() != Ok(None) || !job.path().exists() {
            std::process::exit(0);
        }
        let message = progress.describe(start.elapsed());
        if let Err(error) = job.write_progress(&Progress { message, ..progress }) {
            eprintln!("progress could not be written: {error}");
        }
    };
    let outcome = control
        .watched(watcher, || catch_unwind(AssertUnwindSafe(|| analyse(job, team, &control))));
    let panicked =
        |_| Err(Error::internal("a bug in bioNMF stopped the job; its worker.log has the details"));
    let ending = match outcome.unwrap_or_else(panicked) {
        Ok(answer) => Ending::Finished { answer },
        Err(error) => {
            // First, since the disk may be too full for the ending.
            job.discard_all()?;
            Ending::Failed(error)
        }
    };
    job.end(ending)?;
    job.discard_saved()
}

fn analyse(job: &JobFolder, team: &Team, control: &Control) -> Result<String> {
    let request = job.request()?;
    let analysis = request.analysis()?;
    // A job queued before an upgrade lacks the options that came with it.
    let mut arguments = analysis.parse(&request.options.given())?;
    job.attach_inputs(&mut arguments)?;
    let matrix = StoredMatrix::open(&job.matrix())?;
    let executor = Executor { team, saved: Some(&job.saved()) };
    let (summary, report) =
        analysis.plan(&matrix, &arguments)?.execute(&job.new_draft()?, executor, control)?;
    let summary = abridge(summary);
    job.publish_draft(&summary, &report)?;
    Ok(summary.answer)
}
