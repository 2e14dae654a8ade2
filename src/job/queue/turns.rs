//! The waiting jobs. Each user's are in order, and users take turns.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use crate::job::Key;

#[derive(Default)]
pub struct Turns {
    lines: HashMap<String, VecDeque<Key>>,
    /// When each user was last served, in starts. One who never was goes first.
    served: HashMap<String, u64>,
    jobs: HashMap<Key, Waiting>,
    clock: u64,
}

struct Waiting {
    user: String,
    /// When the job came, by the `clock`.
    arrival: u64,
    since: Instant,
}

impl Turns {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.jobs.keys().cloned().collect()
    }

    pub fn has(&self, key: &Key) -> bool {
        self.jobs.contains_key(key)
    }

    pub fn count_of(&self, user: &str) -> usize {
        self.lines.get(user).map_or(0, VecDeque::len)
    }

    pub fn push(&mut self, user: &str, key: Key) {
        self.clock += 1;
        let job = Waiting { user: user.to_owned(), arrival: self.clock, since: Instant::now() };
        self.jobs.insert(key.clone(), job);
        self.lines.entry(user.to_owned()).or_default().push_back(key);
    }

    /// Queues a job ahead of its user's other jobs.
    pub fn push_first(&mut self, user: &str, key: Key) {
        self.push(user, key);
        self.lines.entry(user.to_owned()).or_default().rotate_right(1);
    }

    /// The user who is next, and how long that one's first job has waited. Those with the least
    /// `load` go first, and those with none are passed over.
    pub fn next_user(&self, load: impl Fn(&str) -> Option<usize>) -> Option<(&str, Duration)> {
        let ready = self.lines.keys().filter_map(|user| Some((load(user)?, self.turn(user), user)));
        let (.., user) = ready.min()?;
        Some((user, self.jobs[&self.lines[user][0]].since.elapsed()))
    }

    /// Takes that user's first job.
    pub fn pop(&mut self, user: &str) -> Key {
        let key = self.lines[user][0].clone();
        self.remove(&key);
        self.note_served(user);
        key
    }

    pub fn note_served(&mut self, user: &str) {
        self.clock += 1;
        self.served.insert(user.to_owned(), self.clock);
    }

    pub fn remove(&mut self, key: &Key) {
        let Some(Waiting { user, .. }) = self.jobs.remove(key) else { return };
        let line = self.lines.get_mut(&user).expect("a line for each waiting user");
        line.retain(|other| other != key);
        if line.is_empty() {
            self.lines.remove(&user);
        }
    }

    /// Forgets who was served when. Call it once all jobs are done.
    pub fn forget_the_served(&mut self) {
        self.served.clear();
    }

    /// Gives a job's position from 1, assuming that no more jobs come.
    pub fn position(&self, key: &Key) -> Option<usize> {
        let user = &self.jobs.get(key)?.user;
        let rounds = self.lines[user].iter().position(|other| other == key)?;
        let users_turn = self.turn(user);
        let ahead = |(other, line): (&String, &VecDeque<Key>)| {
            line.len().min(rounds + usize::from(self.turn(other) < users_turn))
        };
        Some(1 + self.lines.iter().map(ahead).sum::<usize>())
    }

    fn turn(&self, user: &str) -> (Option<u64>, u64) {
        (self.served.get(user).copied(), self.jobs[&self.lines[user][0]].arrival)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_take_turns_in_the_order_that_positions_foretell() {
        let key = |name: &str| Key::of(name, None);
        let mut turns = Turns::default();
        for name in ["a1", "a2", "a3", "a4"] {
            turns.push("a", key(name));
        }
        turns.pop("a");
        for name in ["b1", "c1", "b2"] {
            turns.push(&name[..1], key(name));
        }
        let order = ["b1", "c1", "a2", "b2", "a3", "a4"].map(key);
        assert_eq!(order.clone().map(|key| turns.position(&key).unwrap()), [1, 2, 3, 4, 5, 6]);
        for key in order {
            let user = turns.next_user(|_| Some(0)).unwrap().0.to_owned();
            assert_eq!(turns.pop(&user), key);
        }
    }
}
