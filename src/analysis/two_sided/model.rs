//! From the sample sheet to the model: groups, blocks and covariates.

use nalgebra::DVector;

use super::options::TestOptions;
use crate::analysis::common::control::{find_control, usual_control};
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::prose::{listed, names_where};
use crate::error::{Error, Result, quoted, some_of};
use crate::matrix::Column;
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
        let headings = options.covariates.iter().flat_map(|list| list.split(','));
        for heading in headings.filter(|heading| !heading.trim().is_empty()) {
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

/// Gives each sample's group in a column with no empty cell.
pub fn categories(column: &Column) -> Vec<usize> {
    column.groups().sorted().members.into_iter().flatten().collect()
}

/// A measure gets a slope. Words and numbered batches get a level each.
fn add_covariate(column: &Column, samples: &[String], nuisance: &mut Nuisance) -> Result<()> {
    let refuse = |problem: String| {
        let message =
            format!("the column {} of the sample sheet {problem}", quoted(&column.heading));
        Err(Error::unsuitable(message).for_option("covariates"))
    };
    let numbers = column.numbers();
    let worded = Vec::from_iter((0..samples.len()).filter(|&sample| numbers[sample].is_nan()));
    let before = nuisance.dimension();
    if column.is_measure() {
        let values = DVector::from_vec(numbers);
        // A date or a count of reads may vary little for its size.
        let values = values.unscale(values.amax().max(f64::MIN_POSITIVE));
        nuisance.add_covariate(values.add_scalar(-values[0]));
    } else if !worded.is_empty() && 2 * worded.len() < samples.len() {
        let (sample, cell) = (&samples[worded[0]], column.text(worded[0]));
        let [sample, cell] = [sample, &cell.unwrap_or_default()].map(|text| quoted(text));
        return refuse(format!("holds numbers, but {cell} for {sample}; write a number there"));
    } else {
        for members in members_of(&categories(column)) {
            let indicator = |sample, _| f64::from(members.binary_search(&sample).is_ok());
            nuisance.add_covariate(DVector::from_fn(samples.len(), indicator));
        }
    }
    if nuisance.dimension() > before {
        return Ok(());
    }
    refuse(
        "does not vary, or only as the blocks and the other covariates do; leave it out of \
         `covariates`"
            .to_owned(),
    )
}

fn describe_flaw(flaw: Flaw, columns: &str, option: &str, known: &KnownClasses) -> String {
    match flaw {
        Flaw::Confounded(group) => format!(
            "the difference of the group {} from the others cannot be told from that of {columns}, \
             as when each batch or donor has only one group; leave out `{option}`, and give one \
             sample for each donor if they are donors",
            quoted(&known.names()[group])
        ),
        Flaw::NoResiduals => format!(
            "with {columns} taken out, too few samples are left to measure the noise; correct for \
             less in `{option}`"
        ),
    }
}
