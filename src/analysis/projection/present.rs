//! The tables, the figure and the warnings of a projection.

use super::join::Join;
use crate::analysis::common::factor_tables::{cluster_name, factor_names, write_clusters, write_h};
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::nmf_model::Model;
use crate::analysis::common::preprocessing::report_preprocessing;
use crate::analysis::common::sample_axis::SampleAxis;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, names_where, score, shown};
use crate::analysis::summary::SampleClass;
use crate::error::{Result, counted};
use crate::matrix::Dense;
use crate::method::nmf::Projection;
use crate::preprocess::{Prepared, Recipe};

pub struct Projected {
    pub prepared: Prepared,
    /// None for a sample with too little on the basis's genes.
    pub fits: Vec<Option<Projection>>,
    /// Transposed.
    pub h: Dense,
}

impl Projected {
    /// `missing` counts the input's missing cells.
    pub fn present(
        &self,
        model: &Model,
        join: &Join,
        known: Option<&KnownClasses>,
        missing: u64,
        output: &mut Output,
    ) -> Result<Findings> {
        report_preprocessing(&self.prepared, output)?;
        report_join(&model.preprocessing, join, output)?;
        if let Some(known) = known {
            known.report_unmatched(&join.samples, output)?;
        }
        let samples = self.prepared.matrix.names()?.samples;
        let known = known.map(|known| known.repeated(samples.len() / join.samples.len()));
        let clusters = self.h.leading_columns();
        let usual = model.relative_error;
        let empty = names_where(&samples, |j| clusters[j].is_none());
        output.set_aside("sample", &empty, "too few values", |count, names| {
            format!(
                "No cluster is assigned to {count} with only zeros, or fewer values than the rank, \
                 on the basis's genes: {names}"
            )
        })?;
        output.warn_of_missing(missing);
        self.warn_of_poor_fits(&samples, usual, output);

        let shared = join.rows.iter().flatten().count();
        let overlap = format!("{shared} of the basis's {}", counted(join.rows.len(), "gene"));
        output.report.heading("The new samples");
        output.report.paragraph(&format!(
            "They share {overlap}. A sample whose relative error is far above the basis's own, \
             {usual:.3}, is unlike all its classes."
        ));
        self.write_samples(&samples, &clusters, known.as_ref(), output)?;

        let rank = model.rank();
        let size = |a| clusters.iter().filter(|&&cluster| cluster == Some(a)).count();
        let answer = format!(
            "Projected {} onto rank {rank}, using {overlap}; the clusters get {}.",
            counted(samples.len(), "sample"),
            listed((0..rank).map(size))
        );
        Ok(Findings {
            answer,
            samples: SampleClass::all(&samples, &clusters),
            preprocessing: self.prepared.done.clone(),
            ..Findings::default()
        })
    }

    fn error_of(&self, sample: usize) -> Option<f64> {
        Some(self.fits[sample].as_ref()?.relative_error)
    }

    fn warn_of_poor_fits(&self, samples: &[String], usual: f64, output: &mut Output) {
        let limit = (2.0 * usual + 0.05).min(1.0);
        let unlike = names_where(samples, |j| self.error_of(j).is_some_and(|error| error > limit));
        output.warn_of("sample", &unlike, |count, names| {
            format!(
                "The basis does not fit {count}, whose relative error is far above its own \
                 {usual:.3}: {names}. Do not trust their clusters, and check that the values are \
                 on the scale of the basis's input."
            )
        });
        let unsettled = self.fits.iter().flatten().filter(|fit| !fit.settled).count();
        if unsettled > 0 {
            output.warn(format!(
                "{} reached `maxIterations` before settling; raise it for a closer fit.",
                counted(unsettled, "sample")
            ));
        }
    }

    fn write_samples(
        &self,
        samples: &[String],
        clusters: &[Option<usize>],
        known: Option<&KnownClasses>,
        output: &mut Output,
    ) -> Result<()> {
        let h = &self.h;
        write_h("h.tsv", &[h], &factor_names(h.columns()), samples, output)?;
        let errors = (0..samples.len()).map(|j| self.error_of(j)).collect();
        write_clusters("clusters.tsv", samples, h, &[("relativeError", errors)], known, output)?;

        let axis = SampleAxis::by_cluster(samples, h, clusters, known);
        axis.write_map_of_h("H of the new samples", h, output)?;
        let mut order = output.table("figure-order.tsv", ["sample", "position"])?;
        for &j in &axis.order {
            order.row(&[&samples[j], &(j + 1)])?;
        }
        order.finish()?;

        let row =
            |j: usize| shown(&[&samples[j], &cluster_name(clusters[j]), &score(self.error_of(j))]);
        let header = ["sample", "cluster", "relative error"];
        output.preview("clusters.tsv", &header, (0..samples.len()).map(row));
        if let Some(known) = known {
            known.write_agreement("agreement.tsv", clusters, h.columns(), output)?;
        }
        Ok(())
    }
}

fn report_join(recipe: &Recipe, join: &Join, output: &mut Output) -> Result<()> {
    let absent = recipe.kept.iter().zip(&join.rows).filter(|(_, row)| row.is_none());
    let absent: Vec<&str> = absent.map(|(&at, _)| recipe.genes[at].as_str()).collect();
    output.set_aside("gene", &absent, "in the basis only", |count, names| {
        format!("The matrix lacks {count} of the basis: {names}")
    })?;
    if join.by_position {
        output.warn("The genes have no names, so they were matched to the basis by position.");
    }
    Ok(())
}
