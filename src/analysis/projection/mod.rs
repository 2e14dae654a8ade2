//! Projection: H for new samples, with the W and the preprocessing of a finished fit.

mod batches;
mod join;
mod platform;
mod predictions;
mod present;
mod trust;

use super::common::batches::read_batches;
use super::common::nmf_model::Model;
use super::common::sheet::{Sheet, SheetOptions, TO_COMPARE};
use super::common::survival::{SurvivalOptions, add_survival};
use super::common::values::refuse_all_but_counts;
use super::listing::{Example, FileNotes, GroupWord, ModelKind, Question};
use super::methods::NMF;
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Dense, StoredMatrix};
use crate::method::nmf::MOST_JUDGED;
use crate::options::{Declared, InputFile, choice, integer, model, number, options, text};
use batches::Batches;
use join::Join;
use platform::{Cohort, PLATFORMS, Platform};
use present::Projected;
use trust::FitCheck;

options! {
    pub struct ProjectionOptions() {
        /// The fit to project onto. It is required.
        basis: Option<InputFile> = model("basis"),
        /// Which of that result's ranks; by default the recommended or only one.
        basis_rank: Option<usize> = integer("basisRank", 1, 500),
        /// Whether the new samples were measured as the basis's were. With other, each gene's shift
        /// is taken out. By default that is done if 8 samples or more show such a shift.
        platform: Platform = choice("platform", &PLATFORMS).or(Platform::Auto),
        classes: SheetOptions = SheetOptions::declare(TO_COMPARE),
        survival: SurvivalOptions = SurvivalOptions::declare(),
        /// The most iterations for one sample.
        max_iterations: usize = integer("maxIterations", 1, 10_000_000).or(2000).rare(),
        /// A sample is done once 10 iterations lower its objective by at most this share.
        tolerance: f64 = number("tolerance", 0.0, 1.0).or(1e-6).rare(),
        /// For programs that were fitted with `batchColumn`: the column of the new cells' batches. By
        /// default it has the same heading, and without one the new cells are one batch.
        batch_column: Option<String> = text("batchColumn").rare(),
    }
}

pub struct ProjectionPlan {
    matrix: StoredMatrix,
    options: ProjectionOptions,
    model: Model,
    join: Join,
    sheet: Sheet,
    batches: Option<Vec<usize>>,
}

impl Plan for ProjectionPlan {
    type Options = ProjectionOptions;
    type Computed = Projected;
    const NAME: &str = "projection";
    const TITLE: &str = "Projection";
    const ABOUT: &str = "How much of each factor of an earlier fit do new samples hold, and which \
                         class is each in?";
    const CAUTION: &str = "\
        Every sample gets a class, even one of a kind that the basis never saw. So check \
        that a sample fits, and that its margin over the next class is not small.";
    const KEY_FIGURES: &[&str] = &["h-heatmap"];
    const MAIN_TABLES: &[&str] = &["clusters.tsv"];
    const QUESTION: Question = Question::Groups;
    const GROUP_WORD: GroupWord = GroupWord { factor: "factor", ..GroupWord::CLASS };
    const EXAMPLE: Example = Example {
        matrix: "golub.tsv",
        options: "classes=golub-classes.tsv basis=sample-classification",
    };
    const FILES: FileNotes = &[
        ("predictions.tsv", "For each known class, how many of its samples were given it."),
        ("reproduction.tsv", "Whether each class differs from the rest as it did in the basis."),
    ];
    const READS_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<ProjectionOptions> = ProjectionOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Batches>()];

    fn new(matrix: &StoredMatrix, options: ProjectionOptions) -> Result<(Self, Needs)> {
        let Some(basis) = &options.basis else {
            let message = "projection needs `basis`: the fit to project onto";
            return Err(Error::bad_option("basis", message));
        };
        if matrix.description().nonzero == 0 {
            return Err(Error::unsuitable("every value is zero, so there is nothing to place"));
        }
        let mut model = basis.read(|source| Model::read(source))?;
        let rank = model.rank();
        if model.are_programs {
            refuse_all_but_counts(
                matrix,
                true,
                "programs take raw counts, which in an h5ad file `layer` picks",
            )?;
        }
        if let Some(asked) = options.basis_rank.filter(|&asked| asked != rank) {
            let message =
                format!("`basisRank` is {asked}, but `basis` has rank {rank}; leave it out");
            return Err(Error::bad_option("basisRank", message));
        }
        let join = Join::of(&model.preprocessing, matrix, rank)?;
        options.platform.check(&model, join.samples.len())?;
        model.preprocessing.transpose = join.transpose;
        let mut sheet = Sheet::read(&options.classes, matrix, &join.samples)?;
        add_survival(&mut sheet, &options.survival, &join.samples)?;
        let batches = match (&options.batch_column, model.preprocessing.batch_heading()) {
            (Some(heading), Some(_)) => Some(read_batches(&sheet, heading, &join.samples)?),
            (None, Some(heading)) if sheet.has(heading) => {
                Some(read_batches(&sheet, heading, &join.samples)?)
            }
            (None, _) => None,
            (Some(_), None) => {
                let message = "`batchColumn` needs a basis of Gene Programs that was fitted with it; leave it out";
                return Err(Error::bad_option("batchColumn", message));
            }
        };
        let batches = batches.map(|column| column.groups().members.into_iter().flatten().collect());
        let bytes = 24 * ((model.w.len() + join.samples.len()) * (rank + 10)) as u64
            + 4 * (model.gene_spreads().len() * join.samples.len().min(MOST_JUDGED)) as u64;
        let seconds = 2e-8 * (model.w.len() * join.samples.len() * rank) as f64;
        let needs = Needs { bytes, seconds, ..Needs::default() };
        Ok((Self { matrix: matrix.clone(), options, model, join, sheet, batches }, needs))
    }

    fn outline(&self) -> String {
        format!(
            "It places {} on {}.",
            counted(self.join.samples.len(), "sample"),
            counted(self.model.rank(), "factor")
        )
    }

    fn compute(&self, context: &Context) -> Result<Projected> {
        let Self { model, options, .. } = self;
        let new = model.preprocessing.repeat(
            &self.matrix,
            &self.join.rows,
            self.batches.clone(),
            context.scratch(),
        )?;
        let basis = model.basis(options.tolerance, options.max_iterations);
        let mut cohort = Cohort::of(&new, options.platform, model, &basis, context.scratch())?;
        let prepared = new.prepared(cohort.genes_by_samples.clone());
        let fits = Batches::project(basis.clone(), &cohort.samples_by_genes, context)?;
        let weight = |j: usize, a: usize| fits[j].as_ref().map_or(0.0, |fit| fit.weights[a] as f32);
        let h = Dense::from_fn(fits.len(), model.rank(), weight);
        if let Some(known) = &self.sheet.repeated(fits.len() / self.join.samples.len()).classes {
            cohort.contradicted = predictions::contradicted(known, model, &h.leading_columns());
        }
        let trust = FitCheck::of(model, &basis, &prepared.matrix, &h)?;
        Ok(Projected { prepared, cohort, fits, h, trust })
    }

    fn options_used(&self, _: &Projected) -> ProjectionOptions {
        ProjectionOptions { basis_rank: Some(self.model.rank()), ..self.options.clone() }
    }

    fn methods(&self, projected: &Projected, _: &str) -> String {
        format!(
            "The values were brought to the scale of an earlier cohort, and prepared with the steps and settings that it had. {} The samples were projected onto the factors of that cohort's {NMF} of rank {} (Tamayo et al. \
             2007), by the {} of its genes that they had, and each was assigned to its largest factor.",
            projected.cohort.methods(),
            self.model.rank(),
            self.join.rows.iter().flatten().count(),
        )
    }

    fn present(&self, projected: &Projected, output: &mut Output) -> Result<Findings> {
        let missing = self.matrix.description().missing;
        projected.present(&self.model, &self.join, &self.sheet, missing, output)
    }
}
