//! Enrichment: the terms that a list of genes holds more of than chance would give it.
//!
//! It is an analysis of its own, and the others use its [`Enricher`] on the lists that they find.

mod clusters;
mod enricher;
mod matching;
mod options;
mod universe;

pub use enricher::{Enricher, Hit, List, Tested, numbered};
pub use options::{check, declarations};
pub use universe::Background;

use super::{Analysis, Findings, Group, Inputs, Needs, Work};
use crate::error::{Code, Error, Result, counted};
use crate::format::Term;
use crate::options::{Declaration, Kind, Options};
use crate::plot::{Axis, Figure, Heatmap, Scale, borrowed};
use clusters::Clusters;

const MAX_CLUSTERS: usize = 10_000;
/// Of each cluster, in the summary.
const SUMMARISED_TERMS: usize = 20;
const DRAWN: usize = 40;

pub const ANALYSIS: Analysis = Analysis {
    name: "enrichment",
    title: "Enrichment",
    about: "Which functions are more common in each list of genes than among the matrix's genes?",
    options: own_options,
    check: |inputs, options| {
        if !inputs.files.contains_key("geneSets") {
            return Err(Error::bad_option(
                "geneSets",
                "enrichment needs `geneSets`: a GMT or GAF file",
            ));
        }
        read_clusters(inputs, options)?;
        let bytes = check(&inputs.files, options)? + 400 * inputs.matrix.rows() as u64;
        Ok(Needs { bytes, ..Needs::default() })
    },
    run,
};

fn own_options() -> Vec<Declaration> {
    let mut options = vec![
        Declaration::new(
            "clusters",
            Kind::File,
            "The lists to test: two columns of gene and cluster, or one list of genes. It is required, like `geneSets`.",
        ),
        Declaration::new(
            "clusterColumn",
            Kind::Text,
            "The heading of the column of clusters, if that file has several.",
        )
        .rare(),
    ];
    options.extend(options::with_alpha_named("alpha"));
    options
}

fn read_clusters(inputs: &Inputs, options: &Options) -> Result<Clusters> {
    let genes = inputs.matrix.names()?.genes;
    let clusters = inputs
        .read("clusters", |source| Clusters::read(source, &genes, options.get("clusterColumn")))?;
    let clusters = clusters.ok_or_else(|| {
        Error::bad_option(
            "clusters",
            "enrichment needs `clusters`: two columns of gene and cluster",
        )
    })?;
    if clusters.lists.len() > MAX_CLUSTERS {
        let message = format!(
            "`clusters` has {} clusters, past the limit of {MAX_CLUSTERS}; check that `clusterColumn` is the right one",
            clusters.lists.len()
        );
        return Err(Error::new(Code::LimitExceeded, message).for_option("clusters"));
    }
    Ok(clusters)
}

fn run(work: &mut Work) -> Result<Findings> {
    let names = work.inputs.matrix.names()?;
    let Clusters { lists, strangers } = read_clusters(work.inputs, &work.options)?;
    work.output.set_aside(
        "name",
        &borrowed(&strangers),
        "in the file of clusters only",
        |count, names| format!("`clusters` has {count} that the matrix lacks: {names}"),
    )?;
    work.output.warn_of_letter_case("clusters", lists.iter().map(|(name, _)| name));
    work.control.report(0.1, "reading the annotations")?;
    let enricher = Enricher::of(work, &names.genes)?.expect("checked before");
    work.control.report(0.5, "testing the lists")?;
    work.output.report.heading("The lists");
    let enriched = enricher.write("enrichment.tsv", &lists, &mut work.output)?;
    if let Some(figure) = draw(&enricher, &lists, &enriched) {
        work.output.figure(
            "enrichment",
            &figure,
            "The leading terms of the clusters that have any.",
        )?;
    }

    let mut groups = Vec::new();
    for ((cluster, _), tested) in lists.iter().zip(&enriched) {
        groups.extend(tested.hits.iter().take(SUMMARISED_TERMS).map(|hit| {
            let name = format!("{cluster}: {}", hit.term.id);
            Group::new(name, &names, hit.shared.iter().copied(), std::iter::empty())
                .scored("q", Some(hit.q))
        }));
    }
    let answer = format!(
        "Found {} in {} of {}, testing {} in each.",
        counted(enriched.iter().map(|tested| tested.hits.len()).sum::<usize>(), "enriched term"),
        enriched.iter().filter(|tested| !tested.hits.is_empty()).count(),
        counted(lists.len(), "cluster"),
        counted(enricher.tested_terms(), "term"),
    );
    Ok(Findings { answer, groups, ..Findings::default() })
}

fn draw(enricher: &Enricher, lists: &[List], enriched: &[Tested]) -> Option<Figure> {
    let shown: Vec<usize> =
        (0..lists.len()).filter(|&at| !enriched[at].hits.is_empty()).take(DRAWN).collect();
    let each = DRAWN.checked_div(shown.len())?;
    let mut terms = Vec::<&Term>::new();
    for hit in shown.iter().flat_map(|&at| enriched[at].hits.iter().take(each)) {
        terms.extend(terms.iter().all(|term| term.id != hit.term.id).then_some(hit.term));
    }
    let strengths = |&at: &usize| {
        let hits = enricher.test(&lists[at].1).hits;
        let q =
            |term: &Term| hits.iter().find(|hit| hit.term.id == term.id).map_or(1.0, |hit| hit.q);
        terms.iter().map(|term| -q(term).max(1e-300).log10() as f32).collect()
    };
    let strengths: Vec<Vec<f32>> = shown.iter().map(strengths).collect();
    // An ontology's ids say nothing, and a GMT file's descriptions are often links.
    let labels: Vec<&str> = terms
        .iter()
        .map(|term| if term.namespace.is_empty() { &term.id } else { &term.name }.as_str())
        .collect();
    let map = Heatmap {
        title: "Enriched terms",
        rows: Axis { title: "Term", labels: &labels },
        columns: Axis {
            title: "Cluster",
            labels: &shown.iter().map(|&at| lists[at].0.as_str()).collect::<Vec<_>>(),
        },
        value: &|term, cluster| strengths[cluster][term],
        scale: Scale::Sequential {
            min: 0.0,
            max: strengths.concat().into_iter().fold(2.0, f32::max).min(20.0),
        },
        scale_title: "−log10 q",
        tracks: Vec::new(),
        profile: None,
        square: false,
    };
    Some(map.draw())
}
