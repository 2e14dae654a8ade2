//! What several chains found, side by side, and which of them to report.

use super::chain::Chain;
use super::data::Side;
use super::posterior::Component;
use super::robust::{Robust, robust_components};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::largest;

pub struct ChainComparison {
    /// For each chain and mode.
    pub components: Vec<Vec<Vec<Component>>>,
    /// For each mode, if there are several chains.
    pub robust: Vec<Vec<Robust>>,
    /// The chain with the most robust components and the fewest others, and among those the
    /// likeliest.
    pub chosen: usize,
}

impl ChainComparison {
    /// `least_correlation` and `least_share` are as in [`robust_components`].
    pub fn of(
        chains: &[Chain],
        sides: &[Side],
        burn_in: usize,
        least_correlation: f64,
        least_share: f64,
        control: &Control,
    ) -> Result<Self> {
        let found = |chain: &Chain| {
            chain.draws.iter().zip(sides).map(|(draws, side)| Component::all(draws, side)).collect()
        };
        let components: Vec<Vec<Vec<Component>>> = chains.iter().map(found).collect();
        let mut robust = Vec::new();
        for mode in (0..sides.len()).filter(|_| chains.len() > 1) {
            let draws = chains.iter().map(|chain| &chain.draws[mode][..]);
            let indices =
                components.iter().map(|own| own[mode].iter().map(|one| one.index).collect());
            let all: Vec<_> = draws.zip(indices).collect();
            robust.push(robust_components(&all, least_correlation, least_share, control)?);
        }
        let merit = |chain: usize| {
            let matches = robust.iter().flatten().flat_map(Robust::matches);
            let matched = matches.filter(|found| found.0 == chain).count();
            let others =
                components[chain].iter().map(Vec::len).sum::<usize>() as i64 - matched as i64;
            let likelihood: f64 = chains[chain].trace[burn_in..].iter().map(|sweep| sweep.0).sum();
            (matched as i64 - others, likelihood)
        };
        let chosen = largest((0..chains.len()).map(merit));
        Ok(Self { components, robust, chosen })
    }
}
