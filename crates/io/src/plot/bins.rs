//! Groups neighbouring rows, columns or points when there are more than a figure has pixels.

use std::ops::Range;

/// The most bins along an axis, and the length in pixels of such an axis: each bin stays visible.
pub const MAX_BINS: usize = 800;

/// Splits `0..count` into at most [`MAX_BINS`] ranges whose sizes differ by one at most.
pub fn bins(count: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let bins = count.min(MAX_BINS);
    (0..bins).map(move |bin| bin * count / bins..(bin + 1) * count / bins)
}

/// The size of a bin in words, or `None` when nothing is grouped.
pub fn bin_size(count: usize) -> Option<String> {
    let least = count / MAX_BINS;
    let most = count.div_ceil(MAX_BINS);
    match most {
        0 | 1 => None,
        _ if least == most => Some(most.to_string()),
        _ => Some(format!("{least} or {most}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_falls_in_one_bin() {
        for count in [0, 1, MAX_BINS, MAX_BINS + 1, 5003] {
            assert!(bins(count).flatten().eq(0..count), "{count}");
            assert!(bins(count).all(|bin| !bin.is_empty()), "{count}");
        }
    }

    #[test]
    fn size_is_stated_only_when_grouping() {
        assert_eq!(bin_size(MAX_BINS), None);
        assert_eq!(bin_size(MAX_BINS + 1).unwrap(), "1 or 2");
        assert_eq!(bin_size(3 * MAX_BINS).unwrap(), "3");
    }
}
