//! The preparation that Sample Classification chooses by itself, and repeats for new samples.

use serde::{Deserialize, Serialize};

use super::measured::{Measured, refuse_other_scale};
use super::stage::{Altered, Scratch, Stage};
use super::{Prepared, Recipe, Steps, TRANSPOSED};
use crate::error::{Result, cell_value, counted, quoted};
use crate::matrix::Stats;
use crate::method::preparation::{Levels, Limits, Reading, Roots, ValueScale, genes_needed};

const MOST_LISTED_CELLS: usize = 1000;
const LARGEST_PANEL: usize = 1000;
const CYCLES: &str = "The values could be Ct values from qPCR, in which more means less \
                      expression. If so, these classes and markers are wrong: give 40 - Ct in \
                      their place. If not, set `input` to log2, and this warning goes.";

/// What the preparation learnt. It is stored in `model.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Automatic {
    reading: Reading,
    /// Of every gene of the input.
    pub(super) gene_means: Vec<f32>,
    /// Of each kept gene.
    limits: Vec<Limits>,
}

/// A column of the sample sheet, whose effect is to be taken out.
pub struct Batches {
    pub heading: String,
    /// Each sample's, numbered from 0.
    pub members: Vec<usize>,
}

struct Varying {
    gene: usize,
    limits: Limits,
    spread: f64,
    entries: usize,
}

impl Measured {
    /// Prepares every gene, and chooses the most variable: at least `least`. None if the samples do
    /// not differ in two genes. The values are as `steps` has turned them.
    pub fn prepare(
        &self,
        steps: &Steps,
        batches: Option<&Batches>,
        least: usize,
        scratch: Scratch,
    ) -> Result<Option<Prepared>> {
        let Self { data, levels, .. } = self;
        let mut stage = Stage::new(&data.matrix, scratch)?;
        let members = batches.map(|batches| &batches.members[..]);
        let mut roots = Roots::of(data, &levels.samples, members);
        let mut varying = Vec::new();
        stage.rewrite_entries(|matrix, push| {
            data.reading.scan_values(matrix, 0..matrix.rows(), |gene, values| {
                let limits = roots.take(values, None);
                let spread = roots.spread_of_logs(limits);
                let entries = roots.above_floor(limits);
                if !limits.is_flat() {
                    varying.push(Varying { gene, limits, spread, entries: entries.len() });
                }
                push(entries)
            })
        })?;
        if varying.len() < 2 {
            return Ok(None);
        }
        varying.sort_by(|a, b| b.spread.total_cmp(&a.spread));
        varying.truncate(genes_needed(
            varying.iter().map(|own| own.entries),
            least,
            data.matrix.columns(),
        ));
        varying.sort_by_key(|own| own.gene);
        let (kept, limits): (Vec<usize>, Vec<Limits>) =
            varying.into_iter().map(|own| (own.gene, own.limits)).unzip();

        stage.done.extend(steps.transpose.then(|| TRANSPOSED.to_owned()));
        stage.done.push(self.sentence(kept.len()));
        stage.done.extend(batches.map(|batches| {
            let heading = quoted(&batches.heading);
            format!(
                "Took the effect of {heading} out, by giving each gene one mean in every batch."
            )
        }));
        self.note_wild_cells(&mut stage)?;
        stage.warnings.extend(self.may_be_cycles()?.then(|| CYCLES.to_owned()));

        let (all, genes) = (stage.matrix.clone(), stage.names.genes.clone());
        let rows: Vec<_> = kept.iter().copied().map(Some).collect();
        stage.select(&rows, kept.iter().map(|&at| genes[at].clone()).collect())?;
        let chosen = std::mem::replace(&mut stage.matrix, all);
        let automatic =
            Automatic { reading: data.reading, gene_means: levels.gene_means.clone(), limits };
        let recipe = Recipe { automatic: Some(automatic), ..Recipe::plain(steps, genes, kept) };
        let prepared = Prepared::new(stage, data.matrix.clone(), recipe);
        Ok(Some(Prepared { chosen: Some(chosen), ..prepared }))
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

    fn note_wild_cells(&self, stage: &mut Stage) -> Result<()> {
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
        Ok(())
    }
}

impl Automatic {
    /// Goes on to the genes at `rows`, prepared as the first samples' were. `means` has the known
    /// mean of each present gene.
    pub(super) fn repeat(
        &self,
        stage: &mut Stage,
        means: &[f32],
        rows: &[Option<usize>],
        genes: Vec<String>,
    ) -> Result<()> {
        let levels = Levels::of(&stage.matrix, self.reading, Some(means))?.samples;
        refuse_other_scale(self.reading, &stage.matrix, &levels, "basis")?;
        stage.select(rows, genes)?;
        let mut roots = Roots::new(self.reading, &levels);
        stage.rewrite_entries(|matrix, push| {
            self.reading.scan_values(matrix, 0..matrix.rows(), |gene, values| {
                let limits = roots.take(values, Some(self.limits[gene]));
                push(roots.above_floor(limits))
            })
        })?;
        let count = counted(rows.len(), "gene");
        stage.done.push(format!(
            "Brought the samples to the level of the basis's, and took square roots within the \
             ranges that its {count} had."
        ));
        Ok(())
    }

    pub(super) fn fits(&self, genes: usize, kept: usize) -> bool {
        let has_limits = self.limits.len() == kept && self.limits.iter().all(|own| own.is_valid());
        has_limits && self.gene_means.len() == genes
    }
}
