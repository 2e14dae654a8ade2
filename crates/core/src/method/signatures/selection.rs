//! The few columns that explain a vector: non-negative least squares, with a price on each column.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::method::nmf::Nnls;

/// A least-squares problem: the squared error of x is x'Gx - 2 x'products, but for a constant.
pub struct Quadratic {
    pub gram: DMatrix<f64>,
    pub products: DVector<f64>,
    /// These columns have no price.
    pub unpriced: Vec<usize>,
}

/// Some columns, and their best amounts, which are all above 0.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Subset {
    pub columns: Vec<usize>,
    pub amounts: Vec<f64>,
    /// How far it lowers the squared error.
    pub gain: f64,
}

impl Quadratic {
    pub fn new(columns: &DMatrix<f64>, target: &DVector<f64>, weights: &DVector<f64>) -> Self {
        let weighted =
            DMatrix::from_fn(columns.ncols(), columns.nrows(), |a, i| columns[(i, a)] * weights[i]);
        Self { gram: &weighted * columns, products: weighted * target, unpriced: Vec::new() }
    }

    /// Fits all columns. The nearer the `start` is to their best amounts, the sooner it ends.
    pub fn fit_all(&self, start: Vec<f64>) -> Subset {
        self.fit((0..start.len()).collect(), start)
    }

    /// Drops what is not worth its `price`. Then, while that gains, it adds one column and drops
    /// again, which lets a true column replace a pair of look-alikes. The `barred` one is not added.
    pub fn select(&self, start: Subset, barred: Option<usize>, price: f64) -> Subset {
        let mut best = self.pruned(start, price);
        loop {
            let needed = self.worth(&best, price) + 1e-6 * price;
            let mut additions = self.additions(&best, price).into_iter();
            match additions.find(|&(added, _)| Some(added) != barred) {
                Some((_, rival)) if self.worth(&rival, price) > needed => best = rival,
                _ => return best,
            }
        }
    }

    /// Gives each column that could join `subset`, with what would then stay. The best comes first.
    pub fn additions(&self, subset: &Subset, price: f64) -> Vec<(usize, Subset)> {
        let absent = (0..self.products.len()).filter(|a| !subset.columns.contains(a));
        let joined = absent.filter_map(|a| Some((a, self.pruned(self.with(subset, a)?, price))));
        let mut additions = Vec::from_iter(joined.filter(|(a, rival)| rival.columns.contains(a)));
        additions.sort_by(|a, b| self.worth(&b.1, price).total_cmp(&self.worth(&a.1, price)));
        additions
    }

    pub fn worth(&self, subset: &Subset, price: f64) -> f64 {
        let priced = subset.columns.iter().filter(|column| !self.unpriced.contains(column));
        subset.gain - price * priced.count() as f64
    }

    /// Fits the subset without the column that it has at this place.
    pub fn without(&self, subset: &Subset, at: usize) -> Subset {
        let Subset { mut columns, mut amounts, .. } = subset.clone();
        columns.remove(at);
        amounts.remove(at);
        self.fit(columns, amounts)
    }

    /// Gives how far the error rises without each column, if `amounts` are the best of all of them.
    pub fn costs_of_dropping(&self, amounts: &[f64]) -> Vec<f64> {
        costs_of_dropping(self.gram.clone(), amounts)
    }

    /// Fits the subset with one more column. Gives none if that column would get nothing.
    fn with(&self, subset: &Subset, column: usize) -> Option<Subset> {
        let parts = subset.columns.iter().zip(&subset.amounts);
        let explained: f64 = parts.map(|(&a, amount)| self.gram[(a, column)] * amount).sum();
        let fit = || {
            self.fit(
                [&subset.columns[..], &[column]].concat(),
                [&subset.amounts[..], &[0.0]].concat(),
            )
        };
        (self.products[column] > explained).then(fit)
    }

    /// Drops the columns that are not worth their `price`. The last column always stays.
    fn pruned(&self, mut subset: Subset, price: f64) -> Subset {
        while subset.columns.len() > 1 {
            let costs = costs_of_dropping(self.part(&subset.columns), &subset.amounts);
            let priced =
                (0..costs.len()).filter(|&at| !self.unpriced.contains(&subset.columns[at]));
            let cheapest = priced.min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
            let Some(at) = cheapest.filter(|&at| costs[at] < price) else { break };
            subset = self.without(&subset, at);
        }
        subset
    }

    pub fn fit(&self, columns: Vec<usize>, mut amounts: Vec<f64>) -> Subset {
        let products = Vec::from_iter(columns.iter().map(|&a| self.products[a]));
        Nnls::new(&self.part(&columns)).improve(&mut amounts, &products);
        let gain = amounts.iter().zip(products).map(|(amount, product)| amount * product).sum();
        let (columns, amounts) =
            columns.into_iter().zip(amounts).filter(|&(_, amount)| amount > 0.0).unzip();
        Subset { columns, amounts, gain }
    }

    fn part(&self, columns: &[usize]) -> DMatrix<f64> {
        DMatrix::from_fn(columns.len(), columns.len(), |a, b| self.gram[(columns[a], columns[b])])
    }
}

/// Without column a, the error rises by at least its amount squared over the (a, a) of G's inverse.
/// With G = L L', that entry is the squared length of column a of L's inverse, which is 0 above a.
fn costs_of_dropping(gram: DMatrix<f64>, amounts: &[f64]) -> Vec<f64> {
    let count = amounts.len();
    let Some(factor) = gram.cholesky() else { return vec![0.0; count] };
    let (lower, mut rest) = (factor.l_dirty().as_slice(), vec![0.0; count]);
    let cost = |a: usize| {
        rest.fill(0.0);
        rest[a] = 1.0;
        let mut squares = 0.0;
        for (k, column) in lower.chunks_exact(count).enumerate().skip(a) {
            let solved = rest[k] / column[k];
            rest[k + 1..].iter_mut().zip(&column[k + 1..]).for_each(|(b, l)| *b -= l * solved);
            squares += solved * solved;
        }
        amounts[a].powi(2) / squares
    };
    (0..count).map(cost).collect()
}

impl Subset {
    /// Makes the subset of the columns whose `amounts` are above 0.
    pub fn of(amounts: &[f64]) -> Self {
        let (columns, amounts) =
            amounts.iter().copied().enumerate().filter(|&(_, amount)| amount > 0.0).unzip();
        Self { columns, amounts, gain: 0.0 }
    }

    /// Gives the amount of each of these `columns`, which is 0 for those that it lacks.
    pub fn amounts_of(&self, columns: &[usize]) -> Vec<f64> {
        let place = |column| self.columns.iter().position(|held| held == column);
        columns.iter().map(|column| place(column).map_or(0.0, |at| self.amounts[at])).collect()
    }

    /// Gives the subset's mixture of the `columns`.
    pub fn rebuilt(&self, columns: &DMatrix<f64>) -> DVector<f64> {
        let mut mixture = DVector::zeros(columns.nrows());
        for (&column, &amount) in self.columns.iter().zip(&self.amounts) {
            mixture.axpy(amount, &columns.column(column), 1.0);
        }
        mixture
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cost_of_dropping_a_column_is_the_rise_of_a_fit_without_it() {
        let columns = DMatrix::from_fn(12, 4, |i, a| 1.0 + f64::from(i % 4 == a) * i as f64);
        let target = &columns * DVector::from_vec(vec![1.0, 2.0, 3.0, 4.0]);
        let quadratic = Quadratic::new(&columns, &target, &target.map(f64::recip));
        let all = quadratic.fit_all(vec![0.0; 4]);
        for (a, cost) in quadratic.costs_of_dropping(&all.amounts).into_iter().enumerate() {
            let rest = quadratic.fit((0..4).filter(|&b| b != a).collect(), vec![0.0; 3]);
            assert!((all.gain - rest.gain - cost).abs() < 1e-9, "column {a}: {cost}");
        }
    }
}
