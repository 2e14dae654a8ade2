//! Fewer draws that predict a new batch like all of them, where there are too many to store.
//!
//! Neighbouring draws are replaced by their mean. What the loadings and offsets varied by among
//! them is added to each feature's noise, so that intervals stay as wide:
//!
//! ```text
//! 1 / tau = mean(1 / tau) + var(offset) + sum over k of mean(x[k]^2) var(w[k])
//! ```

use std::borrow::Cow;

use super::posterior::{Draw, Part, mean};
use crate::kernel::Isa;

/// Gives draws with at most `most_values` loadings, offsets and precisions, or else a single one.
pub fn condensed(isa: Isa, draws: &[Draw], most_values: usize) -> Cow<'_, [Draw]> {
    let room = (most_values / ((draws[0].parts.len() + 2) * draws[0].tau.len())).max(1);
    if draws.len() <= room {
        return Cow::Borrowed(draws);
    }
    let group = |at: usize| &draws[at * draws.len() / room..(at + 1) * draws.len() / room];
    (0..room).map(|at| merged(isa, group(at))).collect()
}

fn merged(isa: Isa, draws: &[Draw]) -> Draw {
    let count = draws.len() as f64;
    let mut variances = mean(draws, |draw| &draw.tau, f32::recip);
    let mut add_spread = |values: &[f32], means: &[f32], weight: f64| {
        for ((variance, value), mean) in variances.iter_mut().zip(values).zip(means) {
            *variance += (weight / count) as f32 * (value - mean).powi(2);
        }
    };
    let offsets = mean(draws, |draw| &draw.offsets, |offset| offset);
    draws.iter().for_each(|draw| add_spread(&draw.offsets, &offsets, 1.0));
    let part = |k: usize| {
        let parts = draws.iter().map(|draw| &draw.parts[k]);
        let loadings = mean(draws, |draw| &draw.parts[k].w, |loading| loading);
        for Part { x, w, .. } in parts.clone() {
            add_spread(w, &loadings, isa.dot(x, x) / x.len() as f64);
        }
        Part {
            x: Draw::mean_scores(draws, k),
            w: loadings,
            beta: parts.clone().map(|part| part.beta).sum::<f32>() / count as f32,
            rho: parts.map(|part| part.rho).sum::<f64>() / count,
        }
    };
    let parts = (0..draws[0].parts.len()).map(part).collect();
    Draw { parts, offsets, tau: variances.into_iter().map(f32::recip).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(loading: f32, offset: f32, tau: f32) -> Draw {
        let part = Part { x: vec![2.0, -2.0], w: vec![loading, 0.0], beta: 1.0, rho: 0.5 };
        Draw { parts: vec![part], offsets: vec![offset, 0.0], tau: vec![tau, 1.0] }
    }

    #[test]
    fn what_merged_draws_differed_by_becomes_noise() {
        let draws = [draw(1.0, 0.0, 1.0), draw(3.0, 1.0, 0.5)];
        let [merged] = &condensed(Isa::fastest(), &draws, 0)[..] else { panic!("one draw") };
        assert_eq!((&merged.parts[0].w, &merged.offsets), (&vec![2.0, 0.0], &vec![0.5, 0.0]));
        assert_eq!(merged.tau, [1.0 / (1.5 + 0.25 + 4.0 * 1.0), 1.0]);
    }

    #[test]
    fn as_many_draws_are_kept_as_there_is_room_for() {
        let draws = vec![draw(1.0, 0.0, 1.0); 10];
        let kept = [5, 23, 60, 600].map(|most| condensed(Isa::fastest(), &draws, most).len());
        assert_eq!(kept, [1, 3, 10, 10]);
    }
}
