//! Fits a model: prepares and normalises the views, samples the chains, and compares them.

use std::time::Instant;

use super::chains::Chains;
use super::options::GfaOptions;
use super::scales::Scales;
use super::views::Joined;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::plan::Context;
use crate::control::Control;
use crate::error::Result;
use crate::method::gfa::{
    Chain, ChainComparison, Constants, Draw, GfaSettings, Normalisation, Per, Side, extend,
    has_uneven_noise, normalise, unrelated_views,
};

/// The share of the progress bar that sampling takes.
pub const SAMPLING: f64 = 0.9;

/// Each mode's views, with the features that `topGenes` keeps.
pub struct Views {
    pub modes: Vec<Joined>,
    /// Each mode's values, in the user's units.
    pub given: Vec<Side>,
    pub scales: Scales,
    /// Each mode's values, on the scale that is fitted.
    pub sides: Vec<Side>,
}

pub struct Sampled {
    pub views: Views,
    pub normalisation: Normalisation,
    pub constants: Vec<Constants>,
    /// The variances of the first mode's views, after normalising.
    pub view_variances: Vec<f64>,
    pub settings: GfaSettings,
    /// The chosen chain has every feature, and so do the others if their effects are wanted.
    pub chains: Vec<Chain>,
    pub comparison: ChainComparison,
    /// The pairs of views that are no more alike than chance.
    pub unrelated: Vec<[usize; 2]>,
    pub enricher: Option<Enricher>,
    pub seconds: f64,
    pub processes: usize,
    pub threads: usize,
}

impl Views {
    pub fn of(modes: &[Joined], mut given: Vec<Side>, options: &GfaOptions) -> Result<Self> {
        let mut scales = Scales::default();
        if options.is_automatic {
            scales = Scales::suited_to(&modes[0], options.input)?;
        }
        let mut sides = vec![scales.apply(&given[0])];
        if let Some(mut second) = given.get(1).cloned() {
            second.values.mirror(&sides[0].values);
            sides.push(second);
        }
        let mut modes = modes.to_vec();
        if let Some(count) = options.top_genes {
            let kept = sides[0].most_variable(count);
            modes[0] = modes[0].select(&kept);
            given[0] = given[0].select(&kept);
            sides[0] = sides[0].select(&kept);
        }
        Ok(Self { modes, given, scales, sides })
    }
}

impl Sampled {
    pub fn of(
        views: Views,
        mut settings: GfaSettings,
        options: &GfaOptions,
        context: &Context,
    ) -> Result<Self> {
        let Context { executor, control, .. } = *context;
        let features =
            Vec::from_iter(views.modes[0].each_feature().map(|(_, name)| name.to_owned()));
        let sources = views.modes[0].views.iter().flat_map(|view| &view.source);
        let matrices = Vec::from_iter(sources.map(|source| &source.matrix));
        let enricher = Enricher::read(&options.enrichment, &features, &matrices)?;
        let normalisation = options
            .normalisation
            .unwrap_or_else(|| Normalisation::suited_to(settings.isa, &views.sides[0]));
        let (mut sides, constants) = normalise(&views.sides, normalisation);
        let view_variances = sides[0].view_variances(settings.isa);
        let fitted = views.sides[0].most_variable(options.most_fitted());
        let mut whole = None;
        if fitted.len() < sides[0].values.columns {
            let narrow = sides[0].select(&fitted);
            whole = Some(std::mem::replace(&mut sides[0], narrow));
        }
        // The offsets' prior is as wide as the data, so it matters only for a feature that is
        // hardly observed.
        settings.priors.offset_precision = sides[0].mean_square(settings.isa).max(1e-6).recip();
        if options.priors.tau_per.is_none() && sides.len() == 1 {
            control.report(0.0, "measuring the noise")?;
            // The features that were left out are the quiet ones.
            if whole.is_some()
                || has_uneven_noise(&sides[0], settings.clone(), |_| control.check())
                    .map_err(super::chains::explain)?
            {
                settings.noise_precision = Per::Feature;
                settings.priors.noise = options.priors.of_noise(Per::Feature);
            }
        }

        let units = Chains { sides, settings };
        let start = Instant::now();
        let finished = executor.run(&units, 0..options.chains(), &control.part(0.0, SAMPLING))?;
        let mut chains: Vec<Chain> = finished.digests.into_values().collect();
        let seconds = start.elapsed().as_secs_f64();

        control.report(SAMPLING, "comparing the chains")?;
        let Chains { sides, settings } = units;
        let unrelated =
            if settings.has_dense_groups() { unrelated_views(&sides[0]) } else { Vec::new() };
        if !unrelated.is_empty() {
            chains
                .iter_mut()
                .for_each(|chain| chain.part_views(settings.isa, &sides[0], &unrelated));
        }
        let comparison = ChainComparison::of(
            settings.isa,
            &chains,
            &sides,
            options.robust_correlation,
            options.robust_share,
            &views.scales.depths(),
        );
        let mut sampled = Self {
            views,
            normalisation,
            constants,
            view_variances,
            settings,
            chains,
            comparison,
            unrelated,
            enricher,
            seconds,
            processes: executor.team.processes(),
            threads: executor.team.threads(),
        };
        if let Some(whole) = &whole {
            sampled.extend([&sides[0], whole], options.writes_robust_effects(), control)?;
        }
        Ok(sampled)
    }

    pub fn chosen(&self) -> &Chain {
        &self.chains[self.comparison.chosen]
    }

    /// Gives as many draws as one chain has, taken in turn from all that have every feature. Chains
    /// err in different ways, so together they predict better.
    pub fn pooled_draws(&self, mode: usize) -> Vec<&Draw> {
        let features = self.views.sides[0].values.columns;
        let chains = self.chains.iter().filter(|chain| chain.draws[0][0].tau.len() == features);
        let count = chains.clone().map(|chain| chain.draws[mode].len()).min().unwrap_or(0);
        chains.cycle().zip(0..count).map(|(chain, at)| &chain.draws[mode][at]).collect()
    }

    /// Extends the draws from the fitted features to all features, for the chosen chain or for
    /// every chain.
    fn extend(&mut self, sides: [&Side; 2], is_for_all: bool, control: &Control) -> Result<()> {
        let chosen = self.comparison.chosen;
        for at in (0..self.chains.len()).filter(|&at| is_for_all || at == chosen) {
            let draws = &mut self.chains[at].draws[0];
            *draws = extend(draws, sides, &self.settings, control)?;
            let components = &mut self.comparison.components[at][0];
            *components = self.chains[at].components_at(
                self.settings.isa,
                components.iter().map(|one| one.index),
                0,
                sides[1],
            );
        }
        Ok(())
    }
}
