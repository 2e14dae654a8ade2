//! Two-sided testing: the genes that go up or down between known groups of samples.

mod compute;
mod genes;
mod options;
mod plan;
mod present;

use super::entry::Analysis;
use super::needs::Needs;
use super::output::Output;
use super::plan::{Context, Findings, Plan};
use crate::control::Control;
use crate::error::Result;
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::two_sided::Permutations;
use crate::options::Declared;
use compute::Tested;
use options::TestOptions;
use plan::TestPlan;

pub const ANALYSIS: Analysis = Analysis::new::<TestPlan>(
    "two-sided-test",
    "Two-sided Test",
    "Which genes go up or down between known groups of samples?",
);

impl Plan for TestPlan {
    type Options = TestOptions;
    type Computed = Tested;
    const UNITS: &[UnitKind] = &[unit_kind::<Permutations>()];

    fn declare() -> Declared<TestOptions> {
        TestOptions::declare()
    }

    fn new(matrix: &StoredMatrix, options: TestOptions) -> Result<Self> {
        Self::of(matrix, options)
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn compute(&self, context: &Context) -> Result<Tested> {
        compute::compute(self, context)
    }

    fn options_used(&self, tested: &Tested) -> TestOptions {
        TestOptions {
            input: Some(self.input),
            control: Some(self.known.names()[self.control].clone()),
            procedure: self.procedure,
            rank: Some(tested.rank),
            ..self.options.clone()
        }
    }

    fn present(&self, tested: &Tested, output: &mut Output, _: &Control) -> Result<Findings> {
        present::write(self, tested, output)
    }
}
