//! Standard NMF: the factors themselves, at one rank or the best of a range.

mod figures;

use super::factorise::tables::{factor_names, write_factors};
use super::factorise::{self, Keep, Purpose, Study, Survey};
use super::output::Output;
use super::{Analysis, Findings, Inputs, Needs, Work};
use crate::error::{Code, Error, Result};
use crate::matrix::Names;
use crate::method::nmf::Fit;
use crate::options::{Declaration, Options};

/// In the factors of all the runs that are kept.
pub const MAX_KEPT_VALUES: usize = 500_000_000;

pub const ANALYSIS: Analysis = Analysis {
    name: "standard-nmf",
    title: "Standard NMF",
    about: "Which few patterns of genes add up to the data, and how much of each does a sample hold?",
    options,
    check,
    run,
};

fn options() -> Vec<Declaration> {
    let mut options = factorise::declarations(Purpose::Fit);
    options.push(Declaration::choice(
        "keep",
        &["best", "all", "combined"],
        "Besides the best run: with all, each run's W and H; with combined, one W and one H that hold \
         every run's factors, so that recurring ones can be clustered.",
    ).rare());
    options
}

fn check(inputs: &Inputs, options: &Options) -> Result<Needs> {
    let scope = factorise::check(inputs, options, Purpose::Fit)?;
    let values =
        scope.ranks.sum::<usize>() * scope.runs * (inputs.matrix.rows() + inputs.matrix.columns());
    if options.value::<&str>("keep") == "best" {
        return Ok(scope.needs);
    }
    if values > MAX_KEPT_VALUES {
        let message = format!(
            "all the runs' factors are {values} numbers, past the limit of {MAX_KEPT_VALUES}; ask for fewer `runs`, or set `keep` to best"
        );
        return Err(Error::new(Code::LimitExceeded, message).for_option("keep"));
    }
    Ok(Needs { bytes: scope.needs.bytes + 4 * values as u64, ..scope.needs })
}

fn run(work: &mut Work) -> Result<Findings> {
    let keep = work.options.value::<&str>("keep").to_owned();
    let study = Study::run(work, Purpose::Fit, Keep { factors: keep != "best", genes: None })?;
    study.write_ranks(work, |rank, output| {
        write_kept(&keep, &rank.survey, &study.names, output)?;
        study.draw_at(rank, output, |output| figures::draw(&study, rank, output))
    })?;
    let Survey { rank, best, .. } = &study.featured().survey;
    let error = best.convergence.relative_error;
    let fit = format!(
        "explains {:.1}% of the data's sum of squares (relative error {error:.4}).",
        100.0 * (1.0 - error * error)
    );
    let answer = match study.recommended() {
        _ if study.ranks.len() == 1 => format!("Rank {rank} {fit}"),
        Some(_) => format!("Rank {rank} is recommended. It {fit}"),
        None => format!("{} Rank {rank} {fit}", study.selection.without_rank),
    };
    Ok(study.findings(answer))
}

fn write_kept(keep: &str, survey: &Survey, names: &Names, output: &Output) -> Result<()> {
    let (rank, factors) = (survey.rank, factor_names(survey.rank));
    let fits: Vec<&Fit> = survey.digests.iter().filter_map(|digest| digest.fit.as_ref()).collect();
    if keep == "combined" {
        let of_run = |run| factors.iter().map(move |factor| format!("run{run}_{factor}"));
        let factors: Vec<String> = (1..=fits.len()).flat_map(of_run).collect();
        return write_factors(&format!("k{rank}/combined-"), &fits, &factors, names, output);
    }
    (1..).zip(fits).try_for_each(|(run, fit)| {
        write_factors(&format!("k{rank}/run{run}/"), &[fit], &factors, names, output)
    })
}
