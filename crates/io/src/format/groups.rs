//! Files that put each sample, or gene, in a group: two columns, a sample sheet, or CLS.
//!
//! The names that it must match tell the separator, the column of names and the header.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;

use super::annotations::Numbered;
use super::cls::{ClsLabels, read_cls};
use super::rows::{cell, heading, other_fields};
use super::table::unguarded;
use super::text::read_text;
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::table::csv_failure;
use crate::matrix::{Found, Lookup};

const GROUP_HEADINGS: [&str; 10] = [
    "class",
    "classes",
    "group",
    "condition",
    "cluster",
    "phenotype",
    "type",
    "label",
    "cell_type",
    "celltype",
];
const NO_GROUP: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "unassigned"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Groups {
    /// In the order of the file.
    pub names: Vec<String>,
    /// Of each of the names that it was joined to.
    pub members: Vec<Option<usize>>,
    /// The file's names that matched none.
    pub strangers: Vec<String>,
    /// The heading of the groups, if the file has headings.
    pub heading: Option<String>,
    /// The further columns of a sample sheet.
    pub others: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub heading: String,
    /// Of each of the names that it was joined to.
    pub cells: Vec<Option<String>>,
}

/// What a file is joined to.
#[derive(Clone, Copy)]
pub struct Subjects<'a> {
    /// "sample" or "gene".
    pub kind: &'a str,
    pub names: &'a [String],
    /// The option that names the column of groups, and its value.
    pub column: (&'a str, Option<&'a str>),
    pub cls_labels: Option<ClsLabels>,
}

type Rows = Vec<Vec<String>>;

pub fn read_groups(source: impl Read, subjects: Subjects) -> Result<Groups> {
    // A no-break space looks like any other, and comes with text that was pasted.
    let text = read_text(source)?.replace('\u{a0}', " ");
    if text.trim().is_empty() {
        return Err(Error::bad_file("the file is empty"));
    }
    match read_cls(&text, subjects.cls_labels)? {
        Some(groups) if groups.members.len() == subjects.names.len() => Ok(groups),
        Some(groups) => Err(Error::bad_file(format!(
            "it gives the classes of {}, but the matrix has {}; a CLS file goes by position",
            counted(groups.members.len(), subjects.kind),
            subjects.names.len()
        ))),
        None => read_sheet(&text, subjects),
    }
}

impl Groups {
    pub fn name_of(&self, member: usize) -> Option<&str> {
        self.members[member].map(|group| self.names[group].as_str())
    }
}

fn read_sheet(text: &str, subjects: Subjects) -> Result<Groups> {
    let Subjects { kind, names, .. } = subjects;
    let wanted = Lookup::new(names.iter().map(String::as_str));
    let Some((mut rows, name_field)) = split(text, &wanted)? else {
        return Err(Error::bad_file(format!(
            "none of its names is among the matrix's {kind}s, which are {}, while its own lines \
             begin {}; it needs a line for each, with its name and its group",
            some_of(names),
            some_of(text.lines().filter(|line| !line.trim().is_empty()).take(4))
        )));
    };
    let first_match =
        rows.iter().position(|row| wanted.has(cell(row, name_field))).expect("a match");
    let width = rows[first_match].len();
    // Above the data stand titles, which are narrower, and then perhaps a header.
    let is_wide = |row: &Vec<String>| row.len() + 1 >= width && row.len() > 1;
    let mut start = rows.iter().position(is_wide).unwrap_or(0).min(first_match);
    if start + 1 < first_match && rows[start].len() < width && rows[start + 1].len() >= width {
        start += 1;
    }
    let mut body = rows.split_off(start);
    let is_repeated =
        |field: usize| body[1..].iter().any(|row| cell(row, field) == cell(&body[0], field));
    let is_stranger =
        body[0].len() == width && (0..width).any(is_repeated) && subjects.column.1.is_none();
    let header = (start < first_match && !is_stranger).then(|| {
        let mut header = body.remove(0);
        // R leaves out the heading of the row names.
        if header.len() + 1 == width {
            header.insert(0, String::new());
        }
        header
    });
    let group_field = group_field(&body, header.as_deref(), name_field, subjects.column)?;

    let mut pairs = Vec::new();
    let mut first = BTreeMap::new();
    for row in body.iter().filter(|row| !cell(row, name_field).is_empty()) {
        let (name, group) = (cell(row, name_field), cell(row, group_field));
        match first.insert(name, group) {
            None => pairs.push((name, row)),
            Some(other) if other == group => {}
            Some(other) => {
                let [name, group, other] = [name, group, other].map(quoted);
                let message = format!("it puts {name} in both {other} and {group}; keep one");
                return Err(Error::bad_file(message));
            }
        }
    }
    let mut owners = vec![None; pairs.len()];
    let listed = Lookup::new(pairs.iter().map(|pair| pair.0));
    for (member, found) in listed.join(names).into_iter().enumerate() {
        match found {
            Found::At(at) => owners[at] = Some(member),
            Found::Nowhere => {}
            Found::Twice => return Err(named_twice(kind, &quoted(&names[member]))),
        }
    }
    let mut groups = Numbered::default();
    let mut members = vec![None; names.len()];
    let mut own_rows = vec![None; names.len()];
    let mut strangers = Vec::new();
    for ((name, row), owner) in pairs.into_iter().zip(owners) {
        let Some(member) = owner else {
            strangers.push(name.to_owned());
            continue;
        };
        members[member] = filled(row, group_field).map(|group| groups.add(group));
        own_rows[member] = Some(row);
    }
    if groups.names.is_empty() {
        return Err(Error::bad_file(format!("it gives no {kind} of the matrix a group")));
    }
    let column = |field: usize| Column {
        heading: heading(header.as_deref(), field),
        cells: own_rows.iter().map(|&row| filled(row?, field).map(str::to_owned)).collect(),
    };
    let others = other_fields(&body, name_field).into_iter().filter(|&field| field != group_field);
    Ok(Groups {
        names: groups.names,
        members,
        strangers,
        heading: header.as_deref().map(|header| cell(header, group_field).to_owned()),
        others: others.map(column).collect(),
    })
}

fn filled(row: &[String], field: usize) -> Option<&str> {
    Some(cell(row, field))
        .filter(|text| !NO_GROUP.iter().any(|word| word.eq_ignore_ascii_case(text)))
}

pub fn named_twice(kind: &str, names: &str) -> Error {
    let message = format!(
        "the matrix has more than one {kind} {names}, so they cannot be joined by name; rename them"
    );
    Error::new(Code::AmbiguousFile, message)
}

/// The rows under the separator that makes most names match, and the field that holds those.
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
                cells.take(1000).map(|cell| unguarded(cell.trim()).to_owned()).collect();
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

fn group_field(
    body: &Rows,
    header: Option<&[String]>,
    name_field: usize,
    (option, wanted): (&str, Option<&str>),
) -> Result<usize> {
    let fields = other_fields(body, name_field);
    let headed = |names: &[&str]| -> Vec<usize> {
        let is_among =
            |heading: String| names.iter().any(|name| heading.eq_ignore_ascii_case(name));
        fields.iter().copied().filter(|&field| is_among(heading(header, field))).collect()
    };
    let candidates = match wanted {
        Some(wanted) => headed(&[wanted]),
        None if fields.len() == 1 => fields.clone(),
        None => headed(&GROUP_HEADINGS),
    };
    if let [field] = candidates[..] {
        return Ok(field);
    }
    let problem = match wanted {
        Some(wanted) => format!("it has no column {}", quoted(wanted)),
        None => "more than one column could hold the groups".to_owned(),
    };
    let headings = some_of(fields.iter().map(|&field| heading(header, field)));
    let message = format!("{problem}; set `{option}` to one of {headings}");
    Err(Error::new(Code::AmbiguousFile, message).for_option(option))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn join(text: &str, names: &[&str], column: Option<&str>) -> Result<Groups> {
        let names: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
        let subjects = Subjects {
            kind: "sample",
            names: &names,
            column: ("classColumn", column),
            cls_labels: None,
        };
        read_groups(text.as_bytes(), subjects)
    }

    fn classes(text: &str, column: Option<&str>) -> String {
        let groups = join(text, &["s-1", "s2", "=s3"], column)
            .unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let names: Vec<&str> = (0..3).map(|at| groups.name_of(at).unwrap_or("-")).collect();
        names.join("") + &groups.strangers.concat()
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
            "A\ts-1\rB\ts2\rA\t=s3\r",
            "3 2 1\n# A B\n0 1 0 \n\n",
            "3\t2\t1\r\n#B A\r\nA B A\r\n",
            "s2\tB\n=s3\tA\u{a0}\ns-1\tA\n",
            "3 2 1\n# A B\nx y x\n",
        ] {
            assert_eq!(classes(text, None), "ABA", "{text:?}");
        }
    }

    #[test]
    fn unmatched_names_are_kept_apart() {
        assert_eq!(classes("s9\tA\ns2\tA\n=s3\tNA\n", None), "-A-s9");
    }

    #[test]
    fn sample_sheet_needs_its_column_named() {
        let sheet = "id\tsex\tbatch\ns-1\tF\t1\ns2\tM\t2\n=s3\tF\t2\n";
        assert_eq!(classes(sheet, Some("Batch")), "122");
        let groups = join(sheet, &["s2", "s9", "s-1"], Some("batch")).unwrap();
        let cells = vec![Some("M".to_owned()), None, Some("F".to_owned())];
        assert_eq!(groups.others, [Column { heading: "sex".to_owned(), cells }]);
        for column in [None, Some("age")] {
            let error = join(sheet, &["s2"], column).unwrap_err();
            assert!(
                error.message.ends_with("set `classColumn` to one of \"sex\", \"batch\""),
                "{error}"
            );
        }
    }

    #[test]
    fn join_that_cannot_be_trusted_is_refused() {
        for (text, names, words) in [
            ("a\tX\na\tY\n", &["a"][..], "both \"X\" and \"Y\""),
            ("a\tX\nb\tY\n", &["a", "b", "a"], "more than one sample \"a\""),
            ("c\tX\n", &["a", "b"], "which are \"a\", \"b\""),
            ("3 2 1\n# A B\n0 1 0\n", &["a", "b"], "the matrix has 2"),
            ("2 2 1\n# A B\n1 0\n", &["a", "b"], "`clsLabels`"),
            ("\n", &["a"], "is empty"),
            ("c\tX\n", &["a"], "lines begin \"c"),
            ("3 2 1\n# A B\n0 1\n", &["a", "b"], "says 3 samples"),
            ("#numeric\n#x\n1 2\n", &["a", "b"], "numeric CLS"),
        ] {
            let error = join(text, names, None).unwrap_err();
            assert!(error.is_refusal() && error.message.contains(words), "{error}");
        }
    }
}
