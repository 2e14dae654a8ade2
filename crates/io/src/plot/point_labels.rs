//! Places the names of points where they cover no point, and no line crosses them.

use super::canvas::{Anchor, Canvas, INK, Rect, short};
use super::font::LABEL;
use super::text::shorten;

const LONGEST_LABEL: usize = 20;
/// A label that finds no room beside its dot may stand this far off.
const GAPS: [f64; 2] = [14.0, 26.0];
const SIDES: [Point; 8] = [
    (1.0, 0.0),
    (-1.0, 0.0),
    (0.0, -1.0),
    (0.0, 1.0),
    (1.0, -1.0),
    (-1.0, -1.0),
    (1.0, 1.0),
    (-1.0, 1.0),
];

pub type Point = (f64, f64);

pub struct Room {
    area: Rect,
    dot_size: f64,
    /// These are the dots, and the lines to labels. A line may cross them, but a label may not.
    marks: Vec<Rect>,
    labels: Vec<Rect>,
}

impl Room {
    pub fn new(area: Rect, dot_size: f64, dots: Vec<Rect>) -> Self {
        Self { area, dot_size, marks: dots, labels: Vec::new() }
    }

    /// Writes a label at the nearest free place, if any. One that stands off gets a line to its dot.
    pub fn draw_label(&mut self, canvas: &mut Canvas, name: &str, (x, y): Point) {
        let name = shorten(name, LONGEST_LABEL);
        let (width, height) = (LABEL.width(&name) + 2.0, LABEL.height() + 1.0);
        let beside = self.dot_size / 2.0 + 1.0;
        let place = |gap: f64, (across, down): Point| {
            let end = (x + across * gap, y + down * gap);
            let corner =
                (end.0 + (across - 1.0) * width / 2.0, end.1 + (down - 1.0) * height / 2.0);
            (gap, end, Rect::new(corner.0, corner.1, width, height))
        };
        let mut places =
            [beside].into_iter().chain(GAPS).flat_map(|gap| SIDES.map(|side| place(gap, side)));
        let is_clear = |end| line((x, y), end).all(|step| !overlaps_any(step, &self.labels));
        let Some((gap, end, place)) =
            places.find(|&(_, end, place)| self.is_free(place) && is_clear(end))
        else {
            return;
        };
        if gap > beside {
            self.marks.extend(line((x, y), end));
            let [x, y, end_x, end_y] = [x, y, end.0, end.1].map(short);
            let path = format!(
                r#"<path d="M{x} {y}L{end_x} {end_y}" stroke="{INK}" stroke-width="0.5"/>"#
            );
            canvas.element(self.area, &path);
        }
        canvas.text((place.left + 1.0, place.top + height / 2.0), Anchor::Start, LABEL, &name);
        self.labels.push(place);
    }

    fn is_free(&self, place: Rect) -> bool {
        let area = self.area;
        let is_inside =
            place.left >= area.left && place.right <= area.right && place.bottom <= area.bottom;
        is_inside && !overlaps_any(place, &self.labels) && !overlaps_any(place, &self.marks)
    }
}

/// Gives specks along a line, which lie closer together than a label is high or wide.
fn line(start: Point, end: Point) -> impl Iterator<Item = Rect> {
    const STEPS: u8 = 20;
    (0..STEPS).map(move |step| {
        let along = |from: f64, to: f64| from + (to - from) * f64::from(step) / f64::from(STEPS);
        Rect::new(along(start.0, end.0) - 0.5, along(start.1, end.1) - 0.5, 1.0, 1.0)
    })
}

fn overlaps_any(place: Rect, others: &[Rect]) -> bool {
    others.iter().any(|other| other.overlaps(place))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_crosses_a_label() {
        let places = Vec::from_iter(
            (0..12).map(|at| (200.0 + f64::from(at % 4) * 5.0, 100.0 + f64::from(at / 4) * 5.0)),
        );
        let dots =
            Vec::from_iter(places.iter().map(|(x, y)| Rect::new(x - 2.0, y - 2.0, 4.0, 4.0)));
        let mut room = Room::new(Rect::new(0.0, 0.0, 440.0, 340.0), 4.0, dots);
        places.iter().for_each(|&place| room.draw_label(&mut Canvas::default(), "GENE1", place));
        let lines = &room.marks[places.len()..];
        assert!(room.labels.len() >= 6 && !lines.is_empty());
        assert!(!lines.iter().any(|&speck| overlaps_any(speck, &room.labels)));
    }
}
