//! The library's refusals.

use std::fmt;

use crate::method::nmf::Algorithm;

/// Why a matrix or a setting was refused. Its text gives the place, the value and a remedy.
///
/// Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A value is negative, infinite, or too large for `f32`.
    BadValue {
        /// The row of the first such value.
        row: usize,
        /// Its column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A value is NaN, and the algorithm cannot leave a cell out.
    MissingValue {
        /// The row of the first such value.
        row: usize,
        /// Its column.
        column: usize,
        /// The algorithm that was asked for.
        algorithm: Algorithm,
    },
    /// The matrix is empty or all zeros, or its parts do not agree with its shape.
    BadMatrix(String),
    /// The rank or another setting is out of range, or does not suit the matrix.
    BadSetting(String),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BadValue { row, column, value } => {
                let complaint = if *value < 0.0 {
                    "is negative; shift or clip the values so that none is below 0"
                } else if value.is_infinite() {
                    "is infinite; replace it, with NaN if the cell is to be left out"
                } else {
                    "is too large for f32; scale the matrix down"
                };
                write!(formatter, "row {row}, column {column}: {value:?} {complaint}")
            }
            Self::MissingValue { row, column, algorithm } => write!(
                formatter,
                "row {row}, column {column}: the value is missing, and {algorithm:?} cannot leave \
                 a cell out; choose Kl or Frobenius, which can"
            ),
            Self::BadMatrix(message) | Self::BadSetting(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

/// In memory, the crate's insides refuse nothing but a matrix: as too large, or as all zeros.
pub fn refused(error: crate::error::Error) -> Error {
    Error::BadMatrix(error.message)
}
