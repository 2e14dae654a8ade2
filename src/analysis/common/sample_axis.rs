//! Heat maps of expression and of H, which several analyses draw.

use super::gene_map::GeneMap;
use super::sheet::Sheet;
use crate::analysis::listing::GroupWord;
use crate::analysis::output::Output;
use crate::analysis::prose::pick;
use crate::error::Result;
use crate::matrix::{Dense, Names, StoredMatrix, Symbols};
use crate::plot::{Axis, Figure, Heatmap, Profile, Scale, Track, borrowed};

pub const H_CAPTION: &str = "How each sample is shared among the factors.";

/// The columns of a map: samples in some order, under their clusters and known classes.
pub struct SampleAxis<'a> {
    pub names: &'a [String],
    pub order: Vec<usize>,
    pub clusters: &'a [Option<usize>],
    /// The title of the clusters' track.
    pub legend: &'a str,
    pub sheet: &'a Sheet,
}

impl<'a> SampleAxis<'a> {
    /// Orders the samples by cluster, and the purest first within each. `h` is transposed.
    pub fn by_cluster(
        names: &'a [String],
        h: &Dense,
        clusters: &'a [Option<usize>],
        sheet: &'a Sheet,
        word: GroupWord,
    ) -> Self {
        Self {
            names,
            order: by_leading_factor(&h.row_shares(), clusters),
            clusters,
            legend: word.title,
            sheet,
        }
    }

    pub fn labels(&self) -> Vec<&'a str> {
        pick(self.names, &self.order)
    }

    pub fn tracks(&self) -> Vec<Track<'a>> {
        let clusters = Track::numbered(self.legend, self.order.iter().map(|&j| self.clusters[j]));
        let known = self.sheet.tracks(self.order.iter().copied());
        [clusters].into_iter().chain(known).collect()
    }

    pub fn write_map_of_h(&self, title: &str, h: &Dense, output: &mut Output) -> Result<()> {
        output.figure("h-heatmap", &self.map_of_h(title, h), H_CAPTION)
    }

    /// Draws each sample's shares of the factors.
    pub fn map_of_h(&self, title: &str, h: &Dense) -> Figure {
        let (shares, factors) = (h.row_shares(), factor_numbers(h.columns()));
        Heatmap {
            title,
            rows: Axis { title: "Factor", labels: &borrowed(&factors) },
            columns: Axis { title: "Sample", labels: &self.labels() },
            value: &|a, j| shares[(self.order[j], a)],
            scale: Scale::Sequential { min: 0.0, max: 1.0 },
            scale_title: "Share of the sample",
            tracks: self.tracks(),
            profile: None,
            tree: &[],
            square: false,
        }
        .draw()
    }

    /// Draws these rows of the `matrix`.
    pub fn map_of_genes(
        &self,
        title: &str,
        matrix: &StoredMatrix,
        names: &Names,
        symbols: &Symbols,
        genes: &[usize],
        profile: Option<Profile>,
    ) -> Result<Figure> {
        let genes = symbols.pick(&names.genes, genes).into_iter().zip(genes.iter().copied());
        let map = GeneMap {
            title,
            row_title: "Gene",
            genes: genes.collect(),
            samples: self.names,
            order: &self.order,
            tracks: self.tracks(),
            profile,
        };
        map.draw(|gene| {
            Ok(matrix.select(&[gene])?.values().iter().copied().map(f64::from).collect())
        })
    }
}

/// Orders rows by their group, and then by falling share of it. Those with none come last.
pub fn by_leading_factor(shares: &Dense, groups: &[Option<usize>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..groups.len()).collect();
    let share = |at: usize| groups[at].map_or(0.0, |a| shares[(at, a)]);
    let group = |at: usize| groups[at].unwrap_or(usize::MAX);
    order.sort_by(|&a, &b| group(a).cmp(&group(b)).then(share(b).total_cmp(&share(a))));
    order
}

pub fn factor_numbers(rank: usize) -> Vec<String> {
    (1..=rank).map(|a| a.to_string()).collect()
}
