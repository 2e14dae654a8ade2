//! The verdict, the rank to recommend, and the other ranks that the data supports.
//!
//! It rests on the best run of each rank and on the rotation test. The share of runs that agree is
//! left out, since any threshold on it would be passed or missed by the seed.

use serde::{Deserialize, Serialize};

use super::rotation::{Cut, RotationTest};
use super::separation::Separation;

pub const LEAST_CLASS: usize = 2;
/// With fewer samples no verdict is clear.
pub const FEW_SAMPLES: usize = 10;
const CLEAR_P: f64 = 0.005;
const BORDERLINE_P: f64 = 0.05;
/// With hundreds of samples, noise that is not quite normal is significant too, as in sparse
/// counts.
const LEAST_TIGHTENING: f64 = 0.03;
/// One-sided, at 5%.
const LEAST_GAIN: f64 = 1.645;
const LEAST_STEP: f64 = 1.25;
/// A cut with this step, and gaps all round, is recommended over any coarser one.
const PLAIN_STEP: f64 = 2.0;
/// Under this share of the best silhouette, a rank's clusters are not the groups of its cut.
const LEAST_OF_BEST: f64 = 2.0 / 3.0;
/// Within this share of the best silhouette, fewer classes win.
const NEAR_TIE: f64 = 0.03;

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
    WeakSplit,
    MoreClasses,
    NoGap,
}

/// The best run of one rank.
#[derive(Clone)]
pub struct Candidate {
    pub rank: usize,
    /// Of its clusters, not counting outlying samples.
    pub smallest: usize,
    pub separation: Separation,
}

pub struct ClassChoice {
    pub verdict: Verdict,
    pub doubts: Vec<Doubt>,
    pub recommended: Option<usize>,
    /// Rising, and with the recommended one.
    pub supported: Vec<usize>,
}

impl ClassChoice {
    /// The `candidates` rise in rank. `samples` counts those in the test.
    pub fn of(test: Option<&RotationTest>, candidates: &[Candidate], samples: usize) -> Self {
        let Some(test) = test else { return Self::none(Doubt::Untestable) };
        if test.p > BORDERLINE_P || test.tightening() < LEAST_TIGHTENING {
            return Self::none(Doubt::OnePopulation);
        }
        let whole = candidates.iter().filter(|candidate| candidate.smallest >= LEAST_CLASS);
        let whole: Vec<(&Candidate, Cut)> =
            whole.filter_map(|candidate| Some((candidate, test.cut(candidate.rank)?))).collect();
        let silhouette = |(candidate, _): &(&Candidate, Cut)| candidate.separation.silhouette;
        let Some(best) = whole.iter().map(silhouette).reduce(f64::max) else {
            return Self::none(Doubt::SmallClasses);
        };
        let tidiest = whole.iter().position(|one| silhouette(one) >= best - NEAR_TIE * best.abs());
        let finest_plain = whole.iter().rposition(|(candidate, cut)| {
            cut.is_plain() && candidate.separation.touching.is_empty()
        });
        let (chosen, cut) = whole[tidiest.max(finest_plain).expect("the best itself")];

        let is_plain_beyond =
            |other: &Cut| other.is_plain() && candidates.iter().all(|own| own.rank < other.rank);
        let doubts = [
            (Doubt::FewSamples, samples < FEW_SAMPLES),
            (Doubt::CloseCall, test.p > CLEAR_P),
            (Doubt::WeakSplit, !cut.gains()),
            (Doubt::MoreClasses, !cut.is_supported() && test.cuts.iter().any(is_plain_beyond)),
            (Doubt::NoGap, !chosen.separation.touching.is_empty()),
        ];
        let doubts: Vec<Doubt> =
            doubts.into_iter().filter_map(|(doubt, holds)| holds.then_some(doubt)).collect();
        let is_supported = |one: &&(&Candidate, Cut)| {
            one.0.rank == chosen.rank
                || one.1.is_supported() && silhouette(one) >= LEAST_OF_BEST * best
        };
        let supported = whole.iter().filter(is_supported);
        Self {
            verdict: if doubts.is_empty() { Verdict::Clear } else { Verdict::Borderline },
            doubts,
            recommended: Some(chosen.rank),
            supported: supported.map(|(own, _)| own.rank).collect(),
        }
    }

    fn none(doubt: Doubt) -> Self {
        Self {
            verdict: Verdict::None,
            doubts: vec![doubt],
            recommended: None,
            supported: Vec::new(),
        }
    }
}

impl Cut {
    /// Whether its last split is more than chance.
    pub fn gains(&self) -> bool {
        self.gain >= LEAST_GAIN
    }

    /// Far more than the next.
    pub fn is_plain(&self) -> bool {
        self.gains() && self.step >= PLAIN_STEP
    }

    /// More than chance, and more than the next.
    pub fn is_supported(&self) -> bool {
        self.gains() && self.step >= LEAST_STEP
    }
}
