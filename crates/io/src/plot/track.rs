//! Bars of categories over the columns of a heat map, such as clusters or known classes.

use std::collections::BTreeSet;

use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, Rect};
use super::colour;
use super::font::LABEL;
use super::legend::{Key, Legends};
use super::text;
use super::ticks::LABEL_OFFSET;

/// A coloured bar over the columns, with its own legend.
pub struct Track<'a> {
    pub name: &'a str,
    /// There is a category for each column; `None` is left blank.
    pub categories: Vec<Option<String>>,
}

/// A track's legend.
pub type Entries<'a> = Vec<(Key, &'a str)>;

/// Draws tracks above `map`, the first on top. Each goes on in the palette where the last one
/// stopped, so that none share a colour.
pub fn draw_tracks<'a>(
    canvas: &mut Canvas,
    map: Rect,
    columns: usize,
    tracks: &'a [Track],
    mut first_colour: usize,
) -> Vec<Entries<'a>> {
    let mut legends = Vec::new();
    for (i, track) in tracks.iter().enumerate() {
        let top = map.top - 3.0 - (tracks.len() - i) as f64 * (HEIGHT + 3.0);
        let palette = track.palette(first_colour);
        track.draw(canvas, Rect::new(map.left, top, map.width(), HEIGHT), columns, &palette);
        first_colour = palette.last().map_or(first_colour, |(_, last)| last + 1);
        let entry = |(name, at)| (Key::Swatch(colour::category(at)), name);
        legends.push(palette.into_iter().map(entry).collect());
    }
    if !tracks.is_empty() && bin_size(columns).is_some() {
        canvas.note("Tracks show the commonest category in each bin.".to_owned());
    }
    legends
}

pub fn list_tracks(legends: &mut Legends, tracks: &[Track], entries: &[Entries]) {
    for (track, entries) in tracks.iter().zip(entries).filter(|(_, entries)| !entries.is_empty()) {
        legends.list(track.name, entries);
    }
}

const HEIGHT: f64 = 12.0;
/// Up to this, a category that is a number has the colour of that number.
const MOST_NUMBERED: usize = 500;

impl Track<'_> {
    /// Gives each category the number of its colour, rising from `first`. Clusters keep the colours
    /// of their numbers even where one is empty.
    pub(super) fn palette(&self, first: usize) -> Vec<(&str, usize)> {
        let names = self.names();
        let number = |name: &&str| {
            name.parse()
                .ok()
                .filter(|n: &usize| (1..=MOST_NUMBERED).contains(n) && n.to_string() == *name)
        };
        let numbers: Option<Vec<usize>> = names.iter().map(number).collect();
        let numbers = numbers.filter(|_| first == 0).unwrap_or_else(|| (1..=names.len()).collect());
        names.into_iter().zip(numbers).map(|(name, number)| (name, first + number - 1)).collect()
    }

    pub(super) fn draw(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        columns: usize,
        palette: &[(&str, usize)],
    ) {
        let shown: Vec<_> = bins(columns).map(|bin| self.commonest(bin)).collect();
        let band = area.width() / shown.len() as f64;
        let mut left = area.left;
        for run in shown.chunk_by(|a, b| a == b) {
            let width = run.len() as f64 * band;
            if let Some(&(_, at)) = palette.iter().find(|(name, _)| Some(*name) == run[0]) {
                canvas.fill(Rect::new(left, area.top, width, area.height()), &colour::category(at));
            }
            left += width;
        }
        canvas.frame(area);
        let place = (area.left - LABEL_OFFSET, area.top + area.height() / 2.0);
        canvas.text(place, Anchor::End, LABEL, &text::label(self.name));
    }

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
        let tracks = [track(&["a10", "a2", ""]), track(&["2", "2", "10"])];
        let mut canvas = Canvas::default();
        draw_tracks(&mut canvas, Rect::new(0.0, 0.0, 30.0, 30.0), 3, &tracks, 0);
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
