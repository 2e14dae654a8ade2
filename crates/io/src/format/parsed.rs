//! What the reader of each format gives: a matrix whose rows are all written.

use crate::matrix::Writer;

pub struct Parsed {
    pub writer: Writer,
    pub format: &'static str,
    pub warnings: Vec<String>,
    /// This is set only if the format itself says which way the matrix lies.
    pub genes_are_columns: Option<bool>,
    /// Whether `samples` and `dropSamples` have been heeded.
    pub has_chosen_samples: bool,
    /// Whether the format could have heeded `layer`.
    pub has_layers: bool,
    /// Whether the heading of the rows' names is a word such as sample.
    pub corner_says_samples: bool,
}

impl Parsed {
    pub fn new(writer: Writer, format: &'static str, warnings: Vec<String>) -> Self {
        Self {
            writer,
            format,
            warnings,
            genes_are_columns: None,
            has_chosen_samples: false,
            has_layers: false,
            corner_says_samples: false,
        }
    }
}
