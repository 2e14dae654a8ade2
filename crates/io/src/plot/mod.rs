//! Figures.
//!
//! A [`Heatmap`] or a [`LineChart`] draws itself as a [`Figure`], which is an SVG that can also be
//! rendered as a PNG. The same input always gives the same bytes, and nothing here knows what the
//! numbers mean.

mod axis;
mod bands;
mod bins;
mod canvas;
mod cells;
mod colour;
mod figure;
mod font;
mod heatmap;
mod legend;
mod line;
mod palette;
mod pen;
mod places;
mod point_labels;
mod profile;
mod scatter;
mod spectra;
mod stacks;
mod survival;
#[cfg(test)]
mod testing;
mod text;
mod ticks;
mod track;
mod tree;

pub use axis::Axis;
pub use bands::Bands;
pub use colour::Scale;
pub use figure::Figure;
pub use heatmap::Heatmap;
pub use line::{LineChart, Series};
pub use palette::Palette;
pub use places::Places;
pub use profile::Profile;
pub use scatter::{Colouring, Points, Scatter};
pub use spectra::{Spectra, SpectrumGroup};
pub use stacks::Stacks;
pub use survival::SurvivalCurves;
pub use text::{borrowed, printable};
pub use track::Track;
