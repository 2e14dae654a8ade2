//! Brings back components that were starved while the noise was held up.

use std::ops::Range;

use crate::method::gfa::grid::product;
use crate::method::gfa::mode::Mode;
use crate::method::gfa::random::Random;
use crate::method::gfa::regression::noise_edge;

/// The leading singular vector comes from this many steps of power iteration. It is only a start
/// for the sampler.
const POWER_STEPS: usize = 20;
/// One view gets at most this many new components at a time.
const MOST_AT_ONCE: usize = 5;

/// Adds what stands out in the residual of all views, or of one, up to `limit` components. The
/// sampler then keeps or prunes it like any other.
pub fn revive(mode: &mut Mode, limit: usize, random: &mut Random) {
    let isa = mode.layout.isa;
    let layout = mode.layout;
    let all = (layout.views.len() > 1).then_some(0..layout.features());
    for features in layout.views.iter().cloned().chain(all) {
        for _ in 0..MOST_AT_ONCE.min(limit.saturating_sub(mode.factors.len())) {
            let Some(x) = leading_scores(mode, &features, random) else { break };
            let (sums, squares) =
                (mode.residual.down(isa, &[&x]).remove(0), layout.observed_down(&product(&x, &x)));
            let mut w = vec![0.0; layout.features()];
            for d in features.clone() {
                w[d] = sums[d] / (squares[d] + 1.0);
            }
            mode.add(x, w);
        }
    }
}

/// Gives the residual's leading singular vector, with mean square 1, if noise would not give its
/// value.
fn leading_scores(mode: &Mode, features: &Range<usize>, random: &mut Random) -> Option<Vec<f32>> {
    let isa = mode.layout.isa;
    let layout = mode.layout;
    let present = layout.presence(features).iter().filter(|&&share| share > 0.0).count() as f32;
    let mut weights = vec![0.0; layout.features()];
    for d in features.clone() {
        weights[d] = mode.tau[d] * present / layout.counts[d].max(1.0);
    }
    let mut x = random.normals(layout.samples);
    let mut value = 0.0;
    for _ in 0..POWER_STEPS {
        let w = product(&weights, &mode.residual.down(isa, &[&x])[0]);
        x = mode.residual.along(isa, &[w]).remove(0);
        value = (isa.dot(&x, &x) / layout.samples as f64).sqrt();
        x.iter_mut().for_each(|score| *score /= value as f32);
    }
    (value > noise_edge(present.into(), features.len() as f64)).then_some(x)
}
