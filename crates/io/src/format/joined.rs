//! Matrices of cells from several samples, side by side. Their genes are joined by name, and their
//! sheet gets a column that names each cell's sample.

use std::collections::HashSet;
use std::fs::File;

use super::cell_files::without_file_words;
use super::hints::why_no_counts;
use super::sample_files::sample_names;
use crate::control::Control;
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::matrix::{
    Cells, Entry, Found, Groups, Lookup, Order, SecondNames, StoredMatrix, StoredSheet, Writer,
    check_shape, is_coordinate,
};

/// Each sample's matrix is an open file, of which a process may usually have 1,024.
pub const MOST_SAMPLES: usize = 500;

/// The column of the files' names has the first heading, or the second if the cells' own column of
/// samples tells the files apart.
pub const JOINED_HEADINGS: [&str; 2] = ["sample", "file"];

pub struct JoinedCells {
    matrices: Vec<StoredMatrix>,
    samples: Vec<String>,
    /// Each gene that all matrices have, as its row in each.
    rows: Vec<Vec<usize>>,
    pub warnings: Vec<String>,
}

impl JoinedCells {
    /// Each matrix comes with the name of its file.
    pub fn of(parts: Vec<(String, StoredMatrix)>) -> Result<Self> {
        let (files, matrices): (Vec<String>, Vec<StoredMatrix>) = parts.into_iter().unzip();
        check_shape(0, matrices.iter().map(|matrix| matrix.columns() as u64).sum())?;
        let genes = matrices[0].names()?.genes;
        let mut rows = vec![Vec::new(); genes.len()];
        for (file, matrix) in files.iter().zip(&matrices) {
            let listed = matrix.names()?.genes;
            // Only the same list of genes can tell those of one name apart.
            let found = match listed == genes {
                true => Vec::from_iter((0..genes.len()).map(Found::At)),
                false => Lookup::new(listed.iter().map(String::as_str)).join(&genes),
            };
            if found.iter().all(|found| found.place().is_none()) {
                return Err(Error::unsuitable(format!(
                    "{} has none of the genes of {}: its own are {}, and the others are {}; name them alike",
                    quoted(file),
                    quoted(&files[0]),
                    some_of(&listed),
                    some_of(&genes)
                )));
            }
            rows.iter_mut().zip(found).for_each(|(rows, found)| rows.extend(found.place()));
        }
        rows.retain(|rows| rows.len() == matrices.len());
        if rows.is_empty() {
            return Err(Error::unsuitable("no gene is in every sample; name the genes alike"));
        }
        let mut warnings = Vec::new();
        let samples = names_of_samples(&files).unwrap_or_else(|| {
            warnings.push("The files' names do not tell the samples apart, so they are sample1, sample2 and so on, in the order given. To keep their names, give the folder that holds them all.".to_owned());
            (1..=files.len()).map(|number| format!("sample{number}")).collect()
        });
        let most = matrices.iter().map(StoredMatrix::rows).max().unwrap_or(0);
        if rows.len() < most {
            warnings.push(format!(
                "The samples do not list the same genes. Only the {} that all have were kept, of up to {most}.",
                counted(rows.len(), "gene")
            ));
        }
        Ok(Self { matrices, samples, rows, warnings })
    }

    pub fn describe(&self) -> String {
        format!(
            "Joined the cells of {}: {}.",
            counted(self.samples.len(), "sample"),
            some_of(&self.samples)
        )
    }

    pub fn write(&self, destination: File, control: &Control) -> Result<Writer> {
        let mut writer = self.begin(destination)?;
        let cells = self.cell_names()?;
        let mut joined = Vec::new();
        for (at, matrix) in self.matrices.iter().enumerate() {
            let mut places = vec![None; matrix.rows()];
            (0..).zip(&self.rows).for_each(|(place, rows)| places[rows[at]] = Some(place));
            let moved =
                |entry: &Entry| Some(Entry { column: places[entry.column as usize]?, ..*entry });
            matrix.scan_columns(&Vec::from_iter(0..matrix.columns()), |_, entries| {
                joined.clear();
                joined.extend(entries.iter().filter_map(moved));
                joined.sort_by_key(|entry| entry.column);
                writer.push_entries(Some(&cells[writer.rows()]), &joined).and(control.check())
            })?;
        }
        Ok(writer)
    }

    /// Gives the names and the sheet at once, in a matrix of zeros.
    pub fn outline(&self) -> Result<StoredMatrix> {
        let mut writer = self.begin(tempfile::tempfile()?)?;
        self.cell_names()?.iter().try_for_each(|cell| writer.push_entries(Some(cell), &[]))?;
        writer.finish(None, "joined", Vec::new())
    }

    fn begin(&self, destination: File) -> Result<Writer> {
        let shared =
            |names: Vec<String>| self.rows.iter().map(|rows| names[rows[0]].clone()).collect();
        let genes = shared(self.matrices[0].names()?.genes);
        let mut writer =
            Writer::sparse(destination, Order::ByColumn, self.rows.len(), Some(genes))?;
        let second_names = self.matrices[0].second_names()?;
        writer.extras.second_names =
            second_names.map(|second| SecondNames { names: shared(second.names), ..second });
        writer.extras.sheet = Some(self.sheet()?);
        Ok(writer)
    }

    /// Where samples share a barcode, every cell gets its sample's name in front.
    fn cell_names(&self) -> Result<Vec<String>> {
        let mut cells = Vec::new();
        for (sample, matrix) in self.samples.iter().zip(&self.matrices) {
            cells.extend(matrix.names()?.samples.into_iter().map(|cell| (sample, cell)));
        }
        let are_distinct =
            HashSet::<_>::from_iter(cells.iter().map(|(_, cell)| cell)).len() == cells.len();
        let name = |(sample, cell)| if are_distinct { cell } else { format!("{sample}_{cell}") };
        Ok(cells.into_iter().map(name).collect())
    }

    /// Each matrix has its own coordinates, so those are left out.
    fn sheet(&self) -> Result<StoredSheet> {
        let sheets = Vec::from_iter(self.matrices.iter().map(StoredMatrix::sheet));
        let joined_column = |heading: &str| {
            let mut texts = Vec::new();
            for (sheet, matrix) in sheets.iter().zip(&self.matrices) {
                let column = sheet.as_ref().and_then(|sheet| {
                    sheet.column(sheet.headings().iter().position(|&other| other == heading)?).ok()
                });
                let text = |cell| column.as_ref().and_then(|column| column.text(cell));
                texts.extend((0..matrix.columns()).map(|cell| text(cell).unwrap_or_default()));
            }
            Groups::of(texts.iter().map(String::as_str))
        };
        let of_sample = |(at, matrix): (usize, &StoredMatrix)| vec![Some(at); matrix.columns()];
        let members = self.matrices.iter().enumerate().flat_map(of_sample).collect();
        let files = Groups { names: self.samples.clone(), members };

        let [mut our_heading, other_heading] = JOINED_HEADINGS;
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        let headings = sheets.iter().flatten().flat_map(StoredSheet::headings);
        for heading in headings.filter(|&heading| !is_coordinate(heading) && seen.insert(heading)) {
            let (mut heading, groups) = (heading.to_owned(), joined_column(heading));
            if heading.eq_ignore_ascii_case(our_heading) {
                match !groups.members.contains(&None) && groups.is_nested_in(&files) {
                    true => our_heading = other_heading,
                    false => heading += "_in_file",
                }
            }
            columns.push((heading, Ok(Cells::Texts(groups))));
        }
        columns.insert(0, (our_heading.to_owned(), Ok(Cells::Texts(files))));
        StoredSheet::store(columns, None)
    }
}

/// Once they are joined, one sample's logarithms would pass for shallow counts.
pub fn refuse_unlike_values(parts: &[(String, StoredMatrix)]) -> Result<()> {
    let mut doubts = Vec::new();
    for (file, matrix) in parts {
        doubts.extend(why_no_counts(matrix)?.map(|why| (file, why)));
    }
    match doubts.first().filter(|_| doubts.len() < parts.len()) {
        Some((file, why)) => Err(Error::unsuitable(format!(
            "the values of {} {why}, while other samples have counts; give them all as counts",
            quoted(file)
        ))),
        None => Ok(()),
    }
}

/// Gives "GSM1_a" for "GSM1_a_matrix.mtx.gz", or none if the names do not differ.
fn names_of_samples(files: &[String]) -> Option<Vec<String>> {
    let shortened = |names: &[String]| {
        Vec::from_iter(names.iter().map(|name| without_file_words(name).to_owned()))
    };
    let names = shortened(&sample_names(&shortened(files)));
    (HashSet::<_>::from_iter(&names).len() == names.len()).then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::tests::read_with;

    #[test]
    fn genes_are_joined_by_name_and_shared_barcodes_are_told_apart() {
        let part =
            |file: &str, text: &str| (file.to_owned(), read_with(text.as_bytes(), &[]).unwrap());
        let parts = vec![
            part("GSM1_a_matrix.tsv", "gene\tc1\tc2\nA\t1\t2\nB\t3\t4\nC\t5\t6\n"),
            part("GSM2_b_matrix.tsv", "gene\tc1\tc3\nC\t7\t0\nA\t8\t9\n"),
        ];
        let joined = JoinedCells::of(parts).unwrap();
        let writer = joined.write(tempfile::tempfile().unwrap(), &Control::default()).unwrap();
        let matrix = writer.finish(None, "", Vec::new()).unwrap();
        assert_eq!(matrix.to_dense().unwrap().values(), [1., 2., 8., 9., 5., 6., 7., 0.]);
        assert_eq!(
            matrix.names().unwrap().samples,
            ["GSM1_a_c1", "GSM1_a_c2", "GSM2_b_c1", "GSM2_b_c3"]
        );
        let samples = matrix.sheet().unwrap().column(0).unwrap();
        assert_eq!((&*samples.heading, samples.text(2)), ("sample", Some("GSM2_b".to_owned())));
        assert!(joined.warnings[0].contains("Only the 2 genes"));
    }
}
