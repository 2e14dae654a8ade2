//! Columns of the sample sheet that a model is adjusted for.

use nalgebra::DVector;

use crate::error::{Error, Result, quoted};
use crate::matrix::Column;
use crate::method::two_sided::Nuisance;
use crate::stats::members_of;

/// Gives the headings that the option `covariates` lists.
pub fn listed_headings(option: &Option<String>) -> impl Iterator<Item = &str> {
    option.iter().flat_map(|list| list.split(',')).filter(|heading| !heading.trim().is_empty())
}

/// Gives each sample's group in a column with no empty cell.
pub fn categories(column: &Column) -> Vec<usize> {
    column.groups().sorted().members.into_iter().flatten().collect()
}

/// A measure gets a slope. Words and numbered batches get a level each.
pub fn add_covariate(column: &Column, samples: &[String], nuisance: &mut Nuisance) -> Result<()> {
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
