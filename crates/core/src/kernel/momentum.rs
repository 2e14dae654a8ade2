//! The steps that carry a factor beyond its plain update.

use super::cells::floored;
use super::isa::dispatch;
use super::{Isa, Strip, TILE_ROWS};

/// The most by which one step's ratio counts, up or down. At 2 some fits diverge.
const LARGEST_RATIO: f32 = 1.3;

impl Isa {
    /// Each entry goes on by `weight` times its last relative change. `past` takes its old value.
    pub fn extrapolate_ratios(self, entries: &mut [f32], past: &mut [f32], weight: f32) {
        dispatch!(self, |_simd| {
            for (entry, past) in entries.iter_mut().zip(past) {
                let ratio = (*entry / floored(*past)).clamp(LARGEST_RATIO.recip(), LARGEST_RATIO);
                *past = *entry;
                *entry = floored(*entry * (1.0 + weight * (ratio - 1.0)));
            }
        })
    }

    /// Moves each entry on by `weight` times its last absolute change. `past` takes its old value.
    pub fn extrapolate_differences(self, entries: &mut [f32], past: &mut [f32], weight: f32) {
        dispatch!(self, |_simd| {
            for (entry, past) in entries.iter_mut().zip(past) {
                let difference = *entry - *past;
                *past = *entry;
                *entry = floored(*entry + weight * difference);
            }
        })
    }

    /// An entry that has just grown by the ratio r is raised until it explains at least
    /// `share * min(r - 1, 1)` of what a mean entry of its row does. `sums` are the column sums of
    /// the other factor.
    pub fn lift(self, tiles: &mut [Strip], past: &[Strip], sums: &[f64], share: f32) {
        dispatch!(self, |_simd| {
            let rank = sums.len();
            for (tile, past) in tiles.chunks_exact_mut(rank).zip(past.chunks_exact(rank)) {
                let mut totals = [0.0; TILE_ROWS];
                for (strip, &sum) in tile.iter().zip(sums) {
                    for (total, entry) in totals.iter_mut().zip(strip.0) {
                        *total += entry * sum as f32;
                    }
                }
                for ((strip, past), &sum) in tile.iter_mut().zip(past).zip(sums) {
                    let scale = share / (sum as f32 * rank as f32);
                    for ((entry, past), total) in strip.0.iter_mut().zip(past.0).zip(totals) {
                        let growth = (*entry / floored(past) - 1.0).min(1.0);
                        *entry = entry.max(growth * total * scale);
                    }
                }
            }
        })
    }
}
