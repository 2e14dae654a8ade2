//! Bars of categories over the columns of a heat map, such as clusters or known classes.

use std::collections::BTreeSet;

use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, Rect};
use super::colour;
use super::font::LABEL;
use super::legend::Key;
use super::text;
use super::ticks::LABEL_OFFSET;

/// A coloured bar over the columns, with its own legend.
pub struct Track<'a> {
    pub name: &'a str,
    /// One for each column; `None` is left blank.
    pub categories: Vec<Option<String>>,
}

/// Draws tracks above `map`, the first on top, and returns the legend entries of each.
pub fn draw_tracks<'a>(
    canvas: &mut Canvas,
    map: Rect,
    columns: usize,
    tracks: &'a [Track],
) -> Vec<Vec<(Key, &'a str)>> {
    let mut legends = Vec::new();
    // Each track continues the palette where the last one stopped, so that none share a colour.
    let mut first_colour = 0;
    for (i, track) in tracks.iter().enumerate() {
        let top = map.top - 3.0 - (tracks.len() - i) as f64 * (HEIGHT + 3.0);
        let names = track.names();
        let colours: Vec<_> =
            (0..names.len()).map(|n| colour::category(first_colour + n)).collect();
        first_colour += names.len();

        let area = Rect::new(map.left, top, map.width(), HEIGHT);
        let shown: Vec<_> = bins(columns).map(|bin| track.commonest(bin)).collect();
        let band = area.width() / shown.len() as f64;
        let mut left = area.left;
        for run in shown.chunk_by(|a, b| a == b) {
            let width = run.len() as f64 * band;
            if let Some(n) = names.iter().position(|&name| Some(name) == run[0]) {
                canvas.fill(Rect::new(left, top, width, HEIGHT), &colours[n]);
            }
            left += width;
        }
        canvas.frame(area);
        let place = (area.left - LABEL_OFFSET, top + HEIGHT / 2.0);
        canvas.text(place, Anchor::End, LABEL, &text::label(track.name));
        legends.push(colours.into_iter().map(Key::Swatch).zip(names).collect());
    }
    if !tracks.is_empty() && bin_size(columns).is_some() {
        canvas.note("Tracks show the commonest category in each bin.".to_owned());
    }
    legends
}

const HEIGHT: f64 = 12.0;

impl Track<'_> {
    fn names(&self) -> Vec<&str> {
        let distinct: BTreeSet<_> = self.categories.iter().flatten().map(String::as_str).collect();
        let mut names = Vec::from_iter(distinct);
        names.sort_by(|a, b| text::natural_order(a, b));
        names
    }

    fn commonest(&self, columns: impl Iterator<Item = usize>) -> Option<&str> {
        let mut found: Vec<_> = columns.map(|j| self.categories.get(j)?.as_deref()).collect();
        found.sort_unstable();
        found.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0]
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Picture;
    use super::*;

    fn track(categories: &[&str]) -> Track<'static> {
        let category = |name: &&str| (!name.is_empty()).then(|| name.to_string());
        Track { name: "", categories: categories.iter().map(category).collect() }
    }

    #[test]
    fn columns_take_colours_in_natural_order_and_tracks_share_none() {
        let tracks = [track(&["10", "2", ""]), track(&["2", "2", "10"])];
        let mut canvas = Canvas::default();
        draw_tracks(&mut canvas, Rect::new(0.0, 0.0, 30.0, 30.0), 3, &tracks);
        let picture = Picture::of(&canvas.finish(""));
        let row = |y| [5.0, 15.0, 25.0].map(|x| picture.at(x, y));
        assert_eq!(row(-27.0), ["#e69f00", "#0072b2", "#ffffff"]);
        assert_eq!(row(-12.0), ["#009e73", "#009e73", "#cc79a7"]);
    }

    #[test]
    fn bin_shows_its_commonest_category() {
        assert_eq!(track(&["c", "b", "", "b", "a"]).commonest(0..5), Some("b"));
    }
}
