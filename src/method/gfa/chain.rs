//! One chain: its burn-in and the draws that it saves.

use serde::{Deserialize, Serialize};

use super::data::{Layout, Side};
use super::guide::Guide;
use super::mode::Mode;
use super::posterior::{Draw, sort_by_strength};
use super::random::Random;
use super::sampler::Sampler;
use super::settings::GfaSettings;
use crate::error::{Error, Result};

/// The residual is worked out afresh this often, before rounding adds up in it.
const SWEEPS_PER_REFRESH: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct Chain {
    /// For each mode. The strongest component comes first.
    pub draws: Vec<Vec<Draw>>,
    /// After each sweep, the log-likelihood and the number of components in all modes.
    pub trace: Vec<(f64, usize)>,
}

/// Why a chain did not reach its end.
#[derive(Debug)]
pub enum Halt {
    /// By its caller.
    Stopped(Error),
    Overflow,
    /// So many components remain that the draws would take these bytes, where there is less room.
    NoRoom {
        bytes: u64,
        room: u64,
    },
}

/// Runs the chain of this number. `after_sweep` hears how many are done, and may stop it.
pub fn sample(
    sides: &[Side],
    settings: &GfaSettings,
    number: usize,
    after_sweep: impl Fn(usize) -> Result<()>,
) -> Result<Chain, Halt> {
    let layouts: Vec<Layout> = sides.iter().map(Layout::of).collect();
    let mut sampler = Sampler::start(sides, &layouts, settings, Random::new(settings.seed, number));
    let schedule = settings.schedule;
    let guide = settings.guided.then(|| Guide::new(sides, schedule.burn_in));
    let mut chain = Chain { draws: vec![Vec::new(); sides.len()], trace: Vec::new() };
    for done in 1..=schedule.sweeps {
        let caps = guide.as_ref().and_then(|guide| guide.caps(done));
        let likelihood = sampler.sweep(done == 1, done <= schedule.burn_in, caps);
        if !likelihood.is_finite() {
            return Err(Halt::Overflow);
        }
        if let Some(guide) = &guide {
            guide.act(done, &mut sampler);
        }
        if done.is_multiple_of(SWEEPS_PER_REFRESH) {
            sampler.refresh();
        }
        if done == schedule.burn_in {
            check_room(&sampler.modes, settings)?;
        }
        if schedule.saves(done) {
            for (draws, mode) in chain.draws.iter_mut().zip(&sampler.modes) {
                draws.push(mode.to_draw());
            }
        }
        chain.trace.push((likelihood, sampler.modes.iter().map(|mode| mode.factors.len()).sum()));
        after_sweep(done).map_err(Halt::Stopped)?;
    }
    chain.draws.iter_mut().for_each(|draws| sort_by_strength(draws));
    Ok(chain)
}

/// Only now is the number of components known.
fn check_room(modes: &[Mode], settings: &GfaSettings) -> Result<(), Halt> {
    let values =
        |mode: &Mode| (mode.factors.len() + 2) * (mode.layout.samples + mode.layout.features());
    let bytes = 4 * settings.schedule.saved() * modes.iter().map(values).sum::<usize>();
    if bytes as u64 <= settings.draw_bytes {
        return Ok(());
    }
    Err(Halt::NoRoom { bytes: bytes as u64, room: settings.draw_bytes })
}
