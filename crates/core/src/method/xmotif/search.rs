//! The search for motifs: draw a seed, select the genes that are conserved in it, and expand it.

use std::collections::HashSet;

use rand::Rng;

use super::motif::{Motif, commonest, interval};
use super::ranks::Ranks;
use super::scores::{Change, Cut, GeneTest, select};
use super::seeds::Seeds;
use super::settings::{Expansion, SearchSettings};
use super::ttest::TTest;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;

/// With more samples than this, a step of the search makes several changes. With one at a time,
/// its time grows with the square of their number.
const FEW_SAMPLES: usize = 50;

pub struct Grower<'a> {
    values: &'a Dense,
    classes: Option<&'a [usize]>,
    settings: &'a SearchSettings,
    test: Box<dyn GeneTest>,
}

/// Gives the motifs by falling score, and then as they were found. `grow` gets each seed once,
/// since one that comes again can only give the same motif again.
pub fn find(
    seeds: &mut Seeds,
    tries: usize,
    mut random: impl Rng,
    mut grow: impl FnMut(Vec<usize>) -> Result<Option<Motif>>,
) -> Result<Vec<Motif>> {
    let mut motifs = Vec::<Motif>::new();
    let mut tried = HashSet::new();
    let mut accepted = HashSet::new();
    for _ in 0..tries {
        if let Some(seed) = seeds.draw(&mut random)
            && tried.insert(seed.clone())
            && let Some(motif) = grow(seed.clone())?
            && accepted.insert((motif.samples.clone(), motif.genes.clone()))
        {
            seeds.succeeded(&seed);
            motifs.push(motif);
        }
    }
    motifs.sort_by(|a, b| b.score.partial_cmp(&a.score).expect("finite scores"));
    for (number, motif) in (1..).zip(&mut motifs) {
        motif.id = format!("itemset{number}_{}_{}", motif.samples.len(), motif.genes.len());
    }
    Ok(motifs)
}

impl<'a> Grower<'a> {
    pub fn new(
        values: &'a Dense,
        classes: Option<&'a [usize]>,
        settings: &'a SearchSettings,
    ) -> Self {
        let cut = Cut { genes: values.rows(), limit: settings.limit() };
        let test: Box<dyn GeneTest> = if settings.by_ranks {
            Box::new(Ranks::new(values, cut))
        } else {
            Box::new(TTest::new(values, cut))
        };
        Self { values, classes, settings, test }
    }

    /// Grows a seed into a motif. One that has too few genes is not searched from, as that finds
    /// motifs in noise.
    pub fn grow(&self, seed: &[usize], control: &Control) -> Result<Option<Motif>> {
        let Some(mut motif) = self.motif_of(seed.to_vec()) else { return Ok(None) };
        let class = self
            .classes
            .filter(|_| self.settings.within_class)
            .map(|classes| (classes, commonest(classes, seed)));
        let may_join =
            |&sample: &usize| class.is_none_or(|(classes, class)| Some(classes[sample]) == class);
        match self.settings.expansion {
            Expansion::None => {}
            Expansion::GeneRange => {
                let rows = motif.genes.iter().map(|&gene| self.values.row(gene));
                let intervals: Vec<_> = rows.map(|row| (row, interval(row, seed))).collect();
                let fits = |&sample: &usize| {
                    intervals.iter().all(|(row, [min, max])| (min..=max).contains(&&row[sample]))
                };
                motif.samples = (0..self.values.columns())
                    .filter(|sample| seed.contains(sample) || may_join(sample) && fits(sample))
                    .collect();
            }
            Expansion::Search | Expansion::OnlyAdd => {
                let kept = if self.settings.expansion == Expansion::OnlyAdd { seed } else { &[] };
                while let Some((samples, score)) = self.step(&motif, may_join, kept) {
                    control.check()?;
                    motif.samples = samples;
                    motif.score = Some(score);
                }
                return Ok(self.motif_of(motif.samples));
            }
        }
        Ok(Some(motif))
    }

    /// Makes the better half of the changes that gain, or their quarter and so on, if together they
    /// beat the best one alone. Gives the new samples and their score, or none if no change gains.
    fn step(
        &self,
        motif: &Motif,
        may_join: impl Fn(&usize) -> bool,
        kept: &[usize],
    ) -> Option<(Vec<usize>, f64)> {
        let gains = self.gainful_changes(motif, may_join, kept);
        let &(_, best_alone) = gains.first()?;
        let after =
            |count: usize| changed(&motif.samples, gains[..count].iter().map(|gain| gain.0));
        let sizes = self.settings.min_samples..=self.values.columns() - 2;
        let mut count = if self.values.columns() > FEW_SAMPLES { gains.len() / 2 } else { 1 };
        while count > 1 {
            let samples = after(count);
            if sizes.contains(&samples.len())
                && let Some(Motif { samples, score: Some(score), .. }) = self.motif_of(samples)
                && score > best_alone
            {
                return Some((samples, score));
            }
            count /= 2;
        }
        Some((after(1), best_alone))
    }

    /// Lists the changes that raise the score, each with the score that it would give, the best
    /// first.
    fn gainful_changes(
        &self,
        motif: &Motif,
        may_join: impl Fn(&usize) -> bool,
        kept: &[usize],
    ) -> Vec<(Change, f64)> {
        let (members, samples) = (&motif.samples, self.values.columns());
        let change = |sample: usize| match members.binary_search(&sample) {
            Ok(_) => (members.len() > self.settings.min_samples && !kept.contains(&sample))
                .then_some(Change::Remove(sample)),
            Err(_) => {
                (members.len() + 2 < samples && may_join(&sample)).then_some(Change::Add(sample))
            }
        };
        let changes = Vec::from_iter((0..samples).filter_map(change));
        let mut gains = Vec::new();
        self.test.passing(members, &changes, &mut |change, genes| {
            let score = select(genes, self.settings.stouffer);
            let does_gain = motif.score.is_some_and(|now| score > now + 1e-9);
            if does_gain && genes.len() >= self.settings.min_genes {
                gains.push((change, score));
            }
        });
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        gains
    }

    fn motif_of(&self, samples: Vec<usize>) -> Option<Motif> {
        let mut genes = Vec::new();
        let mut score = None;
        self.test.passing(&samples, &[Change::None], &mut |_, passing| {
            score = Some(select(passing, self.settings.stouffer));
            genes = passing.iter().map(|&(gene, _)| gene).collect();
        });
        genes.sort_unstable();
        (genes.len() >= self.settings.min_genes).then_some(Motif {
            id: String::new(),
            genes,
            samples,
            score,
        })
    }
}

/// Gives the samples after the changes, in matrix order.
fn changed(members: &[usize], changes: impl Iterator<Item = Change>) -> Vec<usize> {
    let mut samples = members.to_vec();
    for change in changes {
        match change {
            Change::None => {}
            Change::Add(sample) => samples.push(sample),
            Change::Remove(sample) => samples.retain(|&other| other != sample),
        }
    }
    samples.sort_unstable();
    samples
}
