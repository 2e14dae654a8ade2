//! Each gene's range. A value that one sample alone has cannot mark a class, so a gene is cut to its
//! second lowest and second highest value. The lower is then subtracted.

use serde::{Deserialize, Serialize};

use crate::matrix::Entry;

/// A gene that varies by less than this share of itself varies only by rounding.
const FLAT: f32 = 1e-5;

/// A gene's floor and ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits(pub f32, pub f32);

impl Limits {
    /// Only the samples that are `used` count; there are `used_count` of them.
    pub fn fit(gene: &[Entry], used: &[bool], used_count: usize) -> Self {
        let entries = gene.iter().filter(|entry| used[entry.column as usize]);
        let zeros = used_count - entries.clone().count();
        let observed = entries.map(|entry| entry.value).filter(|value| value.is_finite());
        let mut lowest = [f32::INFINITY; 2];
        let mut highest = [0f32; 2];
        let mut count = 0;
        for value in observed.chain(std::iter::repeat_n(0.0, zeros.min(4))) {
            lowest = [lowest[0].min(value), lowest[1].min(value.max(lowest[0]))];
            highest = [highest[0].max(value), highest[1].max(value.min(highest[0]))];
            count += 1;
        }
        // Cutting both ends of three values would leave one.
        let place = usize::from(count > 3);
        let (low, high) = (lowest[place], highest[place]);
        if high - low > FLAT * high { Self(low, high) } else { Self(high, high) }
    }

    pub fn apply(self, gene: &mut [Entry]) {
        let Self(floor, ceiling) = self;
        for entry in gene {
            entry.value = entry.value.clamp(floor, ceiling) - floor;
        }
    }

    pub fn is_flat(self) -> bool {
        self.0 >= self.1
    }

    pub fn is_valid(self) -> bool {
        0.0 <= self.0 && self.0 <= self.1
    }
}
