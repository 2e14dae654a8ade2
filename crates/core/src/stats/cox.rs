//! Cox's model of proportional hazards, with Efron's rule for tied times.

use nalgebra::{DMatrix, DVector};

use super::significance::{chi_square_p, upper_quantile};
use super::survival::FollowUp;

/// Newton's method needs under ten steps, unless a group without events sends a slope to infinity.
const MOST_STEPS: usize = 60;
/// It ends once a step could gain less log-likelihood than this.
const SETTLED: f64 = 1e-12;

/// What one unit more of a regressor does to the hazard.
pub struct Hazard {
    pub ratio: f64,
    /// The 95% interval and the p are Wald's.
    pub interval: [f64; 2],
    pub p: f64,
}

/// The partial log-likelihood, with its gradient and its negative second derivatives.
struct Expansion {
    value: f64,
    score: DVector<f64>,
    information: DMatrix<f64>,
}

/// Sums over some patients of the risk r, of r x and of r x x'.
#[derive(Clone)]
struct Moments(f64, DVector<f64>, DMatrix<f64>);

impl Hazard {
    /// It is of the first of the `regressors`, adjusted for the others. They are patients x regressors,
    /// and should be centred. Gives none if they cannot be told apart, or if there is no event.
    pub fn of(patients: &[FollowUp], regressors: &DMatrix<f64>) -> Option<Self> {
        let mut latest_first = Vec::from_iter(0..patients.len());
        latest_first.sort_by(|&a, &b| patients[b].time.total_cmp(&patients[a].time));
        let expand =
            |slopes: &DVector<f64>| Expansion::at(slopes, patients, &latest_first, regressors);
        let mut slopes = DVector::zeros(regressors.ncols());
        let mut here = expand(&slopes);
        let mut covariance = here.information.clone().cholesky()?.inverse();
        let mut step = &covariance * &here.score;
        for _ in 0..MOST_STEPS {
            if step.dot(&here.score) < SETTLED {
                slopes += step;
                break;
            }
            let there = expand(&(&slopes + &step));
            match there.information.clone().cholesky().filter(|_| there.value >= here.value) {
                Some(factor) => {
                    slopes += step;
                    (covariance, here) = (factor.inverse(), there);
                    step = &covariance * &here.score;
                }
                None => step /= 2.0,
            }
        }
        let (slope, error) = (slopes[0], covariance[(0, 0)].sqrt());
        let reach = upper_quantile(0.025) * error;
        let interval = [slope - reach, slope + reach].map(f64::exp);
        let hazard =
            Self { ratio: slope.exp(), interval, p: chi_square_p((slope / error).powi(2), 1.0) };
        interval[1].is_finite().then_some(hazard)
    }
}

impl Expansion {
    fn at(
        slopes: &DVector<f64>,
        patients: &[FollowUp],
        latest_first: &[usize],
        regressors: &DMatrix<f64>,
    ) -> Self {
        let count = slopes.len();
        let none = Moments(0.0, DVector::zeros(count), DMatrix::zeros(count, count));
        let (mut sum, mut at_risk) =
            (Self { value: 0.0, score: none.1.clone(), information: none.2.clone() }, none.clone());
        for tied in latest_first.chunk_by(|&a, &b| patients[a].time == patients[b].time) {
            let (mut failing, mut events) = (none.clone(), 0_u32);
            for &patient in tied {
                let values = regressors.row(patient).transpose();
                let predictor = values.dot(slopes);
                at_risk.add(predictor.exp(), &values);
                if patients[patient].has_event {
                    failing.add(predictor.exp(), &values);
                    events += 1;
                    sum.value += predictor;
                    sum.score += values;
                }
            }
            // The order of tied events is unknown, so each takes an equal part of all out of the risk.
            for gone in (0..events).map(|before| f64::from(before) / f64::from(events)) {
                let risk = at_risk.0 - gone * failing.0;
                let mean = (&at_risk.1 - &failing.1 * gone) / risk;
                sum.value -= risk.ln();
                sum.information +=
                    (&at_risk.2 - &failing.2 * gone) / risk - &mean * mean.transpose();
                sum.score -= mean;
            }
        }
        sum
    }
}

impl Moments {
    fn add(&mut self, risk: f64, values: &DVector<f64>) {
        self.0 += risk;
        self.1.axpy(risk, values, 1.0);
        self.2.ger(risk, values, values, 1.0);
    }
}

#[cfg(test)]
mod tests {
    use super::super::survival::tests::leukaemia;
    use super::*;

    #[test]
    fn textbook_trial_has_its_published_ratio_and_no_events_give_none() {
        let mut patients = leukaemia().concat();
        let placebo = DMatrix::from_fn(42, 1, |patient, _| f64::from(patient >= 21) - 0.5);
        let Hazard { ratio, interval, .. } = Hazard::of(&patients, &placebo).unwrap();
        assert!((ratio.ln() - 1.5721).abs() < 1e-4, "{ratio}");
        assert!((interval[0] - 2.147).abs() < 1e-3, "{interval:?}");
        patients.iter_mut().for_each(|patient| patient.has_event = false);
        assert!(Hazard::of(&patients, &placebo).is_none());
    }
}
