//! The column of the sample sheet that holds the batches of single cells.

use super::sheet::Sheet;
use crate::error::{Error, Result, quoted};
use crate::matrix::Column;

/// Each gene has a factor in each batch, and the limit bounds their memory.
const MOST_BATCHES: usize = 1000;

pub fn read_batches(sheet: &Sheet, heading: &str, cells: &[String]) -> Result<Column> {
    let column = sheet.full_column(heading, "batchColumn", cells)?;
    let count = column.groups().names.len();
    if count > MOST_BATCHES.min(cells.len() / 2).max(1) {
        let message = format!(
            "the column {} has {count} different values, but there can be {MOST_BATCHES} batches at most, and each needs several cells; name the column of samples or donors",
            quoted(&column.heading)
        );
        return Err(Error::bad_option("batchColumn", message));
    }
    Ok(column)
}
