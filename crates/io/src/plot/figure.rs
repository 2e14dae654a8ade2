//! A finished figure, kept as SVG and rendered to PNG on demand.

use std::io::{self, Write};

use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{Options, Resolvers, Tree};

use super::font;

/// A drawn chart.
#[derive(Clone, Debug)]
pub struct Figure {
    svg: String,
    title: String,
}

impl Figure {
    /// A stand-alone SVG document, whose labels remain editable text.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// A PNG file at twice the SVG's size, on white.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let pixmap = self.render()?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
        encoder.set_color(png::ColorType::Rgb);
        // The default level takes a tenth of a short job, and the fastest makes files far larger.
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        // Rows mostly repeat the one above, so trying other filters only costs time.
        encoder.set_filter(png::Filter::Up);
        let mut writer = encoder.write_header()?;
        // The picture is written row by row, so that memory holds it only once.
        let mut stream = writer.stream_writer()?;
        let mut rgb = vec![[0; 3]; pixmap.width() as usize];
        for row in pixmap.pixels().chunks(rgb.len()) {
            for (out, pixel) in rgb.iter_mut().zip(row) {
                *out = [pixel.red(), pixel.green(), pixel.blue()];
            }
            stream.write_all(rgb.as_flattened())?;
        }
        stream.finish()?;
        writer.finish()?;
        Ok(file)
    }

    pub(super) fn new(svg: String, title: &str) -> Self {
        Self { svg, title: title.to_owned() }
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub(super) fn tree(&self) -> io::Result<Tree> {
        let resolvers = Resolvers { font: &font::Embedded, ..Resolvers::default() };
        Tree::from_str(&self.svg, &Options::default(), &resolvers).map_err(io::Error::other)
    }

    fn render(&self) -> io::Result<Pixmap> {
        let tree = self.tree()?;
        let size = tree.size().to_int_size();
        let mut pixmap = Pixmap::new(size.width() * ZOOM, size.height() * ZOOM)
            .ok_or_else(|| io::Error::other(format!("{} is too large for a PNG", self.title)))?;
        pixmap.fill(Color::WHITE);
        resvg::render(&tree, Transform::from_scale(ZOOM as f32, ZOOM as f32), &mut pixmap.as_mut());
        Ok(pixmap)
    }
}

const ZOOM: u32 = 2;

#[cfg(test)]
mod tests {
    use super::super::canvas::Canvas;
    use super::super::testing::Picture;

    #[test]
    fn png_is_twice_the_size_of_the_svg() {
        let figure = Canvas::default().finish("Title");
        let size = figure.tree().unwrap().size().to_int_size();
        assert_eq!(Picture::of(&figure).size(), (2 * size.width(), 2 * size.height()));
    }

    #[test]
    fn png_shows_text_on_white() {
        let picture = Picture::of(&Canvas::default().finish("Title"));
        assert!(picture.count("#222222") > 100);
        assert!(picture.count("#ffffff") > picture.count("#222222"));
    }
}
