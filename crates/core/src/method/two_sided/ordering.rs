//! Lists of genes made without looking at the labels.

use nalgebra::DMatrix;

use crate::control::Control;
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::kernel::Isa;
use crate::matrix::{largest, leading_eigenpairs};
use crate::method::consensus_nmf::{self, ConsensusFit, ConsensusSettings, Source};
use crate::stats::rising;

#[derive(Clone, Copy, PartialEq)]
pub enum Ordering {
    Consensus,
    Nmf,
    Svd,
    Squares,
}

pub struct Lists {
    /// The lists. Each gene is in one, and each list falls by loading.
    pub genes: Vec<Vec<usize>>,
    pub loadings: Vec<f64>,
    /// The NMF that made the lists, if one did.
    pub fit: Option<ConsensusFit>,
}

impl Ordering {
    /// `z` is the centred logarithms. With `unit_scale`, every gene varies alike in the NMF.
    pub fn lists(
        self,
        z: &DMatrix<f64>,
        settings: &ConsensusSettings,
        unit_scale: bool,
        isa: Isa,
        control: &Control,
    ) -> Result<Lists> {
        let unit_rows = || {
            let mut unit = z.clone();
            for mut row in unit.row_iter_mut() {
                row.unscale_mut(row.norm());
            }
            unit
        };
        Ok(match self {
            Self::Squares => Lists::by_loading(&DMatrix::from_fn(z.nrows(), 1, |gene, _| {
                z.row(gene).norm_squared()
            })),
            Self::Svd => {
                let unit = unit_rows();
                let pairs =
                    leading_eigenpairs(z.ncols(), settings.rank, |v| unit.tr_mul(&(&unit * v)));
                let scores: Vec<_> =
                    pairs.iter().map(|(_, direction)| (&unit * direction).abs()).collect();
                Lists::by_loading(&DMatrix::from_columns(&scores))
            }
            Self::Consensus | Self::Nmf => {
                let half_deviation = 0.5 * ((z.ncols() - 1) as f64).sqrt();
                let raised = if unit_scale {
                    (unit_rows() * half_deviation).map(f64::exp2)
                } else {
                    z.map(f64::exp2)
                };
                let (genes, samples) = z.shape();
                let mut sources = vec![Source::from_fn(genes, samples, isa, |i, j| raised[(i, j)])];
                if self == Self::Consensus {
                    let lowered = |i, j| raised[(i, j)].recip();
                    sources.push(Source::from_fn(genes, samples, isa, lowered));
                }
                let progress = |fraction| control.advance(fraction);
                let fit = consensus_nmf::fit(&sources, settings, 0, &Checkpoint::none(), progress)?;
                let loading =
                    |i, a| fit.genes.iter().map(|w| f64::from(w[(i, a)])).fold(0.0, f64::max);
                let lists = Lists::by_loading(&DMatrix::from_fn(genes, settings.rank, loading));
                Lists { fit: Some(fit), ..lists }
            }
        })
    }
}

impl Lists {
    /// A gene goes to the column of its largest entry.
    fn by_loading(entries: &DMatrix<f64>) -> Self {
        let loadings: Vec<f64> = entries.row_iter().map(|row| row.max()).collect();
        let mut genes = vec![Vec::new(); entries.ncols()];
        for gene in rising(&loadings.iter().map(|loading| -loading).collect::<Vec<_>>()) {
            genes[largest(entries.row(gene).iter())].push(gene);
        }
        Self { genes, loadings, fit: None }
    }
}
