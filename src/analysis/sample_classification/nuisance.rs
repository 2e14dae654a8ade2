//! Clusters that are only the samples' sex, or a difference in control probes.

use super::compute::Classified;
use crate::analysis::common::gene_list::{GENES_TO_DROP, unversioned, write_genes_to_drop};
use crate::analysis::output::Output;
use crate::analysis::prose::listed;
use crate::error::Result;
use crate::method::classification::{Nuisance, TOP_MARKERS};

/// Gives sentences for the answer, and writes the genes that they advise to leave out.
pub fn report(found: &Classified, output: &Output) -> Result<Vec<String>> {
    let Some(rank) = found.study.recommended() else { return Ok(Vec::new()) };
    let (genes, symbols) = (&found.study.names.genes, &output.symbols);
    let nuisance_of = |&gene: &usize| {
        symbols.names_of(&genes[gene]).find_map(|name| Nuisance::of_gene(unversioned(name)))
    };
    let leading = |markers: &Vec<usize>| {
        Nuisance::leading(&Vec::from_iter(markers.iter().take(TOP_MARKERS).map(nuisance_of)))
    };
    let leaders = Vec::from_iter(rank.factors.markers.genes.iter().map(leading));

    let mut sentences = Vec::new();
    for (kind, what) in [
        (Nuisance::Sex, "sex-linked genes, so that split probably follows the samples' sex"),
        (Nuisance::Controls, "control probes or spike-ins, so that split is probably technical"),
    ] {
        let clusters =
            Vec::from_iter((1..=leaders.len()).filter(|number| leaders[number - 1] == Some(kind)));
        if !clusters.is_empty() {
            let noun = if clusters.len() == 1 { "class" } else { "classes" };
            sentences.push(format!("The top markers of {noun} {} are {what}.", listed(clusters)));
        }
    }
    if !sentences.is_empty() {
        let to_drop = (0..genes.len()).filter(|gene| nuisance_of(gene).is_some());
        write_genes_to_drop(to_drop.map(|gene| genes[gene].as_str()), output)?;
        sentences.push(format!(
            "To look past that, run the job again with the result's file {GENES_TO_DROP} as `dropGenes`."
        ));
    }
    Ok(sentences)
}
