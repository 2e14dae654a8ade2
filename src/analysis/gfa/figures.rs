//! The heat maps: activity, data and reconstruction, factors, and effects.

use std::ops::Range;

use super::components::Fitted;
use super::options::FigureOptions;
use super::scales::Scales;
use super::views::Joined;
use crate::analysis::output::Output;
use crate::analysis::prose::pick;
use crate::error::Result;
use crate::matrix::{Symbols, largest};
use crate::method::gfa::{Component, Grid};
use crate::plot::{Axis, Figure, Heatmap, Palette, Scale, Track, borrowed};
use crate::stats::Tree;

/// Each view takes two maps, so only this many are drawn, to keep the report light.
const MOST_VIEWS_SHOWN: usize = 6;
/// Clustering takes quadratic time, so more items than this are ordered by their leading component.
const MOST_CLUSTERED: usize = 2000;
/// A scale's ends are judged from about so many cells.
const CELLS_FOR_SCALE: usize = 50_000;

/// A map whose scale is still to be chosen.
struct Map<'a> {
    title: String,
    rows: (&'a str, Vec<&'a str>),
    columns: (&'a str, Vec<&'a str>),
    value: &'a (dyn Fn(usize, usize) -> f32 + Sync),
    scale_title: &'a str,
    tracks: Vec<Track<'a>>,
}

impl Map<'_> {
    /// Chooses a scale that is wide enough for all but the wildest cells. It is symmetric about 0,
    /// unless no cell is below that: half of the colours would then go unused.
    fn scale(&self) -> Scale {
        let (columns, count) = (self.columns.1.len(), self.rows.1.len() * self.columns.1.len());
        let cells = (0..count).step_by((count / CELLS_FOR_SCALE) | 1);
        let values = cells.map(|at| (self.value)(at / columns, at % columns));
        let mut values: Vec<f32> = values.filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f32::total_cmp);
        match values[values.len() / 1000..values.len() - values.len() / 1000] {
            [min, .., max] if min >= 0.0 && max > min => Scale::Sequential { min, max },
            [min, .., max] if max > min => Scale::Diverging { limit: max.max(-min) },
            [only] => Scale::Diverging { limit: only.abs() },
            _ => Scale::Diverging { limit: 1.0 },
        }
    }

    fn draw(self, scale: Option<Scale>) -> Figure {
        let scale = scale.unwrap_or_else(|| self.scale());
        let titles = [self.rows.0, self.columns.0].map(|noun| heck::AsTitleCase(noun).to_string());
        let map = Heatmap {
            title: &self.title,
            rows: Axis { title: &titles[0], labels: &self.rows.1 },
            columns: Axis { title: &titles[1], labels: &self.columns.1 },
            value: self.value,
            scale,
            scale_title: self.scale_title,
            tracks: self.tracks,
            profile: None,
            tree: &[],
            square: false,
        };
        map.draw()
    }
}

/// Each view has its own units, so it has its own pair of maps on one scale.
pub fn data(
    joined: &Joined,
    scales: &Scales,
    values: &Grid,
    fit: &Grid,
    output: &mut Output,
) -> Result<()> {
    let [sample, feature] = joined.nouns();
    for view in joined.views_with_files().iter().take(MOST_VIEWS_SHOWN) {
        let mut scale = None;
        for (kind, grid, caption) in [
            ("data", values, "The values that were fitted."),
            ("reconstruction", fit, "The model's fit, without the noise."),
        ] {
            let map = Map {
                title: format!("{}: {kind}", view.name),
                rows: (feature, view.features.iter().map(|name| output.symbols.of(name)).collect()),
                columns: (sample, borrowed(&joined.samples)),
                value: &|d, n| grid.at(n, view.span.start + d),
                scale_title: if scales.of_view(view).is_some() { "log2 value" } else { "Value" },
                tracks: Vec::new(),
            };
            if kind == "data" && view.source.is_none() {
                continue;
            }
            scale = scale.or_else(|| Some(map.scale()));
            output.figure(&format!("figures/{kind}-{}", view.number), &map.draw(scale), caption)?;
        }
    }
    if joined.views_with_files().len() > MOST_VIEWS_SHOWN {
        output.report.paragraph(&format!("Only the first {MOST_VIEWS_SHOWN} views are drawn."));
    }
    Ok(())
}

impl Fitted<'_> {
    pub fn draw_components(&self, options: &FigureOptions, output: &mut Output) -> Result<()> {
        if self.components.is_empty() {
            return Ok(());
        }
        self.draw_activity(output)?;
        self.draw_factors(options, output)
    }

    fn draw_activity(&self, output: &mut Output) -> Result<()> {
        let size = |view: usize, at: usize| {
            let loadings = &self.components[at].loadings[self.side.views[view].clone()];
            loadings.iter().map(|loading| loading.abs()).sum::<f32>() / loadings.len() as f32
        };
        let labels = self.labels();
        let map = Map {
            title: "Activity of the components".to_owned(),
            rows: ("view", self.joined.views.iter().map(|view| &*view.name).collect()),
            columns: ("component", borrowed(&labels)),
            value: &size,
            scale_title: "Mean size of a loading",
            tracks: Vec::new(),
        };
        let caption = "How large each component's loadings are in each view, after normalising. It \
                       is 0 where the component is off.";
        output.figure(&self.file("figures/activity"), &map.draw(None), caption)
    }

    fn draw_factors(&self, options: &FigureOptions, output: &mut Output) -> Result<()> {
        let second = if self.joined.is_second { " of the second mode" } else { "" };
        output.report.folded_heading(&format!("Factors and effects{second}"));
        let order = |places: Range<usize>, part: fn(&Component) -> &Vec<f32>| {
            if !options.are_clustered {
                return places.collect();
            }
            clustered(places, &self.components.iter().map(part).collect::<Vec<_>>())
        };
        let samples = order(0..self.joined.samples.len(), |component| &component.scores);
        let of_view = |view: &Range<usize>| order(view.clone(), |component| &component.loadings);
        let by_view: Vec<Vec<usize>> = self.side.views.iter().map(of_view).collect();
        let labels = self.labels();
        let (features, components) = (by_view.concat(), ("component", borrowed(&labels)));

        let scores = Map {
            title: "Scores".to_owned(),
            rows: components.clone(),
            columns: self.sample_axis(&samples),
            value: &|k, n| self.components[k].scores[samples[n]],
            scale_title: "Score",
            tracks: Vec::new(),
        };
        let caption = format!(
            "How much of each component each sample has, as in `{}`.",
            self.file("scores.tsv")
        );
        output.figure(&self.file("figures/scores"), &scores.draw(None), &caption)?;
        let value = |k: usize, d: usize| self.components[k].loadings[features[d]];
        let loadings = self.over_features(
            "Loadings".to_owned(),
            components,
            &features,
            &value,
            "Loading",
            &output.symbols,
        );
        let caption = format!(
            "How strongly each feature takes part in each component, after normalising. `{}` has \
             the loadings in the views' units.",
            self.file("loadings.tsv")
        );
        output.figure(&self.file("figures/loadings"), &loadings.draw(None), &caption)?;
        for at in 0..self.components.len().min(options.effects) {
            self.draw_effect(at, &samples, &by_view, options, output)?;
        }
        Ok(())
    }

    fn draw_effect(
        &self,
        at: usize,
        samples: &[usize],
        by_view: &[Vec<usize>],
        options: &FigureOptions,
        output: &mut Output,
    ) -> Result<()> {
        let of_feature = |d: usize| {
            let normalised =
                self.components[at].effect(self.isa, self.draws, d).into_iter().enumerate();
            normalised.map(move |(n, value)| value * self.constants.of(n, d).1 as f32)
        };
        let cells = (0..self.joined.features()).flat_map(of_feature).collect();
        let effect = Grid { columns: samples.len(), cells };
        let samples =
            strongest(samples, options.effect_samples, |n| effect.column(n).map(f32::abs).sum());
        let size = |d: usize| effect.row(d).iter().map(|value| value.abs()).sum();
        let of_view = |view: &Vec<usize>| strongest(view, options.effect_features, size);
        let features: Vec<usize> = by_view.iter().flat_map(of_view).collect();
        let name = &self.names[at];
        let value = |n: usize, d: usize| effect.at(features[d], samples[n]);
        let title = format!("Effect of {}", self.labels()[at]);
        let map = self.over_features(
            title,
            self.sample_axis(&samples),
            &features,
            &value,
            "Effect",
            &output.symbols,
        );
        let caption = format!("What {name} adds to each value, in the views' units.");
        output.figure(&self.file(&format!("figures/effect-{name}")), &map.draw(None), &caption)
    }

    fn sample_axis(&self, samples: &[usize]) -> (&str, Vec<&str>) {
        (self.joined.nouns()[0], pick(&self.joined.samples, samples))
    }

    /// Makes a map with features as columns, under a bar that marks the views.
    fn over_features<'a>(
        &'a self,
        title: String,
        rows: (&'a str, Vec<&'a str>),
        features: &[usize],
        value: &'a (dyn Fn(usize, usize) -> f32 + Sync),
        scale_title: &'a str,
        symbols: &'a Symbols,
    ) -> Map<'a> {
        let all = Vec::from_iter(self.joined.each_feature());
        let categories = features.iter().map(|&d| Some(all[d].0.name.clone())).collect();
        let columns =
            (self.joined.nouns()[1], features.iter().map(|&d| symbols.of(all[d].1)).collect());
        let palette = Palette::listed(self.view_names(0..self.joined.views.len()));
        let tracks = vec![Track { name: "View", categories, palette }];
        Map { title, rows, columns, value, scale_title, tracks }
    }
}

/// Orders `places` by complete linkage, on their values in each of `vectors`.
fn clustered(places: Range<usize>, vectors: &[&Vec<f32>]) -> Vec<usize> {
    let (first, count) = (places.start, places.len());
    if count > MOST_CLUSTERED {
        let leading = |at: usize| largest(vectors.iter().map(|vector| vector[at].abs()));
        let mut keyed: Vec<_> =
            places.map(|at| ((leading(at), vectors[leading(at)][at]), at)).collect();
        keyed.sort_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
        return keyed.into_iter().map(|(_, at)| at).collect();
    }
    let distance = |i: usize, j: usize| {
        let squares = vectors.iter().map(|vector| (vector[first + i] - vector[first + j]).powi(2));
        f64::from(squares.sum::<f32>().sqrt())
    };
    Tree::complete_linkage(count, distance).order().iter().map(|leaf| first + leaf).collect()
}

/// Keeps the `count` largest of `order`, still in that order.
fn strongest(order: &[usize], count: Option<usize>, size: impl Fn(usize) -> f32) -> Vec<usize> {
    let Some(count) = count else { return order.to_vec() };
    let mut ranked: Vec<(usize, f32)> = order.iter().map(|&at| size(at)).enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked.sort_by_key(|(place, _)| *place);
    ranked.into_iter().map(|(place, _)| order[place]).collect()
}
