//! The collectives over MPI.

use std::cell::Cell;
use std::time::Duration;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

use crate::comm::Comm;

/// MPI counts in 32 bits, so long messages go in pieces.
const PIECE: usize = 1 << 28;

thread_local! {
    /// This is never dropped by itself: finalising waits for all processes, so after an error it
    /// would hang.
    static UNIVERSE: Cell<Option<std::mem::ManuallyDrop<Universe>>> = const { Cell::new(None) };
}

pub struct World;

impl World {
    pub fn start() -> Option<Self> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Funneled)?;
        UNIVERSE.set(Some(std::mem::ManuallyDrop::new(universe)));
        // The others would wait for ever for a process that goes on after a panic.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            eprintln!("error: a bug in bioNMF stopped one of the processes");
            std::process::exit(1);
        }));
        (threading >= Threading::Funneled).then_some(Self)
    }
}

fn world() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

impl Comm for World {
    fn index(&self) -> usize {
        world().rank() as usize
    }

    fn processes(&self) -> usize {
        world().size() as usize
    }

    fn sum(&self, values: &mut [f64]) {
        for piece in values.chunks_mut(PIECE) {
            let sent = piece.to_vec();
            world().all_reduce_into(&sent[..], piece, SystemOperation::sum());
        }
    }

    fn gather(&self, mut bytes: Vec<u8>) -> Vec<Vec<u8>> {
        let mut lengths = vec![0u64; self.processes()];
        world().all_gather_into(&(bytes.len() as u64), &mut lengths[..]);
        let from = |(index, length): (usize, u64)| {
            let mut part = if index == self.index() {
                std::mem::take(&mut bytes)
            } else {
                vec![0; length as usize]
            };
            for piece in part.chunks_mut(PIECE) {
                world().process_at_rank(index as i32).broadcast_into(piece);
            }
            part
        };
        lengths.into_iter().enumerate().map(from).collect()
    }

    fn gather_to_first(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        let world = world();
        if self.index() > 0 {
            // An empty piece marks the end.
            for piece in bytes.chunks(PIECE).chain([&[][..]]) {
                world.process_at_rank(0).send(piece);
            }
            return Vec::new();
        }
        let from = |index| {
            let pieces =
                std::iter::repeat_with(|| world.process_at_rank(index).receive_vec::<u8>().0);
            pieces.take_while(|piece| !piece.is_empty()).flatten().collect()
        };
        [bytes].into_iter().chain((1..world.size()).map(from)).collect()
    }

    fn barrier(&self) {
        let mut barrier = world().immediate_barrier();
        while let Err(pending) = barrier.test() {
            barrier = pending;
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn leave(self: Box<Self>) {
        drop(UNIVERSE.take().map(std::mem::ManuallyDrop::into_inner));
    }
}
