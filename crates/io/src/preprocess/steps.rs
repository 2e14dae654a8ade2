//! The recipe of the steps that a user asks for, and what can be told of their result without doing them.

use super::normalise::Normalise;
use super::positive::{self, MakePositive};
use super::recipe::{Prepared, Recipe, Step};
use super::stage::{Scratch, Stage};
use crate::error::{Code, Error, Result, counted};
use crate::matrix::{Description, MAX_ROWS, StoredMatrix};
use crate::method::preparation::{Depth, Transform, top_genes};
use crate::method::programs::overdispersions;
use crate::options::{Declared, choice, flag, integer, options};

/// A step may fill in a sparse matrix up to this size, so that it cannot fill the disk.
pub const MAX_FILLED_BYTES: u64 = 2_000_000_000;

options! {
    /// In the order in which they are done. Folding doubles the genes or samples, which only some
    /// analyses can make sense of.
    pub struct Steps(may_fold: bool) {
        /// Swap rows and columns first, for a matrix that is already uploaded with its samples as
        /// rows. For a new file, set `genesIn` to columns instead.
        transpose: bool = transpose_option(),
        /// Scale each sample to counts per million.
        cpm: bool = flag("cpm").or(false),
        /// Take log2(x + 1).
        log2: bool = flag("log2").or(false),
        /// Keep only this many genes: those of largest variance.
        top_genes: Option<usize> = integer("topGenes", 2, MAX_ROWS),
        /// Keep only this many genes: those that vary most beyond what their level explains. It is
        /// for counts, where `topGenes` would keep the highest genes.
        overdispersed_genes: Option<usize> = integer("overdispersedGenes", 2, MAX_ROWS),
        /// Centre or scale the genes (rows) or samples (columns). It makes negative values, so it
        /// needs `makePositive`.
        normalise: Normalise = choice("normalise", &Normalise::ALL).or(Normalise::None),
        /// What to do if there are negative values. With none they are refused.
        make_positive: MakePositive = make_positive_option(may_fold),
    }
}

pub fn transpose_option() -> Declared<bool> {
    flag("transpose").or(false)
}

pub fn make_positive_option(may_fold: bool) -> Declared<MakePositive> {
    choice("makePositive", &MakePositive::choices(may_fold)).or(MakePositive::None)
}

impl Steps {
    /// Fits each step to what the ones before have left of `matrix`, and applies it.
    pub fn apply(&self, matrix: &StoredMatrix, scratch: Scratch) -> Result<Prepared> {
        self.check(matrix.description())?;
        let mut stage = Stage::new(matrix, scratch)?;
        stage.turn_if(self.transpose)?;
        let (counts, genes) = (stage.matrix()?, stage.names.genes.clone());
        let mut recipe = Recipe { transpose: self.transpose, genes, steps: Vec::new() };
        if self.cpm {
            recipe.add(Step::PerMillion(Depth::per_million(&counts)?), &mut stage)?;
        }
        if self.log2 {
            recipe.add(Step::Transform(Transform::Log1p { unit: 1.0 }), &mut stage)?;
        }
        self.choose_genes(&counts, &mut recipe, &mut stage)?;

        let unnormalised = stage.matrix()?;
        if self.normalise != Normalise::None {
            let shifts = self.normalise.apply(&mut stage, None)?;
            recipe.steps.push(Step::Normalise(self.normalise, shifts));
        }
        if let Some(least) = stage.least()?.filter(|&least| least < 0.0) {
            recipe.add(Step::MakePositive(self.make_positive, least), &mut stage)?;
        } else if self.make_positive != MakePositive::None {
            stage.warnings.push("`makePositive` did nothing, as no value was negative.".to_owned());
        }
        Prepared::new(stage, unnormalised, recipe)
    }

    fn choose_genes(
        &self,
        counts: &StoredMatrix,
        recipe: &mut Recipe,
        stage: &mut Stage,
    ) -> Result<()> {
        let all = 0..counts.rows();
        let Some(count) = self.kept_genes() else {
            recipe.steps.push(Step::Genes(all.collect()));
            return Ok(());
        };
        let (scores, reason) = if self.top_genes.is_some() {
            let stats = stage.matrix()?.row_stats()?;
            (stats.iter().map(|gene| gene.variance()).collect(), "of largest variance")
        } else {
            (overdispersions(counts)?, "that vary most for their level")
        };
        let kept = top_genes(&scores, all, count);
        stage.done.push(format!(
            "Kept the {} {reason}, of {}.",
            counted(kept.len(), "gene"),
            counts.rows()
        ));
        recipe.add(Step::Genes(kept), stage)
    }

    /// Whether any step is asked for, other than `transpose` and a choice of genes.
    pub fn change_values(&self) -> bool {
        self.cpm
            || self.log2
            || self.normalise != Normalise::None
            || self.make_positive != MakePositive::None
    }

    pub(super) fn kept_genes(&self) -> Option<usize> {
        self.top_genes.or(self.overdispersed_genes)
    }

    /// Adds a step that shifts any negative values up.
    pub fn shifting(&self) -> Self {
        Self { make_positive: MakePositive::SubtractMin, ..self.clone() }
    }

    /// Refuses negative input that no step can take.
    pub(super) fn check(&self, matrix: &Description) -> Result<()> {
        let by_dispersion = (self.overdispersed_genes.is_some(), "overdispersedGenes");
        if by_dispersion.0 && self.top_genes.is_some() {
            let message = "give `topGenes` or `overdispersedGenes`, not both";
            return Err(Error::bad_option("overdispersedGenes", message));
        }
        for (wanted, option) in [(self.cpm, "cpm"), (self.log2, "log2"), by_dispersion] {
            if wanted {
                let remedy = format!(
                    "`{option}` is for raw values; leave it out if these are logarithms already"
                );
                positive::refuse_negative(matrix, &remedy)
                    .map_err(|error| error.for_option(option))?;
            }
        }
        Ok(())
    }

    /// Refuses what is sure to fail, and describes the result as the best that it can turn out.
    pub fn foresee(&self, matrix: &Description) -> Result<Description> {
        self.check(matrix)?;
        let normalised = self.normalise != Normalise::None;
        if self.make_positive == MakePositive::None && normalised {
            let message = "`normalise` centres the values, which makes some of them negative, and NMF \
                           needs values of 0 or more; choose a `makePositive` too";
            return Err(Error::unsuitable(message).for_option("makePositive"));
        }
        if self.make_positive == MakePositive::None && self.top_genes.is_none() {
            positive::refuse_negative(matrix, positive::WAYS_OUT)
                .map_err(|error| error.for_option("makePositive"))?;
        }
        let mut sides = [(matrix.rows, matrix.empty_rows), (matrix.columns, matrix.empty_columns)];
        if self.transpose {
            sides.reverse();
        }
        let [(mut rows, mut empty_rows), (mut columns, mut empty_columns)] = sides;
        if let Some(count) = self.kept_genes().filter(|&count| count < rows) {
            empty_rows = empty_rows.saturating_sub(rows - count);
            rows = count;
        }
        let fills = normalised || matrix.negative > 0;
        if fills {
            empty_rows = 0;
            empty_columns = 0;
            rows *= if self.make_positive == MakePositive::FoldRows { 2 } else { 1 };
            columns *= if self.make_positive == MakePositive::FoldColumns { 2 } else { 1 };
        }
        let cells = rows as u64 * columns as u64;
        if fills && matrix.is_sparse() && 4 * cells > MAX_FILLED_BYTES {
            let option = if normalised { "normalise" } else { "makePositive" };
            let message = format!(
                "`{option}` would fill in this sparse matrix's zeros, which takes {} bytes, past \
                 the limit of {MAX_FILLED_BYTES}; leave it out, or keep fewer genes with \
                 `topGenes`",
                4 * cells
            );
            return Err(Error::new(Code::LimitExceeded, message).for_option(option));
        }
        // The filter may drop the genes that have missing cells.
        let first_missing = matrix.first_missing.clone().filter(|_| self.kept_genes().is_none());
        Ok(Description {
            rows,
            columns,
            empty_rows,
            empty_columns,
            first_missing,
            missing: matrix.missing,
            nonzero: if fills { cells } else { matrix.nonzero.min(cells) },
            ..Description::default()
        })
    }
}
