//! The components that several chains agree on. Order and sign differ between chains, so they are
//! compared by their effects: the mean scores times the mean loadings.

use nalgebra::DVector;

use super::grid::total;
use super::mode::gram;
use super::posterior::Component;
use crate::kernel::Isa;

/// For each chain, its most similar unused component; none if it has none left.
pub struct Robust(pub Vec<Option<Match>>);

#[derive(Clone, Copy)]
pub struct Match {
    /// Its place in that chain's list.
    pub component: usize,
    pub correlation: f64,
    pub is_matched: bool,
}

/// A component is robust if its effect correlates above `least_correlation` with one in at least
/// `least_share` of the chains.
pub fn robust_components(
    isa: Isa,
    chains: &[&[Component]],
    least_correlation: f64,
    least_share: f64,
) -> Vec<Robust> {
    let places = |chain: usize| (0..chains[chain].len()).map(move |component| (chain, component));
    let all: Vec<(usize, usize)> = (0..chains.len()).flat_map(places).collect();
    let components = chains.iter().copied().flatten();
    let xs = Vec::from_iter(components.clone().map(|component| &component.scores));
    let ws = Vec::from_iter(components.map(|component| &component.all_loadings));
    let mut products = gram(isa, &xs, &xs).component_mul(&gram(isa, &ws, &ws));
    let sums = DVector::from_fn(all.len(), |at, _| total(xs[at]) * total(ws[at]));
    let cells = xs.first().map_or(0, |x| x.len() * ws[0].len());
    products.ger(-(cells as f64).recip(), &sums, &sums, 1.0);
    let correlation = |a, b| products[(a, b)] / f64::sqrt(products[(a, a)] * products[(b, b)]);

    let mut used = vec![false; all.len()];
    let mut found = Vec::new();
    for candidate in 0..all.len() {
        if used[candidate] {
            continue;
        }
        let most_similar = |chain: usize| {
            let free = (0..all.len()).filter(|&other| all[other].0 == chain && !used[other]);
            free.max_by(|&a, &b| correlation(candidate, a).total_cmp(&correlation(candidate, b)))
        };
        let best: Vec<Option<usize>> = (0..chains.len()).map(most_similar).collect();
        let is_matched = |other: usize| correlation(candidate, other) > least_correlation;
        let matched: Vec<usize> =
            best.iter().flatten().copied().filter(|&at| is_matched(at)).collect();
        // Alone it would agree only with itself, which for two chains is already half.
        if matched.len() >= 2 && matched.len() as f64 >= least_share * chains.len() as f64 {
            for &other in &matched {
                used[other] = true;
            }
            let described = |other: usize| Match {
                component: all[other].1,
                correlation: correlation(candidate, other),
                is_matched: is_matched(other),
            };
            found.push(Robust(best.into_iter().map(|best| best.map(described)).collect()));
        }
    }
    found
}

impl Robust {
    /// Gives the component's place in a chain's list, if that chain has it.
    pub fn in_chain(&self, chain: usize) -> Option<usize> {
        self.0[chain].filter(|found| found.is_matched).map(|found| found.component)
    }

    /// Lists each chain that has the component, with its place there.
    pub fn matches(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.0.len()).filter_map(|chain| Some((chain, self.in_chain(chain)?)))
    }
}
