//! How many genes it takes to tell samples apart, where most cells are 0.

/// In the mean sample. Shallow single cells need thousands of genes to have so many.
const LEAST_ENTRIES: usize = 75;

/// At least `least` of the leading genes, and as many more as fill the `samples`. Each of `entries`
/// counts a gene's cells that are not 0.
pub fn genes_needed(entries: impl Iterator<Item = usize>, least: usize, samples: usize) -> usize {
    let mut genes = 0;
    let mut filled = 0;
    for count in entries {
        if genes >= least && filled >= LEAST_ENTRIES * samples {
            break;
        }
        genes += 1;
        filled += count;
    }
    genes
}

#[cfg(test)]
mod tests {
    #[test]
    fn sparser_genes_are_needed_in_greater_number() {
        let needed = |each: usize| super::genes_needed(std::iter::repeat_n(each, 5000), 250, 100);
        assert_eq!([needed(100), needed(5), needed(1)], [250, 1500, 5000]);
    }
}
