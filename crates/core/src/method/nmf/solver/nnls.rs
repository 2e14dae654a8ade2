//! Non-negative least squares by the active set method (Lawson and Hanson 1974).
//!
//! It is called for every row of a factor, so it starts from the row's last value, keeps its
//! buffers, and factorises again only when the set of free variables changes.

use nalgebra::DMatrix;

use crate::method::nmf::factors::unfloored;

pub struct Nnls<'a> {
    gram: &'a DMatrix<f64>,
    /// The variables that are not held at zero.
    free: Vec<usize>,
    /// The Cholesky factor of G on `factorised`, row by row. Its diagonal is held inverted, since
    /// divisions would take most of a small solve.
    lower: Vec<f64>,
    factorised: Vec<usize>,
    /// The unconstrained minimum over `free`.
    target: Vec<f64>,
}

impl<'a> Nnls<'a> {
    pub fn new(gram: &'a DMatrix<f64>) -> Self {
        Self {
            gram,
            free: vec![],
            lower: vec![0.0; gram.len()],
            factorised: vec![],
            target: vec![],
        }
    }

    /// Moves `x` to the minimum of x'Gx/2 - products'x over x >= 0.
    pub fn improve(&mut self, x: &mut [f64], products: &[f64]) {
        for entry in x.iter_mut() {
            *entry = unfloored(*entry);
        }
        self.free.clear();
        self.free.extend((0..x.len()).filter(|&a| x[a] > 0.0));
        // The bound only ends a cycle that rounding has caused.
        for _ in 0..=3 * x.len() {
            self.settle(x, products);
            let pull = |a: usize| {
                products[a] - self.free.iter().map(|&b| self.gram[(b, a)] * x[b]).sum::<f64>()
            };
            let held = (0..x.len()).filter(|&a| x[a] == 0.0).map(|a| (a, pull(a)));
            let eager = held.filter(|&(a, pull)| pull > 1e-10 * products[a].abs());
            // A free variable can round to 0, where its minimum is far below its start.
            let eager = eager.filter(|(a, _)| !self.free.contains(a));
            let Some((entering, _)) = eager.max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            self.free.push(entering);
        }
    }

    /// Gives the minimum over the `free` variables, whatever their signs, with the others at zero.
    pub fn unconstrained(&mut self, free: &[usize], products: &[f64]) -> &[f64] {
        free.clone_into(&mut self.free);
        self.solve(products);
        &self.target
    }

    /// Goes towards the minimum over the free variables, holding each that reaches zero.
    fn settle(&mut self, x: &mut [f64], products: &[f64]) {
        loop {
            self.solve(products);
            let blocked = self.free.iter().zip(&self.target).filter(|(_, target)| **target <= 0.0);
            let reach = blocked
                .map(|(&a, target)| (a, if x[a] > 0.0 { x[a] / (x[a] - target) } else { 0.0 }));
            let first = reach.min_by(|a, b| a.1.total_cmp(&b.1));
            let share = first.map_or(1.0, |(_, share)| share);
            for (&a, target) in self.free.iter().zip(&self.target) {
                x[a] = (x[a] + share * (target - x[a])).max(0.0);
            }
            let Some((leaving, _)) = first else { return };
            x[leaving] = 0.0;
            self.free.retain(|&a| a != leaving);
        }
    }

    fn solve(&mut self, products: &[f64]) {
        let (count, stride) = (self.free.len(), self.gram.nrows());
        let (lower, target) = (&mut self.lower, &mut self.target);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        // Rows of the factor depend only on the variables up to their own.
        let unchanged = self.free.iter().zip(&self.factorised).take_while(|(a, b)| a == b).count();
        for i in unchanged..count {
            for j in 0..=i {
                let entry = self.gram[(self.free[i], self.free[j])];
                let rest = entry - dot(&lower[i * stride..][..j], &lower[j * stride..][..j]);
                // Twin factors leave no pivot. A tiny one sends x along their tie until one is zero.
                lower[i * stride + j] = if j < i {
                    rest * lower[j * stride + j]
                } else {
                    rest.max(1e-10 * entry).sqrt().recip()
                };
            }
        }
        self.factorised.clone_from(&self.free);
        target.clear();
        for i in 0..count {
            let known = dot(&lower[i * stride..][..i], target);
            target.push((products[self.free[i]] - known) * lower[i * stride + i]);
        }
        for i in (0..count).rev() {
            let known: f64 = (i + 1..count).map(|j| lower[j * stride + i] * target[j]).sum();
            target[i] = (target[i] - known) * lower[i * stride + i];
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;
    use rand::RngExt;

    use super::*;
    use crate::stats::random_stream;

    #[test]
    fn result_meets_the_conditions_of_a_minimum_even_with_twins() {
        for seed in 0..300 {
            let (mut random, rank) = (random_stream(seed, 0, 0), 1 + seed as usize % 12);
            let mut basis = DMatrix::from_fn(15, rank, |_, _| random.random::<f64>());
            if seed % 3 == 0 {
                basis.set_column(rank - 1, &basis.column(0).into_owned());
            }
            let gram = basis.tr_mul(&basis);
            let mut solver = Nnls::new(&gram);
            for _ in 0..3 {
                let products =
                    basis.tr_mul(&DVector::from_fn(15, |_, _| random.random_range(-0.5..1.0)));
                let mut x =
                    DVector::from_fn(rank, |_, _| random.random_range(-1.0..1.0f64).max(0.0));
                solver.improve(x.as_mut_slice(), products.as_slice());
                let gradient = &gram * &x - products;
                let optimal =
                    |(&x, &g): (&f64, &f64)| x == 0.0 && g > -1e-7 || x > 0.0 && g.abs() < 1e-7;
                assert!(
                    x.iter().zip(&gradient).all(optimal),
                    "seed {seed}: {x} has gradient {gradient}"
                );
            }
        }
    }
}
