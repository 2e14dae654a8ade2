//! Consensus NMF of several sources, such as arrays, PCR and proteomics, that share their samples.

mod prepare;
mod present;
mod ranks;
mod runs;
mod sources;
mod support;

use std::ops::RangeInclusive;

use super::common::consensus_fit::RoundOptions;
use super::common::enrichment::{Enricher, EnrichmentOptions};
use super::common::sheet::{Sheet, SheetOptions, TO_COMPARE};
use super::listing::{Example, FileNotes, Question};
use super::methods::{NMF, ranks_phrase};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::{SampleSpace, TESTED_RANKS, drawn_samples, most_genes};
use crate::options::{Declared, choice, integer, matrices, options};
use prepare::PreparedSource;
use present::Consensus;
use ranks::RankChoice;
use runs::Runs;
use sources::JoinedSource;
use support::Support;

options! {
    pub struct ConsensusOptions() {
        /// The other matrices, with the same samples in any order. At least one is required.
        sources: Vec<StoredMatrix> = matrices("sources"),
        /// The number of factors. By default ranks from 2 up are compared, and one is recommended.
        rank: Option<usize> = integer("rank", 1, 500),
        /// The highest rank to compare; by default 8, or half the number of samples if that is less.
        rank_max: Option<usize> = integer("rankMax", 2, 500),
        /// How many random starts at each rank; the closest fit is kept.
        runs: usize = integer("runs", 1, 10_000).or(10),
        /// With auto, each source is prepared as Sample Classification prepares a matrix. With none,
        /// the values are fitted as they are, and none may be negative or missing.
        is_automatic: bool = choice("prepare", &[("auto", true), ("none", false)]).or(true),
        classes: SheetOptions = SheetOptions::declare(TO_COMPARE),
        rounds: RoundOptions = RoundOptions::declare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
    }
}

pub struct ConsensusPlan {
    options: ConsensusOptions,
    sources: Vec<JoinedSource>,
    /// The names of the genes and samples, with the sources stacked.
    names: Names,
    sheet: Sheet,
    ranks: RangeInclusive<usize>,
}

impl Plan for ConsensusPlan {
    type Options = ConsensusOptions;
    type Computed = Consensus;
    const NAME: &str = "consensus-nmf";
    const TITLE: &str = "Consensus NMF";
    const ABOUT: &str = "Which patterns of samples do several kinds of measurement agree on? \
                         (This is not cNMF, which finds gene programs in single cells.)";
    const CAUTION: &str = "\
        Rely on the factors that several sources support. A batch that all sources have looks \
        like a shared pattern too.";
    const KEY_FIGURES: &[&str] = &["h-heatmap"];
    const MAIN_TABLES: &[&str] = &["clusters.tsv"];
    const QUESTION: Question = Question::Shared;
    const EXAMPLE: Example = Example {
        matrix: "golub-odd-genes.tsv",
        options: "classes=golub-classes.tsv sources=golub-even-genes.tsv",
    };
    const FILES: FileNotes = &[
        ("sources.tsv", "Whether each source agrees with the others."),
        ("support.tsv", "Which sources support which factors."),
        ("w/", "One source's weights in each factor."),
    ];
    const DECLARE: fn() -> Declared<ConsensusOptions> = ConsensusOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>()];

    fn new(matrix: &StoredMatrix, options: ConsensusOptions) -> Result<(Self, Needs)> {
        let samples = matrix.names()?.samples;
        let sources = JoinedSource::all(matrix, &options.sources, &samples, options.is_automatic)?;
        let genes: Vec<String> = sources.iter().flat_map(|source| source.genes.clone()).collect();
        let ranks = options.ranks(genes.len(), samples.len())?;
        let (rank, rows, factors) = (*ranks.end(), genes.len(), ranks.clone().sum::<usize>());
        let most_genes = |source: &JoinedSource| most_genes(source.matrix.description());
        let fitted = if options.is_automatic { sources.iter().map(most_genes).sum() } else { rows };
        let sheet = Sheet::read(&options.classes, matrix, &samples)?;
        let fit_bytes = (8 * fitted * samples.len() + 20 * rows * factors) as u64;
        let test_bytes =
            sources.iter().map(|source| SampleSpace::bytes(source.matrix.description()));
        let needs = Needs {
            bytes: options.enrichment.check()? + fit_bytes + test_bytes.sum::<u64>(),
            bytes_per_run: (20 * fitted * rank) as u64,
            runs: options.runs * ranks.clone().count(),
            seconds: 2e-8 * ((options.runs * fitted * factors + 5 * rows) * samples.len()) as f64,
            ..Needs::default()
        };
        Ok((Self { options, sources, names: Names { genes, samples }, sheet, ranks }, needs))
    }

    fn outline(&self) -> String {
        let (sources, runs) =
            (counted(self.sources.len(), "source"), counted(self.options.runs, "run"));
        format!("It fits {sources} together at {}, in {runs}.", self.ranks_phrase())
    }

    fn further_genes(&self) -> &[StoredMatrix] {
        &self.options.sources
    }

    fn compute(&self, context: &Context) -> Result<Consensus> {
        let ConsensusOptions { runs, rounds, enrichment, is_automatic, .. } = &self.options;
        let control = context.control;
        let matrices = Vec::from_iter(self.sources.iter().map(|source| &source.matrix));
        let enricher = Enricher::read(enrichment, &self.names.genes, &matrices)?;
        let tested = drawn_samples((0..self.names.samples.len()).collect());
        let prepare =
            |source| PreparedSource::of(source, *is_automatic, &tested, context.scratch());
        let prepared: Vec<PreparedSource> =
            self.sources.iter().map(prepare).collect::<Result<_>>()?;

        let lowest = *self.ranks.start();
        let units =
            Runs::new(&self.sources, &prepared, rounds.settings(lowest, context.seed), context)?;
        let tasks = self.ranks.clone().flat_map(|rank| (0..*runs).map(move |run| (rank, run)));
        let mut finished = context.executor.run(&units, tasks, &control.part(0.0, 0.9))?;
        control.report(0.9, "comparing the sources")?;
        let choose = || {
            let space =
                SampleSpace::of_sources(prepared.iter().map(|source| &source.logs), &tested);
            RankChoice::of(&finished, &space, control)
        };
        let choice = self.options.rank.is_none().then(choose).transpose()?;
        let rank = choice.as_ref().map_or(lowest, RankChoice::featured);
        let mut fit = finished.winners.remove(&rank).expect("every rank has a run").whole;
        for (at, (source, prepared)) in self.sources.iter().zip(&prepared).enumerate() {
            if let Some(weights) = prepared.weights_of_all_genes(source, &fit.samples)? {
                fit.genes[at] = weights;
            }
        }
        let support = Support::of(&self.sources, &prepared, &tested, &fit.samples);
        let preprocessing = prepared.into_iter().filter_map(|source| source.step).collect();
        Ok(Consensus { markers: fit.markers(), fit, support, choice, preprocessing, enricher })
    }

    fn options_used(&self, _: &Consensus) -> ConsensusOptions {
        let rank_max = self.options.rank.is_none().then_some(*self.ranks.end());
        ConsensusOptions { rank_max, ..self.options.clone() }
    }

    fn methods(&self, consensus: &Consensus, _: &str) -> String {
        let choice = match consensus.choice {
            Some(_) => "The ranks were compared by the separation and stability of their clusters.",
            None => "",
        };
        format!(
            "It was the first of {} sources. {} We fitted a consensus {NMF}, in which each source has its own W and one vote \
             on a shared H, with {} at {}, and kept the closest fit. {choice} At rank {}, each sample was \
             assigned to its largest factor. The sources' agreement was tested by permuting their samples \
             (Mantel 1967).",
            self.sources.len(),
            consensus.preprocessing.join(" "),
            counted(self.options.runs, "random start"),
            self.ranks_phrase(),
            consensus.fit.samples.columns(),
        )
    }

    fn present(&self, consensus: &Consensus, output: &mut Output) -> Result<Findings> {
        consensus.present(&self.sources, &self.names, &self.sheet, output)
    }
}

impl ConsensusPlan {
    fn ranks_phrase(&self) -> String {
        ranks_phrase(*self.ranks.start(), *self.ranks.end())
    }
}

impl ConsensusOptions {
    fn ranks(&self, rows: usize, samples: usize) -> Result<RangeInclusive<usize>> {
        let (option, ranks) = match (self.rank, self.rank_max) {
            (Some(_), Some(_)) => {
                return Err(Error::bad_option("rankMax", "give `rank` or `rankMax`, but not both"));
            }
            (Some(rank), None) => ("rank", rank..=rank),
            (None, Some(highest)) => ("rankMax", 2..=highest),
            (None, None) => ("rank", 2..=TESTED_RANKS.min(samples / 2).min(rows - 1).max(2)),
        };
        let highest = *ranks.end();
        if highest < rows.min(samples) {
            return Ok(ranks);
        }
        let message = format!(
            "`{option}` is {highest}; it must be below the {rows} rows and the {samples} samples"
        );
        Err(Error::bad_option(option, message))
    }
}
