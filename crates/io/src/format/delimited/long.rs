//! Long tables, with a line for each gene in each sample.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::columns::Columns;
use super::families::choose_measure;
use super::layout::{Layout, no_numbers};
use super::naming::{Naming, check_field};
use super::number::Content;
use super::records::Record;
use super::words::{
    Meaning, is_annotation_heading, is_design_word, is_label_heading, is_measure_heading, meaning,
    names_genes, names_samples, words,
};
use crate::error::{Error, Result};

/// No long table is wider.
const MOST_FIELDS: usize = 1000;
const NARROW_FIELDS: usize = 6;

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
    let names = Vec::from_iter(fields(columns).filter(|&field| holds_names(columns, field)));
    let most_varied = |fields: &mut dyn Iterator<Item = usize>| {
        fields.min_by_key(|&field| Reverse(distinct(columns, &[field])))
    };
    let is_of_samples = |&field: &usize| names_samples(columns.heading(field));
    let headed = given.or(most_varied(&mut names.iter().copied().filter(is_of_samples)));
    let others = || names.iter().copied().filter(|&field| Some(field) != headed);
    let gene =
        others().find(|&at| !columns.heading(at).is_empty() && names_genes(columns.heading(at)));
    let any_gene = || headed.and_then(|_| most_varied(&mut others()));
    let Some(gene_field) = options.label_field().or(gene).or_else(any_gene) else {
        let message = "no column beside `sampleColumn` names the genes; set `labelColumn` too";
        return given.map_or(Ok(None), |_| Err(Error::bad_option("labelColumn", message)));
    };

    // Samples may be numbered, but a column of values may be headed "treatment" too.
    let genes_repeat = repeats(columns, gene_field);
    let takes_numbers = genes_repeat || has_one_measure(columns);
    let is_usable = |field: usize| top.is_annotation(field) || takes_numbers;
    let crosses =
        |&field: &usize| field != gene_field && is_usable(field) && repeats(columns, field);
    let headed = headed.filter(|field| crosses(field) || genes_repeat && *field != gene_field);
    let Some(sample_field) = given.or(headed).or(most_varied(&mut others().filter(crosses))) else {
        return Ok(None);
    };
    let is_plain = given.is_some() || gene.is_some() && headed.is_some();
    let is_doubtful = |field: usize| is_design_word(columns.heading(field)) && !is_usable(field);
    if !is_plain && others().any(is_doubtful) {
        return Ok(None);
    }
    let mut keys = vec![gene_field, sample_field];
    let design = others().filter(|&field| given.is_none() && is_of_design(columns, field));
    for field in design.take(NARROW_FIELDS) {
        let more = [&keys[..], &[field]].concat();
        let is_needed = distinct(columns, &more) > distinct(columns, &keys);
        let is_unseen = headed.is_none() && is_design_word(columns.heading(field));
        if !keys.contains(&field) && is_usable(field) && (is_needed || is_unseen) {
            keys = more;
        }
    }

    let holds_values = |field: &usize| {
        !keys.contains(field)
            && !names.contains(field)
            && (!columns.heading(*field).is_empty() || !columns.has_header)
            && top.count(*field, Content::Number) > 0
            && !is_annotation_heading(columns.heading(*field), top.first.cells())
    };
    let values = Vec::from_iter(fields(columns).filter(holds_values));
    let mut likely = values.clone();
    if values.len() > 1 {
        // Unless the genes repeat, a_counts and b_counts are two samples.
        likely.retain(|&field| {
            is_plain
                && is_a_measure(columns, field, &keys)
                && (genes_repeat || is_measure_heading(columns.heading(field)))
        });
    }
    let is_asked_for = given.is_some() || is_plain && options.measure.is_some();
    if values.is_empty() && given.is_some() {
        return Err(no_numbers());
    } else if likely.is_empty() && !is_asked_for {
        return Ok(None);
    }
    let value_field = choose_measure(columns, &values, &likely)?;
    let mut sample_fields = keys.split_off(1);
    sample_fields.sort();
    let is_guessed_text = given.or(headed).is_none() && top.is_annotation(sample_field);
    Ok(Some(Layout {
        first_data_line,
        fields: top.fields,
        least_fields: top.fields,
        naming: Naming::by(gene_field),
        sample_fields,
        value_fields: vec![value_field],
        text_fields: Vec::from_iter(is_guessed_text.then_some(sample_field)),
        sample_names: columns.has_header.then(|| vec![columns.headings[value_field].clone()]),
        warnings: columns.warnings.clone(),
        ..Layout::default()
    }))
}

fn fields(columns: &Columns) -> Range<usize> {
    columns.top.corner..columns.top.fields.min(MOST_FIELDS)
}

/// How many different things these columns say together.
fn distinct(columns: &Columns, fields: &[usize]) -> usize {
    let key = |line: &&Record| Vec::from_iter(fields.iter().map(|&at| line.cell(at).to_vec()));
    HashSet::<_>::from_iter(columns.top.body.iter().map(key)).len()
}

fn repeats(columns: &Columns, field: usize) -> bool {
    2 * distinct(columns, &[field]) <= columns.top.body.len()
}

/// A narrow table with a column such as "value".
fn has_one_measure(columns: &Columns) -> bool {
    let measures = fields(columns).filter(|&field| is_measure_heading(columns.heading(field)));
    columns.top.fields <= NARROW_FIELDS && measures.count() == 1
}

fn holds_names(columns: &Columns, field: usize) -> bool {
    let heading = columns.heading(field);
    columns.top.is_annotation(field)
        || !heading.is_empty() && is_label_heading(heading)
        || is_design_word(heading)
        || is_of_design(columns, field) && !names_samples(heading)
}

/// Such as a condition or a day, which may be part of a sample's name.
fn is_of_design(columns: &Columns, field: usize) -> bool {
    let heading = columns.heading(field);
    let is_a_factor = || {
        !is_measure_heading(heading)
            && !is_annotation_heading(heading, columns.top.first.cells())
            && repeats(columns, field)
    };
    is_design_word(heading) || names_samples(heading) || has_one_measure(columns) && is_a_factor()
}

/// By its heading, and by having one value for a gene in a sample. A report of peptides repeats
/// its proteins' values beside their own.
fn is_a_measure(columns: &Columns, field: usize, keys: &[usize]) -> bool {
    let mut seen = HashMap::new();
    let is_single = columns.top.body.iter().all(|line| {
        let cell = line.cell(field);
        *seen.entry(Vec::from_iter(keys.iter().map(|&key| line.cell(key)))).or_insert(cell) == cell
    });
    let meanings =
        Vec::from_iter(words(columns.heading(field)).into_iter().map(|word| meaning(&word)));
    is_single
        && meanings.contains(&Some(Meaning::Measure))
        && !meanings.contains(&Some(Meaning::Quality))
        && !meanings.contains(&Some(Meaning::Probability))
}
