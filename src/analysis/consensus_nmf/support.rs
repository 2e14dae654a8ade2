//! Tests the sources against each other and the factors, and says what came of it.

use nalgebra::DVector;

use super::prepare::PreparedSource;
use super::sources::JoinedSource;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score, shown, significant_digits};
use crate::error::{Result, quoted};
use crate::matrix::Dense;
use crate::method::consensus_nmf::{LEAST_SAMPLES, SampleSimilarities, SourceSupport, Standing};

/// With more factors than this, the answer would be too long if it described them.
const MOST_NAMED: usize = 6;

pub struct Support {
    /// Each source's test. The list is empty if there are too few samples to test.
    sources: Vec<SourceSupport>,
    titles: Vec<String>,
    rank: usize,
}

impl Support {
    /// Tests the sources against each other and against `h`, which is samples x factors. Their logarithms
    /// are of these `samples`.
    pub fn of(
        joined: &[JoinedSource],
        prepared: &[PreparedSource],
        samples: &[usize],
        h: &Dense,
    ) -> Self {
        let titles = joined.iter().map(|source| source.title.clone()).collect();
        let mut support = Self { sources: Vec::new(), titles, rank: h.columns() };
        if samples.len() < LEAST_SAMPLES {
            return support;
        }
        let similarities =
            Vec::from_iter(prepared.iter().map(|source| SampleSimilarities::of(&source.logs)));
        // H is taken as shares, since a sample's depth is in all its factors but not in the
        // logarithms.
        let shares = h.row_shares();
        let share = |sample: usize, factor: usize| f64::from(shares[(sample, factor)].max(0.0));
        let factor = |index| DVector::from_fn(samples.len(), |at, _| share(samples[at], index));
        support.sources =
            SourceSupport::all(&similarities, &Vec::from_iter((0..h.columns()).map(factor)));
        support
    }

    /// A single factor has no pattern to test.
    pub fn allows_markers(&self, source: usize, factor: usize) -> bool {
        let is_supported = |source: &SourceSupport| source.factors[factor].is_supported;
        self.rank == 1 || self.sources.get(source).is_none_or(is_supported)
    }

    /// Whether the clusters rest on anything, as far as could be told.
    pub fn is_usable(&self) -> bool {
        let supports = |source: &SourceSupport| {
            source.standing == Standing::Agrees
                && (self.rank == 1 || source.factors.iter().any(|tested| tested.is_supported))
        };
        self.is_untested() || self.sources.iter().any(supports)
    }

    /// Gives the outcome of the tests as whole sentences, for the answer.
    pub fn verdict(&self) -> String {
        if self.is_untested() {
            return "There are too few samples or rows to tell whether the sources agree."
                .to_owned();
        }
        let agreeing = self.titles_with(Standing::Agrees);
        let mut sentences = vec![match agreeing.len() {
            0 => "The sources share no pattern of samples beyond chance.".to_owned(),
            _ => format!("The sources {} agree beyond chance.", listed(&agreeing)),
        }];
        sentences.extend(self.warnings());
        if !agreeing.is_empty() && (2..=MOST_NAMED).contains(&self.rank) {
            sentences.extend(self.describe_factors());
        }
        sentences.join(" ")
    }

    pub fn write(
        &self,
        joined: &[JoinedSource],
        relative_errors: &[f64],
        output: &mut Output,
    ) -> Result<()> {
        output.warnings.extend(self.warnings());
        let header = ["source", "name", "rows", "relativeError", "verdict", "agreement", "p"];
        let mut table = output.table("sources.tsv", header)?;
        let mut rows = Vec::new();
        for (at, (source, &error)) in joined.iter().zip(relative_errors).enumerate() {
            let (tested, genes) = (self.sources.get(at), source.genes.len());
            let verdict = tested.map_or("untested", |tested| match tested.standing {
                Standing::Agrees => "agrees",
                Standing::Apart => "apart",
                Standing::Noise => "noise",
                Standing::Untested => "untested",
            });
            let (agreement, p) = tested.map(|tested| (rounded(tested.agreement), tested.p)).unzip();
            let title = &source.title;
            table.row(&[&(at + 1), title, &genes, &rounded(error), &verdict, &agreement, &p])?;
            output.facts.push(Fact::text("sourceVerdict", verdict).of(title));
            let p = p.map_or(String::new(), significant_digits);
            rows.push(shown(&[title, &genes, &verdict, &score(agreement), &p, &score(error)]));
        }
        table.finish()?;
        output.report.heading("The sources");
        output.report.paragraph(
            "The agreement is 1 if a source finds the same samples alike as the others do, and \
             near 0 if not; p is the chance of so much with its samples shuffled. The relative \
             error does not tell a good source from a bad one, since even noise is easy to fit.",
        );
        let header = ["source", "rows", "verdict", "agreement", "p", "relative error"];
        output.preview("sources.tsv", &header, rows);
        self.write_factors(output)
    }

    /// Whether the source shows the factor, for the report.
    pub fn describe(&self, source: usize, factor: usize) -> String {
        let Some(tested) = self.sources.get(source) else { return "untested".to_owned() };
        let tested = tested.factors[factor];
        if tested.is_supported {
            format!("yes, {:.0}%", 100.0 * tested.predicted)
        } else {
            "no".to_owned()
        }
    }

    fn write_factors(&self, output: &mut Output) -> Result<()> {
        let header = ["factor", "source", "name", "supported", "predicted", "p"];
        let mut table = output.table("support.tsv", header)?;
        for factor in 0..self.rank {
            for (at, (source, title)) in self.sources.iter().zip(&self.titles).enumerate() {
                let tested = source.factors[factor];
                let predicted = rounded(tested.predicted);
                if tested.is_supported {
                    output
                        .facts
                        .push(Fact::text("supportedBy", title).of(format!("factor{}", factor + 1)));
                }
                table.row(&[
                    &(factor + 1),
                    &(at + 1),
                    title,
                    &tested.is_supported,
                    &predicted,
                    &tested.p,
                ])?;
            }
        }
        table.finish()
    }

    fn is_untested(&self) -> bool {
        self.sources.iter().all(|source| source.standing == Standing::Untested)
    }

    fn titles_where(&self, test: impl Fn(&SourceSupport) -> bool) -> Vec<String> {
        let passing = self.sources.iter().zip(&self.titles).filter(|(source, _)| test(source));
        passing.map(|(_, title)| quoted(title)).collect()
    }

    fn titles_with(&self, standing: Standing) -> Vec<String> {
        self.titles_where(|source| source.standing == standing)
    }

    fn warnings(&self) -> Vec<String> {
        let [noise, apart] =
            [Standing::Noise, Standing::Apart].map(|standing| self.titles_with(standing));
        let mut warnings = Vec::new();
        if !noise.is_empty() {
            warnings.push(format!(
                "The values of {} look like pure noise, which only blurs the factors; leave such a \
                 source out.",
                listed(&noise)
            ));
        }
        if !apart.is_empty() {
            warnings.push(format!(
                "The patterns in {} are in no other source. Check that the samples are named \
                 rightly there, since shuffled ones look like this.",
                listed(&apart)
            ));
        }
        warnings
    }

    /// Gives a sentence for each set of factors that have the same sources.
    fn describe_factors(&self) -> Vec<String> {
        let mut sets: Vec<(Vec<String>, Vec<usize>)> = Vec::new();
        for factor in 0..self.rank {
            let sources = self.titles_where(|source| source.factors[factor].is_supported);
            match sets.iter_mut().find(|set| set.0 == sources) {
                Some(set) => set.1.push(factor + 1),
                None => sets.push((sources, vec![factor + 1])),
            }
        }
        let sentence = |(sources, factors): (Vec<String>, Vec<usize>)| {
            let subject = match factors[..] {
                [only] => format!("Factor {only} is"),
                _ => format!("Factors {} are", listed(factors)),
            };
            let sources = match &sources[..] {
                [] => "no source".to_owned(),
                [only] => format!("{only} alone"),
                all if all.len() == self.titles.len() => "every source".to_owned(),
                some => listed(some),
            };
            format!("{subject} supported by {sources}.")
        };
        sets.into_iter().map(sentence).collect()
    }
}
