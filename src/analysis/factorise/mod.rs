//! What the NMF analyses share: preprocessing, the survey of ranks, the choice among them, and the
//! files that every rank gets.

mod classes;
mod diagnostics;
mod export;
mod known;
mod maps;
mod meaning;
mod model;
mod options;
mod runs;
mod scope;
mod selection;
mod split;
mod supplied;
pub mod tables;

pub use classes::{Classes, MAX_CONSENSUS_SAMPLES};
pub use diagnostics::report_preprocessing;
pub use known::Known;
pub use maps::{SampleAxis, by_leading_factor, factor_numbers};
pub use meaning::Meaning;
pub use model::{Model, locate_model};
pub use options::{Purpose, class_options, declarations};
pub use runs::{GeneRule, Keep, Survey, SurveyOrder};
pub use scope::{MAX_TOTAL_RUNS, Scope};

use super::enrichment::{self, Enricher};
use super::output::Output;
use super::{Findings, Inputs, RankSummary, Ranks, SampleClass, Work};
use crate::analysis::prose::rounded;
use crate::error::Result;
use crate::matrix::Names;
use crate::options::Options;
use crate::preprocess::{Prepared, Steps};
use crate::stats::{mean, sparseness};
use selection::Selection;
use supplied::Supplied;

/// The share of a job's time, roughly, that is over when its runs are.
const AFTER_RUNS: f64 = 0.93;

/// A matrix that has been preprocessed and fitted at each rank.
pub struct Study {
    pub prepared: Prepared,
    /// Of the preprocessed matrix.
    pub names: Names,
    pub known: Option<Known>,
    pub enricher: Option<Enricher>,
    pub ranks: Vec<Rank>,
    pub selection: Selection,
}

pub struct Rank {
    pub survey: Survey,
    /// Of the best run.
    pub meaning: Meaning,
    /// If there is a consensus.
    pub classes: Option<Classes>,
}

/// Refuses what it can without reading the values.
pub fn check(inputs: &Inputs, options: &Options, purpose: Purpose) -> Result<Scope> {
    let annotation_bytes = enrichment::check(&inputs.files, options)?;
    let steps = Steps::from_options(options);
    let matrix = steps.foresee(inputs.matrix.description())?;
    // The worker learns a supplied start's rank when it reads it.
    let supplied = supplied::check(inputs, options)?.then(|| {
        ["rank", "rankMax", "rankMin"].iter().find_map(|name| options.get(name)).unwrap_or(1)
    });
    if inputs.files.contains_key("classes") {
        let Names { genes, samples } = inputs.matrix.names()?;
        Known::read(inputs, options, if steps.transpose { &genes } else { &samples })?;
    }
    let mut scope = Scope::of(&matrix, options, purpose, supplied)?;
    scope.needs.bytes += annotation_bytes;
    Ok(scope)
}

impl Study {
    pub fn run(work: &mut Work, purpose: Purpose, keep: Keep) -> Result<Self> {
        let prepared =
            Steps::from_options(&work.options).apply(&work.inputs.matrix, work.bench())?;
        let (matrix, names) = (&prepared.matrix, prepared.matrix.names()?);
        let supplied = Supplied::read(work.inputs, &names, work.scratch)?;
        if supplied.is_some() {
            work.options.set("start", "supplied");
        }
        let scope = Scope::of(
            matrix.description(),
            &work.options,
            purpose,
            supplied.as_ref().map(|start| start.genes.columns()),
        )?;
        scope.record(&mut work.options);
        if !scope::algorithm(&work.options).smooths()
            && work.options.value::<f64>("smoothing") != options::SMOOTHING
        {
            work.output
                .warnings
                .push("`smoothing` did nothing, as `algorithm` is not nsnmf.".to_owned());
        }
        report_preprocessing(&prepared, &mut work.output)?;
        diagnostics::report_left_out(matrix, &names, &mut work.output)?;
        let unfolded = prepared.unnormalised.names()?.samples;
        let known = Known::read(work.inputs, &work.options, &unfolded)?;
        known.iter().try_for_each(|known| known.report_unmatched(&unfolded, &mut work.output))?;
        let known = known.map(|known| known.repeated(names.samples.len() / unfolded.len()));
        let enricher = Enricher::of(work, &meaning::input_genes(&prepared))?;

        let surveys = runs::survey(work, matrix, &scope, supplied, keep)?;
        diagnostics::report_faults(&surveys, &runs::stop(&work.options), &mut work.output);
        let (seed, samples) = (
            work.options.value::<usize>("seed") as u64,
            matrix.columns() - matrix.description().empty_columns,
        );
        if scope.consensus && samples > MAX_CONSENSUS_SAMPLES {
            work.output.warnings.push(format!(
                "The consensus matrices, their maps, the cophenetic coefficient and the dispersion are of {MAX_CONSENSUS_SAMPLES} \
                 samples drawn at random. Clusters and their confidence are of all {samples}."
            ));
        }
        let interpret = |survey: Survey| {
            work.control
                .report(AFTER_RUNS, format!("comparing the runs of rank {}", survey.rank))?;
            let meaning = Meaning::of(&survey.best, matrix)?;
            Ok(Rank {
                classes: scope.consensus.then(|| Classes::of(&survey, seed)),
                meaning,
                survey,
            })
        };
        let ranks: Vec<Rank> = surveys.into_iter().map(interpret).collect::<Result<_>>()?;
        let summaries = ranks.iter().map(|rank| rank.summarise(&names, known.as_ref())).collect();
        let selection = match scope.consensus {
            true => Selection::make(summaries, matrix, work)?,
            false => Selection::none(summaries),
        };
        selection.write(&mut work.output)?;
        Ok(Self { prepared, names, known, enricher, ranks, selection })
    }

    pub fn recommended(&self) -> Option<&Rank> {
        self.ranks
            .iter()
            .find(|rank| Some(rank.survey.rank) == self.selection.ranks.recommended_rank)
    }

    /// The recommended rank, or else the lowest that has more than one factor.
    pub fn featured(&self) -> &Rank {
        self.recommended()
            .or(self.ranks.iter().find(|rank| rank.survey.rank > 1))
            .unwrap_or(&self.ranks[0])
    }

    /// Writes each rank's folder and section, the recommended first. The analysis's `own` part follows the factors.
    pub fn write_ranks(
        &self,
        work: &mut Work,
        own: impl Fn(&Rank, &mut Output) -> Result<()>,
    ) -> Result<()> {
        let mut ranks: Vec<&Rank> = self.ranks.iter().collect();
        ranks.sort_by_key(|rank| Some(rank.survey.rank) != self.selection.ranks.recommended_rank);
        for rank in ranks {
            let (k, fit, output) = (rank.survey.rank, &rank.survey.best, &mut work.output);
            work.control.report(0.98, format!("writing rank {k}"))?;
            let recommended = self.selection.ranks.recommended_rank == Some(k);
            output
                .report
                .heading(&format!("Rank {k}{}", if recommended { " (recommended)" } else { "" }));
            rank.meaning.write(&self.names, k == self.featured().survey.rank, output)?;
            rank.meaning.enrich(self.enricher.as_ref(), output)?;
            own(rank, output)?;
            tables::write_rank(&rank.survey, &self.names, output)?;
            match &rank.classes {
                Some(classes) => classes.write(&self.names, self.known.as_ref(), output)?,
                None => tables::write_clusters(
                    &format!("k{k}/clusters.tsv"),
                    (&self.names.samples, &fit.samples),
                    &[],
                    self.known.as_ref(),
                    output,
                )?,
            }
            if let Some(known) = &self.known {
                known.write_agreement(
                    &format!("k{k}/agreement.tsv"),
                    &rank.meaning.clusters,
                    k,
                    output,
                )?;
            }
            let model = Model {
                format: model::MODEL_FORMAT,
                algorithm: work.options.value::<&str>("algorithm").to_owned(),
                smoothing: fit.smoothing,
                relative_error: fit.convergence.relative_error,
                preprocessing: self.prepared.recipe.clone(),
                w: fit.genes.each_row().map(<[f32]>::to_vec).collect(),
            };
            output.json(&format!("k{k}/model.json"), &model)?;
        }
        export::write(self, work)
    }

    /// Does `draw`, whose figures the report shows only at the featured rank.
    pub fn draw_at(
        &self,
        rank: &Rank,
        output: &mut Output,
        draw: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        if rank.survey.rank == self.featured().survey.rank {
            return draw(output);
        }
        let report = std::mem::take(&mut output.report);
        draw(output)?;
        output.report = report;
        output.report.paragraph(&format!(
            "More figures of this rank are in the folder `k{}`.",
            rank.survey.rank
        ));
        Ok(())
    }

    /// With the markers of the featured rank.
    pub fn findings(self, answer: String) -> Findings {
        let groups = self.featured().meaning.groups(&self.names);
        let groups_rank = Some(self.featured().survey.rank);
        Findings {
            answer,
            groups,
            ranks: Some(Ranks { groups_rank, ..self.selection.ranks }),
            preprocessing: self.prepared.done,
            ..Findings::default()
        }
    }
}

impl Rank {
    fn summarise(&self, names: &Names, known: Option<&Known>) -> RankSummary {
        let Survey { rank, best, outcomes, .. } = &self.survey;
        let iterations: usize = outcomes.iter().map(|outcome| outcome.iterations).sum();
        let scores = self.classes.as_ref().and_then(|classes| classes.scores);
        let agreement = known.map(|known| known.agreement(&self.meaning.clusters));
        let (w, h) = (&self.meaning.fit.genes, &self.meaning.fit.samples);
        RankSummary {
            rank: *rank,
            objective: best.convergence.objective,
            relative_error: best.convergence.relative_error,
            variance_explained: 1.0 - best.convergence.relative_error.powi(2),
            mean_iterations: iterations as f64 / outcomes.len() as f64,
            cophenetic: scores.map(|scores| scores.cophenetic),
            dispersion: scores.map(|scores| scores.dispersion),
            silhouette: scores.map(|scores| scores.silhouette),
            sparseness_w: mean_score((0..*rank).map(|a| sparseness(w.column(a)))),
            sparseness_h: mean_score(h.each_row().map(|sample| sparseness(sample.iter().copied()))),
            adjusted_rand: agreement.as_ref().and_then(|agreement| agreement.adjusted_rand),
            purity: agreement.and_then(|agreement| agreement.purity()),
            samples: match &self.classes {
                Some(classes) => classes.summarise(names),
                None => SampleClass::all(&names.samples, &self.meaning.clusters),
            },
        }
    }
}

fn mean_score(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<f64> = values.flatten().collect();
    (!values.is_empty()).then(|| rounded(mean(&values)))
}
