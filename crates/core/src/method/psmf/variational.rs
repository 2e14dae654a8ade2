//! PSMF's variational EM, for the model of Dueck and Frey (2004).
//!
//! A gene x uses r of N slots, with prior nu_r. Each slot picks one of C factors z_c, standard
//! normal in T samples, and weighs it freely; the noise has the gene's own variance psi. The
//! posterior is taken as z_c ~ Normal(zeta_c, phi_c I); rho_r for r, so that slot n is in use with
//! probability a_n = rho_n + ... + rho_N; and sigma_nc for slot n picking c, with weight lambda_nc.
//! With K = zeta zeta' + T diag(phi), v = sigma lambda and w = sigma lambda^2, each step below
//! minimises the free energy in its own variables, so that never rises.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::profiles::{Gene, Matrix, Part, Profiles, PsmfFit, PsmfSettings, columns, refit};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::executor::Checkpoint;
use crate::matrix::largest;

/// A probability this many nats below the largest is 0: it would change no digit, and ends in slow
/// denormals.
const NEGLIGIBLE: f64 = 50.0;

#[derive(Serialize, Deserialize)]
struct Factors {
    zeta: Matrix,
    phi: Vec<f64>,
    /// The factors' second moments K, factors by factors.
    moments: Matrix,
    /// What the last step multiplied each factor by.
    rescaled: Vec<f64>,
}

/// The posterior of a chunk of genes.
#[derive(Serialize, Deserialize)]
struct Posterior {
    /// The expected weights v of each slot, factors by genes.
    slots: Vec<Matrix>,
    /// The probabilities rho of each number of slots, slots by genes.
    counts: Matrix,
    /// Each gene's noise variance psi.
    variances: Vec<f64>,
    /// The factor with the largest sigma, and that sigma, for each slot and gene.
    picks: Vec<Vec<(usize, f64)>>,
}

/// What one slot's update leaves for the later steps.
struct Slot {
    /// The sum of v over the slots before it.
    earlier: Matrix,
    /// The expected squared weights w, factors by genes.
    squares: Matrix,
    /// What the slot adds to each gene's expected squared error, and its sigma's divergence from
    /// uniform.
    costs: Vec<(f64, f64)>,
}

/// The genes' part of the free energy, and of A and B in zeta = solve(A, B).
struct Sums {
    energy: f64,
    precision: Matrix,
    pull: Matrix,
}

pub fn fit(
    profiles: &Profiles,
    start: Matrix,
    settings: &PsmfSettings,
    checkpoint: &Checkpoint,
    control: &Control,
) -> Result<PsmfFit> {
    let (count, samples) = start.shape();
    let mut factors = Factors::new(start, vec![0.0; count], vec![1.0; count]);
    let mut posteriors: Vec<Posterior> =
        profiles.chunks.iter().map(|x| Posterior::new(x, count, &settings.prior)).collect();
    let mut objectives = Vec::<f64>::new();
    let mut converged = false;
    let mut done = 0;
    if let Some(saved) = checkpoint.load() {
        (done, (factors, posteriors, objectives)) = saved;
    }
    for iteration in done + 1..=settings.max_iterations {
        control.advance(iteration as f64 / settings.max_iterations as f64)?;
        let mut sums = Sums {
            energy: 0.0,
            precision: Matrix::identity(count, count),
            pull: Matrix::zeros(count, samples),
        };
        let update =
            |x: &Matrix, posterior: &mut Posterior| posterior.update(x, &factors, &settings.prior);
        profiles.sweep(&mut posteriors, control, update, |part| {
            sums.energy += part.energy;
            sums.precision += part.precision;
            sums.pull += part.pull;
        })?;
        // The start has no variance, and so no finite free energy.
        if iteration > 1 {
            let energy = sums.energy + factors.divergence();
            let least_fall = settings.tolerance * (profiles.genes * samples) as f64;
            converged = objectives.last().is_some_and(|before| before - energy < least_fall);
            objectives.push(energy);
        }
        if converged || iteration == settings.max_iterations {
            break;
        }
        factors = Factors::solved(sums)?;
        checkpoint.offer(iteration, &(&factors, &posteriors, &objectives))?;
    }
    let gram = &factors.zeta * factors.zeta.transpose();
    let read = |(x, posterior): (&Matrix, &Posterior)| posterior.genes(&gram, &(&factors.zeta * x));
    let genes = profiles.chunks.iter().zip(&posteriors).flat_map(read).collect();
    Ok(PsmfFit {
        factors: factors.zeta,
        variances: Some(factors.phi),
        genes,
        objectives,
        converged,
    })
}

impl Factors {
    fn new(zeta: Matrix, phi: Vec<f64>, rescaled: Vec<f64>) -> Self {
        let spread = Matrix::from_diagonal(&DVector::from_column_slice(&phi)) * zeta.ncols() as f64;
        Self { moments: &zeta * zeta.transpose() + spread, zeta, phi, rescaled }
    }

    /// Solves for the factors. The weights have no prior, so each factor can then take the scale
    /// that its own prior likes best.
    fn solved(Sums { precision, pull, .. }: Sums) -> Result<Self> {
        let mut phi: Vec<f64> = precision.diagonal().iter().map(|entry| entry.recip()).collect();
        let solver = precision
            .cholesky()
            .ok_or_else(|| Error::internal("PSMF's equations for the factors have no solution"))?;
        let mut zeta = solver.solve(&pull);
        let samples = pull.ncols() as f64;
        let mut rescaled = Vec::new();
        for (mut row, phi) in zeta.row_iter_mut().zip(&mut phi) {
            let scale = (samples / (row.norm_squared() + samples * *phi)).sqrt();
            row *= scale;
            *phi *= scale * scale;
            rescaled.push(scale);
        }
        Ok(Self::new(zeta, phi, rescaled))
    }

    /// Gives the Kullback-Leibler divergence of the factors' posterior from their prior.
    fn divergence(&self) -> f64 {
        let samples = self.zeta.ncols() as f64;
        0.5 * (self.moments.trace()
            - self.phi.iter().map(|phi| samples * (1.0 + phi.ln())).sum::<f64>())
    }
}

impl Posterior {
    fn new(x: &Matrix, factors: usize, prior: &[f64]) -> Self {
        Self {
            slots: vec![Matrix::zeros(factors, x.ncols()); prior.len()],
            counts: Matrix::from_fn(prior.len(), x.ncols(), |count, _| prior[count]),
            variances: x.column_iter().map(|gene| gene.norm_squared() / x.nrows() as f64).collect(),
            picks: vec![vec![(0, 0.0); x.ncols()]; prior.len()],
        }
    }

    /// Gives a_n, the probability that a gene uses this slot.
    fn in_use(&self, slot: usize, gene: usize) -> f64 {
        let slots = self.slots.len();
        self.counts.as_slice()[gene * slots + slot..(gene + 1) * slots].iter().sum()
    }

    fn update(&mut self, x: &Matrix, factors: &Factors, prior: &[f64]) -> Sums {
        let count = factors.phi.len();
        for gene in self.slots.iter_mut().flat_map(|v| v.as_mut_slice().chunks_exact_mut(count)) {
            gene.iter_mut().zip(&factors.rescaled).for_each(|(v, scale)| *v /= scale);
        }
        let products = &factors.zeta * x;
        let slots: Vec<Slot> = (0..prior.len())
            .map(|slot| self.update_slot(slot, &products, &factors.moments))
            .collect();
        let energy = x
            .column_iter()
            .enumerate()
            .map(|(gene, x)| self.update_gene(gene, x.norm_squared(), x.len(), &slots, prior))
            .sum();

        let mut pairs = Matrix::zeros(count, count);
        let mut all = Matrix::zeros(count, x.ncols());
        let mut diagonal = DVector::zeros(count);
        for (at, slot) in slots.iter().enumerate() {
            let share = |gene: usize| self.in_use(at, gene) / self.variances[gene];
            let weighted = scaled_columns(&self.slots[at], share);
            diagonal.gemv(
                1.0,
                &slot.squares,
                &DVector::from_fn(x.ncols(), |gene, _| share(gene)),
                1.0,
            );
            if at > 0 {
                pairs.gemm(1.0, &weighted, &slot.earlier.transpose(), 1.0);
            }
            all += weighted;
        }
        Sums {
            energy,
            precision: pairs.transpose() + pairs + Matrix::from_diagonal(&diagonal),
            pull: all * x.transpose(),
        }
    }

    /// With h = zeta x - K (the other slots' v, each by how often it is in use with this one):
    /// lambda_c = h_c / K_cc, and sigma_c goes as exp(h_c^2 / (2 psi K_cc)).
    fn update_slot(&mut self, at: usize, products: &Matrix, moments: &Matrix) -> Slot {
        let (count, genes) = products.shape();
        let earlier = self.slots[..at].iter().fold(Matrix::zeros(count, genes), |sum, v| sum + v);
        let left = if at == 0 { products.clone() } else { products - moments * &earlier };
        let with_this = |later: usize| {
            scaled_columns(&self.slots[later], |gene| {
                self.in_use(later, gene) / self.in_use(at, gene)
            })
        };
        let later = (at + 1..self.slots.len()).map(with_this).reduce(|sum, v| sum + v);
        let pulls = later.map_or_else(|| left.clone(), |later| &left - moments * later);

        let inverses: Vec<f64> = moments.diagonal().iter().map(|entry| entry.recip()).collect();
        let mut squares = Matrix::zeros(count, genes);
        let mut costs = Vec::new();
        let mut sigma = vec![0.0; count];
        let outputs = self.slots[at]
            .as_mut_slice()
            .chunks_exact_mut(count)
            .zip(squares.as_mut_slice().chunks_exact_mut(count));
        for (gene, ((h, left), (v, w))) in
            columns(&pulls).zip(columns(&left)).zip(outputs).enumerate()
        {
            let sharpness = 0.5 / self.variances[gene];
            sigma
                .iter_mut()
                .zip(h)
                .zip(&inverses)
                .for_each(|((sigma, h), inverse)| *sigma = h * h * inverse * sharpness);
            let (pick, negentropy) = exponentiate(&mut sigma);
            let mut error = 0.0;
            for c in 0..count {
                let weight = h[c] * inverses[c];
                v[c] = sigma[c] * weight;
                w[c] = sigma[c] * weight * weight;
                error += v[c] * (h[c] - 2.0 * left[c]);
            }
            self.picks[at][gene] = (pick, sigma[pick]);
            costs.push((error, negentropy + (count as f64).ln()));
        }
        Slot { earlier, squares, costs }
    }

    /// Updates rho and psi, and gives the gene's free energy.
    fn update_gene(
        &mut self,
        gene: usize,
        squares: f64,
        samples: usize,
        slots: &[Slot],
        prior: &[f64],
    ) -> f64 {
        let add = |sums: &mut (f64, f64), slot: &Slot| {
            *sums = (sums.0 + slot.costs[gene].0, sums.1 + slot.costs[gene].1);
            Some(*sums)
        };
        let totals: Vec<(f64, f64)> = slots.iter().scan((squares, 0.0), add).collect();
        let rho = &mut self.counts.as_mut_slice()[gene * prior.len()..][..prior.len()];
        for ((rho, prior), (error, divergence)) in rho.iter_mut().zip(prior).zip(&totals) {
            *rho = prior.ln() - error / (2.0 * self.variances[gene]) - divergence;
        }
        exponentiate(rho);
        // A slot's update divides by its chance of being in use.
        let sum: f64 = rho.iter().map(|rho| rho.max(1e-12)).sum();
        rho.iter_mut().for_each(|rho| *rho = rho.max(1e-12) / sum);
        let mut error = 0.0;
        let mut divergence = 0.0;
        for ((rho, prior), total) in rho.iter().zip(prior).zip(&totals) {
            error += rho * total.0;
            divergence += rho * ((rho / prior).ln() + total.1);
        }
        let variance = error.max(1e-6 * squares) / samples as f64;
        self.variances[gene] = variance;
        0.5 * (samples as f64 * (std::f64::consts::TAU * variance).ln() + error / variance)
            + divergence
    }

    /// Gives each gene its likeliest number of slots, each with its likeliest factor, and fits
    /// their weights anew.
    fn genes(&self, gram: &Matrix, products: &Matrix) -> Vec<Gene> {
        let read = |(gene, (counts, products)): (usize, (&[f64], &[f64]))| {
            let mut picks: Vec<(usize, f64)> =
                self.picks[..=largest(counts.iter())].iter().map(|slot| slot[gene]).collect();
            picks.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            picks.dedup_by_key(|pick| pick.0);
            let mut parts: Vec<Part> = picks
                .iter()
                .map(|&(factor, sigma)| Part { factor, weight: 0.0, probability: Some(sigma) })
                .collect();
            refit(&mut parts, gram, products);
            Gene { parts, counts: counts.to_vec(), noise: self.variances[gene].sqrt() }
        };
        columns(&self.counts).zip(columns(products)).enumerate().map(read).collect()
    }
}

/// Turns logarithms into probabilities. Gives the likeliest, and the sum of p ln p.
fn exponentiate(values: &mut [f64]) -> (usize, f64) {
    let likeliest = largest(values.iter().copied());
    let top = values[likeliest];
    let mut sum = 0.0;
    let mut weighted = 0.0;
    for value in values.iter_mut() {
        let below = *value - top;
        *value = if below > -NEGLIGIBLE { below.exp() } else { 0.0 };
        sum += *value;
        weighted += *value * below;
    }
    values.iter_mut().for_each(|value| *value /= sum);
    (likeliest, weighted / sum - sum.ln())
}

fn scaled_columns(matrix: &Matrix, scale: impl Fn(usize) -> f64) -> Matrix {
    let mut scaled = matrix.clone();
    for (column, values) in scaled.as_mut_slice().chunks_exact_mut(matrix.nrows()).enumerate() {
        let scale = scale(column);
        values.iter_mut().for_each(|value| *value *= scale);
    }
    scaled
}
