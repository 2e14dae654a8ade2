//! The same points in a grid of small panels, each coloured by another value.

use std::collections::BTreeMap;

use super::canvas::{Anchor, Canvas, Rect};
use super::colour::{HIGHEST, Scale};
use super::figure::Figure;
use super::font::LABEL;
use super::legend::Legends;
use super::text::shorten;

const SIDE: f64 = 170.0;
const GAP: f64 = 12.0;
const MOST_ACROSS: usize = 4;
/// A title of this many letters fits above its panel.
const LONGEST_TITLE: usize = 28;
/// Points of one shade are one path, so the shades are few.
const SHADES: u8 = 16;

pub struct Places<'a> {
    pub title: &'a str,
    /// The two axes have one scale, and no ticks. A point that is not finite is left out.
    pub points: &'a [(f64, f64)],
    /// Each panel has a title of two lines.
    pub panels: &'a [[String; 2]],
    /// The value of a point in a panel, as (panel, point).
    pub value: &'a dyn Fn(usize, usize) -> f32,
    pub scale: Scale,
    pub scale_title: &'a str,
}

impl Places<'_> {
    /// Points that would hide each other are drawn as one, with their mean.
    pub fn draw(&self) -> Figure {
        let dot = (0.8 * SIDE / (self.points.len() as f64).sqrt()).clamp(2.5, 9.0);
        let pixels = self.by_pixel(dot);
        let mut canvas = Canvas::default();
        for (panel, title) in self.panels.iter().enumerate() {
            let left = (panel % MOST_ACROSS) as f64 * (SIDE + GAP);
            let top = (panel / MOST_ACROSS) as f64 * (SIDE + GAP + 2.5 * LABEL.height());
            let area = Rect::new(left, top, SIDE, SIDE);
            for (lines_up, line) in [2.0, 1.0].into_iter().zip(title) {
                let place = (left, top - lines_up * LABEL.height());
                canvas.text(place, Anchor::Start, LABEL, &shorten(line, LONGEST_TITLE));
            }
            canvas.frame(area);
            let mut paths = BTreeMap::<u8, String>::new();
            for ((x, y), points) in &pixels {
                let sum: f32 = points.iter().map(|&point| (self.value)(panel, point)).sum();
                let shade = self.scale.shade(f64::from(sum) / points.len() as f64);
                let shade = (shade / SHADES * SHADES + SHADES / 2).min(HIGHEST);
                *paths.entry(shade).or_default() += &format!("M{x} {y}h.01");
            }
            let dots = format!(
                r#"transform="translate({left} {top})" stroke-width="{dot:.1}" stroke-linecap="round""#
            );
            for (shade, path) in paths {
                let colour = self.scale.colour(shade);
                canvas.element(area, &format!(r#"<path d="{path}" stroke="{colour}" {dots}/>"#));
            }
        }
        Legends::beside(&mut canvas, 0.0).colour_bar(self.scale_title, self.scale, [false; 2]);
        canvas.finish(self.title)
    }

    fn by_pixel(&self, dot: f64) -> BTreeMap<(u32, u32), Vec<usize>> {
        let finite = || self.points.iter().enumerate().filter(|(_, (x, y))| (x + y).is_finite());
        let ends = |axis: fn(&(f64, f64)) -> f64| {
            let values = || finite().map(|(_, point)| axis(point));
            (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max))
        };
        let (across, up) = (ends(|point| point.0), ends(|point| point.1));
        let unit = (SIDE - 2.0 * dot)
            / (across.1 - across.0).max(up.1 - up.0).max(f64::MIN_POSITIVE.sqrt());
        let step = if self.points.len() > 2000 { 2.0 } else { 1.0 };
        let pixel = |offset: f64| (((SIDE / 2.0 + offset * unit) / step).round() * step) as u32;
        let mut pixels = BTreeMap::<_, Vec<usize>>::new();
        for (point, (x, y)) in finite() {
            let place = (pixel(x - across.0.midpoint(across.1)), pixel(up.0.midpoint(up.1) - y));
            pixels.entry(place).or_default().push(point);
        }
        pixels
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{AWKWARD, Picture, assert_legible};
    use super::*;

    #[test]
    fn each_panel_colours_the_same_points_by_its_own_values() {
        let scale = Scale::Sequential { min: 0.0, max: 1.0 };
        let figure = Places {
            title: "Places",
            points: &[(0.0, 0.0), (5.0, 5.0), (f64::NAN, 1.0)],
            panels: &[[AWKWARD; 2], ["second", ""]].map(|lines| lines.map(str::to_owned)),
            value: &|panel, point| f32::from(panel == point),
            scale,
            scale_title: "Value",
        }
        .draw();
        let picture = Picture::of(&figure);
        let lower_left = |panel: f64| picture.at(panel * (SIDE + GAP) + 9.0, SIDE - 9.0);
        assert_eq!([lower_left(0.0), lower_left(1.0)], [scale.colour(248), scale.colour(8)]);
        assert_legible(&figure);
    }
}
