//! The coloured body of a heat map: vector cells when few, an embedded PNG when many.
//!
//! Each value is read once and none is kept, so memory depends on the figure and not on the matrix.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::bins::{bin_size, bins};
use super::canvas::{Canvas, Rect};
use super::colour::Scale;

pub struct Cells {
    /// There is a shade for each bin, row after row.
    shades: Vec<u8>,
    rows: usize,
    columns: usize,
    scale: Scale,
    /// Whether any value is missing.
    pub missing: bool,
    /// Whether any value lies below the scale, and whether any lies above it.
    pub beyond: [bool; 2],
}

impl Cells {
    pub fn new(
        rows: usize,
        columns: usize,
        value: &dyn Fn(usize, usize) -> f32,
        scale: Scale,
    ) -> Self {
        let mut cells =
            Self { shades: Vec::new(), rows, columns, scale, missing: false, beyond: [false; 2] };
        for row_bin in bins(rows) {
            for column_bin in bins(columns) {
                let mean = cells.read(row_bin.clone(), column_bin, value);
                cells.shades.push(scale.shade(mean));
            }
        }
        cells
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        if self.shades.len() <= MAX_VECTOR_CELLS {
            self.draw_vector(canvas, area);
        } else {
            self.draw_raster(canvas, area);
        }
        canvas.frame(area);
        for (count, noun) in [(self.rows, "Rows"), (self.columns, "Columns")] {
            if let Some(size) = bin_size(count) {
                canvas.note(format!("{noun} are averaged in bins of {size}."));
            }
        }
    }

    /// The mean of the values present in a block, or NaN if there are none.
    fn read(
        &mut self,
        rows: Range<usize>,
        columns: Range<usize>,
        value: &dyn Fn(usize, usize) -> f32,
    ) -> f64 {
        let (low, high) = self.scale.ends();
        let mut sum = 0.0;
        let mut count = 0_u32;
        for row in rows {
            for column in columns.clone() {
                // Opposite infinities would add up to NaN, and pass for missing.
                let value = f64::from(value(row, column).clamp(f32::MIN, f32::MAX));
                self.beyond[0] |= value < low;
                self.beyond[1] |= value > high;
                if value.is_nan() {
                    self.missing = true;
                } else {
                    sum += value;
                    count += 1;
                }
            }
        }
        sum / f64::from(count)
    }

    fn draw_vector(&self, canvas: &mut Canvas, area: Rect) {
        let down = bins(self.rows).len();
        let across = bins(self.columns).len();
        let width = area.width() / across as f64;
        let height = area.height() / down as f64;
        for (i, &shade) in self.shades.iter().enumerate() {
            let left = area.left + (i % across) as f64 * width;
            let top = area.top + (i / across) as f64 * height;
            canvas.fill(Rect::new(left, top, width, height), &self.scale.colour(shade));
        }
    }

    fn draw_raster(&self, canvas: &mut Canvas, area: Rect) {
        let png = self.png().expect("a non-empty image encodes into memory");
        // Renderers differ in which of the two requests for sharp pixels they follow.
        let image = format!(
            r#"<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none"
 image-rendering="optimizeSpeed" style="image-rendering:pixelated"
 xlink:href="data:image/png;base64,{}"/>"#,
            area.left,
            area.top,
            area.width(),
            area.height(),
            BASE64_STANDARD.encode(png),
        );
        canvas.element(area, &image);
    }

    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let down = bins(self.rows).len();
        let across = bins(self.columns).len();
        let palette = (0..=u8::MAX).flat_map(|shade| self.scale.rgb(shade).into_array());
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, across as u32, down as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.collect::<Vec<u8>>());
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.shades)?;
        writer.finish()?;
        Ok(file)
    }
}

/// This many cells make about 300 kB of SVG. More are embedded as a PNG.
const MAX_VECTOR_CELLS: usize = 4096;

#[cfg(test)]
mod tests {
    use super::super::bins::MAX_BINS;
    use super::super::colour::MISSING;
    use super::*;

    #[test]
    fn bin_shows_the_mean_of_the_values_present() {
        let value =
            |row: usize, column: usize| [[0.0, f32::NAN, 100.0], [f32::NAN; 3]][column][row % 3];
        let cells = Cells::new(3 * MAX_BINS, 2, &value, Scale::Sequential { min: 0.0, max: 254.0 });
        assert_eq!(cells.shades, [50, MISSING].repeat(MAX_BINS));
    }

    #[test]
    fn values_off_the_scale_are_noticed() {
        let scale = Scale::Diverging { limit: 1.0 };
        assert_eq!(Cells::new(1, 2, &|_, j| [-1.0, 1.5][j], scale).beyond, [false, true]);
        assert_eq!(Cells::new(1, 2, &|_, j| [-1.5, 1.0][j], scale).beyond, [true, false]);
    }
}
