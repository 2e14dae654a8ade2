//! One rank's tables of genes and factors, and their part of the report.

use std::collections::BTreeMap;

use crate::analysis::output::Output;
use crate::analysis::prose::{pick, rounded, score, shown};
use crate::analysis::summary::Group;
use crate::error::Result;
use crate::format::table::Field;
use crate::matrix::Names;
use crate::method::classification::{Contrast, FALSE_DISCOVERY_RATE, LEAST_CLASS, LEAST_CONTRAST};
use crate::method::factor_summary::FactorSummary;
use crate::report::Table;
use crate::stats::sparseness;

/// A list of this length suits a test of enrichment, and a row of the report holds the second number.
const TOP_GENES: usize = 50;
const SHOWN_MARKERS: usize = 8;

/// Each factor's markers and samples.
pub fn groups(factors: &FactorSummary, names: &Names) -> Vec<Group> {
    let group = |(a, genes): (usize, &Vec<usize>)| {
        Group::new(format!("factor{}", a + 1), names, genes, &Vec::from_iter(factors.samples_of(a)))
            .scored("varianceExplained", Some(factors.variance_explained[a]))
    };
    factors.markers.genes.iter().enumerate().map(group).collect()
}

pub fn write(
    factors: &FactorSummary,
    stabilities: Option<&[f64]>,
    names: &Names,
    is_featured: bool,
    output: &mut Output,
) -> Result<()> {
    let rank = factors.fit.rank();
    let top: Vec<Vec<usize>> = (0..rank).map(|a| factors.top_genes(a, TOP_GENES)).collect();
    write_genes("markers", &factors.markers.genes, factors, names, output)?;
    write_genes("top-genes", &top, factors, names, output)?;
    write_factors(factors, stabilities, names, output)?;
    explain_markers(factors, is_featured, output);

    let unmeasured = pick(&names.genes, &factors.unmeasured);
    let group = output.group_word.one;
    let reason = format!("not ranked at rank {rank}: missing in a whole {group}");
    if !is_featured {
        return unmeasured
            .iter()
            .try_for_each(|gene| output.list_left_out("gene", gene, None, &reason));
    }
    output.set_aside("gene", &unmeasured, &reason, |count, names| {
        format!(
            "At rank {rank}, left {count} out of the markers for being missing in a whole {group}: \
             {names}"
        )
    })
}

/// Lists the markers of the `featured` rank first. Each rank has a column that says whose marker a gene is.
pub fn every_gene(
    featured: &FactorSummary,
    others: &[&FactorSummary],
    names: &Names,
    output: &Output,
) -> Table {
    let marked_in = |factors: &FactorSummary| -> BTreeMap<usize, usize> {
        let numbered = (1..).zip(&factors.markers.genes);
        numbered.flat_map(|(number, genes)| genes.iter().map(move |&gene| (gene, number))).collect()
    };
    let (marked, marked_elsewhere) =
        (marked_in(featured), Vec::from_iter(others.iter().map(|factors| marked_in(factors))));
    let leading = featured.fit.genes.leading_columns();
    let row = |gene: usize| {
        let (factor, strength) = match &featured.by_class {
            Some(by_class) => {
                by_class.contrasts[gene].map(|contrast| (contrast.class, contrast.size)).unzip()
            }
            None => (leading[gene], Some(featured.markers.scores[gene])),
        };
        let is_marker = if marked.contains_key(&gene) { "yes" } else { "no" };
        let name = output.symbols.with_label(&names.genes[gene]);
        let mut row =
            shown(&[&name, &factor.map(|a| a + 1).to_text(), &is_marker, &score(strength)]);
        row.extend(
            marked_elsewhere
                .iter()
                .map(|marked| marked.get(&gene).map_or(String::new(), usize::to_string)),
        );
        row
    };
    let (word, rank) = (output.group_word.factor, featured.fit.rank());
    let strength = if featured.by_class.is_some() { "contrast" } else { "specificity" };
    let mut header =
        shown(&[&"gene", &format!("highest {word} at rank {rank}"), &"marker", &strength]);
    header.extend(
        others.iter().map(|factors| format!("marks {word} at rank {}", factors.fit.rank())),
    );
    let unmarked = (0..leading.len()).filter(|gene| !marked.contains_key(gene));
    Table::new(&header, featured.markers.genes.iter().flatten().copied().chain(unmarked).map(row))
}

fn write_genes(
    stem: &str,
    lists: &[Vec<usize>],
    factors: &FactorSummary,
    names: &Names,
    output: &Output,
) -> Result<()> {
    let header = ["factor", "gene", "order", "specificity", "weight"];
    let of_classes =
        factors.by_class.iter().flat_map(|_| ["contrast", "meanInCluster", "meanElsewhere"]);
    let file = format!("k{}/{stem}.tsv", lists.len());
    let mut table = output.table(&file, header.into_iter().chain(of_classes))?;
    for (a, genes) in lists.iter().enumerate() {
        for (order, &i) in (1usize..).zip(genes) {
            let specificity = rounded(factors.markers.scores[i]);
            let weight = factors.fit.genes[(i, a)];
            let (number, contrast) =
                (a + 1, factors.by_class.as_ref().and_then(|by_class| by_class.contrasts[i]));
            let further =
                contrast.map(|Contrast { size, given_means: [inside, outside], .. }| {
                    [rounded(size) as f32, inside as f32, outside as f32]
                });
            let mut cells: Vec<&dyn Field> =
                vec![&number, &names.genes[i], &order, &specificity, &weight];
            cells.extend(further.iter().flatten().map(|cell| cell as &dyn Field));
            table.row(&cells)?;
        }
    }
    table.finish()
}

fn write_factors(
    factors: &FactorSummary,
    stabilities: Option<&[f64]>,
    names: &Names,
    output: &mut Output,
) -> Result<()> {
    let file = format!("k{}/factors.tsv", factors.fit.rank());
    let header =
        ["factor", "varianceExplained", "geneSparseness", "sampleSparseness", "samples", "markers"];
    let last = stabilities.map(|_| "stability");
    let mut table = output.table(&file, header.into_iter().chain(last))?;
    let mut rows = Vec::new();
    for a in 0..factors.fit.rank() {
        let explained = factors.variance_explained[a];
        let of_genes = sparseness(factors.fit.genes.column(a)).map(rounded);
        let of_samples = sparseness(factors.fit.samples.column(a)).map(rounded);
        let samples = factors.samples_of(a).count();
        let markers = factors.markers.genes[a].len();
        let stability = stabilities.map(|all| rounded(all[a]));
        let (number, share) = (a + 1, rounded(explained));
        let mut cells: Vec<&dyn Field> =
            vec![&number, &share, &of_genes, &of_samples, &samples, &markers];
        if let Some(stability) = &stability {
            cells.push(stability);
        }
        table.row(&cells)?;
        let leaders = output
            .symbols
            .pick(&names.genes, &factors.top_markers(a, markers.min(SHOWN_MARKERS)))
            .join(", ");
        let mut row =
            shown(&[&number, &leaders, &samples, &markers, &score(explained), &score(of_genes)]);
        row.extend(stability.map(score));
        rows.push(row);
    }
    let header = [
        output.group_word.factor,
        "top markers",
        "samples",
        "markers",
        "share explained",
        "sparseness",
    ];
    let header = Vec::from_iter(header.into_iter().chain(last));
    output.preview(&file, &header, rows);
    table.finish()
}

fn explain_markers(factors: &FactorSummary, is_featured: bool, output: &mut Output) {
    let (markers, rank) = (&factors.markers, factors.fit.rank());
    let specific = match markers.least_score {
        Some(least) => format!("a specificity of at least {least:.3}"),
        None => "twice the weight that it has in any other factor".to_owned(),
    };
    let rule = match factors.by_class {
        Some(_) => format!(
            "a higher mean in its class than in any other, by a contrast of at least \
             {LEAST_CONTRAST} standard deviations and with a q of at most {FALSE_DISCOVERY_RATE}. \
             The classes were found in the same values, so that q proves nothing"
        ),
        None => format!("{specific}, and a weight of at least {:.2e}", markers.least_weight),
    };
    let word = output.group_word.factor;
    output.report.paragraph(&format!(
        "A marker has {rule}. The markers are in `k{rank}/markers.tsv`, and each {word}'s leading genes \
         in `k{rank}/top-genes.tsv`."
    ));
    let is_stray =
        |a: usize| factors.by_class.is_some() && factors.samples_of(a).count() < LEAST_CLASS;
    let bare = (1..=rank).filter(|&a| markers.genes[a - 1].is_empty() && !is_stray(a - 1));
    let bare: Vec<String> = bare.map(|a| format!("{word} {a}")).collect();
    if rank == 1 || bare.is_empty() {
        return;
    }
    let remark = format!(
        "At rank {rank}, no gene belongs clearly enough to {} to be its marker. The genes that come \
         nearest are in k{rank}/top-genes.tsv.",
        bare.join(" or ")
    );
    if is_featured {
        output.warn(remark);
    } else {
        output.report.paragraph(&remark);
    }
}
