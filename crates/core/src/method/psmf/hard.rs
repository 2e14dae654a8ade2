//! SMF, the hard baseline (after Srebro and Jaakkola 2001): every gene gets exactly N factors,
//! chosen greedily, and the factors are then fitted by least squares.

use super::profiles::{
    Gene, Matrix, Part, Profiles, PsmfFit, PsmfSettings, columns, refit, standardise_rows,
};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::executor::Checkpoint;
use crate::matrix::largest;

pub fn fit(
    profiles: &Profiles,
    mut factors: Matrix,
    settings: &PsmfSettings,
    checkpoint: &Checkpoint,
    control: &Control,
) -> Result<PsmfFit> {
    let mut objectives = Vec::<f64>::new();
    if let Some((_, saved)) = checkpoint.load() {
        (factors, objectives) = saved;
    }
    loop {
        let iteration = objectives.len() + 1;
        control.advance(iteration as f64 / settings.max_iterations as f64)?;
        let gram = &factors * factors.transpose();
        let mut genes = Vec::new();
        let choose = |x: &Matrix, _: &mut ()| -> Vec<Gene> {
            let gene = |(x, products)| greedy(x, products, &gram, settings.prior.len());
            columns(x).zip(columns(&(&factors * x))).map(gene).collect()
        };
        profiles.sweep(&mut vec![(); profiles.chunks.len()], control, choose, |chunk| {
            genes.extend(chunk)
        })?;
        let error: f64 =
            genes.iter().map(|gene| gene.noise.powi(2) * profiles.samples as f64).sum();
        let converged = objectives
            .last()
            .is_some_and(|before| (before - error).abs() <= settings.tolerance * error);
        objectives.push(error);
        if converged || iteration == settings.max_iterations {
            return Ok(PsmfFit { factors, variances: None, genes, objectives, converged });
        }
        update_factors(profiles, &genes, &mut factors)?;
        checkpoint.offer(iteration, &(&factors, &objectives))?;
    }
}

/// Adds the factor that best fits what is left, `count` times.
fn greedy(x: &[f64], products: &[f64], gram: &Matrix, count: usize) -> Gene {
    let mut parts = Vec::<Part>::new();
    for _ in 0..count {
        let gain = |(factor, overlaps): (usize, &[f64])| {
            let left = products[factor]
                - parts.iter().map(|part| part.weight * overlaps[part.factor]).sum::<f64>();
            parts
                .iter()
                .all(|part| part.factor != factor)
                .then(|| left * left / overlaps[factor].max(f64::MIN_POSITIVE))
        };
        let factor = largest(columns(gram).enumerate().map(gain));
        parts.push(Part { factor, weight: 0.0, probability: None });
        refit(&mut parts, gram, products);
    }
    let explained: f64 = parts.iter().map(|part| part.weight * products[part.factor]).sum();
    let error = x.iter().map(|x| x * x).sum::<f64>() - explained;
    Gene { parts, counts: Vec::new(), noise: (error.max(0.0) / x.len() as f64).sqrt() }
}

/// Updates the factors Z by least squares, Z = (Y'Y)^-1 Y'X, where Y (genes x factors) has the
/// weights. A factor that no gene uses keeps its profile.
fn update_factors(profiles: &Profiles, genes: &[Gene], factors: &mut Matrix) -> Result<()> {
    let count = factors.nrows();
    let mut gram = Matrix::zeros(count, count);
    let mut pull = Matrix::zeros(profiles.samples, count);
    for (at, gene) in genes.iter().enumerate() {
        for part in &gene.parts {
            pull.column_mut(part.factor).axpy(part.weight, &profiles.gene(at), 1.0);
            gene.parts
                .iter()
                .for_each(|other| gram[(part.factor, other.factor)] += part.weight * other.weight);
        }
    }
    // The ridge follows the data's scale, so that its units change nothing.
    let ridge = Matrix::identity(count, count) * (1e-12 * gram.trace()).max(f64::MIN_POSITIVE);
    let solver = (&gram + ridge)
        .cholesky()
        .ok_or_else(|| Error::internal("SMF's equations for the factors have no solution"))?;
    let solved = solver.solve(&pull.transpose());
    for factor in (0..count).filter(|&factor| gram[(factor, factor)] > 0.0) {
        factors.set_row(factor, &solved.row(factor));
    }
    standardise_rows(factors);
    Ok(())
}
