//! Probabilistic sparse matrix factorisation: which few of many factors make up each gene.

mod options;
mod present;

use super::common::enrichment::Enricher;
use super::common::values::{refuse_extreme, refuse_missing};
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::names_where;
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Names, Stats, StoredMatrix};
use crate::method::psmf::{BATCH, CHUNK, Inference, Profiles, PsmfSettings, Restarts};
use crate::options::Declared;
use options::PsmfOptions;
use present::Factorised;

/// The default number of factors is at most this.
const USUAL_FACTORS: usize = 20;
/// The default number of factors leaves this many genes for each, so that a small matrix is not
/// overfitted.
const GENES_PER_FACTOR: usize = 10;
/// Genes are centred by default if their means hold more than this share of the sum of squares.
/// Otherwise one factor would fit a gene's mean, and little would be left for the others.
const MOST_IN_MEANS: f64 = 0.8;

pub struct PsmfPlan {
    matrix: StoredMatrix,
    options: PsmfOptions,
    factors: usize,
    centre: bool,
    settings: PsmfSettings,
}

impl Plan for PsmfPlan {
    type Options = PsmfOptions;
    type Computed = Factorised;
    const NAME: &str = "psmf";
    const TITLE: &str = "Probabilistic Sparse Matrix Factorisation";
    const ABOUT: &str = "Which few of many factors make up each gene's profile, and how surely?";
    const CAUTION: &str = "\
        The number of factors is yours, and is not tested. Another seed may sort some genes \
        otherwise, so rely on those whose factor has a high probability.";
    const KEY_FIGURES: &[&str] = &["factors"];
    const MAIN_TABLES: &[&str] = &["assignments.tsv"];
    const QUESTION: Question = Question::Patterns;
    const EXAMPLE: Example = Example { matrix: "cells.tsv", options: "factors=5 log2=true" };
    const FILES: FileNotes = &[
        ("assignments.tsv", "Each gene's factors, with their weights."),
        ("enriched-share.tsv", "The share of the factors whose genes are enriched for a term."),
        ("factor-use.tsv", "How many genes use each factor."),
        ("factors.tsv", "Each factor's level in each sample."),
        ("free-energy.tsv", "How the fit improved with each iteration."),
        ("genes.tsv", "Each gene's noise, and how many factors it is likely to have."),
        ("squared-error.tsv", "How the fit improved with each iteration."),
    ];
    const DECLARE: fn() -> Declared<PsmfOptions> = PsmfOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Restarts>()];

    fn new(matrix: &StoredMatrix, options: PsmfOptions) -> Result<(Self, Needs)> {
        let usual = (matrix.rows() / GENES_PER_FACTOR).clamp(1, USUAL_FACTORS);
        let factors = options.factors.unwrap_or(usual);
        check_factors(factors, matrix.rows())?;
        let settings = options.settings(factors, matrix.columns())?;
        refuse_missing(matrix, "PSMF")?;
        if options.log2 {
            refuse_extreme(matrix, |value| value < 0.0, "is negative; leave out `log2`")
                .map_err(|error| error.for_option("log2"))?;
        }

        let centre = match options.centre {
            Some(given) => given,
            None => options.log2 || is_mostly_means(matrix)?,
        };

        let (genes, samples) = (matrix.rows(), matrix.columns());
        let slots = settings.prior.len();
        let of_fit = genes * (samples + slots * (factors + 20) + 40)
            + (BATCH + 6) * factors * (factors + samples);
        let of_chunk = CHUNK * (factors * (2 * slots + 6) + samples) + 4 * factors * factors;
        let needs = Needs {
            bytes: options.enrichment.check()? + 8 * (genes * samples) as u64,
            bytes_per_thread: 8 * of_chunk as u64,
            bytes_per_run: 8 * of_fit as u64,
            runs: options.restarts,
            seconds: 5e-8 * (options.restarts * genes * factors * (samples + 100)) as f64 / 2.0,
            ..Needs::default()
        };
        Ok((Self { matrix: matrix.clone(), options, factors, centre, settings }, needs))
    }

    fn outline(&self) -> String {
        let restarts = counted(self.options.restarts, "start");
        format!("It fits {} from {restarts}.", counted(self.factors, "factor"))
    }

    fn compute(&self, context: &Context) -> Result<Factorised> {
        let PsmfOptions { log2, inference, init, restarts, .. } = self.options;
        let (profiles, kept) = Profiles::read(&self.matrix, log2, self.centre)?;
        check_factors(self.factors, profiles.genes)?;
        let Names { genes: all, samples } = self.matrix.names()?;
        let left_out = names_where(&all, |row| kept.binary_search(&row).is_err());
        let left_out = left_out.into_iter().map(str::to_owned).collect();
        let names = Names { genes: kept.iter().map(|&row| all[row].clone()).collect(), samples };
        let enricher = Enricher::read(&self.options.enrichment, &names.genes, &[&self.matrix])?;

        let (factors, settings) = (self.factors, self.settings.clone());
        let units = Restarts { profiles, factors, inference, init, settings, seed: context.seed };
        let finished =
            context.executor.run(&units, 0..restarts, &context.control.part(0.0, 0.97))?;
        let fit = finished.into_best().arranged();
        let clusters = fit.clusters(self.settings.prior.len());
        Ok(Factorised { profiles: units.profiles, names, left_out, enricher, fit, clusters })
    }

    fn options_used(&self, _: &Factorised) -> PsmfOptions {
        let max_factors_per_gene = Some(self.settings.prior.len());
        PsmfOptions {
            factors: Some(self.factors),
            centre: Some(self.centre),
            max_factors_per_gene,
            ..self.options.clone()
        }
    }

    fn methods(&self, _: &Factorised, steps: &str) -> String {
        let method = match self.options.inference {
            Inference::Variational => {
                "probabilistic sparse matrix factorisation, by variational inference"
            }
            Inference::Hard => "sparse matrix factorisation, by hard choices",
        };
        format!(
            "{steps}We fitted {method} (Dueck et al. 2005), with {} in all, at most {} for each gene, and {}.",
            counted(self.factors, "factor"),
            self.settings.prior.len(),
            counted(self.options.restarts, "start")
        )
    }

    fn present(&self, found: &Factorised, output: &mut Output) -> Result<Findings> {
        output.control.report(0.97, "writing the results")?;
        found.present(self.options.log2, self.centre, output)
    }
}

fn is_mostly_means(matrix: &StoredMatrix) -> Result<bool> {
    let genes = matrix.row_stats()?;
    let squares: f64 = genes.iter().map(Stats::sum_of_squares).sum();
    let of_changes: f64 = genes.iter().map(|gene| gene.deviance).sum();
    Ok(of_changes > 0.0 && squares - of_changes > MOST_IN_MEANS * squares)
}

fn check_factors(factors: usize, genes: usize) -> Result<()> {
    if factors > genes {
        let message = format!(
            "`factors` is {factors}; it must be at most the {genes} genes that are not all 0"
        );
        return Err(Error::bad_option("factors", message));
    }
    Ok(())
}
