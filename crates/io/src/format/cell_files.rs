//! Tells by their names which of a bundle's files hold the cells, so that each sample is read once.

use super::bundle::stem;
use crate::error::some_of;

/// Cell Ranger and kallisto write these, which hold no matrix of cells.
const OTHER_H5: [&str; 2] = ["molecule_info.h5", "abundance.h5"];
const ENDINGS: [&str; 3] = [".mtx", ".h5ad", ".h5"];
const SEPARATORS: [char; 4] = ['_', '-', '.', '/'];
/// Cell Ranger's and GEO's files end in these words, which tell no sample from another.
const FILE_WORDS: [&str; 12] = [
    "gz",
    "mtx",
    "h5ad",
    "h5",
    "matrix",
    "matrices",
    "bc",
    "feature",
    "gene",
    "filtered",
    "unfiltered",
    "raw",
];

pub fn holds_cells(name: &str) -> bool {
    ends_in(name, &ENDINGS)
}

/// Chooses among the sorted `names`. Matrix Market files come first, and those at the top hide
/// those further down. A study may ship some of its samples as 10x's `.h5`, so those join them.
pub fn chosen_cells(names: &[String]) -> Vec<String> {
    let with_ending = |ending: &str| {
        let files =
            names.iter().filter(|name| ends_in(name, &[ending]) && !ends_in(name, &OTHER_H5));
        without_raw_twins(Vec::from_iter(files.cloned()))
    };
    let [mut chosen, h5ad, h5] = ENDINGS.map(with_ending);
    if chosen.is_empty() {
        return if h5ad.is_empty() { h5 } else { h5ad };
    }
    let is_top = |name: &String| !name.contains('/');
    let keeps_to_top = chosen.iter().any(is_top);
    let samples = Samples::of(&chosen);
    chosen.extend(h5.into_iter().filter(|name| !samples.has(name) && !samples.has_source_of(name)));
    chosen.retain(|name| !keeps_to_top || is_top(name));
    chosen.sort();
    chosen
}

/// Names the matrices that are not chosen, and that may hold other cells than the chosen ones.
pub fn remark_on_other_cells(names: &[String], chosen: &[String]) -> Option<String> {
    let samples = Samples::of(chosen);
    let is_other =
        |name: &&String| holds_cells(name) && !ends_in(name, &OTHER_H5) && !samples.has(name);
    let others = Vec::from_iter(names.iter().filter(is_other));
    let remark = format!(
        "Passed over {}. To read such a file, name it in `member`; to join samples, save them all in one format, side by side.",
        some_of(&others)
    );
    (!others.is_empty()).then_some(remark)
}

/// Gives "GSM1_a" for "GSM1_a_matrix.mtx.gz".
pub fn without_file_words(mut name: &str) -> &str {
    while let Some((rest, word)) = name.rsplit_once(SEPARATORS)
        && !rest.is_empty()
        && FILE_WORDS.contains(&word)
    {
        name = rest;
    }
    name
}

/// Holds, in order, the words by which each of some files names its sample.
struct Samples(Vec<Vec<String>>);

impl Samples {
    fn of(files: &[String]) -> Self {
        let mut samples = Vec::from_iter(files.iter().map(|file| words_of_sample(file)));
        samples.sort();
        Self(samples)
    }

    /// A sample's folder may have a further word, such as the genome that Cell Ranger 2 adds.
    fn has(&self, file: &str) -> bool {
        let words = words_of_sample(file);
        let next = self.0.partition_point(|sample| *sample < words);
        self.0.get(next).is_some_and(|sample| sample.starts_with(&words))
    }

    /// A file whose name goes on from a sample's, as "s1_cellbender.h5" does, was made from it.
    fn has_source_of(&self, file: &str) -> bool {
        let words = words_of_sample(file);
        let before = &self.0[..self.0.partition_point(|sample| *sample < words)];
        before.last().is_some_and(|sample| words.starts_with(sample))
    }
}

fn words_of_sample(file: &str) -> Vec<String> {
    let file = file.to_lowercase();
    let words = file.split(SEPARATORS);
    words.filter(|word| !word.is_empty() && !FILE_WORDS.contains(word)).map(str::to_owned).collect()
}

/// Cell Ranger and STARsolo write each sample twice, and its cells are the filtered ones.
fn without_raw_twins(files: Vec<String>) -> Vec<String> {
    let has_filtered_twin = |name: &str| {
        let mut words = name.match_indices("raw").chain(name.match_indices("unfiltered"));
        words.any(|(at, word)| {
            let twin = format!("{}filtered{}", &name[..at], &name[at + word.len()..]);
            files.binary_search(&twin).is_ok()
        })
    };
    files.iter().filter(|name| !has_filtered_twin(name)).cloned().collect()
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| stem(name).ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_is_read_once_and_any_other_matrix_is_named() {
        // A plus marks a file that is read, and a question mark one that is named.
        for listing in [
            "+GSM1_s1_matrix.mtx.gz +GSM2_s10_filtered_feature_bc_matrix.h5 GSM2_s10_raw_feature_bc_matrix.h5",
            "+s1_matrix.mtx s1.h5 +s10.h5 ?s1_cellbender.h5 ?merged.h5ad",
            "+a/filtered_feature_bc_matrix/matrix.mtx.gz a/filtered_feature_bc_matrix.h5 \
             a/raw_feature_bc_matrix/matrix.mtx.gz a/molecule_info.h5 +b/filtered_feature_bc_matrix.h5",
            "+filtered_gene_bc_matrices/hg19/matrix.mtx filtered_gene_bc_matrices_h5.h5",
            "+matrix.mtx ?old/matrix.mtx ?model.h5",
            "+a.h5ad a.h5 ?b.h5",
            "a/abundance.h5 a/abundance.tsv",
        ] {
            let mut files = Vec::from_iter(listing.split(' '));
            let name = |file: &&str| file.trim_start_matches(['+', '?']).to_owned();
            files.sort_by_key(name);
            let marked =
                |mark| Vec::from_iter(files.iter().filter(|file| file.starts_with(mark)).map(name));
            let names = Vec::from_iter(files.iter().map(name));
            assert_eq!(chosen_cells(&names), marked('+'));
            match remark_on_other_cells(&names, &marked('+')) {
                Some(remark) => {
                    assert!(remark.contains(&format!("over {}.", some_of(marked('?')))), "{remark}")
                }
                None => assert!(marked('?').is_empty(), "{listing}"),
            }
        }
    }
}
