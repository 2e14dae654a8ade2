//! The classes as pictures: their markers, the samples as points, and how they nest.

use super::compute::Classified;
use crate::analysis::common::factor_tables::ClusterNumber;
use crate::analysis::common::sample_axis::{SampleAxis, factor_numbers};
use crate::analysis::common::study::{Rank, Study};
use crate::analysis::output::Output;
use crate::analysis::prose::{pick, rounded};
use crate::error::Result;
use crate::plot::{Axis, Bands, Colouring, Palette, Scatter, Track};

/// In all classes, so that each can have its label.
const SHOWN_MARKERS: usize = 60;
/// More bands cannot be followed.
const MOST_BANDS: usize = 30;

/// A rank that `is_supported` gets all its figures, and any other only that of its markers.
pub fn draw_classes(
    found: &Classified,
    rank: &Rank,
    is_supported: bool,
    output: &mut Output,
) -> Result<()> {
    draw_markers(&found.study, rank, is_supported, output)?;
    if is_supported { draw_samples(found, rank, output) } else { Ok(()) }
}

/// Each sample's cluster at each rank.
pub fn draw_ranks(study: &Study, output: &mut Output) -> Result<()> {
    if study.ranks.len() < 2 {
        return Ok(());
    }
    let ranks = &study.ranks[..study.ranks.len().min(MOST_BANDS)];
    let mut order: Vec<usize> = (0..study.names.samples.len()).collect();
    let path = |&sample: &usize| {
        let all = [study.featured()].into_iter().chain(ranks);
        Vec::from_iter(all.map(|rank| rank.factors.clusters[sample]))
    };
    order.sort_by_cached_key(path);
    let names: Vec<String> =
        ranks.iter().map(|rank| format!("Rank {}", rank.survey.rank)).collect();
    let mut bands = Vec::new();
    for (rank, name) in ranks.iter().zip(&names) {
        bands
            .push(Track::numbered(name, order.iter().map(|&sample| rank.factors.clusters[sample])));
    }
    let figure = Bands {
        title: "Classes from rank to rank",
        columns: Axis { title: "Sample", labels: &pick(&study.names.samples, &order) },
        bands,
        legend: "Class",
        tracks: study.sheet.tracks(order.iter().copied()),
    };
    let caption = "A class keeps its number and colour from rank to rank. Where they \
                   nest, a new colour takes part of one old class; other changes are samples \
                   that move.";
    output.figure("rank-clusters", &figure.draw(), caption)
}

fn draw_markers(study: &Study, rank: &Rank, is_supported: bool, output: &mut Output) -> Result<()> {
    let (k, names, factors) = (rank.survey.rank, &study.names, &rank.factors);
    let each = (SHOWN_MARKERS / k).clamp(1, 20);
    let genes: Vec<usize> = (0..k).flat_map(|a| factors.top_markers(a, each)).collect();
    if genes.is_empty() {
        return Ok(());
    }
    let h = &rank.survey.best.samples;
    let samples = SampleAxis::by_cluster(
        &names.samples,
        h,
        &factors.clusters,
        &study.sheet,
        output.group_word,
    );
    let title = format!("Markers of the {k} classes");
    let map = samples.map_of_genes(
        &title,
        &study.prepared.matrix,
        names,
        &output.symbols,
        &genes,
        None,
    )?;
    let caption = format!(
        "The {each} leading genes of class 1, its markers first, then those of class 2, and so \
         on. Within a class, its most typical samples are on the left."
    );
    let show = if is_supported { Output::figure } else { Output::minor_figure };
    show(output, &format!("k{k}/markers"), &map, &caption)
}

fn draw_samples(found: &Classified, rank: &Rank, output: &mut Output) -> Result<()> {
    let (k, space) = (rank.survey.rank, &found.space);
    let [across, up, ..] = space.shares[..] else { return Ok(()) };
    let (names, clusters) = (&found.study.names.samples, &rank.factors.clusters);
    let mut points = found.map.clone();
    points.retain(|&(sample, _)| clusters[sample].is_some());
    let file = format!("k{k}/samples.tsv");
    let mut table = output.table(&file, ["sample", "cluster", "component1", "component2"])?;
    for &(sample, (x, y)) in &points {
        table.row(&[&names[sample], &ClusterNumber(clusters[sample]), &rounded(x), &rounded(y)])?;
    }
    table.finish()?;
    let numbers = factor_numbers(k);
    let by_cluster = points.iter().map(|&(sample, point)| {
        let cluster = clusters[sample].filter(|_| !space.outliers().contains(&sample));
        (cluster.map(|cluster| numbers[cluster].as_str()), point)
    });
    let mut panels = vec![Colouring::of("Class", &Palette::numbered(k), "Outlying", by_cluster)];
    panels.extend(found.study.sheet.colouring(&points));
    let axis = |number: usize, share: f64| {
        format!("Component {number} ({:.0}% of the variance)", 100.0 * share)
    };
    let figure = Scatter {
        title: &format!("The samples at rank {k}"),
        x_title: &axis(1, across),
        y_title: &axis(2, up),
        panels,
        labels: Vec::new(),
    };
    let caption = format!(
        "The first two principal components of the most variable genes' logarithms. Classes that \
         overlap here may lie apart in further ones. The points are in `{file}`."
    );
    output.figure(&format!("k{k}/samples"), &figure.draw(), &caption)
}
