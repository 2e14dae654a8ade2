//! The options of a factorisation, checked against the matrix and made into a plan.

use std::ops::RangeInclusive;

use crate::comm::Comm;
use crate::error::{Code, Error, Result, counted};
use crate::kernel::Isa;
use crate::matrix::Description;
use crate::nmf::{ALGORITHMS, Algorithm, Plan, Rule, Scaling, Settings, Split, Stop};
use crate::options::{Declaration, Options};

/// Over all ranks.
pub const MAX_TOTAL_RUNS: usize = 100_000;
const MAX_RANK: i64 = 500;
const DEFAULT_RANKS: RangeInclusive<usize> = 2..=5;

pub fn declarations() -> Vec<Declaration> {
    let algorithms: Vec<&str> = ALGORITHMS.iter().map(|algorithm| algorithm.name).collect();
    vec![
        Declaration::integer(
            "rank",
            1,
            MAX_RANK,
            "One rank (number of factors), in place of a range.",
        ),
        Declaration::integer("rankMin", 1, MAX_RANK, "The lowest rank to try; by default 2."),
        Declaration::integer(
            "rankMax",
            1,
            MAX_RANK,
            "The highest rank to try; by default 5, or less if the matrix is that small. A rank \
             must be below both the number of genes and the number of samples.",
        ),
        Declaration::integer("runs", 1, 10_000, "How many random starts at each rank.").or(30),
        Declaration::choice("algorithm", &algorithms, "How the factors are fitted."),
        Declaration::choice(
            "stop",
            &["connectivity", "objective", "never"],
            "When a run ends before `maxIterations`: when the samples' clusters have settled, when \
             the objective has, or never. A run is checked every 10 iterations.",
        ),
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
        Declaration::choice(
            "scaling",
            &["unit-sum", "none"],
            "With unit-sum each column of W sums to 1 before clusters are read from H. With none, \
             H is read as the updates left it, as in Brunet et al. (2004) and R's NMF.",
        ),
        Declaration::choice(
            "split",
            &["auto", "runs", "blocks"],
            "How the work is shared: whole runs to each thread, or each run in blocks of rows. \
             With auto, runs unless there are fewer runs than threads.",
        ),
        Declaration::choice(
            "instructionSet",
            &["auto", "avx512", "avx2", "neon", "scalar"],
            "The processor's vector instructions to use; with auto, its fastest. Name one to get \
             the same digits on unlike machines.",
        ),
    ]
}

pub fn check(matrix: &Description, options: &Options) -> Result<()> {
    if let Some(cell) = &matrix.first_negative {
        let complaint = format!(
            "{} is negative ({} in all), and NMF takes no negative value; give values on their \
             original scale, before any logarithm or centring",
            cell.text,
            counted(matrix.negative, "such cell"),
        );
        return Err(cell.refuse(Code::UnsuitableData, complaint));
    }
    if matrix.sum > 1e37 {
        let message = "the values add up to more than 1e37; divide them all by a power of ten";
        return Err(Error::new(Code::UnsuitableData, message));
    }
    let total = ranks(matrix, options)?.count() * options.value::<usize>("runs");
    if total > MAX_TOTAL_RUNS {
        let message = format!(
            "ranks times `runs` is {total}, past the limit of {MAX_TOTAL_RUNS}; ask for fewer of either"
        );
        return Err(Error::new(Code::LimitExceeded, message).for_option("runs"));
    }
    Ok(())
}

/// Also records in `options` what was chosen for the user.
pub fn plan(options: &mut Options, matrix: &Description, comm: &dyn Comm) -> Result<(Plan, Isa)> {
    let (ranks, runs) = (ranks(matrix, options)?, options.value("runs"));
    if options.get::<usize>("rank").is_none() {
        options.set("rankMin", *ranks.start());
        options.set("rankMax", *ranks.end());
    }
    let isa = instruction_set(options.value("instructionSet"))?;
    options.set("instructionSet", isa.name());
    let few_runs = ranks.clone().count() * runs < rayon::current_num_threads();
    let split = match options.value("split") {
        "blocks" => Split::Blocks,
        "auto" if few_runs => Split::Blocks,
        _ if comm.processes() > 1 => Split::Blocks,
        _ => Split::Runs,
    };
    let rule = match options.value("stop") {
        "connectivity" => Rule::Connectivity { checks: options.value("stableChecks") },
        "objective" => Rule::Objective { tolerance: options.value("tolerance") },
        _ => Rule::Never,
    };
    let settings = Settings {
        algorithm: Algorithm::named(options.value("algorithm")).expect("a declared choice"),
        stop: Stop { rule, max_iterations: options.value("maxIterations") },
        scaling: if options.value::<&str>("scaling") == "none" {
            Scaling::Raw
        } else {
            Scaling::UnitSum
        },
        seed: options.value::<usize>("seed") as u64,
    };
    Ok((Plan { ranks, runs, split, settings }, isa))
}

pub fn highest_rank(matrix: &Description) -> usize {
    (matrix.rows - matrix.empty_rows).min(matrix.columns - matrix.empty_columns).saturating_sub(1)
}

fn ranks(matrix: &Description, options: &Options) -> Result<RangeInclusive<usize>> {
    let highest = highest_rank(matrix);
    let shape = format!(
        "{} and {}{}",
        counted(matrix.rows - matrix.empty_rows, "gene"),
        counted(matrix.columns - matrix.empty_columns, "sample"),
        if matrix.empty_rows + matrix.empty_columns > 0 {
            " that are not all zero or missing"
        } else {
            ""
        },
    );
    if highest == 0 {
        let message = format!("the matrix has {shape}; factorising needs at least two of each");
        return Err(Error::new(Code::UnsuitableData, message));
    }
    let within_shape = |name: &str| match options.get::<usize>(name) {
        Some(rank) if rank > highest => Err(Error::bad_option(
            name,
            format!("`{name}` is {rank}, but with {shape} it must be from 1 to {highest}"),
        )),
        rank => Ok(rank),
    };
    match (within_shape("rank")?, within_shape("rankMin")?, within_shape("rankMax")?) {
        (Some(rank), None, None) => Ok(rank..=rank),
        (Some(_), ..) => {
            Err(Error::bad_option("rank", "give `rank`, or `rankMin` and `rankMax`, not both"))
        }
        (None, Some(min), Some(max)) if min > max => Err(Error::bad_option(
            "rankMin",
            format!("`rankMin` is {min}; it must be from 1 to `rankMax`, which is {max}"),
        )),
        (None, min, max) => {
            let max = max.unwrap_or(highest.min(*DEFAULT_RANKS.end()).max(min.unwrap_or(1)));
            Ok(min.unwrap_or(max.min(*DEFAULT_RANKS.start()))..=max)
        }
    }
}

/// Only the worker can tell, since it may run on another machine than the server.
fn instruction_set(name: &str) -> Result<Isa> {
    let available = Isa::available();
    available.iter().copied().find(|isa| name == "auto" || name == isa.name()).ok_or_else(|| {
        let names: Vec<&str> = available.iter().map(|isa| isa.name()).collect();
        let message =
            format!("`instructionSet` is {name}, but this processor has only {}", names.join(", "));
        Error::bad_option("instructionSet", message)
    })
}
