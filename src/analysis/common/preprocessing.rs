//! What users must be told of a matrix's preprocessing.

use crate::analysis::output::Output;
use crate::error::Result;
use crate::preprocess::Prepared;

pub fn report_preprocessing(prepared: &Prepared, output: &mut Output) -> Result<()> {
    output.warnings.extend(prepared.warnings.iter().cloned());
    for (kind, name) in &prepared.zeroed {
        output.list_left_out(kind, name, None, "constant, so normalised to zeros")?;
    }
    Ok(())
}
