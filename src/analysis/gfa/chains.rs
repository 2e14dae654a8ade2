//! Spreads the chains over processes and threads. Each has its own random stream and one thread,
//! so the spread changes no digit.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::SAMPLING;
use crate::analysis::team::Order;
use crate::analysis::{Sharing, Team, Work};
use crate::control::Control;
use crate::error::{Result, counted};
use crate::method::gfa::{Chain, Settings, Side, sample};

pub struct Sampled {
    pub chains: Vec<Chain>,
    pub seconds: f64,
}

/// All that a process needs to run its chains.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChainsOrder {
    sides: Vec<Side>,
    settings: Settings,
    chains: usize,
}

pub fn sample_all(work: &mut Work, sides: &[Side], settings: &Settings) -> Result<Sampled> {
    let (team, chains, start) = (work.team, work.options.value("chains"), Instant::now());
    let (processes, threads) = (team.processes(), team.threads());
    let among = if processes > 1 { format!(" in {processes} processes") } else { String::new() };
    let how = format!(
        "{} had {}{among}; a chain uses one.",
        counted(chains, "chain"),
        counted(threads, "thread")
    );
    work.sharing = Some(Sharing { processes, threads, how });
    let order =
        || Order::Chains(ChainsOrder { sides: sides.to_vec(), settings: settings.clone(), chains });
    let control = work.control.part(0.0, SAMPLING);
    let chains = team.together(order, || own_chains(sides, settings, chains, team, &control))?;
    Ok(Sampled { chains, seconds: start.elapsed().as_secs_f64() })
}

impl ChainsOrder {
    pub fn assist(&self, team: &Team, control: &Control) -> Result<()> {
        own_chains(&self.sides, &self.settings, self.chains, team, control).map(drop)
    }
}

/// The first process gets them all. It has the most to do, so its progress stands for everyone's.
fn own_chains(
    sides: &[Side],
    settings: &Settings,
    chains: usize,
    team: &Team,
    control: &Control,
) -> Result<Vec<Chain>> {
    let own: Vec<usize> = (team.comm.index()..chains).step_by(team.processes()).collect();
    let (done, all) = (AtomicUsize::new(0), own.len() * settings.schedule.sweeps);
    let after_sweep = || {
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        control.report(done as f64 / all as f64, format!("{done} of {all} sweeps done"))
    };
    let run = |&number: &usize| Ok((number, sample(sides, settings, number, after_sweep)?));
    let finished: Vec<_> = own.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
    team.comm.barrier();
    let mut finished: Vec<_> = team.comm.collect_on_first(finished).into_iter().flatten().collect();
    finished.sort_by_key(|(number, _)| *number);
    Ok(finished.into_iter().map(|(_, chain)| chain).collect())
}
