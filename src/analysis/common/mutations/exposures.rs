//! Each sample's mutations by signature, as tables and a figure.

use super::channels::Counts;
use crate::analysis::common::sample_axis::by_leading_factor;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::prose::{names_where, pick, rounded, score, shown};
use crate::analysis::summary::Group;
use crate::error::Result;
use crate::matrix::{Dense, Names};
use crate::method::signatures::{Assignment, Part};
use crate::plot::{Axis, Stacks};

/// With fewer mutations, almost any signature fits.
const ENOUGH_MUTATIONS: f64 = 50.0;

/// Each sample's assignment, which is None if the sample has no mutation.
pub struct Exposures(pub Vec<Option<Assignment>>);

impl Exposures {
    /// Gives the mutations as samples x signatures.
    pub fn mutations(&self, signatures: usize) -> Dense {
        Dense::from_fn(self.0.len(), signatures, |j, a| {
            let mut parts = self.parts_of(j).iter();
            parts.find(|part| part.signature == a).map_or(0.0, |part| part.mutations as f32)
        })
    }

    /// Gives the samples that have a signature, under its `name`.
    pub fn group(&self, signature: usize, name: &str, counts: &Counts) -> Group {
        let has_it = |&j: &usize| self.parts_of(j).iter().any(|part| part.signature == signature);
        let names = Names { genes: Vec::new(), samples: counts.columns.clone() };
        Group::new(name.to_owned(), &names, &[], &Vec::from_iter((0..self.0.len()).filter(has_it)))
    }

    fn parts_of(&self, sample: usize) -> &[Part] {
        self.0[sample].as_ref().map_or(&[], |assignment| &assignment.parts)
    }

    /// Numbers the signatures by their places in `order`.
    pub fn renumber(&mut self, order: &[usize]) {
        for part in self.0.iter_mut().flatten().flat_map(|sample| &mut sample.parts) {
            part.signature = order.iter().position(|&a| a == part.signature).expect("a full order");
        }
    }

    pub fn poor<'a>(&self, counts: &'a Counts) -> Vec<&'a str> {
        names_where(&counts.columns, |j| self.0[j].as_ref().is_some_and(|sample| sample.is_poor))
    }

    pub fn report_scarce(&self, counts: &Counts, output: &mut Output) -> Result<()> {
        let totals = counts.values.column_sums();
        let few =
            names_where(&counts.columns, |j| self.0[j].is_some() && totals[j] < ENOUGH_MUTATIONS);
        output.warn_of("sample", &few, |count, names| {
            format!("With under {ENOUGH_MUTATIONS} mutations, little can be told of the signatures of {count}: {names}.")
        });
        let empty = names_where(&counts.columns, |j| self.0[j].is_none());
        output.set_aside("sample", &empty, "no mutations", |count, names| {
            format!("No signature is given to {count} with no mutation to explain: {names}")
        })
    }

    /// Writes `h.tsv`, `samples.tsv` and the figure, after `prefix`.
    pub fn write(
        &self,
        prefix: &str,
        names: &[String],
        (counts, sheet): (&Counts, &Sheet),
        output: &mut Output,
    ) -> Result<()> {
        let (h, samples) = (self.mutations(names.len()), &counts.columns);
        output
            .matrix(&format!("{prefix}h.tsv"), "signature", [names, samples], |a, j| h[(j, a)])?;
        draw(prefix, [names, samples], &h, sheet, output)?;

        let file = format!("{prefix}samples.tsv");
        let header = ["sample", "mutations", "signatures", "cosine", "dispersion", "fit"];
        let mut table = output.table(&file, header)?;
        let mut rows = Vec::new();
        for ((name, total), sample) in samples.iter().zip(counts.values.column_sums()).zip(&self.0)
        {
            let parts = sample.iter().flat_map(|sample| &sample.parts);
            let parts = parts.map(|part| {
                format!("{} ({:.0}%)", names[part.signature], 100.0 * part.mutations / total)
            });
            let parts = Vec::from_iter(parts).join(", ");
            let cosine = sample.as_ref().map(|sample| rounded(sample.cosine));
            let dispersion = sample.as_ref().map(|sample| rounded(sample.dispersion));
            let fit = sample.as_ref().map(|sample| match sample.is_poor {
                true => "poor",
                false if total < ENOUGH_MUTATIONS => "too few mutations",
                false => "good",
            });
            table.row(&[name, &total, &parts, &cosine, &dispersion, &fit])?;
            rows.push(shown(&[name, &total, &parts, &score(cosine), &fit.unwrap_or("")]));
        }
        table.finish()?;
        output.preview(&file, &["sample", "mutations", "signatures", "cosine", "fit"], rows);
        Ok(())
    }

    /// Writes `exposures.tsv`, after `prefix`.
    pub fn write_intervals(
        &self,
        prefix: &str,
        names: &[String],
        counts: &Counts,
        output: &mut Output,
    ) -> Result<()> {
        let file = format!("{prefix}exposures.tsv");
        let header = ["sample", "signature", "mutations", "low", "high", "probability"];
        let mut table = output.table(&file, header)?;
        let mut rows = Vec::new();
        for (j, name) in counts.columns.iter().enumerate() {
            for &Part { signature, mutations, doubt } in self.parts_of(j) {
                let [low, high] = [0, 1].map(|end| doubt.map(|doubt| rounded(doubt.interval[end])));
                let (signature, probability) =
                    (&names[signature], doubt.map(|doubt| doubt.probability));
                table.row(&[
                    name,
                    signature,
                    &rounded(mutations),
                    &low,
                    &high,
                    &probability.map(rounded),
                ])?;
                let interval = low
                    .zip(high)
                    .map_or(String::new(), |(low, high)| format!("{low:.0} to {high:.0}"));
                rows.push(shown(&[
                    name,
                    signature,
                    &format!("{mutations:.0}"),
                    &interval,
                    &score(probability),
                ]));
            }
        }
        table.finish()?;
        output.report.subheading("How sure each number is");
        output.report.paragraph(
            "The probability is that of the sample having the signature at all. The 95% interval \
             allows for that doubt, so it starts at 0 where other signatures could explain the same \
             mutations.",
        );
        output.preview(
            &file,
            &["sample", "signature", "mutations", "interval", "probability"],
            rows,
        );
        Ok(())
    }
}

/// Sorts the samples by their class, and within it by their main signature.
fn draw(
    prefix: &str,
    [names, samples]: [&[String]; 2],
    h: &Dense,
    sheet: &Sheet,
    output: &mut Output,
) -> Result<()> {
    let (shares, totals) = (h.row_shares(), h.column_sums());
    let mut present = shares.columns_by_falling_sum();
    present.retain(|&a| totals[a] > 0.0);
    if present.is_empty() {
        return Ok(());
    }
    let shares = Dense::from_fn(h.rows(), present.len(), |j, a| shares[(j, present[a])]);
    let mut order = by_leading_factor(&shares, &shares.leading_columns());
    let mut groups = Vec::new();
    if let Some(classes) = &sheet.classes {
        let class = |&j: &usize| classes.members()[j].unwrap_or(usize::MAX);
        order.sort_by_key(class);
        let group =
            |members: &[usize]| (classes.class_of(members[0]).unwrap_or("no class"), members.len());
        groups = order.chunk_by(|a, b| class(a) == class(b)).map(group).collect();
    }
    let stacks = Stacks {
        title: "Exposures",
        columns: Axis { title: "Sample", labels: &pick(samples, &order) },
        parts: Axis { title: "Signature", labels: &pick(names, &present) },
        amount: &|a, j| h[(order[j], present[a])].into(),
        y_titles: ["Mutations", "Share of the mutations"],
        groups,
    };
    let caption = "Each sample's number of mutations, on a scale of tenfold steps, and below it the \
                   share that each signature explains.";
    output.figure(&format!("{prefix}exposures"), &stacks.draw(), caption)
}
