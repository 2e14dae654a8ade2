//! Tells a table's columns apart: the genes' names, the samples, and what is neither.

use super::layout::{Layout, Top, no_numbers, wrong_length};
use super::naming::Naming;
use super::number::{Content, content, value};
use super::records::Record;
use super::words::{
    is_annotation_heading, is_design_word, is_id_heading, is_label_heading, is_probability_heading,
    is_total_heading,
};
use super::{families, header_lines, long, naming, second_name};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::options::ReadOptions;
use crate::format::selection::chosen_samples;
use crate::format::table::unguarded;

/// A table's columns, whose roles are being decided. `top.body` holds only lines of data.
pub struct Columns<'a> {
    pub top: Top<'a>,
    pub options: &'a ReadOptions,
    pub has_header: bool,
    /// There is a heading for each field, which is empty if the table has no header.
    pub headings: Vec<String>,
    pub naming: Naming,
    pub roles: Vec<Role>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Labels,
    Sample,
    Blank,
    /// The column describes the genes, as its heading, its place or its form shows.
    Annotation,
    Text,
    /// The column is left out on request, or with a warning of its own.
    Unwanted,
}

type ColumnRule = (fn(&Columns, usize) -> bool, Role);

/// The first rule that fits a column gives its role. One that none fits is a sample.
const COLUMN_RULES: [ColumnRule; 9] = [
    (names_the_genes, Role::Labels),
    (is_blank, Role::Blank),
    (is_named_by_the_user, Role::Sample),
    (stands_before_the_samples, Role::Annotation),
    (is_headed_as_no_sample, Role::Annotation),
    (holds_probabilities, Role::Annotation),
    (holds_lists, Role::Annotation),
    (holds_flags, Role::Annotation),
    (holds_text, Role::Text),
];

/// After the rules for single columns, each of these looks at all the samples together.
const TABLE_RULES: [fn(&mut Columns) -> Result<()>; 6] = [
    set_aside_totals,
    keep_chosen_samples,
    families::keep_one_family,
    families::set_aside_bare_measures,
    families::keep_one_measure,
    check_samples_are_together,
];

/// STAR writes no header, so its columns get the headings of the Genomic Data Commons.
const STAR_HEADINGS: [&str; 4] = ["gene", "unstranded", "stranded_first", "stranded_second"];

pub fn lay_out<'a>(
    mut top: Top<'a>,
    has_header: bool,
    options: &'a ReadOptions,
    mut warnings: Vec<String>,
) -> Result<Layout> {
    let (first, fields) = (top.first, top.fields);
    let is_star = !has_header && first.cell(0) == b"N_unmapped" && fields == STAR_HEADINGS.len();
    let mut first_data_line = first.line;
    let mut headings = vec![String::new(); fields];
    if has_header {
        headings = first_headings(&top)?;
        first_data_line = header_lines::take(&mut top, &mut headings, &mut warnings)? + 1;
    } else {
        top.body.insert(0, first);
    }
    if is_star {
        headings = STAR_HEADINGS.map(String::from).to_vec();
    }
    let (has_header, naming, roles) = (has_header || is_star, Naming::default(), Vec::new());
    let mut columns = Columns { top, options, has_header, headings, naming, roles, warnings };
    if let Some(layout) = long::lay_out(&columns, first_data_line)? {
        return Ok(layout);
    }
    columns.naming = naming::choose(&columns)?;
    let role = |field: usize| {
        let rule = COLUMN_RULES.iter().find(|(fits, _)| fits(&columns, field));
        rule.map_or(Role::Sample, |&(_, role)| role)
    };
    columns.roles = (0..fields).map(role).collect();
    if columns.samples().is_empty() {
        return Err(no_numbers());
    }
    TABLE_RULES.iter().try_for_each(|rule| rule(&mut columns))?;
    columns.into_layout(first_data_line)
}

fn first_headings(top: &Top) -> Result<Vec<String>> {
    let (first, fields) = (top.first, top.fields);
    let shift = usize::from(top.lacks_corner());
    let corner = first.cell(top.corner);
    let names_the_corner =
        shift == 1 && !corner.is_empty() && is_label_heading(corner) && !top.is_text_column(1);
    if names_the_corner || first.len() + shift < fields || first.used_len() > fields {
        return Err(wrong_length(first, fields));
    }
    let heading = |field: usize| match field.checked_sub(shift) {
        Some(field) => Ok(unguarded(first.text(field)?).to_owned()),
        None => Ok(String::new()),
    };
    (0..fields).map(heading).collect()
}

pub fn unnamed(line: u64, field: usize) -> Error {
    let column = field as u64 + 1;
    let message = format!(
        "line {line}, column {column} is empty above a sample's values; name the sample, or move \
         the names if they have slipped"
    );
    Error::bad_file(message).at_cell(line, column)
}

impl Columns<'_> {
    pub fn heading(&self, field: usize) -> &[u8] {
        self.headings.get(field).map_or(b"", String::as_bytes)
    }

    pub fn samples(&self) -> Vec<usize> {
        self.with(&[Role::Sample])
    }

    fn with(&self, wanted: &[Role]) -> Vec<usize> {
        (0..self.roles.len()).filter(|&field| wanted.contains(&self.roles[field])).collect()
    }

    pub fn values(&self, field: usize) -> impl Iterator<Item = f32> {
        self.top.column(field).filter_map(value).filter(|value| !value.is_nan())
    }

    pub fn describe(&self, field: usize) -> String {
        match &self.headings[field][..] {
            "" => format!("column {}", field + 1),
            name => format!("column {} ({})", field + 1, quoted(name)),
        }
    }

    fn into_layout(mut self, first_data_line: u64) -> Result<Layout> {
        let value_fields = self.samples();
        let set_aside = self.with(&[Role::Annotation, Role::Text]);
        if !set_aside.is_empty() {
            let name = |&field: &usize| match &self.headings[field][..] {
                "" => format!("column {}", field + 1),
                heading => heading.to_owned(),
            };
            let count = counted(set_aside.len(), "column");
            let names = some_of(set_aside.iter().map(name));
            self.warnings.push(format!("Set aside {count} with no sample's values: {names}."));
        }
        if self.has_header && self.naming.fields.is_empty() && self.options.row_labels.is_none() {
            let column = self.describe(value_fields[0]);
            self.warnings.push(format!(
                "The genes have no names, as {column} was read as a sample; set `rowLabels` to \
                 true if it names them."
            ));
        }
        let name = |&field: &usize| match &self.headings[field][..] {
            "" => Err(unnamed(self.top.first.line, field)),
            name => Ok(name.to_owned()),
        };
        let names: Option<Result<_>> =
            self.has_header.then(|| value_fields.iter().map(name).collect());
        let sample_names = names.transpose()?;
        let least_fields = self.top.least_fields(&value_fields, &mut self.warnings);
        let second_name = match self.naming.fields[..] {
            [labels] => {
                second_name::find(&self.top.body, |at| self.heading(at), labels, &set_aside)
            }
            _ => None,
        };
        Ok(Layout {
            second_name,
            first_data_line,
            fields: self.top.fields,
            least_fields,
            sample_names,
            value_fields,
            blank_fields: self.with(&[Role::Blank]),
            text_fields: self.with(&[Role::Text]),
            has_chosen_samples: self.can_choose_samples(),
            naming: self.naming,
            warnings: self.warnings,
            ..Layout::default()
        })
    }

    pub fn can_choose_samples(&self) -> bool {
        self.has_header && !self.options.genes_are_columns
    }

    /// Tells whether a column is the sum or the mean of the `others`. Its heading is not enough,
    /// since total RNA can be a sample too.
    fn is_total_of(&self, field: usize, others: &[usize]) -> bool {
        let agrees = |line: &&&Record| {
            let values: Vec<f32> = others.iter().filter_map(|&at| value(line.cell(at))).collect();
            let (sum, given) = (values.iter().sum::<f32>(), value(line.cell(field)).unwrap_or(0.0));
            let is_near = |computed: f32| (computed - given).abs() <= 0.01 * given.abs() + 0.005;
            is_near(sum) || is_near(sum / values.len() as f32)
        };
        self.top.body.iter().filter(agrees).count() * 10 >= self.top.body.len() * 9
    }
}

fn names_the_genes(columns: &Columns, field: usize) -> bool {
    columns.naming.fields.contains(&field)
}

fn is_blank(columns: &Columns, field: usize) -> bool {
    let is_unheaded = columns.has_header && columns.heading(field).is_empty();
    field < columns.top.corner || is_unheaded && columns.top.column(field).all(<[u8]>::is_empty)
}

/// A column that the user names in full is a sample, even if it is called Score.
fn is_named_by_the_user(columns: &Columns, field: usize) -> bool {
    let mut names = columns.options.samples.iter().flat_map(|names| names.split(','));
    columns.can_choose_samples() && names.any(|name| name.trim() == columns.headings[field])
}

fn stands_before_the_samples(columns: &Columns, field: usize) -> bool {
    if let Some(first) = columns.options.first_sample_field() {
        return field < first;
    }
    let heading = columns.heading(field);
    let are_row_numbers =
        columns.has_header && heading.is_empty() && !columns.naming.fields.is_empty();
    let are_other_names = columns.options.label_column.is_some() && is_label_heading(heading);
    field == columns.top.corner && (are_row_numbers || are_other_names)
}

/// Where the columns are genes, nearly any word may be a gene's name.
fn is_headed_as_no_sample(columns: &Columns, field: usize) -> bool {
    let heading = columns.heading(field);
    match columns.options {
        ReadOptions { first_sample_column: Some(_), .. } => false,
        ReadOptions { genes_are_columns: true, .. } => {
            is_id_heading(heading) || is_design_word(heading)
        }
        _ => is_annotation_heading(heading, columns.top.first.cells()),
    }
}

fn holds_probabilities(columns: &Columns, field: usize) -> bool {
    !columns.options.genes_are_columns
        && is_probability_heading(columns.heading(field))
        && columns.values(field).all(|value| (0.0..=1.0).contains(&value))
}

/// Finds a column of lists such as 49;27, in which a list of one looks like a number.
fn holds_lists(columns: &Columns, field: usize) -> bool {
    let lists = columns.top.column(field).filter(|cell| cell.contains(&b';'));
    columns.has_header && lists.count() >= 2
}

fn holds_flags(columns: &Columns, field: usize) -> bool {
    let mut filled = columns.top.column(field).filter(|cell| content(cell) != Content::Missing);
    filled.next() == Some(b"+") && filled.all(|cell| cell == b"+")
}

fn holds_text(columns: &Columns, field: usize) -> bool {
    !columns.naming.fields.is_empty() && columns.top.is_text_column(field)
}

fn set_aside_totals(columns: &mut Columns) -> Result<()> {
    let (totals, others): (Vec<usize>, Vec<usize>) =
        columns.samples().into_iter().partition(|&field| is_total_heading(columns.heading(field)));
    // Each candidate costs a pass over the other columns, and no table has many totals.
    for field in totals.into_iter().take(20) {
        if !others.is_empty() && columns.is_total_of(field, &others) {
            columns.roles[field] = Role::Annotation;
        }
    }
    Ok(())
}

/// Samples are chosen before any value is read, so that a column that is left out may hold
/// anything.
fn keep_chosen_samples(columns: &mut Columns) -> Result<()> {
    if !columns.options.chooses_samples() || !columns.can_choose_samples() {
        return Ok(());
    }
    let fields = columns.samples();
    let names = Vec::from_iter(fields.iter().map(|&field| columns.headings[field].clone()));
    for (field, is_kept) in fields.into_iter().zip(chosen_samples(&names, columns.options)?) {
        if !is_kept {
            columns.roles[field] = Role::Unwanted;
        }
    }
    Ok(())
}

/// Numbers between the names and a column of text most likely describe the gene too.
fn check_samples_are_together(columns: &mut Columns) -> Result<()> {
    let is_settled =
        columns.options.first_sample_column.is_some() || columns.options.samples.is_some();
    let (&[first, .., last], false) = (&columns.samples()[..], is_settled) else { return Ok(()) };
    // Arrays have a detection call, such as P or A, after each sample.
    let is_about_a_sample = |field: usize| {
        columns.top.column(field).all(|cell| cell.len() <= 1)
            || columns.has_header && columns.heading(field).starts_with(columns.heading(field - 1))
    };
    let is_in_the_way = |&at: &usize| columns.roles[at] == Role::Text && !is_about_a_sample(at);
    let Some(text) = (first..last).rfind(is_in_the_way) else { return Ok(()) };
    let message = format!(
        "{} holds numbers, but stands before the text of {}; set `firstSampleColumn` to {} if it \
         is a sample, or to {} if not",
        columns.describe(first),
        columns.describe(text),
        first + 1,
        text + 2,
    );
    Err(Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn"))
}
