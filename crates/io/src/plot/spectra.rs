//! Bar charts above one another, over one axis whose bars may fall into coloured groups.

use super::axis::{Axis, draw_left_title};
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::figure::Figure;
use super::font::{AXIS_TITLE, Font, LABEL, LEGEND_TITLE};
use super::ticks::Ticks;

const WIDTH: f64 = 864.0;
const HEIGHT: f64 = 64.0;
const GAP: f64 = 32.0;
const PLAIN: &str = "#0072b2";
/// This font is small enough for the labels of the 96 substitutions.
const SMALL: Font = Font { size: 8.0, bold: false };

pub struct Spectra<'a> {
    pub title: &'a str,
    pub x: Axis<'a>,
    pub y_title: &'a str,
    /// Each chart's name, and a value for each label.
    pub charts: Vec<(String, Vec<f64>)>,
    /// Each bar's group, or none at all. With groups, every label is shown.
    pub groups: &'a [SpectrumGroup],
}

#[derive(Clone, Copy, PartialEq)]
pub struct SpectrumGroup {
    /// Neighbouring groups may stand under one heading.
    pub family: &'static str,
    pub name: &'static str,
    pub colour: &'static str,
}

impl Spectra<'_> {
    pub fn draw(&self) -> Figure {
        let mut canvas = Canvas::default();
        for (group, left, width) in self.stretches(|a, b| a == b) {
            canvas.fill(Rect::new(left + 1.0, -GAP, width - 2.0, 7.0), group.colour);
            canvas.text((left + width / 2.0, -GAP - 9.0), Anchor::Middle, AXIS_TITLE, group.name);
        }
        for (group, left, width) in self.stretches(|a, b| a.family == b.family) {
            if !group.family.is_empty() {
                canvas.text((left + width / 2.0, -GAP - 26.0), Anchor::Middle, LABEL, group.family);
            }
        }
        let mut area = Rect::new(0.0, 0.0, WIDTH, HEIGHT);
        for (at, (name, values)) in self.charts.iter().enumerate() {
            area = Rect::new(0.0, at as f64 * (HEIGHT + GAP), WIDTH, HEIGHT);
            canvas.text((0.0, area.top - 11.0), Anchor::Start, LEGEND_TITLE, name);
            self.draw_bars(&mut canvas, area, values);
        }
        let edge = canvas.bounds().left;
        draw_left_title(&mut canvas, Rect { top: 0.0, ..area }, edge, self.y_title);
        if self.groups.is_empty() {
            self.x.draw_below(&mut canvas, area, "channel");
        } else {
            for (at, label) in self.x.labels.iter().enumerate() {
                let place = (self.x.centre(at, WIDTH), area.bottom + 4.0);
                canvas.upward_text(place, Anchor::End, SMALL, label);
            }
        }
        canvas.finish(self.title)
    }

    /// Gives each run of bars that are `alike`, by its first group, its left edge and its width.
    fn stretches(
        &self,
        alike: fn(&SpectrumGroup, &SpectrumGroup) -> bool,
    ) -> impl Iterator<Item = (SpectrumGroup, f64, f64)> {
        let band = WIDTH / self.groups.len() as f64;
        self.groups.chunk_by(alike).scan(0.0, move |right, run| {
            let width = run.len() as f64 * band;
            *right += width;
            Some((run[0], *right - width, width))
        })
    }

    fn draw_bars(&self, canvas: &mut Canvas, area: Rect, values: &[f64]) {
        let ticks = Ticks::covering(values.iter().copied().chain([0.0]), 3);
        ticks.draw(canvas, area);
        let band = WIDTH / values.len() as f64;
        for (at, &value) in values.iter().enumerate() {
            let top = ticks.y(value, area);
            let group = self.groups.get(at);
            let bar =
                Rect::new((at as f64 + 0.15) * band, top, (0.7 * band).max(1.0), area.bottom - top);
            if bar.height() > 0.2 {
                canvas.fill(bar, group.map_or(PLAIN, |group| group.colour));
            }
        }
        canvas.rule((area.left, area.bottom), (area.right, area.bottom), INK);
    }
}
