//! A report: prose, tables and figures as data, and the HTML that shows them.

mod blocks;
mod html;
mod prose;
mod table;

pub use blocks::{FileNote, Report};
pub use html::{SCRIPT, STYLE};
pub use table::Table;
