//! Finds the basis's genes in a new matrix.

use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::{Found, Labels, Lookup, StoredMatrix};
use crate::preprocess::Recipe;

pub struct Join {
    /// Whether the new matrix has its genes as columns.
    pub transpose: bool,
    /// The row of each of the basis's kept genes in the new matrix, if it has one.
    pub rows: Vec<Option<usize>>,
    pub samples: Vec<String>,
    /// The basis's genes that were left out because they share their names.
    pub repeated: Vec<usize>,
    pub by_position: bool,
}

impl Join {
    /// The names tell which way round the new matrix lies.
    pub fn of(recipe: &Recipe, matrix: &StoredMatrix, rank: usize) -> Result<Self> {
        let (Labels { rows, columns }, names) = (matrix.labels()?, matrix.names()?);
        let known = Lookup::new(recipe.genes.iter().map(String::as_str));
        let overlap = |labels: &Option<Vec<String>>| {
            labels.iter().flatten().filter(|name| known.has(name)).count()
        };
        let transpose = match overlap(&rows).cmp(&overlap(&columns)) {
            std::cmp::Ordering::Equal => recipe.transpose,
            order => order.is_lt(),
        };
        let (labels, genes, samples) = if transpose {
            (columns, names.samples, names.genes)
        } else {
            (rows, names.genes, names.samples)
        };
        if labels.is_none() && genes.len() != recipe.genes.len() {
            return Err(unsuitable(format!(
                "the matrix has {} without names, but the basis was fitted to {}; name them, so \
                 that they can be matched",
                counted(genes.len(), "gene"),
                recipe.genes.len()
            )));
        }
        if labels.is_none() {
            let rows = recipe.kept().iter().copied().map(Some).collect();
            return Ok(Self { transpose, rows, samples, repeated: Vec::new(), by_position: true });
        }
        let found = Lookup::new(genes.iter().map(String::as_str)).join(&recipe.genes);
        // Even in the same list, the rows of one name may have changed places.
        let mut repeated = recipe.kept().to_vec();
        repeated.retain(|&at| found[at] == Found::Twice);
        let may_leave_out = genes == recipe.genes && 2 * repeated.len() <= recipe.kept().len();
        let row = |&at: &usize| match found[at] {
            Found::At(row) => Ok(Some(row)),
            Found::Nowhere => Ok(None),
            Found::Twice if may_leave_out => Ok(None),
            Found::Twice => Err(Error::new(
                Code::AmbiguousFile,
                format!(
                    "there is more than one gene {} in the matrix or the basis; make the names \
                     unique in both, perhaps by `labelColumn`",
                    quoted(&recipe.genes[at])
                ),
            )),
        };
        let rows: Vec<Option<usize>> = recipe.kept().iter().map(row).collect::<Result<_>>()?;
        let matched = rows.iter().flatten().count();
        if matched < rank {
            return Err(unsuitable(format!(
                "the matrix has {matched} of the basis's genes, too few for rank {rank}; its genes \
                 are {}, and those of the basis are {}; name them alike, perhaps by `labelColumn`",
                some_of(&genes),
                some_of(&recipe.genes)
            )));
        }
        Ok(Self { transpose, rows, samples, repeated, by_position: false })
    }
}

fn unsuitable(message: String) -> Error {
    Error::unsuitable(message).for_option("basis")
}
