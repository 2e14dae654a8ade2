//! Mutational Signatures: which processes have left their marks on a set of tumours.

mod present;

use std::ops::RangeInclusive;

use super::common::mutations::{Assignments, Catalogue, Counts, Exposures, USUAL_PENALTY};
use super::common::pooled::{Noun, PoolOptions};
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Dense, Storage, StoredMatrix, Writer};
use crate::method::factor_consensus::PooledRank;
use crate::method::nmf::{Algorithm, Resample, Runs, Survey};
use crate::method::signatures::{Evidence, tightened};
use crate::options::{Declared, InputFile, file, integer, options};
use crate::stats::usual_cap;

const SIGNATURE: Noun = Noun("signature", "Signature");
/// Fewer samples than this for each signature cannot tell them apart.
const SAMPLES_EACH: usize = 3;
/// The time of one signature on one cell in one run.
const SECONDS_PER_VALUE: f64 = 3.5e-8;
/// Runs on few samples take more iterations, which costs about as much as this many more cells.
const OVERHEAD_CELLS: usize = 40_000;

options! {
    pub struct SignaturesOptions() {
        pool: PoolOptions = PoolOptions::declare(
            "One number of signatures, in place of a range.",
            "The highest number of a range; by default 12, or less if the data is that small.",
            1e-6,
        ),
        /// Known signatures, such as COSMIC's, to match the found ones to: a row for each channel
        /// and a column for each signature.
        catalogue: Option<InputFile> = file("catalogue"),
        /// In finding the signatures, a sample with more mutations counts as if it had this many.
        /// By default, the cap is where samples stand out from the rest.
        cap: Option<usize> = integer("mutationCap", 1, 2_000_000_000).rare(),
    }
}

pub struct SignaturesPlan {
    counts: Counts,
    catalogue: Option<Catalogue>,
    ranks: RangeInclusive<usize>,
    totals: Vec<f64>,
    cap: f64,
    options: SignaturesOptions,
}

pub struct Extracted {
    pooled: PooledRank,
    evidence: Evidence,
    exposures: Exposures,
}

impl Plan for SignaturesPlan {
    type Options = SignaturesOptions;
    type Computed = Vec<Extracted>;
    const NAME: &str = "signatures";
    const TITLE: &str = "Mutational Signatures";
    const ABOUT: &str = "Which mutational signatures do these tumours share, and how many mutations does each explain?";
    const NOUNS: [&str; 2] = ["channel", "sample"];
    const CAUTION: &str = "\
        Rely on the signatures whose stability is near 1. With few or similar tumours, one \
        that is found can be a mixture of several processes.";
    const KEY_FIGURES: &[&str] = &["signatures"];
    const QUESTION: Question = Question::Mutations;
    const EXAMPLE: Example =
        Example { matrix: "mutations.tsv", options: "catalogue=catalogue.tsv rankMax=6" };
    const FILES: FileNotes = &[
        ("h.tsv", "The exposures: each signature's mutations in each sample."),
        ("matches.tsv", "The known signatures that each found one is most like."),
        ("samples.tsv", "Each sample's signatures, and how well they fit."),
        ("signatures.tsv", "Each signature's stability and number of mutations."),
        ("w.tsv", "The signatures: each one's shares of the channels."),
    ];
    const DECLARE: fn() -> Declared<SignaturesOptions> = SignaturesOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>(), unit_kind::<Assignments>()];

    fn new(matrix: &StoredMatrix, options: SignaturesOptions) -> Result<(Self, Needs)> {
        Counts::check(matrix)?;
        let mut counts = Counts::read(matrix)?;
        let catalogue = options
            .catalogue
            .as_ref()
            .map(|file| Catalogue::read(file, &mut counts))
            .transpose()?;
        let totals = counts.values.column_sums();
        let (channels, samples) =
            (counts.channels.len(), totals.iter().filter(|&&total| total > 0.0).count());
        let shape = format!(
            "{} and {} with mutations",
            counted(channels, "channel"),
            counted(samples, "sample")
        );
        let ranks =
            options.pool.ranks(samples / SAMPLES_EACH, 1..=channels.min(samples) - 1, &shape)?;
        let cap = options.cap.map_or_else(|| usual_cap(&totals), |cap| cap as f64);
        let (factors, runs, cells) =
            (ranks.clone().sum::<usize>(), options.pool.runs, channels * samples);
        let needs = Needs {
            bytes: (28 * cells + factors * (12 * runs * channels + 60 * samples)) as u64,
            bytes_per_run: (8 * cells + 160 * samples * ranks.end()) as u64,
            runs: runs * ranks.clone().count(),
            seconds: SECONDS_PER_VALUE * ((cells + OVERHEAD_CELLS) * factors * runs) as f64,
            ..Needs::default()
        };
        Ok((Self { counts, catalogue, ranks, totals, cap, options }, needs))
    }

    fn outline(&self) -> String {
        self.options.pool.outline(&self.ranks, SIGNATURE)
    }

    fn compute(&self, context: &Context) -> Result<Vec<Extracted>> {
        let (all, pool) = (&self.counts.values, &self.options.pool);
        let samples = Vec::from_iter((0..all.columns()).filter(|&j| self.totals[j] > 0.0));
        let counts = Dense::from_fn(all.rows(), samples.len(), |i, j| all[(i, samples[j])]);
        let scales = Vec::from_iter(samples.iter().map(|&j| (self.cap / self.totals[j]).min(1.0)));
        let mut writer = Writer::in_memory(Storage::Dense, counts.rows(), counts.columns(), 0)?;
        counts.each_row().try_for_each(|row| writer.push(None, row, None))?;
        let runs = Survey::of_factors(
            context.share(&writer.finish(None, "", Vec::new())?)?,
            pool.settings(Algorithm::Kl, context.seed),
            context.isa(),
            Resample::Counts { weights: scales.clone() },
        );
        let surveys = runs.run(
            &Vec::from_iter(self.ranks.clone()),
            pool.runs,
            context.executor,
            &context.control.part(0.0, 0.9),
        )?;
        let expose = |mut pooled: PooledRank| {
            context.control.report(0.9, "fitting the exposures")?;
            let evidence = Evidence::of(&pooled, &counts, &scales);
            pooled.w = tightened(&pooled.w, &counts);
            let mut exposures = Assignments::new(&self.counts, &pooled.w, USUAL_PENALTY, 0, 0)
                .run(context, &context.control.silent())?;
            let mutations = exposures.mutations(pooled.rank());
            pooled.renumber(&mutations, None);
            exposures.renumber(&mutations.columns_by_falling_sum());
            Ok(Extracted { exposures, pooled, evidence })
        };
        surveys.into_iter().map(PooledRank::of).map(expose).collect()
    }

    fn options_used(&self, _: &Vec<Extracted>) -> SignaturesOptions {
        let pool = self.options.pool.as_used(&self.ranks);
        SignaturesOptions { pool, cap: Some(self.cap as usize), ..self.options.clone() }
    }

    fn present(&self, ranks: &Vec<Extracted>, output: &mut Output) -> Result<Findings> {
        present::write(self, ranks, output)
    }
}
