//! Kaplan and Meier's curves, over a table of how many are still at risk.

use super::axis::draw_left_title;
use super::canvas::{Anchor, Canvas, INK, Rect, short};
use super::colour;
use super::figure::Figure;
use super::font::{AXIS_TITLE, LABEL, LEGEND_TITLE};
use super::ticks::{LABEL_OFFSET, TICK, Ticks};
use crate::stats::Step;

const AREA: Rect = Rect { left: 0.0, top: 0.0, right: 420.0, bottom: 260.0 };
const ROW: f64 = 16.0;
/// The rows' keys stand this far to the left, clear of the first numbers.
const INDENT: f64 = 24.0;

pub struct SurvivalCurves<'a> {
    pub title: &'a str,
    pub time_title: &'a str,
    /// Each curve has the colour of its place. One with no steps is left out.
    pub curves: Vec<(String, &'a [Step])>,
}

impl SurvivalCurves<'_> {
    pub fn draw(&self) -> Figure {
        let ends = self.curves.iter().filter_map(|(_, steps)| Some(steps.last()?.time));
        let (times, shares) = (Ticks::covering(ends.chain([0.0]), 6), Ticks::within(0.0, 1.0, 5));
        let x = |time: f64| times.x(time, AREA);
        let mut canvas = Canvas::default();
        shares.draw(&mut canvas, AREA);
        let edge = canvas.bounds().left;
        draw_left_title(&mut canvas, AREA, edge, "Share without the event");
        canvas.rule((AREA.left, AREA.bottom), (AREA.right, AREA.bottom), INK);
        for (time, label) in &times.marks {
            canvas.rule((x(*time), AREA.bottom), (x(*time), AREA.bottom + TICK), INK);
            canvas.text((x(*time), AREA.bottom + 2.0 * LABEL_OFFSET), Anchor::Middle, LABEL, label);
        }
        let title = super::text::label(self.time_title);
        canvas.text(
            (AREA.right / 2.0, AREA.bottom + 2.0 * ROW),
            Anchor::Middle,
            AXIS_TITLE,
            &title,
        );
        let mut row = AREA.bottom + 3.0 * ROW;
        canvas.text((-INDENT, row), Anchor::End, LEGEND_TITLE, "At risk");

        for (at, (name, steps)) in
            self.curves.iter().enumerate().filter(|(_, curve)| !curve.1.is_empty())
        {
            let (mut line, mut marks) = ("M0 0".to_owned(), String::new());
            for step in *steps {
                let (x, y) = (short(x(step.time)), short(shares.y(step.surviving, AREA)));
                line += &format!("H{x}V{y}");
                if step.censored > 0 {
                    marks += &format!("M{x} {y}m0-3v6");
                }
            }
            let colour = colour::category(at);
            for (path, width) in [(line, 1.5), (marks, 0.8)] {
                let markup = format!(
                    r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#
                );
                canvas.element(AREA, &markup);
            }
            row += ROW;
            canvas.fill(Rect::new(-INDENT - 12.0, row - 6.0, 12.0, 12.0), &colour);
            canvas.text((-INDENT - 12.0 - LABEL_OFFSET, row), Anchor::End, LABEL, name);
            for (time, _) in &times.marks {
                let at_risk =
                    steps.iter().find(|step| step.time >= *time).map_or(0, |step| step.at_risk);
                canvas.text((x(*time), row), Anchor::Middle, LABEL, &at_risk.to_string());
            }
        }
        canvas.finish(self.title)
    }
}

#[cfg(test)]
mod tests {
    use crate::stats::{FollowUp, kaplan_meier};

    use super::super::testing::{Picture, assert_legible, texts};
    use super::*;

    #[test]
    fn curve_falls_at_its_events_over_the_numbers_at_risk() {
        let patients = [2.0, 4.0, 5.0, 6.0].map(|time| FollowUp { time, has_event: time < 3.0 });
        let steps = kaplan_meier(&patients);
        let curves = vec![("empty".to_owned(), &[][..]), ("full".to_owned(), &steps[..])];
        let figure = SurvivalCurves { title: "", time_title: "Years", curves }.draw();
        assert_eq!(Picture::of(&figure).at(210.0, 65.0), "#e69f00");
        assert!(texts(&figure).join(" ").ends_with("At risk full 4 4 4 3 3 2 1"));
        assert_legible(&figure);
    }
}
