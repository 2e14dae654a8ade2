//! The ranks side by side, and in words which is recommended and why.

use super::classes;
use super::compute::{Rank, RankChoice, Study};
use super::scope::highest_rank;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score};
use crate::analysis::summary::{RankSummary, Ranks, SampleClass};
use crate::error::{Result, counted};
use crate::method::classification::{DISPERSION_TIE, LEAST_DISPERSION, RankVerdict};
use crate::plot::{Axis, LineChart, Series, borrowed};
use crate::stats::{Direction, NOISE_COPIES, NOISE_MARGIN, NOISE_SAMPLES, mean, sparseness};

const NO_CONSENSUS: &str =
    "No rank is recommended, as that takes a consensus of several random starts.";

type Measure = fn(&RankSummary) -> Option<f64>;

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

impl Study {
    /// The answer where no rank is recommended.
    pub fn without_rank(&self) -> String {
        let Some(choice) = &self.choice else { return NO_CONSENSUS.to_owned() };
        let (lowest, highest) = range(self);
        let supported = choice.above_noise + 1;
        if choice.above_noise > 0 && supported < lowest {
            format!("The ranks tried are more than the data holds; try up to {supported}.")
        } else if choice.above_noise > 0 && lowest == highest {
            format!("The data has structure, but no stable classes at rank {lowest}; try a range.")
        } else if could_be_higher(self, choice) {
            format!(
                "The data has structure, but no stable classes up to rank {highest}; try higher \
                 ranks."
            )
        } else {
            "No clear structure: the samples do not fall into classes at the ranks tried.".into()
        }
    }
}

/// Writes `ranks.tsv`, `noise.tsv` and the curves, and their part of the report.
pub fn write(study: &Study, output: &mut Output) -> Result<Ranks> {
    let reason = study.choice.as_ref().map(|choice| reason(study, choice));
    let summary = Ranks {
        recommended_rank: study.recommended_rank(),
        reason: reason.unwrap_or_else(|| NO_CONSENSUS.to_owned()),
        groups_rank: Some(study.featured().survey.rank),
        ranks: study.ranks.iter().map(|rank| summarise(rank, study)).collect(),
    };
    write_ranks(&summary, output)?;
    let Some(choice) = &study.choice else { return Ok(summary) };
    warn(study, choice, &summary, output);
    write_noise(&choice.directions, output)?;

    let is_range = summary.ranks.len() > 1;
    if is_range {
        output.report.heading("Which rank");
        output.report.paragraph(&summary.reason);
    } else {
        output.report.heading("How stable it is");
    }
    let row = |r: &RankSummary| {
        let scores = [r.cophenetic, r.dispersion, r.silhouette, Some(r.relative_error)].map(score);
        [&[r.rank.to_string()], &scores[..], &[format!("{:.0}", r.mean_iterations)]].concat()
    };
    let header =
        ["rank", "cophenetic", "dispersion", "silhouette", "relative error", "mean iterations"];
    output.preview("ranks.tsv", &header, summary.ranks.iter().map(row));
    if is_range {
        draw(&summary, output)?;
    }
    Ok(summary)
}

/// The lowest and the highest rank.
fn range(study: &Study) -> (usize, usize) {
    (study.ranks[0].survey.rank, study.ranks[study.ranks.len() - 1].survey.rank)
}

fn could_be_higher(study: &Study, choice: &RankChoice) -> bool {
    let (_, highest) = range(study);
    choice.above_noise >= highest && highest < highest_rank(study.prepared.matrix.description())
}

fn reason(study: &Study, choice: &RankChoice) -> String {
    let test = format!("by a factor of {NOISE_MARGIN} over {NOISE_COPIES} shuffled copies");
    let supported = choice.above_noise + 1;
    let noise = if choice.above_noise >= range(study).1 {
        format!("The data has enough directions above noise ({test}) for every rank tried.")
    } else {
        let count = counted(choice.above_noise, "direction");
        format!("The data has {count} above noise ({test}), enough for ranks up to {supported}.")
    };
    let mut reason = match choice.verdict {
        RankVerdict::NothingAboveNoise => {
            format!(
                "No direction in the data stands above noise ({test}), so any clusters are chance."
            )
        }
        RankVerdict::Unscored => {
            format!("{noise} No rank from 2 to {supported} has consensus scores; try those ranks.")
        }
        RankVerdict::Unstable { highest } => format!(
            "{noise} At none of them do the runs agree: the highest dispersion is {highest:.3}, \
             under {LEAST_DISPERSION}."
        ),
        RankVerdict::Stable { rank, dispersion, highest } => format!(
            "{noise} Of those, {rank} is the largest whose dispersion ({dispersion:.3}) is within \
             {DISPERSION_TIE} of the highest ({highest:.3})."
        ),
    };
    let matrix = study.prepared.matrix.description();
    if matrix.columns - matrix.empty_columns > NOISE_SAMPLES {
        reason += &format!(" The test against noise used {NOISE_SAMPLES} samples drawn at random.");
    }
    reason
}

fn warn(study: &Study, choice: &RankChoice, summary: &Ranks, output: &mut Output) {
    let unscored = summary.ranks.iter().filter(|r| r.cophenetic.is_none());
    let unscored: Vec<usize> = unscored.map(|r| r.rank).collect();
    if !unscored.is_empty() {
        output.warn(format!(
            "The consensus scores are undefined at rank {}, as the runs treat every pair of \
             samples alike there. Such a rank is never recommended.",
            listed(unscored)
        ));
    }
    let (lowest, highest) = range(study);
    if lowest == highest {
        return;
    }
    let recommended = summary.recommended_rank;
    if could_be_higher(study, choice) && recommended.is_none_or(|rank| rank == highest) {
        output.warn(
            "The best rank may lie above the highest tried; raise `rankMax` to look further.",
        );
    }
    if lowest > 2 && recommended == Some(lowest) {
        output.warn("The recommended rank is the lowest tried; lower `rankMin` to look further.");
    }
}

fn summarise(rank: &Rank, study: &Study) -> RankSummary {
    let Rank { survey, factors, classes } = rank;
    let best = survey.best.convergence;
    let iterations: usize = survey.runs.iter().map(|run| run.convergence.iterations).sum();
    let scores = classes.as_ref().and_then(|classes| classes.scores);
    let agreement = study.known.as_ref().map(|known| known.agreement(&factors.clusters));
    let (w, h) = (&factors.fit.genes, &factors.fit.samples);
    RankSummary {
        rank: survey.rank,
        objective: best.objective,
        relative_error: best.relative_error,
        variance_explained: 1.0 - best.relative_error.powi(2),
        mean_iterations: iterations as f64 / survey.runs.len() as f64,
        cophenetic: scores.map(|scores| scores.cophenetic),
        dispersion: scores.map(|scores| scores.dispersion),
        silhouette: scores.map(|scores| scores.silhouette),
        sparseness_w: mean_score((0..survey.rank).map(|a| sparseness(w.column(a)))),
        sparseness_h: mean_score(h.each_row().map(|sample| sparseness(sample.iter().copied()))),
        adjusted_rand: agreement.as_ref().and_then(|agreement| agreement.adjusted_rand),
        purity: agreement.and_then(|agreement| agreement.purity()),
        samples: match classes {
            Some(classes) => classes::summarise(classes, &study.names),
            None => SampleClass::all(&study.names.samples, &factors.clusters),
        },
    }
}

fn mean_score(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<f64> = values.flatten().collect();
    (!values.is_empty()).then(|| rounded(mean(&values)))
}

fn write_ranks(summary: &Ranks, output: &Output) -> Result<()> {
    let has_known = summary.ranks.iter().any(|r| r.purity.is_some());
    let columns = if has_known { &COLUMNS } else { &COLUMNS[..COLUMNS.len() - 2] };
    let header = ["rank", "recommended"].into_iter().chain(columns.iter().map(|column| column.0));
    let mut table = output.table("ranks.tsv", header)?;
    for r in &summary.ranks {
        let is_recommended = (summary.recommended_rank == Some(r.rank)).to_string();
        table.cell(&r.rank)?;
        table.labelled_row(&is_recommended, columns.iter().map(|(_, measure)| measure(r)))?;
    }
    table.finish()
}

fn write_noise(directions: &[Direction], output: &Output) -> Result<()> {
    let mut table =
        output.table("noise.tsv", ["direction", "eigenvalue", "shuffled", "standsOut"])?;
    for (at, direction) in directions.iter().enumerate() {
        let eigenvalue = format!("{:.4}", direction.eigenvalue);
        let noise = format!("{:.4}", direction.noise);
        table.row(&[&(at + 1), &eigenvalue, &noise, &direction.stands_out()])?;
    }
    table.finish()
}

fn draw(summary: &Ranks, output: &mut Output) -> Result<()> {
    let ranks = &summary.ranks;
    let labels: Vec<String> = ranks.iter().map(|r| r.rank.to_string()).collect();
    let marked = ranks.iter().position(|r| Some(r.rank) == summary.recommended_rank);
    let curves = |title, y_title, y_include, measures: &[(&str, Measure)]| {
        let values =
            |measure: Measure| ranks.iter().map(|r| measure(r).unwrap_or(f64::NAN)).collect();
        let values: Vec<Vec<f64>> = measures.iter().map(|(_, measure)| values(*measure)).collect();
        let names = measures.iter().map(|(name, _)| name.to_string());
        let series = names.zip(&values).map(|(name, values)| Series { name, values });
        let x = Axis { title: "Rank", labels: &borrowed(&labels) };
        let mark = marked.map(|at| (at, "recommended"));
        LineChart { title, x, y_title, series: series.collect(), y_include, mark }.draw()
    };
    let scores: [(&str, Measure); 3] = [
        ("Cophenetic", |r| r.cophenetic),
        ("Dispersion", |r| r.dispersion),
        ("Silhouette", |r| r.silhouette),
    ];
    let stability = curves("Stability of the clusters", "Score", &[LEAST_DISPERSION, 1.0], &scores);
    let caption = "Each score is 1 when all runs find the same clusters.";
    output.figure("rank-stability", &stability, caption)?;

    let error: [(&str, Measure); 1] = [("", |r| Some(r.relative_error))];
    let error = curves("Error of the best run", "Relative error", &[], &error);
    let caption = "The error falls with the rank; look for where it starts to fall more slowly.";
    output.figure("rank-error", &error, caption)
}
