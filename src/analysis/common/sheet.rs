//! The sample sheet of a job: the file `classes`, or else the obs of an h5ad matrix.
//!
//! Options give its columns their roles. The others are only drawn and compared with the result, so
//! no fault of theirs is reported.

use std::collections::HashMap;

use super::known_classes::KnownClasses;
use super::survival::Survival;
use crate::analysis::output::Output;
use crate::analysis::prose::names_where;
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::format::{ClsLabels, JOINED_HEADINGS, JoinedSheet, SheetHints, read_sheet};
use crate::matrix::{Column, Groups, StoredMatrix, is_coordinate};
use crate::options::{Declared, InputFile, choice, file, options, text};
use crate::plot::{Colouring, Palette, Track, borrowed};

/// A column with such a heading names subjects, even if no option says so.
pub const SUBJECTS: &str = "subject donor patient individual participant animal mouse rat";

/// The help of `classes` where they are only shown and compared.
pub const TO_COMPARE: &str = "The samples' known classes, to show beside the clusters and compare \
                              with them: two columns, a sample sheet, or CLS.";

const CLS_LABELS: [(&str, ClsLabels); 2] =
    [("index", ClsLabels::Index), ("order", ClsLabels::Order)];

/// A column with one of these headings holds the classes, unless several have one.
const CLASS_HEADINGS: &str =
    "class classes group condition cluster phenotype type label cell_type celltype";
/// More tracks would crowd out the map.
const MOST_TRACKS: usize = 20;
/// The columns that no option names may have this many cells in all, which take some 100 MB to draw.
const MOST_COMPARED_CELLS: usize = 2_000_000;
/// Tables by class would be unreadable with more, so obs must be asked for such classes.
const MOST_UNASKED_CLASSES: usize = 200;

options! {
    pub struct SheetOptions(help: &'static str) {
        file: Option<InputFile> = file("classes").help(help),
        /// The heading of the column of classes, in that file or else in an h5ad matrix's obs.
        column: Option<String> = text("classColumn").rare(),
        /// For a CLS file that can be read in two ways. With index, 0 is the first class, as in
        /// GenePattern; with order, the first label that is used is, as in GSEA.
        cls_labels: Option<ClsLabels> = choice("clsLabels", &CLS_LABELS).rare(),
    }
}

/// Declares the options that name the sample sheet and say how to read it.
pub fn sheet_options() -> Declared<SheetOptions> {
    SheetOptions::declare(TO_COMPARE)
}

/// A job's sample sheet, which is empty if the job has none.
#[derive(Clone, Default)]
pub struct Sheet {
    source: Option<JoinedSheet>,
    /// The matrix's own sheet, where a file is the source. Options may name its columns too.
    obs: Option<JoinedSheet>,
    /// Whether an option asked for the sheet or its classes.
    is_asked_for: bool,
    pub classes: Option<KnownClasses>,
    /// The headings and categories of the other columns that sort the samples into groups.
    pub others: Vec<(String, Groups)>,
    /// The categories of each of those columns that holds amounts, from the least up.
    rising_names: HashMap<String, Vec<String>>,
    pub survival: Option<Survival>,
    /// These become warnings.
    pub remarks: Vec<String>,
    /// How many columns were not looked at, because the sheet is so large.
    passed_over: usize,
}

impl Sheet {
    /// `samples` are those of the job, which need not be just the columns of `matrix`.
    pub fn read(options: &SheetOptions, matrix: &StoredMatrix, samples: &[String]) -> Result<Self> {
        let named = options.column.as_deref();
        let obs = match matrix.sheet() {
            // The join fails where the job's samples are the matrix's genes, or are ambiguous.
            Some(obs) => JoinedSheet::new(obs, &matrix.names()?.samples, samples).ok(),
            None => None,
        };
        if let Some(file) = &options.file {
            let hints =
                SheetHints { expects_headings: named.is_some(), cls_labels: options.cls_labels };
            let by_name = |names: &[String]| file.read(|source| read_sheet(source, names, hints));
            let source =
                by_name(samples).or_else(|error| by_sample(obs.as_ref(), by_name).ok_or(error))?;
            let in_obs = named.filter(|heading| {
                !has_column(&source, heading) && obs.iter().any(|obs| has_column(obs, heading))
            });
            let column = options.column.clone().filter(|_| in_obs.is_none());
            let of_file = SheetOptions { column, ..options.clone() };
            let mut sheet = file.read(|_| Self::new(source, &of_file, samples))?;
            if let Some(joined_from) = obs
                .iter()
                .flat_map(sample_columns)
                .next()
                .filter(|joined_from| !sheet.has(&joined_from.heading))
            {
                sheet.others.push((joined_from.heading.clone(), joined_from.groups()));
            }
            sheet.obs = obs;
            if let Some(heading) = in_obs {
                sheet.take_as_classes(sheet.column(heading, "classColumn")?);
            }
            return Ok(sheet);
        }
        match (obs, named) {
            (Some(obs), _) => Self::new(obs, options, samples),
            (None, Some(_)) => Err(no_sheet("classColumn")),
            (None, None) => Ok(Self::default()),
        }
    }

    fn new(source: JoinedSheet, options: &SheetOptions, samples: &[String]) -> Result<Self> {
        let is_asked_for = options.file.is_some() || options.column.is_some();
        let class_column = match &options.column {
            Some(heading) => Some(find(&source, heading, "classColumn")?),
            None if is_asked_for => evident_classes(&source)?,
            None => unasked_classes(&source)?,
        };
        let mut sheet = Self { is_asked_for, ..Self::default() };
        if let Some(at) = class_column {
            let column = source.column(at)?;
            let has_heading = source.has_headings && !column.heading.is_empty();
            let heading = if has_heading { &column.heading } else { "class" };
            let classes = KnownClasses { heading: heading.to_owned(), groups: column.groups() };
            if classes.names().is_empty() {
                return Err(Error::bad_file("it gives no sample of the matrix a group"));
            }
            sheet.classes = Some(classes);
        }
        let headings = source.stored.headings();
        let others = (0..headings.len()).filter(|&at| Some(at) != class_column);
        for at in others.filter(|&at| source.stored.is_readable(at) && !is_coordinate(headings[at]))
        {
            if sheet.others.len() * samples.len() >= MOST_COMPARED_CELLS {
                sheet.passed_over += 1;
                continue;
            }
            let column = source.column(at)?;
            let categories = column.categories();
            if categories.is_informative() {
                sheet.rising_names.extend(
                    column.rising_names(&categories).map(|names| (column.heading.clone(), names)),
                );
                sheet.others.push((column.heading, categories));
            }
        }
        Ok(Self { source: Some(source), ..sheet })
    }

    /// Reads the column that `option` names by its `heading`.
    pub fn column(&self, heading: &str, option: &str) -> Result<Column> {
        let source = self.source.as_ref().ok_or_else(|| no_sheet(option))?;
        let (source, at) = match (find(source, heading, option), &self.obs) {
            (Err(error), Some(obs)) => (obs, find(obs, heading, option).or(Err(error))?),
            (found, _) => (source, found?),
        };
        source.column(at).map_err(|error| error.for_option(option))
    }

    pub fn has(&self, heading: &str) -> bool {
        self.source.iter().chain(&self.obs).any(|source| has_column(source, heading))
    }

    pub fn headings(&self) -> Vec<&str> {
        self.source.iter().chain(&self.obs).flat_map(|source| source.stored.headings()).collect()
    }

    /// Gives samples of one patient the same number. They share a line, or a cell in a column of subjects.
    pub fn patients(&self, samples: usize) -> Vec<Option<usize>> {
        let columns =
            self.headings().into_iter().filter_map(|heading| self.column(heading, "classes").ok());
        let mut subjects = columns.filter(|column| column.is_headed_as(SUBJECTS));
        let lines = || (0..samples).map(|sample| self.source.as_ref()?.row_of(sample)).collect();
        subjects.next().map_or_else(lines, |column| column.groups().members)
    }

    /// Makes the classes a column like any other.
    pub fn demote_classes(&mut self) {
        if let Some(classes) = self.classes.take() {
            self.others.insert(0, (classes.heading, classes.groups));
        }
    }

    pub fn take_as_classes(&mut self, column: Column) {
        self.demote_classes();
        self.others.retain(|(heading, _)| *heading != column.heading);
        self.classes = Some(KnownClasses { groups: column.groups(), heading: column.heading });
    }

    /// Reads the column as [`Self::column`] does, for a role that needs a cell for every sample.
    pub fn full_column(&self, heading: &str, option: &str, samples: &[String]) -> Result<Column> {
        let column = self.column(heading, option)?;
        let lacking = names_where(samples, |sample| column.text(sample).is_none());
        if lacking.is_empty() {
            return Ok(column);
        }
        let message = format!(
            "the column {} of the sample sheet is empty for {}; fill it in, or leave such samples \
             out with `dropSamples`",
            quoted(&column.heading),
            some_of(lacking)
        );
        Err(Error::unsuitable(message).for_option(option))
    }

    /// Leaves out the samples whose line marks their class as missing, and gives the places of the
    /// others. A sample with no line stays, since its name may only be misspelt.
    pub fn drop_classless(&mut self, samples: usize) -> Vec<usize> {
        let (Some(source), Some(classes)) = (&self.source, &self.classes) else {
            return (0..samples).collect();
        };
        let stays =
            |&sample: &usize| classes.class_of(sample).is_some() || !source.has_row_for(sample);
        let kept = Vec::from_iter((0..samples).filter(stays));
        self.select(&kept);
        kept
    }

    pub fn select(&mut self, kept: &[usize]) {
        self.source.iter_mut().chain(&mut self.obs).for_each(|source| source.select(kept));
        let classes = self.classes.iter_mut().map(|classes| &mut classes.groups);
        for groups in self.others.iter_mut().map(|(_, groups)| groups).chain(classes) {
            groups.members = kept.iter().map(|&sample| groups.members[sample]).collect();
        }
    }

    /// Gives the classes to a method that cannot do without them, and needs one for every sample.
    pub fn full_classes(&self, samples: &[String]) -> Result<&KnownClasses> {
        let Some(source) = &self.source else {
            return Err(Error::bad_option(
                "classes",
                "the test needs `classes`: each sample's group",
            ));
        };
        let Some(classes) = &self.classes else {
            let message = format!(
                "it is not plain which column of the sample sheet holds the groups; {}",
                choose_among(source, "classColumn")
            );
            return Err(Error::new(Code::AmbiguousFile, message).for_option("classColumn"));
        };
        let classless = classes.classless(samples);
        if classless.is_empty() {
            return Ok(classes);
        }
        let unmatched_names = match &source.unmatched_names[..] {
            [] => String::new(),
            unmatched_names => format!(", while the matrix lacks its {}", some_of(unmatched_names)),
        };
        let message = format!(
            "`classes` gives no class for {}{unmatched_names}; add, fill in or respell their lines, or \
             leave them out with `dropSamples`",
            some_of(classless)
        );
        Err(Error::unsuitable(message).for_option("classes"))
    }

    pub fn is_asked_for(&self) -> bool {
        self.is_asked_for
    }

    /// Gives the heading and groups of each column to compare a result with, the classes first.
    pub fn compared(&self) -> Vec<(&str, &Groups)> {
        let classes =
            self.classes.iter().map(|classes| (classes.heading.as_str(), &classes.groups));
        classes
            .chain(self.others.iter().map(|(heading, groups)| (heading.as_str(), groups)))
            .collect()
    }

    /// Gives a track for the classes, and for each of the first other columns. A group has the same
    /// colour whichever samples are drawn.
    pub fn tracks(&self, samples: impl Iterator<Item = usize> + Clone) -> Vec<Track<'_>> {
        let classes = self.classes.iter().map(|classes| ("Known class", &classes.groups));
        let others = self.others.iter().map(|(heading, groups)| (heading.as_str(), groups));
        let (mut named, mut ordered) = (0, 0);
        let track = |(name, groups): (_, &Groups)| {
            let palette = match self.rising_names.get(name) {
                Some(names) => {
                    ordered += 1;
                    Palette::ordered(names, ordered - 1)
                }
                None => {
                    named += groups.names.len();
                    Palette::named(&groups.names, named - groups.names.len())
                }
            };
            let categories = samples.clone().map(|j| groups.name_of(j).map(str::to_owned));
            Track { name, categories: categories.collect(), palette }
        };
        classes.chain(others.take(MOST_TRACKS)).map(track).collect()
    }

    /// Colours the samples' `points` by their known classes, as the tracks do.
    pub fn colouring(&self, points: &[(usize, (f64, f64))]) -> Option<Colouring> {
        let known = self.classes.as_ref()?;
        let points = points.iter().map(|&(sample, point)| (known.class_of(sample), point));
        Some(Colouring::of("Known class", &Palette::named(known.names(), 0), "No class", points))
    }

    /// Gives the sheet of samples that were each split into several, side by side.
    pub fn repeated(&self, times: usize) -> Self {
        let mut sheet = self.clone();
        if sheet.survival.take_if(|_| times > 1).is_some() {
            sheet.remarks.push(
                "Survival was not compared, since folding splits each patient in two.".to_owned(),
            );
        }
        let classes = sheet.classes.iter_mut().map(|classes| &mut classes.groups);
        for groups in classes.chain(sheet.others.iter_mut().map(|(_, groups)| groups)) {
            let repeats =
                groups.members.iter().flat_map(|&group| std::iter::repeat_n(group, times));
            groups.members = repeats.collect();
        }
        sheet
    }

    pub fn report_unmatched(&self, samples: &[String], output: &mut Output) -> Result<()> {
        output.warnings.extend(self.remarks.iter().cloned());
        self.survival.iter().try_for_each(|survival| survival.report_left_out(output))?;
        if self.passed_over > 0 {
            output.report.paragraph(&format!(
                "With so many samples, the last {} of the sample sheet were not drawn or compared \
                 with the result. `classColumn` can name any of them.",
                counted(self.passed_over, "column")
            ));
        }
        let Some(source) = self.source.as_ref().filter(|_| self.is_asked_for) else {
            return Ok(());
        };
        if source.is_by_patient {
            output.warn("No name in `classes` is a sample's, so each sample got the line whose name begins its own, as a patient's begins a barcode.");
        }
        if let Some(classes) = &self.classes {
            let classless = classes.classless(samples);
            output.set_aside("sample", &classless, "no known class", |count, names| {
                format!("`classes` gives no class for {count}: {names}")
            })?;
        } else {
            if headed_as_classes(source).len() > 1 {
                let remedy = choose_among(source, "classColumn");
                output.warn(format!(
                    "Several columns could hold the classes, so none was taken; {remedy}."
                ));
            }
            let absent = names_where(samples, |sample| !source.has_row_for(sample));
            output.set_aside("sample", &absent, "not in the sample sheet", |count, names| {
                format!("`classes` has no line for {count}: {names}")
            })?;
        }
        let unmatched_names = borrowed(&source.unmatched_names);
        output.set_aside("name", &unmatched_names, "in the class file only", |count, names| {
            format!("`classes` has {count} that the matrix lacks: {names}")
        })?;
        output.warn_of_like_names("classes", self.classes.iter().flat_map(KnownClasses::names));
        Ok(())
    }
}

/// Gives the columns that say which of several joined samples each cell is from.
fn sample_columns(obs: &JoinedSheet) -> impl Iterator<Item = Column> {
    JOINED_HEADINGS.into_iter().filter_map(|heading| obs.column(find(obs, heading, "").ok()?).ok())
}

/// Reads a file that has a line for each sample of cells, and gives each cell its sample's.
fn by_sample(
    obs: Option<&JoinedSheet>,
    read: impl Fn(&[String]) -> Result<JoinedSheet>,
) -> Option<JoinedSheet> {
    sample_columns(obs?).find_map(|column| {
        let Groups { names, members } = column.groups();
        let mut sheet = read(&names).ok()?;
        sheet.select(&members.into_iter().collect::<Option<Vec<_>>>()?);
        Some(sheet)
    })
}

/// A heading that is spelled just so comes before one in another letter case.
fn find(source: &JoinedSheet, heading: &str, option: &str) -> Result<usize> {
    let (headings, wanted) = (source.stored.headings(), heading.trim());
    let exact = headings.iter().position(|&heading| heading == wanted);
    let loose = || headings.iter().position(|heading| heading.eq_ignore_ascii_case(wanted));
    exact.or_else(loose).ok_or_else(|| {
        let remedy = choose_among(source, option);
        let message =
            format!("the sample sheet has no column {}, or it is empty; {remedy}", quoted(wanted));
        Error::bad_option(option, message)
    })
}

fn has_column(source: &JoinedSheet, heading: &str) -> bool {
    find(source, heading, "").is_ok()
}

fn headed_as_classes(source: &JoinedSheet) -> Vec<usize> {
    let headings = source.stored.headings();
    let is_class =
        |&at: &usize| CLASS_HEADINGS.split(' ').any(|word| word.eq_ignore_ascii_case(headings[at]));
    (0..headings.len()).filter(is_class).collect()
}

/// In a file, the classes are its only column, or the only one that is headed so.
fn evident_classes(source: &JoinedSheet) -> Result<Option<usize>> {
    Ok(match headed_as_classes(source)[..] {
        [only] => Some(only),
        _ if source.stored.headings().len() == 1 && !source.column(0)?.is_continuous() => Some(0),
        _ => None,
    })
}

fn unasked_classes(source: &JoinedSheet) -> Result<Option<usize>> {
    let [only] = headed_as_classes(source)[..] else { return Ok(None) };
    let fits = source.stored.is_readable(only) && can_be_classes(&source.column(only)?);
    Ok(fits.then_some(only))
}

/// Says whether a column that no option named may be taken for the classes.
pub fn can_be_classes(column: &Column) -> bool {
    (2..=MOST_UNASKED_CLASSES).contains(&column.groups().names.len())
}

fn choose_among(source: &JoinedSheet, option: &str) -> String {
    format!("set `{option}` to one of {}", some_of(source.stored.headings()))
}

fn no_sheet(option: &str) -> Error {
    let message = format!("`{option}` names a column of a sample sheet; give that as `classes`");
    Error::bad_option(option, message)
}
