//! The table, the figure and the answer of an enrichment.

use super::clusters::Clusters;
use crate::analysis::common::enrichment::{Enricher, GeneList};
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::listed;
use crate::analysis::summary::Group;
use crate::error::{Result, counted, quoted};
use crate::format::Term;
use crate::matrix::Names;
use crate::method::enrichment::ListTests;
use crate::plot::{Axis, Figure, Heatmap, Scale, borrowed};

/// The summary lists this many terms of each cluster, so that a reply stays small.
const SUMMARISED_TERMS: usize = 20;
/// The answer names the leading term of this many lists, so that it stays short.
const MOST_NAMED: usize = 3;
/// The figure shows at most this many lists, which share as many terms, so that it stays legible.
const MOST_DRAWN: usize = 40;

pub fn write(
    clusters: &Clusters,
    names: &Names,
    enricher: &Enricher,
    output: &mut Output,
) -> Result<Findings> {
    let Clusters { lists, unmatched_names } = clusters;
    let unmatched_names = borrowed(unmatched_names);
    output.set_aside(
        "name",
        &unmatched_names,
        "in the file of clusters only",
        |count, names| format!("`clusters` has {count} that the matrix lacks: {names}"),
    )?;
    output.warn_of_like_names("clusters", lists.iter().map(|(name, _)| name));
    enricher.report_unmatched(output)?;

    output.report.heading("The lists");
    let enriched = enricher.write("enrichment.tsv", lists, output)?;
    if let Some(figure) = draw(enricher, lists, &enriched) {
        output.figure(
            "enrichment",
            &figure,
            "The leading terms of each list. The brighter a cell, the less likely it is chance.",
        )?;
    }
    let mut groups = Vec::new();
    output.facts.push(Fact::count("testedTerms", enricher.tested_terms()));
    for ((cluster, _), tests) in lists.iter().zip(&enriched) {
        output.facts.push(Fact::count("enrichedTerms", tests.terms.len()).of(cluster));
        let leader = tests.terms.first().map(|test| label(enricher.term(test)));
        output.facts.extend(leader.map(|term| Fact::text("leadingTerm", term).of(cluster)));
        for test in tests.terms.iter().take(SUMMARISED_TERMS) {
            let name = format!("{cluster}: {}", enricher.term(test).id);
            let group = Group::new(name, names, &test.shared, &[]);
            groups.push(group.scored("q", Some(test.q)));
        }
    }
    let answer = answer(enricher, lists, &enriched);
    Ok(Findings { answer, groups, ..Findings::default() })
}

fn answer(enricher: &Enricher, lists: &[GeneList], enriched: &[ListTests]) -> String {
    let count = format!(
        "Found {} in {} of {}, testing {} in each.",
        counted(enriched.iter().map(|tests| tests.terms.len()).sum::<usize>(), "enriched term"),
        enriched.iter().filter(|tests| !tests.terms.is_empty()).count(),
        counted(lists.len(), "list"),
        counted(enricher.tested_terms(), "term"),
    );
    let leader = |((list, _), tests): (&GeneList, &ListTests)| {
        let term = enricher.term(tests.terms.first()?);
        Some(format!("{} in {}", quoted(label(term)), quoted(list)))
    };
    let leaders = Vec::from_iter(lists.iter().zip(enriched).filter_map(leader).take(MOST_NAMED));
    if leaders.is_empty() {
        return count;
    }
    format!("{count} The leading term is {}.", listed(leaders))
}

/// An ontology's ids say nothing, and a GMT file's descriptions are often links.
fn label(term: &Term) -> &str {
    if term.namespace.is_empty() { &term.id } else { &term.name }
}

fn draw(enricher: &Enricher, lists: &[GeneList], enriched: &[ListTests]) -> Option<Figure> {
    let shown: Vec<usize> =
        (0..lists.len()).filter(|&at| !enriched[at].terms.is_empty()).take(MOST_DRAWN).collect();
    let each = MOST_DRAWN.checked_div(shown.len())?;
    let mut terms = Vec::<&Term>::new();
    for test in shown.iter().flat_map(|&at| enriched[at].terms.iter().take(each)) {
        let term = enricher.term(test);
        if terms.iter().all(|other| other.id != term.id) {
            terms.push(term);
        }
    }
    let strengths = |&at: &usize| {
        let tests = enricher.test(&lists[at].1).terms;
        let q = |term: &Term| {
            tests.iter().find(|test| enricher.term(test).id == term.id).map_or(1.0, |test| test.q)
        };
        terms.iter().map(|term| -q(term).max(1e-300).log10() as f32).collect()
    };
    let strengths: Vec<Vec<f32>> = shown.iter().map(strengths).collect();
    let labels = Vec::from_iter(terms.iter().map(|term| label(term)));
    let clusters: Vec<&str> = shown.iter().map(|&at| lists[at].0.as_str()).collect();
    let max = strengths.concat().into_iter().fold(2.0, f32::max).min(20.0);
    let map = Heatmap {
        title: "Enriched terms",
        rows: Axis { title: "Term", labels: &labels },
        columns: Axis { title: "List", labels: &clusters },
        value: &|term, cluster| strengths[cluster][term],
        scale: Scale::Sequential { min: 0.0, max },
        scale_title: "−log10 q",
        tracks: Vec::new(),
        profile: None,
        tree: &[],
        square: false,
    };
    Some(map.draw())
}
