//! The analyses and their registry: a matrix and options in, a result folder out.
//!
//! A new analysis is one folder and one line in [`ANALYSES`]. The command line, the WSDL and the
//! reference page follow from that line.

mod biclustering;
mod consensus_fit;
mod consensus_nmf;
mod enrichment;
mod factorise;
mod gene_map;
mod gfa;
mod inputs;
mod needs;
mod output;
mod projection;
mod prose;
mod psmf;
mod sample_classification;
mod saved;
mod standard_nmf;
mod summary;
mod team;
mod two_sided;
mod values;
mod xmotif;

use std::path::Path;

pub use factorise::{MAX_CONSENSUS_SAMPLES, MAX_TOTAL_RUNS, locate_model};
pub use inputs::{FileOption, InputFile, Inputs, Wanted};
pub use needs::Needs;
pub use saved::Saved;
pub use standard_nmf::MAX_KEPT_VALUES;
pub use summary::{Group, RankSummary, Ranks, SampleClass, Sharing, Summary};
pub use team::Team;
pub use xmotif::motifs_without_matrix;

use crate::control::Control;
use crate::error::Result;
use crate::options::{Declaration, Given, Kind, Options};
use crate::preprocess::Bench;
use crate::report::Report;
use output::Output;

pub const ANALYSES: &[Analysis] = &[
    sample_classification::ANALYSIS,
    standard_nmf::ANALYSIS,
    biclustering::ANALYSIS,
    projection::ANALYSIS,
    consensus_nmf::ANALYSIS,
    two_sided::ANALYSIS,
    psmf::ANALYSIS,
    xmotif::ANALYSIS,
    enrichment::ANALYSIS,
    gfa::ANALYSIS,
];

pub struct Analysis {
    /// As on the command line; its SOAP element is the same in camelCase.
    pub name: &'static str,
    pub title: &'static str,
    /// The question it answers, in a sentence.
    pub about: &'static str,
    options: fn() -> Vec<Declaration>,
    /// Refuses what can be refused without reading the values, so it answers at once.
    check: fn(&Inputs, &Options) -> Result<Needs>,
    run: fn(&mut Work) -> Result<Findings>,
}

/// An analysis under way.
struct Work<'a> {
    inputs: &'a Inputs,
    /// The analysis adds the values that it chooses.
    options: Options,
    team: &'a Team<'a>,
    control: &'a Control,
    /// For files with no name.
    scratch: &'a Path,
    saved: Option<&'a Saved>,
    sharing: Option<Sharing>,
    output: Output,
}

/// An analysis's part of the [`Summary`].
#[derive(Default)]
struct Findings {
    answer: String,
    preprocessing: Vec<String>,
    ranks: Option<Ranks>,
    groups: Vec<Group>,
    samples: Vec<SampleClass>,
}

impl<'a> Work<'a> {
    fn bench(&self) -> Bench<'a> {
        Bench { folder: self.scratch, control: self.control }
    }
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
        ).rare());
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

    pub fn file_options(&self, options: &Options) -> Vec<FileOption> {
        let files = |Declaration { name, kind, .. }| {
            let wanted = match kind {
                Kind::File => Wanted::File,
                Kind::Model => Wanted::Model(options.get(&format!("{name}Rank"))),
                Kind::Matrices => Wanted::Matrix,
                _ => return Vec::new(),
            };
            let own = options.given().into_iter().filter(|(other, _)| other == name);
            own.map(|(_, given)| FileOption { name, given, wanted }).collect()
        };
        self.declarations().into_iter().flat_map(files).collect()
    }

    pub fn check(&self, inputs: &Inputs, options: &Options) -> Result<Needs> {
        let needs = (self.check)(inputs, options)?;
        let repeats = ["runs", "restarts", "chains"].iter().filter_map(|name| options.get(name));
        Ok(Needs { runs: repeats.fold(needs.runs, usize::max), ..needs })
    }

    /// Fills `folder`, which exists and is empty, on the current rayon pool.
    pub fn execute(
        &self,
        inputs: &Inputs,
        options: Options,
        (folder, saved): (&Path, Option<&Saved>),
        team: &Team,
        control: &Control,
    ) -> Result<(Summary, Report)> {
        let needs = self.check(inputs, &options)?;
        needs.check(team.processes(), rayon::current_num_threads(), team.memory_each())?;
        let input = inputs.matrix.description();
        let output = Output::new(folder, input.warnings.clone());
        let mut work =
            Work { inputs, options, team, control, scratch: folder, saved, sharing: None, output };
        let Findings { answer, preprocessing, ranks, groups, samples } = (self.run)(&mut work)?;
        let summary = Summary {
            analysis: self.name.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            answer,
            input: input.into(),
            options: work.options,
            warnings: std::mem::take(&mut work.output.warnings),
            sharing: work.sharing,
            preprocessing,
            ranks,
            groups,
            samples,
        };
        let report = work.output.finish(self.title, &summary)?;
        Ok((summary, report))
    }
}
