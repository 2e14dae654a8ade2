//! PSMF against its updates written out gene by gene, and both methods on planted factors.

use nalgebra::DVector;
use rand::RngExt;

use super::profiles::{Matrix, Profiles, PsmfFit, PsmfSettings};
use super::{hard, start, variational};
use crate::control::Control;
use crate::executor::Checkpoint;
use crate::matrix::largest;
use crate::stats::{normal, random_stream};

/// Six factors in 30 samples, and each gene's own, the primary first.
fn planted(genes: usize, seed: u64) -> (Profiles, Matrix, Vec<Vec<usize>>) {
    let mut random = random_stream(seed, 999, 0);
    let factors = Matrix::from_fn(6, 30, |_, _| normal(&mut random));
    let mut values = Vec::new();
    let mut truth = Vec::new();
    for _ in 0..genes {
        let mut chosen = vec![random.random_range(0..6)];
        let mut x = factors.row(chosen[0]) * random.random_range(1.0..2.0);
        if random.random_bool(0.4) {
            chosen.push((chosen[0] + random.random_range(1..6)) % 6);
            x += factors.row(chosen[1]) * random.random_range(0.4..0.9);
        }
        values.extend(x.iter().map(|x| x + 0.3 * normal(&mut random)));
        truth.push(chosen);
    }
    (Profiles::new(30, &values), factors, truth)
}

fn settings(max_iterations: usize, tolerance: f64) -> PsmfSettings {
    let odds = [1.0, 30f64.sqrt().recip(), 1.0 / 30.0];
    PsmfSettings {
        prior: odds.iter().map(|weight| weight / odds.iter().sum::<f64>()).collect(),
        max_iterations,
        tolerance,
    }
}

fn normalised(logs: DVector<f64>, floor: f64) -> DVector<f64> {
    let odds = logs.map(|log| (log - logs.max()).exp());
    let floored = odds.map(|weight| (weight / odds.sum()).max(floor));
    &floored / floored.sum()
}

/// The free energy from the second iteration on.
fn plain_energies(
    profiles: &Profiles,
    mut zeta: Matrix,
    nu: &[f64],
    iterations: usize,
) -> Vec<f64> {
    let (c, t, slots) = (zeta.nrows(), zeta.ncols() as f64, nu.len());
    let begin = |g| {
        (
            vec![DVector::zeros(c); slots],
            DVector::from_column_slice(nu),
            profiles.gene(g).norm_squared() / t,
        )
    };
    let mut genes: Vec<_> = (0..profiles.genes).map(begin).collect();
    let mut phi = DVector::zeros(c);
    let mut energies = Vec::new();
    for _ in 0..iterations {
        let k = &zeta * zeta.transpose() + Matrix::from_diagonal(&phi) * t;
        let mut big_a = Matrix::identity(c, c);
        let mut big_b = &zeta * 0.0;
        let mut energy = 0.5 * (0..c).map(|f| k[(f, f)] - t - t * phi[f].ln()).sum::<f64>();
        for (g, (v, rho, psi)) in genes.iter_mut().enumerate() {
            let (x, a) =
                (profiles.gene(g), |rho: &DVector<f64>, n: usize| rho.rows_range(n..).sum());
            let b = &zeta * x;
            let mut w = Vec::new();
            let mut kl = Vec::new();
            for n in 0..slots {
                let h = (0..slots)
                    .filter(|&m| m != n)
                    .fold(b.clone(), |h, m| h - &k * &v[m] * (a(rho, m.max(n)) / a(rho, n)));
                let lambda = h.component_div(&k.diagonal());
                let sigma = normalised(h.component_mul(&lambda) / (2.0 * *psi), 1e-300);
                v[n] = sigma.component_mul(&lambda);
                w.push(v[n].component_mul(&lambda));
                kl.push(sigma.map(|s| s * (c as f64 * s).ln()).sum());
            }
            let cross = |r: usize| (0..r).map(|m| v[m].dot(&(&k * &v[r]))).sum::<f64>();
            let step = |r: usize| -2.0 * v[r].dot(&b) + w[r].dot(&k.diagonal()) + 2.0 * cross(r);
            let e =
                DVector::from_fn(slots, |r, _| x.norm_squared() + (0..=r).map(step).sum::<f64>());
            *rho = normalised(
                DVector::from_fn(slots, |r, _| {
                    nu[r].ln() - e[r] / (2.0 * *psi) - kl[..=r].iter().sum::<f64>()
                }),
                1e-12,
            );
            *psi = rho.dot(&e) / t;
            energy += t / 2.0 * ((std::f64::consts::TAU * *psi).ln() + 1.0);
            for n in 0..slots {
                energy += rho[n] * (rho[n] / nu[n]).ln() + a(rho, n) * kl[n];
                big_a += Matrix::from_diagonal(&w[n]) * (a(rho, n) / *psi);
                (0..slots)
                    .filter(|&m| m != n)
                    .for_each(|m| big_a += &v[m] * v[n].transpose() * (a(rho, m.max(n)) / *psi));
                big_b += &v[n] * x.transpose() * (a(rho, n) / *psi);
            }
        }
        energies.push(energy);
        phi = big_a.diagonal().map(f64::recip);
        zeta = big_a.try_inverse().unwrap() * big_b;
        for f in 0..c {
            let scale = (t / (zeta.row(f).norm_squared() + t * phi[f])).sqrt();
            zeta.row_mut(f).scale_mut(scale);
            phi[f] *= scale * scale;
            genes.iter_mut().flat_map(|gene| &mut gene.0).for_each(|v| v[f] /= scale);
        }
    }
    energies.split_off(1)
}

#[test]
fn free_energy_is_that_of_the_plain_updates() {
    let (profiles, settings) = (planted(150, 1).0, settings(8, 0.0));
    let start = start::random(7, 30, &mut random_stream(1, 0, 0));
    let fit = variational::fit(
        &profiles,
        start.clone(),
        &settings,
        &Checkpoint::none(),
        &Control::default(),
    )
    .unwrap();
    let plain = plain_energies(&profiles, start, &settings.prior, 8);
    assert_eq!(fit.objectives.len(), plain.len());
    for (fast, plain) in fit.objectives.iter().zip(plain) {
        assert!((fast / plain - 1.0).abs() < 1e-9, "{fast} is not {plain}");
    }
}

#[test]
fn free_energy_never_rises_at_any_shape_or_scale() {
    for seed in 0..40 {
        let mut random = random_stream(seed, 0, 0);
        let (genes, samples, factors) =
            (random.random_range(9..60), random.random_range(4..12), random.random_range(3..9));
        let scale = 10f64.powi(random.random_range(-20..20));
        // Every other set has only a few distinct genes, which can be fitted exactly.
        let distinct: Vec<f64> = (0..samples * if seed % 2 == 0 { 2 } else { genes })
            .map(|_| scale * normal(&mut random))
            .collect();
        let profiles = Profiles::new(samples, &distinct.repeat(genes)[..genes * samples]);
        let start = start::k_means(&profiles, factors, &mut random, &Control::default()).unwrap();
        let fit = variational::fit(
            &profiles,
            start.clone(),
            &settings(30, 0.0),
            &Checkpoint::none(),
            &Control::default(),
        )
        .unwrap();
        let rounding = 1e-8 * (genes * samples) as f64;
        assert!(
            fit.objectives.windows(2).all(|pair| pair[1] <= pair[0] + rounding),
            "seed {seed}: {:?}",
            fit.objectives
        );
        assert!(
            fit.genes.iter().all(|gene| (gene.counts.iter().sum::<f64>() - 1.0).abs() < 1e-12
                && gene.parts.len() <= 3)
        );
        assert!(
            hard::fit(
                &profiles,
                start,
                &settings(5, 0.0),
                &Checkpoint::none(),
                &Control::default()
            )
            .unwrap()
            .objective()
            .is_finite(),
            "seed {seed}"
        );
    }
}

/// The shares of genes with the right primary factor, and with just the planted factors.
fn right(fit: PsmfFit, factors: &Matrix, truth: &[Vec<usize>]) -> [f64; 2] {
    let fit = fit.arranged();
    let cosines = |found: usize| {
        factors
            .row_iter()
            .map(|row| row.normalize().dot(&fit.factors.row(found).normalize()))
            .collect::<Vec<_>>()
    };
    let matched: Vec<usize> = (0..6).map(|found| largest(cosines(found).iter())).collect();
    assert!((0..6).all(|found| cosines(found)[matched[found]] > 0.95));
    let found: Vec<Vec<usize>> = fit
        .genes
        .iter()
        .map(|gene| gene.parts.iter().map(|part| matched[part.factor]).collect())
        .collect();
    let share = |is_right: fn(&(&Vec<usize>, &Vec<usize>)) -> bool| {
        found.iter().zip(truth).filter(is_right).count() as f64 / truth.len() as f64
    };
    [
        share(|(found, expected)| found[0] == expected[0]),
        share(|(found, expected)| found == expected),
    ]
}

#[test]
fn both_methods_find_primary_factors_but_only_psmf_their_number() {
    for seed in 0..5 {
        let ((profiles, factors, truth), control) = (planted(300, seed), Control::default());
        let start = start::k_means(&profiles, 6, &mut random_stream(seed, 0, 0), &control).unwrap();
        let [soft, hard] = [variational::fit, hard::fit].map(|fit| {
            right(
                fit(&profiles, start.clone(), &settings(200, 1e-6), &Checkpoint::none(), &control)
                    .unwrap(),
                &factors,
                &truth,
            )
        });
        println!("primary factor right, and all factors: {soft:.3?} by PSMF, {hard:.3?} by SMF");
        assert!(
            soft[0] >= 0.95 && soft[1] > 0.85 && hard[0] >= 0.95 && hard[1] == 0.0,
            "seed {seed}: {soft:?} {hard:?}"
        );
    }
}
