//! Whether one level of noise can serve a whole view.
//!
//! If it cannot, components are spent on the noisiest features, and noise looks like structure.

use super::chain::{Halt, sample};
use super::data::Side;
use super::settings::{GfaSettings, Per, Schedule};
use crate::error::Result;
use crate::executor::Checkpoint;

const PILOT: Schedule = Schedule { sweeps: 200, burn_in: 150, draws: 1, most_sweeps: 200 };
/// The pilot chain has at most this many components, which keeps it cheap.
const PILOT_COMPONENTS: usize = 20;
/// Noise is uneven if the logarithms of the features' residual variances have this much more
/// variance than chance gives. That is a spread of about 9% in their standard deviations.
const MOST_VARIANCE: f64 = 0.03;
/// This share of the data's variance is added to each residual variance. Smaller ones are more the
/// short chain's misfit than noise.
const NEGLIGIBLE: f64 = 1e-3;

/// Judges by the residual of a short chain, which has one level of noise a view.
pub fn has_uneven_noise(
    side: &Side,
    settings: GfaSettings,
    after_sweep: impl Fn(usize) -> Result<()>,
) -> Result<bool, Halt> {
    let components = vec![settings.components[0].min(PILOT_COMPONENTS)];
    let settings =
        GfaSettings { components, schedule: PILOT, noise_precision: Per::View, ..settings };
    let draw = sample(std::slice::from_ref(side), &settings, 0, &Checkpoint::none(), after_sweep)?
        .draws
        .remove(0)
        .remove(0);
    let floor = NEGLIGIBLE * side.mean_square(settings.isa);
    // Its logarithm, and the variance that chance gives that.
    let variance = |d: usize| {
        let fit = |n: usize| {
            draw.offsets[d] + draw.parts.iter().map(|part| part.x[n] * part.w[d]).sum::<f32>()
        };
        let cells = side.values.column(d).enumerate().filter(|(_, value)| !value.is_nan());
        let (count, sum) = cells.fold((0.0, 0.0), |(count, sum), (n, value)| {
            (count + 1.0, sum + f64::from(value - fit(n)).powi(2))
        });
        (count > 2.0 && sum > 0.0).then(|| ((sum / count + floor).ln(), 2.0 / (count - 1.0)))
    };
    Ok(side.views.iter().any(|view| {
        let (logs, chances): (Vec<f64>, Vec<f64>) = view.clone().filter_map(variance).unzip();
        let count = logs.len() as f64;
        let (mean, chance) =
            (logs.iter().sum::<f64>() / count, chances.iter().sum::<f64>() / count);
        let spread = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (count - 1.0);
        // Three standard errors of a variance.
        spread > MOST_VARIANCE + chance * (1.0 + 3.0 * (2.0 / count).sqrt())
    }))
}
