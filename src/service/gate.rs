//! Lets so many requests at a time do something costly. The others wait.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};

pub struct Gate {
    places: usize,
    places_each: usize,
    /// The user of each place that is taken.
    inside: Mutex<Vec<String>>,
    left: Condvar,
}

/// A place, until it is dropped.
pub struct Pass {
    gate: Arc<Gate>,
    user: String,
}

impl Gate {
    /// Where there are several places, no one user gets them all.
    pub fn new(places: usize) -> Arc<Self> {
        Self::with(places, (places - 1).max(1))
    }

    /// Makes a gate for any number of users, but one request of each.
    pub fn one_each() -> Arc<Self> {
        Self::with(usize::MAX, 1)
    }

    fn with(places: usize, places_each: usize) -> Arc<Self> {
        Arc::new(Self { places, places_each, inside: Mutex::default(), left: Condvar::new() })
    }

    pub fn enter(self: &Arc<Self>, user: &str) -> Pass {
        let is_shut = |inside: &mut Vec<String>| {
            let held_by_user = inside.iter().filter(|other| *other == user).count();
            inside.len() >= self.places || held_by_user >= self.places_each
        };
        let mut inside = self.left.wait_while(self.inside(), is_shut).expect("no panic in a gate");
        inside.push(user.to_owned());
        Pass { gate: Arc::clone(self), user: user.to_owned() }
    }

    fn inside(&self) -> MutexGuard<'_, Vec<String>> {
        self.inside.lock().expect("no panic in a gate")
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut inside = self.gate.inside();
        if let Some(at) = inside.iter().position(|other| *other == self.user) {
            inside.swap_remove(at);
        }
        self.gate.left.notify_all();
    }
}
