//! Tells a table's columns apart: the genes' names, the samples, and what is neither.

use std::collections::HashSet;

use super::layout::{
    Layout, Top, are_identifiers, no_numbers, pattern, whole_number, wrong_length,
};
use super::number::{Content, content, value};
use super::words::{is_annotation_heading, is_label_heading, is_total_heading};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::options::ReadOptions;
use crate::format::table::unguarded;

/// `top.body` is all the data.
struct Columns<'a> {
    top: Top<'a>,
    header: bool,
    /// 1 if the header lacks its corner.
    shift: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Labels,
    Sample,
    Blank,
    /// Known by its heading or its place.
    Annotation,
    Text,
}

pub fn lay_out(
    mut top: Top,
    header: bool,
    options: &ReadOptions,
    mut warnings: Vec<String>,
) -> Result<Layout> {
    let (first, fields) = (top.first, top.fields);
    let shift = usize::from(header && top.lacks_corner());
    let corner = first.cell(top.corner);
    let names_the_corner =
        shift == 1 && !corner.is_empty() && is_label_heading(corner) && !top.is_annotation(1);
    if header && (names_the_corner || first.len() + shift < fields || first.used_len() > fields) {
        return Err(wrong_length(first, fields));
    }
    if !header {
        top.body.insert(0, first);
    }
    let columns = Columns { top, header, shift };
    let roles = columns.roles(options)?;
    let with = |wanted: &[Role]| -> Vec<usize> {
        (0..fields).filter(|&field| wanted.contains(&roles[field])).collect()
    };
    let (value_fields, set_aside) = (with(&[Role::Sample]), with(&[Role::Annotation, Role::Text]));
    if value_fields.is_empty() {
        return Err(no_numbers());
    }
    if !set_aside.is_empty() {
        let name = |&field: &usize| match columns.heading(field) {
            b"" => format!("column {}", field + 1),
            heading => String::from_utf8_lossy(heading).into_owned(),
        };
        let count = counted(set_aside.len(), "column");
        let names = some_of(set_aside.iter().map(name));
        warnings.push(format!("Set aside {count} with no sample's values: {names}."));
    }
    if header && with(&[Role::Labels]).is_empty() && options.row_labels.is_none() {
        let column = columns.describe(value_fields[0]);
        warnings.push(format!(
            "The genes have no names, as {column} was read as a sample; set `rowLabels` to true if \
             it names them."
        ));
    }
    let sample_names = header.then(|| value_fields.iter().map(|&f| columns.name(f)).collect());
    Ok(Layout {
        format: None,
        annotations: 0,
        declared_rows: None,
        first_data_line: first.line + u64::from(header),
        fields,
        label_field: with(&[Role::Labels]).pop(),
        sample_names: Option::<Result<_>>::transpose(sample_names)?,
        value_fields,
        blank_fields: with(&[Role::Blank]),
        text_fields: with(&[Role::Text]),
        warnings,
    })
}

pub fn unnamed(line: u64, field: usize) -> Error {
    let column = field as u64 + 1;
    let message = format!(
        "line {line}, column {column} is empty above a sample's values; name the sample, or move \
         the names if they have slipped"
    );
    Error::bad_file(message).at_cell(line, column)
}

impl<'a> Columns<'a> {
    fn heading(&self, field: usize) -> &'a [u8] {
        let field = field.checked_sub(self.shift).filter(|_| self.header);
        field.map_or(b"", |field| self.top.first.cell(field))
    }

    fn name(&self, field: usize) -> Result<String> {
        let name = unguarded(self.top.first.text(field.saturating_sub(self.shift))?);
        if name.is_empty() {
            return Err(unnamed(self.top.first.line, field));
        }
        Ok(name.to_owned())
    }

    fn roles(&self, options: &ReadOptions) -> Result<Vec<Role>> {
        let top = &self.top;
        let first_sample = options.first_sample_field();
        let chosen = options.label_field();
        if chosen.is_some_and(|field| field >= top.fields) {
            return Err(Error::bad_option(
                "labelColumn",
                format!("`labelColumn` is past the table's {} columns", top.fields),
            ));
        }
        let labels = match (options.row_labels, first_sample) {
            _ if chosen.is_some() => chosen,
            (Some(labelled), _) => labelled.then_some(top.corner),
            (None, Some(first)) => (top.corner < first).then(|| self.past_row_numbers()),
            (None, None) => self.label_field()?,
        };
        let role = |field: usize| {
            let heading = self.heading(field);
            let is_blank = || heading.is_empty() && top.column(field).all(<[u8]>::is_empty);
            if Some(field) == labels {
                Role::Labels
            } else if field < top.corner || self.header && is_blank() {
                Role::Blank
            } else if first_sample.map_or_else(
                || {
                    field == top.corner && labels.is_some() && self.header && heading.is_empty()
                        || field == top.corner && chosen.is_some() && is_label_heading(heading)
                        || is_annotation_heading(heading, top.first.cells())
                },
                |first| field < first,
            ) {
                Role::Annotation
            } else if top.is_annotation(field) && labels.is_some() {
                Role::Text
            } else {
                Role::Sample
            }
        };
        let mut roles: Vec<Role> = (0..top.fields).map(role).collect();
        for field in (0..top.fields).filter(|&field| is_total_heading(self.heading(field))) {
            if roles[field] == Role::Sample && self.sums_up(field, &roles) {
                roles[field] = Role::Annotation;
            }
        }
        if first_sample.is_none() {
            self.check_samples_are_together(&roles)?;
        }
        Ok(roles)
    }

    fn label_field(&self) -> Result<Option<usize>> {
        let (top, heading) = (&self.top, self.heading(self.top.corner));
        let [texts, numbers] = [Content::Text, Content::Number].map(|c| top.count(top.corner, c));
        if texts > 0 && texts >= numbers || self.header && is_label_heading(heading) {
            return Ok(Some(self.past_row_numbers()));
        }
        let ids = top.column(top.corner).filter(|cell| content(cell) == Content::Number);
        let ids: Vec<&[u8]> = ids.collect();
        let names = || top.first.cells().skip(top.corner + 1);
        let odd_heading = self.header && !names().any(|name| pattern(name) == pattern(heading));
        let ascending = ids.len() >= 10 && ids.is_sorted_by_key(|cell| whole_number(cell));
        // Several probes may share a gene's id.
        let varied = ids.iter().collect::<HashSet<_>>().len() * 3 > ids.len();
        let whole = varied && ids.iter().all(|cell| whole_number(cell).is_some());
        let distinct = are_identifiers(ids.into_iter());
        if odd_heading && distinct || whole && (ascending || top.has_fractions()) {
            let message = format!(
                "{} could hold gene ids or a sample's values; set `rowLabels` to true or false",
                self.describe(top.corner)
            );
            return Err(Error::new(Code::AmbiguousFile, message).for_option("rowLabels"));
        }
        Ok((top.corner..top.fields).find(|&field| top.is_annotation(field)))
    }

    /// R and pandas write their row numbers before a column of names.
    fn past_row_numbers(&self) -> usize {
        let next = self.top.corner + 1;
        let heading = self.heading(next);
        let is_headed = !heading.is_empty() && is_label_heading(heading);
        // Filtering leaves gaps in the numbers.
        let numbers = || {
            self.heading(self.top.corner).is_empty()
                && are_identifiers(self.top.column(self.top.corner))
        };
        let is_text = self.top.is_annotation(next);
        self.top.corner
            + usize::from(
                (is_headed || is_text) && self.counts_rows() || is_headed && is_text && numbers(),
            )
    }

    fn counts_rows(&self) -> bool {
        let counts_from = |start: u64| {
            self.top
                .column(self.top.corner)
                .map(whole_number)
                .zip(start..)
                .all(|(a, b)| a == Some(b))
        };
        self.header && self.heading(self.top.corner).is_empty() && (0..=1).any(counts_from)
    }

    /// Whether it is the sum or the mean of the samples. Total RNA can be a sample too.
    fn sums_up(&self, field: usize, roles: &[Role]) -> bool {
        let is_other =
            |&other: &usize| roles[other] == Role::Sample && !is_total_heading(self.heading(other));
        let others: Vec<usize> = (0..roles.len()).filter(is_other).collect();
        let agrees = |line: &&&super::records::Record| {
            let values: Vec<f32> = others.iter().filter_map(|&at| value(line.cell(at))).collect();
            let (sum, given) = (values.iter().sum::<f32>(), value(line.cell(field)).unwrap_or(0.0));
            let is_near = |own: f32| (own - given).abs() <= 0.01 * given.abs() + 0.005;
            is_near(sum) || is_near(sum / values.len() as f32)
        };
        self.top.body.iter().filter(agrees).count() * 10 >= self.top.body.len() * 9
    }

    /// Numbers between the names and a column of text most likely describe the gene too.
    fn check_samples_are_together(&self, roles: &[Role]) -> Result<()> {
        let is_sample = |role: &Role| *role == Role::Sample;
        let Some((first, last)) =
            roles.iter().position(is_sample).zip(roles.iter().rposition(is_sample))
        else {
            return Ok(());
        };
        // Arrays have a detection call, such as P or A, after each sample.
        let is_calls = |field: usize| self.top.column(field).all(|cell| cell.len() <= 1);
        let Some(text) = (first..last).rfind(|&at| roles[at] == Role::Text && !is_calls(at)) else {
            return Ok(());
        };
        let message = format!(
            "{} holds numbers, but stands before the text of {}; set `firstSampleColumn` to {} if \
             it is a sample, or to {} if not",
            self.describe(first),
            self.describe(text),
            first + 1,
            text + 2,
        );
        Err(Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn"))
    }

    fn describe(&self, field: usize) -> String {
        match self.heading(field) {
            b"" => format!("column {}", field + 1),
            name => format!("column {} ({})", field + 1, quoted(&String::from_utf8_lossy(name))),
        }
    }
}
