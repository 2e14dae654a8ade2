//! The table and the figures of the tested genes.

use super::compute::Tested;
use super::plan::TestPlan;
use crate::analysis::common::consensus_fit;
use crate::analysis::common::enrichment::GeneList;
use crate::analysis::common::gene_map::GeneMap;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, shown, significant_digits};
use crate::analysis::summary::Group;
use crate::error::Result;
use crate::plot::{Figure, Scatter};
use crate::stats::rising;

/// A row is one of the matrix's, and a gene one of those tested.
pub struct GeneResults<'a> {
    pub plan: &'a TestPlan,
    pub tested: &'a Tested,
}

impl GeneResults<'_> {
    /// Gives the significant genes: those that go up, those that go down, and each cluster's.
    pub fn write(&self, output: &mut Output) -> Result<Vec<Group>> {
        let is_significant = |&gene: &usize| self.tested.calls.significant[gene];
        let significant: Vec<usize> =
            rising(&self.tested.anova.p).into_iter().filter(is_significant).collect();
        let (up, down) = significant.iter().partition(|&&gene| self.change(gene) > 0.0);
        let mut lists: Vec<GeneList> = vec![("up".to_owned(), up), ("down".to_owned(), down)];
        for (number, genes) in (1..).zip(&self.tested.lists.genes) {
            let genes = genes.iter().copied().filter(is_significant).collect();
            lists.push((format!("cluster{number}"), genes));
        }

        output.report.heading("The genes");
        let caption = "Each tested gene. Significance need not follow p alone, as most procedures \
                       weigh or order the genes.";
        output.figure("volcano", &self.volcano(&lists[..2]), caption)?;
        let places = self.places();
        self.write_genes(&places, output)?;
        let row = |&gene: &usize| {
            let direction = direction(self.change(gene)).unwrap_or_default();
            let change = format!("{:.2}", self.change(gene));
            let p = significant_digits(self.tested.anova.p[gene]);
            let adjusted = self.adjusted(gene).map_or("NA".to_owned(), significant_digits);
            let name = &self.tested.names.genes[gene];
            shown(&[name, &direction, &change, &p, &adjusted, &places[gene].0])
        };
        if !significant.is_empty() {
            let header =
                ["significant gene", "direction", "log2 change", "p", "adjusted p", "cluster"];
            output.report.table(&header, &Vec::from_iter(significant.iter().take(200).map(row)));
        }
        output.report.paragraph("`genes.tsv` has every gene.");

        output.report.heading("The clusters");
        self.write_map(&lists[2..], output)?;
        if let Some(fit) = &self.tested.lists.fit {
            let files = ["w-up.tsv", "w-down.tsv"]
                .map(|file| (file.to_owned(), &self.tested.names.genes[..]));
            consensus_fit::write_factors(fit, files, &self.plan.names.samples, output)?;
            output.report.paragraph(&format!(
                "The NMF did not see the labels. {} It is in `h.tsv`.",
                consensus_fit::ending(fit)
            ));
        }
        if let Some(enricher) = &self.tested.enricher {
            enricher.write("enrichment.tsv", &lists, output)?;
        }
        let group = |(name, genes): GeneList| Group::new(name, &self.tested.names, &genes, &[]);
        Ok(lists.into_iter().map(group).collect())
    }

    fn change(&self, gene: usize) -> f64 {
        self.tested.changes[self.tested.logs.tested[gene]]
    }

    fn adjusted(&self, gene: usize) -> Option<f64> {
        self.tested.calls.adjusted.as_ref().map(|adjusted| adjusted[gene])
    }

    /// Each gene's cluster and its position there, both from 1.
    fn places(&self) -> Vec<(usize, usize)> {
        let mut places = vec![(0, 0); self.tested.logs.tested.len()];
        for (cluster, genes) in (1..).zip(&self.tested.lists.genes) {
            for (position, &gene) in (1..).zip(genes) {
                places[gene] = (cluster, position);
            }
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
        for (row, name) in self.plan.names.genes.iter().enumerate() {
            let gene = self.tested.logs.tested.binary_search(&row).ok();
            table.cell(name)?;
            table.cell(&direction(self.tested.changes[row]))?;
            table.cell(&gene.map_or(1.0, |gene| self.tested.anova.p[gene]))?;
            table.cell(&gene.is_some_and(|gene| self.tested.calls.significant[gene]))?;
            table.cell(&gene.and_then(|gene| self.adjusted(gene)))?;
            table.cell(&gene.map(|gene| self.tested.anova.f(gene) as f32))?;
            table.cell(&gene.map(|gene| places[gene].0))?;
            table.cell(&gene.map(|gene| self.tested.lists.loadings[gene] as f32))?;
            table.cell(&gene.map(|gene| places[gene].1))?;
            for &difference in &self.tested.differences[row] {
                table.cell(&rounded(difference))?;
            }
            table.row(&[])?;
        }
        table.finish()
    }

    fn volcano(&self, directions: &[GeneList]) -> Figure {
        // A p of 0 is drawn as the least of the others.
        let least = self.tested.anova.p.iter().copied().filter(|&p| p > 0.0).fold(0.01, f64::min);
        let point =
            |&gene: &usize| (self.change(gene), -self.tested.anova.p[gene].max(least).log10());
        let mut rest = Vec::from_iter(0..self.tested.logs.tested.len());
        rest.retain(|&gene| !self.tested.calls.significant[gene]);
        let rest = ("not significant".to_owned(), rest);
        // Down comes before up to be blue, as in the heat maps.
        let classes = [&rest, &directions[1], &directions[0]].map(|(name, genes): &GeneList| {
            (format!("{name} ({})", genes.len()), genes.iter().map(point).collect())
        });
        let (groups, control) = (self.plan.known.names(), self.plan.control);
        let x_title = match groups.len() {
            2 => format!("log2 change, {} against {}", groups[1 - control], groups[control]),
            _ => format!("Largest log2 change against {}", groups[control]),
        };
        let classes = classes.to_vec();
        Scatter { title: "Volcano plot", x_title: &x_title, y_title: "−log10 p", classes }.draw()
    }

    fn write_map(&self, significant: &[GeneList], output: &mut Output) -> Result<()> {
        let is_any = significant.iter().any(|(_, genes)| !genes.is_empty());
        let mut genes = Vec::new();
        for (at, all) in self.tested.lists.genes.iter().enumerate() {
            let mut drawn =
                if is_any { significant[at].1.clone() } else { all[..all.len().min(10)].to_vec() };
            drawn.sort_by_key(|&gene| self.change(gene) < 0.0);
            for gene in drawn {
                genes.push((format!("{}: {}", at + 1, self.tested.names.genes[gene]), gene));
            }
        }
        let mut order = Vec::from_iter(0..self.plan.names.samples.len());
        order.sort_by_key(|&sample| self.plan.design.groups[sample]);
        let map = GeneMap {
            title: if is_any {
                "Significant genes by cluster"
            } else {
                "Leading genes by cluster; none is significant"
            },
            row_title: "Cluster and gene",
            genes,
            samples: &self.plan.names.samples,
            order: &order,
            tracks: self.plan.known.tracks(order.iter().copied()),
        };
        let figure = map.draw(|gene, sample| self.tested.anova.z[(gene, sample)]);
        let caption =
            "Within a cluster, raised genes come before lowered ones, each by falling loading.";
        output.figure("heatmap", &figure, caption)
    }
}

fn direction(change: f64) -> Option<&'static str> {
    (change != 0.0).then_some(if change > 0.0 { "up" } else { "down" })
}
