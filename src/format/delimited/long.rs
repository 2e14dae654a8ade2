//! Long tables, with a line for each gene in each sample.

use std::collections::{HashMap, HashSet};

use super::columns::Columns;
use super::families::choose_measure;
use super::layout::{Layout, no_numbers};
use super::naming::{Naming, check_field};
use super::number::Content;
use super::words::{
    Meaning, is_annotation_heading, is_design_word, is_label_heading, is_measure_heading, meaning,
    names_genes, names_samples, words,
};
use crate::error::{Error, Result};

/// No long table is wider.
const MOST_FIELDS: usize = 1000;

/// None if the table is an ordinary one.
pub fn lay_out(columns: &Columns, first_data_line: u64) -> Result<Option<Layout>> {
    let Columns { top, options, .. } = columns;
    let given = options.sample_column.map(|column| column - 1);
    let is_settled = options.first_sample_column.is_some() || options.row_labels.is_some();
    if given.is_none() && (is_settled || !columns.can_choose_samples() || top.fields > MOST_FIELDS)
    {
        return Ok(None);
    }
    given.map_or(Ok(()), |field| check_field(columns, field, "sampleColumn"))?;
    options.label_field().map_or(Ok(()), |field| check_field(columns, field, "labelColumn"))?;
    let fields = || top.corner..top.fields.min(MOST_FIELDS);
    let is_headed = |field: usize| !columns.heading(field).is_empty();
    let holds_names = |&field: &usize| {
        let heading = columns.heading(field);
        top.is_annotation(field)
            || is_headed(field) && is_label_heading(heading)
            || is_design_word(heading)
    };
    let names = Vec::from_iter(fields().filter(holds_names));
    let distinct = |field: usize| HashSet::<_>::from_iter(top.column(field)).len();
    let repeats = |field: usize| 2 * distinct(field) <= top.body.len();

    let headed = names.iter().copied().find(|&field| names_samples(columns.heading(field)));
    let others = || names.iter().copied().filter(|&field| Some(field) != given.or(headed));
    let gene = others().find(|&field| is_headed(field) && names_genes(columns.heading(field)));
    let any_gene = || given.or(headed).and_then(|_| others().max_by_key(|&field| distinct(field)));
    let Some(gene_field) = options.label_field().or(gene).or_else(any_gene) else {
        let message = "no column beside `sampleColumn` names the genes; set `labelColumn` too";
        return given.map_or(Ok(None), |_| Err(Error::bad_option("labelColumn", message)));
    };
    // Samples may be numbered, but a column of values may be headed "treatment" too.
    let could_name_samples =
        |&field: &usize| field != gene_field && (top.is_annotation(field) || repeats(gene_field));
    let crosses =
        |field: &usize| could_name_samples(field) && (repeats(*field) || repeats(gene_field));
    let best = others().filter(|field| could_name_samples(field) && repeats(*field));
    let best = best.max_by_key(|&field| (distinct(field), usize::MAX - field));
    let Some(sample_field) = given.or(headed.filter(crosses)).or(best) else { return Ok(None) };

    let holds_values = |&field: &usize| {
        ![gene_field, sample_field].contains(&field)
            && !holds_names(&field)
            && (is_headed(field) || !columns.has_header)
            && top.count(field, Content::Number) > 0
            && !is_annotation_heading(columns.heading(field), top.first.cells())
    };
    let values = Vec::from_iter(fields().filter(holds_values));
    let has_other_numbers = names.iter().any(|&field| {
        field != sample_field && is_design_word(columns.heading(field)) && !repeats(field)
    });
    let is_plain = given.is_some() || gene.is_some() && headed == Some(sample_field);
    let value_field = match values[..] {
        [] if given.is_some() => return Err(no_numbers()),
        [only] if given.is_some() || !has_other_numbers => {
            choose_measure(columns, &values, &[only])?
        }
        [_, ..] if is_plain => {
            let mut likely = values.clone();
            // Unless the genes repeat, a_counts and b_counts are two samples.
            likely.retain(|&field| {
                is_a_measure(columns, field, [gene_field, sample_field])
                    && (repeats(gene_field) || is_measure_heading(columns.heading(field)))
            });
            if likely.is_empty() && given.is_none() && options.measure.is_none() {
                return Ok(None);
            }
            choose_measure(columns, &values, &likely)?
        }
        _ => return Ok(None),
    };
    let is_guessed_text = given.or(headed) != Some(sample_field) && top.is_annotation(sample_field);
    Ok(Some(Layout {
        first_data_line,
        fields: top.fields,
        least_fields: top.fields,
        naming: Naming::by(gene_field),
        sample_field: Some(sample_field),
        value_fields: vec![value_field],
        text_fields: Vec::from_iter(is_guessed_text.then_some(sample_field)),
        sample_names: columns.has_header.then(|| vec![columns.headings[value_field].clone()]),
        warnings: columns.warnings.clone(),
        ..Layout::default()
    }))
}

/// By its heading, and by having one value for a gene in a sample. A report of peptides repeats
/// its proteins' values beside their own.
fn is_a_measure(columns: &Columns, field: usize, keys: [usize; 2]) -> bool {
    let mut seen = HashMap::new();
    let is_single = columns.top.body.iter().all(|line| {
        let cell = line.cell(field);
        *seen.entry(keys.map(|key| line.cell(key))).or_insert(cell) == cell
    });
    let meanings =
        Vec::from_iter(words(columns.heading(field)).into_iter().map(|own| meaning(&own)));
    is_single
        && meanings.contains(&Some(Meaning::Measure))
        && !meanings.contains(&Some(Meaning::Quality))
        && !meanings.contains(&Some(Meaning::Probability))
}
