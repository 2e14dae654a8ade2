//! Sparse rows against tiles of the same values.

use super::*;
use crate::kernel::{MISSING, Strip, TILE_ROWS};
use crate::method::nmf::problem::Values;

pub fn scattered(genes: usize, samples: usize) -> Dense {
    let mut random = random_stream(7, 0, genes);
    Dense::from_fn(genes, samples, |i, j| {
        let chance = if i % 3 == j % 3 { 0.2 } else { 0.02 };
        if i != 5 && random.random_bool(chance) { random.random_range(1.0..9.0) } else { 0.0 }
    })
}

fn as_tiles<'a>(sparse: &Problem<'a>) -> Problem<'a> {
    let Values::Sparse { starts, entries } = &sparse.values else { panic!("it is not sparse") };
    let (rows, width) = (starts.len() - 1, sparse.width());
    let blank = |at: usize| {
        Strip(std::array::from_fn(
            |i| if at / width * TILE_ROWS + i < rows { 0.0 } else { MISSING },
        ))
    };
    let mut tiles: Vec<Strip> = (0..rows.div_ceil(TILE_ROWS) * width).map(blank).collect();
    for i in 0..rows {
        for entry in &entries[starts[i]..starts[i + 1]] {
            tiles[i / TILE_ROWS * width + entry.column as usize].0[i % TILE_ROWS] = entry.value;
        }
    }
    let mut dense = sparse.clone();
    dense.values = Values::Tiles(tiles);
    dense
}

#[test]
fn every_algorithm_and_start_fits_sparse_rows_as_it_does_tiles() {
    for (isa, (genes, samples, rank)) in Isa::available()
        .into_iter()
        .flat_map(|isa| [(301, 90, 3), (70, 260, 9), (200, 150, 43)].map(|case| (isa, case)))
    {
        let sparse = Problem::load(
            &StoredMatrix::from_dense(&scattered(genes, samples)).unwrap(),
            isa,
            &Alone,
        )
        .unwrap();
        let nndsvd =
            [(Algorithm::Kl, Start::Nndsvd(Zeros::Mean))].into_iter().filter(|_| rank == 3);
        for (algorithm, start) in
            Algorithm::ALL.into_iter().map(|algorithm| (algorithm, Start::Random)).chain(nndsvd)
        {
            let accelerated = rank == 9;
            let settings =
                FitSettings { algorithm, accelerated, start, ..settings(StopRule::Never, 3) };
            let on = |problem, threaded| {
                fit(problem, &settings, Run { rank, number: 0, threaded }, |_| Ok(())).unwrap()
            };
            let (tiles, case) =
                (as_tiles(&sparse), format!("{}, rank {rank}, {}", algorithm.name(), isa.name()));
            let (got, expected) = (
                on(&sparse, false),
                fit(&tiles, &settings, Run { rank, number: 0, threaded: false }, |_| Ok(()))
                    .unwrap(),
            );
            let worst = distance(&got.genes, &wide(&expected.genes))
                .max(distance(&got.samples, &wide(&expected.samples)));
            assert!(worst < 1e-4, "{case}: {worst} off");
            assert!(
                (got.convergence.objective / expected.convergence.objective - 1.0).abs() < 1e-5,
                "{case}"
            );
            assert!(
                (got.convergence.relative_error - expected.convergence.relative_error).abs() < 1e-5,
                "{case}"
            );
            assert!(on(&sparse, true) == got, "{case}: threads differ");
        }
    }
}

#[test]
fn sparse_blocks_agree_with_one_process_and_with_f64() {
    for (genes, samples) in [(301, 90), (70, 260)] {
        let (values, settings) = (scattered(genes, samples), settings(StopRule::Never, 50));
        let alone = fit_alone(&values, &settings, 3);
        for fit in threads::on_each(3, |comm| fit_on(&values, Isa::fastest(), comm, &settings, 3)) {
            assert!(distance(&fit.genes, &wide(&alone.genes)) < 1e-4);
        }
        let error = distance(&values, &(wide(&alone.genes) * wide(&alone.samples).transpose()))
            * (wide(&alone.genes) * wide(&alone.samples).transpose()).norm()
            / wide(&values).norm();
        assert!((alone.convergence.relative_error - error).abs() < 1e-6);
    }
}
