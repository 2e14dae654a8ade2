//! A bar chart above a heat map, with one bar for each of its columns.

use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::font::AXIS_TITLE;
use super::legend::Key;
use super::ticks::Ticks;

/// Bars above the map, aligned with its columns.
pub struct Profile<'a> {
    pub title: &'a str,
    pub values: &'a [f32],
    pub highlighted: &'a [bool],
    /// The names of the highlighted bars and of the others.
    pub legend: [&'a str; 2],
}

impl Profile<'_> {
    /// Draws the bars as wide as `map`, above everything drawn so far.
    pub(super) fn draw(&self, canvas: &mut Canvas, map: Rect, columns: usize) {
        let area = Rect::new(map.left, canvas.bounds().top - 12.0 - HEIGHT, map.width(), HEIGHT);
        let ticks = Ticks::covering(self.values.iter().map(|&v| f64::from(v)).chain([0.0]), 4);
        ticks.draw(canvas, area);

        let band = area.width() / bins(columns).len() as f64;
        let gap = if band >= 5.0 { (band / 10.0).ceil() } else { 0.0 };
        // Highlighted bars go last, in front of others that share their bin.
        for (highlighted, colour) in [(false, OTHER), (true, HIGHLIGHTED)] {
            for (i, bin) in bins(columns).enumerate() {
                let (low, high) = self.reach(bin, highlighted);
                if low < high {
                    let left = area.left + i as f64 * band + gap;
                    let top = ticks.y(high, area);
                    let bottom = ticks.y(low, area);
                    canvas.fill(Rect { left, top, right: left + band - 2.0 * gap, bottom }, colour);
                }
            }
        }
        let zero = ticks.y(0.0, area);
        canvas.rule((area.left, zero), (area.right, zero), INK);

        let lines = AXIS_TITLE.wrap(self.title, area.width());
        let top = area.top - 6.0 - lines.len() as f64 * AXIS_TITLE.height();
        canvas.lines((area.left, top), Anchor::Start, AXIS_TITLE, &lines);
        if bin_size(columns).is_some() {
            canvas.note("Bars show the extremes of each bin.".to_owned());
        }
    }

    pub(super) fn entries(&self) -> [(Key, &str); 2] {
        [(HIGHLIGHTED, self.legend[0]), (OTHER, self.legend[1])]
            .map(|(colour, name)| (Key::Swatch(colour.to_owned()), name))
    }

    /// How far below and above zero one kind of bar reaches among some columns.
    fn reach(&self, columns: impl Iterator<Item = usize>, highlighted: bool) -> (f64, f64) {
        columns
            .filter(|&j| (self.highlighted.get(j) == Some(&true)) == highlighted)
            .filter_map(|j| self.values.get(j).copied().map(f64::from))
            .fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)))
    }
}

const HEIGHT: f64 = 80.0;
const HIGHLIGHTED: &str = "#b2182b";
/// The other bars are tinted, to differ from the grey of missing cells.
const OTHER: &str = "#b8c6d6";

#[cfg(test)]
mod tests {
    use super::super::testing::Picture;
    use super::*;

    #[test]
    fn bars_stand_over_their_columns_at_their_heights() {
        let (values, highlighted) = (&[4.0, 1.0, f32::NAN], &[true, false, false]);
        let mut canvas = Canvas::default();
        let profile = Profile { title: "", values, highlighted, legend: ["", ""] };
        profile.draw(&mut canvas, Rect::new(0.0, 0.0, 60.0, 60.0), 3);
        let picture = Picture::of(&canvas.finish(""));
        let row = |y| [10.0, 30.0, 50.0].map(|x| picture.at(x, y));
        assert_eq!(row(-82.0), [HIGHLIGHTED, "#ffffff", "#ffffff"]);
        assert_eq!(row(-22.0), [HIGHLIGHTED, OTHER, "#ffffff"]);
    }
}
