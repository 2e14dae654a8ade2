//! Ways for tests to see a figure as a reader would, through the renderer and not our own layout.

use proptest::test_runner::{Config, RngSeed};
use resvg::tiny_skia::Pixmap;
use resvg::usvg::{Group, Node, Rect, Transform};

use super::figure::Figure;

/// A label that breaks careless XML.
pub const AWKWARD: &str = "a<b&é \"'</text>]]>\u{1}";

/// `prefix` followed by each number from 1 to `count`.
pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (1..=count).map(|i| format!("{prefix}{i}")).collect()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every line of text, in the order drawn. Panics unless the SVG is well formed.
pub fn texts(figure: &Figure) -> Vec<String> {
    text_boxes(figure.tree().unwrap().root()).into_iter().map(|(text, _)| text).collect()
}

/// Panics if any text leaves the page or touches other text.
pub fn assert_legible(figure: &Figure) {
    let tree = figure.tree().unwrap();
    let (width, height) = (tree.size().width(), tree.size().height());
    let boxes = text_boxes(tree.root());
    assert!(!boxes.is_empty());
    for (i, (text, a)) in boxes.iter().enumerate() {
        let inside =
            a.left() >= 0.0 && a.top() >= 0.0 && a.right() <= width && a.bottom() <= height;
        assert!(inside, "{text:?} at {a:?} leaves a page of {width} by {height}");
        for (other, b) in &boxes[..i] {
            assert!(a.intersect(b).is_none(), "{text:?} at {a:?} touches {other:?} at {b:?}");
        }
    }
}

/// The decoded PNG of a figure.
pub struct Picture {
    pixmap: Pixmap,
    origin: Transform,
}

impl Picture {
    pub fn of(figure: &Figure) -> Self {
        let tree = figure.tree().unwrap();
        let Some(Node::Group(drawing)) = tree.root().children().last() else {
            panic!("a figure ends with the group that holds its drawing");
        };
        let pixmap = Pixmap::decode_png(&figure.png().unwrap()).unwrap();
        Self { pixmap, origin: drawing.transform() }
    }

    pub fn size(&self) -> (u32, u32) {
        (self.pixmap.width(), self.pixmap.height())
    }

    /// The colour at a point in the chart's own coordinates.
    pub fn at(&self, x: f64, y: f64) -> String {
        let (x, y) = (x as f32 + self.origin.tx, y as f32 + self.origin.ty);
        self.pixel((2.0 * x) as u32, (2.0 * y) as u32)
    }

    /// How many pixels have a colour.
    pub fn count(&self, colour: &str) -> usize {
        let (width, height) = self.size();
        (0..width * height).filter(|i| self.pixel(i % width, i / width) == colour).count()
    }

    fn pixel(&self, x: u32, y: u32) -> String {
        let pixel = self.pixmap.pixel(x, y).unwrap();
        format!("#{:02x}{:02x}{:02x}", pixel.red(), pixel.green(), pixel.blue())
    }
}

fn text_boxes(group: &Group) -> Vec<(String, Rect)> {
    let boxes = group.children().iter().flat_map(|node| match node {
        Node::Group(group) => text_boxes(group),
        Node::Text(text) => {
            let line = text.chunks().iter().map(|chunk| chunk.text()).collect();
            vec![(line, text.abs_bounding_box())]
        }
        _ => Vec::new(),
    });
    boxes.collect()
}
