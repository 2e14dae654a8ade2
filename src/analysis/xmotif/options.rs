//! xMotif's options, and the settings of a search.

use super::seeds::Seeding;
use crate::analysis::{enrichment, factorise};
use crate::error::{Code, Error, Result, quoted};
use crate::options::{Declaration, Kind, Options};

const SEEDINGS: [(&str, Seeding); 4] = [
    ("class-weighted", Seeding::ClassWeighted),
    ("class", Seeding::Class),
    ("neighbours", Seeding::Neighbours),
    ("all", Seeding::All),
];

/// With whether only the seed's class may join.
const EXPANSIONS: [(&str, (Expansion, bool)); 7] = [
    ("none", (Expansion::None, false)),
    ("gene-range", (Expansion::GeneRange, false)),
    ("gene-range-class", (Expansion::GeneRange, true)),
    ("search", (Expansion::Search, false)),
    ("search-class", (Expansion::Search, true)),
    ("search-only-add", (Expansion::OnlyAdd, false)),
    ("search-only-add-class", (Expansion::OnlyAdd, true)),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Expansion {
    None,
    GeneRange,
    Search,
    OnlyAdd,
}

#[derive(Clone)]
pub struct Settings {
    pub seeding: Seeding,
    pub seed_size: Option<usize>,
    pub by_ranks: bool,
    pub threshold: f64,
    pub stouffer: bool,
    pub expansion: Expansion,
    pub within_class: bool,
    pub tries: usize,
    pub min_genes: usize,
    pub min_samples: usize,
}

pub fn declarations() -> Vec<Declaration> {
    let [_, class_column] = factorise::class_options();
    let mut options = vec![
        Declaration::new(
            "classes",
            Kind::File,
            "Each sample's class: two columns, a sample sheet, or CLS. Motifs are then sought within classes, and make a classifier.",
        ),
        class_column,
        Declaration::integer(
            "numberIterations",
            1,
            100_000,
            "How many tries, each of which gives at most one motif.",
        )
        .or(1000),
        Declaration::new(
            "leaveOneOut",
            Kind::Flag,
            "Validate the classifier, by repeating the whole search without each sample.",
        )
        .or(false),
        Declaration::new(
            "predict",
            Kind::Matrices,
            "Further samples to classify. Their genes are matched by name.",
        ),
    ];
    let rare = [
        Declaration::new(
            "discriminantSelection",
            Kind::Choice(SEEDINGS.map(|(name, _)| name).to_vec()),
            "Where a try's seed samples come from: one class, favouring those not yet used (the default with classes); one class; a sample and its \
             nearest neighbours (the default without); or all samples, which seldom finds a motif.",
        ),
        Declaration::integer(
            "discriminantSize",
            3,
            10_000,
            "The samples in a seed; by default it is drawn for each try.",
        ),
        Declaration::choice(
            "pValueMethod",
            &["rank", "ttest"],
            "A gene's p: the chance of spanning so few ranks, or a t-test against the other samples.",
        ),
        Declaration::number(
            "pValueThreshold",
            0.0,
            1.0,
            "The limit on a gene's p after Bonferroni's correction.",
        )
        .or(0.05),
        Declaration::choice(
            "geneSelection",
            &["max", "stouffer", "stouffers"],
            "A motif's genes: all under the threshold, or, under either spelling, those that give the greatest Stouffer's Z.",
        ),
        Declaration::new(
            "sampleExpansion",
            Kind::Choice(EXPANSIONS.map(|(name, _)| name).to_vec()),
            "How a seed grows: by the samples within every gene's interval, or by a search for the best score, which may keep the whole seed. \
             By default search-class if seeds come from a class, and else search.",
        ),
        Declaration::integer(
            "minGenes",
            1,
            10_000_000,
            "The fewest genes of a motif. Below 5, noise gives motifs too.",
        )
        .or(5),
        Declaration::integer("minSamples", 3, 10_000, "The fewest samples of a motif.").or(3),
        Declaration::new(
            "motifs",
            Kind::File,
            "An earlier motifs.tsv, to use in place of a search.",
        ),
        Declaration::new(
            "geneInfo",
            Kind::File,
            "Three columns for the motifs' pages: a row of the matrix, the name to show, and a description.",
        ),
        Declaration::new(
            "geneUrl",
            Kind::Text,
            "On those pages a gene links to this http or https address, with its name added.",
        ),
    ];
    options.extend(rare.map(Declaration::rare));
    options.extend(enrichment::declarations());
    options
}

/// The address in `geneUrl`. Any other scheme could run code in a reader's browser.
pub fn gene_url(options: &Options) -> Result<Option<&str>> {
    match options.get::<&str>("geneUrl") {
        Some(url)
            if !["http://", "https://"]
                .iter()
                .any(|scheme| url.to_lowercase().starts_with(scheme)) =>
        {
            Err(Error::bad_option(
                "geneUrl",
                format!("`geneUrl` is {}; it must start with http:// or https://", quoted(url)),
            ))
        }
        url => Ok(url),
    }
}

impl Settings {
    /// Adds to `options` the defaults that depend on there being classes.
    pub fn of(options: &mut Options, samples: usize, classes: Option<&[usize]>) -> Result<Self> {
        if options.get::<&str>("discriminantSelection").is_none() {
            options.set(
                "discriminantSelection",
                if classes.is_some() { "class-weighted" } else { "neighbours" },
            );
        }
        let seeding = options.choice("discriminantSelection", &SEEDINGS);
        if options.get::<&str>("sampleExpansion").is_none() {
            options.set(
                "sampleExpansion",
                if seeding.is_by_class() { "search-class" } else { "search" },
            );
        }
        let (expansion, within_class) = options.choice("sampleExpansion", &EXPANSIONS);
        for (name, uses_classes) in
            [("discriminantSelection", seeding.is_by_class()), ("sampleExpansion", within_class)]
        {
            if uses_classes && classes.is_none() {
                let message = format!(
                    "`{name}` is {}, which needs `classes`; give them, or leave it out",
                    options.value::<&str>(name)
                );
                return Err(Error::bad_option(name, message));
            }
        }
        let settings = Self {
            seeding,
            seed_size: options.get("discriminantSize"),
            by_ranks: options.value::<&str>("pValueMethod") == "rank",
            threshold: options.value("pValueThreshold"),
            stouffer: options.value::<&str>("geneSelection") != "max",
            expansion,
            within_class,
            tries: options.value("numberIterations"),
            min_genes: options.value("minGenes"),
            min_samples: options.value("minSamples"),
        };
        settings.check_sizes(samples, classes).map(|()| settings)
    }

    /// A gene counts if its corrected p is below this.
    pub fn limit(&self) -> f64 {
        if self.stouffer { 0.5 } else { self.threshold }
    }

    fn check_sizes(&self, samples: usize, classes: Option<&[usize]>) -> Result<()> {
        let (name, least) = self
            .seed_size
            .map_or(("minSamples", self.min_samples), |size| ("discriminantSize", size));
        let size = |classes: &[usize], class: &usize| {
            classes.iter().filter(|other| *other == class).count()
        };
        let largest = classes
            .filter(|_| self.seeding.is_by_class())
            .and_then(|classes| classes.iter().map(|class| size(classes, class)).max());
        let message = if least < self.min_samples {
            format!(
                "`discriminantSize` is {least}, below `minSamples`, which is {}; raise it",
                self.min_samples
            )
        } else if least + 2 > samples {
            format!(
                "`{name}` is {least} and a motif leaves out at least 2 samples, but the matrix has only {samples}; lower it, or give more samples"
            )
        } else if let Some(largest) = largest.filter(|&largest| largest < least) {
            format!(
                "`{name}` is {least}, but the largest class has only {largest}; merge classes, or set `discriminantSelection` to neighbours"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(Code::UnsuitableData, message).for_option(name))
    }
}
