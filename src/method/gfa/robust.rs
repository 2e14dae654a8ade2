//! The components that several chains agree on. Order and sign differ between chains, so they are
//! compared by their effects.

use nalgebra::{DMatrix, DVector};

use super::grid::total;
use super::mode::gram;
use super::posterior::{Draw, effect};
use crate::control::Control;
use crate::error::Result;

/// For each chain, its likest unused component; none if it has none left.
pub struct Robust(pub Vec<Option<Match>>);

#[derive(Clone, Copy)]
pub struct Match {
    /// Its place in that chain's list.
    pub component: usize,
    pub correlation: f64,
    pub is_matched: bool,
}

/// Each chain is its draws, and the indices of its components. One is robust if its effect
/// correlates above `least_correlation` with one in at least `least_share` of the chains.
pub fn robust_components(
    chains: &[(&[Draw], Vec<usize>)],
    least_correlation: f64,
    least_share: f64,
    control: &Control,
) -> Result<Vec<Robust>> {
    let places = |(chain, (_, indices)): (usize, &(_, Vec<usize>))| {
        (0..indices.len()).map(move |component| (chain, component))
    };
    let all: Vec<(usize, usize)> = chains.iter().enumerate().flat_map(places).collect();
    let mut products = DMatrix::zeros(all.len(), all.len());
    let mut sums = DVector::zeros(all.len());
    let mut cells = 0;
    for feature in 0..chains[0].0[0].tau.len() {
        control.check()?;
        let row =
            |&(chain, at): &(usize, usize)| effect(chains[chain].0, chains[chain].1[at], feature);
        let rows: Vec<Vec<f32>> = all.iter().map(row).collect();
        products += gram(&rows, &rows);
        sums += DVector::from_iterator(all.len(), rows.iter().map(|row| total(row)));
        cells += rows.first().map_or(0, Vec::len);
    }
    products.ger(-(cells as f64).recip(), &sums, &sums, 1.0);
    let correlation = |a, b| products[(a, b)] / f64::sqrt(products[(a, a)] * products[(b, b)]);

    let mut used = vec![false; all.len()];
    let mut found = Vec::new();
    for own in 0..all.len() {
        if used[own] {
            continue;
        }
        let likest = |chain: usize| {
            let free = (0..all.len()).filter(|&other| all[other].0 == chain && !used[other]);
            free.max_by(|&a, &b| correlation(own, a).total_cmp(&correlation(own, b)))
        };
        let best: Vec<Option<usize>> = (0..chains.len()).map(likest).collect();
        let is_matched = |other: usize| correlation(own, other) > least_correlation;
        let matched: Vec<usize> =
            best.iter().flatten().copied().filter(|&at| is_matched(at)).collect();
        // Alone it would agree only with itself, which for two chains is already half.
        if matched.len() >= 2 && matched.len() as f64 >= least_share * chains.len() as f64 {
            for &other in &matched {
                used[other] = true;
            }
            let described = |other: usize| Match {
                component: all[other].1,
                correlation: correlation(own, other),
                is_matched: is_matched(other),
            };
            found.push(Robust(best.into_iter().map(|best| best.map(described)).collect()));
        }
    }
    Ok(found)
}

impl Robust {
    /// Each chain that has it, and as which component.
    pub fn matches(&self) -> impl Iterator<Item = (usize, usize)> {
        let matched = |(chain, found): (usize, &Option<Match>)| {
            found.filter(|found| found.is_matched).map(|found| (chain, found.component))
        };
        self.0.iter().enumerate().filter_map(matched)
    }
}
