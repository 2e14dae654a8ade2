//! The formats of the field that are tables. Each says for itself which columns are samples.

use super::columns::unnamed;
use super::layout::{Layout, no_numbers, numbers_in, whole_number};
use super::naming::Naming;
use super::number::{Content, content};
use super::records::Record;
use super::second_name;
use super::words::is_among;
use crate::error::{Code, Error, Result, counted, some_of};
use crate::format::options::ReadOptions;
use crate::format::table::unguarded;
use crate::matrix::check_shape;

pub const SERIES_BEGIN: &[u8] = b"!series_matrix_table_begin";
pub const SERIES_END: &[u8] = b"!series_matrix_table_end";

/// A format's own account of its table.
pub struct TableFormat<'a> {
    format: &'static str,
    header: &'a Record,
    /// How many lines stand between the header and the genes.
    annotations: usize,
    label_field: usize,
    first_sample: usize,
    /// The step between samples' columns is 2 where each sample has a value and a call.
    step: usize,
    rows: Option<u64>,
    columns: Option<u64>,
    /// Perseus's line with a letter for each column, E for a sample.
    types: Option<&'a Record>,
}

impl<'a> TableFormat<'a> {
    /// With the wrong separator, no header fits.
    pub fn recognise(lines: &'a [Record], is_series: bool) -> Option<Self> {
        if is_series {
            let header = lines.first().filter(|header| header.len() > 1)?;
            return Some(Self::new("geo-series-matrix", header, 1));
        }
        // The header is sought past any titles, and past comments such as featureCounts's.
        let starts = lines
            .iter()
            .take_while(|line| line.is_comment() || line.filled() < 3 || numbers_in(line) == 0);
        (0..lines.len().min(starts.count() + 1)).find_map(|at| {
            [gct, res, feature_counts, cluster, perseus, mothur]
                .iter()
                .find_map(|format| format(&lines[at..]))
        })
    }

    fn new(format: &'static str, header: &'a Record, first_sample: usize) -> Self {
        Self {
            format,
            header,
            annotations: 0,
            label_field: 0,
            first_sample,
            step: 1,
            rows: None,
            columns: None,
            types: None,
        }
    }

    pub fn lay_out(self, lines: &[Record], options: &ReadOptions) -> Result<Layout> {
        let Self { format, header, .. } = self;
        check_shape(self.rows.unwrap_or(0), self.columns.unwrap_or(0))?;
        let headings = Vec::from_iter(header.cells().map(String::from_utf8_lossy));
        let label_field = options.label_field(&headings)?.unwrap_or(self.label_field);
        let fields = header.used_len();
        let mut first_sample = options.first_sample_field().unwrap_or(self.first_sample);
        if format == "featurecounts" && options.first_sample_field().is_none() {
            // featureCounts's --extraAttributes puts more columns before the samples.
            first_sample += (first_sample..fields)
                .take_while(|&field| is_among("geneid entrez entrezid", header.cell(field)))
                .count();
        }
        let genes: Vec<&Record> =
            lines.iter().filter(|line| line.line > header.line).skip(self.annotations).collect();
        let is_text = |&field: &usize| {
            let count =
                |wanted| genes.iter().filter(|line| content(line.cell(field)) == wanted).count();
            count(Content::Text) >= 2 && count(Content::Number) == 0
        };
        let is_typed_as_sample =
            |&field: &usize| self.types.is_none_or(|types| types.cell(field).ends_with(b"E"));
        let (typed, described): (Vec<usize>, Vec<usize>) = (first_sample..fields)
            .step_by(self.step)
            .filter(|&field| field != label_field)
            .partition(is_typed_as_sample);
        let (text_fields, value_fields): (Vec<usize>, Vec<usize>) =
            typed.into_iter().partition(is_text);
        if value_fields.is_empty() {
            return Err(no_numbers());
        }
        let mut warnings = Vec::new();
        let named = value_fields.len() as u64;
        if let Some(declared) = self.columns.filter(|&declared| declared != named) {
            let problem =
                format!("declares {}, but its header names {named}", counted(declared, "sample"));
            let lacks_description =
                declared == named + 1 && !is_among(DESCRIPTIONS, header.cell(1));
            if options.first_sample_field().is_none() && (format == "gct-1.3" || lacks_description)
            {
                let message =
                    format!("it {problem}; mend its second line, or set `firstSampleColumn`");
                return Err(
                    Error::new(Code::AmbiguousFile, message).for_option("firstSampleColumn")
                );
            }
            warnings.push(format!("The file {problem}; all of those were read."));
        }
        let aside = (0..first_sample.min(fields))
            .filter(|&field| field != label_field)
            .chain(text_fields.iter().chain(&described).copied());
        let aside = Vec::from_iter(aside);
        let second_name = second_name::find(&genes, |at| header.cell(at), label_field, &aside);
        let aside: Vec<_> =
            aside.into_iter().map(|field| String::from_utf8_lossy(header.cell(field))).collect();
        if aside.len() > 1 || !text_fields.is_empty() || !described.is_empty() {
            let count = counted(aside.len(), "column");
            warnings
                .push(format!("Set aside {count} with no sample's values: {}.", some_of(aside)));
        }
        let name = |&field: &usize| match unguarded(header.text(field)?) {
            "" => Err(unnamed(header.line, field)),
            name => Ok(name.to_owned()),
        };
        let fields = fields.max(value_fields[value_fields.len() - 1] + self.step);
        let is_mothur = format == "mothur";
        Ok(Layout {
            format: Some(format),
            first_data_line: header.line + 1,
            annotations: self.annotations,
            declared_rows: self.rows,
            fields,
            least_fields: fields,
            naming: Naming::by(label_field),
            second_name,
            block: genes.first().filter(|_| is_mothur).map(|line| line.cell(0).to_vec()),
            genes_are_columns: is_mothur.then_some(true),
            sample_names: Some(value_fields.iter().map(name).collect::<Result<_>>()?),
            value_fields,
            text_fields,
            warnings,
            ..Layout::default()
        })
    }
}

const DESCRIPTIONS: &str = "description descriptions desc";

/// GCT has a version; the counts of genes and samples, and in 1.3 of their annotations; and the
/// header.
fn gct(lines: &[Record]) -> Option<TableFormat<'_>> {
    let [version, counts, header, ..] = lines else { return None };
    let counts = counts.cells().flat_map(|cell| cell.split(u8::is_ascii_whitespace));
    let counts: Vec<u64> =
        counts.filter(|word| !word.is_empty()).map(whole_number).collect::<Option<_>>()?;
    let (format, described, annotations) = match (version.cell(0), &counts[..]) {
        (b"#1.2", [_, _]) => ("gct-1.2", 1, 0),
        (b"#1.3", &[_, _, described, annotations]) => ("gct-1.3", described, annotations),
        _ => return None,
    };
    let plain = TableFormat::new(format, header, (described as usize).saturating_add(1));
    (header.used_len() > 1).then_some(TableFormat {
        annotations: annotations as usize,
        rows: Some(counts[0]),
        columns: Some(counts[1]),
        ..plain
    })
}

/// RES has the header; a line on the samples, which may be blank; and the count of genes.
fn res(lines: &[Record]) -> Option<TableFormat<'_>> {
    let header = &lines[0];
    if !is_among("description", header.cell(0)) || !is_among("accession", header.cell(1)) {
        return None;
    }
    let count = |line: &Record| {
        whole_number(line.cell(0)).filter(|_| (1..4).all(|field| line.cell(field).is_empty()))
    };
    let (annotations, rows) = (1..3).find_map(|at| Some((at, Some(count(lines.get(at)?)?))))?;
    let plain = TableFormat::new("res", header, 2);
    Some(TableFormat { annotations, label_field: 1, step: 2, rows, ..plain })
}

fn feature_counts(lines: &[Record]) -> Option<TableFormat<'_>> {
    let mut headings = "geneid chr start end strand length".split(' ').enumerate();
    headings
        .all(|(field, word)| is_among(word, lines[0].cell(field)))
        .then(|| TableFormat::new("featurecounts", &lines[0], 6))
}

/// Recognises PCL, and the CDT that clustering makes of it. Lines up to EWEIGHT describe the
/// samples.
fn cluster(lines: &[Record]) -> Option<TableFormat<'_>> {
    let header = &lines[0];
    let weights =
        (1..header.len().min(50)).rfind(|&field| is_among("gweight gorder", header.cell(field)))?;
    let is_clustered = is_among("gid", header.cell(0));
    let last = lines.iter().take(50).rposition(|line| {
        is_among("aid eweight eorder", line.cell(0)) && line.cell(weights).is_empty()
    });
    let plain = TableFormat::new(if is_clustered { "cdt" } else { "pcl" }, header, weights + 1);
    Some(TableFormat {
        annotations: last.unwrap_or(0),
        label_field: usize::from(is_clustered),
        ..plain
    })
}

/// Lines that start with #! describe the columns. The first column of text names the rows.
fn perseus(lines: &[Record]) -> Option<TableFormat<'_>> {
    let about = || lines[1..].iter().take_while(|line| line.cell(0).starts_with(b"#!"));
    let types = about().find(|line| line.cell(0).starts_with(b"#!{Type}") && line.len() > 1)?;
    Some(TableFormat {
        annotations: about().count(),
        label_field: types.cells().position(|letter| letter.ends_with(b"T"))?,
        types: Some(types),
        ..TableFormat::new("perseus", &lines[0], 0)
    })
}

/// mothur's shared file has one line a sample, in one table for each distance that makes the OTUs.
fn mothur(lines: &[Record]) -> Option<TableFormat<'_>> {
    let header = &lines[0];
    let mut headings = ["label", "group", "numotus numasvs numphylos"].into_iter().enumerate();
    let plain = TableFormat::new("mothur", header, 3);
    headings
        .all(|(field, words)| is_among(words, header.cell(field)))
        .then_some(TableFormat { label_field: 1, ..plain })
}
