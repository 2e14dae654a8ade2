//! Pairs of vectors: the unit of work in every product, as two chains hide each other's latency.

use pulp::Simd;

use super::{FLOOR, Strip, TILE_ROWS};

pub type Pair<S> = [<S as Simd>::f32s; 2];

pub trait Vector: Simd {
    /// How many pairs make a strip.
    const PAIRS: usize = TILE_ROWS / (2 * Self::F32_LANES);

    #[inline(always)]
    fn load(self, strip: &Strip, pair: usize) -> Pair<Self> {
        Self::as_simd_f32s(&strip.0).0.as_chunks().0[pair]
    }

    #[inline(always)]
    fn store(self, strip: &mut Strip, pair: usize, values: Pair<Self>) {
        Self::as_mut_simd_f32s(&mut strip.0).0.as_chunks_mut().0[pair] = values;
    }

    #[inline(always)]
    fn fill(self, value: f32) -> Pair<Self> {
        [self.splat_f32s(value); 2]
    }

    #[inline(always)]
    fn plus(self, x: Pair<Self>, y: Pair<Self>) -> Pair<Self> {
        [self.add_f32s(x[0], y[0]), self.add_f32s(x[1], y[1])]
    }

    #[inline(always)]
    fn times(self, x: Pair<Self>, y: Pair<Self>) -> Pair<Self> {
        [self.mul_f32s(x[0], y[0]), self.mul_f32s(x[1], y[1])]
    }

    #[inline(always)]
    fn floored(self, x: Pair<Self>) -> Pair<Self> {
        let floor = self.splat_f32s(FLOOR);
        [self.max_f32s(x[0], floor), self.max_f32s(x[1], floor)]
    }

    /// `x * weight + sum`
    #[inline(always)]
    fn add_scaled(self, x: Pair<Self>, weight: f32, sum: Pair<Self>) -> Pair<Self> {
        let weight = self.splat_f32s(weight);
        [self.mul_add_e_f32s(x[0], weight, sum[0]), self.mul_add_e_f32s(x[1], weight, sum[1])]
    }

    /// `x / y`, for y of at least `FLOOR`.
    #[inline(always)]
    fn divide(self, x: Pair<Self>, y: Pair<Self>) -> Pair<Self> {
        [self.div_f32s(x[0], y[0]), self.div_f32s(x[1], y[1])]
    }
}

#[cfg(target_arch = "x86_64")]
impl Vector for pulp::x86::V4 {
    /// At small ranks the divider is the bottleneck, so it takes one vector while the multipliers
    /// take the other: a 14-bit reciprocal and one Newton step, good to the last bit or two.
    #[inline(always)]
    fn divide(self, x: Pair<Self>, y: Pair<Self>) -> Pair<Self> {
        let inverse = pulp::cast(self.avx512f._mm512_rcp14_ps(pulp::cast(y[1])));
        let rough = self.mul_f32s(x[1], inverse);
        let error = self.negate_mul_add_f32s(y[1], inverse, self.splat_f32s(1.0));
        [self.div_f32s(x[0], y[0]), self.mul_add_f32s(rough, error, rough)]
    }
}

// AVX2's reciprocal differs between Intel and AMD, which would cost repeatability.
#[cfg(target_arch = "x86_64")]
impl Vector for pulp::x86::V3 {}

#[cfg(target_arch = "aarch64")]
impl Vector for pulp::aarch64::Neon {}

impl Vector for pulp::Scalar {}
