//! Threads that stand in for processes, to test a solver in blocks without MPI.

use std::sync::{Barrier, Mutex};

use super::Comm;

pub struct Member<'a> {
    index: usize,
    barrier: &'a Barrier,
    slots: &'a Mutex<Vec<Vec<u8>>>,
}

/// What `work` gives on each of `count` members of one group.
pub fn on_each<T: Send>(count: usize, work: impl Fn(&dyn Comm) -> T + Sync) -> Vec<T> {
    let (barrier, slots) = (&Barrier::new(count), &Mutex::new(vec![Vec::new(); count]));
    let work = &work;
    std::thread::scope(|scope| {
        let spawn = |index| scope.spawn(move || work(&Member { index, barrier, slots }));
        let members: Vec<_> = (0..count).map(spawn).collect();
        members.into_iter().map(|member| member.join().unwrap()).collect()
    })
}

impl Comm for Member<'_> {
    fn index(&self) -> usize {
        self.index
    }

    fn processes(&self) -> usize {
        self.slots.lock().unwrap().len()
    }

    fn sum(&self, values: &mut [f64]) {
        let parts = self.gather(bytemuck::cast_slice(values).to_vec());
        values.fill(0.0);
        for part in parts {
            for (total, bytes) in values.iter_mut().zip(part.as_chunks().0) {
                *total += f64::from_ne_bytes(*bytes);
            }
        }
    }

    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        self.slots.lock().unwrap()[self.index] = bytes;
        self.barrier.wait();
        let all = self.slots.lock().unwrap().clone();
        self.barrier.wait();
        all
    }
}
