//! Whether a program's usage differs between two groups of samples.
//!
//! Cells of one sample are alike, so each sample counts once, by its cells' mean usage (Squair et al.
//! 2021). The test is on arcsine roots, which give small and large shares about the same spread.

use std::collections::BTreeMap;

use crate::stats::{f_test_p, mean, mean_and_deviation};

/// Each sample's mean usage, by the number of its donor or replicate.
pub type SampleMeans = BTreeMap<usize, f64>;

pub struct Comparison {
    /// The means of the samples, in the control and in the other group.
    pub means: [f64; 2],
    pub is_paired: bool,
    /// There is none unless each group has two samples.
    pub p: Option<f64>,
}

impl Comparison {
    /// Where most donors are in both groups, those are compared with themselves by a paired t-test.
    /// Otherwise it is Welch's.
    pub fn of(groups: [&SampleMeans; 2]) -> Self {
        let [control, other] = groups;
        let angle = |share: &f64| share.clamp(0.0, 1.0).sqrt().asin();
        let change = |(donor, share)| Some(angle(other.get(donor)?) - angle(share));
        let changes = Vec::from_iter(control.iter().filter_map(change));
        let is_paired = changes.len() >= 2 && 2 * changes.len() > control.len().max(other.len());
        let p = if is_paired {
            Some(t_test(&[&changes]))
        } else {
            let [first, second] = groups.map(|group| Vec::from_iter(group.values().map(angle)));
            (first.len().min(second.len()) >= 2).then(|| t_test(&[&first, &second]))
        };
        Self {
            means: groups.map(|group| mean(&Vec::from_iter(group.values().copied()))),
            is_paired,
            p,
        }
    }
}

/// Tests one group's mean against 0, or two groups' against each other, with the degrees of freedom
/// of Welch (1947).
fn t_test(groups: &[&[f64]]) -> f64 {
    let (mut difference, mut variance, mut spread) = (0.0, 0.0, 0.0);
    for values in groups {
        let (mean, deviation) = mean_and_deviation(values.iter().copied());
        let of_mean = deviation.powi(2) / values.len() as f64;
        difference = mean - difference;
        variance += of_mean;
        spread += of_mean.powi(2) / (values.len() - 1) as f64;
    }
    if variance == 0.0 {
        return 1.0;
    }
    let (squared_t, freedom) = (difference.powi(2) / variance, variance.powi(2) / spread);
    f_test_p(squared_t / (squared_t + freedom), 1.0, freedom)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The samples' arcsine roots are tenths of these.
    fn samples(first_donor: usize, tenths: &[f64]) -> SampleMeans {
        (first_donor..).zip(tenths.iter().map(|tenths| (tenths / 10.0).sin().powi(2))).collect()
    }

    /// With two degrees of freedom, p is 1 - t / √(t² + 2).
    #[test]
    fn p_is_that_of_a_hand_calculation_and_needs_two_samples_a_group() {
        let of_t = |t: f64| 1.0 - t / (t * t + 2.0).sqrt();
        let apart = Comparison::of([&samples(0, &[1.0, 3.0]), &samples(5, &[6.0, 8.0])]);
        assert!(!apart.is_paired && (apart.p.unwrap() - of_t(5.0 / 2f64.sqrt())).abs() < 1e-9);
        let paired =
            Comparison::of([&samples(0, &[1.0, 5.0, 9.0]), &samples(0, &[2.0, 7.0, 12.0])]);
        assert!(paired.is_paired && (paired.p.unwrap() - of_t(2.0 * 3f64.sqrt())).abs() < 1e-9);
        assert_eq!(Comparison::of([&samples(0, &[1.0]), &samples(0, &[6.0, 8.0])]).p, None);
    }
}
