//! The automatic preparation of the first mode's views, and the way back to their own units.

use super::views::{Joined, Source, View};
use crate::analysis::output::Output;
use crate::error::{Result, cell_value, counted, quoted};
use crate::matrix::StoredMatrix;
use crate::method::gfa::Side;
use crate::method::preparation::ValueScale;
use crate::preprocess::{Measured, Recipe};

/// A smaller value may be far out, but is not taken for a slip in the data.
const LEAST_WILD: f32 = 50.0;
/// No more wild cells are listed by name, so that the list stays readable.
const MOST_LISTED_CELLS: usize = 1000;

/// The default leaves every view as it is.
#[derive(Default)]
pub struct Scales {
    /// Each view's recipe, if its logarithms are taken.
    pub logs: Vec<Option<Recipe>>,
    /// Whether each view holds shares, whose fitted values are kept between 0 and 1.
    pub are_shares: Vec<bool>,
    /// Each view's size factor for each sample. It is 1 for a sample that the view lacks.
    size_factors: Vec<Vec<f64>>,
    wild_cells: Vec<WildCell>,
}

struct WildCell {
    view: usize,
    feature: usize,
    sample: usize,
    value: f32,
}

impl Scales {
    pub fn suited_to(joined: &Joined, input: Option<ValueScale>) -> Result<Self> {
        let mut logs = Vec::new();
        let mut wild_cells = Vec::new();
        let mut are_shares = Vec::new();
        for (at, source) in joined.views.iter().flat_map(|view| &view.source).enumerate() {
            logs.push(Recipe::logs_suited_to(&source.matrix, input)?);
            are_shares.push(holds_shares(&source.matrix)?);
            wild_cells.extend(lone_wild_cells(at, source)?);
        }
        Ok(Self { wild_cells, ..Self::with_logs(joined, logs, are_shares, "input")? })
    }

    /// Applies known recipes, as a new batch needs. A refusal blames `option`.
    pub fn with_logs(
        joined: &Joined,
        logs: Vec<Option<Recipe>>,
        are_shares: Vec<bool>,
        option: &str,
    ) -> Result<Self> {
        let mut size_factors = vec![vec![1.0; joined.samples.len()]; logs.len()];
        for ((view, scale), size_factors) in joined.views.iter().zip(&logs).zip(&mut size_factors) {
            let (Some(source), Some(scale)) = (&view.source, scale) else { continue };
            let computed = scale.size_factors(&source.matrix, option);
            let computed = computed.map_err(|error| error.within(quoted(&view.name)))?;
            for (sample, size_factor) in source.places().zip(computed) {
                size_factors[sample] = size_factor;
            }
        }
        Ok(Self { logs, are_shares, size_factors, wild_cells: Vec::new() })
    }

    pub fn apply(&self, given: &Side) -> Side {
        let mut side = given.clone();
        for ((span, scale), size_factors) in
            given.views.iter().zip(&self.logs).zip(&self.size_factors)
        {
            let Some(scale) = scale else { continue };
            for (sample, &size_factor) in size_factors.iter().enumerate() {
                for cell in &mut side.values.row_mut(sample)[span.clone()] {
                    *cell = scale.log(*cell, size_factor);
                }
            }
        }
        for cell in &self.wild_cells {
            side.values.row_mut(cell.sample)[given.views[cell.view].start + cell.feature] =
                f32::NAN;
        }
        side
    }

    pub fn undo(&self, view: &View, sample: usize, value: f32) -> f32 {
        let at = view.number - 1;
        let value = self
            .of_view(view)
            .map_or(value, |scale| scale.undo_log(value, self.size_factors[at][sample]));
        if self.are_shares.get(at) == Some(&true) { value.clamp(0.0, 1.0) } else { value }
    }

    /// Gives the size factors of each view whose noise follows them.
    pub fn depths(&self) -> Vec<&[f64]> {
        let views = self.logs.iter().zip(&self.size_factors);
        let counted = views.filter(|(scale, _)| scale.as_ref().is_some_and(Recipe::has_offset));
        counted.map(|(_, size_factors)| &size_factors[..]).collect()
    }

    /// Views of the second mode are numbered after all of these.
    pub fn of_view(&self, view: &View) -> Option<&Recipe> {
        self.logs.get(view.number - 1)?.as_ref()
    }

    /// Warns of wild cells, and gives the steps that were taken.
    pub fn report(&self, joined: &Joined, output: &mut Output) -> Result<Vec<String>> {
        let describe = |&WildCell { view, feature, sample, value }: &WildCell| {
            let View { name, features, .. } = &joined.views[view];
            let cell = format!("{} in {}", features[feature], joined.samples[sample]);
            (cell, format!("{} is far beyond the rest of {name}", cell_value(value)))
        };
        if let Some((cell, reason)) = self.wild_cells.first().map(describe) {
            output.warn(format!(
                "The fit ignores {} as a slip of the keyboard or a code for a missing value. For \
                 {}, {reason}; see left-out.tsv.",
                counted(self.wild_cells.len(), "cell"),
                quoted(&cell)
            ));
        }
        for (cell, reason) in self.wild_cells.iter().take(MOST_LISTED_CELLS).map(describe) {
            output.list_left_out("cell", &cell, None, &reason)?;
        }
        let step = |view: &View| {
            Some(format!(
                "The values of {} {}.",
                quoted(&view.name),
                self.of_view(view)?.describe_logs()
            ))
        };
        Ok(joined.views.iter().filter_map(step).collect())
    }
}

fn holds_shares(matrix: &StoredMatrix) -> Result<bool> {
    Ok(matrix
        .row_stats()?
        .iter()
        .all(|feature| feature.observed == 0 || feature.min >= 0.0 && feature.max <= 1.0))
}

/// Finds the wild cells that are alone in their feature, since several may be a bicluster.
fn lone_wild_cells(view: usize, source: &Source) -> Result<Vec<WildCell>> {
    let cells = Measured::leniently(&source.matrix, None)?.data.wild_cells()?;
    let places = Vec::from_iter(source.places());
    let lone =
        cells.chunk_by(|a, b| a.0 == b.0).filter(|in_feature| in_feature.len() == 1).flatten();
    let cell = |&(feature, column, value): &(usize, usize, f32)| WildCell {
        view,
        feature: source.features[feature].expect("a wild cell is a value"),
        sample: places[column],
        value,
    };
    Ok(lone.map(cell).filter(|cell| cell.value.abs() > LEAST_WILD).collect())
}
