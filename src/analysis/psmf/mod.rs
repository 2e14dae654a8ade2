//! Probabilistic sparse matrix factorisation: which few of many factors make up each gene.

mod options;
mod present;

use super::common::enrichment::{Background, Enricher};
use super::common::values::{refuse_extreme, refuse_missing};
use super::entry::Analysis;
use super::needs::Needs;
use super::output::Output;
use super::plan::{Context, Findings, Plan};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::Names;
use crate::matrix::StoredMatrix;
use crate::method::psmf::{BATCH, CHUNK, Profiles, PsmfSettings, Restarts};
use crate::options::Declared;
use options::PsmfOptions;
use present::Factorised;

pub const ANALYSIS: Analysis = Analysis::new::<PsmfPlan>(
    "psmf",
    "Probabilistic Sparse Matrix Factorisation",
    "Which few of many factors make up each gene's profile, and how surely?",
);

struct PsmfPlan {
    matrix: StoredMatrix,
    options: PsmfOptions,
    factors: usize,
    settings: PsmfSettings,
    annotation_bytes: u64,
}

impl Plan for PsmfPlan {
    type Options = PsmfOptions;
    type Computed = Factorised;
    const UNITS: &[UnitKind] = &[unit_kind::<Restarts>()];

    fn declare() -> Declared<PsmfOptions> {
        PsmfOptions::declare()
    }

    fn new(matrix: &StoredMatrix, options: PsmfOptions) -> Result<Self> {
        let Some(factors) = options.factors else {
            let message = "PSMF needs `factors`: how many to find, such as 20";
            return Err(Error::bad_option("factors", message));
        };
        check_factors(factors, matrix.rows())?;
        let settings = options.settings(factors, matrix.columns())?;
        refuse_missing(matrix, "PSMF")?;
        if options.log2 {
            refuse_extreme(matrix, |value| value < 0.0, "is negative; leave out `log2`")?;
        }
        let annotation_bytes = options.enrichment.check()?;
        Ok(Self { matrix: matrix.clone(), options, factors, settings, annotation_bytes })
    }

    fn needs(&self) -> Needs {
        let (genes, samples) = (self.matrix.rows(), self.matrix.columns());
        let (factors, slots) = (self.factors, self.settings.prior.len());
        let of_fit = genes * (samples + slots * (factors + 20) + 40)
            + (BATCH + 6) * factors * (factors + samples);
        let of_chunk = CHUNK * (factors * (2 * slots + 6) + samples) + 4 * factors * factors;
        Needs {
            bytes: self.annotation_bytes + 8 * (genes * samples) as u64,
            bytes_per_thread: 8 * of_chunk as u64,
            bytes_per_run: 8 * of_fit as u64,
            runs: self.options.restarts,
            ..Needs::default()
        }
    }

    fn compute(&self, context: &Context) -> Result<Factorised> {
        let PsmfOptions { log2, centre, inference, init, restarts, .. } = self.options;
        let (profiles, kept) = Profiles::read(&self.matrix, log2, centre)?;
        check_factors(self.factors, profiles.genes)?;
        let mut names = self.matrix.names()?;
        let left_out = keep_genes(&mut names, &kept);
        let enricher = Enricher::read(
            &self.options.enrichment,
            &names.genes,
            Background::Rows,
            context.control,
        )?;

        let settings = self.settings.clone();
        let units = Restarts {
            profiles,
            factors: self.factors,
            inference,
            init,
            settings,
            seed: context.seed,
        };
        let finished =
            context.executor.run(&units, 0..restarts, &context.control.part(0.0, 0.97))?;
        let fit = finished.into_best().arranged();
        let clusters = fit.clusters(self.settings.prior.len());
        Ok(Factorised { profiles: units.profiles, names, left_out, enricher, fit, clusters })
    }

    fn options_used(&self, _: &Factorised) -> PsmfOptions {
        PsmfOptions {
            max_factors_per_gene: Some(self.settings.prior.len()),
            ..self.options.clone()
        }
    }

    fn present(
        &self,
        found: &Factorised,
        output: &mut Output,
        control: &Control,
    ) -> Result<Findings> {
        control.report(0.97, "writing the results")?;
        found.present(&self.options, output)
    }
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

/// Gives the others.
fn keep_genes(names: &mut Names, kept: &[usize]) -> Vec<String> {
    let mut others = Vec::new();
    for (row, gene) in std::mem::take(&mut names.genes).into_iter().enumerate() {
        if kept.binary_search(&row).is_ok() {
            names.genes.push(gene);
        } else {
            others.push(gene);
        }
    }
    others
}
