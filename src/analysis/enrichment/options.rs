//! The options of enrichment, which every analysis that yields lists of genes shares.

use crate::analysis::inputs::Files;
use crate::error::{Error, Result};
use crate::options::{Declaration, Kind, Options};

/// As another analysis offers them.
pub fn declarations() -> Vec<Declaration> {
    with_alpha_named("enrichmentAlpha")
}

pub fn with_alpha_named(alpha: &'static str) -> Vec<Declaration> {
    let file = |name, help| Declaration::new(name, Kind::File, help);
    vec![
        file("geneSets", "Annotations, to find the terms that each list of genes is enriched for: GMT, GAF, or two columns of gene and term."),
        file("ontology", "An OBO file. It names the terms, and a gene then counts for each ancestor of its terms too.").rare(),
        file("geneAliases", "Two columns: a row of the matrix, and another name by which the annotations may know it.").rare(),
        Declaration::integer("minTermSize", 1, 10_000_000, "Terms with fewer of the matrix's genes are not tested.").or(3).rare(),
        Declaration::integer("maxTermSize", 1, 10_000_000, "Terms with more of the matrix's genes are not tested.").or(500).rare(),
        Declaration::choice(
            "correction",
            &["bh", "bonferroni"],
            "How a list's p-values are corrected for the number of terms: by the false discovery rate of Benjamini and Hochberg, or by Bonferroni.",
        )
        .rare(),
        Declaration::number(alpha, 0.0, 1.0, "A term is enriched if its corrected p is at most this.").or(0.05).rare(),
        Declaration::new("excludeEvidence", Kind::Text, "GAF evidence codes to skip besides ND, parted by commas, such as IEA.").rare(),
        Declaration::choice(
            "listTerms",
            &["overlapping", "enriched", "all"],
            "Which tested terms the table has for a list: those that share a gene with it, the enriched ones, or all.",
        )
        .rare(),
    ]
}

/// Gives the memory that the annotations will take. They are read when the job starts, as that can
/// take seconds.
pub fn check(files: &Files, options: &Options) -> Result<u64> {
    let [least, most]: [usize; 2] = ["minTermSize", "maxTermSize"].map(|name| options.value(name));
    if least > most {
        let message =
            format!("`minTermSize` is {least}, above `maxTermSize`, which is {most}; lower it");
        return Err(Error::bad_option("minTermSize", message));
    }
    let own = ["geneSets", "ontology", "geneAliases"];
    if let Some(lone) = own.iter().find(|&&name| files.contains_key(name))
        && !files.contains_key("geneSets")
    {
        return Err(Error::bad_option(
            "geneSets",
            format!("`{lone}` serves enrichment, which needs `geneSets` too"),
        ));
    }
    own.iter().filter_map(|&name| files.get(name)).map(|file| Ok(10 * file.bytes()?)).sum()
}
