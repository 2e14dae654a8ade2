//! Assignment that learns from the cohort.
//!
//! The catalogue is first cut to the signatures that the cohort needs. Then each sample's exposures
//! are drawn from their posterior, under a prior that the other samples' last draws give.

use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assignment::{Assignment, Doubt};
use super::chain::Chain;
use super::likelihood::{Likelihood, Mixture, Noise};
use super::misfit::SharedMisfit;
use super::prior::{Prior, Tally};
use super::screening::needed_signatures;
use super::search::Search;
use super::selection::Subset;
use super::tumours::{FullFits, Tumours};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::largest;
use crate::stats::random_stream;

/// The prior hardly changes after this many rounds.
const ROUNDS: usize = 3;
/// A round of learning takes few sweeps, since the cohort averages their noise.
const SWEEPS_TO_LEARN: usize = 20;
/// More sweeps for a sample's answer do not raise the benchmarks' scores.
const SWEEPS_TO_ANSWER: usize = 100;
/// The exposures are the mean of at least this many draws that have just the chosen signatures.
const LEAST_DRAWS: usize = 20;
/// The chains start from a search with this penalty, which is about what the prior will ask.
const PENALTY_AT_START: f64 = 3.0;
/// With no other sample to go by, a tumour is expected to have this many of the catalogue's signatures.
const USUAL_SIGNATURES: f64 = 4.0;
/// A signature that is always allowed is then expected with this chance.
const CHANCE_OF_ALLOWED: f64 = 0.9;

#[derive(Clone, Serialize, Deserialize)]
pub struct CohortSettings {
    /// The log-likelihood that a signature must add to the cohort.
    pub penalty: f64,
    /// These signatures need no proof.
    pub always_allowed: Vec<usize>,
    /// How many draws give the intervals.
    pub draws: usize,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Cohort {
    settings: CohortSettings,
    needed: Vec<usize>,
    /// The samples that have mutations, in their order.
    members: Vec<Member>,
    /// The sum of the members' tallies, for each needed signature.
    tallies: Vec<Tally>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    sample: usize,
    noise: Noise,
    /// What the shared misfit alone could gain a signature in this sample.
    margin: f64,
    last_draw: Subset,
    tallies: Vec<Tally>,
}

impl Cohort {
    pub fn learn(
        tumours: &Tumours,
        fits: &FullFits,
        settings: CohortSettings,
        control: &Control,
    ) -> Result<Self> {
        let misfit = SharedMisfit::of(tumours, fits);
        let needed = needed_signatures(tumours, fits, misfit, &settings, control)?;
        let start = |(sample, _): &(usize, _)| Member::new(tumours, *sample, &needed, misfit);
        let members = fits.0.par_iter().filter_map(start).collect();
        let mut cohort = Self { settings, needed, members, tallies: Vec::new() };
        cohort.add_up_tallies();
        for round in 1..=ROUNDS {
            let redraw = |member| control.check().map(|()| cohort.redrawn(tumours, member, round));
            cohort.members = cohort.members.par_iter().map(redraw).collect::<Result<_>>()?;
            cohort.add_up_tallies();
        }
        Ok(cohort)
    }

    /// Gives none if the sample has no mutation that a signature could give.
    pub fn assign(&self, tumours: &Tumours, sample: usize) -> Option<Assignment> {
        let at = self.members.binary_search_by_key(&sample, |member| member.sample).ok()?;
        let (member, random) =
            (&self.members[at], &mut random_stream(self.settings.seed, 0, sample));
        self.with_chains(tumours, member, |likelihood, chain_from| {
            let mut draws =
                drawn(chain_from(&member.last_draw), &self.needed, SWEEPS_TO_ANSWER, random);
            let chosen = Subset::of(self.most_typical(&draws));
            let mean = mean_with_just(&chosen, draws.clone(), chain_from(&chosen), random);
            let mut assignment = Assignment::of(likelihood.signatures, likelihood.counts, mean)?;
            // The signatures that were cut may enter half the draws or more, since the cut may be wrong.
            draws.truncate(self.settings.draws / 2);
            let (all, further) = (likelihood.all_columns(), self.settings.draws - draws.len());
            draws.extend(drawn(chain_from(&chosen), &all, further, random));
            let total = likelihood.counts.sum();
            for part in assignment.parts.iter_mut().filter(|_| !draws.is_empty()) {
                let scaled =
                    |draw: &Vec<f64>| total * draw[part.signature] / draw.iter().sum::<f64>();
                part.doubt = Some(Doubt::of(draws.iter().map(scaled).collect(), part.mutations));
            }
            Some(assignment)
        })
    }

    fn add_up_tallies(&mut self) {
        let add = |at: usize| {
            self.members.iter().fold(Tally::default(), |sum, member| sum + member.tallies[at])
        };
        self.tallies = (0..self.needed.len()).map(add).collect();
    }

    fn redrawn(&self, tumours: &Tumours, member: &Member, round: usize) -> Member {
        let random = &mut random_stream(self.settings.seed, round, member.sample);
        let draws = self.with_chains(tumours, member, |_, chain_from| {
            drawn(chain_from(&member.last_draw), &self.needed, SWEEPS_TO_LEARN, random)
        });
        let last_draw = Subset::of(&draws[SWEEPS_TO_LEARN - 1]);
        Member { last_draw, tallies: tallies_of(&draws, &self.needed), ..*member }
    }

    /// Shows `work` the member's likelihood, and a way to start a chain.
    fn with_chains<T>(
        &self,
        tumours: &Tumours,
        member: &Member,
        work: impl for<'a> FnOnce(&'a Likelihood, &dyn Fn(&Subset) -> Chain<'a>) -> T,
    ) -> T {
        let signatures = &*tumours.signatures_of(member.sample);
        let counts = &tumours.counts_of(member.sample);
        let likelihood = Likelihood { signatures, counts, noise: member.noise };
        let all = likelihood.all_columns();
        let quadratic = likelihood.near(&member.last_draw.rebuilt(signatures), &all);
        let total = counts.sum();
        let priors = Vec::from_iter(all.iter().map(|&a| self.prior(member, a, all.len(), total)));
        work(&likelihood, &|start| Chain::new(&likelihood, &quadratic, &priors, start))
    }

    fn prior(&self, member: &Member, signature: usize, catalogue: usize, total: f64) -> Prior {
        let place = self.needed.binary_search(&signature);
        let others = place.map_or(Tally::default(), |at| self.tallies[at] - member.tallies[at]);
        if self.settings.always_allowed.contains(&signature) {
            return Prior::of(others, self.members.len(), CHANCE_OF_ALLOWED, total);
        }
        let usual_chance = (USUAL_SIGNATURES / catalogue as f64).min(0.5);
        let mut prior = Prior::of(others, self.members.len(), usual_chance, total);
        prior.odds *= (-member.margin).exp();
        prior
    }

    /// Gives the draw that comes nearest to having just the signatures that most draws have.
    fn most_typical<'a>(&self, draws: &'a [Vec<f64>]) -> &'a [f64] {
        let tallies = tallies_of(draws, &self.needed);
        let agreement = |draw: &Vec<f64>| -> f64 {
            let present = self.needed.iter().zip(&tallies).filter(|&(&a, _)| draw[a] > 0.0);
            present.map(|(_, tally)| tally.samples - 0.5).sum()
        };
        &draws[largest(draws.iter().map(agreement))]
    }
}

impl Member {
    /// Gives none if the `needed` signatures could give none of the sample's mutations.
    fn new(
        tumours: &Tumours,
        sample: usize,
        needed: &[usize],
        misfit: SharedMisfit,
    ) -> Option<Self> {
        let signatures = &tumours.signatures_of(sample).select_columns(needed);
        let counts = &tumours.counts_of(sample);
        let fit = Mixture::of_all(signatures, counts);
        fit.subset.columns.first()?;
        let noise = misfit.noise_of(counts, &fit);
        let likelihood = Likelihood { signatures, counts, noise };
        let mut start = Search { likelihood, penalty: PENALTY_AT_START }.best_from(&fit).subset;
        start.columns.iter_mut().for_each(|column| *column = needed[*column]);
        let tally = |amount: f64| Tally::of([amount].into_iter());
        let tallies = start.amounts_of(needed).into_iter().map(tally).collect();
        let margin = misfit.margin(noise, &fit.means);
        Some(Self { sample, noise, margin, last_draw: start, tallies })
    }
}

/// Gives the exposures after each of some sweeps over the `signatures`.
fn drawn(
    mut chain: Chain,
    signatures: &[usize],
    sweeps: usize,
    random: &mut impl Rng,
) -> Vec<Vec<f64>> {
    let draw = |_| {
        chain.sweep(signatures, random);
        chain.exposures.clone()
    };
    (0..sweeps).map(draw).collect()
}

fn tallies_of(draws: &[Vec<f64>], signatures: &[usize]) -> Vec<Tally> {
    signatures.iter().map(|&a| Tally::of(draws.iter().map(|draw| draw[a]))).collect()
}

/// Averages the draws that have just the `chosen` signatures. The `chain` adds some if they are few.
fn mean_with_just(
    chosen: &Subset,
    mut draws: Vec<Vec<f64>>,
    mut chain: Chain,
    random: &mut impl Rng,
) -> Subset {
    draws.retain(|draw| {
        (0..draw.len()).filter(|&a| draw[a] > 0.0).eq(chosen.columns.iter().copied())
    });
    while draws.len() < LEAST_DRAWS {
        chain.sweep_present(random);
        draws.push(chain.exposures.clone());
    }
    let mean = |&a: &usize| draws.iter().map(|draw| draw[a]).sum::<f64>() / draws.len() as f64;
    Subset { amounts: chosen.columns.iter().map(mean).collect(), ..chosen.clone() }
}
