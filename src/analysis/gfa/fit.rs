//! Fits a model: normalises the views, samples the chains, and compares them.

use std::time::Instant;

use super::chains::Chains;
use super::options::GfaOptions;
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::method::gfa::{
    Chain, ChainComparison, Constants, GfaSettings, LEAST_DRAWS, Normalisation, Per, Side,
    drifting_share, has_uneven_noise, normalise,
};

/// The share of the progress bar that sampling takes.
pub const SAMPLING: f64 = 0.9;

pub struct Sampled {
    /// Of each mode, in the user's units.
    pub sides: Vec<Side>,
    pub normalisation: Normalisation,
    pub constants: Vec<Constants>,
    /// Of the first mode's views, after normalising.
    pub view_variances: Vec<f64>,
    pub settings: GfaSettings,
    pub chains: Vec<Chain>,
    pub comparison: ChainComparison,
    /// The share of cells whose fit drifts in the chosen chain, if that was checked.
    pub drifting: Option<f64>,
    pub seconds: f64,
    pub processes: usize,
    pub threads: usize,
}

impl Sampled {
    pub fn of(
        sides: Vec<Side>,
        mut settings: GfaSettings,
        options: &GfaOptions,
        context: &Context,
    ) -> Result<Self> {
        let Context { executor, control, .. } = *context;
        let normalisation =
            options.normalisation.unwrap_or_else(|| Normalisation::suited_to(&sides[0]));
        let (normalised, constants) = normalise(&sides, normalisation);
        let view_variances = normalised[0].view_variances();
        // As wide as the data, so that it matters only for a feature that is hardly observed.
        settings.priors.offset_precision = normalised[0].mean_square().max(1e-6).recip();
        if options.priors.tau_per.is_none() && sides.len() == 1 {
            control.report(0.0, "measuring the noise")?;
            if has_uneven_noise(&normalised[0], settings.clone(), |_| control.check())? {
                settings.noise_precision = Per::Feature;
                settings.priors.noise = options.priors.of_noise(Per::Feature);
            }
        }

        let units = Chains { sides: normalised, settings };
        let start = Instant::now();
        let finished = executor.run(&units, 0..options.chains, &control.part(0.0, SAMPLING))?;
        let chains: Vec<Chain> = finished.digests.into_values().collect();
        let seconds = start.elapsed().as_secs_f64();

        control.report(SAMPLING, "comparing the chains")?;
        let Chains { sides: normalised, settings } = units;
        let comparison = ChainComparison::of(
            &chains,
            &normalised,
            settings.schedule.burn_in,
            options.robust_correlation,
            options.robust_share,
            control,
        )?;
        let draws = &chains[comparison.chosen].draws;
        let drifting = (options.convergence_check && draws[0].len() >= LEAST_DRAWS).then(|| {
            let shares = draws.iter().zip(&sides);
            let shares = shares.map(|(draws, side)| drifting_share(draws, side.values.rows()));
            shares.sum::<f64>() / sides.len() as f64
        });
        Ok(Self {
            sides,
            normalisation,
            constants,
            view_variances,
            settings,
            chains,
            comparison,
            drifting,
            seconds,
            processes: executor.team.processes(),
            threads: executor.team.threads(),
        })
    }
}
