//! The same results as GCT and CLS.

use super::compute::Study;
use crate::analysis::common::factor_tables::factor_names;
use crate::analysis::output::Output;
use crate::error::Result;
use crate::format::genepattern::{Gct, cls};
use crate::matrix::Names;

pub fn write(study: &Study, output: &Output) -> Result<()> {
    let Names { genes, samples } = &study.names;
    let mut matrix = Gct::create(&output.path("matrix.gct")?, genes.len(), samples)?;
    study.prepared.matrix.scan_all(|i, values| matrix.row(&genes[i], values.iter().copied()))?;
    matrix.finish()?;
    for rank in &study.ranks {
        let (k, fit) = (rank.survey.rank, rank.fit());
        let factors = factor_names(k);
        let mut w = Gct::create(&output.path(&format!("k{k}/w.gct"))?, genes.len(), &factors)?;
        for (gene, row) in genes.iter().zip(fit.genes.each_row()) {
            w.row(gene, row.iter().copied())?;
        }
        w.finish()?;
        let mut h = Gct::create(&output.path(&format!("k{k}/h.gct"))?, k, samples)?;
        for (a, factor) in factors.iter().enumerate() {
            h.row(factor, fit.samples.column(a))?;
        }
        h.finish()?;
        std::fs::write(output.path(&format!("k{k}/clusters.cls"))?, cls(&fit.clusters()))?;
    }
    Ok(())
}
