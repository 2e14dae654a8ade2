//! Mutational Signatures: which processes have left their marks on a set of tumours.

mod naming;
mod present;

use std::ops::RangeInclusive;

use super::common::mutations::{
    Assigner, AssignerOptions, Assignments, Counts, Exposures, GROUPS_HELP,
};
use super::common::pooled::{Noun, PoolOptions, leading_rank, summary_of};
use super::common::sheet::{Sheet, SheetOptions};
use super::listing::{Example, FileNotes, Question};
use super::methods::NMF;
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Dense, StoredMatrix};
use crate::method::factor_consensus::PooledRank;
use crate::method::nmf::{Algorithm, Resample, Runs, Survey};
use crate::method::signatures::{SignatureChoice, Tumours, tightened};
use crate::options::{Declared, InputFile, file, integer, options};
use crate::stats::usual_cap;
use naming::Naming;

const SIGNATURE: Noun = Noun("signature", "Signature");
/// Fewer samples than this for each signature cannot tell them apart.
const SAMPLES_EACH: usize = 3;
/// Real tumours stray from their signatures by more than chance from about this depth on, so a deeper
/// one tells little more, and would only hide the rare signatures of the others.
const HIGHEST_USUAL_CAP: f64 = 1000.0;
/// The time of one signature on one cell in one run.
const SECONDS_PER_VALUE: f64 = 3.5e-8;
/// Runs on few samples take more iterations, which costs about as much as this many more cells.
const OVERHEAD_CELLS: usize = 40_000;

options! {
    pub struct SignaturesOptions() {
        pool: PoolOptions = PoolOptions::declare(
            "One number of signatures, in place of a range.",
            "The highest number of a range; by default the range grows while a further signature gains.",
            1e-6,
        ),
        /// Known signatures, such as COSMIC's, to match the found ones to: a row for each channel
        /// and a column for each signature.
        catalogue: Option<InputFile> = file("catalogue"),
        assigner: AssignerOptions = AssignerOptions::declare().used_with("catalogue", None),
        sheet: SheetOptions = SheetOptions::declare(GROUPS_HELP),
        /// In finding the signatures, a sample with more mutations counts as if it had this many.
        /// By default 1,000, or less if samples stand out from the rest before that.
        cap: Option<usize> = integer("mutationCap", 1, 2_000_000_000).rare(),
    }
}

pub struct SignaturesPlan {
    counts: Counts,
    assigner: Option<Assigner>,
    sheet: Sheet,
    ranks: RangeInclusive<usize>,
    /// The range may grow up to here.
    most: usize,
    totals: Vec<f64>,
    cap: f64,
    options: SignaturesOptions,
}

pub struct Extraction {
    ranks: Vec<Extracted>,
    choice: SignatureChoice,
    /// The place of the rank that the answer is about.
    leading: usize,
    naming: Option<Naming>,
}

struct Extracted {
    pooled: PooledRank,
    exposures: Exposures,
}

impl Plan for SignaturesPlan {
    type Options = SignaturesOptions;
    type Computed = Extraction;
    const NAME: &str = "signatures";
    const TITLE: &str = "Mutational Signatures";
    const ABOUT: &str = "Which mutational signatures do these tumours share, and how many mutations does each explain?";
    const NOUNS: [&str; 2] = ["channel", "sample"];
    const CAUTION: &str = "\
        Rely on the signatures whose stability is near 1. With few or similar tumours, one \
        that is found can be a mixture of several processes.";
    const KEY_FIGURES: &[&str] = &["signatures"];
    const MAIN_TABLES: &[&str] = &["h.tsv"];
    const QUESTION: Question = Question::Mutations;
    const EXAMPLE: Example =
        Example { matrix: "mutations.tsv", options: "catalogue=catalogue.tsv rankMax=6" };
    const FILES: FileNotes = &[
        (
            "catalogue/",
            "Each sample's exposures in the catalogue's names, as Signature Assignment gives them.",
        ),
        ("h.tsv", "The exposures: each signature's mutations in each sample."),
        ("matches.tsv", "The known signatures that each found one is most like."),
        ("samples.tsv", "Each sample's signatures, and how well they fit."),
        ("signatures.tsv", "Each signature's stability and number of mutations."),
        ("stable-signatures.tsv", "The signatures of the answer, which can serve as a catalogue."),
        ("w.tsv", "The signatures: each one's shares of the channels."),
    ];
    const DECLARE: fn() -> Declared<SignaturesOptions> = SignaturesOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>(), unit_kind::<Assignments>()];

    fn new(matrix: &StoredMatrix, options: SignaturesOptions) -> Result<(Self, Needs)> {
        Counts::check(matrix)?;
        let mut counts = Counts::read(matrix)?;
        if options.catalogue.is_none() {
            options.assigner.refuse_without_catalogue()?;
        }
        let read = |file| Assigner::read(file, &options.assigner, &mut counts);
        let assigner = options.catalogue.as_ref().map(read).transpose()?;
        let sheet = Sheet::read(&options.sheet, matrix, &counts.columns)?;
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
        let most = match options.pool.leaves_highest_open() {
            true => (samples / SAMPLES_EACH).min(channels - 1),
            false => *ranks.end(),
        };
        let cap =
            options.cap.map_or_else(|| usual_cap(&totals).min(HIGHEST_USUAL_CAP), |cap| cap as f64);
        let (factors, runs, cells) =
            (ranks.clone().sum::<usize>(), options.pool.runs, channels * samples);
        let needs = Needs {
            bytes: (28 * cells + factors * (12 * runs * channels + 60 * samples)) as u64,
            bytes_per_run: (8 * cells + 160 * samples * ranks.end()) as u64,
            runs: runs * ranks.clone().count(),
            seconds: SECONDS_PER_VALUE * ((cells + OVERHEAD_CELLS) * factors * runs) as f64,
            ..Needs::default()
        };
        Ok((Self { counts, assigner, sheet, ranks, most, totals, cap, options }, needs))
    }

    fn outline(&self) -> String {
        let growth = if self.most > *self.ranks.end() {
            " It goes on while a further one gains."
        } else {
            ""
        };
        self.options.pool.outline(&self.ranks, SIGNATURE) + growth
    }

    fn compute(&self, context: &Context) -> Result<Extraction> {
        let all = &self.counts.values;
        let samples = Vec::from_iter((0..all.columns()).filter(|&j| self.totals[j] > 0.0));
        let counts = Dense::from_fn(all.rows(), samples.len(), |i, j| all[(i, samples[j])]);
        let weights = samples.iter().map(|&j| (self.cap / self.totals[j]).min(1.0)).collect();
        let (pooled, choice) = self.survey(&counts, weights, context)?;
        let summaries = Vec::from_iter(pooled.iter().map(summary_of));
        let shown = leading_rank(&summaries, choice.recommended);
        let leading = pooled.partition_point(|pooled| pooled.rank() < shown);

        let expose = |mut pooled: PooledRank| {
            context.control.report(0.85, "fitting the exposures")?;
            pooled.w = tightened(&pooled.w, &counts);
            let assignments = Assignments { tumours: Tumours::new(all, &pooled.w), cohort: None };
            let mut exposures = assignments.run(context, &context.control.silent())?;
            let mutations = exposures.mutations(pooled.rank());
            pooled.renumber(&mutations, None);
            exposures.renumber(&mutations.columns_by_falling_sum());
            Ok(Extracted { pooled, exposures })
        };
        let ranks: Vec<Extracted> = pooled.into_iter().map(expose).collect::<Result<_>>()?;
        let name = |assigner| Naming::of(&ranks, leading, assigner, &self.counts, context);
        let naming = self.assigner.as_ref().map(name).transpose()?;
        Ok(Extraction { ranks, choice, leading, naming })
    }

    /// A range that grew stays open, since it skipped ranks that a given one would fit.
    fn options_used(&self, extraction: &Extraction) -> SignaturesOptions {
        let has_grown = extraction.ranks.len() > self.ranks.clone().count();
        let pool = if has_grown {
            self.options.pool.clone()
        } else {
            self.options.pool.as_used(&self.ranks)
        };
        SignaturesOptions { pool, cap: Some(self.cap as usize), ..self.options.clone() }
    }

    fn methods(&self, extraction: &Extraction, steps: &str) -> String {
        let rank = |at: usize| extraction.ranks[at].pooled.rank();
        let choice = if extraction.ranks.len() > 1 {
            "The ranks were compared by their gain in likelihood and their signatures' stability."
        } else {
            ""
        };
        format!(
            "{steps}Signatures were extracted by {NMF} of the Poisson likelihood, after Alexandrov et al. 2013. We pooled {} runs \
             on resampled mutations at ranks up to {}, with each sample weighted as if it had at most {} mutations. {choice} \
             The results are those of rank {}. {}",
            self.options.pool.runs,
            rank(extraction.ranks.len() - 1),
            self.cap,
            rank(extraction.leading),
            self.assigner.as_ref().map(Assigner::methods).unwrap_or_default()
        )
    }

    fn present(&self, extraction: &Extraction, output: &mut Output) -> Result<Findings> {
        present::write(self, extraction, output)
    }
}

impl SignaturesPlan {
    /// Pools the runs of each rank, and of further ones for as long as they gain.
    fn survey(
        &self,
        counts: &Dense,
        weights: Vec<f64>,
        context: &Context,
    ) -> Result<(Vec<PooledRank>, SignatureChoice)> {
        let pool = &self.options.pool;
        let runs = Survey::of_factors(
            context.share(&counts.to_stored()?)?,
            pool.settings(Algorithm::Kl, context.seed),
            context.isa(),
            Resample::Counts { weights },
        );
        let (mut pooled, mut ranks) = (Vec::new(), Vec::from_iter(self.ranks.clone()));
        let mut progress = [0.0, if self.most > *self.ranks.end() { 0.4 } else { 0.85 }];
        loop {
            let control = context.control.part(progress[0], progress[1]);
            let surveys = runs.run(&ranks, pool.runs, context.executor, &control)?;
            pooled.extend(surveys.into_iter().map(PooledRank::of));
            let choice = SignatureChoice::of(&mut pooled, [counts.rows(), counts.columns()]);
            let Some(next) = choice.further_rank(self.most) else { return Ok((pooled, choice)) };
            ranks = vec![next];
            // It is not known how many ranks will follow, so each takes a share of what is left.
            progress = [progress[1], progress[1] + (0.85 - progress[1]) / 4.0];
        }
    }
}
