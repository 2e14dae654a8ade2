//! `sbatch`, `squeue` and `scancel`. None needs an accounting database.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// One `squeue` serves all jobs for this long, to spare the controller.
const FRESH: Duration = Duration::from_secs(3);

/// What a command said was wrong.
pub type CommandResult<T> = Result<T, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub id: u64,
    pub name: String,
    pub state: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Listing(Mutex<Option<(Instant, Jobs)>>);

type Jobs = CommandResult<Arc<[Listed]>>;

impl Listing {
    /// This user's jobs as of some time after `since`. Slurm forgets an ended one after minutes.
    pub fn after(&self, since: Instant) -> Jobs {
        let mut last = self.0.lock().expect("no panic while listing");
        last.take_if(|(asked, _)| *asked < since || asked.elapsed() > FRESH);
        last.get_or_insert_with(|| (Instant::now(), squeue())).1.clone()
    }
}

pub fn sbatch(command: &mut Command) -> CommandResult<u64> {
    let printed = output(command)?;
    // With --parsable: the id, and perhaps a semicolon and the cluster.
    let id = printed.lines().last().and_then(|line| line.split(';').next()?.trim().parse().ok());
    id.ok_or_else(|| format!("sbatch printed no job id, but: {printed}"))
}

pub fn scancel(id: u64) -> CommandResult<()> {
    output(without_filters("scancel").arg(id.to_string())).map(drop)
}

fn squeue() -> Jobs {
    let flags = ["--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%j|%r"];
    Ok(output(without_filters("squeue").args(flags))?.lines().filter_map(parse).collect())
}

fn parse(line: &str) -> Option<Listed> {
    let [id, state, name, reason] = line.splitn(4, '|').collect::<Vec<_>>()[..] else {
        return None;
    };
    let id = id.parse().ok()?;
    Some(Listed { id, name: name.into(), state: state.into(), reason: reason.into() })
}

/// Variables such as SQUEUE_PARTITION would hide our jobs.
fn without_filters(program: &str) -> Command {
    let mut command = Command::new(program);
    let prefix = format!("{}_", program.to_uppercase());
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with(&prefix) {
            command.env_remove(name);
        }
    }
    command
}

fn output(command: &mut Command) -> CommandResult<String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("{program} cannot be run: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr).replace('\n', "; "))
    }
}
