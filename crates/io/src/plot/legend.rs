//! Legends and colour bars, stacked to the right of a chart.

use super::canvas::{Anchor, Canvas, INK, Rect};
use super::colour::{HIGHEST, Scale};
use super::font::{LABEL, LEGEND_TITLE};
use super::pen::Pen;
use super::text;
use super::ticks::{self, LABEL_OFFSET, TICK, Ticks};

/// What stands before the name in a legend.
pub enum Key {
    Swatch(String),
    Line(Pen),
}

/// Places legends one below another, and starts a new column when one is full.
pub struct Legends<'a> {
    canvas: &'a mut Canvas,
    top: f64,
    bottom: f64,
    x: f64,
    y: f64,
}

impl<'a> Legends<'a> {
    /// Starts at the height `top`, clear of everything drawn so far.
    pub fn beside(canvas: &'a mut Canvas, top: f64) -> Self {
        let bounds = canvas.bounds();
        Self { canvas, top, bottom: bounds.bottom, x: bounds.right + GAP, y: top }
    }

    /// Lists the first entries, and counts those that there is no room for.
    pub fn list(&mut self, title: &str, entries: &[(Key, &str)]) {
        let shown = if entries.len() > MAX_ENTRIES { MAX_ENTRIES - 1 } else { entries.len() };
        let top = self.open(title, entries.len().min(MAX_ENTRIES) as f64 * ROW);
        let middle = |row: usize| top + (row as f64 + 0.5) * ROW;
        for (row, (key, name)) in entries[..shown].iter().enumerate() {
            let width = if matches!(key, Key::Line(_)) { 30.0 } else { 12.0 };
            let area = Rect::new(self.x, middle(row) - 6.0, width, 12.0);
            match key {
                Key::Swatch(colour) => {
                    self.canvas.fill(area, colour);
                    self.canvas.frame(area);
                }
                Key::Line(pen) => pen.draw_sample(self.canvas, area),
            }
            let place = (area.right + LABEL_OFFSET, middle(row));
            self.canvas.text(place, Anchor::Start, LABEL, &text::label(name));
        }
        if shown < entries.len() {
            let rest = format!("and {} more", entries.len() - shown);
            self.canvas.text((self.x, middle(shown)), Anchor::Start, LABEL, &rest);
        }
    }

    /// Shows a scale as a bar, pointed at the low or high end if values lie `beyond` it.
    pub fn colour_bar(&mut self, title: &str, scale: Scale, beyond: [bool; 2]) {
        let (low, high) = scale.ends();
        if low == high {
            let value = ticks::number(low);
            let key = |shade| Key::Swatch(scale.colour(shade));
            let mut entries = vec![(key(HIGHEST / 2), value.as_str())];
            if beyond[0] {
                entries.push((key(0), "less"));
            }
            if beyond[1] {
                entries.push((key(HIGHEST), "more"));
            }
            return self.list(title, &entries);
        }

        let top = self.open(title, BAR_HEIGHT + 2.0 * POINT);
        let bar = Rect::new(self.x, top + POINT, 12.0, BAR_HEIGHT);
        for line in 0..BAR_HEIGHT as usize {
            let value = high - (high - low) * (line as f64 + 0.5) / BAR_HEIGHT;
            let strip = Rect::new(bar.left, bar.top + line as f64, bar.width(), 1.0);
            self.canvas.fill(strip, &scale.colour(scale.shade(value)));
        }
        self.canvas.frame(bar);
        if beyond[0] {
            self.point(bar, bar.bottom, POINT, &scale.colour(0));
        }
        if beyond[1] {
            self.point(bar, bar.top, -POINT, &scale.colour(HIGHEST));
        }
        let ticks = Ticks::within(low, high, 6);
        for (value, label) in &ticks.marks {
            let y = ticks.y(*value, bar);
            self.canvas.rule((bar.right, y), (bar.right + TICK, y), INK);
            self.canvas.text((bar.right + LABEL_OFFSET, y), Anchor::Start, LABEL, label);
        }
    }

    fn point(&mut self, bar: Rect, base: f64, rise: f64, colour: &str) {
        let left = bar.left;
        let half = bar.width() / 2.0;
        let path = format!("M{left} {base}l{half} {rise}l{half} {}z", -rise);
        let area = Rect::new(left, base.min(base + rise), bar.width(), POINT);
        self.canvas.element(area, &format!(r#"<path d="{path}" fill="{colour}"/>"#));
    }

    /// Writes a title, reserves `height` below it and returns where that begins.
    fn open(&mut self, title: &str, height: f64) -> f64 {
        let lines = LEGEND_TITLE.wrap(title, 130.0);
        let heading = lines.len() as f64 * LEGEND_TITLE.height();
        let heading = if lines.is_empty() { 0.0 } else { heading + 3.0 };
        if self.y > self.top && self.y + heading + height > self.bottom.max(self.top + COLUMN) {
            self.x = self.canvas.bounds().right + GAP;
            self.y = self.top;
        }
        self.canvas.lines((self.x, self.y), Anchor::Start, LEGEND_TITLE, &lines);
        let start = self.y + heading;
        self.y = start + height + 12.0;
        start
    }
}

/// A longer legend would dwarf its chart, so the further entries are only counted.
pub const MAX_ENTRIES: usize = 20;
const ROW: f64 = 16.0;
const GAP: f64 = 18.0;
const BAR_HEIGHT: f64 = 100.0;
/// The height of the point on a colour bar.
const POINT: f64 = 8.0;
/// How tall a column may grow beside a shorter chart.
const COLUMN: f64 = 260.0;

#[cfg(test)]
mod tests {
    use super::super::testing::{names, texts};
    use super::*;

    fn drawn(draw: impl Fn(&mut Legends)) -> Vec<String> {
        let mut canvas = Canvas::default();
        draw(&mut Legends::beside(&mut canvas, 0.0));
        texts(&canvas.finish(""))
    }

    #[test]
    fn long_legend_counts_what_it_leaves_out() {
        let all = names("type ", 100);
        let entries: Vec<_> = all.iter().map(|name| (Key::Swatch(INK.into()), &**name)).collect();
        let shown = drawn(|legends| legends.list("", &entries));
        assert_eq!(shown[..19], all[..19]);
        assert_eq!(shown[19..], ["and 81 more"]);
    }

    #[test]
    fn colour_bar_has_round_ticks() {
        let scale = Scale::Diverging { limit: 2.7 };
        let shown = drawn(|legends| legends.colour_bar("z", scale, [false; 2]));
        assert_eq!(shown, ["z", "−2", "−1", "0", "1", "2"]);
    }

    #[test]
    fn constant_scale_shows_its_one_value() {
        let scale = Scale::Sequential { min: 0.3, max: 0.3 };
        assert_eq!(drawn(|legends| legends.colour_bar("z", scale, [false; 2])), ["z", "0.3"]);
    }
}
