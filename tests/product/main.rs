//! The real binary, used as its users use it. One test crate, so that it is linked once.

mod classification;
mod clients;
mod generated;
mod jobs;
mod pitfalls;
mod soap;
mod support;
mod uploads;
