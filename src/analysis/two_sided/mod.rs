//! Two-sided testing: the genes that go up or down between known groups of samples.

mod compute;
mod figures;
mod genes;
mod methods;
mod model;
mod options;
mod overlooked;
mod plan;
mod present;
mod replicates;

use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::{Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::two_sided::Permutations;
use crate::options::Declared;
use compute::Tested;
use options::TestOptions;
pub use plan::TestPlan;

impl Plan for TestPlan {
    type Options = TestOptions;
    type Computed = Tested;
    const NAME: &str = "two-sided-test";
    const TITLE: &str = "Two-sided Test";
    const ABOUT: &str = "Which genes go up or down between known groups of samples?";
    const CAUTION: &str = "\
        A gene that is not significant may still differ, above all with few samples. A batch \
        that coincides with the groups cannot be told from them.";
    const KEY_FIGURES: &[&str] = &["volcano"];
    const MAIN_TABLES: &[&str] = &["genes.tsv"];
    const QUESTION: Question = Question::Genes;
    const EXAMPLE: Example = Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv" };
    const FILES: FileNotes = &[
        ("genes.tsv", "Every gene's change, p-value and cluster."),
        ("procedure.tsv", "What the test guarantees about false genes."),
        ("size-factors.tsv", "Each sample's depth, relative to the others."),
        ("w-down.tsv", "How low each gene is in each factor."),
        ("w-up.tsv", "How high each gene is in each factor."),
    ];
    const DECLARE: fn() -> Declared<TestOptions> = TestOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Permutations>()];

    fn new(matrix: &StoredMatrix, options: TestOptions) -> Result<(Self, Needs)> {
        Self::of(matrix, options)
    }

    fn outline(&self) -> String {
        format!("It tests each gene across {}.", counted(self.known.names().len(), "group"))
    }

    fn compute(&self, context: &Context) -> Result<Tested> {
        compute::compute(self, context)
    }

    fn options_used(&self, tested: &Tested) -> TestOptions {
        TestOptions {
            input: Some(tested.input),
            control: Some(self.known.names()[self.model.design.control].clone()),
            moderate: Some(self.is_moderated),
            eta: Some(self.eta),
            procedure: self.procedure,
            rank: Some(tested.rank),
            replicate_column: self
                .replicates
                .as_ref()
                .map(|found| found.heading.clone())
                .or(self.options.replicate_column.clone()),
            ..self.options.clone()
        }
    }

    fn methods(&self, tested: &Tested, steps: &str) -> String {
        methods::describe(self, tested, steps)
    }

    fn present(&self, tested: &Tested, output: &mut Output) -> Result<Findings> {
        present::write(self, tested, output)
    }
}
