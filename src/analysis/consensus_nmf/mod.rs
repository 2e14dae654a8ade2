//! Consensus NMF of several sources, such as arrays, PCR and proteomics, that share their samples.

mod present;
mod runs;
mod sources;
mod support;

use super::common::consensus_fit::RoundOptions;
use super::common::enrichment::{Enricher, EnrichmentOptions};
use super::common::sheet::{Sheet, SheetOptions, TO_COMPARE};
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::SampleSpace;
use crate::options::{Declared, integer, matrices, options};
use present::Consensus;
use runs::Runs;
use sources::JoinedSource;
use support::Support;

options! {
    pub struct ConsensusOptions() {
        /// The other matrices, with the same samples in any order. At least one is required.
        sources: Vec<StoredMatrix> = matrices("sources"),
        /// The number of factors.
        rank: usize = integer("rank", 1, 500).or(2),
        /// How many random starts; the closest fit is kept.
        runs: usize = integer("runs", 1, 10_000).or(10),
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
}

impl Plan for ConsensusPlan {
    type Options = ConsensusOptions;
    type Computed = Consensus;
    const NAME: &str = "consensus-nmf";
    const TITLE: &str = "Consensus NMF";
    const ABOUT: &str = "Which patterns of samples do several kinds of measurement agree on? \
                         (This is not cNMF, which finds gene programs in single cells.)";
    const CAUTION: &str = "\
        The number of factors is yours, and is not tested. Rely on the factors that several \
        sources support.";
    const KEY_FIGURES: &[&str] = &["h-heatmap"];
    const QUESTION: Question = Question::Shared;
    const EXAMPLE: Example = Example {
        matrix: "golub-odd-genes.tsv",
        options: "classes=golub-classes.tsv sources=golub-even-genes.tsv rank=3",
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
        let sources = JoinedSource::all(matrix, &options.sources, &samples)?;
        let genes: Vec<String> = sources.iter().flat_map(|source| source.genes.clone()).collect();
        let (rank, rows) = (options.rank, genes.len());
        if rank >= rows.min(samples.len()) {
            let message = format!(
                "`rank` is {rank}; it must be below the {rows} rows and the {} samples",
                samples.len()
            );
            return Err(Error::bad_option("rank", message));
        }
        let sheet = Sheet::read(&options.classes, matrix, &samples)?;
        let fit_bytes = (rows * (8 * samples.len() + 20 * rank)) as u64;
        let test_bytes =
            sources.iter().map(|source| SampleSpace::bytes(source.matrix.description()));
        let needs = Needs {
            bytes: options.enrichment.check()? + fit_bytes.max(test_bytes.sum()),
            bytes_per_run: (20 * rows * rank) as u64,
            runs: options.runs,
            seconds: 2e-8 * (options.runs * rows * samples.len() * rank) as f64,
            ..Needs::default()
        };
        Ok((Self { options, sources, names: Names { genes, samples }, sheet }, needs))
    }

    fn outline(&self) -> String {
        let (sources, runs) =
            (counted(self.sources.len(), "source"), counted(self.options.runs, "run"));
        format!("It fits {sources} together at rank {}, in {runs}.", self.options.rank)
    }

    fn further_genes(&self) -> &[StoredMatrix] {
        &self.options.sources
    }

    fn compute(&self, context: &Context) -> Result<Consensus> {
        let ConsensusOptions { rank, runs, rounds, enrichment, .. } = &self.options;
        let matrices = Vec::from_iter(self.sources.iter().map(|source| &source.matrix));
        let enricher = Enricher::read(enrichment, &self.names.genes, &matrices)?;
        let units = Runs::new(&self.sources, rounds.settings(*rank, context.seed), context)?;
        let fit =
            context.executor.run(&units, 0..*runs, &context.control.part(0.0, 0.95))?.into_best();
        let support = Support::of(&self.sources, &fit.samples, context.control)?;
        Ok(Consensus { markers: fit.markers(), fit, support, enricher })
    }

    fn options_used(&self, _: &Consensus) -> ConsensusOptions {
        self.options.clone()
    }

    fn present(&self, consensus: &Consensus, output: &mut Output) -> Result<Findings> {
        consensus.present(&self.sources, &self.names, &self.sheet, output)
    }
}
