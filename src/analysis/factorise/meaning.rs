//! What the factors of one fit mean: their genes, their share of the data, and their sparseness.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use crate::analysis::Group;
use crate::analysis::enrichment::{Enricher, numbered};
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score};
use crate::error::Result;
use crate::matrix::{Dense, Names, StoredMatrix};
use crate::method::nmf::Fit;
use crate::preprocess::Prepared;
use crate::stats::{Markers, sparseness, top_genes};

const TOP_GENES: usize = 50;

pub struct Meaning {
    /// With each column of W summing to 1.
    pub fit: Fit,
    pub markers: Markers,
    pub clusters: Vec<Option<usize>>,
    /// Genes with no value in any sample of some cluster. Their weight there is a guess.
    pub unmeasured: Vec<usize>,
    /// W without those.
    ranked: Dense,
    variance_explained: Vec<f64>,
}

impl Meaning {
    pub fn of(fit: &Fit, matrix: &StoredMatrix) -> Result<Self> {
        let (clusters, fit) = (fit.clusters(), fit.with_unit_sums());
        let variance_explained = variance_explained(matrix, &fit.basis(), &fit.samples)?;
        let unmeasured = unmeasured(matrix, &clusters)?;
        let weight = |i: usize, a: usize| {
            if unmeasured.binary_search(&i).is_ok() { 0.0 } else { fit.genes[(i, a)] }
        };
        let mut ranked = Dense::from_fn(fit.genes.rows(), fit.rank(), weight);
        if !unmeasured.is_empty() {
            let sums = ranked.column_sums();
            ranked = ranked.map(|a, weight| weight / sums[a].max(f64::MIN_POSITIVE));
        }
        Ok(Self {
            markers: Markers::of(&ranked),
            clusters,
            unmeasured,
            ranked,
            variance_explained,
            fit,
        })
    }

    pub fn samples_of(&self, factor: usize) -> impl Iterator<Item = usize> {
        (0..self.clusters.len()).filter(move |&j| self.clusters[j] == Some(factor))
    }

    /// Each factor's markers and samples.
    pub fn groups(&self, names: &Names) -> Vec<Group> {
        let group = |(a, genes): (usize, &Vec<usize>)| {
            Group::new(format!("factor{}", a + 1), names, genes.iter().copied(), self.samples_of(a))
                .scored("varianceExplained", Some(self.variance_explained[a]))
        };
        self.markers.genes.iter().enumerate().map(group).collect()
    }

    /// Writes the rank's tables of genes and factors, and their part of the report.
    pub fn write(&self, names: &Names, is_featured: bool, output: &mut Output) -> Result<()> {
        let (rank, w) = (self.fit.rank(), &self.fit.genes);
        let top: Vec<Vec<usize>> =
            (0..rank).map(|a| top_genes(&self.ranked, a, TOP_GENES)).collect();
        self.write_genes("markers", &self.markers.genes, names, output)?;
        self.write_genes("top-genes", &top, names, output)?;

        let file = format!("k{rank}/factors.tsv");
        let mut table = output.table(
            &file,
            [
                "factor",
                "varianceExplained",
                "geneSparseness",
                "sampleSparseness",
                "samples",
                "markers",
            ],
        )?;
        let mut shown = Vec::new();
        for (a, top) in top.iter().enumerate() {
            let [genes, samples] =
                [w, &self.fit.samples].map(|factor| sparseness(factor.column(a)).map(rounded));
            let (members, markers) = (self.samples_of(a).count(), self.markers.genes[a].len());
            table.row(&[
                &(a + 1),
                &rounded(self.variance_explained[a]),
                &genes,
                &samples,
                &members,
                &markers,
            ])?;
            let leaders: Vec<&str> = top.iter().take(5).map(|&i| names.genes[i].as_str()).collect();
            shown.push(vec![
                (a + 1).to_string(),
                score(self.variance_explained[a]),
                score(genes),
                members.to_string(),
                markers.to_string(),
                leaders.join(", "),
            ]);
        }
        table.finish()?;
        output.preview(
            &file,
            &["factor", "variance explained", "sparseness", "samples", "markers", "top genes"],
            shown.into_iter(),
        );

        let Markers { least_score, least_weight, genes, .. } = &self.markers;
        let specific = least_score
            .map_or("twice the weight that it has in any other factor".to_owned(), |least| {
                format!("a specificity of at least {least:.3}")
            });
        let rule = format!("{specific}, and a weight of at least {least_weight:.2e}");
        output.report.paragraph(&format!("A marker has {rule}. They are in `k{rank}/markers.tsv`, and each factor's leading genes in `k{rank}/top-genes.tsv`."));
        let without: Vec<String> =
            (1..=rank).filter(|a| genes[a - 1].is_empty()).map(|a| format!("factor {a}")).collect();
        if rank > 1 && !without.is_empty() {
            let remark = format!(
                "At rank {rank} there is no marker, which needs {rule}, for {}; k{rank}/top-genes.tsv ranks the genes all the same.",
                listed(without)
            );
            if is_featured {
                output.warnings.push(remark)
            } else {
                output.report.paragraph(&remark)
            }
        }
        let unmeasured: Vec<&str> =
            self.unmeasured.iter().map(|&i| names.genes[i].as_str()).collect();
        output.set_aside("gene", &unmeasured, &format!("not ranked at rank {rank}: missing in a whole cluster"), |count, names| {
            format!("At rank {rank}, left {count} out of the markers for being missing in a whole cluster: {names}")
        })
    }

    /// Tests each factor's markers for terms.
    pub fn enrich(&self, enricher: Option<&Enricher>, output: &mut Output) -> Result<()> {
        if let Some(enricher) = enricher {
            let file = format!("k{}/enrichment.tsv", self.fit.rank());
            enricher.write(&file, &numbered(self.markers.genes.clone()), output)?;
        }
        Ok(())
    }

    fn write_genes(
        &self,
        stem: &str,
        lists: &[Vec<usize>],
        names: &Names,
        output: &Output,
    ) -> Result<()> {
        let header = ["factor", "gene", "order", "specificity", "weight"];
        let mut table = output.table(&format!("k{}/{stem}.tsv", self.fit.rank()), header)?;
        for (a, genes) in lists.iter().enumerate() {
            for (order, &i) in (1usize..).zip(genes) {
                table.row(&[
                    &(a + 1),
                    &names.genes[i],
                    &order,
                    &rounded(self.markers.scores[i]),
                    &self.fit.genes[(i, a)],
                ])?;
            }
        }
        table.finish()
    }
}

/// The name that each preprocessed row had in the input. Folding makes two rows of one, side by side.
pub fn input_genes(prepared: &Prepared) -> Vec<String> {
    let (recipe, rows) = (&prepared.recipe, prepared.matrix.rows());
    let name = |row: usize| recipe.genes[recipe.kept[row / (rows / recipe.kept.len())]].clone();
    (0..rows).map(name).collect()
}

fn unmeasured(matrix: &StoredMatrix, clusters: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut genes = Vec::new();
    if matrix.description().missing > 0 {
        let all: BTreeSet<&usize> = clusters.iter().flatten().collect();
        matrix.scan_all(|i, values| {
            let seen = clusters.iter().zip(values).filter(|(_, value)| !value.is_nan());
            let seen: BTreeSet<&usize> = seen.flat_map(|(cluster, _)| cluster).collect();
            genes.extend(
                (seen.len() < all.len() && values.iter().any(|&value| value > 0.0)).then_some(i),
            );
            Ok(())
        })?;
    }
    Ok(genes)
}

/// Factors overlap, so each gets its Shapley value: with P its own product, <P, 2V - WH> / |V|^2.
/// These add up to 1 - relative error^2.
fn variance_explained(matrix: &StoredMatrix, w: &Dense, h: &Dense) -> Result<Vec<f64>> {
    let gram = |factor: &Dense| {
        let rows =
            DMatrix::from_fn(factor.columns(), factor.rows(), |a, i| f64::from(factor[(i, a)]));
        let mut gram = DMatrix::zeros(factor.columns(), factor.columns());
        rows.column_iter().for_each(|row| gram.ger(1.0, &row, &row, 1.0));
        gram
    };
    // First as if V were all zeros, and then entry by entry.
    let (mut shares, mut squares) = (-gram(w).component_mul(&gram(h)).column_sum(), 0.0);
    let mut pulls = vec![0.0; w.columns()];
    matrix.scan_entries(0..matrix.rows(), |i, entries| {
        pulls.fill(0.0);
        for entry in entries {
            let (sample, value) = (h.row(entry.column as usize), f64::from(entry.value));
            let fitted =
                || w.row(i).iter().zip(sample).map(|(&w, &h)| f64::from(w) * f64::from(h)).sum();
            let pull = if value.is_nan() { fitted() } else { 2.0 * value };
            squares += if value.is_nan() { 0.0 } else { value * value };
            pulls.iter_mut().zip(sample).for_each(|(sum, &h)| *sum += pull * f64::from(h));
        }
        shares
            .iter_mut()
            .zip(w.row(i).iter().zip(&pulls))
            .for_each(|(share, (&w, pull))| *share += f64::from(w) * pull);
        Ok(())
    })?;
    Ok(shares.iter().map(|share| share / squares).collect())
}
