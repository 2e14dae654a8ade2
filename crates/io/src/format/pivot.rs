//! Builds a matrix from values that each come with their gene's and their sample's name.

use std::fs::File;
use std::path::Path;

use super::annotations::Numbered;
use crate::error::{Code, Error, Result, counted, quoted};
use crate::matrix::{Entry, Spool, Storage, Writer, check_label, check_shape};

/// Absent cells are stored as missing, so a few lines could ask for a huge matrix. Past this many
/// absent cells, there may be at most `MOST_EMPTY` of them for each value.
const SMALL_CELLS: u64 = 1 << 20;
const MOST_EMPTY: u64 = 20;

pub struct Pivot {
    pub genes: Numbered,
    pub samples: Numbered,
    spool: Spool,
    /// There is a tally for each sample.
    tallies: Vec<Tally>,
    /// The least value so far, or NaN once one is no whole number.
    least_whole: f32,
}

/// A tally holds enough to tell replicates that share a name: they repeat every gene, with other
/// values.
#[derive(Default)]
struct Tally {
    entries: usize,
    /// The sample's value for the first gene.
    first_value: Option<f32>,
    differs: bool,
}

impl Tally {
    fn replicates(&self, genes: usize) -> usize {
        let are_replicates = self.differs && self.entries.is_multiple_of(genes);
        if are_replicates { self.entries / genes } else { 1 }
    }
}

impl Pivot {
    /// For values whose source always lists its zeros, so that an absent cell is missing.
    pub fn with_zeros_listed(scratch: &Path) -> Result<Self> {
        Ok(Self { least_whole: 0.0, ..Self::new(scratch)? })
    }

    pub fn new(scratch: &Path) -> Result<Self> {
        let spool = Spool::new(scratch)?;
        Ok(Self {
            genes: Numbered::default(),
            samples: Numbered::default(),
            spool,
            tallies: Vec::new(),
            least_whole: f32::MAX,
        })
    }

    pub fn add(&mut self, gene: &str, sample: &str, value: f32) -> Result<()> {
        check_label(gene)?;
        check_label(sample)?;
        let (row, column) = (self.genes.add(gene), self.samples.add(sample));
        check_shape(row as u64 + 1, column as u64 + 1)?;
        self.tallies.resize_with(self.tallies.len().max(column + 1), Tally::default);
        let tally = &mut self.tallies[column];
        tally.entries += 1;
        if row == 0 {
            tally.differs |= tally.first_value.get_or_insert(value).to_bits() != value.to_bits();
        }
        // A missing value passes neither test, since it says nothing of the zeros.
        if value.fract().abs() > 0.0 || value < self.least_whole {
            self.least_whole = if value.fract() == 0.0 { value } else { f32::NAN };
        }
        self.spool.push(row as u32, column as u32, value)
    }

    /// If no gene repeats, the column that seemed to name samples only describes the genes of one
    /// sample.
    pub fn repeats_genes(&self) -> bool {
        2 * self.spool.entries >= 3 * self.genes.names.len() as u64
    }

    /// A table of counts that goes down to 1, and never to 0, has left its zeros out.
    pub fn omits_zeros(&self) -> bool {
        self.least_whole == 1.0
    }

    /// Writes a single column, with a row for each value.
    pub fn write_as_one(self, sample: Option<Vec<String>>, destination: File) -> Result<Writer> {
        let mut writer = Writer::new(destination, Storage::Dense, 1, sample)?;
        let genes = self.genes.names;
        self.spool.each_row(genes.len(), |row, entries| {
            entries
                .iter()
                .try_for_each(|entry| writer.push(Some(&genes[row]), &[entry.value], None))
        })?;
        Ok(writer)
    }

    /// A cell with no value is missing, or 0 among counts, with a warning. One with two different values is refused,
    /// unless its sample has replicates.
    pub fn write(self, destination: File, warnings: &mut Vec<String>) -> Result<Writer> {
        let omits_zeros = self.omits_zeros();
        let (genes, samples) = (self.genes.names, self.samples.names);
        let replicates =
            Vec::from_iter(self.tallies.iter().map(|tally| tally.replicates(genes.len())));
        let (mut names, mut starts) = (Vec::new(), Vec::new());
        check_shape(genes.len() as u64, replicates.iter().sum::<usize>() as u64)?;
        for (sample, &count) in samples.iter().zip(&replicates) {
            starts.push(names.len());
            match count {
                1 => names.push(sample.clone()),
                _ => names.extend((1..=count).map(|number| format!("{sample}_{number}"))),
            }
        }
        let columns = names.len();
        let mut absent = genes.len() as u64 * columns as u64;
        if !omits_zeros && absent > SMALL_CELLS.max(MOST_EMPTY * self.spool.entries) {
            return Err(Error::bad_file(format!(
                "it has values for under one in {MOST_EMPTY} of its {} genes by {columns} samples; \
                 if the others are 0, save it as Matrix Market",
                genes.len(),
            )));
        }
        let mut writer = Writer::new(
            destination,
            if omits_zeros { Storage::Sparse } else { Storage::Dense },
            columns,
            Some(names),
        )?;
        self.spool.each_row(genes.len(), |row, entries| {
            let mut listed = Vec::new();
            for cell in entries.chunk_by(|a, b| a.column == b.column) {
                let sample = cell[0].column as usize;
                let count = replicates[sample];
                let agree =
                    || cell.iter().all(|entry| entry.value.to_bits() == cell[0].value.to_bits());
                if cell.len() != count && !(count == 1 && agree()) {
                    return Err(conflicting_values(&genes[row], &samples[sample], cell.len()));
                }
                let columns = (starts[sample] as u32..).take(count);
                listed.extend(columns.zip(cell).map(|(column, entry)| Entry { column, ..*entry }));
                absent -= count as u64;
            }
            if omits_zeros {
                return writer.push_entries(Some(&genes[row]), &listed);
            }
            let mut values = vec![f32::NAN; columns];
            listed.iter().for_each(|entry| values[entry.column as usize] = entry.value);
            writer.push(Some(&genes[row]), &values, None)
        })?;
        if columns > samples.len() {
            let warning = "Some samples list every gene more than once. Each listing was read as a \
                           replicate, and numbered in the order of the file.";
            warnings.push(warning.to_owned());
        }
        if absent > 0 && omits_zeros {
            let count = counted(absent, "cell");
            warnings.push(format!("The table has counts, but no zeros, so the {count} that it does not list were read as 0."));
        } else if absent > 0 {
            let count = counted(absent, "cell");
            warnings
                .push(format!("Not every sample lists every gene, which leaves {count} missing."));
        }
        Ok(writer)
    }
}

fn conflicting_values(gene: &str, sample: &str, values: usize) -> Error {
    let message = format!(
        "the gene {} has {} in the sample {}, where each gene should have one; remove the repeats, \
         or set `labelColumn` or `sampleColumn` to a column that tells them apart",
        quoted(gene),
        counted(values, "value"),
        quoted(sample)
    );
    Error::new(Code::AmbiguousFile, message).for_option("labelColumn")
}
