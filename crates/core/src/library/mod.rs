//! What other Rust programs call: NMF of a matrix in memory.
//!
//! It checks its input and then takes the command line's own path, so it gives the same digits.
//! `Algorithm` and `Loss` are the only types that it shares with the crate's insides.

mod error;
mod matrix;
mod nmf;
mod results;

pub use error::Error;
pub use matrix::Matrix;
pub use nalgebra::DMatrix;
pub use nmf::Nmf;
pub use results::{Factorisation, Projection};
