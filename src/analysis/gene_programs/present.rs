//! The tables and words of the programs at each rank.

use super::compute::{Programs, Rank};
use super::figures::draw_usages;
use super::{PROGRAM, ProgramsPlan, flags};
use crate::analysis::common::enrichment::numbered;
use crate::analysis::common::nmf_model::{MODEL_FORMAT, Model, Training};
use crate::analysis::common::pooled::{draw_agreement, draw_stability, leading_rank, summary_of};
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, names_where, pick, rounded, score, shown};
use crate::analysis::summary::{Group, RankSummary, Ranks};
use crate::error::{Result, counted};
use crate::format::hdf5::write_h5ad;
use crate::matrix::{Dense, Names, largest};
use crate::method::factor_ranks::{FactorRanks, RELIABLE_STABILITY, RankScores};
use crate::method::nmf::{Algorithm, Misfit};
use crate::method::programs::{Flag, follows_batch};
use crate::preprocess::Recipe;
use crate::report::Table;
use crate::stats::{Outcome, test_links};

const METHOD: &str = "Each number of programs was fitted again ten times, to four fifths of the \
    cells, and then had to predict genes of the other fifth. The recommended number is the highest \
    that predicted better than the lower ones, and whose programs all came back.";
/// The report's table names this many genes of a program, so that a row stays short.
const SHOWN_GENES: usize = 10;

struct Presenter<'a> {
    plan: &'a ProgramsPlan,
    programs: &'a Programs,
    /// The names of every gene, and of the cells that passed the filters.
    names: Names,
    log_depths: Vec<f64>,
}

/// What is said of one program.
struct Program {
    top_genes: Vec<usize>,
    cells: Vec<usize>,
    flags: Vec<Flag>,
}

pub fn write(plan: &ProgramsPlan, programs: &Programs, output: &mut Output) -> Result<Findings> {
    let cells = pick(&plan.names.samples, &programs.filtered.cells)
        .into_iter()
        .map(str::to_owned)
        .collect();
    let presenter = Presenter {
        plan,
        programs,
        names: Names { genes: plan.names.genes.clone(), samples: cells },
        log_depths: programs
            .filtered
            .counts
            .column_stats()?
            .iter()
            .map(|cell| cell.sum.ln())
            .collect(),
    };
    let preprocessing = presenter.report_filters(output)?;
    let recommended = programs.choice.as_ref().and_then(|choice| choice.recommended);
    let summaries = Vec::from_iter(programs.ranks.iter().map(|rank| presenter.summary(rank)));
    let leading = leading_rank(&summaries, recommended);
    write_ranks(&summaries, recommended, output)?;
    output.report.heading("The programs");
    let mut findings = Findings { preprocessing, ..Findings::default() };
    for (rank, scores) in programs.ranks.iter().zip(&programs.scores) {
        output.control.report(0.97, "writing the results")?;
        let described = presenter.describe(rank, scores);
        presenter.write_rank(rank, scores, &described, output)?;
        if rank.pooled.rank() == leading {
            presenter.list_genes_and_cells(rank, scores, output);
            presenter.warn(rank, &described, output);
            findings.answer = presenter.answer(&described, recommended);
            findings.groups = presenter.groups(rank, &described);
        }
    }
    Ok(Findings { ranks: Some(Ranks::plain(summaries, recommended, METHOD, leading)), ..findings })
}

fn write_ranks(
    ranks: &[RankSummary],
    recommended: Option<usize>,
    output: &mut Output,
) -> Result<()> {
    let header =
        ["rank", "meanStability", "leastStability", "heldOutGain", "relativeError", "adjustedRand"];
    let mut table = output.table("ranks.tsv", header)?;
    let mut rows = Vec::new();
    let has_types = ranks[0].adjusted_rand.is_some();
    for rank in ranks {
        let scores = [
            rank.mean_stability,
            rank.factor_stability,
            rank.held_out_gain,
            Some(rank.relative_error),
            rank.adjusted_rand,
        ];
        table.labelled_row(&rank.rank.to_string(), scores.map(|score| score.map(rounded)))?;
        let gain = rank.held_out_gain.map_or(String::new(), |gain| format!("{:.1}%", 100.0 * gain));
        let row =
            shown(&[&rank.rank, &score(scores[0]), &score(scores[1]), &gain, &score(scores[4])]);
        rows.push(row[..4 + usize::from(has_types)].to_vec());
    }
    table.finish()?;
    output.report.heading("How many programs");
    let header = [
        "programs",
        "mean stability",
        "least stability",
        "gain in predicting new cells",
        "agreement with known types",
    ];
    output.preview("ranks.tsv", &header[..4 + usize::from(has_types)], rows);
    if ranks.len() > 1 {
        output.report.paragraph(METHOD);
        draw_stability(ranks, recommended, PROGRAM, output)?;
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
        if 5 * dropped.len() > names.samples.len() {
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
        Ok(vec![
            format!(
                "Kept {} of the {}. A cell needed {}.",
                filtered.cells.len(),
                counted(names.samples.len(), "cell"),
                counted(filtered.min_counts, "count")
            ),
            format!(
                "Fitted the {} that vary most for their level, among those seen in {} or more, each scaled to the same variance.",
                counted(filtered.genes.len(), "gene"),
                counted(filtered.min_cells, "cell")
            ),
        ])
    }

    fn summary(&self, rank: &Rank) -> RankSummary {
        let agreement = self
            .plan
            .sheet
            .classes
            .as_ref()
            .map(|known| known.agreement(&self.leading_programs(rank)));
        RankSummary {
            held_out_gain: self
                .programs
                .choice
                .as_ref()
                .map(|choice| choice.ranks[&rank.pooled.rank()].gain),
            adjusted_rand: agreement.and_then(|agreement| agreement.adjusted_rand),
            ..summary_of(&rank.pooled)
        }
    }

    /// Gives the leading program of every cell of the matrix.
    fn leading_programs(&self, rank: &Rank) -> Vec<Option<usize>> {
        let mut all = vec![None; self.plan.names.samples.len()];
        for (&cell, program) in
            self.programs.filtered.cells.iter().zip(rank.usages.leading_columns())
        {
            all[cell] = program;
        }
        all
    }

    fn describe(&self, rank: &Rank, scores: &Dense) -> Vec<Program> {
        let leading = rank.usages.leading_columns();
        let usage_of = |a: usize| Vec::from_iter(rank.usages.column(a).map(f64::from));
        let usages = Vec::from_iter((0..scores.columns()).map(usage_of));
        let follow_batches = self.follow_batches(&usages);
        let program = |a: usize| {
            let mut top_genes =
                Vec::from_iter((0..scores.rows()).filter(|&gene| scores[(gene, a)] > 0.0));
            top_genes.sort_by(|&first, &second| scores[(second, a)].total_cmp(&scores[(first, a)]));
            let symbols =
                top_genes.iter().map(|&gene| self.plan.symbols.of(&self.names.genes[gene]));
            let flags = Flag::all(
                &Vec::from_iter(symbols),
                &usages[a],
                &self.log_depths,
                follow_batches[a],
            );
            top_genes.truncate(self.plan.options.program_genes);
            let cells = (0..leading.len()).filter(|&cell| leading[cell] == Some(a)).collect();
            Program { top_genes, cells, flags }
        };
        (0..scores.columns()).map(program).collect()
    }

    fn follow_batches(&self, usages: &[Vec<f64>]) -> Vec<bool> {
        let Some(batches) = &self.plan.batches else { return vec![false; usages.len()] };
        let batches =
            Vec::from_iter(self.programs.filtered.cells.iter().map(|&cell| batches.members[cell]));
        let outcomes = Vec::from_iter(usages.iter().map(|usage| Outcome::Scores(usage)));
        let links = test_links(&outcomes, &[&batches]);
        usages.iter().zip(links).map(|(usage, link)| follows_batch(usage, &batches, link)).collect()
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
        output.json(&format!("k{k}/model.json"), &self.model(rank)?)?;
        if self.plan.options.write_h5ad {
            let path = output.path(&format!("k{k}/programs.h5ad"))?;
            write_h5ad(&path, &self.names, [scores, &rank.usages], &rank.usages.leading_columns())?;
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
        let mut table =
            output.table(&file, ["program", "stability", "runs", "meanUsage", "cells", "flags"])?;
        let mut tops =
            output.table(&format!("k{k}/top-genes.tsv"), ["program", "order", "gene", "score"])?;
        let totals = rank.usages.column_sums();
        let mut rows = Vec::new();
        for (a, (name, program)) in PROGRAM.numbered(k).iter().zip(described).enumerate() {
            let flags =
                Vec::from_iter(program.flags.iter().map(|flag| flags::name(*flag))).join(", ");
            let (usage, cells) = (totals[a] / rank.usages.rows() as f64, program.cells.len());
            table.row(&[
                name,
                &rounded(pooled.stabilities[a]),
                &pooled.found[a],
                &rounded(usage),
                &cells,
                &flags,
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
            rows.push(shown(&[
                name,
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
            &["program", "top genes", "cells that it leads", "mean usage", "stability", "follows"],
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

    fn model(&self, rank: &Rank) -> Result<Model> {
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
        let types = self
            .plan
            .sheet
            .classes
            .as_ref()
            .map(|known| known.majorities(&self.leading_programs(rank), model.rank()));
        let (cells, counts) = &self.programs.references;
        let totals = counts.column_stats()?;
        let h = Dense::from_fn(cells.len(), model.rank(), |at, a| {
            rank.usages[(cells[at], a)] * totals[at].sum as f32
        });
        let references = Misfit::references(counts, &model.basis(0.0, 0), &h)?;
        model.relative_error = Misfit::pooled_error(&references);
        model.training = Some(Training {
            name: self.plan.matrix.description().name.clone(),
            samples: self.names.samples.len(),
            references,
            classes: types.unwrap_or_default(),
        });
        Ok(model)
    }

    fn warn(&self, rank: &Rank, described: &[Program], output: &mut Output) {
        let k = described.len();
        for (number, program) in (1..).zip(described) {
            for flag in &program.flags {
                output.warn(format!("Program {number} of {k} {}", flags::warning(*flag)));
            }
        }
        let shaky = (1..)
            .zip(&rank.pooled.stabilities)
            .filter(|&(_, &stability)| stability < RELIABLE_STABILITY);
        let shaky =
            Vec::from_iter(shaky.map(|(number, _): (usize, _)| format!("program {number}")));
        if !shaky.is_empty() {
            output.warn(format!(
                "With {k} programs, the runs do not agree on {}, so read with care, or try fewer.",
                listed(shaky)
            ));
        }
        if self
            .programs
            .choice
            .as_ref()
            .is_some_and(|choice| choice.recommended == Some(*self.programs.range.end()))
        {
            output.warn("The highest number tried is the recommended one, so the cells may run more programs; raise `rankMax` to look further.");
        }
    }

    fn answer(&self, described: &[Program], recommended: Option<usize>) -> String {
        let (k, cells) = (described.len(), counted(self.names.samples.len(), "cell"));
        let leaders = described.iter().map(|program| {
            program
                .top_genes
                .first()
                .map_or("no gene", |&gene| self.plan.symbols.of(&self.names.genes[gene]))
        });
        let led = format!("Their first genes are {}.", listed(leaders));
        let has_structure =
            |choice: &FactorRanks| choice.ranks.values().any(RankScores::predicts_better);
        match (&self.programs.choice, recommended) {
            (_, Some(_)) => format!("The {cells} run {k} programs. {led}"),
            (None, _) => format!("Fitted {k} programs to {cells}. {led} Give a range to have a number recommended."),
            (Some(choice), _) if has_structure(choice) => {
                format!("No number is recommended: the cells differ, but no set of programs comes back reliably. The steadiest has {k}.")
            }
            _ if *self.programs.range.start() > 2 => "No number is recommended: none that was tried predicts new cells better than a lower one, so try fewer.".to_owned(),
            _ => "No clear programs: none that were fitted predict new cells better than one common pattern does.".to_owned(),
        }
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
