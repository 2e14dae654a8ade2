//! How much each cell uses each program, as units for the executor.
//!
//! With v a cell's shares of the fitted genes and W's columns summing to 1, the usages u have the
//! highest Poisson likelihood where every r = W' (v / W u) is 1, or under 1 with its u at 0. The
//! update u <- u r gets there (Lee and Seung 2001), and momentum shortens the way. Only the genes
//! that a cell has take part, so their rows of W are gathered into tiles that stay in the cache.

use serde::{Deserialize, Serialize};

use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, SharedMatrix, Unit, Units};
use crate::kernel::{FLOOR, Isa, LaneSums, Model, Strip, TILE_ROWS};
use crate::matrix::{Dense, Entry};

/// No usages could raise a cell's log-likelihood by more than this for each of its counts.
const SETTLED: f64 = 1e-3;
/// The limit only ends a cell in which twin programs leave the usages open.
const MOST_ITERATIONS: usize = 300;
/// A unit of this many cells takes long enough that saving it costs nothing.
const CELLS_AT_ONCE: usize = 2048;

#[derive(Serialize, Deserialize)]
pub struct Usages {
    /// It has a row of counts for each cell, over the genes of `w`.
    pub cells: SharedMatrix,
    pub w: Dense,
    pub isa: Isa,
}

/// The buffers of one cell's fit.
struct CellFit<'a> {
    usages: &'a Usages,
    values: Vec<Strip>,
    rows: Vec<Strip>,
    ratios: Vec<Strip>,
    sums: LaneSums,
}

impl Usages {
    /// Gives cells x programs. A cell's usages add up to 1, or are 0 if it has none of the genes.
    pub fn fit(&self, executor: Executor, control: &Control) -> Result<Dense> {
        let firsts = (0..self.cells.open()?.rows()).step_by(CELLS_AT_ONCE);
        let digests = executor.run(self, firsts, control)?.digests;
        Ok(Dense::new(self.w.columns(), digests.into_values().flatten().collect()))
    }
}

impl Units for Usages {
    const NOUNS: [&str; 2] = ["batch of cells", "batches of cells"];
    /// The first cell of the batch.
    type Task = usize;
    type Digest = Vec<f32>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let cells = self.cells.open()?;
        Ok(move |unit: Unit<Self::Task>| {
            let mut fit = CellFit::new(self);
            let mut usages = Vec::new();
            let batch = unit.task..cells.rows().min(unit.task + CELLS_AT_ONCE);
            cells.scan_entries(batch, |_, counts| {
                usages.extend(fit.usages_of(counts));
                Ok(())
            })?;
            unit.control.check()?;
            Ok((usages, ()))
        })
    }

    fn variant(&self) -> String {
        format!("{} {}", self.isa.name(), self.w.columns())
    }
}

impl<'a> CellFit<'a> {
    fn new(usages: &'a Usages) -> Self {
        let sums = LaneSums::new(usages.isa, 1, usages.w.columns());
        Self { usages, values: Vec::new(), rows: Vec::new(), ratios: Vec::new(), sums }
    }

    fn usages_of(&mut self, counts: &[Entry]) -> Vec<f32> {
        let (isa, rank) = (self.usages.isa, self.usages.w.columns());
        if counts.is_empty() {
            return vec![0.0; rank];
        }
        self.gather(counts);
        let mut usages = vec![(rank as f32).recip(); rank];
        let mut past = usages.clone();
        let mut gains = vec![0.0; rank];
        let mut steps = 0;
        for _ in 0..MOST_ITERATIONS {
            let total: f32 = usages.iter().sum();
            let model = Model { values: &self.values, long: &self.rows, short: &usages, rank };
            isa.ratio_times_long(model, &mut self.ratios, &mut self.sums);
            gains.fill(0.0);
            self.sums.drain_into(&mut gains);
            let mut agreement = 0.0;
            for ((usage, &gain), past) in usages.iter_mut().zip(&gains).zip(&past) {
                *usage = (*usage * gain as f32).max(FLOOR);
                agreement += (gain as f32 * total - 1.0) * (*usage - past);
            }
            if gains.iter().all(|gain| gain * f64::from(total) < 1.0 + SETTLED) {
                break;
            }
            steps = if agreement < 0.0 { 0 } else { steps + 1 };
            isa.extrapolate_ratios(&mut usages, &mut past, steps as f32 / (steps + 3) as f32);
        }
        let total: f32 = usages.iter().sum();
        usages.iter().map(|&usage| if usage > FLOOR { usage / total } else { 0.0 }).collect()
    }

    fn gather(&mut self, counts: &[Entry]) {
        let (w, rank) = (&self.usages.w, self.usages.w.columns());
        let tiles = counts.len().div_ceil(TILE_ROWS);
        self.values.clear();
        self.values.resize(tiles, Strip::ZERO);
        self.ratios.resize(tiles, Strip::ZERO);
        self.rows.resize(tiles * rank, Strip::ZERO);
        let per_count = counts.iter().map(|entry| entry.value).sum::<f32>().recip();
        let tiles = self.values.iter_mut().zip(self.rows.chunks_exact_mut(rank));
        for (counts, (values, rows)) in counts.chunks(TILE_ROWS).zip(tiles) {
            for (lane, entry) in (0..TILE_ROWS).zip(counts) {
                values.0[lane] = entry.value * per_count;
                for (strip, &weight) in rows.iter_mut().zip(w.row(entry.column as usize)) {
                    strip.0[lane] = weight;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::comm::Alone;
    use crate::executor::{Team, unit_kind};
    use crate::matrix::StoredMatrix;
    use crate::stats::random_stream;

    #[test]
    fn usages_are_as_likely_as_those_of_plain_updates_in_f64() {
        let mut random = random_stream(1, 0, 0);
        let kinds = [unit_kind::<Usages>()];
        let team = &Team::form(&Alone, &kinds);
        for (isa, rank) in Isa::available().into_iter().flat_map(|isa| [(isa, 3), (isa, 15)]) {
            let w = Dense::from_fn(90, rank, |_, _| 0.01 + random.random::<f32>().powi(4));
            let sums = w.column_sums();
            let w = w.map(|a, weight| weight / sums[a]);
            let count =
                |cell, _| if cell == 0 { 0.0 } else { random.random_range(-4..6).max(0) as f32 };
            let counts = Dense::from_fn(6, 90, count);
            let stored = StoredMatrix::from_dense(&counts).unwrap();
            let cells = SharedMatrix::new(&stored, team, "".as_ref()).unwrap();
            let units = Usages { cells, w: w.clone(), isa };
            let found = units.fit(Executor { team, saved: None }, &Control::default()).unwrap();
            assert_eq!(found.row(0), vec![0.0; rank]);

            let fitted =
                |u: &[f64], i: usize| (0..rank).map(|a| f64::from(w[(i, a)]) * u[a]).sum::<f64>();
            for (cell, usages) in counts.each_row().zip(found.each_row()).skip(1) {
                let total: f32 = cell.iter().sum();
                let share = |i: usize| f64::from(cell[i] / total);
                let mut plain = vec![1.0; rank];
                for _ in 0..1000 {
                    let ratios = Vec::from_iter((0..90).map(|i| share(i) / fitted(&plain, i)));
                    for (a, usage) in plain.iter_mut().enumerate() {
                        *usage *= (0..90).map(|i| f64::from(w[(i, a)]) * ratios[i]).sum::<f64>();
                    }
                }
                let likelihood =
                    |u: &[f64]| (0..90).map(|i| share(i) * fitted(u, i).ln()).sum::<f64>();
                let usages = Vec::from_iter(usages.iter().copied().map(f64::from));
                let gap = likelihood(&plain) - likelihood(&usages);
                assert!(gap.abs() < SETTLED / 5.0, "{}, rank {rank}: {gap}", isa.name());
            }
        }
    }
}
