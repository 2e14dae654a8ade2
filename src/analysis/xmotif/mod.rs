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
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::executor::{UnitKind, unit_kind};
use crate::format::motifs::{MotifFile, write_motifs};
use crate::matrix::StoredMatrix;
use crate::method::xmotif::{Folds, Tries};
use crate::options::{Arguments, Declared};
use compute::Found;
use options::XmotifOptions;
pub use options::{leave_one_out_option, predict_option};
use pages::Pages;
pub use plan::XmotifPlan;

impl Plan for XmotifPlan {
    type Options = XmotifOptions;
    type Computed = Found;
    const NAME: &str = "xmotif";
    const TITLE: &str = "xMotif";
    const ABOUT: &str = "In which samples do some genes stay within narrow intervals, and do those \
                         tell the classes apart?";
    const CAUTION: &str = "\
        A search finds some motifs even in noise. With known classes, judge them by the \
        accuracy on samples that were left out.";
    const KEY_FIGURES: &[&str] = &["motif1"];
    const MAIN_TABLES: &[&str] = &["predictions/1.tsv", "scores.tsv"];
    const QUESTION: Question = Question::Groups;
    const EXAMPLE: Example =
        Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv leaveOneOut=true" };
    const FILES: FileNotes = &[
        ("centroids.tsv", "The classifier: each gene's weight, and its mean in each class."),
        ("intervals.tsv", "Each motif's genes, with the ranges that they keep to."),
        ("leave-one-out.tsv", "Each sample's class, as predicted from the other samples."),
        ("motifs.tsv", "Each motif's genes and samples."),
        ("pages/", "A page on the motifs' genes and terms."),
        ("predictions/", "The predicted class of each new sample."),
        ("scores.tsv", "Each motif's class, size and score."),
        ("self-validation.tsv", "Each training sample's true and predicted class."),
    ];
    const DECLARE: fn() -> Declared<XmotifOptions> = XmotifOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Tries>(), unit_kind::<Folds>()];

    fn new(matrix: &StoredMatrix, options: XmotifOptions) -> Result<(Self, Needs)> {
        Self::of(matrix, options)
    }

    fn outline(&self) -> String {
        let folds = if self.options.leave_one_out { ", and again without each sample" } else { "" };
        format!("It makes up to {} tries at a motif{folds}.", self.options.tries)
    }

    fn compute(&self, context: &Context) -> Result<Found> {
        compute::compute(self, context)
    }

    fn options_used(&self, _: &Found) -> XmotifOptions {
        self.options.clone()
    }

    fn methods(&self, found: &Found, steps: &str) -> String {
        let options = &self.options;
        let motifs = match options.motifs { Some(_) => "The conserved gene expression motifs (Murali and Kasif 2003) were those of an earlier search.".to_owned(),
 None => format!("We sought conserved gene expression motifs (Murali and Kasif 2003) in up to {} tries, keeping those of at least {} genes and {} samples, with each gene's p at most {} after Bonferroni's correction.", options.tries, options.search.min_genes, options.search.min_samples, options.search.threshold) };
        let classifier = match &found.classified {
            None => "",
            Some(_) if options.leave_one_out => {
                "The motifs' genes gave a nearest-centroid classifier, which was validated by leaving out each sample in turn."
            }
            Some(_) => "The motifs' genes gave a nearest-centroid classifier.",
        };
        format!("{steps}{motifs} {classifier}")
    }

    fn present(&self, found: &Found, output: &mut Output) -> Result<Findings> {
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
    let mut output = Output::new(folder, Vec::new(), Control::default());
    output.keeps_folder = false;
    write_motifs(&motifs, &names, &output.path("motifs.tsv")?)?;
    if let Some(pages) = Pages::read(&options, &names, &[], Background::AllAnnotated)? {
        pages.report_unmatched(&mut output)?;
        pages.write(&motifs, &[], &[], &mut output)?;
        output.warn(
            "With no matrix, the universe is every annotated gene, which makes terms look more \
             enriched than they are.",
        );
    }
    Ok(output.warnings)
}
