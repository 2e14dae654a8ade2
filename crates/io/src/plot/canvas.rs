//! An SVG under construction, which grows to hold whatever is drawn on it.
//!
//! A chart puts the top left corner of its data at the origin and works outwards; y runs down. The
//! page is sized last, around everything drawn, so nothing can be clipped.

use super::figure::Figure;
use super::font::{self, Font};
use super::text::escape;

pub const INK: &str = "#222222";

#[derive(Clone, Copy, Default)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn overlaps(self, other: Self) -> bool {
        let across = self.left < other.right && other.left < self.right;
        across && self.top < other.bottom && other.top < self.bottom
    }

    /// The outline as path data.
    pub fn path(self) -> String {
        let [left, top, right, bottom] = [self.left, self.top, self.right, self.bottom].map(short);
        format!("M{left} {top}H{right}V{bottom}H{left}z")
    }
}

/// Which part of a line of text lies at its given position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Default)]
pub struct Canvas {
    body: String,
    bounds: Rect,
    notes: Vec<String>,
}

impl Canvas {
    /// The extent of everything drawn so far.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// Adds an element that lies within `area`.
    pub fn element(&mut self, area: Rect, markup: &str) {
        self.bounds = Rect {
            left: self.bounds.left.min(area.left.floor()),
            top: self.bounds.top.min(area.top.floor()),
            right: self.bounds.right.max(area.right.ceil()),
            bottom: self.bounds.bottom.max(area.bottom.ceil()),
        };
        self.body += markup;
        self.body.push('\n');
    }

    /// Fills a rectangle without smoothing, which would show seams between neighbours.
    pub fn fill(&mut self, area: Rect, colour: &str) {
        let path = area.path();
        let markup = format!(r#"<path d="{path}" fill="{colour}" shape-rendering="crispEdges"/>"#);
        self.element(area, &markup);
    }

    /// Draws a thin outline just outside a rectangle, where it hides no data.
    pub fn frame(&mut self, area: Rect) {
        let outer =
            Rect::new(area.left - 0.25, area.top - 0.25, area.width() + 0.5, area.height() + 0.5);
        let path = outer.path();
        let markup = format!(r#"<path d="{path}" fill="none" stroke="{INK}" stroke-width=".5"/>"#);
        self.element(area, &markup);
    }

    /// Draws a thin line rightwards or downwards.
    pub fn rule(&mut self, (left, top): (f64, f64), (right, bottom): (f64, f64), colour: &str) {
        let [x1, y1, x2, y2] = [left, top, right, bottom].map(short);
        let markup =
            format!(r#"<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width=".7"/>"#);
        self.element(Rect { left, top, right, bottom }, &markup);
    }

    /// Writes one line, centred vertically on `y`.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: Anchor, font: Font, line: &str) {
        let width = font.width(line);
        let left = x - width * anchor.share_before();
        let place = format!(r#"x="{}" y="{}""#, short(x), short(y + BASELINE * font.size));
        let area = Rect::new(left, y - font.height() / 2.0, width, font.height());
        self.element(area, &text_element(&place, anchor, font, line));
    }

    /// Writes one line that reads upwards, centred horizontally on `x`.
    pub fn upward_text(&mut self, (x, y): (f64, f64), anchor: Anchor, font: Font, line: &str) {
        let length = font.width(line);
        let top = y - length * (1.0 - anchor.share_before());
        let baseline = short(x + BASELINE * font.size);
        let place = format!(r#"transform="translate({baseline} {}) rotate(-90)""#, short(y));
        let area = Rect::new(x - font.height() / 2.0, top, font.height(), length);
        self.element(area, &text_element(&place, anchor, font, line));
    }

    /// Writes lines one below another, the first with its upper edge at `top`.
    pub fn lines(&mut self, (x, top): (f64, f64), anchor: Anchor, font: Font, lines: &[String]) {
        for (i, line) in lines.iter().enumerate() {
            self.text((x, top + (i as f64 + 0.5) * font.height()), anchor, font, line);
        }
    }

    /// Adds a sentence to the footnote, which says how the figure simplifies its data.
    pub fn note(&mut self, sentence: String) {
        self.notes.push(sentence);
    }

    /// Puts the title above and the notes below, and sizes the page.
    pub fn finish(mut self, title: &str) -> Figure {
        let Rect { left, top, bottom, .. } = self.bounds;
        let measure = self.bounds.width().max(320.0);
        let heading = font::TITLE.wrap(title, measure);
        let heading_top = top - 12.0 - heading.len() as f64 * font::TITLE.height();
        self.lines((left, heading_top), Anchor::Start, font::TITLE, &heading);
        let footnote = font::LABEL.wrap(&self.notes.join(" "), measure);
        self.lines((left, bottom + 10.0), Anchor::Start, font::LABEL, &footnote);

        let x = MARGIN - self.bounds.left;
        let y = MARGIN - self.bounds.top;
        let width = self.bounds.width() + 2.0 * MARGIN;
        let height = self.bounds.height() + 2.0 * MARGIN;
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img">
<title>{}</title>
<rect width="{width}" height="{height}" fill="white"/>
<g transform="translate({x} {y})" fill="{INK}" font-family="{}" style="font-kerning:none">
{}</g>
</svg>
"#,
            escape(title),
            font::FAMILY,
            self.body,
        );
        Figure::new(svg, title)
    }
}

/// Rounds a coordinate to a hundredth of a pixel, so that it prints briefly.
pub fn short(coordinate: f64) -> f64 {
    (coordinate * 100.0).round() / 100.0
}

const MARGIN: f64 = 14.0;
/// How far the baseline lies below the middle of a line, in font sizes.
const BASELINE: f64 = 0.35;

impl Anchor {
    fn share_before(self) -> f64 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

fn text_element(place: &str, anchor: Anchor, font: Font, line: &str) -> String {
    let anchor = match anchor {
        Anchor::Start => "",
        Anchor::Middle => r#" text-anchor="middle""#,
        Anchor::End => r#" text-anchor="end""#,
    };
    let weight = if font.bold { r#" font-weight="bold""# } else { "" };
    format!(r#"<text {place} font-size="{}"{weight}{anchor}>{}</text>"#, font.size, escape(line))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{assert_legible, texts};
    use super::*;

    #[test]
    fn page_grows_around_text_in_every_direction() {
        for anchor in [Anchor::Start, Anchor::Middle, Anchor::End] {
            let mut canvas = Canvas::default();
            canvas.text((-500.0, 0.0), anchor, font::TITLE, &"W".repeat(90));
            canvas.upward_text((2000.0, 0.0), anchor, font::LABEL, &"W".repeat(90));
            assert_legible(&canvas.finish(""));
        }
    }

    #[test]
    fn long_title_wraps_and_keeps_every_word() {
        let title = ["Consensus of many runs"; 12].join(" ");
        let figure = Canvas::default().finish(&title);
        assert!(texts(&figure).len() > 3);
        assert_eq!(texts(&figure).join(" "), title);
        assert_legible(&figure);
    }
}
