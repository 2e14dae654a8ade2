//! One chain: the order of its steps, its burn-in and the draws that it saves.

use serde::{Deserialize, Serialize};

use super::data::{Layout, Side};
use super::guide::{self, Guide};
use super::mode::Mode;
use super::posterior::{Draw, sort_by_strength};
use super::random::Random;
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

/// The one or two modes of a chain. Between steps, they agree on the shared view's residual.
pub(super) struct Sampler<'a> {
    pub sides: &'a [Side],
    pub modes: Vec<Mode<'a>>,
    pub random: Random,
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
            sampler.check_room(settings)?;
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

impl<'a> Sampler<'a> {
    pub fn start(
        sides: &'a [Side],
        layouts: &'a [Layout],
        settings: &'a GfaSettings,
        random: Random,
    ) -> Self {
        let mode = |(side, layout): (&Side, _)| Mode::new(layout, settings, side.zero_filled());
        let mut sampler =
            Self { sides, modes: sides.iter().zip(layouts).map(mode).collect(), random };
        sampler.each_mode(|at, mode, random| mode.start(settings.components[at], random));
        sampler
    }

    /// Gives the log-likelihood. `caps` bound tau, for each mode and feature.
    pub fn sweep(&mut self, is_first: bool, prune: bool, caps: Option<&[Vec<f32>]>) -> f64 {
        self.each_mode(|_, mode, random| mode.sweep(is_first, prune, random));
        let cap = |mode: usize| caps.map(|caps| &caps[mode][..]);
        let mut likelihood = self.modes[0].draw_noise(0, cap(0), &mut self.random);
        if let [first, second] = &mut self.modes[..] {
            let shared = first.layout.samples;
            second.tau[..shared].fill(first.tau[0]);
            likelihood += second.draw_noise(shared, cap(1), &mut self.random);
        }
        likelihood
    }

    /// Lets each mode act in turn, and passes the shared view's residual on.
    pub fn each_mode(&mut self, mut act: impl FnMut(usize, &mut Mode<'a>, &mut Random)) {
        for at in 0..self.modes.len() {
            act(at, &mut self.modes[at], &mut self.random);
            if let Ok([done, other]) = self.modes.get_disjoint_mut([at, 1 - at]) {
                other.residual.mirror(&done.residual);
            }
        }
    }

    pub fn refresh(&mut self) {
        for (mode, side) in self.modes.iter_mut().zip(self.sides) {
            mode.residual = side.zero_filled();
        }
        self.each_mode(|_, mode, _| mode.explain(mode.residual.clone()));
    }

    /// Gives each mode the part of the shared view that it explains better.
    pub fn settle_shared_view(&mut self) {
        if let [first, second] = &mut self.modes[..] {
            guide::hand_over(first, second);
            guide::hand_over(second, first);
            self.refresh();
        }
    }

    /// Only now is the number of components known.
    fn check_room(&self, settings: &GfaSettings) -> Result<(), Halt> {
        let values =
            |mode: &Mode| (mode.factors.len() + 2) * (mode.layout.samples + mode.layout.features());
        let bytes = 4 * settings.schedule.saved() * self.modes.iter().map(values).sum::<usize>();
        if bytes as u64 <= settings.draw_bytes {
            return Ok(());
        }
        Err(Halt::NoRoom { bytes: bytes as u64, room: settings.draw_bytes })
    }
}
