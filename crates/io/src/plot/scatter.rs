//! Scatter plots of many points in a few classes, such as a volcano plot.

use std::collections::BTreeSet;

use super::axis::draw_left_title;
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::colour;
use super::figure::Figure;
use super::font::{AXIS_TITLE, LABEL};
use super::legend::{Key, Legends};
use super::text::shorten;
use super::ticks::{LABEL_OFFSET, TICK, Ticks};

/// Up to this many points are drawn large.
const FEW_POINTS: usize = 300;
const LONGEST_LABEL: usize = 20;

pub struct Scatter<'a> {
    pub title: &'a str,
    pub x_title: &'a str,
    pub y_title: &'a str,
    /// Each class has its name, which is empty to leave it out of the legend. The first is the
    /// background: grey, and under the others.
    pub classes: Vec<(String, Vec<(f64, f64)>)>,
    /// Names for some points. One that finds no room beside the earlier ones is left out.
    pub labels: Vec<(&'a str, (f64, f64))>,
}

impl Scatter<'_> {
    /// Points of a class that share a pixel are drawn once, so the figure stays small.
    pub fn draw(&self) -> Figure {
        let area = Rect::new(0.0, 0.0, 440.0, 340.0);
        let points = || self.classes.iter().flat_map(|(_, points)| points);
        let across = Ticks::covering(points().map(|point| point.0), 8);
        let up = Ticks::covering(points().map(|point| point.1), 6);
        let x = |value| area.width() * (1.0 - across.y(value, area) / area.height());
        let mut canvas = Canvas::default();
        up.draw(&mut canvas, area);
        let edge = canvas.bounds().left;
        draw_left_title(&mut canvas, area, edge, self.y_title);
        canvas.rule((area.left, area.bottom), (area.right, area.bottom), INK);
        for (value, label) in &across.marks {
            canvas.rule((x(*value), area.bottom), (x(*value), area.bottom + TICK), INK);
            let place = (x(*value), area.bottom + LABEL_OFFSET + LABEL.height() / 2.0);
            canvas.text(place, Anchor::Middle, LABEL, label);
        }
        let place = (area.width() / 2.0, canvas.bounds().bottom + LABEL_OFFSET);
        let title = AXIS_TITLE.wrap(self.x_title, area.width());
        canvas.lines(place, Anchor::Middle, AXIS_TITLE, &title);

        let size = if points().count() > FEW_POINTS { 4 } else { 8 };
        let mut entries = Vec::new();
        for (index, (name, points)) in self.classes.iter().enumerate() {
            let colour = index.checked_sub(1).map_or("#b0b0b0".to_owned(), colour::category);
            let pixel = |&(a, b): &(f64, f64)| (x(a).round() as i32, up.y(b, area).round() as i32);
            let pixels: BTreeSet<(i32, i32)> = points.iter().map(pixel).collect();
            let path: String = pixels.iter().map(|(x, y)| format!("M{x} {y}h.01")).collect();
            if !path.is_empty() {
                let dots = format!(r#"stroke-width="{size}" stroke-linecap="round""#);
                canvas.element(area, &format!(r#"<path d="{path}" stroke="{colour}" {dots}/>"#));
            }
            if !name.is_empty() {
                entries.push((Key::Swatch(colour), name.as_str()));
            }
        }
        let labels = self.labels.iter().map(|&(name, (a, b))| (name, (x(a), up.y(b, area))));
        draw_labels(&mut canvas, area, &Vec::from_iter(labels));
        Legends::beside(&mut canvas, area.top).list("", &entries);
        canvas.finish(self.title)
    }
}

/// Each label goes to the first side of its point where it covers no other label, nor another's
/// point.
fn draw_labels(canvas: &mut Canvas, area: Rect, labels: &[(&str, (f64, f64))]) {
    let dot = |&(_, (x, y)): &(&str, (f64, f64))| Rect::new(x - 2.0, y - 2.0, 4.0, 4.0);
    let mut taken: Vec<Rect> = labels.iter().map(dot).collect();
    for &(name, (x, y)) in labels {
        let name = shorten(name, LONGEST_LABEL);
        let (width, height) = (LABEL.width(&name) + 2.0, LABEL.height() + 1.0);
        let [right, left, middle] = [x + 4.0, x - 4.0 - width, x - width / 2.0];
        let [level, above, below] = [y - height / 2.0, y - 3.0 - height, y + 3.0];
        let corners = [(right, level), (left, level), (middle, above), (middle, below)];
        let places = corners.map(|(left, top)| Rect::new(left, top, width, height));
        let is_free = |place: &Rect| {
            let is_inside = place.left >= area.left && place.right <= area.right;
            let is_inside = is_inside && place.bottom <= area.bottom;
            is_inside && !taken.iter().any(|other| other.overlaps(*place))
        };
        if let Some(place) = places.into_iter().find(is_free) {
            canvas.text((place.left + 1.0, place.top + height / 2.0), Anchor::Start, LABEL, &name);
            taken.push(place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{AWKWARD, Picture, assert_legible, texts};
    use super::*;

    #[test]
    fn points_lie_at_their_values_in_their_class_colour() {
        let classes = vec![
            (AWKWARD.to_owned(), [(0.0, 0.0), (8.0, 6.0), (4.0, 1.5)].repeat(9000)),
            ("up".to_owned(), vec![(2.0, 4.5)]),
        ];
        let labels = [[("corner", (8.0, 6.0)); 9], [(AWKWARD, (0.0, 0.0)); 9]].concat();
        let figure =
            Scatter { title: "Plot", x_title: AWKWARD, y_title: "y", classes, labels }.draw();
        assert!(texts(&figure).contains(&"corner".to_owned()));
        let picture = Picture::of(&figure);
        assert_eq!([picture.at(110.0, 85.0), picture.at(220.0, 255.0)], ["#0072b2", "#b0b0b0"]);
        assert!(figure.svg().len() < 10_000);
        assert_legible(&figure);
    }
}
