//! The colours of a set of groups. A job gives each set one palette, so that a group keeps its colour
//! in all its figures.

use super::colour;
use super::legend::Key;
use super::text::natural_order;

/// Numbered groups, such as clusters, have the first colours. Named ones start after this many.
const NUMBERED_COLOURS: usize = 8;

/// Each group's name and colour, in the order of the legend.
#[derive(Clone)]
pub struct Palette(Vec<(String, String)>);

impl Palette {
    /// Gives the groups 1 to `count` the colours that their curves and bars have too.
    pub fn numbered(count: usize) -> Self {
        Self::listed((1..=count).map(|number| number.to_string()).collect())
    }

    /// Gives the groups of a job that has no clusters the colours that those would have.
    pub fn listed(names: Vec<String>) -> Self {
        Self(names.into_iter().zip((0..).map(colour::category)).collect())
    }

    /// `taken` counts the named groups of earlier palettes, so that none share a colour.
    pub fn named(names: &[String], taken: usize) -> Self {
        let mut names = names.to_vec();
        names.sort_by(|a, b| natural_order(a, b));
        Self(names.into_iter().zip((NUMBERED_COLOURS + taken..).map(colour::category)).collect())
    }

    /// Gives amounts, whose `names` rise, shades from light to dark. `taken` counts the earlier such
    /// palettes, which have other hues.
    pub fn ordered(names: &[String], taken: usize) -> Self {
        let shade = |at: usize| colour::amount(taken, at as f64 / (names.len() - 1).max(1) as f64);
        Self(names.iter().cloned().zip((0..).map(shade)).collect())
    }

    pub(super) fn colour_of(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, colour)| colour.as_str())
    }

    pub(super) fn groups(&self) -> &[(String, String)] {
        &self.0
    }

    /// Gives the legend of the groups that `is_shown`.
    pub(super) fn legend(&self, is_shown: impl Fn(&str) -> bool) -> Vec<(Key, &str)> {
        let shown = self.0.iter().filter(|(name, _)| is_shown(name));
        shown.map(|(name, colour)| (Key::Swatch(colour.clone()), name.as_str())).collect()
    }
}
