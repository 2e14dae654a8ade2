//! The options that the NMF analyses share.

use super::penalties::PenaltyOptions;
use crate::analysis::common::enrichment::EnrichmentOptions;
use crate::analysis::common::sheet::{SheetOptions, TO_COMPARE};
use crate::analysis::common::survival::SurvivalOptions;
use crate::analysis::instruction_set_option;
use crate::kernel::MAX_RANK;
use crate::method::nmf::{
    Algorithm, FitSettings, Scaling, Split, Start, Stop, StopRule, Zeros, default_max_iterations,
};
use crate::options::{InputFile, Section, choice, file, flag, integer, number, options};
use crate::preprocess::Steps;

/// Hutchins et al. (2008) found that 30 to 50 runs settle the choice of a rank.
pub const DEFAULT_RUNS: usize = 30;
/// Brunet et al. (2004) end a run once its clusters have stood for this many checks.
const DEFAULT_STABLE_CHECKS: usize = 40;
/// A looser one ends runs on a plateau, which lowers the example's dispersion at rank 3.
const DEFAULT_TOLERANCE: f64 = 1e-6;
/// Another choice of genes moves a vote far more than the last digits of its fit do.
const VOTING_TOLERANCE: f64 = 1e-3;
/// Pascual-Montano et al. (2006) use this theta, as does R's NMF.
pub const DEFAULT_SMOOTHING: f64 = 0.5;

/// Where the analyses differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// One rank and one run by default.
    Fit,
    /// Always several random starts.
    Classes,
    Biclusters,
}

options! {
    pub struct StudyOptions(purpose: Purpose) {
        rank: Option<usize> = integer("rank", 1, MAX_RANK).help(purpose.help_of_rank()),
        /// The lowest rank of a range; by default 2.
        rank_min: Option<usize> = integer("rankMin", 1, MAX_RANK),
        rank_max: Option<usize> = integer("rankMax", 1, MAX_RANK).help(purpose.help_of_rank_max()),
        runs: Option<usize> = integer("runs", 1, 10_000)
            .with_default((purpose == Purpose::Classes).then_some(DEFAULT_RUNS))
            .help(purpose.help_of_runs()),
        classes: SheetOptions = SheetOptions::declare(TO_COMPARE),
        survival: SurvivalOptions = SurvivalOptions::declare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
        steps: Steps = Steps::declare(purpose == Purpose::Fit).in_section(Section::Preprocessing),
        algorithm: Option<Algorithm> = choice("algorithm", &Algorithm::ALL.map(|one| (one.name(), one)))
            .with_default(purpose.algorithm())
            .help(purpose.help_of_algorithm()),
        /// Whether to add momentum to kl, kl-1999, nsnmf and hals, which then need several times
        /// fewer iterations. Turn it off to get the updates as they were published.
        acceleration: bool = flag("acceleration").or(true).rare(),
        /// The theta of nsnmf. More makes sparser factors.
        smoothing: f64 = number("smoothing", 0.0, 1.0).or(DEFAULT_SMOOTHING).rare().used_with("algorithm", Some("nsnmf")),
        penalties: PenaltyOptions = PenaltyOptions::declare().rare().offered_if(purpose != Purpose::Biclusters),
        /// Where a run starts. Only random starts can show how stable a rank is.
        start: StartFrom = choice("start", purpose.starts()).or(StartFrom::Random).rare(),
        /// W to start from, laid out like w.tsv.
        start_w: Option<InputFile> = file("startW").rare().offered_if(purpose != Purpose::Classes),
        /// H to start from, laid out like h.tsv.
        start_h: Option<InputFile> = file("startH").rare().offered_if(purpose != Purpose::Classes),
        /// With unit-sum each column of W sums to 1 before clusters are read from H. With none, H
        /// is read as the updates left it, as in Brunet et al. (2004) and R's NMF. A fit with
        /// penalties always has none, and so have the classes of the automatic preparation.
        scaling: Scaling = choice("scaling", &SCALINGS)
            .or(Scaling::UnitSum)
            .rare()
            .offered_if(purpose != Purpose::Biclusters),
        stopping: StopOptions = StopOptions::declare(purpose).rare(),
        /// Also write GCT and CLS files, for GenePattern and GSEA: the preprocessed matrix, and
        /// each rank's W, H and clusters.
        write_gct: bool = flag("writeGct").or(false).rare(),
        /// Also write each rank's W, H and clusters as an h5ad file, for anndata and scanpy.
        write_h5ad: bool = flag("writeH5ad").or(false).rare(),
        /// How the work is shared among processes and threads: as whole runs, or each run in blocks
        /// of rows. With auto, the report says which and why.
        split: Option<Split> = choice("split", &SPLITS).or(None).rare(),
        // Every analysis has this option. Declaring it here keeps its place among the WSDL's elements.
        instruction_set: Option<&'static str> = instruction_set_option(),
    }
}

options! {
    pub struct StopOptions(purpose: Purpose) {
        /// When a run ends before `maxIterations`: when the samples' clusters have settled, when
        /// the objective has, or never. By default it is the objective, unless `stableChecks` is
        /// given. A run is checked every 10 iterations.
        on: Option<StopOn> = choice("stop", &STOPS),
        /// The most iterations of one run; by default 10000 if it is accelerated and stops on the
        /// objective, and otherwise 2000.
        max_iterations: Option<usize> = integer("maxIterations", 1, 10_000_000),
        /// The connectivity rule ends a run once no sample has changed cluster for more than this
        /// many checks in a row; by default 40.
        stable_checks: Option<usize> = integer("stableChecks", 1, 100_000).used_with("stop", Some("connectivity")),
        tolerance: Option<f64> = number("tolerance", 0.0, 1.0)
            .with_default((purpose != Purpose::Classes).then_some(DEFAULT_TOLERANCE))
            .help(purpose.help_of_tolerance()).used_with("stop", Some("objective")),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum StartFrom {
    Random,
    Nndsvd(Zeros),
    Supplied,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StopOn {
    Connectivity,
    Objective,
    Never,
}

pub const STARTS: [(&str, StartFrom); 5] = [
    ("random", StartFrom::Random),
    ("nndsvd", StartFrom::Nndsvd(Zeros::Kept)),
    ("nndsvd-mean", StartFrom::Nndsvd(Zeros::Mean)),
    ("nndsvd-random", StartFrom::Nndsvd(Zeros::Random)),
    ("supplied", StartFrom::Supplied),
];
const STOPS: [(&str, StopOn); 3] = [
    ("connectivity", StopOn::Connectivity),
    ("objective", StopOn::Objective),
    ("never", StopOn::Never),
];
const SCALINGS: [(&str, Scaling); 2] = [("unit-sum", Scaling::UnitSum), ("none", Scaling::Raw)];
const SPLITS: [(&str, Option<Split>); 3] =
    [("auto", None), ("runs", Some(Split::Runs)), ("blocks", Some(Split::Blocks))];

impl Purpose {
    /// One supplied start can give no consensus.
    fn starts(self) -> &'static [(&'static str, StartFrom)] {
        if self == Self::Classes { &STARTS[..STARTS.len() - 1] } else { &STARTS }
    }

    /// Sample Classification's depends on whether it prepares the values.
    fn algorithm(self) -> Option<Algorithm> {
        match self {
            Self::Fit => Some(Algorithm::Kl),
            Self::Classes => None,
            Self::Biclusters => Some(Algorithm::Nsnmf),
        }
    }

    fn help_of_algorithm(self) -> &'static str {
        match self {
            Self::Classes => {
                "How the factors are fitted; by default hals, or kl if `prepare` is none. The first \
                 three lower the Kullback-Leibler divergence, and the rest the squared error."
            }
            Self::Fit | Self::Biclusters => {
                "How the factors are fitted. The first three lower the Kullback-Leibler divergence, \
                 and the rest the squared error. The last three take no missing values."
            }
        }
    }

    fn help_of_tolerance(self) -> &'static str {
        match self {
            Self::Classes => {
                "The objective rule ends a run once the objective changes by at most this share \
                 between two checks; by default 0.001, or 0.000001 if `prepare` is none."
            }
            Self::Fit | Self::Biclusters => {
                "The objective rule ends a run once the objective changes by at most this share \
                 between two checks."
            }
        }
    }

    fn help_of_rank(self) -> &'static str {
        match self {
            Self::Fit => {
                "The rank (number of factors); by default 2. Or give a range, to have one \
                 recommended."
            }
            Self::Classes | Self::Biclusters => {
                "One rank (number of factors), in place of a range."
            }
        }
    }

    fn help_of_rank_max(self) -> &'static str {
        match self {
            Self::Classes => {
                "The highest rank of a range; by default 8, or half the number of samples if that \
                 is less, and up to 32 where the classes call for it. A rank must be below both the number of genes and the number of samples."
            }
            Self::Fit | Self::Biclusters => {
                "The highest rank of a range; by default 5, or less if the matrix is that small. A \
                 rank must be below both the number of genes and the number of samples."
            }
        }
    }

    fn help_of_runs(self) -> &'static str {
        match self {
            Self::Fit => {
                "How many random starts at each rank; by default 1, or 30 for a range of ranks."
            }
            Self::Classes => "How many random starts at each rank.",
            Self::Biclusters => "How many starts at each rank; by default 30 if they are random.",
        }
    }
}

impl StudyOptions {
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm.unwrap_or(Algorithm::Kl)
    }

    /// Fills in what the user left open, for runs that vote on classes.
    pub fn default_to_voting(&mut self) {
        self.algorithm.get_or_insert(Algorithm::Hals);
        self.stopping.tolerance.get_or_insert(VOTING_TOLERANCE);
    }

    /// Guesses how many iterations one run takes, to foretell its time.
    pub fn likely_iterations(&self) -> usize {
        match self.stop() {
            Stop { rule: StopRule::Never, max_iterations } => max_iterations,
            Stop { max_iterations, .. } if self.acceleration => max_iterations.min(500),
            Stop { max_iterations, .. } => max_iterations.min(1500),
        }
    }

    pub fn settings(&self, start: Start, seed: u64) -> FitSettings {
        FitSettings {
            algorithm: self.algorithm(),
            penalties: self.penalties.penalties(),
            accelerated: self.acceleration,
            smoothing: self.smoothing,
            start,
            stop: self.stop(),
            scaling: self.scaling,
            seed,
        }
    }

    pub fn stop(&self) -> Stop {
        let StopOptions { stable_checks, tolerance, max_iterations, .. } = self.stopping;
        let rule = match self.stopping.rule() {
            StopOn::Connectivity => {
                StopRule::Connectivity { checks: stable_checks.unwrap_or(DEFAULT_STABLE_CHECKS) }
            }
            StopOn::Objective => {
                StopRule::Objective { tolerance: tolerance.unwrap_or(DEFAULT_TOLERANCE) }
            }
            StopOn::Never => StopRule::Never,
        };
        let usual = default_max_iterations(self.algorithm(), self.acceleration, rule);
        Stop { rule, max_iterations: max_iterations.unwrap_or(usual) }
    }
}

impl StopOptions {
    /// With the values that were left open, as `stop` has them.
    pub fn completed(&self, stop: Stop) -> Self {
        Self {
            on: Some(self.rule()),
            max_iterations: Some(stop.max_iterations),
            stable_checks: self.stable_checks.or(Some(DEFAULT_STABLE_CHECKS)),
            tolerance: self.tolerance.or(Some(DEFAULT_TOLERANCE)),
        }
    }

    fn rule(&self) -> StopOn {
        match (self.on, self.stable_checks) {
            (Some(named), _) => named,
            (None, Some(_)) => StopOn::Connectivity,
            (None, None) => StopOn::Objective,
        }
    }
}
