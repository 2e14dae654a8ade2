//! Projection: H for new samples, with the W and the preprocessing of a finished fit.

mod join;

use rayon::prelude::*;

use super::factorise::tables::{factor_names, write_clusters, write_h};
use super::factorise::{self, Known, Model, SampleAxis};
use super::{Analysis, Findings, Inputs, Needs, SampleClass, Work};
use crate::analysis::prose::{listed, score};
use crate::error::{Error, Result, counted, some_of};
use crate::matrix::{Dense, StoredMatrix};
use crate::method::nmf::{Algorithm, Basis, Projection};
use crate::options::{Declaration, Kind, Options};
use crate::preprocess::transposed;
use join::Join;

pub const ANALYSIS: Analysis = Analysis {
    name: "projection",
    title: "Projection",
    about: "How much of each factor of an earlier fit do new samples hold, and which class is each in?",
    options,
    check: |inputs, options| {
        let (model, join) = read(inputs, options)?;
        Known::read(inputs, options, &join.samples)?;
        let factors = (model.w.len() + join.samples.len()) * (model.w[0].len() + 10);
        Ok(Needs { bytes: 24 * factors as u64, ..Needs::default() })
    },
    run,
};

fn options() -> Vec<Declaration> {
    let mut options = vec![
        Declaration::new("basis", Kind::Model, "The fit to project onto. It is required."),
        Declaration::integer(
            "basisRank",
            1,
            500,
            "Which of that result's ranks; by default the recommended or only one.",
        ),
    ];
    options.extend(factorise::class_options());
    options.extend([
        Declaration::integer("maxIterations", 1, 10_000_000, "The most iterations for one sample.")
            .or(2000)
            .rare(),
        Declaration::number(
            "tolerance",
            0.0,
            1.0,
            "A sample is done once 10 iterations lower its objective by at most this share.",
        )
        .or(1e-6)
        .rare(),
    ]);
    options
}

fn read(inputs: &Inputs, options: &Options) -> Result<(Model, Join)> {
    let model = inputs.read("basis", |source| Model::read(source))?;
    let model = model.ok_or_else(|| {
        Error::bad_option("basis", "projection needs `basis`: the fit to project onto")
    })?;
    let rank = model.w[0].len();
    if let Some(asked) = options.get::<usize>("basisRank").filter(|&asked| asked != rank) {
        return Err(Error::bad_option(
            "basisRank",
            format!("`basisRank` is {asked}, but `basis` has rank {rank}; leave it out"),
        ));
    }
    let join = Join::of(&model.preprocessing, &inputs.matrix, rank)?;
    Ok((model, join))
}

fn run(work: &mut Work) -> Result<Findings> {
    let (mut model, join) = read(work.inputs, &work.options)?;
    let (rank, recipe) = (model.w[0].len(), &mut model.preprocessing);
    work.options.set("basisRank", rank);
    recipe.steps.transpose = join.transpose;
    let prepared = recipe.repeat(&work.inputs.matrix, &join.rows, work.bench())?;
    factorise::report_preprocessing(&prepared, &mut work.output)?;
    let absent = recipe.kept.iter().zip(&join.rows).filter(|(_, row)| row.is_none());
    let absent: Vec<&str> = absent.map(|(&at, _)| recipe.genes[at].as_str()).collect();
    work.output.set_aside("gene", &absent, "in the basis only", |count, names| {
        format!("The matrix lacks {count} of the basis: {names}")
    })?;
    let overlap = format!(
        "{} of the basis's {}",
        join.rows.len() - absent.len(),
        counted(join.rows.len(), "gene")
    );
    if join.by_position {
        work.output.warnings.push(
            "The genes have no names, so they were matched to the basis by position.".to_owned(),
        );
    }
    let known = Known::read(work.inputs, &work.options, &join.samples)?;
    known.iter().try_for_each(|known| known.report_unmatched(&join.samples, &mut work.output))?;
    let samples = prepared.matrix.names()?.samples;
    let known = known.map(|known| known.repeated(samples.len() / join.samples.len()));

    let fits = project_all(&model, &prepared.matrix, work)?;
    let h = Dense::from_fn(fits.len(), rank, |j, a| {
        fits[j].as_ref().map_or(0.0, |fit| fit.weights[a] as f32)
    });
    let clusters = h.leading_columns();
    let errors: Vec<Option<f64>> =
        fits.iter().map(|fit| fit.as_ref().map(|fit| fit.relative_error)).collect();
    let output = &mut work.output;
    let empty: Vec<&str> = (0..samples.len())
        .filter(|&j| clusters[j].is_none())
        .map(|j| samples[j].as_str())
        .collect();
    output.set_aside("sample", &empty, "too few values", |count, names| {
        format!("No cluster is assigned to {count} with only zeros, or fewer values than the rank, on the basis's genes: {names}")
    })?;
    let missing = work.inputs.matrix.description().missing;
    if missing > 0 {
        output.warnings.push(format!(
            "The fit ignores {}; none is read as zero.",
            counted(missing, "missing cell")
        ));
    }
    let usual = model.relative_error;
    let is_unlike =
        |&j: &usize| errors[j].is_some_and(|error| error > (2.0 * usual + 0.05).min(1.0));
    let unlike: Vec<&String> = (0..samples.len()).filter(is_unlike).map(|j| &samples[j]).collect();
    if !unlike.is_empty() {
        output.warnings.push(format!(
            "The basis does not fit {}, whose relative error is far above its own {usual:.3}: {}. Do not trust their \
             clusters, and check that the values are on the scale of the basis's input.",
            counted(unlike.len(), "sample"),
            some_of(unlike)
        ));
    }
    let unsettled = fits.iter().flatten().filter(|fit| !fit.settled).count();
    if unsettled > 0 {
        output.warnings.push(format!(
            "{} reached `maxIterations` before settling; raise it for a closer fit.",
            counted(unsettled, "sample")
        ));
    }
    write_h("h.tsv", &[&h], &factor_names(rank), &samples, output)?;
    write_clusters(
        "clusters.tsv",
        (&samples, &h),
        &[("relativeError", errors.clone())],
        known.as_ref(),
        output,
    )?;

    output.report.heading("The new samples");
    output.report.paragraph(&format!("They share {overlap}. A sample whose relative error is far above the basis's own, {usual:.3}, is unlike all its classes."));
    let axis = SampleAxis::by_cluster(&samples, &h, &clusters, known.as_ref());
    output.figure(
        "h-heatmap",
        &axis.map_of_h("H of the new samples", &h),
        "How each sample is shared among the factors.",
    )?;
    let mut order = output.table("figure-order.tsv", ["sample", "position"])?;
    axis.order.iter().try_for_each(|&j| order.row(&[&samples[j], &(j + 1)]))?;
    order.finish()?;
    let row = |j: usize| {
        vec![
            samples[j].clone(),
            clusters[j].map_or("unassigned".into(), |c| (c + 1).to_string()),
            score(errors[j]),
        ]
    };
    output.preview(
        "clusters.tsv",
        &["sample", "cluster", "relative error"],
        (0..samples.len()).map(row),
    );
    known
        .iter()
        .try_for_each(|known| known.write_agreement("agreement.tsv", &clusters, rank, output))?;

    let sizes =
        listed((0..rank).map(|a| clusters.iter().filter(|&&cluster| cluster == Some(a)).count()));
    Ok(Findings {
        answer: format!(
            "Projected {} onto rank {rank}, using {overlap}; the clusters get {sizes}.",
            counted(samples.len(), "sample")
        ),
        samples: SampleClass::all(&samples, &clusters),
        preprocessing: prepared.done,
        ..Findings::default()
    })
}

/// None for a sample with too little on the basis's genes.
fn project_all(
    model: &Model,
    matrix: &StoredMatrix,
    work: &Work,
) -> Result<Vec<Option<Projection>>> {
    let loss = Algorithm::named(&model.algorithm).expect("checked on reading").loss();
    let w = Dense::new(model.w[0].len(), model.w.concat());
    let (tolerance, max_iterations) =
        (work.options.value("tolerance"), work.options.value("maxIterations"));
    let basis = Basis::new(&w, model.smoothing, loss, tolerance, max_iterations);
    let (samples, control) = (transposed(matrix, work.bench())?, work.control);
    let done = std::sync::atomic::AtomicUsize::new(0);
    let one = |j: usize| {
        let count = done.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        control.report(
            0.95 * count as f64 / samples.rows() as f64,
            format!("{count} of {} samples done", samples.rows()),
        )?;
        Ok(basis.project(samples.select(&[j])?.values()))
    };
    (0..samples.rows()).into_par_iter().map(one).collect()
}
