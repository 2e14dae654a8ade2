//! One chain: its burn-in and the draws that it saves.

use serde::{Deserialize, Serialize};

use super::axes::{Activity, Evidence};
use super::convergence::{LEAST_DRAWS, MOST_DRIFTING, drifting_share};
use super::data::{Layout, Side};
use super::guide::Guide;
use super::mode::Mode;
use super::posterior::{Component, Draw};
use super::random::Random;
use super::sampler::Sampler;
use super::settings::{GfaSettings, Schedule};
use crate::error::{Error, Result};
use crate::executor::Checkpoint;
use crate::kernel::Isa;
use crate::matrix::largest;
use crate::stats::mean;

/// The residual is worked out afresh this often, before rounding adds up in it.
const SWEEPS_PER_REFRESH: usize = 100;
/// One saved draw in this many adds to the [`Evidence`], since that takes a regression of every
/// view.
const DRAWS_PER_EVIDENCE: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Chain {
    /// The saved draws of each mode.
    pub draws: Vec<Vec<Draw>>,
    /// Where each mode's components are active, if they were rotated. They then have faint loadings
    /// where they are off.
    activity: Vec<Option<Activity>>,
    /// After each sweep, the log-likelihood and the number of components in all modes.
    pub trace: Vec<(f64, usize)>,
    /// The schedule that the chain ended on, which may have been prolonged.
    pub schedule: Schedule,
    /// The share of cells whose fit drifts, if that was checked.
    pub drifting: Option<f64>,
}

/// Why a chain did not reach its end.
#[derive(Debug)]
pub enum Halt {
    /// The caller stopped it.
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
    checkpoint: &Checkpoint,
    after_sweep: impl Fn(usize) -> Result<()>,
) -> Result<Chain, Halt> {
    let layouts: Vec<Layout> = sides.iter().map(|side| Layout::of(side, settings.isa)).collect();
    let mut sampler = Sampler::start(sides, &layouts, settings, Random::new(settings.seed, number));
    let schedule = settings.schedule;
    let guide = settings.guided.then(|| Guide::new(settings.isa, sides, schedule.burn_in));
    let draws = vec![Vec::new(); sides.len()];
    let mut chain = Chain {
        draws,
        activity: vec![None; sides.len()],
        trace: Vec::new(),
        schedule,
        drifting: None,
    };
    let mut evidence: Vec<Evidence> = Vec::new();
    if let Some((_, saved)) = checkpoint.load() {
        let saved_sampler;
        (saved_sampler, chain, evidence) = saved;
        sampler.restore(saved_sampler);
    }
    while chain.trace.len() < chain.schedule.sweeps {
        let done = chain.trace.len() + 1;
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
        if done == chain.schedule.burn_in + 1 && settings.has_dense_groups() {
            evidence = sampler.modes.iter().map(Evidence::new).collect();
        }
        if chain.schedule.saves(done) {
            if chain.draws[0].len().is_multiple_of(DRAWS_PER_EVIDENCE) {
                for (evidence, mode) in evidence.iter_mut().zip(&sampler.modes) {
                    evidence.add(mode);
                }
            }
            for (draws, mode) in chain.draws.iter_mut().zip(&sampler.modes) {
                draws.push(mode.to_draw());
            }
        }
        chain.trace.push((likelihood, sampler.modes.iter().map(|mode| mode.factors.len()).sum()));
        after_sweep(done).map_err(Halt::Stopped)?;
        if done == chain.schedule.sweeps && settings.checks_convergence {
            chain.prolong_if_drifting(settings.isa, sides);
        }
        checkpoint.offer(done, &(sampler.state(), &chain, &evidence)).map_err(Halt::Stopped)?;
    }
    for (mode, evidence) in evidence.iter().enumerate() {
        chain.activity[mode] = evidence.turn(settings.isa, &mut chain.draws[mode]);
    }
    Ok(chain)
}

impl Chain {
    /// Gives the components that are active in some view, for some sample, in most draws. The
    /// largest comes first.
    pub fn components(&self, isa: Isa, mode: usize, side: &Side) -> Vec<Component> {
        let mut all = self.components_at(isa, 0..self.draws[mode][0].parts.len(), mode, side);
        all.retain(|one| one.views().next().is_some() && !one.samples().is_empty());
        all.sort_by(|a, b| b.size(isa).total_cmp(&a.size(isa)));
        all
    }

    /// Gives the components at these places in the draws.
    pub fn components_at(
        &self,
        isa: Isa,
        indices: impl Iterator<Item = usize>,
        mode: usize,
        side: &Side,
    ) -> Vec<Component> {
        let variances = side.variances(isa);
        let component = |index: usize| {
            let active = self.activity[mode].as_ref().map(|activity| &activity[index][..]);
            Component::of(isa, &self.draws[mode], index, side, &variances, active)
        };
        indices.map(component).collect()
    }

    /// Keeps each turned component of the first mode out of the views that are `unrelated` to the one
    /// where it explains most.
    pub fn part_views(&mut self, isa: Isa, side: &Side, unrelated: &[[usize; 2]]) {
        let components = self.components_at(isa, 0..self.draws[0][0].parts.len(), 0, side);
        for (active, component) in self.activity[0].iter_mut().flatten().zip(components) {
            let home = largest(component.explained.iter());
            for (view, is_active) in active.iter_mut().enumerate() {
                *is_active &= !unrelated.contains(&[view.min(home), view.max(home)]);
            }
        }
    }

    /// Gives the mean log-likelihood of the sweeps after burn-in.
    pub fn mean_likelihood(&self) -> f64 {
        mean(&Vec::from_iter(self.trace[self.schedule.burn_in..].iter().map(|sweep| sweep.0)))
    }

    fn prolong_if_drifting(&mut self, isa: Isa, sides: &[Side]) {
        if self.draws[0].len() < LEAST_DRAWS {
            return;
        }
        let share =
            |(draws, side): (&Vec<Draw>, &Side)| drifting_share(isa, draws, side.values.rows());
        let share = mean(&Vec::from_iter(self.draws.iter().zip(sides).map(share)));
        self.drifting = Some(share);
        if let Some(longer) = self.schedule.prolonged().filter(|_| share > MOST_DRIFTING) {
            self.schedule = longer;
            self.draws.iter_mut().for_each(Vec::clear);
        }
    }
}

/// Checks that the draws will fit in memory. Only after burn-in is the number of components known.
fn check_room(modes: &[Mode], settings: &GfaSettings) -> Result<(), Halt> {
    let values =
        |mode: &Mode| (mode.factors.len() + 2) * (mode.layout.samples + mode.layout.features());
    let bytes = 4 * settings.schedule.saved() * modes.iter().map(values).sum::<usize>();
    if bytes as u64 <= settings.draw_bytes {
        return Ok(());
    }
    Err(Halt::NoRoom { bytes: bytes as u64, room: settings.draw_bytes })
}
