//! What is settled of a search for motifs before the values are read.

use std::collections::BTreeSet;

use super::options::XmotifOptions;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::plan::Needs;
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, some_of};
use crate::format::motifs::MotifFile;
use crate::matrix::{Lookup, Names, StoredMatrix};
use crate::method::xmotif::{MAX_SAMPLES, MotifSource};
use crate::stats::members_of;

pub struct XmotifPlan {
    pub matrix: StoredMatrix,
    /// The options, with the defaults that depend on there being classes.
    pub options: XmotifOptions,
    pub names: Names,
    pub sheet: Sheet,
    pub classes: Option<Vec<usize>>,
    pub source: MotifSource,
    pub batches: Vec<Batch>,
}

/// Further samples to classify.
pub struct Batch {
    pub matrix: StoredMatrix,
    pub samples: Vec<String>,
    /// Each training gene's row in this batch, if it has one.
    pub rows: Vec<Option<usize>>,
}

impl XmotifPlan {
    pub fn of(matrix: &StoredMatrix, mut options: XmotifOptions) -> Result<(Self, Needs)> {
        let samples = matrix.columns();
        if samples > MAX_SAMPLES {
            let message = format!(
                "the matrix has {samples} samples, past xMotif's limit of {MAX_SAMPLES}; give it a \
                 subset"
            );
            return Err(Error::past_limit(message));
        }
        let names = matrix.names()?;
        let mut sheet = Sheet::read(&options.classes, matrix, &names.samples)?;
        // Classes change which motifs are found, so those of obs count only when they are named.
        let mut classes = None;
        if sheet.is_asked_for() {
            classes = Some(
                sheet.full_classes(&names.samples)?.members().iter().flatten().copied().collect(),
            );
        } else {
            sheet.demote_classes();
        }
        let class_names = sheet.classes.as_ref().map_or(&[][..], |known| known.names());
        check_classifier(&options, class_names.len())?;
        let source = match &options.motifs {
            Some(file) => {
                MotifSource::Given(file.read(|source| MotifFile::read(source)?.joined(&names))?)
            }
            None => {
                let settings = options.settings(samples, classes.as_deref())?;
                refuse_lone_samples(classes.as_deref().unwrap_or_default(), class_names)?;
                options.search.seeding = Some(settings.seeding);
                options.search.expansion = Some((settings.expansion, settings.within_class));
                MotifSource::Search(settings)
            }
        };
        let batches = options.predict.iter().map(|matrix| Batch::of(matrix, &names));
        let batches = batches.collect::<Result<_>>()?;
        let needs = needs(matrix, &options)?;
        let matrix = matrix.clone();
        Ok((Self { matrix, options, names, sheet, classes, source, batches }, needs))
    }

    pub fn class_names(&self) -> &[String] {
        self.sheet.classes.as_ref().map_or(&[], |known| known.names())
    }
}

impl Batch {
    fn of(matrix: &StoredMatrix, training: &Names) -> Result<Self> {
        let Names { genes, samples } = matrix.names()?;
        let found = Lookup::new(genes.iter().map(String::as_str)).join(&training.genes);
        let rows: Vec<Option<usize>> = found.into_iter().map(|found| found.place()).collect();
        if rows.iter().all(Option::is_none) {
            let message = format!(
                "`predict` has no single row for any of the matrix's genes: it has {}; give both \
                 the same names, each once",
                some_of(&genes)
            );
            return Err(Error::unsuitable(message).for_option("predict"));
        }
        Ok(Self { matrix: matrix.clone(), samples, rows })
    }
}

fn check_classifier(options: &XmotifOptions, classes: usize) -> Result<()> {
    let uses = [("leaveOneOut", options.leave_one_out), ("predict", !options.predict.is_empty())];
    for (name, is_asked) in uses {
        if is_asked && classes < 2 {
            let message = format!(
                "`{name}` uses the classifier, which needs `classes` with at least two classes"
            );
            return Err(Error::bad_option(name, message));
        }
    }
    Ok(())
}

fn refuse_lone_samples(classes: &[usize], names: &[String]) -> Result<()> {
    let members = members_of(classes);
    let lone = names_where(names, |class| members.get(class).map(Vec::len) == Some(1));
    if lone.is_empty() {
        return Ok(());
    }
    let message = format!(
        "`classes` has one sample alone in {}; merge such a class with another, or remove its \
         sample",
        some_of(lone)
    );
    Err(Error::unsuitable(message).for_option("classes"))
}

fn needs(matrix: &StoredMatrix, options: &XmotifOptions) -> Result<Needs> {
    let (genes, samples) = (matrix.rows(), matrix.columns());
    let batch_cells = options.predict.iter().map(|batch| batch.rows() * batch.columns());
    // The values are held as they are, and as logarithms.
    let values = 8 * (genes * samples + batch_cells.max().unwrap_or(0));
    // Genes with the same number of values share their tables.
    let kinds = BTreeSet::from_iter(matrix.row_stats()?.iter().map(|row| row.observed)).len();
    let tables = 16 * genes * samples + 4 * samples * samples * (kinds + 1) + 40_000 * kinds;
    // The estimate assumes that one try in ten gives a motif of one gene in twenty.
    let search = tables + options.tries * (genes / 4 + 8 * samples);
    let searches = if options.leave_one_out { samples + 1 } else { 1 };
    Ok(Needs {
        bytes: options.check_pages()? + (values + search) as u64,
        bytes_per_thread: if options.leave_one_out { search as u64 } else { 0 },
        seconds: 3e-9 * (searches * options.tries * genes * samples) as f64,
        ..Needs::default()
    })
}
