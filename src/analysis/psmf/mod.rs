//! Probabilistic sparse matrix factorisation (Dueck, Morris and Frey 2005): each gene's profile as
//! a weighted sum of a few of many factors, so that it can be in more than one cluster.

mod hard;
mod outcome;
mod profiles;
mod start;
#[cfg(test)]
mod tests;
mod variational;

use super::enrichment::{self, Enricher};
use super::values::{refuse_extreme, refuse_missing};
use super::{Analysis, Findings, Inputs, Needs, Work};
use crate::error::{Code, Error, Result, counted, quoted};
use crate::matrix::Names;
use crate::options::{Declaration, Kind, Options};
use crate::stats::random_stream;
use outcome::Outcome;
use profiles::{BATCH, CHUNK, Fit, Profiles, Settings};

pub const ANALYSIS: Analysis = Analysis {
    name: "psmf",
    title: "Probabilistic Sparse Matrix Factorisation",
    about: "Which few of many factors make up each gene's profile, and how surely?",
    options,
    check,
    run,
};

fn options() -> Vec<Declaration> {
    let mut options = vec![
        Declaration::integer("factors", 1, 1000, "How many factors there are in all. It is required."),
        Declaration::integer("maxFactorsPerGene", 1, 10, "The most factors of one gene; by default 3, or less if factors or samples are that few."),
        Declaration::choice("method", &["psmf", "smf"], "With smf, the hard baseline, every gene gets the most factors allowed, and no probabilities."),
        Declaration::new("log2", Kind::Flag, "First take log2(x + 1).").or(false),
        Declaration::new("centre", Kind::Flag, "Then subtract each gene's mean, so that factors describe its changes and not its level.").or(false),
        Declaration::choice("init", &["kmeans", "random"], "Where the factors start. From random profiles, planted factors are missed far more often.").rare(),
        Declaration::new(
            "prior",
            Kind::Text,
            "The odds of a gene having 1, 2, ... factors, parted by commas. By default each further factor divides them by the root of the number of samples.",
        )
        .rare(),
        Declaration::integer("restarts", 1, 1000, "How many starts; the best fit is kept.").or(1).rare(),
        Declaration::integer("maxIterations", 2, 1_000_000, "The most iterations from one start.").or(200).rare(),
        Declaration::number("tolerance", 0.0, 1.0, "A fit ends once the free energy falls by less than this for each cell, or with smf the error by this share.").or(1e-6).rare(),
    ];
    options.extend(enrichment::declarations());
    options
}

fn check(inputs: &Inputs, options: &Options) -> Result<Needs> {
    let (genes, samples) = (inputs.matrix.rows(), inputs.matrix.columns());
    let (factors, settings) = settings(options, genes, samples)?;
    refuse_missing(&inputs.matrix, "PSMF")?;
    if options.value("log2") {
        refuse_extreme(&inputs.matrix, |value| value < 0.0, "is negative; leave out `log2`")?;
    }
    let slots = settings.prior.len();
    let numbers = genes * (2 * samples + slots * (factors + 20) + 40)
        + (BATCH + 6) * factors * (factors + samples);
    Ok(Needs {
        bytes: enrichment::check(&inputs.files, options)? + 8 * numbers as u64,
        divisible_bytes: 0,
        runs: 0,
        bytes_per_thread: 8
            * (CHUNK * (factors * (2 * slots + 6) + samples) + 4 * factors * factors) as u64,
    })
}

/// With the number of factors.
fn settings(options: &Options, genes: usize, samples: usize) -> Result<(usize, Settings)> {
    let factors: usize = options.get("factors").ok_or_else(|| {
        Error::bad_option("factors", "PSMF needs `factors`: how many to find, such as 20")
    })?;
    if factors > genes {
        return Err(Error::bad_option(
            "factors",
            format!(
                "`factors` is {factors}; it must be at most the {genes} genes that are not all 0"
            ),
        ));
    }
    if samples < 2 {
        return Err(Error::new(
            Code::UnsuitableData,
            "the matrix has one sample, and PSMF needs at least two",
        ));
    }
    let most = factors.min(samples - 1);
    let slots = options.get("maxFactorsPerGene").unwrap_or(most.min(3));
    if slots > most {
        let message = format!(
            "`maxFactorsPerGene` is {slots}; with {factors} `factors` and {samples} samples it must be at most {most}"
        );
        return Err(Error::bad_option("maxFactorsPerGene", message));
    }
    let odds: Vec<f64> = match options.get::<&str>("prior") {
        // The price of one more weight by the Bayesian information criterion.
        None => (0..slots).map(|extra| (samples as f64).powf(-0.5 * extra as f64)).collect(),
        Some(text) => {
            let number =
                |word: &str| word.trim().parse().ok().filter(|odds| (1e-100..1e100).contains(odds));
            text.split(',').map(number).collect::<Option<Vec<f64>>>().filter(|odds| odds.len() == slots).ok_or_else(|| {
                let message = format!("`prior` is {}; it must be {slots} positive numbers parted by commas, as `maxFactorsPerGene` is {slots}", quoted(text));
                Error::bad_option("prior", message)
            })?
        }
    };
    let prior = odds.iter().map(|own| own / odds.iter().sum::<f64>()).collect();
    Ok((
        factors,
        Settings {
            prior,
            max_iterations: options.value("maxIterations"),
            tolerance: options.value("tolerance"),
        },
    ))
}

fn run(work: &mut Work) -> Result<Findings> {
    let (profiles, names, preprocessing) = read_profiles(work)?;
    let (factors, settings) = settings(&work.options, profiles.genes, profiles.samples)?;
    let slots = settings.prior.len();
    work.options.set("maxFactorsPerGene", slots);
    let enricher = Enricher::of(work, &names.genes)?;
    let fit = best_fit(&profiles, factors, &settings, work)?;
    if !fit.converged {
        work.output.warnings.push(
            "The fit reached `maxIterations` before settling; raise it for a closer one."
                .to_owned(),
        );
    }
    work.control.report(0.97, "writing the results")?;
    let outcome = Outcome::new(&profiles, &names, &fit, slots);
    outcome.write(&mut work.output)?;
    let enriched = enricher
        .map(|enricher| outcome.write_enrichment(&enricher, &mut work.output))
        .transpose()?;
    Ok(Findings {
        answer: format!(
            "Fitted {} to {}. {}{}",
            counted(factors, "factor"),
            counted(profiles.genes, "gene"),
            outcome.describe(),
            enriched.unwrap_or_default()
        ),
        groups: outcome.groups(),
        preprocessing,
        ..Findings::default()
    })
}

/// With the names of the genes that are kept, and the steps that were taken.
fn read_profiles(work: &mut Work) -> Result<(Profiles, Names, Vec<String>)> {
    let (matrix, all) = (&work.inputs.matrix, work.inputs.matrix.names()?);
    let [log2, centre]: [bool; 2] = ["log2", "centre"].map(|name| work.options.value(name));
    let (mut values, mut genes, mut empty) =
        (Vec::with_capacity(matrix.rows() * matrix.columns()), Vec::new(), Vec::new());
    matrix.scan_all(|row, x| {
        if x.iter().all(|&value| value == if centre { x[0] } else { 0.0 }) {
            empty.push(all.genes[row].as_str());
            return Ok(());
        }
        let x = x
            .iter()
            .map(|&x| if log2 { f64::from(x).ln_1p() / std::f64::consts::LN_2 } else { x.into() });
        let mean = if centre { x.clone().sum::<f64>() / matrix.columns() as f64 } else { 0.0 };
        values.extend(x.map(|x| x - mean));
        genes.push(all.genes[row].clone());
        Ok(())
    })?;
    let reason = if centre { "constant" } else { "all 0" };
    work.output.set_aside("gene", &empty, reason, |count, names| {
        format!("Gave no factor to {count} for being {reason}: {names}")
    })?;
    let steps = [(log2, "Took log2(x + 1)."), (centre, "Subtracted each gene's mean.")];
    let done = steps.iter().filter(|step| step.0).map(|step| step.1.to_owned()).collect();
    Ok((
        Profiles::new(matrix.columns(), &values),
        Names { genes, samples: all.samples.clone() },
        done,
    ))
}

fn best_fit(profiles: &Profiles, factors: usize, settings: &Settings, work: &Work) -> Result<Fit> {
    let (options, mut best) = (&work.options, None::<Fit>);
    let [seed, restarts]: [usize; 2] = ["seed", "restarts"].map(|name| options.value(name));
    let method =
        if options.value::<&str>("method") == "smf" { hard::fit } else { variational::fit };
    for restart in 0..restarts {
        let control = work
            .control
            .part(0.0, 0.97)
            .part(restart as f64 / restarts as f64, (restart + 1) as f64 / restarts as f64);
        let mut random = random_stream(seed as u64, factors, restart);
        let start = match options.value("init") {
            "random" => start::random(factors, profiles.samples, &mut random),
            _ => start::k_means(profiles, factors, &mut random, &control.part(0.0, 0.2))?,
        };
        let fit = method(profiles, start, settings, &control.part(0.2, 1.0))?;
        best = best.filter(|best| best.objective() <= fit.objective()).or(Some(fit));
    }
    Ok(best.expect("at least one start").arranged())
}
