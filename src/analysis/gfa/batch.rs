//! A new batch of samples: a stored model predicts the views and cells that it lacks.

use std::collections::HashSet;

use super::cells::Cells;
use super::model::Model;
use super::naming::view_names;
use super::options::GfaOptions;
use super::scales::Scales;
use super::views::{Joined, Placement, Source, overlap};
use super::{figures, links};
use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::plan::{Context, Findings};
use crate::analysis::prose::{listed, names_where};
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::kernel::Isa;
use crate::matrix::{Found, Lookup, StoredMatrix};
use crate::method::gfa::{Draw, GfaSettings, Grid, Predictor, Side, Spread, infer_batch, misfit};
use crate::options::InputFile;

/// A batch gets a warning if the error on its observed cells, relative to the noise of the basis,
/// is above this. That guards against a batch on another scale.
const MOST_MISFIT_RATIO: f64 = 2.0;

/// The new samples, with their scores in each draw.
pub struct Placed {
    /// The batch's values, in the user's units.
    given: Side,
    scales: Scales,
    draws: Vec<Draw>,
    spread: Option<Spread>,
    isa: Isa,
}

impl Placed {
    pub fn of(
        model: &Model,
        joined: &Joined,
        given: Side,
        settings: &GfaSettings,
        context: &Context,
    ) -> Result<Self> {
        let control = context.control;
        control.report(0.0, "placing the new samples")?;
        let scales =
            Scales::with_logs(joined, model.log_scales.clone(), model.are_shares.clone(), "basis")?;
        let normalised = model.constants.apply(&scales.apply(&given));
        let (draws, spread) = infer_batch(&model.draws, &normalised, settings, control)?;
        Ok(Self { given, scales, draws, spread, isa: settings.isa })
    }

    /// Writes the batch's results. `level` is the probability that a missing cell's interval holds
    /// the true value.
    pub fn present(
        &self,
        model: &Model,
        joined: &Joined,
        level: f64,
        sheet: &Sheet,
        output: &mut Output,
    ) -> Result<Findings> {
        let Self { given, scales, draws, spread, .. } = self;
        let side = &scales.apply(given);
        let preprocessing = scales.report(joined, output)?;
        report_features(joined, output)?;
        output.report.heading("The new batch");
        let samples = joined.samples.len();
        let all = Vec::from_iter(draws);
        let predictor = Predictor {
            isa: self.isa,
            draws: &all,
            samples,
            crossing: None,
            spread: spread.as_ref(),
        };
        let cells = Cells { joined, given, scales, constants: &model.constants, predictor };
        let fit = cells.write(level, &output.control.part(0.1, 0.9), output)?;
        warn_of_misfit(model, joined, side, &fit, output);
        figures::data(joined, scales, &side.values, &fit, output)?;

        let mean_scores =
            |(name, k): &(String, usize)| (name.clone(), Draw::mean_scores(draws, *k));
        let (names, scores): (Vec<_>, Vec<_>) = model.components.iter().map(mean_scores).unzip();
        output.matrix("scores.tsv", "sample", [&joined.samples, &names], |n, k| scores[k][n])?;

        let named = names.iter().zip(&scores).map(|(name, scores)| (&**name, &**scores));
        let link = links::write(&Vec::from_iter(named), names.len(), sheet, output)?;

        let (given, absent): (Vec<_>, Vec<_>) =
            joined.views.iter().partition(|view| view.source.is_some());
        let [given, absent] =
            [given, absent].map(|views| listed(views.iter().map(|view| &view.name)));
        let predicted = if absent.is_empty() { "the missing cells" } else { &absent };
        let answer = format!(
            "Predicted {predicted} for {}, from {given}.{link}",
            counted(samples, "new sample")
        );
        Ok(Findings { answer, preprocessing, ..Findings::default() })
    }
}

/// Reads the model, and lays the batch out as its views.
pub fn join(
    basis: &InputFile,
    matrices: &[&StoredMatrix],
    options: &GfaOptions,
) -> Result<(Model<'static>, Joined)> {
    if !options.feature_views.is_empty() {
        let message = "a new batch cannot have a second mode; leave out `featureView` or `basis`";
        return Err(Error::bad_option("featureView", message));
    }
    if options.enrichment.gene_sets.is_some() {
        let message = "a new batch has no loadings of its own to test; give `geneSets` to the fit, and leave it out here";
        return Err(Error::bad_option("geneSets", message));
    }
    let model = basis.read(|source| Model::read(source))?;
    let mut joined = Joined::default();
    let names = view_names(matrices);
    let taken = matrices.iter().zip(&names).map(|(matrix, name)| joined.take_samples(matrix, name));
    let taken: Vec<Placement> = taken.collect::<Result<_>>()?;
    let chosen = match &options.batch_views {
        Some(text) => stated_views(text, model.views.len(), taken.len())?,
        None => (0..taken.len())
            .map(|at| matching_view(&model, &taken, at, &names[at]))
            .collect::<Result<_>>()?,
    };
    for (number, (name, features)) in (1..).zip(&model.views) {
        joined.push(name.clone(), number, features.clone(), None);
    }
    for (((features, source), name), at) in taken.into_iter().zip(&names).zip(chosen) {
        let view = &mut joined.views[at];
        // Rows that share a name cannot be told apart, so they are predicted like absent ones.
        let found = Lookup::new(view.features.iter().map(String::as_str)).join(&features);
        let found: Vec<Option<usize>> = found.into_iter().map(Found::place).collect();
        if found.iter().all(Option::is_none) {
            return Err(Error::unsuitable(format!(
                "the rows of {} are none of the features in `basis`, where {} has {}",
                quoted(name),
                quoted(&view.name),
                some_of(&view.features)
            )));
        }
        if view.source.replace(Source { features: found, ..source }).is_some() {
            let message = format!(
                "two matrices stand for {} of `basis`; give each view once, or set `batchViews`",
                quoted(&view.name)
            );
            return Err(Error::bad_option("batchViews", message));
        }
    }
    Ok((model, joined))
}

fn stated_views(text: &str, views: usize, matrices: usize) -> Result<Vec<usize>> {
    let view =
        |word: &str| word.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < views);
    let stated: Option<Vec<usize>> = text.split(',').map(view).collect();
    stated.filter(|stated| stated.len() == matrices).ok_or_else(|| {
        let message = format!(
            "`batchViews` is {}; it must have a number from 1 to {views} for each matrix, with \
             commas between",
            quoted(text)
        );
        Error::bad_option("batchViews", message)
    })
}

/// Finds the one view that has any of the matrix's features, or else the one with exactly those.
/// Views often name their features alike, and then a guess could be silently wrong.
fn matching_view(model: &Model, taken: &[Placement], at: usize, name: &str) -> Result<usize> {
    let batch_features = &taken[at].0;
    let shared: Vec<usize> =
        model.views.iter().map(|(_, features)| overlap(features, batch_features)).collect();
    let most = shared.iter().copied().max().unwrap_or(0);
    let rivals: Vec<usize> = (0..shared.len()).filter(|&view| 2 * shared[view] > most).collect();
    let is_exact = |&view: &usize| {
        shared[view] == batch_features.len() && model.views[view].1.len() == batch_features.len()
    };
    match (&rivals[..], &rivals.iter().copied().filter(is_exact).collect::<Vec<_>>()[..]) {
        ([], _) => Ok(0),
        (&[view], _) | (_, &[view]) => Ok(view),
        _ if taken.len() == shared.len() && rivals.contains(&at) => Ok(at),
        _ => Err(Error::bad_option(
            "batchViews",
            format!(
                "by its features, {} could be any of the views {} in `basis`; say which with \
                 `batchViews`",
                quoted(name),
                listed(rivals.iter().map(|view| view + 1))
            ),
        )),
    }
}

fn report_features(joined: &Joined, output: &mut Output) -> Result<()> {
    for view in &joined.views {
        let (name, Some(source)) = (quoted(&view.name), &view.source) else { continue };
        let names = source.matrix.names()?.genes;
        let unknown = names_where(&names, |at| source.features[at].is_none());
        output.set_aside("feature", &unknown, "not in the basis", |count, names| {
            format!("Left out {count} that the basis does not have, under a name of their own, in {name}: {names}")
        })?;
        let present: HashSet<&usize> = source.features.iter().flatten().collect();
        let absent = names_where(&view.features, |at| !present.contains(&at));
        output.set_aside("feature", &absent, "in the basis only; predicted", |count, names| {
            format!("The batch lacks {count} of {name}, whose cells are predicted: {names}")
        })?;
    }
    Ok(())
}

/// A batch on another scale, or with another mean, gets confident and wrong predictions.
fn warn_of_misfit(model: &Model, joined: &Joined, side: &Side, fit: &Grid, output: &mut Output) {
    let noise = Draw::noise_deviations(&model.draws);
    for view in &joined.views {
        let ratio = misfit(&side.values, fit, view.span.clone(), &noise, &model.constants);
        if ratio > MOST_MISFIT_RATIO {
            output.warn(format!(
                "The basis misses the batch's values in {} by {ratio:.1} times its noise. Do not \
                 trust the predictions, and check that the values are on the scale of the basis's \
                 input.",
                quoted(&view.name)
            ));
        }
    }
}
