//! The memory that a model will take.

use super::model::{MOST_VALUES, Model};
use super::options::GfaOptions;
use super::views::Joined;
use crate::analysis::plan::Needs;
use crate::error::Result;
use crate::method::gfa::GfaSettings;

/// How many components are expected to outlast burn-in. A chain checks again once it knows.
const USUALLY_LEFT: usize = 8;
/// The time of one component on one cell in one sweep.
const SECONDS_PER_VALUE: f64 = 2e-10;
/// The time to prepare, predict and write one cell.
const SECONDS_PER_CELL: f64 = 4e-7;

pub fn of_fit(modes: &[Joined], settings: &GfaSettings, options: &GfaOptions) -> Result<Needs> {
    let chains = options.chains();
    // Memory is counted in numbers of 4 bytes: those that the job holds, and those of each running
    // chain.
    let mut values = 4.0 * (chains * settings.schedule.most_sweeps) as f64;
    let mut of_chain = 0.0;
    let mut seconds = 0.0;
    for (mode, &count) in modes.iter().zip(&settings.components) {
        let (samples, features) = (mode.samples.len() as f64, mode.features() as f64);
        // Burn-in holds a covariance of dense scores, in f64, for each pattern of missing cells.
        let holds_covariances = settings.guided && !settings.sparse_scores;
        let squares = 8.0 + if holds_covariances { most_patterns(mode, &modes[0])? } else { 0.0 };
        let fitted = mode.features_up_to(options.most_fitted()) as f64;
        let reported = if options.top_genes.is_some() { fitted } else { features };
        let state = (8.0 * (samples + fitted) + 2.0 * squares * count as f64) * count as f64;
        let left = (count.min(USUALLY_LEFT) + 2) as f64;
        let draws = |features: f64| settings.schedule.saved() as f64 * left * (samples + features);
        // A chain holds a mask, its gaps and a residual.
        of_chain += 3.0 * samples * fitted + state;
        // The job holds the values as given, prepared, normalised and fitted. It also holds draws
        // for all features: the chosen chain's, and for the model a limited copy with its text.
        let kept = draws(if options.writes_robust_effects() { reported } else { fitted });
        values += 4.0 * samples * features + chains as f64 * kept + draws(reported);
        values += 4.0 * draws(reported).min(MOST_VALUES as f64);
        values += 4.0 * (chains as f64 * left).powi(2);
        let work = (samples + 200.0) * fitted * left * (chains * settings.schedule.sweeps) as f64;
        seconds += SECONDS_PER_VALUE * work + SECONDS_PER_CELL * samples * reported;
    }
    Ok(Needs {
        bytes: (4.0 * values) as u64,
        bytes_per_run: (4.0 * of_chain) as u64,
        seconds,
        ..Needs::default()
    })
}

pub fn of_batch(joined: &Joined, model: &Model) -> Result<Needs> {
    let (samples, features) = (joined.samples.len() as f64, joined.features() as f64);
    let count = model.draws[0].parts.len() as f64 + 2.0;
    let each = if model.sparse_scores {
        6.0 * (samples + features)
    } else {
        2.0 * (features + samples * count)
    };
    let values = 8.0 * samples * features + model.draws.len() as f64 * count * each;
    let seconds = 3.0 * SECONDS_PER_VALUE * samples * features * count * model.draws.len() as f64;
    Ok(Needs { bytes: (4.0 * values) as u64, seconds, ..Needs::default() })
}

/// A sample that has part of a view may be a pattern of its own. The rest differ in whole views.
fn most_patterns(mode: &Joined, first: &Joined) -> Result<f64> {
    let mut patterns = (mode.views.len() as f64).exp2();
    for view in &mode.views {
        // The second mode's first view is the first mode's, transposed.
        let Some(source) = view.source.as_ref().or(first.views[0].source.as_ref()) else {
            continue;
        };
        let (stats, features) = if source.samples_are_rows || view.source.is_none() {
            (source.matrix.row_stats()?, source.matrix.columns())
        } else {
            (source.matrix.column_stats()?, source.matrix.rows())
        };
        let partial = stats.iter().filter(|sample| (1..features as u64).contains(&sample.observed));
        patterns += partial.count() as f64;
    }
    Ok(patterns.min(mode.samples.len() as f64))
}
