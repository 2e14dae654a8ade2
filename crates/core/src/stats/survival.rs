//! Times to an event, some of them censored: Kaplan and Meier's curve, and the log-rank test.

use nalgebra::{DMatrix, DVector};

use super::significance::chi_square_p;

/// A share within this of a half is one, but for rounding.
const ROUNDING: f64 = 1e-8;

/// How long a patient was followed, and whether that ended with the event.
#[derive(Clone, Copy, Debug)]
pub struct FollowUp {
    pub time: f64,
    pub has_event: bool,
}

/// What happens to a curve at one time.
pub struct Step {
    pub time: f64,
    /// How many were followed for at least this long.
    pub at_risk: usize,
    pub events: usize,
    pub censored: usize,
    /// The share that is free of the event after this time.
    pub surviving: f64,
}

/// Gives a step for each distinct time, the earliest first.
pub fn kaplan_meier(patients: &[FollowUp]) -> Vec<Step> {
    let mut sorted = patients.to_vec();
    sorted.sort_by(|a, b| a.time.total_cmp(&b.time));
    let (mut left, mut surviving) = (sorted.len(), 1.0);
    let step = |tied: &[FollowUp]| {
        let (at_risk, events) = (left, tied.iter().filter(|patient| patient.has_event).count());
        left -= tied.len();
        surviving *= 1.0 - events as f64 / at_risk as f64;
        Step { time: tied[0].time, at_risk, events, censored: tied.len() - events, surviving }
    };
    sorted.chunk_by(|a, b| a.time == b.time).map(step).collect()
}

/// Gives the time at which a curve falls below a half, or the middle of a stretch at just a half.
pub fn median_time(curve: &[Step]) -> Option<f64> {
    let first_below = |share: f64| curve.iter().find(|step| step.surviving < share);
    let reached = first_below(0.5 + ROUNDING)?.time;
    Some(first_below(0.5 - ROUNDING).map_or(reached, |passed| (reached + passed.time) / 2.0))
}

/// Gives the p that all `groups` have one curve, or none if fewer than two were at risk of any event.
pub fn log_rank_p(groups: &[Vec<FollowUp>]) -> Option<f64> {
    let members = groups.iter().enumerate();
    let mut all =
        Vec::from_iter(members.flat_map(|(at, group)| group.iter().map(move |&one| (at, one))));
    all.sort_by(|a, b| b.1.time.total_cmp(&a.1.time));
    let count = groups.len();
    let (mut at_risk, mut excess) = (DVector::<f64>::zeros(count), DVector::<f64>::zeros(count));
    let mut covariance = DMatrix::<f64>::zeros(count, count);
    for tied in all.chunk_by(|a, b| a.1.time == b.1.time) {
        let mut observed = DVector::<f64>::zeros(count);
        for &(group, patient) in tied {
            at_risk[group] += 1.0;
            observed[group] += f64::from(patient.has_event);
        }
        let (events, total) = (observed.sum(), at_risk.sum());
        let shares = &at_risk / total;
        excess += observed - &shares * events;
        let weight = events * (total - events) / (total - 1.0).max(1.0);
        covariance += (DMatrix::from_diagonal(&shares) - &shares * shares.transpose()) * weight;
    }
    // The excesses sum to 0, so one of the groups that vary adds nothing.
    let tested = Vec::from_iter((0..count).filter(|&at| covariance[(at, at)] > 0.0).skip(1));
    tested.first()?;
    let (excess, covariance) =
        (excess.select_rows(&tested), covariance.select_rows(&tested).select_columns(&tested));
    Some(chi_square_p(excess.dot(&covariance.cholesky()?.solve(&excess)), tested.len() as f64))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The weeks of remission in Freireich et al. (1963), with 6-MP and with a placebo.
    pub fn leukaemia() -> [Vec<FollowUp>; 2] {
        let treated = "6 6 6 6+ 7 9+ 10 10+ 11+ 13 16 17+ 19+ 20+ 22 23 25+ 32+ 32+ 34+ 35+";
        let placebo = "1 1 2 2 3 4 4 5 5 8 8 8 8 11 11 12 12 15 17 22 23";
        let patient = |text: &str| FollowUp {
            time: text.trim_end_matches('+').parse().unwrap(),
            has_event: !text.ends_with('+'),
        };
        [treated, placebo].map(|times| times.split(' ').map(patient).collect())
    }

    #[test]
    fn textbook_trial_has_its_published_curve_medians_and_test() {
        let groups = leukaemia();
        let curves = groups.each_ref().map(|group| kaplan_meier(group));
        assert!((curves[0].last().unwrap().surviving - 0.448).abs() < 5e-4);
        assert_eq!(curves.map(|curve| median_time(&curve)), [Some(23.0), Some(8.0)]);
        assert!((log_rank_p(&groups).unwrap() - 4.17e-5).abs() < 5e-8);
    }

    #[test]
    fn empty_groups_change_nothing_and_one_group_has_no_test() {
        let [treated, placebo] = leukaemia();
        assert_eq!(log_rank_p(&[Vec::new(), treated.clone(), placebo]), log_rank_p(&leukaemia()));
        assert_eq!(log_rank_p(&[treated, Vec::new()]), None);
    }
}
