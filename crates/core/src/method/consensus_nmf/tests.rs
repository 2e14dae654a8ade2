//! Against the method written out in f64, and on factors that only the sources together show.

use super::*;

fn sources(blocks: &[Matrix], isa: Isa) -> Vec<Source> {
    let source = |v: &Matrix| Source::from_fn(v.nrows(), v.ncols(), isa, |i, j| v[(i, j)]);
    blocks.iter().map(source).collect()
}

fn wide(dense: &Dense) -> Matrix {
    Matrix::from_fn(dense.rows(), dense.columns(), |i, j| dense[(i, j)].into())
}

fn next_w(w: &Matrix, v: &Matrix, h: &Matrix) -> Matrix {
    let below = (w * h * h.transpose()).add_scalar(1e-300);
    w.component_mul(&(v * h.transpose())).component_div(&below)
}

fn next_h(h: &Matrix, v: &Matrix, w: &Matrix) -> Matrix {
    next_w(&h.transpose(), &v.transpose(), &w.transpose()).transpose()
}

fn stacked(blocks: &[Matrix]) -> Matrix {
    Matrix::from_rows(&blocks.iter().flat_map(|block| block.row_iter()).collect::<Vec<_>>())
}

/// Each W, and H.
fn reference(blocks: &[Matrix], settings: &ConsensusSettings) -> (Vec<Matrix>, Matrix) {
    let rank = settings.rank;
    let mut random = random_stream(settings.seed, rank, 0);
    let mut draw =
        |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.random_range(0.1..1.0));
    let mut w: Vec<Matrix> = blocks.iter().map(|v| draw(v.nrows(), rank)).collect();
    let mut h = draw(rank, blocks[0].ncols());
    for _ in 0..STARTING_ROUNDS {
        w = w.iter().zip(blocks).map(|(w, v)| next_w(w, v, &h)).collect();
        h = next_h(&h, &stacked(blocks), &stacked(&w));
    }
    let lengths = Matrix::from_diagonal(&(&h * h.transpose()).diagonal().map(f64::sqrt));
    w = w.iter().map(|w| w * &lengths).collect();
    h = unit_rows(h);
    for _ in 0..settings.max_iterations {
        w = w.iter().zip(blocks).map(|(w, v)| next_w(w, v, &h)).collect();
        let proposals: Vec<Matrix> =
            w.iter().zip(blocks).map(|(w, v)| unit_rows(next_h(&h, v, w))).collect();
        let identity = Matrix::identity(rank, rank);
        let mixes: Vec<Matrix> = proposals.iter().map(|v| next_w(&identity, v, &h)).collect();
        h = unit_rows(next_h(&h, &stacked(&proposals), &stacked(&mixes)));
    }
    (w, h)
}

#[test]
fn tall_and_wide_sources_agree_with_f64_on_every_instruction_set() {
    let mut random = random_stream(5, 0, 0);
    // The first gene and the first sample are all zeros.
    let blocks = [(150, 40.0), (7, 300.0)].map(|(genes, unit)| {
        let value = |i, j| if i * j == 0 { 0.0 } else { unit * random.random::<f64>().powi(2) };
        Matrix::from_fn(genes, 14, value)
    });
    let settings = ConsensusSettings { rank: 3, max_iterations: 20, tolerance: 0.0, seed: 2 };
    let (w, h) = reference(&blocks, &settings);
    for isa in Isa::available() {
        let fit =
            fit(&sources(&blocks, isa), &settings, 0, &Checkpoint::none(), |_| Ok(())).unwrap();
        let distance = |got: &Dense, exact: &Matrix| (wide(got) - exact).norm() / exact.norm();
        let mut worst = distance(&fit.samples, &h.transpose());
        for b in 0..2 {
            let error = (&w[b] * &h - &blocks[b]).norm() / blocks[b].norm();
            worst = worst.max(distance(&fit.genes[b], &w[b]));
            worst = worst.max((fit.relative_errors[b] - error).abs());
        }
        // Each of the 120 rounds adds a few roundings of 6e-8.
        assert!(worst < 2e-5, "{}: {worst} off", isa.name());
        assert_eq!([fit.genes[0].row(0), fit.samples.row(0)], [[0.0; 3]; 2]);
    }
}

#[test]
fn factors_that_no_source_tells_apart_alone_are_found_together() {
    let entry = |a, j| if j / 4 == a { 1.0 + j as f64 / 9.0 } else { 0.0 };
    let h = unit_rows(Matrix::from_fn(3, 12, entry));
    // In each source, one factor has the same genes as the middle one.
    let block = |rows, twin| {
        let is_in_factor = |i, a| i % 3 == if a == twin { 1 } else { a };
        Matrix::from_fn(rows, 3, |i, a| if is_in_factor(i, a) { (1 + i % 4) as f64 } else { 0.0 })
            * &h
    };
    let sources = sources(&[block(30, 0), block(9, 2)], Isa::fastest());
    let settings = ConsensusSettings { rank: 3, max_iterations: 300, tolerance: 1e-9, seed: 1 };
    let fits =
        (0..10).map(|run| fit(&sources, &settings, run, &Checkpoint::none(), |_| Ok(())).unwrap());
    let best = fits.min_by(|a, b| a.objective().total_cmp(&b.objective())).unwrap();
    for row in (&h * wide(&best.samples)).row_iter() {
        assert!(row.max() > 0.99, "cosines {row}");
    }
    assert!(best.relative_errors.iter().all(|&error| error < 0.02));
}
