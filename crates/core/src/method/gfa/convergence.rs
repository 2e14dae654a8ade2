//! Whether the fit still drifts between the first and the last quarter of the draws (Geweke 1992).

use rayon::prelude::*;

use super::posterior::Draw;
use crate::kernel::Isa;

/// With fewer draws a quarter has only one, and so no variance.
pub const LEAST_DRAWS: usize = 8;
/// A chain has not converged if more than this share of cells drift, which is three times what
/// chance gives.
pub const MOST_DRIFTING: f64 = 0.15;

/// A standard deviation or a difference below this is none.
const NOTHING: f64 = 1e-10;

/// Gives the share of cells for which Welch's two-sided test gives p < 0.05.
pub fn drifting_share(isa: Isa, draws: &[Draw], samples: usize) -> f64 {
    let (quarter, features) = (draws.len() / 4, draws[0].tau.len());
    let drifting = |feature: usize| {
        let [early, late] = [&draws[..quarter], &draws[draws.len() - quarter..]].map(|draws| {
            moments(draws.iter().map(|draw| draw.fit(isa, feature, samples)), samples)
        });
        early.into_iter().zip(late).filter(|&(a, b)| differ(a, b, quarter as f64)).count()
    };
    (0..features).into_par_iter().map(drifting).sum::<usize>() as f64 / (features * samples) as f64
}

/// Gives each sample's mean and variance, by Welford's updates.
fn moments(fits: impl ExactSizeIterator<Item = Vec<f32>>, samples: usize) -> Vec<(f64, f64)> {
    let mut moments = vec![(0.0, 0.0); samples];
    let freedom = fits.len() as f64 - 1.0;
    for (seen, fit) in fits.enumerate() {
        for ((mean, variance), value) in moments.iter_mut().zip(fit) {
            let step = f64::from(value) - *mean;
            *mean += step / (seen as f64 + 1.0);
            *variance += step * (f64::from(value) - *mean) / freedom;
        }
    }
    moments
}

fn differ((first, a): (f64, f64), (second, b): (f64, f64), count: f64) -> bool {
    let gap = (first - second).abs();
    if a.min(b).sqrt() <= NOTHING {
        return gap >= NOTHING;
    }
    gap > critical_t((count - 1.0) * (a + b).powi(2) / (a * a + b * b)) * ((a + b) / count).sqrt()
}

/// Gives the 97.5% point of Student's t, as a series in 1 / freedom. The last term is not the
/// series' own: it stands for the rest, and makes the sum exact at one degree of freedom.
fn critical_t(freedom: f64) -> f64 {
    const TERMS: [f64; 7] =
        [1.959_964, 2.372_271, 2.822_499, 2.555_85, 1.589_534, 0.732_9, 0.673_2];
    TERMS.iter().rev().fold(0.0, |sum, term| sum / freedom + term)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::gfa::random::Random;

    #[test]
    fn critical_values_are_those_of_the_tables() {
        for (freedom, t) in [(1.0, 12.706), (2.0, 4.303), (5.0, 2.571), (48.0, 2.011)] {
            assert!((critical_t(freedom) / t - 1.0).abs() < 1e-3, "{freedom}");
        }
    }

    #[test]
    fn independent_draws_give_five_percent_and_a_trend_gives_all() {
        let share = |trend: f32| {
            let mut random = Random::new(1, 0);
            let draw = |at: usize| Draw {
                parts: Vec::new(),
                offsets: random.normals(4000).iter().map(|x| x + trend * at as f32).collect(),
                tau: vec![1.0; 4000],
            };
            drifting_share(Isa::fastest(), &(0..40).map(draw).collect::<Vec<_>>(), 1)
        };
        assert!((share(0.0) - 0.05).abs() < 0.012, "{}", share(0.0));
        assert!(share(0.2) > 0.99);
    }
}
