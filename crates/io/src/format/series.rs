//! The sample sheet that a file of GEO holds beside its values: a series matrix, or a SOFT file.

use super::annotations::Numbered;
use super::sheet::MOST_FIELDS;
use super::soft::is_soft;
use super::table::csv_failure;
use crate::error::{Error, Result};
use crate::matrix::Lookup;

const ACCESSIONS: &str = "!sample_geo_accession";
const CHARACTERISTICS: &str = "!sample_characteristics";
const PLAIN_LINES: [(&str, &str); 2] =
    [("!sample_title", "title"), ("!sample_source_name_ch1", "source")];

struct Sheet<'a> {
    /// Only these samples get their cells, since a series may have far more.
    wanted: &'a Lookup<'a>,
    samples: Numbered,
    headings: Numbered,
    /// Each row starts with its sample's name.
    rows: Vec<Vec<String>>,
}

/// Gives a header and then a row for each sample, or None for text that is no file of GEO.
pub fn sheet_of_series<'a>(text: &str, wanted: &'a Lookup<'a>) -> Result<Option<Vec<Vec<String>>>> {
    let mut sheet = Sheet {
        wanted,
        samples: Numbered::default(),
        headings: Numbered::default(),
        rows: Vec::new(),
    };
    sheet.headings.add(ACCESSIONS);
    if is_soft(text.as_bytes()) {
        text.split("\n^").for_each(|entity| sheet.add_entity(entity));
        if sheet.headings.names.len() == 1 {
            return Err(Error::bad_file(
                "this SOFT file of GEO describes none of the matrix's samples; give a table of their names and classes",
            ));
        }
    } else {
        sheet.add_series_matrix(&lines_on_samples(text)?);
    }
    let Sheet { headings, rows, .. } = sheet;
    Ok((!rows.is_empty()).then(|| [headings.names].into_iter().chain(rows).collect()))
}

impl Sheet<'_> {
    fn add_series_matrix(&mut self, lines: &[Vec<String>]) {
        let Some(accessions) = lines.iter().find(|line| line[0].eq_ignore_ascii_case(ACCESSIONS))
        else {
            return;
        };
        accessions[1..].iter().for_each(|sample| self.add(sample, None));
        for line in lines {
            for (sample, cell) in accessions.iter().zip(line).skip(1) {
                self.add(sample, property(&line[0], cell));
            }
        }
    }

    /// In SOFT, a series describes each sample by itself, and a dataset lists subsets of them.
    fn add_entity(&mut self, entity: &str) {
        let lines = entity
            .trim_start()
            .trim_start_matches('^')
            .lines()
            .filter_map(|line| line.split_once('='));
        let lines = Vec::from_iter(lines.map(|(key, value)| (key.trim(), value.trim())));
        let value =
            |wanted: &str| Some(lines.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?.1);
        if let Some(sample) = value("sample") {
            lines.iter().for_each(|(key, cell)| self.add(sample, property(key, cell)));
        }
        let subset = value("!subset_type").zip(value("!subset_description"));
        for sample in value("!subset_sample_id").into_iter().flat_map(|samples| samples.split(','))
        {
            self.add(sample.trim(), subset);
        }
    }

    fn add(&mut self, sample: &str, property: Option<(&str, &str)>) {
        let row = self.samples.add(sample);
        if row == self.rows.len() {
            self.rows.push(vec![sample.to_owned()]);
        }
        let Some((heading, value)) = property else { return };
        if !self.wanted.has(sample) || self.headings.names.len() > MOST_FIELDS {
            return;
        }
        let (row, field) = (&mut self.rows[row], self.headings.add(heading));
        row.resize(row.len().max(field + 1), String::new());
        row[field] = value.to_owned();
    }
}

/// Each cell names its own characteristic, since GEO moves a sample's up where it lacks one.
fn property<'a>(key: &str, cell: &'a str) -> Option<(&'a str, &'a str)> {
    let key = key.to_lowercase();
    if key.starts_with(CHARACTERISTICS) && !cell.is_empty() {
        let (heading, value) = cell.split_once(':').unwrap_or(("characteristics", cell));
        return Some((heading.trim(), value.trim()));
    }
    PLAIN_LINES.iter().find(|(known, _)| *known == key).map(|&(_, heading)| (heading, cell))
}

fn lines_on_samples(text: &str) -> Result<Vec<Vec<String>>> {
    let is_on_samples = |line: &&str| {
        let start = line.trim_start_matches('"').get(.."!sample_".len());
        start.is_some_and(|start| start.eq_ignore_ascii_case("!sample_"))
    };
    let text = Vec::from_iter(text.lines().filter(is_on_samples)).join("\n");
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true);
    let records = reader.from_reader(text.as_bytes()).into_records();
    records
        .map(|record| Ok(record.map_err(csv_failure)?.iter().map(str::to_owned).collect()))
        .collect()
}
