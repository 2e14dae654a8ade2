//! What is settled of a study before its values are read.

use super::options::{Purpose, StartFrom, StudyOptions};
use super::scope::Scope;
use super::supplied::SuppliedStart;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::common::survival::add_survival;
use crate::analysis::plan::Needs;
use crate::error::Result;
use crate::matrix::{Description, StoredMatrix};

pub struct StudyPlan {
    pub matrix: StoredMatrix,
    /// As far as it can be foreseen. Preprocessing may leave fewer genes and samples.
    pub scope: Scope,
    pub options: StudyOptions,
    pub(super) purpose: Purpose,
    pub sheet: Sheet,
    pub(super) supplied: Option<SuppliedStart>,
}

impl StudyPlan {
    /// Plans a study of a matrix that the options' own steps will preprocess.
    pub fn new(
        matrix: &StoredMatrix,
        options: StudyOptions,
        purpose: Purpose,
    ) -> Result<(Self, Needs)> {
        let foreseen = options.steps.foresee(matrix.description())?;
        Self::foreseeing(matrix, &foreseen, options, purpose)
    }

    /// `foreseen` describes the matrix that will be fitted.
    pub fn foreseeing(
        matrix: &StoredMatrix,
        foreseen: &Description,
        mut options: StudyOptions,
        purpose: Purpose,
    ) -> Result<(Self, Needs)> {
        options.penalties.check(options.algorithm())?;
        let annotation_bytes = options.enrichment.check()?;
        let supplied = SuppliedStart::of(&options)?;
        let mut supplied_rank = None;
        if supplied.is_some() {
            options.start = StartFrom::Supplied;
            // Its own rank is learnt only when it is read.
            supplied_rank = options.rank.or(options.rank_max).or(options.rank_min).or(Some(1));
        }
        let names = matrix.names()?;
        let samples = if options.steps.transpose { &names.genes } else { &names.samples };
        let mut sheet = Sheet::read(&options.classes, matrix, samples)?;
        add_survival(&mut sheet, &options.survival, samples)?;
        let scope = Scope::of(foreseen, &options, purpose, supplied_rank)?;
        let mut needs = scope.needs(foreseen, &options);
        needs.bytes += annotation_bytes;
        Ok((Self { matrix: matrix.clone(), scope, options, purpose, sheet, supplied }, needs))
    }
}
