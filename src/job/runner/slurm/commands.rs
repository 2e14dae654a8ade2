//! `sbatch`, `squeue` and `scancel`. None needs an accounting database.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::job::runner::log::without_paths;

/// One `squeue` serves all jobs for this long, to spare the controller.
const FRESH: Duration = Duration::from_secs(3);

/// Words of the errors that waiting mends, in lower case, from Slurm's `slurm_errno.c`. A site's
/// plugins can refuse a job in any words, so the lasting errors cannot be listed.
const PASSING_ERRORS: &[&str] = &[
    // The controller or its database is down, restarting or busy.
    "unable to contact slurm controller",
    "unable to connect to database",
    "communication connection failure",
    "message send failure",
    "message receive failure",
    "unexpected message received",
    "zero bytes were transmitted",
    "connection refused",
    "connection reset",
    "timed out",
    "standby mode",
    "rate limit exceeded",
    "temporarily",
    "try again",
    "error writing script",
    // Munge is down, or a clock is wrong.
    "authentication credential",
    "protocol authentication error",
    // Too many jobs are in the queue, as with AssocMaxSubmitJobLimit or QOSGrpSubmitJobsLimit.
    "submitjob",
    "maxjobcount",
    // The cluster is under maintenance.
    "inactive or drain",
    "down, drained or reserved",
    "not available now",
    "submissions disabled",
];

/// What a command said was wrong.
pub type CommandResult<T> = Result<T, String>;

/// A cluster's name, or None for the local cluster.
pub type Cluster = Option<String>;

/// A job as Slurm knows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub id: u64,
    pub cluster: Cluster,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub id: u64,
    pub name: String,
    pub state: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Listing(Mutex<HashMap<Cluster, (Instant, Jobs)>>);

type Jobs = CommandResult<Arc<[Listed]>>;

impl Listing {
    /// This user's jobs as of some time after `since`. Slurm forgets an ended one after minutes.
    pub fn after(&self, since: Instant, cluster: &Cluster) -> Jobs {
        let mut last = self.0.lock().expect("no panic while listing");
        last.retain(|_, (asked, _)| *asked >= since && asked.elapsed() <= FRESH);
        last.entry(cluster.clone()).or_insert_with(|| (Instant::now(), squeue(cluster))).1.clone()
    }
}

pub fn sbatch(command: &mut Command) -> CommandResult<Ticket> {
    let printed = output(command)?;
    // With --parsable: the id, and perhaps a semicolon and the cluster.
    let mut parts = printed.lines().last().unwrap_or("").split(';').map(str::trim);
    let id = parts.next().and_then(|id| id.parse().ok());
    let id = id.ok_or_else(|| format!("sbatch printed no job id, but: {printed}"))?;
    Ok(Ticket { id, cluster: parts.next().map(str::to_owned) })
}

pub fn is_passing(error: &str) -> bool {
    let error = error.to_lowercase();
    PASSING_ERRORS.iter().any(|words| error.contains(words))
}

/// Lists the clusters that `sbatch` may choose from, given its flags.
pub fn clusters_of(flags: &[String]) -> Vec<Cluster> {
    let mut named = ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"].iter().flat_map(std::env::var).next();
    for (at, flag) in flags.iter().enumerate() {
        let rest =
            ["--clusters", "--cluster", "-M"].iter().find_map(|name| flag.strip_prefix(name));
        match rest {
            Some("") => named = flags.get(at + 1).cloned(),
            Some(rest) if !rest.starts_with('-') => named = Some(rest.replacen('=', "", 1)),
            _ => {}
        }
    }
    named.map_or(vec![None], |names| names.split(',').map(|name| Some(name.into())).collect())
}

/// The name guards against another cluster's job of the same id.
pub fn scancel(ticket: &Ticket, name: &str) -> CommandResult<()> {
    let mut command = addressed("scancel", &ticket.cluster);
    output(command.arg(format!("--name={name}")).arg(ticket.id.to_string())).map(drop)
}

fn squeue(cluster: &Cluster) -> Jobs {
    let flags = ["--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%j|%r"];
    Ok(output(addressed("squeue", cluster).args(flags))?.lines().filter_map(parse).collect())
}

fn parse(line: &str) -> Option<Listed> {
    let [id, state, name, reason] = line.splitn(4, '|').collect::<Vec<_>>()[..] else {
        return None;
    };
    let id = id.parse().ok()?;
    Some(Listed { id, name: name.into(), state: state.into(), reason: reason.into() })
}

/// Makes a command without variables such as SQUEUE_PARTITION, which would hide our jobs.
fn addressed(program: &str, cluster: &Cluster) -> Command {
    let mut command = Command::new(program);
    command.args(cluster.iter().map(|name| format!("--clusters={name}")));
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
        Err(without_paths(&text(&output.stderr).replace('\n', "; ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_that_waiting_mends_are_passing() {
        let passing = [
            "Unable to contact slurm controller (connect failure)",
            "Socket timed out on send/recv operation",
            "Invalid authentication credential",
            "AssocMaxSubmitJobLimit; Job violates accounting/QOS policy (job submit limit, user's \
             size and/or time limits)",
            "Required partition not available (inactive or drain)",
        ];
        let lasting = [
            "Invalid account or account/partition combination specified",
            "QOSMaxWallDurationPerJobLimit; Job violates accounting/QOS policy",
            "Requested node configuration is not available",
            "sbatch: unrecognized option '--quick'",
            "No partition specified or system default partition",
            "Access/permission denied",
            "Access denied to requested reservation",
            "QOSMinGRES; Job violates accounting/QOS policy (job submit limit, user's size and/or \
             time limits)",
        ];
        assert_eq!((passing.map(is_passing), lasting.map(is_passing)), ([true; 5], [false; 8]));
    }

    #[test]
    fn clusters_are_read_from_any_spelling_of_the_flag() {
        for flags in ["--clusters=a,b", "--clusters a,b --cluster-constraint=x", "-Ma,b", "-M a,b"]
        {
            let clusters = clusters_of(&Vec::from_iter(flags.split(' ').map(String::from)));
            assert_eq!(clusters, ["a", "b"].map(|name| Some(name.to_owned())), "{flags}");
        }
    }
}
