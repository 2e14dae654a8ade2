//! Checks the sources' values, and joins their samples by name.

use crate::analysis::common::values::{refuse_extreme, refuse_missing};
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, some_of};
use crate::matrix::{Lookup, Names, StoredMatrix};

pub struct JoinedSource {
    pub title: String,
    pub matrix: StoredMatrix,
    pub genes: Vec<String>,
    /// The source's column for each sample of the first source.
    pub columns: Vec<usize>,
}

impl JoinedSource {
    /// `samples` are those of the `first`.
    pub fn all(
        first: &StoredMatrix,
        others: &[StoredMatrix],
        samples: &[String],
        is_automatic: bool,
    ) -> Result<Vec<Self>> {
        if others.is_empty() {
            let message =
                "consensus NMF needs a second matrix in `sources`; for one alone, use standard-nmf";
            return Err(Error::bad_option("sources", message));
        }
        let source = |(number, matrix): (usize, &StoredMatrix)| {
            let title =
                matrix.description().name.clone().unwrap_or_else(|| format!("source {number}"));
            Self::of(title.clone(), matrix, samples, is_automatic)
                .map_err(|error| error.within(title))
        };
        (1..).zip([first].into_iter().chain(others)).map(source).collect()
    }

    fn of(
        title: String,
        matrix: &StoredMatrix,
        samples: &[String],
        is_automatic: bool,
    ) -> Result<Self> {
        if !is_automatic {
            refuse_missing(matrix, "a fit with no preparation")?;
            refuse_extreme(
                matrix,
                |value| value < 0.0,
                "is negative; leave out `prepare`, so that each source is prepared",
            )?;
        }
        if matrix.description().nonzero == 0 {
            return Err(Error::unsuitable("it has only zeros; leave it out"));
        }
        if matrix.row_stats()?.iter().all(|gene| gene.min >= gene.max) {
            let message = "each of its rows is the same in every sample, so it has no pattern to \
                           share; leave it out";
            return Err(Error::unsuitable(message));
        }
        let Names { genes, samples: source_samples } = matrix.names()?;
        Ok(Self {
            title,
            matrix: matrix.clone(),
            genes,
            columns: columns(&source_samples, samples)?,
        })
    }
}

/// Finds each of `samples` among a source's `source_samples`.
fn columns(source_samples: &[String], samples: &[String]) -> Result<Vec<usize>> {
    if source_samples == samples {
        return Ok((0..samples.len()).collect());
    }
    let found = Lookup::new(source_samples.iter().map(String::as_str)).join(samples);
    let columns: Vec<usize> = found.iter().filter_map(|found| found.place()).collect();
    let absent = names_where(samples, |at| found[at].place().is_none());
    let extra = names_where(source_samples, |at| !columns.contains(&at));
    let problem = if !absent.is_empty() {
        format!("it has no single column for {}", some_of(absent))
    } else if !extra.is_empty() {
        format!("the first matrix lacks its {}", some_of(extra))
    } else {
        return Ok(columns);
    };
    let message =
        format!("{problem}; give every source the same samples, each once and under one name");
    Err(Error::unsuitable(message).for_option("sources"))
}
