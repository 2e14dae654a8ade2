//! Which ranks and runs the options ask for, and whether the matrix allows them.

use std::ops::RangeInclusive;

use super::options::{DEFAULT_RUNS, Purpose, STARTS, StartFrom, StudyOptions};
use crate::analysis::plan::Needs;
use crate::error::{Code, Error, Result, counted};
use crate::matrix::Description;
use crate::method::classification::{LEAST_CLASS, MAX_CONSENSUS_SAMPLES, TESTED_RANKS};
use crate::method::factor_ranks::{TRIALS, trial_shape};
use crate::method::nmf::{Algorithm, Start, Zeros, stand_in_pays};
use crate::options::spelling;

/// One value takes about this long, for one factor in one iteration.
const SECONDS_PER_VALUE: f64 = 8e-11;
/// Runs that begin on a stand-in take about this share of the time, with their trials.
const SHARE_ON_STAND_IN: f64 = 0.125;
/// A job may have this many runs over all its ranks, which bounds its journal and its memory.
pub const MAX_TOTAL_RUNS: usize = 100_000;
/// One factor is the mean sample, and tells no samples apart.
const LOWEST_RANK: usize = 2;
/// The default range ends here. Sample Classification goes further, as its runs are on few genes.
const HIGHEST_RANK: usize = 5;

pub struct Scope {
    pub ranks: RangeInclusive<usize>,
    pub runs: usize,
    /// Whether the runs can show how stable a rank is.
    pub consensus: bool,
    /// Whether the ranks are also tried on held-out samples.
    pub has_trials: bool,
}

impl Scope {
    /// `matrix` is as preprocessing leaves it. A supplied start has a rank of its own.
    pub fn of(
        matrix: &Description,
        options: &StudyOptions,
        purpose: Purpose,
        supplied_rank: Option<usize>,
    ) -> Result<Self> {
        check_values(matrix, options.algorithm())?;
        let ranks = ranks(matrix, options, supplied_rank, purpose)?;
        let is_random = options.start == StartFrom::Random;
        let needs_consensus = purpose == Purpose::Classes || ranks.start() < ranks.end();
        let wants_many = is_random && (needs_consensus || purpose == Purpose::Biclusters);
        let runs = options.runs.unwrap_or(if wants_many { DEFAULT_RUNS } else { 1 });

        let start = spelling(&STARTS, options.start);
        let way_out = if purpose == Purpose::Classes { "" } else { ", or give one `rank`" };
        if needs_consensus && !is_random {
            let message = format!(
                "`start` is {start}, from which all runs agree whatever the data; a consensus \
                 needs random{way_out}"
            );
            return Err(Error::bad_option("start", message));
        }
        if needs_consensus && runs == 1 {
            let message = format!(
                "`runs` is 1, but one run always agrees with itself; a consensus needs at least \
                 2{way_out}"
            );
            return Err(Error::bad_option("runs", message));
        }
        if runs > 1 && !is_random && options.start != StartFrom::Nndsvd(Zeros::Random) {
            let message = format!(
                "`runs` is {runs}, but with `start` {start} they would all be the same; ask for 1"
            );
            return Err(Error::bad_option("runs", message));
        }
        let consensus = runs > 1 && is_random;
        let has_trials = consensus && purpose != Purpose::Classes && *ranks.end() > 1;
        let scope = Self { ranks, runs, consensus, has_trials };
        if scope.total_runs() > MAX_TOTAL_RUNS {
            let message = format!(
                "ranks times `runs` is {}, past the limit of {MAX_TOTAL_RUNS}; ask for fewer of \
                 either",
                scope.total_runs()
            );
            return Err(Error::past_limit(message).for_option("runs"));
        }
        Ok(scope)
    }

    pub fn total_runs(&self) -> usize {
        self.ranks.clone().count() * self.runs
    }

    /// Gives the runs' rough share of the time that runs and cross-validation take together.
    pub fn share_of_runs(&self) -> f64 {
        let trials = if self.has_trials { TRIALS / 2 } else { 0 };
        self.runs as f64 / (self.runs + trials) as f64
    }

    /// Counts the factors of one run at each rank.
    pub fn factors(&self) -> usize {
        self.ranks.clone().sum()
    }

    pub fn outline(&self) -> String {
        let ranks = match (self.ranks.start(), self.ranks.end()) {
            (first, last) if first == last => format!("rank {first}"),
            (first, last) => format!("each of the ranks {first} to {last}"),
        };
        let trials = if self.has_trials { ", and trials on samples that it holds out" } else { "" };
        format!("It does {} at {ranks}{trials}.", counted(self.runs, "run"))
    }

    /// Foretells the time of all runs. Only the order of magnitude can be foreseen.
    fn seconds(&self, matrix: &Description, options: &StudyOptions) -> f64 {
        let shape = [matrix.rows.max(matrix.columns), matrix.rows.min(matrix.columns)];
        let has_stand_in = self.consensus
            && matrix.missing == 0
            && stand_in_pays(&options.settings(Start::Random, 0), shape, matrix.is_sparse());
        let share = if has_stand_in { SHARE_ON_STAND_IN } else { 1.0 };
        let fits = share * self.runs as f64 / self.share_of_runs();
        let values = matrix_bytes(matrix) / 4;
        let work = values as f64 * self.factors() as f64 * options.likely_iterations() as f64;
        SECONDS_PER_VALUE * work * fits
    }

    pub fn needs(&self, matrix: &Description, options: &StudyOptions) -> Needs {
        let (genes, samples) = (matrix.rows as u64, matrix.columns as u64);
        // Each rank's best fit in three forms.
        let fits = (genes + samples) * 12 * self.factors() as u64;
        let clusters = 2 * self.total_runs() as u64 * samples;
        let mapped = if self.runs > 1 { samples.min(MAX_CONSENSUS_SAMPLES as u64) } else { 0 };
        // A consensus matrix is made once the fitted one has been dropped.
        let consensus = (8 * mapped * mapped).saturating_sub(matrix_bytes(matrix));
        let per_factor = 20 * genes.max(samples) + 140 * genes.min(samples);
        let mut needs = Needs {
            bytes: fits + clusters + consensus,
            divisible_bytes: matrix_bytes(matrix),
            bytes_per_thread: per_factor * *self.ranks.end() as u64,
            bytes_per_run: 0,
            runs: self.total_runs(),
            seconds: self.seconds(matrix, options),
        };
        if self.has_trials {
            let (tried_genes, tried_samples) = trial_shape(matrix.rows, matrix.columns);
            let share = (tried_genes * tried_samples) as f64 / (genes * samples) as f64;
            needs.bytes += (4 * TRIALS * self.factors() * tried_genes) as u64;
            // Four fifths of the samples, twice while they are loaded.
            needs.bytes_per_run = (1.6 * share * matrix_bytes(matrix) as f64) as u64;
        }
        needs
    }
}

/// As the solver holds it. A sparse entry takes the room of two values.
pub fn matrix_bytes(matrix: &Description) -> u64 {
    if matrix.is_sparse() {
        8 * matrix.nonzero
    } else {
        4 * (matrix.rows - matrix.empty_rows) as u64
            * (matrix.columns - matrix.empty_columns) as u64
    }
}

pub fn highest_rank(matrix: &Description) -> usize {
    (matrix.rows - matrix.empty_rows).min(matrix.columns - matrix.empty_columns).saturating_sub(1)
}

fn check_values(matrix: &Description, algorithm: Algorithm) -> Result<()> {
    if let Some(cell) = matrix.first_missing.as_ref().filter(|_| !algorithm.is_multiplicative()) {
        let complaint = format!(
            "the value is missing ({} in all), and {} cannot leave a cell out; set `algorithm` to \
             frobenius or kl, which can",
            counted(matrix.missing, "such cell"),
            algorithm.name(),
        );
        return Err(cell.refuse(Code::UnsuitableData, complaint).for_option("algorithm"));
    }
    if matrix.sum > 1e37 {
        let message = "the values add up to more than 1e37; divide them all by a power of ten";
        return Err(Error::unsuitable(message));
    }
    Ok(())
}

fn ranks(
    matrix: &Description,
    options: &StudyOptions,
    supplied: Option<usize>,
    purpose: Purpose,
) -> Result<RangeInclusive<usize>> {
    let highest = highest_rank(matrix);
    let genes = counted(matrix.rows - matrix.empty_rows, "gene");
    let samples = counted(matrix.columns - matrix.empty_columns, "sample");
    let mut shape = format!("{genes} and {samples}");
    if matrix.empty_rows + matrix.empty_columns > 0 {
        shape += " that are not all zero or missing";
    }
    if highest == 0 {
        let message = format!("the matrix has {shape}; factorising needs at least two of each");
        return Err(Error::unsuitable(message));
    }
    let allowed = |name: &str, asked: Option<usize>| {
        let message = match (asked, supplied) {
            (Some(rank), _) if rank > highest => {
                format!("`{name}` is {rank}, but with {shape} it must be from 1 to {highest}")
            }
            (Some(rank), Some(supplied)) if rank != supplied => format!(
                "`{name}` is {rank}, but `startW` has {}; leave it out",
                counted(supplied, "factor")
            ),
            _ => return Ok(asked),
        };
        Err(Error::bad_option(name, message))
    };
    let rank = allowed("rank", options.rank)?;
    let min = allowed("rankMin", options.rank_min)?;
    let max = allowed("rankMax", options.rank_max)?;
    match (rank, min, max, supplied) {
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
        (None, None, None, _) if purpose == Purpose::Fit => Ok(highest.min(2)..=highest.min(2)),
        (None, min, max, _) => {
            let whole_classes = (matrix.columns - matrix.empty_columns) / LEAST_CLASS;
            let usual = match purpose {
                Purpose::Classes => whole_classes.clamp(LOWEST_RANK, TESTED_RANKS),
                Purpose::Fit | Purpose::Biclusters => HIGHEST_RANK,
            };
            let max = max.unwrap_or(highest.min(usual).max(min.unwrap_or(1)));
            Ok(min.unwrap_or(max.min(LOWEST_RANK))..=max)
        }
    }
}
