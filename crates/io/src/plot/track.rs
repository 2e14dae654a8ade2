//! Bars of categories over the columns of a heat map, such as clusters or known classes.

use std::collections::BTreeSet;

use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, Rect};
use super::font::LABEL;
use super::legend::{Key, Legends};
use super::palette::Palette;
use super::text;
use super::ticks::LABEL_OFFSET;

/// A coloured bar over the columns, with its own legend.
pub struct Track<'a> {
    pub name: &'a str,
    /// There is a category for each column; `None` is left blank.
    pub categories: Vec<Option<String>>,
    pub palette: Palette,
}

/// A track's legend.
pub type Entries<'a> = Vec<(Key, &'a str)>;

/// Draws tracks above `map`, the first on top.
pub fn draw_tracks<'a>(
    canvas: &mut Canvas,
    map: Rect,
    columns: usize,
    tracks: &'a [Track],
) -> Vec<Entries<'a>> {
    let mut legends = Vec::new();
    for (i, track) in tracks.iter().enumerate() {
        let top = map.top - 3.0 - (tracks.len() - i) as f64 * (HEIGHT + 3.0);
        track.draw(canvas, Rect::new(map.left, top, map.width(), HEIGHT), columns);
        let shown: BTreeSet<&str> = track.categories.iter().flatten().map(String::as_str).collect();
        legends.push(track.palette.legend(|name| shown.contains(name)));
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

impl<'a> Track<'a> {
    /// Makes a track of groups that count from 0, such as clusters. It numbers them from 1.
    pub fn numbered(name: &'a str, groups: impl IntoIterator<Item = Option<usize>>) -> Self {
        let numbers = Vec::from_iter(groups.into_iter().map(|group| Some(group? + 1)));
        let palette = Palette::numbered(numbers.iter().flatten().copied().max().unwrap_or(0));
        Self {
            name,
            categories: numbers.into_iter().map(|number| Some(number?.to_string())).collect(),
            palette,
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Rect, columns: usize) {
        let shown: Vec<_> = bins(columns).map(|bin| self.commonest(bin)).collect();
        let band = area.width() / shown.len() as f64;
        let mut left = area.left;
        for run in shown.chunk_by(|a, b| a == b) {
            let width = run.len() as f64 * band;
            if let Some(colour) = run[0].and_then(|name| self.palette.colour_of(name)) {
                canvas.fill(Rect::new(left, area.top, width, area.height()), colour);
            }
            left += width;
        }
        canvas.frame(area);
        let place = (area.left - LABEL_OFFSET, area.top + area.height() / 2.0);
        canvas.text(place, Anchor::End, LABEL, &text::label(self.name));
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
        let palette = Palette::named(&["a10", "a2"].map(str::to_owned), 0);
        Track { name: "", categories: categories.iter().map(category).collect(), palette }
    }

    #[test]
    fn group_keeps_its_colour_whatever_else_is_drawn() {
        let colours = |tracks: &[Track]| {
            let mut canvas = Canvas::default();
            draw_tracks(&mut canvas, Rect::new(0.0, 0.0, 30.0, 30.0), 3, tracks);
            let picture = Picture::of(&canvas.finish(""));
            [5.0, 15.0, 25.0].map(|x| picture.at(x, -12.0))
        };
        let clusters = Track::numbered("", [0, 1, 2].map(Some));
        assert_eq!(
            colours(&[clusters, track(&["a10", "a2", ""])]),
            ["#ddcc77", "#882255", "#ffffff"]
        );
        assert_eq!(colours(&[track(&["a10", "", "a10"])]), ["#ddcc77", "#ffffff", "#ddcc77"]);
    }

    #[test]
    fn bin_shows_its_commonest_category() {
        assert_eq!(track(&["c", "b", "", "b", "a"]).commonest(0..5), Some("b"));
    }
}
