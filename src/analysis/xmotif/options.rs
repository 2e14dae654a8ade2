//! xMotif's options, and the settings of a search.

use crate::analysis::common::enrichment::EnrichmentOptions;
use crate::analysis::common::sheet::SheetOptions;
use crate::error::{Error, Result, quoted};
use crate::matrix::StoredMatrix;
use crate::method::preparation::ValueScale;
use crate::method::xmotif::{Expansion, SearchSettings, Seeding};
use crate::options::{
    Declared, InputFile, choice, file, flag, integer, matrices, number, options, spelling, text,
};
use crate::preprocess::VALUE_SCALES;
use crate::stats::members_of;

const CLASSES: &str = "Each sample's class: two columns, a sample sheet, or CLS. Motifs are then \
                       sought within classes, and make a classifier.";

options! {
    pub struct XmotifOptions() {
        classes: SheetOptions = SheetOptions::declare(CLASSES),
        /// How many tries, each of which gives at most one motif.
        tries: usize = integer("numberIterations", 1, 100_000).or(1000),
        /// Validate the classifier, by repeating the whole search without each sample.
        leave_one_out: bool = leave_one_out_option(),
        /// Further samples to classify. Their genes are matched by name.
        predict: Vec<StoredMatrix> = predict_option(),
        /// What the values are, if the guess is wrong. The classifier takes logarithms of
        /// intensities and counts; the search for motifs uses the values as they are.
        input: Option<ValueScale> = choice("input", &VALUE_SCALES).rare(),
        search: SearchOptions = SearchOptions::declare().rare(),
        /// An earlier motifs.tsv, to use in place of a search.
        motifs: Option<InputFile> = file("motifs").rare(),
        /// Three columns for the motifs' pages: a row of the matrix, the name to show, and a
        /// description.
        gene_info: Option<InputFile> = file("geneInfo").rare(),
        /// On those pages a gene links to this http or https address, with its name added.
        gene_url: Option<String> = text("geneUrl").rare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
    }
}

options! {
    pub struct SearchOptions() {
        /// Where a try's seed samples come from: one class, favouring those not yet used (the
        /// default with classes); one class; a sample and its nearest neighbours (the default
        /// without); or all samples, which seldom finds a motif.
        seeding: Option<Seeding> = choice("discriminantSelection", &SEEDINGS),
        /// The samples in a seed; by default it is drawn for each try.
        seed_size: Option<usize> = integer("discriminantSize", 3, 10_000),
        /// A gene's p: the chance of spanning so few ranks, or a t-test against the other samples.
        by_ranks: bool = choice("pValueMethod", &[("rank", true), ("ttest", false)]).or(true),
        /// The limit on a gene's p after Bonferroni's correction.
        threshold: f64 = number("pValueThreshold", 0.0, 1.0).or(0.05),
        /// A motif's genes: all under the threshold, or, under either spelling, those that give the
        /// greatest Stouffer's Z.
        selection: Selection = choice("geneSelection", &SELECTIONS).or(Selection::Max),
        /// How a seed grows: by the samples within every gene's interval, or by a search for the
        /// best score, which may keep the whole seed. By default search-class if seeds come from a
        /// class, and else search.
        expansion: Option<(Expansion, bool)> = choice("sampleExpansion", &EXPANSIONS),
        /// The fewest genes of a motif. Below 5, noise gives motifs too.
        min_genes: usize = integer("minGenes", 1, 10_000_000).or(5),
        /// The fewest samples of a motif.
        min_samples: usize = integer("minSamples", 3, 10_000).or(3),
    }
}

pub fn leave_one_out_option() -> Declared<bool> {
    flag("leaveOneOut").or(false)
}

pub fn predict_option() -> Declared<Vec<StoredMatrix>> {
    matrices("predict")
}

/// Results give the spelling back as it came.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    Max,
    Stouffer,
    Stouffers,
}

const SELECTIONS: [(&str, Selection); 3] = [
    ("max", Selection::Max),
    ("stouffer", Selection::Stouffer),
    ("stouffers", Selection::Stouffers),
];
const SEEDINGS: [(&str, Seeding); 4] = [
    ("class-weighted", Seeding::ClassWeighted),
    ("class", Seeding::Class),
    ("neighbours", Seeding::Neighbours),
    ("all", Seeding::All),
];

/// Each expansion comes with whether only the seed's class may join.
const EXPANSIONS: [(&str, (Expansion, bool)); 7] = [
    ("none", (Expansion::None, false)),
    ("gene-range", (Expansion::GeneRange, false)),
    ("gene-range-class", (Expansion::GeneRange, true)),
    ("search", (Expansion::Search, false)),
    ("search-class", (Expansion::Search, true)),
    ("search-only-add", (Expansion::OnlyAdd, false)),
    ("search-only-add-class", (Expansion::OnlyAdd, true)),
];

impl XmotifOptions {
    /// Gives the memory that the annotations will take.
    pub fn check_pages(&self) -> Result<u64> {
        // Any other scheme could run code in a reader's browser.
        let is_web = |url: &&String| {
            ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme))
        };
        if let Some(url) = self.gene_url.as_ref().filter(|url| !is_web(url)) {
            let message =
                format!("`geneUrl` is {}; it must start with http:// or https://", quoted(url));
            return Err(Error::bad_option("geneUrl", message));
        }
        if (self.gene_url.is_some() || self.gene_info.is_some())
            && self.enrichment.gene_sets.is_none()
        {
            let message =
                "`geneInfo` and `geneUrl` serve the motifs' pages, which need `geneSets` too";
            return Err(Error::bad_option("geneSets", message));
        }
        self.enrichment.check()
    }

    pub fn settings(&self, samples: usize, classes: Option<&[usize]>) -> Result<SearchSettings> {
        let SearchOptions { seed_size, by_ranks, threshold, min_genes, min_samples, .. } =
            self.search;
        let usual = if classes.is_some() { Seeding::ClassWeighted } else { Seeding::Neighbours };
        let seeding = self.search.seeding.unwrap_or(usual);
        let growth = self.search.expansion.unwrap_or((Expansion::Search, seeding.is_by_class()));
        let (expansion, within_class) = growth;
        let needs_classes = |name: &str, value: &str| {
            let message =
                format!("`{name}` is {value}, which needs `classes`; give them, or leave it out");
            Error::bad_option(name, message)
        };
        if classes.is_none() && seeding.is_by_class() {
            return Err(needs_classes("discriminantSelection", spelling(&SEEDINGS, seeding)));
        }
        if classes.is_none() && within_class {
            return Err(needs_classes("sampleExpansion", spelling(&EXPANSIONS, growth)));
        }
        let settings = SearchSettings {
            seeding,
            seed_size,
            by_ranks,
            threshold,
            stouffer: self.search.selection != Selection::Max,
            expansion,
            within_class,
            tries: self.tries,
            min_genes,
            min_samples,
        };
        check_sizes(&settings, samples, classes.filter(|_| seeding.is_by_class()))?;
        Ok(settings)
    }
}

/// `pools` has each sample's class, if seeds come from one class.
fn check_sizes(settings: &SearchSettings, samples: usize, pools: Option<&[usize]>) -> Result<()> {
    let min_samples = settings.min_samples;
    let (name, least) = match settings.seed_size {
        Some(size) => ("discriminantSize", size),
        None => ("minSamples", min_samples),
    };
    let largest = pools.and_then(|pools| members_of(pools).iter().map(Vec::len).max());
    let message = if least < min_samples {
        format!(
            "`discriminantSize` is {least}, below `minSamples`, which is {min_samples}; raise it"
        )
    } else if least + 2 > samples {
        format!(
            "`{name}` is {least} and a motif leaves out at least 2 samples, but the matrix has \
             only {samples}; lower it, or give more samples"
        )
    } else if let Some(largest) = largest.filter(|&largest| largest < least) {
        format!(
            "`{name}` is {least}, but the largest class has only {largest}; merge classes, or set \
             `discriminantSelection` to neighbours"
        )
    } else {
        return Ok(());
    };
    Err(Error::unsuitable(message).for_option(name))
}
