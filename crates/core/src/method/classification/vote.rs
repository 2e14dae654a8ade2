//! The classes that the votes of many runs agree on.

use nalgebra::DMatrix;

use crate::stats::{Consensus, Label, Tree, drawn_at_most};

/// Ward's tree takes time in the cube of this. The other samples join the class that they were most
/// often with.
const MOST_IN_TREE: usize = 1000;

/// Each sample's class, by Ward's cut of the rows of the consensus matrix. Only the `typical`
/// samples are in the tree, so that an outlier takes no class for itself.
pub fn voted_classes(votes: &[&Vec<Label>], typical: &[usize], rank: usize) -> Vec<usize> {
    let all = Consensus::of(votes);
    let leaves = drawn_at_most(typical.to_vec(), MOST_IN_TREE);
    let consensus = all.among(&leaves);
    let rows = DMatrix::from_fn(leaves.len(), leaves.len(), |i, j| consensus.share(i, j));
    let products = &rows * &rows;
    let distance = |i: usize, j: usize| {
        let squared = products[(i, i)] + products[(j, j)] - 2.0 * products[(i, j)];
        // Rounding must not part two samples that every vote puts together.
        if consensus.share(i, j) == 1.0 { 0.0 } else { squared.max(0.0).sqrt() }
    };
    let mut classes = vec![None; all.samples()];
    for (&sample, class) in leaves.iter().zip(Tree::ward(leaves.len(), distance).cut(rank)) {
        classes[sample] = Some(class);
    }
    all.extend(&classes)
}
