//! Heat maps and profiles of V, W and H, all in one order of genes and one of samples.

use crate::analysis::common::sample_axis::{
    H_CAPTION, SampleAxis, by_leading_factor, factor_numbers,
};
use crate::analysis::common::study::{Rank, Study};
use crate::analysis::output::Output;
use crate::error::Result;
use crate::matrix::Dense;
use crate::method::factor_summary::means_by_factor;
use crate::plot::{Axis, Figure, Heatmap, LineChart, Scale, Series, borrowed};

pub fn draw(study: &Study, rank: &Rank, output: &mut Output) -> Result<()> {
    let (k, names, matrix) = (rank.survey.rank, &study.names, &study.prepared.matrix);
    let (w, h) = (&rank.factors.fit.genes, &rank.factors.fit.samples);
    let samples = SampleAxis::by_cluster(
        &names.samples,
        h,
        &rank.factors.clusters,
        &study.sheet,
        output.group_word,
    );
    let (shares, leaders) = (w.row_shares(), w.leading_columns());
    let genes = by_leading_factor(&shares, &leaders);

    let mut table =
        output.table(&format!("k{k}/figure-order.tsv"), ["kind", "name", "position", "factor"])?;
    for (kind, order, names, factors) in [
        ("gene", &genes, &names.genes, &leaders),
        ("sample", &samples.order, &names.samples, &rank.factors.clusters),
    ] {
        for &at in order {
            table.row(&[&kind, &names[at], &(at + 1), &factors[at].map(|a| a + 1)])?;
        }
    }
    table.finish()?;

    let symbols = output.symbols.clone();
    let gene_labels = Vec::from_iter(genes.iter().map(|&gene| symbols.of(&names.genes[gene])));
    let by_gene = Axis { title: "Gene", labels: &gene_labels };
    let map_of_w = Heatmap {
        title: &format!("W at rank {k}"),
        rows: by_gene,
        columns: Axis { title: "Factor", labels: &borrowed(&factor_numbers(k)) },
        value: &|i, a| shares[(genes[i], a)],
        scale: Scale::Sequential { min: 0.0, max: 1.0 },
        scale_title: "Share of the gene",
        tracks: Vec::new(),
        profile: None,
        tree: &[],
        square: false,
    }
    .draw();
    let means = means_by_factor(matrix, &leaders, k)?;
    let by_sample = Axis { title: "Sample", labels: &samples.labels() };
    let mut save = |stem: &str, figure: Figure, caption: &str| {
        output.figure(&format!("k{k}/{stem}"), &figure, caption)
    };

    save("h-heatmap", samples.map_of_h(&format!("H at rank {k}"), h), H_CAPTION)?;
    let figure =
        profile(&format!("Profiles of H at rank {k}"), by_sample, "Weight", h, &samples.order);
    save("h-profile", figure, "How much of each factor a sample holds.")?;

    save("w-heatmap", map_of_w, "How each gene is shared among the factors.")?;
    let figure = profile(&format!("Profiles of W at rank {k}"), by_gene, "Weight", w, &genes);
    save("w-profile", figure, "Each factor's weight on each gene.")?;

    let title = format!("V in the order of rank {k}");
    let caption =
        "The data as it was fitted, with genes and samples grouped by their largest factor.";
    save(
        "v-heatmap",
        samples.map_of_genes(&title, matrix, names, &symbols, &genes, None)?,
        caption,
    )?;
    let title = format!("V by the factors of rank {k}");
    let figure = profile(&title, by_sample, "Mean of the factor's genes", &means, &samples.order);
    save("v-profile", figure, "The data's mean over the genes that each factor leads.")?;

    output.report.paragraph(&format!(
        "`k{k}/figure-order.tsv` has the genes and samples in the order drawn."
    ));
    Ok(())
}

/// A line for each column of `factor`.
fn profile(title: &str, x: Axis, y_title: &str, factor: &Dense, order: &[usize]) -> Figure {
    let line = |a: usize| order.iter().map(|&at| f64::from(factor[(at, a)])).collect();
    let lines: Vec<Vec<f64>> = (0..factor.columns()).map(line).collect();
    let series =
        (1..).zip(&lines).map(|(a, values)| Series { name: format!("Factor {a}"), values });
    LineChart { title, x, y_title, series: series.collect(), y_include: &[0.0], mark: None }.draw()
}
