//! The recipe that Sample Classification chooses by itself.

use super::measured::Measured;
use super::recipe::{Prepared, Recipe, Step};
use super::stage::{Altered, Scratch, Stage, TRANSPOSED};
use super::steps::Steps;
use crate::error::{Result, cell_value, quoted};
use crate::matrix::{Entry, Stats};
use crate::method::preparation::{
    Batches, Limits, Transform, ValueScale, genes_needed, spread_of_logs, top_genes,
};
use crate::method::programs::overdispersions;

const MOST_LISTED_CELLS: usize = 1000;
const LARGEST_PANEL: usize = 1000;
const CYCLES: &str = "The values could be Ct values from qPCR, in which more means less \
                      expression. If so, these classes and markers are wrong: give 40 - Ct in \
                      their place. If not, set `input` to log2, and this warning goes.";

/// A column of the sample sheet, whose effect is to be taken out.
pub struct BatchColumn {
    pub heading: String,
    /// Each sample's batch, numbered from 0.
    pub members: Vec<usize>,
}

impl Measured {
    /// Prepares every gene, and chooses at least `least` of the most variable, unless `steps` has a
    /// choice of its own. None if the samples do not differ in two genes.
    pub fn prepare(
        &self,
        steps: &Steps,
        batches: Option<&BatchColumn>,
        least: usize,
        scratch: Scratch,
    ) -> Result<Option<Prepared>> {
        let (matrix, faint) = (&self.data.matrix, self.data.faint);
        steps.check(matrix.description())?;
        let mut stage = Stage::new(matrix, scratch)?;
        stage.divide(&self.depth, self.size_factors.clone());
        self.replace_wild_cells(&mut stage)?;
        if let Some(column) = batches {
            let batches = Batches::new(column.members.clone());
            stage.change_genes(move |_, gene| batches.even_out(gene, faint));
        }
        stage.transform(Transform::Root);

        let used = Vec::from_iter(self.size_factors.iter().map(|&factor| factor > 0.0));
        let used_count = used.iter().filter(|&&is_used| is_used).count();
        let (mut limits, mut scores, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        stage.scan(0..matrix.rows(), |_, gene| {
            let Limits(floor, ceiling) = Limits::fit(gene, &used, used_count);
            let intensity = |root: f32| f64::from(root.clamp(floor, ceiling)).powi(2) + faint;
            let intensities = gene.iter().map(|entry| intensity(entry.value));
            scores.push(spread_of_logs(intensities, used.len() - gene.len(), intensity(0.0)));
            entries.push(
                gene.iter().filter(|entry| entry.value.is_nan() || entry.value > floor).count(),
            );
            limits.push(Limits(floor, ceiling));
            Ok(())
        })?;
        if steps.overdispersed_genes.is_some() {
            scores = overdispersions(matrix)?;
        }
        let mut varying = Vec::from_iter((0..limits.len()).filter(|&gene| !limits[gene].is_flat()));
        if varying.len() < 2 {
            return Ok(None);
        }
        varying.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let needed = genes_needed(varying.iter().map(|&gene| entries[gene]), least, used.len());
        let kept = top_genes(&scores, varying.into_iter(), steps.kept_genes().unwrap_or(needed));
        let kept_limits = kept.iter().map(|&gene| limits[gene]).collect();
        stage.clip(limits);

        stage.done.extend(steps.transpose.then(|| TRANSPOSED.to_owned()));
        stage.done.push(self.sentence(kept.len()));
        stage.done.extend(batches.map(|batches| {
            let heading = quoted(&batches.heading);
            format!(
                "Took the effect of {heading} out, by giving each gene one mean in every batch."
            )
        }));
        stage.warnings.extend(self.may_be_cycles()?.then(|| CYCLES.to_owned()));

        let all_genes = stage.matrix()?;
        let mut recipe = Recipe {
            transpose: steps.transpose,
            genes: stage.names.genes.clone(),
            steps: vec![Step::Depth(self.depth.clone())],
        };
        recipe.add(Step::Genes(kept), &mut stage)?;
        recipe.steps.extend([Step::Transform(Transform::Root), Step::Clip(kept_limits)]);
        let prepared = Prepared::new(stage, matrix.clone(), recipe)?;
        Ok(Some(Prepared { chosen: Some(prepared.matrix), matrix: all_genes, ..prepared }))
    }

    fn sentence(&self, chosen: usize) -> String {
        let matrix = self.data.matrix.description();
        let verb = if self.is_guessed { "look like" } else { "were given as" };
        let (kind, first) = match self.data.reading.scale {
            ValueScale::Log2 => (
                "logarithms",
                "they were turned back into intensities, the samples were brought to one level",
            ),
            ValueScale::Counts => ("counts", "the samples were brought to one depth"),
            ValueScale::Linear if matrix.negative > 0 => (
                "intensities",
                "the negative ones were read as 0, the samples were brought to one level",
            ),
            ValueScale::Linear => ("intensities", "the samples were brought to one level"),
        };
        let genes = if chosen < matrix.rows {
            format!("the {chosen} most variable of the {} genes", matrix.rows)
        } else {
            format!("all {chosen} genes")
        };
        format!(
            "The values {verb} {kind}, so {first} and square roots were taken; the classes come \
             from {genes}."
        )
    }

    /// The threshold cycles of qPCR are logarithms too, but fall as a gene rises.
    fn may_be_cycles(&self) -> Result<bool> {
        let matrix = &self.data.matrix;
        let is_log = self.is_guessed && self.data.reading.scale == ValueScale::Log2;
        let is_late =
            |sample: &Stats| sample.observed == 0 || (15.0..40.0).contains(&sample.mean());
        Ok(is_log && matrix.rows() <= LARGEST_PANEL && matrix.column_stats()?.iter().all(is_late))
    }

    fn replace_wild_cells(&self, stage: &mut Stage) -> Result<()> {
        let cells = self.data.wild_cells()?;
        let Some(&(gene, sample, value)) = cells.first() else { return Ok(()) };
        let (genes, samples) = (&stage.names.genes, &stage.names.samples);
        let first = format!(
            "{} of gene {} in sample {}",
            cell_value(value),
            quoted(&genes[gene]),
            quoted(&samples[sample])
        );
        let found = match cells.len() {
            1 => format!(
                "One value, {first}, is far beyond all the others. It was replaced by its gene's \
                 mean"
            ),
            count => format!(
                "There are {count} values far beyond all the others, such as {first}. They were \
                 replaced by their genes' means"
            ),
        };
        stage.warnings.push(format!(
            "{found}, and cannot decide the classes. Look for a slip of the keyboard or a code for \
             a missing value; see left-out.tsv."
        ));
        for &(gene, sample, value) in cells.iter().take(MOST_LISTED_CELLS) {
            let name = format!("{} in {}", genes[gene], samples[sample]);
            let reason = format!("{} is far beyond the rest, so replaced", cell_value(value));
            stage.altered.push(Altered { kind: "cell", name, reason });
        }
        let samples = samples.len();
        stage.change_genes(move |position, gene| {
            let first = cells.partition_point(|cell| cell.0 < position);
            let wild = cells[first..].iter().take_while(|cell| cell.0 == position);
            replace_by_mean(gene, &Vec::from_iter(wild.map(|cell| cell.1)), samples);
        });
        Ok(())
    }
}

/// Gives the `wild` samples the mean of the gene's other values. It has `samples` cells in all.
fn replace_by_mean(gene: &mut [Entry], wild: &[usize], samples: usize) {
    if wild.is_empty() {
        return;
    }
    let is_wild = |entry: &Entry| wild.binary_search(&(entry.column as usize)).is_ok();
    let trusted = gene.iter().filter(|entry| !is_wild(entry) && !entry.value.is_nan());
    let count = samples - (gene.len() - trusted.clone().count());
    let mean = trusted.map(|entry| entry.value).sum::<f32>() / count.max(1) as f32;
    gene.iter_mut().filter(|entry| is_wild(entry)).for_each(|entry| entry.value = mean);
}
