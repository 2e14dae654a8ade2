//! Numeric axes, with ticks at multiples of 1, 2 or 5 times a power of ten.

use super::canvas::{Anchor, Canvas, INK, Rect};
use super::font::LABEL;

/// The length of a tick mark.
pub const TICK: f64 = 3.0;
/// The distance from an axis to its labels.
pub const LABEL_OFFSET: f64 = 6.0;

/// A range of values, with `low < high`, and the labelled values in it.
pub struct Ticks {
    low: f64,
    high: f64,
    pub marks: Vec<(f64, String)>,
}

impl Ticks {
    /// An axis that reaches every finite value and ends on ticks, in about `intervals` steps.
    pub fn covering(values: impl Iterator<Item = f64>, intervals: u32) -> Self {
        let (low, high) = values
            .filter(|value| value.is_finite())
            .map(|value| value.clamp(-HUGE, HUGE))
            .fold(None, |range, v| Some(range.map_or((v, v), |(a, b)| (v.min(a), v.max(b)))))
            .unwrap_or((0.0, 1.0));
        let magnitude = low.abs().max(high.abs());
        let (low, high) = if magnitude < 1.0 / HUGE {
            (0.0, 1.0)
        } else if high - low < 1e-9 * magnitude {
            // The values are constant, but for rounding errors that are not worth magnifying.
            (low - magnitude / 10.0, high + magnitude / 10.0)
        } else {
            (low, high)
        };
        let step = Step::at_least((high - low) / f64::from(intervals));
        let first = (low / step.times(1) + SLACK).floor() as i64;
        let last = (high / step.times(1) - SLACK).ceil() as i64;
        Self { low: step.times(first), high: step.times(last), marks: step.marks(first, last) }
    }

    /// An axis from exactly `low` to a greater `high`, in at most `intervals` steps.
    pub fn within(low: f64, high: f64, intervals: u32) -> Self {
        let step = Step::at_least((high - low) / f64::from(intervals));
        let first = (low / step.times(1) - SLACK).ceil() as i64;
        let last = (high / step.times(1) + SLACK).floor() as i64;
        Self { low, high, marks: step.marks(first, last) }
    }

    /// An axis for the logarithms of `values`, from 1 to the power of ten that reaches them all.
    pub fn powers_of_ten(values: &[f64]) -> Self {
        let highest = values.iter().copied().fold(10.0, f64::max).log10().ceil() as u16;
        let mark = |power: u16| (f64::from(power), format!("1{}", "0".repeat(power.into())));
        let marks = (0..=highest).rev().step_by(usize::from(highest).div_ceil(4)).map(mark);
        Self { low: 0.0, high: highest.into(), marks: marks.collect() }
    }

    /// Where `value` lies when the axis runs up the side of `area`.
    pub fn y(&self, value: f64, area: Rect) -> f64 {
        area.bottom - area.height() * self.share(value)
    }

    /// Gives where `value` lies when the axis runs along the bottom of `area`.
    pub fn x(&self, value: f64, area: Rect) -> f64 {
        area.left + area.width() * self.share(value)
    }

    fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Draws the axis on the left of `area`, and faint grid lines across it.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        for (value, label) in &self.marks {
            let y = self.y(*value, area);
            canvas.rule((area.left, y), (area.right, y), "#e2e2e2");
            canvas.rule((area.left - TICK, y), (area.left, y), INK);
            canvas.text((area.left - LABEL_OFFSET, y), Anchor::End, LABEL, label);
        }
        canvas.rule((area.left, area.top), (area.left, area.bottom), INK);
    }
}

/// One value to four significant digits, in the notation of tick labels.
pub fn number(value: f64) -> String {
    let power = if is_plain(value) { 0 } else { decade(value) };
    let mantissa = value / 10_f64.powi(power);
    let rounded = format!("{mantissa:.3e}").parse().unwrap_or(mantissa);
    // Adding zero turns −0 into 0.
    typeset(&(rounded + 0.0).to_string(), power)
}

/// Beyond this magnitude and its inverse, the arithmetic on ranges could overflow.
const HUGE: f64 = 1e300;
/// The share of a step that is put down to rounding, for instance of 0.1 as an `f32`.
const SLACK: f64 = 1e-4;

/// The distance between ticks: `digit` × 10^`exponent`.
struct Step {
    digit: i64,
    exponent: i32,
}

impl Step {
    fn at_least(size: f64) -> Self {
        let exponent = size.log10().floor() as i32;
        [1, 2, 5]
            .map(|digit| Self { digit, exponent })
            .into_iter()
            .find(|step| step.times(1) >= size * (1.0 - SLACK))
            .unwrap_or(Self { digit: 1, exponent: exponent + 1 })
    }

    /// Parsing gives the float nearest the decimal; multiplying would give 0.30000000000000004.
    fn times(&self, count: i64) -> f64 {
        format!("{}e{}", count * self.digit, self.exponent).parse().expect("a decimal number")
    }

    /// Labels share their decimals and their power of ten, so that they compare at a glance.
    fn marks(&self, first: i64, last: i64) -> Vec<(f64, String)> {
        let largest = self.times(first.abs().max(last.abs()));
        let power = if is_plain(largest) { 0 } else { decade(largest) };
        let mantissa = Self { digit: self.digit, exponent: self.exponent - power };
        let decimals = (-mantissa.exponent).max(0) as usize;
        let label = |count| match count {
            0 if power != 0 => "0".to_owned(),
            _ => typeset(&format!("{:.decimals$}", mantissa.times(count)), power),
        };
        (first..=last).map(|count| (self.times(count), label(count))).collect()
    }
}

fn is_plain(value: f64) -> bool {
    value == 0.0 || (1e-3..1e6).contains(&value.abs())
}

/// The power of ten in scientific notation, allowing for a logarithm that rounds down.
fn decade(value: f64) -> i32 {
    (value.abs().log10() + 1e-12).floor() as i32
}

fn typeset(mantissa: &str, power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    let mut label = mantissa.replace('-', "−");
    if power != 0 {
        label += "×10";
        label.extend(power.to_string().chars().map(raise));
    }
    label
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::testing::seeded;
    use super::*;

    fn labels(ticks: Ticks) -> String {
        ticks.marks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    fn covering(values: &[f64]) -> String {
        labels(Ticks::covering(values.iter().copied(), 4))
    }

    #[test]
    fn ticks_are_round_and_reach_past_the_data() {
        assert_eq!(covering(&[-0.07, 0.28]), "−0.1 0.0 0.1 0.2 0.3");
    }

    #[test]
    fn extreme_magnitudes_use_powers_of_ten() {
        assert_eq!(covering(&[0.0, 1.5e-12]), "0 0.5×10⁻¹² 1.0×10⁻¹² 1.5×10⁻¹²");
        assert_eq!(covering(&[1e12, 2e12]), "1.0×10¹² 1.5×10¹² 2.0×10¹²");
    }

    #[test]
    fn single_number_keeps_four_digits() {
        assert_eq!([-0.0, -12.3456, 2.5e-12].map(number), ["0", "−12.35", "2.5×10⁻¹²"]);
    }

    #[test]
    fn constant_lies_in_the_middle() {
        assert_eq!(covering(&[10.0, 10.0 + 1e-14]), "9.0 9.5 10.0 10.5 11.0");
    }

    #[test]
    fn axis_without_data_runs_from_zero_to_one() {
        assert_eq!(covering(&[f64::NAN, f64::INFINITY]), "0.0 0.5 1.0");
    }

    #[test]
    fn end_rounded_to_single_precision_keeps_its_tick() {
        assert_eq!(labels(Ticks::within(0.5, f64::from(0.7_f32), 2)), "0.5 0.6 0.7");
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_range_gets_distinct_labels(a in prop::num::f64::ANY, b in prop::num::f64::ANY) {
            for values in [[a, b], [a, a], [a, a * (1.0 + 1e-8)]] {
                let marks = Ticks::covering(values.into_iter(), 5).marks;
                prop_assert!((2..=7).contains(&marks.len()), "{marks:?}");
                prop_assert!(marks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{marks:?}");
            }
        }
    }
}
