//! The analyses and their registry: a matrix and options in, a result folder out.
//!
//! A new analysis is one folder and one line in [`ANALYSES`]. The command line, the WSDL and the
//! reference page follow from that line.

mod factorise;
mod output;
mod sample_classification;
mod summary;

use std::path::Path;

pub use factorise::{MAX_CONSENSUS_SAMPLES, MAX_TOTAL_RUNS};
pub use summary::{RankSummary, Ranks, SampleClass, Summary};

use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::StoredMatrix;
use crate::options::{Declaration, Given, Options};
use output::Output;

pub const ANALYSES: &[Analysis] = &[sample_classification::ANALYSIS];

pub struct Analysis {
    /// As on the command line; its SOAP element is the same in camelCase.
    pub name: &'static str,
    pub title: &'static str,
    /// The question it answers, in a sentence.
    pub about: &'static str,
    options: fn() -> Vec<Declaration>,
    /// Refuses what can be refused without reading the values, so it answers at once.
    check: fn(&Inputs, &Options) -> Result<()>,
    run: fn(&mut Work) -> Result<Findings>,
}

pub struct Inputs {
    pub matrix: StoredMatrix,
}

/// An analysis under way.
struct Work<'a> {
    inputs: &'a Inputs,
    /// The analysis adds the values that it chooses.
    options: Options,
    comm: &'a dyn Comm,
    control: &'a Control,
    output: Output,
}

struct Findings {
    answer: String,
    ranks: Option<Ranks>,
}

impl Analysis {
    pub fn named(name: &str) -> Option<&'static Analysis> {
        ANALYSES.iter().find(|analysis| analysis.name == name)
    }

    pub fn element_name(&self) -> String {
        heck::AsLowerCamelCase(self.name).to_string()
    }

    pub fn declarations(&self) -> Vec<Declaration> {
        let mut declarations = (self.options)();
        declarations.push(Declaration::integer(
            "seed",
            0,
            u32::MAX.into(),
            "Decides every random choice: the same seed gives the same tables. By default one is \
             drawn, and recorded with the results.",
        ));
        declarations
    }

    /// Checks a user's options by themselves, and draws a seed if there is none.
    pub fn parse(&self, given: &Given) -> Result<Options> {
        let mut options = Options::parse(&self.declarations(), given)?;
        if options.get::<usize>("seed").is_none() {
            options.set("seed", rand::random_range(0..1usize << 31));
        }
        Ok(options)
    }

    pub fn check(&self, inputs: &Inputs, options: &Options) -> Result<()> {
        (self.check)(inputs, options)
    }

    /// Fills `folder`, which exists and is empty, on the current rayon pool.
    pub fn execute(
        &self,
        inputs: &Inputs,
        options: Options,
        folder: &Path,
        comm: &dyn Comm,
        control: &Control,
    ) -> Result<Summary> {
        self.check(inputs, &options)?;
        let input = inputs.matrix.description();
        let output = Output::new(folder, input.warnings.clone());
        let mut work = Work { inputs, options, comm, control, output };
        let Findings { answer, ranks } = (self.run)(&mut work)?;
        let summary = Summary {
            analysis: self.name.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            answer,
            input: input.into(),
            options: work.options,
            warnings: std::mem::take(&mut work.output.warnings),
            ranks,
        };
        work.output.finish(self.title, &summary)?;
        Ok(summary)
    }
}
