//! The collectives that a factorisation needs from the processes that share it.
//!
//! Every process calls the same collectives in the same order, and gets the same answer.

#[cfg(test)]
pub(crate) mod threads;

pub trait Comm: Sync {
    /// This process's place among the others, from 0.
    fn index(&self) -> usize;

    fn processes(&self) -> usize;

    /// Replaces each value by its sum over the processes.
    fn sum(&self, values: &mut [f64]);

    /// Every process's bytes, in the order of their indices.
    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>>;
}

/// One process, which holds everything.
pub struct Alone;

impl Comm for Alone {
    fn index(&self) -> usize {
        0
    }

    fn processes(&self) -> usize {
        1
    }

    fn sum(&self, _values: &mut [f64]) {}

    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        vec![bytes]
    }
}
