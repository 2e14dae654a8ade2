//! The executor on toy units, with threads standing in for processes.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::*;
use crate::comm::{Alone, Comm, threads};
use crate::control::Control;
use crate::error::{Error, Result};

/// Task t costs (7 t) mod 5 in the contest t mod 2.
#[derive(Default, Serialize, Deserialize)]
struct Toys {
    fails_at: Option<usize>,
    refuses_at: Option<usize>,
    variant: String,
    #[serde(skip)]
    done_here: Mutex<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
struct Doublings;

const KINDS: [UnitKind; 2] = [unit_kind::<Doublings>(), unit_kind::<Toys>()];

impl Units for Toys {
    const NOUNS: [&str; 2] = ["toy", "toys"];
    type Task = usize;
    type Digest = usize;
    type Whole = String;

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        Ok(|Unit { task, .. }: Unit<usize>| {
            if self.fails_at == Some(task) {
                return Err(Error::internal("interrupted"));
            }
            if self.refuses_at == Some(task) {
                return Err(Error::bad_option("toy", "refused"));
            }
            self.done_here.lock().unwrap().push(task);
            Ok((7 * task % 5, format!("toy {task}")))
        })
    }

    fn standing(task: &usize, digest: &usize) -> Option<Standing> {
        Some(Standing { contest: task % 2, cost: *digest as f64 })
    }

    fn variant(&self) -> String {
        self.variant.clone()
    }
}

impl Units for Doublings {
    const NOUNS: [&str; 2] = ["doubling", "doublings"];
    type Task = u32;
    /// Random, so that a replayed result can be told from a new one.
    type Digest = (u32, u64);
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        Ok(|unit: Unit<u32>| Ok(((2 * unit.task, rand::random()), ())))
    }
}

impl Executor<'_> {
    /// For the tests of a method: one process with threads of its own, which saves nothing.
    pub fn alone<T: Send>(
        threads: usize,
        kind: UnitKind,
        work: impl FnOnce(Executor) -> T + Send,
    ) -> T {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| work(Executor { team: &Team::form(&Alone, &[kind]), saved: None }))
    }
}

/// What `work` gives in the first of so many processes. Several processes do their units on rayon's
/// global pool, so in any order, whatever `threads` is.
fn on_team<T: Send>(
    processes: usize,
    threads: usize,
    saved: Option<&Saved>,
    work: impl Fn(Executor) -> T + Sync,
) -> T {
    let member = |comm: &dyn Comm| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut result = None;
        let lead = |team: &Team| {
            result = Some(work(Executor { team, saved }));
            Ok(())
        };
        pool.install(|| Team::form(comm, &KINDS).work(lead)).unwrap();
        result
    };
    threads::on_each(processes, member).remove(0).unwrap()
}

fn run(toys: &Toys, processes: usize, threads: usize, saved: Option<&Saved>) -> Result<()> {
    let run = |executor: Executor| executor.run(toys, 1..=20, &Control::default());
    let finished = on_team(processes, threads, saved, run)?;
    assert!(finished.digests.into_iter().eq((1..=20).map(|task| (task, 7 * task % 5))));
    let winners: Vec<String> = finished.winners.into_values().map(|winner| winner.whole).collect();
    assert_eq!(winners, ["toy 10", "toy 5"], "the first of the cheapest in each contest");
    Ok(())
}

/// With toys 1 to 12 saved.
fn interrupted(folder: &tempfile::TempDir) -> Saved {
    let saved = Saved { folder: folder.path().join("saved"), refuses_other_work: true };
    saved.claim(b"job").unwrap();
    run(&Toys { fails_at: Some(13), ..Toys::default() }, 1, 1, Some(&saved)).unwrap_err();
    saved
}

#[test]
fn any_spread_gives_the_same_results_and_shares_the_work() {
    for (processes, threads) in [(1, 1), (1, 3), (2, 1), (4, 2), (25, 1)] {
        let toys = Toys::default();
        run(&toys, processes, threads, None).unwrap();
        assert_eq!(toys.done_here.lock().unwrap().len(), 20usize.div_ceil(processes));
    }
}

#[test]
fn second_attempt_does_only_what_is_left_on_any_number_of_processes() {
    for (processes, left) in [(1, vec![13, 14, 15, 16, 17, 18, 19, 20]), (3, vec![13, 16, 19])] {
        let folder = tempfile::tempdir().unwrap();
        let toys = Toys::default();
        run(&toys, processes, 1, Some(&interrupted(&folder))).unwrap();
        let mut done = toys.done_here.into_inner().unwrap();
        done.sort_unstable();
        assert_eq!(done, left);
    }
}

#[test]
fn journal_cut_anywhere_still_gives_the_right_winners() {
    let folder = tempfile::tempdir().unwrap();
    let journal = |saved: &Saved| {
        let path = super::journal::Journal::all_files(&saved.folder).last().unwrap();
        std::fs::File::options().write(true).open(path).unwrap()
    };
    for length in 0..journal(&interrupted(&folder)).metadata().unwrap().len() {
        let folder = tempfile::tempdir().unwrap();
        let saved = interrupted(&folder);
        journal(&saved).set_len(length).unwrap();
        let toys = Toys::default();
        run(&toys, 1, 1, Some(&saved)).unwrap();
        assert!(toys.done_here.lock().unwrap().contains(&12), "cut at {length}");
    }
}

#[test]
fn saved_units_of_another_variant_or_job_are_not_used() {
    let folder = tempfile::tempdir().unwrap();
    let saved = interrupted(&folder);
    let toys = Toys { variant: "other".to_owned(), ..Toys::default() };
    run(&toys, 1, 1, Some(&saved)).unwrap();
    assert_eq!(toys.done_here.lock().unwrap().len(), 20);

    assert_eq!(saved.claim(b"another job").unwrap_err().option.as_deref(), Some("out"));
    let saved = Saved { refuses_other_work: false, ..saved };
    saved.claim(b"another job").unwrap();
    assert!(saved.is_empty());
}

#[test]
fn units_in_turn_are_replayed_from_the_journal() {
    let folder = tempfile::tempdir().unwrap();
    let saved = interrupted(&folder);
    let chain = |length: usize| {
        on_team(1, 1, Some(&saved), |executor| {
            executor.run_in_turn(&Doublings, 5, &Control::default(), |next| {
                let mut results = vec![next(1)?];
                while results.len() < length {
                    results.push(next(results[results.len() - 1].0)?);
                }
                Ok(results)
            })
        })
    };
    let (first, second) = (chain(3).unwrap(), chain(5).unwrap());
    assert_eq!((&second[..3], second[4].0), (&first[..], 32));
}

#[test]
fn refusal_in_any_process_reaches_the_first() {
    for task in 1..=3 {
        let toys = Toys { refuses_at: Some(task), ..Toys::default() };
        assert_eq!(run(&toys, 3, 1, None), Err(Error::bad_option("toy", "refused")), "{task}");
    }
}

#[test]
fn progress_counts_the_units_of_all_processes() {
    let control = Control::default();
    on_team(3, 1, None, |executor| executor.run(&Toys::default(), 1..=20, &control).is_ok());
    assert_eq!(control.fraction(), 1.0);
}
