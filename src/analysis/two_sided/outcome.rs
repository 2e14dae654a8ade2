//! The tables, figures and report of a two-sided test.

use nalgebra::DMatrix;

use super::Plan;
use super::anova::Anova;
use super::ordering::Lists;
use super::procedure::Verdict;
use crate::analysis::enrichment::{Enricher, List};
use crate::analysis::gene_map::GeneMap;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, significant_digits};
use crate::analysis::{Group, consensus_fit};
use crate::error::Result;
use crate::matrix::{Names, largest};
use crate::plot::{Figure, Scatter};
use crate::stats::rising;

/// A row is one of the matrix's, and a gene one of those tested.
pub struct Outcome<'a> {
    pub plan: &'a Plan,
    pub names: &'a Names,
    pub tested: &'a Names,
    /// Of each gene.
    pub rows: &'a [usize],
    /// Rows by groups.
    pub means: DMatrix<f64>,
    pub anova: Anova<'a>,
    pub lists: Lists,
    pub verdict: Verdict,
}

impl Outcome<'_> {
    /// Gives the significant genes: those that go up, those that go down, and each cluster's.
    pub fn write(&self, enricher: Option<&Enricher>, output: &mut Output) -> Result<Vec<Group>> {
        let is_significant = |&gene: &usize| self.verdict.significant[gene];
        let significant: Vec<usize> =
            rising(&self.anova.p).into_iter().filter(is_significant).collect();
        let (up, down) = significant.iter().partition(|&&gene| self.change(self.rows[gene]) > 0.0);
        let mut lists: Vec<List> = vec![("up".to_owned(), up), ("down".to_owned(), down)];
        for (number, genes) in (1..).zip(&self.lists.genes) {
            lists.push((
                format!("cluster{number}"),
                genes.iter().copied().filter(is_significant).collect(),
            ));
        }

        output.report.heading("The genes");
        output.figure("volcano", &self.volcano(&lists[..2]), "Each tested gene. Significance need not follow p alone, as most procedures weigh or order the genes.")?;
        let places = self.places();
        self.write_genes(&places, output)?;
        let shown = |&gene: &usize| {
            vec![
                self.tested.genes[gene].clone(),
                self.direction(self.rows[gene]).unwrap_or_default().to_owned(),
                format!("{:.2}", self.change(self.rows[gene])),
                significant_digits(self.anova.p[gene]),
                self.adjusted(gene).map_or("NA".to_owned(), significant_digits),
                places[gene].0.to_string(),
            ]
        };
        if !significant.is_empty() {
            let header =
                ["significant gene", "direction", "log2 change", "p", "adjusted p", "cluster"];
            output
                .report
                .table(&header, &significant.iter().take(200).map(shown).collect::<Vec<_>>());
        }
        output.report.paragraph("`genes.tsv` has every gene.");

        output.report.heading("The clusters");
        self.write_map(&lists[2..], output)?;
        if let Some(fit) = &self.lists.fit {
            let files =
                ["w-up.tsv", "w-down.tsv"].map(|file| (file.to_owned(), &self.tested.genes[..]));
            consensus_fit::write_factors(fit, files, &self.names.samples, output)?;
            output.report.paragraph(&format!(
                "The NMF did not see the labels. {} It is in `h.tsv`.",
                consensus_fit::ending(fit)
            ));
        }
        if let Some(enricher) = enricher {
            enricher.write("enrichment.tsv", &lists, output)?;
        }
        let group = |(name, genes): List| {
            Group::new(name, self.tested, genes.into_iter(), std::iter::empty())
        };
        Ok(lists.into_iter().map(group).collect())
    }

    fn differences(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        let control = self.plan.control;
        (0..self.means.ncols())
            .filter(move |&group| group != control)
            .map(move |group| self.means[(row, group)] - self.means[(row, control)])
    }

    /// The difference from the control that is largest in size.
    fn change(&self, row: usize) -> f64 {
        let mut differences = self.differences(row);
        differences.nth(largest(differences.clone().map(f64::abs))).expect("two groups")
    }

    fn direction(&self, row: usize) -> Option<&'static str> {
        Some(self.change(row))
            .filter(|&change| change != 0.0)
            .map(|change| if change > 0.0 { "up" } else { "down" })
    }

    fn adjusted(&self, gene: usize) -> Option<f64> {
        self.verdict.adjusted.as_ref().map(|adjusted| adjusted[gene])
    }

    /// Each gene's cluster and its position there, both from 1.
    fn places(&self) -> Vec<(usize, usize)> {
        let mut places = vec![(0, 0); self.rows.len()];
        for (cluster, genes) in (1..).zip(&self.lists.genes) {
            (1..).zip(genes).for_each(|(position, &gene)| places[gene] = (cluster, position));
        }
        places
    }

    fn write_genes(&self, places: &[(usize, usize)], output: &Output) -> Result<()> {
        let (groups, control) = (self.plan.known.names(), self.plan.control);
        let others = (0..groups.len()).filter(|&group| group != control);
        let header = [
            "gene",
            "direction",
            "p",
            "significant",
            "adjustedP",
            "f",
            "cluster",
            "loading",
            "position",
        ];
        let compared = others.map(|group| format!("{} - {}", groups[group], groups[control]));
        let mut table =
            output.table("genes.tsv", header.map(str::to_owned).into_iter().chain(compared))?;
        for (row, name) in self.names.genes.iter().enumerate() {
            let gene = self.rows.binary_search(&row).ok();
            table.cell(name)?;
            table.cell(&self.direction(row))?;
            table.cell(&gene.map_or(1.0, |gene| self.anova.p[gene]))?;
            table.cell(&gene.is_some_and(|gene| self.verdict.significant[gene]).to_string())?;
            table.cell(&gene.and_then(|gene| self.adjusted(gene)))?;
            table.cell(&gene.map(|gene| self.anova.f(gene) as f32))?;
            table.cell(&gene.map(|gene| places[gene].0))?;
            table.cell(&gene.map(|gene| self.lists.loadings[gene] as f32))?;
            table.cell(&gene.map(|gene| places[gene].1))?;
            self.differences(row).try_for_each(|difference| table.cell(&rounded(difference)))?;
            table.row(&[])?;
        }
        table.finish()
    }

    fn volcano(&self, directions: &[List]) -> Figure {
        // A p of 0 is drawn as the least of the others.
        let least = self.anova.p.iter().copied().filter(|&p| p > 0.0).fold(0.01, f64::min);
        let point =
            |&gene: &usize| (self.change(self.rows[gene]), -self.anova.p[gene].max(least).log10());
        let rest = (
            "not significant".to_owned(),
            (0..self.rows.len()).filter(|&gene| !self.verdict.significant[gene]).collect(),
        );
        // Down comes before up to be blue, as in the heat maps.
        let classes = [&rest, &directions[1], &directions[0]].map(|(name, genes): &List| {
            (format!("{name} ({})", genes.len()), genes.iter().map(point).collect())
        });
        let (groups, control) = (self.plan.known.names(), self.plan.control);
        let x_title = match groups.len() {
            2 => format!("log2 change, {} against {}", groups[1 - control], groups[control]),
            _ => format!("Largest log2 change against {}", groups[control]),
        };
        Scatter {
            title: "Volcano plot",
            x_title: &x_title,
            y_title: "−log10 p",
            classes: classes.to_vec(),
        }
        .draw()
    }

    fn write_map(&self, significant: &[List], output: &mut Output) -> Result<()> {
        let is_any = significant.iter().any(|(_, genes)| !genes.is_empty());
        let mut genes = Vec::new();
        for ((number, all), (_, significant)) in (1..).zip(&self.lists.genes).zip(significant) {
            let mut shown =
                if is_any { significant.clone() } else { all[..all.len().min(10)].to_vec() };
            shown.sort_by_key(|&gene| self.change(self.rows[gene]) < 0.0);
            genes.extend(
                shown
                    .into_iter()
                    .map(|gene| (format!("{number}: {}", self.tested.genes[gene]), gene)),
            );
        }
        let mut order = Vec::from_iter(0..self.names.samples.len());
        order.sort_by_key(|&sample| self.plan.design.groups[sample]);
        let map = GeneMap {
            title: if is_any {
                "Significant genes by cluster"
            } else {
                "Leading genes by cluster; none is significant"
            },
            row_title: "Cluster and gene",
            genes,
            samples: &self.names.samples,
            order: &order,
            tracks: vec![self.plan.known.track(order.iter().copied())],
        };
        let figure = map.draw(|gene, sample| self.anova.z[(gene, sample)]);
        output.figure(
            "heatmap",
            &figure,
            "Within a cluster, raised genes come before lowered ones, each by falling loading.",
        )
    }
}
