//! What is settled of a two-sided test before the values are read.

use super::model::Model;
use super::options::TestOptions;
use super::replicates::Replicates;
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::common::values::refuse_extreme;
use crate::analysis::plan::Needs;
use crate::error::{Error, Result};
use crate::matrix::{Names, StoredMatrix};
use crate::method::preparation::ValueScale;
use crate::method::two_sided::{DIRECTIONS_AT_ONCE, Procedure};

/// No `f32` has a larger log2, so a larger value cannot be a logarithm of stored data.
const LARGEST_LOG: f32 = 128.0;

pub struct TestPlan {
    pub matrix: StoredMatrix,
    pub options: TestOptions,
    /// The columns of the matrix that have a class. The names and the sheet have only these, or
    /// their pools.
    pub samples: Vec<usize>,
    pub replicates: Option<Replicates>,
    pub names: Names,
    pub sheet: Sheet,
    pub known: KnownClasses,
    pub model: Model,
    /// This differs from the procedure that was asked for, if the groups are too small for that.
    pub procedure: Procedure,
    pub is_moderated: bool,
    pub eta: f64,
}

impl TestPlan {
    pub fn of(matrix: &StoredMatrix, options: TestOptions) -> Result<(Self, Needs)> {
        let mut names = matrix.names()?;
        let mut sheet = Sheet::read(&options.classes, matrix, &names.samples)?;
        let samples = sheet.drop_classless(matrix.columns());
        names.samples = samples.iter().map(|&sample| names.samples[sample].clone()).collect();
        let replicates = Replicates::find(&sheet, &options, &names.samples)?;
        if let Some(Replicates { pools, names: subjects, .. }) = &replicates {
            sheet.select(&Vec::from_iter(pools.iter().map(|pool| pool[0])));
            names.samples.clone_from(subjects);
        }
        let known = sheet.full_classes(&names.samples)?.clone();
        let model = Model::read(&sheet, &known, &options, &names.samples)?;
        let (is_moderated, eta) = moderation(&options)?;
        check_level(&options)?;
        let most = matrix.rows().min(names.samples.len());
        if let Some(rank) = options.rank.filter(|&rank| rank > most) {
            let message = format!("`rank` is {rank}; this matrix allows from 1 to {most}");
            return Err(Error::bad_option("rank", message));
        }
        if let Some(given) = options.input {
            check_scale(matrix, given)?;
        }
        let design = &model.design;
        let procedure = options.procedure.for_hypothesis(design, &design.hypotheses()[0]);

        let (genes, groups) = (matrix.rows(), known.names().len());
        let per_gene = 40 * (matrix.columns() + options.rank.unwrap_or(groups)) + 80 * groups + 300;
        // Each permutation has a direction for each compared group, in its own test and in that of all.
        let is_permuted = procedure == Procedure::Permutation;
        let directions = if is_permuted { 2 * (groups - 1) * options.permutations } else { 0 };
        let held = 2 * directions.min(DIRECTIONS_AT_ONCE);
        let needs = Needs {
            bytes: options.enrichment.check()? + (genes * per_gene) as u64,
            bytes_per_thread: (8 * (genes + matrix.columns()) * (groups + held + 4)) as u64,
            seconds: (5e-7 + 3e-11 * directions as f64) * (genes * matrix.columns()) as f64,
            ..Needs::default()
        };
        let matrix = matrix.clone();
        Ok((
            Self {
                matrix,
                options,
                samples,
                replicates,
                names,
                sheet,
                known,
                model,
                procedure,
                is_moderated,
                eta,
            },
            needs,
        ))
    }
}

/// Whether the variances are moderated, and the power of the weights. Weights and lists both favour
/// genes that vary much, and so does a moderated p; together they would pass false genes.
fn moderation(options: &TestOptions) -> Result<(bool, f64)> {
    let favours_variance =
        options.procedure.goes_by_list() || options.eta.is_some_and(|eta| eta > 0.0);
    match options.moderate {
        Some(true) if favours_variance => Err(Error::bad_option(
            "moderate",
            "moderated variances would pass false genes with an `eta` above 0, or with a \
             `procedure` that tests list by list; leave out `moderate`, or those",
        )),
        Some(true) | None if !favours_variance => Ok((true, 0.0)),
        _ => Ok((false, options.eta.unwrap_or(1.0))),
    }
}

fn check_level(options: &TestOptions) -> Result<()> {
    let TestOptions { alpha, permutations, procedure, .. } = *options;
    if alpha == 0.0 {
        return Err(Error::bad_option("alpha", "`alpha` is 0, which no gene could pass; raise it"));
    }
    if alpha == 1.0 {
        return Err(Error::bad_option(
            "alpha",
            "`alpha` is 1, which every gene would pass; the usual level is 0.05",
        ));
    }
    if procedure == Procedure::Permutation && 1.0 / (permutations + 1) as f64 > alpha {
        let message = format!(
            "`permutations` is {permutations}, so no gene could reach an `alpha` of {alpha}; ask \
             for at least {}",
            (1.0 / alpha).ceil() - 1.0
        );
        return Err(Error::bad_option("permutations", message));
    }
    Ok(())
}

/// Refuses values that do not suit the scale.
pub fn check_scale(matrix: &StoredMatrix, input: ValueScale) -> Result<()> {
    let (is_bad, complaint): (fn(f32) -> bool, _) = match input {
        ValueScale::Linear => (
            |x| x < 0.0,
            "has no logarithm; if the values are logarithms, set `input` to log2, and otherwise raise \
             the negative ones to 0",
        ),
        ValueScale::Log2 => {
            (|x| x.abs() > LARGEST_LOG, "is too large for a log2; set `input` to linear or counts")
        }
        ValueScale::Counts => {
            (|x| x < 0.0, "is no count; if the values are logarithms, set `input` to log2")
        }
    };
    refuse_extreme(matrix, is_bad, complaint).map_err(|error| error.for_option("input"))
}
