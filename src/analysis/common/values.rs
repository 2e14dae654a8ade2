//! Refusals of values that a method cannot take. They name the cell, and read one row at most.

use crate::error::{Code, Error, Result, counted};
use crate::matrix::{Cell, Stats, StoredMatrix};

pub fn refuse_missing(matrix: &StoredMatrix, method: &str) -> Result<()> {
    let description = matrix.description();
    let Some(cell) = &description.first_missing else { return Ok(()) };
    let count = counted(description.missing, "such cell");
    let complaint = format!(
        "the value is missing ({count} in all), and {method} needs them all; fill them in, or \
         remove their genes"
    );
    Err(cell.refuse(Code::UnsuitableData, complaint))
}

/// `remedy` says where the counts may be. Fractions pass only if they `may_be_fractions`.
pub fn refuse_all_but_counts(
    matrix: &StoredMatrix,
    may_be_fractions: bool,
    remedy: &str,
) -> Result<()> {
    let description = matrix.description();
    let refuse = |cell: &Cell, what: &str| {
        Err(cell.refuse(Code::UnsuitableData, format!("{what}; {remedy}")))
    };
    if let Some(cell) = &description.first_negative {
        return refuse(cell, &format!("{} is negative, so these are not counts", cell.text));
    }
    if let Some(cell) = &description.first_missing {
        let complaint = "the count is missing; write 0 where nothing was counted";
        return Err(cell.refuse(Code::UnsuitableData, complaint));
    }
    if !description.whole && !may_be_fractions {
        return refuse(
            &Cell::default(),
            "the values are not whole numbers, so they are not raw counts",
        );
    }
    if !(1e-30..1e15).contains(&description.sum) {
        let complaint = "the values are all zero, or out of all scale for counts; check that this is the right file";
        return Err(Cell::default().refuse(Code::UnsuitableData, complaint));
    }
    Ok(())
}

/// Refuses the first value that `is_bad`, which holds only below or above some limit. The message
/// is the value and then `complaint`.
pub fn refuse_extreme(
    matrix: &StoredMatrix,
    is_bad: impl Fn(f32) -> bool,
    complaint: &str,
) -> Result<()> {
    let has_bad = |row: &Stats| row.observed > 0 && (is_bad(row.min) || is_bad(row.max));
    let Some(row) = matrix.row_stats()?.iter().position(has_bad) else { return Ok(()) };
    let values = matrix.select(&[row])?;
    let mut names = matrix.names()?;
    let column = values.values().iter().position(|&value| is_bad(value));
    let column = column.ok_or_else(|| Error::internal("a row's statistics are not its own"))?;
    let cell = Cell {
        gene: Some(names.genes.swap_remove(row)),
        sample: Some(names.samples.swap_remove(column)),
        ..Cell::default()
    };
    Err(cell.refuse(Code::UnsuitableData, format!("{} {complaint}", values[(0, column)])))
}
