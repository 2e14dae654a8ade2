//! The files and the sections of the report that every study has.

use super::compute::{Rank, Study};
use super::plan::StudyPlan;
use super::{classes, diagnostics, export, markers, rank_table};
use crate::analysis::common::enrichment::{GeneList, numbered};
use crate::analysis::common::factor_tables::{factor_names, write_clusters, write_factors};
use crate::analysis::common::nmf_model::{MODEL_FORMAT, Model, Training};
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::summary::Ranks;
use crate::error::Result;
use crate::format::hdf5::write_h5ad;
use crate::method::nmf::{Algorithm, Convergence, GeneSpread, Misfit, RankSurvey};

/// The figures and the markers of more ranks would make the report slow to open.
const MOST_SHOWN_RANKS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    First,
    AfterFactors,
}

impl Study {
    /// Writes the warnings, and the ranks side by side. What else bears on the choice may follow.
    pub fn present_overview(
        &self,
        plan: &StudyPlan,
        summary: &Ranks,
        output: &mut Output,
    ) -> Result<()> {
        diagnostics::report(plan, self, output)?;
        rank_table::write(summary, self.ranks[0].classes.is_some(), output)
    }

    /// Writes each rank's folder and section, the recommended first. The analysis adds its part by
    /// `write_part`, at its `place` there. The answer has only what is said of survival.
    pub fn present_ranks(
        &self,
        summary: Ranks,
        output: &mut Output,
        place: Place,
        write_part: impl Fn(&Rank, &mut Output) -> Result<()>,
    ) -> Result<Findings> {
        let mut ranks: Vec<&Rank> = self.ranks.iter().collect();
        ranks.sort_by_key(|rank| Some(rank.survey.rank) != self.recommended_rank);
        output.report.heading("The results by rank");
        let mut answer = String::new();
        for rank in ranks {
            let k = rank.survey.rank;
            output.control.report(0.98, format!("writing rank {k}"))?;
            let is_chosen = self.recommended_rank == Some(k) && self.ranks.len() > 1;
            let remark = if is_chosen { " (recommended)" } else { "" };
            output.report.rank_heading(k, &format!("Rank {k}{remark}"));
            if place == Place::First {
                write_part(rank, output)?;
            }
            let stabilities = match (&rank.factors.by_class, &rank.classes) {
                (Some(_), Some(classes)) => Some(classes.stabilities()),
                _ => self.trial_scores(k).map(|scores| scores.stabilities.clone()),
            };
            markers::write(
                &rank.factors,
                stabilities.as_deref(),
                &self.names,
                self.is_featured(rank),
                output,
            )?;
            if place == Place::AfterFactors {
                write_part(rank, output)?;
            }
            self.write_rank(rank, output)?;
            if let Some(survival) = &self.sheet.survival {
                let (clusters, h) = (&rank.factors.clusters, &rank.survey.best.samples);
                let clear = survival.write_fit(&format!("k{k}/"), clusters, h, output)?;
                if self.is_featured(rank) {
                    answer = survival.describe_clusters(clusters, k, self.ranks.len(), output);
                    answer += &survival.describe_factors(&clear, output);
                }
            }
        }
        let others =
            self.ranks.iter().filter(|rank| !self.is_featured(rank)).take(MOST_SHOWN_RANKS);
        let others = Vec::from_iter(others.map(|rank| &rank.factors));
        output.every_gene =
            Some(markers::every_gene(&self.featured().factors, &others, &self.names, output));
        if self.options.write_gct {
            export::write(self, output)?;
        }
        Ok(Findings {
            answer,
            sharing: Some(self.load.describe()),
            preprocessing: self.prepared.done.clone(),
            ranks: Some(summary),
            groups: markers::groups(&self.featured().factors, &self.names),
            ..Findings::default()
        })
    }

    /// Tests each factor's markers for terms, if there are annotations.
    pub fn enrich_markers(&self, rank: &Rank, output: &mut Output) -> Result<()> {
        let lists = numbered(rank.factors.markers.genes.clone());
        self.enrich(rank, &lists, output)
    }

    pub fn enrich(&self, rank: &Rank, lists: &[GeneList], output: &mut Output) -> Result<()> {
        if let Some(enricher) = &self.enricher {
            enricher.write(&format!("k{}/enrichment.tsv", rank.survey.rank), lists, output)?;
        }
        Ok(())
    }

    /// Does `draw`, whose figures the report shows only at the featured rank if the ranks are many.
    pub fn draw_at(
        &self,
        rank: &Rank,
        output: &mut Output,
        draw: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        if self.is_featured(rank) || self.ranks.len() <= MOST_SHOWN_RANKS {
            return draw(output);
        }
        let report = std::mem::take(&mut output.report);
        draw(output)?;
        output.report = report;
        let k = rank.survey.rank;
        output.report.paragraph(&format!("More figures of this rank are in the folder `k{k}/`."));
        Ok(())
    }

    fn is_featured(&self, rank: &Rank) -> bool {
        rank.survey.rank == self.featured().survey.rank
    }

    fn write_rank(&self, rank: &Rank, output: &mut Output) -> Result<()> {
        let RankSurvey { rank: k, best: fit, .. } = &rank.survey;
        let known = self.sheet.classes.as_ref();
        write_factors(&format!("k{k}/"), &[rank.fit()], &factor_names(*k), &self.names, output)?;
        write_runs(&rank.survey, output)?;
        match &rank.classes {
            Some(classes) => classes::write(classes, self, output)?,
            None => {
                let file = format!("k{k}/clusters.tsv");
                write_clusters(&file, &self.names.samples, &fit.samples, &[], known, output)?;
            }
        }
        if let Some(known) = known {
            let file = format!("k{k}/agreement.tsv");
            known.write_agreement(&file, &rank.factors.clusters, *k, output)?;
        }
        if self.options.write_h5ad {
            let (path, whole) = (output.path(&format!("k{k}/factors.h5ad"))?, rank.fit());
            write_h5ad(&path, &self.names, [&whole.genes, &whole.samples], &rank.factors.clusters)?;
        }
        let mut model = Model {
            format: MODEL_FORMAT,
            // The profiles of voted classes are no run's, and are always fitted by least squares.
            algorithm: if self.is_voted() { Algorithm::Hals } else { self.options.algorithm() },
            smoothing: fit.smoothing,
            penalty_on_h: if self.is_voted() {
                Default::default()
            } else {
                self.options.penalties.penalties().h
            },
            relative_error: fit.convergence.relative_error,
            preprocessing: self.prepared.recipe.clone(),
            w: fit.genes.each_row().map(<[f32]>::to_vec).collect(),
            training: None,
            are_programs: false,
        };
        let references =
            Misfit::references(self.prepared.fitted(), &model.basis(0.0, 0), &fit.samples)?;
        let classes = known.map(|known| known.majorities(&rank.factors.clusters, *k));
        model.training = Some(Training {
            name: self.input_name.clone(),
            samples: self.names.samples.len(),
            references,
            classes: classes.unwrap_or_default(),
            gene_spreads: GeneSpread::of_each(self.prepared.fitted())?,
        });
        output.json(&format!("k{k}/model.json"), &model)
    }
}

fn write_runs(survey: &RankSurvey, output: &Output) -> Result<()> {
    let header = ["run", "objective", "relativeError", "iterations", "stoppedBy", "best"];
    let mut table = output.table(&format!("k{}/runs.tsv", survey.rank), header)?;
    for (at, run) in survey.runs.iter().enumerate() {
        let Convergence { objective, relative_error: error, iterations, ending, .. } =
            run.convergence;
        let is_best = Some(at) == survey.best_run;
        table.row(&[&(at + 1), &objective, &error, &iterations, &ending.name(), &is_best])?;
    }
    table.finish()
}
