//! Biclustering (Carmona-Saez et al. 2006): each sparse factor's genes, and the samples where they are high.

mod bicluster;

use super::enrichment::{Enricher, List};
use super::factorise::{self, GeneRule, Keep, Purpose, Rank, Study};
use super::output::Output;
use super::{Analysis, Findings, Group, Work};
use crate::analysis::prose::{listed, score};
use crate::error::{Result, counted};
use crate::options::Declaration;
use bicluster::Bicluster;

const GENE_RULES: [(&str, GeneRule); 2] =
    [("markers", GeneRule::Markers), ("leading", GeneRule::Leading)];

pub const ANALYSIS: Analysis = Analysis {
    name: "biclustering",
    title: "Biclustering",
    about: "Which groups of genes are high together, and in which samples?",
    options,
    check: |inputs, options| {
        factorise::check(inputs, options, Purpose::Biclusters).map(|scope| scope.needs)
    },
    run,
};

fn options() -> Vec<Declaration> {
    let mut options = factorise::declarations(Purpose::Biclusters);
    options.push(Declaration::choice(
        "geneRule",
        &GENE_RULES.map(|(name, _)| name),
        "A bicluster's genes: its factor's markers, or its leading genes by weight up to the first that \
         weighs as much in another factor, as in the original bioNMF.",
    ).rare());
    options.push(Declaration::choice(
        "sampleRule",
        &["raised", "leading"],
        "A bicluster's samples: those where its genes are clearly raised, or those whose largest factor it is, as in the original bioNMF.",
    ).rare());
    options
}

fn run(work: &mut Work) -> Result<Findings> {
    let keep = Keep { genes: Some(work.options.choice("geneRule", &GENE_RULES)), factors: false };
    let mut study = Study::run(work, Purpose::Biclusters, keep)?;
    // The biclusters' genes are tested in place of the markers.
    let enricher = study.enricher.take();
    let options = work.options.clone();
    study.write_ranks(work, |rank, output| {
        let biclusters = Bicluster::all(rank, &study.prepared.matrix, &options)?;
        write(&study, rank, &biclusters, output)?;
        enricher.iter().try_for_each(|enricher| enrich(enricher, rank, &biclusters, output))
    })?;

    let mut biclusters = Bicluster::all(study.featured(), &study.prepared.matrix, &options)?;
    biclusters.retain(|b| !b.is_background());
    let sizes =
        listed(biclusters.iter().map(|b| format!("{} x {}", b.genes.len(), b.members().count())));
    let mut found = match biclusters.len() {
        0 => "no bicluster".to_owned(),
        count => format!("{}, of {sizes} genes x samples", counted(count, "bicluster")),
    };
    if study.featured().classes.is_some() && !biclusters.is_empty() {
        let consistent = biclusters.iter().filter(|b| b.is_consistent() == Some(true)).count();
        found += &format!("; consistent across runs: {consistent}");
    }
    let answer = match study.recommended().is_some() || study.featured().classes.is_none() {
        true => format!("Found {found}."),
        false => {
            format!(
                "{} Rank {} gives {found}.",
                study.selection.without_rank,
                study.featured().survey.rank
            )
        }
    };
    let group = |b: &Bicluster| {
        Group::new(
            format!("bicluster{}", b.number()),
            &study.names,
            b.genes.iter().copied(),
            b.members(),
        )
        .scored("consistency", b.consistency)
    };
    let groups = biclusters.iter().map(group).collect();
    Ok(Findings { groups, ..study.findings(answer) })
}

fn write(study: &Study, rank: &Rank, biclusters: &[Bicluster], output: &mut Output) -> Result<()> {
    let (k, names, fit) = (rank.survey.rank, &study.names, &rank.meaning.fit);
    let real = || biclusters.iter().filter(|b| !b.is_background());
    let mut table = output.table(
        &format!("k{k}/biclusters.tsv"),
        ["bicluster", "kind", "name", "weight", "position"],
    )?;
    for b in real() {
        for &i in &b.genes {
            table.row(&[
                &b.number(),
                &"gene",
                &names.genes[i],
                &fit.genes[(i, b.factor)],
                &(study.prepared.recipe.kept[i] + 1),
            ])?;
        }
        for j in b.members() {
            table.row(&[
                &b.number(),
                &"sample",
                &names.samples[j],
                &fit.samples[(j, b.factor)],
                &(j + 1),
            ])?;
        }
    }
    table.finish()?;

    let (file, header) = (
        format!("k{k}/consistency.tsv"),
        ["bicluster", "genes", "samples", "consistency", "consistent"],
    );
    let (mut table, mut shown) = (output.table(&file, header)?, Vec::new());
    for b in real() {
        let (counts, consistent) = (
            [b.number(), b.genes.len(), b.members().count()],
            b.is_consistent().map(|is| is.to_string()),
        );
        table.row(&[&counts[0], &counts[1], &counts[2], &b.consistency, &consistent])?;
        shown.push(
            counts
                .iter()
                .map(usize::to_string)
                .chain([score(b.consistency), consistent.unwrap_or_default()])
                .collect(),
        );
    }
    table.finish()?;
    output.report.paragraph(&format!(
        "`k{k}/biclusters.tsv` lists each bicluster's genes and samples. Its consistency is the share of \
         runs that found three quarters of its genes together."
    ));
    output.preview(&file, &header, shown.into_iter());
    study.draw_at(rank, output, |output| real().try_for_each(|b| b.write(study, output)))
}

fn enrich(
    enricher: &Enricher,
    rank: &Rank,
    biclusters: &[Bicluster],
    output: &mut Output,
) -> Result<()> {
    let real = biclusters.iter().filter(|b| !b.is_background());
    let lists: Vec<List> = real.map(|b| (b.number().to_string(), b.genes.clone())).collect();
    enricher.write(&format!("k{}/enrichment.tsv", rank.survey.rank), &lists, output).map(drop)
}
