//! A study whose classes are voted on by runs that see different genes.

use std::ops::RangeInclusive;

use super::compute::{AFTER_FITS, Rank, Study};
use super::plan::StudyPlan;
use super::scope::highest_rank;
use crate::analysis::plan::Context;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::classification::{
    Classes, TESTED_RANKS, fit_to_classes, numbered_after, voted_classes,
};
use crate::method::factor_summary::FactorSummary;
use crate::method::nmf::{Fit, FitSettings, GeneDraws, Keep, Resample, Survey};
use crate::preprocess::Prepared;

/// What the runs of a vote draw from.
pub struct Voters {
    /// The prepared matrix, or that of its counts at one depth.
    pub logs: StoredMatrix,
    pub draws: GeneDraws,
}

impl Study {
    /// `wider` is shown the ranks so far, and gives a higher one to go on to, if any is called for.
    pub fn of_votes(
        prepared: Prepared,
        Voters { logs, draws }: Voters,
        plan: &StudyPlan,
        context: &Context,
        wider: impl Fn(&[Rank]) -> Option<usize>,
    ) -> Result<Self> {
        let (mut study, scope, survey) =
            Self::begin(prepared, &logs, plan, Keep::default(), context)?;
        let typical = draws.typical.clone();
        let settings = FitSettings { seed: GeneDraws::SEED, ..survey.settings };
        let survey = Survey { settings, resample: Resample::Genes(draws), ..survey };
        let add = |study: &mut Self, ranks: RangeInclusive<usize>, control: Control| {
            for mut voted in
                survey.run(&Vec::from_iter(ranks), scope.runs, context.executor, &control)?
            {
                control.report(1.0, format!("comparing the runs of rank {}", voted.rank))?;
                plan.options.penalties.check_fit(&voted.best)?;
                let classes = voted_classes(&voted.votes(), &typical, voted.rank);
                let all_genes = study.fit_to(&classes, voted.rank)?;
                let kept = study.prepared.recipe.kept();
                let genes =
                    Dense::from_fn(kept.len(), voted.rank, |i, a| all_genes.genes[(kept[i], a)]);
                voted.best = Fit { genes, ..all_genes.clone() };
                voted.best_run = None;
                let factors = FactorSummary::of(&all_genes, &study.prepared.matrix)?;
                let classes = Some(Classes::of(&voted, Some(&classes), context.seed));
                study.ranks.push(Rank {
                    survey: voted,
                    all_genes: Some(all_genes),
                    factors,
                    classes,
                });
            }
            Result::<()>::Ok(())
        };

        // A cluster is numbered after those of the rank below. So the lower ranks are fitted unasked,
        // and a rank alone has the numbers that it has in a range.
        let (lowest, mut highest) = scope.ranks.clone().into_inner();
        let first = if lowest <= TESTED_RANKS { lowest.min(2) } else { lowest };
        add(&mut study, first..=highest, context.control.part(0.0, AFTER_FITS))?;
        study.ranks.retain(|rank| rank.survey.rank >= lowest);

        let possible = highest_rank(study.prepared.fitted().description());
        while let Some(next) =
            wider(&study.ranks).map(|next| next.min(possible)).filter(|&next| next > highest)
        {
            add(&mut study, highest + 1..=next, context.control.part(AFTER_FITS, AFTER_FITS))?;
            highest = next;
            study.options.rank_max = Some(highest);
        }
        Ok(study)
    }

    fn fit_to(&self, classes: &[usize], rank: usize) -> Result<Fit> {
        let Prepared { matrix, recipe, unnormalised, .. } = &self.prepared;
        let samples = unnormalised.column_stats()?;
        let classes = classes
            .iter()
            .zip(samples)
            .map(|(&class, sample)| (!sample.is_empty()).then_some(class));
        let fit = fit_to_classes(
            &Vec::from_iter(classes),
            rank,
            matrix,
            (self.prepared.fitted(), recipe.kept()),
        )?;
        Ok(match self.ranks.last() {
            Some(lower) => numbered_after(&fit.in_sample_order(), lower.fit()),
            None => fit.in_sample_order(),
        })
    }
}
