//! A chain's state, and the order of the steps in one sweep.

use serde::Serialize;

use super::data::{Layout, Side};
use super::grid::Grid;
use super::mode::{Factor, Mode};
use super::random::Random;
use super::settings::GfaSettings;

/// The one or two modes of a chain. Between steps, they agree on the shared view's residual.
pub(super) struct Sampler<'a> {
    pub sides: &'a [Side],
    pub modes: Vec<Mode<'a>>,
    pub random: Random,
}

/// What [`Sampler::state`] gives, once it is read back.
pub(super) type SavedSampler = (Vec<(Grid, Vec<Factor>, Vec<f32>, Vec<f32>)>, Random);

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

    /// Gives the state to save. It includes the residuals, since working them out afresh would
    /// round differently.
    pub fn state(&self) -> impl Serialize {
        let modes = self.modes.iter();
        let modes = modes.map(|mode| (&mode.residual, &mode.factors, &mode.offsets, &mode.tau));
        (Vec::from_iter(modes), &self.random)
    }

    pub fn restore(&mut self, (modes, random): SavedSampler) {
        for (mode, saved) in self.modes.iter_mut().zip(modes) {
            (mode.residual, mode.factors, mode.offsets, mode.tau) = saved;
        }
        self.random = random;
    }

    /// Does one sweep, and gives the log-likelihood. `caps` bound tau, for each mode and feature.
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
}
