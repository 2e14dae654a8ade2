//! Group Factor Analysis: which patterns several views share, and what their missing values are.

mod answer;
mod batch;
mod cells;
mod chains;
mod checks;
mod components;
mod figures;
mod fit;
mod links;
mod lookup;
mod methods;
mod model;
mod naming;
mod options;
mod present;
mod scales;
mod size;
mod terms;
mod views;

use super::common::sheet::Sheet;
use super::common::survival::add_survival;
use super::listing::{Example, FileNotes, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::gfa::GfaSettings;
use crate::options::Declared;
use batch::Placed;
use chains::Chains;
use fit::{Sampled, Views};
use model::Model;
use options::GfaOptions;
use views::Joined;

pub struct GfaPlan {
    options: GfaOptions,
    modes: Vec<Joined>,
    settings: GfaSettings,
    sheet: Sheet,
    /// If the matrices are a new batch, the model that predicts them.
    basis: Option<Model<'static>>,
}

pub enum Computed {
    Fit(Box<Sampled>),
    Batch(Box<Placed>),
}

impl Plan for GfaPlan {
    type Options = GfaOptions;
    type Computed = Computed;
    const NAME: &str = "gfa";
    const TITLE: &str = "Group Factor Analysis";
    const ABOUT: &str = "Which patterns do several data sources over the same samples share, which \
                         are private, and what are the missing values?";
    const NOUNS: [&str; 2] = ["feature", "sample"];
    const CAUTION: &str = "\
        Rely on the robust components, which most chains found. A shared component can also \
        be a batch that all views have.";
    const KEY_FIGURES: &[&str] = &["figures/activity"];
    const MAIN_TABLES: &[&str] = &["scores.tsv"];
    const QUESTION: Question = Question::Shared;
    const EXAMPLE: Example = Example {
        matrix: "golub-odd-genes.tsv",
        options: "classes=golub-classes.tsv view=golub-even-genes.tsv",
    };
    const FILES: FileNotes = &[
        ("activity.tsv", "Which components are active in which views."),
        ("biclusters.tsv", "Each bicluster's genes and samples."),
        ("components.tsv", "Each component's views, strength and size."),
        ("diagnostics.json", "The check of whether the sampler settled."),
        ("explained.tsv", "The share of each view's variance that each component explains."),
        ("inclusion.tsv", "The share of each view's features that each component uses."),
        ("intervals/", "Each missing value's estimate and interval, in one view."),
        ("loadings.tsv", "How strongly each feature takes part in each component."),
        ("noise.tsv", "Each feature's noise."),
        ("predicted/", "One view, with its missing values filled in."),
        ("reconstruction/", "One view, as the fit gives it."),
        ("robust.tsv", "Which components of the chains match."),
        ("robust/", "A robust component, averaged over the chains."),
        ("scores.tsv", "Each sample's score on each component."),
        ("trace.tsv", "How the sampler moved from sweep to sweep."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Gfa);
    const READS_MODEL: Option<ModelKind> = Some(ModelKind::Gfa);
    const DECLARE: fn() -> Declared<GfaOptions> = GfaOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Chains>()];

    fn new(matrix: &StoredMatrix, mut options: GfaOptions) -> Result<(Self, Needs)> {
        let views: Vec<&StoredMatrix> = [matrix].into_iter().chain(&options.views).collect();
        let (modes, basis) = match &options.basis {
            Some(file) => {
                let (model, joined) = batch::join(file, &views, &options)?;
                options.sparse_scores = model.sparse_scores;
                options.normalisation = Some(model.normalisation);
                (vec![joined], Some(model))
            }
            None => (views::join(&views, &options.feature_views)?, None),
        };
        let settings = options.settings(&modes)?;
        let needs = match &basis {
            Some(model) => size::of_batch(&modes[0], model)?,
            None => size::of_fit(&modes, &settings, &options)?,
        };
        let needs = Needs {
            runs: options.chains(),
            bytes: needs.bytes + options.enrichment.check()?,
            ..needs
        };
        let mut sheet = Sheet::read(&options.classes, matrix, &modes[0].samples)?;
        add_survival(&mut sheet, &options.survival, &modes[0].samples)?;
        Ok((Self { options, modes, settings, sheet, basis }, needs))
    }

    fn outline(&self) -> String {
        if self.basis.is_some() {
            return format!(
                "It predicts {} from the model.",
                counted(self.modes[0].samples.len(), "new sample")
            );
        }
        let chains = counted(self.options.chains(), "chain");
        let (sweeps, components) = (self.settings.schedule.sweeps, self.settings.components[0]);
        format!("It samples {chains} of {sweeps} sweeps, starting from {components} components.")
    }

    fn further_genes(&self) -> &[StoredMatrix] {
        &self.options.views
    }

    fn compute(&self, context: &Context) -> Result<Computed> {
        context.control.report(0.0, "loading the views")?;
        let mut sides = views::load(&self.modes)?;
        let draw_bytes = context.executor.team.memory_each() / (self.options.chains() as u64 + 2);
        let settings = GfaSettings {
            seed: context.seed,
            isa: context.isa(),
            draw_bytes,
            ..self.settings.clone()
        };
        Ok(match &self.basis {
            Some(model) => Computed::Batch(Box::new(Placed::of(
                model,
                &self.modes[0],
                sides.remove(0),
                &settings,
                context,
            )?)),
            None => {
                let views = Views::of(&self.modes, sides, &self.options)?;
                Computed::Fit(Box::new(Sampled::of(views, settings, &self.options, context)?))
            }
        })
    }

    fn options_used(&self, computed: &Computed) -> GfaOptions {
        match computed {
            Computed::Fit(sampled) => {
                self.options.as_used(&sampled.settings, sampled.normalisation)
            }
            Computed::Batch(_) => self.options.clone(),
        }
    }

    fn methods(&self, computed: &Computed, steps: &str) -> String {
        match computed {
            Computed::Fit(sampled) => methods::of_fit(sampled, &self.options, steps),
            Computed::Batch(_) => methods::OF_BATCH.to_owned(),
        }
    }

    fn present(&self, computed: &Computed, output: &mut Output) -> Result<Findings> {
        for joined in &self.modes {
            joined.report(output)?;
        }
        let sheet = &self.sheet;
        sheet.report_unmatched(&self.modes[0].samples, output)?;
        match computed {
            Computed::Fit(sampled) => {
                let steps = sampled.views.scales.report(&self.modes[0], output)?;
                let mut findings = present::write(sampled, &self.options, sheet, output)?;
                findings.preprocessing.splice(1..1, steps);
                Ok(findings)
            }
            Computed::Batch(placed) => {
                let model = self.basis.as_ref().expect("a batch has a basis");
                placed.present(model, &self.modes[0], self.options.interval, sheet, output)
            }
        }
    }
}
