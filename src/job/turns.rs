//! The waiting jobs. Each user's are in order, and users take turns.

use std::collections::{HashMap, VecDeque};

use super::Key;

#[derive(Default)]
pub struct Turns {
    lines: HashMap<String, VecDeque<Key>>,
    /// When each user was last served, in starts. One who never was goes first.
    served: HashMap<String, u64>,
    /// Each job's user, and when it came, in arrivals.
    jobs: HashMap<Key, (String, u64)>,
    clock: u64,
}

impl Turns {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.jobs.keys().cloned().collect()
    }

    pub fn has_any_of(&self, user: &str) -> bool {
        self.lines.contains_key(user)
    }

    pub fn push(&mut self, user: &str, key: Key) {
        self.clock += 1;
        self.jobs.insert(key.clone(), (user.to_owned(), self.clock));
        self.lines.entry(user.to_owned()).or_default().push_back(key);
    }

    /// Ahead of its user's other jobs.
    pub fn push_first(&mut self, user: &str, key: Key) {
        self.push(user, key);
        self.lines.entry(user.to_owned()).or_default().rotate_right(1);
    }

    /// The next job among the users that are `ready`, with its user.
    pub fn pop(&mut self, ready: impl Fn(&str) -> bool) -> Option<(String, Key)> {
        let users = self.lines.keys().filter(|user| ready(user));
        let user = users.min_by_key(|user| self.turn(user))?.clone();
        let key = self.lines[&user][0].clone();
        self.remove(&key);
        self.clock += 1;
        self.served.insert(user.clone(), self.clock);
        Some((user, key))
    }

    pub fn remove(&mut self, key: &Key) {
        let Some((user, _)) = self.jobs.remove(key) else { return };
        let line = self.lines.get_mut(&user).expect("a line for each waiting user");
        line.retain(|other| other != key);
        if line.is_empty() {
            self.lines.remove(&user);
        }
    }

    /// For when all is done.
    pub fn forget_the_served(&mut self) {
        self.served.clear();
    }

    /// From 1, if no more jobs come.
    pub fn position(&self, key: &Key) -> Option<usize> {
        let (user, _) = self.jobs.get(key)?;
        let rounds = self.lines[user].iter().position(|other| other == key)?;
        let own = self.turn(user);
        let ahead = |(other, line): (&String, &VecDeque<Key>)| {
            line.len().min(rounds + usize::from(self.turn(other) < own))
        };
        Some(1 + self.lines.iter().map(ahead).sum::<usize>())
    }

    fn turn(&self, user: &str) -> (Option<u64>, u64) {
        (self.served.get(user).copied(), self.jobs[&self.lines[user][0]].1)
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
        turns.pop(|_| true);
        for name in ["b1", "c1", "b2"] {
            turns.push(&name[..1], key(name));
        }
        let order = ["b1", "c1", "a2", "b2", "a3", "a4"].map(key);
        assert_eq!(order.clone().map(|key| turns.position(&key).unwrap()), [1, 2, 3, 4, 5, 6]);
        assert_eq!(order, std::array::from_fn(|_| turns.pop(|_| true).unwrap().1));
    }
}
