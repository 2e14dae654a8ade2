//! Standard NMF: the factors themselves, at one rank or the best of a range.

mod figures;

use super::common::factor_tables::{factor_names, write_factors};
use super::common::study::{Place, Purpose, Study, StudyOptions, StudyPlan};
use super::listing::{Example, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Names, StoredMatrix};
use crate::method::factor_ranks::CrossValidation;
use crate::method::nmf::{Fit, Keep, RankSurvey, Runs};
use crate::options::{Declared, choice, options};

/// The factors of all kept runs may have this many values together, which bounds a result's size.
pub const MAX_KEPT_VALUES: usize = 500_000_000;

options! {
    pub struct StandardOptions() {
        study: StudyOptions = StudyOptions::declare(Purpose::Fit),
        /// Besides the best run: with all, each run's W and H; with combined, one W and one H that
        /// hold every run's factors, so that recurring ones can be clustered.
        kept: KeptRuns = choice("keep", &KEPT_RUNS).or(KeptRuns::Best).rare(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum KeptRuns {
    Best,
    All,
    Combined,
}

const KEPT_RUNS: [(&str, KeptRuns); 3] =
    [("best", KeptRuns::Best), ("all", KeptRuns::All), ("combined", KeptRuns::Combined)];

pub struct StandardPlan {
    study: StudyPlan,
    kept: KeptRuns,
}

impl Plan for StandardPlan {
    type Options = StandardOptions;
    type Computed = Study;
    const NAME: &str = "standard-nmf";
    const TITLE: &str = "Standard NMF";
    const ABOUT: &str =
        "Which few patterns of genes add up to the data, and how much of each does a sample hold?";
    const CAUTION: &str = "\
        A factor describes genes that rise together, and need not be one biological process. \
        Another seed may split the genes otherwise. Give a range of ranks to have each factor's \
        stability tested, and rely on those that are stable.";
    const KEY_FIGURES: &[&str] = &["h-heatmap"];
    const MAIN_TABLES: &[&str] = &["h.tsv"];
    const QUESTION: Question = Question::Patterns;
    const EXAMPLE: Example =
        Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv rank=3" };
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<StandardOptions> = StandardOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>(), unit_kind::<CrossValidation>()];

    fn new(matrix: &StoredMatrix, options: StandardOptions) -> Result<(Self, Needs)> {
        let (study, mut needs) = StudyPlan::new(matrix, options.study, Purpose::Fit)?;
        if options.kept != KeptRuns::Best {
            let values =
                study.scope.factors() * study.scope.runs * (matrix.rows() + matrix.columns());
            if values > MAX_KEPT_VALUES {
                let message = format!(
                    "all the runs' factors are {values} numbers, past the limit of \
                     {MAX_KEPT_VALUES}; ask for fewer `runs`, or set `keep` to best"
                );
                return Err(Error::past_limit(message).for_option("keep"));
            }
            needs.bytes += 4 * values as u64;
        }
        Ok((Self { study, kept: options.kept }, needs))
    }

    fn outline(&self) -> String {
        self.study.scope.outline()
    }

    fn compute(&self, context: &Context) -> Result<Study> {
        let keep = Keep { w: false, factors: self.kept != KeptRuns::Best, genes: None };
        Study::compute(&self.study, keep, context)
    }

    fn options_used(&self, study: &Study) -> StandardOptions {
        StandardOptions { study: study.options.clone(), kept: self.kept }
    }

    fn methods(&self, study: &Study, steps: &str) -> String {
        format!(
            "{steps}{}Marker genes were chosen by their specificity to one factor (Kim and Park 2007).",
            study.describe_factors()
        )
    }

    fn present(&self, study: &Study, output: &mut Output) -> Result<Findings> {
        let findings =
            study.present_factors(&self.study, output, Place::AfterFactors, |rank, output| {
                study.enrich_markers(rank, output)?;
                write_kept(self.kept, &rank.survey, &study.names, output)?;
                study.draw_at(rank, output, |output| figures::draw(study, rank, output))
            })?;
        Ok(Findings { answer: answer(study) + &findings.answer, ..findings })
    }
}

fn answer(study: &Study) -> String {
    let RankSurvey { rank, best, .. } = &study.featured().survey;
    let fit = format!(
        "fits the values with a relative error of {:.4}, where 0 is a perfect fit and 1 is none.",
        best.convergence.relative_error
    );
    let answer = match study.recommended_rank {
        _ if study.ranks.len() == 1 => format!("Rank {rank} {fit}"),
        Some(_) => format!(
            "Rank {rank} is recommended: it is the highest whose factors are stable and help to \
             predict new samples. It {fit}"
        ),
        None => format!("{} Rank {rank} {fit}", study.without_rank()),
    };
    answer + &study.dominance()
}

fn write_kept(kept: KeptRuns, survey: &RankSurvey, names: &Names, output: &Output) -> Result<()> {
    let rank = survey.rank;
    let factors = factor_names(rank);
    let fits: Vec<&Fit> = survey.runs.iter().filter_map(|run| run.fit.as_ref()).collect();
    match kept {
        KeptRuns::Best => {}
        KeptRuns::All => {
            for (run, fit) in (1..).zip(fits) {
                write_factors(&format!("k{rank}/run{run}/"), &[fit], &factors, names, output)?;
            }
        }
        KeptRuns::Combined => {
            let of_run = |run| factors.iter().map(move |factor| format!("run{run}_{factor}"));
            let factors: Vec<String> = (1..=fits.len()).flat_map(of_run).collect();
            write_factors(&format!("k{rank}/combined-"), &fits, &factors, names, output)?;
        }
    }
    Ok(())
}
