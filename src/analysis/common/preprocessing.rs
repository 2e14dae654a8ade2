//! What users must be told of a matrix's preprocessing.

use crate::analysis::output::Output;
use crate::error::Result;
use crate::preprocess::Prepared;

pub fn report_preprocessing(prepared: &Prepared, output: &mut Output) -> Result<()> {
    output.warnings.extend(prepared.warnings.iter().cloned());
    for altered in &prepared.altered {
        output.list_left_out(altered.kind, &altered.name, None, &altered.reason)?;
    }
    Ok(())
}
