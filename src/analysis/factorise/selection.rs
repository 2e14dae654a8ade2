//! Which rank to recommend: the largest that is stable, among those that noise cannot explain.

use super::AFTER_RUNS;
use super::scope::highest_rank;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, score};
use crate::analysis::{RankSummary, Ranks, Work};
use crate::error::{Result, counted};
use crate::matrix::StoredMatrix;
use crate::plot::{Axis, LineChart, Series, borrowed};
use crate::stats::{
    Direction, NOISE_COPIES, NOISE_MARGIN, NOISE_SAMPLES, directions_above_noise, random_stream,
};

const LEAST_DISPERSION: f64 = 0.85;
const DISPERSION_TIE: f64 = 0.01;

/// Of `ranks.tsv`. The last two need known classes.
const COLUMNS: [(&str, Measure); 11] = [
    ("cophenetic", |r| r.cophenetic),
    ("dispersion", |r| r.dispersion),
    ("silhouette", |r| r.silhouette),
    ("objective", |r| Some(r.objective)),
    ("relativeError", |r| Some(r.relative_error)),
    ("varianceExplained", |r| Some(r.variance_explained)),
    ("meanIterations", |r| Some(r.mean_iterations)),
    ("sparsenessW", |r| r.sparseness_w),
    ("sparsenessH", |r| r.sparseness_h),
    ("adjustedRand", |r| r.adjusted_rand),
    ("purity", |r| r.purity),
];

pub struct Selection {
    pub ranks: Ranks,
    /// The answer, if no rank is recommended.
    pub without_rank: String,
    directions: Vec<Direction>,
}

impl Selection {
    /// For runs that make no consensus.
    pub fn none(ranks: Vec<RankSummary>) -> Self {
        let reason = "No rank is recommended, as that takes a consensus of several random starts."
            .to_owned();
        let ranks = Ranks { recommended_rank: None, reason, groups_rank: None, ranks };
        Self { without_rank: ranks.reason.clone(), ranks, directions: Vec::new() }
    }

    pub fn make(ranks: Vec<RankSummary>, matrix: &StoredMatrix, work: &mut Work) -> Result<Self> {
        let (lowest, highest) = (ranks[0].rank, ranks[ranks.len() - 1].rank);
        let seed = work.options.value::<usize>("seed") as u64;
        let control = work.control.part(AFTER_RUNS, 0.97);
        let isa = work.team.instruction_set(work.options.value("instructionSet"))?;
        let stream = |copy| random_stream(seed, 0, copy);
        let directions = directions_above_noise(matrix, highest, stream, isa, &control)?;
        let above_noise = directions.iter().take_while(|direction| direction.stands_out()).count();
        let (recommended_rank, mut reason) = recommend(&ranks, above_noise);
        if matrix.columns() - matrix.description().empty_columns > NOISE_SAMPLES {
            reason +=
                &format!(" The test against noise used {NOISE_SAMPLES} samples drawn at random.");
        }

        let warnings = &mut work.output.warnings;
        let undefined: Vec<usize> =
            ranks.iter().filter(|r| r.cophenetic.is_none()).map(|r| r.rank).collect();
        if !undefined.is_empty() {
            warnings.push(format!(
                "The consensus scores are undefined at rank {}, as the runs treat every pair of \
                 samples alike there. Such a rank is never recommended.",
                listed(undefined)
            ));
        }
        let supported = above_noise + 1;
        let could_be_higher =
            above_noise >= highest && highest < highest_rank(matrix.description());
        if could_be_higher
            && lowest < highest
            && recommended_rank.is_none_or(|rank| rank == highest)
        {
            warnings.push(
                "The best rank may lie above the highest tried; raise `rankMax` to look further."
                    .into(),
            );
        }
        if lowest < highest && lowest > 2 && recommended_rank == Some(lowest) {
            warnings.push(
                "The recommended rank is the lowest tried; lower `rankMin` to look further.".into(),
            );
        }
        let without_rank = if above_noise > 0 && supported < lowest {
            format!("The ranks tried are more than the data holds; try up to {supported}.")
        } else if above_noise > 0 && lowest == highest {
            format!("The data has structure, but no stable classes at rank {lowest}; try a range.")
        } else if could_be_higher {
            format!(
                "The data has structure, but no stable classes up to rank {highest}; try higher ranks."
            )
        } else {
            "No clear structure: the samples do not fall into classes at the ranks tried.".into()
        };
        Ok(Self {
            ranks: Ranks { recommended_rank, reason, groups_rank: None, ranks },
            without_rank,
            directions,
        })
    }

    /// Writes `ranks.tsv`, `noise.tsv` and the curves, and their part of the report.
    pub fn write(&self, output: &mut Output) -> Result<()> {
        let ranks = &self.ranks.ranks;
        let compared = ranks.iter().any(|r| r.purity.is_some());
        let columns = &COLUMNS[..COLUMNS.len() - if compared { 0 } else { 2 }];
        let header =
            ["rank", "recommended"].into_iter().chain(columns.iter().map(|column| column.0));
        let mut table = output.table("ranks.tsv", header)?;
        for r in ranks {
            table.cell(&r.rank)?;
            table.labelled_row(
                &(self.ranks.recommended_rank == Some(r.rank)).to_string(),
                columns.iter().map(|(_, measure)| measure(r)),
            )?;
        }
        table.finish()?;
        if self.directions.is_empty() && ranks.len() == 1 {
            return Ok(());
        }
        let mut table =
            output.table("noise.tsv", ["direction", "eigenvalue", "shuffled", "standsOut"])?;
        for (at, direction) in self.directions.iter().enumerate() {
            let [eigenvalue, noise] =
                [direction.eigenvalue, direction.noise].map(|value| format!("{value:.4}"));
            table.row(&[&(at + 1), &eigenvalue, &noise, &direction.stands_out().to_string()])?;
        }
        table.finish()?;

        if ranks.len() == 1 {
            output.report.heading("How stable it is");
        } else {
            output.report.heading("Which rank");
            output.report.paragraph(&self.ranks.reason);
        }
        let row = |r: &RankSummary| {
            let scores =
                [r.cophenetic, r.dispersion, r.silhouette, Some(r.relative_error)].map(score);
            [&[r.rank.to_string()], &scores[..], &[format!("{:.0}", r.mean_iterations)]].concat()
        };
        let header =
            ["rank", "cophenetic", "dispersion", "silhouette", "relative error", "mean iterations"];
        output.preview("ranks.tsv", &header, ranks.iter().map(row));
        if ranks.len() == 1 { Ok(()) } else { self.draw(output) }
    }

    fn draw(&self, output: &mut Output) -> Result<()> {
        let ranks = &self.ranks.ranks;
        let labels: Vec<String> = ranks.iter().map(|r| r.rank.to_string()).collect();
        let marked = ranks.iter().position(|r| Some(r.rank) == self.ranks.recommended_rank);
        let curves = |title, y_title, y_include, measures: &[(&str, Measure)]| {
            let values =
                |measure: Measure| ranks.iter().map(|r| measure(r).unwrap_or(f64::NAN)).collect();
            let values: Vec<Vec<f64>> =
                measures.iter().map(|(_, measure)| values(*measure)).collect();
            let series = measures
                .iter()
                .zip(&values)
                .map(|((name, _), values)| Series { name: name.to_string(), values });
            let x = Axis { title: "Rank", labels: &borrowed(&labels) };
            let mark = marked.map(|at| (at, "recommended"));
            LineChart { title, x, y_title, series: series.collect(), y_include, mark }.draw()
        };
        let stability = curves(
            "Stability of the clusters",
            "Score",
            &[LEAST_DISPERSION, 1.0],
            &[
                ("Cophenetic", |r| r.cophenetic),
                ("Dispersion", |r| r.dispersion),
                ("Silhouette", |r| r.silhouette),
            ],
        );
        output.figure(
            "rank-stability",
            &stability,
            "Each score is 1 when all runs find the same clusters.",
        )?;
        let error = curves(
            "Error of the best run",
            "Relative error",
            &[],
            &[("", |r| Some(r.relative_error))],
        );
        output.figure(
            "rank-error",
            &error,
            "The error falls with the rank; look for where it starts to fall more slowly.",
        )
    }
}

type Measure = fn(&RankSummary) -> Option<f64>;

/// A rank, and the reason for it or for none. k classes need k - 1 directions to lie apart in.
fn recommend(ranks: &[RankSummary], above_noise: usize) -> (Option<usize>, String) {
    let test = format!("by a factor of {NOISE_MARGIN} over {NOISE_COPIES} shuffled copies");
    if above_noise == 0 {
        return (
            None,
            format!(
                "No direction in the data stands above noise ({test}), so any clusters are chance."
            ),
        );
    }
    let supported = above_noise + 1;
    let noise = match above_noise >= ranks[ranks.len() - 1].rank {
        true => {
            format!("The data has enough directions above noise ({test}) for every rank tried.")
        }
        false => format!(
            "The data has {} above noise ({test}), enough for ranks up to {supported}.",
            counted(above_noise, "direction")
        ),
    };
    let candidates = || {
        ranks.iter().filter(|r| r.rank <= supported).filter_map(|r| Some((r.rank, r.dispersion?)))
    };
    let Some(best) = candidates().map(|(_, dispersion)| dispersion).reduce(f64::max) else {
        return (
            None,
            format!("{noise} No rank from 2 to {supported} has consensus scores; try those ranks."),
        );
    };
    if best < LEAST_DISPERSION {
        let verdict = format!("the highest dispersion is {best:.3}, under {LEAST_DISPERSION}");
        return (None, format!("{noise} At none of them do the runs agree: {verdict}."));
    }
    let (rank, dispersion) = candidates()
        .rfind(|(_, dispersion)| *dispersion >= best - DISPERSION_TIE)
        .expect("the best itself");
    let verdict = format!(
        "Of those, {rank} is the largest whose dispersion ({dispersion:.3}) is within {DISPERSION_TIE} \
         of the highest ({best:.3})."
    );
    (Some(rank), format!("{noise} {verdict}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recommended(dispersions: &[Option<f64>], above_noise: usize) -> Option<usize> {
        let rank = |(rank, &dispersion)| RankSummary {
            rank,
            dispersion,
            cophenetic: dispersion,
            ..RankSummary::default()
        };
        recommend(&(1..).zip(dispersions).map(rank).collect::<Vec<_>>(), above_noise).0
    }

    #[test]
    fn near_tie_goes_to_the_larger_rank() {
        assert_eq!(recommended(&[None, Some(1.0), Some(0.995), Some(0.98)], 4), Some(3));
    }

    #[test]
    fn stable_rank_that_noise_explains_is_passed_over() {
        let dispersions = [None, Some(0.9), Some(1.0), Some(1.0)];
        assert_eq!(
            [0, 1, 2].map(|count| recommended(&dispersions, count)),
            [None, Some(2), Some(3)]
        );
    }

    #[test]
    fn unstable_ranks_give_none() {
        assert_eq!(recommended(&[None, Some(0.84), Some(0.6)], 3), None);
    }
}
