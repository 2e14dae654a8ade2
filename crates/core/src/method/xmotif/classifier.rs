//! Gives a sample the class that the motifs vote for.
//!
//! Distances over different genes cannot be compared, so the nearest single motif is a matter of
//! chance. Here every motif measures the sample against every class's mean, on its own genes, and
//! the least sum wins. That comes to a nearest centroid, with genes weighted by their motifs.

use serde::{Deserialize, Serialize};

use super::motif::Motif;
use super::pattern::{Pattern, deviations, mean_over, mean_square};
use crate::matrix::Dense;
use crate::stats::{median, members_of, rising};

/// So many of its most distinctive genes vote for a class as one more motif, so that a class for
/// which the search found none still has a say.
pub const CLASS_GENES: usize = 50;

pub struct Classifier {
    pub voters: Vec<Voter>,
    patterns: Vec<Pattern>,
}

pub struct Voter {
    pub gene: usize,
    /// The gene's weight; all sum to 1. Each class has an equal part, which its motifs share, and
    /// then their genes.
    pub weight: f64,
    /// The gene's standard deviation over all training samples.
    pub deviation: f64,
    /// The gene's mean in each class.
    pub means: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Prediction {
    pub class: usize,
    /// The nearest motif of that class, if it has any.
    pub motif: Option<String>,
    /// The distance from the class's means: the weighted root mean square, in standard deviations.
    pub distance: f64,
}

impl Classifier {
    /// Trains a classifier. Gives none if there is no motif.
    pub fn new(motifs: &[Motif], logs: &Dense, classes: &[usize]) -> Option<Self> {
        if motifs.is_empty() {
            return None;
        }
        let patterns = Pattern::all(motifs, logs, Some(classes));
        let members = members_of(classes);
        let voter = |(gene, deviation): (usize, f64)| {
            let means = members.iter().map(|samples| mean_over(logs.row(gene), samples)).collect();
            Voter { gene, weight: 0.0, deviation, means }
        };
        let mut voters: Vec<Voter> = deviations(logs).into_iter().enumerate().map(voter).collect();
        let present =
            Vec::from_iter((0..members.len()).filter(|&class| !members[class].is_empty()));
        let is_usable = |voter: &Voter| {
            voter.deviation > 0.0 && present.iter().all(|&class| voter.means[class].is_finite())
        };
        let usable = Vec::from_iter(voters.iter().map(is_usable));
        for &class in &present {
            let of_class = patterns.iter().filter(|pattern| pattern.class == Some(class));
            let genes_of =
                |pattern: &Pattern| pattern.genes.iter().map(|conserved| conserved.gene).collect();
            let mut lists: Vec<Vec<usize>> = of_class.map(genes_of).collect();
            let mut distinctive = by_distinctness(&voters, class, &members);
            distinctive.retain(|&gene| usable[gene]);
            distinctive.truncate(CLASS_GENES);
            lists.push(distinctive);
            for list in &lists {
                for &gene in list {
                    voters[gene].weight += ((lists.len() * list.len()) as f64).recip();
                }
            }
        }
        voters.retain(|voter| voter.weight > 0.0 && usable[voter.gene]);
        let total: f64 = voters.iter().map(|voter| voter.weight).sum();
        for voter in &mut voters {
            voter.weight /= total;
        }
        Some(Self { voters, patterns })
    }

    /// Classifies one sample, whose `value` of a gene may be NaN. Gives none if it has no gene that
    /// votes.
    pub fn predict(&self, value: impl Fn(usize) -> f32) -> Option<Prediction> {
        let to_class = |class: usize| {
            let step = |voter: &Voter| {
                (f64::from(value(voter.gene)) - voter.means[class]) / voter.deviation
            };
            Some((class, mean_square(self.voters.iter().map(|voter| (voter.weight, step(voter))))?))
        };
        let classes = 0..self.voters.first()?.means.len();
        let (class, square) = classes.filter_map(to_class).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let of_class = self.patterns.iter().filter(|pattern| pattern.class == Some(class));
        let measured = of_class.filter_map(|pattern| Some((pattern, pattern.distance(&value)?)));
        let nearest = measured.min_by(|a, b| a.1.total_cmp(&b.1));
        let motif = nearest.map(|(pattern, _)| pattern.id.clone());
        Some(Prediction { class, motif, distance: square.sqrt() })
    }

    /// Classifies each sample. `row` gives a training gene's row in `logs`.
    pub fn predict_all(
        &self,
        logs: &Dense,
        row: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Option<Prediction>> {
        let value = |gene, sample| row(gene).map_or(f32::NAN, |row| logs[(row, sample)]);
        (0..logs.columns()).map(|sample| self.predict(|gene| value(gene, sample))).collect()
    }
}

/// Orders the genes by how far the class's mean is from all samples', in standard deviations. A
/// usual deviation is added, or a gene that hardly varies could lead.
fn by_distinctness(voters: &[Voter], class: usize, members: &[Vec<usize>]) -> Vec<usize> {
    let samples: usize = members.iter().map(Vec::len).sum();
    let mut deviations = Vec::from_iter(voters.iter().map(|voter| voter.deviation));
    let usual = median(&mut deviations);
    let closeness = |voter: &Voter| {
        let sums = voter.means.iter().zip(members).filter(|(_, in_class)| !in_class.is_empty());
        let overall =
            sums.map(|(mean, in_class)| mean * in_class.len() as f64).sum::<f64>() / samples as f64;
        -(voter.means[class] - overall).abs() / (voter.deviation + usual)
    };
    rising(&Vec::from_iter(voters.iter().map(closeness)))
}
