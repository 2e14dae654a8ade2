//! The motifs' tables and figures, and what their classifier makes of samples.

use super::Plan;
use super::classifier::{Classifier, Prediction, write_predictions};
use super::motif::Motif;
use crate::analysis::gene_map::GeneMap;
use crate::analysis::output::Output;
use crate::analysis::prose::rounded;
use crate::analysis::{Group, SampleClass};
use crate::error::{Code, Error, Result, counted, some_of};
use crate::matrix::{Dense, Lookup, Names, StoredMatrix};
use crate::plot::Track;
use crate::stats::mean_and_deviation;

const DRAWN: usize = 4;

pub struct Outcome<'a> {
    pub plan: &'a Plan,
    pub values: &'a Dense,
    pub motifs: &'a [Motif],
    pub classifier: Classifier,
}

impl Outcome<'_> {
    pub fn groups(&self) -> Vec<Group> {
        let group = |motif: &Motif| {
            Group::new(
                motif.id.clone(),
                &self.plan.names,
                motif.genes.iter().copied(),
                motif.samples.iter().copied(),
            )
            .scored("stoufferZ", motif.score)
        };
        self.motifs.iter().map(group).collect()
    }

    pub fn write(&self, output: &mut Output) -> Result<()> {
        let (classes, header) =
            (self.plan.class_names(), ["motif", "class", "samples", "genes", "score"]);
        let (mut table, mut shown) = (output.table("scores.tsv", header)?, Vec::new());
        for (motif, pattern) in self.motifs.iter().zip(&self.classifier.0) {
            let (class, samples, genes) = (
                pattern.class.map(|class| classes[class].clone()),
                motif.samples.len(),
                motif.genes.len(),
            );
            table.row(&[&motif.id, &class, &samples, &genes, &motif.score.map(rounded)])?;
            let score = motif.score.map_or(String::new(), |score| format!("{score:.1}"));
            shown.push(vec![
                motif.id.clone(),
                class.unwrap_or_default(),
                samples.to_string(),
                genes.to_string(),
                score,
            ]);
        }
        table.finish()?;
        self.classifier.write("intervals.tsv", &self.plan.names, classes, output)?;
        if self.motifs.is_empty() {
            return Ok(());
        }
        output.report.heading("The motifs");
        output.report.paragraph(
            "`motifs.tsv` lists each motif's genes and samples, and `intervals.tsv` the genes' values there. A score only ranks the motifs: \
             it is not corrected for the search.",
        );
        output.preview("scores.tsv", &header, shown.into_iter());
        self.distinct().into_iter().try_for_each(|at| self.draw(at, output))
    }

    /// Writes a file of predictions for the matrix's own samples. Gives "37 of 38".
    pub fn validate(
        &self,
        file: &str,
        predictions: &[Option<Prediction>],
        output: &Output,
    ) -> Result<String> {
        let Plan { names, classes, .. } = self.plan;
        let right = write_predictions(
            file,
            (&names.samples, predictions),
            classes.as_deref(),
            self.plan.class_names(),
            output,
        )?;
        Ok(format!("{right} of {}", names.samples.len()))
    }

    /// Classifies the samples of the `number`th further matrix.
    pub fn predict(
        &self,
        number: usize,
        matrix: &StoredMatrix,
        output: &mut Output,
    ) -> Result<Vec<SampleClass>> {
        let (names, values) = (matrix.names()?, matrix.to_dense()?);
        let rows = rows_in(&self.plan.names, &names)?;
        let mut absent: Vec<usize> = self
            .motifs
            .iter()
            .flat_map(|motif| &motif.genes)
            .copied()
            .filter(|&gene| rows[gene].is_none())
            .collect();
        absent.sort_unstable();
        absent.dedup();
        if !absent.is_empty() {
            output.warnings.push(format!(
                "Matrix {number} of `predict` has no single row for {} of the motifs, which its distances leave out: {}.",
                counted(absent.len(), "gene"),
                some_of(absent.iter().map(|&gene| &self.plan.names.genes[gene]))
            ));
        }
        let predict = |sample| {
            self.classifier.predict(|gene| rows[gene].map_or(f32::NAN, |row| values[(row, sample)]))
        };
        let predictions: Vec<Option<Prediction>> = (0..values.columns()).map(predict).collect();
        let own = (0..self.values.columns())
            .filter_map(|sample| self.classifier.predict(|gene| self.values[(gene, sample)]));
        let usual = own.map(|prediction| prediction.distance).fold(1.0, f64::max);
        let far =
            names.samples.iter().zip(&predictions).filter(|(_, found)| {
                found.as_ref().is_some_and(|found| found.distance > 3.0 * usual)
            });
        let far: Vec<&String> = far.map(|(name, _)| name).collect();
        if !far.is_empty() {
            output.warnings.push(format!(
                "Matrix {number} of `predict` has {} over three times as far from every motif as any training sample: {}. Do not \
                 trust their classes, and check that the values are on the training scale.",
                counted(far.len(), "sample"),
                some_of(far)
            ));
        }
        let (file, classes) = (format!("predictions/{number}.tsv"), self.plan.class_names());
        write_predictions(&file, (&names.samples, &predictions), None, classes, output)?;
        let predicted: Vec<Option<usize>> =
            predictions.iter().map(|prediction| Some(prediction.as_ref()?.class)).collect();
        let row = |(sample, class): (&String, &Option<usize>)| {
            vec![sample.clone(), class.map_or("unclassified", |class| &classes[class]).to_owned()]
        };
        output.preview(
            &file,
            &["new sample", "predicted class"],
            names.samples.iter().zip(&predicted).map(row),
        );
        Ok(SampleClass::all(&names.samples, &predicted))
    }

    /// The first few motifs that are mostly made of samples that no earlier one of them has.
    fn distinct(&self) -> Vec<usize> {
        let mut seen = vec![false; self.values.columns()];
        let is_new = |&at: &usize| {
            let samples = &self.motifs[at].samples;
            let is_new = 2 * samples.iter().filter(|&&sample| seen[sample]).count() < samples.len();
            samples.iter().for_each(|&sample| seen[sample] |= is_new);
            is_new
        };
        (0..self.motifs.len()).filter(is_new).take(DRAWN).collect()
    }

    fn draw(&self, at: usize, output: &mut Output) -> Result<()> {
        let (motif, Plan { names, known, classes, .. }) = (&self.motifs[at], self.plan);
        let mut order = Vec::from_iter(0..names.samples.len());
        order.sort_by_cached_key(|sample| {
            (!motif.samples.contains(sample), classes.as_ref().map(|classes| classes[*sample]))
        });
        let overall = |gene: usize| {
            mean_and_deviation(self.values.row(gene).iter().map(|&value| value.into())).0
        };
        let mut heights: Vec<(usize, f64)> = self.classifier.0[at]
            .genes
            .iter()
            .map(|own| (own.gene, (own.mean - overall(own.gene)) / own.deviation))
            .collect();
        heights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let members = Track {
            name: "Motif",
            categories: order
                .iter()
                .map(|sample| motif.samples.contains(sample).then(|| "member".to_owned()))
                .collect(),
        };
        let map = GeneMap {
            title: &motif.id,
            row_title: "Gene",
            genes: heights.iter().map(|&(gene, _)| (names.genes[gene].clone(), gene)).collect(),
            samples: &names.samples,
            order: &order,
            tracks: [members]
                .into_iter()
                .chain(known.as_ref().map(|known| known.track(order.iter().copied())))
                .collect(),
        };
        let figure = map.draw(|gene, sample| self.values[(gene, sample)].into());
        output.figure(
            &format!("motif{}", at + 1),
            &figure,
            "The motif's genes, from high to low, with its own samples first.",
        )
    }
}

/// Each training gene's row in a further matrix.
pub fn rows_in(training: &Names, further: &Names) -> Result<Vec<Option<usize>>> {
    if training.genes == further.genes {
        return Ok((0..training.genes.len()).map(Some).collect());
    }
    let found = Lookup::new(further.genes.iter().map(String::as_str)).join(&training.genes);
    if found.iter().all(|found| found.place().is_none()) {
        let message = format!(
            "`predict` has none of the matrix's genes: it has {}; give both the same kind of name",
            some_of(&further.genes)
        );
        return Err(Error::new(Code::UnsuitableData, message).for_option("predict"));
    }
    Ok(found.into_iter().map(|found| found.place()).collect())
}
