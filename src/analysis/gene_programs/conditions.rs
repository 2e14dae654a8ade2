//! Each program's usage in each condition against the control, within each known type.

use std::collections::BTreeMap;

use super::columns::Conditions;
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, score, shown, significant_digits};
use crate::error::{Result, counted, quoted};
use crate::matrix::Dense;
use crate::method::programs::{Comparison, SampleMeans};
use crate::stats::{MOST_Q, benjamini_hochberg};

/// A sample with fewer cells of a type has no mean for it. That is muscat's default (Crowell et al. 2020).
const LEAST_CELLS: usize = 10;
/// The report shows this many of the largest changes, and the table has them all.
const MOST_SHOWN: usize = 15;

pub struct Changes<'a> {
    conditions: &'a Conditions,
    /// They are in the order of falling size.
    rows: Vec<Change<'a>>,
}

struct Change<'a> {
    program: usize,
    kind: &'a str,
    condition: &'a str,
    samples: [usize; 2],
    comparison: Comparison,
    q: Option<f64>,
}

impl<'a> Changes<'a> {
    /// `usages` are of these `cells` of the matrix.
    pub fn of(
        conditions: &'a Conditions,
        types: Option<&'a KnownClasses>,
        usages: &Dense,
        cells: &[usize],
    ) -> Self {
        let replicates = conditions.replicates.as_ref().map(|column| column.groups().members);
        let mut members = BTreeMap::<_, BTreeMap<usize, Vec<usize>>>::new();
        for (at, &cell) in cells.iter().enumerate() {
            let kind = types.map_or(Some("all cells"), |types| types.class_of(cell));
            let replicate = replicates.as_ref().map_or(Some(0), |members| members[cell]);
            if let (Some(kind), Some(condition), Some(replicate)) =
                (kind, conditions.groups.members[cell], replicate)
            {
                members
                    .entry((kind, condition))
                    .or_default()
                    .entry(replicate)
                    .or_default()
                    .push(at);
            }
        }
        members
            .values_mut()
            .for_each(|samples| samples.retain(|_, cells| cells.len() >= LEAST_CELLS));
        members.retain(|_, samples| !samples.is_empty());

        let mut rows = Vec::new();
        for (&(kind, condition), samples) in
            members.iter().filter(|(key, _)| key.1 != conditions.control)
        {
            let Some(controls) = members.get(&(kind, conditions.control)) else { continue };
            for program in 0..usages.columns() {
                let mean = |cells: &[usize]| {
                    cells.iter().map(|&at| f64::from(usages[(at, program)])).sum::<f64>()
                        / cells.len() as f64
                };
                let means = [controls, samples].map(|samples| {
                    SampleMeans::from_iter(
                        samples.iter().map(|(&donor, cells)| (donor, mean(cells))),
                    )
                });
                rows.push(Change {
                    program,
                    kind,
                    condition: &conditions.groups.names[condition],
                    samples: [controls.len(), samples.len()],
                    comparison: Comparison::of(means.each_ref()),
                    q: None,
                });
            }
        }
        let corrected =
            benjamini_hochberg(&Vec::from_iter(rows.iter().flat_map(|row| row.comparison.p)));
        let tested = rows.iter_mut().filter(|row| row.comparison.p.is_some());
        tested.zip(corrected).for_each(|(row, q)| row.q = Some(q));
        rows.sort_by(|a, b| b.difference().abs().total_cmp(&a.difference().abs()));
        Self { conditions, rows }
    }

    /// `programs` are the programs' labels in the tables, and `names` what they are called.
    pub fn write(&self, programs: &[String], names: &[String], output: &mut Output) -> Result<()> {
        let file = format!("k{}/conditions.tsv", programs.len());
        let header = [
            "program",
            "type",
            "condition",
            "control",
            "samples",
            "controlSamples",
            "usage",
            "controlUsage",
            "difference",
            "paired",
            "p",
            "q",
        ];
        let mut table = output.table(&file, header)?;
        for row in &self.rows {
            let Comparison { means, is_paired, p } = row.comparison;
            table.row(&[
                &programs[row.program],
                &row.kind,
                &row.condition,
                &self.control(),
                &row.samples[1],
                &row.samples[0],
                &rounded(means[1]),
                &rounded(means[0]),
                &rounded(row.difference()),
                &is_paired,
                &p,
                &row.q,
            ])?;
        }
        table.finish()?;
        let line = |row: &Change| {
            let [before, after] = row.comparison.means.map(score);
            let program = format!("{}: {}", row.program + 1, names[row.program]);
            shown(&[
                &program,
                &row.kind,
                &row.condition,
                &after,
                &before,
                &row.q.map_or("none".to_owned(), significant_digits),
            ])
        };
        output.report.paragraph(&format!(
            "These usages differ most from those in {}. Each is the mean of the samples' means.",
            quoted(self.control())
        ));
        output.preview(
            &file,
            &["program", "type", "condition", "usage", "in the control", "q"],
            self.rows.iter().take(MOST_SHOWN).map(line),
        );
        Ok(())
    }

    /// Gives a sentence or two for the answer.
    pub fn describe(&self, names: &[String]) -> String {
        let (heading, control) = (quoted(&self.conditions.heading), quoted(self.control()));
        let largest = |row: &Change| {
            let [before, after] = row.comparison.means.map(|usage| 100.0 * usage);
            format!(
                "program {} ({}), which goes from {before:.0}% of {} in {control} to {after:.0}% in {}",
                row.program + 1,
                names[row.program],
                quoted(row.kind),
                quoted(row.condition)
            )
        };
        let sure =
            Vec::from_iter(self.rows.iter().filter(|row| row.q.is_some_and(|q| q <= MOST_Q)));
        let samples =
            self.conditions.replicates.as_ref().map_or(String::new(), |column| {
                format!(" in the column {}", quoted(&column.heading))
            });
        match (self.rows.first(), sure.first()) {
            (None, _) => format!(
                "The conditions of {heading} cannot be compared, since no type has {LEAST_CELLS} cells in a sample of the control and in another."
            ),
            (_, Some(row)) => format!(
                "Between the conditions of {heading}, the samples{samples} bear out {}. The largest is that of {}.",
                counted(sure.len(), "change"),
                largest(row)
            ),
            (Some(row), None) if self.rows.iter().any(|row| row.q.is_some()) => format!(
                "Between the conditions of {heading}, no change is beyond what differs between the samples{samples}. The largest is that of {}.",
                largest(row)
            ),
            (Some(row), None) => format!(
                "Between the conditions of {heading}, the largest change is that of {}. There are no p-values, since those take two samples or more in each condition; `replicateColumn` names the column of samples.",
                largest(row)
            ),
        }
    }

    fn control(&self) -> &str {
        &self.conditions.groups.names[self.conditions.control]
    }
}

impl Change<'_> {
    fn difference(&self) -> f64 {
        self.comparison.means[1] - self.comparison.means[0]
    }
}
