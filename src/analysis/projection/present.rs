//! The tables, the figure and the warnings of a projection.

use super::join::Join;
use super::platform::Cohort;
use super::predictions::write_scores;
use super::trust::FitCheck;
use crate::analysis::common::factor_tables::{
    ClusterNumber, FurtherColumn, factor_names, write_clusters, write_h,
};
use crate::analysis::common::nmf_model::{ClusterClass, Model, Training};
use crate::analysis::common::pooled::PROGRAM;
use crate::analysis::common::preprocessing::report_preprocessing;
use crate::analysis::common::sample_axis::SampleAxis;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, names_where, pick, rounded, score, shown};
use crate::analysis::summary::SampleClass;
use crate::error::{Result, counted, quoted};
use crate::format::table::Field;
use crate::matrix::Dense;
use crate::method::classification::margin;
use crate::method::nmf::Projection;
use crate::preprocess::{Prepared, Recipe};

pub struct Projected {
    pub prepared: Prepared,
    pub cohort: Cohort,
    /// Each sample's fit, which is None if it has too little on the basis's genes.
    pub fits: Vec<Option<Projection>>,
    /// H is held as samples x factors.
    pub h: Dense,
    pub trust: FitCheck,
}

impl Projected {
    /// `missing` counts the input's missing cells.
    pub fn present(
        &self,
        model: &Model,
        join: &Join,
        sheet: &Sheet,
        missing: u64,
        output: &mut Output,
    ) -> Result<Findings> {
        report_preprocessing(&self.prepared, output)?;
        report_join(&model.preprocessing, join, output)?;
        sheet.report_unmatched(&join.samples, output)?;
        let samples = self.prepared.matrix.names()?.samples;
        let sheet = sheet.repeated(samples.len() / join.samples.len());
        let clusters = self.h.leading_columns();
        let empty = names_where(&samples, |j| clusters[j].is_none());
        output.set_aside("sample", &empty, "too few values", |count, names| {
            format!(
                "No class is assigned to {count} with only zeros, or fewer values than the rank, \
                 on the basis's genes: {names}"
            )
        })?;
        output.warn_of_missing(missing);
        self.warn_of_poor_fits(&samples, output);

        let shared = join.rows.iter().flatten().count();
        let overlap = format!("{shared} of its {}", counted(join.rows.len(), "gene"));
        output.report.heading("The new samples");
        output.report.paragraph(&format!(
            "They were placed in the basis by {overlap}. A sample fits if its relative error is \
             within its limit, which comes from the samples of the earlier fit that are most like \
             it."
        ));
        describe_classes(model, output);
        self.write_samples(model, &samples, &clusters, &sheet, output)?;
        self.cohort.write(model, &clusters, output)?;
        let mut outcome = self.cohort.describe();
        if let Some(known) = &sheet.classes {
            output.report.subheading("The known classes");
            outcome += &write_scores(known, model, &clusters, output)?;
            known.write_counts(
                "agreement.tsv",
                &known.agreement(&clusters),
                model.rank(),
                output,
            )?;
        }
        if let Some(survival) = &sheet.survival {
            outcome += &survival.describe_clusters(&clusters, model.rank(), 1, output);
            let clear = survival.write_fit("", &clusters, &self.h, output)?;
            outcome += &survival.describe_factors(&clear, output);
        }

        let size = |cluster| {
            let count = clusters.iter().filter(|&&assigned| assigned == Some(cluster)).count();
            format!("{count} in class {}", model.cluster_title(cluster))
        };
        let doubt = match self.trust.poorly_fitted.len() {
            0 => String::new(),
            count => format!(" The basis does not fit {count} of them; see the warnings."),
        };
        let answer = format!(
            "Projected {} onto {}, using {overlap}. That puts {}.{doubt}{outcome}",
            counted(samples.len(), "sample"),
            describe_fit(model),
            listed((0..model.rank()).map(size))
        );
        output.facts.extend([
            Fact::count("basisGenes", join.rows.len()),
            Fact::count("sharedGenes", shared),
            Fact::count("poorFits", self.trust.poorly_fitted.len()),
        ]);
        output.facts.extend(self.cohort.facts());
        let class_of = |cluster| Some(model.class_of(cluster)?.name.clone());
        Ok(Findings {
            answer,
            samples: SampleClass::predicted(&samples, &clusters, class_of),
            preprocessing: self.prepared.done.clone(),
            ..Findings::default()
        })
    }

    fn error_of(&self, sample: usize) -> Option<f64> {
        Some(self.fits[sample].as_ref()?.relative_error)
    }

    fn warn_of_poor_fits(&self, samples: &[String], output: &mut Output) {
        output.warn_of("sample", &pick(samples, &self.trust.poorly_fitted), |count, names| {
            format!(
                "The basis does not fit {count}, whose relative error is far above that of its own \
                 samples: {names}. Do not trust such a sample's class, and check that the values \
                 are on the scale of the basis's input."
            )
        });
        if self.trust.shifted > 0 && self.cohort.corrected.is_none() {
            output.warn(format!(
                "The new samples differ from the basis's in a way that most of them share, as on \
                 another platform, which raises the relative error of {}. Among themselves they \
                 vary as the basis's do, so their classes are a fair guide, but the shift can move a \
                 sample whose margin is small.",
                counted(self.trust.shifted, "sample")
            ));
        }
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
        model: &Model,
        samples: &[String],
        clusters: &[Option<usize>],
        sheet: &Sheet,
        output: &mut Output,
    ) -> Result<()> {
        let h = &self.h;
        if model.are_programs {
            let (usages, programs) = (h.row_shares(), PROGRAM.numbered(h.columns()));
            output
                .matrix("h.tsv", "program", [&programs, samples], |a, j| usages[(j, a)].max(0.0))?;
        } else {
            write_h("h.tsv", &[h], &factor_names(h.columns()), samples, output)?;
        }
        let class = |j: usize| Some(model.class_of(clusters[j]?)?.name.clone());
        let fits = |j: usize| {
            self.trust.limits[j].map(|_| self.trust.poorly_fitted.binary_search(&j).is_err())
        };
        let more: [(&str, FurtherColumn); 4] = [
            ("relativeError", &|j| Box::new(self.error_of(j).map(rounded))),
            ("errorLimit", &|j| Box::new(self.trust.limits[j].map(rounded))),
            ("fits", &|j| Box::new(fits(j))),
            ("predictedClass", &|j| Box::new(class(j))),
        ];
        write_clusters("clusters.tsv", samples, h, &more, sheet.classes.as_ref(), output)?;

        let axis = SampleAxis::by_cluster(samples, h, clusters, sheet, output.group_word);
        axis.write_map_of_h("H of the new samples", h, output)?;
        let mut order = output.table("figure-order.tsv", ["sample", "position"])?;
        for &j in &axis.order {
            order.row(&[&samples[j], &(j + 1)])?;
        }
        order.finish()?;

        let row = |j: usize| {
            let cluster = clusters[j]
                .map_or(ClusterNumber(None).to_text(), |cluster| model.cluster_title(cluster));
            let lead = clusters[j].map(|cluster| margin(h.row(j), cluster));
            let [lead, error, limit] = [lead, self.error_of(j), self.trust.limits[j]].map(score);
            let fits = fits(j).map_or("NA", |fits| if fits { "yes" } else { "no" });
            shown(&[&samples[j], &cluster, &lead, &fits, &error, &limit])
        };
        let header = ["sample", "class", "margin", "fits", "relative error", "its limit"];
        output.preview("clusters.tsv", &header, (0..samples.len()).map(row));
        Ok(())
    }
}

/// Gives a phrase such as: the fit of "golub.tsv" (38 samples) at rank 3.
fn describe_fit(model: &Model) -> String {
    let source = model.training.as_ref().map(|Training { name, samples, .. }| {
        let samples = counted(samples, "sample");
        name.as_ref().map_or(samples.clone(), |name| format!("{} ({samples})", quoted(name)))
    });
    let source = source.map_or(String::new(), |source| format!(" of {source}"));
    format!("the fit{source} at rank {}", model.rank())
}

fn describe_classes(model: &Model, output: &mut Output) {
    let sentence = |cluster: usize| {
        let ClusterClass { name, samples, of } = model.class_of(cluster)?;
        let number = cluster + 1;
        Some(format!(
            "Class {number} is called {name}, the known class of {samples} of its {of} samples in \
             the earlier fit."
        ))
    };
    let sentences = Vec::from_iter((0..model.rank()).filter_map(sentence));
    if !sentences.is_empty() {
        output.report.list(&sentences);
    }
}

fn report_join(recipe: &Recipe, join: &Join, output: &mut Output) -> Result<()> {
    let absent = recipe.kept().iter().zip(&join.rows).filter(|(_, row)| row.is_none());
    let absent = absent.map(|(at, _)| at).filter(|at| join.repeated.binary_search(at).is_err());
    let absent = pick(&recipe.genes, absent);
    let repeated = pick(&recipe.genes, &join.repeated);
    output.set_aside("gene", &repeated, "shares its name", |count, names| {
        format!("Left out {count} whose names repeat, since they cannot be told apart: {names}")
    })?;
    output.set_aside("gene", &absent, "in the basis only", |count, names| {
        format!("The matrix lacks {count} of the basis: {names}")
    })?;
    if join.by_position {
        output.warn("The genes have no names, so they were matched to the basis by position.");
    }
    Ok(())
}
