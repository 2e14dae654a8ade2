//! The middle and the spread of some numbers.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Gives the mean and the standard deviation of the values that are not NaN, with the divisor count
/// - 1.
pub fn mean_and_deviation(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let present = values.filter(|value| !value.is_nan());
    let count = present.clone().count() as f64;
    let mean = present.clone().sum::<f64>() / count;
    let squares: f64 = present.map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}

/// Gives the median of at least one value, and reorders them.
pub fn median(values: &mut [f64]) -> f64 {
    let (middle, is_odd) = (values.len() / 2, values.len() % 2 == 1);
    let (lower, &mut upper, _) = values.select_nth_unstable_by(middle, f64::total_cmp);
    if is_odd { upper } else { upper.midpoint(lower.iter().copied().fold(f64::MIN, f64::max)) }
}
