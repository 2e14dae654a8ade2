//! Each source on the scale on which it is fitted.

use nalgebra::DMatrix;

use super::sources::JoinedSource;
use crate::error::{Result, quoted};
use crate::kernel::Loss;
use crate::matrix::{Dense, Scratch, StoredMatrix};
use crate::method::classification::gene_logs;
use crate::method::nmf::Basis;
use crate::options::Arguments;
use crate::preprocess::{PrepareOptions, Steps, describe_for_paper};

pub struct PreparedSource {
    /// It has every gene, and the source's own order of samples.
    all_genes: StoredMatrix,
    /// The most variable genes, where only those are fitted.
    chosen: Option<StoredMatrix>,
    /// The logarithms by which it is compared with the other sources, genes by tested samples.
    pub logs: DMatrix<f64>,
    /// The sentence about what was done to it.
    pub step: Option<String>,
}

impl PreparedSource {
    /// `tested` are the samples on which the sources are compared.
    pub fn of(
        source: &JoinedSource,
        is_automatic: bool,
        tested: &[usize],
        scratch: Scratch,
    ) -> Result<Self> {
        let measured =
            PrepareOptions { is_automatic: false, input: None }.measure(&source.matrix)?;
        let thinned = measured.thinned(scratch)?;
        let even = thinned.as_ref().unwrap_or(&measured);
        let columns = Vec::from_iter(tested.iter().map(|&sample| source.columns[sample]));
        let logs = gene_logs(&even.data, &even.size_factors, &columns)?;
        let as_it_is = Self { all_genes: source.matrix.clone(), chosen: None, logs, step: None };
        if !is_automatic {
            return Ok(as_it_is);
        }
        let steps = Steps::declare(false).read(&Arguments::default());
        let title = quoted(&source.title);
        let Some(prepared) = even.prepare(&steps, None, scratch)? else {
            let all_genes = steps.shifting().apply(&source.matrix, scratch)?.matrix;
            let step = format!(
                "The values of {title} were not prepared, since under two genes would then vary."
            );
            return Ok(Self { all_genes, step: Some(step), ..as_it_is });
        };
        let thinning = if thinned.is_some() {
            " Its counts were first thinned to about one depth."
        } else {
            ""
        };
        let step = format!("The values of {title} {}{thinning}", describe_for_paper(measured.kind));
        Ok(Self {
            all_genes: prepared.matrix,
            chosen: prepared.chosen,
            step: Some(step),
            ..as_it_is
        })
    }

    pub fn fitted(&self) -> &StoredMatrix {
        self.chosen.as_ref().unwrap_or(&self.all_genes)
    }

    /// Gives W for every gene, where only some were fitted. Each gene's weights are its non-negative
    /// least squares on H, which is samples x factors, in the samples that have it.
    pub fn weights_of_all_genes(&self, source: &JoinedSource, h: &Dense) -> Result<Option<Dense>> {
        if self.chosen.is_none() {
            return Ok(None);
        }
        let basis = Basis::new(h, 0.0, Loss::Frobenius, 0.0, 1);
        let mut weights = Vec::new();
        self.all_genes.scan_all(|_, values| {
            let fit =
                basis.project(&Vec::from_iter(source.columns.iter().map(|&column| values[column])));
            weights.extend(
                fit.map_or(vec![0.0; h.columns()], |fit| fit.weights)
                    .iter()
                    .map(|&weight| weight as f32),
            );
            Ok(())
        })?;
        Ok(Some(Dense::new(h.columns(), weights)))
    }
}
