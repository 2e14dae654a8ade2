//! What several chains found, side by side, and which of them to report.

use super::artefacts::Artefact;
use super::chain::Chain;
use super::data::Side;
use super::posterior::Component;
use super::robust::{Robust, robust_components};
use crate::kernel::Isa;
use crate::matrix::largest;

pub struct ChainComparison {
    /// The components of each chain and mode. In the chosen chain, the robust ones come first, and
    /// the artefacts last.
    pub components: Vec<Vec<Vec<Component>>>,
    /// The robust components of each mode, if there are several chains.
    pub robust: Vec<Vec<Robust>>,
    /// The chain with the most robust components and the fewest others, and among those the
    /// likeliest.
    pub chosen: usize,
    /// The kind of artefact that each of the chosen chain's last components is, in the first mode.
    pub artefacts: Vec<Artefact>,
}

impl ChainComparison {
    /// `least_correlation` and `least_share` are as in `robust_components`, and `depths` as in
    /// [`Artefact::of`].
    pub fn of(
        isa: Isa,
        chains: &[Chain],
        sides: &[Side],
        least_correlation: f64,
        least_share: f64,
        depths: &[&[f64]],
    ) -> Self {
        let found = |chain: &Chain| {
            sides.iter().enumerate().map(|(mode, side)| chain.components(isa, mode, side)).collect()
        };
        let components: Vec<Vec<Vec<Component>>> = chains.iter().map(found).collect();
        let mut robust = Vec::new();
        for mode in (0..sides.len()).filter(|_| chains.len() > 1) {
            let all = Vec::from_iter(components.iter().map(|of_chain| &of_chain[mode][..]));
            robust.push(robust_components(isa, &all, least_correlation, least_share));
        }
        let merit = |chain: usize| {
            let matches = robust.iter().flatten().flat_map(Robust::matches);
            let matched = matches.filter(|found| found.0 == chain).count();
            let others =
                components[chain].iter().map(Vec::len).sum::<usize>() as i64 - matched as i64;
            (matched as i64 - others, chains[chain].mean_likelihood())
        };
        let chosen = largest((0..chains.len()).map(merit));
        let mut comparison = Self { components, robust, chosen, artefacts: Vec::new() };
        let artefact = |component: &Component| {
            let explained = component.explained.iter().copied().fold(0.0, f64::max);
            Artefact::of(&component.scores, explained, depths)
        };
        for mode in 0..sides.len() {
            comparison.put_in_order(mode, |component| mode == 0 && artefact(component).is_some());
        }
        comparison.artefacts =
            comparison.components[chosen][0].iter().filter_map(artefact).collect();
        comparison
    }

    /// Says whether a component of the chosen chain came back in others. With one chain it gives
    /// none.
    pub fn is_robust(&self, mode: usize, component: usize) -> Option<bool> {
        let robust = self.robust.get(mode)?;
        Some(robust.iter().any(|matches| matches.in_chain(self.chosen) == Some(component)))
    }

    fn put_in_order(&mut self, mode: usize, is_artefact: impl Fn(&Component) -> bool) {
        let chosen = self.chosen;
        let mut numbered = Vec::from_iter(self.components[chosen][mode].drain(..).enumerate());
        numbered.sort_by_cached_key(|(at, component)| {
            (is_artefact(component), self.is_robust(mode, *at) != Some(true))
        });
        if let Some(robust) = self.robust.get_mut(mode) {
            for found in robust.iter_mut().filter_map(|matches| matches.0[chosen].as_mut()) {
                let place = numbered.iter().position(|&(at, _)| at == found.component);
                found.component = place.expect("the same components");
            }
            robust.sort_by_key(|matches| matches.in_chain(chosen).unwrap_or(usize::MAX));
        }
        self.components[chosen][mode].extend(numbered.into_iter().map(|(_, component)| component));
    }
}
