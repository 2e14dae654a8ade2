//! The three steps of every analysis: plan, compute, present.

use std::path::Path;

use super::listing::{Example, FileNotes, GroupWord, ModelKind, Question};
pub use super::needs::Needs;
use super::output::Output;
use super::summary::{Group, Ranks, SampleClass};
use crate::control::Control;
use crate::error::Result;
use crate::executor::{Executor, SharedMatrix, UnitKind};
use crate::kernel::Isa;
use crate::matrix::StoredMatrix;
use crate::options::Declared;
use crate::preprocess::Scratch;

pub const GENES_BY_SAMPLES: [&str; 2] = ["gene", "sample"];

/// An analysis whose options have been checked against its input.
pub trait Plan: Sized + 'static {
    type Options: 'static;
    type Computed;

    /// The name on the command line. The SOAP element is its camelCase form.
    const NAME: &str;
    const TITLE: &str;
    /// The question it answers, in a sentence.
    const ABOUT: &str;
    /// What a row and a column of its matrix are.
    const NOUNS: [&str; 2] = GENES_BY_SAMPLES;
    const GROUP_WORD: GroupWord = GroupWord::CLUSTER;
    /// What its answer does not show, and what to check. It opens the report with the answer.
    const CAUTION: &str;
    /// The stems of the figures that show the answer best. The first that is drawn is put beside it.
    const KEY_FIGURES: &[&str];
    /// The tables that hold the answer best, without their rank's folder. The first that is written counts.
    const MAIN_TABLES: &[&str];
    const QUESTION: Question;
    const EXAMPLE: Example;
    /// Describes the files that it alone writes, or that mean something else here.
    const FILES: FileNotes = &[];
    const WRITES_MODEL: Option<ModelKind> = None;
    const READS_MODEL: Option<ModelKind> = None;
    const DECLARE: fn() -> Declared<Self::Options>;
    /// Every kind of unit that `compute` gives the executor.
    const UNITS: &[UnitKind] = &[];

    /// Refuses what can be refused without reading the values, so it answers at once.
    fn new(matrix: &StoredMatrix, options: Self::Options) -> Result<(Self, Needs)>;

    /// What it will do, in a sentence.
    fn outline(&self) -> String;

    /// Gives the further matrices whose genes join those of the first.
    fn further_genes(&self) -> &[StoredMatrix] {
        &[]
    }

    /// Calls the methods. It writes no result.
    fn compute(&self, context: &Context) -> Result<Self::Computed>;

    /// Gives the options with the values that were chosen for the user.
    fn options_used(&self, computed: &Self::Computed) -> Self::Options;

    /// Says what was done, as a paper's methods do. `steps` retell the report's preprocessing.
    fn methods(&self, computed: &Self::Computed, steps: &str) -> String;

    /// Writes the tables, the figures and the report.
    fn present(&self, computed: &Self::Computed, output: &mut Output) -> Result<Findings>;
}

/// What an analysis computes with.
pub struct Context<'a> {
    pub seed: u64,
    pub executor: Executor<'a>,
    pub control: &'a Control,
    /// Temporary files go in this folder.
    pub folder: &'a Path,
    pub(super) instruction_set: Isa,
}

/// An analysis's part of the summary.
#[derive(Default)]
pub struct Findings {
    pub answer: String,
    /// How the work was shared, where there is more to say than among how many.
    pub sharing: Option<String>,
    pub preprocessing: Vec<String>,
    pub ranks: Option<Ranks>,
    pub groups: Vec<Group>,
    pub samples: Vec<SampleClass>,
}

impl<'a> Context<'a> {
    pub fn scratch(&self) -> Scratch<'a> {
        Scratch { folder: self.folder, control: self.control }
    }

    pub fn share(&self, matrix: &StoredMatrix) -> Result<SharedMatrix> {
        SharedMatrix::new(matrix, self.executor.team, self.folder)
    }

    /// Gives the instruction set that the job chose, which every process has.
    pub fn isa(&self) -> Isa {
        self.instruction_set
    }
}
