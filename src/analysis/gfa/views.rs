//! Joins the user's matrices by name into the one or two modes of a model, and loads them.
//!
//! In the second mode the first matrix's features play the part of samples, and are called so here.

use std::collections::HashSet;
use std::ops::Range;

use super::naming::{refuse_copies, view_names};
use crate::analysis::output::Output;
use crate::analysis::prose::pick;
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::matrix::{Found, Lookup, Names, StoredMatrix};
use crate::method::gfa::{Grid, Side};
use crate::plot::borrowed;

/// Fewer samples cannot show a shared pattern, and suggest that the samples are rows.
const LEAST_SAMPLES: usize = 3;

#[derive(Clone, Default)]
pub struct Joined {
    pub samples: Vec<String>,
    pub views: Vec<View>,
    pub is_second: bool,
}

#[derive(Clone)]
pub struct View {
    pub name: String,
    /// The view's number in the names of its files, from 1.
    pub number: usize,
    pub features: Vec<String>,
    /// The view's columns in the mode's side.
    pub span: Range<usize>,
    /// There is no source for the second mode's copy of the first view, or for a view that a batch
    /// lacks.
    pub source: Option<Source>,
}

#[derive(Clone)]
pub struct Source {
    pub matrix: StoredMatrix,
    pub samples_are_rows: bool,
    /// The samples as the matrix spells them, each with its place in the mode, if it has one.
    pub samples: Vec<(String, Option<usize>)>,
    /// Each of the matrix's features has its place in the view, unless it is left out.
    pub features: Vec<Option<usize>>,
    /// The names of the features that were left out for having no value.
    pub empty_features: Vec<String>,
}

/// A matrix's features, and where its values go.
pub type Placement = (Vec<String>, Source);

/// Reads only names and stored statistics.
pub fn join(first: &[&StoredMatrix], second: &[StoredMatrix]) -> Result<Vec<Joined>> {
    let all: Vec<&StoredMatrix> = first.iter().copied().chain(second).collect();
    refuse_copies(first)?;
    let mut names = view_names(&all).into_iter().zip(1..);
    let mut modes = vec![Joined::default()];
    for (matrix, (name, number)) in first.iter().zip(&mut names) {
        let (features, source) = without_empty(modes[0].take_samples(matrix, &name)?, &name)?;
        modes[0].push(name, number, features, Some(source));
    }
    modes[0].refuse_unlinked_views()?;
    if !second.is_empty() {
        let shared = &modes[0].views[0];
        let mut mode =
            Joined { samples: shared.features.clone(), views: Vec::new(), is_second: true };
        mode.push(shared.name.clone(), 1, modes[0].samples.clone(), None);
        for (matrix, (name, number)) in second.iter().zip(names) {
            let (features, source) = without_empty(mode.pair_by_features(matrix, &name)?, &name)?;
            mode.push(name, number, features, Some(source));
        }
        modes.push(mode);
    }
    for mode in &modes {
        if mode.samples.len() < LEAST_SAMPLES {
            let noun = if mode.is_second { "paired feature" } else { "sample" };
            let count = counted(mode.samples.len(), noun);
            return Err(Error::unsuitable(format!(
                "the data has {count}, and at least {LEAST_SAMPLES} are needed; samples must be \
                 columns"
            )));
        }
    }
    Ok(modes)
}

/// Leaves out the features that have no value at all, which nothing could predict.
fn without_empty((names, mut source): Placement, view: &str) -> Result<Placement> {
    let stats = if source.samples_are_rows {
        source.matrix.column_stats()?
    } else {
        source.matrix.row_stats()?
    };
    let mut features = Vec::new();
    for ((name, stats), place) in names.into_iter().zip(stats).zip(&mut source.features) {
        if stats.observed > 0 {
            *place = Some(features.len());
            features.push(name);
        } else {
            *place = None;
            source.empty_features.push(name);
        }
    }
    if features.is_empty() {
        return Err(Error::unsuitable(format!(
            "{} has no value at all; leave it out",
            quoted(view)
        )));
    }
    Ok((features, source))
}

/// Loads each mode's values, in the user's units.
pub fn load(modes: &[Joined]) -> Result<Vec<Side>> {
    let mut sides: Vec<Side> = Vec::new();
    for mode in modes {
        let mut values = Grid::filled(mode.samples.len(), mode.features(), f32::NAN);
        if let Some(first) = sides.first() {
            values.mirror(&first.values);
        }
        for View { source, span, .. } in &mode.views {
            let Some(source) = source else { continue };
            source.matrix.scan_all(|i, row| {
                for (j, &value) in row.iter().enumerate() {
                    let (sample, feature) = if source.samples_are_rows { (i, j) } else { (j, i) };
                    if let (Some(n), Some(d)) = (source.samples[sample].1, source.features[feature])
                    {
                        values.row_mut(n)[span.start + d] = value;
                    }
                }
                Ok(())
            })?;
        }
        let views = mode.views.iter().map(|view| view.span.clone()).collect();
        sides.push(Side { values, views });
    }
    Ok(sides)
}

/// Finds each of `names` among the `known`. `view` is named in a refusal.
pub fn places(known: &[String], names: &[String], view: &str) -> Result<Vec<Option<usize>>> {
    if known == names {
        return Ok((0..names.len()).map(Some).collect());
    }
    let place = |(found, name): (Found, &String)| match found {
        Found::At(at) => Ok(Some(at)),
        Found::Nowhere => Ok(None),
        Found::Twice => Err(Error::unsuitable(format!(
            "{} cannot be joined by name, since {} occurs twice; make the names unique",
            quoted(view),
            quoted(name)
        ))),
    };
    let found = Lookup::new(known.iter().map(String::as_str)).join(names);
    found.into_iter().zip(names).map(place).collect()
}

pub fn overlap(known: &[String], names: &[String]) -> usize {
    let lookup = Lookup::new(known.iter().map(String::as_str));
    names.iter().filter(|name| lookup.has(name)).count()
}

impl Joined {
    pub fn features(&self) -> usize {
        self.views.last().map_or(0, |view| view.span.end)
    }

    /// Counts the features, taking at most `most` of each view.
    pub fn features_up_to(&self, most: usize) -> usize {
        self.views.iter().map(|view| view.features.len().min(most)).sum()
    }

    /// Gives the user's words for this mode's samples and features.
    pub fn nouns(&self) -> [&'static str; 2] {
        if self.is_second { ["feature", "variable"] } else { ["sample", "feature"] }
    }

    /// Gives the views that have files of their own.
    pub fn views_with_files(&self) -> &[View] {
        &self.views[usize::from(self.is_second)..]
    }

    /// Each feature's view and name.
    pub fn each_feature(&self) -> impl Iterator<Item = (&View, &str)> {
        self.views.iter().flat_map(|view| view.features.iter().map(move |name| (view, &**name)))
    }

    pub fn push(
        &mut self,
        name: String,
        number: usize,
        features: Vec<String>,
        source: Option<Source>,
    ) {
        let span = self.features()..self.features() + features.len();
        self.views.push(View { name, number, features, span, source });
    }

    /// Keeps only these features, which are in order. The result's sources can no longer be loaded.
    pub fn select(&self, features: &[usize]) -> Self {
        let mut selected = Self { views: Vec::new(), ..self.clone() };
        for View { name, number, features: names, span, source } in &self.views {
            let kept = features.iter().filter(|d| span.contains(d));
            let kept = kept.map(|d| names[d - span.start].clone()).collect();
            selected.push(name.clone(), *number, kept, source.clone());
        }
        selected
    }

    /// Adds those of the matrix's columns that are new.
    pub fn take_samples(&mut self, matrix: &StoredMatrix, name: &str) -> Result<Placement> {
        let Names { genes, samples } = matrix.names()?;
        let is_unnamed = matrix.description().first_labels.columns.is_none();
        if is_unnamed && !self.samples.is_empty() && self.samples != samples {
            return Err(Error::unsuitable(format!(
                "the samples of {} have no names, and do not pair off with the earlier views' by \
                 position; give every view a header row",
                quoted(name)
            )));
        }
        let mut found = places(&self.samples, &samples, name)?;
        for (place, sample) in found.iter_mut().zip(&samples).filter(|(place, _)| place.is_none()) {
            *place = Some(self.samples.len());
            self.samples.push(sample.clone());
        }
        Ok((genes, Source::new(matrix, false, samples, found)))
    }

    fn pair_by_features(&self, matrix: &StoredMatrix, name: &str) -> Result<Placement> {
        let Names { genes: rows, samples: columns } = matrix.names()?;
        let by_rows = overlap(&self.samples, &rows) >= overlap(&self.samples, &columns);
        let (paired, features) = if by_rows { (rows, columns) } else { (columns, rows) };
        let found = places(&self.samples, &paired, name)?;
        if found.iter().all(Option::is_none) {
            let message = format!(
                "{} has none of the first view's features as its rows or columns; they are named \
                 {}",
                quoted(name),
                some_of(&self.samples)
            );
            return Err(Error::unsuitable(message).for_option("featureView"));
        }
        Ok((features, Source::new(matrix, by_rows, paired, found)))
    }

    /// Every view must be linked to the first by shared samples, if only through other views.
    fn refuse_unlinked_views(&self) -> Result<()> {
        let mut apart: Vec<(&View, &Source)> =
            self.views.iter().filter_map(|view| Some((view, view.source.as_ref()?))).collect();
        let (first, source) = apart.remove(0);
        let mut linked: HashSet<usize> = source.places().collect();
        while let Some(at) =
            apart.iter().position(|(_, source)| source.places().any(|n| linked.contains(&n)))
        {
            linked.extend(apart.remove(at).1.places());
        }
        let Some((unlinked, unlinked_source)) = apart.first() else { return Ok(()) };
        let names = |source: &Source| some_of(source.samples.iter().take(3).map(|(name, _)| name));
        let message = format!(
            "{} and {} have no sample in common: the columns of one begin {}, and of the other {}. \
             Samples must be columns, named alike in all views",
            quoted(&first.name),
            quoted(&unlinked.name),
            names(source),
            names(unlinked_source)
        );
        Err(Error::unsuitable(message).for_option("view"))
    }

    /// Passes on each matrix's warnings, and lists what the join added or left out.
    pub fn report(&self, output: &mut Output) -> Result<()> {
        let noun = self.nouns()[0];
        for view in &self.views {
            let (name, Some(source)) = (quoted(&view.name), &view.source) else { continue };
            let description = source.matrix.description();
            let further =
                description.warnings.iter().filter(|&warning| !output.warnings.contains(warning));
            output
                .warnings
                .extend(further.map(|warning| format!("{name}: {warning}")).collect::<Vec<_>>());
            if view.number > 1 && !self.is_second && description.first_labels.columns.is_none() {
                output.warn(format!(
                    "The samples of {name} have no names, so they were joined by position."
                ));
            }
            let reason = format!("no value in {}", view.name);
            output.set_aside(
                self.nouns()[1],
                &borrowed(&source.empty_features),
                &reason,
                |count, names| {
                    format!("Left out {count} of {name} with no value in any sample: {names}")
                },
            )?;
            let lacking = pick(&self.samples, &view.lacking(self));
            let reason = format!("not in {}; predicted there", view.name);
            output.set_aside(noun, &lacking, &reason, |count, names| {
                format!(
                    "{name} lacks {count}, whose cells count as missing and are predicted: {names}"
                )
            })?;
            let unplaced = source.samples.iter().filter(|(_, place)| place.is_none());
            let unplaced: Vec<&str> = unplaced.map(|(name, _)| &**name).collect();
            let reason = format!("only in {}", view.name);
            output.set_aside(noun, &unplaced, &reason, |count, names| {
                format!("Left out {count} of {name} that the first view lacks: {names}")
            })?;
        }
        Ok(())
    }
}

impl View {
    /// Lists the mode's samples that this view does not have.
    pub fn lacking(&self, joined: &Joined) -> Vec<usize> {
        let present: HashSet<usize> = self.source.iter().flat_map(Source::places).collect();
        (0..joined.samples.len()).filter(|sample| !present.contains(sample)).collect()
    }
}

impl Source {
    fn new(
        matrix: &StoredMatrix,
        by_rows: bool,
        names: Vec<String>,
        places: Vec<Option<usize>>,
    ) -> Self {
        let features = if by_rows { matrix.columns() } else { matrix.rows() };
        Self {
            matrix: matrix.clone(),
            samples_are_rows: by_rows,
            samples: names.into_iter().zip(places).collect(),
            features: (0..features).map(Some).collect(),
            empty_features: Vec::new(),
        }
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.samples.iter().filter_map(|(_, place)| *place)
    }
}
