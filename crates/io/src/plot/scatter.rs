//! Scatter plots of many points in a few classes, such as a volcano plot.

use std::collections::{BTreeMap, BTreeSet};

use super::axis::draw_left_title;
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::colour;
use super::figure::Figure;
use super::font::{AXIS_TITLE, LABEL};
use super::legend::{Key, Legends};
use super::palette::Palette;
use super::point_labels::{Point, Room};
use super::ticks::{LABEL_OFFSET, TICK, Ticks};

/// Up to this many points are drawn large.
const FEW_POINTS: usize = 300;

/// Points of no group, or of little interest, are drawn in this grey.
const BACKGROUND: &str = "#b0b0b0";

pub struct Scatter<'a> {
    pub title: &'a str,
    pub x_title: &'a str,
    pub y_title: &'a str,
    /// The same points are drawn side by side, once for each way to colour them.
    pub panels: Vec<Colouring>,
    /// Names for some points. One that finds no room is left out.
    pub labels: Vec<(&'a str, Point)>,
}

pub struct Colouring {
    pub legend: String,
    /// Later classes are drawn over earlier ones.
    pub classes: Vec<Points>,
}

pub struct Points {
    name: String,
    colour: String,
    places: Vec<Point>,
}

impl Points {
    pub fn background(name: String, places: Vec<Point>) -> Self {
        Self { name, colour: BACKGROUND.to_owned(), places }
    }

    /// Makes a class in the colour of the group with this `index`, from 0.
    pub fn numbered(index: usize, name: String, places: Vec<Point>) -> Self {
        Self { name, colour: colour::category(index), places }
    }
}

impl Colouring {
    /// Colours each point by its group. Those of none are grey, and are called `others`.
    pub fn of<'a>(
        legend: &str,
        palette: &Palette,
        others: &str,
        points: impl Iterator<Item = (Option<&'a str>, Point)>,
    ) -> Self {
        let mut by_group = BTreeMap::<_, Vec<Point>>::new();
        points.for_each(|(group, point)| by_group.entry(group).or_default().push(point));
        let mut classes = Vec::from_iter(
            by_group.remove(&None).map(|places| Points::background(others.to_owned(), places)),
        );
        for (name, colour) in palette.groups() {
            let places = by_group
                .iter_mut()
                .find(|(group, _)| **group == Some(name))
                .map(|(_, places)| std::mem::take(places));
            classes.extend(places.map(|places| Points {
                name: name.clone(),
                colour: colour.clone(),
                places,
            }));
        }
        Self { legend: legend.to_owned(), classes }
    }
}

impl Scatter<'_> {
    /// Points of a class that share a pixel are drawn once, so the figure stays small.
    pub fn draw(&self) -> Figure {
        let (width, height) = if self.panels.len() > 1 { (280.0, 280.0) } else { (440.0, 340.0) };
        let mut canvas = Canvas::default();
        for (at, panel) in self.panels.iter().enumerate() {
            let left = if at == 0 { 0.0 } else { (canvas.bounds().right + 50.0).round() };
            self.draw_panel(&mut canvas, Rect::new(left, 0.0, width, height), panel);
        }
        canvas.finish(self.title)
    }

    fn draw_panel(&self, canvas: &mut Canvas, area: Rect, panel: &Colouring) {
        let points = || panel.classes.iter().flat_map(|class| &class.places);
        let across = Ticks::covering(points().map(|point| point.0), (area.width() / 55.0) as u32);
        let up = Ticks::covering(points().map(|point| point.1), 6);
        self.draw_axes(canvas, area, &across, &up);
        let place = |&(a, b): &Point| (across.x(a, area), up.y(b, area));
        let size = if points().count() > FEW_POINTS { 4.0 } else { 8.0 };
        let (mut entries, mut taken) = (Vec::new(), Vec::new());
        for Points { name, colour, places } in &panel.classes {
            let pixels: BTreeSet<(i32, i32)> = places
                .iter()
                .map(place)
                .map(|(x, y)| (x.round() as i32, y.round() as i32))
                .collect();
            let path: String = pixels.iter().map(|(x, y)| format!("M{x} {y}h.01")).collect();
            if !path.is_empty() {
                let dots = format!(r#"stroke-width="{size}" stroke-linecap="round""#);
                canvas.element(area, &format!(r#"<path d="{path}" stroke="{colour}" {dots}/>"#));
            }
            let dot = |&(x, y): &(i32, i32)| {
                Rect::new(f64::from(x) - size / 2.0, f64::from(y) - size / 2.0, size, size)
            };
            taken.extend(pixels.iter().map(dot));
            entries.push((Key::Swatch(colour.clone()), name.as_str()));
        }
        let mut room = Room::new(area, size, taken);
        for (name, point) in &self.labels {
            room.draw_label(canvas, name, place(point));
        }
        Legends::beside(canvas, area.top).list(&panel.legend, &entries);
    }

    fn draw_axes(&self, canvas: &mut Canvas, area: Rect, across: &Ticks, up: &Ticks) {
        up.draw(canvas, area);
        if area.left == 0.0 {
            let edge = canvas.bounds().left;
            draw_left_title(canvas, area, edge, self.y_title);
        }
        canvas.rule((area.left, area.bottom), (area.right, area.bottom), INK);
        let below = area.bottom + LABEL_OFFSET;
        for (value, label) in &across.marks {
            let x = across.x(*value, area);
            canvas.rule((x, area.bottom), (x, area.bottom + TICK), INK);
            canvas.text((x, below + LABEL.height() / 2.0), Anchor::Middle, LABEL, label);
        }
        let place = (area.left + area.width() / 2.0, below + LABEL.height() + LABEL_OFFSET);
        canvas.lines(
            place,
            Anchor::Middle,
            AXIS_TITLE,
            &AXIS_TITLE.wrap(self.x_title, area.width()),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{AWKWARD, Picture, assert_legible, texts};
    use super::*;

    #[test]
    fn points_lie_at_their_values_in_their_class_colour() {
        let classes = vec![
            Points::background(
                AWKWARD.to_owned(),
                [(0.0, 0.0), (8.0, 6.0), (4.0, 1.5)].repeat(9000),
            ),
            Points::numbered(0, "up".to_owned(), vec![(2.0, 4.5)]),
        ];
        let labels = [[("corner", (8.0, 6.0)); 9], [(AWKWARD, (0.0, 0.0)); 9]].concat();
        let figure = Scatter {
            title: "Plot",
            x_title: AWKWARD,
            y_title: "y",
            panels: vec![Colouring { legend: String::new(), classes }],
            labels,
        }
        .draw();
        assert!(texts(&figure).contains(&"corner".to_owned()));
        let picture = Picture::of(&figure);
        assert_eq!([picture.at(110.0, 85.0), picture.at(220.0, 255.0)], ["#0072b2", "#b0b0b0"]);
        assert!(figure.svg().len() < 10_000);
        assert_legible(&figure);
    }

    #[test]
    fn label_covers_no_point() {
        let crowd = (0..=80)
            .flat_map(|x| (0..=60).map(move |y| (f64::from(x) / 10.0, f64::from(y) / 10.0)));
        let classes = vec![Points::background(
            "all".to_owned(),
            crowd.filter(|point| point.0 <= 4.0 || *point == (8.0, 6.0)).collect(),
        )];
        let panels = vec![Colouring { legend: String::new(), classes }];
        let labels = vec![("inside", (2.0, 3.0)), ("edge", (4.0, 3.0))];
        let shown = texts(&Scatter { title: "", x_title: "", y_title: "", panels, labels }.draw());
        assert!(shown.contains(&"edge".to_owned()) && !shown.contains(&"inside".to_owned()));
    }
}
