//! One rank's biclusters as tables, pictures and words.

use crate::analysis::common::enrichment::GeneList;
use crate::analysis::common::sample_axis::SampleAxis;
use crate::analysis::common::study::{Rank, Study};
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, listed, pick, rounded, score, shown};
use crate::analysis::summary::Group;
use crate::error::{Result, counted};
use crate::method::biclustering::Bicluster;
use crate::plot::Profile;

/// A bicluster is called consistent if this share of the runs found it. The limit guards against
/// reporting what depends on the random start.
const CONSISTENT: f64 = 0.8;
/// The report's table names this many genes and samples, so that a row stays short.
const SHOWN_NAMES: usize = 5;

pub struct RankBiclusters<'a> {
    pub study: &'a Study,
    pub rank: &'a Rank,
    pub all: &'a [Bicluster],
}

impl RankBiclusters<'_> {
    pub fn answer(&self) -> String {
        let size = |one: &Bicluster| {
            format!(
                "{} in {}",
                counted(one.genes.len(), "gene"),
                counted(one.members().count(), "sample")
            )
        };
        let mut found = match self.all.len() {
            0 => "no bicluster".to_owned(),
            count => {
                format!("{}: {}", counted(count, "bicluster"), listed(self.all.iter().map(size)))
            }
        };
        let has_consensus = self.rank.classes.is_some();
        if has_consensus && !self.all.is_empty() {
            let consistent = self.all.iter().filter(|one| self.is_consistent(one) == Some(true));
            found += &match (consistent.count(), self.all.len()) {
                (1, 1) => ". Most runs agree on it".to_owned(),
                (0, 1) => ". The runs do not agree on it".to_owned(),
                (0, _) => ". The runs agree on none of them".to_owned(),
                (count, all) if count == all => ". Most runs agree on all of them".to_owned(),
                (count, _) => format!(". Most runs agree on {count} of them"),
            };
        }
        if has_consensus && self.study.recommended().is_none() {
            return format!("{} Rank {} gives {found}.", self.study.without_rank(), self.k());
        }
        format!("Found {found}.")
    }

    pub fn groups(&self) -> Vec<Group> {
        let group = |one: &Bicluster| {
            let name = format!("bicluster{}", one.factor + 1);
            Group::new(name, &self.study.names, &one.genes, &Vec::from_iter(one.members()))
                .scored("consistency", self.consistency(one))
        };
        self.all.iter().map(group).collect()
    }

    pub fn write(&self, output: &mut Output) -> Result<()> {
        self.write_members(output)?;
        self.write_consistency(output)?;
        self.study.draw_at(self.rank, output, |output| {
            self.all.iter().try_for_each(|one| self.write_one(one, output))
        })?;
        let list = |one: &Bicluster| ((one.factor + 1).to_string(), one.genes.clone());
        let lists: Vec<GeneList> = self.all.iter().map(list).collect();
        self.study.enrich(self.rank, &lists, output)
    }

    fn k(&self) -> usize {
        self.rank.survey.rank
    }

    /// Gives the share of runs that found the bicluster. One run, or one start, cannot tell.
    fn consistency(&self, one: &Bicluster) -> Option<f64> {
        self.rank.classes.as_ref().map(|_| rounded(one.found_in))
    }

    fn is_consistent(&self, one: &Bicluster) -> Option<bool> {
        self.consistency(one).map(|share| share >= CONSISTENT)
    }

    fn write_members(&self, output: &Output) -> Result<()> {
        let (names, fit) = (&self.study.names, &self.rank.factors.fit);
        let header = ["bicluster", "kind", "name", "weight", "position"];
        let mut table = output.table(&format!("k{}/biclusters.tsv", self.k()), header)?;
        for one in self.all {
            let a = one.factor;
            let number = a + 1;
            for &i in &one.genes {
                let position = self.study.prepared.recipe.kept()[i] + 1;
                table.row(&[&number, &"gene", &names.genes[i], &fit.genes[(i, a)], &position])?;
            }
            for j in one.members() {
                let weight = fit.samples[(j, a)];
                table.row(&[&number, &"sample", &names.samples[j], &weight, &(j + 1)])?;
            }
        }
        table.finish()
    }

    fn write_consistency(&self, output: &mut Output) -> Result<()> {
        let k = self.k();
        let file = format!("k{k}/consistency.tsv");
        let header = ["bicluster", "genes", "samples", "consistency", "consistent"];
        let mut table = output.table(&file, header)?;
        let mut rows = Vec::new();
        for one in self.all {
            let [number, genes, samples] = [one.factor + 1, one.genes.len(), one.members().count()];
            let consistency = self.consistency(one);
            table.row(&[&number, &genes, &samples, &consistency, &self.is_consistent(one)])?;
            let names = &self.study.names;
            let first_genes =
                output.symbols.pick(&names.genes, one.genes.iter().take(SHOWN_NAMES)).join(", ");
            let first_samples =
                pick(&names.samples, &Vec::from_iter(one.members().take(SHOWN_NAMES))).join(", ");
            rows.push(shown(&[
                &number,
                &genes,
                &first_genes,
                &samples,
                &first_samples,
                &score(consistency),
            ]));
        }
        output.report.paragraph(&format!(
            "`k{k}/biclusters.tsv` lists each bicluster's genes and samples. Its consistency is \
             the share of runs that found three quarters of its genes together."
        ));
        let header =
            ["bicluster", "genes", "leading genes", "samples", "leading samples", "consistency"];
        output.preview(&file, &header, rows);
        table.finish()
    }

    /// Writes a bicluster's part of the data, and its picture.
    fn write_one(&self, one: &Bicluster, output: &mut Output) -> Result<()> {
        let (names, data) = (&self.study.names, &self.study.prepared.unnormalised);
        let stem = format!("k{}/bicluster{}", self.k(), one.factor + 1);
        let members: Vec<String> = one.members().map(|j| names.samples[j].clone()).collect();
        let mut table = output.table(&format!("{stem}.tsv"), headed("gene", &members))?;
        for &i in &one.genes {
            let values = data.select(&[i])?;
            table.labelled_row(&names.genes[i], one.members().map(|j| values[(0, j)]))?;
        }
        table.finish()?;

        let h = &self.rank.factors.fit.samples;
        let weights: Vec<f32> = one.samples.iter().map(|&j| h[(j, one.factor)]).collect();
        let highlighted: Vec<bool> = one.samples.iter().map(|&j| one.is_member[j]).collect();
        let mut table =
            output.table(&format!("{stem}-order.tsv"), ["sample", "weight", "member"])?;
        for (at, &j) in one.samples.iter().enumerate() {
            table.row(&[&names.samples[j], &weights[at], &highlighted[at]])?;
        }
        table.finish()?;

        let profile = Profile {
            title: "Weight in H",
            values: &weights,
            highlighted: &highlighted,
            legend: ["in the bicluster", "others"],
        };
        let axis = SampleAxis {
            names: &names.samples,
            order: one.samples.clone(),
            clusters: &self.rank.factors.clusters,
            legend: output.group_word.title,
            sheet: &self.study.sheet,
        };
        let title = format!("Bicluster {} of {}", one.factor + 1, self.k());
        let map =
            axis.map_of_genes(&title, data, names, &output.symbols, &one.genes, Some(profile))?;
        let caption = format!(
            "Its genes in all samples, by falling weight. Its own values are in `{stem}.tsv`."
        );
        output.figure(&stem, &map, &caption)
    }
}
