//! The search for the few signatures whose likelihood, less a penalty for each, is highest.
//!
//! Least squares is quick, but with few mutations it badly misjudges what a signature is worth. So
//! it only proposes changes, and the likelihood decides.

use super::likelihood::{Likelihood, Mixture};

/// So many of the changes that least squares favours are tried by the likelihood.
const PROPOSALS: usize = 4;
/// A change must gain more log-likelihood than two fits of the same signatures can differ by.
const LEAST_GAIN: f64 = 0.05;
/// A sample with fewer mutations cannot prove even its main signatures, so their penalty shrinks in
/// proportion. In full, it would take one with a fifth of 100 mutations away every third time.
pub const ENOUGH_TO_PROVE: f64 = 1000.0;
/// A main signature has at least this share of the mutations; false ones mostly have less.
const MAIN_SHARE: f64 = 0.1;

pub struct Search<'a> {
    pub likelihood: Likelihood<'a>,
    /// The log-likelihood that each signature must add.
    pub penalty: f64,
}

impl Search<'_> {
    /// Adds one signature and prunes again while that gains, so a true one can replace look-alikes.
    pub fn best_from(&self, start: &Mixture) -> Mixture {
        let likelihood = &self.likelihood;
        let mut best = self.pruned(likelihood.fit(&start.subset.columns, start));
        loop {
            let quadratic = likelihood.near(&best.means, &likelihood.all_columns());
            let proposals = quadratic.additions(&best.subset, self.price());
            let rivals = proposals.iter().take(PROPOSALS).map(|&(added, _)| {
                let columns = [&best.subset.columns[..], &[added]].concat();
                self.pruned(likelihood.fit(&columns, &best))
            });
            match self.best_of(rivals) {
                Some(rival) if self.worth(&rival) > self.worth(&best) + LEAST_GAIN => best = rival,
                _ => return best,
            }
        }
    }

    /// Drops the signature that is missed least, while it is not worth the penalty.
    fn pruned(&self, mut mixture: Mixture) -> Mixture {
        while mixture.subset.columns.len() > 1 {
            let Mixture { subset, means, .. } = &mixture;
            let quadratic = self.likelihood.near(means, &subset.columns);
            let costs = quadratic.costs_of_dropping(&subset.amounts);
            let mut cheap = Vec::from_iter((0..costs.len()).filter(|&at| costs[at] < self.price()));
            cheap.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
            let mut rivals = cheap.iter().map(|&at| {
                let rest = [&subset.columns[..at], &subset.columns[at + 1..]].concat();
                self.likelihood.fit(&rest, &mixture)
            });
            match rivals.find(|rival| self.worth(rival) > self.worth(&mixture)) {
                Some(rival) => mixture = rival,
                None => break,
            }
        }
        mixture
    }

    fn best_of(&self, mixtures: impl Iterator<Item = Mixture>) -> Option<Mixture> {
        mixtures.max_by(|a, b| self.worth(a).total_cmp(&self.worth(b)))
    }

    fn worth(&self, mixture: &Mixture) -> f64 {
        let total = self.likelihood.counts.sum();
        let of_main = self.penalty * (total / ENOUGH_TO_PROVE).min(1.0);
        let penalty =
            |&amount: &f64| if amount >= MAIN_SHARE * total { of_main } else { self.penalty };
        mixture.log_likelihood - mixture.subset.amounts.iter().map(penalty).sum::<f64>()
    }

    /// Gives the penalty as a weighted squared error, which is twice a log-likelihood.
    fn price(&self) -> f64 {
        2.0 * self.penalty
    }
}
