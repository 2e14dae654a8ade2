//! The few columns that explain a vector: non-negative least squares, with a price on each column.

use nalgebra::{DMatrix, DVector};

use crate::method::nmf::Nnls;

/// A least-squares problem: the squared error of x is x'Gx - 2 x'products, but for a constant.
pub struct Quadratic {
    gram: DMatrix<f64>,
    products: DVector<f64>,
}

/// Some columns, and their best amounts, which are all above 0.
#[derive(Clone)]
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
        Self { gram: &weighted * columns, products: weighted * target }
    }

    pub fn fit_all(&self) -> Subset {
        let count = self.products.len();
        self.fit((0..count).collect(), vec![0.0; count])
    }

    /// Drops what is not worth its `price`. Then, while that gains, it adds one column and drops
    /// again, which lets a true column replace a pair of look-alikes.
    pub fn select(&self, price: f64) -> Subset {
        let mut best = self.pruned(self.fit_all(), price);
        loop {
            match self.additions(&best, price).into_iter().next() {
                Some((_, rival)) if rival.worth(price) > best.worth(price) + 1e-6 * price => {
                    best = rival
                }
                _ => return best,
            }
        }
    }

    /// Gives each column that could join `subset`, with what would then stay. The best comes first.
    pub fn additions(&self, subset: &Subset, price: f64) -> Vec<(usize, Subset)> {
        let absent = (0..self.products.len()).filter(|a| !subset.columns.contains(a));
        let joined = absent.filter_map(|a| Some((a, self.pruned(self.with(subset, a)?, price))));
        let mut additions = Vec::from_iter(joined.filter(|(a, rival)| rival.columns.contains(a)));
        additions.sort_by(|a, b| b.1.worth(price).total_cmp(&a.1.worth(price)));
        additions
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
            let cheapest = (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
            let Some(at) = cheapest.filter(|&at| costs[at] < price) else { break };
            let Subset { mut columns, mut amounts, .. } = subset.clone();
            columns.remove(at);
            amounts.remove(at);
            subset = self.fit(columns, amounts);
        }
        subset
    }

    fn fit(&self, columns: Vec<usize>, mut amounts: Vec<f64>) -> Subset {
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
fn costs_of_dropping(gram: DMatrix<f64>, amounts: &[f64]) -> Vec<f64> {
    let inverse = gram.cholesky().map(|factor| factor.inverse());
    let cost =
        |a: usize| inverse.as_ref().map_or(0.0, |inverse| amounts[a].powi(2) / inverse[(a, a)]);
    (0..amounts.len()).map(cost).collect()
}

impl Subset {
    fn worth(&self, price: f64) -> f64 {
        self.gain - price * self.columns.len() as f64
    }

    /// Gives the subset's mixture of the `columns`.
    pub fn rebuilt(&self, columns: &DMatrix<f64>) -> DVector<f64> {
        columns.select_columns(&self.columns) * DVector::from_column_slice(&self.amounts)
    }
}
