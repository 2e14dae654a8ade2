//! The scores of new samples under a stored model, from their observed cells alone.

use std::ops::Range;

use rayon::prelude::*;

use super::data::{Layout, Side};
use super::grid::Grid;
use super::mode::{Factor, Mode};
use super::normalise::Constants;
use super::posterior::{Draw, Part};
use super::predict::Spread;
use super::random::Random;
use super::settings::GfaSettings;
use crate::control::Control;
use crate::error::Result;

/// Sparse scores take this many Gibbs steps for each draw.
const STEPS: usize = 20;
/// The steps that are kept come after a burn-in, and skip one between them.
const KEPT: [usize; 5] = [12, 14, 16, 18, 20];

/// Gives the draws with the batch's scores in place of their own. Dense scores are exact: they are
/// means, and come with their spread. Sparse ones are sampled, several times for each draw.
pub fn infer_batch(
    draws: &[Draw],
    batch: &Side,
    settings: &GfaSettings,
    control: &Control,
) -> Result<(Vec<Draw>, Option<Spread>)> {
    let layout = Layout::of(batch, settings.isa);
    let one = |(at, draw): (usize, &Draw)| {
        control.check()?;
        let factor = |part: &Part| Factor {
            beta: vec![part.beta; layout.samples],
            rho: part.rho,
            ..Factor::new(vec![0.0; layout.samples], part.w.clone(), layout.views.len())
        };
        let mut mode = Mode {
            factors: draw.parts.iter().map(factor).collect(),
            offsets: draw.offsets.clone(),
            tau: draw.tau.clone(),
            ..Mode::new(&layout, settings, batch.zero_filled())
        };
        mode.explain(batch.zero_filled());
        if !settings.sparse_scores {
            mode.draw_dense_scores(|| 0.0);
            return Ok((vec![mode.to_draw()], mode.score_covariances()));
        }
        let mut random = Random::new(settings.seed, at);
        let mut kept = Vec::new();
        mode.draw_dense_scores(|| random.normal());
        for step in 1..=STEPS {
            mode.draw_sparse_scores(&mut random);
            if KEPT.contains(&step) {
                kept.push(mode.to_draw());
            }
        }
        Ok((kept, Vec::new()))
    };
    let inferred: Vec<_> = draws.par_iter().enumerate().map(one).collect::<Result<_>>()?;
    let (draws, covariances): (Vec<_>, Vec<_>) = inferred.into_iter().unzip();
    let mut patterns = vec![0; layout.samples];
    for (at, pattern) in layout.patterns.iter().enumerate() {
        for &sample in &pattern.samples {
            patterns[sample] = at;
        }
    }
    let spread = (!settings.sparse_scores).then_some(Spread { patterns, covariances });
    Ok((draws.into_iter().flatten().collect(), spread))
}

/// Gives the root mean square error of `fit` on the observed cells of some features, against their
/// normalised `noise`. Both grids are in the user's units.
pub fn misfit(
    values: &Grid,
    fit: &Grid,
    features: Range<usize>,
    noise: &[f32],
    constants: &Constants,
) -> f64 {
    let mut squares = 0.0;
    let mut count = 0.0;
    for d in features {
        let unit = f64::from(noise[d]) * constants.deviations[d];
        let errors = values.column(d).zip(fit.column(d)).map(|(y, f)| f64::from(y - f) / unit);
        for error in errors.filter(|error| !error.is_nan()) {
            squares += error * error;
            count += 1.0;
        }
    }
    f64::sqrt(squares / count)
}
