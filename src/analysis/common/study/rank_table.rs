//! The ranks side by side: their scores as a table and as curves.

use super::classes;
use super::compute::{Rank, Study};
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score};
use crate::analysis::summary::{RankSummary, Ranks, SampleClass};
use crate::error::Result;
use crate::plot::{Axis, LineChart, Series, borrowed};
use crate::stats::{mean, sparseness};

type Measure = fn(&RankSummary) -> Option<f64>;

/// The columns that `ranks.tsv` always has.
const COLUMNS: [(&str, Measure); 9] = [
    ("cophenetic", |r| r.cophenetic),
    ("dispersion", |r| r.dispersion),
    ("silhouette", |r| r.silhouette),
    ("objective", |r| Some(r.objective)),
    ("relativeError", |r| Some(r.relative_error)),
    ("varianceExplained", |r| Some(r.variance_explained)),
    ("meanIterations", |r| Some(r.mean_iterations)),
    ("sparsenessW", |r| r.sparseness_w),
    ("sparsenessH", |r| r.sparseness_h),
];
/// Each of these columns follows if some rank has a value for it.
const FURTHER_COLUMNS: [(&str, Measure); 8] = [
    ("adjustedRand", |r| r.adjusted_rand),
    ("purity", |r| r.purity),
    ("separation", |r| r.separation),
    ("heldOutGain", |r| r.held_out_gain),
    ("factorStability", |r| r.factor_stability),
    ("classStability", |r| r.class_stability),
    ("pac", |r| r.pac),
    ("score", |r| r.score),
];
/// The report shows each of these columns if some rank has a value for it.
const SHOWN: [(&str, Measure); 11] = [
    ("agreement with known classes", |r| r.adjusted_rand),
    ("score", |r| r.score),
    ("separation", |r| r.separation),
    ("class stability", |r| r.class_stability),
    ("PAC", |r| r.pac),
    ("gain on held-out samples", |r| r.held_out_gain),
    ("least stable factor", |r| r.factor_stability),
    ("cophenetic", |r| r.cophenetic),
    ("dispersion", |r| r.dispersion),
    ("silhouette", |r| r.silhouette),
    ("relative error", |r| Some(r.relative_error)),
];

impl Study {
    pub fn summary(&self, reason: String) -> Ranks {
        Ranks {
            recommended_rank: self.recommended_rank,
            verdict: None,
            supported_ranks: None,
            reason,
            groups_rank: Some(self.featured().survey.rank),
            ranks: self.ranks.iter().map(|rank| summarise(rank, self)).collect(),
        }
    }
}

/// Writes `ranks.tsv` and the curves, and their part of the report.
pub fn write(summary: &Ranks, has_consensus: bool, output: &mut Output) -> Result<()> {
    write_ranks(summary, output)?;
    if !has_consensus {
        return Ok(());
    }
    warn_of_undefined_scores(summary, output);
    let is_range = summary.ranks.len() > 1;
    output.report.heading(if is_range { "Which rank" } else { "How well this rank holds" });
    output.grounds = Some(summary.reason.clone());
    let columns = present_in(summary, &SHOWN);
    let row = |r: &RankSummary| {
        let scores = columns.iter().map(|(_, measure)| score(measure(r)));
        [r.rank.to_string()].into_iter().chain(scores).collect()
    };
    let header = Vec::from_iter(["rank"].into_iter().chain(columns.iter().map(|column| column.0)));
    output.preview("ranks.tsv", &header, summary.ranks.iter().map(row));
    if is_range { draw(summary, output) } else { Ok(()) }
}

fn present_in<'a>(summary: &Ranks, columns: &[(&'a str, Measure)]) -> Vec<(&'a str, Measure)> {
    let is_present =
        |(_, measure): &(&str, Measure)| summary.ranks.iter().any(|r| measure(r).is_some());
    columns.iter().copied().filter(is_present).collect()
}

fn warn_of_undefined_scores(summary: &Ranks, output: &mut Output) {
    let unscored = summary.ranks.iter().filter(|r| r.cophenetic.is_none());
    let unscored: Vec<usize> = unscored.map(|r| r.rank).collect();
    if !unscored.is_empty() {
        output.warn(format!(
            "The consensus scores are undefined at rank {}, as the runs treat every pair of \
             samples alike there.",
            listed(unscored)
        ));
    }
}

fn summarise(rank: &Rank, study: &Study) -> RankSummary {
    let Rank { survey, factors, classes, .. } = rank;
    let best = survey.best.convergence;
    let iterations: usize = survey.runs.iter().map(|run| run.convergence.iterations).sum();
    let scores = classes.as_ref().and_then(|classes| classes.scores);
    let agreement = study.sheet.classes.as_ref().map(|known| known.agreement(&factors.clusters));
    let trials = study.trial_scores(survey.rank);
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
        log_rank_p: study
            .sheet
            .survival
            .as_ref()
            .and_then(|it| it.log_rank_p(&factors.clusters, survey.rank)),
        separation: None,
        class_stability: None,
        score: None,
        pac: scores.map(|scores| rounded(scores.ambiguous_share)),
        mean_stability: None,
        held_out_gain: trials.map(|scores| rounded(scores.gain)),
        factor_stability: trials.map(|scores| rounded(scores.least_stability())),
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
    let columns = [&COLUMNS[..], &present_in(summary, &FURTHER_COLUMNS)].concat();
    let header = ["rank", "recommended"].into_iter().chain(columns.iter().map(|column| column.0));
    let mut table = output.table("ranks.tsv", header)?;
    for r in &summary.ranks {
        table.cell(&r.rank)?;
        table.cell(&(summary.recommended_rank == Some(r.rank)))?;
        columns.iter().try_for_each(|(_, measure)| table.cell(&measure(r)))?;
        table.row(&[])?;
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
    let of_classes: [(&str, Measure); 3] = [
        ("Score", |r| r.score),
        ("Separation", |r| r.separation),
        ("Class stability", |r| r.class_stability),
    ];
    let of_factors: [(&str, Measure); 5] = [
        ("Cophenetic", |r| r.cophenetic),
        ("Dispersion", |r| r.dispersion),
        ("Silhouette", |r| r.silhouette),
        ("Least stable factor", |r| r.factor_stability),
        ("Gain on held-out samples", |r| r.held_out_gain),
    ];
    let (scores, caption) = if summary.verdict.is_some() {
        let caption = "The score is the separation times the class stability, with a premium on more \
                       classes. The highest wins, unless finer classes are as plain.";
        ([&of_classes[..], &of_factors[..1]].concat(), caption)
    } else {
        let caption = "The cophenetic coefficient, dispersion and silhouette are 1 when all runs \
                       group the samples alike, which they can do in noise too. So they do not \
                       decide the rank.";
        (of_factors.to_vec(), caption)
    };
    let scores = curves("Scores of the ranks", "Score", &[0.0, 1.0], &present_in(summary, &scores));
    output.figure("rank-stability", &scores, caption)?;

    let error: [(&str, Measure); 1] = [("", |r| Some(r.relative_error))];
    let error = curves("Error of each rank's fit", "Relative error", &[], &error);
    let caption = "The error falls with the rank; look for where it starts to fall more slowly.";
    output.figure("rank-error", &error, caption)
}
