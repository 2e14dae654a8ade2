//! Reads a sample sheet: two columns or more of text, CLS, a series matrix, or an h5ad file's obs.
//!
//! The matrix's samples tell the separator, the column of names and the header.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{Read, Seek};

use super::cls::{ClsLabels, read_cls};
use super::hdf5;
use super::packing::{HDF5, MAX_UNPACKED_BYTES, Stream, Unpacked, Unpacker, peek};
use super::rows::{cell, heading, other_fields, widest};
use super::series::sheet_of_series;
use super::table::{csv_failure, unguarded};
use super::text::read_text;
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::{Cells, Column, Found, Groups, Lookup, StoredSheet};

/// A sheet whose rows have been matched with a matrix's samples.
#[derive(Clone)]
pub struct JoinedSheet {
    pub stored: StoredSheet,
    /// Each sample's row, unless the rows are the samples already.
    rows: Option<Vec<Option<usize>>>,
    /// The sheet's names that match no sample.
    pub unmatched_names: Vec<String>,
    pub has_headings: bool,
    /// Whether the rows' names only begin the samples', as those of patients do.
    pub is_by_patient: bool,
}

/// What the user has said that settles how a file is read.
#[derive(Clone, Copy, Default)]
pub struct SheetHints {
    /// A column was named, so the first line is a header even if it looks like data.
    pub expects_headings: bool,
    pub cls_labels: Option<ClsLabels>,
}

/// TCGA's longest barcodes have seven parts, and a name with very many would have as many starts.
const MOST_PARTS: usize = 10;

/// A row's further cells are passed over.
pub const MOST_FIELDS: usize = 1000;

/// Each further sheet of a workbook takes another reading, so only so many are tried.
const MOST_SHEETS: usize = 10;

type Rows = Vec<Vec<String>>;

pub fn read_sheet(source: impl Read, samples: &[String], hints: SheetHints) -> Result<JoinedSheet> {
    let mut source: Stream = Box::new(source);
    if peek(&mut source, HDF5.len() as u64)? == HDF5 {
        return read_obs(source, samples);
    }
    let text = text_on_samples(source, samples)?;
    if text.trim().is_empty() {
        return Err(Error::bad_file("the file is empty"));
    }
    let Some(classes) = read_cls(&text, hints.cls_labels)? else {
        return read_table(&text, samples, hints);
    };
    if classes.members.len() != samples.len() {
        return Err(Error::bad_file(format!(
            "it gives the classes of {}, but the matrix has {}; a CLS file goes by position",
            counted(classes.members.len(), "sample"),
            samples.len()
        )));
    }
    let stored = StoredSheet::store([("class".to_owned(), Ok(Cells::Texts(classes)))], None)?;
    Ok(JoinedSheet {
        stored,
        rows: None,
        unmatched_names: Vec::new(),
        has_headings: false,
        is_by_patient: false,
    })
}

impl JoinedSheet {
    /// `names` are those of the sheet's rows.
    pub fn new(stored: StoredSheet, names: &[String], samples: &[String]) -> Result<Self> {
        let mut sheet = Self {
            stored,
            rows: None,
            unmatched_names: Vec::new(),
            has_headings: true,
            is_by_patient: false,
        };
        if names == samples {
            return Ok(sheet);
        }
        let found = Lookup::new(names.iter().map(String::as_str)).join(samples);
        if let Some(sample) = found.iter().position(|&found| found == Found::Twice) {
            return Err(named_twice("sample", &quoted(&samples[sample])));
        }
        let rows = Vec::from_iter(found.into_iter().map(Found::place));
        let matched: HashSet<&usize> = rows.iter().flatten().collect();
        if matched.is_empty() {
            return Err(no_match(samples, some_of(names)));
        }
        let unmatched_names = (0..names.len()).filter(|row| !matched.contains(row));
        sheet.unmatched_names = unmatched_names.map(|row| names[row].clone()).collect();
        Ok(Self { rows: Some(rows), ..sheet })
    }

    /// Keeps only these of the matrix's samples.
    pub fn select(&mut self, samples: &[usize]) {
        self.rows = Some(samples.iter().map(|&sample| self.row_of(sample)).collect());
    }

    pub fn row_of(&self, sample: usize) -> Option<usize> {
        self.rows.as_ref().map_or(Some(sample), |rows| rows[sample])
    }

    pub fn has_row_for(&self, sample: usize) -> bool {
        self.row_of(sample).is_some()
    }

    /// Reads a column, with a cell for each of the matrix's samples.
    pub fn column(&self, at: usize) -> Result<Column> {
        let mut column = self.stored.column(at)?;
        if let Some(rows) = &self.rows {
            column.cells = column.cells.select(rows);
        }
        Ok(column)
    }
}

/// Gives the file's text. Of a workbook, it is that of the sheet that has a line for most samples.
fn text_on_samples(mut source: Stream, samples: &[String]) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    std::io::copy(&mut source, &mut file)?;
    let mut read = |sheet: Option<String>| {
        file.rewind()?;
        let (text, others) = read_text(&file, sheet)?;
        // A no-break space looks like any other, and comes with text that was pasted.
        Ok::<_, Error>((text.replace('\u{a0}', " "), others))
    };
    let (mut best, others) = read(None)?;
    let wanted = Lookup::new(samples.iter().map(String::as_str));
    // A matrix with a line for each sample is wider than their sheet.
    let merit = |text: &str| {
        let (rows, field) = split(text, &wanted).ok()??;
        Some((
            rows.iter().filter(|row| wanted.has(cell(row, field))).count(),
            Reverse(widest(&rows)),
        ))
    };
    for (text, _) in others.into_iter().take(MOST_SHEETS).flat_map(|sheet| read(Some(sheet))) {
        if merit(&text) > merit(&best) {
            best = text;
        }
    }
    Ok(best)
}

fn read_obs(source: Stream, samples: &[String]) -> Result<JoinedSheet> {
    let scratch = std::env::temp_dir();
    let unpacker = Unpacker::new(&scratch, MAX_UNPACKED_BYTES);
    let Unpacked::Hdf5(file) = unpacker.open(source)? else { unreachable!("it starts as HDF5") };
    let (names, stored) = hdf5::sample_sheet(file, &unpacker)?;
    JoinedSheet::new(stored, &names, samples)
}

fn read_table(text: &str, samples: &[String], hints: SheetHints) -> Result<JoinedSheet> {
    let wanted = Lookup::new(samples.iter().map(String::as_str));
    if let Some(rows) = sheet_of_series(text, &wanted)? {
        if !rows[1..].iter().any(|row| wanted.has(&row[0])) {
            return Err(no_match(samples, some_of(rows[1..].iter().map(|row| &row[0]))));
        }
        let hints = SheetHints { expects_headings: true, ..hints };
        return join_rows((rows, 0), &wanted, samples, hints);
    }
    if let Some(table) = split(text, &wanted)? {
        return join_rows(table, &wanted, samples, hints);
    }
    by_patient(text, samples, hints).ok_or_else(|| {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        no_match(samples, some_of(lines.take(4)))
    })
}

/// `wanted` looks up the `samples`.
fn join_rows(
    (rows, name_field): (Rows, usize),
    wanted: &Lookup,
    samples: &[String],
    hints: SheetHints,
) -> Result<JoinedSheet> {
    let first_match =
        rows.iter().position(|row| wanted.has(cell(row, name_field))).expect("a match");
    let (header, mut body) = take_header(rows, first_match, hints);
    body.retain(|row| !cell(row, name_field).is_empty());

    let mut first_lines = HashMap::new();
    let (mut lines, mut repeats) = (Vec::new(), Vec::new());
    for row in &body {
        let first = *first_lines.entry(cell(row, name_field)).or_insert(row);
        if std::ptr::eq(first, row) { lines.push(row) } else { repeats.push([first, row]) }
    }
    let cells = |field: usize| {
        let conflict = repeats.iter().find(|[first, row]| cell(first, field) != cell(row, field));
        let Some([first, row]) = conflict else {
            return Ok(Cells::Texts(Groups::of(lines.iter().map(|row| cell(row, field)))));
        };
        let [name, one, other] =
            [cell(row, name_field), cell(first, field), cell(row, field)].map(quoted);
        Err(Error::bad_file(format!("it puts {name} in both {one} and {other}; keep one")))
    };
    let fields = other_fields(&body, name_field).into_iter();
    let columns = fields.map(|field| (heading(header.as_deref(), field), cells(field)));
    let names = Vec::from_iter(lines.iter().map(|row| cell(row, name_field).to_owned()));
    let sheet = JoinedSheet::new(StoredSheet::store(columns, None)?, &names, samples)?;
    Ok(JoinedSheet { has_headings: header.is_some(), ..sheet })
}

/// Gives each sample the line whose name is the start of its own, up to a separator, if just one is.
fn by_patient(text: &str, samples: &[String], hints: SheetHints) -> Option<JoinedSheet> {
    let starts_of = |name: &String| {
        let ends = name.match_indices(['-', '.', '_', ' ']).map(|(end, _)| end).take(MOST_PARTS);
        Vec::from_iter(ends.filter(|&end| end > 0).map(|end| name[..end].to_owned()))
    };
    let starts = Vec::from_iter(BTreeSet::from_iter(samples.iter().flat_map(starts_of)));
    let wanted = Lookup::new(starts.iter().map(String::as_str));
    let (rows, field) = split(text, &wanted).ok()??;
    // A column of classes may hold such starts too, but it repeats them.
    let names: HashSet<&str> = rows.iter().map(|row| cell(row, field)).collect();
    if 2 * names.len() <= rows.len() {
        return None;
    }
    let sheet = join_rows((rows, field), &wanted, &starts, hints).ok()?;
    let row = |name: &String| {
        let rows = starts_of(name)
            .into_iter()
            .filter_map(|start| sheet.row_of(starts.binary_search(&start).ok()?));
        if let [only] = Vec::from_iter(rows)[..] { Some(only) } else { None }
    };
    let rows = Some(samples.iter().map(row).collect());
    Some(JoinedSheet { rows, is_by_patient: true, ..sheet })
}

/// Parts the header, if there is one, from the data. Titles above them are dropped.
fn take_header(
    mut rows: Rows,
    first_match: usize,
    hints: SheetHints,
) -> (Option<Vec<String>>, Rows) {
    let width = rows[first_match].len();
    let filled = |at: usize| rows[at].iter().filter(|cell| !cell.is_empty()).count();
    let looks_like_data = |at: usize| {
        let comes_again = |field: usize| {
            rows[at + 1..].iter().any(|row| cell(row, field) == cell(&rows[at], field))
        };
        rows[at].len() == width && (0..width).any(comes_again)
    };
    // cBioPortal describes its columns in comments above their real header.
    let uncommented = rows.iter().position(|row| !row[0].starts_with('#')).unwrap_or(0);
    let has_later_header = (1..first_match).contains(&uncommented) && !looks_like_data(uncommented);
    let top = if has_later_header { uncommented } else { 0 };
    let is_wide = |row: &Vec<String>| row.len() + 1 >= width && row.len() > 1;
    let mut start = (top + rows[top..].iter().position(is_wide).unwrap_or(0)).min(first_match);
    if start + 1 < first_match {
        let is_title = rows[start].len() < width && rows[start + 1].len() >= width;
        // Merged cells over the header leave gaps, while a header lacks its corner at most.
        let has_gaps = filled(start) + 1 < width && filled(start) < filled(start + 1);
        start += usize::from(is_title || has_gaps && !looks_like_data(start + 1));
    }
    let has_header = start < first_match && (hints.expects_headings || !looks_like_data(start));
    let mut body = rows.split_off(start);
    let mut header = has_header.then(|| body.remove(0));
    // R leaves out the heading of the row names.
    if let Some(header) = header.as_mut().filter(|header| header.len() + 1 == width) {
        header.insert(0, String::new());
    }
    (header, body)
}

fn no_match(samples: &[String], first_lines: String) -> Error {
    Error::bad_file(format!(
        "none of its names is among the matrix's samples, which are {}, while its own lines begin \
         {first_lines}; it needs a line for each, with its name and its group",
        some_of(samples)
    ))
}

pub fn named_twice(kind: &str, names: &str) -> Error {
    let message = format!(
        "the matrix has more than one {kind} {names}, so they cannot be joined by name; rename them"
    );
    Error::new(Code::AmbiguousFile, message)
}

/// Splits the rows at the separator that makes most names match. Also gives the field that holds
/// the names.
fn split(text: &str, wanted: &Lookup) -> Result<Option<(Rows, usize)>> {
    let mut best = (0, None);
    for separator in *b"\t;, " {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows = Rows::new();
        let mut matches: Vec<HashSet<String>> = Vec::new();
        for record in reader.records() {
            let record = record.map_err(csv_failure)?;
            let cells = record.iter().filter(|cell| separator != b' ' || !cell.is_empty());
            let mut row: Vec<String> =
                cells.take(MOST_FIELDS).map(|cell| unguarded(cell.trim()).to_owned()).collect();
            row.truncate(row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
            matches.resize_with(matches.len().max(row.len()), HashSet::new);
            for (cell, matches) in row.iter().zip(&mut matches) {
                if row.len() > 1 && wanted.has(cell) {
                    matches.insert(cell.clone());
                }
            }
            if !row.is_empty() {
                rows.push(row);
            }
        }
        let most =
            matches.iter().map(HashSet::len).enumerate().rev().max_by_key(|&(_, count)| count);
        if let Some((field, count)) = most.filter(|&(_, count)| count > best.0) {
            best = (count, Some((rows, field)));
        }
    }
    Ok(best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_column(text: &str, names: &[&str]) -> Result<(Groups, Vec<String>)> {
        let names: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        let sheet = read_sheet(text.as_bytes(), &names, SheetHints::default())?;
        Ok((sheet.column(sheet.stored.headings().len() - 1)?.groups(), sheet.unmatched_names))
    }

    fn classes(text: &str) -> String {
        let (groups, unmatched_names) = last_column(text, &["s-1", "s2", "=s3"])
            .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let names: Vec<&str> = (0..3).map(|at| groups.name_of(at).unwrap_or("-")).collect();
        names.join("") + &unmatched_names.concat()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_classes() {
        for text in [
            "s-1\tA\ns2\tB\n=s3\tA\n",
            "sample\tclass\n'=s3\tA\ns2\tB\ns-1\tA",
            "\u{feff}Name;Type;\r\n\r\nS.1;A;\r\nS2;B;\r\n;;\r\n=S3;A;\r\n",
            "My classes\nid,kind\n\"s-1\", A\ns2,B\n=s3,A\ns2,B\n",
            "Study, 2024\nid,age,Group\ns-1,3,A\ns2,4,B\n=s3,5,A\n",
            "\"age\" \"group\"\n\"s-1\" 3 \"A\"\n\"s2\" 4 \"B\"\n\"=s3\" 5 \"A\"\n",
            "Who,,,What\nid,age,sex,group\ns-1,3,F,A\ns2,4,F,B\n=s3,5,M,A\n",
            "#Name\tKind\n#STRING\tSTRING\nID\tKIND\ns-1\tA\ns2\tB\n=s3\tA\n",
            "A\ts-1\rB\ts2\rA\t=s3\r",
            "3 2 1\n# A B\n0 1 0 \n\n",
            "3\t2\t1\r\n#B A\r\nA B A\r\n",
            "s2\tB\n=s3\tA\u{a0}\ns-1\tA\n",
            "3 2 1\n# A B\nx y x\n",
        ] {
            assert_eq!(classes(text), "ABA", "{text:?}");
        }
    }

    #[test]
    fn a_patients_line_goes_to_the_barcodes_that_it_begins() {
        let barcodes = ["T-AB-1-01A", "T.AB.12.01A", "T-AB-1-11A", "T-AB-123-01A"];
        let (groups, unmatched) =
            last_column("id,kind\nT-AB-1,x\nT-AB-12,y\nT-AB-9,x\n", &barcodes).unwrap();
        assert_eq!(
            Vec::from_iter((0..4).map(|at| groups.name_of(at))),
            [Some("x"), Some("y"), Some("x"), None]
        );
        assert_eq!(unmatched, ["T-AB-9"]);
        assert!(last_column("p,ALL\nq,ALL\nr,AML\ns,AML\n", &["ALL_1", "AML_2"]).is_err());
    }

    #[test]
    fn series_matrix_gives_each_sample_its_own_characteristics() {
        let text = "!Series_title\tt\n!Sample_geo_accession\t\"G1\"\tG2\tG3\n\
                    !Sample_characteristics_ch1\t\"age: 3\"\tkind: x\tage: 5\n\
                    !Sample_characteristics_ch1\tkind: y\t\tkind: x\n\
                    !series_matrix_table_begin\nID_REF\tG1\tG2\tG3\n";
        let (groups, _) = last_column(text, &["G3", "G1", "G2"]).unwrap();
        assert_eq!([0, 1, 2].map(|at| groups.name_of(at).unwrap()), ["x", "y", "x"]);
        assert!(last_column(text, &["a"]).is_err());
    }

    #[test]
    fn soft_file_gives_its_subsets_or_its_samples_characteristics() {
        let subset = |name, samples| {
            format!(
                "^SUBSET = D_{name}\r\n!subset_description = {name}\r\n!subset_sample_id = {samples}\r\n!subset_type = kind\r\n"
            )
        };
        let dataset = format!("^DATASET = D\r\n{}{}", subset("x", "G2,G3"), subset("y", "G1"));
        let sample = |(name, kind)| {
            format!(
                "^SAMPLE = {name}\n!Sample_title = t\n!Sample_characteristics_ch1 = kind: {kind}\n#VALUE = RMA\n"
            )
        };
        let series = [("G1", "y"), ("G2", "x"), ("G3", "x")].map(sample).concat();
        for text in [dataset, series] {
            let (groups, _) = last_column(&text, &["G3", "G1", "G2"]).unwrap();
            assert_eq!([0, 1, 2].map(|at| groups.name_of(at).unwrap()), ["x", "y", "x"]);
        }
    }

    #[test]
    fn unmatched_names_are_kept_apart() {
        assert_eq!(classes("s9\tA\ns2\tA\n=s3\tNA\n"), "-A-s9");
    }

    #[test]
    fn join_that_cannot_be_trusted_is_refused() {
        for (text, names, words) in [
            ("a\tX\na\tY\n", &["a"][..], "both \"X\" and \"Y\""),
            ("a\tX\nb\tY\n", &["a", "b", "a"], "more than one sample \"a\""),
            ("c\tX\n", &["a", "b"], "which are \"a\", \"b\""),
            ("3 2 1\n# A B\n0 1 0\n", &["a", "b"], "the matrix has 2"),
            ("2 2 1\n# A B\n1 0\n", &["a", "b"], "`clsLabels`"),
            ("^DATASET = D\nID_REF\ta\tb\np\t1\t2\n", &["a", "b"], "describes none"),
            ("\n", &["a"], "is empty"),
            ("c\tX\n", &["a"], "lines begin \"c"),
            ("3 2 1\n# A B\n0 1\n", &["a", "b"], "says 3 samples"),
            ("#numeric\n#x\n1 2\n", &["a", "b"], "numeric CLS"),
        ] {
            let error = last_column(text, names).unwrap_err();
            assert!(error.is_refusal() && error.message.contains(words), "{error}");
        }
    }
}
