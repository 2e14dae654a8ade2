//! What the analyses that pool many runs' factors have in common: their options, and their figures.

use std::ops::RangeInclusive;

use crate::analysis::output::Output;
use crate::analysis::summary::RankSummary;
use crate::error::{Error, Result, counted};
use crate::matrix::Dense;
use crate::method::factor_consensus::PooledRank;
use crate::method::nmf::{Algorithm, FitSettings, Stop, StopRule};
use crate::options::{integer, number, options};
use crate::plot::{Axis, Figure, Heatmap, LineChart, Scale, Series, Track, borrowed};
use crate::stats::mean;

pub const PROGRAM: Noun = Noun("program", "Program");
/// The limit guards against a mistyped rank, since every rank of a range takes many runs.
const MAX_RANK: usize = 100;
/// A range ends here by default, which bounds the time of a job that names no rank.
const USUAL_HIGHEST: usize = 12;

options! {
    pub struct PoolOptions(help_of_rank: &'static str, help_of_rank_max: &'static str, tolerance: f64) {
        rank: Option<usize> = integer("rank", 1, MAX_RANK).help(help_of_rank),
        /// The lowest number of a range.
        rank_min: Option<usize> = integer("rankMin", 1, MAX_RANK),
        rank_max: Option<usize> = integer("rankMax", 1, MAX_RANK).help(help_of_rank_max),
        /// How many runs are pooled at each number.
        runs: usize = integer("runs", 2, 1000).or(30),
        /// The most iterations of one run.
        max_iterations: usize = integer("maxIterations", 1, 10_000_000).or(10_000).rare(),
        /// A run ends once ten iterations lower its objective by at most this share.
        least_change: f64 = number("tolerance", 0.0, 1.0).or(tolerance).rare(),
    }
}

/// A field's word for a factor, and its capital form.
#[derive(Clone, Copy)]
pub struct Noun(pub &'static str, pub &'static str);

impl PoolOptions {
    /// Gives the ranks to fit. The default, up to `usual_highest`, is cut to what is `allowed`.
    /// `shape` describes the data in a refusal.
    pub fn ranks(
        &self,
        usual_highest: usize,
        allowed: RangeInclusive<usize>,
        shape: &str,
    ) -> Result<RangeInclusive<usize>> {
        let (least, most) = (*allowed.start(), *allowed.end());
        if allowed.is_empty() {
            return Err(Error::unsuitable(format!("{shape} are too few for this analysis")));
        }
        for (name, asked) in
            [("rank", self.rank), ("rankMin", self.rank_min), ("rankMax", self.rank_max)]
        {
            if let Some(asked) = asked.filter(|asked| !allowed.contains(asked)) {
                let message = format!(
                    "`{name}` is {asked}, but with {shape} it must be from {least} to {most}"
                );
                return Err(Error::bad_option(name, message));
            }
        }
        let lowest = self.rank_min.unwrap_or(least);
        match (self.rank, self.rank_min.or(self.rank_max), self.rank_max) {
            (Some(rank), None, _) => Ok(rank..=rank),
            (Some(_), ..) => {
                Err(Error::bad_option("rank", "give `rank`, or `rankMin` and `rankMax`, not both"))
            }
            (None, _, Some(highest)) if highest < lowest => Err(Error::bad_option(
                "rankMin",
                format!("`rankMin` is {lowest}, above `rankMax`; lower it"),
            )),
            (None, _, highest) => {
                Ok(lowest..=highest.unwrap_or(usual_highest.min(USUAL_HIGHEST).clamp(lowest, most)))
            }
        }
    }

    pub fn leaves_highest_open(&self) -> bool {
        self.rank.or(self.rank_max).is_none()
    }

    pub fn settings(&self, algorithm: Algorithm, seed: u64) -> FitSettings {
        let rule = StopRule::Objective { tolerance: self.least_change };
        let stop = Stop { rule, max_iterations: self.max_iterations };
        FitSettings::new(algorithm, stop, seed)
    }

    pub fn as_used(&self, ranks: &RangeInclusive<usize>) -> Self {
        let end = |rank: &usize| self.rank.is_none().then_some(*rank);
        Self { rank_min: end(ranks.start()), rank_max: end(ranks.end()), ..self.clone() }
    }

    pub fn outline(&self, ranks: &RangeInclusive<usize>, Noun(noun, _): Noun) -> String {
        let (runs, highest) = (counted(self.runs, "run"), counted(ranks.end(), noun));
        if ranks.start() == ranks.end() {
            return format!("It pools {runs} with {highest}.");
        }
        format!("It pools {runs} for each of {} to {highest}.", ranks.start())
    }
}

impl Noun {
    /// Gives names such as program1, program2, and so on.
    pub fn numbered(self, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{}{number}", self.0)).collect()
    }
}

pub fn summary_of(pooled: &PooledRank) -> RankSummary {
    RankSummary {
        rank: pooled.rank(),
        objective: pooled.best.objective,
        relative_error: pooled.best.relative_error,
        variance_explained: 1.0 - pooled.best.relative_error.powi(2),
        mean_iterations: pooled.mean_iterations,
        mean_stability: Some(mean(&pooled.stabilities)),
        factor_stability: Some(pooled.least_stability()),
        ..RankSummary::default()
    }
}

/// The rank to show first: the recommended one, or else that whose weakest factor is most stable.
pub fn leading_rank(ranks: &[RankSummary], recommended: Option<usize>) -> usize {
    let steadiest = crate::matrix::largest(ranks.iter().map(|rank| rank.factor_stability));
    recommended.unwrap_or(ranks[steadiest].rank)
}

pub fn draw_stability(
    ranks: &[RankSummary],
    recommended: Option<usize>,
    noun: Noun,
    output: &mut Output,
) -> Result<()> {
    let Noun(noun, _) = noun;
    let labels = Vec::from_iter(ranks.iter().map(|rank| rank.rank.to_string()));
    let curve =
        |score: fn(&RankSummary) -> Option<f64>| Vec::from_iter(ranks.iter().flat_map(score));
    let curves = [curve(|rank| rank.mean_stability), curve(|rank| rank.factor_stability)];
    let names = [format!("Mean of the {noun}s"), format!("Least stable {noun}")];
    let chart = LineChart {
        title: &format!("Stability by the number of {noun}s"),
        x: Axis { title: &format!("Number of {noun}s"), labels: &borrowed(&labels) },
        y_title: "Stability",
        series: names
            .into_iter()
            .zip(&curves)
            .map(|(name, values)| Series { name, values })
            .collect(),
        y_include: &[0.0, 1.0],
        mark: ranks
            .iter()
            .position(|rank| Some(rank.rank) == recommended)
            .map(|at| (at, "recommended")),
    };
    let caption = format!(
        "At 1, every run finds the same {noun}s. Stability falls once there are more of them than the data holds."
    );
    output.figure("stability", &chart.draw(), &caption)
}

pub fn draw_agreement(
    pooled: &PooledRank,
    Noun(noun, capital): Noun,
    output: &mut Output,
) -> Result<()> {
    let (rank, cosines) = (pooled.rank(), &pooled.cosines);
    let groups = Vec::from_iter((0..cosines.rows()).map(|at| Some(at * rank / cosines.rows())));
    let axis = Axis { title: &format!("The runs' {noun}s"), labels: &vec![""; groups.len()] };
    let map = Heatmap {
        title: &format!("How the runs agree on {}", counted(rank, noun)),
        rows: axis,
        columns: axis,
        value: &|i, j| cosines[(i, j)],
        scale: Scale::Sequential {
            min: cosines.values().iter().copied().fold(0.9, f32::min),
            max: 1.0,
        },
        scale_title: "Similarity",
        tracks: vec![Track::numbered(capital, groups)],
        profile: None,
        tree: &[],
        square: true,
    };
    let caption = format!(
        "A solid bright square is a {noun} that every run found. A dark line through it is a run that found something else."
    );
    output.figure(&format!("k{rank}/runs-agreement"), &map.draw(), &caption)
}

/// `shares` has a row for each of the `columns`.
pub fn map_of_shares(
    title: &str,
    [rows, columns]: [Axis; 2],
    shares: &Dense,
    scale_title: &str,
    tracks: Vec<Track>,
) -> Figure {
    let (value, scale) = (&|i, j| shares[(j, i)], Scale::Sequential { min: 0.0, max: 1.0 });
    Heatmap {
        title,
        rows,
        columns,
        value,
        scale,
        scale_title,
        tracks,
        profile: None,
        tree: &[],
        square: false,
    }
    .draw()
}
