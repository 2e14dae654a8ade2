//! Heat maps: labels to the left and below, tracks and a profile above, legends to the right.

use super::axis::Axis;
use super::canvas::{Canvas, Rect};
use super::cells::Cells;
use super::colour::{MISSING, Scale};
use super::figure::Figure;
use super::legend::{Key, Legends};
use super::profile::Profile;
use super::track::{Track, draw_tracks, list_tracks};
use super::tree::draw_tree;
use crate::stats::Fork;

/// A matrix shown as colours. However large the matrix, the figure stays small.
pub struct Heatmap<'a> {
    pub title: &'a str,
    pub rows: Axis<'a>,
    pub columns: Axis<'a>,
    /// The value at (row, column). NaN is missing, and shown grey.
    pub value: &'a (dyn Fn(usize, usize) -> f32 + Sync),
    pub scale: Scale,
    pub scale_title: &'a str,
    pub tracks: Vec<Track<'a>>,
    /// The tree over the columns is empty if none is drawn.
    pub tree: &'a [Fork],
    pub profile: Option<Profile<'a>>,
    /// Makes the map as tall as it is wide, as for samples against samples.
    pub square: bool,
}

impl Heatmap<'_> {
    /// Lays the map out and draws it, reading each value once.
    pub fn draw(&self) -> Figure {
        let rows = self.rows.labels.len();
        let columns = self.columns.labels.len();
        let map = self.area();
        let mut canvas = Canvas::default();
        self.rows.draw_left(&mut canvas, map, "row");
        self.columns.draw_below(&mut canvas, map, "column");
        let cells = Cells::new(rows, columns, self.value, self.scale);
        cells.draw(&mut canvas, map);
        let track_entries = draw_tracks(&mut canvas, map, columns, &self.tracks);
        draw_tree(&mut canvas, map, self.tree);
        if let Some(profile) = &self.profile {
            profile.draw(&mut canvas, map, columns);
        }

        let top = canvas.bounds().top;
        let mut legends = Legends::beside(&mut canvas, top);
        if let Some(profile) = &self.profile {
            legends.list(profile.title, &profile.entries());
        }
        list_tracks(&mut legends, &self.tracks, &track_entries);
        let missing = cells.missing.then(|| (Key::Swatch(self.scale.colour(MISSING)), "missing"));
        legends.colour_bar(self.scale_title, self.scale, cells.beyond);
        legends.list("", missing.as_slice());
        canvas.finish(self.title)
    }

    fn area(&self) -> Rect {
        if self.square {
            let side = self.rows.length(500, 48).max(self.columns.length(500, 48));
            Rect::new(0.0, 0.0, side, side)
        } else {
            Rect::new(0.0, 0.0, self.columns.length(580, 84), self.rows.length(480, 36))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::borrowed;
    use super::super::testing::{AWKWARD, Picture, assert_legible, names, seeded, texts};
    use super::*;

    fn plain<'a>(rows: &'a [&'a str], columns: &'a [&'a str]) -> Heatmap<'a> {
        Heatmap {
            title: "Map",
            rows: Axis { title: "Gene", labels: rows },
            columns: Axis { title: "Sample", labels: columns },
            value: &|_, _| 0.5,
            scale: Scale::Sequential { min: 0.0, max: 1.0 },
            scale_title: "Value",
            tracks: Vec::new(),
            profile: None,
            tree: &[],
            square: false,
        }
    }

    /// A map with every ornament, in which each title and name is built from `words`.
    fn ornate(rows: usize, columns: usize, words: &str) -> Figure {
        let (rows, columns) = (names(words, rows), names(words, columns));
        let track = |kinds: usize| Track {
            name: words,
            categories: (0..columns.len()).map(|j| Some(columns[j % kinds].clone())).collect(),
            palette: super::super::Palette::named(&columns, 0),
        };
        let values: Vec<f32> = (0..columns.len()).map(|j| (j as f32).sin() * 1e-12).collect();
        Heatmap {
            title: words,
            rows: Axis { title: words, labels: &borrowed(&rows) },
            columns: Axis { title: words, labels: &borrowed(&columns) },
            value: &|i, j| if i == j { f32::NAN } else { ((i * i + 7919 * j * i) as f32).sin() },
            scale: Scale::Diverging { limit: 0.9 },
            scale_title: words,
            tracks: vec![track(3), track(100)],
            profile: Some(Profile {
                title: words,
                values: &values,
                highlighted: &[true],
                legend: [words; 2],
            }),
            tree: &[],
            square: rows.len() == columns.len(),
        }
        .draw()
    }

    #[test]
    fn pixels_match_values_in_vector_and_raster_maps() {
        for (side, raster) in [(2, false), (100, true), (1000, true)] {
            let labels = vec![""; side];
            let value =
                |i: usize, j: usize| [[0.0, 1.0], [f32::NAN, 7.0]][2 * i / side][2 * j / side];
            let map = Heatmap { value: &value, ..plain(&labels, &labels) };
            let (figure, area) = (map.draw(), map.area());
            assert_eq!(figure.svg().contains("<image"), raster);
            // Next to where the quarters meet, to show any blur or shift.
            let (picture, x, y) = (Picture::of(&figure), area.right / 2.0, area.bottom / 2.0);
            let row = |y| [x - 0.25, x + 0.25].map(|x| picture.at(x, y));
            assert_eq!(row(y - 0.25), ["#440154", "#fde725"], "side {side}");
            assert_eq!(row(y + 0.25), ["#a6a6a6", "#fde725"], "side {side}");
        }
    }

    #[test]
    fn missing_is_named_only_when_it_occurs() {
        let named = |map: Heatmap| texts(&map.draw()).contains(&"missing".to_owned());
        assert!(!named(plain(&["a"], &["b"])));
        assert!(named(Heatmap { value: &|_, _| f32::NAN, ..plain(&["a"], &["b"]) }));
    }

    #[test]
    fn consensus_map_is_square_and_labels_every_sample_twice() {
        let samples = names("ALL_19769_B-cell_", 38);
        let labels = borrowed(&samples);
        let map = Heatmap { square: true, ..plain(&labels, &labels) };
        assert_eq!(map.area().width(), map.area().height());
        let shown = texts(&map.draw());
        assert!(samples.iter().all(|name| shown.iter().filter(|text| *text == name).count() == 2));
    }

    #[test]
    fn markup_in_labels_stays_text() {
        assert!(texts(&ornate(2, 2, AWKWARD)).contains(&"a<b&é \"'</text>]]>\u{fffd}1".to_owned()));
    }

    #[test]
    fn awkward_shapes_stay_legible() {
        for (rows, columns) in [(0, 0), (1, 1), (3, 38), (5000, 3), (38, 38), (3, 600)] {
            assert_legible(&ornate(rows, columns, "Sample "));
        }
        assert_legible(&ornate(3, 600, &"W".repeat(57)));
        assert_legible(&ornate(1, 1, &"a very long name ".repeat(20)));
    }

    #[test]
    fn large_noisy_map_is_small_and_says_how() {
        let figure = ornate(1600, 2000, "g");
        assert!(figure.svg().len() < 1_200_000, "{} bytes", figure.svg().len());
        assert!(texts(&figure).join(" ").contains("Columns are averaged in bins of 2 or 3."));
    }

    #[test]
    fn same_input_gives_the_same_bytes() {
        assert_eq!(ornate(5, 30, "g").svg(), ornate(5, 30, "g").svg());
    }

    proptest! {
        #![proptest_config(seeded(12))]

        #[test]
        fn any_shape_and_name_stays_legible(
            rows in 1..120_usize,
            columns in 1..120_usize,
            words in "[ -~\\x00-\\x1féΩЖ]{0,40}",
        ) {
            assert_legible(&ornate(rows, columns, &words));
        }
    }
}
