//! A report: prose, tables and figures as data, and the HTML that shows them.

mod blocks;
mod html;

pub use blocks::Report;
pub use html::{STYLE, render};
