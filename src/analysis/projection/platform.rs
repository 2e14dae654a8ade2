//! Whether the new samples come from another platform, and whether the basis's classes are there.

use crate::analysis::common::nmf_model::Model;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score, shown};
use crate::error::{Error, Result, counted};
use crate::matrix::{Scratch, StoredMatrix};
use crate::method::nmf::{Basis, LEAST_COHORT, Reproduction, Shift};
use crate::preprocess::{NewSamples, transposed};

pub const PLATFORMS: [(&str, Platform); 3] =
    [("auto", Platform::Auto), ("same", Platform::Same), ("other", Platform::Other)];

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Auto,
    Same,
    Other,
}

/// The values to project, and what was learnt of them as a whole.
pub struct Cohort {
    pub genes_by_samples: StoredMatrix,
    pub samples_by_genes: StoredMatrix,
    /// The distance of the platform, if it was corrected for.
    pub corrected: Option<f64>,
    /// The clusters whose new samples are known to be of other classes than the basis's were.
    pub contradicted: Vec<usize>,
    /// It is empty if the cohort is too small to judge, or the model cannot tell.
    reproductions: Vec<Option<Reproduction>>,
}

impl Platform {
    /// Refuses a correction that was asked for and cannot be made.
    pub fn check(self, model: &Model, samples: usize) -> Result<()> {
        let message = match self {
            Self::Other if model.gene_spreads().is_empty() => {
                "this basis does not hold its genes' means, so no platform can be corrected for; leave \
                 out `platform`, or fit it again by Sample Classification or Standard NMF"
                    .to_owned()
            }
            Self::Other if samples < LEAST_COHORT => format!(
                "it takes {LEAST_COHORT} new samples to measure a platform, and there are {samples}; add \
                 more of them, or leave out `platform`"
            ),
            _ => return Ok(()),
        };
        Err(Error::bad_option("platform", message))
    }
}

impl Cohort {
    /// A correction would make any samples look like the basis's on average. So unless it was asked
    /// for, it stands only if some class then reproduces.
    pub fn of(
        new: &NewSamples,
        platform: Platform,
        model: &Model,
        basis: &Basis,
        scratch: Scratch,
    ) -> Result<Self> {
        let genes = model.gene_spreads();
        let can_judge = !genes.is_empty() && new.count() >= LEAST_COHORT;
        let cohort = |shift: Option<Shift>| -> Result<Self> {
            let genes_by_samples =
                new.values(shift.as_ref().map(|shift| &shift.targets[..]), scratch)?;
            let samples_by_genes = transposed(&genes_by_samples, scratch)?;
            let reproductions = if can_judge {
                Reproduction::of_clusters(basis, genes, &samples_by_genes)?
            } else {
                Vec::new()
            };
            Ok(Self {
                genes_by_samples,
                samples_by_genes,
                corrected: shift.map(|shift| shift.distance),
                contradicted: Vec::new(),
                reproductions,
            })
        };
        let Some(training) =
            model.training.as_ref().filter(|_| can_judge && platform != Platform::Same)
        else {
            return cohort(None);
        };
        let sizes = [training.samples, new.count()];
        let shift =
            Shift::of(basis, genes, &new.gene_means()?, sizes, !new.are_shifted_by_adding());
        if platform == Platform::Other {
            return cohort(shift);
        }
        let judged = cohort(shift.filter(Shift::shows_other_platform))?;
        if judged.corrected.is_some() && judged.clusters_where(true).is_empty() {
            cohort(None)
        } else {
            Ok(judged)
        }
    }

    /// Gives the sentences of the answer about the platform and the classes.
    pub fn describe(&self) -> String {
        let mut text = String::new();
        if self.corrected.is_some() {
            text += " They were corrected for another platform.";
        }
        for (holds, verbs) in [
            (true, ["reproduces", "reproduce"]),
            (false, ["does not reproduce", "do not reproduce"]),
        ] {
            match &self.clusters_where(holds)[..] {
                [] => {}
                [only] => text += &format!(" Class {only} {} in them.", verbs[0]),
                several => text += &format!(" Classes {} {} in them.", listed(several), verbs[1]),
            }
        }
        text
    }

    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = vec![Fact::text("correctedForPlatform", self.corrected.is_some())];
        for holds in [true, false] {
            let clusters = self.clusters_where(holds).into_iter();
            facts.extend(clusters.map(|cluster| Fact::text("reproduces", holds).of(cluster)));
        }
        facts
    }

    pub fn methods(&self) -> &'static str {
        match self.corrected {
            Some(_) => {
                "To correct for the platform, each gene's mean was moved to that of the earlier cohort, but for \
                 a part that another mix of classes could explain."
            }
            None => "",
        }
    }

    pub fn write(
        &self,
        model: &Model,
        clusters: &[Option<usize>],
        output: &mut Output,
    ) -> Result<()> {
        if let Some(distance) = self.corrected {
            output.warn(format!(
                "The new samples' genes lie {distance:.1} standard deviations from the basis's, as on another \
                 platform. That shift was taken out, so each sample's class depends on the others. The \
                 correction takes the cohort for a mix of classes not far from the basis's, and can move a \
                 sample whose margin is small. To leave the values as they are, set `platform` to same."
            ));
        }
        let failed = self.clusters_where(false);
        if !failed.is_empty() {
            output.warn(format!(
                "The new samples do not bear out {}: {}. Its samples do not differ from the others as they \
                 did in the basis, or are known to be of other classes, so do not take them for that class.",
                counted(failed.len(), "class"),
                listed(failed)
            ));
        }
        if self.reproductions.is_empty() {
            return Ok(());
        }
        output.report.subheading("Do the classes reproduce?");
        output.report.paragraph(
            "Half of the genes sorted the new samples. A class reproduces if its samples differ from the others \
             in the remaining genes as they did in the basis, with a correlation of 0.5 or more. Their known classes must not speak against it.",
        );
        output.add_to_methods(
            "A class was said to reproduce if, with the samples assigned by half of the genes, its contrast in \
             the other half correlated by 0.5 or more with the one expected.".to_owned(),
        );
        let file = "reproduction.tsv";
        let mut table = output.table(file, ["cluster", "samples", "correlation", "reproduces"])?;
        let mut rows = Vec::new();
        for (cluster, found) in self.reproductions.iter().enumerate() {
            let size = clusters.iter().filter(|&&given| given == Some(cluster)).count();
            let (correlation, holds) = (found.map(|found| found.correlation), self.holds(cluster));
            table.row(&[&(cluster + 1), &size, &correlation.map(rounded), &holds])?;
            let verdict =
                holds.map_or(
                    "too few samples or genes to tell",
                    |holds| if holds { "yes" } else { "no" },
                );
            rows.push(shown(&[
                &model.cluster_title(cluster),
                &size,
                &score(correlation),
                &verdict,
            ]));
        }
        output.preview(file, &["class", "samples", "correlation", "reproduces"], rows);
        table.finish()
    }

    /// Gives the numbers, from 1, of the clusters that were judged and that reproduce or do not.
    fn clusters_where(&self, holds: bool) -> Vec<usize> {
        let clusters =
            (0..self.reproductions.len()).filter(|&cluster| self.holds(cluster) == Some(holds));
        clusters.map(|cluster| cluster + 1).collect()
    }

    fn holds(&self, cluster: usize) -> Option<bool> {
        Some(self.reproductions[cluster]?.holds() && !self.contradicted.contains(&cluster))
    }
}
