//! The embedded font, which both measures text for layout and draws it in PNGs.
//!
//! Nothing is read from the machine, so a PNG is the same everywhere. Lengths are in SVG pixels.

use std::sync::LazyLock;

use resvg::usvg::{self, FontData, FontKey, FontResolver};
use ttf_parser::Face;

use super::text;

/// The stand-ins are narrower than DejaVu, so the layout holds in a viewer that lacks it.
pub const FAMILY: &str = "'DejaVu Sans',Helvetica,Arial,sans-serif";

pub const TITLE: Font = Font { size: 14.0, bold: true };
pub const AXIS_TITLE: Font = Font { size: 12.0, bold: false };
pub const LEGEND_TITLE: Font = Font { size: 10.0, bold: true };
pub const LABEL: Font = Font { size: 10.0, bold: false };

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
}

impl Font {
    /// The least distance between two lines that do not touch.
    pub fn height(self) -> f64 {
        (self.size * 1.2).ceil()
    }

    /// The width of one line, without kerning.
    pub fn width(self, line: &str) -> f64 {
        line.chars().map(|c| self.advance(c)).sum()
    }

    /// Breaks text into lines no wider than `width`, between words where it can.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text::shorten(text, MAX_WRAPPED).split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= width => line.push(' '),
                _ => lines.push(String::new()),
            }
            for c in word.chars() {
                match lines.last_mut() {
                    Some(line) if self.width(line) + self.advance(c) <= width => line.push(c),
                    _ => lines.push(c.into()),
                }
            }
        }
        lines
    }

    fn advance(self, c: char) -> f64 {
        let face = &FACES[usize::from(self.bold)];
        let units =
            face.glyph_index(text::printable_char(c)).and_then(|id| face.glyph_hor_advance(id));
        // A browser takes a missing glyph from another font; ideographs and emoji are the widest.
        self.size * units.map_or(1.25, |units| f64::from(units) / f64::from(face.units_per_em()))
    }
}

/// Hands the embedded faces to the renderer.
pub struct Embedded;

impl FontResolver for Embedded {
    fn select_font(&self, font: &usvg::Font) -> Option<FontKey> {
        Some(FontKey(u64::from(font.weight() > 400)))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        Some(FontData::new(file(key.0 == 1), 0))
    }
}

/// Characters kept of a title or note, so that no text can make a figure arbitrarily large.
const MAX_WRAPPED: usize = 600;

static FACES: LazyLock<[Face<'static>; 2]> = LazyLock::new(|| {
    [false, true].map(|bold| Face::parse(file(bold), 0).expect("the embedded font is valid"))
});

fn file(bold: bool) -> &'static [u8] {
    if bold { dejavu::sans::bold() } else { dejavu::sans::regular() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_between_words() {
        let width = LABEL.width("one two") + 1.0;
        assert_eq!(LABEL.wrap("one two three", width), ["one two", "three"]);
    }

    #[test]
    fn word_wider_than_a_line_is_split() {
        assert_eq!(LABEL.wrap("0123456", LABEL.width("012") + 1.0), ["012", "345", "6"]);
    }
}
