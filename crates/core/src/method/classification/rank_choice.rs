//! The verdict, the rank to recommend, and the other ranks that the data supports.
//!
//! Whether there are classes is the rotation test's to say. The rank is the one whose classes lie
//! apart and come back from run to run.

use serde::{Deserialize, Serialize};

use super::rotation::{Cut, RotationTest};
use super::separation::Separation;
use crate::matrix::largest;

/// One sample alone cannot be told from a failed assay.
pub const LEAST_CLASS: usize = 2;
/// The default range goes on to this rank at most, since the time grows with its square.
pub const MOST_CLASSES: usize = 32;
/// The range does not go on past this many samples a class. Any few neighbours look tight.
const SAMPLES_PER_CLASS: usize = 4;
/// Fewer samples have too few ways to be split for a p of `CLEAR_P`, unless the noise is normal.
pub const FEW_SAMPLES: usize = 10;
/// Real noise is not quite normal, so this leaves room under the 2% of false calls that is allowed.
const CLEAR_P: f64 = 0.005;
/// This is the conventional level, under which a split is at least worth a look.
const BORDERLINE_P: f64 = 0.05;
/// With hundreds of samples, sparse or heavy-tailed noise can be significant too. Its groups are
/// less than this much tighter than chance, and they change from run to run.
const LEAST_TIGHTENING: f64 = 0.03;
/// A standard normal value passes this one time in twenty.
const LEAST_GAIN: f64 = 1.645;
/// A split that gains this many times as much as the next stands out. Arbitrary ones are near 1.
const LEAST_STEP: f64 = 1.5;
/// Two even classes have this adjusted Rand index with a run that moves one sample in ten.
const STABLE: f64 = 0.64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Clear,
    Borderline,
    None,
}

/// Why a verdict is not clear. The first three leave no rank to recommend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    Untestable,
    OnePopulation,
    SmallClasses,
    FewSamples,
    CloseCall,
    Unstable,
    WeakSplit,
    MoreClasses,
    NoGap,
}

/// The clusters of one rank.
#[derive(Clone)]
pub struct Candidate {
    pub rank: usize,
    /// How many of the clusters are classes: they have two samples that are no outliers or copies.
    pub classes: usize,
    pub separation: Separation,
    /// The mean adjusted Rand index between the clusters and a run's.
    pub stability: f64,
}

pub struct ClassChoice {
    pub verdict: Verdict,
    pub doubts: Vec<Doubt>,
    pub recommended: Option<usize>,
    /// It is the recommended rank too, unless a higher one holds and has gaps all round.
    pub best_scoring: Option<usize>,
    /// They rise, and include the recommended rank.
    pub supported: Vec<usize>,
}

impl ClassChoice {
    /// Gives the supported ranks besides the recommended one.
    pub fn other_ranks(&self) -> Vec<usize> {
        self.supported.iter().copied().filter(|&rank| Some(rank) != self.recommended).collect()
    }

    /// The `candidates` rise in rank. `samples` counts those in the test.
    pub fn of(test: Option<&RotationTest>, candidates: &[Candidate], samples: usize) -> Self {
        let Some(test) = test else { return Self::none(Doubt::Untestable) };
        if !test.finds_structure() {
            return Self::none(Doubt::OnePopulation);
        }
        // The test has no cut into fewer than two groups.
        let cuts = candidates.iter().map(|candidate| test.cut(candidate.classes));
        let usable =
            candidates.iter().zip(cuts).filter_map(|(candidate, cut)| Some((candidate, cut?)));
        let usable = Vec::from_iter(usable);
        if usable.is_empty() {
            return Self::none(Doubt::SmallClasses);
        }
        let best = largest(usable.iter().map(|(candidate, _)| candidate.score()));
        let holds = |(candidate, cut): &(&Candidate, Cut)| {
            candidate.classes == candidate.rank && candidate.is_stable() && cut.stands_out()
        };
        // Real classes nest, and the finer ones tell more where they are as plain.
        let finest =
            usable.iter().rposition(|rank| holds(rank) && rank.0.separation.touching.is_empty());
        let (chosen, cut) = usable[best.max(finest.unwrap_or(best))];

        let highest = candidates[candidates.len() - 1].rank;
        let doubts = [
            (Doubt::FewSamples, samples < FEW_SAMPLES),
            (Doubt::CloseCall, test.p > CLEAR_P),
            (Doubt::Unstable, !chosen.is_stable()),
            (Doubt::WeakSplit, !cut.gains()),
            (Doubt::MoreClasses, !cut.stands_out() && test.stands_out_above(highest)),
            // So many pairs with no gap are enough to chain all the classes into one gradient.
            (Doubt::NoGap, chosen.separation.touching.len() + 1 >= chosen.classes),
        ];
        let doubts: Vec<Doubt> =
            doubts.into_iter().filter_map(|(doubt, holds)| holds.then_some(doubt)).collect();
        let is_supported = |rank: &&(&Candidate, Cut)| rank.0.rank == chosen.rank || holds(rank);
        Self {
            verdict: if doubts.is_empty() { Verdict::Clear } else { Verdict::Borderline },
            doubts,
            recommended: Some(chosen.rank),
            best_scoring: Some(usable[best].0.rank),
            supported: usable
                .iter()
                .filter(is_supported)
                .map(|(candidate, _)| candidate.rank)
                .collect(),
        }
    }

    fn none(doubt: Doubt) -> Self {
        Self {
            verdict: Verdict::None,
            doubts: vec![doubt],
            recommended: None,
            best_scoring: None,
            supported: Vec::new(),
        }
    }
}

impl Candidate {
    fn is_stable(&self) -> bool {
        self.stability >= STABLE
    }

    /// Separation times stability times 1 - 1/k, the share of all pairs that k even classes part.
    /// Without that, the first coarse split would nearly always win, though it tells least.
    pub fn score(&self) -> f64 {
        self.separation.score * self.stability * (1.0 - (self.classes.max(1) as f64).recip())
    }
}

/// Whether a rank above the range stands out, or the best is in its top eighth with no plain end.
pub fn calls_for_more(test: &RotationTest, candidates: &[Candidate]) -> bool {
    let highest = candidates[candidates.len() - 1].rank;
    let best = candidates[largest(candidates.iter().map(Candidate::score))].rank;
    let is_open = 8 * best >= 7 * highest && !test.cut(best).is_some_and(|cut| cut.stands_out());
    test.finds_structure() && (is_open || test.stands_out_above(highest))
}

/// The rank that the default range goes on to, if it calls for more.
pub fn wider_range(test: &RotationTest, candidates: &[Candidate], samples: usize) -> Option<usize> {
    let doubled = (2 * candidates.last()?.rank).min(samples / SAMPLES_PER_CLASS);
    let next = doubled.max(test.highest_standing_out()).min(MOST_CLASSES);
    calls_for_more(test, candidates).then_some(next)
}

impl RotationTest {
    fn finds_structure(&self) -> bool {
        self.p <= BORDERLINE_P && self.tightening() >= LEAST_TIGHTENING
    }

    fn stands_out_above(&self, rank: usize) -> bool {
        self.highest_standing_out() > rank
    }

    fn highest_standing_out(&self) -> usize {
        self.cuts.iter().rfind(|cut| cut.stands_out()).map_or(0, |cut| cut.rank)
    }
}

impl Cut {
    /// Whether its last split is more than chance.
    fn gains(&self) -> bool {
        self.gain >= LEAST_GAIN
    }

    /// Whether its last split is more than chance, and well more than the next.
    pub fn stands_out(&self) -> bool {
        self.gains() && self.step >= LEAST_STEP
    }
}
