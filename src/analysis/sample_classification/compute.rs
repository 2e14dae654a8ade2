//! Prepares the matrix, does the study, and weighs its clusters against one population.

use std::collections::BTreeMap;

use super::ClassificationPlan;
use super::links::Links;
use crate::analysis::common::study::{Rank, Study, Voters};
use crate::analysis::plan::Context;
use crate::error::{Result, counted};
use crate::matrix::StoredMatrix;
use crate::method::classification::{
    Candidate, ClassChoice, ClassMarkers, Given, LEAST_CLASS, MOST_CLASSES, RotationTest,
    SampleSpace, Separation, wider_range,
};
use crate::method::factor_summary::FactorSummary;
use crate::method::nmf::{GeneDraws, Keep};
use crate::method::preparation::{Batches, LEAST_GENES_FOR_DEPTH, ValueKind};
use crate::preprocess::{Measured, Prepared, transposed, without_genes};

const THINNED: &str = "The samples differ in depth, which could pass for classes. So the classes are \
                       sought, and tested, in counts that were thinned to about one depth.";
const NOTHING_VARIES: &str = "Once the samples are at one level, hardly a gene varies between \
                              them, so the values were not prepared further.";

pub struct Classified {
    pub study: Study,
    pub kind: ValueKind,
    pub is_thinned: bool,
    pub space: SampleSpace,
    /// Each sample with its place on the first two components.
    pub map: Vec<(usize, (f64, f64))>,
    pub test: Option<RotationTest>,
    /// It has one for each rank of the study.
    pub candidates: Vec<Candidate>,
    pub choice: ClassChoice,
    /// The key is the rank.
    pub links: BTreeMap<usize, Links>,
}

impl Classified {
    pub fn compute(plan: &ClassificationPlan, context: &Context) -> Result<Self> {
        context.control.report(0.0, "looking at the values")?;
        let transpose = plan.study.options.steps.transpose;
        let input = without_genes(
            &plan.study.matrix,
            &plan.dropped.is_listed,
            transpose,
            context.scratch(),
        )?;
        let upright =
            if transpose { transposed(&input, context.scratch())? } else { input.clone() };
        let measured = plan.preparing.measure(&upright)?;
        let thinned = measured.thinned(context.scratch())?;
        let even = thinned.as_ref().unwrap_or(&measured);

        context.control.report(0.0, "comparing with one population")?;
        let batches = plan.batches.as_ref().map(|column| Batches::new(column.members.clone()));
        let space = SampleSpace::of(&even.data, &even.size_factors, batches.as_ref())?;
        let highest = MOST_CLASSES.max(*plan.study.scope.ranks.end());
        let test = RotationTest::of(&space, highest, context.control)?;

        let mut study = match prepare_votes(plan, &measured, thinned.as_ref(), &space, context)? {
            Some((prepared, voters)) => {
                let options = &plan.study.options;
                let may_widen = options.rank.or(options.rank_max).is_none();
                let wider = |ranks: &[Rank]| {
                    wider_range(
                        test.as_ref().filter(|_| may_widen)?,
                        &candidates(ranks, &space),
                        space.population,
                    )
                };
                Study::of_votes(prepared, voters, &plan.study, context, wider)?
            }
            None => Study::of(
                as_they_are(plan, &input, context)?,
                &plan.study,
                Keep::default(),
                context,
            )?,
        };
        let dropped = plan.dropped.is_listed.len() - upright.rows();
        if dropped > 0 {
            study.prepared.done.insert(
                0,
                format!("Left out {} that `dropGenes` names.", counted(dropped, "gene")),
            );
        }
        context.control.report(0.95, "finding the markers")?;
        find_markers(&mut study, &measured)?;
        let candidates = candidates(&study.ranks, &space);
        let choice = ClassChoice::of(test.as_ref(), &candidates, space.typical);
        study.recommended_rank = choice.recommended;

        let depths =
            if upright.rows() >= LEAST_GENES_FOR_DEPTH { &measured.size_factors[..] } else { &[] };
        let links_of = |rank: &Rank| {
            (rank.survey.rank, Links::of(&rank.factors.clusters, &study.sheet, depths))
        };
        let links = study.ranks.iter().map(links_of).collect();
        let map = space.map(study.prepared.fitted())?;
        Ok(Self {
            study,
            kind: measured.kind,
            is_thinned: thinned.is_some(),
            space,
            map,
            test,
            candidates,
            choice,
            links,
        })
    }
}

/// None where the values are to be fitted as they are, or hardly a gene varies.
fn prepare_votes(
    plan: &ClassificationPlan,
    measured: &Measured,
    thinned: Option<&Measured>,
    space: &SampleSpace,
    context: &Context,
) -> Result<Option<(Prepared, Voters)>> {
    if !plan.preparing.is_automatic {
        return Ok(None);
    }
    let prepare = |values: &Measured| {
        values.prepare(&plan.study.options.steps, plan.batches.as_ref(), context.scratch())
    };
    let Some(mut prepared) = prepare(measured)? else { return Ok(None) };
    let has_real_levels = thinned.unwrap_or(measured).data.has_real_levels;
    let thinned = thinned.map(prepare).transpose()?.flatten();
    prepared.done.extend(thinned.as_ref().map(|_| THINNED.to_owned()));
    let Prepared { matrix, ranked, .. } = thinned.as_ref().unwrap_or(&prepared);
    let is_typical = |&sample: &usize| {
        measured.size_factors[sample] > 0.0 && !space.outliers().contains(&sample)
    };
    let typical = Vec::from_iter((0..matrix.columns()).filter(is_typical));
    let draws = GeneDraws::new(ranked.clone(), typical, plan.study.scope.runs, has_real_levels);
    let voters = Voters { logs: matrix.clone(), draws };
    Ok(Some((prepared, voters)))
}

fn as_they_are(
    plan: &ClassificationPlan,
    matrix: &StoredMatrix,
    context: &Context,
) -> Result<Prepared> {
    let steps = &plan.study.options.steps;
    if !plan.preparing.is_automatic {
        return steps.apply(matrix, context.scratch());
    }
    let steps = if matrix.description().negative > 0 { &steps.shifting() } else { steps };
    let mut prepared = steps.apply(matrix, context.scratch())?;
    prepared.done.push(NOTHING_VARIES.to_owned());
    Ok(prepared)
}

fn find_markers(study: &mut Study, measured: &Measured) -> Result<()> {
    let is_voted = study.is_voted();
    let given = Given {
        values: &study.prepared.unnormalised,
        data: is_voted.then_some(&measured.data),
        size_factors: (is_voted && measured.kind == ValueKind::Counts)
            .then_some(&measured.size_factors),
    };
    for Rank { factors, survey, .. } in &mut study.ranks {
        let markers =
            ClassMarkers::of(&study.prepared.matrix, &given, &factors.clusters, survey.rank)?;
        factors.use_class_markers(markers);
    }
    Ok(())
}

fn candidates(ranks: &[Rank], space: &SampleSpace) -> Vec<Candidate> {
    let candidate = |Rank { survey, factors, classes, .. }: &Rank| Candidate {
        rank: survey.rank,
        classes: classes_among(factors, space).len(),
        separation: Separation::of(space, &factors.clusters, survey.rank),
        stability: classes.as_ref().map_or(0.0, |classes| classes.stability),
    };
    ranks.iter().map(candidate).collect()
}

/// The clusters with enough samples to be classes. Outliers and copies do not count.
pub fn classes_among(factors: &FactorSummary, space: &SampleSpace) -> Vec<usize> {
    let size =
        |cluster| factors.samples_of(cluster).filter(|j| !space.set_apart().contains(j)).count();
    (0..factors.fit.rank()).filter(|&cluster| size(cluster) >= LEAST_CLASS).collect()
}
