//! Axes of names, such as genes, samples or ranks, each in a band of equal width.
//!
//! Labels are turned, then thinned, until they fit. A title wraps to the length of its axis, so it
//! never strays into a corner where something else may be.

use super::bins::MAX_BINS;
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::font::{AXIS_TITLE, LABEL};
use super::text;
use super::ticks::{LABEL_OFFSET, TICK};

/// The names along one side of a chart.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub title: &'a str,
    /// The labels are in plotted order, and their count is the length of the axis.
    pub labels: &'a [&'a str],
}

impl Axis<'_> {
    /// A length near `preferred` in which bands are whole pixels, no wider than `widest_band`.
    /// It stretches to label every band while there are few enough.
    pub(super) fn length(&self, preferred: usize, widest_band: usize) -> f64 {
        let count = self.labels.len().max(1);
        let length = if count <= ALWAYS_LABELLED {
            count * (preferred / count).min(widest_band).max(LABEL.height() as usize + 1)
        } else if count <= MAX_BINS {
            count * (MAX_BINS / count)
        } else {
            MAX_BINS
        };
        length.max(SHORTEST) as f64
    }

    /// The middle of a band, from the start of an axis of the given length.
    pub(super) fn centre(&self, index: usize, length: f64) -> f64 {
        (index as f64 + 0.5) * self.band(length)
    }

    /// Draws labels and title down the left of `area`; `noun` names a band in the footnote.
    pub(super) fn draw_left(&self, canvas: &mut Canvas, area: Rect, noun: &str) {
        let step = stride(self.band(area.height()), LABEL.height());
        let mut widest = 0.0;
        for (index, label) in self.shown(step) {
            let y = area.top + self.centre(index, area.height());
            canvas.rule((area.left - TICK, y), (area.left, y), INK);
            canvas.text((area.left - LABEL_OFFSET, y), Anchor::End, LABEL, &label);
            widest = LABEL.width(&label).max(widest);
        }
        draw_left_title(canvas, area, area.left - LABEL_OFFSET - widest, self.title);
        self.note_thinning(canvas, step, noun);
    }

    /// Draws labels and title along the bottom of `area`; `noun` names a band in the footnote.
    pub(super) fn draw_below(&self, canvas: &mut Canvas, area: Rect, noun: &str) {
        let band = self.band(area.width());
        let widest = self.shown(1).map(|(_, label)| LABEL.width(&label)).fold(0.0, f64::max);
        let level_step = stride(band, widest + LABEL.size / 2.0);
        let turned_step = stride(band, LABEL.height());
        // Short labels that must be thinned anyway read better level, even if fewer remain.
        let level = level_step == 1 || (turned_step > 1 && widest < 4.0 * LABEL.size);
        let step = if level { level_step } else { turned_step };
        let top = area.bottom + LABEL_OFFSET;
        for (index, label) in self.shown(step) {
            let x = area.left + self.centre(index, area.width());
            canvas.rule((x, area.bottom), (x, area.bottom + TICK), INK);
            if level {
                canvas.lines((x, top), Anchor::Middle, LABEL, &[label]);
            } else {
                canvas.upward_text((x, top), Anchor::End, LABEL, &label);
            }
        }
        let place = (area.left + area.width() / 2.0, canvas.bounds().bottom + TITLE_GAP);
        canvas.lines(place, Anchor::Middle, AXIS_TITLE, &AXIS_TITLE.wrap(self.title, area.width()));
        self.note_thinning(canvas, step, noun);
    }

    fn band(&self, length: f64) -> f64 {
        length / self.labels.len().max(1) as f64
    }

    /// Starts at the `step`-th label, so that labels counting from 1 come out round.
    fn shown(&self, step: usize) -> impl Iterator<Item = (usize, String)> {
        (step - 1..self.labels.len()).step_by(step).map(|i| (i, text::label(self.labels[i])))
    }

    fn note_thinning(&self, canvas: &mut Canvas, step: usize, noun: &str) {
        if step > 1 && self.labels.iter().any(|label| !label.is_empty()) {
            let suffix = if step == 2 { "nd" } else { "th" };
            let count = self.labels.len();
            canvas.note(format!("Every {step}{suffix} of {count} {noun}s is labelled."));
        }
    }
}

/// Writes an upward title beside `area`, left of `edge`.
pub fn draw_left_title(canvas: &mut Canvas, area: Rect, edge: f64, title: &str) {
    for (i, line) in AXIS_TITLE.wrap(title, area.height()).iter().rev().enumerate() {
        let x = edge - TITLE_GAP - (i as f64 + 0.5) * AXIS_TITLE.height();
        canvas.upward_text((x, area.top + area.height() / 2.0), Anchor::Middle, AXIS_TITLE, line);
    }
}

/// An axis grows to label this many bands. With more, the labels are thinned to keep the figure
/// small.
const ALWAYS_LABELLED: usize = 80;
/// Leaves room for a title beside a single band.
const SHORTEST: usize = 96;
const TITLE_GAP: f64 = 7.0;

/// The least round number of bands that gives a label its `room`.
fn stride(band: f64, room: f64) -> usize {
    if band >= room {
        return 1;
    }
    // Thinned labels get some air, or they would pass for a full list.
    let least = (1.25 * room / band).ceil() as usize;
    let power = 10_usize.pow(least.ilog10());
    [1, 2, 4, 5].map(|digit| digit * power).into_iter().find(|&n| n >= least).unwrap_or(10 * power)
}

#[cfg(test)]
mod tests {
    use super::super::Figure;
    use super::super::borrowed;
    use super::super::testing::{names, texts};
    use super::*;

    fn drawn_below(labels: &[String]) -> Figure {
        let axis = Axis { title: "", labels: &borrowed(labels) };
        let mut canvas = Canvas::default();
        axis.draw_below(&mut canvas, Rect::new(0.0, 0.0, axis.length(400, 80), 0.0), "column");
        canvas.finish("")
    }

    #[test]
    fn eighty_labels_are_all_shown() {
        let labels = names("sample ", 80);
        assert_eq!(texts(&drawn_below(&labels)), labels);
    }

    #[test]
    fn thinning_is_stated_and_true() {
        let mut expected: Vec<_> = (1..=50).map(|i| format!("gene {}", 100 * i)).collect();
        expected.push("Every 100th of 5000 columns is labelled.".to_owned());
        assert_eq!(texts(&drawn_below(&names("gene ", 5000))), expected);
    }

    #[test]
    fn labels_turn_only_when_too_wide() {
        assert!(!drawn_below(&names("rank ", 4)).svg().contains("rotate"));
        assert!(drawn_below(&names("rank ", 40)).svg().contains("rotate"));
    }
}
