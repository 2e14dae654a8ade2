//! Options: each is declared once, as a field of a struct, by [`options!`].
//!
//! ```text
//! options! {
//!     pub struct Stopping() {
//!         /// The most iterations of one run.
//!         max_iterations: usize = integer("maxIterations", 1, 1000).or(200).rare(),
//!     }
//! }
//! ```
//!
//! That gives the struct, and `Stopping::declare()`, which reads and records it. Its
//! [`Declaration`]s are what the flags, the WSDL, the form and the reference page are made from, so
//! they cannot disagree. Nothing else reads an option by its name.

mod arguments;
mod declaration;
mod declared;
mod values;

pub use crate::declare_options as options;
pub use arguments::{Arguments, FileOption, InputFile, UNNAMED, Wanted};
pub use declaration::{Declaration, Kind, Section, Value, label};
pub use declared::{
    Declared, choice, file, flag, integer, matrices, model, number, spelling, text,
};
pub use values::{Given, MAX_LISTED, Options, unknown};
