//! The same results as GCT and CLS, on request.

use super::Study;
use super::tables::factor_names;
use crate::analysis::Work;
use crate::error::Result;
use crate::format::genepattern::{Gct, cls};
use crate::options::{Declaration, Kind};

pub fn declaration() -> Declaration {
    let help = "Also write GCT and CLS files, for GenePattern and GSEA: the preprocessed matrix, and each rank's W, H and clusters.";
    Declaration::new("writeGct", Kind::Flag, help).or(false)
}

pub fn write(study: &Study, work: &Work) -> Result<()> {
    if !work.options.value::<bool>("writeGct") {
        return Ok(());
    }
    let (genes, samples, output) = (&study.names.genes, &study.names.samples, &work.output);
    let mut matrix = Gct::create(&output.path("matrix.gct")?, genes.len(), samples)?;
    study.prepared.matrix.scan_all(|i, values| matrix.row(&genes[i], values.iter().copied()))?;
    matrix.finish()?;
    for rank in &study.ranks {
        let (k, fit) = (rank.survey.rank, &rank.survey.best);
        let factors = factor_names(k);
        let mut w = Gct::create(&output.path(&format!("k{k}/w.gct"))?, genes.len(), &factors)?;
        genes
            .iter()
            .zip(fit.genes.each_row())
            .try_for_each(|(gene, row)| w.row(gene, row.iter().copied()))?;
        w.finish()?;
        let mut h = Gct::create(&output.path(&format!("k{k}/h.gct"))?, k, samples)?;
        (0..k).try_for_each(|a| h.row(&factors[a], fit.samples.column(a)))?;
        h.finish()?;
        std::fs::write(output.path(&format!("k{k}/clusters.cls"))?, cls(&fit.clusters()))?;
    }
    Ok(())
}
