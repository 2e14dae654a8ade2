//! The roles of the sample sheet's columns: the cells' types, batches, conditions and samples.

use super::ProgramsOptions;
use crate::analysis::common::batches::read_batches;
use crate::analysis::common::control::{find_control, usual_control};
use crate::analysis::common::sheet::{Sheet, can_be_classes};
use crate::error::{Error, Result, quoted};
use crate::matrix::{Column, Groups};

/// A column with one of these headings says which sample or donor a cell is from. The first that the
/// sheet has is taken.
const SAMPLE_HEADINGS: &str =
    "donor donor_id patient patient_id individual subject replicate sample sample_id orig.ident";
/// Nor does a column with one of these hold types of cell.
const DESIGN_HEADINGS: &str = "batch condition treatment";
/// Where the classes are not plain, the first of these that the sheet has holds the types.
const TYPE_HEADINGS: &str = "cell_type celltype type cluster";
/// More groups than this are samples or a measure, and no conditions.
const MOST_CONDITIONS: usize = 50;

pub struct Columns {
    pub batches: Option<Column>,
    pub conditions: Option<Conditions>,
}

pub struct Conditions {
    pub heading: String,
    pub groups: Groups,
    pub control: usize,
    /// Without it, each condition is one sample.
    pub replicates: Option<Column>,
}

impl Columns {
    /// It also makes the types of cell the `sheet`'s classes.
    pub fn read(sheet: &mut Sheet, options: &ProgramsOptions, cells: &[String]) -> Result<Self> {
        let batches = options
            .batch_column
            .as_ref()
            .map(|heading| read_batches(sheet, heading, cells))
            .transpose()?;
        let conditions = options
            .condition_column
            .as_ref()
            .map(|heading| Conditions::read(sheet, heading, options));
        let conditions = conditions.transpose()?;
        for (name, value) in
            [("control", &options.control), ("replicateColumn", &options.replicate_column)]
        {
            if value.is_some() && conditions.is_none() {
                let message = format!(
                    "`{name}` serves a comparison of conditions; set `conditionColumn` too"
                );
                return Err(Error::bad_option(name, message));
            }
        }
        if let Some((batches, conditions)) = batches.as_ref().zip(conditions.as_ref())
            && batches.heading == conditions.heading
        {
            let message = format!(
                "taking {} out as a batch would leave nothing to compare; give it as `batchColumn` or as `conditionColumn`, not as both",
                quoted(&batches.heading)
            );
            return Err(Error::bad_option("conditionColumn", message));
        }
        if options.classes.column.is_none() {
            choose_types(sheet, options);
        }
        Ok(Self { batches, conditions })
    }

    /// Says whether no batch has two conditions, so that their differences go with the batches.
    pub fn are_confounded(&self) -> bool {
        let Some((batches, conditions)) = self.batches.as_ref().zip(self.conditions.as_ref())
        else {
            return false;
        };
        batches.groups().is_nested_in(&conditions.groups)
    }
}

fn choose_types(sheet: &mut Sheet, options: &ProgramsOptions) {
    let named = [&options.batch_column, &options.condition_column, &options.replicate_column];
    let is_of_design = |heading: &str| {
        let usual = [SAMPLE_HEADINGS, DESIGN_HEADINGS].into_iter().flat_map(|list| list.split(' '));
        let mut of_design = named.into_iter().flatten().map(String::as_str).chain(usual);
        of_design.any(|other| other.eq_ignore_ascii_case(heading))
    };
    if sheet.classes.as_ref().is_some_and(|classes| !is_of_design(&classes.heading)) {
        return;
    }
    sheet.demote_classes();
    let headings = TYPE_HEADINGS.split(' ').filter(|heading| !is_of_design(heading));
    let mut columns = headings.filter_map(|heading| sheet.column(heading, "classColumn").ok());
    if let Some(types) = columns.find(can_be_classes) {
        sheet.take_as_classes(types);
    }
}

impl Conditions {
    fn read(sheet: &Sheet, heading: &str, options: &ProgramsOptions) -> Result<Self> {
        let column = sheet.column(heading, "conditionColumn")?;
        let groups = column.groups();
        if !(2..=MOST_CONDITIONS).contains(&groups.names.len()) {
            let message = format!(
                "the column {} has {} different values; `conditionColumn` needs from 2 to {MOST_CONDITIONS}",
                quoted(&column.heading),
                groups.names.len()
            );
            return Err(Error::bad_option("conditionColumn", message));
        }
        let control = match &options.control {
            Some(name) => find_control(name, &groups.names)?,
            None => usual_control(&groups.names),
        };
        let usual = SAMPLE_HEADINGS.split(' ').chain(options.batch_column.as_deref());
        let replicates = match &options.replicate_column {
            Some(heading) => Some(sheet.column(heading, "replicateColumn")?),
            None => usual
                .filter_map(|heading| sheet.column(heading, "replicateColumn").ok())
                .find(|column| column.groups().names.len() > 1),
        };
        Ok(Self { heading: column.heading, groups, control, replicates })
    }
}
