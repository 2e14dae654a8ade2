//! The tables and words of the programs at each rank.

use super::compute::{Programs, Rank};
use super::conditions::Changes;
use super::describe::{Program, leading_programs};
use super::figures::{draw_places, draw_usages};
use super::wording::{self, Featured};
use super::{PROGRAM, ProgramsPlan};
use crate::analysis::common::enrichment::numbered;
use crate::analysis::common::nmf_model::{MODEL_FORMAT, Model, Training};
use crate::analysis::common::pooled::{draw_agreement, draw_stability, leading_rank, summary_of};
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{names_where, pick, rounded, score, shown};
use crate::analysis::summary::{Group, RankSummary, Ranks};
use crate::error::{Result, counted, quoted};
use crate::format::hdf5::write_h5ad;
use crate::matrix::{Dense, Names, largest};
use crate::method::nmf::{Algorithm, Misfit};
use crate::preprocess::Recipe;
use crate::report::Table;

/// The report's table names this many genes of a program, so that a row stays short.
const SHOWN_GENES: usize = 10;

struct Presenter<'a> {
    plan: &'a ProgramsPlan,
    programs: &'a Programs,
    /// The names of every gene, and of the cells that passed the filters.
    names: Names,
}

pub fn write(plan: &ProgramsPlan, programs: &Programs, output: &mut Output) -> Result<Findings> {
    let cells = pick(&plan.names.samples, &programs.filtered.cells).into_iter().map(str::to_owned);
    let names = Names { genes: plan.names.genes.clone(), samples: cells.collect() };
    let presenter = Presenter { plan, programs, names };
    let preprocessing = presenter.report_filters(output)?;
    let recommended = programs.choice.as_ref().and_then(|choice| choice.recommended);
    let summaries = Vec::from_iter(programs.ranks.iter().map(|rank| presenter.summary(rank)));
    let leading = leading_rank(&summaries, recommended);
    let reason = wording::reason(programs);
    write_ranks(programs, &summaries, &reason, output)?;
    output.report.heading("The programs");
    let mut findings = Findings { preprocessing, ..Findings::default() };
    for (rank, scores) in programs.ranks.iter().zip(&programs.scores) {
        output.control.report(0.97, "writing the results")?;
        let described = Program::all(plan, programs, rank, scores);
        let names = Vec::from_iter(described.iter().map(|program| program.name.clone()));
        presenter.write_rank(rank, scores, &described, output)?;
        let changes = plan.columns.conditions.as_ref().map(|conditions| {
            Changes::of(
                conditions,
                plan.sheet.classes.as_ref(),
                &rank.usages,
                &programs.filtered.cells,
            )
        });
        if let Some(changes) = &changes {
            changes.write(&PROGRAM.numbered(names.len()), &names, output)?;
        }
        if rank.pooled.rank() == leading {
            draw_places(&rank.usages, &described, &programs.filtered.cells, &plan.sheet, output)?;
            presenter.list_genes_and_cells(rank, scores, output);
            let featured = Featured { plan, programs, described: &described };
            featured.warn(output)?;
            findings.answer = featured.answer();
            findings.answer.extend(changes.map(|changes| format!(" {}", changes.describe(&names))));
            findings.groups = presenter.groups(rank, &described);
            for (group, program) in findings.groups.iter().zip(&described) {
                output.facts.push(Fact::text("title", &program.name).of(&group.name));
                output.facts.push(Fact::text("stable", program.is_stable).of(&group.name));
            }
        }
    }
    Ok(Findings { ranks: Some(Ranks::plain(summaries, recommended, &reason, leading)), ..findings })
}

fn write_ranks(
    programs: &Programs,
    ranks: &[RankSummary],
    reason: &str,
    output: &mut Output,
) -> Result<()> {
    let header = [
        "rank",
        "meanStability",
        "leastStability",
        "heldOutGain",
        "relativeError",
        "adjustedRand",
        "stablePrograms",
    ];
    let mut table = output.table("ranks.tsv", header)?;
    let mut rows = Vec::new();
    let shown_columns = 4 + usize::from(ranks[0].adjusted_rand.is_some());
    for (rank, found) in ranks.iter().zip(&programs.ranks) {
        let scores = [
            rank.mean_stability,
            rank.factor_stability,
            rank.held_out_gain,
            Some(rank.relative_error),
            rank.adjusted_rand,
        ];
        let [mean, least, gain, error, agreement] = scores.map(|score| score.map(rounded));
        let stable = found.pooled.stable_factors();
        table.row(&[&rank.rank, &mean, &least, &gain, &error, &agreement, &stable])?;
        let gain = rank.held_out_gain.map_or(String::new(), |gain| format!("{:.2}%", 100.0 * gain));
        rows.push(
            shown(&[&rank.rank, &stable, &score(mean), &gain, &score(agreement)])[..shown_columns]
                .to_vec(),
        );
    }
    table.finish()?;
    output.report.heading("How many programs");
    let header = [
        "rank",
        "stable programs",
        "mean stability",
        "gain in predicting new cells",
        "agreement with known types",
    ];
    output.preview("ranks.tsv", &header[..shown_columns], rows);
    if let Some(choice) = &programs.choice {
        output.report.paragraph(reason);
        draw_stability(ranks, choice.recommended, PROGRAM, output)?;
    }
    Ok(())
}

impl Presenter<'_> {
    fn report_filters(&self, output: &mut Output) -> Result<Vec<String>> {
        let (ProgramsPlan { names, sheet, kept_genes, dropped_genes, .. }, filtered) =
            (self.plan, &self.programs.filtered);
        let dropped =
            names_where(&names.samples, |cell| filtered.cells.binary_search(&cell).is_err());
        for cell in &dropped {
            output.list_left_out("cell", cell, None, "did not pass the filters")?;
        }
        if !filtered.least.is_unfiltered && 5 * dropped.len() > names.samples.len() {
            output.warn(format!(
                "The filters left out {} of the {} cells; left-out.tsv lists them. If those are real cells, lower `minCountsPerCell`.",
                dropped.len(),
                names.samples.len()
            ));
        }
        kept_genes.report_unmatched(output);
        dropped_genes.report_unmatched(output);
        sheet.report_unmatched(&names.samples, output)?;
        if let Some(enricher) = &self.programs.enricher {
            enricher.report_unmatched(output)?;
        }
        let mut steps = vec![
            format!(
                "Kept {} of the {}. A cell needed {}.",
                filtered.cells.len(),
                counted(names.samples.len(), "cell"),
                counted(filtered.least.counts, "count")
            ),
            format!(
                "Fitted the {} that vary most for their level, among those seen in {} or more, each scaled to the same variance.",
                counted(filtered.genes.len(), "gene"),
                counted(filtered.min_cells, "cell")
            ),
        ];
        if let Some(joined) = &self.plan.joined {
            steps.insert(0, joined.describe());
            output.warnings.extend(joined.warnings.iter().cloned());
        }
        steps.extend(self.plan.columns.batches.iter().map(|batches| {
            format!(
                "Took the effect of {} out of the counts, by comparing like cells.",
                quoted(&batches.heading)
            )
        }));
        Ok(steps)
    }

    fn summary(&self, rank: &Rank) -> RankSummary {
        let agreement = self
            .plan
            .sheet
            .classes
            .as_ref()
            .map(|known| known.agreement(&leading_programs(self.plan, self.programs, rank)));
        RankSummary {
            held_out_gain: self
                .programs
                .choice
                .as_ref()
                .map(|choice| choice.trials.ranks[&rank.pooled.rank()].gain),
            adjusted_rand: agreement.and_then(|agreement| agreement.adjusted_rand),
            ..summary_of(&rank.pooled)
        }
    }

    fn write_rank(
        &self,
        rank: &Rank,
        scores: &Dense,
        described: &[Program],
        output: &mut Output,
    ) -> Result<()> {
        let (k, filtered, Names { genes, samples: cells }) =
            (rank.pooled.rank(), &self.programs.filtered, &self.names);
        let programs = PROGRAM.numbered(k);
        let fitted = Vec::from_iter(filtered.genes.iter().map(|&gene| genes[gene].clone()));
        output.matrix(&format!("k{k}/w.tsv"), "gene", [&fitted, &programs], |i, a| {
            rank.pooled.w[(i, a)]
        })?;
        output.matrix(&format!("k{k}/h.tsv"), "program", [&programs, cells], |a, j| {
            rank.usages[(j, a)]
        })?;
        output.matrix(&format!("k{k}/gene-scores.tsv"), "gene", [genes, &programs], |i, a| {
            rounded(scores[(i, a)].into())
        })?;
        output.json(&format!("k{k}/model.json"), &self.model(rank, described)?)?;
        if self.plan.options.write_h5ad {
            let path = output.path(&format!("k{k}/programs.h5ad"))?;
            let usage = |cell: usize, a: usize| {
                filtered.cells.binary_search(&cell).map_or(f32::NAN, |at| rank.usages[(at, a)])
            };
            let usages = Dense::from_fn(self.plan.names.samples.len(), k, usage);
            let leading = leading_programs(self.plan, self.programs, rank);
            write_h5ad(&path, &self.plan.names, [scores, &usages], &leading)?;
        }

        output.report.rank_heading(k, &counted(k, "program"));
        self.write_programs(rank, scores, described, output)?;
        draw_usages(&rank.usages, &filtered.cells, &self.plan.sheet, output)?;
        draw_agreement(&rank.pooled, PROGRAM, output)?;
        if let Some(enricher) = &self.programs.enricher {
            let lists = numbered(described.iter().map(|program| program.top_genes.clone()));
            enricher.write(&format!("k{k}/enrichment.tsv"), &lists, output)?;
        }
        Ok(())
    }

    fn write_programs(
        &self,
        rank: &Rank,
        scores: &Dense,
        described: &[Program],
        output: &mut Output,
    ) -> Result<()> {
        let (k, pooled) = (described.len(), &rank.pooled);
        let file = format!("k{k}/programs.tsv");
        let mut table = output.table(
            &file,
            ["program", "stability", "runs", "meanUsage", "cells", "flags", "name", "stable"],
        )?;
        let mut tops =
            output.table(&format!("k{k}/top-genes.tsv"), ["program", "order", "gene", "score"])?;
        let totals = rank.usages.column_sums();
        let mut rows = Vec::new();
        for (a, (name, program)) in PROGRAM.numbered(k).iter().zip(described).enumerate() {
            let columns = program.columns.iter().map(|&at| self.plan.sheet.others[at].0.as_str());
            let flags = Vec::from_iter(
                program.flags.iter().map(|&flag| wording::name_of(flag)).chain(columns),
            )
            .join(", ");
            let (usage, cells) = (totals[a] / rank.usages.rows() as f64, program.cells.len());
            table.row(&[
                name,
                &rounded(pooled.stabilities[a]),
                &pooled.found[a],
                &rounded(usage),
                &cells,
                &flags,
                &program.name,
                &program.is_stable,
            ])?;
            for (order, &gene) in (1usize..).zip(&program.top_genes) {
                tops.row(&[
                    name,
                    &order,
                    &self.names.genes[gene],
                    &rounded(scores[(gene, a)].into()),
                ])?;
            }
            let genes = self
                .plan
                .symbols
                .pick(&self.names.genes, program.top_genes.iter().take(SHOWN_GENES))
                .join(", ");
            let aside = if program.is_stable { "" } else { ", set aside" };
            rows.push(shown(&[
                &format!("{name}{aside}"),
                &program.kind.as_ref().map_or("", |kind| &kind.name),
                &genes,
                &cells,
                &score(usage),
                &score(pooled.stabilities[a]),
                &flags,
            ]));
        }
        table.finish().and(tops.finish())?;
        output.preview(
            &file,
            &[
                "program",
                "known type",
                "top genes",
                "cells that it leads",
                "mean usage",
                "stability",
                "follows",
            ],
            rows,
        );
        Ok(())
    }

    fn list_genes_and_cells(&self, rank: &Rank, scores: &Dense, output: &mut Output) {
        let programs = PROGRAM.numbered(scores.columns());
        let table = |header: [&str; 3], names: &[String], values: &Dense| {
            let row = |(name, usages): (&String, &[f32])| {
                let leading = largest(usages.iter());
                shown(&[name, &programs[leading], &format!("{:.2}", usages[leading])])
            };
            Some(Table::new(&header, names.iter().zip(values.each_row()).map(row)))
        };
        let genes =
            Vec::from_iter(self.names.genes.iter().map(|gene| self.plan.symbols.with_label(gene)));
        output.every_gene = table(["gene", "rises most with", "score"], &genes, scores);
        output.every_sample =
            table(["cell", "uses most", "usage"], &self.names.samples, &rank.usages);
    }

    fn model(&self, rank: &Rank, described: &[Program]) -> Result<Model> {
        let mut model = Model {
            format: MODEL_FORMAT,
            algorithm: Algorithm::Kl,
            smoothing: 0.0,
            penalty_on_h: Default::default(),
            relative_error: 0.0,
            preprocessing: Recipe::keeping(
                self.names.genes.clone(),
                self.programs.filtered.genes.clone(),
            ),
            w: rank.pooled.w.each_row().map(<[f32]>::to_vec).collect(),
            training: None,
            are_programs: true,
        };
        if let Some((batches, profiles)) =
            self.plan.columns.batches.as_ref().zip(self.programs.filtered.profiles.clone())
        {
            model.preprocessing = model.preprocessing.without_batches(&batches.heading, profiles);
        }
        let (cells, counts) = &self.programs.references;
        let totals = counts.column_stats()?;
        let h = Dense::from_fn(cells.len(), model.rank(), |at, a| {
            rank.usages[(cells[at], a)] * totals[at].sum as f32
        });
        let references = Misfit::references(counts, &model.basis(0.0, 0), &h)?;
        model.relative_error = Misfit::pooled_error(&references);
        model.training = Some(Training {
            name: self.plan.outline.description().name.clone(),
            samples: self.names.samples.len(),
            references,
            classes: described.iter().map(|program| program.kind.clone()).collect(),
            gene_spreads: Vec::new(),
        });
        Ok(model)
    }

    fn groups(&self, rank: &Rank, described: &[Program]) -> Vec<Group> {
        let group = |((name, program), &stability): ((String, &Program), &f64)| {
            Group::new(name, &self.names, &program.top_genes, &program.cells)
                .scored("stability", Some(stability))
        };
        PROGRAM
            .numbered(described.len())
            .into_iter()
            .zip(described)
            .zip(&rank.pooled.stabilities)
            .map(group)
            .collect()
    }
}
