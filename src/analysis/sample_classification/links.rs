//! What else one rank's clusters follow: a column of the sample sheet, or the samples' depth.

use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, score, significant_digits};
use crate::error::{Result, quoted};
use crate::method::preparation::ValueScale;
use crate::stats::{Link, Outcome, depth_ratio, test_links};

/// A weaker link may be real, but does not explain the clusters.
const LEAST_ADJUSTED_RAND: f64 = 0.2;
/// Two classes reach this index when about one sample in twenty is misplaced.
const MATCHING: f64 = 0.8;

pub struct Links {
    /// Each column's heading and link. The classes come first, if there are any.
    columns: Vec<(String, Link)>,
    has_classes: bool,
    /// Between the deepest cluster and the shallowest, if the clusters follow the depth.
    depth_ratio: Option<f64>,
}

impl Links {
    pub fn of(clusters: &[Option<usize>], sheet: &Sheet, depths: &[f64]) -> Self {
        let compared = sheet.compared();
        let members = Vec::from_iter(compared.iter().map(|(_, groups)| &groups.members[..]));
        let links = test_links(&[Outcome::Clusters(clusters)], &members);
        Self {
            columns: compared.iter().map(|&(heading, _)| heading.to_owned()).zip(links).collect(),
            has_classes: sheet.classes.is_some(),
            depth_ratio: depth_ratio(clusters, depths),
        }
    }

    pub fn match_the_classes(&self) -> bool {
        self.classes()
            .is_some_and(|(_, link)| link.is_significant() && link.strength >= Some(MATCHING))
    }

    /// For the answer. `removed` is the heading of the batches that were taken out.
    pub fn sentences(&self, scale: ValueScale, removed: Option<&str>) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(rival) = self.rival() {
            let than =
                |(classes, _): &(String, Link)| format!(" more closely than {}", quoted(classes));
            let advice = match removed {
                None => "if it is a batch, name it in `batchColumn` to take its effect out",
                Some(_) => "bear that in mind before you read them as biology",
            };
            sentences.push(format!(
                "The classes follow the sheet's column {}{}; {advice}.",
                quoted(rival),
                self.classes().map_or(String::new(), than)
            ));
        }
        if let Some(ratio) = self.depth_ratio {
            let depth =
                if scale == ValueScale::Counts { "depth" } else { "depth (their overall level)" };
            sentences.push(format!(
                "The classes follow the samples' {depth}, which differs {ratio:.1}-fold between \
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
        let mut table = output.table(&file, ["column", "adjustedRand", "p", "q"])?;
        for (heading, link) in &self.columns {
            table.row(&[heading, &link.strength.map(rounded), &link.p, &link.q])?;
        }
        if self.columns.len() > usize::from(self.has_classes) {
            output.report.paragraph(
                "How closely the classes follow each column of the sample sheet. The adjusted \
                 Rand index is 1 for the same grouping and near 0 by chance. p is the chance of so \
                 close a match between unrelated groupings, and q allows for the number of columns.",
            );
            let row = |(heading, link): &(String, Link)| {
                let [p, q] = [link.p, link.q].map(significant_digits);
                vec![heading.clone(), score(link.strength), p, q]
            };
            let header = ["column", "adjusted Rand index", "p", "q"];
            output.preview(&file, &header, self.columns.iter().map(row));
        }
        table.finish()
    }

    fn classes(&self) -> Option<&(String, Link)> {
        self.columns.first().filter(|_| self.has_classes)
    }

    /// Gives the column that the clusters follow best, if that is plain and it is not the classes.
    fn rival(&self) -> Option<&str> {
        let strength = |(_, link): &(String, Link)| link.strength.unwrap_or(0.0);
        let least = self.classes().map_or(0.0, strength).max(LEAST_ADJUSTED_RAND);
        let rivals = self
            .columns
            .iter()
            .filter(|column| column.1.is_significant() && strength(column) > least);
        rivals
            .max_by(|a, b| strength(a).total_cmp(&strength(b)))
            .map(|(heading, _)| heading.as_str())
    }
}
