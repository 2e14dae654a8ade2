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
use super::second_name::{self, SecondName};
use super::words::{
    Meaning, is_annotation_heading, is_design_word, is_label_heading, is_measure_heading, meaning,
    names_genes, names_samples, words,
};
use crate::error::{Error, Result};

/// A wider table is taken for an ordinary one, which bounds the search among its columns.
const MOST_FIELDS: usize = 1000;
/// A table this narrow with one column such as "value" is likely to be long. No more columns of the
/// design than this are tried as parts of a sample's name.
const NARROW_FIELDS: usize = 6;

/// Lays out a long table. Gives None if the table is an ordinary one.
pub fn lay_out(columns: &Columns, first_data_line: u64) -> Result<Option<Layout>> {
    let Columns { top, options, .. } = columns;
    let given = options.sample_column.map(|column| column - 1);
    let is_settled = options.first_sample_column.is_some() || options.row_labels.is_some();
    if given.is_none() && (is_settled || !columns.can_choose_samples() || top.fields > MOST_FIELDS)
    {
        return Ok(None);
    }
    given.map_or(Ok(()), |field| check_field(columns, field, "sampleColumn"))?;
    let names = Vec::from_iter(fields(columns).filter(|&field| holds_names(columns, field)));
    let Some(keys) = choose_keys(columns, &names, given)? else { return Ok(None) };
    let mut key_fields = with_design_fields(columns, &names, &keys);
    let Some(value_field) = choose_value_field(columns, &names, &keys, &key_fields)? else {
        return Ok(None);
    };
    let second_name = second_name_among(columns, &names, &key_fields);
    let mut sample_fields = key_fields.split_off(1);
    sample_fields.sort();
    let is_guessed_text =
        !keys.is_sample_given && !keys.is_sample_headed && top.is_text_column(keys.sample_field);
    Ok(Some(Layout {
        first_data_line,
        fields: top.fields,
        least_fields: top.fields,
        naming: Naming::by(keys.gene_field),
        second_name,
        sample_fields,
        is_sample_headed: keys.is_sample_headed,
        value_fields: vec![value_field],
        text_fields: Vec::from_iter(is_guessed_text.then_some(keys.sample_field)),
        sample_names: columns.has_header.then(|| vec![columns.headings[value_field].clone()]),
        warnings: columns.warnings.clone(),
        ..Layout::default()
    }))
}

/// The columns that name each line's gene and sample, and the evidence for them.
struct Keys {
    gene_field: usize,
    sample_field: usize,
    /// The column that the user or its heading offered for the samples, even if it did not suit.
    claimed_field: Option<usize>,
    is_sample_given: bool,
    is_sample_headed: bool,
    /// The user named the samples' column, or the headings show both columns.
    is_certain: bool,
    genes_repeat: bool,
    /// Whether a column of numbers may name the samples.
    takes_numbers: bool,
}

/// Chooses the genes' and the samples' columns among the `names`. `given` is the user's column of
/// samples. Gives None if the table does not seem to be long.
fn choose_keys(columns: &Columns, names: &[usize], given: Option<usize>) -> Result<Option<Keys>> {
    let Columns { top, options, .. } = columns;
    let most_varied = |fields: &mut dyn Iterator<Item = usize>| {
        fields.min_by_key(|&field| Reverse(distinct(columns, &[field])))
    };
    let is_of_samples = |&field: &usize| names_samples(columns.heading(field));
    let headed = given.or(most_varied(&mut names.iter().copied().filter(is_of_samples)));
    let claimed_field = headed;
    let others = || names.iter().copied().filter(|&field| Some(field) != claimed_field);
    let gene =
        others().find(|&at| !columns.heading(at).is_empty() && names_genes(columns.heading(at)));
    let any_gene = || headed.and_then(|_| most_varied(&mut others()));
    let Some(gene_field) = options.label_field(&columns.headings)?.or(gene).or_else(any_gene)
    else {
        let message = "no column beside `sampleColumn` names the genes; set `labelColumn` too";
        return given.map_or(Ok(None), |_| Err(Error::bad_option("labelColumn", message)));
    };

    // Samples may be numbered, but a column of values may be headed "treatment" too.
    let genes_repeat = repeats(columns, gene_field);
    let takes_numbers = genes_repeat || has_one_measure(columns);
    let is_usable = |field: usize| top.is_text_column(field) || takes_numbers;
    let crosses =
        |&field: &usize| field != gene_field && is_usable(field) && repeats(columns, field);
    let headed = headed.filter(|field| crosses(field) || genes_repeat && *field != gene_field);
    let Some(sample_field) = given.or(headed).or(most_varied(&mut others().filter(crosses))) else {
        return Ok(None);
    };
    let is_certain = given.is_some() || gene.is_some() && headed.is_some();
    let is_doubtful = |field: usize| is_design_word(columns.heading(field)) && !is_usable(field);
    if !is_certain && others().any(is_doubtful) {
        return Ok(None);
    }
    Ok(Some(Keys {
        gene_field,
        sample_field,
        claimed_field,
        is_sample_given: given.is_some(),
        is_sample_headed: headed.is_some(),
        is_certain,
        genes_repeat,
        takes_numbers,
    }))
}

/// Lists the genes' column, the samples', and the columns of the design that are part of a sample's
/// name too.
fn with_design_fields(columns: &Columns, names: &[usize], keys: &Keys) -> Vec<usize> {
    let mut chosen = vec![keys.gene_field, keys.sample_field];
    if keys.is_sample_given {
        return chosen;
    }
    let design = names
        .iter()
        .copied()
        .filter(|&field| Some(field) != keys.claimed_field && is_of_design(columns, field));
    for field in design.take(NARROW_FIELDS) {
        let more = [&chosen[..], &[field]].concat();
        let is_usable = columns.top.is_text_column(field) || keys.takes_numbers;
        let is_needed = distinct(columns, &more) > distinct(columns, &chosen);
        let is_unseen = !keys.is_sample_headed && is_design_word(columns.heading(field));
        if !chosen.contains(&field) && is_usable && (is_needed || is_unseen) {
            chosen = more;
        }
    }
    chosen
}

/// Chooses the column of values. Gives None if the numeric columns seem to be samples instead.
fn choose_value_field(
    columns: &Columns,
    names: &[usize],
    keys: &Keys,
    key_fields: &[usize],
) -> Result<Option<usize>> {
    let Columns { top, options, .. } = columns;
    let holds_values = |field: &usize| {
        !key_fields.contains(field)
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
            keys.is_certain
                && is_a_measure(columns, field, key_fields)
                && (keys.genes_repeat || is_measure_heading(columns.heading(field)))
        });
    }
    let is_asked_for = keys.is_sample_given || keys.is_certain && options.measure.is_some();
    if values.is_empty() && keys.is_sample_given {
        return Err(no_numbers());
    } else if likely.is_empty() && !is_asked_for {
        return Ok(None);
    }
    choose_measure(columns, &values, &likely).map(Some)
}

/// Only a column that changes along with the genes can name them. The first of the `key_fields` is theirs.
fn second_name_among(
    columns: &Columns,
    names: &[usize],
    key_fields: &[usize],
) -> Option<SecondName> {
    let gene_field = key_fields[0];
    let genes = distinct(columns, &[gene_field]);
    let follows_genes = |field: &usize| {
        !key_fields.contains(field)
            && distinct(columns, &[gene_field, *field]) == genes
            && 2 * distinct(columns, &[*field]) > genes
    };
    let candidates = Vec::from_iter(names.iter().copied().filter(follows_genes));
    second_name::find(&columns.top.body, |at| columns.heading(at), gene_field, &candidates)
}

fn fields(columns: &Columns) -> Range<usize> {
    columns.top.corner..columns.top.fields.min(MOST_FIELDS)
}

/// Counts the distinct combinations of cells in these columns.
fn distinct(columns: &Columns, fields: &[usize]) -> usize {
    let key = |line: &&Record| Vec::from_iter(fields.iter().map(|&at| line.cell(at).to_vec()));
    HashSet::<_>::from_iter(columns.top.body.iter().map(key)).len()
}

fn repeats(columns: &Columns, field: usize) -> bool {
    2 * distinct(columns, &[field]) <= columns.top.body.len()
}

/// Tells whether the table is narrow, and has just one column such as "value".
fn has_one_measure(columns: &Columns) -> bool {
    let measures = fields(columns).filter(|&field| is_measure_heading(columns.heading(field)));
    columns.top.fields <= NARROW_FIELDS && measures.count() == 1
}

fn holds_names(columns: &Columns, field: usize) -> bool {
    let heading = columns.heading(field);
    columns.top.is_text_column(field)
        || !heading.is_empty() && is_label_heading(heading)
        || is_design_word(heading)
        || is_of_design(columns, field) && !names_samples(heading)
}

/// Tells whether a column holds part of the design, such as a condition or a day, which may be part
/// of a sample's name.
fn is_of_design(columns: &Columns, field: usize) -> bool {
    let heading = columns.heading(field);
    let is_a_factor = || {
        !is_measure_heading(heading)
            && !is_annotation_heading(heading, columns.top.first.cells())
            && repeats(columns, field)
    };
    is_design_word(heading) || names_samples(heading) || has_one_measure(columns) && is_a_factor()
}

/// A measure is known by its heading, and by having one value for a gene in a sample. A report of
/// peptides repeats its proteins' values beside their own.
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
