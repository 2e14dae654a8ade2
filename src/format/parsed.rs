//! What the reader of each format gives: a matrix whose rows are all written.

use crate::matrix::Writer;

pub struct Parsed {
    pub writer: Writer,
    pub format: &'static str,
    pub warnings: Vec<String>,
}
