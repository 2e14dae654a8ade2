//! Consensus NMF of several sources, such as arrays, PCR and proteomics, that share their samples.

use super::consensus_fit;
use super::enrichment::{self, Enricher, numbered};
use super::factorise::tables::{factor_names, write_clusters};
use super::factorise::{self, Known, SampleAxis};
use super::output::Output;
use super::values::{refuse_extreme, refuse_missing};
use super::{Analysis, Findings, Group, Inputs, Needs, SampleClass, Work};
use crate::analysis::prose::{listed, rounded, score};
use crate::control::Control;
use crate::error::{Code, Error, Result, counted, some_of};
use crate::kernel::Isa;
use crate::matrix::{Found, Lookup, Names, StoredMatrix};
use crate::method::consensus_nmf::{self, ConsensusFit, ConsensusSettings};
use crate::options::{Declaration, Kind, Options};
use crate::stats::Markers;

pub const ANALYSIS: Analysis = Analysis {
    name: "consensus-nmf",
    title: "Consensus NMF",
    about: "Which patterns of samples do several kinds of measurement agree on?",
    options,
    check,
    run,
};

struct Source<'a> {
    title: String,
    matrix: &'a StoredMatrix,
    names: Names,
    /// Its column for each sample of the first source.
    columns: Vec<usize>,
}

fn options() -> Vec<Declaration> {
    let mut options = vec![
        Declaration::new(
            "sources",
            Kind::Matrices,
            "The other matrices, with the same samples in any order. At least one is required.",
        ),
        Declaration::integer("rank", 1, 500, "The number of factors.").or(2),
        Declaration::integer("runs", 1, 10_000, "How many random starts; the closest fit is kept.")
            .or(10),
    ];
    options.extend(factorise::class_options());
    options.extend(consensus_fit::declarations());
    options.extend(enrichment::declarations());
    options
}

fn check(inputs: &Inputs, options: &Options) -> Result<Needs> {
    let sources = Source::all(inputs)?;
    let (rank, samples) = (options.value::<usize>("rank"), &sources[0].names.samples);
    let rows: usize = sources.iter().map(|source| source.matrix.rows()).sum();
    if rank >= rows.min(samples.len()) {
        let message = format!(
            "`rank` is {rank}; it must be below the {rows} rows and the {} samples",
            samples.len()
        );
        return Err(Error::bad_option("rank", message));
    }
    Known::read(inputs, options, samples)?;
    let bytes = enrichment::check(&inputs.files, options)?
        + (rows * (16 * samples.len() + 40 * rank)) as u64;
    Ok(Needs { bytes, ..Needs::default() })
}

impl<'a> Source<'a> {
    fn all(inputs: &'a Inputs) -> Result<Vec<Self>> {
        let others = inputs.matrices.get("sources").ok_or_else(|| {
            Error::bad_option(
                "sources",
                "consensus NMF needs a second matrix in `sources`; for one alone, use standard-nmf",
            )
        })?;
        let samples = inputs.matrix.names()?.samples;
        let source = |(number, matrix): (usize, &'a StoredMatrix)| {
            let title =
                matrix.description().name.clone().unwrap_or_else(|| format!("source {number}"));
            Self::joined(title.clone(), matrix, &samples).map_err(|error| error.within(title))
        };
        (1..).zip([&inputs.matrix].into_iter().chain(others)).map(source).collect()
    }

    fn joined(title: String, matrix: &'a StoredMatrix, samples: &[String]) -> Result<Self> {
        refuse_missing(matrix, "consensus NMF")?;
        refuse_extreme(
            matrix,
            |value| value < 0.0,
            "is negative; give each source on a scale that starts at 0",
        )?;
        if matrix.description().nonzero == 0 {
            return Err(Error::new(Code::UnsuitableData, "it has only zeros; leave it out"));
        }
        let names = matrix.names()?;
        let mut columns = Vec::from_iter(0..samples.len());
        if names.samples != samples {
            let found = Lookup::new(names.samples.iter().map(String::as_str)).join(samples);
            let absent =
                samples.iter().zip(&found).filter(|(_, found)| !matches!(found, Found::At(_)));
            let absent: Vec<&String> = absent.map(|(sample, _)| sample).collect();
            columns = found.iter().filter_map(|found| found.place()).collect();
            let extra = (0..matrix.columns())
                .filter(|at| !columns.contains(at))
                .map(|at| &names.samples[at]);
            let problem = match absent.is_empty() {
                true => Some(some_of(extra))
                    .filter(|extra| !extra.is_empty())
                    .map(|extra| format!("the first matrix lacks its {extra}")),
                false => Some(format!("it has no single column for {}", some_of(absent))),
            };
            if let Some(problem) = problem {
                let message = format!(
                    "{problem}; give every source the same samples, each once and under one name"
                );
                return Err(Error::new(Code::UnsuitableData, message).for_option("sources"));
            }
        }
        Ok(Self { title, matrix, names, columns })
    }

    fn load(&self, isa: Isa) -> Result<consensus_nmf::Source> {
        let values = self.matrix.to_dense()?;
        let value = |i, j: usize| values[(i, self.columns[j])].into();
        let source = consensus_nmf::Source::from_fn(values.rows(), self.columns.len(), isa, value);
        Ok(source.with_unit_norm())
    }
}

/// The closest of `runs` fits, as one start often misses a factor.
fn best_of(
    sources: &[Source],
    settings: &ConsensusSettings,
    runs: usize,
    control: &Control,
) -> Result<ConsensusFit> {
    let loaded: Vec<_> =
        sources.iter().map(|source| source.load(Isa::fastest())).collect::<Result<_>>()?;
    let mut best: Option<ConsensusFit> = None;
    for run in 0..runs {
        let fit = consensus_nmf::fit(&loaded, settings, run, |fraction| {
            control.report((run as f64 + fraction) / runs as f64, consensus_fit::PROGRESS)
        })?;
        if best.as_ref().is_none_or(|best| fit.objective() < best.objective()) {
            best = Some(fit);
        }
    }
    Ok(best.expect("at least one run"))
}

fn run(work: &mut Work) -> Result<Findings> {
    let sources = Source::all(work.inputs)?;
    let genes = sources.iter().flat_map(|source| source.names.genes.clone()).collect();
    let names = Names { genes, samples: sources[0].names.samples.clone() };
    let known = Known::read(work.inputs, &work.options, &names.samples)?;
    known.iter().try_for_each(|known| known.report_unmatched(&names.samples, &mut work.output))?;
    for source in &sources[1..] {
        let warnings = source.matrix.description().warnings.iter();
        work.output.warnings.extend(warnings.map(|warning| format!("{}: {warning}", source.title)));
    }
    let enricher = Enricher::of(work, &names.genes)?;
    let settings = consensus_fit::settings(&work.options);
    let runs = work.options.value("runs");
    let fit = best_of(&sources, &settings, runs, &work.control.part(0.0, 0.95))?;
    let (rank, h, errors) = (settings.rank, &fit.samples, &fit.relative_errors);

    let output = &mut work.output;
    output.report.heading("The sources");
    write_sources(&sources, errors, output)?;
    let markers = write_markers(&sources, &fit, output)?;
    let files = (1..=sources.len()).map(|number| format!("w/{number}.tsv"));
    let files = files.zip(sources.iter().map(|source| &source.names.genes[..]));
    consensus_fit::write_factors(&fit, files, &names.samples, output)?;
    let clusters = h.leading_columns();
    write_clusters("clusters.tsv", (&names.samples, h), &[], known.as_ref(), output)?;
    output.report.heading("The shared factors");
    output.report.paragraph(&format!(
        "{} Each source's W is in the folder `w`, and its markers are in `markers.tsv`.",
        consensus_fit::ending(&fit)
    ));
    let axis = SampleAxis::by_cluster(&names.samples, h, &clusters, known.as_ref());
    output.figure(
        "h-heatmap",
        &axis.map_of_h("The consensus H", h),
        "How each sample is shared among the factors.",
    )?;
    known
        .iter()
        .try_for_each(|known| known.write_agreement("agreement.tsv", &clusters, rank, output))?;
    if let Some(enricher) = enricher {
        enricher.write("enrichment.tsv", &numbered(markers.clone()), output)?;
    }

    let members = |factor: usize| {
        clusters
            .iter()
            .enumerate()
            .filter(move |(_, cluster)| **cluster == Some(factor))
            .map(|(j, _)| j)
    };
    let group = |(factor, name): (usize, String)| {
        Group::new(name, &names, markers[factor].iter().copied(), members(factor))
    };
    Ok(Findings {
        answer: format!(
            "At rank {rank}, the consensus of {} gives clusters of {} samples. The sources' relative errors are {}.",
            counted(sources.len(), "source"),
            listed((0..rank).map(|factor| members(factor).count())),
            listed(errors.iter().map(|&error| score(error))),
        ),
        groups: factor_names(rank).into_iter().enumerate().map(group).collect(),
        samples: SampleClass::all(&names.samples, &clusters),
        ..Findings::default()
    })
}

fn write_sources(sources: &[Source], errors: &[f64], output: &mut Output) -> Result<()> {
    let header = ["source", "name", "rows", "relativeError"];
    let (mut table, mut shown) = (output.table("sources.tsv", header)?, Vec::new());
    for ((number, source), &error) in (1usize..).zip(sources).zip(errors) {
        table.row(&[&number, &source.title, &source.matrix.rows(), &rounded(error)])?;
        shown.push(vec![
            number.to_string(),
            source.title.clone(),
            source.matrix.rows().to_string(),
            score(error),
        ]);
    }
    output.preview("sources.tsv", &["source", "name", "rows", "relative error"], shown.into_iter());
    table.finish()
}

/// Gives each factor's markers, as rows of the sources stacked.
fn write_markers(
    sources: &[Source],
    fit: &ConsensusFit,
    output: &Output,
) -> Result<Vec<Vec<usize>>> {
    let mut table =
        output.table("markers.tsv", ["factor", "gene", "source", "specificity", "weight"])?;
    let (mut all, mut first_row) = (vec![Vec::new(); fit.samples.columns()], 0);
    for ((number, source), w) in (1usize..).zip(sources).zip(&fit.genes) {
        // Sums would magnify a factor that this source lacks; the rows of H make the weights comparable.
        let mean_sum = w.column_sums().iter().sum::<f64>() / w.columns() as f64;
        let markers = Markers::of(&w.map(|_, weight| weight / mean_sum));
        for (factor, genes) in markers.genes.iter().enumerate() {
            for &gene in genes {
                table.row(&[
                    &(factor + 1),
                    &source.names.genes[gene],
                    &number,
                    &rounded(markers.scores[gene]),
                    &w[(gene, factor)],
                ])?;
                all[factor].push(first_row + gene);
            }
        }
        first_row += w.rows();
    }
    table.finish()?;
    Ok(all)
}
