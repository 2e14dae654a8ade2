//! The column of the sample sheet that `batchColumn` names.

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet_column::numbered;
use crate::error::{Error, Result, quoted, some_of};
use crate::preprocess::{Batches, PrepareOptions};

/// Samples with no batch are taken as one more.
pub fn read(
    heading: &str,
    known: Option<&KnownClasses>,
    preparing: &PrepareOptions,
) -> Result<Batches> {
    let refuse = |message: &str| Error::bad_option("batchColumn", message);
    if !preparing.is_automatic {
        return Err(refuse(
            "`batchColumn` is part of the automatic preparation; leave out `prepare` and the other \
             steps of preprocessing",
        ));
    }
    let known = known.ok_or_else(|| {
        refuse("`batchColumn` names a column of a sample sheet; give that as `classes`")
    })?;
    let is_named = |own: &str| own.eq_ignore_ascii_case(heading.trim());
    let (heading, members) = match known.others.iter().find(|column| is_named(&column.heading)) {
        Some(column) => (column.heading.as_str(), numbered(&column.cells)),
        // A sheet may hold nothing but the batches.
        None if is_named(known.heading()) => (known.heading(), known.members().to_vec()),
        None => {
            let others = known.others.iter().map(|column| column.heading.as_str());
            return Err(refuse(&format!(
                "`classes` has no column {}; set `batchColumn` to one of {}",
                quoted(heading),
                some_of(others.chain([known.heading()]))
            )));
        }
    };
    let count = members.iter().flatten().max().map_or(0, |last| last + 1);
    if 2 * count > members.len() {
        return Err(refuse(&format!(
            "the column {} has {count} batches for {} samples, so taking them out would leave \
             nothing to compare; set `batchColumn` to a column whose batches have several samples",
            quoted(heading),
            members.len()
        )));
    }
    let members = members.into_iter().map(|batch| batch.unwrap_or(count)).collect();
    Ok(Batches { heading: heading.to_owned(), members })
}
