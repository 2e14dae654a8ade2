//! Loadings for every feature, where a chain was run on only the most variable.
//!
//! Given a draw's scores, the features are independent regressions. So a few Gibbs steps for each
//! draw take the place of thousands.

use super::data::{Layout, Side};
use super::mode::{Factor, Mode};
use super::posterior::Draw;
use super::random::Random;
use super::settings::{GfaSettings, Sparsity};
use crate::control::Control;
use crate::error::Result;

/// The first draw starts from loadings of 0, and takes this many Gibbs steps.
const FIRST_STEPS: usize = 20;
/// Each later draw starts from the one before, and so needs only this many steps.
const STEPS: usize = 2;
/// Dense components have been turned so that their scores hardly correlate. A feature's loadings are
/// then nearly independent, and one step draws them afresh.
const DENSE_STEPS: usize = 1;
/// No chain has this random stream.
const STREAM: usize = u32::MAX as usize;

/// Extends `draws` of the side `fitted` to all the features of `whole`.
pub fn extend(
    draws: &[Draw],
    [fitted, whole]: [&Side; 2],
    settings: &GfaSettings,
    control: &Control,
) -> Result<Vec<Draw>> {
    let (layout, values) = (Layout::of(whole, settings.isa), whole.zero_filled());
    let mut mode = Mode::new(&layout, settings, values.clone());
    let idle =
        Factor::new(vec![0.0; layout.samples], vec![0.0; layout.features()], whole.views.len());
    mode.factors = vec![idle; draws[0].parts.len()];
    let mut random = Random::new(settings.seed, STREAM);
    let steps = if settings.has_dense_groups() { DENSE_STEPS } else { STEPS };
    let mut extended = Vec::new();
    for draw in draws {
        for (factor, part) in mode.factors.iter_mut().zip(&draw.parts) {
            factor.x.clone_from(&part.x);
            factor.beta.fill(part.beta);
            factor.rho = part.rho;
            if settings.sparsity == Sparsity::Group {
                let is_on = fitted.views.iter().map(|view| part.w[view.start] != 0.0);
                factor.r = is_on.map(f64::from).collect();
            }
        }
        mode.explain(values.clone());
        for _ in 0..if extended.is_empty() { FIRST_STEPS } else { steps } {
            control.check()?;
            mode.draw_loadings(true, &mut random);
            if settings.sparsity != Sparsity::Group {
                mode.set_rates();
            }
            mode.draw_precisions(&mut random);
            mode.draw_offsets(&mut random);
            mode.draw_noise(0, None, &mut random);
        }
        extended.push(mode.to_draw());
    }
    Ok(extended)
}
