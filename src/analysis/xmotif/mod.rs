//! xMotif: samples in which some genes stay within narrow intervals, and the classifier that such
//! motifs make.

mod compute;
mod options;
mod pages;
mod plan;
mod predictions;
mod present;

use std::path::Path;

use super::common::enrichment::Background;
use super::entry::Analysis;
use super::needs::Needs;
use super::output::Output;
use super::plan::{Context, Findings, Plan};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::executor::{UnitKind, unit_kind};
use crate::format::motifs::{MotifFile, write_motifs};
use crate::matrix::StoredMatrix;
use crate::method::xmotif::{Folds, Tries};
use crate::options::{Arguments, Declared};
use compute::Found;
use options::XmotifOptions;
use pages::Pages;
use plan::XmotifPlan;

pub const ANALYSIS: Analysis = Analysis::new::<XmotifPlan>(
    "xmotif",
    "xMotif",
    "In which samples do some genes stay within narrow intervals, and do those tell the classes apart?",
);

impl Plan for XmotifPlan {
    type Options = XmotifOptions;
    type Computed = Found;
    const UNITS: &[UnitKind] = &[unit_kind::<Tries>(), unit_kind::<Folds>()];

    fn declare() -> Declared<XmotifOptions> {
        XmotifOptions::declare()
    }

    fn new(matrix: &StoredMatrix, options: XmotifOptions) -> Result<Self> {
        Self::of(matrix, options)
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn compute(&self, context: &Context) -> Result<Found> {
        compute::compute(self, context)
    }

    fn options_used(&self, _: &Found) -> XmotifOptions {
        self.options.clone()
    }

    fn present(&self, found: &Found, output: &mut Output, _: &Control) -> Result<Findings> {
        present::write(self, found, output)
    }
}

/// Writes the motifs of a file again, and their pages, with no matrix. Gives the warnings.
pub fn motifs_without_matrix(arguments: &Arguments, folder: &Path) -> Result<Vec<String>> {
    let options = XmotifOptions::declare().read(arguments);
    options.check_pages()?;
    let Some(file) = &options.motifs else {
        return Err(Error::bad_option("motifs", "without a matrix, `motifs` is needed"));
    };
    let MotifFile { motifs, names } = file.read(|source| MotifFile::read(source))?;
    let mut output = Output::new(folder, Vec::new());
    write_motifs(&motifs, &names, &output.path("motifs.tsv")?)?;
    if let Some(pages) =
        Pages::read(&options, &names, Background::AllAnnotated, &Control::default())?
    {
        pages.report_unmatched(&mut output)?;
        pages.write(&motifs, &[], &[], &mut output)?;
        let warning = "With no matrix, the universe is every annotated gene, which makes terms look \
                       more enriched than they are.";
        output.warnings.push(warning.to_owned());
    }
    Ok(output.warnings)
}
