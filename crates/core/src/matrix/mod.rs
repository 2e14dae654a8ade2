//! Labelled matrices, dense and sparse, in memory and stored.
//!
//! A matrix is parsed once, and a [`Writer`] streams it into the form that [`StoredMatrix`] reads.
//! Genes are rows, values are f32, and NaN is a missing cell.

mod column;
mod dense;
mod description;
mod eigen;
mod lookup;
mod medium;
mod order;
mod part;
mod sheet;
mod spool;
mod stats;
mod stored;
mod symbols;
mod writer;

pub use column::{Cells, Column, Groups, is_among};
pub use dense::{Dense, largest};
pub use description::{Cell, Description, Labels, Names};
pub use eigen::leading_eigenpairs;
pub use lookup::{Found, Lookup};
pub use order::Order;
pub use part::Scratch;
pub use sheet::{EMBEDDINGS, StoredSheet, coordinate_headings, is_coordinate};
pub use spool::Spool;
pub use stats::Stats;
pub use stored::{Entry, Shared, Storage, StoredMatrix};
pub use symbols::{SecondNames, Symbols};
pub use writer::{
    Extras, MAX_COLUMNS, MAX_LABEL_BYTES, MAX_ROWS, Place, Writer, check_label, check_shape,
};
