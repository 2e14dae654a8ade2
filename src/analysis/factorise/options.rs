//! The options that the NMF analyses share.

use super::scope::DEFAULT_RUNS;
use crate::method::nmf::Algorithm;
use crate::options::{Declaration, Kind};
use crate::preprocess::Steps;

const MAX_RANK: i64 = 500;
pub const SMOOTHING: f64 = 0.5;

/// Where the analyses differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// One rank and one run by default.
    Fit,
    /// Always several random starts.
    Classes,
    Biclusters,
}

pub fn declarations(purpose: Purpose) -> Vec<Declaration> {
    let mut all = ranks_and_runs(purpose);
    all.extend(class_options());
    all.extend(crate::analysis::enrichment::declarations());
    all.extend(Steps::declarations(purpose == Purpose::Fit));
    let rest = fitting(purpose).into_iter().chain(stopping(purpose));
    let rest = rest.chain([super::export::declaration()]).chain(hardware());
    all.extend(rest.map(|option| if option.name == "algorithm" { option } else { option.rare() }));
    all
}

pub fn class_options() -> [Declaration; 2] {
    [
        Declaration::new(
            "classes",
            Kind::File,
            "The samples' known classes, to show beside the clusters and compare with them: two columns, a sample sheet, or CLS.",
        ),
        Declaration::new(
            "classColumn",
            Kind::Text,
            "The heading of the column of classes, if that file has several.",
        )
        .rare(),
    ]
}

fn ranks_and_runs(purpose: Purpose) -> Vec<Declaration> {
    const ONE_RANK: &str = "One rank (number of factors), in place of a range.";
    let [rank, runs] = match purpose {
        Purpose::Fit => [
            "The rank (number of factors); by default 2. Or give a range, to have one recommended.",
            "How many random starts at each rank; by default 1, or 30 for a range of ranks.",
        ],
        Purpose::Classes => [ONE_RANK, "How many random starts at each rank."],
        Purpose::Biclusters => {
            [ONE_RANK, "How many starts at each rank; by default 30 if they are random."]
        }
    };
    let runs = Declaration::integer("runs", 1, 10_000, runs);
    vec![
        Declaration::integer("rank", 1, MAX_RANK, rank),
        Declaration::integer("rankMin", 1, MAX_RANK, "The lowest rank of a range; by default 2."),
        Declaration::integer(
            "rankMax",
            1,
            MAX_RANK,
            "The highest rank of a range; by default 5, or less if the matrix is that small. A rank \
             must be below both the number of genes and the number of samples.",
        ),
        if purpose == Purpose::Classes { runs.or(DEFAULT_RUNS) } else { runs },
    ]
}

fn fitting(purpose: Purpose) -> Vec<Declaration> {
    let algorithms: Vec<&str> =
        Algorithm::ALL.into_iter().map(|algorithm| algorithm.name()).collect();
    let mut all = vec![
        Declaration::choice(
            "algorithm",
            &algorithms,
            "How the factors are fitted. The first three lower the Kullback-Leibler divergence, and the \
             rest the squared error. The last three take no missing values.",
        )
        .or(if purpose == Purpose::Biclusters { "nsnmf" } else { "kl" }),
        Declaration::number("smoothing", 0.0, 1.0, "The theta of nsnmf. More makes sparser factors.").or(SMOOTHING),
        Declaration::choice(
            "start",
            &["random", "nndsvd", "nndsvd-mean", "nndsvd-random", "supplied"],
            "Where a run starts. Only random starts can show how stable a rank is.",
        ),
    ];
    if purpose != Purpose::Classes {
        all.push(Declaration::new("startW", Kind::File, "W to start from, laid out like w.tsv."));
        all.push(Declaration::new("startH", Kind::File, "H to start from, laid out like h.tsv."));
    }
    if purpose != Purpose::Biclusters {
        all.push(Declaration::choice(
            "scaling",
            &["unit-sum", "none"],
            "With unit-sum each column of W sums to 1 before clusters are read from H. With none, \
             H is read as the updates left it, as in Brunet et al. (2004) and R's NMF.",
        ));
    }
    all
}

fn stopping(purpose: Purpose) -> [Declaration; 4] {
    [
        Declaration::choice(
            "stop",
            &["connectivity", "objective", "never"],
            "When a run ends before `maxIterations`: when the samples' clusters have settled, when \
             the objective has, or never. A run is checked every 10 iterations.",
        )
        .or(if purpose == Purpose::Fit { "objective" } else { "connectivity" }),
        Declaration::integer("maxIterations", 1, 10_000_000, "The most iterations of one run.")
            .or(2000),
        Declaration::integer(
            "stableChecks",
            1,
            100_000,
            "The connectivity rule ends a run once no sample has changed cluster for more than \
             this many checks in a row.",
        )
        .or(40),
        Declaration::number(
            "tolerance",
            0.0,
            1.0,
            "The objective rule ends a run once the objective changes by at most this share \
             between two checks.",
        )
        .or(1e-6),
    ]
}

fn hardware() -> [Declaration; 2] {
    [
        Declaration::choice(
            "split",
            &["auto", "runs", "blocks"],
            "How the work is shared among processes and threads: as whole runs, or each run in blocks of \
             rows. With auto, the report says which and why.",
        ),
        Declaration::choice(
            "instructionSet",
            &["auto", "avx512", "avx2", "neon", "scalar"],
            "The processor's vector instructions to use; with auto, its fastest. Name one to get \
             the same digits on unlike machines.",
        ),
    ]
}
