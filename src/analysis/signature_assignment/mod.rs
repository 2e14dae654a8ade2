//! Signature Assignment: which of a catalogue's signatures each sample has.

use super::common::mutations::{Assignments, Catalogue, Counts, Exposures, USUAL_PENALTY};
use super::listing::{Example, FileNotes, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::prose::{listed, rounded, shown};
use super::summary::Group;
use crate::error::{Error, Result, counted};
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::{Names, StoredMatrix};
use crate::options::{Declared, InputFile, file, integer, number, options};

/// The answer names this many signatures, so that it stays short.
const MOST_NAMED: usize = 5;

options! {
    pub struct AssignmentOptions() {
        /// The known signatures, such as COSMIC's: a row for each channel and a column for each
        /// signature. It is required.
        catalogue: Option<InputFile> = file("catalogue"),
        /// How much log-likelihood a signature must add to be given to a sample. More gives fewer.
        penalty: f64 = number("penalty", 0.0, 1000.0).or(USUAL_PENALTY).rare(),
        /// How often each sample's mutations are drawn anew, for the intervals. With 0 there are none.
        bootstraps: usize = integer("bootstraps", 0, 100_000).or(200).rare(),
    }
}

pub struct AssignmentPlan {
    counts: Counts,
    catalogue: Catalogue,
    options: AssignmentOptions,
}

impl Plan for AssignmentPlan {
    type Options = AssignmentOptions;
    type Computed = Exposures;
    const NAME: &str = "signature-assignment";
    const TITLE: &str = "Signature Assignment";
    const ABOUT: &str = "Which of a catalogue's mutational signatures does each tumour have, and how many of its mutations does each explain?";
    const NOUNS: [&str; 2] = ["channel", "sample"];
    const CAUTION: &str = "\
        Rely on the samples whose fit is good. Flat signatures that look alike are easily \
        mistaken for each other, above all in a sample with few mutations.";
    const KEY_FIGURES: &[&str] = &["exposures"];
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
        let catalogue = Catalogue::read(file, &mut counts)?;
        let (channels, samples, known) =
            (counts.channels.len(), counts.columns.len(), catalogue.names.len());
        let needs = Needs {
            bytes: (samples * (8 * channels + 12 * known + 600)) as u64,
            bytes_per_thread: (24 * known * (channels + known)) as u64,
            seconds: (samples * channels) as f64
                * (5e-9 * (known * known) as f64 + 1e-7 * options.bootstraps as f64),
            ..Needs::default()
        };
        Ok((Self { counts, catalogue, options }, needs))
    }

    fn outline(&self) -> String {
        let samples = counted(self.counts.columns.len(), "sample");
        format!(
            "It chooses among {} for each of {samples}.",
            counted(self.catalogue.names.len(), "signature")
        )
    }

    fn compute(&self, context: &Context) -> Result<Exposures> {
        let AssignmentOptions { penalty, bootstraps, .. } = self.options;
        let units = Assignments::new(
            &self.counts,
            &self.catalogue.signatures,
            penalty,
            bootstraps,
            context.seed,
        );
        units.run(context, &context.control.part(0.0, 0.95))
    }

    fn options_used(&self, _: &Exposures) -> AssignmentOptions {
        self.options.clone()
    }

    fn present(&self, exposures: &Exposures, output: &mut Output) -> Result<Findings> {
        let Self { counts, catalogue, .. } = self;
        catalogue.warn(output);
        exposures.report_scarce(counts, output)?;
        let poor = exposures.poor(counts);
        output.warn_of("sample", &poor, |count, names| {
            format!(
                "The catalogue fits {count} poorly: {names}. Such a sample may hold a signature that \
                 the catalogue lacks, or an artefact, so do not trust the signatures that it was given."
            )
        });
        output.report.heading("The samples");
        exposures.write("", &catalogue.names, counts, output)?;
        self.write_intervals(exposures, output)?;

        let groups = self.groups(exposures);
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
        let (found, all) = (groups.len(), catalogue.names.len());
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

impl AssignmentPlan {
    /// The signatures that some sample has, by falling mutations.
    fn groups(&self, exposures: &Exposures) -> Vec<Group> {
        let h = exposures.mutations(self.catalogue.names.len());
        let totals = h.column_sums();
        let names = Names { genes: Vec::new(), samples: self.counts.columns.clone() };
        let mut present = Vec::from_iter((0..totals.len()).filter(|&a| totals[a] > 0.0));
        present.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        let group = |a: usize| {
            let samples = Vec::from_iter((0..h.rows()).filter(|&j| h[(j, a)] > 0.0));
            let share = totals[a] / totals.iter().sum::<f64>();
            Group::new(self.catalogue.names[a].clone(), &names, &[], &samples)
                .scored("shareOfMutations", Some(share))
        };
        present.into_iter().map(group).collect()
    }

    fn write_intervals(&self, exposures: &Exposures, output: &mut Output) -> Result<()> {
        let mut table =
            output.table("exposures.tsv", ["sample", "signature", "mutations", "low", "high"])?;
        let mut rows = Vec::new();
        for (name, sample) in self.counts.columns.iter().zip(&exposures.0) {
            for part in sample.iter().flat_map(|sample| &sample.parts) {
                let signature = &self.catalogue.names[part.signature];
                let [low, high] = [0, 1].map(|end| part.interval.map(|ends| rounded(ends[end])));
                table.row(&[name, signature, &rounded(part.mutations), &low, &high])?;
                let interval = part
                    .interval
                    .map_or(String::new(), |[low, high]| format!("{low:.0} to {high:.0}"));
                rows.push(shown(&[name, signature, &format!("{:.0}", part.mutations), &interval]));
            }
        }
        table.finish()?;
        output.report.heading("How sure each number is");
        output.report.paragraph(
            "An interval holds 95% of the fits to mutations that were drawn anew. It supposes that \
             the right signatures were chosen, which is least sure among flat ones that look alike.",
        );
        output.preview("exposures.tsv", &["sample", "signature", "mutations", "interval"], rows);
        Ok(())
    }
}
