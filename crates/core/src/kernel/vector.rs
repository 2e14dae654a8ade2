//! Pairs of vectors: the unit of work in every product, as two chains hide each other's latency.

use pulp::Simd;

use super::{FLOOR, Strip, TILE_ROWS};

/// A stream asks for the memory this many bytes ahead of what it reads.
#[cfg(target_arch = "x86_64")]
const AHEAD: usize = 4096;

pub type Pair<S> = [<S as Simd>::f32s; 2];

pub trait Vector: Simd {
    /// How many pairs make a strip.
    const PAIRS: usize = TILE_ROWS / (2 * Self::F32_LANES);

    #[inline(always)]
    fn load(self, strip: &Strip, pair: usize) -> Pair<Self> {
        Self::as_simd_f32s(&strip.0).0.as_chunks().0[pair]
    }

    /// Loads a pair from V, and asks ahead for what follows, since V may have to come from memory.
    #[inline(always)]
    fn stream(self, strip: &Strip, pair: usize) -> Pair<Self> {
        const CACHE_LINE: usize = 16;
        let size = 2 * Self::F32_LANES;
        for at in (0..size).step_by(CACHE_LINE) {
            self.read_ahead(&strip.0[pair * size + at]);
        }
        self.load(strip, pair)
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

    /// Gives the sum of each vector's lanes.
    #[inline(always)]
    fn sum_each(self, vectors: [Self::f32s; 8]) -> [f32; 8] {
        let mut sums = [0.0; 8];
        for at in 0..8 {
            sums[at] = self.reduce_sum_f32s(vectors[at]);
        }
        sums
    }

    /// Asks for the memory that a stream now at `place` will soon reach. It need not exist.
    #[inline(always)]
    fn read_ahead<T>(self, _place: &T) {}

    /// `x / y`, for y of at least `FLOOR`.
    #[inline(always)]
    fn divide(self, x: Pair<Self>, y: Pair<Self>) -> Pair<Self> {
        [self.div_f32s(x[0], y[0]), self.div_f32s(x[1], y[1])]
    }
}

#[cfg(target_arch = "x86_64")]
impl Vector for pulp::x86::V4 {
    #[inline(always)]
    fn read_ahead<T>(self, place: &T) {
        (*self).read_ahead(place);
    }

    /// At small ranks the divider is the bottleneck, so it takes one vector while the multipliers
    /// take the other: a 14-bit reciprocal and one Newton step, good to the last bit or two.
    /// The choice cannot follow the processor, or digits would differ within one instruction set.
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
impl Vector for pulp::x86::V3 {
    #[inline(always)]
    fn read_ahead<T>(self, place: &T) {
        let later = std::ptr::from_ref(place).cast::<i8>().wrapping_add(AHEAD);
        self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(later);
    }

    #[inline(always)]
    fn sum_each(self, vectors: [Self::f32s; 8]) -> [f32; 8] {
        let (avx, [a, b, c, d, e, f, g, h]) = (self.avx, pulp::cast(vectors));
        let first = avx._mm256_hadd_ps(avx._mm256_hadd_ps(a, b), avx._mm256_hadd_ps(c, d));
        let second = avx._mm256_hadd_ps(avx._mm256_hadd_ps(e, f), avx._mm256_hadd_ps(g, h));
        let crossed = avx._mm256_permute2f128_ps::<0x21>(first, second);
        pulp::cast(avx._mm256_add_ps(avx._mm256_blend_ps::<0xf0>(first, second), crossed))
    }
}

#[cfg(target_arch = "aarch64")]
impl Vector for pulp::aarch64::Neon {}

impl Vector for pulp::Scalar {}
