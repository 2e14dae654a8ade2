//! Changes of scale that make the noise of high and low values more alike.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Transform {
    Root,
    /// log2(x + offset).
    Log {
        offset: f32,
    },
    /// log2(1 + x / unit). It leaves 0 as it is, so sparse data stays sparse.
    Log1p {
        unit: f32,
    },
}

impl Transform {
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Root => x.sqrt(),
            Self::Log { offset } => (x + f64::from(offset)).log2(),
            Self::Log1p { unit } => (x / f64::from(unit)).ln_1p() / std::f64::consts::LN_2,
        }
    }

    /// The result is never negative.
    pub fn undo(self, y: f64) -> f64 {
        let x = match self {
            Self::Root => y * y.abs(),
            Self::Log { offset } => y.exp2() - f64::from(offset),
            Self::Log1p { unit } => (y.exp2() - 1.0) * f64::from(unit),
        };
        x.max(0.0)
    }

    pub fn is_valid(self) -> bool {
        match self {
            Self::Root => true,
            Self::Log { offset } => offset >= 0.0,
            Self::Log1p { unit } => unit > 0.0,
        }
    }
}
