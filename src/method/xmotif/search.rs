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

pub struct Grower<'a> {
    values: &'a Dense,
    classes: Option<&'a [usize]>,
    settings: &'a SearchSettings,
    test: Box<dyn GeneTest>,
}

/// The motifs by falling score, and then as they were found. `grow` gets each seed once, since one
/// that comes again can only give the same motif again.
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

    /// A seed that has too few genes is not searched from, as that finds motifs in noise.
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
                while let Some((change, score)) = self.best_change(&motif, may_join, kept) {
                    control.check()?;
                    motif.score = Some(score);
                    match change {
                        Change::Add(sample) => motif
                            .samples
                            .insert(motif.samples.partition_point(|&other| other < sample), sample),
                        _ => motif.samples.retain(|&sample| change != Change::Remove(sample)),
                    }
                }
                return Ok(self.motif_of(motif.samples));
            }
        }
        Ok(Some(motif))
    }

    /// The one that gains most, if any gains.
    fn best_change(
        &self,
        motif: &Motif,
        may_join: impl Fn(&usize) -> bool,
        kept: &[usize],
    ) -> Option<(Change, f64)> {
        let (members, samples) = (&motif.samples, self.values.columns());
        let change = |sample: usize| match members.binary_search(&sample) {
            Ok(_) => (members.len() > self.settings.min_samples && !kept.contains(&sample))
                .then_some(Change::Remove(sample)),
            Err(_) => {
                (members.len() + 2 < samples && may_join(&sample)).then_some(Change::Add(sample))
            }
        };
        let changes = Vec::from_iter((0..samples).filter_map(change));
        let mut best = (Change::None, motif.score? + 1e-9);
        self.test.passing(members, &changes, &mut |change, genes| {
            let score = select(genes, self.settings.stouffer);
            if genes.len() >= self.settings.min_genes && score > best.1 {
                best = (change, score);
            }
        });
        Some(best).filter(|best| best.0 != Change::None)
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
