//! Colours for values and for categories, chosen to survive colour blindness.
//!
//! A value becomes one of 256 shades, so a large map takes one byte a cell.

use colorous::Color;

/// How a heat map turns values into colours. Values beyond the ends saturate.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// Viridis: from dark purple at `min` to yellow at `max`.
    Sequential { min: f32, max: f32 },
    /// From blue at `-limit` through white to red at `limit`.
    Diverging { limit: f32 },
}

/// The shade of the top of a scale. It is even, so that the middle has a shade of its own.
pub const HIGHEST: u8 = 254;
/// The shade of a missing value.
pub const MISSING: u8 = 255;

impl Scale {
    /// The ends in order. Those of a matrix without numbers may be anything, and become 0 and 1.
    pub(super) fn ends(self) -> (f64, f64) {
        let (a, b) = match self {
            Self::Sequential { min, max } => (f64::from(min), f64::from(max)),
            Self::Diverging { limit } => (-f64::from(limit), f64::from(limit)),
        };
        if a.is_finite() && b.is_finite() { (a.min(b), a.max(b)) } else { (0.0, 1.0) }
    }

    pub(super) fn shade(self, value: f64) -> u8 {
        let (low, high) = self.ends();
        if value.is_nan() {
            MISSING
        } else if low == high && value == low {
            HIGHEST / 2
        } else {
            (((value - low) / (high - low)).clamp(0.0, 1.0) * f64::from(HIGHEST)).round() as u8
        }
    }

    pub(super) fn rgb(self, shade: u8) -> Color {
        let share = f64::from(shade) / f64::from(HIGHEST);
        match self {
            _ if shade == MISSING => Color { r: 0xa6, g: 0xa6, b: 0xa6 },
            Self::Sequential { .. } => colorous::VIRIDIS.eval_continuous(share),
            Self::Diverging { .. } => colorous::RED_BLUE.eval_continuous(1.0 - share),
        }
    }

    pub(super) fn colour(self, shade: u8) -> String {
        hex(self.rgb(shade))
    }
}

/// The colour of the `index`-th category or series of a figure.
pub fn category(index: usize) -> String {
    // No palette keeps dozens apart; steps of the golden ratio at least part neighbours.
    let spread = || hex(colorous::TURBO.eval_continuous((index as f64 * 0.618_034).fract()));
    CATEGORIES.get(index).map_or_else(spread, |&colour| colour.to_owned())
}

/// The colour of an amount, from light at a `share` of 0 to dark at 1, in the `index`-th hue.
pub fn amount(index: usize, share: f64) -> String {
    let hues =
        [colorous::PURPLES, colorous::GREENS, colorous::REDS, colorous::GREYS, colorous::BLUES];
    // The lightest shades would look like a missing value.
    hex(hues[index % hues.len()].eval_continuous(0.2 + 0.8 * share))
}

/// Okabe and Ito's eight, the best for thin lines first, then the nine of Paul Tol's "muted" scheme.
const CATEGORIES: [&str; 17] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#f0e442",
    "#882255", "#ddcc77", "#332288", "#44aa99", "#cc6677", "#117733", "#88ccee", "#999933",
    "#aa4499",
];

fn hex(Color { r, g, b }: Color) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn values_beyond_the_ends_saturate() {
        let scale = Scale::Diverging { limit: 2.0 };
        let values = [f64::NEG_INFINITY, -3.0, 0.0, 2.0, 9.0, f64::NAN];
        assert_eq!(values.map(|value| scale.shade(value)), [0, 0, 127, 254, 254, MISSING]);
    }

    #[test]
    fn scale_without_width_puts_its_value_in_the_middle() {
        let scale = Scale::Sequential { min: 5.0, max: 5.0 };
        assert_eq!([4.0, 5.0, 6.0].map(|value| scale.shade(value)), [0, 127, 254]);
    }

    #[test]
    fn a_hundred_categories_get_different_colours() {
        assert_eq!((0..100).map(category).collect::<BTreeSet<_>>().len(), 100);
    }
}
