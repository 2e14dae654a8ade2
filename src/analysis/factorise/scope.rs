//! Which ranks and runs the options ask for, and whether the matrix allows them.

use std::ops::RangeInclusive;

use super::{MAX_CONSENSUS_SAMPLES, Purpose};
use crate::analysis::Needs;
use crate::error::{Code, Error, Result, counted};
use crate::matrix::Description;
use crate::method::nmf::Algorithm;
use crate::options::Options;

/// Over all ranks.
pub const MAX_TOTAL_RUNS: usize = 100_000;
const DEFAULT_RANKS: RangeInclusive<usize> = 2..=5;
pub const DEFAULT_RUNS: usize = 30;

pub struct Scope {
    pub ranks: RangeInclusive<usize>,
    pub runs: usize,
    /// Whether the runs can show how stable a rank is.
    pub consensus: bool,
    pub needs: Needs,
}

impl Scope {
    /// `matrix` is as preprocessing leaves it. A supplied start has a rank of its own.
    pub fn of(
        matrix: &Description,
        options: &Options,
        purpose: Purpose,
        supplied: Option<usize>,
    ) -> Result<Self> {
        check_values(matrix, options)?;
        let start = if supplied.is_some() { "supplied" } else { options.value("start") };
        let ranks = ranks(matrix, options, supplied, purpose == Purpose::Fit)?;
        let needs_consensus = purpose == Purpose::Classes || ranks.start() < ranks.end();
        let many = start == "random" && (needs_consensus || purpose == Purpose::Biclusters);
        let runs = options.get("runs").unwrap_or(if many { DEFAULT_RUNS } else { 1 });
        let way_out = if purpose == Purpose::Classes { "" } else { ", or give one `rank`" };
        if needs_consensus && start != "random" {
            let message = format!(
                "`start` is {start}, from which all runs agree whatever the data; a consensus needs random{way_out}"
            );
            return Err(Error::bad_option("start", message));
        }
        if needs_consensus && runs == 1 {
            let message = format!(
                "`runs` is 1, but one run always agrees with itself; a consensus needs at least 2{way_out}"
            );
            return Err(Error::bad_option("runs", message));
        }
        if runs > 1 && !start.ends_with("random") {
            let message = format!(
                "`runs` is {runs}, but with `start` {start} they would all be the same; ask for 1"
            );
            return Err(Error::bad_option("runs", message));
        }
        let total = ranks.clone().count() * runs;
        if total > MAX_TOTAL_RUNS {
            let message = format!(
                "ranks times `runs` is {total}, past the limit of {MAX_TOTAL_RUNS}; ask for fewer of either"
            );
            return Err(Error::new(Code::LimitExceeded, message).for_option("runs"));
        }
        Ok(Self {
            needs: needs(matrix, &ranks, runs),
            ranks,
            runs,
            consensus: runs > 1 && start == "random",
        })
    }

    /// Records what was chosen for the user.
    pub fn record(&self, options: &mut Options) {
        options.set("runs", self.runs);
        let is_range =
            ["rankMin", "rankMax"].iter().any(|name| options.get::<usize>(name).is_some());
        if is_range || self.ranks.start() < self.ranks.end() {
            options.set("rankMin", *self.ranks.start());
            options.set("rankMax", *self.ranks.end());
        } else {
            options.set("rank", *self.ranks.start());
        }
    }
}

fn needs(matrix: &Description, ranks: &RangeInclusive<usize>, runs: usize) -> Needs {
    let (genes, samples) = (matrix.rows as u64, matrix.columns as u64);
    let (count, factors) = (ranks.clone().count() as u64, ranks.clone().sum::<usize>() as u64);
    let consensus = if runs > 1 { 8 * samples.min(MAX_CONSENSUS_SAMPLES as u64).pow(2) } else { 0 };
    Needs {
        // Labels and statistics, each rank's best fit in three forms, and each run's clusters.
        bytes: (genes + samples) * (200 + 12 * factors)
            + 2 * count * runs as u64 * samples
            + consensus,
        runs: ranks.clone().count() * runs,
        divisible_bytes: if matrix.is_sparse() { 8 * matrix.nonzero } else { 4 * genes * samples },
        bytes_per_thread: (16 * genes.max(samples) + 128 * genes.min(samples))
            * *ranks.end() as u64,
    }
}

pub fn highest_rank(matrix: &Description) -> usize {
    (matrix.rows - matrix.empty_rows).min(matrix.columns - matrix.empty_columns).saturating_sub(1)
}

pub fn algorithm(options: &Options) -> Algorithm {
    Algorithm::named(options.value("algorithm")).expect("a declared choice")
}

fn check_values(matrix: &Description, options: &Options) -> Result<()> {
    let algorithm = algorithm(options);
    if let Some(cell) = matrix.first_missing.as_ref().filter(|_| !algorithm.is_multiplicative()) {
        let complaint = format!(
            "the value is missing ({} in all), and {} cannot leave a cell out; set `algorithm` to frobenius or kl, which can",
            counted(matrix.missing, "such cell"),
            algorithm.name(),
        );
        return Err(cell.refuse(Code::UnsuitableData, complaint).for_option("algorithm"));
    }
    if matrix.sum > 1e37 {
        let message = "the values add up to more than 1e37; divide them all by a power of ten";
        return Err(Error::new(Code::UnsuitableData, message));
    }
    Ok(())
}

fn ranks(
    matrix: &Description,
    options: &Options,
    supplied: Option<usize>,
    one_by_default: bool,
) -> Result<RangeInclusive<usize>> {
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
    let allowed = |name: &str| match (options.get::<usize>(name), supplied) {
        (Some(rank), _) if rank > highest => Err(Error::bad_option(
            name,
            format!("`{name}` is {rank}, but with {shape} it must be from 1 to {highest}"),
        )),
        (Some(rank), Some(own)) if rank != own => Err(Error::bad_option(
            name,
            format!(
                "`{name}` is {rank}, but `startW` has {}; leave it out",
                counted(own, "factor")
            ),
        )),
        (rank, _) => Ok(rank),
    };
    match (allowed("rank")?, allowed("rankMin")?, allowed("rankMax")?, supplied) {
        (.., Some(rank)) if rank > highest => Err(Error::bad_option(
            "startW",
            format!("`startW` has {rank} factors, but with {shape} there can be {highest} at most"),
        )),
        (Some(rank), None, None, _) | (None, _, _, Some(rank)) => Ok(rank..=rank),
        (Some(_), ..) => {
            Err(Error::bad_option("rank", "give `rank`, or `rankMin` and `rankMax`, not both"))
        }
        (None, Some(min), Some(max), _) if min > max => Err(Error::bad_option(
            "rankMin",
            format!("`rankMin` is {min}; it must be from 1 to `rankMax`, which is {max}"),
        )),
        (None, None, None, _) if one_by_default => Ok(highest.min(2)..=highest.min(2)),
        (None, min, max, _) => {
            let max = max.unwrap_or(highest.min(*DEFAULT_RANKS.end()).max(min.unwrap_or(1)));
            Ok(min.unwrap_or(max.min(*DEFAULT_RANKS.start()))..=max)
        }
    }
}
