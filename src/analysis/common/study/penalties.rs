//! The options for penalties on W and H, their refusals, and the warning where they are too strong.

use crate::analysis::output::Output;
use crate::analysis::prose::pick;
use crate::error::{Error, Result};
use crate::matrix::Stats;
use crate::method::nmf::{Algorithm, Fit, Penalties, Penalty};
use crate::options::{Declared, number, options};

/// An entry below this share of the largest is lost in f32's rounding.
const NEGLIGIBLE: f32 = f32::EPSILON;

options! {
    pub struct PenaltyOptions() {
        /// An L1 penalty, for factors with fewer genes: this, times the number of samples, times the
        /// sum of W, is added to the squared error. It is in the units of the preprocessed matrix,
        /// as in scikit-learn. A penalty on W needs one on H too.
        l1_w: f64 = weight("l1W"),
        /// An L2 penalty, for more even factors: this, times the number of samples, times half the
        /// sum of W's squares.
        l2_w: f64 = weight("l2W"),
        /// An L1 penalty, for samples with fewer factors: this, times the number of genes, times the
        /// sum of H. A penalty on H needs one on W too.
        l1_h: f64 = weight("l1H"),
        /// An L2 penalty, for more even mixtures: this, times the number of genes, times half the
        /// sum of H's squares.
        l2_h: f64 = weight("l2H"),
    }
}

fn weight(name: &'static str) -> Declared<f64> {
    number(name, 0.0, 1e12).or(0.0)
}

impl PenaltyOptions {
    pub fn penalties(&self) -> Penalties {
        Penalties {
            w: Penalty { l1: self.l1_w, l2: self.l2_w },
            h: Penalty { l1: self.l1_h, l2: self.l2_h },
        }
    }

    pub fn check(&self, algorithm: Algorithm) -> Result<()> {
        let Some(name) = self.first_given() else { return Ok(()) };
        if !algorithm.takes_penalties() {
            let message = format!(
                "`{name}` is a penalty, which {} does not take; leave it out, or set `algorithm` to \
                 hals, als, frobenius or projected-gradient",
                algorithm.name()
            );
            return Err(Error::bad_option(&name, message));
        }
        let penalties = self.penalties();
        if penalties.is_one_sided() {
            let (side, other) = if penalties.h.is_none() { ("W", "H") } else { ("H", "W") };
            let message = format!(
                "`{name}` is a penalty on {side} alone, so {side} would just shrink while {other} \
                 grew; set `l2{other}` or `l1{other}` too"
            );
            return Err(Error::bad_option(&name, message));
        }
        Ok(())
    }

    /// Refuses a fit of which the penalties have left nothing.
    pub fn check_fit(&self, fit: &Fit) -> Result<()> {
        // Factors of zeros have an error of 1, which is known to a few roundings.
        let is_empty = fit.convergence.relative_error > 1.0 - 10.0 * f64::from(NEGLIGIBLE);
        match self.first_given() {
            Some(name) if is_empty => {
                let message = "the penalties are so strong that every factor is empty; try a tenth \
                               of each";
                Err(Error::unsuitable(message).for_option(&name))
            }
            _ => Ok(()),
        }
    }

    pub fn warn_of_emptied_samples(
        &self,
        fit: &Fit,
        stats: &[Stats],
        samples: &[String],
        output: &mut Output,
    ) {
        if self.penalties().is_none() {
            return;
        }
        let largest = |weights: &[f32]| weights.iter().copied().fold(0.0, f32::max);
        let least = NEGLIGIBLE * largest(fit.samples.values());
        // A sample that was left out of the fit has a warning of its own.
        let is_emptied = |&j: &usize| !stats[j].is_empty() && largest(fit.samples.row(j)) < least;
        let emptied = Vec::from_iter((0..samples.len()).filter(is_emptied));
        output.warn_of("sample", &pick(samples, &emptied), |count, names| {
            format!(
                "The penalties left {count} with nothing of any factor: {names}. Such a sample \
                 cannot be placed; lower `l1H`."
            )
        });
    }

    fn first_given(&self) -> Option<String> {
        Self::declare().given(self).into_iter().next().map(|(name, _)| name)
    }
}
