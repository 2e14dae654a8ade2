//! The column of the sample sheet that `batchColumn` names.

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, quoted, some_of};
use crate::preprocess::{BatchColumn, PrepareOptions};
use crate::stats::Agreement;

pub fn read(
    heading: &str,
    sheet: &Sheet,
    preparing: &PrepareOptions,
    samples: &[String],
) -> Result<BatchColumn> {
    let refuse = |message: &str| Error::bad_option("batchColumn", message);
    if !preparing.is_automatic {
        return Err(refuse(
            "`batchColumn` is part of the automatic preparation; leave out `prepare` and the other \
             steps of preprocessing",
        ));
    }
    let column = sheet.column(heading, "batchColumn")?;
    let groups = column.groups().sorted();
    let (heading, sizes, members) = (column.heading, groups.sizes(), groups.members);
    // Taking out a batch of one would leave nothing of its sample.
    let alone = names_where(samples, |j| members[j].is_none_or(|batch| sizes[batch] < 2));
    if !alone.is_empty() {
        return Err(refuse(&format!(
            "the column {} gives no batch, or a batch of its own, to {}; put each sample in a \
             batch with others, or take it out of the matrix",
            quoted(&heading),
            some_of(alone)
        )));
    }
    Ok(BatchColumn { heading, members: members.into_iter().flatten().collect() })
}

/// A warning if no batch has two of the known classes, since their differences then go with it.
pub fn confounding(batches: &BatchColumn, known: &KnownClasses) -> Option<String> {
    let pairs = batches.members.iter().zip(known.members());
    let agreement = Agreement::of(pairs.filter_map(|(&batch, &class)| Some((batch, class?))));
    let is_confounded = known.names().len() > 1 && agreement.in_majority == agreement.samples;
    (is_confounded && batches.heading != known.heading).then(|| format!(
        "Each batch of {} holds only one of the known classes, so taking the batches out has also \
         taken out the differences between those. No method can tell the two apart here.",
        quoted(&batches.heading)
    ))
}
