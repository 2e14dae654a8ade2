//! The column of the sample sheet that holds the known classes, and how clusters agree with it.

use super::nmf_model::ClusterClass;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, names_where, score};
use crate::error::{Result, counted};
use crate::matrix::Groups;
use crate::stats::Agreement;

#[derive(Clone)]
pub struct KnownClasses {
    pub heading: String,
    pub groups: Groups,
}

impl KnownClasses {
    pub fn members(&self) -> &[Option<usize>] {
        &self.groups.members
    }

    pub fn names(&self) -> &[String] {
        &self.groups.names
    }

    pub fn classless<'a>(&self, samples: &'a [String]) -> Vec<&'a str> {
        names_where(samples, |sample| self.groups.members[sample].is_none())
    }

    pub fn class_of(&self, sample: usize) -> Option<&str> {
        self.groups.name_of(sample)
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
            let mut classes = counts.range((cluster, 0)..(cluster + 1, 0));
            let of = classes.clone().map(|(_, count)| count).sum();
            let (&(_, class), &samples) = classes.find(|&(_, &count)| 2 * count > of)?;
            Some(ClusterClass { name: self.names()[class].clone(), samples, of })
        };
        (0..rank).map(majority).collect()
    }

    /// Says how well the clusters agree with the classes, and writes their table.
    pub fn write_agreement(
        &self,
        file: &str,
        clusters: &[Option<usize>],
        rank: usize,
        output: &mut Output,
    ) -> Result<()> {
        let agreement = self.agreement(clusters);
        output.report.paragraph(&format!(
            "{} of {} with a known class have the one that is most common in their {}.",
            agreement.in_majority,
            counted(agreement.samples, "sample"),
            output.group_word.one,
        ));
        self.write_counts(file, &agreement, rank, output)
    }

    /// Writes the table of classes by clusters, as `file` and in the report.
    pub fn write_counts(
        &self,
        file: &str,
        agreement: &Agreement,
        rank: usize,
        output: &mut Output,
    ) -> Result<()> {
        let columns: Vec<String> = (1..=rank).map(|a| format!("cluster{a}")).collect();
        let count = |class, a| agreement.counts.get(&(a, class)).copied().unwrap_or(0);
        output.matrix(file, "class", [self.names(), &columns], count)?;
        output.report.paragraph(&format!(
            "The adjusted Rand index is {}, where 1 is the same grouping and 0 is chance.",
            score(agreement.adjusted_rand),
        ));
        let row = |(class, name): (usize, &String)| {
            [name.clone()]
                .into_iter()
                .chain((0..rank).map(|a| count(class, a).to_string()))
                .collect()
        };
        let columns: Vec<String> =
            (1..=rank).map(|a| format!("in {} {a}", output.group_word.one)).collect();
        let header = Vec::from_iter(headed("known class", &columns));
        output.preview(file, &header, self.names().iter().enumerate().map(row));
        Ok(())
    }
}
