//! What else one rank's clusters follow: a column of the sample sheet, or the samples' depth.

use std::collections::BTreeMap;

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, score, significant_digits};
use crate::error::{Result, quoted};
use crate::method::preparation::ValueScale;
use crate::stats::{Agreement, anova_p, association_p, explained_share, mean};

const MOST_P: f64 = 0.05;
/// A weaker link may be real, but does not explain the clusters.
const LEAST_ADJUSTED_RAND: f64 = 0.2;
const MATCHING: f64 = 0.8;
/// Of the variance of the depths' logarithms, and between the deepest cluster and the shallowest.
const LEAST_DEPTH_SHARE: f64 = 0.5;
const LEAST_DEPTH_RATIO: f64 = 1.5;

pub struct Links {
    /// The class column first.
    columns: Vec<Link>,
    /// Between the deepest cluster and the shallowest, if the clusters follow the depth.
    depth_ratio: Option<f64>,
}

struct Link {
    heading: String,
    adjusted_rand: Option<f64>,
    p: f64,
}

impl Links {
    pub fn of(clusters: &[Option<usize>], known: Option<&KnownClasses>, levels: &[f64]) -> Self {
        let mut columns = Vec::new();
        if let Some(known) = known {
            columns.push(Link::of(known.heading(), known.members(), clusters));
            let others = known.others.iter().filter(|column| column.tells_groups());
            columns.extend(
                others.map(|column| Link::of(&column.heading, &column.members(), clusters)),
            );
        }
        Self { columns, depth_ratio: depth_ratio(clusters, levels) }
    }

    pub fn match_the_classes(&self) -> bool {
        self.columns
            .first()
            .is_some_and(|link| link.p <= MOST_P && link.adjusted_rand >= Some(MATCHING))
    }

    /// For the answer. `removed` is the heading of the batches that were taken out.
    pub fn sentences(&self, scale: ValueScale, removed: Option<&str>) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(rival) = self.rival() {
            let [heading, classes] =
                [&rival.heading, &self.columns[0].heading].map(|own| quoted(own));
            let advice = match removed {
                None => "if it is a batch, name it in `batchColumn` to take its effect out",
                Some(_) => "bear that in mind before you read them as biology",
            };
            sentences.push(format!(
                "The clusters follow the sheet's column {heading} more closely than {classes}; \
                 {advice}."
            ));
        }
        if let Some(ratio) = self.depth_ratio {
            let depth =
                if scale == ValueScale::Counts { "depth" } else { "depth (their overall level)" };
            sentences.push(format!(
                "The clusters follow the samples' {depth}, which differs {ratio:.1}-fold between \
                 them, so they may be technical."
            ));
        }
        sentences
    }

    pub fn write(&self, rank: usize, output: &mut Output) -> Result<()> {
        if self.columns.is_empty() {
            return Ok(());
        }
        let file = format!("k{rank}/sheet.tsv");
        let mut table = output.table(&file, ["column", "adjustedRand", "p"])?;
        for link in &self.columns {
            table.row(&[&link.heading, &link.adjusted_rand.map(rounded), &link.p])?;
        }
        if self.columns.len() > 1 {
            output.report.paragraph(
                "How closely the clusters follow each column of the sample sheet. The adjusted \
                 Rand index is 1 for the same grouping and near 0 by chance, and p is the chance \
                 of so close a match between unrelated groupings.",
            );
            let row = |link: &Link| {
                vec![link.heading.clone(), score(link.adjusted_rand), significant_digits(link.p)]
            };
            output.preview(
                &file,
                &["column", "adjusted Rand index", "p"],
                self.columns.iter().map(row),
            );
        }
        table.finish()
    }

    /// The column that the clusters follow best, if that is plain and it is not the classes.
    fn rival(&self) -> Option<&Link> {
        let (classes, others) = self.columns.split_first()?;
        let strength = |link: &Link| link.adjusted_rand.unwrap_or(0.0);
        let least = strength(classes).max(LEAST_ADJUSTED_RAND);
        let rivals = others.iter().filter(|link| link.p <= MOST_P && strength(link) > least);
        rivals.max_by(|a, b| strength(a).total_cmp(&strength(b)))
    }
}

impl Link {
    fn of(heading: &str, members: &[Option<usize>], clusters: &[Option<usize>]) -> Self {
        let pairs =
            clusters.iter().zip(members).filter_map(|(cluster, member)| cluster.zip(*member));
        let pairs: Vec<(usize, usize)> = pairs.collect();
        let p = association_p(&pairs);
        Self { heading: heading.to_owned(), adjusted_rand: Agreement::of(pairs).adjusted_rand, p }
    }
}

fn depth_ratio(clusters: &[Option<usize>], levels: &[f64]) -> Option<f64> {
    let mut by_cluster = BTreeMap::<usize, Vec<f64>>::new();
    for (cluster, &level) in clusters.iter().zip(levels).filter(|&(_, &level)| level > 0.0) {
        if let Some(cluster) = cluster {
            by_cluster.entry(*cluster).or_default().push(level.ln());
        }
    }
    let groups: Vec<Vec<f64>> = by_cluster.into_values().collect();
    let samples: usize = groups.iter().map(Vec::len).sum();
    if !(2..samples).contains(&groups.len()) {
        return None;
    }
    let means = groups.iter().map(|own| mean(own));
    let ratio = (means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min)).exp();
    let share = explained_share(&groups);
    let is_plain = share >= LEAST_DEPTH_SHARE && anova_p(share, samples, groups.len()) <= MOST_P;
    (is_plain && ratio >= LEAST_DEPTH_RATIO).then_some(ratio)
}
