//! Each view in its own units: filled in, reconstructed, and its missing cells with intervals.

use rayon::prelude::*;

use super::scales::Scales;
use super::views::{Joined, View};
use crate::analysis::output::Output;
use crate::analysis::prose::shown;
use crate::control::Control;
use crate::error::Result;
use crate::method::gfa::{Constants, Grid, Predictor, Side};

/// Features are predicted this many at a time, which bounds the memory for their intervals.
const FEATURES_AT_ONCE: usize = 256;

pub struct Cells<'a> {
    pub joined: &'a Joined,
    /// The values, in the user's units.
    pub given: &'a Side,
    pub scales: &'a Scales,
    pub constants: &'a Constants,
    pub predictor: Predictor<'a>,
}

impl Cells<'_> {
    /// Gives the reconstruction, on the scale that was fitted.
    pub fn write(&self, level: f64, control: &Control, output: &mut Output) -> Result<Grid> {
        let values = &self.given.values;
        let mut fit = Grid::filled(values.rows(), values.columns, f32::NAN);
        let mut rows = Vec::new();
        for view in self.joined.views_with_files() {
            let missing = self.predict(view, level, &mut fit, output, control)?;
            let fitted = |n, d| self.scales.undo(view, n, fit.at(n, d));
            let filled = |n, d| {
                Some(values.at(n, d)).filter(|x| !x.is_nan()).unwrap_or_else(|| fitted(n, d))
            };
            let files = ["predicted", "reconstruction", "intervals"].map(|kind| file(kind, view));
            write_view(&files[0], view, self.joined, filled, output)?;
            write_view(&files[1], view, self.joined, fitted, output)?;
            let counts = shown(&[&view.name, &view.features.len(), &missing]);
            rows.push([&counts[..], &files].concat());
        }
        let features = format!("{}s", self.joined.nouns()[1]);
        let header =
            ["view", &features, "missing cells", "filled in", "the fit alone", "intervals"];
        output.report.table(&header, &rows);
        output.report.paragraph(&format!(
            "A missing cell's estimate is the mean fit over the draws. Its interval allows for the \
             noise, and holds the true value with probability {level} if the model is right."
        ));
        Ok(fit)
    }

    /// Writes the intervals, and gives their number.
    fn predict(
        &self,
        view: &View,
        level: f64,
        fit: &mut Grid,
        output: &Output,
        control: &Control,
    ) -> Result<usize> {
        let [sample, feature] = self.joined.nouns();
        let values = &self.given.values;
        let header = [feature, sample, "estimate", "lower", "upper"];
        let mut table = output.table(&file("intervals", view), header)?;
        let mut count = 0;
        for first in view.span.clone().step_by(FEATURES_AT_ONCE) {
            control.report(first as f64 / values.columns as f64, "predicting the missing cells")?;
            let one = |d: usize| {
                let missing: Vec<usize> =
                    (0..values.rows()).filter(|&n| values.at(n, d).is_nan()).collect();
                (d, self.predictor.intervals(d, &missing, level), missing)
            };
            let features = first..view.span.end.min(first + FEATURES_AT_ONCE);
            let estimates = self.predictor.estimates(features.clone());
            let gaps: Vec<_> = features.into_par_iter().map(one).collect();
            for ((d, intervals, missing), estimates) in gaps.into_iter().zip(estimates) {
                for (n, estimate) in estimates.into_iter().enumerate() {
                    fit.row_mut(n)[d] = self.constants.undo(n, d, estimate.into());
                }
                count += missing.len();
                for (n, bounds) in missing.into_iter().zip(intervals) {
                    let [lower, upper] = bounds.map(|bound| self.constants.undo(n, d, bound));
                    let cells = [fit.at(n, d), lower, upper];
                    table.cell(&view.features[d - view.span.start])?;
                    let in_units = cells.map(|cell| self.scales.undo(view, n, cell));
                    table.labelled_row(&self.joined.samples[n], in_units)?;
                }
            }
        }
        table.finish()?;
        Ok(count)
    }
}

fn file(kind: &str, view: &View) -> String {
    format!("{kind}/{}.tsv", view.number)
}

/// Writes a view as the user's matrix was laid out, with the samples that it lacked after its own.
fn write_view(
    file: &str,
    view: &View,
    joined: &Joined,
    value: impl Fn(usize, usize) -> f32,
    output: &Output,
) -> Result<()> {
    let present = view.source.iter().flat_map(|source| &source.samples);
    let present = present.filter_map(|(name, place)| Some((name.as_str(), (*place)?)));
    let lacking = view.lacking(joined).into_iter().map(|n| (joined.samples[n].as_str(), n));
    let samples: Vec<(&str, usize)> = present.chain(lacking).collect();
    let features: Vec<_> =
        view.features.iter().map(String::as_str).zip(view.span.clone()).collect();
    let by_rows = view.source.as_ref().is_some_and(|source| source.samples_are_rows);
    let (rows, columns) = if by_rows { (samples, features) } else { (features, samples) };
    let corner = joined.nouns()[usize::from(!by_rows)];
    let mut table =
        output.table(file, [corner].into_iter().chain(columns.iter().map(|(name, _)| *name)))?;
    for (name, i) in rows {
        let cell = |&(_, j): &(&str, usize)| if by_rows { value(i, j) } else { value(j, i) };
        table.labelled_row(name, columns.iter().map(cell))?;
    }
    table.finish()
}
