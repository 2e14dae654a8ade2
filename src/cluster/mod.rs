//! Whether this process is one of several, and joining the others if so.

#[cfg(feature = "mpi")]
mod mpi;

use crate::comm::{Alone, Comm};
use crate::error::{Code, Error, Result};

pub const HAS_MPI: bool = cfg!(feature = "mpi");

/// MPI is started only under a launcher, so a plain run needs no MPI daemon.
pub fn join() -> Result<Box<dyn Comm>> {
    let variable = |name: &str| std::env::var(name).ok()?.parse::<usize>().ok();
    // These are set by Open MPI; by MPICH, Intel MPI and srun's pmi2; and by srun's pmix.
    let launched = variable("OMPI_COMM_WORLD_SIZE")
        .or_else(|| variable("PMI_SIZE"))
        .or_else(|| variable("PMIX_RANK").and(variable("SLURM_STEP_NUM_TASKS")));
    if launched.is_none()
        && let Some(tasks @ 2..) = variable("SLURM_STEP_NUM_TASKS")
        // A task's own script may well run a job of its own.
        && variable("SLURM_TASK_PID").is_none_or(|task| task == std::process::id() as usize)
    {
        let message = format!(
            "srun started {tasks} processes that know nothing of each other; give it --mpi=pmix \
             or --mpi=pmi2, whichever `srun --mpi=list` shows, or start one task"
        );
        return Err(Error::new(Code::BadRequest, message));
    }
    let Some(processes) = launched.filter(|&processes| processes > 1) else {
        return Ok(Box::new(Alone));
    };
    #[cfg(feature = "mpi")]
    let why = match mpi::World::start() {
        Some(world) if world.processes() == processes => return Ok(Box::new(world)),
        _ => "MPI does not join them; use the launcher of the MPI that bionmf was built with",
    };
    #[cfg(not(feature = "mpi"))]
    let why = "this bionmf was built without MPI; build it with `cargo build --release --features mpi`, \
               or start it once and let it use threads";
    Err(Error::new(Code::BadRequest, format!("{processes} processes were started, but {why}")))
}
