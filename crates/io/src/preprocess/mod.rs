//! Preprocessing: from a user's values to a matrix that can be factorised.
//!
//! Each step streams one stored matrix into the next, so none holds a matrix in memory. What the
//! steps learn from the genes is kept in a [`Recipe`], which treats new samples alike.

mod automatic;
mod depth;
mod glance;
mod logs;
mod measured;
mod normalise;
mod positive;
mod stage;
mod steps;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use automatic::Automatic;
pub use automatic::Batches;
pub use glance::Glance;
pub use logs::LogScale;
pub use measured::{Measured, PrepareOptions, VALUE_SCALES, guess_scale};
use normalise::Shift;
use positive::MakePositive;
pub use stage::Scratch;
use stage::{Altered, Stage};
pub use steps::{MAX_FILLED_BYTES, Steps};

use crate::error::{Result, counted};
use crate::matrix::{Entry, Found, Lookup, StoredMatrix, Writer};
use crate::method::programs::{most_overdispersed, overdispersions};

const TRANSPOSED: &str = "Transposed the matrix, so that the file's columns are the genes.";

pub struct Prepared {
    /// What the results cover.
    pub matrix: StoredMatrix,
    /// Its rows at `recipe.kept`, where only those are fitted.
    pub chosen: Option<StoredMatrix>,
    /// The same genes and samples before normalising, folding or shifting.
    pub unnormalised: StoredMatrix,
    pub recipe: Recipe,
    /// What was done, a sentence a step.
    pub done: Vec<String>,
    pub warnings: Vec<String>,
    pub altered: Vec<Altered>,
}

/// The steps, and what they learnt. It is stored in `model.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipe {
    pub steps: Steps,
    /// Every gene of the input.
    pub genes: Vec<String>,
    /// The positions of those that were kept.
    pub kept: Vec<usize>,
    /// With `cpm`: each gene's mean share of a sample.
    shares: Vec<f64>,
    /// One for each kept gene, or one for all, or none, as the normalisation needs.
    shifts: Vec<Shift>,
    /// The least value that had to be made positive, if any was negative.
    least: Option<f64>,
    /// With it, no step but `transpose` is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    automatic: Option<Automatic>,
}

impl Prepared {
    fn new(stage: Stage, unnormalised: StoredMatrix, recipe: Recipe) -> Self {
        let Stage { matrix, done, warnings, altered, .. } = stage;
        Self { matrix, chosen: None, unnormalised, recipe, done, warnings, altered }
    }

    pub fn fitted(&self) -> &StoredMatrix {
        self.chosen.as_ref().unwrap_or(&self.matrix)
    }

    /// The name that each row had in the input. Folding makes two rows of one, side by side.
    pub fn input_genes(&self) -> Vec<String> {
        let Recipe { genes, kept, .. } = &self.recipe;
        if self.chosen.is_some() {
            return genes.clone();
        }
        let folds = self.matrix.rows() / kept.len();
        kept.iter().flat_map(|&at| vec![genes[at].clone(); folds]).collect()
    }
}

impl Steps {
    pub fn apply(&self, matrix: &StoredMatrix, scratch: Scratch) -> Result<Prepared> {
        self.check(matrix.description())?;
        let mut stage = Stage::new(matrix, scratch)?;
        self.turn(&mut stage)?;
        let shares = if self.cpm { depth::mean_shares(&stage.matrix)? } else { Vec::new() };
        let counts = stage.matrix.clone();
        self.rescale(&mut stage, &shares)?;

        let genes = stage.names.genes.clone();
        let mut kept: Vec<usize> = (0..genes.len()).collect();
        let mut reason = None;
        if let Some(count) = self.top_genes {
            kept = stage.most_variable(count)?;
            reason = Some("of largest variance");
        } else if let Some(count) = self.overdispersed_genes {
            kept = most_overdispersed(&overdispersions(&counts)?, 0..genes.len(), count);
            reason = Some("that vary most for their level");
        }
        if let Some(reason) = reason {
            let rows: Vec<_> = kept.iter().copied().map(Some).collect();
            stage.select(&rows, kept.iter().map(|&at| genes[at].clone()).collect())?;
            let count = counted(kept.len(), "gene");
            stage.done.push(format!("Kept the {count} {reason}, of {}.", genes.len()));
        }

        let unnormalised = stage.matrix.clone();
        let shifts = self.normalise.apply(&mut stage, None)?;
        let least = stage.least()?.filter(|&least| least < 0.0);
        if let Some(least) = least {
            self.make_positive.apply(&mut stage, least)?;
        } else if self.make_positive != MakePositive::None {
            stage.warnings.push("`makePositive` did nothing, as no value was negative.".to_owned());
        }
        let recipe = Recipe { shares, shifts, least, ..Recipe::plain(self, genes, kept) };
        Ok(Prepared::new(stage, unnormalised, recipe))
    }

    fn turn(&self, stage: &mut Stage) -> Result<()> {
        if self.transpose {
            stage.transpose()?;
            stage.done.push(TRANSPOSED.to_owned());
        }
        Ok(())
    }

    fn rescale(&self, stage: &mut Stage, shares: &[f64]) -> Result<()> {
        if self.cpm {
            let sums = depth::of_samples(&stage.matrix, shares)?;
            stage.map_entries(|_, j, x| if sums[j] > 0.0 { 1e6 * x / sums[j] } else { 0.0 })?;
            stage.done.push("Scaled each sample to counts per million.".to_owned());
        }
        if self.log2 {
            stage.map_entries(|_, _, x| x.ln_1p() / std::f64::consts::LN_2)?;
            stage.done.push("Took log2(x + 1).".to_owned());
        }
        Ok(())
    }
}

impl Recipe {
    /// One that only keeps some of the genes.
    pub fn keeping(genes: Vec<String>, kept: Vec<usize>) -> Self {
        Self::plain(&Steps::declare(false).read(&Default::default()), genes, kept)
    }

    /// One that has learnt nothing of the genes.
    fn plain(steps: &Steps, genes: Vec<String>, kept: Vec<usize>) -> Self {
        Self {
            steps: steps.clone(),
            genes,
            kept,
            shares: Vec::new(),
            shifts: Vec::new(),
            least: None,
            automatic: None,
        }
    }

    /// Treats new samples as the first were. `rows` gives each kept gene's place among the new
    /// genes; one that has none becomes a row of missing cells.
    pub fn repeat(
        &self,
        matrix: &StoredMatrix,
        rows: &[Option<usize>],
        scratch: Scratch,
    ) -> Result<Prepared> {
        let mut stage = Stage::new(matrix, scratch)?;
        if self.automatic.is_none() && (self.least.is_none() || self.steps.cpm || self.steps.log2) {
            positive::raise_stray_negatives(&mut stage)?;
        }
        self.steps.turn(&mut stage)?;
        let kept = self.kept.iter().map(|&at| self.genes[at].clone()).collect();
        if let Some(automatic) = &self.automatic {
            let means = learnt_of(&self.genes, &automatic.gene_means, &stage.names.genes);
            automatic.repeat(&mut stage, &means, rows, kept)?;
            let unnormalised = stage.matrix.clone();
            return Ok(Prepared::new(stage, unnormalised, self.clone()));
        }
        let shares = learnt_of(&self.genes, &self.shares, &stage.names.genes);
        self.steps.rescale(&mut stage, &shares)?;
        if rows.contains(&None) && self.steps.normalise.is_by_sample() {
            let warning = "Each sample was normalised on fewer genes than the basis's were, which \
                can shift it.";
            stage.warnings.push(warning.to_owned());
        }
        stage.select(rows, kept)?;
        let unnormalised = stage.matrix.clone();
        self.steps.normalise.apply(&mut stage, Some(&self.shifts))?;
        if let Some(least) = self.least {
            self.steps.make_positive.apply(&mut stage, least)?;
        }
        let below = stage.matrix.description().negative;
        if below > 0 {
            stage.map("makePositive", |_, _, x| x.max(0.0))?;
            let count = counted(below, "value");
            let warning = format!("Raised {count} to 0 that fell below all of the basis's data.");
            stage.warnings.push(warning);
        }
        Ok(Prepared::new(stage, unnormalised, self.clone()))
    }

    /// How many rows its matrices have, or none if the recipe contradicts itself.
    pub fn rows(&self) -> Option<usize> {
        let fits = self.kept.iter().all(|&at| at < self.genes.len())
            && self.shares.len() == if self.steps.cpm { self.genes.len() } else { 0 }
            && self.shifts.len() == self.steps.normalise.learnt(self.kept.len())
            && self
                .automatic
                .as_ref()
                .is_none_or(|automatic| automatic.fits(self.genes.len(), self.kept.len()));
        let folded = self.least.is_some() && self.steps.make_positive == MakePositive::FoldRows;
        fits.then_some(self.kept.len() * if folded { 2 } else { 1 })
    }
}

/// The same values with rows and columns swapped.
pub fn transposed(matrix: &StoredMatrix, scratch: Scratch) -> Result<StoredMatrix> {
    let mut stage = Stage::new(matrix, scratch)?;
    stage.transpose()?;
    Ok(stage.matrix)
}

/// These genes in these samples, both rising. `scale` gives each value's factor, by its new place.
pub fn part_of(
    matrix: &StoredMatrix,
    [genes, samples]: [&[usize]; 2],
    scale: impl Fn(usize, usize) -> f32,
    scratch: Scratch,
) -> Result<StoredMatrix> {
    let mut places = vec![None; matrix.columns()];
    (0..).zip(samples).for_each(|(place, &sample)| places[sample] = Some(place));
    let file = tempfile::tempfile_in(scratch.folder)?;
    let mut writer = Writer::new(file, matrix.storage(), samples.len(), None)?;
    let mut row = Vec::new();
    for run in genes.chunk_by(|a, b| a + 1 == *b) {
        matrix.scan_entries(run[0]..run[0] + run.len(), |_, entries| {
            let gene = writer.rows();
            let moved = |own: &Entry| {
                let column: u32 = places[own.column as usize]?;
                Some(Entry { column, value: own.value * scale(gene, column as usize) })
            };
            row.clear();
            row.extend(entries.iter().filter_map(moved));
            writer.push_entries(None, &row).and(scratch.control.check())
        })?;
    }
    writer.finish(None, "preprocessed", Vec::new())
}

/// What was `learnt` of each of the `known` genes, for each of `genes`; 0 for one that is new.
fn learnt_of<T: Copy + Default>(known: &[String], learnt: &[T], genes: &[String]) -> Vec<T> {
    let found = Lookup::new(known.iter().map(String::as_str)).join(genes);
    let by_position = genes == known || found.iter().all(|found| *found == Found::Nowhere);
    let own = |(position, found)| match found {
        _ if by_position => learnt.get(position),
        Found::At(at) => learnt.get(at),
        _ => None,
    };
    found.into_iter().enumerate().map(|gene| own(gene).copied().unwrap_or_default()).collect()
}
