//! The 96 kinds of substitution: a base, what it became, and its two neighbours.

use std::fmt;

const BASES: [u8; 4] = *b"ACGT";

/// By custom it is told from the strand that has C or T. The order is the field's usual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Substitution {
    old: u8,
    new: u8,
    flanks: [u8; 2],
}

impl Substitution {
    /// The capital letters may be from either strand. It gives none unless a base changes.
    pub fn of(trinucleotide: [u8; 3], new: u8) -> Option<Self> {
        let told = pyrimidine_strand(trinucleotide)?;
        let new = if told == trinucleotide { new } else { complement(new)? };
        let [before, old, after] = told;
        (BASES.contains(&new) && new != old).then_some(Self { old, new, flanks: [before, after] })
    }

    pub fn all() -> Vec<Self> {
        let letters = |number: usize| [0, 2, 4, 6].map(|shift| BASES[number >> shift & 3]);
        let of = |[before, old, after, new]: [u8; 4]| Self::of([before, old, after], new);
        let mut all = Vec::from_iter((0..256).map(letters).filter_map(of));
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn trinucleotide(self) -> [u8; 3] {
        [self.flanks[0], self.old, self.flanks[1]]
    }
}

impl fmt::Display for Substitution {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [before, old, after] = self.trinucleotide().map(char::from);
        write!(formatter, "{before}[{old}>{}]{after}", char::from(self.new))
    }
}

/// Gives the bases as they read on the strand that has C or T in the middle.
pub fn pyrimidine_strand(bases: [u8; 3]) -> Option<[u8; 3]> {
    let other = other_strand(bases)?;
    Some(if b"CT".contains(&bases[1]) { bases } else { other })
}

pub fn other_strand([before, middle, after]: [u8; 3]) -> Option<[u8; 3]> {
    Some([complement(after)?, complement(middle)?, complement(before)?])
}

fn complement(base: u8) -> Option<u8> {
    BASES.iter().position(|&known| known == base).map(|at| BASES[3 - at])
}
