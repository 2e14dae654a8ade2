//! The settings that say where and how workers run.

use clap::ValueEnum;

use super::flags::count;
use crate::cluster::HAS_MPI;
use crate::error::{Error, Result};
use crate::job::runner::{Local, Runner, Slurm, WorkerCommand};
use crate::job::worker::JobLimits;
use crate::machine;

#[derive(clap::Args)]
#[command(next_help_heading = "Workers")]
pub struct RunnerSettings {
    /// How workers are started: as one process here, under the MPI launcher, or through sbatch
    #[arg(long, value_enum, default_value = "local")]
    runner: RunnerName,
    /// How many jobs run at once, or are in Slurm's hands. By default 1, or 100 with Slurm
    #[arg(long, value_name = "N", value_parser = count())]
    jobs: Option<usize>,
    /// MPI processes for each job. By default the launcher decides, or 1 with Slurm
    #[arg(long, value_name = "N", value_parser = count())]
    processes: Option<usize>,
    /// Threads for each process. By default its share of the cores, or 1 with Slurm
    #[arg(long, value_name = "N", value_parser = count())]
    threads: Option<usize>,
    /// The program that starts MPI processes, such as mpirun or srun
    #[arg(long, value_name = "PROGRAM", default_value = "mpirun")]
    launcher: String,
    /// Its flags, quoted as for a shell, though none is run. By default, for mpirun,
    /// `--bind-to none`
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    launcher_flags: Option<String>,
    /// The Slurm partition
    #[arg(long, value_name = "NAME")]
    slurm_partition: Option<String>,
    /// The Slurm account
    #[arg(long, value_name = "NAME")]
    slurm_account: Option<String>,
    /// Each job's time limit, as sbatch takes it: minutes, or days-hours:minutes:seconds
    #[arg(long, value_name = "TIME")]
    slurm_time: Option<String>,
    /// More flags for sbatch, such as `--mem-per-cpu=4G`
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    slurm_flags: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RunnerName {
    Local,
    Mpi,
    Slurm,
}

impl RunnerSettings {
    pub fn is_local(&self) -> bool {
        self.runner == RunnerName::Local
    }

    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or(if self.runner == RunnerName::Slurm { 100 } else { 1 })
    }

    /// A job's processes, the threads of each, and its memory if that is known here.
    pub fn resources(&self) -> (usize, usize, Option<u64>) {
        let is_local = self.is_local();
        let threads = self.threads.unwrap_or(if is_local { machine::cores() } else { 1 });
        let memory = is_local.then(|| machine::memory_bytes() / self.jobs() as u64);
        (self.processes.unwrap_or(1), threads, memory)
    }

    pub fn runner(&self, limits: JobLimits) -> Result<Box<dyn Runner>> {
        let several = self.processes.is_some_and(|processes| processes > 1);
        if several && self.is_local() {
            let message =
                "`processes` needs `runner` mpi or slurm; the local runner uses `threads`";
            return Err(Error::bad_option("processes", message));
        }
        let of_slurm =
            [&self.slurm_partition, &self.slurm_account, &self.slurm_time, &self.slurm_flags];
        if self.runner != RunnerName::Slurm && of_slurm.iter().any(|setting| setting.is_some()) {
            let message =
                "Slurm's settings need `runner` slurm; without it, jobs would run on this machine";
            return Err(Error::bad_option("runner", message));
        }
        let mut launcher = Vec::new();
        if several || self.runner == RunnerName::Mpi {
            if !HAS_MPI {
                let message = "this bionmf was built without MPI; build it with `cargo build \
                    --release --features mpi`";
                return Err(Error::bad_option("runner", message));
            }
            // Open MPI would tie each of one or two processes to a single core, threads and all.
            let unbound = if self.launcher.ends_with("mpirun") { "--bind-to none" } else { "" };
            launcher.push(self.launcher.clone());
            let flags = self.launcher_flags.as_deref().unwrap_or(unbound);
            launcher.extend(words("launcherFlags", flags)?);
        }
        let usual_threads = (self.runner == RunnerName::Slurm).then_some(1);
        let command = WorkerCommand {
            program: std::env::current_exe()?,
            launcher,
            processes: self.processes,
            limits: JobLimits { threads: self.threads.or(usual_threads), ..limits },
        };
        if self.runner != RunnerName::Slurm {
            return Ok(Box::new(Local(command)));
        }
        let named = [
            ("partition", &self.slurm_partition),
            ("account", &self.slurm_account),
            ("time", &self.slurm_time),
        ];
        let mut flags: Vec<String> = named
            .iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)))
            .collect();
        flags.extend(words("slurmFlags", self.slurm_flags.as_deref().unwrap_or(""))?);
        Ok(Box::new(Slurm::new(command, flags)))
    }
}

fn words(setting: &str, flags: &str) -> Result<Vec<String>> {
    shlex::split(flags).ok_or_else(|| {
        Error::bad_option(setting, format!("`{setting}` has a quotation mark that is not closed"))
    })
}
