//! The motifs' tables and figures, and the answer.

use super::compute::Found;
use super::plan::XmotifPlan;
use super::predictions;
use crate::analysis::common::gene_map::GeneMap;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{rounded, shown};
use crate::analysis::summary::Group;
use crate::error::{Result, counted, some_of};
use crate::format::motifs::write_motifs;
use crate::method::xmotif::{Conserved, Motif, MotifSource, Pool};
use crate::plot::{Palette, Track};
use crate::preprocess::Recipe;
use crate::stats::mean_and_deviation;

/// Each motif that is drawn takes a heat map, so only this many are, to keep the report light.
const MOST_DRAWN: usize = 4;
/// The report's table names this many genes of a motif, so that a row stays short.
const SHOWN_GENES: usize = 6;

pub fn write(plan: &XmotifPlan, found: &Found, output: &mut Output) -> Result<Findings> {
    plan.sheet.report_unmatched(&plan.names.samples, output)?;
    if let Some(warning) = small_seeds(plan) {
        output.warn(warning);
    }
    if let Some(pages) = &found.pages {
        pages.report_unmatched(output)?;
    }
    write_motifs(&found.motifs, &plan.names, &output.path("motifs.tsv")?)?;
    write_scores(plan, found, output)?;
    write_intervals(plan, found, output)?;
    for at in distinct(&found.motifs, plan.names.samples.len()) {
        draw(plan, found, at, output)?;
    }

    let verb = match plan.source {
        MotifSource::Search(_) => "Found",
        MotifSource::Given(_) => "Loaded",
    };
    let mut answer = format!("{verb} {}.", counted(found.motifs.len(), "motif"));
    let mut samples = Vec::new();
    if let Some(classified) = &found.classified {
        answer += &predictions::write_validation(plan, &found.patterns, classified, output)?;
        samples = predictions::write_batches(plan, classified, output)?;
        if !samples.is_empty() {
            answer += &predictions::describe_batches(plan, &samples);
        }
    } else if plan.classes.is_some() {
        answer += predictions::write_unclassified(plan, output)?;
    }
    if let Some(pages) = &found.pages {
        output.report.heading("Functions");
        pages.write(&found.motifs, &found.patterns, plan.class_names(), output)?;
    }
    let group = |motif: &Motif| {
        Group::new(motif.id.clone(), &plan.names, &motif.genes, &motif.samples)
            .scored("stoufferZ", motif.score)
    };
    let groups = found.motifs.iter().map(group).collect();
    let scale = found.classified.iter().flat_map(|classified| &classified.scale);
    let step = |scale: &Recipe| {
        format!("Scaled the values for the classifier: they {}.", scale.describe_logs())
    };
    let preprocessing = scale.map(step).collect();
    Ok(Findings { answer, groups, samples, preprocessing, ..Findings::default() })
}

fn small_seeds(plan: &XmotifPlan) -> Option<String> {
    let MotifSource::Search(settings) = &plan.source else { return None };
    let classes = plan.classes.as_deref();
    let mut small = Pool::all(plan.matrix.rows(), plan.matrix.columns(), classes, settings);
    small.retain(|pool| pool.is_too_small);
    if small.is_empty() || !settings.by_ranks {
        return None;
    }
    let mut place = String::new();
    if let Some(classes) = classes.filter(|_| settings.seeding.is_by_class()) {
        let names = small.iter().map(|pool| &plan.class_names()[classes[pool.samples[0]]]);
        place = format!(" from {}", some_of(names));
    }
    Some(format!(
        "Seeds{place} have too few samples for any gene to pass `pValueThreshold` by ranks; try \
         `pValueMethod` ttest, or fewer genes."
    ))
}

fn write_scores(plan: &XmotifPlan, found: &Found, output: &mut Output) -> Result<()> {
    let header = ["motif", "class", "samples", "genes", "score"];
    let mut table = output.table("scores.tsv", header)?;
    let mut rows = Vec::new();
    for (motif, pattern) in found.motifs.iter().zip(&found.patterns) {
        let class = pattern.class.map(|class| plan.class_names()[class].clone());
        let (samples, genes) = (motif.samples.len(), motif.genes.len());
        table.row(&[&motif.id, &class, &samples, &genes, &motif.score.map(rounded)])?;
        let score = motif.score.map_or(String::new(), |score| format!("{score:.1}"));
        let first =
            output.symbols.pick(&plan.names.genes, motif.genes.iter().take(SHOWN_GENES)).join(", ");
        let (number, class) = (rows.len() + 1, class.unwrap_or_default());
        rows.push(shown(&[&number, &class, &samples, &genes, &first, &score, &motif.id]));
    }
    if !rows.is_empty() {
        output.report.heading("The motifs");
        output.report.paragraph(
            "`motifs.tsv` lists each motif's genes and samples, and `intervals.tsv` the genes' \
             values there. A score only puts the motifs in order: it is not corrected for the \
             search. The leading motifs with different samples are drawn.",
        );
        let header =
            ["motif", "class", "samples", "genes", "some of them", "score", "name in the files"];
        output.preview("scores.tsv", &header, rows);
    }
    table.finish()
}

fn write_intervals(plan: &XmotifPlan, found: &Found, output: &Output) -> Result<()> {
    let header = ["motif", "class", "gene", "min", "max", "mu", "s"];
    let mut table = output.table("intervals.tsv", header)?;
    for pattern in &found.patterns {
        let class = pattern.class.map(|class| plan.class_names()[class].as_str());
        for &Conserved { gene, interval: [min, max], mean, deviation } in &pattern.genes {
            let name = &plan.names.genes[gene];
            let [mean, deviation] = [mean as f32, deviation as f32];
            table.row(&[&pattern.id, &class, name, &min, &max, &mean, &deviation])?;
        }
    }
    table.finish()
}

/// Chooses the first few motifs whose samples are mostly in no motif that was chosen before.
fn distinct(motifs: &[Motif], samples: usize) -> Vec<usize> {
    let mut seen = vec![false; samples];
    let mut chosen = Vec::new();
    for (at, Motif { samples, .. }) in motifs.iter().enumerate() {
        let old = samples.iter().filter(|&&sample| seen[sample]).count();
        if 2 * old < samples.len() && chosen.len() < MOST_DRAWN {
            chosen.push(at);
            for &sample in samples {
                seen[sample] = true;
            }
        }
    }
    chosen
}

fn draw(plan: &XmotifPlan, found: &Found, at: usize, output: &mut Output) -> Result<()> {
    let XmotifPlan { names, sheet, classes, .. } = plan;
    let motif = &found.motifs[at];
    let mut order = Vec::from_iter(0..names.samples.len());
    order.sort_by_cached_key(|sample| {
        (!motif.samples.contains(sample), classes.as_ref().map(|classes| classes[*sample]))
    });
    let height = |conserved: &Conserved| {
        let (overall, _) =
            mean_and_deviation(found.values.row(conserved.gene).iter().map(|&x| x.into()));
        (conserved.gene, (conserved.mean - overall) / conserved.deviation)
    };
    let mut heights: Vec<(usize, f64)> = found.patterns[at].genes.iter().map(height).collect();
    heights.sort_by(|a, b| b.1.total_cmp(&a.1));

    let membership = |sample: &usize| motif.samples.contains(sample).then(|| "member".to_owned());
    let mut tracks = vec![Track {
        name: "Motif",
        categories: order.iter().map(membership).collect(),
        palette: Palette::listed(vec!["member".to_owned()]),
    }];
    tracks.extend(sheet.tracks(order.iter().copied()));
    let (genes, samples) = (motif.genes.len(), motif.samples.len());
    let title =
        format!("Motif {}: {} in {}", at + 1, counted(genes, "gene"), counted(samples, "sample"));
    let map = GeneMap {
        title: &title,
        row_title: "Gene",
        genes: heights
            .iter()
            .map(|&(gene, _)| (output.symbols.of(&names.genes[gene]).to_owned(), gene))
            .collect(),
        samples: &names.samples,
        order: &order,
        tracks,
        profile: None,
    };
    let figure =
        map.draw(|gene| Ok(found.values.row(gene).iter().copied().map(f64::from).collect()))?;
    let caption = "The motif's genes, from high to low, with its own samples first.";
    output.figure(&format!("motif{}", at + 1), &figure, caption)
}
