//! GEO's SOFT files. Their tables are written out as one plain table, which is then read as any is.
//!
//! A dataset has one table with a column for each sample. A series has a table for each sample, and
//! those become one long table.

use std::fs::File;
use std::io::{BufRead, BufWriter, Seek, Write};
use std::path::Path;

use super::lines::Lines;
use crate::error::{Error, Result};

const ENTITIES: [&str; 5] = ["^database", "^dataset", "^series", "^platform", "^sample"];

enum Part {
    Outside,
    Header,
    /// The fields of the table that are kept.
    Rows(Vec<usize>),
}

pub fn is_soft(start: &[u8]) -> bool {
    let first_word = start.trim_ascii_start().split(|byte| b" =".contains(byte)).next();
    first_word.is_some_and(|word| {
        ENTITIES.iter().any(|entity| word.eq_ignore_ascii_case(entity.as_bytes()))
    })
}

pub fn to_table(text: impl BufRead, scratch: &Path) -> Result<File> {
    let mut table = BufWriter::new(tempfile::tempfile_in(scratch)?);
    let (mut lines, mut part) = (Lines::new(text), Part::Outside);
    let (mut sample, mut has_header) = (None::<String>, false);
    while let Some((_, bytes)) = lines.next_bytes()? {
        // Descriptions come in any encoding, and none of them is kept.
        let line = String::from_utf8_lossy(bytes);
        let (key, value) = line.split_once('=').unwrap_or((&line, ""));
        let key = key.trim().to_lowercase();
        let cells = Vec::from_iter(line.split('\t'));
        match &part {
            Part::Outside if key == "^sample" => sample = Some(value.trim().to_owned()),
            Part::Outside if ["!dataset_table_begin", "!sample_table_begin"].contains(&&*key) => {
                part = Part::Header
            }
            Part::Outside => {}
            _ if key.starts_with('!') && key.ends_with("_table_end") => part = Part::Outside,
            Part::Header => {
                let fields = kept_fields(&cells, sample.is_some())?;
                if !has_header && sample.is_some() {
                    writeln!(table, "sample\tgene\tvalue")?;
                } else if !has_header {
                    write_row(&mut table, None, &cells, &fields)?;
                }
                (part, has_header) = (Part::Rows(fields), true);
            }
            Part::Rows(fields) => write_row(&mut table, sample.as_deref(), &cells, fields)?,
        }
    }
    if !matches!(part, Part::Outside) {
        return Err(Error::bad_file("this SOFT file of GEO is cut short; download it again"));
    }
    if !has_header {
        return Err(no_values());
    }
    let mut table = table.into_inner().map_err(|error| error.into_error())?;
    table.rewind()?;
    Ok(table)
}

/// A full dataset has annotations after its samples, and a sample may have calls beside its values.
fn kept_fields(header: &[&str], is_of_sample: bool) -> Result<Vec<usize>> {
    let is_kept = |&field: &usize| match header[field].trim().to_uppercase().as_str() {
        "ID_REF" => true,
        "VALUE" => is_of_sample,
        heading => !is_of_sample && (heading == "IDENTIFIER" || heading.starts_with("GSM")),
    };
    let fields = Vec::from_iter((0..header.len()).filter(is_kept));
    if fields.len() < 2 { Err(no_values()) } else { Ok(fields) }
}

fn write_row(
    table: &mut impl Write,
    sample: Option<&str>,
    cells: &[&str],
    fields: &[usize],
) -> Result<()> {
    let kept = fields.iter().map(|&field| cells.get(field).copied().unwrap_or(""));
    Ok(writeln!(table, "{}", Vec::from_iter(sample.into_iter().chain(kept)).join("\t"))?)
}

fn no_values() -> Error {
    Error::bad_file(
        "this SOFT file of GEO has no table of values, as is usual for sequencing; take the counts from the series's supplementary files",
    )
}
