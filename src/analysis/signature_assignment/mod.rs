//! Signature Assignment: which of a catalogue's signatures each sample has.

use super::common::mutations::{
    Assigned, Assigner, AssignerOptions, Assignments, Counts, GROUPS_HELP,
};
use super::common::sheet::{Sheet, SheetOptions};
use super::fact::Fact;
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::listed;
use super::summary::Group;
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::options::{Declared, InputFile, file, options};

/// The answer names this many signatures, so that it stays short.
const MOST_NAMED: usize = 5;

options! {
    pub struct AssignmentOptions() {
        /// The known signatures, such as COSMIC's: a row for each channel and a column for each
        /// signature. It is required.
        catalogue: Option<InputFile> = file("catalogue"),
        assigner: AssignerOptions = AssignerOptions::declare(),
        sheet: SheetOptions = SheetOptions::declare(GROUPS_HELP),
    }
}

pub struct AssignmentPlan {
    counts: Counts,
    assigner: Assigner,
    sheet: Sheet,
    options: AssignmentOptions,
}

impl Plan for AssignmentPlan {
    type Options = AssignmentOptions;
    type Computed = Assigned;
    const NAME: &str = "signature-assignment";
    const TITLE: &str = "Signature Assignment";
    const ABOUT: &str = "Which of a catalogue's mutational signatures does each tumour have, and how many of its mutations does each explain?";
    const NOUNS: [&str; 2] = ["channel", "sample"];
    const CAUTION: &str = "\
        Rely on the samples whose fit is good. Flat signatures that look alike are easily \
        mistaken for each other, above all in a sample with few mutations.";
    const KEY_FIGURES: &[&str] = &["exposures"];
    const MAIN_TABLES: &[&str] = &["exposures.tsv", "h.tsv"];
    const QUESTION: Question = Question::Mutations;
    const EXAMPLE: Example =
        Example { matrix: "mutations.tsv", options: "catalogue=catalogue.tsv" };
    const FILES: FileNotes = &[
        ("exposures.tsv", "Each sample's mutations by signature, with 95% intervals."),
        ("h.tsv", "The exposures: each signature's mutations in each sample."),
        ("samples.tsv", "Each sample's signatures, and how well they fit."),
    ];
    const DECLARE: fn() -> Declared<AssignmentOptions> = AssignmentOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Assignments>()];

    fn new(matrix: &StoredMatrix, options: AssignmentOptions) -> Result<(Self, Needs)> {
        let Some(file) = &options.catalogue else {
            let message = "signature assignment needs `catalogue`: a table of known signatures, such as COSMIC's";
            return Err(Error::bad_option("catalogue", message));
        };
        Counts::check(matrix)?;
        let mut counts = Counts::read(matrix)?;
        let assigner = Assigner::read(file, &options.assigner, &mut counts)?;
        let sheet = Sheet::read(&options.sheet, matrix, &counts.columns)?;
        let needs = assigner.needs(&counts);
        Ok((Self { counts, assigner, sheet, options }, needs))
    }

    fn outline(&self) -> String {
        let samples = counted(self.counts.columns.len(), "sample");
        format!(
            "It chooses among {} for each of {samples}.",
            counted(self.assigner.catalogue.names.len(), "signature")
        )
    }

    fn compute(&self, context: &Context) -> Result<Assigned> {
        let fitted = self.assigner.fit(&self.counts, context.control)?;
        let names = self.assigner.catalogue.names.clone();
        self.assigner.assign(fitted, names, context, &context.control.part(0.1, 0.95))
    }

    fn options_used(&self, _: &Assigned) -> AssignmentOptions {
        self.options.clone()
    }

    fn methods(&self, _: &Assigned, steps: &str) -> String {
        format!("{steps}{}", self.assigner.methods())
    }

    fn present(&self, assigned: &Assigned, output: &mut Output) -> Result<Findings> {
        let (Self { counts, assigner, sheet, .. }, exposures) = (self, &assigned.exposures);
        sheet.report_unmatched(&counts.columns, output)?;
        exposures.report_scarce(counts, output)?;
        let poor = exposures.poor(counts);
        output.warn_of("sample", &poor, |count, names| {
            format!(
                "The catalogue fits {count} poorly: {names}. Such a sample may hold a signature that \
                 the catalogue lacks, or an artefact, so do not trust the signatures that it was given."
            )
        });
        output.report.heading("The samples");
        assigner.write(assigned, "", (counts, sheet), output)?;

        let groups = groups(assigned, counts);
        let named = groups.iter().take(MOST_NAMED).map(|group| {
            let share = 100.0 * group.score.unwrap_or(0.0);
            format!("{} ({share:.0}%, in {})", group.name, counted(group.sample_count, "sample"))
        });
        let doubt = match poor.len() {
            0 => String::new(),
            count => format!(
                " The catalogue fits {} poorly; see the warnings.",
                counted(count, "sample")
            ),
        };
        let (found, all) = (groups.len(), assigned.names.len());
        output
            .facts
            .extend([Fact::count("catalogueSignatures", all), Fact::count("poorFits", poor.len())]);
        let most = if found > 0 {
            format!(" Most mutations come from {}.", listed(named))
        } else {
            String::new()
        };
        let answer =
            format!("Found {found} of the catalogue's {}.{most}{doubt}", counted(all, "signature"));
        Ok(Findings {
            answer,
            groups,
            preprocessing: counts.preprocessing.clone(),
            ..Findings::default()
        })
    }
}

/// Gives the signatures that some sample has, by falling mutations.
fn groups(Assigned { names, exposures, .. }: &Assigned, counts: &Counts) -> Vec<Group> {
    let h = exposures.mutations(names.len());
    let totals = h.column_sums();
    let group = |a: usize| {
        let share = totals[a] / totals.iter().sum::<f64>();
        exposures.group(a, &names[a], counts).scored("shareOfMutations", Some(share))
    };
    h.columns_by_falling_sum().into_iter().filter(|&a| totals[a] > 0.0).map(group).collect()
}
