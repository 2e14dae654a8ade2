//! What an analysis says of itself for the guide, the examples and the report's list of files.

/// The question under which the guide lists an analysis.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Groups,
    Genes,
    Patterns,
    Cells,
    Mutations,
    Shared,
}

impl Question {
    /// Every question with its wording, in the guide's order.
    pub const ALL: [(Self, &str); 6] = [
        (Self::Groups, "Which groups do my samples form?"),
        (Self::Genes, "Which genes differ, and what do they do?"),
        (Self::Patterns, "Which patterns do the genes follow?"),
        (Self::Cells, "What are my single cells doing?"),
        (Self::Mutations, "What has mutated these tumours?"),
        (Self::Shared, "What do several kinds of measurement share?"),
    ];
}

/// The job behind "Try an example", on the files that the web page serves.
#[derive(Clone, Copy)]
pub struct Example {
    pub matrix: &'static str,
    /// `name=value` pairs, parted by spaces. The value of a model is the name of the analysis whose
    /// example makes it.
    pub options: &'static str,
}

/// Pairs of a result file's name and a sentence on what it holds. A name leaves out its rank's
/// folder, and its digits are ignored. One that ends in a slash covers a whole folder.
pub type FileNotes = &'static [(&'static str, &'static str)];

/// The kinds of `model.json`. A job can build on any earlier job that wrote the kind that it reads.
#[derive(Clone, Copy, PartialEq)]
pub enum ModelKind {
    Nmf,
    Gfa,
}
