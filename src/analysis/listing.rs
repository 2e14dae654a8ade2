//! What an analysis says of itself for the guide, the examples and the report's list of files.

use super::prose::listed;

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

/// The word by which a report calls the groups of samples that its analysis finds.
#[derive(Clone, Copy)]
pub struct GroupWord {
    pub one: &'static str,
    pub many: &'static str,
    pub title: &'static str,
    /// It is the word for a factor, which is the same where each factor is just a group's profile.
    pub factor: &'static str,
}

impl GroupWord {
    pub const CLUSTER: Self =
        Self { one: "cluster", many: "clusters", title: "Cluster", factor: "factor" };
    pub const CLASS: Self = Self { one: "class", many: "classes", title: "Class", factor: "class" };

    /// Gives the sentence on the ranks that hold besides the recommended one, if there are any.
    pub fn also_supported(self, ranks: &[usize]) -> Option<String> {
        (!ranks.is_empty())
            .then(|| format!("The data also supports {} {}.", listed(ranks), self.many))
    }

    /// Gives the words for a factor that a table calls `name`, such as "class 1" for factor1.
    pub fn of_factor(self, name: &str) -> String {
        name.strip_prefix("factor")
            .map_or(name.to_owned(), |number| format!("{} {number}", self.factor))
    }
}
