//! Exposures in a catalogue's names: the options, the steps, and what is said of them.

use super::assignments::{Assignments, USUAL_PENALTY};
use super::catalogue::Catalogue;
use super::channels::Counts;
use super::exposures::Exposures;
use super::opportunities::{human_exome, read_opportunities};
use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::plan::{Context, Needs};
use crate::analysis::prose::names_where;
use crate::control::Control;
use crate::error::{Error, Result, quoted, some_of};
use crate::matrix::Lookup;
use crate::method::signatures::{Cohort, CohortSettings, FullFits, Tumours};
use crate::options::{InputFile, choice, file, integer, number, options, text};

pub const GROUPS_HELP: &str = "The samples' groups, such as their kinds of cancer, to sort the figure \
                               of exposures by: two columns, a sample sheet, or CLS.";
/// These two grow with age, in nearly every tissue.
const CLOCKS: [&str; 2] = ["SBS1", "SBS5"];
const EXOMES: [(&str, Option<bool>); 3] =
    [("auto", None), ("all", Some(true)), ("none", Some(false))];

options! {
    pub struct AssignerOptions() {
        /// The catalogue's signatures that need no proof in the cohort, between commas, or none. By
        /// default SBS1 and SBS5, where the catalogue has them.
        always_allowed: Option<String> = text("alwaysAllowed"),
        /// Which samples are human exomes, where the catalogue is of whole genomes. With auto, their
        /// counts tell.
        are_exomes: Option<bool> = choice("exomes", &EXOMES).or(None),
        /// How often each trinucleotide occurs in the regions that were sequenced, such as a panel's:
        /// one column for all samples, or a column for each.
        opportunities: Option<InputFile> = file("opportunities").rare(),
        /// How much log-likelihood a signature must add to the cohort. More gives fewer.
        penalty: f64 = number("penalty", 0.0, 1000.0).or(USUAL_PENALTY).rare(),
        /// How many draws of each sample's exposures give the intervals. With 0 there are none.
        draws: usize = integer("bootstraps", 0, 100_000).or(200).rare(),
    }
}

pub struct Assigner {
    pub catalogue: Catalogue,
    pub always_allowed: Vec<usize>,
    /// Each sample's opportunities, where the user has said what they are.
    given: Option<Vec<Vec<f64>>>,
    /// An exome's opportunities, where the counts are to tell which samples have them.
    suspected: Option<Vec<f64>>,
    options: AssignerOptions,
}

pub struct Assigned {
    pub names: Vec<String>,
    pub exposures: Exposures,
    /// Whether each sample was fitted with other opportunities than the catalogue's.
    is_adjusted: Vec<bool>,
}

impl AssignerOptions {
    pub fn refuse_without_catalogue(&self) -> Result<()> {
        let asked = [
            ("alwaysAllowed", self.always_allowed.is_some()),
            ("exomes", self.are_exomes == Some(true)),
            ("opportunities", self.opportunities.is_some()),
        ];
        asked.iter().find(|(_, is_asked)| *is_asked).map_or(Ok(()), |(name, _)| {
            Err(Error::bad_option(
                name,
                format!("`{name}` is only used with `catalogue`; give that, or leave it out"),
            ))
        })
    }
}

impl Assigner {
    pub fn methods(&self) -> String {
        format!(
            "A catalogue of {} known signatures was cut to those that raised the cohort's likelihood, and each \
             sample's exposures to them were drawn from their posterior by the Metropolis-Hastings algorithm, \
             with priors learnt from the other samples.",
            self.catalogue.names.len()
        )
    }

    pub fn read(
        catalogue: &InputFile,
        options: &AssignerOptions,
        counts: &mut Counts,
    ) -> Result<Self> {
        let catalogue = Catalogue::read(catalogue, counts)?;
        let exome = human_exome(&counts.channels);
        let given = match (&options.opportunities, options.are_exomes, &exome) {
            (Some(_), Some(true), _) => {
                return Err(Error::bad_option(
                    "exomes",
                    "give `exomes` or `opportunities`, not both",
                ));
            }
            (Some(file), ..) => Some(read_opportunities(file, counts)?),
            (None, Some(true), Some(exome)) => Some(vec![exome.clone(); counts.columns.len()]),
            (None, Some(true), None) => {
                let message = "`exomes` is only for the 96 substitutions; for other channels, give \
                               `opportunities` or a catalogue of exomes";
                return Err(Error::bad_option("exomes", message));
            }
            (None, ..) => None,
        };
        let suspected = exome.filter(|_| given.is_none() && options.are_exomes.is_none());
        let always_allowed = always_allowed(options.always_allowed.as_deref(), &catalogue.names)?;
        Ok(Self { catalogue, always_allowed, given, suspected, options: options.clone() })
    }

    pub fn needs(&self, counts: &Counts) -> Needs {
        let (channels, samples) = (counts.channels.len(), counts.columns.len());
        let known = self.catalogue.names.len();
        let steps = (known * known) as f64 * 3e-9 + self.options.draws as f64 * 5e-8;
        Needs {
            bytes: (samples * (40 * channels + 60 * known + 1000)) as u64,
            bytes_per_thread: (8 * known * (3 * (channels + known) + self.options.draws)) as u64,
            seconds: (samples * channels) as f64 * steps,
            ..Needs::default()
        }
    }

    /// Gives the samples their opportunities, and fits each by the whole catalogue.
    pub fn fit(&self, counts: &Counts, control: &Control) -> Result<(Tumours, FullFits)> {
        let mut tumours = Tumours::new(&counts.values, &self.catalogue.signatures);
        if let Some(given) = &self.given {
            tumours.opportunities = given.iter().cloned().map(Some).collect();
        }
        let mut fits = tumours.fit_all(control)?;
        if let Some(exome) = &self.suspected {
            tumours.adopt_where_likely(exome, &mut fits);
        }
        Ok((tumours, fits))
    }

    /// The `names` are those of the tumours' signatures, which may be a part of the catalogue.
    pub fn assign(
        &self,
        (tumours, fits): (Tumours, FullFits),
        names: Vec<String>,
        context: &Context,
        control: &Control,
    ) -> Result<Assigned> {
        let place =
            |&known: &usize| names.iter().position(|name| *name == self.catalogue.names[known]);
        let AssignerOptions { penalty, draws, .. } = self.options;
        let always_allowed = self.always_allowed.iter().filter_map(place).collect();
        let settings = CohortSettings { penalty, always_allowed, draws, seed: context.seed };
        control.report(0.0, "learning from the cohort")?;
        let cohort = Some(Cohort::learn(&tumours, &fits, settings, control)?);
        let is_adjusted = tumours.opportunities.iter().map(Option::is_some).collect();
        let exposures = Assignments { tumours, cohort }.run(context, &control.part(0.5, 1.0))?;
        Ok(Assigned { names, exposures, is_adjusted })
    }

    /// Writes the tables and the figure, after `prefix`.
    pub fn write(
        &self,
        Assigned { names, exposures, is_adjusted }: &Assigned,
        prefix: &str,
        (counts, sheet): (&Counts, &Sheet),
        output: &mut Output,
    ) -> Result<()> {
        self.catalogue.warn(output);
        let exomes = names_where(&counts.columns, |j| is_adjusted[j] && self.given.is_none());
        output.warn_of("sample", &exomes, |count, names| {
            format!(
                "The counts of {count} fit an exome better than a whole genome: {names}. For those, \
                 the catalogue was adjusted to the trinucleotides of a human exome. If that is wrong, \
                 set `exomes` to none, or give the sequenced regions' `opportunities`."
            )
        });
        exposures.write(prefix, names, (counts, sheet), output)?;
        exposures.write_intervals(prefix, names, counts, output)
    }
}

fn always_allowed(asked: Option<&str>, names: &[String]) -> Result<Vec<usize>> {
    let wanted = match asked {
        None => CLOCKS.to_vec(),
        Some(none) if none.eq_ignore_ascii_case("none") => Vec::new(),
        Some(asked) => asked.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
    };
    let lookup = Lookup::new(names.iter().map(String::as_str));
    let find = |name: &str| lookup.join(&[name.to_owned()])[0].place();
    if let Some(lacking) = wanted.iter().find(|name| asked.is_some() && find(name).is_none()) {
        let (lacking, known) = (quoted(lacking), some_of(names));
        let message =
            format!("`alwaysAllowed` names {lacking}, which the catalogue lacks; it has {known}");
        return Err(Error::bad_option("alwaysAllowed", message));
    }
    Ok(wanted.into_iter().filter_map(find).collect())
}
