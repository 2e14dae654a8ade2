//! What several chains found, side by side, and which of them to report.

use super::chain::Chain;
use super::data::Side;
use super::posterior::Component;
use super::robust::{Robust, robust_components};
use crate::matrix::largest;

pub struct ChainComparison {
    /// For each chain and mode. In the chosen chain, the robust ones come first.
    pub components: Vec<Vec<Vec<Component>>>,
    /// For each mode, if there are several chains.
    pub robust: Vec<Vec<Robust>>,
    /// The chain with the most robust components and the fewest others, and among those the
    /// likeliest.
    pub chosen: usize,
}

impl ChainComparison {
    /// `least_correlation` and `least_share` are as in [`robust_components`].
    pub fn of(chains: &[Chain], sides: &[Side], least_correlation: f64, least_share: f64) -> Self {
        let found = |chain: &Chain| {
            sides.iter().enumerate().map(|(mode, side)| chain.components(mode, side)).collect()
        };
        let components: Vec<Vec<Vec<Component>>> = chains.iter().map(found).collect();
        let mut robust = Vec::new();
        for mode in (0..sides.len()).filter(|_| chains.len() > 1) {
            let all = Vec::from_iter(components.iter().map(|own| &own[mode][..]));
            robust.push(robust_components(&all, least_correlation, least_share));
        }
        let merit = |chain: usize| {
            let matches = robust.iter().flatten().flat_map(Robust::matches);
            let matched = matches.filter(|found| found.0 == chain).count();
            let others =
                components[chain].iter().map(Vec::len).sum::<usize>() as i64 - matched as i64;
            (matched as i64 - others, chains[chain].mean_likelihood())
        };
        let chosen = largest((0..chains.len()).map(merit));
        let mut comparison = Self { components, robust, chosen };
        for mode in 0..comparison.robust.len() {
            comparison.lead_with_robust(mode);
        }
        comparison
    }

    /// How many of the chosen chain's components are robust. None with one chain.
    pub fn reproduced(&self, mode: usize) -> Option<usize> {
        Some(self.robust.get(mode)?.iter().filter_map(|own| own.in_chain(self.chosen)).count())
    }

    fn lead_with_robust(&mut self, mode: usize) {
        let (chosen, robust) = (self.chosen, &mut self.robust[mode]);
        let components = &mut self.components[chosen][mode];
        let mut numbered = Vec::from_iter(components.drain(..).enumerate());
        numbered.sort_by_key(|&(at, _)| robust.iter().all(|own| own.in_chain(chosen) != Some(at)));
        for found in robust.iter_mut().filter_map(|own| own.0[chosen].as_mut()) {
            let place = numbered.iter().position(|&(at, _)| at == found.component);
            found.component = place.expect("the same components");
        }
        robust.sort_by_key(|own| own.in_chain(chosen).unwrap_or(usize::MAX));
        components.extend(numbered.into_iter().map(|(_, component)| component));
    }
}
