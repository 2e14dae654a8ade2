//! The collectives that a job needs from the processes that share it.
//!
//! Every process calls the same collectives in the same order, from its main thread.

#[cfg(test)]
pub(crate) mod threads;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Comm: Sync {
    /// Gives this process's place among the others, from 0.
    fn index(&self) -> usize;

    fn processes(&self) -> usize;

    /// Replaces each value by its sum over the processes, the same in all.
    fn sum(&self, values: &mut [f64]);

    /// Gives every process's bytes, in the order of their indices.
    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>>;

    /// Gathers like `gather`, where only the first process needs the answer.
    fn gather_to_first(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        self.gather(bytes)
    }

    /// Sleeps until every process has come. The other collectives spin, which suits only short
    /// waits.
    fn barrier(&self) {}

    /// Ends this process's part in good order. Without it, its exit takes all the others down.
    fn leave(self: Box<Self>) {}
}

impl dyn Comm + '_ {
    /// Gives every process's value.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, value: &T) -> Vec<T> {
        self.gather(encode(value)).iter().map(|bytes| decode(bytes)).collect()
    }

    /// Sends a value from the first process, while the others call `receive_from_first`.
    pub fn send_to_all(&self, value: &impl Serialize) {
        self.gather(encode(value));
    }

    pub fn receive_from_first<T: DeserializeOwned>(&self) -> T {
        decode(&self.gather(Vec::new())[0])
    }

    /// Gives the first process every process's value. What the others get is of no use.
    pub fn collect_on_first<T: Serialize + DeserializeOwned>(&self, value: T) -> Vec<T> {
        if self.processes() == 1 {
            return vec![value];
        }
        self.gather_to_first(encode(&value)).into_iter().map(|bytes| decode(&bytes)).collect()
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    rmp_serde::from_slice(bytes).expect("all processes run the same version")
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
