//! The look of one series: colour, dash and marker all change, so that it survives a grey print.

use super::canvas::{Canvas, Rect, short};
use super::colour;

#[derive(Clone, Copy)]
pub struct Pen {
    /// The place of the series in its chart.
    pub index: usize,
    /// How many points the chart has across.
    pub points: usize,
}

impl Pen {
    /// Joins the points of each run. They all lie within `area`.
    pub fn draw(self, canvas: &mut Canvas, area: Rect, runs: &[Vec<(f64, f64)>]) {
        let width = if self.is_crowded() { HAIRLINE } else { self.width() };
        self.stroke(canvas, area, runs, width);
        let marked = runs.iter().filter(|run| self.has_markers() || run.len() == 1);
        self.mark(canvas, area, marked.flatten());
    }

    /// Draws a sample across `area`, for a legend.
    pub fn draw_sample(self, canvas: &mut Canvas, area: Rect) {
        let y = area.top + area.height() / 2.0;
        self.stroke(canvas, area, &[vec![(area.left, y), (area.right, y)]], self.width());
        if self.has_markers() {
            self.mark(canvas, area, [(area.left + area.width() / 2.0, y)].iter());
        }
    }

    /// Tells whether every point gets a marker. If not, only a point without neighbours does, since
    /// more would hide the lines.
    fn has_markers(self) -> bool {
        self.points <= 50
    }

    /// In a crowded chart a wide line would cover those before it, and dashes would only look like
    /// noise.
    fn is_crowded(self) -> bool {
        self.points > 300
    }

    fn width(self) -> f64 {
        if self.has_markers() { 1.5 } else { 1.2 }
    }

    fn stroke(self, canvas: &mut Canvas, area: Rect, runs: &[Vec<(f64, f64)>], width: f64) {
        let mut path = String::new();
        for (i, &(x, y)) in runs.iter().flat_map(|run| run.iter().enumerate()) {
            path += &format!("{}{} {}", if i == 0 { 'M' } else { 'L' }, short(x), short(y));
        }
        let colour = colour::category(self.index);
        let dash = if self.is_crowded() { "none" } else { DASHES[self.index % DASHES.len()] };
        let line = format!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"
 stroke-dasharray="{dash}" stroke-linejoin="round"/>"#
        );
        canvas.element(area, &line);
    }

    fn mark<'a>(self, canvas: &mut Canvas, area: Rect, at: impl Iterator<Item = &'a (f64, f64)>) {
        let shape = MARKERS[self.index % MARKERS.len()];
        let path: String = at.map(|&(x, y)| format!("M{} {}{shape}", short(x), short(y))).collect();
        if !path.is_empty() {
            let colour = colour::category(self.index);
            canvas.element(area, &format!(r#"<path d="{path}" fill="{colour}"/>"#));
        }
    }
}

/// This width is one pixel of the PNG. Up to that, a line is drawn many times faster.
const HAIRLINE: f64 = 0.5;
/// Four dashes and five markers make twenty pairs, which is as many as a legend lists.
const DASHES: [&str; 4] = ["none", "6 3", "2 2", "8 2 2 2"];
/// Circle, square, triangle, diamond and inverted triangle, as path data from their centres.
const MARKERS: [&str; 5] = [
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0z",
    "m-3-3h6v6h-6z",
    "m0-4.4l4 7h-8z",
    "m0-4.2l4.2 4.2-4.2 4.2-4.2-4.2z",
    "m0 4.4l4-7h-8z",
];
