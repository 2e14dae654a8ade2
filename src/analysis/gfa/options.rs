//! The options, and the sampler's settings that they stand for.

use super::views::Joined;
use crate::error::{Error, Result};
use crate::machine;
use crate::method::gfa::{
    Gamma, NoisePrior, Normalisation, Per, Priors, Schedule, Settings, Side, Sparsity,
};
use crate::options::{Declaration, Kind, Options};

/// The default number of components stops here, since a sweep costs its square.
const MOST_BY_DEFAULT: usize = 100;

pub fn declarations() -> Vec<Declaration> {
    let main = [
        Declaration::new(
            "view",
            Kind::Matrices,
            "A further view: other features of the same samples, which are joined by name.",
        ),
        Declaration::choice(
            "normalisation",
            &["auto", "scaleOverall", "scaleSources", "scaleFeatures", "center"],
            "Each feature is centred, and then divided by one standard deviation for all cells, one for each view, one for each feature, or none. With auto it is one for all, unless the views' differ over threefold.",
        ),
        Declaration::choice(
            "sparsity",
            &["group", "element", "shared"],
            "A component's loadings are on or off for a whole view; or for each feature, at a rate for each view; or for each feature, at one rate.",
        ),
        Declaration::choice(
            "scores",
            &["dense", "sparse"],
            "Whether a component holds every sample or only some. Sparse scores with element sparsity give biclusters.",
        ),
        Declaration::integer(
            "chains",
            1,
            1000,
            "Independent chains. Two or more show which components are robust.",
        )
        .or(1),
        Declaration::integer("sweeps", 20, 10_000_000, "Of each chain.").or(5000),
        Declaration::new(
            "basis",
            Kind::Model,
            "An earlier result of this analysis. The matrices are then a new batch, whose missing views and cells it predicts.",
        ),
    ];
    let prior = |name, default: f64, help| Declaration::number(name, 1e-6, 1e6, help).or(default);
    let rare = [
        Declaration::new("featureView", Kind::Matrices, "A view in the second mode: other data on the first matrix's features, which are its rows or its columns."),
        Declaration::new("batchViews", Kind::Text, "Which of the basis's views the matrices are, such as 1,3. By default their features' names decide."),
        Declaration::integer("components", 1, 2000, "To start with; burn-in drops those that are not needed. By default half of the samples or features, whichever are fewer, and at most 100."),
        Declaration::integer("burnIn", 10, 10_000_000, "Sweeps before the first draw; by default half."),
        Declaration::integer("draws", 1, 100_000, "The most that a chain saves, evenly spaced.").or(100),
        Declaration::number("interval", 0.01, 0.999, "The probability that a missing cell's interval holds.").or(0.95),
        Declaration::new("guidedBurnIn", Kind::Flag, "Holds the noise up at first, parts mixed components and revives lost ones. Without it, surplus components go very slowly.").or(true),
        Declaration::new("informativeNoise", Kind::Flag, "Uses a prior that expects a share of the variance to be noise. Either of the next two options implies it.").or(false),
        Declaration::number("noiseShare", 0.001, 0.999, "That share; by default 0.5."),
        Declaration::number("noiseConfidence", 0.001, 1000.0, "That prior's weight; by default 1, as strong as the data."),
        Declaration::choice("tauPer", &["auto", "view", "feature"], "What has its own precision of the noise, tau. With auto, each feature if a short first chain finds their noise uneven."),
        Declaration::choice("alphaPer", &["view", "all", "feature"], "What has its own precision of a component's loadings, alpha."),
        Declaration::choice("betaPer", &["all", "sample"], "What has its own precision of a component's sparse scores, beta."),
        Declaration::number("tauShape", 1e-6, 1e6, "Of tau's gamma prior; by default 0.001 for a view's, and 1 for a feature's."),
        Declaration::number("tauRate", 1e-6, 1e6, "Likewise; by default 0.001 for a view's, and 0.1 for a feature's."),
        prior("alphaShape", 10.0, "Of alpha's gamma prior."),
        prior("alphaRate", 1.0, "Of alpha's gamma prior."),
        prior("betaShape", 10.0, "Of beta's gamma prior."),
        prior("betaRate", 1.0, "Of beta's gamma prior."),
        prior("loadingsOn", 1.0, "The beta prior's count for loadings that are on."),
        prior("loadingsOff", 1.0, "The same for those that are off."),
        prior("scoresOn", 1.0, "The beta prior's count for sparse scores that are on."),
        prior("scoresOff", 1.0, "The same for those that are off."),
        Declaration::new("convergenceCheck", Kind::Flag, "Tests whether the fit drifts between the first draws and the last.").or(true),
        Declaration::number("robustCorrelation", 0.0, 1.0, "Two chains' components match if their effects correlate above this.").or(0.9),
        Declaration::number("robustShare", 0.0, 1.0, "A component is robust if it matches in this share of the chains, and in two at least.").or(0.5),
        Declaration::integer("effects", 0, 50, "How many of the strongest components get a figure of their effect.").or(3),
        Declaration::integer("effectSamples", 1, 1_000_000, "Such a figure shows only so many samples, those with the largest effect; by default all."),
        Declaration::integer("effectFeatures", 1, 1_000_000, "The same for each view's features."),
        Declaration::choice("figureOrder", &["clustered", "input"], "Of the samples and features in the figures of factors and effects."),
    ];
    main.into_iter().chain(rare.map(Declaration::rare)).collect()
}

/// Records its choice. The priors suit only views of like size.
pub fn normalisation(options: &mut Options, first: &Side) -> Normalisation {
    if options.get("normalisation") == Some("auto") {
        let variances = first
            .variances()
            .into_iter()
            .zip(&first.views)
            .map(|(sum, view)| sum / view.len() as f64);
        let (least, most) = variances
            .filter(|&own| own > 0.0)
            .fold((f64::MAX, 0.0f64), |(least, most), own| (least.min(own), most.max(own)));
        options
            .set("normalisation", if most > 9.0 * least { "scaleSources" } else { "scaleOverall" });
    }
    let meanings = [
        ("scaleOverall", Normalisation::Overall),
        ("scaleSources", Normalisation::Views),
        ("scaleFeatures", Normalisation::Features),
        ("center", Normalisation::CentreOnly),
    ];
    options.choice("normalisation", &meanings)
}

/// Records in `options` the values that it chooses.
pub fn settings(options: &mut Options, modes: &[Joined]) -> Result<Settings> {
    let pers = [("all", Per::All), ("view", Per::View), ("feature", Per::Feature)];
    let noise_precision =
        if options.get("tauPer") == Some("feature") { Per::Feature } else { Per::View };
    if modes.len() == 2 && noise_precision == Per::Feature {
        let message =
            "with `featureView`, the first view has one noise level; set `tauPer` to view";
        return Err(Error::bad_option("tauPer", message));
    }
    if options.get::<&str>("batchViews").is_some() && options.get::<&str>("basis").is_none() {
        return Err(Error::bad_option(
            "batchViews",
            "`batchViews` is for a new batch; give `basis` too",
        ));
    }
    let count = |mode: &Joined| {
        let half = mode.samples.len().min(mode.features()).div_ceil(2);
        options.get("components").unwrap_or(half.min(MOST_BY_DEFAULT))
    };
    let components: Vec<usize> = modes.iter().map(count).collect();
    if components.iter().all(|&count| count == components[0]) {
        options.set("components", components[0]);
    }
    let (noise, schedule) = (noise_prior(options, noise_precision), schedule(options)?);
    let pair = |a: &str, b: &str| [options.value(a), options.value(b)];
    let gamma = |[shape, rate]: [f64; 2]| Gamma { shape, rate };
    let sparsities =
        [("group", Sparsity::Group), ("element", Sparsity::Element), ("shared", Sparsity::Shared)];
    Ok(Settings {
        components,
        sparsity: options.choice("sparsity", &sparsities),
        sparse_scores: options.value::<&str>("scores") == "sparse",
        loading_precision: options.choice("alphaPer", &pers),
        noise_precision,
        precision_per_sample: options.value::<&str>("betaPer") == "sample",
        priors: Priors {
            noise,
            loading_precision: gamma(pair("alphaShape", "alphaRate")),
            score_precision: gamma(pair("betaShape", "betaRate")),
            loading_rate: pair("loadingsOn", "loadingsOff"),
            score_rate: pair("scoresOn", "scoresOff"),
            offset_precision: 1.0,
        },
        schedule,
        guided: options.value("guidedBurnIn"),
        draw_bytes: machine::memory_bytes() / 2 / (options.value::<usize>("chains") as u64 + 2),
        seed: options.value::<usize>("seed") as u64,
    })
}

fn schedule(options: &mut Options) -> Result<Schedule> {
    let sweeps: usize = options.value("sweeps");
    let burn_in = options.get("burnIn").unwrap_or(sweeps / 2);
    if burn_in >= sweeps {
        let message = format!(
            "`burnIn` is {burn_in}, which leaves none of the {sweeps} sweeps to draw from; lower it, or raise `sweeps`"
        );
        return Err(Error::bad_option("burnIn", message));
    }
    options.set("burnIn", burn_in);
    Ok(Schedule { sweeps, burn_in, draws: options.value("draws") })
}

fn noise_prior(options: &mut Options, per: Per) -> NoisePrior {
    let is_given = |name| options.get::<f64>(name).is_some();
    let is_informative =
        options.value("informativeNoise") || is_given("noiseShare") || is_given("noiseConfidence");
    options.set("informativeNoise", is_informative);
    let mut settled = |name: &str, default: f64| {
        let value = options.get(name).unwrap_or(default);
        options.set(name, value);
        value
    };
    if is_informative {
        let (share, confidence) = (settled("noiseShare", 0.5), settled("noiseConfidence", 1.0));
        return NoisePrior::Informative { share, confidence };
    }
    // With a vague prior, a component could copy one feature and leave it no noise.
    let (shape, rate) = if per == Per::Feature { (1.0, 0.1) } else { (0.001, 0.001) };
    NoisePrior::Gamma(Gamma { shape: settled("tauShape", shape), rate: settled("tauRate", rate) })
}
