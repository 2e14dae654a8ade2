//! The real binary, used as its users use it. One test crate, so that it is linked once.

mod biclustering;
mod classification;
mod clients;
mod generated;
mod jobs;
mod pitfalls;
mod projection;
mod soap;
mod standard;
mod support;
mod tutorial;
mod uploads;
