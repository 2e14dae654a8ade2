//! The tables of the tested genes.

use super::compute::Tested;
use super::plan::TestPlan;
use crate::analysis::common::consensus_fit;
use crate::analysis::common::enrichment::GeneList;
use crate::analysis::output::Output;
use crate::analysis::prose::{pick, rounded, shown, significant_digits, two_places};
use crate::analysis::summary::Group;
use crate::error::Result;
use crate::report::Table;
use crate::stats::rising;

/// Presents the genes. Here `row` indexes the matrix, and `gene` indexes the tested genes.
pub struct GeneResults<'a> {
    pub plan: &'a TestPlan,
    pub tested: &'a Tested,
}

/// The genes whose adjusted p passes for one group against the control, the strongest first.
pub struct Comparison<'a> {
    pub group: &'a str,
    pub up: Vec<usize>,
    pub down: Vec<usize>,
}

impl GeneResults<'_> {
    /// Gives the significant genes: those that go up, those that go down, each cluster's, and
    /// those of each of the `comparisons`.
    pub fn write(&self, comparisons: &[Comparison], output: &mut Output) -> Result<Vec<Group>> {
        let is_significant = |&gene: &usize| self.tested.calls.significant[gene];
        let significant: Vec<usize> =
            rising(self.tested.anova.p()).into_iter().filter(is_significant).collect();
        let (up, down) = significant.iter().partition(|&&gene| self.tested.change(gene) > 0.0);
        let mut lists: Vec<GeneList> = vec![("up".to_owned(), up), ("down".to_owned(), down)];
        for (number, genes) in (1..).zip(&self.tested.lists.genes) {
            let genes = genes.iter().copied().filter(is_significant).collect();
            lists.push((format!("cluster{number}"), genes));
        }

        output.report.heading("The genes");
        let caption = "Each point is a tested gene: the further to a side, the larger its change, \
                       and the higher, the surer.";
        output.figure("volcano", &self.volcano(&lists[..2], &output.symbols), caption)?;
        if !comparisons.is_empty() {
            let row = |comparison: &Comparison| {
                shown(&[&comparison.group, &comparison.up.len(), &comparison.down.len()])
            };
            let header = ["group against the control", "genes up", "genes down"];
            output.report.table(&header, &Vec::from_iter(comparisons.iter().map(row)));
        }
        let places = self.places();
        self.write_genes(&places, output)?;
        self.show_genes(&significant, &places, output);
        output.every_sample = Some(self.every_sample());

        output.report.heading("The clusters");
        self.write_map(&lists[2..], output)?;
        if let Some(fit) = &self.tested.lists.fit {
            let files = ["w-up.tsv", "w-down.tsv"]
                .map(|file| (file.to_owned(), &self.tested.names.genes[..]));
            consensus_fit::write_factors(fit, files, &self.plan.names.samples, output)?;
            output.report.paragraph(&format!(
                "The genes were clustered by an NMF that did not see the groups, and whose H is in \
                 `h.tsv`. {}",
                consensus_fit::ending(fit)
            ));
        }
        for Comparison { group, up, down } in comparisons {
            lists.push((format!("up in {group}"), up.clone()));
            lists.push((format!("down in {group}"), down.clone()));
        }
        if let Some(enricher) = &self.tested.enricher {
            enricher.write("enrichment.tsv", &lists, output)?;
        }
        let group = |(name, genes): GeneList| Group::new(name, &self.tested.names, &genes, &[]);
        Ok(lists.into_iter().map(group).collect())
    }

    /// Compares each group with the control. The list is empty with two groups, whose one
    /// comparison is the test itself.
    pub fn comparisons(&self) -> Vec<Comparison<'_>> {
        let comparison = |(at, (adjusted, group)): (usize, (&Vec<f64>, _))| {
            let mut genes = rising(&self.tested.anova.tests[1 + at].p);
            genes.retain(|&gene| adjusted[gene] <= self.plan.options.alpha);
            let is_up = |&gene: &usize| self.change_in(at, gene) > 0.0;
            let (up, down) = genes.into_iter().partition(is_up);
            Comparison { group, up, down }
        };
        let adjusted = self.tested.calls.comparisons.iter();
        adjusted.zip(self.compared_groups()).enumerate().map(comparison).collect()
    }

    fn compared_groups(&self) -> Vec<&str> {
        pick(self.plan.known.names(), &self.plan.model.design.compared)
    }

    fn change_in(&self, compared: usize, gene: usize) -> f64 {
        self.tested.logs.changes[(self.tested.logs.tested[gene], compared)]
    }

    /// Each gene's cluster and its position there, both from 1.
    fn places(&self) -> Vec<(usize, usize)> {
        let mut places = vec![(0, 0); self.tested.logs.tested.len()];
        for (cluster, genes) in (1..).zip(&self.tested.lists.genes) {
            for (position, &gene) in (1..).zip(genes) {
                places[gene] = (cluster, position);
            }
        }
        places
    }

    fn show_genes(&self, significant: &[usize], places: &[(usize, usize)], output: &mut Output) {
        let (tested, groups) = (self.tested, self.compared_groups());
        // With two groups, the one comparison would repeat the test.
        let compared = if groups.len() > 1 { &groups[..] } else { &[] };
        let digits = |p: Option<f64>| p.map_or("NA".to_owned(), significant_digits);
        let row = |&gene: &usize| {
            let (at, change) = tested.largest_change(tested.logs.tested[gene]);
            let mut row = vec![
                output.symbols.of(&tested.names.genes[gene]).to_owned(),
                format!("{} in {}", direction(change).unwrap_or_default(), groups[at]),
                two_places(change),
                tested.interval(at, gene).map(two_places).join(" to "),
                significant_digits(tested.anova.p()[gene]),
                digits(tested.adjusted(gene)),
                places[gene].0.to_string(),
            ];
            for at in 0..compared.len() {
                row.push(two_places(self.change_in(at, gene)));
                row.push(digits(tested.adjusted_in(at, gene)));
            }
            row
        };
        let of_groups = compared
            .iter()
            .flat_map(|group| [format!("{group}: log2 change"), format!("{group}: adjusted p")]);
        let of_groups: Vec<String> = of_groups.collect();
        let mut header = vec![
            "significant gene",
            "direction",
            "log2 change",
            "95% interval",
            "p",
            "adjusted p",
            "cluster",
        ];
        header.extend(of_groups.iter().map(String::as_str));
        if !significant.is_empty() {
            output.report.add_table(Table::new(&header, significant.iter().map(row)));
        }
        output.report.paragraph("`genes.tsv` has every gene.");
        let brief_row = |gene: usize| {
            let is_significant = if tested.calls.significant[gene] { "yes" } else { "no" };
            let (change, adjusted) =
                (two_places(tested.change(gene)), digits(tested.adjusted(gene)));
            shown(&[
                &output.symbols.with_label(&tested.names.genes[gene]),
                &is_significant,
                &change,
                &adjusted,
            ])
        };
        let header = ["gene", "significant", "log2 change", "adjusted p"];
        let untested_row = |row: usize| {
            let change = known(tested.largest_change(row).1).map_or("NA".to_owned(), two_places);
            shown(&[
                &output.symbols.with_label(&self.plan.names.genes[row]),
                &"not tested",
                &change,
                &"NA",
            ])
        };
        let logs = &tested.logs;
        let untested = logs.constant.iter().chain(&logs.scarce).chain(&logs.incomplete).copied();
        let rows = rising(tested.anova.p()).into_iter().map(brief_row);
        output.every_gene = Some(Table::new(&header, rows.chain(untested.map(untested_row))));
    }

    fn every_sample(&self) -> Table {
        let TestPlan { names, known, .. } = self.plan;
        let row =
            |(at, name): (usize, &String)| shown(&[name, &known.class_of(at).unwrap_or("NA")]);
        Table::new(&["sample", "its group"], names.samples.iter().enumerate().map(row))
    }

    fn write_genes(&self, places: &[(usize, usize)], output: &Output) -> Result<()> {
        let (tested, groups) = (self.tested, self.compared_groups());
        let control = &self.plan.known.names()[self.plan.model.design.control];
        let header = "gene direction p significant adjustedP f cluster loading position".split(' ');
        let mut header: Vec<String> = header.map(str::to_owned).collect();
        header.extend(groups.iter().map(|group| format!("{group} - {control}")));
        header.extend(groups.iter().map(|group| format!("adjustedP {group} - {control}")));
        header.push("directionIn".to_owned());
        let ends =
            |group: &&str| ["lower", "upper"].map(|end| format!("{end} {group} - {control}"));
        header.extend(groups.iter().flat_map(ends));
        let mut table = output.table("genes.tsv", header)?;
        for (row, name) in self.plan.names.genes.iter().enumerate() {
            let gene = tested.logs.tested.binary_search(&row).ok();
            let (at, change) = tested.largest_change(row);
            table.cell(name)?;
            table.cell(&direction(change))?;
            table.cell(&gene.map_or(1.0, |gene| tested.anova.p()[gene]))?;
            table.cell(&gene.is_some_and(|gene| tested.calls.significant[gene]))?;
            table.cell(&gene.and_then(|gene| tested.adjusted(gene)))?;
            // A gene with no noise at all has no F.
            let f = gene.map(|gene| tested.anova.tests[0].f(gene) as f32);
            table.cell(&f.filter(|f| f.is_finite()))?;
            table.cell(&gene.map(|gene| places[gene].0))?;
            table.cell(&gene.map(|gene| tested.lists.loadings[gene] as f32))?;
            table.cell(&gene.map(|gene| places[gene].1))?;
            for &change in tested.logs.changes.row(row).iter() {
                table.cell(&known(change).map(rounded))?;
            }
            for compared in 0..groups.len() {
                table.cell(&gene.and_then(|gene| tested.adjusted_in(compared, gene)))?;
            }
            table.cell(&direction(change).map(|_| groups[at]))?;
            for (compared, end) in
                (0..groups.len()).flat_map(|compared| [(compared, 0), (compared, 1)])
            {
                table.cell(&gene.map(|gene| rounded(tested.interval(compared, gene)[end])))?;
            }
            table.row(&[])?;
        }
        table.finish()
    }
}

fn known(change: f64) -> Option<f64> {
    (!change.is_nan()).then_some(change)
}

fn direction(change: f64) -> Option<&'static str> {
    // A smaller change is only rounding.
    (change.abs() > 1e-12).then_some(if change > 0.0 { "up" } else { "down" })
}
