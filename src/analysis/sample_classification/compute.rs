//! Prepares the matrix, does the study, and weighs its clusters against one population.

use std::collections::BTreeMap;

use super::ClassificationPlan;
use super::links::Links;
use crate::analysis::common::study::{Rank, Study};
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::method::classification::{
    Candidate, ClassChoice, RotationTest, SampleSpace, Separation,
};
use crate::method::nmf::Keep;
use crate::method::preparation::{Batches, LEAST_GENES_FOR_DEPTH, ValueScale};
use crate::preprocess::{Measured, Prepared, transposed};

/// More genes add more noise than classes; see docs/preprocessing.md.
const CHOSEN_GENES: usize = 250;
const GENES_PER_CLASS: usize = 10;

const NOTHING_VARIES: &str = "Once the samples are at one level, hardly a gene varies between \
                              them, so the values were not prepared further.";

pub struct Classified {
    pub study: Study,
    pub scale: ValueScale,
    pub space: SampleSpace,
    pub test: Option<RotationTest>,
    /// One for each rank of the study.
    pub candidates: Vec<Candidate>,
    pub choice: ClassChoice,
    /// By rank.
    pub links: BTreeMap<usize, Links>,
}

impl Classified {
    pub fn compute(plan: &ClassificationPlan, context: &Context) -> Result<Self> {
        context.control.report(0.0, "looking at the values")?;
        let mut upright = plan.study.matrix.clone();
        if plan.study.options.steps.transpose {
            upright = transposed(&upright, context.scratch())?;
        }
        let measured = plan.preparing.measure(&upright)?;
        let prepared = prepare(plan, &measured, context)?;
        let mut study = Study::of(prepared, &plan.study, Keep::default(), context)?;

        context.control.report(0.95, "comparing with one population")?;
        let levels = &measured.size_factors;
        let batches = plan.batches.as_ref().map(|column| Batches::new(column.members.clone()));
        let space = SampleSpace::of(&measured.data, levels, batches.as_ref())?;
        let test = RotationTest::of(&space, study.range().1, context.control)?;
        let candidates: Vec<Candidate> =
            study.ranks.iter().map(|rank| candidate(rank, &space)).collect();
        let choice = ClassChoice::of(test.as_ref(), &candidates, space.typical);
        study.recommended_rank = choice.recommended;

        let depths = if upright.rows() >= LEAST_GENES_FOR_DEPTH { &levels[..] } else { &[] };
        let links_of = |rank: &Rank| {
            (rank.survey.rank, Links::of(&rank.factors.clusters, &study.sheet, depths))
        };
        let links = study.ranks.iter().map(links_of).collect();
        let scale = measured.data.reading.scale;
        Ok(Self { study, scale, space, test, candidates, choice, links })
    }
}

fn prepare(plan: &ClassificationPlan, measured: &Measured, context: &Context) -> Result<Prepared> {
    let (steps, scratch) = (&plan.study.options.steps, context.scratch());
    if !plan.preparing.is_automatic {
        return steps.apply(&plan.study.matrix, scratch);
    }
    let genes = CHOSEN_GENES.max(GENES_PER_CLASS * plan.study.scope.ranks.end());
    if let Some(prepared) = measured.prepare(steps, plan.batches.as_ref(), genes, scratch)? {
        return Ok(prepared);
    }
    let has_negatives = plan.study.matrix.description().negative > 0;
    let steps = if has_negatives { &steps.shifting() } else { steps };
    let mut prepared = steps.apply(&plan.study.matrix, scratch)?;
    prepared.done.push(NOTHING_VARIES.to_owned());
    Ok(prepared)
}

fn candidate(rank: &Rank, space: &SampleSpace) -> Candidate {
    let (k, clusters) = (rank.survey.rank, &rank.factors.clusters);
    let size = |cluster| {
        rank.factors.samples_of(cluster).filter(|j| !space.set_apart().contains(j)).count()
    };
    let smallest = (0..k).map(size).min().unwrap_or(0);
    Candidate { rank: k, smallest, separation: Separation::of(space, clusters, k) }
}
