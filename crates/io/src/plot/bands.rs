//! Several groupings of the same samples, one above another, in one set of colours.

use super::axis::Axis;
use super::canvas::{Canvas, Rect};
use super::figure::Figure;
use super::legend::Legends;
use super::track::{Track, draw_tracks, list_tracks};

pub struct Bands<'a> {
    pub title: &'a str,
    pub columns: Axis<'a>,
    /// The bands are listed from the top. Their categories are numbers from 1.
    pub bands: Vec<Track<'a>>,
    pub legend: &'a str,
    /// The tracks are drawn above the bands, in colours of their own.
    pub tracks: Vec<Track<'a>>,
}

const HEIGHT: f64 = 24.0;
const GAP: f64 = 3.0;

impl Bands<'_> {
    pub fn draw(&self) -> Figure {
        let columns = self.columns.labels.len();
        let height = self.bands.len() as f64 * (HEIGHT + GAP);
        let area = Rect::new(0.0, 0.0, self.columns.length(580, 84), height);
        let mut canvas = Canvas::default();
        self.columns.draw_below(&mut canvas, area, "column");
        for (at, band) in self.bands.iter().enumerate() {
            let place = Rect::new(0.0, at as f64 * (HEIGHT + GAP), area.width(), HEIGHT);
            band.draw(&mut canvas, place, columns);
        }
        let entries = draw_tracks(&mut canvas, area, columns, &self.tracks);

        let top = canvas.bounds().top;
        let mut legends = Legends::beside(&mut canvas, top);
        let palettes = self.bands.iter().map(|band| &band.palette);
        if let Some(widest) = palettes.max_by_key(|palette| palette.groups().len()) {
            legends.list(self.legend, &widest.legend(|_| true));
        }
        list_tracks(&mut legends, &self.tracks, &entries);
        canvas.finish(self.title)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Picture, assert_legible};
    use super::*;

    #[test]
    fn a_number_has_one_colour_in_every_band_even_where_another_is_absent() {
        let band = |numbers: [usize; 3]| Track::numbered("Rank", numbers.map(|n| Some(n - 1)));
        let columns = Axis { title: "Sample", labels: &["a", "b", "c"] };
        let bands = vec![band([1, 1, 3]), band([1, 2, 3])];
        let figure =
            Bands { title: "", columns, bands, legend: "Cluster", tracks: Vec::new() }.draw();
        let picture = Picture::of(&figure);
        let row = |y| [40.0, 120.0, 200.0].map(|x| picture.at(x, y));
        assert_eq!(row(12.0), ["#0072b2", "#0072b2", "#009e73"]);
        assert_eq!(row(39.0), ["#0072b2", "#e69f00", "#009e73"]);
        assert_legible(&figure);
    }
}
