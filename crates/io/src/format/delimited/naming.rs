//! Which columns name the genes, and each row's name.

use std::borrow::Cow;
use std::collections::HashSet;

use super::columns::Columns;
use super::layout::{are_identifiers, pattern, whole_number};
use super::number::{Content, content};
use super::records::Record;
use super::words::{is_blank_name, is_label_heading, names_genes};
use crate::error::{Code, Error, Result};
use crate::format::table::unguarded;
use crate::matrix::MAX_LABEL_BYTES;

/// Names are sought this far from the first column.
const NEAR_FIELDS: usize = 8;

#[derive(Default)]
pub struct Naming {
    /// The name comes from no field, from one, or from several whose cells are joined.
    pub fields: Vec<usize>,
    /// This field's ids stand in for blank names.
    pub fallback: Option<usize>,
}

impl Naming {
    pub fn by(field: usize) -> Self {
        Self { fields: vec![field], fallback: None }
    }

    pub fn name<'a>(&self, record: &'a Record) -> Result<Option<Cow<'a, str>>> {
        let text = |field: usize| record.text(field).map(unguarded).map(shortened);
        Ok(match (&self.fields[..], self.fallback) {
            ([], _) => None,
            (fields @ [_, _, ..], _) => {
                let cells = fields.iter().map(|&field| text(field));
                Some(cells.collect::<Result<Vec<_>>>()?.join(" ").trim().to_owned().into())
            }
            (&[field], Some(id))
                if is_blank_name(record.cell(field)) && !is_blank_name(record.cell(id)) =>
            {
                Some(text(id)?.into())
            }
            (&[field], _) => Some(text(field)?.into()),
        })
    }
}

/// A group of proteins may list thousands of members. The first ones name it.
fn shortened(name: &str) -> &str {
    if name.len() <= MAX_LABEL_BYTES || name.contains('\n') {
        return name;
    }
    memchr::memrchr(b';', &name.as_bytes()[..MAX_LABEL_BYTES]).map_or(name, |end| &name[..end])
}

pub fn choose(columns: &Columns) -> Result<Naming> {
    let Columns { top, options, .. } = columns;
    if let Some(field) = options.label_field(&columns.headings)? {
        return Ok(Naming { fields: vec![field], fallback: ids_beside(columns, field) });
    }
    let first = match (options.row_labels, options.first_sample_field()) {
        (Some(labelled), _) => labelled.then_some(top.corner),
        (None, Some(first)) => (top.corner < first).then(|| field_past_row_numbers(columns)),
        (None, None) => first_names(columns)?,
    };
    let Some(first) = first else { return Ok(Naming::default()) };
    let fields = fields_past_category(columns, first).unwrap_or(vec![first]);
    Ok(Naming { fallback: ids_beside(columns, fields[0]), fields })
}

pub fn check_field(columns: &Columns, field: usize, option: &str) -> Result<()> {
    let fields = columns.top.fields;
    if field >= fields {
        let message = format!("`{option}` is past the table's {fields} columns");
        return Err(Error::bad_option(option, message));
    }
    Ok(())
}

fn near(columns: &Columns, first: usize) -> std::ops::Range<usize> {
    first + 1..columns.top.fields.min(first + NEAR_FIELDS)
}

fn ids_beside(columns: &Columns, names: usize) -> Option<usize> {
    let holds_ids = |&field: &usize| {
        let heading = columns.heading(field);
        field != names && !heading.is_empty() && is_label_heading(heading)
    };
    (0..near(columns, names).end).find(holds_ids).filter(|_| !columns.options.genes_are_columns)
}

/// If `first` only sorts the rows into kinds, finds the columns that tell them apart.
/// Genes' names may repeat, as they do for probes.
fn fields_past_category(columns: &Columns, first: usize) -> Option<Vec<usize>> {
    let top = &columns.top;
    let tell_apart = |fields: &[usize]| {
        let named = top.body.iter().filter(|line| !is_blank_name(line.cell(first)));
        let names = Vec::from_iter(
            named.map(|line| Vec::from_iter(fields.iter().map(|&field| line.cell(field)))),
        );
        HashSet::<_>::from_iter(&names).len() * 10 >= names.len() * 9
    };
    let is_category = top.is_text_column(first) && !names_genes(columns.heading(first));
    if !columns.has_header || !is_category || tell_apart(&[first]) {
        return None;
    }
    let is_headed = |&field: &usize| names_genes(columns.heading(field));
    let are_names = |&field: &usize| {
        let heading = columns.heading(field);
        top.is_text_column(field) || !heading.is_empty() && is_label_heading(heading)
    };
    let mut others = Vec::from_iter(near(columns, first).filter(are_names));
    others.sort_by_key(|field| !is_headed(field));
    let alone = others.iter().map(|&field| vec![field]);
    let joined = others.iter().map(|&field| vec![first, field]);
    // Indels are sorted by lengths too, of which the last is open, as in "5+".
    let is_open = |cell: &[u8]| cell.strip_suffix(b"+").and_then(whole_number).is_some();
    let sorts = |&field: &usize| top.is_text_column(field) || top.column(field).any(is_open);
    let all = std::iter::once(first).chain(near(columns, first).take_while(sorts)).collect();
    alone.chain(joined).chain([all]).find(|fields| tell_apart(fields))
}

fn first_names(columns: &Columns) -> Result<Option<usize>> {
    let (top, heading) = (&columns.top, columns.heading(columns.top.corner));
    let [texts, numbers] = [Content::Text, Content::Number].map(|c| top.count(top.corner, c));
    if texts > 0 && texts >= numbers || columns.has_header && is_label_heading(heading) {
        return Ok(Some(field_past_row_numbers(columns)));
    }
    let ids = top.column(top.corner).filter(|cell| content(cell) == Content::Number);
    let ids: Vec<&[u8]> = ids.collect();
    let names = || top.first.cells().skip(top.corner + 1);
    let odd_heading = columns.has_header && !names().any(|name| pattern(name) == pattern(heading));
    let ascending = ids.len() >= 10 && ids.is_sorted_by_key(|cell| whole_number(cell));
    // Several probes may share a gene's id.
    let varied = ids.iter().collect::<HashSet<_>>().len() * 3 > ids.len();
    let whole = varied && ids.iter().all(|cell| whole_number(cell).is_some());
    let distinct = are_identifiers(ids.into_iter());
    if odd_heading && distinct || whole && (ascending || top.has_fractions()) {
        let message = format!(
            "{} could hold gene ids or a sample's values; set `rowLabels` to true or false",
            columns.describe(top.corner)
        );
        return Err(Error::new(Code::AmbiguousFile, message).for_option("rowLabels"));
    }
    Ok((top.corner..top.fields).find(|&field| top.is_text_column(field)))
}

/// R and pandas write their row numbers before a column of names.
fn field_past_row_numbers(columns: &Columns) -> usize {
    let (top, corner) = (&columns.top, columns.top.corner);
    let heading = columns.heading(corner + 1);
    let is_headed = !heading.is_empty() && is_label_heading(heading);
    let is_text = top.is_text_column(corner + 1);
    let is_unheaded = columns.has_header && columns.heading(corner).is_empty();
    let counts_from =
        |start: u64| top.column(corner).map(whole_number).zip(start..).all(|(a, b)| a == Some(b));
    let counts_rows = (is_headed || is_text) && (0..=1).any(counts_from);
    // Filtering leaves gaps in the numbers.
    let counted_rows = is_headed && is_text && are_identifiers(top.column(corner));
    corner + usize::from(is_unheaded && (counts_rows || counted_rows))
}
