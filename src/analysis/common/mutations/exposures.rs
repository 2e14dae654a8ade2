//! Each sample's mutations by signature: as units for the executor, and as tables and a figure.

use serde::{Deserialize, Serialize};

use super::channels::Counts;
use crate::analysis::common::pooled::map_of_shares;
use crate::analysis::common::sample_axis::by_leading_factor;
use crate::analysis::output::Output;
use crate::analysis::plan::Context;
use crate::analysis::prose::{names_where, pick, rounded, score, shown};
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Unit, Units, batches};
use crate::matrix::Dense;
use crate::method::signatures::{Assigner, Assignment};
use crate::plot::Axis;
use crate::stats::random_stream;

/// A false signature gains this much in the fit about once in six thousand times.
pub const USUAL_PENALTY: f64 = 6.5;
/// With fewer mutations, almost any signature fits.
const ENOUGH_MUTATIONS: f64 = 50.0;
/// The samples are split into at most this many units of work, since each unit is saved.
const MOST_BATCHES: usize = 256;

#[derive(Serialize, Deserialize)]
pub struct Assignments {
    counts: Dense,
    signatures: Dense,
    penalty: f64,
    resamples: usize,
    seed: u64,
}

/// Each sample's assignment, which is None if the sample has no mutation.
pub struct Exposures(pub Vec<Option<Assignment>>);

impl Assignments {
    pub fn new(
        counts: &Counts,
        signatures: &Dense,
        penalty: f64,
        resamples: usize,
        seed: u64,
    ) -> Self {
        Self {
            counts: counts.values.clone(),
            signatures: signatures.clone(),
            penalty,
            resamples,
            seed,
        }
    }

    pub fn run(&self, context: &Context, control: &Control) -> Result<Exposures> {
        let done =
            context.executor.run(self, batches(self.counts.columns(), MOST_BATCHES), control)?;
        Ok(Exposures(done.digests.into_values().flatten().collect()))
    }
}

impl Units for Assignments {
    const NOUNS: [&str; 2] = ["batch of samples", "batches of samples"];
    type Task = (usize, usize);
    type Digest = Vec<Option<Assignment>>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let assigner = Assigner::new(&self.signatures, self.penalty);
        Ok(move |unit: Unit<Self::Task>| {
            let assign = |sample: usize| {
                unit.control.check()?;
                let counts = Vec::from_iter(self.counts.column(sample).map(f64::from));
                Ok(assigner.assign(
                    &counts,
                    self.resamples,
                    &mut random_stream(self.seed, 0, sample),
                ))
            };
            Ok(((unit.task.0..unit.task.1).map(assign).collect::<Result<_>>()?, ()))
        })
    }

    /// One job may assign several sets of signatures.
    fn variant(&self) -> String {
        format!("{:?}", self.signatures.values())
    }
}

impl Exposures {
    /// Gives the mutations as samples x signatures.
    pub fn mutations(&self, signatures: usize) -> Dense {
        Dense::from_fn(self.0.len(), signatures, |j, a| {
            let mut parts = self.0[j].iter().flat_map(|sample| &sample.parts);
            parts.find(|part| part.signature == a).map_or(0.0, |part| part.mutations as f32)
        })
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

    /// Writes `h.tsv`, `samples.tsv` and the map, after `prefix`.
    pub fn write(
        &self,
        prefix: &str,
        names: &[String],
        counts: &Counts,
        output: &mut Output,
    ) -> Result<()> {
        let (h, samples) = (self.mutations(names.len()), &counts.columns);
        output
            .matrix(&format!("{prefix}h.tsv"), "signature", [names, samples], |a, j| h[(j, a)])?;
        self.draw(prefix, names, &h, counts, output)?;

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

    fn draw(
        &self,
        prefix: &str,
        names: &[String],
        h: &Dense,
        counts: &Counts,
        output: &mut Output,
    ) -> Result<()> {
        let (shares, totals) = (h.row_shares(), h.column_sums());
        let mut present = Vec::from_iter((0..names.len()).filter(|&a| totals[a] > 0.0));
        if present.is_empty() {
            return Ok(());
        }
        present.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        let shares = Dense::from_fn(h.rows(), present.len(), |j, a| shares[(j, present[a])]);
        let order = by_leading_factor(&shares, &shares.leading_columns());
        let shares = Dense::from_fn(order.len(), present.len(), |j, a| shares[(order[j], a)]);
        let rows = Axis { title: "Signature", labels: &pick(names, &present) };
        let columns = Axis { title: "Sample", labels: &pick(&counts.columns, &order) };
        let map = map_of_shares(
            "Exposures",
            [rows, columns],
            &shares,
            "Share of the mutations",
            Vec::new(),
        );
        let caption = "The share of each sample's mutations that each signature explains.";
        output.figure(&format!("{prefix}exposures"), &map, caption)
    }
}
