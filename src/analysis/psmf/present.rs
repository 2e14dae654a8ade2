//! The tables, figures and report of PSMF or SMF.

use crate::analysis::common::enrichment::{Enricher, GeneList};
use crate::analysis::common::gene_map::GeneMap;
use crate::analysis::common::sample_axis::factor_numbers;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, pick, rounded, score, shown};
use crate::analysis::summary::Group;
use crate::error::{Result, counted};
use crate::matrix::Symbols;
use crate::matrix::{Names, largest};
use crate::method::psmf::{Gene, Profiles, PsmfFit};
use crate::plot::{Axis, Heatmap, LineChart, Scale, Series, borrowed};
use crate::report::Table;

pub struct Factorised {
    pub profiles: Profiles,
    /// The names of the fitted profiles' genes and samples.
    pub names: Names,
    /// The genes that had no profile.
    pub left_out: Vec<String>,
    pub enricher: Option<Enricher>,
    pub fit: PsmfFit,
    /// The clusters are nested as [`PsmfFit::clusters`] gives them.
    pub clusters: Vec<Vec<Vec<usize>>>,
}

impl Factorised {
    pub fn present(&self, log2: bool, centre: bool, output: &mut Output) -> Result<Findings> {
        let reason = if centre { "constant" } else { "all 0" };
        output.set_aside("gene", &borrowed(&self.left_out), reason, |count, names| {
            format!("Gave no factor to {count} for being {reason}: {names}")
        })?;
        if let Some(enricher) = &self.enricher {
            enricher.report_unmatched(output)?;
        }
        if !self.fit.converged {
            output.warn(
                "The fit was stopped before it had settled, so some genes could still change their factors. Raise `maxIterations` to let it go on.",
            );
        }
        self.write(output)?;

        let factors = counted(self.fit.factors.nrows(), "factor");
        let genes = counted(self.profiles.genes, "gene");
        let mut answer = format!("Fitted {factors} to {genes}. {}", self.describe(output));
        if let Some(enricher) = &self.enricher {
            answer += &self.write_enrichment(enricher, output)?;
        }
        let mut preprocessing = Vec::new();
        if log2 {
            preprocessing.push("Took log2(x + 1).".to_owned());
        }
        if centre {
            preprocessing.push("Subtracted each gene's mean.".to_owned());
        }
        Ok(Findings { answer, groups: self.groups(), preprocessing, ..Findings::default() })
    }

    fn describe(&self, output: &mut Output) -> String {
        let having =
            |count: usize| self.fit.genes.iter().filter(|gene| gene.parts.len() == count).count();
        let counts = (1..=self.clusters.len()).filter(|&count| having(count) > 0);
        let fact = |count| Fact::count("genesWithFactors", having(count)).of(count);
        output.facts.extend(counts.clone().map(fact));
        let phrase =
            |count| format!("{} for {}", counted(count, "factor"), counted(having(count), "gene"));
        format!("Each gene is explained by only a few of them: {}.", listed(counts.map(phrase)))
    }

    /// The genes of each primary factor.
    fn groups(&self) -> Vec<Group> {
        let group = |(number, genes): (usize, &Vec<usize>)| {
            Group::new(format!("factor{number}"), &self.names, genes, &[])
        };
        (1..).zip(&self.clusters[0]).map(group).collect()
    }

    fn write(&self, output: &mut Output) -> Result<()> {
        self.write_genes(output)?;
        output.every_gene = Some(self.every_gene(&output.symbols));
        output.every_sample = Some(self.every_sample());
        output.report.heading("The factors");
        self.write_factors(output)?;
        output.report.heading("The genes");
        output.report.paragraph(
            "`assignments.tsv` has each gene's factors and weights, and `genes.tsv` its noise and \
             how likely each number of factors is.",
        );
        self.draw_genes(output)?;
        output.report.heading("The fit");
        self.write_objective(output)
    }

    /// Gives a sentence on the share of enriched clusters at each place.
    fn write_enrichment(&self, enricher: &Enricher, output: &mut Output) -> Result<String> {
        output.report.heading("Functions");
        let header = ["order", "clusters", "enriched", "share"];
        let mut table = output.table("enriched-share.tsv", header)?;
        let mut lists = Vec::<GeneList>::new();
        let mut rows = Vec::new();
        for (place, factors) in (1usize..).zip(&self.clusters) {
            let used: Vec<(usize, &Vec<usize>)> =
                (1..).zip(factors).filter(|(_, genes)| !genes.is_empty()).collect();
            let is_enriched = |genes: &[usize]| {
                enricher.test(genes).terms[0].p * enricher.tested_terms() as f64
                    <= enricher.options.alpha
            };
            let enriched = used.iter().filter(|(_, genes)| is_enriched(genes)).count();
            let share = (!used.is_empty()).then(|| enriched as f64 / used.len() as f64);
            table.row(&[&place, &used.len(), &enriched, &share.map(rounded)])?;
            if place == 1 {
                output.facts.push(Fact::count("enrichedFactors", enriched));
            }
            rows.push(shown(&[&place, &used.len(), &enriched, &score(share)]));
            for (factor, genes) in used {
                lists.push((format!("order{place}-factor{factor}"), genes.clone()));
            }
        }
        table.finish()?;
        output.report.paragraph(&format!(
            "The genes that have one factor in one place are a cluster. Here it counts as enriched \
             if its best term passes {} after Bonferroni's correction.",
            enricher.options.alpha
        ));
        let (all, enriched) = (&rows[0][1], &rows[0][2]);
        let sentence =
            format!(" The genes of {enriched} of {all} factors are enriched for a term.");
        output.preview("enriched-share.tsv", &header, rows);
        enricher.write("enrichment.tsv", &lists, output)?;
        Ok(sentence)
    }

    fn write_genes(&self, output: &Output) -> Result<()> {
        let header = ["gene", "order", "factor", "weight", "probability"];
        let mut parts = output.table("assignments.tsv", header)?;
        let mut header = ["gene", "factors", "noise"].map(str::to_owned).to_vec();
        header.extend((1..=self.fit.genes[0].counts.len()).map(|n| format!("probabilityOf{n}")));
        let mut genes = output.table("genes.tsv", header)?;
        for (name, gene) in self.names.genes.iter().zip(&self.fit.genes) {
            for (order, part) in (1usize..).zip(&gene.parts) {
                let probability = part.probability.map(rounded);
                let weight = part.weight as f32;
                parts.row(&[name, &order, &(part.factor + 1), &weight, &probability])?;
            }
            let numbers = [&[gene.parts.len() as f64, gene.noise], &gene.counts[..]].concat();
            genes.labelled_row(name, numbers.into_iter().map(|number| number as f32))?;
        }
        parts.finish()?;
        genes.finish()
    }

    fn write_factors(&self, output: &mut Output) -> Result<()> {
        let numbers = factor_numbers(self.fit.factors.nrows());
        let value = |factor, sample| self.fit.factors[(factor, sample)] as f32;
        output.matrix("factors.tsv", "factor", [&numbers, &self.names.samples], value)?;
        let order = self.samples_by_factor();
        let map = Heatmap {
            title: "Factor profiles",
            rows: Axis { title: "Factor", labels: &borrowed(&numbers) },
            columns: Axis { title: "Sample", labels: &pick(&self.names.samples, &order) },
            value: &|factor, at| value(factor, order[at]),
            scale: Scale::Diverging { limit: 3.0 },
            scale_title: "Value",
            tracks: Vec::new(),
            profile: None,
            tree: &[],
            square: false,
        };
        let caption = "Each factor in each sample, with the samples grouped by their highest \
                       factor. The values are in `factors.tsv`.";
        output.figure("factors", &map.draw(), caption)?;

        let header = ["factor", "primaryGenes", "furtherGenes", "variance"];
        let mut table = output.table("factor-use.tsv", header)?;
        let mut rows = Vec::new();
        let mut unused = Vec::new();
        for (factor, (number, primary)) in numbers.iter().zip(&self.clusters[0]).enumerate() {
            let further: usize = self.clusters[1..].iter().map(|place| place[factor].len()).sum();
            let variance = self.fit.variances.as_ref().map(|all| all[factor] as f32);
            table.row(&[number, &primary.len(), &further, &variance])?;
            let leaders = output.symbols.pick(&self.names.genes, primary.iter().take(5)).join(", ");
            rows.push(shown(&[number, &primary.len(), &further, &leaders]));
            if primary.len() + further == 0 {
                unused.push(number);
            }
        }
        if !unused.is_empty() {
            let unused = listed(unused);
            output.warn(format!("No gene uses factor {unused}; fewer `factors` would do."));
        }
        let header =
            ["factor", "genes that it leads", "further genes that use it", "leading genes"];
        output.preview("factor-use.tsv", &header, rows);
        table.finish()
    }

    fn samples_by_factor(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.profiles.samples);
        order.sort_by_cached_key(|&sample| self.highest_factor(sample));
        order
    }

    fn highest_factor(&self, sample: usize) -> usize {
        largest(self.fit.factors.column(sample).iter())
    }

    fn every_sample(&self) -> Table {
        let row = |(at, name): (usize, &String)| shown(&[name, &(self.highest_factor(at) + 1)]);
        Table::new(
            &["sample", "its highest factor"],
            self.names.samples.iter().enumerate().map(row),
        )
    }

    fn every_gene(&self, symbols: &Symbols) -> Table {
        let row = |(name, gene): (&String, &Gene)| {
            let numbers = gene.parts.iter().map(|part| (part.factor + 1).to_string());
            let probability = gene.parts.first().and_then(|part| part.probability);
            let probability = probability.map_or("NA".to_owned(), score);
            vec![symbols.with_label(name), Vec::from_iter(numbers).join(" + "), probability]
        };
        let left_out = |name: &String| shown(&[&symbols.with_label(name), &"none", &"NA"]);
        let rows = self.names.genes.iter().zip(&self.fit.genes).map(row);
        let header = ["gene", "its factors", "probability of the first"];
        Table::new(&header, rows.chain(self.left_out.iter().map(left_out)))
    }

    fn draw_genes(&self, output: &mut Output) -> Result<()> {
        let path = |gene: usize| {
            self.fit.genes[gene].parts.iter().map(|part| (part.factor, part.weight < 0.0))
        };
        let mut genes = Vec::from_iter(0..self.fit.genes.len());
        genes.sort_by(|&a, &b| path(a).cmp(path(b)));
        let label = |gene: usize| {
            let factors: Vec<String> =
                path(gene).map(|(factor, _)| (factor + 1).to_string()).collect();
            (
                format!("{}: {}", factors.join(", "), output.symbols.of(&self.names.genes[gene])),
                gene,
            )
        };
        let map = GeneMap {
            title: "Genes by their factors",
            row_title: "Factors and gene",
            genes: genes.into_iter().map(label).collect(),
            samples: &self.names.samples,
            order: &self.samples_by_factor(),
            tracks: Vec::new(),
            profile: None,
        };
        let caption = "Genes go by their primary factor and its sign, then their secondary, and so \
                       on; samples by their highest factor.";
        let figure = map.draw(|gene| Ok(self.profiles.gene(gene).iter().copied().collect()))?;
        output.figure("heatmap", &figure, caption)
    }

    fn write_objective(&self, output: &mut Output) -> Result<()> {
        let (first, file, heading, title) = match self.fit.variances {
            Some(_) => (2, "free-energy", "freeEnergy", "Free energy"),
            None => (1, "squared-error", "squaredError", "Squared error"),
        };
        let objectives = &self.fit.objectives;
        let iterations: Vec<String> =
            (first..first + objectives.len()).map(|number| number.to_string()).collect();
        let labels = [&iterations[..], &[heading.to_owned()]];
        output.matrix(&format!("{file}.tsv"), "iteration", labels, |at, _| objectives[at])?;
        let chart = LineChart {
            title,
            x: Axis { title: "Iteration", labels: &borrowed(&iterations) },
            y_title: title,
            series: vec![Series { name: String::new(), values: objectives }],
            y_include: &[],
            mark: None,
        };
        let caption =
            if self.fit.converged { "The fit settled." } else { "The fit had not settled." };
        output.figure(file, &chart.draw(), caption)
    }
}
