//! From the sample sheet to the model: groups, blocks and covariates.

use super::options::TestOptions;
use crate::analysis::common::control::{find_control, usual_control};
use crate::analysis::common::covariates::{add_covariate, categories, listed_headings};
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::prose::{listed, names_where};
use crate::error::{Error, Result, quoted, some_of};
use crate::method::two_sided::{Design, Flaw, Nuisance};
use crate::stats::members_of;

/// Each group has a test of every gene. So many groups suggest that the column holds pairs.
const MOST_GROUPS: usize = 200;

pub struct Model {
    pub design: Design,
    /// The headings are spelled as the sheet spells them.
    pub block_heading: Option<String>,
    pub covariate_headings: Vec<String>,
}

impl Model {
    pub fn read(
        sheet: &Sheet,
        known: &KnownClasses,
        options: &TestOptions,
        samples: &[String],
    ) -> Result<Self> {
        let groups = Vec::from_iter(known.members().iter().flatten().copied());
        check_groups(&groups, known.names())?;
        let control = match &options.control {
            Some(name) => find_control(name, known.names())?,
            None => usual_control(known.names()),
        };
        let column = |heading: &str, option: &str| {
            let column = sheet.full_column(heading, option, samples)?;
            if column.heading == known.heading {
                let message = format!(
                    "the column {} holds the classes; name another in `{option}`, or in `classColumn`",
                    quoted(&column.heading)
                );
                return Err(Error::bad_option(option, message));
            }
            Ok(column)
        };
        let blocks = options.block_column.as_ref().map(|heading| column(heading, "blockColumn"));
        let blocks = blocks.transpose()?;
        let mut nuisance =
            Nuisance::of_blocks(&blocks.as_ref().map_or(vec![0; samples.len()], categories));
        let mut covariate_headings = Vec::new();
        for heading in listed_headings(&options.covariates) {
            let covariate = column(heading, "covariates")?;
            add_covariate(&covariate, samples, &mut nuisance)?;
            covariate_headings.push(covariate.heading);
        }
        let block_heading = blocks.map(|column| column.heading);
        let design = Design::new(groups, control, nuisance).map_err(|flaw| {
            let columns = listed(
                block_heading.iter().chain(&covariate_headings).map(|heading| quoted(heading)),
            );
            let option = if covariate_headings.is_empty() { "blockColumn" } else { "covariates" };
            Error::unsuitable(describe_flaw(flaw, &columns, option, known)).for_option(option)
        })?;
        Ok(Self { design, block_heading, covariate_headings })
    }
}

fn check_groups(groups: &[usize], names: &[String]) -> Result<()> {
    let sizes = members_of(groups);
    let small =
        names_where(names, |group| sizes.get(group).is_none_or(|members| members.len() < 2));
    let message = if let [only] = names {
        format!(
            "`classes` puts every sample in {}; the test needs at least two groups",
            quoted(only)
        )
    } else if !small.is_empty() {
        format!(
            "`classes` has fewer than two samples in {}; merge such a group with another, or \
             remove its sample",
            some_of(small)
        )
    } else if names.len() > MOST_GROUPS {
        format!(
            "`classes` has {} groups, past the limit of {MOST_GROUPS}; if they are pairs, name \
             their column in `blockColumn`, and that of the groups in `classColumn`",
            names.len()
        )
    } else {
        return Ok(());
    };
    Err(Error::unsuitable(message).for_option("classes"))
}

fn describe_flaw(flaw: Flaw, columns: &str, option: &str, known: &KnownClasses) -> String {
    match flaw {
        Flaw::Confounded(group) => format!(
            "the difference of the group {} from the others cannot be told from that of {columns}, \
             as when each batch or donor has only one group; leave out `{option}`, and if they \
             are donors, name that column in `replicateColumn`",
            quoted(&known.names()[group])
        ),
        Flaw::NoResiduals => format!(
            "with {columns} taken out, too few samples are left to measure the noise; correct for \
             less in `{option}`"
        ),
    }
}
