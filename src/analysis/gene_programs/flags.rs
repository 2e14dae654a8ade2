//! The words for the signs that a program may be technical.

use crate::method::programs::Flag;

pub fn name(flag: Flag) -> &'static str {
    match flag {
        Flag::Depth => "depth",
        Flag::Ribosomal => "ribosomal",
        Flag::Mitochondrial => "mitochondrial",
        Flag::Batch => "batch",
    }
}

/// Gives the words of a flag's warning, which follow the program's name.
pub fn warning(flag: Flag) -> &'static str {
    match flag {
        Flag::Depth => {
            "follows how many counts a cell has. That can be a larger or smaller type of cell, but also the quality of the cells, so check its top genes."
        }
        Flag::Ribosomal => {
            "is led by ribosomal genes, which often reflect a cell's size or quality. To fit without them, list them in `dropGenes`."
        }
        Flag::Mitochondrial => {
            "is led by mitochondrial genes, which mark damaged cells. To leave such cells out, set `maxMitochondrial`."
        }
        Flag::Batch => {
            "differs strongly between batches, so it may be technical, unless the batches hold different cells."
        }
    }
}
