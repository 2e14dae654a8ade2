//! The sampler against closed forms, its own prior, and planted structure.

mod conditionals;
mod joint;
mod recovery;

use super::random::Random;
use super::*;
use crate::kernel::Isa;

/// Gives settings with priors under which every moment that the tests take is finite.
fn settings(components: &[usize]) -> GfaSettings {
    GfaSettings {
        components: components.to_vec(),
        sparsity: Sparsity::Group,
        sparse_scores: false,
        loading_precision: Per::View,
        noise_precision: Per::View,
        precision_per_sample: false,
        priors: Priors {
            noise: NoisePrior::Gamma(Gamma { shape: 6.0, rate: 4.0 }),
            loading_precision: Gamma { shape: 10.0, rate: 5.0 },
            score_precision: Gamma { shape: 8.0, rate: 6.0 },
            loading_rate: [1.0; 2],
            score_rate: [1.0; 2],
            offset_precision: 2.0,
        },
        schedule: Schedule { sweeps: 600, burn_in: 400, draws: 50, most_sweeps: 600 },
        checks_convergence: false,
        guided: true,
        draw_bytes: u64::MAX,
        seed: 1,
        isa: Isa::fastest(),
    }
}

/// Unit noise, in views of these sizes. Every `gap`th cell is missing, unless that is 0.
fn noise(samples: usize, sizes: &[usize], gap: usize, random: &mut Random) -> Side {
    let ends = sizes.iter().scan(0, |end, size| {
        *end += size;
        Some(*end - size..*end)
    });
    let columns = sizes.iter().sum();
    let mut cells = random.normals(samples * columns);
    if gap > 0 {
        cells.iter_mut().skip(1).step_by(gap).for_each(|cell| *cell = f32::NAN);
    }
    Side { values: Grid { columns, cells }, views: ends.collect() }
}

/// The series' mean must be within four standard errors, which come from 40 batch means.
#[track_caller]
fn assert_mean(what: &str, series: impl IntoIterator<Item = f64>, expected: f64) {
    let series = Vec::from_iter(series);
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let means: Vec<f64> = series.chunks_exact(series.len() / 40).map(mean).collect();
    let found = mean(&means);
    let error = (means.iter().map(|one| (one - found).powi(2)).sum::<f64>() / 39.0 / 40.0).sqrt();
    assert!(
        (found - expected).abs() <= 4.0 * error + 1e-6,
        "{what}: {found} +- {error}, not {expected}"
    );
}
