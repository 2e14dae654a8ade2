//! A heat map of chosen genes. Each is standardised, or the few highest would take the whole scale.

use crate::analysis::prose::pick;
use crate::error::Result;
use crate::plot::{Axis, Figure, Heatmap, Profile, Scale, Track};
use crate::stats::mean_and_deviation;

/// More genes than fit in this many cells are thinned evenly.
const MAX_CELLS: usize = 4_000_000;

pub struct GeneMap<'a> {
    pub title: &'a str,
    pub row_title: &'a str,
    /// Each gene's label and its row of the data, from the top.
    pub genes: Vec<(String, usize)>,
    pub samples: &'a [String],
    /// The order of the samples, from the left.
    pub order: &'a [usize],
    pub tracks: Vec<Track<'a>>,
    pub profile: Option<Profile<'a>>,
}

impl GeneMap<'_> {
    /// `row` gives a row of the data, with a value for every sample. NaN is missing.
    pub fn draw(self, row: impl Fn(usize) -> Result<Vec<f64>>) -> Result<Figure> {
        let step = (self.genes.len() * self.order.len()).div_ceil(MAX_CELLS).max(1);
        let genes: Vec<&(String, usize)> = self.genes.iter().step_by(step).collect();
        let standardised = |gene: &&(String, usize)| -> Result<Vec<f32>> {
            let values = row(gene.1)?;
            let (mean, deviation) = mean_and_deviation(values.iter().copied());
            let deviation = deviation.max(f64::MIN_POSITIVE);
            Ok(self
                .order
                .iter()
                .map(|&sample| ((values[sample] - mean) / deviation) as f32)
                .collect())
        };
        let values: Vec<Vec<f32>> = genes.iter().map(standardised).collect::<Result<_>>()?;
        let row_title = match step {
            1 => self.row_title.to_owned(),
            _ => format!("{} (one in {step})", self.row_title),
        };
        let labels: Vec<&str> = genes.iter().map(|gene| gene.0.as_str()).collect();
        let map = Heatmap {
            title: self.title,
            rows: Axis { title: &row_title, labels: &labels },
            columns: Axis { title: "Sample", labels: &pick(self.samples, self.order) },
            value: &|gene, sample| values[gene][sample],
            scale: Scale::Diverging { limit: 2.5 },
            scale_title: "Standard deviations from the gene's mean",
            tracks: self.tracks,
            profile: self.profile,
            tree: &[],
            square: false,
        };
        Ok(map.draw())
    }
}
