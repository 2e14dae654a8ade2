//! The recipe that Sample Classification chooses by itself.

use super::measured::{Measured, describe};
use super::recipe::{Prepared, Recipe, Step};
use super::stage::{Altered, Scratch, Stage, TRANSPOSED};
use super::steps::Steps;
use crate::error::{Result, cell_value, quoted};
use crate::matrix::Entry;
use crate::method::preparation::{
    Batches, Limits, RankedGene, Transform, ValueKind, genes_needed, top_genes,
};
use crate::method::programs::overdispersions;

/// No more wild cells are listed by name, so that the list stays readable.
const MOST_LISTED_CELLS: usize = 1000;
/// The classes' mean profiles are of this many genes. The number has little say, as they only
/// have to tell apart classes that are already found.
const PROFILE_GENES: usize = 1000;

/// A column of the sample sheet, whose effect is to be taken out.
pub struct BatchColumn {
    pub heading: String,
    /// Each sample's batch, numbered from 0.
    pub members: Vec<usize>,
}

impl Measured {
    /// Prepares every gene, and ranks those that vary. `steps` may limit how many of them count.
    /// None if the samples do not differ in two genes.
    pub fn prepare(
        &self,
        steps: &Steps,
        batches: Option<&BatchColumn>,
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
        // Faint values are mostly noise, which plain logarithms would blow up.
        let transform = Transform::Log1p { unit: (faint as f32).max(f32::MIN_POSITIVE) };
        stage.transform(transform);

        let used = Vec::from_iter(self.size_factors.iter().map(|&factor| factor > 0.0));
        let used_count = used.iter().filter(|&&is_used| is_used).count();
        let mut limits = Vec::new();
        let mut entries = Vec::new();
        stage.scan(0..matrix.rows(), |_, gene| {
            let gene_limits = Limits::fit(gene, &used, used_count);
            entries.push(gene.iter().filter(|entry| entry.value > gene_limits.0).count());
            limits.push(gene_limits);
            Ok(())
        })?;
        stage.clip(limits.clone());
        let all_genes = stage.matrix()?;

        // Unlike the variance, the sum of squares does not flatter a gene with few values.
        let stats = all_genes.row_stats()?;
        let scores = match steps.overdispersed_genes {
            Some(_) => overdispersions(matrix)?,
            None => stats.iter().map(|gene| gene.deviance).collect(),
        };
        let varying = (0..limits.len()).filter(|&row| !limits[row].is_flat());
        let ranked = |row: usize| RankedGene {
            row,
            floor: limits[row].0,
            mean: stats[row].mean() as f32,
            entries: entries[row],
        };
        let mut ranked = Vec::from_iter(varying.map(ranked));
        ranked.sort_by(|a, b| scores[b.row].total_cmp(&scores[a.row]));
        ranked.truncate(steps.kept_genes().unwrap_or(usize::MAX));
        if ranked.len() < 2 {
            return Ok(None);
        }
        let needed =
            genes_needed(ranked.iter().map(|gene| gene.entries), PROFILE_GENES, used_count);
        let kept = top_genes(&scores, ranked.iter().map(|gene| gene.row), needed);
        let kept_limits = kept.iter().map(|&row| limits[row]).collect();

        stage.done.extend(steps.transpose.then(|| TRANSPOSED.to_owned()));
        stage.done.push(self.sentence());
        stage.done.extend(steps.kept_genes().map(|_| {
            format!("Kept the {} most variable of the {} genes.", ranked.len(), matrix.rows())
        }));
        stage.done.extend(batches.map(|batches| {
            let heading = quoted(&batches.heading);
            format!(
                "Took the effect of {heading} out, by giving each gene one mean in every batch."
            )
        }));

        let mut recipe = Recipe {
            transpose: steps.transpose,
            genes: stage.names.genes.clone(),
            steps: vec![Step::Depth(self.depth.clone())],
        };
        recipe.add(Step::Genes(kept), &mut stage)?;
        recipe.steps.extend([Step::Transform(transform), Step::Clip(kept_limits)]);
        let prepared = Prepared::new(stage, matrix.clone(), recipe)?;
        Ok(Some(Prepared { chosen: Some(prepared.matrix), matrix: all_genes, ranked, ..prepared }))
    }

    fn sentence(&self) -> String {
        let verb = if self.is_guessed { "look like" } else { "were given as" };
        let (kind, done) = describe(self.kind);
        let has_negatives = self.data.matrix.description().negative > 0;
        let zeroed = if has_negatives && self.kind == ValueKind::Intensities {
            "the negative ones are read as 0, "
        } else {
            ""
        };
        format!("The values {verb} {kind}, so {zeroed}{done}.")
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
