//! The real binary, used as its users use it. One test crate, so that it is linked once.

mod generated;
mod support;
