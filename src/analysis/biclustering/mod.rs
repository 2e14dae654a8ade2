//! Biclustering: each sparse factor's genes, and the samples where they are high.

mod lookup;
mod present;

use std::collections::BTreeMap;

use super::common::study::{Place, Purpose, Study, StudyOptions, StudyPlan};
use super::listing::{Example, FileNotes, ModelKind, Question};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use crate::error::Result;
use crate::executor::{UnitKind, unit_kind};
use crate::matrix::StoredMatrix;
use crate::method::biclustering::{Bicluster, SampleRule};
use crate::method::factor_ranks::CrossValidation;
use crate::method::nmf::{GeneRule, Keep, Runs};
use crate::options::{Declared, choice, options};
use present::RankBiclusters;

options! {
    pub struct BiclusterOptions() {
        study: StudyOptions = StudyOptions::declare(Purpose::Biclusters),
        /// A bicluster's genes: its factor's markers, or its leading genes by weight up to the
        /// first that weighs as much in another factor, as in the original bioNMF.
        gene_rule: GeneRule = choice("geneRule", &GENE_RULES).or(GeneRule::Markers).rare(),
        /// A bicluster's samples: those where its genes are clearly raised, or those whose largest
        /// factor it is, as in the original bioNMF.
        sample_rule: SampleRule = choice("sampleRule", &SAMPLE_RULES).or(SampleRule::Raised).rare(),
    }
}

const GENE_RULES: [(&str, GeneRule); 2] =
    [("markers", GeneRule::Markers), ("leading", GeneRule::Leading)];
const SAMPLE_RULES: [(&str, SampleRule); 2] =
    [("raised", SampleRule::Raised), ("leading", SampleRule::Leading)];

pub struct BiclusterPlan {
    study: StudyPlan,
    gene_rule: GeneRule,
    sample_rule: SampleRule,
}

pub struct Biclusters {
    study: Study,
    by_rank: BTreeMap<usize, Vec<Bicluster>>,
}

impl Plan for BiclusterPlan {
    type Options = BiclusterOptions;
    type Computed = Biclusters;
    const NAME: &str = "biclustering";
    const TITLE: &str = "Biclustering";
    const ABOUT: &str = "Which groups of genes are high together, and in which samples?";
    const CAUTION: &str = "\
        Rely on the biclusters that most runs found. Genes at the edge of one may come and \
        go with another seed.";
    const KEY_FIGURES: &[&str] = &["bicluster1"];
    const MAIN_TABLES: &[&str] = &["biclusters.tsv"];
    const QUESTION: Question = Question::Groups;
    const EXAMPLE: Example =
        Example { matrix: "golub.tsv", options: "classes=golub-classes.tsv rank=3" };
    const FILES: FileNotes = &[
        ("bicluster-order.tsv", "The samples, in the order of this bicluster's figure."),
        ("bicluster.tsv", "The values of this bicluster's genes in its samples."),
        ("biclusters.tsv", "Each bicluster's genes and samples."),
        ("consistency.tsv", "Each bicluster's size, and the share of runs that found it."),
    ];
    const WRITES_MODEL: Option<ModelKind> = Some(ModelKind::Nmf);
    const DECLARE: fn() -> Declared<BiclusterOptions> = BiclusterOptions::declare;
    const UNITS: &[UnitKind] = &[unit_kind::<Runs>(), unit_kind::<CrossValidation>()];

    fn new(matrix: &StoredMatrix, options: BiclusterOptions) -> Result<(Self, Needs)> {
        let BiclusterOptions { study, gene_rule, sample_rule } = options;
        let (study, needs) = StudyPlan::new(matrix, study, Purpose::Biclusters)?;
        Ok((Self { study, gene_rule, sample_rule }, needs))
    }

    fn outline(&self) -> String {
        self.study.scope.outline()
    }

    fn compute(&self, context: &Context) -> Result<Biclusters> {
        let keep = Keep { w: false, genes: Some(self.gene_rule), factors: false };
        let study = Study::compute(&self.study, keep, context)?;
        let mut by_rank = BTreeMap::new();
        for rank in &study.ranks {
            let matrix = &study.prepared.matrix;
            let found = Bicluster::all(&rank.survey, &rank.factors, matrix, self.sample_rule)?;
            by_rank.insert(rank.survey.rank, found);
        }
        Ok(Biclusters { study, by_rank })
    }

    fn options_used(&self, found: &Biclusters) -> BiclusterOptions {
        let Self { gene_rule, sample_rule, .. } = *self;
        BiclusterOptions { study: found.study.options.clone(), gene_rule, sample_rule }
    }

    fn methods(&self, found: &Biclusters, steps: &str) -> String {
        let genes = match self.gene_rule {
            GeneRule::Markers => "its specific genes (Kim and Park 2007)",
            GeneRule::Leading => "its leading genes",
        };
        let samples = match self.sample_rule {
            SampleRule::Raised => "in which those were raised",
            SampleRule::Leading => "whose largest factor it was",
        };
        format!(
            "{steps}{}Each factor gave a bicluster (Carmona-Saez et al. 2006) of {genes}, and the samples {samples}.",
            found.study.describe_factors()
        )
    }

    fn present(&self, found: &Biclusters, output: &mut Output) -> Result<Findings> {
        let Biclusters { study, by_rank } = found;
        let at = |k: usize| {
            let rank =
                study.ranks.iter().find(|rank| rank.survey.rank == k).expect("one of its ranks");
            RankBiclusters { study, rank, all: &by_rank[&k] }
        };
        let findings =
            study.present_factors(&self.study, output, Place::First, |rank, output| {
                at(rank.survey.rank).write(output)
            })?;
        let mut ranks = Vec::from_iter(by_rank.keys().map(|&k| at(k)));
        ranks.sort_by_key(|rank| rank.rank.survey.rank != study.featured().survey.rank);
        lookup::write(&ranks, output);
        let featured = &ranks[0];
        Ok(Findings {
            answer: featured.answer() + &study.dominance() + &findings.answer,
            groups: featured.groups(),
            ..findings
        })
    }
}
