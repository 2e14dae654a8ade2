//! The volcano plot and the heat map.

use super::genes::GeneResults;
use crate::analysis::common::enrichment::GeneList;
use crate::analysis::common::gene_map::GeneMap;
use crate::analysis::output::Output;
use crate::error::Result;
use crate::matrix::Symbols;
use crate::plot::{Colouring, Figure, Points, Scatter};

/// The volcano plot labels this many genes, half up and half down, so that the labels find room.
const MOST_LABELS: usize = 16;

impl GeneResults<'_> {
    pub fn volcano(&self, directions: &[GeneList], symbols: &Symbols) -> Figure {
        // A p of 0 is drawn as the least of the others.
        let least = self.tested.anova.p().iter().copied().filter(|&p| p > 0.0).fold(0.01, f64::min);
        let point = |&gene: &usize| {
            (self.tested.change(gene), -self.tested.anova.p()[gene].max(least).log10())
        };
        let mut rest = Vec::from_iter(0..self.tested.logs.tested.len());
        rest.retain(|&gene| !self.tested.calls.significant[gene]);
        let titled = |name: &str, genes: &[usize]| format!("{name} ({})", genes.len());
        let mut classes = vec![Points::background(
            titled("not significant", &rest),
            rest.iter().map(point).collect(),
        )];
        // Down comes before up to be blue, as in the heat maps.
        for (index, (name, genes)) in directions.iter().rev().enumerate() {
            classes.push(Points::numbered(
                index,
                titled(name, genes),
                genes.iter().map(point).collect(),
            ));
        }
        let (groups, control) = (self.plan.known.names(), self.plan.model.design.control);
        let x_title = match groups.len() {
            2 => format!("log2 change, {} against {}", groups[1 - control], groups[control]),
            _ => format!("Largest log2 change against {}", groups[control]),
        };
        let named = directions.iter().flat_map(|(_, genes)| genes.iter().take(MOST_LABELS / 2));
        let label = |gene: &usize| (symbols.of(&self.tested.names.genes[*gene]), point(gene));
        let (panels, labels) =
            (vec![Colouring { legend: String::new(), classes }], named.map(label).collect());
        Scatter { title: "Volcano plot", x_title: &x_title, y_title: "−log10 p", panels, labels }
            .draw()
    }

    pub fn write_map(&self, significant: &[GeneList], output: &mut Output) -> Result<()> {
        let is_any = significant.iter().any(|(_, genes)| !genes.is_empty());
        let mut genes = Vec::new();
        for (at, all) in self.tested.lists.genes.iter().enumerate() {
            let mut drawn =
                if is_any { significant[at].1.clone() } else { all[..all.len().min(10)].to_vec() };
            drawn.sort_by_key(|&gene| self.tested.change(gene) < 0.0);
            for gene in drawn {
                genes.push((
                    format!("{}: {}", at + 1, output.symbols.of(&self.tested.names.genes[gene])),
                    gene,
                ));
            }
        }
        let mut order = Vec::from_iter(0..self.plan.names.samples.len());
        order.sort_by_key(|&sample| self.plan.model.design.groups[sample]);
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
            tracks: self.plan.sheet.tracks(order.iter().copied()),
            profile: None,
        };
        let logs = &self.tested.logs;
        let figure =
            map.draw(|gene| Ok(logs.centred.row(logs.tested[gene]).iter().copied().collect()))?;
        let caption =
            "Within a cluster, raised genes come before lowered ones, each by falling loading.";
        output.figure("heatmap", &figure, caption)
    }
}
