//! The options, and the sampler's settings that they stand for.

use super::views::Joined;
use crate::analysis::common::enrichment::EnrichmentOptions;
use crate::analysis::common::sheet::SheetOptions;
use crate::analysis::common::survival::SurvivalOptions;
use crate::error::{Error, Result};
use crate::kernel::Isa;
use crate::matrix::StoredMatrix;
use crate::method::gfa::{
    Gamma, GfaSettings, NoisePrior, Normalisation, Per, Priors, Schedule, Sparsity,
};
use crate::method::preparation::ValueScale;
use crate::options::{
    Declared, InputFile, choice, flag, integer, matrices, model, number, options, text,
};
use crate::preprocess::VALUE_SCALES;

/// The default number of components stops here, since a sweep costs its square.
const MOST_BY_DEFAULT: usize = 100;
/// Several chains are run by default, since only their agreement shows which components are robust.
const USUAL_CHAINS: usize = 4;
/// By default the chains fit this many features of a view. More add time, and hardly change the
/// scores.
const FITTED_FEATURES: usize = 1000;
const UNTIL_CONVERGED: Schedule =
    Schedule { sweeps: 1500, burn_in: 1000, draws: 0, most_sweeps: 4500 };
/// This many sweeps are run where only the burn-in is given.
const USUAL_SWEEPS: usize = 5000;

const CLASSES: &str = "The samples' known classes, to colour their scores and to test against each \
                       component: two columns, a sample sheet, or CLS.";

options! {
    pub struct GfaOptions() {
        /// A further view: other features of the same samples, which are joined by name.
        views: Vec<StoredMatrix> = matrices("view"),
        classes: SheetOptions = SheetOptions::declare(CLASSES),
        survival: SurvivalOptions = SurvivalOptions::declare(),
        /// With auto, a view of intensities or counts is fitted as logarithms, and the components
        /// are found from each view's 1,000 most variable features. With none, all values are
        /// fitted as they are.
        is_automatic: bool = choice("prepare", &[("auto", true), ("none", false)]).or(true),
        /// What the values of all views are, if the guess for one is wrong.
        input: Option<ValueScale> = choice("input", &VALUE_SCALES),
        /// Keep only so many features of each view, the most variable, and fit all of those.
        top_genes: Option<usize> = integer("topGenes", 1, 100_000_000),
        /// Each feature is centred, and then divided by one standard deviation for all cells, one
        /// for each view, one for each feature, or none. With auto it is one for all, unless the
        /// views' differ over threefold.
        normalisation: Option<Normalisation> = choice("normalisation", &NORMALISATIONS).or(None),
        /// A component's loadings are on or off for a whole view; or for each feature, at a rate
        /// for each view; or for each feature, at one rate.
        sparsity: Sparsity = choice("sparsity", &SPARSITIES).or(Sparsity::Group),
        /// Whether a component holds every sample or only some. Sparse scores with element sparsity
        /// give biclusters.
        sparse_scores: bool = choice("scores", &[("dense", false), ("sparse", true)]).or(false),
        /// Independent chains, by default 4. Two or more show which components come back.
        chains: Option<usize> = integer("chains", 1, 1000),
        /// The sweeps of each chain. By default a chain stops once it has converged, after 1,500 to
        /// 4,500.
        sweeps: Option<usize> = integer("sweeps", 20, 10_000_000),
        /// An earlier result of this analysis. The matrices are then a new batch, whose missing
        /// views and cells it predicts.
        basis: Option<InputFile> = model("basis"),
        /// A view in the second mode: other data on the first matrix's features, which are its rows
        /// or its columns.
        feature_views: Vec<StoredMatrix> = matrices("featureView").rare(),
        /// Which of the basis's views the matrices are, such as 1,3. By default their features'
        /// names decide.
        batch_views: Option<String> = text("batchViews").rare(),
        /// The components to start with; burn-in drops those that are not needed. By default half
        /// of the samples or features, whichever are fewer, and at most 100.
        components: Option<usize> = integer("components", 1, 2000).rare(),
        /// Sweeps before the first draw; by default half of `sweeps`, or without that 1,000.
        burn_in: Option<usize> = integer("burnIn", 10, 10_000_000).rare(),
        /// The most draws that a chain saves, evenly spaced.
        draws: usize = integer("draws", 1, 100_000).or(100).rare(),
        /// The probability that a missing cell's interval holds.
        interval: f64 = number("interval", 0.01, 0.999).or(0.95).rare(),
        /// Holds the noise up at first, parts mixed components and revives lost ones. Without it,
        /// surplus components go very slowly.
        guided: bool = flag("guidedBurnIn").or(true).rare(),
        priors: PriorOptions = PriorOptions::declare().rare(),
        /// Tests whether the fit drifts between the first draws and the last.
        convergence_check: bool = flag("convergenceCheck").or(true).rare(),
        /// Two chains' components match if their effects correlate above this.
        robust_correlation: f64 = number("robustCorrelation", 0.0, 1.0).or(0.9).rare(),
        /// A component is robust if it matches in this share of the chains, and in two at least.
        robust_share: f64 = number("robustShare", 0.0, 1.0).or(0.75).rare(),
        /// Writes each robust component's effect on every cell; by default if `chains` is given.
        robust_effects: Option<bool> = flag("robustEffects").rare(),
        figures: FigureOptions = FigureOptions::declare().rare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
    }
}

options! {
    pub struct PriorOptions() {
        /// Uses a prior that expects a share of the variance to be noise. Either of the next two
        /// options implies it.
        informative_noise: bool = flag("informativeNoise").or(false),
        /// The share of the variance that is expected to be noise; by default 0.5.
        noise_share: Option<f64> = number("noiseShare", 0.001, 0.999),
        /// The weight of that expectation; by default 1, as strong as the data.
        noise_confidence: Option<f64> = number("noiseConfidence", 0.001, 1000.0),
        /// What has its own precision of the noise, tau. With auto, each feature if a short first
        /// chain finds their noise uneven.
        tau_per: Option<Per> = choice("tauPer", &TAU_PER).or(None),
        /// What has its own precision of a component's loadings, alpha.
        alpha_per: Per = choice("alphaPer", &ALPHA_PER).or(Per::View),
        /// What has its own precision of a component's sparse scores, beta.
        beta_per_sample: bool = choice("betaPer", &[("all", false), ("sample", true)]).or(false),
        /// The shape of tau's gamma prior; by default 0.001 for a view's, and 1 for a feature's.
        tau_shape: Option<f64> = parameter("tauShape"),
        /// The rate of tau's gamma prior; by default 0.001 for a view's, and 0.1 for a feature's.
        tau_rate: Option<f64> = parameter("tauRate"),
        /// The shape of alpha's gamma prior.
        alpha_shape: f64 = parameter("alphaShape").or(10.0),
        /// The rate of alpha's gamma prior.
        alpha_rate: f64 = parameter("alphaRate").or(1.0),
        /// The shape of beta's gamma prior.
        beta_shape: f64 = parameter("betaShape").or(10.0),
        /// The rate of beta's gamma prior.
        beta_rate: f64 = parameter("betaRate").or(1.0),
        /// The beta prior's count for loadings that are on.
        loadings_on: f64 = parameter("loadingsOn").or(1.0),
        /// The beta prior's count for loadings that are off.
        loadings_off: f64 = parameter("loadingsOff").or(1.0),
        /// The beta prior's count for sparse scores that are on.
        scores_on: f64 = parameter("scoresOn").or(1.0),
        /// The beta prior's count for sparse scores that are off.
        scores_off: f64 = parameter("scoresOff").or(1.0),
    }
}

options! {
    pub struct FigureOptions() {
        /// How many of the strongest components get a figure of their effect.
        effects: usize = integer("effects", 0, 50).or(3),
        /// A figure of an effect shows only so many samples, those with the largest effect; by
        /// default all.
        effect_samples: Option<usize> = integer("effectSamples", 1, 1_000_000),
        /// A figure of an effect shows only so many features of each view, those with the largest
        /// effect; by default all.
        effect_features: Option<usize> = integer("effectFeatures", 1, 1_000_000),
        /// The order of the samples and features in the figures of factors and effects.
        are_clustered: bool = choice("figureOrder", &FIGURE_ORDERS).or(true),
    }
}

const NORMALISATIONS: [(&str, Option<Normalisation>); 5] = [
    ("auto", None),
    ("scaleOverall", Some(Normalisation::Overall)),
    ("scaleSources", Some(Normalisation::Views)),
    ("scaleFeatures", Some(Normalisation::Features)),
    ("center", Some(Normalisation::CentreOnly)),
];
const SPARSITIES: [(&str, Sparsity); 3] =
    [("group", Sparsity::Group), ("element", Sparsity::Element), ("shared", Sparsity::Shared)];
const TAU_PER: [(&str, Option<Per>); 3] =
    [("auto", None), ("view", Some(Per::View)), ("feature", Some(Per::Feature))];
const ALPHA_PER: [(&str, Per); 3] =
    [("view", Per::View), ("all", Per::All), ("feature", Per::Feature)];
const FIGURE_ORDERS: [(&str, bool); 2] = [("clustered", true), ("input", false)];

fn parameter(name: &'static str) -> Declared<Option<f64>> {
    number(name, 1e-6, 1e6)
}

impl GfaOptions {
    pub fn chains(&self) -> usize {
        self.chains.unwrap_or(USUAL_CHAINS)
    }

    pub fn writes_robust_effects(&self) -> bool {
        self.robust_effects.unwrap_or(self.chains.is_some())
    }

    /// Gives how many features of each view the chains may fit. The second mode needs all of the
    /// first view's.
    pub fn most_fitted(&self) -> usize {
        let is_limited = self.is_automatic && self.feature_views.is_empty();
        self.top_genes.unwrap_or(if is_limited { FITTED_FEATURES } else { usize::MAX })
    }

    /// The seed, the offsets' prior and an automatic `tauPer` are left to be set from the data.
    pub fn settings(&self, modes: &[Joined]) -> Result<GfaSettings> {
        let priors = &self.priors;
        let noise_precision = priors.tau_per.unwrap_or(Per::View);
        if modes.len() == 2 && noise_precision == Per::Feature {
            let message =
                "with `featureView`, the first view has one noise level; set `tauPer` to view";
            return Err(Error::bad_option("tauPer", message));
        }
        if self.batch_views.is_some() && self.basis.is_none() {
            let message = "`batchViews` is for a new batch; give `basis` too";
            return Err(Error::bad_option("batchViews", message));
        }
        if self.top_genes.is_some() && modes.len() == 2 {
            let message = "`topGenes` cannot go with `featureView`, whose rows are the first \
                           view's features; choose the features beforehand";
            return Err(Error::bad_option("topGenes", message));
        }
        if self.input.is_some() && !self.is_automatic {
            let message = "`input` is for the automatic preparation; leave out it or `prepare`";
            return Err(Error::bad_option("input", message));
        }
        let count = |mode: &Joined| {
            let half = mode.samples.len().min(mode.features_up_to(self.most_fitted())).div_ceil(2);
            self.components.unwrap_or(half.min(MOST_BY_DEFAULT))
        };
        Ok(GfaSettings {
            components: modes.iter().map(count).collect(),
            sparsity: self.sparsity,
            sparse_scores: self.sparse_scores,
            loading_precision: priors.alpha_per,
            noise_precision,
            precision_per_sample: priors.beta_per_sample,
            priors: Priors {
                noise: priors.of_noise(noise_precision),
                loading_precision: Gamma { shape: priors.alpha_shape, rate: priors.alpha_rate },
                score_precision: Gamma { shape: priors.beta_shape, rate: priors.beta_rate },
                loading_rate: [priors.loadings_on, priors.loadings_off],
                score_rate: [priors.scores_on, priors.scores_off],
                offset_precision: 1.0,
            },
            schedule: self.schedule()?,
            checks_convergence: self.convergence_check,
            guided: self.guided,
            // These three are known only where the job runs.
            draw_bytes: u64::MAX,
            seed: 0,
            isa: Isa::fastest(),
        })
    }

    /// Gives the options with the values that a fit really used.
    pub fn as_used(&self, settings: &GfaSettings, normalisation: Normalisation) -> Self {
        let mut used = self.clone();
        used.normalisation = Some(normalisation);
        used.chains = Some(self.chains());
        used.robust_effects = Some(self.writes_robust_effects());
        if self.sweeps.or(self.burn_in).is_some() {
            used.sweeps = Some(settings.schedule.sweeps);
            used.burn_in = Some(settings.schedule.burn_in);
        }
        if settings.components.iter().all(|&count| count == settings.components[0]) {
            used.components = Some(settings.components[0]);
        }
        used.priors.tau_per = Some(settings.noise_precision);
        match settings.priors.noise {
            NoisePrior::Informative { share, confidence } => {
                used.priors.informative_noise = true;
                used.priors.noise_share = Some(share);
                used.priors.noise_confidence = Some(confidence);
            }
            NoisePrior::Gamma(Gamma { shape, rate }) => {
                used.priors.tau_shape = Some(shape);
                used.priors.tau_rate = Some(rate);
            }
        }
        used
    }

    fn schedule(&self) -> Result<Schedule> {
        if self.sweeps.or(self.burn_in).is_none() {
            return Ok(Schedule { draws: self.draws, ..UNTIL_CONVERGED });
        }
        let sweeps = self.sweeps.unwrap_or(USUAL_SWEEPS);
        let burn_in = self.burn_in.unwrap_or(sweeps / 2);
        if burn_in >= sweeps {
            let message = format!(
                "`burnIn` is {burn_in}, which leaves none of the {sweeps} sweeps to draw from; \
                 lower it, or raise `sweeps`"
            );
            return Err(Error::bad_option("burnIn", message));
        }
        Ok(Schedule { sweeps, burn_in, draws: self.draws, most_sweeps: sweeps })
    }
}

impl PriorOptions {
    pub fn of_noise(&self, per: Per) -> NoisePrior {
        if self.informative_noise || self.noise_share.or(self.noise_confidence).is_some() {
            return NoisePrior::Informative {
                share: self.noise_share.unwrap_or(0.5),
                confidence: self.noise_confidence.unwrap_or(1.0),
            };
        }
        // With a vague prior, a component could copy one feature and leave it no noise.
        let (shape, rate) = if per == Per::Feature { (1.0, 0.1) } else { (0.001, 0.001) };
        NoisePrior::Gamma(Gamma {
            shape: self.tau_shape.unwrap_or(shape),
            rate: self.tau_rate.unwrap_or(rate),
        })
    }
}
