//! The samples' known classes: joined by name, shown on the maps, and compared with the clusters.

use super::nmf_model::ClusterClass;
use super::sheet_column::SheetColumn;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, names_where, score};
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::format::{ClsLabels, Groups, Subjects, read_groups};
use crate::options::{InputFile, choice, file, options, text};
use crate::plot::{Track, borrowed};
use crate::stats::Agreement;

/// The help of `classes` where they are only shown and compared.
pub const TO_COMPARE: &str = "The samples' known classes, to show beside the clusters and compare \
                              with them: two columns, a sample sheet, or CLS.";

const CLS_LABELS: [(&str, ClsLabels); 2] =
    [("index", ClsLabels::Index), ("order", ClsLabels::Order)];

/// Of a sheet's other columns. More would crowd out the map.
const MOST_TRACKS: usize = 20;

options! {
    pub struct ClassOptions(help: &'static str) {
        file: Option<InputFile> = file("classes").help(help),
        /// The heading of the column of classes, if that file has several.
        column: Option<String> = text("classColumn").rare(),
        /// For a CLS file that can be read in two ways. With index, 0 is the first class, as in
        /// GenePattern; with order, the first label that is used is, as in GSEA.
        cls_labels: Option<ClsLabels> = choice("clsLabels", &CLS_LABELS).rare(),
    }
}

#[derive(Clone)]
pub struct KnownClasses {
    groups: Groups,
    /// The sample sheet's other columns.
    pub others: Vec<SheetColumn>,
}

impl KnownClasses {
    /// None without `classes`.
    pub fn read(options: &ClassOptions, samples: &[String]) -> Result<Option<Self>> {
        let Some(file) = &options.file else { return Ok(None) };
        let column = ("classColumn", options.column.as_deref());
        let subjects =
            Subjects { kind: "sample", names: samples, column, cls_labels: options.cls_labels };
        let mut groups = file.read(|source| read_groups(source, subjects))?;
        let others = groups.others.drain(..).map(SheetColumn::of).collect();
        Ok(Some(Self { groups, others }))
    }

    pub fn report_unmatched(&self, samples: &[String], output: &mut Output) -> Result<()> {
        let classless = self.classless(samples);
        output.set_aside("sample", &classless, "no known class", |count, names| {
            format!("`classes` gives no class for {count}: {names}")
        })?;
        let strangers = borrowed(&self.groups.strangers);
        output.set_aside("name", &strangers, "in the class file only", |count, names| {
            format!("`classes` has {count} that the matrix lacks: {names}")
        })?;
        output.warn_of_letter_case("classes", &self.groups.names);
        Ok(())
    }

    /// For samples that were each split into several, side by side.
    pub fn repeated(&self, times: usize) -> Self {
        let members = self.groups.members.iter().flat_map(|&class| vec![class; times]).collect();
        let others = self.others.iter().map(|column| column.repeated(times)).collect();
        Self { groups: Groups { members, ..self.groups.clone() }, others }
    }

    /// Of the column of classes.
    pub fn heading(&self) -> &str {
        self.groups.heading.as_deref().filter(|heading| !heading.is_empty()).unwrap_or("class")
    }

    /// One of the sheet's other columns, which `option` names.
    pub fn column(&self, heading: &str, option: &str) -> Result<&SheetColumn> {
        let is_named = |column: &&SheetColumn| column.heading.eq_ignore_ascii_case(heading.trim());
        self.others.iter().find(is_named).ok_or_else(|| {
            let remedy = match &self.others[..] {
                [] => "add it, with a heading".to_owned(),
                others => {
                    let headings = some_of(others.iter().map(|column| &column.heading));
                    format!("set `{option}` to one of {headings}")
                }
            };
            let message = format!(
                "`classes` has no column {}, or it is empty or holds the classes; {remedy}",
                quoted(heading.trim())
            );
            Error::bad_option(option, message)
        })
    }

    pub fn members(&self) -> &[Option<usize>] {
        &self.groups.members
    }

    pub fn names(&self) -> &[String] {
        &self.groups.names
    }

    /// Each sample's class, for a method that needs them all.
    pub fn of_every(&self, samples: &[String]) -> Result<Vec<usize>> {
        if let Some(classes) = self.groups.members.iter().copied().collect() {
            return Ok(classes);
        }
        let strangers = match &self.groups.strangers[..] {
            [] => String::new(),
            strangers => format!(", while the matrix lacks its {}", some_of(strangers)),
        };
        let message = format!(
            "`classes` gives no class for {}{strangers}; add or respell their lines, or take them \
             out of the matrix",
            some_of(self.classless(samples))
        );
        Err(Error::unsuitable(message).for_option("classes"))
    }

    fn classless<'a>(&self, samples: &'a [String]) -> Vec<&'a str> {
        names_where(samples, |sample| self.groups.members[sample].is_none())
    }

    pub fn class_of(&self, sample: usize) -> Option<&str> {
        self.groups.name_of(sample)
    }

    /// The classes, and then the sheet's other columns.
    pub fn tracks(&self, samples: impl Iterator<Item = usize> + Clone) -> Vec<Track<'_>> {
        let categories = samples.clone().map(|j| self.class_of(j).map(str::to_owned)).collect();
        let others = self.others.iter().filter(|column| column.tells_groups());
        let others = others.take(MOST_TRACKS).map(|column| column.track(samples.clone()));
        [Track { name: "Known class", categories }].into_iter().chain(others).collect()
    }

    pub fn agreement(&self, clusters: &[Option<usize>]) -> Agreement {
        Agreement::of(
            clusters
                .iter()
                .zip(&self.groups.members)
                .filter_map(|(cluster, class)| cluster.zip(*class)),
        )
    }

    /// For each of the `rank` clusters, the class of over half its samples, if there is one.
    pub fn majorities(&self, clusters: &[Option<usize>], rank: usize) -> Vec<Option<ClusterClass>> {
        let counts = self.agreement(clusters).counts;
        let majority = |cluster: usize| {
            let mut own = counts.range((cluster, 0)..(cluster + 1, 0));
            let of = own.clone().map(|(_, count)| count).sum();
            let (&(_, class), &samples) = own.find(|&(_, &count)| 2 * count > of)?;
            Some(ClusterClass { name: self.names()[class].clone(), samples, of })
        };
        (0..rank).map(majority).collect()
    }

    /// The table of classes by clusters, as `file` and in the report.
    pub fn write_agreement(
        &self,
        file: &str,
        clusters: &[Option<usize>],
        rank: usize,
        output: &mut Output,
    ) -> Result<()> {
        let agreement = self.agreement(clusters);
        let columns: Vec<String> = (1..=rank).map(|a| format!("cluster{a}")).collect();
        let count = |class, a| agreement.counts.get(&(a, class)).unwrap_or(&0).to_string();
        output.matrix(file, "class", [self.names(), &columns], count)?;
        output.report.paragraph(&format!(
            "{} of {} with a known class are in the most common class of their cluster. The \
             adjusted Rand index is {}, where 1 is the same grouping and 0 is chance.",
            agreement.in_majority,
            counted(agreement.samples, "sample"),
            score(agreement.adjusted_rand),
        ));
        let row = |(class, name): (usize, &String)| {
            [name.clone()].into_iter().chain((0..rank).map(|a| count(class, a))).collect()
        };
        let columns: Vec<String> = (1..=rank).map(|a| format!("in cluster {a}")).collect();
        let header = Vec::from_iter(headed("known class", &columns));
        output.preview(file, &header, self.names().iter().enumerate().map(row));
        Ok(())
    }
}
