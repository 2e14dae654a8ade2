//! The sample sheet that a GEO series matrix holds above its table.

use super::rows::cell;
use super::sheet::MOST_FIELDS;
use super::table::csv_failure;
use crate::error::Result;

const ACCESSIONS: &str = "!sample_geo_accession";
const CHARACTERISTICS: &str = "!sample_characteristics";
const PLAIN_LINES: [(&str, &str); 2] =
    [("!sample_title", "title"), ("!sample_source_name_ch1", "source")];

/// Gives a header and then a row for each sample, or None for text that is no series matrix.
pub fn sheet_of_series(text: &str) -> Result<Option<Vec<Vec<String>>>> {
    let lines = lines_on_samples(text)?;
    let Some(accessions) = lines.iter().find(|line| line[0].eq_ignore_ascii_case(ACCESSIONS))
    else {
        return Ok(None);
    };
    let mut rows = Vec::from_iter(accessions.iter().map(|name| vec![name.clone()]));
    for line in &lines {
        for sample in 1..rows.len() {
            let Some((heading, value)) = property(&line[0], cell(line, sample)) else { continue };
            let field = rows[0].iter().position(|known| known == heading).unwrap_or_else(|| {
                rows.iter_mut().for_each(|row| row.push(String::new()));
                rows[0].len() - 1
            });
            rows[0][field] = heading.to_owned();
            rows[sample][field] = value.to_owned();
            if field == MOST_FIELDS {
                return Ok(Some(rows));
            }
        }
    }
    Ok(Some(rows))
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
